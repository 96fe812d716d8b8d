package tensorql

import (
	"context"

	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/view"
)

// Part is a piece of a query's result, which [Dataset.Part] turns into a view in any process with the same release.
// It is plain data that survives encoding/json, pins its commits, seed and parameters, and holds no credentials.
// It does not keep its version from [Dataset.GC] past the retention period.
type Part struct {
	// Rows is the most rows that the part's view can have. If Exact, it has that many.
	Rows  int64 `json:"rows"`
	Exact bool  `json:"exact"`
	// Bytes estimates what is read for it, as stored.
	Bytes int64 `json:"bytes"`

	// Plan and Share are opaque, and checksummed together. All parts of one split have the same Plan.
	Plan  []byte `json:"plan"`
	Share []byte `json:"share"`
}

// SplitOptions say how to cut. Small segments are joined and large ones divided.
type SplitOptions struct {
	// PartBytes is the most that a part should read, as stored. The default is 64 MiB.
	PartBytes int64
	// MinParts asks for smaller parts, if there would be fewer than this and there are rows enough.
	// It is ignored where each part repeats work on all rows: for groups, joins and the like, and for a column of BM25_SIMILARITY.
	MinParts int
}

// Split cuts the result of a query into one or more parts, whose views, end to end, are exactly that result.
// Its args are those of [Dataset.Query], and perhaps a [SplitOptions].
//
// A row-wise query, which only filters and projects one version, is not run here: its parts are ranges of the segments
// that statistics do not rule out, and each runs it on its own. Any other query runs here, and is cut as by [View.Split].
func (d *Dataset) Split(ctx context.Context, text string, args ...any) ([]Part, error) {
	options, args := take[SplitOptions](args)
	request, err := d.request(exec.Request{Text: text, Input: view.OfVersion(d.store.Head())}, args)
	if err != nil {
		return nil, err
	}
	return partsOf(d.session.Split(ctx, request, exec.Sizing(options)))
}

// Split cuts the view into one or more parts, in order. Each lists its rows if they are those of one version.
// Groups, joins and unions are instead computed again for each part, and checked against this view.
func (v *View) Split(ctx context.Context, options ...SplitOptions) ([]Part, error) {
	d := v.dataset()
	return partsOf(d.session.SplitView(ctx, d.store, v.core(), exec.Sizing(last(options))))
}

func partsOf(parts []exec.Part, err error) (out []Part, _ error) {
	for _, p := range parts {
		out = append(out, Part(p))
	}
	return out, err
}

// Part returns the view of a part that was split from this dataset, whichever version this stands at.
// Its rows have the positions, ROW_ID(), ROW_NUMBER() and RANDOM() that they have in the whole. It cannot be saved or split again.
// Of the options, Threads, MemoryBudget, TempDir and Confined count. A damaged part is an [ErrCorrupt].
func (d *Dataset) Part(ctx context.Context, p Part, options ...QueryOptions) (*View, error) {
	request, err := d.request(exec.Request{}, []any{last(options)})
	if err != nil {
		return nil, err
	}
	return d.wrap(d.session.Part(ctx, request, exec.Part(p)))
}
