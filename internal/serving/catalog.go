// Package serving holds the guards that the Flight server and the web page share.
package serving

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/suggest"
)

const (
	defaultTimeout = 5 * time.Minute
	defaultMemory  = 1 << 30
)

// Options limit what clients may do. Zero values stand for the defaults.
type Options struct {
	Timeout  time.Duration // of a query or another piece of work, with its wait for a turn; 5 minutes
	Memory   int64         // the budget of each query; 1 GiB
	Queries  int           // how many run at once; twice the cores
	Writable bool
}

// A Catalog runs other people's queries on some datasets, and on nothing else. It is safe for concurrent use.
type Catalog struct {
	datasets map[string]*tensorql.Dataset
	names    []string
	options  Options
	turns    *semaphore.Weighted
}

// NewCatalog offers datasets under their names. The caller closes them.
func NewCatalog(datasets map[string]*tensorql.Dataset, o Options) (*Catalog, error) {
	names := slices.Sorted(maps.Keys(datasets))
	switch {
	case len(names) == 0:
		return nil, errors.New("there is no dataset to serve")
	case o.Timeout < 0 || o.Memory < 0 || o.Queries < 0:
		return nil, errors.New("the limits on time, memory and queries cannot be negative")
	}
	for i, name := range names {
		switch {
		case name == "" || datasets[name] == nil:
			return nil, fault.New(fault.ErrBadQuery, "a dataset to serve is nil or has no name, at %q", name)
		case len(names) > 1 && strings.EqualFold(name, "dataset"):
			return nil, fault.New(fault.ErrBadQuery, "one of several datasets cannot be called %q, which in FROM is the open one", name)
		case slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(name, other) }):
			return nil, fault.New(fault.ErrBadQuery, "two datasets are called %q, but for letter case", name)
		}
	}
	o.Timeout, o.Memory, o.Queries = cmp.Or(o.Timeout, defaultTimeout), cmp.Or(o.Memory, defaultMemory), cmp.Or(o.Queries, 2*runtime.GOMAXPROCS(0))
	return &Catalog{datasets: maps.Clone(datasets), names: names, options: o, turns: semaphore.NewWeighted(int64(o.Queries))}, nil
}

// Options returns the limits in force.
func (c *Catalog) Options() Options { return c.options }

// Names lists the datasets in order.
func (c *Catalog) Names() []string { return slices.Clone(c.names) }

// Dataset returns a dataset at the newest commit of its branch. The empty name stands for the only one.
func (c *Catalog) Dataset(ctx context.Context, name string) (*tensorql.Dataset, error) {
	if name == "" && len(c.names) > 1 {
		return nil, fault.New(fault.ErrBadQuery, "several datasets are served; say which of %q is meant, in FROM or else in the header tql-dataset", c.names)
	}
	d := c.find(cmp.Or(name, c.names[0]))
	if d == nil {
		return nil, fault.New(fault.ErrNotFound, "no dataset %q is served; %s", name, cmp.Or(suggest.Near(name, c.names), "there is "+strings.Join(c.names, ", ")))
	}
	return d, d.Refresh(ctx)
}

func (c *Catalog) find(name string) *tensorql.Dataset {
	if i := slices.IndexFunc(c.names, func(other string) bool { return strings.EqualFold(name, other) }); i >= 0 {
		return c.datasets[c.names[i]]
	}
	return nil
}

// Views lists a dataset's saved views.
func (c *Catalog) Views(ctx context.Context, dataset string) ([]string, error) {
	d, err := c.Dataset(ctx, dataset)
	if err != nil {
		return nil, err
	}
	views, err := d.Query(ctx, "SHOW VIEWS")
	if err != nil {
		return nil, err
	}
	return tensorql.Column[string](ctx, views, "name")
}

// A Request is a statement, and what it reads without FROM.
type Request struct {
	Text string
	Args []any
	Seed *uint64

	Dataset string         // without a name: the only dataset, or the one that an edit names, or none
	Input   *tensorql.View // in place of that

	PlanOnly bool
	ReadOnly bool // even where the catalog is writable
}

// Query runs a statement within the limits.
func (c *Catalog) Query(ctx context.Context, r Request) (v *tensorql.View, err error) {
	err = c.Do(ctx, func(ctx context.Context) error {
		run, err := c.runner(ctx, r)
		if err != nil {
			return err
		}
		args := append(slices.Clone(r.Args), tensorql.QueryOptions{
			Seed: r.Seed, MemoryBudget: c.options.Memory, Datasets: c.datasets, Confined: true,
			ReadOnly: !c.options.Writable || r.ReadOnly || r.Input != nil,
		})
		if r.PlanOnly {
			args = append(args, inside.PlanOnly{})
		}
		v, err = run(ctx, r.Text, args...)
		return err
	})
	return v, err
}

func (c *Catalog) runner(ctx context.Context, r Request) (func(context.Context, string, ...any) (*tensorql.View, error), error) {
	if r.Input != nil {
		return r.Input.Query, nil
	}
	statement, err := lang.Parse(r.Text)
	if err != nil {
		return tensorql.Query, nil //nolint:nilerr // which gives the error its kinds
	}
	if r.Dataset == "" && len(c.names) > 1 {
		if edit, ok := statement.(lang.Edit); ok && edit.Target() != nil {
			r.Dataset = edit.Target().Name
		} else if !needsDataset(statement) {
			return tensorql.Query, nil
		}
	}
	d, err := c.Dataset(ctx, r.Dataset)
	if err != nil {
		return nil, err
	}
	if onlyConstants(statement) {
		return tensorql.Query, nil
	}
	return d.Query, nil
}

// onlyConstants reports whether a statement is like the SELECT 1 of a connection pool, which wants one row and not one for each of a dataset's.
func onlyConstants(statement lang.Statement) bool {
	only := true
	lang.Walk(statement, func(n lang.Node) bool {
		switch n.(type) {
		case *lang.Query, *lang.Select, *lang.SetOp, *lang.Item, *lang.Limit, *lang.Literal, *lang.Param, *lang.Array, *lang.Cast, *lang.Unary, *lang.Binary, *lang.Logical, *lang.Is:
		default:
			only = false
		}
		return only
	})
	return only
}

// needsDataset reports whether a statement makes no sense without an open dataset.
func needsDataset(statement lang.Statement) bool {
	switch statement.(type) {
	case *lang.Query, *lang.Explain, *lang.Describe:
		return planner.CountsOpenDataset(statement)
	}
	return true
}

// Do waits for a turn, and runs work under the time limit. A panic in it becomes an error.
func (c *Catalog) Do(ctx context.Context, work func(context.Context) error) (err error) {
	limited, cancel := context.WithTimeout(ctx, c.options.Timeout)
	defer cancel()
	if c.turns.Acquire(limited, 1) != nil {
		return cmp.Or(ctx.Err(), fault.New(fault.ErrLimit,
			"the server was busy for %s, with its limit of %d queries at once; try again, or raise --max-queries", c.options.Timeout, c.options.Queries))
	}
	defer c.turns.Release(1)
	defer fault.Catch(&err)
	if err = work(limited); err != nil && ctx.Err() == nil && limited.Err() != nil {
		return fault.New(fault.ErrLimit, "the query passed the server's time limit of %s; --timeout raises it", c.options.Timeout)
	}
	return err
}
