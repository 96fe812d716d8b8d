package exec

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// frame is some source rows and which of them are still in doubt.
type frame struct {
	rows    column.Rows
	alive   column.Bits
	segment *tensorstore.Segment // set if the rows are a range within one stored segment
}

// predicate is a condition fitted to one view.
type predicate interface {
	// narrow clears the bits of the rows for which the condition is not true.
	narrow(f frame) error
	// judge says what a segment's statistics tell.
	judge(s *tensorstore.Segment) tensorstore.Verdict
}

// demand is what a predicate reads.
type demand struct {
	exprs []expr.Expr // over the source: all that it may evaluate
	// On a stored segment, it evaluates only computed, and otherwise scans so many bytes a row.
	computed []expr.Expr
	scanned  float64

	indexed []*indexed
	cores   cores // set for a remote view
}

// compile fits p to v, and adds what it reads to used.
func (r *run) compile(p plan.Predicate, v *view.View, used *demand) predicate {
	each := func(parts []plan.Predicate) []predicate {
		out := make([]predicate, len(parts))
		for i, part := range parts {
			out[i] = r.compile(part, v, used)
		}
		return out
	}
	switch p := p.(type) {
	case plan.And:
		return allOf(each(p))
	case plan.Or:
		return anyOf(each(p))
	}
	check := p.(*plan.Check)
	scan := r.compileScan(check, v, used)
	if check.Index == nil || !v.InOrderOf(check.Index.Column.Version()) {
		return scan
	}
	byIndex := &indexed{IndexUse: check.Index, scan: scan, found: map[*tensorstore.Segment]*finding{}}
	used.indexed = append(used.indexed, byIndex)
	return byIndex
}

func (r *run) compileScan(check *plan.Check, v *view.View, used *demand) predicate {
	var evaluate allOf
	var exprs []expr.Expr
	for _, c := range plan.Checks(check) {
		e := v.Lower(c.Expr)
		evaluate, exprs = append(evaluate, &computed{r.ctx, v, e[0], c.Negate, v.Pace(e), used.cores}), append(exprs, e[0])
	}
	used.exprs = append(used.exprs, exprs...)
	var stored *tensorstore.Column
	if check.Test != nil {
		stored = v.Stored(v.Lower(check.Column)[0])
	}
	if stored == nil || check.Test.Loose && !check.OnStrings {
		used.computed = append(used.computed, exprs...)
	} else {
		used.scanned += float64(stored.Summary.Bytes) / float64(max(1, v.Source.(view.Stored).StoredRows()))
	}
	if stored == nil {
		return evaluate
	}
	test := *check.Test
	if check.OnStrings {
		test.Strings = func(texts *column.Vector) (column.Bits, error) { return check.PassingTexts(r.ctx, texts) }
	}
	return &onPages{r.ctx, stored, &test, r.prunes(), evaluate}
}

type allOf []predicate

func (a allOf) narrow(f frame) error {
	for _, p := range a {
		if !f.alive.Any() {
			break
		}
		if err := p.narrow(f); err != nil {
			return err
		}
	}
	return nil
}

func (a allOf) judge(s *tensorstore.Segment) tensorstore.Verdict {
	return judgeParts(a, s, tensorstore.NoRows, tensorstore.AllRows)
}

// judgeParts returns the decisive verdict if any part has it, and the neutral one if all have that.
func judgeParts(parts []predicate, s *tensorstore.Segment, decisive, neutral tensorstore.Verdict) tensorstore.Verdict {
	verdict := neutral
	for _, p := range parts {
		switch p.judge(s) {
		case decisive:
			return decisive
		case tensorstore.Maybe:
			verdict = tensorstore.Maybe
		}
	}
	return verdict
}

type anyOf []predicate

func (a anyOf) narrow(f frame) error {
	doubtful, trial := slices.Clone(f.alive), f
	trial.alive = make(column.Bits, len(f.alive))
	for _, p := range a {
		if !doubtful.Any() {
			break
		}
		copy(trial.alive, doubtful)
		if err := p.narrow(trial); err != nil {
			return err
		}
		for i, passed := range trial.alive {
			doubtful[i] &^= passed
		}
	}
	for i, failed := range doubtful {
		f.alive[i] &^= failed
	}
	return nil
}

func (a anyOf) judge(s *tensorstore.Segment) tensorstore.Verdict {
	return judgeParts(a, s, tensorstore.AllRows, tensorstore.NoRows)
}

// onPages has storage test a column.
type onPages struct {
	ctx      context.Context
	column   *tensorstore.Column
	test     *tensorstore.Test
	prune    bool
	evaluate predicate // the same condition, for where storage cannot finish the job
}

func (p *onPages) narrow(f frame) error {
	if err := p.ctx.Err(); err != nil {
		return err
	}
	if f.segment != nil {
		err := p.column.Match(p.ctx, p.test, f.rows.From, f.rows.To, f.alive, p.prune)
		if err != nil || !p.test.Loose || p.test.Strings != nil {
			return err
		}
	}
	return p.evaluate.narrow(f)
}

func (p *onPages) judge(s *tensorstore.Segment) tensorstore.Verdict {
	if !p.prune {
		return tensorstore.Maybe
	}
	return p.column.Judge(p.ctx, p.test, s)
}

// computed evaluates an expression on the rows in doubt.
type computed struct {
	ctx    context.Context
	view   *view.View
	expr   expr.Expr
	negate bool
	pace   *view.Pace
	cores  cores
}

func (*computed) judge(*tensorstore.Segment) tensorstore.Verdict { return tensorstore.Maybe }

func (c *computed) narrow(f frame) error {
	rows := f.rows
	var places []int // of the rows in the frame, if some are already out
	if n := f.alive.Count(); n < rows.Len() {
		places = slices.AppendSeq(make([]int, 0, n), f.alive.All)
		rows = rows.Take(places)
	}
	var hold tensorstore.Hold
	defer hold.Release()
	for at, loaded := 0, 0; at < rows.Len(); {
		if c.cores != nil && at >= loaded {
			hold.Release()
			loaded = min(at+int(c.pace.MorselRows), rows.Len())
			c.view.Load(c.ctx, &hold, []expr.Expr{c.expr}, rows.Slice(at, loaded))
		}
		n, err := c.pace.Cut(c.ctx, rows.Slice(at, rows.Len()))
		if err != nil {
			return err
		}
		result, err := c.eval(rows.Slice(at, at+n))
		if err != nil {
			return err
		}
		passing := expr.Truth(result, c.negate)
		if places == nil {
			f.alive.Keep(at, n, passing)
		}
		for i := 0; places != nil && i < n; i++ {
			if !passing.Get(i) {
				f.alive.Clear(places[at+i])
			}
		}
		at += n
	}
	return nil
}

func (c *computed) eval(rows column.Rows) (*column.Vector, error) {
	c.cores.take()
	defer c.cores.leave()
	return (&expr.Batch{Context: c.ctx, Table: c.view.Source, Rows: rows}).Eval(c.expr)
}
