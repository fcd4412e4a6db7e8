#!/bin/sh
# Every stock plugin passes `abut verify-plugin`.
set -eu
build=$PWD
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
for module in "$build"/modules/.libs/*.so; do
    "$build/abut" verify-plugin "$module" >output || { grep -v ^passed output; cat failure-*.scn; exit 1; }
    tail -n 1 output
done
