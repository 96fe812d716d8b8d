#!/bin/sh
# Usage: install.sh BINARY [FOLDER]
# Copies the command to FOLDER, or else to the first usual folder that is on the PATH and can be written.
set -eu
binary=$1
folder=${2:-}

if [ -z "$folder" ]; then
	gopath=$(go env GOPATH)
	for candidate in "$(go env GOBIN)" "${gopath%%:*}/bin" "$HOME/.local/bin" "$HOME/bin" /usr/local/bin; do
		case ":$PATH:" in *":$candidate:"*) ;; *) continue ;; esac
		if [ -n "$candidate" ] && mkdir -p "$candidate" 2>/dev/null && [ -w "$candidate" ]; then
			folder=$candidate
			break
		fi
	done
fi

if [ -n "$folder" ] && [ -e "$folder/tql" ] && ! go version -m "$folder/tql" 2>/dev/null | grep -q /tensorql; then
	echo "$folder/tql is another program, so it stays."
	folder=
fi

if [ -z "$folder" ]; then
	echo "The command is $binary. To call it as tql, run: export PATH=\"$PWD/$(dirname "$binary"):\$PATH\""
	exit
fi
mkdir -p "$folder"
install "$binary" "$folder/tql"
echo "Installed $folder/tql"
