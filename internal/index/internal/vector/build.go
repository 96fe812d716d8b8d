package vector

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

const (
	pieceBytes   = 4 << 20
	pieceRows    = 1 << 10
	shapeRows    = 1 << 16
	meanSamples  = 1 << 10
	maxCellBytes = 1 << 20
	trainedShare = 0.35 // of a build's time
)

// heldBytes is how many codes a build gathers before it writes them. It is a variable so that tests can make it small.
var heldBytes = 128 << 20

// Output takes an index's blocks, and numbers them from 0.
type Output interface {
	Add(block []byte) (int, error)
	Progress(share float64)
}

type builder struct {
	column        *tensorstore.Column
	out           Output
	length, width int
	rotation      *rotation

	directory
	open  []cell // one for each cluster
	held  int
	block []byte
}

// Build indexes a column of vectors, and returns the head. Those of the commonest length get codes.
func Build(ctx context.Context, c *tensorstore.Column, out Output) ([]byte, error) {
	length, rows, err := commonestLength(ctx, c)
	if err != nil || length == 0 {
		return new(head).encode(), err
	}
	b := &builder{column: c, out: out, length: length, width: widthOf(length), rotation: newRotation(widthOf(length))}
	if err := b.train(ctx, rows); err != nil {
		return nil, err
	}
	if err := b.encode(ctx); err != nil {
		return nil, err
	}
	_, err = out.Add(b.directory.encode())
	return (&head{length, len(b.open), len(b.sizes), len(b.odd), len(b.zeros)}).encode(), err
}

func use(c *tensorstore.Column, f func() error) error {
	return tensorstore.Use([]*tensorstore.Dataset{c.Version().Dataset()}, f)
}

// commonestLength also returns the rows that have it. It is 0 if no row has one that can be indexed.
func commonestLength(ctx context.Context, c *tensorstore.Column) (commonest int, rows []int64, err error) {
	byLength, n := make([][]int64, maxLength+1), c.Version().Rows()
	for from := int64(0); from < n && err == nil; from += shapeRows {
		err = use(c, func() error {
			v, err := c.Read(ctx, column.Range(from, min(n, from+shapeRows)), column.Shapes, nil)
			for i := 0; err == nil && i < v.Len; i++ {
				if length := v.Shape(i)[0]; length > 0 && length <= maxLength && !v.Nulls.Get(i) {
					if byLength[length] = append(byLength[length], from+int64(i)); len(byLength[length]) > len(byLength[commonest]) {
						commonest = length
					}
				}
			}
			return err
		})
	}
	return commonest, byLength[commonest], err
}

// piece is some rows, with the directions of those that are plain.
type piece struct {
	rows, odd, zeros []uint32
	norms            []float32
	directions       [][]float32 // valid until the worker takes its next piece
}

// sweep reads rows a piece at a time on all cores, and hands over in order what work makes of each.
func sweep[T any](ctx context.Context, b *builder, rows column.Rows, work func(*piece) T, consume func(T) error) error {
	workers, step := runtime.GOMAXPROCS(0), min(pieceRows, pieceBytes/wordBytes/b.width)
	spares, memory := make([]*column.Vector, workers), make([][]float32, workers)
	return parallel.Ordered(ctx, workers, (rows.Len()+step-1)/step, func(worker, i int) (result T, err error) {
		if spares[worker] == nil {
			spares[worker], memory[worker] = column.Empty(b.column.Type), make([]float32, min(step, rows.Len())*b.width)
		}
		p, some := new(piece), rows.Slice(i*step, min(rows.Len(), (i+1)*step))
		err = use(b.column, func() error {
			v, err := b.column.Read(ctx, some, column.Values, spares[worker])
			for i := 0; err == nil && i < v.Len; i++ {
				row, direction := uint32(some.At(i)), memory[worker][i*b.width:][:b.width]
				switch norm, is := b.rotation.direction(direction, v, i, b.length); is {
				case plain:
					p.rows, p.norms, p.directions = append(p.rows, row), append(p.norms, norm), append(p.directions, direction)
				case odd:
					p.odd = append(p.odd, row)
				case zero:
					p.zeros = append(p.zeros, row)
				case null:
				}
			}
			return err
		})
		if err != nil {
			return result, err
		}
		return work(p), nil
	}, consume)
}

// points returns a piece's directions less the mean.
func (b *builder) points(p *piece) *points {
	all := &points{values: make([]int8, 0, len(p.rows)*b.width)}
	for _, direction := range p.directions {
		all.add(direction, b.mean)
	}
	return all
}

