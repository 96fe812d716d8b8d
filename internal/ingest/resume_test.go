package ingest_test

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/importtest"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// album is a zip of images in three batches. Each hundredth is damaged.
func album(t *testing.T) (path string, sound, damaged []string) {
	var members []member
	picture := importtest.GreyPNG(t, 1)
	for i := range 520 {
		m := member{Name: fmt.Sprintf("c%d/%03d.png", i/200, i), Data: picture}
		if i%100 == 0 {
			m.Data, damaged = picture[:20], append(damaged, m.Name)
		} else {
			sound = append(sound, m.Name)
		}
		members = append(members, m)
	}
	return importtest.Write(t, t.TempDir(), "album.zip", importtest.Zip(t, members...)), sound, damaged
}

func pathsIn(t *testing.T, store objstore.Store) []string {
	d, err := tensorstore.Open(t.Context(), store, tensorstore.Options{})
	importtest.Check(t, err)
	defer importer.Close(d)
	v, err := d.Head().Columns()[2].Read(t.Context(), column.Range(0, d.Head().Rows()), column.Values, nil)
	importtest.Check(t, err)
	return v.Clone().Strs
}

func reported(t *testing.T, report, root string) (paths []string) {
	records, err := csv.NewReader(strings.NewReader(string(importtest.ReadFile(t, report)))).ReadAll()
	importtest.Check(t, err)
	for _, r := range records[1:] {
		paths = append(paths, strings.TrimPrefix(r[0], root+"/"))
	}
	return paths
}

// From each call on the store is dead, as after a kill. The call itself has either no effect, or one of which the writer never hears.
func TestResumeAfterAFailureAtEachCall(t *testing.T) {
	source, sound, damaged := album(t)
	o := ingest.Options{CommitRows: 1, Resume: true, SkipErrors: true, ReportFile: filepath.Join(t.TempDir(), "skipped.csv")}
	dead, earlier := errors.New("dead"), map[int64]bool{}
	for _, lands := range []bool{false, true} {
		for fatal, finished := int64(1), false; !finished; fatal++ {
			store := objstore.NewMemory()
			var calls atomic.Int64
			count := func(_, _ string) error {
				if calls.Add(1) >= fatal {
					return dead
				}
				return nil
			}
			if store.Before = count; lands {
				store.After, store.Before = count, func(_, _ string) error {
					if calls.Load() >= fatal {
						return dead
					}
					return nil
				}
			}
			first, _ := ingest.ImportInto(t.Context(), store, []string{source}, o)
			finished, store = calls.Load() < fatal, store.Crashed()

			r, err := ingest.ImportInto(t.Context(), store, []string{source}, o)
			importtest.Check(t, err)
			earlier[r.EarlierRows] = true
			if r.EarlierRows < first.Rows || r.EarlierRows+r.Rows != int64(len(sound)) || r.SkipCount != int64(len(damaged)) {
				t.Fatalf("after call %d failed the reports are %+v and %+v", fatal, first, r)
			}
			if got := pathsIn(t, store); !slices.Equal(got, sound) {
				t.Fatalf("after call %d failed the rows are %q", fatal, got)
			}
			if got := reported(t, o.ReportFile, source); !slices.Equal(got, damaged) {
				t.Fatalf("after call %d failed the report has %q", fatal, got)
			}
		}
	}
	if len(earlier) != 4 {
		t.Errorf("resumed only after these numbers of rows: %v", earlier)
	}
}

// interrupt stops an import just after its first commit.
func interrupt(t *testing.T, path string, o ingest.Options, sources ...string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var first int64
	o.CommitInterval, o.Progress = time.Nanosecond, func(rows int64, _ float64) {
		if first > 0 && rows > first {
			cancel()
		}
		first = rows
	}
	if r, err := ingest.Import(ctx, path, sources, o); !errors.Is(err, context.Canceled) || r.Commits == 0 {
		t.Fatalf("got %+v and %v", r, err)
	}
}

func TestResumeEachKindOfArray(t *testing.T) {
	const rows = 2*importer.BatchRows + 5
	values := make([]byte, rows)
	for i := range values {
		values[i] = byte(i % 251)
	}
	root, npy := t.TempDir(), importtest.NPY("|u1", fmt.Sprintf("(%d,)", rows), values...)
	fortran := strings.Replace(string(importtest.NPY("|u1", fmt.Sprintf("(%d, 2)", rows), slices.Concat(values, values)...)), "False", "True ", 1)
	importtest.Write(t, root, "idx/train-images-idx3-ubyte", importtest.IDX(0x08, []uint32{9, 1, 1}, values[:9]))
	importtest.Write(t, root, "idx/t10k-images-idx3-ubyte", importtest.IDX(0x08, []uint32{rows, 1, 1}, values))
	importtest.Write(t, root, "npy/a.npy", npy)
	importtest.Write(t, root, "npy/b.npy.gz", importtest.Gzip(t, npy))
	importtest.Write(t, root, "npy/c.npz", importtest.Zip(t, member{Name: "c.npy", Data: npy}, member{Name: "d.npy", Data: npy}))
	importtest.Write(t, root, "npy/e.npy", []byte(fortran))
	for _, folder := range []string{"idx", "npy"} {
		source, path := filepath.Join(root, folder), filepath.Join(t.TempDir(), "out.tql")
		interrupt(t, path, plain, source)
		got, want := importtest.Into(t, path, ingest.Options{Resume: true}, source), importtest.New(t, plain, source)
		for i, v := range want.Vectors {
			if !slices.Equal(v.Flat().Data, got.Vectors[i].Flat().Data) || !slices.Equal(v.Strs, got.Vectors[i].Strs) {
				t.Errorf("%s: resuming changes %s", folder, want.Fields[i].Name)
			}
		}
	}
}

