package tensorstore

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Locate undoes [Version.RowIDs]: it returns the positions of the rows that have one of the identities, in increasing order.
func (v *Version) Locate(ctx context.Context, ids []string) ([]int64, error) {
	wanted := map[string][]int64{} // counters, by writer
	for _, text := range ids {
		writer, digits, _ := strings.Cut(text, "-")
		if counter, err := strconv.ParseInt(digits, 10, 64); err == nil && strconv.FormatInt(counter, 10) == digits {
			wanted[writer] = append(wanted[writer], counter)
		}
	}
	for writer, counters := range wanted {
		slices.Sort(counters)
		wanted[writer] = slices.Compact(counters)
	}
	segments, err := v.Segments(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]*Segment, len(segments))
	for i := range segments {
		all[i] = &segments[i]
	}
	runs, err := v.allLiveRuns(ctx, all)
	if err != nil {
		return nil, err
	}
	var rows, counters []int64
	for i, run := range runs {
		if i == 0 || run.writer != runs[i-1].writer {
			counters = wanted[run.writer.String()]
		}
		for k, _ := slices.BinarySearch(counters, run.first); k < len(counters) && counters[k]-run.first < run.count; k++ {
			rows = append(rows, run.at+counters[k]-run.first)
		}
	}
	return rows, nil
}
