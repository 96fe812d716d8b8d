package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/suggest"
)

// parse is kong's, except that a mistyped command is not taken for a query.
func (p Program) parse(g *globals, args []string) (*kong.Context, error) {
	named := func(name string) []Command {
		return slices.DeleteFunc(slices.Clone(p.Commands), func(c Command) bool { return c.Name != name })
	}
	word, at := firstWord(p.parser(g, nil).Model.Flags, args)
	commands := named(word)
	known := len(commands) > 0
	switch {
	case known:
	case word == "--version":
		args, commands = []string{"version"}, named("version")
	case word == "help":
		args, commands = append(slices.Delete(slices.Clone(args), at, at+1), "--help"), p.Commands
	case strings.HasPrefix(word, "-"):
		commands = p.Commands
	case isMistypedCommand(word):
		return nil, p.unknownCommand(word)
	default:
		commands = named(defaultCommand)
	}
	command, err := p.parser(g, commands).Parse(shieldComments(args))
	if err != nil {
		return nil, hinted{usage("%w", err), []string{hintFor(err, word, known)}}
	}
	return command, nil
}

func (p Program) unknownCommand(word string) error {
	var names []string
	for _, c := range p.Commands {
		if !c.Hidden {
			names = append(names, c.Name)
		}
	}
	hint := suggest.Near(word, names)
	if _, err := os.Stat(word); objstore.IsRemote(word) || err == nil && hint == "" {
		return usage("%q is not a command or a query; name a dataset with -d, and pipe in a script with <", objstore.Redact(word))
	}
	return usage("unknown command %q; %s", word, cmp.Or(hint, "the commands are "+strings.Join(names, ", ")+", and a query goes in quotes"))
}

// hintFor advises on a call that kong refused, by its first word and whether that is a command.
func hintFor(err error, word string, known bool) string {
	hint := "tql query --help lists the flags"
	if known {
		hint = "tql " + word + " --help lists the flags"
	}
	if strings.HasPrefix(err.Error(), "unexpected argument") {
		switch {
		case word == "demo":
			hint = "name the dataset with -d, as in: tql demo -d my.tql"
		case word == "log":
			hint = "name the dataset with -d and the version with --at, as in: tql log -d my.tql --at main"
		case word == "branch" || word == "tag":
			hint = "name the version with --at, as in: tql " + word + " NAME --at HEAD~1"
		case word == "copy":
			hint = "name the source with -d, as in: tql copy -d my.tql TARGET"
		case word == "cache":
			hint = `the commands are tql cache info, tql cache warm "QUERY" and tql cache clear`
		case !known || word == "query" || word == "load" || word == "export":
			hint = `put the whole query in quotes, as in: tql "SELECT * WHERE label = 3"`
		}
	}
	return hint
}

// shieldComments puts a blank before a query that starts with a -- comment, which would be taken for a flag.
func shieldComments(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "--" {
			break
		}
		head, _, lines := strings.Cut(arg, "\n")
		name, _, valued := strings.Cut(head, "=")
		flag := valued && !strings.ContainsAny(name, " \t") && strings.Trim(name, "-") != ""
		if lines && strings.HasPrefix(head, "--") && !flag && (i == 0 || !slices.Contains([]string{"--param", "-m", "--message"}, args[i-1])) {
			args[i] = " " + arg
		}
	}
	return args
}

// firstWord returns the argument that follows the global flags, and its index.
func firstWord(globals []*kong.Flag, args []string) (string, int) {
	for i := 0; i < len(args); i++ {
		name, _, valued := strings.Cut(args[i], "=")
		f := flagNamed(globals, name)
		if f == nil || f.Name == "help" {
			return args[i], i
		}
		if !valued && !f.IsBool() {
			i++
		}
	}
	return "", 0
}

// flagNamed finds a flag by its long or short spelling, or returns nil.
func flagNamed(flags []*kong.Flag, name string) *kong.Flag {
	for _, f := range flags {
		if name == "--"+f.Name || name == "-"+string(f.Short) {
			return f
		}
	}
	return nil
}

// isMistypedCommand reports whether an argument is a lone word that starts no statement.
func isMistypedCommand(word string) bool {
	keywords := []string{"SELECT", "WITH", "EXPLAIN", "DESCRIBE", "SHOW", "INSERT", "DELETE", "UPDATE", "ALTER", "CREATE", "DROP"}
	return word != "" && word[0] != '-' && !strings.ContainsAny(word, " \t\r\n*(;'\"[?") && !slices.Contains(keywords, strings.ToUpper(word))
}