// train finds the mean and the centres from a sample of the given rows.
func (b *builder) train(ctx context.Context, rows []int64) error {
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // the same data must give the same index
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	some := func(n int) column.Rows { return column.List(slices.Sorted(slices.Values(rows[:min(n, len(rows))]))) }
	if err := b.findMean(ctx, some(meanSamples)); err != nil {
		return err
	}
	k := clustersFor(len(rows), b.width)
	sample := &points{values: make([]int8, 0, k*samplesEach*b.width)}
	err := sweep(ctx, b, some(k*samplesEach), b.points, func(p *points) error {
		*sample = points{append(sample.steps, p.steps...), append(sample.squares, p.squares...), append(sample.values, p.values...)}
		return nil
	})
	if err != nil {
		return err
	}
	if len(sample.steps) == 0 {
		sample.add(b.mean, b.mean)
	}
	centres, err := kMeans(ctx, sample, min(k, len(sample.steps)), b.width, random, func(share float64) { b.out.Progress(trainedShare * share) })
	for _, centre := range centres {
		kernel.AddScaled(centre, b.mean, 1)
		b.centres.add(centre, b.mean)
		b.open = append(b.open, cell{centre: centre})
	}
	return err
}

func (b *builder) findMean(ctx context.Context, rows column.Rows) error {
	b.mean = make([]float32, b.width)
	count := 0
	return sweep(ctx, b, rows, func(p *piece) []float32 { return slices.Concat(p.directions...) }, func(directions []float32) error {
		for direction := range slices.Chunk(directions, b.width) {
			count++
			for i, x := range direction {
				b.mean[i] += (x - b.mean[i]) / float32(count)
			}
		}
		return nil
	})
}

// coded is a piece with each plain row's cluster, factors and planes.
type coded struct {
	*piece
	clusters []int32
	factors  []float32
	codes    []byte
}

func (b *builder) encode(ctx context.Context) error {
	n, planeBytes, centres := b.column.Version().Rows(), b.width/8, make([][]float32, len(b.open))
	for i := range centres {
		centres[i] = b.open[i].centre
	}
	err := sweep(ctx, b, column.Range(0, n), func(p *piece) coded {
		n, r := len(p.rows), newResidual(b.width)
		c := coded{p, make([]int32, n), make([]float32, n*factorCount), make([]byte, n*planes*planeBytes)}
		b.points(p).nearest(c.clusters, &b.centres, b.width)
		for i, direction := range p.directions {
			c.factors[i*factorCount+ofNorm] = p.norms[i]
			r.encode(c.codes[i*planes*planeBytes:], c.factors[i*factorCount:], direction, centres[c.clusters[i]])
		}
		return c
	}, func(c coded) error {
		b.odd, b.zeros = append(b.odd, c.odd...), append(b.zeros, c.zeros...)
		for i, cluster := range c.clusters {
			to, code := &b.open[cluster], c.codes[i*planes*planeBytes:][:planes*planeBytes]
			to.rows, to.factors = append(to.rows, c.rows[i]), append(to.factors, c.factors[i*factorCount:][:factorCount]...)
			to.signs, to.rest = append(to.signs, code[:planeBytes]...), append(to.rest, code[planeBytes:]...)
			if b.held += rowBytes(b.width); len(to.rows)*rowBytes(b.width) >= maxCellBytes {
				if err := b.write(int(cluster)); err != nil {
					return err
				}
			}
		}
		if len(c.rows) > 0 {
			b.out.Progress(trainedShare + (1-trainedShare)*float64(c.rows[len(c.rows)-1])/float64(n))
		}
		if b.held < heldBytes {
			return nil
		}
		return b.writeAll(ctx)
	})
	if err != nil {
		return err
	}
	return b.writeAll(ctx)
}

func (b *builder) writeAll(ctx context.Context) (err error) {
	for cluster := 0; cluster < len(b.open) && err == nil; cluster++ {
		if err = ctx.Err(); err == nil {
			err = b.write(cluster)
		}
	}
	return err
}

// write ends a cluster's open cell.
func (b *builder) write(cluster int) error {
	c := &b.open[cluster]
	if len(c.rows) == 0 {
		return nil
	}
	least, most := float32(mostNorm), float32(0)
	for factors := range slices.Chunk(c.factors, factorCount) {
		least, most = min(least, factors[ofNorm]), max(most, factors[ofNorm])
	}
	b.cluster, b.sizes = append(b.cluster, uint32(cluster)), append(b.sizes, uint32(len(c.rows)))
	b.least, b.most = append(b.least, least), append(b.most, most)
	b.block, b.held = c.appendTo(b.block[:0]), b.held-len(c.rows)*rowBytes(b.width)
	*c = cell{centre: c.centre}
	_, err := b.out.Add(b.block)
	return err
}
