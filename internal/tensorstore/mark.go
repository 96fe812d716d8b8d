package tensorstore

import (
	"math/big"
	"slices"
)

// neededObjects returns the objects of some blocks and of all below them. It fails if damage hides any.
func neededObjects(roots []*block) (map[id]bool, error) {
	needed, seen := map[id]bool{}, map[*block]bool{}
	for len(roots) > 0 {
		b := roots[len(roots)-1]
		if roots = roots[:len(roots)-1]; b.err != nil {
			return nil, b.err
		}
		needed[b.object] = true
		for _, chunk := range b.chunks() {
			needed[chunk] = true
		}
		for _, e := range b.below {
			if !seen[e.block] {
				seen[e.block], roots = true, append(roots, e.block)
			}
		}
	}
	return needed, nil
}

// survives reports whether a block needs none of the doomed objects. Damage matters only if it might.
func (b *block) survives(doomed map[id]bool, known map[*block]bool) (bool, error) {
	if whole, ok := known[b]; ok {
		return whole, nil
	}
	known[b] = false
	if doomed[b.object] || slices.ContainsFunc(b.chunks(), func(chunk id) bool { return doomed[chunk] }) {
		return false, nil
	}
	damage := b.err
	for _, e := range b.below {
		if whole, err := e.survives(doomed, known); err != nil {
			damage = err
		} else if !whole {
			return false, nil
		}
	}
	known[b] = damage == nil
	return damage == nil, damage
}

// mergeBases returns what a merge of any branch or tag into any branch would compare them with.
// Where two have several bases, the merge needs the bases of those too.
func (g *graph) mergeBases(e entry, versions []*block) []*block {
	var branches, tags []*block
	for name, at := range e.refs {
		switch kind, _ := splitName(name); {
		case g.blocks[at] == nil:
		case kind == BranchName:
			branches = append(branches, g.blocks[at])
		case kind == TagName:
			tags = append(tags, g.blocks[at])
		}
	}
	for {
		known := len(branches)
		for _, base := range meetingPoints(versions, branches, tags) {
			if !g.expired(base.object) && !slices.Contains(branches, base) && !slices.Contains(tags, base) {
				branches = append(branches, base)
			}
		}
		if len(branches) == known {
			return branches
		}
	}
}

// meetingPoints finds, in one pass for all pairs, the versions that a branch and another branch or tag
// both descend from, though they do from none of its children.
func meetingPoints(versions, branches, tags []*block) (points []*block) {
	heirs := map[*block][]*big.Int{} // by child, a bit for each head that descends from it
	for i, head := range slices.Concat(branches, tags) {
		heirs[head] = append(heirs[head], new(big.Int).SetBit(new(big.Int), i, 1))
	}
	union := func(sets []*big.Int, bit int) *big.Int {
		all := new(big.Int)
		for _, set := range sets {
			if bit < 0 || set.Bit(bit) == 1 {
				all.Or(all, set)
			}
		}
		return all
	}
	for _, v := range versions {
		sets := heirs[v]
		if len(sets) == 0 {
			continue
		}
		all := union(sets, -1)
		for i := 0; len(sets) > 1 && i < len(branches); i++ {
			if all.Bit(i) == 1 && union(sets, i).Cmp(all) != 0 {
				points = append(points, v)
				break
			}
		}
		for _, parent := range v.manifest.parents {
			heirs[parent] = append(heirs[parent], all)
		}
	}
	return points
}
