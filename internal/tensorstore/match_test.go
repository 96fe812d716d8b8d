package tensorstore

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
)

func keyOf(d column.DType, e element) uint64 {
	if d.IsString() {
		return column.TextKey(e.bytes)
	}
	key := make([]uint64, 1)
	(&column.Vector{DType: d, Len: 1, Data: []byte(e.bytes)}).Keys(key)
	return key[0]
}

// randomKeys has ends at or beside the keys that are stored, and those that are special.
func randomKeys(rng *rand.Rand, d column.DType, samples []sample) column.KeySet {
	end := func() uint64 {
		if s := pick(rng, samples...); len(s.elems) > 0 && !s.elems[0].null && rng.IntN(4) > 0 {
			return keyOf(d, s.elems[0])
		}
		return pick(rng, 0, column.NaNKey, column.FloatKey(0), rng.Uint64(),
			column.FloatKey(pick(rng, 1.0, -1)*pick(rng, math.Inf(1), math.MaxFloat32, 1e300, 1e-300)))
	}
	ranges := make([]column.KeyRange, pick(rng, 0, 1, 1, 1, 2, 3, 4*maxRangePasses))
	for i := range ranges {
		a, b := end()+rng.Uint64N(3)-1, end()+rng.Uint64N(3)-1
		if len(ranges) > 3 || rng.IntN(3) == 0 {
			b = a
		}
		ranges[i] = column.KeyRange{Lo: min(a, b), Hi: max(a, b)}
	}
	set := column.NewKeySet(ranges...)
	return pick(rng, set, set, set.Complement())
}

func textTest(keys column.KeySet, null bool, passes func(string) bool) *Test {
	return &Test{Keys: keys, Null: null, Loose: true, Strings: func(v *column.Vector) (bits column.Bits, _ error) {
		for i, s := range v.Strs {
			if passes(s) {
				bits.Set(i)
			}
		}
		return bits, nil
	}}
}

// randomTest returns a test, and its meaning for a row that is not NULL.
func randomTest(rng *rand.Rand, t column.Type, samples []sample) (*Test, func(sample) bool) {
	keys, null := randomKeys(rng, t.DType, samples), rng.IntN(3) == 0
	hasKey := func(e element) bool {
		key := uint64(0)
		if !e.null {
			key = keyOf(t.DType, e)
		}
		return !e.null && slices.ContainsFunc(keys, func(r column.KeyRange) bool { return r.Lo <= key && key <= r.Hi })
	}
	switch {
	case rng.IntN(6) == 0 && null:
		return &Test{Null: true}, func(sample) bool { return false }
	case rng.IntN(8) == 0:
		return &Test{Keys: column.KeySet{allKeys}}, func(sample) bool { return true }
	case t.Rank() > 0 || !t.DType.IsString():
		return &Test{Keys: keys, Null: null, Loose: t.Rank() > 0}, func(s sample) bool { return slices.ContainsFunc(s.elems, hasKey) }
	case rng.IntN(2) == 0:
		passes := func(s string) bool { return hasKey(element{bytes: s}) && len(s)%3 != 1 }
		return textTest(keys, null, passes), func(s sample) bool { return passes(s.elems[0].bytes) }
	}
	// The needle may join the end of one row to the start of the next.
	var all string
	for _, s := range samples[rng.IntN(len(samples)):] {
		if s.present && len(all) < 30 {
			all += s.elems[0].bytes
		}
	}
	all = (all + "1")[rng.IntN(len(all)+1):]
	needle := all[:min(1+rng.IntN(4), len(all))]
	test := textTest(column.KeySet{allKeys}, null, func(s string) bool { return strings.Contains(s, needle) })
	test.Substring = needle
	return test, func(s sample) bool { return strings.Contains(s.elems[0].bytes, needle) }
}

func TestMatchAgreesWithANaiveLoop(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		rng := drawRand(t)
		for range 6 {
			d := pick(rng, column.DType(1+rng.IntN(numDTypes)), pick(rng, column.Text, column.Float32, column.Float64, column.Int64))
			typ, options := randomType(rng, d, pick(rng, 0, 0, 0, 1)), randomOptions(rng)
			samples := randomSamples(rng, typ, 1+rng.IntN(500))
			dataset := get(Prepare(ctx, objstore.NewMemory(), []column.Field{{Name: "x", Type: typ}}, options))
			must(commitRows(ctx, dataset, contents{samples}))
			for range 20 {
				checkMatch(ctx, t, rng, dataset.Head(), samples)
			}
		}
	})
}

func checkMatch(ctx context.Context, t *rapid.T, rng *rand.Rand, v *Version, samples []sample) {
	c, segment := v.Columns()[0], pick(rng, get(v.Segments(ctx))...)
	test, passes := randomTest(rng, c.Type, samples)
	from := segment.Start + pick(rng, 0, rng.Int64N(segment.End-segment.Start))
	to := segment.End - pick(rng, 0, rng.Int64N(segment.End-from))
	before, density := column.NewBits(int(to-from)), pick(rng, 1, 1, 0.5, 0.02)
	for i := range int(to - from) {
		if rng.Float64() < density {
			before.Set(i)
		}
	}
	verdict := test.Judge(c.StatsIn(&segment))
	for _, prune := range []bool{false, true} {
		alive := slices.Clone(before)
		must(c.Match(ctx, test, from, to, alive, prune))
		for i, s := range samples[from:to] {
			want := s.present && passes(s) || !s.present && test.Null
			if verdict == NoRows && want || verdict == AllRows && !want {
				t.Fatalf("%s: %+v has verdict %d in a segment with %#v", c.Type, test, verdict, s)
			}
			want = want && before.Get(i)
			if mayKeep := test.Loose && test.Strings == nil && before.Get(i); alive.Get(i) != want && (want || !mayKeep) {
				t.Fatalf("%s, prune %v: %+v gives %v for row %d, %#v", c.Type, prune, test, !want, from+int64(i), s)
			}
		}
		if alive.Word(int(to-from)) != 0 {
			t.Fatal("bits past the last row are set")
		}
	}
}
