package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/tql"
)

// QueryFlags are the flags of every command that runs a query.
type QueryFlags struct {
	Seed    *uint64 `placeholder:"N" help:"Fix what is random."`
	Param   params  `placeholder:"VALUE" help:"The value of the next ? in the query: JSON, else text, or @file.npy for a tensor."`
	Memory  size    `placeholder:"SIZE" help:"The query's memory budget (default 2GiB). A sort spills to disk past it."`
	Threads uint16  `placeholder:"N" help:"The cores that the query uses (default all)."`
}

// session runs queries on the user's dataset, if there is one.
type session struct {
	env     *Env
	args    []any
	options tensorql.QueryOptions
	dataset *tensorql.Dataset
	missing error // why dataset is nil
	latest  *tensorql.View
}

func (f *QueryFlags) open(ctx context.Context, env *Env, options tensorql.QueryOptions) (*session, error) {
	s := &session{env: env}
	for i, text := range f.Param {
		value, err := parseParam(ctx, text)
		if err != nil {
			return nil, fmt.Errorf("parameter %d: %w", i+1, err)
		}
		s.args = append(s.args, value)
	}
	options.Seed, options.Threads, options.MemoryBudget = f.Seed, int(f.Threads), int64(f.Memory)
	s.options = options
	var err error
	var location string
	if location, s.missing = env.locate(ctx); s.missing == nil {
		s.dataset, err = tensorql.Open(ctx, location, env.openOptions())
	} else if env.At != "" {
		err = s.missing
	}
	return s, err
}

func (s *session) query(ctx context.Context, text string) (*tensorql.View, error) {
	return s.queryWith(ctx, text, nil)
}

// queryWith lets FROM name some views.
func (s *session) queryWith(ctx context.Context, text string, views map[string]*tensorql.View) (*tensorql.View, error) {
	if s.dataset == nil && countsOpenDataset(text) {
		return nil, s.missing
	}
	run, args := tensorql.Query, slices.Clone(s.args)
	if s.dataset != nil {
		run = s.dataset.Query
	} else {
		args = append(args, s.env.openOptions())
	}
	options := s.options
	progress, erase := progressBar("indexing", false)
	options.Progress, options.Views = progress, views
	v, err := run(ctx, text, append(args, options)...)
	erase()
	switch {
	case s.dataset == nil && wantsDataset(err):
		return nil, s.missing
	case err != nil:
		return nil, err
	}
	s.latest = v
	s.env.warn(v.Warnings())
	if c := inside.View(v); c.SeedUsed && c.SeedDrawn {
		s.env.tell("note", "the seed was drawn; --seed %d gives this result again", c.Seed)
	}
	return v, nil
}

// wantsDataset reports whether a query's own text is blamed for something missing, as a path in FROM never is.
func wantsDataset(err error) bool {
	_, placed := errors.AsType[*tql.Error](err)
	return placed && errors.Is(err, tensorql.ErrNotFound)
}

// countsOpenDataset reports whether a SELECT without FROM calls COUNT. With no dataset that gives 1, which would pass for its size.
func countsOpenDataset(text string) bool {
	statement, err := lang.Parse(text)
	return err == nil && planner.CountsOpenDataset(statement)
}

// close has no error to give, as each edit is durable by then.
func (s *session) close() {
	if s.dataset != nil {
		_ = s.dataset.Close()
	} else if s.latest != nil { // so that its writes to the cache end before the process does
		_ = inside.Engine(s.latest).Session.Close()
	}
}
