// Package text imports CSV, TSV and JSON Lines, as docs/import-text.md describes.
//
// Each file is read twice, in pieces that end between records and are parsed on all cores.
// The first pass settles the columns and their types, and the second converts the values.
package text

import (
	"context"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/tensorql/tensorql/internal/ingest/frompath"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
	"github.com/tensorql/tensorql/internal/ingest/text/scan"
)

// sniffBytes is how much of a file may be read to recognise it.
const sniffBytes = 1 << 20

var (
	isTSVName   = importer.HasExtension(".tsv", ".tab")
	isJSONLName = importer.HasExtension(".jsonl", ".ndjson")
)

// CSV is the importer of delimited text. It finds each file's delimiter.
func CSV() importer.Format {
	return format("csv", importer.HasExtension(".csv"), func(s string, all bool) bool { return isTable(s, all, ",;") }, csvOpener(','))
}

// TSV is [CSV] for files that are likely to have tabs.
func TSV() importer.Format {
	return format("tsv", isTSVName, func(s string, all bool) bool { return isTable(s, all, "\t") }, csvOpener('\t'))
}

// JSONL is the importer of JSON Lines, and of one JSON array of objects.
func JSONL() importer.Format { return format("jsonl", isJSONLName, isObjects, openJSON) }

func format(name string, claims func(string) bool, sniff func(start string, all bool) bool, open opener) importer.Format {
	return importer.Format{
		Name: name, Claims: claims, Streams: true,
		Sniff: func(head []byte, whole *io.SectionReader) bool {
			text, _, _ := transform.Bytes(decoder(nil), head)
			if slices.Contains(text, 0) {
				return false
			}
			if len(head) < importer.HeadBytes {
				return sniff(string(text), true)
			}
			text, _ = io.ReadAll(transform.NewReader(io.NewSectionReader(whole, 0, sniffBytes), decoder(nil)))
			return sniff(string(text), false)
		},
		Open: func(ctx context.Context, j *importer.Job, files, _ []source.File) (importer.Table, error) {
			t, err := survey(ctx, j, files, open, false)
			if err != nil {
				return nil, err
			}
			if t.derived = frompath.Columns(ctx, j, files, t.fields); name == "jsonl" {
				t.addAbsent()
			}
			return t, importer.NameClasses(t.fields, j.ClassNames)
		},
	}
}

// Open reads files of any of these formats as one table, for importers that have such a table beside their own files.
// A column that a file lacks is NULL in its rows.
func Open(ctx context.Context, j *importer.Job, files []source.File) (importer.Table, error) {
	t, err := survey(ctx, j, files, func(t *table, f source.File, in *input) (syntax, error) {
		switch name := strings.ToLower(f.Name()); {
		case isJSONLName(name), strings.HasSuffix(name, ".json"), isObjects(in.text(), in.ended):
			return openJSON(t, f, in)
		case isTSVName(name):
			return csvOpener('\t')(t, f, in)
		}
		return csvOpener(',')(t, f, in)
	}, true)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// isObjects recognises an array of objects, or two objects in a row. One object alone is a document, such as COCO's annotations.
func isObjects(s string, _ bool) bool {
	at := scan.Space(s, 0)
	if !strings.HasPrefix(s[at:], "[") {
		if !strings.HasPrefix(s[at:], "{") {
			return false
		}
		end, err := scan.Value(s, at)
		if err != nil {
			return false
		}
		at = end - 1
	}
	return strings.HasPrefix(s[scan.Space(s, at+1):], "{")
}

// isTable recognises a header over rows that are all as wide. Prose can look so, and gives itself away by a space after each comma.
func isTable(s string, all bool, delimiters string) bool {
	if d, rest, ok := cutSepLine(s); ok {
		return strings.IndexByte(delimiters, d) >= 0 && rest != ""
	}
	if start := scan.Space(s, 0); start == len(s) || strings.IndexByte("{[<", s[start]) >= 0 {
		return false
	}
	sample, err := guess(s, all, false, 0)
	if err != nil || strings.IndexByte(delimiters, sample.Delimiter) < 0 || sample.width < 2 || sample.misfits() > 0 || len(sample.rows) < 2 {
		return false
	}
	if h, ok := sample.evidentHeader(); ok {
		return h == 0 || sample.score() > 2*h
	}
	header := sample.rows[0]
	return len(header.cells) == sample.width && !header.spaced && header.filled == sample.width &&
		!slices.ContainsFunc(header.cells, func(name string) bool { return len(name) > 64 }) && sample.doubt(0) == ""
}
