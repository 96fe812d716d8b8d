package querytest

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

func pictures(t tester, name, form string, side int) dataset {
	d := generated(t, "id int64 | label int32 classes=cat,dog | image uint8[?,?,1] "+form, 12, func(i int64) naive.Row {
		line := slices.Repeat([]naive.Value{[]naive.Value{i}}, side)
		return naive.Row{i, i % 2, slices.Repeat([]naive.Value{line}, side)}
	})
	d.name = name
	return d
}

func TestViewsReadNoSampleUntilAsked(t *testing.T) {
	for _, form := range []string{"png", "image"} {
		st := (&script{datasets: []dataset{pictures(t, "a", form, 8), pictures(t, "b", form, 6)}}).stage(t, layout{})
		t.Chdir(st.dir)
		for _, text := range []string{
			"SELECT image WHERE label = 'dog' AND SHAPE(image)[0] > 2 ORDER BY id DESC LIMIT 3",
			"SELECT image[2:4, 2:4] / 255, AVG(image)",
			"SELECT b.image, a.image FROM 'a' FULL JOIN 'b' ON a.id = b.id + 3",
			"SELECT image FROM (SELECT * UNION SELECT * FROM 'b') WHERE SHAPE(image)[0] = 6",
			"SELECT image UNION ALL SELECT image FROM 'b'",
			"SELECT image FROM (SELECT * EXCEPT SELECT * WHERE id < 3)",
			"SELECT image FROM (SELECT * INTERSECT ALL SELECT * WHERE id < 3)",
			"SELECT image SAMPLE BY id LIMIT 100",
			"SELECT image, COUNT(image) GROUP BY label",
			"SELECT image GROUP BY label UNGROUP BY SPLIT",
			"SELECT image UNGROUP BY SPLIT",
			"SELECT image WHERE id = 5 EXPAND BY 2 2 AS w ARRANGE BY label LIMIT 1 PER label",
			"WITH w AS (SELECT DATA(image, 0) AS first) SELECT * FROM w",
		} {
			var meter tensorstore.Meter
			ctx := tensorstore.WithMeter(t.Context(), &meter)
			v, err := st.session.Query(ctx, exec.Request{Text: text, Input: st.views[""]})
			check(t, err)
			if n := meter.Usage().TensorBytes["image"]; n > 0 {
				t.Errorf("%s (%s) read %d bytes of images", text, form, n)
			}
			check(t, v.Use(func() error {
				_, err := v.Read(ctx, 0, column.Range(0, v.Len()), column.Values, nil)
				return err
			}))
			if meter.Usage().TensorBytes["image"] == 0 {
				t.Errorf("%s (%s): the meter missed the reading of images", text, form)
			}
		}
	}
}

func TestExplainAnalyzeTellsWhatWasRead(t *testing.T) {
	input := pictures(t, "", "png", 8).inMemory(t)
	for text, wants := range map[string][]string{
		"SELECT * WHERE label = 'dog'":  {`Filter  -> 6 rows in`, `Result: 6 rows, as a bitmap`, `label: [1-9]\d* bytes`, `image: 0 bytes`},
		"SELECT * WHERE id > 99":        {`Result: 0 rows`, `id: 0 bytes, 1 pages? .*statistics`},
		"SELECT id ORDER BY AVG(image)": {`Result: 12 rows, as a row list`, `image: [1-9]\d* bytes`},
	} {
		got := fmt.Sprint(answer(t, input, "EXPLAIN ANALYZE "+text))
		for _, want := range wants {
			if !regexp.MustCompile(want).MatchString(got) {
				t.Errorf("%s: want %q in %s", text, want, got)
			}
		}
	}
}
