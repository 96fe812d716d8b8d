package coco

import (
	"bufio"
	"os"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// spool keeps the annotations in a temporary file, since they come in any order and may outgrow memory.
// Each record says where the same image's one before it lies, so an image needs to know only its last.
type spool struct {
	file   *os.File
	writer *bufio.Writer
	size   int64
}

// span is where a record lies. The zero value is none.
type span struct{ at, length int64 }

// chain is the annotations of one image.
type chain struct {
	last  span
	bytes int64
}

// record is an annotation: an object, with its segmentation as the text, or a caption.
type record struct {
	caption   bool
	category  int // the index of its id among the document's
	crowd     bool
	area      float64    // NaN for none
	box       [4]float64 // the same
	keypoints []float64
	text      []byte
}

// A record is stored as float64s, of which these come before its keypoints, and then its text.
const fixedNumbers = 11

func newSpool(file *os.File) *spool {
	return &spool{file: file, writer: bufio.NewWriterSize(file, 256<<10)}
}

func (s *spool) add(c *chain, r record) error {
	numbers := append(make([]float64, 0, fixedNumbers+len(r.keypoints)),
		float64(c.last.at), float64(c.last.length), flag(r.caption), float64(r.category), flag(r.crowd), r.area,
		r.box[0], r.box[1], r.box[2], r.box[3], float64(len(r.keypoints)))
	fixed := column.BytesOf(append(numbers, r.keypoints...))
	c.last = span{s.size, int64(len(fixed) + len(r.text))}
	c.bytes, s.size = c.bytes+c.last.length, s.size+c.last.length
	_, _ = s.writer.Write(fixed) // an error lasts until the next call
	_, err := s.writer.Write(r.text)
	return source.ScratchError(err)
}

func flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// read gives a chain's records in the order in which they were added. It is safe for concurrent use, once the writer is flushed.
func (s *spool) read(c chain) (records []record, err error) {
	for at := c.last; at.length > 0; {
		n := make([]float64, (at.length+7)/8)
		data := column.BytesOf(n)[:at.length]
		if _, err := s.file.ReadAt(data, at.at); err != nil {
			return nil, err
		}
		end := fixedNumbers + int(n[10])
		records = append(records, record{n[2] != 0, int(n[3]), n[4] != 0, n[5], [4]float64(n[6:]), n[fixedNumbers:end], data[8*end:]})
		at = span{int64(n[0]), int64(n[1])}
	}
	slices.Reverse(records)
	return records, nil
}
