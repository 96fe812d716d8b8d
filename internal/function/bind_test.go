package function

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

func lookup(t testing.TB, name string) *Def {
	t.Helper()
	def, ok := NewRegistry().Lookup(name)
	if !ok {
		t.Fatalf("no function %s", name)
	}
	return def
}

func mustBind(t testing.TB, def *Def, operands ...operand) (Bound, []Arg, []*column.Vector) {
	t.Helper()
	bound, args, vectors, err := bind(def, operands...)
	if err != nil {
		t.Fatal(err)
	}
	return bound, args, vectors
}

// stored makes a column of n samples of one shape.
func stored(n int, elems *column.Vector, shape ...int) operand {
	rows := elems
	if shape != nil {
		rows = column.Tensors(n, column.Uniform(shape...), elems)
	}
	return operand{Arg{Type: column.Type{DType: elems.DType, Shape: shape}}, rows}
}

func TestRegister(t *testing.T) {
	r := NewRegistry()
	own := &Def{Name: "Twice", Bind: lookup(t, "ABS").Bind}
	if err := r.Register(own); err != nil {
		t.Fatal(err)
	}
	if found, _ := r.Lookup("TWICE"); found != own || !slices.Contains(r.Names(), "Twice") || slices.Contains(r.Names(), "+") {
		t.Errorf("found %v among %v", found, r.Names())
	}
	if _, shared := NewRegistry().Lookup("TWICE"); shared {
		t.Error("registries share a function")
	}
	for _, bad := range []*Def{own, {Name: "mean", Bind: own.Bind}, {Name: "X", Aliases: []string{"SUM"}, Bind: own.Bind}, {Name: "X"}} {
		if r.Register(bad) == nil {
			t.Errorf("%s %v was registered", bad.Name, bad.Aliases)
		}
	}
}

func TestConstantsAreReplaced(t *testing.T) {
	for _, c := range []struct{ name, x, constant, want string }{
		{"=", "LABEL(0, ['cat', 'dog'])", "'dog'", "int64: 1"},
		{"=", "LABEL(0, ['crane', 'crane'])", "'crane'", `text: "crane"`},
		{"CONTAINS", "LABEL([0], ['cat', 'dog'])", "'d*'", "int64: 1"},
		{"IN", "LABEL(0, ['crane', 'dog', 'crane'])", "['crane', NULL]", "int64[3]: [0,2,null]"},
		{">", "COL(0::FLOAT32)", "0.9", "float32: 0.9"},
		{">", "COL(0::FLOAT32)", "1e300", "float64: 1e+300"},
		{">", "COL(0::UINT8)", "0.9", "float64: 0.9"},
		{"<", "TICKS(0, 'ms')", "'1970-01-01 00:00:01.0005'", "timestamp: 1001"},
		{"<=", "TICKS(0, 'ms')", "'1970-01-01 00:00:01.0005'", "timestamp: 1000"},
		{"=", "TICKS(0, 'ms')", "'1970-01-01 00:00:01.0005'", "float64: nan"},
	} {
		_, args, _ := mustBind(t, lookup(t, c.name), mustEvaluate(t, c.x), mustEvaluate(t, c.constant))
		if got := args[1].Type.String() + ": " + render(args[1].Const, 0); got != c.want {
			t.Errorf("%s %s %s compares with %s, want %s", c.x, c.name, c.constant, got, c.want)
		}
	}
}

func TestScanHints(t *testing.T) {
	for _, c := range []struct{ name, x, pattern, substring, prefix string }{
		{"LIKE", "'a'", "'%%word%'", "word", ""},
		{"LIKE", "'a'", "'%w_rd%'", "", ""},
		{"LIKE", "'a'", "'%a%b%'", "", ""},
		{"LIKE", "'a'", "'im_%g'", "", "im"},
		{"LIKE", "'a'", "'*a_b*'", "a_b", ""},
		{"ILIKE", "'a'", "'%word%'", "", ""},
		{"LIKE", "'1'::JSON", "'%word%'", "", ""},
		{"CONTAINS", "'a'", "'word'", "word", ""},
		{"CONTAINS", "['a']", "'word'", "", ""},
	} {
		b, _, _ := mustBind(t, lookup(t, c.name), mustEvaluate(t, "COL("+c.x+")"), mustEvaluate(t, c.pattern))
		if b.Substring != c.substring || b.Prefix != c.prefix {
			t.Errorf("%s %s %s: substring %q, prefix %q", c.x, c.name, c.pattern, b.Substring, b.Prefix)
		}
	}
}

