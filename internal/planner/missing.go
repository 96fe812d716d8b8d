package planner

// insteadOf says what to write for a function of other dialects that TQL lacks.
// The nearest spelling would mislead: MEAN is no MEDIAN.
func insteadOf(function string) string {
	switch function {
	case "MEDIAN", "QUANTILE", "QUANTILE_CONT", "QUANTILE_DISC", "APPROX_QUANTILE":
		return "for a value at the middle, write: SELECT MAX(x) FROM (SELECT x WHERE x IS NOT NULL ORDER BY x LIMIT 50 PERCENT)"
	case "MODE":
		return "write: SELECT x GROUP BY x ORDER BY COUNT(*) DESC LIMIT 1"
	case "STDDEV", "STDDEV_SAMP", "STDDEV_POP", "VARIANCE", "VAR_SAMP", "VAR_POP":
		return "STD(x) is the population's standard deviation; the sample's is STD(x) * SQRT(COUNT(x) / (COUNT(x) - 1))"
	case "FIRST", "ANY_VALUE", "LAST", "LIST", "ARRAY_AGG", "STRING_AGG", "GROUP_CONCAT":
		return "under GROUP BY, a column x that is no key is the list of its values: x[0] is the first, and x[-1] the last"
	case "ARG_MAX", "ARG_MIN", "MAX_BY", "MIN_BY", "RANK", "DENSE_RANK":
		return "for the best row of each group, end with: ORDER BY score DESC LIMIT 1 PER label"
	case "COUNT_IF", "COUNTIF":
		return "write COUNT(*) FILTER (WHERE condition)"
	case "APPROX_COUNT_DISTINCT":
		return "write COUNT(DISTINCT x)"
	case "GREATEST", "LEAST":
		return "write MAX([a, b]) or MIN([a, b])"
	case "IIF", "IFF":
		return "write IF(condition, a, b)"
	case "CONCAT", "CONCAT_WS", "CONCATENATE", "LIST_CONCAT", "ARRAY_CONCAT":
		return "write a || b, which joins two texts or two lists, and is NULL if either is"
	case "APPEND", "LIST_APPEND", "ARRAY_APPEND":
		return "write list || [item]"
	case "LEFT", "RIGHT":
		return "write SUBSTR(text, 1, n) for the first n characters, or SUBSTR(text, -n) for the last"
	case "STARTS_WITH", "ENDS_WITH", "PREFIX", "SUFFIX":
		return "write text LIKE 'start%' or text LIKE '%end'"
	case "LOG", "LOG10", "LOG2":
		return "LN is the natural logarithm; for another base, write LN(x) / LN(10)"
	case "YEAR", "MONTH", "DAY", "HOUR", "DATE", "DATE_TRUNC", "DATE_PART", "STRFTIME":
		return "CAST(t AS DATE) is the day, and SUBSTR(CAST(t AS TEXT), 1, 7) the year and month"
	case "NOW", "TODAY":
		return "write the time out, or pass it as a parameter"
	case "UNNEST", "EXPLODE":
		return "select the column, and add UNGROUP BY SPLIT"
	case "LIST_CONTAINS", "ARRAY_CONTAINS":
		return "write CONTAINS(list, value)"
	case "JSON_EXTRACT", "JSON_EXTRACT_STRING":
		return "read JSON with subscripts, as in: meta['key']"
	case "TYPEOF":
		return "DESCRIBE SELECT ... lists the types of a result"
	case "RAND":
		return "write RANDOM()"
	}
	return ""
}
