package ui

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/inspect"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/serving"
)

var errReadOnly = fault.New(errForbidden, "this server is read-only; start it with --writable to edit and to save views")

func parse(text string) (lang.Statement, error) {
	statement, err := lang.Parse(text)
	if err != nil {
		return nil, fault.Mark(fault.ErrBadQuery, err)
	}
	return statement, nil
}

// query runs a statement that only reads, and holds its result.
func (s *Server) query(r *http.Request, p pin) (any, error) {
	start := time.Now()
	made, err := s.run(r.Context(), p)
	s.logStatement(r, p, start, err)
	if err != nil {
		return nil, err
	}
	s.results.add(made)
	return describe(r.Context(), made, time.Since(start))
}

func (s *Server) logStatement(r *http.Request, p pin, start time.Time, err error) {
	fields := []any{"client", r.RemoteAddr, "dataset", p.Dataset, "text", export.Cut(p.Text, maxMessage), "elapsed", time.Since(start)}
	if err != nil {
		fields = append(fields, "error", messageOf(err))
	}
	s.Logger.InfoContext(r.Context(), "query", fields...)
}

func (s *Server) run(ctx context.Context, p pin) (*result, error) {
	statement, err := parse(p.Text)
	if err != nil {
		return nil, err
	}
	switch statement.(type) {
	case *lang.Query, *lang.Explain, *lang.Describe, *lang.Show:
	default:
		if !s.catalog.Options().Writable {
			return nil, errReadOnly
		}
		return nil, fault.New(errWrites, "this statement changes the dataset, and has not been run")
	}
	seed := rand.Uint64N(1e6) // short enough to read out
	if p.Seed != "" {
		if seed, err = strconv.ParseUint(p.Seed, 10, 64); err != nil {
			return nil, fault.New(fault.ErrBadQuery, "the seed must be a whole number that is not negative, and %.40q is not", p.Seed)
		}
	}
	var input *tensorql.View
	err = s.catalog.Do(ctx, func(ctx context.Context) error {
		d, err := s.catalog.Dataset(ctx, p.Dataset)
		if err == nil {
			input, err = inspect.At(ctx, d, p.At)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	p.At = inside.View(input).Whole().ID()
	v, err := s.catalog.Query(ctx, serving.Request{Text: p.Text, Seed: &seed, Input: input, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	made := &result{View: v, pin: pin{Dataset: p.Dataset, At: p.At, Text: pinnedText(p.Text, statement, inside.View(v).Origin)}, bytes: weigh(inside.View(v))}
	if _, used := v.Seed(); used {
		made.pin.Seed = strconv.FormatUint(seed, 10)
	}
	if made.pin.ID, err = identify(ctx, made.pin, statement, inside.View(v)); err == nil && p.ID != "" && p.ID != made.pin.ID {
		err = fault.New(fault.ErrConflict, "what this result was made of has changed, as when a saved view is replaced; run the query again")
	}
	return made, err
}

// write runs an edit that the user has confirmed, on the branch that is served.
func (s *Server) write(r *http.Request, p pin) (_ any, err error) {
	defer func(start time.Time) { s.logStatement(r, p, start, err) }(time.Now())
	if !s.catalog.Options().Writable {
		return nil, errReadOnly
	}
	d, err := s.catalog.Dataset(r.Context(), p.Dataset)
	if err != nil {
		return nil, err
	}
	if p.At != "" && p.At != d.Branch() {
		return nil, fault.New(fault.ErrBadQuery, "the page shows the version %q, and edits go only to the newest of the branch that is served", p.At)
	}
	v, err := s.catalog.Query(r.Context(), serving.Request{Text: p.Text, Dataset: p.Dataset})
	if err != nil {
		return nil, err
	}
	return map[string]string{"report": inside.View(v).Report}, nil
}

type saving struct {
	Name    string
	Replace bool
}

func (s *Server) save(r *http.Request, body saving) (any, error) {
	if !s.catalog.Options().Writable {
		return nil, errReadOnly
	}
	return s.reading(func(ctx context.Context, _ *http.Request, held *result) (any, error) {
		err := held.Save(ctx, body.Name, tensorql.SaveOptions{Replace: body.Replace})
		if err == nil {
			s.Logger.InfoContext(ctx, "view saved", "client", r.RemoteAddr, "dataset", held.pin.Dataset, "name", body.Name)
		} else if errors.Is(err, fault.ErrUsage) {
			err = fault.Mark(fault.ErrBadQuery, err)
		}
		return struct{}{}, err
	})(r)
}
