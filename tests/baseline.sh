#!/bin/sh
# Runs the plugins' suites on their builds for any processor, which one with AVX2 would otherwise never load.
ABUT_CPU=baseline exec tests/plugin_suites
