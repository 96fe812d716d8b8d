package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/tensorql/tensorql/internal/fault"
)

const maxLinkHops = 8

// archive is a zip or a tar as a volume. Nothing is written under its members' names.
type archive struct {
	set     *Set
	root    string
	file    io.ReaderAt
	stamp   uint32
	members []member    // sorted by name, once it is open
	zipped  []*zip.File // nil for a tar
	copies  copies
}

type member struct {
	name         string
	offset, size int64 // in a zip, the offset is an index of zipped
}

// IsArchive reports whether a file's first bytes, decompressed, are those of a zip or a tar.
func IsArchive(head []byte) bool {
	return isZip(head) || len(head) > 262 && string(head[257:262]) == "ustar"
}

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

// openArchive reads and checks the list of an archive's members.
func (f File) openArchive(ctx context.Context) (*place, error) {
	f, err := f.Unpacked(ctx)
	if err != nil {
		return nil, err
	}
	r, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	at := f.place()
	at.set.mu.Lock()
	at.set.archives = append(at.set.archives, r)
	at.set.mu.Unlock()

	a := &archive{set: at.set, root: f.Path + "/", file: r, stamp: f.Stamp}
	read, head, links := a.readTar, make([]byte, 4), map[string]string{}
	if _, err := r.ReadAt(head, 0); ignoreEOF(err) != nil {
		return nil, err
	} else if isZip(head) {
		read = a.readZip
	}
	if err := read(f.Size, links); err != nil {
		return nil, err
	}
	if err := a.index(links); err != nil {
		return nil, err
	}
	var total int64
	for _, m := range a.members {
		total = min(total+m.size, 1<<62)
	}
	return &place{volume: a, set: at.set, root: a.root, swell: at.swelled(f.Size, total)}, at.set.expanded(float64(f.Size)/at.swell, total)
}

