// Package column is the in-memory form of data, shared by storage, functions, operators and the loader.
//
// A [Vector] holds the values of one column for a batch of rows, and a [Type] says what they mean.
// A vector is not changed once it has been handed on, so vectors freely share memory, also with mapped files.
package column
