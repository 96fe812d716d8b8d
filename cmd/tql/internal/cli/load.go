package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/loader"
)

// Load streams a view through the loader and drops the batches.
type Load struct {
	Text string `arg:"" name:"query" help:"The query whose rows to stream."`

	BatchSize int      `default:"64" placeholder:"N" help:"Rows in a batch (default ${default})."`
	Shuffle   bool     `help:"Give each epoch an order of its own, which follows from --seed (default 0)."`
	Window    window   `placeholder:"SIZE|all" values:"all" help:"How much stored data is mixed at a time (default 1GiB)."`
	Lanes     int      `placeholder:"N" help:"How many runs of blocks a view larger than the window is read in (default 192)."`
	Epochs    int      `default:"1" placeholder:"N" help:"Passes over the view (default ${default})."`
	Rank      int      `placeholder:"R" help:"This process's place, from 0, among those that share each epoch."`
	WorldSize int      `default:"1" placeholder:"W" help:"How many processes share each epoch (default ${default})."`
	DropLast  bool     `help:"Leave out the end of an epoch that does not fill a batch on every rank."`
	StartRow  int64    `placeholder:"N" help:"Resume the first epoch after this many rows, consumed by all ranks together."`
	Transform []string `sep:"none" placeholder:"[COLUMN=]SPEC" help:"Steps to apply to images, such as random_resized_crop(224),flip. Repeat it to give columns their own."`
	DType     string   `name:"dtype" placeholder:"TYPE" values:"uint8,float32,float16" help:"The type of transformed images: uint8, float32 or float16."`
	Pad       bool     `help:"Pad ragged columns with zeros, to the greatest shape in the batch."`
	OnDamage  string   `enum:"fail,substitute" default:"fail" placeholder:"fail|substitute" help:"Stop at a damaged sample, or put another row in its place (default ${default})."`
	ReadAhead size     `placeholder:"SIZE" help:"Memory for fetching remote samples early, beyond the window (default 256MiB)."`
	Workers   int      `placeholder:"N" help:"The cores that prepare batches (default all)."`
	PrintRows bool     `help:"Print each batch's positions in the dataset, as a JSON array, in place of the summary."`
	QueryFlags
}

// Help gives examples.
func (*Load) Help() string {
	return `Examples:

    tql load "SELECT * WHERE label = 3" --shuffle --epochs 3
    tql load "SELECT image" --transform "random_crop(28,pad=2),flip,normalize(mean=0.5,std=0.5)" --json
    tql load "SELECT label" --shuffle --rank 1 --world-size 4 --print-rows`
}

