package folder

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

const fileName = "file_name"

func isMetadata(f source.File, _ string) bool {
	return slices.Contains([]string{"metadata.csv", "metadata.tsv", "metadata.jsonl"}, strings.ToLower(f.Name()))
}

// metadata is the rows of the metadata files, matched with the files that they name. The zero value is none.
type metadata struct {
	sheet
	mainName   string                 // of the files' column, if the metadata gives one
	rowsOf     map[*source.File][]int // by the main file
	companions []companion
	rowless    map[*source.File]bool // files that have no row unless rowsOf gives them one
	skipped    []importer.Skip
}

// companion is a further column of files, as mask_file_name makes of masks.
type companion struct {
	name  string
	files []*source.File // for each row of the metadata
}

// filesOf gives the files of some rows of the metadata, and nil for a row of -1.
func (c companion) filesOf(rows []int) []*source.File {
	files := make([]*source.File, len(rows))
	for i, row := range rows {
		if row >= 0 {
			files[i] = c.files[row]
		}
	}
	return files
}

// accompanies reports whether a file is only a part of another's row, or of one that is left out.
func (m *metadata) accompanies(f *source.File) bool { return m.rowless[f] && m.rowsOf[f] == nil }

func readMetadata(ctx context.Context, j *importer.Job, tables []source.File, files []*source.File) (m metadata, err error) {
	if len(tables) == 0 {
		return m, nil
	}
	if m.sheet, m.skipped, err = readSheet(ctx, j, tables); err != nil {
		return m, err
	}
	named := m.fileColumns()
	if named == nil {
		j.Ignore(len(tables))
		j.Warn("ignored %q, which has no column %s to say which file each row describes", tables[0].Path, fileName)
		return metadata{}, nil
	}
	byPlace := make(map[string]*source.File, len(files))
	for _, f := range files {
		byPlace[media.Place(*f)] = f
	}
	problems := make([]error, len(m.origins))
	var mains []*source.File
	for i, name := range named {
		found, missing := m.find(name, byPlace, i == 0)
		if i > 0 && !slices.ContainsFunc(found, func(f *source.File) bool { return f != nil }) {
			if old, _ := j.ExistingField(columnName(name)); old.Kind == column.Generic {
				continue // mere text, such as original_file_name
			}
		}
		for row, err := range missing {
			problems[row] = cmp.Or(problems[row], err)
		}
		if i == 0 {
			mains, m.mainName = found, columnName(name)
		} else {
			m.companions = append(m.companions, companion{columnName(name), found})
		}
		if i > 0 || !m.has("path") {
			m.drop(name)
		}
	}
	return m, m.match(j, mains, problems)
}

// fileColumns lists the columns of text that name files, with the main one first.
func (m *metadata) fileColumns() (names []string) {
	for _, f := range m.fields {
		switch name := strings.ToLower(f.Name); {
		case f.DType != column.Text || f.Rank() > 0:
		case name == fileName:
			names = slices.Insert(names, 0, f.Name)
		case strings.HasSuffix(name, "_"+fileName) && columnName(name) != "":
			names = append(names, f.Name)
		}
	}
	return names
}

// columnName is mask for mask_file_name, and "" for file_name.
func columnName(name string) string { return name[:max(len(name)-len("_"+fileName), 0)] }

// find gives each row's file, or why it has none.
func (m *metadata) find(name string, byPlace map[string]*source.File, required bool) ([]*source.File, []error) {
	v := m.vectors[importer.FieldIndex(m.fields, name)]
	found, missing := make([]*source.File, v.Len), make([]error, v.Len)
	for row, written := range v.Strs {
		if v.Nulls.Get(row) || written == "" {
			if required {
				missing[row] = importer.Corrupt("a row has no %q", name)
			}
			continue
		}
		relative, err := media.Relative(written)
		if err == nil {
			if found[row] = byPlace[path.Join(path.Dir(media.Place(*m.origins[row])), relative)]; found[row] == nil {
				err = fault.New(fault.ErrNotFound, "%q is not among the files beside it", written)
			}
		}
		if err != nil {
			missing[row] = fmt.Errorf("in column %q, %w", name, err)
		}
	}
	return found, missing
}

// match gives each file its rows. One that is named only by rows that are left out is left out with them.
func (m *metadata) match(j *importer.Job, mains []*source.File, problems []error) error {
	m.rowsOf, m.rowless = map[*source.File][]int{}, map[*source.File]bool{}
	for row, f := range mains {
		for _, c := range m.companions {
			m.rowless[c.files[row]] = true
		}
		if problems[row] == nil {
			m.rowsOf[f] = append(m.rowsOf[f], row)
			continue
		}
		skip, err := j.Skip(m.origins[row].Path, problems[row])
		if err != nil {
			return err
		}
		m.skipped, m.rowless[f] = append(m.skipped, skip), true
	}
	return nil
}
