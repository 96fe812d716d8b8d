package keytable

import "testing"

func FuzzSearch(f *testing.F) {
	w := NewWriter(nil)
	for i, key := range []string{"", "ant", "antler", "bee", "cat"} {
		if err := w.Add([]byte(key), i, []byte(key)); err != nil {
			f.Fatal(err)
		}
	}
	f.Add(w.data, "ant", "c")
	f.Add(w.data, "antl", "")
	f.Fuzz(func(t *testing.T, block []byte, from, to string) {
		_, _ = search(block, []Range{{from, to}}, func(key []byte, count int, _ []byte) error {
			if string(key) < from || to != "" && string(key) >= to || count < 0 {
				t.Errorf("%q, with the count %d, is not in %q..%q", key, count, from, to)
			}
			return nil
		})
	})
}
