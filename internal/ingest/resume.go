package ingest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest/source"
	"github.com/tensorql/tensorql/internal/objstore"
)

const (
	notePrefix   = "import/"
	keptFinished = 64 // imports that a dataset remembers
	fileRuns     = 32 // the files are hashed in as many runs, to say where they differ
)

var errMisaligned = cannotResume("the sources no longer divide where the last commit ended")

// checkpoint is an import's note in the dataset. It holds no name or URL, only hashes of them.
type checkpoint struct {
	Format   string            `json:"format"`
	Settings map[string]uint32 `json:"settings,omitempty"` // of the options that shape the rows
	Files    int               `json:"files"`
	Digest   uint64            `json:"digest"`
	Runs     []uint32          `json:"runs,omitempty"`

	Next    int64      `json:"next,omitempty"`
	Rows    int64      `json:"rows"`
	Skipped int64      `json:"skipped,omitempty"`
	Report  reportMark `json:"report,omitzero"`
	Done    bool       `json:"done"`
	Time    int64      `json:"time"`
}

func cannotResume(format string, args ...any) error {
	return fault.New(fault.ErrConflict, "cannot resume: "+format, args...)
}

// noteKey is the same for the same sources, from any working folder and under any signature.
func noteKey(sources []string) string {
	sum := xxh3.New()
	for _, name := range sources {
		if absolute, err := filepath.Abs(name); err == nil && name != "-" && !objstore.IsRemote(name) {
			name = absolute
		}
		_, _ = sum.WriteString(strings.TrimRight(objstore.Redact(name), "/") + "\x00")
	}
	return fmt.Sprintf("%s%016x", notePrefix, sum.Sum64())
}

// checkpoints gives the imports that the dataset remembers, by key.
func (d *destination) checkpoints() map[string]checkpoint {
	all := map[string]checkpoint{}
	if d.dataset == nil {
		return all
	}
	for key, note := range d.dataset.Head().Notes() {
		var c checkpoint
		if strings.HasPrefix(key, notePrefix) && json.Unmarshal([]byte(note), &c) == nil && c.Next >= 0 && c.Report.Bytes >= 0 {
			all[key] = c
		}
	}
	return all
}

// checkDestination refuses, before any source is read, to write where rows would be doubled or are not expected.
func (j *job) checkDestination() error {
	switch earlier, ok := j.dst.checkpoints()[j.key]; {
	case j.dst.dataset == nil || j.options.Resume:
		return nil
	case ok && !earlier.Done:
		return fault.New(fault.ErrConflict, "an import of these sources into %q stopped after %d rows; pass --resume to finish it", j.dst.store, earlier.Rows)
	case !j.options.Append:
		return fault.New(fault.ErrConflict, "there is already a dataset at %q; pass --append to add to it", j.dst.store)
	}
	return nil
}

// start sets the state to that of a new import, or of the one to resume.
func (j *job) start(c choice) (err error) {
	files := c.files
	if len(c.beside) > 0 {
		files = slices.Concat(c.files, c.beside)
	}
	j.state = fingerprint(files)
	j.state.Format = c.Name
	if j.state.Settings, err = j.options.settings(); err != nil || !j.options.Resume || j.dst.dataset == nil {
		return err
	}
	all := j.dst.checkpoints()
	earlier, found := all[j.key]
	unfinished, moved := false, false
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if unfinished = unfinished || !all[key].Done; !found && all[key].Digest == j.state.Digest {
			j.key, earlier, found, moved = key, all[key], true, true
		}
	}
	switch {
	case moved && j.options.Append:
		return cannotResume("an earlier import had files of these names, sizes and times in another place; " +
			"if they have moved, leave out --append, and if these are new, leave out --resume")
	case !found && unfinished:
		return cannotResume("the unfinished import into %q was of other sources; give the same ones, or start another with --append and no --resume", j.dst.store)
	case !found && !j.options.Append:
		return cannotResume("%q was not imported from these sources; pass --append to add them to it", j.dst.store)
	case !found:
		return nil
	}
	if err := earlier.compare(j.state, files); err != nil {
		return err
	}
	head := j.dst.dataset.Head()
	j.state, j.report.EarlierRows, j.report.TotalRows, j.report.Version = earlier, earlier.Rows, head.Rows(), head.ID()
	return nil
}

