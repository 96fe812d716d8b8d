// Command tql queries, imports and streams TensorQL datasets. docs/cli.md is its manual.
package main

import (
	"os"

	"github.com/tensorql/tensorql/cmd/tql/internal/cli"
)

const description = `Query tensor datasets, and stream the results into training.

Examples:

    tql demo                           # make a small dataset to try
    tql "SELECT * WHERE label = 3"     # run a query (see tql query --help)
    tql                                # type queries, or pipe in a script
    tql "DELETE WHERE label = 3"       # each edit is a version (see tql log)
    tql import photos/ -d new.tql      # make a dataset of your own`

func program() cli.Program {
	return cli.Program{Description: description, Commands: []cli.Command{
		{Name: "query", Flags: new(cli.Query), Help: `Run a query, a piped script or the REPL. The word "query" may be left out.`},
		{Name: "import", Flags: new(cli.Import), Help: "Make a dataset of files, or add them to one."},
		{Name: "info", Flags: new(cli.Info), Help: "Describe a dataset."},
		{Name: "load", Flags: new(cli.Load), Help: "Stream a query's rows through the loader, with no model."},
		{Name: "export", Flags: new(cli.Export), Help: "Write a query's result to a new dataset, a folder or a file."},
		{Name: "serve", Flags: new(cli.Serve), Help: "Answer Arrow Flight SQL clients, such as ADBC, pandas, Polars and DuckDB."},
		{Name: "ui", Flags: new(cli.UI), Help: "Serve a web page for looking at datasets."},
		{Name: "demo", Flags: new(cli.Demo), Help: "Write ./demo.tql from a built-in sample, query it and stream the view."},
		{Name: "version", Flags: new(cli.Version), Help: "Print the version, the JPEG decoder and the SIMD level."},
		{Name: "completion", Flags: new(cli.Completion), Help: "Print the script that makes Tab complete tql in a shell."},
		{Name: "complete", Flags: new(cli.Complete), Hidden: true, Help: "Answer that script."},
		{Name: "bridge", Flags: new(cli.Bridge), Hidden: true, Help: "Serve the Python package."},

		{Group: "History", Name: "log", Flags: new(cli.Log), Help: "List the commits, newest first."},
		{Group: "History", Name: "diff", Flags: new(cli.Diff), Help: "Compare two versions."},
		{Group: "History", Name: "branch", Flags: new(cli.Branch), Help: "List the branches, or make or delete one."},
		{Group: "History", Name: "tag", Flags: new(cli.Tag), Help: "List the tags, or make or delete one."},
		{Group: "History", Name: "merge", Flags: new(cli.Merge), Help: "Bring another branch's changes into this one."},
		{Group: "History", Name: "revert", Flags: new(cli.Revert), Help: "Go back to a version's contents, in a new commit."},

		{Group: "Upkeep", Name: "compact", Flags: new(cli.Compact), Help: "Join small segments and purge deleted rows."},
		{Group: "Upkeep", Name: "gc", Flags: new(cli.GC), Help: "Remove the data that no branch, tag or saved view needs."},
		{Group: "Upkeep", Name: "verify", Flags: new(cli.Verify), Help: "Check every stored byte."},
		{Group: "Upkeep", Name: "copy", Flags: new(cli.Copy), Help: "Copy a dataset with all its history."},
		{Group: "Upkeep", Name: "cache", Flags: new(cli.Cache), Help: "Look at, fill or empty the disk cache of remote datasets."},
	}}
}

func main() { os.Exit(program().Main(os.Args[1:])) }
