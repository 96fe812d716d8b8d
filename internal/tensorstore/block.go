package tensorstore

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/wire"
)

const (
	chunkFolder   = "chunks"
	versionFolder = "versions"
	viewFolder    = "views"
	cleanupFolder = "cleanups"

	blockAlign       = 64
	maxMetadataBytes = 256 << 20
	maxPageBytes     = 2 * column.MaxSampleBytes // leaves room for the validity bits and the ends of strings
)

// id names an object, a log entry or a writer. It is random, so writers need not agree on names.
type id [16]byte

func newID() (i id) {
	rand.Read(i[:])
	return i
}

// numberedID is an id that tells which log entry its object was written for, and still looks random.
func numberedID(number int64) id {
	i := newID()
	for k := range 6 {
		i[10+k] = i[k] ^ byte(number>>(8*k))
	}
	return i
}

// number undoes numberedID.
func (i id) number() (number int64) {
	for k := range 6 {
		number |= int64(i[10+k]^i[k]) << (8 * k)
	}
	return number
}

// parseID undoes String.
func parseID(text string) (i id, ok bool) {
	data, err := hex.DecodeString(text)
	copy(i[:], data)
	return i, err == nil && i.String() == text
}

func (i id) String() string { return hex.EncodeToString(i[:]) }

func (i id) key(folder string) string { return folder + "/" + i.String() }

// ref locates a block: some bytes of an object, padded with zeros to a multiple of blockAlign.
type ref struct {
	object id
	extent
}

type extent struct {
	offset int64
	length int // without the padding
	sum    uint64
}

func (e extent) padded() int { return (e.length + blockAlign - 1) &^ (blockAlign - 1) }

func (e extent) encode(w *wire.Writer) {
	w.Uint(uint64(e.offset / blockAlign))
	w.Int(e.length)
	w.Fixed(e.sum)
}

func decodeExtent(r *wire.Reader, limit int) extent {
	return extent{offset: r.Size() * blockAlign, length: r.Int(limit), sum: r.Fixed()}
}

func (b ref) encode(w *wire.Writer) {
	w.Raw(b.object[:])
	b.extent.encode(w)
}

func decodeRef(r *wire.Reader) (b ref) {
	r.Raw(b.object[:])
	b.extent = decodeExtent(r, maxMetadataBytes)
	return b
}

// encodeOptional writes a ref that may be zero.
func (b ref) encodeOptional(w *wire.Writer) {
	if w.Bool(b != ref{}); b != (ref{}) {
		b.encode(w)
	}
}

func decodeOptionalRef(r *wire.Reader) ref {
	if r.Bool() {
		return decodeRef(r)
	}
	return ref{}
}

// verify checks a block with its padding, and returns it without.
func (d *Dataset) verify(key string, e extent, block []byte) ([]byte, error) {
	if xxh3.Hash(block[:e.length]) != e.sum || slices.ContainsFunc(block[e.length:], func(b byte) bool { return b != 0 }) {
		return nil, d.corrupt(key, fmt.Errorf("the checksum of its %d bytes at offset %d does not match", e.length, e.offset))
	}
	return block[:e.length], nil
}

// readBlock reads a block into new memory and verifies it.
func (d *Dataset) readBlock(ctx context.Context, key string, e extent) ([]byte, error) {
	if e.length > maxMetadataBytes {
		// See that the object is that long before believing it.
		if err := d.store.ReadAt(ctx, key, make([]byte, 1), e.offset+int64(e.length)-1); err != nil {
			return nil, d.readError(ctx, key, err)
		}
	}
	return d.readBlockInto(ctx, key, e, make([]byte, e.padded()))
}

// readBlockInto is readBlock for a caller that has memory of the padded length.
func (d *Dataset) readBlockInto(ctx context.Context, key string, e extent, block []byte) ([]byte, error) {
	if err := d.readPieces(ctx, key, &piece{extent: e, into: block}); err != nil {
		return nil, err
	}
	return block[:e.length], nil
}

// readPieces fetches pieces in its turn, and returns the first error.
func (d *Dataset) readPieces(ctx context.Context, key string, pieces ...*piece) error {
	ctx, end, err := d.blocks.link.takeTurn(ctx, pieces[len(pieces)-1].end()-pieces[0].offset)
	if err != nil {
		return err
	}
	defer end()
	d.fetch(ctx, key, pieces)
	for _, p := range pieces {
		if p.err != nil {
			return p.err
		}
	}
	return nil
}

// readMetadata reads a block and takes it apart with decode.
func (d *Dataset) readMetadata(ctx context.Context, folder string, b ref, decode func(*wire.Reader)) error {
	return d.readEachMetadata(ctx, folder, []ref{b}, func(_ int, r *wire.Reader) { decode(r) })
}

// readEachMetadata is readMetadata for blocks of one object, in order of offset.
func (d *Dataset) readEachMetadata(ctx context.Context, folder string, blocks []ref, decode func(int, *wire.Reader)) error {
	pieces := make([]*piece, len(blocks))
	for i, b := range blocks {
		pieces[i] = &piece{extent: b.extent, into: make([]byte, b.padded())}
	}
	if err := d.readPieces(asMetadata(ctx), blocks[0].object.key(folder), pieces...); err != nil {
		return err
	}
	for i, p := range pieces {
		meterOf(ctx).metadata(p.length)
		r := wire.NewReader(p.into[:p.length])
		decode(i, r)
		if err := r.Finish(); err != nil {
			return d.malformed(folder, blocks[i], err)
		}
	}
	return nil
}

func (d *Dataset) malformed(folder string, b ref, err error) error {
	return d.corrupt(b.object.key(folder), fmt.Errorf("the block at offset %d is malformed: %w", b.offset, err))
}

// readError tells damage to an object that a version needs from its cleanup, and from other failures to read it.
func (d *Dataset) readError(ctx context.Context, key string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist) && d.wasCleaned(ctx, key):
		return errExpired("its object " + key)
	case errors.Is(err, fs.ErrNotExist):
		return d.corrupt(key, errors.New("the object is missing"))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return d.corrupt(key, errors.New("the object has been cut short"))
	}
	return err
}

func (d *Dataset) corrupt(key string, cause error) error {
	return fault.New(fault.ErrCorrupt, "%s/%s is corrupt: %w", strings.TrimSuffix(d.Location(), "/"), key, cause)
}
