// Command tql queries, imports and streams TensorQL datasets. docs/cli.md is its manual.
package main

import (
	"os"

	"github.com/alecthomas/kong"

	"github.com/tensorql/tensorql/cmd/tql/internal/cli"
)

const description = `Query tensor datasets, and stream the results into training.

Examples:

    tql demo                           make a small dataset to try
    tql "SELECT * WHERE label = 3"     run a query (see tql query --help)
    tql                                type queries, or pipe in a script
    tql import photos/ -d photos.tql   make a dataset of your own`

type commands struct {
	cli.Globals

	Query   cli.Query   `cmd:"" default:"withargs" help:"Run a query, a piped script or the REPL. The word \"query\" may be left out."`
	Import  cli.Import  `cmd:"" help:"Make a dataset of files, or add them to one."`
	Info    cli.Info    `cmd:"" help:"Describe a dataset."`
	Load    cli.Load    `cmd:"" help:"Stream a query's rows through the loader, with no model."`
	Demo    cli.Demo    `cmd:"" help:"Write ./demo.tql from a built-in sample, query it and stream the view."`
	Version cli.Version `cmd:"" help:"Print the version, the JPEG decoder and the SIMD level."`
}

func main() {
	var c commands
	parser := kong.Must(&c, kong.Name("tql"), kong.Description(description), cli.ExactStrings(),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}))
	os.Exit(cli.Main(parser, &c.Globals, os.Args[1:]))
}
