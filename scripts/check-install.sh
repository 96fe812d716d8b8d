#!/bin/sh
# Follows the README as a newcomer would, in a clone of the last commit and without libturbojpeg: its first commands, and then its
# Go example from another module. To start with empty caches too, set GOCACHE and GOMODCACHE to new folders.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)

# The library is hidden from this script alone, in a mount namespace.
if [ "${1:-}" != hidden ]; then
	user=$([ "$(id -u)" = 0 ] || echo --map-root-user)
	if unshare --mount $user true; then
		exec unshare --mount $user sh -ec '
			find /usr/lib /usr/local/lib -type f -name "libturbojpeg*.so*" -exec mount --bind /dev/null {} \;
			exec sh "$0" hidden' "$0"
	fi
	echo "there are no mount namespaces here, so libturbojpeg is switched off and not hidden" >&2
	export TQL_TURBOJPEG=off
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset TQL_DATASET MAKEFLAGS BINDIR
export GOBIN="$scratch/bin" PATH="$scratch/bin:$PATH" # which is where make demo then installs tql

# block LANGUAGE prints the README's first example in that language.
block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`\$/q;/^\`\`\`/!p;}" "$clone/README.md"; }

# expect PATTERN COMMAND... runs a command that must succeed, and print a line that matches.
expect() {
	pattern=$1 && shift
	if ! "$@" >"$scratch/output" 2>&1 || ! grep -e "$pattern" "$scratch/output"; then
		cat "$scratch/output"
		echo "that is the output of $*, which should succeed and print: $pattern" >&2
		exit 1
	fi
}

clone=$scratch/clone
git clone --quiet "$root" "$clone"
if [ "${1:-}" = hidden ]; then # in the checkout's place, so that Go's cache, which goes by paths, saves compiling it all again
	mount --bind "$clone" "$root"
	clone=$root
fi
cd "$clone"
expect '^(200 rows, 40 shown)$' sh -ec "$(block sh)"
expect '^JPEG decoder .*image/jpeg' "$GOBIN/tql" version

module=$(go list -m)
mkdir "$scratch/program"
cp -R go.sum demo.tql "$scratch/program"
cd "$scratch/program"
# The example leaves its errors and its results to the reader, so each pair is handed to use.
cat >main.go <<EOF
package main

import (
	"context"
	"fmt"

	"$module"
	"$module/loader"
)

var bytes int

func use(result any, err error) {
	if err != nil {
		panic(err)
	}
	pixels, _ := result.([]uint8)
	bytes += len(pixels)
}

func main() {
	ctx := context.Background()
$(block go | awk '{ print } match($0, /[a-z]+, err :=/) { print "use(" substr($0, RSTART, RLENGTH - 3) ")" }')
	fmt.Println(bytes/(28*28), "images")
}
EOF
go mod init example.com/program 2>/dev/null
go mod edit -require "$module@v0.0.0" -replace "$module=$clone"
expect '^200 images$' go run -mod=mod .
