package bridge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/ingest"
)

// An import or an export comes with a socket, which closes when the call ends, so that the client can wait with a time-out.
// An import's feed arrives on it. Progress goes to a gauge in the request's bulk data, which the client reads when it likes.
func init() {
	define("import", importRows)
	method("view.export", exportView)
}

// gauge returns what sets a count of rows and a fraction, as 8 bytes each.
func (c *call) gauge(s span) (func(rows int64, fraction float64), error) {
	data, err := c.bytes(s)
	if err != nil {
		return nil, err
	}
	if len(data) != 16 || s[0]%8 != 0 {
		return nil, fmt.Errorf("%d bytes at %d are not a gauge", s[1], s[0])
	}
	words := column.As[uint64](data)
	return func(rows int64, fraction float64) {
		atomic.StoreUint64(&words[0], uint64(rows))
		atomic.StoreUint64(&words[1], math.Float64bits(fraction))
	}, nil
}

type importArgs struct {
	Target  string
	Sources []string
	Options tensorql.ImportOptions
	Feed    *ingest.Feed
	Stage   bool // the feed's rows, in place of committing them
	Gauge   span
}

func importRows(c *call, a importArgs) (_ any, err error) {
	if a.Options.Progress, err = c.gauge(a.Gauge); err != nil {
		return nil, err
	}
	a.Options.Open = c.withWarnings(a.Options.Open)
	ctx := c.ctx
	var staged tensorql.Staged
	if a.Feed != nil {
		if len(c.files) == 0 {
			return nil, errors.New("the rows' socket did not come; the process may have too many open files")
		}
		conn, err := connOf(c.files[0])
		if c.files[0] = nil; err != nil {
			return nil, err
		}
		defer conn.Close() //nolint:errcheck // before the reply, which the client reads only then
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if a.Feed.Parts = conn; a.Stage {
			a.Feed.Stage = func(data []byte) { staged = data }
		}
		ctx = ingest.WithFeed(ctx, *a.Feed)
	}
	report, err := tensorql.Import(ctx, a.Target, a.Sources, a.Options)
	if err != nil && report.Commits > 0 {
		err = fmt.Errorf("%w; it had committed %s, and resume=True goes on from there", err, export.Count(report.EarlierRows+report.Rows, "row"))
	}
	return struct {
		tensorql.ImportResult
		Staged tensorql.Staged
	}{report, staged}, err
}

type exportArgs struct {
	Target  string
	Options tensorql.ExportOptions
	Gauge   span
}

func exportView(c *call, v *tensorql.View, a exportArgs) (any, error) {
	set, err := c.gauge(a.Gauge)
	if err != nil {
		return nil, err
	}
	a.Options.Progress = func(done, total int64) { set(done, float64(done)/float64(max(total, 1))) }
	return v.Export(c.ctx, a.Target, a.Options)
}
