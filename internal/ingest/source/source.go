// Package source finds and opens the files of an import, wherever they lie: on disk, in S3, on a web server, in an archive or in a pipe.
package source

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"strings"
)

// File is a source, or a file found in one. It can be opened any number of times, also at once.
// It is kept small, as there may be millions.
type File struct {
	Path       string // as the user would write it, without a URL's secrets
	Source     string // the absolute path or URL of its source
	Inner      string // its path inside the source, with slashes; "" for the source itself
	Size       int64  // as stored
	Compressed bool   // only for a format that streams; the others get their files unpacked
	Stamp      uint32 // changes when the file is written again

	at *place // nil for a lone file on disk
}

// Reader is an open file. ReadAt is safe for concurrent use, and Read is buffered where that matters.
type Reader interface {
	io.ReadSeekCloser
	io.ReaderAt
}

// volume is a tree of files, which it knows by their [File.Path].
type volume interface {
	stat(ctx context.Context, path string) (entry, error)
	list(ctx context.Context, folder string) ([]entry, error)
	open(ctx context.Context, f File) (Reader, error)
}

// entry describes a file or a folder.
type entry struct {
	name  string
	size  int64
	stamp uint32
	mode  fs.FileMode // only the type; a link is described as its target, but for this bit
	err   error       // why it could not be examined
}

// place is what the files of one volume share.
type place struct {
	volume
	set   *Set
	root  string  // what their paths start with, up to a slash; "" on disk
	swell float64 // how many of its bytes came of each byte that is really stored

	copy     *io.SectionReader // if set, the place is of one file, and this is read in its stead
	unpacked bool              // the copy differs from what is stored
}

func (f File) place() *place {
	if f.at == nil {
		return NewSet(Options{}).disk
	}
	return f.at
}

// Named reports whether the user named the file itself.
func (f File) Named() bool { return f.Inner == "" }

// Name is the last part of the file's path, without a suffix such as .gz.
func (f File) Name() string { return withoutPacking(filepath.Base(f.Path)) }

// Remote reports whether each opening of the file costs a round trip.
func (f File) Remote() bool {
	_, ok := f.place().volume.(*remote)
	return ok && f.at.copy == nil
}

// Location is the absolute path or URL at which the file's bytes can be read later, or "" if there is none.
func (f File) Location() string {
	if f.Compressed || f.place().unpacked {
		return ""
	}
	return f.address()
}

// Folder is the absolute path or URL of the folder that the file lies in, or "" in an archive or a pipe.
func (f File) Folder() string {
	address := f.address()
	switch {
	case address == "":
		return ""
	case f.place().root == "":
		return filepath.Dir(address)
	}
	return address[:strings.LastIndexByte(address, '/')]
}

func (f File) address() string {
	switch f.place().volume.(type) {
	case *remote:
		return f.Path
	case disk:
		return filepath.Join(f.Source, f.Inner)
	}
	return ""
}

// Open opens the file as it is stored. Reads fail once ctx has ended.
func (f File) Open(ctx context.Context) (Reader, error) {
	at := f.place()
	if at.copy != nil {
		return openSection(ctx, at.copy), nil
	}
	return at.open(ctx, f)
}

// Sibling finds a file by its path, with slashes, from f's folder. A missing one is fs.ErrNotExist.
func (f File) Sibling(ctx context.Context, relative string) (File, error) {
	at := *f.place()
	at.copy, at.unpacked = nil, false
	found := File{at: &at}
	if at.root == "" {
		found.Path, found.Source = filepath.Join(filepath.Dir(f.Path), relative), filepath.Join(f.Folder(), relative)
	} else {
		if r, ok := at.volume.(*remote); ok && r.web != nil {
			relative = (&url.URL{Path: relative}).EscapedPath()
		}
		inside := path.Join(path.Dir(f.Path[len(at.root):]), relative)
		if !fs.ValidPath(strings.ToValidUTF8(inside, "?")) {
			return File{}, fmt.Errorf("the path %q leads out of %q", relative, at.root)
		}
		found.Path = at.root + inside
		found.Source = found.Path
	}
	e, err := at.stat(ctx, found.Path)
	if err != nil {
		return File{}, err
	}
	if !e.regular() {
		return File{}, fmt.Errorf("%q is not a file", found.Path)
	}
	return found.described(ctx, e)
}

// SiblingJSON decodes a description that lies near the file, and reports whether there is one.
func (f File) SiblingJSON(ctx context.Context, relative string, into any) bool {
	description, err := f.Sibling(ctx, relative)
	if err != nil {
		return false
	}
	r, err := description.Open(ctx)
	if err != nil {
		return false
	}
	defer closeRead(r)
	return json.NewDecoder(io.LimitReader(r, 16<<20)).Decode(into) == nil
}

func (e entry) regular() bool { return e.mode&^fs.ModeSymlink == 0 }

// described completes a file. One that can be read only whole is fetched now.
func (f File) described(ctx context.Context, e entry) (File, error) {
	if f.Size, f.Stamp = e.size, e.stamp; e.size < 0 {
		return f.at.volume.(*remote).download(ctx, f)
	}
	return f, nil
}

// replacedBy returns the file with other contents.
func (f File) replacedBy(contents *io.SectionReader) File {
	at := *f.place()
	at.copy = contents
	f.at, f.Size = &at, contents.Size()
	return f
}

// guarded is a file whose reads fail once a context has ended.
type guarded struct {
	Reader
	ctx context.Context
}

func (g guarded) Read(p []byte) (int, error) {
	if err := g.ctx.Err(); err != nil {
		return 0, err
	}
	return g.Reader.Read(p)
}

func (g guarded) ReadAt(p []byte, offset int64) (int, error) {
	if err := g.ctx.Err(); err != nil {
		return 0, err
	}
	return g.Reader.ReadAt(p, offset)
}

// section is part of a file that stays open without it.
type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

func openSection(ctx context.Context, s *io.SectionReader) Reader {
	return guarded{section{io.NewSectionReader(s, 0, s.Size())}, ctx}
}

// closeRead closes something that was only read, which cannot lose anything.
func closeRead(c io.Closer) { _ = c.Close() }
