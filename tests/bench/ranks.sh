#!/bin/sh
# Time, memory and balance on several ranks. usage: ranks.sh ABUT SCENES
set -eu
abut=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# usage: measure NAME RANKS SCENE [OPTION]...
measure() {
    name=$1 ranks=$2
    shift 2
    mpirun -q --allow-run-as-root --oversubscribe -np "$ranks" "$abut" run "$@" --threads 1 --stats "$work/stats.json"
    tr -d '",' <"$work/stats.json" | awk -v name="$name" '{ value[$1] = $2 } END {
        printf "%-7s %d ranks: %7.2f ms a step, %4.0f MB each, %6d ghosts, %7d migrations, %3d cuts, imbalance %.1f%%, in time %.1f%%\n", name,
            value["ranks:"], 1e3 * value["step_seconds:"] / value["steps:"], value["peak_memory_bytes:"] / 1e6,
            value["ghosts:"], value["migrations:"], value["cuts:"], 100 * value["imbalance:"],
            100 * value["time_imbalance:"] }'
}

cat >"$work/bed.scn" <<END
<Node dt="2e-5" gravity="0 -100 0">
    <include href="pipelines/granular.xml" responseParams="kn=2e4&amp;restitution=0.5&amp;mu=0.5"/>
    <Node name="Bin"><PlaneCollisionModel points="0 0 0  0 0 0  2.2 0 0  0 0 0  0 0 2.2"
                                          normals="0 1 0  1 0 0  -1 0 0  0 0 1  0 0 -1"/></Node>
    <Node name="Grains">
        <GrainFill name="fill" count="1000000" diameter="0.0095 0.01" box="0 0 0 2.2 0.16 2.2"/>
        <MechanicalObject template="Rigid3d" src="@fill"/>
        <SphereCollisionModel src="@fill" selfCollision="1"/>
        <ShapeMass density="2500"/>
    </Node>
</Node>
END
for ranks in 1 2 4; do
    measure bed "$ranks" "$work/bed.scn" --steps 400
done
for ranks in 1 2; do
    measure silo "$ranks" "$2/silo.scn" --time 0.8
    measure hopper "$ranks" "$2/hopper.scn" --time 3
done
