#!/bin/sh
# Prints the library's ABI in libabigail's form. The library's own debugging data would add its private types, and would
# lack the tables that only plugins fill. So this describes a small library that is linked to it, and has a pointer to
# each of its symbols and to each public struct.
# usage: abi.sh LIBRARY CC...
set -eu
headers=$(cd "$(dirname "$0")/../core/include" && pwd)
library=$(realpath "$1")
shift
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
{
    echo '#include <abut/abut.h>'
    nm -D --defined-only "$library" | sed -n 's/.* \(abut_[a-z0-9_]*\)@*\(.*\)/__typeof__(\&\1) \2_\1 = \&\1;/p' | tr . _
    sed -n 's/^} \(abut_[a-z0-9_]*\);.*/\1 *type_\1;/p' "$headers"/abut/*.h
} >abi.c
"$@" -g -shared -fPIC -Wl,--no-undefined -I"$headers" abi.c "$library" -o abi.so
abidw --no-show-locs --no-corpus-path --no-comp-dir-path --no-elf-needed abi.so
