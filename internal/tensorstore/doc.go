// Package tensorstore is TensorQL's storage: immutable versions of typed columns, and the commits that add them.
// It serves the engine; programs should use the root package. docs/format.md specifies the bytes.
//
// A [Dataset] is a log of commits. Each names a [Version], which is a schema and a tree of segments.
// In a segment each [Column] has a two-level table of pages, which lie in chunk objects.
//
// Datasets, versions and columns are safe for concurrent use; a [Writer] is not. Vectors that a column
// returns may lie in mapped files: read them, and let go of them, inside [Use].
package tensorstore
