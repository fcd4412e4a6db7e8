#!/bin/sh
# Every stock plugin passes `abut verify-plugin`.
set -eu
build=$PWD
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
# shellcheck disable=SC2016 # the inner shell expands it
one='mkdir "${1##*/}" && cd "${1##*/}" && "$0" verify-plugin "$1" >output && tail -n 1 output || { cat failure-*.scn; exit 1; }'
# The cells of fields and harmonic grains are those of the plugins `implicit` and `hull`, and are slow to try twice.
printf '%s\n' "$build"/modules/.libs/*.so | grep -v '/field\.so$\|/harmonic\.so$' | xargs -d '\n' -n 1 -P 2 sh -c "$one" "$build/abut"
