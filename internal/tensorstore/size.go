package tensorstore

// RowBytesIn is the mean stored size of the column's rows in a segment.
func (c *Column) RowBytesIn(s *Segment) float64 {
	return float64(s.node.parts[c.index].Bytes) / float64(max(1, s.node.stored))
}