func TestSubscriptKinds(t *testing.T) {
	whole, part, index, rest := Part{Kind: Slice}, Part{Kind: Slice, To: true}, Part{Kind: Index}, Part{Kind: Ellipsis}
	image := column.Type{DType: column.Uint8, Shape: []int{column.Varies, 9, 3}, Kind: column.Image}
	boxes := column.Type{DType: column.Float32, Shape: []int{column.Varies, 4}, Kind: column.Box}
	for _, c := range []struct {
		x     column.Type
		parts []Part
		want  string
	}{
		{image, []Part{part, part}, "image uint8[?,2,3]"},
		{image, []Part{rest, index}, "generic uint8[?,9]"},
		{boxes, []Part{index}, "bbox float32[4]"},
		{boxes, []Part{whole, part}, "generic float32[?,2]"},
	} {
		args := []Arg{{Type: c.x}}
		for _, p := range c.parts {
			if p == part || p == index {
				args = append(args, mustEvaluate(t, "2").Arg)
			}
		}
		b, err := Subscript(c.parts).Bind(args)
		if got := b.Type.Kind.String() + " " + b.Type.String(); err != nil || got != c.want {
			t.Errorf("%s%v is %s (%v), want %s", c.x, c.parts, got, err, c.want)
		}
	}
}

func TestUnifyAndConvert(t *testing.T) {
	for _, c := range []struct{ a, b, want string }{
		{"LABEL(1::UINT8, ['cat', 'dog'])", "LABEL(0::UINT8, ['fox', 'cat'])", "uint8 cat dog fox: 1 2"},
		{"LABEL(1, ['cat', 'dog'])", "'other'", `text: "dog" "other"`},
		{"NULL", "COL([1.5])", "float64[1]: null [1.5]"},
		{"COL([1]::INT32)", "COL([2, 3]::FLOAT32)", "float64[?]: [1.0] [2.0,3.0]"},
		{"COL(1::UINT32)", "COL(-1::INT8)", "int64: 1 -1"},
		{"TICKS(1, 's')", "TICKS(1, 'ms')", "timestamp: 1000 1"},
		{"'[1]'::JSON", "2.0", "json: [1] 2"},
	} {
		a, b := mustEvaluate(t, c.a), mustEvaluate(t, c.b)
		to, err := Unify([]Arg{a.Arg, b.Arg})
		got := strings.Join(append([]string{to.String()}, to.Classes...), " ") + ":"
		for _, o := range []operand{a, b} {
			v, failure := Convert(o.rows, o.Type, to)
			if err = errors.Join(err, failure); err != nil {
				t.Fatal(err)
			}
			got += " " + render(v, 0)
		}
		if got != c.want {
			t.Errorf("%s and %s give %s, want %s", c.a, c.b, got, c.want)
		}
	}
}

func TestLimits(t *testing.T) {
	bytes := func(n int, shape ...int) operand {
		return stored(n, column.New(column.Uint8, n*column.Volume(shape)), shape...)
	}
	for name, operands := range map[string][]operand{
		"sample": {bytes(1, 1<<15, 1), bytes(1, 1<<15)},
		"batch":  {bytes(64, 1<<12, 1), bytes(1, 1<<12)},
	} {
		b, _, vectors := mustBind(t, lookup(t, "+"), operands...)
		if _, err := b.Eval(vectors, vectors[0].Len); !errors.Is(err, fault.ErrLimit) || !strings.Contains(err.Error(), name) {
			t.Errorf("too large a %s gave %v", name, err)
		}
	}
	if _, _, _, err := bind(lookup(t, "ARRAY"), bytes(1, slices.Repeat([]int{1}, column.MaxRank)...)); !errors.Is(err, fault.ErrLimit) {
		t.Errorf("too many axes gave %v", err)
	}
}

