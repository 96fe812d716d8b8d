package cli

import (
	"reflect"

	"github.com/alecthomas/kong"
)

// defaultCommand is the one whose name may be left out.
const defaultCommand = "query"

// Program is all of tql.
type Program struct {
	Description string
	Commands    []Command
}

// Command is one of a program's.
type Command struct {
	Group, Name, Help string
	Hidden            bool
	Flags             any // a pointer to one of this package's structs
}

// Model describes the program's commands and flags.
func (p Program) Model() *kong.Node { return p.parser(new(globals), p.Commands).Model.Node }

// parser knows only the commands that it is given. Reading the tags of all takes longer than many a query.
func (p Program) parser(g *globals, commands []Command) *kong.Kong {
	options := []kong.Option{
		kong.Name("tql"), kong.Bind(g), kong.Description(p.Description), kong.KindMapper(reflect.String, kong.MapperFunc(exactString)),
		kong.Help(printHelp), kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
	}
	for _, c := range commands {
		var tags []string
		if c.Name == defaultCommand {
			tags = []string{`default:"withargs"`}
		} else if c.Hidden {
			tags = []string{`hidden:""`}
		}
		options = append(options, kong.DynamicCommand(c.Name, c.Help, c.Group, c.Flags, tags...))
	}
	return kong.Must(g, options...)
}

// exactString keeps the bytes of an argument, where kong would replace those that are not UTF-8, as in old file names.
func exactString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	target.SetString(token.String())
	return err
}

// whyNoAt says why a command refuses --at, or returns "" if it takes it.
func whyNoAt(command *kong.Node) string {
	if command != nil {
		if c, ok := command.Target.Addr().Interface().(interface{ whyNoAt() string }); ok {
			return c.whyNoAt()
		}
	}
	return ""
}

// Flags lists those that a command takes, with the global ones.
func Flags(command *kong.Node) (flags []*kong.Flag) {
	for n := command; n != nil; n = n.Parent {
		for _, f := range n.Flags {
			if f.Name != "at" || whyNoAt(command) == "" {
				flags = append(flags, f)
			}
		}
	}
	return flags
}

// printHelp is kong's, without --at for the commands that refuse it.
func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	for _, f := range ctx.Model.Flags {
		f.Hidden = f.Name == "at" && whyNoAt(ctx.Selected()) != ""
	}
	return kong.DefaultHelpPrinter(options, ctx)
}
