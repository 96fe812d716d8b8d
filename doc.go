// Package tensorql is an embedded query engine over tensor datasets.
//
// A [Dataset] is a table whose columns are tensors: images, arrays, text, embeddings or plain numbers.
// A [Writer] is a transaction on it, and each commit makes a new version. A query gives a [View], which says which rows
// of which version match and holds no sample. Read a view by row, by column or as Arrow, query it again,
// or stream it into training with the loader package.
//
// # Versions
//
// INSERT, UPDATE, DELETE and ALTER run as any query does: through [Dataset.Query] each is a commit, and through [Writer.Query]
// they add up to one. [Writer.SetColumn] stores what a program has computed for a view's rows. [View.Save] pins a view
// under a name, and [View.Export] makes a dataset or a file of it.
//
// A ref names a version: a branch, a tag, a commit id or its first four or more digits, or HEAD for where the dataset stands.
// With ~N after it, it is N commits earlier. An empty ref is HEAD. Old versions stay readable until [Dataset.GC] expires them.
//
// Where a function takes options, they can be left out, and their zero value gives the defaults. Of several, the last counts.
// Structs may gain fields, so write their literals with field names.
//
// # Lifetime and concurrency
//
// Datasets and views are safe for concurrent use; a writer is not. A view never changes, whatever is committed later.
// It is usable until its dataset is closed, and then fails with [ErrClosed]. Values that a view returns belong to
// the caller, and a writer keeps none of the memory that it is given.
//
// # Go values
//
//	bool, intN, uintN, floatN   bool, intN, uintN, floatN (float16 and bfloat16 read as float32)
//	text, bytes, json           string, []byte, json.RawMessage
//	timestamp                   time.Time
//	a sample with axes          Array; slices and Go arrays, also nested ones, are accepted too
//	a class label               its id; its name is accepted too
//	an encoded image            written as the file's []byte, read as an Array of pixels
//	NULL                        nil
//
// A number is converted to the tensor's dtype if it fits: a float may be rounded, but is never made an integer,
// and an integer is never rounded. A time is cut to the tensor's unit.
package tensorql