// Large batches are cut into blocks, across which NULLs and the blame for an error must keep their places.
func TestBlocks(t *testing.T) {
	const rows, size = 3, blockElements / 2
	elems := column.New(column.Int64, rows*size)
	column.As[int64](elems.Data)[2*size+7] = math.MaxInt64
	x, one := stored(rows, elems, size), mustEvaluate(t, "1")
	b, _, vectors := mustBind(t, lookup(t, "+"), x, one)
	_, err := b.Eval(vectors, rows)
	if blamed, ok := errors.AsType[*RowError](err); !ok || blamed.Row != 2 {
		t.Errorf("the overflow in row 2 gave %#v", err)
	}
	elems.Nulls.Set(2*size + 7)
	sum, err := b.Eval(vectors, rows)
	if err != nil || render(sum.Elems, 2*size+7) != "null" || render(sum.Elems, 2*size+8) != "1" {
		t.Errorf("a NULL in the second block was misplaced (%v)", err)
	}

	slice, _, vectors := mustBind(t, Subscript([]Part{{Kind: Slice, From: true}}), stored(rows, sum.Elems, size), one)
	total, _, _ := mustBind(t, lookup(t, "SUM"), operand{Arg: Arg{Type: slice.Type}})
	fused, _ := Fuse(total, slice)
	got, err := fused.Eval(vectors, rows)
	if want := []int64{size - 1, size - 1, size - 2}; err != nil || !slices.Equal(column.As[int64](got.Data), want) {
		t.Errorf("the fused sums are %v (%v), want %v", got, err, want)
	}
}

func TestImageFiles(t *testing.T) {
	files := &column.Vector{DType: column.Uint8, Len: 1, Strs: []string{"file"}, Layout: column.Uniform(4, 5, 3)}
	image := operand{Arg{Type: column.Type{DType: column.Uint8, Shape: varying(3), Encoded: true}}, files}
	hash := whole{magnitude: xxh3.HashString("file") & math.MaxInt64}
	for name, want := range map[string]string{"SHAPE": "[4,5,3]", "SIZE": "60", "NDIM": "3", "IS NULL": "false", "HASH": hash.String()} {
		def := lookup(t, name)
		b, _, vectors := mustBind(t, def, image)
		got, err := b.Eval(vectors, 1)
		if err != nil || render(got, 0) != want || !def.ShapeOnly && !def.TakesEncoded {
			t.Errorf("%s gives %v (%v), want %s", name, got, err, want)
		}
	}
}

func TestBM25(t *testing.T) {
	texts := column.OfStrings(column.Text, []string{"red dress", "Red, red shoes and a hat", "blue", "red"})
	texts.Nulls.Set(3)
	b, _, vectors := mustBind(t, lookup(t, "BM25_SIMILARITY"), stored(4, texts), mustEvaluate(t, "'red dress red'"))
	var surveys sync.WaitGroup
	for row := range texts.Len {
		surveys.Go(func() { b.Survey(texts.Slice(row, row+1)) })
	}
	surveys.Wait()
	got, err := b.Eval(vectors, 4)
	if err != nil {
		t.Fatal(err)
	}
	// Three texts of three words on average; two have "red" and one has "dress".
	red, dress := math.Log(1+1.5/2.5), math.Log(1+2.5/1.5)
	for row, want := range []float64{(red + dress) * 2.2 / (1 + 1.2*(0.25+0.75*2/3)), red * 2 * 2.2 / (2 + 1.2*(0.25+0.75*6/3)), 0} {
		if math.Abs(got.Float(row)-want) > 1e-12 {
			t.Errorf("row %d scores %v, want %v", row, got.Float(row), want)
		}
	}
	if !got.Nulls.Get(3) {
		t.Error("NULL has a score")
	}
}
