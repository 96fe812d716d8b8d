#compdef tql
# Completion of tql in zsh. The command answers "paths", or "words" and then those, each with a tab and its meaning.
_tql() {
	local -a answer offers
	answer=("${(@f)$(command tql complete -- "${(j: :)words[1,CURRENT]}" 2>/dev/null)}")
	compset -P 1 '--[^=]##='
	if [[ $answer[1] == paths ]]; then
		_files
	else
		offers=("${(@)answer[2,-1]/$'\t'/:}")
		_describe tql offers
	fi
}
if [[ $funcstack[1] == _tql ]]; then # it was found in fpath
	_tql "$@"
else
	compdef _tql tql
fi
