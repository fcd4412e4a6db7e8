# shellcheck shell=sh
# Prints the scene of a bed of grains that starts nearly closed. BENCH_SCALE shrinks the bin's floor with the count, but for
# a margin of two grains, since they pack less closely at a wall.
# usage: bed spheres|polygons COUNT WIDTH
bed() {
    if [ "$1" = spheres ]; then
        width=$(calculate "0.02 + ($3 - 0.02) * sqrt(${BENCH_SCALE:-1})")
        shape=Sphere template=Rigid3d density=2500 diameter="0.0095 0.01" box="0 0 0 $width 0.16 $width"
        more_points="0 0 0  0 0 $width" more_normals="0 0 1  0 0 -1"
    else
        width=$(calculate "0.02 + ($3 - 0.02) * ${BENCH_SCALE:-1}")
        shape=Polygon template=Rigid2d density=100 diameter="0.008 0.01" box="0 0 $width 0.16"
        more_points="" more_normals=""
    fi
    cat <<END
<Node dt="2e-5" gravity="0 -100 0">
    <include href="pipelines/granular.xml" responseParams="kn=2e4&amp;restitution=0.5&amp;mu=0.5"/>
    <Node name="Bin"><PlaneCollisionModel points="0 0 0  0 0 0  $width 0 0  $more_points"
                                          normals="0 1 0  1 0 0  -1 0 0  $more_normals"/></Node>
    <Node name="Grains">
        <GrainFill name="fill" count="$(scaled "$2")" diameter="$diameter" box="$box"/>
        <MechanicalObject template="$template" src="@fill"/>
        <${shape}CollisionModel src="@fill" selfCollision="1"/>
        <ShapeMass density="$density"/>
    </Node>
</Node>
END
}
