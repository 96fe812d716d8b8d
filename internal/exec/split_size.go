package exec

import (
	"cmp"
	"math"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

const (
	defaultPartBytes = 64 << 20
	// maxRepeats bounds the parts of a view if each repeats work on all rows.
	maxRepeats = 64
	// maxParts keeps a slip in an option from using up the memory.
	maxParts = 1 << 20
)

// Sizing says how to cut a view. Zero values stand for the defaults.
type Sizing struct {
	PartBytes int64
	MinParts  int
}

// stretch is a range of rows, of which some take work.
type stretch struct {
	view.Span
	rows   int64
	bytes  float64
	unsure bool // a filter may drop some of the rows
}

func stretchOf(from, to int64, rowBytes float64, unsure bool) stretch {
	return stretch{view.Span{From: from, To: to}, to - from, float64(to-from) * rowBytes, unsure}
}

// cut joins small stretches and divides large ones. It returns at least one, so that even an empty view has a part to tell its columns.
func (s Sizing) cut(stretches []stretch, repeats bool) (parts []stretch) {
	var total float64
	for _, x := range stretches {
		total += x.bytes
	}
	target := float64(cmp.Or(s.PartBytes, defaultPartBytes))
	if repeats {
		target = max(target, total/maxRepeats)
	} else {
		target = max(min(target, total/float64(max(1, s.MinParts))), total/maxParts)
	}
	for _, x := range stretches {
		if n := len(parts); n > 0 && parts[n-1].bytes+x.bytes <= target {
			last := &parts[n-1]
			last.To, last.rows, last.bytes, last.unsure = x.To, last.rows+x.rows, last.bytes+x.bytes, last.unsure || x.unsure
			continue
		}
		const rounding = 1e-9
		pieces := min(x.rows, max(1, int64(math.Ceil(x.bytes/target-rounding))))
		for from := x.From; pieces > 0; pieces-- {
			to := from + (x.To-from)/pieces
			parts, from = append(parts, stretchOf(from, to, x.bytes/float64(x.rows), x.unsure)), to
		}
	}
	if parts == nil {
		return []stretch{{}}
	}
	return parts
}

// storedBytes returns a function that tells what expressions over a stored source read of a row, in a segment or else on average.
func storedBytes(source view.Stored, exprs []expr.Expr) func(*tensorstore.Segment) float64 {
	read := expr.Columns(true, exprs...)
	return func(s *tensorstore.Segment) float64 {
		var sum float64
		for _, at := range read {
			if at.Index < 0 {
				continue
			}
			c := source.Columns()[at.Index]
			bytes := float64(c.Summary.Bytes) / float64(max(1, source.StoredRows()))
			if s != nil {
				bytes = c.RowBytesIn(s)
			}
			if c.Linked {
				bytes += c.TargetBytes()
			}
			sum += max(bytes, float64(c.DType.Size())) // scalars are stored narrow
		}
		return max(sum, 1)
	}
}

// stretches returns the segments that statistics do not rule out, as positions in the version.
func (w *rowWise) stretches(r *run) ([]stretch, error) {
	blocks, err := w.columns.Blocks(r.ctx)
	rowBytes := storedBytes(w.columns.Source.(view.Stored), append(w.used.exprs, w.columns.Exprs...))
	var found []stretch
	for _, b := range blocks {
		if verdict := w.filters.judge(b.Segment); verdict != tensorstore.NoRows {
			found = append(found, stretchOf(b.Segment.Start, b.Segment.End, rowBytes(b.Segment), verdict != tensorstore.AllRows))
		}
	}
	return found, err
}

// stretchesOf returns all of a view, as indexes in it: by segments, if it is in their order.
func (r *run) stretchesOf(v *view.View) ([]stretch, error) {
	low, exprs := v, v.Exprs
	for inner, ok := low.Source.(*view.View); ok; inner, ok = low.Source.(*view.View) {
		low, exprs = inner, inner.Lower(exprs...)
	}
	stored, ok := low.Source.(view.Stored)
	if !ok {
		return []stretch{stretchOf(0, v.Len(), expr.RowBytes(v.Source, v.Exprs...), false)}, nil
	}
	rowBytes := storedBytes(stored, exprs)
	if !v.InOrderOf(stored.Version) {
		return []stretch{stretchOf(0, v.Len(), rowBytes(nil), false)}, nil
	}
	blocks, err := v.Blocks(r.ctx)
	var found []stretch
	var from int64
	for _, b := range blocks {
		to := from + int64(b.Bitmap().GetCardinality())
		found, from = append(found, stretchOf(from, to, rowBytes(b.Segment), false)), to
	}
	return found, err
}
