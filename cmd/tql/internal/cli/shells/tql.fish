# Completion of tql in fish. The command answers "paths", or "words" and then those, each with a tab and its meaning.
function __tql_complete
	set -l answer (command tql complete -- (commandline -cp | string collect) 2>/dev/null)
	set -l word (commandline -ct)
	set -l flag (string match -r -- '^--[^=]+=' "$word")
	set -l offers $answer[2..]
	if test "$answer[1]" = paths
		set offers (__fish_complete_path (string replace -r -- '^--[^=]+=' '' "$word"))
	end
	string join \n -- "$flag"$offers
end
complete -c tql -f -a '(__tql_complete)'
