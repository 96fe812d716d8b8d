package ingest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

const zipMagic = "PK\x03\x04"

func sniffNumPy(head []byte, whole *io.SectionReader) bool {
	if !bytes.HasPrefix(head, []byte(zipMagic)) {
		return bytes.HasPrefix(head, []byte(npyMagic))
	}
	archive, err := zip.NewReader(whole, whole.Size())
	return err == nil && len(archive.File) > 0 &&
		!slices.ContainsFunc(archive.File, func(f *zip.File) bool { return !strings.HasSuffix(f.Name, ".npy") })
}

// npyFile is a .npy file, on its own or inside a .npz.
type npyFile struct {
	name, origin string
	size         int64
	open         func() (io.ReadCloser, error)
}

func openNumPy(ctx context.Context, j *job, files []file) (table, error) {
	var t arrayTable
	for _, f := range files {
		members, err := npyFiles(f)
		if err != nil {
			return nil, inFile(f.path, err)
		}
		for _, m := range members {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			a, err := m.array()
			if err != nil {
				return nil, inFile(m.origin, err)
			}
			if i := slices.IndexFunc(t, func(other *array) bool { return other.Name == a.Name }); i >= 0 {
				return nil, usage("%q and %q would both be the column %q; import one, then the other with --append", t[i].origin, a.origin, a.Name)
			}
			t = append(t, a)
		}
	}
	fields := t.schema()
	if err := nameClasses(fields, j.ClassNames); err != nil {
		return nil, err
	}
	for i, a := range t {
		a.Field = fields[i]
	}
	return t, t.checkRows()
}

func npyFiles(f file) ([]npyFile, error) {
	r, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer closeRead(r)
	if head, _ := io.ReadAll(io.LimitReader(r, 2)); string(head) != zipMagic[:2] {
		stem := strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path))
		return []npyFile{{stem, f.path, f.size, func() (io.ReadCloser, error) { return os.Open(f.path) }}}, nil
	}
	archive, err := zip.NewReader(r, f.size)
	if err != nil {
		return nil, corrupt("it is damaged or cut short: %w", err)
	}
	if len(archive.File) == 0 {
		return nil, unsupported("it holds no arrays")
	}
	members := make([]npyFile, len(archive.File))
	for i, m := range archive.File {
		open := func() (io.ReadCloser, error) { return openMember(f.path, m.Name) }
		members[i] = npyFile{strings.TrimSuffix(m.Name, ".npy"), f.path + ":" + m.Name, int64(m.UncompressedSize64), open}
	}
	return members, nil
}

func openMember(path, name string) (io.ReadCloser, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	member, err := archive.Open(name)
	if err != nil {
		closeRead(archive)
		return nil, fmt.Errorf("cannot open it in the archive: %w", withoutPath(err))
	}
	return stream{member, []io.Closer{archive, member}}, nil
}

func (f npyFile) array() (*array, error) {
	r, err := f.open()
	if err != nil {
		return nil, err
	}
	defer closeRead(r)
	h, err := readNpyHeader(r)
	if err != nil {
		return nil, err
	}
	a := h.array
	a.Name, a.origin = escapeInvalid(f.name), f.origin
	a.open = func(ctx context.Context) (io.ReadCloser, error) {
		r, err := f.open()
		if err != nil {
			return nil, err
		}
		if _, err := io.CopyN(io.Discard, r, h.length); err != nil {
			closeRead(r)
			return nil, streamError(ctx, err)
		}
		if h.fortran && a.Rank() > 0 {
			return fromFortran(ctx, a, r, h.length)
		}
		return r, nil
	}
	return a, a.checkLength(f.size - h.length)
}
