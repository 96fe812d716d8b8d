package querytest

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/tensorql/tensorql/internal/objstore"
)

// hastyDisk is a disk that never syncs. Durability is not the point here, and waiting for it was most of the scripts' time.
type hastyDisk struct {
	*objstore.Disk
	dir string
}

func newHastyDisk(t tester, dir string) hastyDisk {
	dir, err := filepath.Abs(dir)
	check(t, err)
	disk, err := objstore.NewDisk(dir)
	check(t, err)
	return hastyDisk{disk, dir}
}

func (d hastyDisk) Create(_ context.Context, key string) (objstore.Upload, error) {
	path := filepath.Join(d.dir, key)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return hastyUpload{f}, err
}

func (d hastyDisk) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	u, err := d.Create(ctx, key)
	if err != nil {
		return err
	}
	return errors.Join(u.Write(data), u.Commit())
}

type hastyUpload struct{ f *os.File }

func (u hastyUpload) Write(p []byte) error {
	_, err := u.f.Write(p)
	return err
}

func (u hastyUpload) Commit() error { return u.f.Close() }

func (u hastyUpload) Abort() {
	_ = u.f.Close()
	_ = os.Remove(u.f.Name())
}
