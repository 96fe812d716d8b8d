package planner

import (
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

func (p *editor) createIndex(s *lang.CreateIndex) error {
	f, err := p.target(s.Column)
	if err != nil {
		return err
	}
	stored := p.Input.Whole().Columns()[p.edit.Tensors[0]]
	kind, named := tensorstore.ParseIndexKind(s.Using)
	if !named {
		if kind, err = index.Suggest(p.ctx, stored); err != nil {
			return err
		}
	}
	if err := index.Check(kind, f); err != nil {
		return p.errorf(s.Column, "%v", err)
	}
	p.edit.Indexes = []tensorstore.IndexKind{kind}
	return nil
}

func (p *editor) dropIndex(s *lang.DropIndex) error {
	f, err := p.target(s.Column)
	if err != nil {
		return err
	}
	for _, kind := range p.Input.Whole().Columns()[p.edit.Tensors[0]].Indexes() {
		if s.Using == "" || s.Using == kind.String() {
			p.edit.Indexes = append(p.edit.Indexes, kind)
		}
	}
	if p.edit.Skip = p.edit.Indexes == nil; !p.edit.Skip || s.IfExists {
		return nil
	}
	what := "index"
	if s.Using != "" {
		what = s.Using + " index"
	}
	return p.hinted(s.Column, "SHOW INDEXES lists them", "there is no %s on %q", what, f.Name)
}
