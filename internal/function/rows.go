package function

// rowFunctions need other rows than the one at hand, so the planner binds them. They are here for the manual, and to keep their names.
func rowFunctions() []*Def {
	return []*Def{
		{
			Name: "COUNT", Signature: "COUNT(*), COUNT(x), COUNT(DISTINCT x)",
			Doc:     "The number of rows, of rows where x is not NULL, or of distinct such values. Always an aggregate.",
			Example: "COUNT(NULL)", Result: "0",
		},
		{
			Name: "ROW_NUMBER", Signature: "ROW_NUMBER()",
			Doc:     "The row's zero-based position in this SELECT's input, before WHERE.",
			Example: "ROW_NUMBER()", Result: "0",
		},
		{
			Name: "DATA", Signature: "DATA(column, i)",
			Doc:     "The value at row i of this SELECT's input, or NULL if there is no such row.",
			Example: "DATA(ROW_NUMBER() + 7, 0)", Result: "7",
		},
		{
			Name: "ROW_ID", Signature: "ROW_ID()",
			Doc:     "The stored row's identity, as text that no other row has. In a join it is the left side's; a computed row has NULL.",
			Example: "ROW_ID()", Result: "null",
		},
		{
			Name: "RANDOM", Signature: "RANDOM()",
			Doc:     "A float from 0 up to 1 that depends on the seed, the row and which call in the query this is.",
			Example: "RANDOM() < 1", Result: "true",
		},
	}
}
