#!/bin/sh
# Runs the plugins' suites on their builds for any processor, which one with AVX2 would otherwise never load.
[ -d modules/avx2/.libs ] || { echo "skipped: there are no other builds than these" && exit 77; }
# The sources are the same, so a few cases of each loop suffice.
ABUT_MAX_CASES=${ABUT_MAX_CASES:-2} ABUT_CPU=baseline exec tests/plugin_suites
