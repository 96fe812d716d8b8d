package loader

import (
	"sync/atomic"
	"time"

	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Stats are a loader's totals over all epochs.
type Stats struct {
	// Rows and Batches count what was handed over, and Substituted the rows among them that stood in for damaged ones.
	// Padding is left out.
	Rows, Batches, Substituted int64
	// BytesRead and Requests count reads of storage, also those for batches that were only prefetched.
	// On remote storage they are what crossed the network, and Retries is how many of the requests repeated one that failed.
	BytesRead, Requests, Retries int64
	// CacheHits counts the samples, or pages of small ones, that came from the disk cache, and CacheBytes is their size.
	// CacheMisses counts those that it lacked, and MemoryHits those that were still in memory, as from the last epoch.
	CacheHits, CacheMisses, CacheBytes, MemoryHits int64
	// PeakBytes is the most memory that prepared batches and fetched samples took when a batch was handed over.
	// It leaves out retained batches, linked files, and local files, which are mapped.
	PeakBytes int64

	// Training is the time spent in the loop's body, and Stalled the time that the loop waited for batches.
	Training, Stalled time.Duration
	// Reading and Decoding share out the time of all workers together. Reading is finding, fetching, verifying and copying
	// stored samples. Decoding is the rest: images, transforms, computed columns, padding and [Options.Map].
	Reading, Decoding time.Duration
	// Waited is how long the making of some batch was held up by remote storage.
	Waited time.Duration
}

// Bottleneck is "trainer" if the loop waited for batches under a tenth of its time, or its body took longer than
// all the workers' work. Otherwise it is "storage" or "decoding", whichever it waited on.
// It is empty before the first batch.
func (s Stats) Bottleneck() string {
	switch {
	case s.Batches == 0:
		return ""
	case 9*s.Stalled < s.Training || s.Reading+s.Decoding < s.Training:
		return "trainer"
	case s.Reading > s.Decoding || 2*s.Waited > s.Stalled: // a computed column waits for storage while it counts as decoding
		return "storage"
	}
	return "decoding"
}

// Stats returns the totals so far.
func (l *Loader) Stats() Stats {
	t := &l.totals
	usage := t.meter.Usage()
	stats := Stats{
		Rows: t.rows.Load(), Batches: t.batches.Load(), Substituted: t.substituted.Load(),
		BytesRead: usage.Bytes(), Requests: usage.Requests, Retries: usage.Retries,
		CacheHits: usage.CacheHits, CacheMisses: usage.CacheMisses, CacheBytes: usage.CacheBytes,
		MemoryHits: usage.MemoryHits, PeakBytes: t.peak.Load(),
		Training: time.Duration(t.training.Load()), Stalled: time.Duration(t.stalled.Load()),
		Reading: time.Duration(t.reading.Load()), Decoding: time.Duration(t.decoding.Load()), Waited: usage.Waited,
	}
	if l.source.Remote() {
		stats.BytesRead = usage.FetchedBytes
	}
	return stats
}

// totals are the counters behind Stats.
type totals struct {
	created time.Time
	meter   tensorstore.Meter

	rows, batches, substituted, peak     atomic.Int64
	training, stalled, reading, decoding atomic.Int64
}

// now reads only the monotonic clock, which takes half as long as time.Now.
func (t *totals) now() time.Duration { return time.Since(t.created) }

// count adds a batch that is being handed over.
func (t *totals) count(j *job) {
	rows := len(j.viewRows) - j.padding
	t.rows.Add(int64(rows))
	t.batches.Add(1)
	for _, substituted := range j.substituted[:min(rows, len(j.substituted))] {
		if substituted {
			t.substituted.Add(1)
		}
	}
}

// worked adds a task, of which s has timed the reading.
func (t *totals) worked(began time.Duration, s *scratch) {
	t.reading.Add(int64(s.reading))
	t.decoding.Add(int64(t.now() - began - s.reading))
	s.reading = 0
}

func (t *totals) holding(bytes int64) {
	for peak := t.peak.Load(); bytes > peak && !t.peak.CompareAndSwap(peak, bytes); {
		peak = t.peak.Load()
	}
}
