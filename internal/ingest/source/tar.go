package source

import (
	"archive/tar"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/tensorql/tensorql/internal/fault"
)

const tarBlock = 512

func (a *archive) readTar(size int64, links map[string]string) error {
	file := io.NewSectionReader(a.file, 0, size)
	stored := &storedReader{Reader: section{file}}
	r := tar.NewReader(stored)
	for end := int64(0); ; {
		h, err := r.Next()
		offset, _ := file.Seek(0, io.SeekCurrent)
		switch {
		case stored.err != nil:
			return stored.err
		case errors.Is(err, io.EOF) && offset < end+tarBlock:
			return errDamaged(errors.New("the mark at a tar's end is missing"))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return errDamaged(err)
		case h.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		m := member{offset: offset, size: h.Size}
		if m.name, err = memberName(h.Name); err != nil {
			return err
		}
		switch end = offset; {
		case IsSparse(h):
			return fault.New(errors.ErrUnsupported, "its member %.200q is a sparse file; unpack it first", m.name)
		case h.Typeflag == tar.TypeSymlink:
			links[m.name], err = linkTarget(m.name, path.Dir(m.name), h.Linkname)
		case h.Typeflag == tar.TypeLink:
			links[m.name], err = linkTarget(m.name, "", h.Linkname)
		case h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeCont:
			end += h.Size
		default:
			continue
		}
		if err != nil {
			return err
		}
		a.members = append(a.members, m)
	}
}

// IsSparse reports whether a tar's member has holes, by which it could unpack to any size.
func IsSparse(h *tar.Header) bool {
	for key := range h.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return h.Typeflag == tar.TypeGNUSparse
}