// Run implements the command.
func (c *Load) Run(ctx context.Context, env *Env) error {
	if c.Epochs < 1 || c.WorldSize < 1 {
		return usage("--epochs and --world-size must be at least 1")
	}
	s, err := c.open(ctx, env, tensorql.QueryOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer s.close()
	v, err := s.query(ctx, c.Text)
	if err != nil {
		return err
	}
	l, err := c.newLoader(ctx, v)
	if err != nil {
		return err
	}
	env.warn(l.Warnings())
	var line []byte
	for epoch := range c.Epochs {
		r, err := runEpoch(ctx, l, epoch, func(b *loader.Batch) (err error) {
			if c.PrintRows {
				line = appendPositions(line[:0], b)
				_, err = env.out.Write(line)
			}
			return err
		})
		if err == nil && !c.PrintRows {
			err = env.show(r)
		} else if r.Substituted > 0 {
			env.tell("warning", "epoch %d: substituted %s", epoch, export.Count(r.Substituted, "damaged row"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Load) newLoader(ctx context.Context, v *tensorql.View) (*loader.Loader, error) {
	o, err := c.options()
	if err != nil {
		return nil, err
	}
	l, err := loader.New(v, o)
	if err != nil || c.StartRow == 0 {
		return l, asUsage(err)
	}
	state, err := l.State(ctx)
	if err != nil {
		return nil, err
	}
	state.Rows = c.StartRow
	return l, asUsage(l.Resume(ctx, state))
}

// asUsage is for the steps that read nothing, where only the call can be wrong.
func asUsage(err error) error {
	if err == nil {
		return nil
	}
	return fault.Mark(fault.ErrUsage, err)
}

func (c *Load) options() (loader.Options, error) {
	o := loader.Options{
		BatchSize: c.BatchSize, Shuffle: c.Shuffle, Window: int64(c.Window), Lanes: c.Lanes, Rank: c.Rank, WorldSize: c.WorldSize,
		DropLast: c.DropLast, Transforms: map[string]string{}, DType: tensorql.DType(c.DType), Pad: c.Pad,
		OnDamage: loader.DamagePolicy(c.OnDamage), ReadAhead: int64(c.ReadAhead), Workers: c.Workers,
	}
	if c.Seed != nil {
		o.Seed = *c.Seed
	}
	for _, text := range c.Transform {
		name, spec, named := strings.Cut(text, "=")
		named = named && !strings.Contains(name, "(") // as in random_crop(32,pad=4)
		_, twice := o.Transforms[name]
		switch {
		case !named && len(c.Transform) > 1:
			return o, usage("--transform is given more than once, so each needs a column, as in image=flip; separate one column's steps with commas")
		case twice:
			return o, usage("--transform names column %q twice; separate its steps with commas", name)
		case named:
			o.Transforms[name] = spec
		default:
			o.Transform = text
		}
	}
	return o, nil
}

func appendPositions(dst []byte, b *loader.Batch) []byte {
	dst = append(dst, '[')
	for i, p := range b.Positions[:b.Len-b.Padding] {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendInt(dst, int64(p), 10)
	}
	return append(dst, ']', '\n')
}

type epochReport struct {
	Epoch             int     `json:"epoch"`
	Rows              int64   `json:"rows"`
	Batches           int64   `json:"batches"`
	Seconds           float64 `json:"seconds"`
	FirstBatchSeconds float64 `json:"first_batch_seconds"`
	BytesRead         int64   `json:"bytes_read"`
	Requests          int64   `json:"requests"`
	Retries           int64   `json:"retries"`
	CacheHits         int64   `json:"cache_hits"`
	CacheMisses       int64   `json:"cache_misses"`
	CacheBytes        int64   `json:"cache_bytes"`
	MemoryHits        int64   `json:"memory_hits"`
	WaitSeconds       float64 `json:"wait_seconds"`
	Substituted       int64   `json:"substituted"`
	ReadSeconds       float64 `json:"read_seconds"`
	DecodeSeconds     float64 `json:"decode_seconds"`
	Bottleneck        string  `json:"bottleneck"`
}

func runEpoch(ctx context.Context, l *loader.Loader, epoch int, use func(*loader.Batch) error) (epochReport, error) {
	before, began := l.Stats(), time.Now()
	var first time.Duration
	for b, err := range l.Epoch(ctx, epoch) {
		if first == 0 {
			first = time.Since(began)
		}
		if err == nil {
			err = use(b)
		}
		if err != nil {
			return epochReport{}, err
		}
	}
	took, after := time.Since(began), l.Stats()
	spent := loader.Stats{
		Batches: after.Batches - before.Batches, Training: after.Training - before.Training, Stalled: after.Stalled - before.Stalled,
		Reading: after.Reading - before.Reading, Decoding: after.Decoding - before.Decoding, Waited: after.Waited - before.Waited,
	}
	return epochReport{
		Epoch: epoch, Rows: after.Rows - before.Rows, Batches: spent.Batches,
		Seconds: took.Seconds(), FirstBatchSeconds: first.Seconds(),
		BytesRead: after.BytesRead - before.BytesRead, Requests: after.Requests - before.Requests, Retries: after.Retries - before.Retries,
		CacheHits: after.CacheHits - before.CacheHits, CacheMisses: after.CacheMisses - before.CacheMisses,
		CacheBytes: after.CacheBytes - before.CacheBytes, MemoryHits: after.MemoryHits - before.MemoryHits,
		WaitSeconds: spent.Waited.Seconds(), Substituted: after.Substituted - before.Substituted,
		ReadSeconds: spent.Reading.Seconds(), DecodeSeconds: spent.Decoding.Seconds(), Bottleneck: spent.Bottleneck(),
	}, ctx.Err()
}

func (r epochReport) String() string {
	text := fmt.Sprintf("epoch %d: %s in %s, %s (%.0f rows/s); first batch after %s; read %s in %s",
		r.Epoch, export.Count(r.Rows, "row"), export.Count(r.Batches, "batch"), export.Seconds(r.Seconds), float64(r.Rows)/max(r.Seconds, 1e-9),
		export.Seconds(r.FirstBatchSeconds), export.Size(r.BytesRead), export.Count(r.Requests, "request"))
	if r.Retries > 0 {
		text += fmt.Sprintf(" (%d retried)", r.Retries)
	}
	if lookups := r.CacheHits + r.CacheMisses; lookups > 0 {
		text += fmt.Sprintf("; %s (%.0f%%, %s)", export.Count(r.CacheHits, "cache hit"), 100*float64(r.CacheHits)/float64(lookups), export.Size(r.CacheBytes))
	}
	if r.MemoryHits > 0 {
		text += "; " + export.Count(r.MemoryHits, "hit") + " in memory"
	}
	if r.WaitSeconds > 0 {
		text += "; waited " + export.Seconds(r.WaitSeconds) + " for storage"
	}
	if r.Substituted > 0 {
		text += "; substituted " + export.Count(r.Substituted, "damaged row")
	}
	if r.Bottleneck != "" {
		text += "; bottleneck: " + r.Bottleneck
	}
	return text + "\n"
}
