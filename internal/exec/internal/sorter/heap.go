package sorter

// heap keeps at items[0] the item that is before all others. Unlike container/heap, it boxes nothing.
type heap[T any] struct {
	items  []T
	before func(a, b T) bool
}

func (h *heap[T]) push(item T) {
	i := len(h.items)
	h.items = append(h.items, item)
	for ; i > 0 && h.before(item, h.items[(i-1)/2]); i = (i - 1) / 2 {
		h.items[i] = h.items[(i-1)/2]
	}
	h.items[i] = item
}

func (h *heap[T]) replaceTop(item T) {
	i := 0
	for child := 1; child < len(h.items); i, child = child, 2*child+1 {
		if child+1 < len(h.items) && h.before(h.items[child+1], h.items[child]) {
			child++
		}
		if !h.before(h.items[child], item) {
			break
		}
		h.items[i] = h.items[child]
	}
	h.items[i] = item
}
