#!/bin/sh
# Builds Abut for gcov in a folder, runs the tests, and fails if they reach under 90% of the lines of core/ or plugins/.
# It needs gcovr, and leaves the figures for each file in core.txt and plugins.txt there.
# usage: coverage.sh FOLDER
set -eu
top=$(cd "$(dirname "$0")/.." && pwd)
[ ! -d "$1" ] || find "$1" -name '*.gcda' -delete
CC=gcc CFLAGS="-O1 --coverage -fprofile-abs-path" ABUT_BUILD=$1 ABUT_CONFIGURE=--disable-avx2 "$top/bootstrap" check
for part in core plugins; do
    echo "$part/:"
    gcovr --root "$top" --filter "$top/$part/" --gcov-ignore-parse-errors --print-summary --fail-under-line 90 \
        --output "$1/$part.txt" "$1" 2>"$1/gcovr.log"
done
