package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/term"

	"github.com/tensorql/tensorql/internal/fault"
)

// scratch is one temporary file, which holds whatever has to be read in any order and cannot be where it lies.
type scratch struct {
	mu   sync.Mutex
	file *Temp
	size int64
}

// add stores what fill writes.
func (s *scratch) add(fill func(io.Writer) error) (*io.SectionReader, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		file, err := NewTemp()
		if err != nil {
			return nil, err
		}
		s.file = file
	}
	start := s.size
	if err := fill(writerFunc(s.write)); err != nil {
		return nil, err
	}
	return io.NewSectionReader(s.file, start, s.size-start), nil
}

func (s *scratch) write(p []byte) (int, error) {
	n, err := s.file.WriteAt(p, s.size)
	s.size += int64(n)
	return n, ScratchError(err)
}

func (s *scratch) copy(r io.Reader) (*io.SectionReader, error) {
	return s.add(func(w io.Writer) error {
		_, err := io.Copy(w, r)
		return err
	})
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

// pipe is the volume of a stream, which has no other files.
type pipe struct{}

var errPipe = fault.Mark(fs.ErrNotExist, errors.New("a pipe has no files beside it"))

func (pipe) stat(context.Context, string) (entry, error)   { return entry{}, errPipe }
func (pipe) list(context.Context, string) ([]entry, error) { return nil, errPipe }
func (pipe) open(context.Context, File) (Reader, error)    { return nil, errPipe }

func (s *Set) readStdin(ctx context.Context) (File, error) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return File{}, fault.New(fault.ErrUsage, "- stands for standard input, and nothing is piped into it")
	}
	return s.readPipe(ctx, "stdin", func() (io.ReadCloser, error) { return io.NopCloser(os.Stdin), nil })
}

// readPipe keeps all that a pipe gives, since importers may read a file twice.
func (s *Set) readPipe(ctx context.Context, path string, open func() (io.ReadCloser, error)) (File, error) {
	// Neither opening a pipe nor reading one can be interrupted, so that is left to a goroutine which nothing waits for.
	out, in := io.Pipe()
	defer closeRead(out)
	defer context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })()
	go func() {
		r, err := open()
		if err == nil {
			_, err = io.Copy(in, r)
			closeRead(r)
		}
		in.CloseWithError(err)
	}()
	sum := xxh3.New()
	contents, err := s.scratch.copy(io.TeeReader(out, sum))
	if err != nil {
		return File{}, err
	}
	f := File{Path: path, Source: path, Stamp: uint32(sum.Sum64()), at: &place{volume: pipe{}, set: s, swell: 1}}
	return f.replacedBy(contents), nil
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
