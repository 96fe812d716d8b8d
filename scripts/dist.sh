#!/bin/sh
# Usage: dist.sh SYSTEM/PROCESSOR...
# Writes a release's archives and their checksums to dist/. The version is the Python package's.
set -eu
cd "$(dirname "$0")/.."
version=$(sed -n 's/^__version__ = "\(.*\)"$/\1/p' python/tensorql/_version.py)
: "${version:?python/tensorql/_version.py gives no version}"
export CGO_ENABLED=0 COPYFILE_DISABLE=1 # the second keeps macOS's ._ files out

rm -rf dist
for platform; do
	export GOOS="${platform%/*}" GOARCH="${platform#*/}"
	name=tql-$version-$GOOS-$GOARCH
	mkdir -p "dist/$name"
	go build -trimpath -ldflags "-s -w -X $(go list -m)/internal/release.stamp=$version" -o "dist/$name/" ./cmd/tql
	cp LICENSE "dist/$name"
	sh scripts/licences.sh >"dist/$name/LICENSE.third-party"
	tar -czf "dist/$name.tar.gz" -C dist "$name"
	rm -r "dist/$name"
	echo "dist/$name.tar.gz"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
