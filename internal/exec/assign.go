package exec

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/hashing"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// assigner gives the rows of one worker's batches their ids in a morsel's index. Where the key is one stored column
// of few values, it looks each stored code up once instead of decoding and hashing every row.
type assigner struct {
	keys   []expr.Expr
	stored *tensorstore.Column

	index *hashing.Index
	book  tensorstore.Codebook
	ids   []int32 // by code, plus one; 0 if not looked up yet
	known []int   // the codes that have an id
}

// assigners returns one for each worker, for keys over v's source.
func (r *run) assigners(v *view.View, keys []expr.Expr) []assigner {
	a := assigner{keys: keys}
	if len(keys) == 1 && keys[0].Type().Rank() == 0 {
		a.stored = v.Stored(keys[0])
	}
	return slices.Repeat([]assigner{a}, r.Threads)
}

func (a *assigner) assign(index *hashing.Index, b *expr.Batch, ids []int32) error {
	if a.stored != nil {
		codes, ok, err := a.stored.Codes(b.Context, b.Rows)
		if ok {
			a.prepare(index, codes)
			if codes.Width == 1 {
				translate(a, codes, codes.Data, ids)
			} else {
				translate(a, codes, column.As[uint16](codes.Data), ids)
			}
		}
		if ok || err != nil {
			return err
		}
	}
	values, err := b.EvalAll(a.keys)
	if err == nil {
		index.Assign(values, ids)
	}
	return err
}

// prepare forgets the ids that are for another index or other codes.
func (a *assigner) prepare(index *hashing.Index, codes tensorstore.Codes) {
	if a.index != index || a.book != codes.Book {
		for _, code := range a.known {
			a.ids[code] = 0
		}
		a.index, a.book, a.known = index, codes.Book, a.known[:0]
	}
	if missing := codes.Count - len(a.ids); missing > 0 {
		a.ids = append(a.ids, make([]int32, missing)...)
	}
}

func translate[T uint8 | uint16](a *assigner, codes tensorstore.Codes, data []T, ids []int32) {
	done := translateKnown(a.ids, data, ids)
	if done == len(data) {
		return
	}
	had := len(a.known)
	for _, code := range data[done:] {
		if a.ids[code] == 0 {
			a.ids[code], a.known = -1, append(a.known, int(code))
		}
	}
	fresh := a.known[had:]
	freshIDs := make([]int32, len(fresh))
	a.index.Assign([]*column.Vector{codes.Values(fresh)}, freshIDs)
	for i, code := range fresh {
		a.ids[code] = freshIDs[i] + 1
	}
	translateKnown(a.ids, data[done:], ids[done:])
}

// translateKnown writes ids up to the first code that has none, and returns how many that was.
func translateKnown[T uint8 | uint16](byCode []int32, data []T, ids []int32) int {
	ids = ids[:len(data)]
	for i, code := range data {
		id := byCode[code]
		if id == 0 {
			return i
		}
		ids[i] = id - 1
	}
	return len(data)
}
