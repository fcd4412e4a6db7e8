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

# The kit's law on vectors, built as a user builds it, beside the stock law that it equals.
(cd "$work" && "$abut" new plugin mine --kind vectorlaw && make -s -C mine) >/dev/null
heading Law "ns for a grain and step" "Contacts for each, at the end"
for law in LinearViscoelastic MineLaw; do
    bed spheres 32000 0.4 |
        sed "s/responseParams=\"[^\"]*\"/response=\"$law\" responseParams=\"kn=2e4\&amp;kt=6e3\&amp;gn=2500\"/" >"$work/bed.scn"
    "$abut" run "$work/bed.scn" --steps 3000 --threads 1 --plugins "$work/mine" --stats "$work/stats.json"
    row "$law | %.1f | %.2f" "1e9 * stats[\"step_seconds\"] / 3000 / $(scaled 32000), stats[\"contacts\"] / $(scaled 32000)"
done
