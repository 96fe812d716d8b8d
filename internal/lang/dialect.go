package lang

const (
	sampleHint   = "for a random tenth of the rows, end with: SAMPLE BY 1 REPLACE FALSE LIMIT 10 PERCENT"
	describeHint = "DESCRIBE lists the columns; the open dataset is the table called dataset"
)

// foreignSyntax returns the name of a construct of other dialects that starts with two tokens, and what to write instead.
func foreignSyntax(first, second *token) (name, hint string) {
	both := first.Value + " " + second.Value
	switch both {
	case "DISTINCT ON":
		return both, "for the first row of each value, end with: LIMIT 1 PER column"
	case "USING SAMPLE":
		return both, sampleHint
	case "FETCH FIRST", "FETCH NEXT":
		return both, "write LIMIT n"
	case "SIMILAR TO":
		return both, "write REGEXP_MATCHES(text, '^(pattern)$')"
	case "UNION BY", "ALL BY":
		return "UNION BY NAME", "list the columns in one order; where both sides are *, they already pair by name"
	case "REPLACE (":
		return "* REPLACE", "write: * EXCLUDE (x), x + 1 AS x"
	case "OVER (":
		return "OVER", "for the best rows of each group, end with: ORDER BY score DESC LIMIT 3 PER label; for a group's total, join to a GROUP BY"
	case "EXISTS (":
		return "EXISTS", "write x IN (SELECT ...), or a join"
	case "EXTRACT (":
		return "EXTRACT", "CAST(t AS DATE) is the day, and SUBSTR(CAST(t AS TEXT), 1, 7) the year and month"
	case "TRY_CAST (":
		return "TRY_CAST", "guard a CAST with CASE, as in: CASE WHEN REGEXP_MATCHES(x, '^[0-9]+$') THEN CAST(x AS BIGINT) END"
	case "VALUES (":
		return "VALUES", "to make rows, write: SELECT * FROM (SELECT [1, 2, 3] AS x LIMIT 1) UNGROUP BY SPLIT"
	case "AT TIME":
		return "AT TIME ZONE", "give the offset in the text, as in: '2024-03-01 14:30:00+09:00'"
	case "ANY (", "ALL (", "SOME (":
		return "a subquery in " + first.Value, "write x IN (SELECT ...), or compare with the subquery's MIN or MAX"
	case "ORDER BY":
		return "ORDER BY ALL", "list the keys, or their positions: ORDER BY 1, 2"
	}
	switch first.Value {
	case "TABLESAMPLE":
		return first.Value, sampleHint
	case "QUALIFY":
		return first.Value, "for the best rows of each group, end with: ORDER BY score DESC LIMIT 3 PER label"
	case "INTERVAL":
		return first.Value, "compare with a time that is written out, as in: t >= '2024-03-01'"
	}
	return "", ""
}

// foreignStatement returns what to do instead of a statement that TQL lacks, given its first word.
func foreignStatement(word string) (hint string) {
	switch word {
	case "COPY":
		return "tql import adds the rows of a file, and -o FILE saves a result"
	case "TRUNCATE":
		return "write DELETE WHERE TRUE"
	case "BEGIN", "COMMIT", "ROLLBACK":
		return "each edit is one commit, which tql revert undoes; in Go and Python, a writer makes one commit of several"
	case "PRAGMA":
		return describeHint
	case "SUMMARIZE":
		return "DESCRIBE lists the columns; for statistics write: SELECT MIN(x), MAX(x), AVG(x), COUNT(x)"
	}
	return ""
}

// foreignObject returns what to do instead of a CREATE, DROP or SHOW of something that TQL lacks.
func foreignObject(verb, object string) (hint string) {
	switch {
	case verb == "CREATE" && object == "UNIQUE":
		return "an index does not keep repeats out; write CREATE INDEX ON column"
	case verb == "CREATE" && object == "INDEX":
		return "to build an index anew, write DROP INDEX and then CREATE INDEX"
	case verb == "CREATE" && object == "TABLE":
		return "CREATE VIEW saves a result under a name, and tql export makes a new dataset of it"
	case verb == "DROP" && object == "TABLE":
		return "DELETE WHERE TRUE removes every row; to remove a dataset, delete its folder"
	case verb == "DROP" && object == "COLUMN":
		return "write ALTER DROP COLUMN name"
	case verb == "SHOW" && (object == "TABLES" || object == "COLUMNS"):
		return describeHint + ", and SHOW VIEWS lists the others"
	case verb != "SHOW" && (object == "BRANCH" || object == "TAG"):
		return "tql branch and tql tag make and remove them"
	}
	return ""
}

// foreignEditClause is like foreignSyntax, for a word that follows a whole edit.
func foreignEditClause(word string, s Statement) (name, hint string) {
	switch s.(type) {
	case *Update, *Delete:
		switch word {
		case "ORDER", "LIMIT":
			return word + when(word == "ORDER", " BY") + " in an edit", "pick the rows in a subquery: WHERE ROW_ID() IN (SELECT ROW_ID() ORDER BY x LIMIT 10)"
		case "FROM":
			return "UPDATE with FROM", "other sources can be read in subqueries, as in: WHERE id IN (SELECT id FROM 'path')"
		}
	case *AddColumn, *DropColumn, *RenameColumn:
		switch word {
		case ",":
			return "more than one change in an ALTER", "write a statement for each"
		case "NOT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES":
			return "a constraint", "any column can hold NULL, and repeats"
		}
	}
	if word == "RETURNING" {
		return word, "an edit returns the number of rows and the new version"
	}
	return "", ""
}

// blameDialect rewords a syntax error that was met in a construct of another dialect.
// It looks only once parsing has failed, so none of these words is reserved.
func (c cursor) blameDialect(e *mistake) *mistake {
	if hint := foreignStatement(c.Peek().Value); hint != "" && c.Cursor() == 0 {
		return &mistake{Span: spanOf(c.Peek()), Message: c.Peek().Value + " statements are not supported", Hint: hint}
	}
	for back := range 4 {
		first, second := c.behind(back), c.behind(max(back-1, 0))
		if back == 0 {
			second = c.ahead(1)
		}
		if name, hint := foreignSyntax(first, second); name != "" && c.isMeant(first.Value, back) {
			return &mistake{Span: spanOf(first), Message: name + " is not supported", Hint: hint}
		}
	}
	return e
}

// isMeant tells a foreign construct that starts so many tokens back from an unrelated mistake near its first word.
func (c cursor) isMeant(word string, back int) bool {
	switch word {
	case "ANY", "ALL", "SOME", "EXISTS":
		return back == 2 && c.at("SELECT") || back == 1 && c.at("BY")
	case "ORDER":
		return back == 2 && c.at("ALL")
	case "EXTRACT":
		return c.at("FROM")
	case "TRY_CAST":
		return c.at("AS")
	case "REPLACE":
		return back == 0
	}
	return back <= 1
}
