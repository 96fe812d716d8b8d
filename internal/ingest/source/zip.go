package source

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"

	"github.com/tensorql/tensorql/internal/fault"
)

const (
	zipBzip2     = 12
	zipEncrypted = 1       // a flag
	maxInMemory  = 8 << 20 // a larger member that is read out of order is unpacked to disk
)

// failure is an error in reading an archive's own bytes, as against damage to them.
type failure struct{ error }

type failing struct{ io.ReaderAt }

func (f failing) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(p, offset)
	if ignoreEOF(err) != nil {
		err = failure{err}
	}
	return n, err
}

func explainZip(err error) error {
	if f, ok := errors.AsType[failure](err); ok {
		return f.error
	}
	return errDamaged(err)
}

func (a *archive) readZip(size int64, links map[string]string) error {
	r, err := zip.NewReader(failing{a.file}, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return explainZip(err)
	}
	r.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor(zstd.WithDecoderMaxWindow(maxZstdWindow)))
	r.RegisterDecompressor(zipBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	a.zipped = r.File
	for i, z := range r.File {
		stored := strings.ReplaceAll(z.Name, `\`, "/") // as some Windows tools write it
		name, err := memberName(stored)
		switch {
		case err != nil:
			return err
		case z.Mode().IsDir() || strings.HasSuffix(stored, "/"):
			continue
		case z.Flags&zipEncrypted != 0:
			return fault.New(errors.ErrUnsupported, "its member %.200q is encrypted; unpack it first", name)
		case z.Method != zip.Store && z.Method != zip.Deflate && z.Method != zipBzip2 && z.Method != zstd.ZipMethodWinZip:
			return fault.New(errors.ErrUnsupported, "its member %.200q is compressed by method %d, which cannot be read; unpack it first", name, z.Method)
		case z.UncompressedSize64 >= 1<<62:
			return errDamaged(errors.New("a member has an impossible size"))
		case z.Mode()&fs.ModeSymlink != 0:
			if links[name], err = a.readLink(name, z); err != nil {
				return err
			}
		}
		a.members = append(a.members, member{name, int64(i), int64(z.UncompressedSize64)})
	}
	return nil
}

func (a *archive) readLink(name string, z *zip.File) (string, error) {
	r := a.openZipped(z)
	defer closeRead(r)
	target, err := io.ReadAll(io.LimitReader(r, 4096))
	if err != nil {
		return "", err
	}
	return linkTarget(name, path.Dir(name), string(target))
}

// copies holds, for each large member, the function that unpacks it once.
type copies struct{ sync.Map }

// zipped is an open member. It is inflated as it is read, unless that is out of order.
type zipped struct {
	*io.SectionReader // over whole, and the keeper of the position
	file              *zip.File
	inflating         io.ReadCloser
	inflated          int64
}

func (a *archive) openZipped(z *zip.File) *zipped {
	size := int64(z.UncompressedSize64)
	whole := lazyFile(sync.OnceValues(func() (io.ReaderAt, error) {
		r := a.openZipped(z)
		defer closeRead(r)
		if size > maxInMemory {
			return a.set.scratch.copy(r)
		}
		data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		_, err := data.ReadFrom(r)
		return bytes.NewReader(data.Bytes()), err
	}))
	if size > maxInMemory {
		shared, _ := a.copies.LoadOrStore(z, whole)
		whole = shared.(lazyFile)
	}
	return &zipped{SectionReader: io.NewSectionReader(whole, 0, size), file: z}
}

// lazyFile is made when it is first read.
type lazyFile func() (io.ReaderAt, error)

func (l lazyFile) ReadAt(p []byte, offset int64) (int, error) {
	r, err := l()
	if err != nil {
		return 0, err
	}
	return r.ReadAt(p, offset)
}

func (z *zipped) Read(p []byte) (n int, err error) {
	at, _ := z.Seek(0, io.SeekCurrent)
	if at < z.inflated || at >= z.Size() {
		return z.SectionReader.Read(p)
	}
	if z.inflating == nil {
		if z.inflating, err = z.file.Open(); err != nil {
			return 0, explainZip(err)
		}
	}
	if _, err = io.CopyN(io.Discard, z.inflating, at-z.inflated); err == nil {
		n, err = z.inflating.Read(p[:min(int64(len(p)), z.Size()-at)])
	}
	if z.inflated, _ = z.Seek(int64(n), io.SeekCurrent); z.inflated == z.Size() && err == nil {
		_, err = io.Copy(io.Discard, z.inflating) // the checksum is compared at the end, which a caller may never ask for
	}
	if err != nil && (!errors.Is(err, io.EOF) || z.inflated < z.Size()) {
		return 0, explainZip(err)
	}
	return n, nil
}

func (z *zipped) Close() error {
	if z.inflating != nil {
		closeRead(z.inflating)
	}
	return nil
}
