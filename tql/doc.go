// Package tql has what a program needs to write queries and to show their mistakes.
//
// Pass values as parameters where you can. [QuoteName] and [QuoteString] are for what a parameter cannot stand for, such as a column.
// A query that is at fault gives an [*Error], which errors.As finds.
package tql
