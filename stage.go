package tensorql

import (
	"fmt"

	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Staged stands for work that is durable in a dataset's storage but in none of its versions. It is a few hundred checksummed bytes
// for each segment, which hold no sample and no credential, and can travel by any means. What is never committed is removed by gc.
type Staged []byte

// Schema returns the tensors that the writer had, with the class names that the dataset lacked.
func (s Staged) Schema() ([]Tensor, error) {
	fields, err := tensorstore.StagedSchema(s)
	if err != nil {
		return nil, fmt.Errorf("staged write: %w", err)
	}
	return tensorsOf(fields), nil
}

// Stage ends the writer without a commit, and returns its work for another writer to [Writer.Include], in this or another process.
// Appended rows, added tensors and new values can be staged. After any other edit it is refused, and the writer can go on.
func (w *Writer) Stage() (Staged, error) {
	if w.busy {
		return nil, errBusy
	}
	return w.store.Stage()
}

// Include takes staged work into the transaction, in order, without copying samples. Class names are matched by name.
//
// A Staged enters a branch once: one that the transaction or its history already has is passed over. No failure here or in Commit
// removes what was staged. So after any error, also one that leaves a commit's outcome unknown, Refresh and include all of them again.
//
// Give all the values for a tensor in one call. Those that share a segment with an earlier call's have to be copied.
func (w *Writer) Include(staged ...Staged) error {
	encoded := make([][]byte, len(staged))
	for i, s := range staged {
		encoded[i] = s
	}
	return withConflicts(w.edit(func() error { return w.store.Include(encoded...) }))
}
