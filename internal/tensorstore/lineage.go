package tensorstore

import (
	"cmp"
	"fmt"
	"slices"
)

// traceTensors follows each tensor of either side back to the base: first those of ours in order, then those that only theirs has.
func traceTensors(base, ours, theirs *Version) (lineages []*lineage) {
	ofBase := make([]*lineage, len(base.tensors))
	var fresh []*lineage // added by ours
	var freshTensors []tensor
	for i, k := range matchTensors(ours.tensors, base.tensors) {
		l := &lineage{ours: ours.columns[i]}
		if lineages = append(lineages, l); k >= 0 {
			l.base, ofBase[k] = base.columns[k], l
		} else {
			fresh, freshTensors = append(fresh, l), append(freshTensors, ours.tensors[i])
		}
	}
	inBase := matchTensors(theirs.tensors, base.tensors)
	var added []tensor
	for i, k := range inBase {
		if k < 0 {
			added = append(added, theirs.tensors[i])
		}
	}
	inFresh := matchTensors(added, freshTensors)
	for i, k := range inBase {
		l := new(lineage)
		switch {
		case k >= 0 && ofBase[k] != nil:
			l = ofBase[k]
		case k >= 0:
			l.base = base.columns[k]
		case inFresh[0] >= 0:
			l = fresh[inFresh[0]]
		}
		if l.theirs = theirs.columns[i]; l.ours == nil {
			lineages = append(lineages, l)
		}
		if k < 0 {
			inFresh = inFresh[1:]
		}
	}
	return lineages
}

func nameOf(c *Column) string {
	if c == nil {
		return ""
	}
	return c.Name
}

// favoured is the tensor's name on the side that wins conflicts, or "" if that side lacks it.
func (c *combination) favoured(l *lineage) string {
	if c.policy == Theirs {
		return nameOf(l.theirs)
	}
	return nameOf(l.ours)
}

// nameTensor decides whether a tensor is in the result, and under which name. To have none is to be dropped, or not yet added.
func (c *combination) nameTensor(l *lineage) {
	base, ours, theirs := nameOf(l.base), nameOf(l.ours), nameOf(l.theirs)
	var reason string
	switch {
	case theirs == "" && base != "" && (ours != base || !l.oursEdited.IsEmpty()):
		reason = c.blame("changed", "dropped")
	case ours == "" && base != "" && (theirs != base || !l.theirsEdited.IsEmpty()):
		reason = c.blame("dropped", "changed")
	case ours == base:
		l.name = theirs
	case theirs == base || theirs == ours:
		l.name = ours
	default:
		reason = c.blame(fmt.Sprintf("named %q", ours), fmt.Sprintf("%q", theirs))
	}
	if reason != "" {
		l.name = c.favoured(l)
		c.conflicts = append(c.conflicts, Conflict{Tensor: cmp.Or(base, ours), Reason: reason})
	}
}

// settleNames parts tensors that the two sides have given one name. The favoured side's names cannot clash, so it ends.
func (c *combination) settleNames(lineages []*lineage) {
	for {
		count := map[string]int{}
		for _, l := range lineages {
			count[l.name]++
		}
		i := slices.IndexFunc(lineages, func(l *lineage) bool { return l.name != "" && count[l.name] > 1 && l.name != c.favoured(l) })
		if i < 0 {
			return
		}
		c.conflicts = append(c.conflicts, Conflict{Tensor: lineages[i].name, Reason: "the two sides gave this name to different tensors"})
		lineages[i].name = c.favoured(lineages[i])
	}
}