// leaves reports whether a path, with slashes, would lead out of the folder that it starts from, on any system.
func leaves(name string) bool {
	name = strings.ReplaceAll(name, `\`, "/")
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1:3] == ":/" || strings.Contains("/"+name+"/", "/../")
}

func memberName(name string) (string, error) {
	if leaves(name) {
		return "", fault.New(fault.ErrCorrupt, "its member %.200q has a path that leads out of the archive", name)
	}
	return path.Clean(name), nil
}

// linkTarget gives the member that a link stands for, from the folder that its target starts in.
func linkTarget(name, from, target string) (string, error) {
	joined := path.Join(from, target)
	if leaves(joined) || leaves(strings.ReplaceAll(target, "..", "_")) {
		return "", fault.New(fault.ErrCorrupt, "its member %.200q is a link to %.200q, which leads out of the archive", name, target)
	}
	return joined, nil
}

// index sorts the members, and gives each link the contents of its target.
func (a *archive) index(links map[string]string) error {
	slices.SortFunc(a.members, func(x, y member) int { return strings.Compare(x.name, y.name) })
	for i, m := range a.members {
		if i > 0 && m.name == a.members[i-1].name {
			return fault.New(fault.ErrCorrupt, "it holds %.200q twice", m.name)
		}
		target := m.name
		for hops := 0; links[target] != "" && hops < maxLinkHops; hops++ {
			target = links[target]
		}
		if target == m.name && links[target] == "" {
			continue
		}
		k, found := a.search(target)
		if !found || links[target] != "" {
			return fault.New(errors.ErrUnsupported, "its member %.200q is a link to %.200q, which is not a file in it; unpack it first", m.name, target)
		}
		a.members[i] = a.members[k]
		a.members[i].name = m.name
	}
	return nil
}

func (a *archive) search(name string) (int, bool) {
	return slices.BinarySearchFunc(a.members, name, func(m member, name string) int { return strings.Compare(m.name, name) })
}

func (a *archive) stat(_ context.Context, path string) (entry, error) {
	i, found := a.search(path[len(a.root):])
	if !found {
		return entry{}, fs.ErrNotExist
	}
	return entry{size: a.members[i].size, stamp: a.stamp}, nil
}

func (a *archive) list(_ context.Context, folder string) (entries []entry, _ error) {
	prefix := (strings.TrimSuffix(folder, "/") + "/")[len(a.root):]
	for i, _ := a.search(prefix); i < len(a.members) && strings.HasPrefix(a.members[i].name, prefix); {
		name, _, nested := strings.Cut(a.members[i].name[len(prefix):], "/")
		if nested {
			entries = append(entries, entry{name: name, mode: fs.ModeDir})
			i, _ = a.search(prefix + name + "0") // the character after the slash
		} else {
			entries = append(entries, entry{name: name, size: a.members[i].size, stamp: a.stamp})
			i++
		}
	}
	return entries, nil
}

func (a *archive) open(ctx context.Context, f File) (Reader, error) {
	i, found := a.search(f.Path[len(a.root):])
	switch {
	case !found:
		return nil, fs.ErrNotExist
	case a.zipped != nil:
		return guarded{a.openZipped(a.zipped[a.members[i].offset]), ctx}, nil
	}
	return openSection(ctx, io.NewSectionReader(a.file, a.members[i].offset, a.members[i].size)), nil
}

// Members returns all the files in an archive, in their stored order, each with its name as Inner. They last as long as ctx.
func (f File) Members(ctx context.Context) ([]File, error) {
	at, err := f.openArchive(ctx)
	if err != nil {
		return nil, err
	}
	members := slices.Clone(at.volume.(*archive).members)
	slices.SortStableFunc(members, func(x, y member) int { return int(x.offset - y.offset) })
	files := make([]File, len(members))
	for i, m := range members {
		files[i] = File{Path: at.root + m.name, Source: f.Source, Inner: m.name, Size: m.size, Stamp: f.Stamp, at: at}
	}
	return files, nil
}

// AddArchive adds the files of the folder that an archive stands for: the only one at its top, or else one of its own name.
func (s *Set) AddArchive(ctx context.Context, f File) error {
	at, err := f.openArchive(ctx)
	if err != nil {
		return inFile(f.Path, err)
	}
	top, _ := at.list(ctx, at.root)
	if slices.ContainsFunc(top, func(e entry) bool { return e.name == "[Content_Types].xml" || e.name == "mimetype" }) {
		return fault.New(errors.ErrUnsupported, "%q is an office document; save a spreadsheet as CSV", f.Path)
	}
	dir, name := File{Path: at.root, Source: f.Source, at: at}, strings.TrimSuffix(f.Name(), filepath.Ext(f.Name()))
	if top = slices.DeleteFunc(top, func(e entry) bool { return isClutter(e.name) }); len(top) == 1 && top[0].mode.IsDir() {
		name = top[0].name
		dir.Path += name
	}
	if f.Named() {
		dir.Source = f.Source[:strings.LastIndexAny(f.Source, "/"+string(filepath.Separator))+1] + name
	} else {
		dir.Inner = path.Join(path.Dir(f.Inner), name)
	}
	a, before := at.volume.(*archive), len(s.Files)
	s.Files = slices.Grow(s.Files, len(a.members)) // growing by steps would hold the list twice
	err = s.addFolder(ctx, dir, nil)
	for _, added := range s.Files[before:] {
		if i, found := a.search(added.Path[len(a.root):]); found {
			a.members[i].name = added.Path[len(a.root):] // one string serves for both
		}
	}
	return err
}

// TopFolder is the only folder at the top of the file's archive, if [Set.AddArchive] let that stand for the source.
func (f File) TopFolder() string {
	if a, ok := f.place().volume.(*archive); ok {
		if top, ok := strings.CutSuffix(strings.TrimPrefix(f.Path, a.root), "/"+f.Inner); ok {
			return top
		}
	}
	return ""
}
