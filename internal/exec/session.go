// Package exec runs TQL statements, queries and edits alike, and returns their results as views.
// It also makes a view again from the queries behind it: a saved one (load.go), a part of a split one (part.go),
// or one that another process holds (recipe.go).
package exec

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/tql"
)

const defaultMemoryBudget = 2 << 30

// Session holds what queries share: their functions, and the datasets that they have named. It is safe for concurrent use.
type Session struct {
	Functions *function.Registry
	Access    Access

	mu     sync.Mutex
	opened map[string]*tensorstore.Dataset // nil once closed
}

// NewSession returns a session with the built-in functions.
func NewSession(access Access) *Session {
	return &Session{Functions: function.NewRegistry(), Access: access, opened: map[string]*tensorstore.Dataset{}}
}

// Request is a statement and how to run it. Zero values stand for the defaults.
type Request struct {
	Text   string
	Input  *view.View // what the statement reads unless it says otherwise; may be nil
	Params []expr.Const

	Dataset  *tensorstore.Dataset    // the open dataset, for AT, SHOW, saved views and edits; may be nil
	Writer   *tensorstore.Writer     // a transaction, which takes edits without committing them; Input is then its version
	Message  string                  // of an edit's commit; the default is the statement, its seed and its parameters
	ReadOnly bool                    // refuses edits, CREATE VIEW and DROP VIEW
	Progress func(done, total int64) // of CREATE INDEX, in rows

	Views    map[string]*view.View // names for FROM
	Datasets map[string]Engine     // likewise
	Confined bool                  // refuses paths in FROM

	PlanOnly bool // gives the columns of a query without its rows

	Seed         *uint64
	Threads      int
	MemoryBudget int64
	TempDir      string
	RulesOff     []string // from [planner.Rules], and [Pruning]
}

func (r Request) check() error {
	if r.Threads < 0 || r.MemoryBudget < 0 {
		return fault.New(fault.ErrBadQuery, "the number of threads and the memory budget cannot be negative")
	}
	return nil
}

// Pruning is the name under which a request switches off the use of statistics.
const Pruning = "pruning"

// Query runs a statement.
func (s *Session) Query(ctx context.Context, request Request) (*view.View, error) {
	result, err := s.query(ctx, request)
	return result, classify(err)
}

// classify gives an error in a query's text its kinds.
func classify(err error) error {
	if bad := new(tql.Error); errors.As(err, &bad) {
		if err = fault.Mark(fault.ErrBadQuery, err); bad.Limit {
			err = fault.Mark(fault.ErrLimit, err)
		}
	}
	return err
}

func (s *Session) newRun(ctx context.Context, request Request) *run {
	request.Threads = min(cmp.Or(request.Threads, runtime.GOMAXPROCS(0)), maxThreads)
	request.MemoryBudget = cmp.Or(request.MemoryBudget, defaultMemoryBudget)
	return &run{Request: request, session: s, ctx: ctx, named: map[*plan.Named]*view.View{}}
}

func (s *Session) query(ctx context.Context, request Request) (_ *view.View, err error) {
	defer fault.Catch(&err)
	if err := request.check(); err != nil {
		return nil, err
	}
	statement, err := lang.Parse(request.Text)
	if err != nil {
		return nil, err
	}
	r := s.newRun(ctx, request)
	if explain, ok := statement.(*lang.Explain); ok && explain.Analyze && !r.PlanOnly {
		r.startAnalysis()
	}
	sources := newSources(r)
	if r.ReadOnly && writes(statement) {
		return nil, &tql.Error{Text: r.Text, Span: tql.Span(statement.Pos()), Message: "only a query can run here, and this statement would change the dataset"}
	}
	switch statement := statement.(type) {
	case lang.Edit:
		report, err := r.edit(statement, sources)
		if err == nil {
			report.Chance, report.Warnings = sources.chance.result(), sources.warnings
		}
		return report, err
	case *lang.CreateView:
		return r.createView(statement)
	}
	root, err := planner.Plan(ctx, statement, sources.env())
	if err != nil {
		return nil, err
	}
	switch statement := statement.(type) {
	case *lang.DropView:
		env := sources.env()
		env.Views = func(string) ([]string, error) { return sources.savedViews(r.Dataset) }
		return r.dropView(statement, env)
	case *lang.Show:
		return r.show(statement)
	case *lang.Explain:
		return r.explain(root)
	case *lang.Describe:
		return describe(root.Fields()), nil
	}
	if r.PlanOnly {
		return emptyView(root.Fields()), nil
	}
	result, err := r.node(root)
	if err != nil {
		return nil, err
	}
	return sources.stamp(result), nil
}

func emptyView(fields []column.Field) *view.View {
	none := &view.Values{}
	for _, f := range fields {
		none.Vectors = append(none.Vectors, column.Empty(f.Type))
	}
	return view.Of(none, fields, 1)
}

func writes(statement lang.Statement) bool {
	switch statement.(type) {
	case lang.Edit, *lang.CreateView, *lang.DropView:
		return true
	}
	return false
}

// maxThreads keeps a slip in a flag from using up the memory.
const maxThreads = 1024

// open returns a version of a dataset named in FROM: the one at a ref, or else the newest.
func (s *Session) open(ctx context.Context, location, at string) (*tensorstore.Version, error) {
	d, err := s.dataset(ctx, location)
	if err != nil {
		return nil, err
	}
	if at != "" {
		return d.Resolve(ctx, at)
	}
	return d.Head(), nil
}

func (s *Session) dataset(ctx context.Context, location string) (*tensorstore.Dataset, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.opened == nil {
		return nil, fault.ErrClosed
	}
	key := absolute(location) // the working directory may change
	if d, ok := s.opened[key]; ok {
		return d, d.Refresh(ctx)
	}
	d, err := s.Access.Open(ctx, location, "")
	if err == nil {
		s.opened[key] = d
	}
	return d, err
}

func absolute(location string) string {
	if path, err := filepath.Abs(location); err == nil && !strings.Contains(location, "://") {
		return path
	}
	return location
}

// Close closes the datasets that queries named, and waits for writes to the disk cache.
func (s *Session) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.opened {
		err = errors.Join(err, d.Close())
	}
	s.opened = nil
	s.Access.Links.Close()
	s.Access.Cache.Flush()
	return err
}
