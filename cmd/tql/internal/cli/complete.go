package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/objstore"
)

// Complete says what can stand in the place of a line's last word. A flag or an argument offers its [Values], and by
// the tag "offer" either paths, or some of: branches, tags and HEAD.
type Complete struct {
	Line string `arg:"" help:"The command line as it was typed, up to the cursor."`
}

// Run implements the command.
func (c *Complete) Run(ctx context.Context, env *Env) error {
	at := placeAfter(env.program.Model(), splitLine(c.Line))
	if at.value != nil && at.value.Tag.Get("offer") == "paths" {
		_, err := io.WriteString(env.out, "paths\n")
		return err
	}
	answer := "words\n"
	for _, o := range at.offers(ctx) {
		if strings.HasPrefix(o.word, at.begun) && !strings.ContainsFunc(o.word, needsQuotes) {
			meaning, _, _ := strings.Cut(o.meaning, ". ")
			answer += fmt.Sprintf("%s\t%s\n", o.word, strings.TrimSuffix(meaning, "."))
		}
	}
	_, err := io.WriteString(env.out, answer)
	return err
}

// needsQuotes keeps out a name that some shell, in some state of quoting, would not take as text.
func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./+-", r)
}

// splitLine cuts a line into words without their quotes, and expands nothing. The last word may be empty.
func splitLine(line string) (words []string) {
	var word []byte
	var quote byte
	begun := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(line):
			if i++; line[i] != '\n' {
				word, begun = append(word, line[i]), true
			}
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote, begun = c, true
		case quote != 0 || c != ' ' && c != '\t' && c != '\n':
			word, begun = append(word, c), true
		case begun:
			words, word, begun = append(words, string(word)), nil, false
		}
	}
	return append(words, string(word))
}

// place is where a line's last word stands.
type place struct {
	command *kong.Node
	value   *kong.Value // the flag's value or the argument that the word is, if any
	begun   string      // the word, without its --flag=
	isFlag  bool
	dataset string
}

func placeAfter(root *kong.Node, words []string) place {
	for len(words) > 1 && strings.Contains(words[0], "=") { // variables
		words = words[1:]
	}
	at, arguments, flags := place{command: root}, 0, true
	var pending *kong.Flag
	for i := 1; i < len(words); i++ {
		word := words[i]
		if pending == nil && flags && strings.HasPrefix(word, "-") {
			name, value, valued := strings.Cut(word, "=")
			pending = flagNamed(at.flags(), name)
			if !valued || pending == nil {
				if pending != nil && pending.IsBool() {
					pending = nil
				}
				at.begun, at.isFlag, at.value, flags = word, true, nil, word != "--"
				continue
			}
			word = value
		}
		at.begun, at.isFlag, at.value = word, false, nil
		child := slices.IndexFunc(at.command.Children, func(c *kong.Node) bool { return c.Name == word })
		switch positional := at.command.Positional; {
		case pending != nil:
			if at.value = pending.Value; pending.Name == "dataset" {
				at.dataset = word
			}
			pending = nil
		case at.command.Children != nil && (i == len(words)-1 || word == "help"):
		case child >= 0:
			at.command = at.command.Children[child]
		case at.command.DefaultCmd != nil:
			at.command, arguments = at.command.DefaultCmd, 1
		case arguments < len(positional):
			if at.value = positional[arguments]; !at.value.IsCumulative() {
				arguments++
			}
		}
	}
	return at
}

func (at place) flags() []*kong.Flag {
	if at.command.DefaultCmd != nil {
		return Flags(at.command.DefaultCmd)
	}
	return Flags(at.command)
}

type offer struct{ word, meaning string }

func (at place) offers(ctx context.Context) (offers []offer) {
	switch {
	case at.isFlag:
		for _, f := range at.flags() {
			offers = append(offers, offer{"--" + f.Name, f.Help})
		}
	case at.value != nil:
		for _, value := range Values(at.value) {
			offers = append(offers, offer{value, ""})
		}
		if kinds := at.value.Tag.Get("offer"); kinds != "" {
			offers = append(offers, refsOf(ctx, at.dataset, kinds)...)
		}
	default:
		for _, c := range at.command.Children {
			if !c.Hidden {
				offers = append(offers, offer{c.Name, c.Help})
			}
		}
	}
	return offers
}

// Values lists the words that a flag or an argument takes. Those in the tag "values" are left to the library to check.
func Values(v *kong.Value) []string {
	return strings.FieldsFunc(v.Enum+v.Tag.Get("values"), func(r rune) bool { return r == ',' })
}

// refsOf lists what it can find. It leaves a remote dataset alone, so that Tab never waits for a network.
func refsOf(ctx context.Context, dataset, kinds string) (offers []offer) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dataset, "~/") {
		dataset = home + dataset[1:]
	}
	location, err := (&Env{globals: globals{Dataset: dataset}}).locate(ctx)
	if err != nil || objstore.IsRemote(location) {
		return nil
	}
	d, err := tensorql.Open(ctx, location)
	if err != nil {
		return nil
	}
	defer d.Close() //nolint:errcheck // only read
	add := func(meaning string, list func(context.Context) ([]tensorql.Ref, error)) {
		refs, _ := list(ctx)
		for _, ref := range refs {
			offers = append(offers, offer{ref.Name, meaning})
		}
	}
	for kind := range strings.SplitSeq(kinds, ",") {
		switch kind {
		case "branches":
			add("A branch", d.Branches)
		case "tags":
			add("A tag", d.Tags)
		case "HEAD":
			offers = append(offers, offer{kind, "The current version"})
		}
	}
	return offers
}
