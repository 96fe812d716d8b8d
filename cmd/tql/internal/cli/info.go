package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/tensorstore"
)

// maxClasses is how many class names the text of a report lists.
const maxClasses = 20

// Info describes a dataset.
type Info struct{}

// Help gives an example.
func (*Info) Help() string {
	return `It reads no samples. Example:

    tql info -d photos.tql --json`
}

// Run implements the command.
func (*Info) Run(ctx context.Context, env *Env) error {
	location, err := env.locate(ctx)
	if err != nil {
		return err
	}
	return describe(ctx, env, location)
}

type infoReport struct {
	Dataset string       `json:"dataset"`
	Rows    int64        `json:"rows"`
	Bytes   int64        `json:"bytes"`
	Version string       `json:"version"`
	Time    time.Time    `json:"time"`
	Message string       `json:"message"`
	Tensors []tensorInfo `json:"tensors"`
}

type tensorInfo struct {
	Name      string   `json:"name"`
	Kind      string   `json:"kind"`
	DType     string   `json:"dtype"`
	Encoded   bool     `json:"encoded"`
	Rank      int      `json:"rank"`
	MinShape  []int    `json:"min_shape"` // nil if no row has a sample
	MaxShape  []int    `json:"max_shape"`
	Nulls     int64    `json:"nulls"`
	Bytes     int64    `json:"bytes"`
	Classes   []string `json:"classes,omitempty"`
	BoxFormat string   `json:"box_format,omitempty"`
}

func describe(ctx context.Context, env *Env, location string) error {
	return withVersion(ctx, location, func(v *tensorstore.Version) error {
		r := infoReport{Dataset: location, Rows: v.Rows(), Version: v.ID(), Time: v.Time().UTC(), Message: v.Message()}
		for _, c := range v.Columns() {
			t := tensorInfo{
				Name: c.Name, Kind: c.Kind.String(), DType: c.DType.String(), Encoded: c.Encoded, Rank: c.Rank(),
				MinShape: c.Summary.MinShape, MaxShape: c.Summary.MaxShape, Nulls: c.Summary.Nulls, Bytes: c.Summary.Bytes,
				Classes: c.Classes, BoxFormat: c.BoxFormat,
			}
			if t.MinShape == nil && c.Fixed() {
				t.MinShape = append([]int{}, c.Shape...)
				t.MaxShape = t.MinShape
			}
			r.Tensors, r.Bytes = append(r.Tensors, t), r.Bytes+t.Bytes
		}
		return env.show(r)
	})
}

func (r infoReport) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "dataset  %s\nrows     %d\nsize     %s\nversion  %s (%s)\nmessage  %s\n\n",
		export.Printable(r.Dataset), r.Rows, export.Size(r.Bytes), r.Version, r.Time.Format(time.RFC3339), export.Printable(r.Message))
	grid := []export.GridColumn{{Name: "tensor"}, {Name: "kind"}, {Name: "dtype"}, {Name: "shape"}, {Name: "NULLs", Right: true}, {Name: "size", Right: true}}
	for _, t := range r.Tensors {
		for i, cell := range []string{t.Name, t.kind(), t.DType, t.shape(), strconv.FormatInt(t.Nulls, 10), export.Size(t.Bytes)} {
			grid[i].Cells = append(grid[i].Cells, cell)
		}
	}
	b.WriteString(export.Grid(grid, 0))
	for _, t := range r.Tensors {
		if len(t.Classes) > 0 {
			fmt.Fprintf(&b, "\n%s\n", export.Printable(t.classes()))
		}
	}
	return b.String()
}

func (t tensorInfo) kind() string {
	switch {
	case t.Encoded:
		return t.Kind + " (encoded)"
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
