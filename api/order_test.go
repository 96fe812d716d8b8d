package api_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/tensorql/tensorql/loader"
)

type loaderCase struct {
	name, dataset, query string
	options              loader.Options
}

var loaderCases = []loaderCase{
	{"in order", "history.tql", "SELECT id FROM steps LIMIT 50", loader.Options{BatchSize: 8}},
	{"uniform", "history.tql", "SELECT id, label WHERE id < 200", loader.Options{BatchSize: 16, Shuffle: true, Seed: 1}},
	{"lanes", "history.tql", "SELECT id, score", loader.Options{BatchSize: 32, Shuffle: true, Seed: 2, Window: 2048, Lanes: 6, Rank: 1, WorldSize: 3}},
	{"joined", "history.tql", "SELECT id FROM joined", loader.Options{BatchSize: 2, Shuffle: true, Seed: 3}},
	{"cropped", "types.tql", "SELECT photo WHERE photo IS NOT NULL", loader.Options{BatchSize: 4, Shuffle: true, Seed: 4, Transform: "random_crop(5,pad=2),flip"}},
	{"scaled", "types.tql", "SELECT photo WHERE photo IS NOT NULL", loader.Options{BatchSize: 4, Seed: 5, Transform: "random_resized_crop(4)"}},
}

// loaderRun is what the first release did. loader/internal/order checks its order against a second implementation.
type loaderRun struct {
	State   json.RawMessage // after the first batch of epoch 1
	Batches []string        // of that epoch
}

func (c loaderCase) open(t *testing.T) *loader.Loader {
	return get(loader.New(get(open(t, fixture+c.dataset, "").Query(t.Context(), c.query)), c.options))
}

func (c loaderCase) record(t *testing.T) loaderRun { return epochOf(t, c.open(t)) }

func epochOf(t *testing.T, l *loader.Loader) (run loaderRun) {
	for b, err := range l.Epoch(t.Context(), 1) {
		must(err)
		if run.State == nil {
			run.State = get(json.Marshal(get(l.State(t.Context()))))
		}
		run.Batches = append(run.Batches, fmt.Sprintf("rows %v, padding %d, seed %x, values %.8x", b.Indices, b.Padding, b.Seed(0), sha256.Sum256(b.Columns[0].Bytes())))
	}
	return run
}

func TestLoaderKeepsItsOrderAndResumes(t *testing.T) {
	var runs []loaderRun
	must(json.Unmarshal(get(os.ReadFile(fixture+"loader.json")), &runs))
	for i, c := range loaderCases {
		t.Run(c.name, func(t *testing.T) {
			var state loader.State
			must(json.Unmarshal(runs[i].State, &state))
			same(t, "whether it goes by blocks", state.BlockRows > 1, c.name == "lanes")
			same(t, "the whole epoch", c.record(t).Batches, runs[i].Batches)
			l := c.open(t)
			must(l.Resume(t.Context(), state))
			same(t, "the rest of the epoch", epochOf(t, l).Batches, runs[i].Batches[1:])
		})
	}
}
