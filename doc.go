// Package tensorql is an embedded query engine over tensor datasets.
//
// A [Dataset] is a table whose columns are tensors: images, arrays, text, embeddings or plain numbers.
// A [Writer] appends rows to it, and each commit makes a new version. A query gives a [View], which says which rows
// of which version match and holds no sample. Read a view by row, by column or as Arrow, query it again,
// or stream it into training with the loader package.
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
// A number is converted to the tensor's dtype if it fits: a float may be rounded, but is never made an integer.
package tensorql
