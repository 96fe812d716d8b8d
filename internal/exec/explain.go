package exec

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// analysis is what EXPLAIN ANALYZE measures.
type analysis struct {
	start   time.Time
	meter   tensorstore.Meter
	notes   map[plan.Node]string
	tensors []string // of all versions read, so that those which were not touched are listed too
	remote  bool     // one of them is a round trip away

	mu      sync.Mutex
	indexes map[string]indexUsage // by the index's name
}

type indexUsage struct {
	spared, scanned int64 // rows
	sparedBytes     float64
}

// usedIndex notes the rows that an index kept from being read, and those that had to be read all the same.
func (a *analysis) usedIndex(c *tensorstore.Column, kind tensorstore.IndexKind, spared, scanned int64) {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	name := fmt.Sprintf("%s index on %s", kind, c.Name)
	u, rowBytes := a.indexes[name], float64(c.Summary.Bytes)/float64(c.Version().StoredRows())
	a.indexes[name] = indexUsage{u.spared + spared, u.scanned + scanned, u.sparedBytes + rowBytes*float64(spared)}
}

func (r *run) startAnalysis() {
	r.analysis = &analysis{start: time.Now(), notes: map[plan.Node]string{}, indexes: map[string]indexUsage{}}
	r.ctx = tensorstore.WithMeter(r.ctx, &r.analysis.meter)
}

// record notes an operator's result and its own time. A nil analysis records nothing.
func (a *analysis) record(n plan.Node, v *view.View, took time.Duration) {
	if a == nil {
		return
	}
	if _, scan := n.(*plan.Scan); !scan {
		a.notes[n] = fmt.Sprintf("  -> %d rows in %s", v.Len(), milliseconds(took))
		return
	}
	for _, version := range v.Versions {
		a.remote = a.remote || version.Dataset().Remote()
		for _, c := range version.Columns() {
			if !slices.Contains(a.tensors, c.Name) {
				a.tensors = append(a.tensors, c.Name)
			}
		}
	}
}

func (r *run) explain(root plan.Node) (*view.View, error) {
	var lines []string
	if a := r.analysis; a == nil {
		lines = plan.Explain(root, nil)
	} else {
		result, err := r.node(root)
		if err != nil {
			return nil, err
		}
		took, usage := time.Since(a.start), a.meter.Usage()
		lines = append(plan.Explain(root, func(n plan.Node) string { return a.notes[n] }), "",
			fmt.Sprintf("Result: %d rows, as %s, in %s", result.Len(), form(result), milliseconds(took)),
			fmt.Sprintf("Read: %d bytes in %d requests", usage.Bytes(), usage.Requests),
			fmt.Sprintf("  page tables: %d bytes", usage.MetadataBytes))
		for _, name := range a.tensors {
			line := fmt.Sprintf("  %s: %d bytes", name, usage.TensorBytes[name])
			if n := usage.PagesPruned[name]; n > 0 {
				line += fmt.Sprintf(", %d pages or runs of pages settled by statistics", n)
			}
			lines = append(lines, line)
		}
		if len(a.indexes) > 0 {
			lines = append(lines, fmt.Sprintf("Indexes: %d bytes read", usage.IndexBytes))
		}
		for _, name := range slices.Sorted(maps.Keys(a.indexes)) {
			u := a.indexes[name]
			lines = append(lines, fmt.Sprintf("  %s: saved reading %d rows (%.0f bytes), and left %d to read", name, u.spared, u.sparedBytes, u.scanned))
		}
		if a.remote {
			lines = append(lines,
				fmt.Sprintf("Remote: %d bytes fetched, %d retries, %s spent waiting", usage.FetchedBytes, usage.Retries, milliseconds(usage.Waited)),
				fmt.Sprintf("  memory cache: %d hits", usage.MemoryHits))
		}
		if usage.CacheHits+usage.CacheMisses > 0 {
			lines = append(lines, fmt.Sprintf("  disk cache: %d hits of %d bytes, %d misses", usage.CacheHits, usage.CacheBytes, usage.CacheMisses))
		}
	}
	v := tableOf([]string{"plan"}, texts(lines))
	v.IsPlan = true
	return v, nil
}

func form(v *view.View) string {
	switch v.Rows.(type) {
	case *view.Bitmap:
		return "a bitmap"
	case view.List:
		return "a row list"
	}
	return "a range"
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
