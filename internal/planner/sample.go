package planner

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
)

func (b *binder) sample(input plan.Node, outputs []output, s *lang.Sample) (plan.Node, error) {
	weight, err := b.value(outputs, s.Weight)
	if err == nil {
		weight, err = b.scalar(weight, s.Weight)
	}
	if err != nil {
		return nil, err
	}
	if _, constant := weight.(*expr.Const); constant && s.Limit == nil {
		return nil, b.hinted(s.Weight, "for a tenth of the rows, write SAMPLE BY 1 REPLACE FALSE LIMIT 10 PERCENT",
			"SAMPLE BY takes each row's weight, not the size of the sample")
	}
	switch d := weight.Type().DType; {
	case d == column.JSON:
		weight = jsonNumber(weight, s.Weight)
	case !d.IsNumber() && d != column.Bool:
		return nil, b.errorf(s.Weight, "a weight must be a number, not %s", weight.Type())
	}
	node := &plan.Sample{Unary: plan.Unary{Input: input}, Weight: expr.Convert(weight, column.Type{DType: column.Float64}), Replace: s.Replace}
	if node.Count, err = b.amount(s.Limit); err != nil {
		return nil, err
	}
	if s.Seed == nil {
		node.Key = expr.Mix(b.Seed(), b.sites[s])
		return node, nil
	}
	seed, err := b.number(s.Seed, "SEED")
	if err != nil {
		return nil, err
	}
	if !seed.DType.IsInteger() {
		return nil, b.errorf(s.Seed, "SEED needs an integer, not %s", seed.DType)
	}
	node.Key = expr.Mix(uint64(seed.Int(0)), -1)
	return node, nil
}

func (b *binder) summarize(input plan.Node, outputs []output, s *lang.Summarize) (plan.Node, error) {
	embedding, err := b.value(outputs, s.Embedding)
	if err != nil {
		return nil, err
	}
	t := embedding.Type()
	if !t.DType.IsNumber() {
		return nil, b.errorf(s.Embedding, "SUMMARIZE BY needs numbers, not %s", t)
	}
	node := &plan.Summarize{Unary: plan.Unary{Input: input}, Embedding: expr.Convert(embedding, column.Type{DType: column.Float32, Shape: t.Shape})}
	node.Count, err = b.amount(s.Limit)
	return node, err
}