func TestResumeRefusals(t *testing.T) {
	source, sound, _ := album(t)
	path, other := filepath.Join(t.TempDir(), "out.tql"), importtest.Tree(t, "c0/1.png")
	resume := ingest.Options{Resume: true, SkipErrors: true}
	refuse := func(o ingest.Options, source string, want ...string) {
		t.Helper()
		_, err := ingest.Import(t.Context(), path, []string{source}, o)
		importtest.WantError(t, err, want...)
		importtest.WantKind(t, err, fault.ErrConflict)
	}
	interrupt(t, path, resume, source)
	refuse(ingest.Options{Append: true}, source, "stopped after 253 rows", "--resume")
	refuse(ingest.Options{Resume: true, Upright: true}, source, "--upright is not as it was")
	refuse(ingest.Options{Resume: true, Append: true}, other, "of other sources")

	info, err := os.Stat(source)
	importtest.Check(t, err)
	importtest.Check(t, os.Chtimes(source, time.Time{}, info.ModTime().Add(time.Second)))
	refuse(resume, source, "c0/000.png", "time of writing")
	importtest.Check(t, os.Chtimes(source, time.Time{}, info.ModTime()))

	importtest.Into(t, path, ingest.Options{Append: true}, other)
	moved := filepath.Join(t.TempDir(), "album.zip")
	importtest.Check(t, os.Rename(source, moved))
	refuse(ingest.Options{Resume: true, Append: true}, moved, "if they have moved, leave out --append")
	resume.ReportFile = filepath.Join(t.TempDir(), "late.jsonl")
	d := importtest.Into(t, path, resume, moved)
	d.WantWarning(t, "lacks the 3 that were skipped then")
	d.Want(t, "path", strings.Join(slices.Insert(sound, 253, "c0/1.png"), ","))

	if again := importtest.Into(t, path, ingest.Options{Resume: true, Append: true}, other); again.Commits != 0 || again.Version != d.Version {
		t.Errorf("a finished import ran again: %+v", again.Report)
	}
	importtest.Write(t, other, "c0/2.png", importtest.GreyPNG(t, 1))
	refuse(resume, other, "had 1 files", "now have 2")
	refuse(resume, importtest.Tree(t, "c0/3.png"), "pass --append")
}

func TestTwoRunsDoNotBothResume(t *testing.T) {
	source, sound, _ := album(t)
	path, o := filepath.Join(t.TempDir(), "out.tql"), ingest.Options{Resume: true, SkipErrors: true}
	interrupt(t, path, o, source)
	slow := o
	slow.Progress = func(int64, float64) { importtest.Into(t, path, o, source) }
	_, err := ingest.Import(t.Context(), path, []string{source}, slow)
	importtest.WantError(t, err, "another run of this import")
	importtest.Into(t, path, o, source).Want(t, "path", strings.Join(sound, ","))
}

func TestManySkips(t *testing.T) {
	members := images(t, "sound.png")
	for i := range 300 {
		members = append(members, member{Name: fmt.Sprintf("%d.png", i), Data: []byte("<html>")})
	}
	t.Chdir(t.TempDir())
	importtest.Write(t, "", "=a/a.zip", importtest.Zip(t, members...))
	for report, start := range map[string]string{"=a/r.csv": "path,reason\n'=a/a.zip/0.png,", "=a/r.jsonl": `{"path":"=a/a.zip/0.png","reason":"`} {
		for range 2 { // the report is no source, and is replaced
			d := importtest.New(t, ingest.Options{SkipErrors: true, ReportFile: report}, "=a")
			text := string(importtest.ReadFile(t, report))
			if d.SkipCount != 300 || len(d.Skipped) != 100 || len(d.SkipCauses) != 1 || !strings.HasPrefix(text, start) || strings.Count(text, ".png") != 300 {
				t.Errorf("%d skips for %v, and the report %.200q", d.SkipCount, d.SkipCauses, text)
			}
		}
		importtest.Check(t, os.Remove(report))
	}
	_ = importtest.Refuse(t, ingest.Options{ReportFile: "=a/a.zip"}, []string{"=a"}, "is not an import's report")
}
