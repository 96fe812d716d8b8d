package lang

import (
	"fmt"
	"unicode/utf8"
)

const (
	maxText    = 16 << 20
	maxTokens  = 2_000_000 // each takes some 100 bytes to parse
	maxNesting = 256
	maxChain   = 1000 // operators in a run such as 1 + 1 + ... + 1, which nobody thinks of as nested
)

func checkText(text string) error {
	if len(text) > maxText {
		return &mistake{
			Message: fmt.Sprintf("the query is %d bytes long; the limit is %d MiB", len(text), maxText>>20),
			Hint:    "pass long lists and tensors as parameters, as in: id IN ?",
			Limit:   true,
		}
	}
	if utf8.ValidString(text) {
		return nil
	}
	for i := 0; ; {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 {
			return &mistake{Span: Span{i, i + 1}, Message: "the query is not valid UTF-8"}
		}
		i += size
	}
}

func tooDeep(span Span) error {
	return &mistake{
		Span:    span,
		Message: fmt.Sprintf("the query is nested too deeply; the limit is %d levels", maxNesting),
		Hint:    "brackets, operators, joins and set operations all count; name parts of the query with WITH",
		Limit:   true,
	}
}

func tooMany(span Span) error {
	return &mistake{
		Span:    span,
		Message: fmt.Sprintf("the query has too many words, numbers and signs; the limit is %d", maxTokens),
		Hint:    "pass long lists and tensors as parameters, as in: id IN ?",
		Limit:   true,
	}
}

func tooLong(span Span) error {
	return &mistake{
		Span:    span,
		Message: fmt.Sprintf("too many operators in a row; the limit is %d", maxChain),
		Hint:    "group the terms with parentheses",
		Limit:   true,
	}
}

// checkDepth bounds the depth of a tree, which loops in the parser can grow without recursing.
// nesting counts the levels above n, and chain the binary operators that n is at the far left of.
func checkDepth(n Node, nesting, chain int) error {
	if nesting > maxNesting {
		return tooDeep(n.Pos())
	}
	if chain >= maxChain {
		return tooLong(n.Pos())
	}
	var err error
	eachChild(n, func(child Node) {
		switch {
		case err != nil:
		case continuesChain(n, child):
			err = checkDepth(child, nesting, chain+1)
		case nests(child):
			err = checkDepth(child, nesting+1, chain)
		default:
			err = checkDepth(child, nesting, chain)
		}
	})
	return err
}

func continuesChain(parent, child Node) bool {
	outer, ok := parent.(*Binary)
	if !ok {
		return false
	}
	inner, ok := child.(*Binary)
	return ok && outer.X == inner && precedenceOf(inner) >= precedenceOf(outer).left()
}

// nests reports whether n counts as a level. Every cycle in the tree's types passes through one that does.
func nests(n Node) bool {
	switch n.(type) {
	case *Literal, *Param, *Name, *Star, *Ellipsis, *Slice, *Subquery:
		return false
	case Expr, *Query, *SetOp, *Join:
		return true
	}
	return false
}
