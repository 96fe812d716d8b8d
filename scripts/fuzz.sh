#!/bin/sh
# Usage: fuzz.sh DURATION
# Runs each fuzz target in turn, since go test takes only one at a time.
set -eu
for package in $(go list ./...); do
	for target in $(go test -list '^Fuzz' "$package" | grep '^Fuzz'); do
		echo "$package $target"
		go test "$package" -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 1s
	done
done
