package cli

import (
	"strings"

	"github.com/tensorql/tensorql"
)

// TextFlags settle what a CSV, TSV or JSON Lines file leaves open.
type TextFlags struct {
	Delimiter  string   `placeholder:"CHAR" help:"What lies between cells: a character, tab or space. Default: detect it."`
	Encoding   string   `placeholder:"NAME" help:"The encoding of files without a byte-order mark, such as windows-1252. Default: UTF-8."`
	Decimal    string   `placeholder:"point|comma" values:"point,comma" help:"The decimal mark, where 1,234 could be read two ways."`
	DateOrder  string   `placeholder:"dmy|mdy|ymd" values:"dmy,mdy,ymd" help:"The order of day, month and year, where 01/02/2024 could be read two ways."`
	SkipRows   int      `placeholder:"N" help:"Pass over the first N lines of each file."`
	Header     bool     `help:"The first row names the columns, whatever it looks like."`
	NoHeader   bool     `help:"The first row is data."`
	NoQuotes   bool     `help:"Quotes are characters like any other."`
	PadRows    bool     `help:"Make NULL the cells that a short row lacks."`
	KeepSpaces bool     `help:"Keep the spaces around text that is not in quotes."`
	Null       []string `sep:"none" placeholder:"TEXT" help:"A spelling of NULL, in columns of text too. May be repeated."`
	Type       []string `sep:"none" placeholder:"COLUMN=TYPE" help:"A column's type, such as zip=text or boxes=float32[?,4]. May be repeated."`
}

func (f *TextFlags) options() (tensorql.ImportTextOptions, error) {
	o := tensorql.ImportTextOptions{
		Delimiter: f.Delimiter, Encoding: f.Encoding, Decimal: f.Decimal, DateOrder: f.DateOrder, SkipRows: f.SkipRows, Header: f.Header, NoHeader: f.NoHeader,
		NoQuotes: f.NoQuotes, PadRows: f.PadRows, KeepSpaces: f.KeepSpaces, Nulls: f.Null, Types: map[string]string{},
	}
	for _, pair := range f.Type {
		at := strings.LastIndexByte(pair, '=')
		if at < 0 {
			return o, usage("--type takes COLUMN=TYPE, such as zip=text, not %q", pair)
		}
		o.Types[pair[:at]] = pair[at+1:]
	}
	return o, nil
}
