package vector

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/tensorql/tensorql/internal/kernel"
	"github.com/tensorql/tensorql/internal/parallel"
)

const (
	maxClusters    = 1 << 11
	leastMeanRows  = 128 // in a cluster
	samplesEach    = 32
	maxSampleBytes = 64 << 20
	iterations     = 6
	leastPrefix    = 128
	finalists      = 16
	piecePoints    = 512
)

// clustersFor balances the centres that a search compares against the rows in those that it visits.
// DotsInt8 is quickest on a multiple of four.
func clustersFor(rows, width int) int {
	n := min(int(2*math.Sqrt(float64(rows))), rows/leastMeanRows, maxClusters, maxSampleBytes/samplesEach/width)
	return max(1, n&^3)
}

func (p *points) add(direction, mean []float32) {
	p.values = append(p.values, make([]int8, len(mean))...)
	values := p.values[len(p.values)-len(mean):]
	_, step := quantize(values, direction, mean)
	p.steps, p.squares = append(p.steps, step), append(p.squares, squareOf(values, step))
}

func squareOf(values []int8, step float32) float32 {
	var square int32
	for _, x := range values {
		square += int32(x) * int32(x)
	}
	return step * step * float32(square)
}

func (p *points) slice(from, to, width int) points {
	return points{p.steps[from:to], p.squares[from:to], p.values[from*width : to*width]}
}

// prefixes returns the first values of each point.
func (p *points) prefixes(length, width int) points {
	short := points{steps: p.steps, squares: make([]float32, len(p.steps)), values: make([]int8, 0, len(p.steps)*length)}
	for i, step := range p.steps {
		short.values = append(short.values, p.values[i*width:][:length]...)
		short.squares[i] = squareOf(short.values[i*length:], step)
	}
	return short
}

// nearest writes the number of a centre that is nearest, or almost, to each point.
// After the rotation a prefix tells distances roughly, so only the few centres that it favours are compared in full.
func (p *points) nearest(dst []int32, centres *points, width int) {
	length, few := min(width, max(leastPrefix, width/8&^63)), min(finalists, len(centres.steps))
	short, dots := centres.prefixes(length, width), make([]int32, len(centres.steps))
	favoured, distances, gathered := make([]int32, few), make([]float32, few), make([]int8, few*width)
	for i, step := range p.steps {
		point := p.values[i*width:][:width]
		kernel.DotsInt8(dots, short.values, point[:length])
		for j := range distances {
			distances[j] = math.MaxFloat32
		}
		for c, square := range short.squares {
			if d := square - 2*step*short.steps[c]*float32(dots[c]); d < distances[few-1] {
				at := few - 1
				for ; at > 0 && d < distances[at-1]; at-- {
					distances[at], favoured[at] = distances[at-1], favoured[at-1]
				}
				distances[at], favoured[at] = d, int32(c)
			}
		}
		for j, c := range favoured {
			copy(gathered[j*width:], centres.values[int(c)*width:][:width])
		}
		kernel.DotsInt8(dots[:few], gathered, point)
		least := float32(math.MaxFloat32)
		for j, c := range favoured {
			if d := centres.squares[c] - 2*step*centres.steps[c]*float32(dots[j]); d < least {
				least, dst[i] = d, c
			}
		}
	}
}

// addTo adds point i to a sum.
func (p *points) addTo(sum []float32, i int) {
	step := p.steps[i]
	for j, x := range p.values[i*len(sum):][:len(sum)] {
		sum[j] += step * float32(x)
	}
}

// kMeans returns k centres, less the mean as the sample is. The sample has at least k points.
func kMeans(ctx context.Context, sample *points, k, width int, random *rand.Rand, progress func(share float64)) ([][]float32, error) {
	n, origin := len(sample.steps), make([]float32, width)
	centres, nearest := slices.Collect(slices.Chunk(make([]float32, k*width), width)), make([]int32, n)
	for c, i := range random.Perm(n)[:k] {
		sample.addTo(centres[c], i)
	}
	for iteration := range iterations {
		var current points
		for _, centre := range centres {
			current.add(centre, origin)
			clear(centre)
		}
		err := parallel.Each(ctx, runtime.GOMAXPROCS(0), (n+piecePoints-1)/piecePoints, func(i int) error {
			piece := sample.slice(i*piecePoints, min(n, (i+1)*piecePoints), width)
			piece.nearest(nearest[i*piecePoints:], &current, width)
			return nil
		})
		if err != nil {
			return nil, err
		}
		members := make([][]int, k)
		for i, c := range nearest {
			members[c] = append(members[c], i)
		}
		// A centre that draws few points takes over part of the largest cluster.
		for c := range members {
			if iteration < iterations-1 && len(members[c]) <= n/k/4 {
				members[c] = splitLargest(members, sample, width, random)
			}
		}
		err = parallel.Each(ctx, runtime.GOMAXPROCS(0), k, func(c int) error {
			for _, i := range members[c] {
				sample.addTo(centres[c], i)
			}
			for j := range centres[c] {
				centres[c][j] /= float32(max(1, len(members[c])))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		progress(float64(iteration+1) / iterations)
	}
	return centres, nil
}

// splitLargest takes from the largest cluster the half that lies toward one of its members.
func splitLargest(members [][]int, sample *points, width int, random *rand.Rand) []int {
	largest := 0
	for c := range members {
		if len(members[c]) > len(members[largest]) {
			largest = c
		}
	}
	all := members[largest]
	if len(all) < 2 {
		return nil
	}
	pole, distances := make([]float32, width), make(map[int]float32, len(all))
	sample.addTo(pole, all[random.IntN(len(all))])
	point := make([]float32, width)
	for _, i := range all {
		clear(point)
		sample.addTo(point, i)
		distances[i] = kernel.SquaredL2F32(point, pole)
	}
	slices.SortStableFunc(all, func(a, b int) int { return cmp.Compare(distances[b], distances[a]) })
	members[largest] = all[:len(all)/2]
	return all[len(all)/2:]
}
