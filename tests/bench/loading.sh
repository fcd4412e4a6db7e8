#!/bin/sh
# The time and memory of loading scenes of a usual size, and of ten times that.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
echo '<Node><MechanicalObject position="0 0 0"/></Node>' >"$work/point.xml"

# measure TITLE COUNT BEFORE EACH AFTER: EACH is a format, which takes the number of its copy.
measure() {
    usual=$(scaled "$2")
    for count in "$usual" $((usual * 10)); do
        awk -v count="$count" -v before="$3" -v each="$4" -v after="$5" \
            'BEGIN { printf "<Node>%s", before; for (k = 0; k < count; k++) printf each "\n", k; print after "</Node>" }' \
            >"$work/scene.scn"
        start=$(date +%s.%N)
        "$abut" run "$work/scene.scn" --steps 0 --threads 1 --stats "$work/stats.json" >/dev/null
        row "$count $1 | %.1f | %.2f | %.0f" \
            "$(wc -c <"$work/scene.scn") / 1e6, $(date +%s.%N) - $start, stats[\"peak_memory_bytes\"] / 1e6"
    done
}

heading Scene "MB of XML" Seconds "MB of memory"
measure "points in one attribute" 360000 "<MechanicalObject position='" "%d.5 1.234567 -7.654321" "'/>"
measure "nodes with a rigid body" 10000 "<include href='pipelines/rigid.xml'/>" \
    "<Node><MechanicalObject template='Rigid3d' position='%d 0 0 0 0 0 1'/><ShapeMass/><SphereCollisionModel radius='0.4'/></Node>" ""
measure "includes" 10000 "" "<include href='point.xml' position='%d 0 0'/>" ""
measure "components in one node" 10000 "<EulerExplicitSolver/>" "<ConstantForceField totalForce='%d 0 0'/>" \
    "<MechanicalObject/><UniformMass totalMass='1'/>"
