// Package vector is the index behind ORDER BY ... APPROXIMATE.
//
// A vector is kept as its norm and its direction, from which cosine, dot product and distance all follow.
// Directions are turned by a fixed random rotation and clustered. What is left beside a cluster's centre takes four bits a value,
// in planes: a search reads the plane of signs for every row of the clusters that it visits, and the others for the rows in contention.
// The estimates and their errors are those of RaBitQ (Gao and Long, SIGMOD 2024).
package vector

import (
	"errors"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

const (
	maxLength = 1 << 14 // longer vectors are scanned
	maxRows   = 1 << 24 // more than a segment has
	planes    = 4
	wordBytes = 4
)

// widthOf is the length to which vectors are padded with zeros.
func widthOf(length int) int { return (length + 63) &^ 63 }

// head counts what the blocks hold. Those of the cells come first, and then the directory. With a length of 0 there are none.
type head struct{ length, clusters, cells, odd, zeros int }

func (h *head) encode() []byte {
	var w wire.Writer
	for _, n := range []int{h.length, h.clusters, h.cells, h.odd, h.zeros} {
		w.Int(n)
	}
	return w.Data
}

func parseHead(data []byte) (any, error) {
	r := wire.NewReader(data)
	h := &head{length: r.Int(maxLength), clusters: r.Int(maxClusters), cells: r.Int(maxRows), odd: r.Int(maxRows), zeros: r.Int(maxRows)}
	return h, r.Finish()
}

// points are vectors less the mean, at eight bits a value.
type points struct {
	steps   []float32 // what 1 stands for
	squares []float32 // of the length
	values  []int8
}

// directory is what a search needs to choose cells.
type directory struct {
	mean    []float32
	centres points

	// For each cell:
	cluster, sizes []uint32
	least, most    []float32 // norms

	odd   []uint32 // rows that have no code and may have a value, or be an error: every search puts them forward
	zeros []uint32
}

func (d *directory) encode() []byte {
	var block []byte
	for _, floats := range [][]float32{d.mean, d.centres.steps, d.centres.squares, d.least, d.most} {
		block = append(block, column.BytesOf(floats)...)
	}
	for _, words := range [][]uint32{d.cluster, d.sizes, d.odd, d.zeros} {
		block = append(block, column.BytesOf(words)...)
	}
	return append(block, column.BytesOf(d.centres.values)...)
}

func parseDirectory(block []byte, h *head) (d directory, err error) {
	width := widthOf(h.length)
	if want := wordBytes*(width+2*h.clusters+4*h.cells+h.odd+h.zeros) + h.clusters*width; len(block) != want {
		return d, fmt.Errorf("its directory has %d bytes, not %d", len(block), want)
	}
	d.mean, d.centres.steps, d.centres.squares = take[float32](&block, width), take[float32](&block, h.clusters), take[float32](&block, h.clusters)
	d.least, d.most = take[float32](&block, h.cells), take[float32](&block, h.cells)
	d.cluster, d.sizes = take[uint32](&block, h.cells), take[uint32](&block, h.cells)
	d.odd, d.zeros = take[uint32](&block, h.odd), take[uint32](&block, h.zeros)
	d.centres.values = column.As[int8](block)
	for _, cluster := range d.cluster {
		if int64(cluster) >= int64(h.clusters) {
			return d, errors.New("a cell belongs to no cluster")
		}
	}
	return d, nil
}

func take[T uint32 | float32](block *[]byte, n int) []T {
	words := column.As[T]((*block)[:wordBytes*n])
	*block = (*block)[wordBytes*n:]
	return words
}

// cell is rows of one cluster. A large segment has several for each, since a build holds only so much.
type cell struct {
	centre  []float32
	rows    []uint32
	factors []float32 // factorCount for each row
	signs   []byte    // a plane for each row
	rest    []byte    // and its other planes
}

// A row's factors.
const (
	ofNorm   = iota
	ofRadius // from the centre to the row's direction
	ofSigns  // turns a product with the signs into one with the residual
	ofLevels // and one with all four bits
	factorCount
)

func rowBytes(width int) int { return wordBytes*(1+factorCount) + planes*width/8 }

func (c *cell) appendTo(block []byte) []byte {
	for _, part := range [][]byte{column.BytesOf(c.centre), column.BytesOf(c.rows), column.BytesOf(c.factors), c.signs, c.rest} {
		block = append(block, part...)
	}
	return block
}

func parseCell(block []byte, width, size int) (c cell, err error) {
	if want := wordBytes*width + size*rowBytes(width); len(block) != want {
		return c, fmt.Errorf("a cell has %d bytes, not %d", len(block), want)
	}
	c.centre, c.rows, c.factors = take[float32](&block, width), take[uint32](&block, size), take[float32](&block, factorCount*size)
	c.signs, c.rest = block[:size*width/8], block[size*width/8:]
	return c, nil
}
