/* Smooth and concave shapes under every stock pipeline, and on every kind of floor. */
#include "solids.h"

static const char *const shapes[] = {
    "<EllipsoidCollisionModel radii='0.5 0.4 0.25'/>",
    "<SuperquadricCollisionModel radii='0.5 0.4 0.25' exponents='6 4'/>",
    "<SphericalHarmonicCollisionModel filename='lens.txt'/>",
    "<DistanceFieldCollisionModel function='hypot(hypot(x,y)-.5,z)-.25' box='-1 -1 -.3 1 1 .3' spacing='0.06'/>",
    "<DistanceFieldCollisionModel filename='m.obj' scale='0.5' spacing='0.08'/>",
    "<ConvexDecompositionCollisionModel filename='m.obj' scale='0.5'/>"};

static const char *const floors[] = {
    FLOOR(""), SLAB,
    "<Node name='Floor'><RegularGridTopology n='8 8 1' min='-2 -2 0' max='2 2 "
    "0'/><MechanicalObject/><TriangleCollisionModel " FIXED "/><LineCollisionModel " FIXED
    "/><PointCollisionModel " FIXED "/></Node>",
    "<Node name='Floor'><MechanicalObject template='Rigid3d'/><DistanceFieldCollisionModel function='z' box='-2 -2 -1 "
    "2 2 1' spacing='0.12' " FIXED "/></Node>",
    "<Node name='Floor'><MechanicalObject template='Rigid3d' position='-2.7 -2.6 -2 0 0 0 "
    "1'/><ConvexDecompositionCollisionModel filename='m.obj' scale='4' " FIXED "/></Node>"};

/* Each shape's lowest point is 0.25 below its frame. */
static abut_scene *drop(const char *pipeline, const char *more, double dt, size_t shape, size_t floor)
{
    const abut_surface mesh = cubes("##/#");
    for (size_t k = 0; k < mesh.points.count; k++)
        mesh.points.at[k].z -= 0.5;
    write_obj("m.obj", &mesh);
    write_file("lens.txt", text("0 0 %.17g 0\n2 0 %.17g 0\n", 0.28 * sqrt(4 * ABUT_PI), -0.03 * sqrt(4 * ABUT_PI / 5)));
    return load_stepping(
        dt, abut_vec(0, 0, -G),
        text("%s%s%s", pipeline,
             solid("A", abut_vec(0.05, 0.1, 0.29), abut_zero(), abut_zero(), 1, text("%s%s", shapes[shape], more)),
             floors[floor]));
}

static bool is_offered(size_t shape, size_t floor)
{
    return (shape != 5 && floor != 4) || abut_type_find(context_with(1), "ConvexDecompositionCollisionModel");
}

/* The force is a mean over some more steps. */
static void expect_rest(abut_scene *scene, double height, double within)
{
    const abut_state *state = state_of(scene, "A");
    expect_near(state->x[0].z, height, within);
    expect_near(abut_length(state->v[0]) + abut_length(state->v[1]), 0, 10 * within);
    double force = 0;
    for (int k = 0; k < 10; k++) {
        run(scene, 1);
        force += force_on(scene, "A").z / 10;
    }
    expect_near(force / (G * state->mass[0]), 1, 0.05);
}

LOOP_TEST(each_rests_on_each_floor_as_a_rigid_body, ABUT_COUNT(shapes) * ABUT_COUNT(floors))
{
    const size_t shape = (size_t)_i % ABUT_COUNT(shapes), floor = (size_t)_i / ABUT_COUNT(shapes);
    if (!is_offered(shape, floor))
        skip("this build has no Qhull");
    abut_scene *scene = drop("<include href='pipelines/rigid.xml'/>", "", 0.01, shape, floor);
    run(scene, 120);
    expect_rest(scene, 0.25, 3e-3);
    ck_assert_str_eq(messages(), "");
}
END_TEST

LOOP_TEST(each_rests_under_each_loop, 3 * ABUT_COUNT(shapes))
{
    const size_t shape = (size_t)_i % ABUT_COUNT(shapes), kind = (size_t)_i / ABUT_COUNT(shapes);
    const char *pipelines[] = {
        linear("kn=2e3,restitution=0.1,mu=0.5"),
        text("%s" IMPLICIT "", pipeline("MinProximityIntersection", 0.08, 0.02, "PenalityContactForceField")),
        text("<FreeMotionAnimationLoop/><GenericConstraintSolver maxIterations='200' tolerance='1e-9'/>%s" IMPLICIT "",
             pipeline("LocalMinDistance", 0.08, 0.02, "FrictionContactConstraint"))};
    if (!is_offered(shape, 1))
        skip("this build has no Qhull");
    abut_scene *scene =
        drop(pipelines[kind], kind == 2 ? "<UncoupledConstraintCorrection/>" : "", kind ? 0.01 : 3e-4, shape, 1);
    run(scene, kind ? 120 : 2500);
    /* A ring has no lowest point, and under multipliers it trembles. */
    expect_rest(scene, kind ? 0.27 : 0.25, kind == 2 && shape == 3 ? 0.012 : 5e-3);
}
END_TEST
