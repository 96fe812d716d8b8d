package parquet

import (
	"errors"
	"io"
	"io/fs"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/tensorql/tensorql/internal/ingest/source"
)

// spill is a decompressed page in a temporary file. pyarrow puts 1,024 values in a page, or a dictionary, however large they are,
// so one of photos can take gigabytes. The decoder gets a page that has each value's offset and length in its place.
type spill struct {
	*source.Temp
	largest int
}

// worthSpilling picks large pages of large values, each after its length.
func (p *pages) worthSpilling(h pageHeader, codec compress.Compression) bool {
	const meanValueBytes = 256
	is := func(encoding int32, want parquet.Encoding) bool { return parquet.Encoding(encoding) == want }
	levelsSized := (p.column.MaxDefinitionLevel() == 0 || is(h.definedEncoding, parquet.Encodings.RLE)) &&
		(p.column.MaxRepetitionLevel() == 0 || is(h.repeatedEncoding, parquet.Encodings.RLE))
	return int(h.size) >= p.file.spillBytes && h.size/meanValueBytes >= h.values && p.column.PhysicalType() == parquet.Types.ByteArray &&
		codec != compress.Codecs.Lz4 && codec != compress.Codecs.Lz4Raw &&
		(h.kind == dictionaryPage || is(h.encoding, parquet.Encodings.Plain) && (h.kind == dataPageV2 || levelsSized))
}

func newSpill() (*spill, error) {
	f, err := source.NewTemp()
	return &spill{Temp: f}, err
}

func (s *spill) close() {
	if s != nil {
		s.Discard()
	}
}

// fill decompresses a page, and returns the one that stands for it.
func (s *spill) fill(h pageHeader, c *schema.Column, codec compress.Compression, body io.Reader) ([]byte, error) {
	page := make([]byte, h.definedBytes+h.repeatedBytes)
	size := int64(h.size) - int64(len(page))
	_, err := io.ReadFull(body, page)
	switch {
	case err != nil:
	case codec == compress.Codecs.Snappy:
		err = unsnap(s, body, size)
	default:
		err = stream(body, codec, func(r io.Reader) error {
			_, err := io.CopyN(s.File, r, size)
			return err
		})
	}
	if err == nil {
		page, err = s.index(page, h, c, size)
	}
	if failure := new(fs.PathError); errors.As(err, &failure) {
		return nil, source.ScratchError(err)
	} else if err != nil {
		return nil, damaged(err)
	}
	return page, nil
}

func (s *spill) index(page []byte, h pageHeader, c *schema.Column, size int64) ([]byte, error) {
	var at int64
	next := func() (length int64, err error) {
		var prefix [4]byte
		if _, err := s.ReadAt(prefix[:], at); err != nil {
			return 0, err
		}
		length = int64(le.Uint32(prefix[:]))
		if at += 4 + length; at > size {
			return 0, errPageSize
		}
		return length, nil
	}
	for _, depth := range []int16{c.MaxRepetitionLevel(), c.MaxDefinitionLevel()} {
		if h.kind == dataPage && depth > 0 {
			if _, err := next(); err != nil {
				return nil, err
			}
		}
	}
	page = append(page, make([]byte, at)...)
	if _, err := s.ReadAt(page[int64(len(page))-at:], 0); err != nil {
		return nil, err
	}
	for i := int32(0); i < h.values && at+4 <= size; i++ { // NULLs count among the values, and take no room
		length, err := next()
		if err != nil {
			return nil, err
		}
		page = le.AppendUint32(le.AppendUint32(le.AppendUint32(page, 8), uint32(at-length)), uint32(length))
		s.largest = max(s.largest, int(length))
	}
	return page, nil
}

func (s *spill) read(place []byte) ([]byte, error) {
	if len(place) != 8 || int(le.Uint32(place[4:])) > s.largest {
		return nil, damaged(errPageSize)
	}
	value := make([]byte, le.Uint32(place[4:]))
	_, err := s.ReadAt(value, int64(le.Uint32(place)))
	return value, err
}
