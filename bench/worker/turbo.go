//go:build linux || darwin

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/ebitengine/purego"
	"golang.org/x/sync/errgroup"
)

// turbo holds entry points of libturbojpeg. It shares no code with the product, whose ceiling it measures.
type turbo struct {
	create, decompress, destroy uintptr
}

// decodeJPEGs is L1's baseline: files that are in memory already, decoded in order into one buffer a thread.
func decodeJPEGs(_ context.Context, data folder) (task, error) {
	lib, err := openTurbo()
	if err != nil {
		return task{}, err
	}
	var files [][]byte
	var labels []int64
	err = data.eachBatch("jpegs", func(batch arrow.RecordBatch) error {
		files = append(files, elements(batch.Column(0)).([][]byte)...)
		labels = append(labels, elements(batch.Column(1)).([]int64)...)
		return nil
	})
	return task{
		run: func() (timing, error) {
			start := time.Now()
			err := lib.decodeAll(files, func(int, []uint8) {})
			return since(start), err
		},
		answer: func() ([]float64, error) {
			rows := make(deliveries, 3*len(files))
			return rows, lib.decodeAll(files, func(i int, pixels []uint8) {
				copy(rows[3*i:], deliveries{float64(i), float64(labels[i]), float64(crc32.ChecksumIEEE(pixels))})
			})
		},
	}, err
}

func openTurbo() (*turbo, error) {
	name := "libturbojpeg.so.0"
	if runtime.GOOS == "darwin" {
		name = "libturbojpeg.0.dylib"
	}
	handle, err := purego.Dlopen(cmp.Or(os.Getenv("TQL_TURBOJPEG"), name), purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	var t turbo
	for name, entry := range map[string]*uintptr{"tjInitDecompress": &t.create, "tjDecompress2": &t.decompress, "tjDestroy": &t.destroy} {
		if *entry, err = purego.Dlsym(handle, name); err != nil {
			return nil, err
		}
	}
	return &t, nil
}

func (t *turbo) decodeAll(files [][]byte, visit func(index int, pixels []uint8)) error {
	const side, packedRows, rgb, defaultFlags = 250, 0, 0, 0
	var taken atomic.Int64
	var threads errgroup.Group
	for range runtime.GOMAXPROCS(0) {
		threads.Go(func() error {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			handle, _, _ := purego.SyscallN(t.create)
			if handle == 0 {
				return errors.New("libjpeg-turbo could not make a decoder")
			}
			defer purego.SyscallN(t.destroy, handle)
			pixels := make([]uint8, side*side*3)
			for i := int(taken.Add(1)) - 1; i < len(files); i = int(taken.Add(1)) - 1 {
				status, _, _ := purego.SyscallN(t.decompress, handle, uintptr(unsafe.Pointer(&files[i][0])), uintptr(len(files[i])),
					uintptr(unsafe.Pointer(&pixels[0])), side, packedRows, side, rgb, defaultFlags)
				if int32(status) != 0 {
					return fmt.Errorf("libjpeg-turbo could not decode file %d", i)
				}
				visit(i, pixels)
			}
			return nil
		})
	}
	return threads.Wait()
}
