package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/cmd/tql/internal/demo"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/loader"
)

const demoQuery = "SELECT * WHERE label=3"

// Demo makes a small dataset and shows what can be done with it.
type Demo struct{}

// Help gives an example.
func (*Demo) Help() string {
	return `The sample is 2000 images of ` + demo.Credit + `. With -d it is written elsewhere. Example:

    tql demo && tql "SELECT label, COUNT(*) GROUP BY label"`
}

type demoReport struct {
	Dataset string      `json:"dataset"`
	Created bool        `json:"created"`
	Rows    int64       `json:"rows"`
	Query   string      `json:"query"`
	Matches int64       `json:"matches"`
	Load    epochReport `json:"load"`

	command, table string
}

func (*Demo) whyNoAt() string { return "the demo has one version" }

// Run implements the command.
func (*Demo) Run(ctx context.Context, env *Env) (err error) {
	r := demoReport{Dataset: cmp.Or(env.Dataset, "demo.tql"), Query: demoQuery, command: shellWord(ownName())}
	if r.Created, err = ensureDemo(ctx, *env, r.Dataset); err != nil {
		return err
	}
	if found, _ := new(Env).locate(ctx); found != r.Dataset {
		r.command += " -d " + shellWord(r.Dataset)
	}
	dataset, err := tensorql.Open(ctx, r.Dataset, env.openOptions())
	if err != nil {
		return err
	}
	defer dataset.Close() //nolint:errcheck // only read
	v, err := dataset.Query(ctx, demoQuery)
	if err != nil {
		return err
	}
	var table strings.Builder
	if err := export.Table(ctx, &table, inside.View(v), export.TableOptions{MaxRows: 4}); err != nil {
		return err
	}
	r.Rows, r.Matches, r.table = dataset.Len(), v.Len(), table.String()
	l, err := loader.New(v, loader.Options{BatchSize: 64, Shuffle: true})
	if err != nil {
		return err
	}
	if r.Load, err = runEpoch(ctx, l, 0, func(*loader.Batch) error { return nil }); err != nil {
		return err
	}
	return env.show(r)
}

// ensureDemo writes the demo unless it is there. It replaces nothing.
func ensureDemo(ctx context.Context, env Env, location string) (created bool, err error) {
	if !isDataset(ctx, location, env.storeOptions()) {
		return true, demo.Write(ctx, location, env.storeOptions())
	}
	env.Dataset = location
	return false, env.withDataset(ctx, func(d *tensorql.Dataset) error {
		if v, err := versionOf(ctx, d, d.Version()); err != nil || demo.Is(v) {
			return err
		}
		return fault.New(tensorql.ErrConflict, "%q is not the demo, or has changed since; it is left alone, and tql demo -d PATH writes elsewhere", location)
	})
}

func (r demoReport) String() string {
	verb := "Found"
	if r.Created {
		verb = "Wrote"
	}
	return fmt.Sprintf(`%[1]s %[2]s: %[3]d images of %[4]s.

$ %[5]s "%[6]s"
%[7]s
$ %[5]s load "%[6]s" --shuffle
%[8]s
Try next:
  %[5]s "%[6]s"
  %[5]s "SELECT label, COUNT(*), AVG(image) GROUP BY label"
  %[5]s "SELECT label, AVG(image) AS brightness ORDER BY brightness DESC LIMIT 5"
  %[5]s info
  %[5]s --help
`, verb, export.Printable(r.Dataset), r.Rows, demo.Credit, export.Printable(r.command), r.Query, r.table, r.Load)
}

// ownName spells this program so that a shell in this folder finds it.
func ownName() string {
	self, err := os.Executable()
	if err != nil {
		return os.Args[0]
	}
	if found, err := exec.LookPath("tql"); err == nil && sameFile(found, self) {
		return "tql"
	}
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, self); err == nil && filepath.IsLocal(relative) {
			return "." + string(filepath.Separator) + relative
		}
	}
	return self
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func shellWord(s string) string {
	if strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789_./-") == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
