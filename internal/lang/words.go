package lang

// needsAs reports whether a word that is not reserved can be an alias only after AS.
func needsAs(word string) bool {
	switch word {
	case "AT", "CROSS", "FULL", "GLOB", "GROUP", "INNER", "LEFT", "OFFSET", "ORDER", "OUTER", "RIGHT":
		return true
	}
	return isForeign(word)
}

// isForeign reports whether a word is syntax that other dialects have and TQL lacks.
// Taking the ANTI of "a ANTI JOIN b" for an alias would silently answer another question.
func isForeign(word string) bool {
	switch word {
	case "ANTI", "ASOF", "NATURAL", "POSITIONAL", "SEMI":
		return true
	}
	return false
}
