#!/bin/sh
# How the time and memory of a grain grow with their number.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=tests/bench/bed.sh
. "$(dirname "$0")/bed.sh"

# usage: collapse KIND COUNT WIDTH STEPS
collapse() {
    bed "$1" "$2" "$3" >"$work/bed.scn"
    "$abut" run "$work/bed.scn" --steps "$4" --threads 1 --stats "$work/stats.json"
    count=$(scaled "$2")
    row "$count $1 | %.0f | %.0f | %.1f" \
        "1e9 * stats[\"step_seconds\"] / $4 / $count, stats[\"peak_memory_bytes\"] / $count, stats[\"contacts\"] / $count"
}

heading Grains "ns for a grain and step" "Bytes for each" "Contacts for each, at the end"
collapse spheres 32000 0.4 1000
collapse spheres 1000000 2.2 1000
collapse polygons 2000 2 2500
collapse polygons 20000 20 2500
