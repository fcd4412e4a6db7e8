#!/bin/sh
# Fails if the tests reach under 90% of the lines of core/ or of plugins/. Unless --measure says that they have already
# run in the folder, it first builds Abut for gcov there and runs them. It needs gcovr, and leaves the figures for each
# file in core.txt and plugins.txt.
# usage: coverage.sh FOLDER [--measure]
set -eu
top=$(cd "$(dirname "$0")/.." && pwd)
if [ "${2:-}" != --measure ]; then
    [ ! -d "$1" ] || find "$1" -name '*.gcda' -delete
    CC=gcc CFLAGS="-O1 --coverage -fprofile-abs-path" ABUT_BUILD=$1 ABUT_CONFIGURE=--disable-avx2 "$top/bootstrap" check
fi
for part in core plugins; do
    echo "$part/:"
    gcovr --root "$top" --filter "$top/$part/" --gcov-ignore-parse-errors --print-summary --fail-under-line 90 \
        -j "$(nproc)" --output "$1/$part.txt" "$1/$part" 2>"$1/gcovr.log"
done
