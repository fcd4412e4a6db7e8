#!/bin/sh
# Builds Abut for libFuzzer in build-fuzz/, and runs some targets or all. It needs clang, libomp-dev and libclang-rt-dev.
# usage: run.sh SECONDS_FOR_EACH [TARGET]...
set -eu
top=$(cd "$(dirname "$0")/../.." && pwd)
build=$top/build-fuzz
seconds=$1
shift
# Loops over an empty array add 0 to a null pointer, which GCC and Clang define, and C2y will.
flags="-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=pointer-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer"
CC=clang CFLAGS="$flags -fsanitize=fuzzer-no-link -w" ABUT_BUILD=$build ABUT_CONFIGURE="--disable-avx2 --without-mpi" "$top/bootstrap"
# shellcheck disable=SC2046,SC2086 # the flags are split into words on purpose
clang $flags -fsanitize=fuzzer -rdynamic -DWITH_HDF5 -I"$top/core/include" -I"$top" \
    "$top/tests/fuzz/fuzzer.c" "$top/tests/fuzz/forgery.c" "$top/tests/fuzz/targets.c" $(pkg-config --cflags --libs hdf5) \
    -L"$build/.libs" -labut -Wl,-rpath,"$build/.libs" -o "$build/fuzzer"

# What a target finds is left in its folder, beside its log. Tracing slows geometry up to a hundredfold, so a minute
# here is a second's work.
# shellcheck disable=SC2016 # the inner shell expands it
one='mkdir -p "$0/targets/$3/grown" && cd "$0/targets/$3" && FUZZ_TARGET=$3 "$0/fuzzer" -max_total_time="$2" -timeout=60 \
    -max_len=4096 grown "$1/tests/fuzz/corpus/$3" >log 2>&1 && echo "$3: $(tail -n 1 log)" || { echo "$3: see $PWD/log"; exit 1; }'
[ $# -gt 0 ] || { cd "$top/tests/fuzz/corpus" && set -- *; }
printf '%s\n' "$@" | xargs -n 1 -P "$(nproc)" sh -c "$one" "$build" "$top" "$seconds"
