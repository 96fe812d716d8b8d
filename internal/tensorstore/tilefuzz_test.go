package tensorstore

import (
	"errors"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/wire"
)

// FuzzTiles forges a tiled page of booleans with sound checksums. It must read as its bytes say, or be reported as corrupt.
func FuzzTiles(f *testing.F) {
	f.Add(uint32(3), uint32(5), uint32(2), uint32(3), int8(0), slices.Concat([]byte{1, 0, 1, 1}, make([]byte, 252)))
	f.Add(uint32(1), uint32(2), uint32(1), uint32(2), int8(0), []byte{1, 2, 63: 0})
	f.Add(uint32(3), uint32(5), uint32(0), uint32(6), int8(0), []byte{})
	f.Add(uint32(3), uint32(5), uint32(3), uint32(5), int8(1), make([]byte, 64))
	f.Add(uint32(1<<16), uint32(1<<16), uint32(1<<13), uint32(1<<13), int8(0), []byte{})
	f.Fuzz(func(t *testing.T, height, width, tileHeight, tileWidth uint32, extra int8, data []byte) {
		h, w, th, tw := int(height), int(width), int(tileHeight), int(tileWidth)
		var tiles, entry wire.Writer
		tiles.Int(th)
		tiles.Int(tw)
		stored, start, end := map[[2]int]byte{}, 0, 0
		for top := 0; top < h && th > 0 && tw > 0 && w > 0 && len(tiles.Data) < 1000; top += th {
			for left := 0; left < w && len(tiles.Data) < 1000; left += tw {
				across := min(tw, w-left)
				end = start + min(min(th, h-top, 1<<30)*min(across, 1<<30), 1<<30)
				tile := data[min(start, len(data)):min(end, len(data))]
				for i, b := range tile {
					stored[[2]int{top + i/across, left + i%across}] = b
				}
				tiles.Fixed(xxh3.Hash(tile))
				start = (end + 63) &^ 63
			}
		}
		entry.Raw([]byte{1, 0}) // one row, in the first chunk
		extent{length: max(0, end+int(extra)), sum: xxh3.Hash(tiles.Data)}.encode(&entry)
		Stats{Keys: allKeys}.encode(&entry)
		for _, n := range []int{0, 0, h, w, int(encodingTiles)} {
			entry.Int(n)
		}
		entry.Raw(tiles.Data)

		ctx := t.Context()
		cur := get(get(Open(ctx, gridStore(ctx, gridSample(1)), gridOptions)).Head().Columns()[0].open(ctx))
		must(cur.seek(0))
		must(cur.version.dataset.store.Put(ctx, cur.chunk().key(chunkFolder), data))
		cur.Type = tileSchema(column.Bool, 2)[0].Type
		forged, r := page{mapped: cur.page.mapped}, wire.NewReader(entry.Data)
		if forged.decode(r, cur.Type, 1); r.Finish() != nil {
			return
		}
		*cur.page = forged
		got, err := readRows(ctx, cur.Column, column.Range(0, 1), column.Values, nil)
		if err != nil {
			if !errors.Is(err, fault.ErrCorrupt) {
				t.Fatal(err)
			}
			return
		}
		if extra != 0 || len(got[0].elems) != h*w {
			t.Fatalf("read %d elements of %d x %d from a page with %d bytes too many", len(got[0].elems), h, w, extra)
		}
		for i, e := range got[0].elems {
			if want, ok := stored[[2]int{i / w, i % w}]; !ok || want > 1 || e.bytes[0] != want {
				t.Fatalf("element %d is %v, and %d was stored", i, e, want)
			}
		}
	})
}
