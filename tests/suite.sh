#!/bin/sh
# Runs the tests of one source file, from the build folder. Each file is a job of `make check`.
# usage: suite.sh tests/plugins/broad.c
case $1 in
*tests/plugins/*) program=tests/plugin_suites ;;
*) program=tests/core_suites ;;
esac
CK_RUN_SUITE=${1##*/} exec "$program"
