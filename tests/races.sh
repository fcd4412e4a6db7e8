#!/bin/sh
# Builds Abut with Clang in a folder, and runs the tests that use several threads under ThreadSanitizer.
# It needs clang, libomp-dev and libclang-rt-dev. LLVM's OpenMP tells the detector of its barriers, through Archer.
# usage: races.sh FOLDER
set -eu
top=$(cd "$(dirname "$0")/.." && pwd)
CC=clang CFLAGS="-O1 -g1 -fsanitize=thread -DSTALL=1e9" ABUT_BUILD=$1 \
    ABUT_CONFIGURE="--disable-avx2 --without-mpi --enable-werror" "$top/bootstrap"
make -s -j"$(nproc)" -C "$1" --no-print-directory LIBTOOLFLAGS=--silent tests/threaded_suites

export TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1" OMP_WAIT_POLICY=passive
OMP_TOOL_LIBRARIES=$(clang -print-resource-dir)/../../libarcher.so
export OMP_TOOL_LIBRARIES
for suite in threads runtime bodies; do
    CK_RUN_SUITE=$suite.c "$1/tests/threaded_suites"
done
for case in the_picture_does_not_depend_on_the_threads threads_change_no_correction threads_change_no_part \
    threads_change_no_large_solve; do
    CK_RUN_CASE=$case "$1/tests/threaded_suites"
done
