package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tensorql/tensorql"
)

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

// photo PATH WIDTH HEIGHT writes a grey PNG or JPEG whose pixels count from 0. With ! the file is cut short.
func photo(ts *testscript.TestScript, cut bool, args []string) {
	picture := image.NewGray(image.Rect(0, 0, number(ts, args[1]), number(ts, args[2])))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(i)
	}
	var file bytes.Buffer
	if filepath.Ext(args[0]) == ".png" {
		ts.Check(png.Encode(&file, picture))
	} else {
		ts.Check(jpeg.Encode(&file, picture, nil))
	}
	if cut {
		file.Truncate(file.Len() * 2 / 3)
	}
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	ts.Check(os.WriteFile(path, file.Bytes(), 0o644))
}

// npyHeader starts a .npy file of bytes.
func npyHeader(rows, columns int) []byte {
	return fmt.Appendf(nil, "\x93NUMPY\x01\x00\x76\x00%-117s\n", fmt.Sprintf("{'descr': '|u1', 'fortran_order': False, 'shape': (%d, %d), }", rows, columns))
}

// npy PATH ROWS COLUMNS writes an array of bytes that count from 0.
func npy(ts *testscript.TestScript, _ bool, args []string) {
	rows, columns := number(ts, args[1]), number(ts, args[2])
	file := npyHeader(rows, columns)
	for i := range rows * columns {
		file = append(file, uint8(i))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), file, 0o644))
}

// notes PATH writes a dataset of text that tries to act on a terminal or a spreadsheet.
func notes(ts *testscript.TestScript, _ bool, args []string) {
	ctx := context.Background()
	ds, err := tensorql.Create(ctx, ts.MkAbs(args[0]), []tensorql.Tensor{
		{Name: "note", DType: tensorql.Text},
		{Name: "=tag\u202e", Kind: tensorql.ClassLabel, Classes: []string{"\x1b]0;title\a", "@home"}},
	})
	ts.Check(err)
	w := ds.NewWriter(ctx)
	ts.Check(w.AppendColumns(map[string]any{
		"note":       []any{"\x1b[31mred", "=SUM(A1:A9)", "two\nlines", "\u202egpj.exe", "日本語", "", nil},
		"=tag\u202e": []int64{0, 1, 1, 1, 1, 1, 1},
	}))
	ts.Check(w.Commit("\x1b[2Jwiped\nrows     0"))
	ts.Check(ds.Close())
}
