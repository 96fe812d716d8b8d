package lang

import "cmp"

// The build methods turn what the grammar matched into the syntax tree.

func (r *statementRule) build() Statement {
	switch {
	case r.Explain != nil:
		return &Explain{Span: spanOfAll(r.Explain.Tokens), Analyze: r.Explain.Analyze, Query: r.Explain.Query.build()}
	case r.Describe != nil:
		return r.Describe.build()
	case r.Command != nil:
		return r.Command
	}
	return r.Query.build()
}

func (r *describeRule) build() *Describe {
	d := &Describe{Span: spanOfAll(r.Tokens)}
	switch {
	case r.Query != nil:
		d.Source = &Derived{Span: spanOfAll(r.Query.Tokens), Query: r.Query.build()}
	case r.Source != nil:
		d.Source = r.Source.build()
	}
	return d
}

func (r *queryRule) build() *Query {
	q := &Query{
		Span:        spanOfAll(r.Tokens),
		Body:        r.body(),
		Approximate: r.Approximate,
		Effort:      r.Effort,
		ArrangeBy:   r.ArrangeBy,
		Limit:       r.Limit.build(),
		Offset:      r.Offset,
	}
	if s := r.First.Select; s != nil && s.Top.limit != nil && r.Rest == nil {
		q.Body, q.Limit = q.Body.(*Query).Body, s.Top.limit // it counts after ORDER BY
	}
	for _, b := range r.With {
		q.With = append(q.With, &Binding{Span: spanOfAll(b.Tokens), Name: b.Name.Name.Name, Query: b.Query.Query.build()})
	}
	for _, k := range r.OrderBy {
		q.OrderBy = append(q.OrderBy, &OrderKey{Span: spanOfAll(k.Tokens), Expr: k.Expr, Desc: k.Desc, NullsFirst: k.NullsFirst})
	}
	if r.Per != nil {
		q.Limit.Per, q.Limit.End = r.Per.Keys, spanOfAll(r.Per.Tokens).End
	}
	if s := r.Sample; s != nil {
		q.Sample = &Sample{Span: spanOfAll(s.Tokens), Weight: s.Weight, Replace: !s.NoReplace, Limit: s.Limit.build(), Seed: s.Seed}
	}
	if s := r.Summarize; s != nil {
		q.Summarize = &Summarize{Span: spanOfAll(s.Tokens), Embedding: s.Embedding, Limit: s.Limit.build()}
	}
	if inner, ok := q.Body.(*Query); ok && !q.hasClauses() {
		return inner
	}
	return q
}

func (q *Query) hasClauses() bool {
	return len(q.With)+len(q.OrderBy)+len(q.ArrangeBy) > 0 || q.Limit != nil || q.Offset != nil || q.Sample != nil || q.Summarize != nil
}

// body joins the operands from the left, INTERSECT first.
func (r *queryRule) body() Body {
	body, rest := r.First.intersections(r.Rest)
	start := spanOfAll(r.First.Tokens).Start
	for len(rest) > 0 {
		op := &SetOp{Op: rest[0].Op, All: rest[0].All, Left: body}
		op.Right, rest = rest[0].Operand.intersections(rest[1:])
		last := r.Rest[len(r.Rest)-len(rest)-1]
		op.Span = Span{start, spanOfAll(last.Operand.Tokens).End}
		body = op
	}
	return body
}

// intersections joins r to the INTERSECT operands at the head of rest, and returns the others.
func (r *operandRule) intersections(rest []*setOpRule) (Body, []*setOpRule) {
	body := r.build()
	for ; len(rest) > 0 && rest[0].Op == "INTERSECT"; rest = rest[1:] {
		right := rest[0].Operand
		span := Span{spanOfAll(r.Tokens).Start, spanOfAll(right.Tokens).End}
		body = &SetOp{Span: span, Op: "INTERSECT", All: rest[0].All, Left: body, Right: right.build()}
	}
	return body, rest
}

func (r *operandRule) build() Body {
	switch {
	case r.Select == nil:
	case r.Select.Top.limit != nil:
		return &Query{Span: spanOfAll(r.Tokens), Body: r.Select.build(), Limit: r.Select.Top.limit}
	default:
		return r.Select.build()
	}
	q := r.Enclosed.Query.build()
	if !q.hasClauses() {
		return q.Body
	}
	return q
}

func (r *selectRule) build() *Select {
	s := &Select{Span: spanOfAll(r.Tokens), Distinct: r.Distinct, Where: r.Where, Ungroup: r.Ungroup}
	s.GroupBy, s.GroupAll, s.Having = r.GroupBy, r.GroupAll, r.Having
	for _, item := range r.Items {
		s.Items = append(s.Items, item.(*Item))
	}
	if r.From != nil {
		s.From = r.From.build()
	}
	if e := r.Expand; e != nil {
		s.Expand = &Expand{Span: spanOfAll(e.Tokens), Before: e.Before, After: e.After, Overlap: !e.NoOverlap}
		if e.Name != nil {
			s.Expand.Name = e.Name.Name.Name
		}
	}
	return s
}

func (r *fromRule) build() Source {
	source, start := r.Chains[0].build(), spanOfAll(r.Chains[0].Tokens).Start
	for _, chain := range r.Chains[1:] {
		source = &Join{Span: Span{start, spanOfAll(chain.Tokens).End}, Kind: "CROSS", Left: source, Right: chain.build()}
	}
	return source
}

func (r *joinChainRule) build() Source {
	source := r.First.build()
	for _, j := range r.Joins {
		join := &Join{Span: Span{spanOfAll(r.Tokens).Start, spanOfAll(j.Tokens).End}, Left: source, On: j.On}
		if j.Cross != nil {
			join.Kind, join.Right = "CROSS", j.Cross.build()
		} else {
			join.Kind, join.Right = cmp.Or(j.Kind, "INNER"), j.Source.build()
		}
		for _, column := range j.Using {
			join.Using = append(join.Using, column.Name)
		}
		source = join
	}
	return source
}

func (r *sourceRule) build() Source {
	switch {
	case r.Query != nil:
		return &Derived{Span: spanOfAll(r.Tokens), Query: r.Query.Query.build(), Alias: r.Alias.name}
	case r.Joined != nil:
		return r.Joined.build()
	}
	return r.Table.table
}

func (r *limitRule) build() *Limit {
	if r == nil {
		return nil
	}
	return &Limit{Span: spanOfAll(r.Tokens), Count: r.Count, Percent: r.Percent}
}
