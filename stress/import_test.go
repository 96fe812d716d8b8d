package stress

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql"
)

func picture(side int) []byte {
	noise := image.NewGray(image.Rect(0, 0, side, side))
	get(rand.NewChaCha8([32]byte{}).Read(noise.Pix))
	var file bytes.Buffer
	must(png.Encode(&file, noise))
	return file.Bytes()
}

func writeFile(path string, fill func(w io.Writer)) {
	must(os.MkdirAll(filepath.Dir(path), 0o777))
	f := get(os.Create(path))
	w := bufio.NewWriterSize(f, 1<<20)
	fill(w)
	must(w.Flush())
	must(f.Close())
}

func writeTar(path string, members int, member func(i int) (name string, data []byte)) {
	writeFile(path, func(out io.Writer) {
		w := tar.NewWriter(out)
		for i := range members {
			name, data := member(i)
			must(w.WriteHeader(&tar.Header{Name: name, Size: int64(len(data))}))
			get(w.Write(data))
		}
		must(w.Close())
	})
}

// importAndResume prints a line for each batch.
func importAndResume(ctx context.Context, dir string, _ int) {
	get(tensorql.Import(ctx, filepath.Join(dir, "out.tql"), []string{filepath.Join(dir, "in")}, tensorql.ImportOptions{
		CommitRows: 1, Resume: true, SkipErrors: true, ReportFile: filepath.Join(dir, "skipped.jsonl"),
		Progress: func(rows int64, _ float64) {
			if rows > 0 {
				fmt.Println(rows)
			}
		},
	}))
}

func TestImportKilledAndResumed(t *testing.T) {
	if !*stress {
		t.Skip("make stress runs it")
	}
	const damagedEvery = 97
	small, large := picture(2), picture(128)
	imageFor := func(i int, data []byte) []byte {
		if i%damagedEvery == 0 {
			return data[:30]
		}
		return data
	}
	for name, c := range map[string]struct {
		rows   int
		number string // of a row, in TQL
		write  func(dir string, rows int)
	}{
		"imagefolder": {8000, "CAST(SUBSTR(path, 3, 7) AS int64)", func(dir string, rows int) {
			writeTar(filepath.Join(dir, "a.tar"), rows, func(i int) (string, []byte) { return fmt.Sprintf("%07d/a.png", i), imageFor(i, small) })
		}},
		"webdataset": {6000, "CAST(key AS int64)", func(dir string, rows int) {
			for first := 0; first < rows; first += 2000 {
				writeTar(filepath.Join(dir, fmt.Sprint(first, ".tar")), 4000, func(i int) (string, []byte) {
					if i%2 == 1 {
						return fmt.Sprint(first+i/2, ".cls"), []byte("1")
					}
					return fmt.Sprint(first+i/2, ".png"), imageFor(first+i/2, large)
				})
			}
		}},
		"csv": {1_500_000, "n", func(dir string, rows int) {
			writeFile(filepath.Join(dir, "a.csv"), func(w io.Writer) {
				get(fmt.Fprintln(w, "n,text"))
				for i := range rows {
					if get(fmt.Fprint(w, i, ",some words to fill the line")); i%damagedEvery == 0 {
						get(fmt.Fprint(w, ",torn"))
					}
					get(fmt.Fprintln(w))
				}
			})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			c.write(filepath.Join(dir, "in"), c.rows)
			kills := killUntilDone(t, dir)
			d := get(tensorql.Open(t.Context(), filepath.Join(dir, "out.tql")))
			defer func() { must(d.Close()) }()
			// Row r is the source's r-th sound one.
			wrong := get(d.Query(t.Context(), "SELECT * WHERE "+c.number+" != ROW_NUMBER() + ROW_NUMBER() // ? + 1", damagedEvery-1)).Len()
			damaged, listed := (c.rows+damagedEvery-1)/damagedEvery, strings.Count(string(get(os.ReadFile(filepath.Join(dir, "skipped.jsonl")))), "\n")
			if t.Logf("%d kills", kills); kills < 3 || wrong > 0 || d.Len() != int64(c.rows-damaged) || listed != damaged {
				t.Errorf("%d rows, of which %d are out of place; the report lists %d of %d", d.Len(), wrong, listed, damaged)
			}
		})
	}
}

// killUntilDone aims at the time from one batch to the next, in which there is a commit.
func killUntilDone(t *testing.T, dir string) (kills int) {
	for rng := rand.New(rand.NewPCG(1, 2)); ; kills++ {
		c := start(t, "import", dir, 0)
		c.lines.Scan()
		began := time.Now()
		if c.lines.Scan() {
			time.Sleep(time.Duration(1.5 * rng.Float64() * float64(time.Since(began))))
			_ = c.Process.Kill() // it may have finished
		}
		if _, err := c.finish(); c.ProcessState.Exited() {
			must(err)
			return kills
		}
	}
}

// peakHeap is the most that the heap holds during f, garbage included.
func peakHeap(f func()) (peak uint64) {
	runtime.GC()
	sample, done := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	for {
		metrics.Read(sample)
		peak = max(peak, sample[0].Value.Uint64())
		select {
		case <-done:
			return peak
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// It needs 20 GB in the temporary folder.
func TestImportMemory(t *testing.T) {
	if !*stress {
		t.Skip("make stress runs it")
	}
	photo, dot := picture(316), picture(1)
	for name, c := range map[string]struct {
		rows  int
		write func(path string, rows int)
	}{
		"10 GB of npy": {2_500_000, func(path string, rows int) {
			header := fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-118s", fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, 1000)}", rows))
			must(os.WriteFile(path, []byte(header), 0o666))
			must(os.Truncate(path, int64(len(header))+int64(rows)*4000))
		}},
		"10 GB of webdataset": {100_000, func(path string, rows int) {
			writeTar(path, 2*rows, func(i int) (string, []byte) {
				if i%2 == 1 {
					return fmt.Sprint(i/2, ".txt"), []byte("a caption")
				}
				return fmt.Sprint(i/2, ".png"), photo
			})
		}},
		"a million files": {1_000_000, func(path string, rows int) {
			writeTar(path, rows, func(i int) (string, []byte) { return fmt.Sprintf("train/n%08d/%08d.png", i%1000, i), dot })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			const source = "in" // the list of files grows with the length of their paths
			t.Chdir(t.TempDir())
			c.write(source, c.rows)
			var report tensorql.ImportResult
			peak := peakHeap(func() {
				report = get(tensorql.Import(t.Context(), filepath.Join(t.TempDir(), "out.tql"), []string{source}, tensorql.ImportOptions{}))
			})
			if t.Logf("%d bytes of %s: the heap peaks at %d MB", get(os.Stat(source)).Size(), report.Format, peak/1e6); peak > 512e6 || report.Rows != int64(c.rows) {
				t.Errorf("imported %d rows", report.Rows)
			}
		})
	}
}
