//go:build linux || darwin

package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/loader"
)

const batchRows = 256

// A load is timed from before its query to its last batch.
type load struct {
	query  string
	resume bool
	done   float64 // of the epoch, when it resumes
	more   int     // batches after the first
	window int64
}

func (o load) run(ctx context.Context, s subject) (result, error) {
	d, err := tensorql.Open(ctx, s.Location)
	if err != nil {
		return result{}, err
	}
	start := time.Now()
	v, err := d.Query(ctx, o.query)
	if err != nil {
		return result{}, err
	}
	l, err := loader.New(v, loader.Options{BatchSize: batchRows, Shuffle: true, Window: o.window})
	if err != nil {
		return result{}, err
	}
	if o.resume {
		state, err := l.State(ctx)
		state.Rows = int64(o.done * float64(v.Len()))
		if err := errors.Join(err, l.Resume(ctx, state)); err != nil {
			return result{}, err
		}
	}
	rows, highest := int64(0), tensorql.Position(0)
	var arrival result // of the latest batch: leaving the loop also waits for those that were being made ahead
	for batch, err := range l.Epoch(ctx, 0) {
		arrival = since(start)
		if err == nil {
			err = check(s.Kind, batch)
		}
		if err != nil {
			return result{}, err
		}
		for _, p := range batch.Positions {
			highest = max(highest, p)
		}
		if rows += int64(batch.Len); rows > int64(o.more)*batchRows {
			break
		}
	}
	switch {
	case int64(highest) < s.Rows*9/10:
		return result{}, fmt.Errorf("no row came from beyond %d", highest)
	case o.more == 0:
		return arrival, nil
	case s.Rows > 1<<32:
		return result{Seconds: since(start).Seconds, Note: fmt.Sprint("up to position ", highest)}, nil
	}
	return rate(start, rows), nil
}

// check sees that each sample is that of its position.
func check(kind string, batch *loader.Batch) error {
	var fits func(i int, position int64) bool
	var err error
	switch kind {
	case "table":
		samples, e := loader.Values[uint8](batch, "sample")
		fits, err = func(i int, p int64) bool { return binary.LittleEndian.Uint64(samples[8*i:]) == uint64(p) }, e
	case "images":
		pixels, e := loader.Values[uint8](batch, "image")
		fits, err = func(i int, p int64) bool { return int64(pixels[i]) == p%pictures }, e
	default:
		stretches, e := loader.Values[int32](batch, "stretch")
		fits, err = func(i int, p int64) bool { return int64(stretches[i]) == p/stretchRows }, e
	}
	for i, p := range batch.Positions {
		if err == nil && !fits(i, int64(p)) {
			err = fmt.Errorf("the sample of row %d is another's", p)
		}
	}
	return err
}
