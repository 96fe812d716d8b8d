package repl

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/inspect"
)

const (
	gap          = 2  // cells between tiles
	narrowest    = 14 // cells, so that a caption can be read
	captionLines = 3
	cellPixels   = 10 // the width that a cell is taken to have, where the terminal draws real pixels
)

// layout is how a page of pictures fills the terminal. A cell is twice as high as wide.
type layout struct {
	cells  int         // the width of a tile
	across int         // tiles in a strip
	count  int         // on the page
	box    image.Point // the pixels of a tile
}

func (g *gallery) layout(ctx context.Context, screen Screen) (layout, error) {
	width, height := screen.size()
	rows := g.view.Len() - g.next
	if g.count > 0 {
		rows = min(rows, int64(g.count))
	}
	largest, err := g.largest(ctx, rows)
	if err != nil {
		return layout{}, err
	}
	wanted, pixels := 38, 1 // blocks are coarse, so they need more room
	if screen.graphics >= kitty {
		wanted, pixels = 26, cellPixels
	}
	if inspect.OverlaysOf(g.view, g.column).Boxes {
		wanted = wanted * 3 / 2
	}
	across := int(min(max(int64((width+gap)/(wanted+gap)), 1), rows))
	room := image.Pt(max((width+gap)/across-gap, 1), 2*max(height-captionLines-3, 4))
	if small := max(largest.X, narrowest); small < room.X && rows > 1 {
		room.X = small
		if pixels > 1 {
			room.X = min(small, max(largest.X/4, narrowest))
		}
	}
	room.Y = min(room.Y, room.X)
	l := layout{cells: room.X, across: max((width+gap)/(room.X+gap), 1), box: room.Mul(pixels)}
	lines := (fitted(largest, l.box).Y/pixels+1)/2 + 2
	l.count = cmp.Or(g.count, l.across*max((height-3)/lines, 1))
	return l, nil
}

// drawStrip draws tiles side by side, over their captions.
func drawStrip(screen Screen, tiles []tile, l layout) string {
	var b strings.Builder
	if screen.graphics >= kitty {
		drawInline(&b, screen.graphics, tiles, l)
	} else {
		drawBlocks(&b, screen.graphics, tiles, l)
	}
	captions, lines := make([][]string, len(tiles)), 0
	for i, t := range tiles {
		captions[i] = wrap(t.caption(), l.cells, screen.graphics)
		lines = max(lines, len(captions[i]))
	}
	for line := range lines {
		var text strings.Builder
		for _, caption := range captions {
			cell := strings.Repeat(" ", l.cells)
			if line < len(caption) {
				cell = caption[line]
			}
			text.WriteString(cell + strings.Repeat(" ", gap))
		}
		b.WriteString(strings.TrimRight(text.String(), " ") + "\n")
	}
	return b.String()
}

// word is part of a caption, made printable. Its ink is that of the boxes that it names, or else the zero value.
type word struct {
	text string
	ink  color.NRGBA
}

// caption gives the row's number, and then the classes of its boxes or else its label or text.
func (t tile) caption() []word {
	words := []word{{text: "#" + strconv.FormatInt(t.row, 10)}}
	if t.picture == nil {
		words = append(words, word{text: "(no image)"})
	}
	var classes []inspect.Box
	counts := map[string]int{}
	for _, b := range t.notes.Boxes {
		if counts[b.Label]++; counts[b.Label] == 1 && b.Label != "" {
			classes = append(classes, b)
		}
	}
	slices.SortStableFunc(classes, func(a, b inspect.Box) int { return counts[b.Label] - counts[a.Label] })
	for _, b := range classes {
		text := export.Printable(b.Label)
		if counts[b.Label] > 1 {
			text += fmt.Sprintf("×%d", counts[b.Label])
		}
		words = append(words, word{text, inspect.Colour(b.Class)})
	}
	if len(classes) == 0 {
		for text := range strings.FieldsSeq(export.Printable(t.notes.Caption)) {
			words = append(words, word{text: text})
		}
	}
	return words
}

// wrap lays words out on a few lines, each padded to the width. A class is marked by a square, as its colour may not be legible as text.
func wrap(words []word, width int, g graphics) (lines []string) {
	line, used := "", 0
	for i, w := range words {
		mark, marked := "", 0
		if w.ink.A != 0 && width > 2 {
			mark, marked = g.ink(foreground, w.ink)+"■"+reset, 1
		}
		size := marked + runewidth.StringWidth(w.text)
		if used > 0 && used+1+size > width {
			if len(lines) == captionLines-1 {
				return append(lines, line+runewidth.FillRight(runewidth.Truncate("…", width-used, ""), width-used))
			}
			lines, line, used = append(lines, line+strings.Repeat(" ", width-used)), "", 0
		} else if i > 0 {
			line, used = line+" ", used+1
		}
		text := runewidth.Truncate(w.text, width-used-marked, "…")
		line, used = line+mark+text, used+marked+runewidth.StringWidth(text)
	}
	return append(lines, line+strings.Repeat(" ", max(width-used, 0)))
}