func fingerprint(files []source.File) checkpoint {
	c := checkpoint{Files: len(files)}
	var line []byte
	for run := range slices.Chunk(files, runLength(files)) {
		for _, f := range run {
			line = append(append(append(line[:0], filepath.Base(f.Source)...), '/'), f.Inner...)
			line = strconv.AppendInt(append(line, 0), f.Size, 10)
			line = strconv.AppendUint(append(line, 0), uint64(f.Stamp), 10)
			c.Digest = xxh3.HashSeed(line, c.Digest)
		}
		c.Runs = append(c.Runs, uint32(c.Digest))
	}
	return c
}

func runLength(files []source.File) int { return (len(files) + fileRuns - 1) / fileRuns }

// settings hashes each option that is set and shapes the rows. Datasets keep these names and hashes, so neither may change.
func (o *Options) settings() (map[string]uint32, error) {
	t, c, hashes := &o.Text, &o.Columns, map[string]uint32{}
	for flag, value := range map[string]any{
		"--class-names": o.ClassNames, "--link": o.Link, "--upright": o.Upright,

		"--delimiter": t.Delimiter, "--encoding": t.Encoding, "--decimal": t.Decimal, "--date-order": t.DateOrder,
		"--skip-rows": t.SkipRows, "--header": t.Header, "--no-header": t.NoHeader, "--no-quotes": t.NoQuotes,
		"--pad-rows": t.PadRows, "--keep-spaces": t.KeepSpaces, "--null": t.Nulls, "--type": t.Types,

		"--label": c.Labels, "--image": c.Images, "--image-root": c.ImageRoot, "--max-pixels": c.MaxPixels, "--max-size": c.MaxBytes,
		"--resize": c.Resize, "--resize-mode": c.ResizeMode, "--quality": c.Quality, "--ignore-robots": c.IgnoreRobots,
	} {
		text, err := json.Marshal(value)
		if err != nil {
			return nil, err
		}
		if !slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, string(text)) {
			hashes[flag] = uint32(xxh3.Hash(text))
		}
	}
	return hashes, nil
}

// compare says how a new run differs from the one that c records.
func (c checkpoint) compare(now checkpoint, files []source.File) error {
	if c.Format != now.Format {
		return cannotResume("the import was of the format %s, and this one is %s", c.Format, now.Format)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(c.Settings)), slices.Sorted(maps.Keys(now.Settings))) {
		if c.Settings[name] != now.Settings[name] {
			return cannotResume("%s is not as it was when the import began", name)
		}
	}
	switch {
	case c.Digest == now.Digest:
		return nil
	case c.Files != now.Files:
		return cannotResume("the sources had %d files when the import began, and now have %d", c.Files, now.Files)
	}
	for i, sum := range now.Runs {
		if n := runLength(files); i < len(c.Runs) && c.Runs[i] != sum {
			which := fmt.Sprintf("%q", files[i*n].Path)
			if n > 1 {
				which = fmt.Sprintf("a file from %s to %q", which, files[min(i*n+n, len(files))-1].Path)
			}
			return cannotResume("%s has another name, size or time of writing than when the import began", which)
		}
	}
	return cannotResume("the import has finished, and its sources have changed since")
}

// record notes the state for the next commit, and forgets the oldest finished imports.
func (j *job) record() error {
	w, state := j.dst.writer, j.state
	if state.Time = time.Now().UnixMilli(); state.Done {
		state.Runs, state.Next, state.Report = nil, 0, reportMark{}
	}
	note, err := json.Marshal(state)
	if err != nil {
		return err
	}
	all := j.dst.checkpoints()
	maps.DeleteFunc(all, func(key string, c checkpoint) bool { return !c.Done || key == j.key })
	newest := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Compare(all[b].Time, all[a].Time) })
	for _, key := range newest[min(len(newest), keptFinished-1):] {
		w.SetNote(key, "")
	}
	w.SetNote(j.key, string(note))
	if j.options.Resume || j.options.CommitRows > 0 || j.options.CommitInterval > 0 {
		w.Guard(j.key, fault.New(fault.ErrConflict, "another run of this import is writing to %q", j.dst.store))
	}
	return nil
}
