package querytest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/saved"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// forge saves the view of SELECT id, after a change that no query could make.
func (s *shelf) forge(change func(*view.Origin)) error {
	s.do("CREATE OR REPLACE VIEW w AS SELECT id LIMIT 1")
	v, err := s.session.Load(s.t.Context(), s.d, "w")
	check(s.t, err)
	change(v.Origin)
	record, body, err := saved.Encode("w", v.Origin)
	check(s.t, err)
	check(s.t, s.d.SaveView(s.t.Context(), record, body, true))
	_, err = s.try(nil, "SELECT * FROM w")
	return err
}

func TestForgedViewsAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	s := shelfAt(t, "data", numbers(t, 12))
	shelfAt(t, "private", numbers(t, 12))
	part := func(start int64, row uint32) view.Selection {
		return view.NewBitmap([]view.Part{{Start: start, Bits: roaring.BitmapOf(row)}})
	}
	for i, change := range []func(*view.Origin){
		func(o *view.Origin) { o.Text = "SELECT id FROM 'private'" },
		func(o *view.Origin) { o.Text, o.Outcome.Selection = "SELECT id FROM 'private' LIMIT 1", nil },
		func(o *view.Origin) { o.Text = "DELETE WHERE TRUE" },
		func(o *view.Origin) { o.Text = "SELECT MAX(id) AS id" },
		func(o *view.Origin) { o.Outcome.Rows = 2 },
		func(o *view.Origin) { o.Outcome.Selection = view.Span{From: 12, To: 13} },
		func(o *view.Origin) { o.Outcome.Selection = view.ListOf([]int64{12}) },
		func(o *view.Origin) { o.Outcome.Selection = view.ListOf([]int64{-1}) },
		func(o *view.Origin) { o.Outcome.Selection = part(0, 5) }, // past its segment
		func(o *view.Origin) { o.Outcome.Selection = part(1, 0) },
	} {
		if err := s.forge(change); !errors.Is(err, fault.ErrCorrupt) {
			t.Errorf("forgery %d gave %v", i, err)
		}
	}
	s.blames(s.forge(func(o *view.Origin) { o.Text = "SELECT words AS id" }), "its columns were")
	deep := "SELECT " + strings.Repeat("id + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 AS x, ", 1000) + "id"
	s.blames(s.forge(func(o *view.Origin) {
		for range 11 {
			o.Parent = &view.Origin{Text: deep, Parent: o.Parent, Sources: o.Sources}
		}
	}), "too large together")
	check(t, s.forge(func(o *view.Origin) { o.Outcome.Selection = part(5, 4) }))
	s.wants("SELECT * FROM w", "9")
	s.wants("SELECT COUNT(*)", "12")
}

// FuzzSavedView loads and reads views whose bytes pass their checksums, but could be anything.
func FuzzSavedView(f *testing.F) {
	s := shelfOf(f, numbers(f, 20).store(f, objstore.NewMemory(), tiny))
	s.register(func() int64 { return 3 })
	s.name(tensorstore.BranchName, "moving")
	for i, text := range append(selectedQueries, computedQueries...) {
		s.do(fmt.Sprintf("CREATE VIEW v%d AS %s", i, text))
	}
	s.over(nil, "CREATE VIEW with_tensor AS SELECT id + ? FROM v2", paramOf(column.Type{DType: column.Float32, Shape: []int{2}}, []any{2.0, nil}))
	names, err := s.d.Names(f.Context(), tensorstore.ViewName)
	check(f, err)
	for _, n := range names {
		record, err := s.d.LoadView(f.Context(), n.Name)
		check(f, err)
		body, err := record.Selection(f.Context())
		check(f, err)
		f.Add(record.Definition, body)
	}
	f.Fuzz(func(t *testing.T, definition, body []byte) {
		s := shelfOf(t, numbers(t, 20).store(t, objstore.NewMemory(), tiny))
		record := tensorstore.SavedView{Name: "w", Versions: []*tensorstore.Version{s.d.Head()}, Definition: definition}
		if s.d.SaveView(t.Context(), record, body, false) != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		v, err := s.session.Load(ctx, s.d, "w")
		if err == nil {
			_, err = readAll(ctx, v.WithRows(v.Rows.Slice(0, min(v.Len(), 100))))
		}
		if errors.Is(err, fault.ErrInternal) || errors.Is(err, errMisread) {
			t.Fatal(err)
		}
	})
}
