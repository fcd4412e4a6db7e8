#!/bin/sh
# How the time and memory of a grain grow with their number. usage: grains.sh ABUT
set -eu
abut=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A bed that starts nearly closed, in a bin of the given width. usage: bed SHAPE DIMENSION COUNT WIDTH STEPS FILL
bed() {
    density=100 more_points="" more_normals=""
    [ "$2" -eq 2 ] || density=2500 more_points="0 0 0  0 0 $4" more_normals="0 0 1  0 0 -1"
    cat >"$work/bed.scn" <<END
<Node dt="2e-5" gravity="0 -100 0">
    <include href="pipelines/granular.xml" responseParams="kn=2e4&amp;restitution=0.5&amp;mu=0.5"/>
    <Node name="Bin"><PlaneCollisionModel points="0 0 0  0 0 0  $4 0 0  $more_points"
                                          normals="0 1 0  1 0 0  -1 0 0  $more_normals"/></Node>
    <Node name="Grains">
        <GrainFill name="fill" count="$3" $6/>
        <MechanicalObject template="Rigid$2d" src="@fill"/>
        <$1CollisionModel src="@fill" selfCollision="1"/>
        <ShapeMass density="$density"/>
    </Node>
</Node>
END
    "$abut" run "$work/bed.scn" --steps "$5" --threads 1 --stats "$work/stats.json"
    tr -d '",' <"$work/stats.json" | awk -v shape="$1" -v count="$3" '{ value[$1] = $2 } END {
        printf "%-8s %8d grains: %5.0f ns a grain and step, %6.0f bytes each, %.1f contacts each at the end\n", shape, count,
            1e9 * value["step_seconds:"] / value["steps:"] / count, value["peak_memory_bytes:"] / count,
            value["contacts:"] / count }'
}

bed Sphere 3 32000 0.4 1000 'diameter="0.0095 0.01" box="0 0 0 0.4 0.16 0.4"'
bed Sphere 3 1000000 2.2 1000 'diameter="0.0095 0.01" box="0 0 0 2.2 0.16 2.2"'
bed Polygon 2 2000 2 2500 'diameter="0.008 0.01" box="0 0 2 0.16"'
bed Polygon 2 20000 20 2500 'diameter="0.008 0.01" box="0 0 20 0.16"'
