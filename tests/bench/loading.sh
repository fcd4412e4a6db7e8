#!/bin/sh
# The time and memory of loading scenes of a usual size, and of ten times that.
# usage: loading.sh ABUT
set -eu
abut=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
echo '<Node><MechanicalObject position="0 0 0"/></Node>' >point.xml

# measure TITLE COUNT BEFORE EACH AFTER: EACH is a format, which takes the number of its copy.
measure() {
    for count in "$2" $(($2 * 10)); do
        awk -v count="$count" -v before="$3" -v each="$4" -v after="$5" \
            'BEGIN { printf "<Node>%s", before; for (k = 0; k < count; k++) printf each "\n", k; print after "</Node>" }' >scene.scn
        start=$(date +%s.%N)
        "$abut" run scene.scn --steps 0 --threads 1 --stats stats.json >/dev/null
        awk -v title="$1" -v count="$count" -v seconds="$start $(date +%s.%N)" -v size="$(wc -c <scene.scn)" \
            '/peak_memory_bytes/ { split(seconds, t, " ")
                printf "%-28s %8d %6.1f MB of XML %6.2f s %6.0f MB\n", title, count, size / 1e6, t[2] - t[1], $2 / 1e6 }' stats.json
    done
}

measure "points in one attribute" 360000 "<MechanicalObject position='" "%d.5 1.234567 -7.654321" "'/>"
measure "nodes with a rigid body" 10000 "<include href='pipelines/rigid.xml'/>" \
    "<Node><MechanicalObject template='Rigid3d' position='%d 0 0 0 0 0 1'/><ShapeMass/><SphereCollisionModel radius='0.4'/></Node>" ""
measure "includes" 10000 "" "<include href='point.xml' position='%d 0 0'/>" ""
measure "components in one node" 10000 "<EulerExplicitSolver/>" "<ConstantForceField totalForce='%d 0 0'/>" \
    "<MechanicalObject/><UniformMass totalMass='1'/>"
