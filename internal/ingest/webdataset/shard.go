package webdataset

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

const (
	blockBytes = 512
	slabBytes  = 2 * importer.BatchBytes
)

type member struct {
	name, extension string
	data            []byte
}

type sample struct {
	key     string
	members []member
	err     error // why it cannot be a row
}

// piece is a batch's worth of one shard's samples.
type piece struct {
	shard    int
	samples  []sample
	end      int64 // where the next sample starts in the tar, or 0 after the last
	consumed int64 // of the stored file
	ignored  int
	links    bool  // were among those ignored
	joined   bool  // another tar followed the first
	damage   error // why the rest of the shard cannot be read
	slab     *[]byte
}

var slabs = sync.Pool{New: func() any { return new(make([]byte, 0, slabBytes)) }}

// release ends the use of the members' data.
func (p *piece) release() {
	*p.slab = (*p.slab)[:0]
	slabs.Put(p.slab)
}

// shardReader cuts a tar into pieces.
type shardReader struct {
	file source.File
	send func(*piece) error
	// awaitTurn returns once no earlier shard is being read, so that only one reader at a time holds large members.
	awaitTurn func() error

	stream     *source.Stream
	at         int64 // in the tar
	start, end int64 // of the piece, and of the last member
	ended      bool  // the stream has, and soundly
	piece      *piece
}

func (r *shardReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	r.at, r.ended = r.at+int64(n), err == io.EOF //nolint:errorlint // as io.Reader has it
	return n, err
}

// run reads from the start of a sample, until ctx ends. The last piece tells of any damage.
func (r *shardReader) run(ctx context.Context, shard int, from int64) {
	var err error
	r.at, r.start, r.end, r.piece = from, from, from, &piece{shard: shard, slab: slabs.Get().(*[]byte)}
	if r.stream, err = r.file.Stream(ctx); err == nil {
		defer importer.Close(r.stream)
		if err = r.stream.Skip(from); err == nil {
			err = r.readArchives()
		}
	}
	if ctx.Err() != nil {
		return
	}
	if n := len(r.piece.samples); err != nil && n > 0 { // its other members may be lost
		err, r.piece.samples = fmt.Errorf("from sample %q on: %w", r.piece.samples[n-1].key, err), r.piece.samples[:n-1]
	}
	r.piece.damage, r.piece.consumed = err, r.file.Size
	_ = r.send(r.piece)
}

// readArchives goes on past the mark that ends a tar, so that it misses none joined to it by cat, nor a checksum of its compression.
func (r *shardReader) readArchives() error {
	var in io.Reader = r
	for {
		if err := r.readMembers(tar.NewReader(in)); err != nil {
			return r.explain(err)
		}
		block := make([]byte, blockBytes)
		for isZero(block) {
			r.end = r.at
			switch _, err := io.ReadFull(r, block); {
			case r.ended && isZero(block):
				return nil
			case err != nil:
				return r.explain(err)
			}
		}
		in, r.piece.joined = io.MultiReader(bytes.NewReader(block), r), true
	}
}

func isZero(block []byte) bool { return bytes.Count(block, []byte{0}) == len(block) }

func (r *shardReader) explain(err error) error {
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return importer.Corrupt("the tar is cut short, after %d bytes", r.at)
	case errors.Is(err, tar.ErrHeader):
		return importer.Corrupt("there is no tar header at byte %d", r.end)
	}
	return err
}

func (r *shardReader) readMembers(archive *tar.Reader) error {
	for {
		h, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && r.at >= r.end+blockBytes: // without that mark the file may have been cut between two members
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		case source.IsSparse(h):
			return importer.Unsupported("its member %q is sparse, and so could unpack to any size", h.Name)
		}
		if err := r.add(h, archive); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, archive); err != nil {
			return err
		}
		r.end = (r.at + blockBytes - 1) / blockBytes * blockBytes
	}
}

func (r *shardReader) add(h *tar.Header, data io.Reader) error {
	key, extension, ok := splitName(h.Name)
	switch {
	case h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeXGlobalHeader:
		return nil
	case !ok || h.Typeflag != tar.TypeReg:
		r.piece.ignored++
		r.piece.links = r.piece.links || ok && h.Linkname != ""
		return nil
	}
	s, err := r.sampleFor(key)
	switch {
	case err != nil || s.err != nil:
		return err
	case len(s.members) == maxColumns:
		s.err = errColumns
	case h.Size > column.MaxSampleBytes:
		s.err = fault.New(fault.ErrLimit, "its member %q is over the limit of 4 GiB a sample", h.Name)
	case slices.ContainsFunc(s.members, func(m member) bool { return m.extension == extension }):
		s.err = importer.Corrupt("its member %q is there twice", h.Name)
	default:
		_, s.err = media.Relative(h.Name)
	}
	if s.err != nil {
		return nil //nolint:nilerr // the sample has the error, and the shard goes on
	}
	m := member{name: h.Name, extension: extension}
	m.data, err = r.readData(data, h.Size)
	s.members = append(s.members, m)
	return err
}

// sampleFor gives the sample that a key continues or starts. A full piece is sent before the next one starts.
func (r *shardReader) sampleFor(key string) (*sample, error) {
	p := r.piece
	if n := len(p.samples); n > 0 && p.samples[n-1].key == key {
		return &p.samples[n-1], nil
	}
	if r.end-r.start >= importer.BatchBytes && len(p.samples) > 0 {
		p.end, p.consumed = r.end, r.stream.Consumed()
		r.start, r.piece = r.end, &piece{shard: p.shard, slab: slabs.Get().(*[]byte)}
		if err := r.send(p); err != nil {
			return nil, err
		}
	}
	r.piece.samples = append(r.piece.samples, sample{key: key})
	return &r.piece.samples[len(r.piece.samples)-1], nil
}

func (r *shardReader) readData(in io.Reader, size int64) ([]byte, error) {
	if slab := *r.piece.slab; size <= int64(cap(slab)-len(slab)) {
		*r.piece.slab = slab[:len(slab)+int(size)]
		data := slices.Clip((*r.piece.slab)[len(slab):])
		_, err := io.ReadFull(in, data)
		return data, err
	}
	if err := r.awaitTurn(); err != nil {
		return nil, err
	}
	var data bytes.Buffer // which takes no more than the file has, whatever the header says
	data.Grow(int(min(size, r.file.Size)) + bytes.MinRead)
	_, err := data.ReadFrom(in)
	return data.Bytes(), err
}
