package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/tql"
)

// maxClasses is how many class names the text of a report lists.
const maxClasses = 20

// Info describes a dataset.
type Info struct{ DatasetArgument }

// Help gives examples.
func (*Info) Help() string {
	return `Examples:

    tql info photos.tql --json
    tql info --at v1`
}

// Run implements the command.
func (*Info) Run(ctx context.Context, env *Env) error {
	return env.withDataset(ctx, func(d *tensorql.Dataset) error { return describe(ctx, env, d) })
}

type infoReport struct {
	Dataset     string        `json:"dataset"`
	Rows        int64         `json:"rows"`
	Bytes       int64         `json:"bytes"`
	Version     string        `json:"version"`
	Time        time.Time     `json:"time"`
	Message     string        `json:"message"`
	Branch      string        `json:"branch"`
	DeletedRows int64         `json:"deleted_rows"`
	Branches    []string      `json:"branches"`
	Tags        []string      `json:"tags"`
	Views       []string      `json:"views"`
	Origin      *originReport `json:"origin"`
	Tensors     []tensorInfo  `json:"tensors"`
}

type tensorInfo struct {
	Name      string   `json:"name"`
	Kind      string   `json:"kind"`
	DType     string   `json:"dtype"`
	Encoded   bool     `json:"encoded"`
	Upright   bool     `json:"upright"`
	Linked    bool     `json:"linked"`
	Rank      int      `json:"rank"`
	MinShape  []int    `json:"min_shape"` // nil if no row has a sample
	MaxShape  []int    `json:"max_shape"`
	Nulls     int64    `json:"nulls"`
	Bytes     int64    `json:"bytes"`
	Classes   []string `json:"classes,omitempty"`
	BoxFormat string   `json:"box_format,omitempty"`
}

func describe(ctx context.Context, env *Env, d *tensorql.Dataset) error {
	v, err := versionOf(ctx, d, d.Version())
	if err != nil {
		return err
	}
	r := infoReport{
		Dataset: d.Location(), Rows: v.Rows(), Version: v.ID(), Time: v.Time().UTC(), Message: v.Message(),
		Branch: d.Branch(), DeletedRows: v.StoredRows() - v.Rows(),
	}
	if r.Origin, err = originOf(d); err != nil {
		return err
	}
	for kind, list := range map[tensorstore.NameKind]*[]string{tensorstore.BranchName: &r.Branches, tensorstore.TagName: &r.Tags, tensorstore.ViewName: &r.Views} {
		names, err := v.Dataset().Names(ctx, kind)
		if err != nil {
			return err
		}
		*list = []string{}
		for _, n := range names {
			*list = append(*list, n.Name)
		}
	}
	for _, c := range v.Columns() {
		t := tensorInfo{
			Name: c.Name, Kind: c.Kind.String(), DType: c.DType.String(), Encoded: c.Encoded, Upright: c.Upright, Linked: c.Linked, Rank: c.Rank(),
			MinShape: c.Summary.MinShape, MaxShape: c.Summary.MaxShape, Bytes: c.Summary.Bytes,
			Classes: c.Classes, BoxFormat: c.BoxFormat,
		}
		if t.MinShape == nil && c.Fixed() {
			t.MinShape = append([]int{}, c.Shape...)
			t.MaxShape = t.MinShape
		}
		if t.Nulls = c.Summary.Nulls; t.Nulls > 0 && r.DeletedRows > 0 { // the summary counts deleted rows too
			nulls, err := d.Query(ctx, "SELECT * FROM dataset AT ? WHERE "+tql.QuoteName(c.Name)+" IS NULL", v.ID())
			if err != nil {
				return err
			}
			t.Nulls = nulls.Len()
		}
		r.Tensors, r.Bytes = append(r.Tensors, t), r.Bytes+t.Bytes
	}
	return env.show(r)
}

func (r infoReport) String() string {
	var b strings.Builder
	line := func(name, format string, args ...any) { fmt.Fprintf(&b, "%-8s %s", name, linef(format, args...)) }
	line("dataset", "%s", r.Dataset)
	line("rows", "%d", r.Rows)
	if r.DeletedRows > 0 {
		line("deleted", "%s, stored until tql compact", export.Count(r.DeletedRows, "row"))
	}
	line("size", "%s", export.Size(r.Bytes))
	line("branch", "%s", cmp.Or(r.Branch, "none (read-only)"))
	line("version", "%s (%s)", r.Version, r.Time.Format(time.RFC3339))
	line("message", "%s", r.Message)
	line("names", "%s, %s, %s", export.Count(len(r.Branches), "branch"), export.Count(len(r.Tags), "tag"), export.Count(len(r.Views), "saved view"))
	if r.Origin != nil {
		r.Origin.describe(line)
	}
	header := []export.GridColumn{{Name: "tensor"}, {Name: "kind"}, {Name: "dtype"}, {Name: "shape"}, {Name: "NULLs", Right: true}, {Name: "size", Right: true}}
	b.WriteString("\n" + grid(r.Tensors, header, func(t tensorInfo) []string {
		return []string{t.Name, t.kind(), t.DType, t.shape(), strconv.FormatInt(t.Nulls, 10), export.Size(t.Bytes)}
	}))
	for _, t := range r.Tensors {
		if len(t.Classes) > 0 {
			fmt.Fprintf(&b, "\n%s\n", export.Printable(t.classes()))
		}
	}
	return b.String()
}

func (t tensorInfo) kind() string {
	end := ")"
	if t.Upright {
		end = ", upright)"
	}
	switch {
	case t.Linked:
		return t.Kind + " (linked" + end
	case t.Encoded:
		return t.Kind + " (encoded" + end
	case t.BoxFormat != "":
		return t.Kind + " (" + t.BoxFormat + ")"
	}
	return t.Kind
}

// shape gives the range of each axis, as in [375..500,500,3].
func (t tensorInfo) shape() string {
	if t.Rank == 0 {
		return "scalar"
	}
	axes := make([]string, t.Rank)
	for i := range axes {
		switch {
		case t.MinShape == nil:
			axes[i] = "?"
		case t.MinShape[i] == t.MaxShape[i]:
			axes[i] = strconv.Itoa(t.MinShape[i])
		default:
			axes[i] = fmt.Sprintf("%d..%d", t.MinShape[i], t.MaxShape[i])
		}
	}
	return "[" + strings.Join(axes, ",") + "]"
}

func (t tensorInfo) classes() string {
	var names []string
	for id, name := range t.Classes[:min(len(t.Classes), maxClasses)] {
		names = append(names, fmt.Sprintf("%d %s", id, name))
	}
	if len(t.Classes) > maxClasses {
		names = append(names, "… (--json lists all)")
	}
	return fmt.Sprintf("%s has %s: %s", t.Name, export.Count(len(t.Classes), "class"), strings.Join(names, ", "))
}
