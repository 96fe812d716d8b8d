package querytest

import (
	"strings"
	"testing"
)

// A clause may refuse a type, but then it must say so; and what it takes, it must read alike in every way.
func TestEveryClauseMeetsEveryType(t *testing.T) {
	s := &script{}
	check(t, s.addDataset([]string{
		"dataset all",
		"b bool | i int8 | u uint64 | h float16 | d float64 | t timestamp | n timestamp unit=1ns | s text | y bytes | j json | " +
			"l uint8 classes=a,b | m int64 classes=b,c | v float32[2] embedding | r int16[?] | z int8[0] | w text[?] | js json[?] | " +
			"ls int32[?] classes=c,a | g uint8[?,?,1] image | p uint8[?,?,1] png | q uint8[1,1,1] png",
		"true | 1 | 1 | 1 | 1 | 2020-01-01T00:00:00 | 2020-01-01T00:00:00 | b | b | 1 | b | b | [1, 0] | [1] | [] | [b] | [1] | [a] | [[[1]]] | [[[1]]] | [[[1]]]",
		strings.Repeat("NULL | ", 20) + "NULL",
		"false | -1 | 18446744073709551615 | NaN | -0 | 1970-01-01T00:00:00 | 1970-01-01T00:00:00.5 | '' | '' | \"b\" | a | c | [NaN, NULL] | [] | [] | " +
			"[a, NULL] | [] | [c, a] | [[[1], [2]]] | [[[1], [2]]] | [[[2]]]",
		"true | 0 | 0 | 0 | 0 | 2020-01-01T00:00:00 | NULL | b | b | null | b | NULL | [1, 0] | [1] | NULL | [b] | [true, null] | [] | [[[1]]] | [[[1]]] | NULL",
	}))
	st := s.stage(t, layout{sizes: withIndexes(tiny)})
	values := []string{"NULL", "1", "'b'", "[]", "[NULL]"}
	for _, f := range s.datasets[0].fields {
		values = append(values, f.Name)
	}
	for _, template := range []string{
		"SELECT * WHERE @",
		"SELECT i WHERE ANY(@ = 1)",
		"SELECT i WHERE ANY(@ >= 'b')",
		"SELECT i WHERE NOT ANY(@ IN (1, 2))",
		"SELECT i WHERE NOT CONTAINS(@, 'b')",
		"SELECT DISTINCT @",
		"SELECT @ AS k ORDER BY k DESC",
		"SELECT @ AS k ORDER BY k LIMIT 2",
		"SELECT @ AS k ARRANGE BY k LIMIT 1 PER k",
		"SELECT @ AS k, COUNT(*) GROUP BY k",
		"SELECT @, COUNT(@), COUNT(DISTINCT @) FROM (SELECT *, i IS NULL OR b AS k) GROUP BY k",
		"SELECT MIN(@), MAX(@) GROUP BY b",
		"SELECT MIN(@, axis=0), MAX(@, axis=-1) GROUP BY b",
		"SELECT SUM(@), AVG(@), STD(@), PROD(@) GROUP BY b",
		"SELECT SUM(@, axis=0), AVG(@, axis=0), STD(@, axis=0), PROD(@, axis=0) GROUP BY b",
		"SELECT MIN(@), MAX(@) WHERE FALSE",
		"SELECT @ UNGROUP BY SPLIT",
		"SELECT @, i GROUP BY b UNGROUP BY SPLIT",
		"SELECT DATA(@, ROW_NUMBER() - 1) WHERE b EXPAND BY 1 1 AS k",
		"SELECT i SAMPLE BY @ LIMIT 3",
		"SELECT i LIMIT 2 SUMMARIZE BY @ LIMIT 2",
		"SELECT i LIMIT @",
		"SELECT (SELECT @ LIMIT 1), (SELECT @ LIMIT 0)",
		"SELECT k FROM (SELECT i) FULL JOIN (SELECT i + 1 AS i, @ AS k) USING (i)",
		"SELECT @ UNION SELECT $",
		"SELECT @ INTERSECT ALL SELECT $",
		"SELECT k FROM (SELECT @ AS k) x FULL JOIN (SELECT $ AS k) y USING (k)",
		"SELECT x.i, y.i FROM (SELECT i, @ AS k) x JOIN (SELECT i, $ AS k) y ON x.k = y.k",
		"SELECT i WHERE @ NOT IN (SELECT $ WHERE b)",
		"SELECT i WHERE @ >= (SELECT $ LIMIT 1)",
		"SELECT CASE WHEN b THEN @ ELSE $ END",
	} {
		answered := 0
		for _, first := range values {
			for _, second := range values {
				if st.crossCheck(t, strings.NewReplacer("@", first, "$", second).Replace(template)) {
					answered++
				}
				if !strings.Contains(template, "$") {
					break
				}
			}
		}
		if answered == 0 {
			t.Errorf("%s took no type", template)
		}
	}
}
