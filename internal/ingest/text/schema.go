package text

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/text/cell"
	"github.com/tensorql/tensorql/internal/suggest"
)

// newTable checks the options.
func newTable(j *importer.Job) (t *table, err error) {
	o := j.Text
	t = &table{Job: j, root: &node{}, asked: map[string]cell.Wish{}, spelled: map[string][]int{}}
	if t.options, err = cell.NewOptions(o); err != nil {
		return nil, err
	}
	switch d := cmp.Or(map[string]string{"tab": "\t", `\t`: "\t", "space": " "}[strings.ToLower(o.Delimiter)], o.Delimiter); {
	case len(d) > 1 || strings.ContainsAny(d, "\"\r\n\x00") || d >= "\x80":
		return nil, importer.Usage("--delimiter is one ASCII character, tab or space, not %q", d)
	case o.Header && o.NoHeader:
		return nil, importer.Usage("--header and --no-header exclude each other")
	case o.SkipRows < 0:
		return nil, importer.Usage("--skip-rows cannot be negative")
	case d != "":
		t.delimiter = d[0]
	}
	if o.Encoding != "" {
		if t.encoding, err = htmlindex.Get(o.Encoding); err != nil {
			return nil, importer.Usage("unknown --encoding %q; some are utf-8, utf-16le, windows-1252, iso-8859-2, shift_jis and gbk", o.Encoding)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		var ok bool
		if t.asked[name], ok = cell.ParseWish(o.Types[name]); !ok {
			return nil, importer.Usage("--type: %q is not a type; some are text, bool, int64, float32, float64, timestamp, json and float32[?,4]", o.Types[name])
		}
	}
	for i, f := range j.Existing {
		t.spelled[strings.ToLower(f.Name)] = append(t.spelled[strings.ToLower(f.Name)], i)
	}
	return t, nil
}

// existing finds a column of the dataset by its name, or in another letter case if that leaves no doubt.
func (t *table) existing(name string) *column.Field {
	alike := t.spelled[strings.ToLower(name)]
	for _, i := range alike {
		if t.Existing[i].Name == name || len(alike) == 1 {
			return &t.Existing[i]
		}
	}
	return nil
}

// askedFor returns the name under which --type speaks of a column.
func (t *table) askedFor(name string) (string, bool) {
	if _, ok := t.asked[name]; ok {
		return name, true
	}
	for _, other := range slices.Sorted(maps.Keys(t.asked)) {
		if strings.EqualFold(other, name) && t.root.index[other] == nil {
			return other, true
		}
	}
	return "", false
}

// wish returns the type that the options or the dataset give a column. Labels and images are text, for package declare to convert.
func (t *table) wish(name string) cell.Wish {
	text := cell.Wish{Type: column.Type{DType: column.Text}}
	named := func(other string) bool { return strings.EqualFold(other, name) }
	f := t.existing(name)
	if key, ok := t.askedFor(name); ok {
		w := t.asked[key]
		if f != nil && f.DType == w.DType {
			w.Unit, w.Zone = f.Unit, f.Zone
		}
		return w
	}
	switch {
	case slices.ContainsFunc(t.Columns.Labels, named), slices.ContainsFunc(t.Columns.Images, named):
		return text
	case f == nil:
		return cell.Wish{}
	case f.Encoded, f.Linked, len(f.Classes) > 0 && len(t.ClassNames) == 0:
		return text
	}
	return cell.Wish{Type: column.Type{DType: f.DType, Shape: f.Shape, Unit: f.Unit, Zone: f.Zone}, Shaped: true}
}

// flatten lists the columns under a node. An object is a group unless something else is known of it.
func (t *table) flatten(columns []cell.Column, n *node, name string, json bool) []cell.Column {
	wish := t.wish(name)
	switch {
	case wish.DType != column.Null:
	case n.Objects() && len(n.children) > 0:
		for _, c := range n.children {
			columns = t.flatten(columns, c, name+"/"+c.key, json)
		}
		return columns
	case json && n.Empty() && t.Existing != nil:
		return columns // a key that is always null says no more than one that is missing
	}
	n.column = len(columns)
	return append(columns, cell.Column{Name: name, Profile: &n.Profile, Wish: wish})
}

// settle makes the schema.
func (t *table) settle() (err error) {
	_, json := t.sheets[0].syntax.(jsonFile)
	var columns []cell.Column
	for i, n := range t.root.children {
		columns = t.flatten(columns, n, cmp.Or(n.key, unnamed(i)), json)
	}
	var names []string
	taken, unused := map[string]bool{}, maps.Clone(t.asked)
	for _, c := range columns {
		if taken[c.Name] {
			group, _, _ := strings.Cut(c.Name, "/")
			return importer.Usage("two keys would both become the column %q; --type %q keeps the object whole", c.Name, group+"=json")
		}
		if key, ok := t.askedFor(c.Name); ok {
			delete(unused, key)
		}
		taken[c.Name], names = true, append(names, c.Name)
	}
	if unknown := slices.Sorted(maps.Keys(unused)); len(unknown) > 0 {
		return importer.Usage("--type: there is no column %q; %s", unknown[0], cmp.Or(suggest.Near(unknown[0], names), "the columns are "+someOf(names)))
	}
	for i, c := range columns {
		if f := t.existing(c.Name); f != nil && !taken[f.Name] {
			columns[i].Name, taken[f.Name] = f.Name, true
		}
	}
	if t.readings, err = cell.Settle(columns, t.options, t.Warn); err != nil {
		return err
	}
	for _, r := range t.readings {
		t.fields = append(t.fields, r.Field)
	}
	return nil
}

// addAbsent adds the dataset's columns whose keys no row has.
func (t *table) addAbsent() {
	present := t.Schema()
	for _, f := range t.Existing {
		if importer.FieldIndex(present, f.Name) < 0 && !f.Encoded && !f.Linked && len(t.Columns.Images) == 0 {
			t.Warn("no row has the key %q, so that column is NULL in them all", f.Name)
			t.fields, t.readings = append(t.fields, f), append(t.readings, cell.Reading{Field: f})
		}
	}
}
