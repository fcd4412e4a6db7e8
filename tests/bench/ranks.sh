#!/bin/sh
# Time, memory and balance on several ranks.
here=$(dirname "$0")
# shellcheck source=tests/bench/common.sh
. "$here/common.sh"
# shellcheck source=tests/bench/bed.sh
. "$here/bed.sh"

# usage: measure SCENE [OPTION]...
measure() {
    scene=$1
    shift
    for ranks in 1 2; do
        mpirun -q --allow-run-as-root --oversubscribe -np "$ranks" "$abut" run "$scene" "$@" --threads 1 \
            --stats "$work/stats.json"
        row "$(basename "$scene") | $ranks | %.3g | %.1f%% | %.1f%% | %.0f | %d | %d | %d" \
            '1e3 * stats["step_seconds"] / stats["steps"], 100 * stats["imbalance"], 100 * stats["time_imbalance"],
             stats["peak_memory_bytes"] / 1e6, stats["ghosts"], stats["migrations"], stats["cuts"]'
    done
}

heading Scene Ranks "ms a step" "Worst imbalance of reckoned work" "Imbalance of time" "MB each" Ghosts Migrations Cuts
measure "$here/../../scenes/hopper.scn" --time "$(calculate "3 * ${BENCH_SCALE:-1}")"
measure "$here/../../scenes/silo.scn" --time "$(calculate "0.8 * ${BENCH_SCALE:-1}")"
bed spheres 1000000 2.2 >"$work/bed.scn"
measure "$work/bed.scn" --steps 400
