package export

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/view"
)

// Cells returns what [Table] shows of one column, for all of a view's rows.
func Cells(ctx context.Context, v *view.View, index int) ([]string, error) {
	c := cells{view: v, index: index, Type: v.Fields[index].Type}
	err := c.add(ctx, 0, v.Len())
	return c.texts, err
}

// cells gathers the texts of one column.
type cells struct {
	column.Type
	view  *view.View
	index int
	plain plain
	texts []string
}

func (c *cells) add(ctx context.Context, from, to int64) error {
	for ; from < to; from += tableBatch {
		rows := column.Range(from, min(from+tableBatch, to))
		texts := make([]string, rows.Len())
		if err := c.view.Use(func() error { return c.read(ctx, rows, texts) }); err != nil {
			return err
		}
		c.texts = append(c.texts, texts...)
	}
	return ctx.Err()
}

func (c *cells) read(ctx context.Context, rows column.Rows, texts []string) error {
	if c.Linked {
		return c.readLinks(ctx, rows, texts)
	}
	var small []int
	if c.Rank() == 0 {
		for i := range texts {
			small = append(small, i)
		}
	} else {
		outline, err := c.view.Read(ctx, c.index, rows, column.Notes, nil)
		if err != nil {
			return err
		}
		for i := range texts {
			if texts[i] = c.summary(outline, i); texts[i] == "" {
				small = append(small, i)
			}
		}
	}
	if len(small) == 0 {
		return nil
	}
	v, err := c.view.Read(ctx, c.index, rows.Take(small), column.Values, nil)
	if err != nil {
		return err
	}
	for row, i := range small {
		texts[i] = c.sample(v, row)
	}
	return nil
}

// readLinks describes linked samples from their records. The end of an address tells more than its start.
func (c *cells) readLinks(ctx context.Context, rows column.Rows, texts []string) error {
	records, err := c.view.Read(ctx, c.index, rows, column.Links, nil)
	if err != nil {
		return err
	}
	notes := column.LinkNotes(records)
	for i := range texts {
		if texts[i] = "NULL"; records.Nulls.Get(i) {
			continue
		}
		l, err := column.ParseLink(records.Strs[i])
		if err != nil {
			return fmt.Errorf("tensor %q: %w", c.view.Fields[c.index].Name, err)
		}
		if texts[i] = "bytes " + Size(int64(l.Size)); c.Encoded {
			texts[i] = Printable(c.summary(notes, i))
		}
		url := Printable(l.URL)
		if over := runewidth.StringWidth(url) - maxText/2; over > 0 {
			url = runewidth.TruncateLeft(url, over+1, ellipsis)
		}
		texts[i] += " at " + url
	}
	return nil
}

// summary describes a tensor from its outline, or returns "" for one that is small enough to print.
func (c *cells) summary(outline *column.Vector, row int) string {
	if outline.Nulls.Get(row) {
		return "NULL"
	}
	shape := outline.Shape(row)
	if c.Encoded {
		if format, size, ok := column.ParseFileNote(outline.Strs[row]); ok {
			return fmt.Sprintf("%s %dx%d %s", format, shape[1], shape[0], Size(int64(size)))
		}
		return fmt.Sprintf("image %dx%d", shape[1], shape[0])
	}
	if column.Volume(shape) > smallSample || slices.Contains(shape, column.Varies) || len(shape) > 1 && slices.Contains(shape, 0) {
		return c.DType.String() + column.FormatShape(shape)
	}
	return ""
}

func (c *cells) sample(v *column.Vector, row int) string {
	if v.Rank == 0 || v.Nulls.Get(row) {
		return string(c.appendElement(nil, v, row))
	}
	text := string(appendNested(nil, v.Shape(row), v.Offset(row), ", ", func(dst []byte, from, to int) []byte {
		for i := from; i < to; i++ {
			if i > from {
				dst = append(dst, ", "...)
			}
			dst = c.appendElement(dst, v.Elems, i)
		}
		return dst
	}))
	if v.DType.IsString() || len(c.Classes) > 0 {
		return runewidth.Truncate(text, maxText, ellipsis)
	}
	return text
}

func (c *cells) appendElement(dst []byte, v *column.Vector, i int) []byte {
	if isNull(v, i) {
		return append(dst, "NULL"...)
	}
	if name, ok := className(&c.Type, v, i); ok {
		if id := strconv.FormatInt(v.Int(i), 10); id != name {
			dst = append(dst, id+" "...)
		}
		return append(dst, shorten(name)...)
	}
	if !v.DType.IsString() {
		return c.plain.append(dst, &c.Type, v, i)
	}
	switch s := v.Strs[i]; {
	case v.DType == column.Bytes && (s == "" || len(s) > smallSample):
		return append(dst, "bytes "+Size(int64(len(s)))...)
	case v.DType == column.Bytes:
		return fmt.Appendf(dst, "0x%x", s)
	case v.DType == column.JSON:
		return append(dst, shorten(string(new(jsonEncoder).appendElement(nil, &column.Field{}, v, i)))...)
	case c.Rank() > 0 || s == "" || s == "NULL" || strings.Trim(s, " ") != s: // bare, these could be misread
		return append(dst, "'"+shorten(s)+"'"...)
	default:
		return append(dst, shorten(s)...)
	}
}

// shorten cuts long text, without looking at all of it.
func shorten(s string) string {
	const enough = 16 * maxText // bytes
	if len(s) > enough {
		s = strings.ToValidUTF8(s[:enough], "") + ellipsis
	}
	return runewidth.Truncate(Printable(s), maxText, ellipsis)
}
