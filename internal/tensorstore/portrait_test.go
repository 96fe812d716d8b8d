package tensorstore

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
)

// portray reads all that a dataset holds: its names, their history, and every version that has not expired.
// The text leaves out what is random, so that two runs of the same writes give the same.
func portray(ctx context.Context, store objstore.Store) (string, error) {
	d, err := Open(ctx, store, Options{})
	if err != nil {
		return "", err
	}
	defer func() { must(d.Close()) }()
	p := portrait{ctx: ctx, dataset: d, aliases: map[string]int{}}
	for _, kind := range []NameKind{BranchName, TagName, ViewName} {
		names, err := d.Names(ctx, kind)
		for i := 0; err == nil && i < len(names); i++ {
			err = p.addName(kind, names[i].Name)
		}
		if err != nil {
			return "", err
		}
	}
	return p.String(), nil
}

type portrait struct {
	strings.Builder
	ctx     context.Context
	dataset *Dataset
	aliases map[string]int // of commits and writers, in the order met
}

func (p *portrait) alias(id string) (alias int, known bool) {
	if alias, known = p.aliases[id]; !known {
		alias = len(p.aliases)
		p.aliases[id] = alias
	}
	return alias, known
}

func (p *portrait) addName(kind NameKind, name string) error {
	fmt.Fprintln(p, kind, name)
	if kind != ViewName {
		v, err := p.dataset.Resolve(p.ctx, name)
		if err != nil {
			return err
		}
		return p.addHistory(v)
	}
	view, err := p.dataset.LoadView(p.ctx, name)
	if err != nil {
		return err
	}
	selection, err := view.Selection(p.ctx)
	fmt.Fprintf(p, "  %q selects %q\n", view.Definition, selection)
	for i := 0; err == nil && i < len(view.Versions); i++ {
		err = p.addHistory(view.Versions[i])
	}
	return err
}

func (p *portrait) addHistory(from *Version) error {
	for commit, err := range p.dataset.Log(p.ctx, from) {
		if err != nil {
			return err
		}
		alias, known := p.alias(commit.ID)
		fmt.Fprintln(p, "  commit", alias, "parents", len(commit.Parents), "rows", commit.Rows, "expired", commit.Expired)
		if !known && !commit.Expired {
			if err := p.addVersion(commit.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *portrait) addVersion(commit string) error {
	v, err := p.dataset.Resolve(p.ctx, commit)
	if err != nil {
		return err
	}
	rows, err := readVersion(p.ctx, v)
	if err != nil {
		return err
	}
	for i, c := range v.Columns() {
		fmt.Fprintln(p, "   ", c.Name, c.String(), c.Classes, digestOf(rows[i]))
	}
	ids, err := v.RowIDs(p.ctx, column.Range(0, v.Rows()))
	if err != nil {
		return err
	}
	for i, rowID := range ids.Strs {
		writer, counter, _ := strings.Cut(rowID, "-")
		alias, _ := p.alias(writer)
		ids.Strs[i] = fmt.Sprint(alias, "-", counter)
	}
	fmt.Fprintln(p, "   ", ids.Strs, "of", v.StoredRows(), v.Message(), v.Notes())
	return nil
}

func digestOf(samples []sample) uint64 {
	var data []byte
	for _, s := range samples {
		data = append(data, map[bool]byte{true: 'p'}[s.present])
		for _, length := range s.shape {
			data = binary.AppendUvarint(data, uint64(length))
		}
		for _, e := range s.elems {
			data = append(data, map[bool]byte{true: 'n'}[e.null])
			data = append(binary.AppendUvarint(data, uint64(len(e.bytes))), e.bytes...)
		}
	}
	return xxh3.Hash(data)
}
