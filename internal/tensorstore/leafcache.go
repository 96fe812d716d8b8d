package tensorstore

import "sync"

// leafCache keeps decoded leaves within a byte budget. It approximates LRU by giving used leaves
// a second chance, so that a hit takes no lock.
type leafCache struct {
	mu           sync.Mutex
	budget, size int64
	queue        []*leafSlot
}

// admit caches l in its slot and returns it, or the copy that another reader got there first.
func (c *leafCache) admit(s *leafSlot, l *leaf) *leaf {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := s.leaf.Load(); cached != nil {
		return cached
	}
	for chances := len(c.queue); c.size+l.size > c.budget && len(c.queue) > 0; chances-- {
		oldest := c.queue[0]
		c.queue = c.queue[1:]
		if oldest.used.Swap(false) && chances > 0 {
			c.queue = append(c.queue, oldest)
		} else {
			c.size -= oldest.leaf.Swap(nil).size
		}
	}
	s.leaf.Store(l)
	c.size += l.size
	c.queue = append(c.queue, s)
	return l
}
