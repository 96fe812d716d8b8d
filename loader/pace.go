package loader

const (
	// pieceBytes is the copying that a worker takes at a time: some 20 microseconds, well above the cost of claiming it.
	pieceBytes = 256 << 10
	// firstPieces share out even a small first batch, whose every row may need a page table read and a page verified.
	firstPieces = 16
	// pixelCost is how many copied bytes a decoded or resized one counts as.
	pixelCost = 16
	// prefetchBytes bounds the batches that are ahead of the consumer, once there are minAhead of them.
	prefetchBytes = 256 << 20
	minAhead      = 2
	// piecesAhead for each worker keep it busy, and are few enough for small batches to stay in cache.
	piecesAhead    = 2
	cushionBatches = 8
)

// pace is how the work of an epoch is cut up, and how far it runs ahead.
type pace struct {
	workers    int
	pieceRows  int   // does not depend on workers, so neither does which of two errors is reported
	depth      int   // the most batches ahead of the consumer
	batchBytes int64 // an estimate, for a batch whose shapes are not known yet
	budget     int64
}

func paceOf(fields []field, batchRows, workers int) pace {
	const rowOverhead = 16 // its number and its position
	bytes, cost := float64(rowOverhead), float64(rowOverhead)
	for _, f := range fields {
		bytes += f.outBytes()
		if f.decodes() {
			cost += pixelCost * max(f.inBytes, f.outBytes())
		} else {
			cost += max(f.inBytes, f.outBytes())
		}
	}
	p := pace{workers: workers, pieceRows: int(max(1, pieceBytes/cost)), budget: prefetchBytes}
	p.batchBytes = int64(min(bytes*float64(batchRows), maxColumnBytes))
	p.depth = minAhead + divideUp(piecesAhead*workers, divideUp(batchRows, p.pieceRows))
	return p
}

// addCushion keeps more batches of a remote view ready, for the moments when receiving takes the cores or a request is late.
func (p *pace) addCushion(bytes int64) { p.depth += int(min(cushionBatches, bytes/p.batchBytes)) }

func divideUp(a, b int) int { return (a + b - 1) / b }
