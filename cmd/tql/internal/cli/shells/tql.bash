# Completion of tql in bash. The command answers "paths", or "words" and then those, each with a tab and its meaning.
_tql() {
	local kind word _
	COMPREPLY=()
	{
		read -r kind
		while IFS=$'\t' read -r word _; do
			COMPREPLY+=("$word")
		done
	} < <(command tql complete -- "${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
	[ "$kind" = paths ] || compopt +o default 2>/dev/null
	return 0
}
complete -o default -F _tql tql
