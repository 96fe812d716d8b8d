package tensorql

// ImportTextOptions settle what a CSV, TSV or JSON Lines file leaves open. The zero value detects what it can, and fails where a file is ambiguous.
type ImportTextOptions struct {
	// Delimiter is one ASCII character, "tab" or "space".
	Delimiter string
	// Encoding is that of files without a byte-order mark, such as "windows-1252". The default is UTF-8.
	Encoding string
	// Decimal is the decimal mark: "point" or "comma".
	Decimal string
	// DateOrder is "dmy", "mdy" or "ymd".
	DateOrder string
	// SkipRows is the number of lines above the table in each file.
	SkipRows int
	// Header says that the first row names the columns, whatever it looks like.
	Header bool
	// NoHeader says that the first row is data.
	NoHeader bool
	// NoQuotes makes a quote a character like any other.
	NoQuotes bool
	// PadRows makes NULL the cells that a short row lacks.
	PadRows bool
	// KeepSpaces keeps the spaces around text that is not in quotes.
	KeepSpaces bool
	// Nulls are more spellings of NULL, which count in columns of text too.
	Nulls []string
	// Types gives columns their types by name, such as "text" or "float32[?,4]".
	Types map[string]string
}
