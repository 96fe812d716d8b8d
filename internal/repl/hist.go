package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/inspect"
	"github.com/tensorql/tensorql/internal/scanner"
	"github.com/tensorql/tensorql/tql"
)

const (
	defaultBins = 20
	maxBins     = 1000
	longestBar  = 60 // cells
)

func (s *Shell) hist(ctx context.Context, line string) error {
	expression, bins, from, err := parseHist(line)
	if err != nil {
		return err
	}
	v, subject, err := s.subject(ctx, from)
	if err != nil {
		return err
	}
	found, err := inspect.Histogram(ctx, v, expression, inspect.Bins{Ranges: bins, Values: bins}, s.Host.Options())
	if placed, ok := errors.AsType[*tql.Error](err); ok {
		narrowTo(placed, expression)
		if v == s.last && strings.HasPrefix(placed.Message, "no column") {
			placed.Message += " in the last result (add FROM dataset to look there)"
		}
	}
	if err != nil {
		return err
	}
	if !s.JSON {
		_, err = fmt.Fprintf(s.Out, "%s(%s in %s of %s)\n", drawBins(s.Screen, found), export.Printable(expression), export.Count(v.Len(), "row"), subject)
		return err
	}
	return writeBins(s.Out, found)
}

// narrowTo makes an error quote what the user wrote, and not the query that was built around it.
func narrowTo(e *tql.Error, written string) {
	for at := min(e.Span.Start, len(e.Text)); at >= 0 && at+len(written) >= e.Span.End; at-- {
		if strings.HasPrefix(e.Text[at:], written) {
			e.Text, e.Span = written, tql.Span{Start: e.Span.Start - at, End: e.Span.End - at}
			return
		}
	}
}

// parseHist reads EXPRESSION [BINS N] [FROM ...].
func parseHist(line string) (expression string, bins int, from string, err error) {
	all, depth := tokensOf(line), 0
	for i, t := range all {
		if t.is("(") {
			depth++
		} else if t.is(")") {
			depth--
		}
		if t.is("FROM") && depth == 0 {
			all, from = all[:i], line[t.start:]
			break
		}
	}
	bins = defaultBins
	if n := len(all); n > 2 && all[n-2].is("BINS") && all[n-1].kind == scanner.Number {
		if bins, err = strconv.Atoi(all[n-1].text); err != nil || bins < 1 || bins > maxBins {
			return "", 0, "", mistake("BINS takes a whole number from 1 to %d", maxBins)
		}
		all = all[:n-2]
	}
	if len(all) == 0 {
		return "", 0, "", errArguments
	}
	return line[:all[len(all)-1].end], bins, from, nil
}

func writeBins(w io.Writer, bins []inspect.Bin) error {
	type report struct {
		Label     string `json:"label"`
		Count     int64  `json:"count"`
		Condition string `json:"condition"`
	}
	for _, b := range bins {
		if err := export.JSONLine(w, report{b.Label, b.Count, b.Condition}); err != nil {
			return err
		}
	}
	return nil
}

func drawBins(screen Screen, bins []inspect.Bin) string {
	width, _ := screen.size()
	labelWidth, most, scale := 1, int64(1), int64(1)
	for i, b := range bins {
		if b.OnAxis || i == 0 { // so that the rest, or the NULLs, do not flatten the others
			scale = max(scale, b.Count)
		}
		labelWidth, most = max(labelWidth, runewidth.StringWidth(export.Printable(b.Label))), max(most, b.Count)
	}
	digits := len(strconv.FormatInt(most, 10))
	labelWidth = min(labelWidth, max(width*3/5-digits, 2))
	room := min(max(width-labelWidth-digits-5, 1), longestBar)
	var out strings.Builder
	for _, b := range bins {
		label := runewidth.FillRight(runewidth.Truncate(export.Printable(b.Label), labelWidth, "…"), labelWidth)
		fmt.Fprintf(&out, "%s  %*d", label, digits, b.Count)
		if b.Count > scale {
			out.WriteString("  " + screen.paint(cyan, strings.Repeat("█", room-1)+"▶"))
		} else if b.Count > 0 {
			out.WriteString("  " + screen.paint(cyan, bar(float64(room)*float64(b.Count)/float64(scale))))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// bar is exact to an eighth of a cell, and never empty.
func bar(cells float64) string {
	eighths := max(int(cells*8+0.5), 1)
	return strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
