package repl

import (
	"cmp"
	"context"
	"fmt"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/inspect"
	"github.com/tensorql/tensorql/internal/suggest"
)

const (
	sheetCount = 24   // the images on a contact sheet, unless asked otherwise
	maxCount   = 1000 // at once, which bounds a sheet's memory
)

// gallery is a column of pictures, and how far it has been shown.
type gallery struct {
	view    *tensorql.View
	column  string
	subject string
	count   int // on a page; 0 for the default
	next    int64
}

func (s *Shell) show(ctx context.Context, line string) error {
	g, file, from, err := parseShow(line)
	if err != nil {
		return err
	}
	if file == "" && s.Screen.graphics == noGraphics {
		return mistake("this output cannot show pictures; .show FILE.png writes them to a file")
	}
	if g.view, g.subject, err = s.subject(ctx, from); err != nil {
		return err
	}
	if err := g.chooseColumn(); err != nil {
		return err
	}
	if warning := inspect.OverlaysOf(g.view, g.column).Warning; warning != "" {
		s.tell("warning: %s", warning)
	}
	switch {
	case g.view.Len() == 0 && file != "":
		return mistake("%s has no rows to make a sheet of", g.subject)
	case file != "":
		return s.writeSheet(ctx, g, file)
	}
	s.gallery = g
	return s.drawPage(ctx, g)
}

// parseShow takes the arguments in any order, as each tells by its looks what it is.
func parseShow(line string) (g *gallery, file, from string, err error) {
	g = new(gallery)
	for _, a := range splitArguments(line) {
		n, notNumber := strconv.Atoi(a.text)
		switch isNumber := notNumber == nil && !a.quoted; {
		case a.isFrom():
			return g, file, line[a.start:], nil
		case a.unclosed:
			return nil, "", "", errArguments
		case isNumber && (n < 1 || n > maxCount):
			return nil, "", "", mistake(".show draws from 1 to %d images at once", maxCount)
		case isNumber && g.count == 0:
			g.count = n
		case strings.EqualFold(filepath.Ext(a.text), ".png") && file == "":
			file = withHome(a.text)
		case !isNumber && g.column == "":
			g.column = a.text
		default:
			return nil, "", "", errArguments
		}
	}
	return g, file, "", nil
}

func (g *gallery) chooseColumn() error {
	schema := g.view.Schema()
	if g.column == "" {
		images := inspect.ImageColumns(schema)
		if len(images) == 0 {
			return mistake("%s has no images; select some, or end the command with FROM dataset", g.subject)
		}
		g.column = images[0]
	} else if names := namesOf(schema); !slices.Contains(names, g.column) {
		return mistake("%s has no column %q; %s", g.subject, g.column, cmp.Or(suggest.Near(g.column, names), "a contact sheet's name ends in .png"))
	}
	return nil
}

func (s *Shell) more(ctx context.Context, line string) error {
	switch {
	case line != "":
		return errArguments
	case s.gallery == nil:
		return mistake(".more goes on from a .show; start with that")
	case s.gallery.next >= s.gallery.view.Len():
		s.tell("There are no more rows")
		return nil
	}
	return s.drawPage(ctx, s.gallery)
}

// drawPage draws a strip at a time, so that the first pictures come soon.
func (s *Shell) drawPage(ctx context.Context, g *gallery) error {
	first, total := g.next, g.view.Len()
	if total == 0 {
		_, err := fmt.Fprintln(s.Out, "(0 rows)")
		return err
	}
	l, err := g.layout(ctx, s.Screen)
	if err != nil {
		return err
	}
	defer func() {
		if ctx.Err() != nil {
			fmt.Fprint(s.Out, s.Screen.graphics.abandon())
		}
	}()
	for end := min(first+int64(l.count), total); g.next < end; {
		to := min(g.next+int64(l.across), end)
		tiles, err := g.tiles(ctx, g.next, to, l.box, s.Screen.graphics >= kitty)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(s.Out, drawStrip(s.Screen, tiles, l)); err != nil {
			return err
		}
		g.next = to
	}
	footer := fmt.Sprintf("%s in rows %d to %d, of %s in %s", g.column, first, g.next-1, export.Count(total, "row"), g.subject)
	if g.next < total {
		footer += "; .more goes on"
	}
	_, err = fmt.Fprintf(s.Out, "(%s)\n", export.Printable(footer))
	return err
}

func (s *Shell) writeSheet(ctx context.Context, g *gallery, path string) error {
	count := min(int64(cmp.Or(g.count, sheetCount)), g.view.Len())
	largest, err := g.largest(ctx, count)
	if err != nil {
		return err
	}
	tiles, err := g.tiles(ctx, 0, count, sheetBox(largest, int(count)), true)
	if err != nil {
		return err
	}
	sheet := drawSheet(tiles)
	err = s.Host.WriteFile(ctx, path, func(w io.Writer) error {
		return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(stoppable{ctx, w}, sheet)
	})
	if err == nil {
		s.tell("Wrote %s, of %s in %s, to %s", export.Count(count, "image"), export.Count(g.view.Len(), "row"), g.subject, path)
	}
	return err
}

// stoppable lets Ctrl-C end an encoder that takes no context.
type stoppable struct {
	ctx context.Context
	to  io.Writer
}

func (w stoppable) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}
