package ui

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/inspect"
	"github.com/tensorql/tensorql/tql"
)

const maxColumns = 200 // that the page shows

// description is what the page needs to lay a result out.
type description struct {
	Pin      pin           `json:"pin"`
	Rows     int64         `json:"rows"`
	Seconds  float64       `json:"seconds"`
	Columns  []columnInfo  `json:"columns"`
	Pictures []pictureInfo `json:"pictures,omitempty"`
	Charts   []chart       `json:"charts,omitempty"`
	Similar  []string      `json:"similar,omitempty"`
	Narrows  bool          `json:"narrows,omitempty"` // it is a SELECT's, so it can be filtered and saved
	Plan     string        `json:"plan,omitempty"`
	Warnings []string      `json:"warnings,omitempty"`
}

type columnInfo struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Numeric bool   `json:"numeric,omitempty"`
}

type pictureInfo struct {
	Name  string `json:"name"`
	Side  int    `json:"side,omitempty"` // the longer, where it is fixed
	Boxes bool   `json:"boxes,omitempty"`
	Masks bool   `json:"masks,omitempty"`
}

// chart is a histogram on offer.
type chart struct {
	Of   string `json:"of"`
	Open bool   `json:"open,omitempty"` // drawn without being asked for
}

func shown(held *result) []column.Field {
	fields := inside.View(held.View).Fields
	return fields[:min(len(fields), maxColumns)]
}

func describe(ctx context.Context, held *result, took time.Duration) (description, error) {
	d := description{Pin: held.pin, Rows: held.Len(), Seconds: took.Seconds(), Warnings: slices.Clone(held.Warnings())}
	schema := held.Schema()
	if len(schema) > maxColumns {
		schema, d.Warnings = schema[:maxColumns], append(d.Warnings, "Only the first 200 columns are shown.")
	}
	for _, f := range shown(held) {
		c := columnInfo{Name: f.Name, Type: f.String(), Numeric: f.Rank() == 0 && f.DType.IsNumber() && f.Kind != column.Label}
		if f.Kind != column.Generic {
			c.Type = f.Kind.String() + " " + c.Type
		}
		d.Columns = append(d.Columns, c)
	}
	if inside.View(held.View).IsPlan {
		lines, err := tensorql.Column[string](ctx, held.View, schema[0].Name)
		d.Plan = strings.Join(lines, "\n")
		return d, err
	}
	_, err := parseQuery(held.pin.Text)
	d.Narrows = err == nil
	var pixels []string
	for _, name := range inspect.ImageColumns(schema) {
		overlays := inspect.OverlaysOf(held.View, name)
		p := pictureInfo{Name: name, Boxes: overlays.Boxes, Masks: overlays.Masks}
		if overlays.Warning != "" {
			d.Warnings = append(d.Warnings, overlays.Warning)
		}
		if t := schema[slices.IndexFunc(schema, func(t tensorql.Tensor) bool { return t.Name == name })]; !slices.Contains(t.Shape, tensorql.Varies) {
			if p.Side = slices.Max(t.Shape); p.Side <= 64 && t.DType != tensorql.Bool {
				pixels = append(pixels, name)
			}
		}
		d.Pictures = append(d.Pictures, p)
	}
	for _, t := range schema {
		if isEmbedding(t) {
			d.Similar = append(d.Similar, t.Name)
		}
	}
	if d.Similar == nil {
		d.Similar = pixels
	}
	d.Charts = chartsFor(schema, pixels, held.Len())
	return d, nil
}

func isEmbedding(t tensorql.Tensor) bool {
	return len(t.Shape) == 1 && (t.Kind == tensorql.Embedding || t.Kind == tensorql.Generic && t.Shape[0] > 1 && strings.Contains(string(t.DType), "float"))
}

// chartsFor offers labels first, then other scalars, and then measures of tensors. The first few are open, unless they may be slow.
func chartsFor(schema []tensorql.Tensor, smallPictures []string, rows int64) []chart {
	const opened, many = 4, 1_000_000
	var labels, scalars, measures, texts []chart
	for _, t := range schema {
		switch name := tql.QuoteName(t.Name); {
		case t.Kind == tensorql.ClassLabel:
			labels = append(labels, chart{name, true})
		case inspect.Countable(t) && t.DType == tensorql.Text:
			texts = append(texts, chart{name, rows <= many && !isIdentifier(t.Name)})
		case inspect.Countable(t):
			scalars = append(scalars, chart{name, !isIdentifier(t.Name)})
		case t.Kind == tensorql.BBox && len(t.Shape) == 2:
			measures = append(measures, chart{"LENGTH(" + name + ")", true})
		case slices.Contains(smallPictures, t.Name):
			measures = append(measures, chart{"AVG(" + name + ")", rows <= many/10})
		case t.Kind == tensorql.Image && len(t.Shape) == 3 && t.Shape[0] == tensorql.Varies:
			measures = append(measures, chart{"SHAPE(" + name + ")[0]", true})
		}
	}
	charts, open := slices.Concat(labels, scalars, measures, texts), 0
	for i := range charts {
		if charts[i].Open = charts[i].Open && open < opened; charts[i].Open {
			open++
		}
	}
	return charts
}

// isIdentifier guesses from its name that a column differs in every row, which makes a dull histogram.
func isIdentifier(name string) bool {
	name = strings.ToLower(name[strings.LastIndexAny(name, "_/ ")+1:])
	return slices.Contains([]string{"id", "key", "path", "url", "file", "filename"}, name)
}
