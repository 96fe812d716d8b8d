#!/bin/sh
# Prints the licence and notices of all that others wrote in tql, for the system that GOOS and GOARCH name.
set -eu
cd "$(dirname "$0")/.."

show() {
	printf '\n======== %s ========\n\n' "$1"
	cat "$2"
}

echo "tql includes the following works, each under its own licence."
goroot=$(go env GOROOT)
for file in "$goroot/LICENSE" "$goroot/../LICENSE" /usr/share/doc/golang-*-go/copyright; do # packagers move it
	[ ! -f "$file" ] || break
done
show "Go and its standard library" "$file"
show "The demo's images, from Fashion-MNIST" cmd/tql/internal/demo/LICENSE

packages=$(go list -deps -f '{{if and .Module (not .Module.Main)}}{{.ImportPath}} {{.Module.Path}} {{.Module.Version}} {{.Module.Dir}}{{end}}' ./cmd/tql)
# A package can have a licence of its own, in any folder between it and the top of its module.
echo "$packages" | while read -r package module version top; do
	while echo "$package $module $version $top" && [ "$package" != "$module" ]; do
		package=${package%/*}
	done
done | LC_ALL=C sort -u | while read -r package module version top; do
	found=
	for file in "$top${package#"$module"}"/*; do
		case ${file#"$top"} in
		*.go) ;;
		*/LICEN[CS]E* | */COPYING* | */NOTICE*) show "$package $version: ${file##*/}" "$file" && found=yes ;;
		/font/gofont/ttfs) show "$package $version: the Go fonts" "$file/README" ;;
		esac
	done
	if [ "$package" = "$module" ] && [ -z "$found" ]; then
		echo "$module has no licence file, so it cannot be passed on" >&2
		exit 1
	fi
done
