/* Masses from shapes, and bodies whose centre of mass is off their frame's origin, against closed forms. */
#include "tests/support.h"

#define RIGID "<include href='pipelines/rigid.xml'/>"
#define CUBE_POINTS "0 0 0 2 0 0 2 4 0 0 4 0 0 0 6 2 0 6 2 4 6 0 4 6"
#define CUBE_QUADS "0 3 2 1 4 5 6 7 0 1 5 4 1 2 6 5 2 3 7 6 3 0 4 7"
#define CARRIED(points, rest) "<Node><MechanicalObject position='" points "'/><RigidMapping/>" rest "</Node>"
#define PART(pose, rest) \
    "<Node><MechanicalObject template='Rigid3d' position='" pose "'/><RigidMapping/>" rest "</Node>"
/* Two cubes of 1 and 3 kg that touch. The centre is at x = 0.75. */
#define HAMMER \
    "<ShapeMass density='1'/><OBBCollisionModel defaultExtent='0.5'/>" PART( \
        "1 0 0 0 0 0 1", "<ShapeMass density='3'/><OBBCollisionModel defaultExtent='0.5'/>")

static const struct {
    const char *models;
    double volume;
    abut_vec3 centre, moments;
} solids[] = {
    {"<SphereCollisionModel radius='3'/>", 36 * ABUT_PI, {0}, {129.6 * ABUT_PI, 129.6 * ABUT_PI, 129.6 * ABUT_PI}},
    {"<OBBCollisionModel extents='1 2 3'/>", 48, {0}, {208, 160, 80}},
    {"<CylinderCollisionModel radii='2' heights='3' defaultLocalAxis='5 0 0'/>",
     12 * ABUT_PI,
     {0},
     {24 * ABUT_PI, 21 * ABUT_PI, 21 * ABUT_PI}},
    {"<CapsuleCollisionModel radii='1' heights='2'/>",
     10 * ABUT_PI / 3,
     {0},
     {121 * ABUT_PI / 30, 23 * ABUT_PI / 15, 121 * ABUT_PI / 30}},
    {CARRIED("1 0 0 1 2 0", "<MeshTopology edges='0 1'/><CapsuleCollisionModel radii='1'/>"),
     10 * ABUT_PI / 3,
     {1, 1, 0},
     {121 * ABUT_PI / 30, 23 * ABUT_PI / 15, 121 * ABUT_PI / 30}},
    {CARRIED(CUBE_POINTS, "<MeshTopology quads='" CUBE_QUADS "'/><TriangleCollisionModel/><PointCollisionModel/>"),
     48,
     {1, 2, 3},
     {208, 160, 80}},
    {PART("4 5 6 0 0 0.7071067811865476 0.7071067811865476", "<OBBCollisionModel extents='1 2 3'/>"),
     48,
     {4, 5, 6},
     {160, 208, 80}},
    {CARRIED("0 0 1 0 0 5", "<SphereCollisionModel/>"),
     8 * ABUT_PI / 3,
     {0, 0, 3},
     {176 * ABUT_PI / 15, 176 * ABUT_PI / 15, 16 * ABUT_PI / 15}},
};

LOOP_TEST(a_shape_gives_its_mass_centre_and_inertia, ABUT_COUNT(solids))
{
    seed(1);
    const abut_vec3 at = abut_vec(7, -8, 9), moments = abut_scale(2, solids[_i].moments);
    const abut_quat turn = random_turn();
    const abut_state *state =
        state_of(load(frame("A", at, turn, text("<ShapeMass density='2'/>%s", solids[_i].models))), "A");
    expect_near(state->mass[0], 2 * solids[_i].volume, 1e-11);
    expect_vector(state->x[0], abut_add(at, abut_rotate(turn, solids[_i].centre)), 1e-12);
    expect_vector(abut_state_authored(state)->x[0], at, 1e-12);
    expect_vector(state->inertia[0].x, abut_vec(moments.x, 0, 0), 1e-10);
    expect_vector(state->inertia[0].y, abut_vec(0, moments.y, 0), 1e-10);
    expect_vector(state->inertia[0].z, abut_vec(0, 0, moments.z), 1e-10);
}
END_TEST

TEST(spheres_on_particles_weigh_by_their_radii)
{
    const abut_state *state = state_of(
        load(particles("A", "0 0 0 9 0 0", "<ShapeMass density='3'/><SphereCollisionModel listRadius='1 2'/>")), "A");
    expect_near(state->mass[0], 4 * ABUT_PI, 1e-12);
    expect_near(state->mass[1], 32 * ABUT_PI, 1e-12);
}
END_TEST

static const char *const weightless[][2] = {
    {"", "no solid collision model"},
    {"<OBBCollisionModel extents='1 0 1'/>", "has no volume"},
    {"<OBBCollisionModel/><ShapeMass name='second'/>", "already has a ShapeMass"},
    {CARRIED(CUBE_POINTS, "<MeshTopology quads='0 1 5 4 1 2 6 5 2 3 7 6 3 0 4 7'/><TriangleCollisionModel/>"),
     "close the mesh"}};

LOOP_TEST(a_body_without_a_volume_is_refused, ABUT_COUNT(weightless))
{
    expect(!try_load("", frame("A", abut_zero(), abut_quat_identity(), text("<ShapeMass/>%s", weightless[_i][0]))));
    expect_has(messages(), weightless[_i][1]);
}
END_TEST

static const char *const integrators[] = {RIGID, IMPLICIT, "<EulerExplicitSolver/>", "<RungeKutta4Solver/>"};

/* The origin starts at rest, so the centre moves off at w x 0.75 and the origin circles it. */
LOOP_TEST(a_free_body_turns_about_its_centre_of_mass, ABUT_COUNT(integrators))
{
    abut_scene *scene =
        load(text("%s<Node name='A'><MechanicalObject template='Rigid3d' velocity='0 0 0 0 0 2'/>" HAMMER "</Node>",
                  integrators[_i]));
    run(scene, 100);
    const abut_state *written = abut_state_authored(state_of(scene, "A"));
    expect_vector(written->x[0], abut_vec(0.75 - 0.75 * cos(2), 1.5 - 0.75 * sin(2), 0), 1e-4);
    expect_vector(written->v[0], abut_vec(1.5 * sin(2), 1.5 - 1.5 * cos(2), 0), 1e-4);
    size_t count = 0;
    abut_scene_contacts(scene, &count);
    expect(count == 0); /* its parts never touch each other */
}
END_TEST

/* The light cube stands on a table whose edge is a little to one side of the centre of mass. */
LOOP_TEST(a_body_topples_when_its_centre_is_past_the_edge, 2)
{
    const char *table = frame("Table", abut_vec(_i ? -1.3 : -1.2, 0, -1), abut_quat_identity(),
                              "<OBBCollisionModel extents='2 2 0.5' " FIXED "/>");
    abut_scene *scene =
        load_with(DOWN, text(RIGID "%s%s", table, frame("A", abut_zero(), abut_quat_identity(), HAMMER)));
    run(scene, 80);
    const double tilt = abut_quat_to_rotvec(state_of(scene, "A")->q[0]).y;
    expect(_i ? tilt > 0.2 : fabs(tilt) < 0.01);
}
END_TEST

/* About the origin the inertia is 4/6 + 3, so the first angular acceleration is 3 g over that. */
TEST(a_joint_holds_the_frame_that_the_scene_wrote)
{
    abut_scene *scene = load_with(
        DOWN,
        "<FreeMotionAnimationLoop/><BlockGaussSeidelConstraintSolver maxIterations='500' tolerance='1e-12'/>"
        "<Node name='Pin'><MechanicalObject name='at'/></Node><Node name='A'>" IMPLICIT
        "<MechanicalObject template='Rigid3d'/><UncoupledConstraintCorrection/>" HAMMER
        "<Node name='Tip'><MechanicalObject name='at'/><RigidMapping/></Node></Node>"
        "<BilateralLagrangianConstraint object1='@Pin/at' object2='@A/Tip/at' first_point='0' second_point='0'/>");
    run(scene, 1);
    const abut_state *state = abut_state_authored(state_of(scene, "A"));
    expect_vector(state->x[0], abut_zero(), 1e-6);
    expect_near(state->v[1].y, 0.01 * 3 * G / (11.0 / 3), 1e-4);
}
END_TEST

/* A spring of 100 N/m pulls the origin 1 m along y, with an arm of 0.75 about the centre, where the inertia is 17/12.
 */
TEST(a_spring_pulls_the_frame_that_the_scene_wrote)
{
    abut_scene *scene =
        load("<EulerExplicitSolver/><Node name='Pin'><MechanicalObject name='at' template='Rigid3d' position='0 1 0 0 "
             "0 0 1'/>"
             "<UniformMass totalMass='1'/></Node><Node name='A'><MechanicalObject name='at' template='Rigid3d'/>" HAMMER
             "</Node><SpringForceField object1='@Pin/at' object2='@A/at' spring='0 0 100 0 0'/>");
    run(scene, 1);
    expect_near(state_of(scene, "A")->v[1].z, -0.01 * 75 / (17.0 / 12), 1e-9);
}
END_TEST

TEST(a_path_leads_the_frame_that_the_scene_wrote)
{
    abut_scene *scene = load_with(DOWN, RIGID "<Node name='A'><MechanicalObject template='Rigid3d'/>" HAMMER
                                              "<LinearMovementProjectiveConstraint indices='0' keyTimes='0 1' "
                                              "movements='0 0 0 0 0 0  1 0 0 0 0 2'/></Node>");
    run(scene, 50);
    expect_vector(abut_state_authored(state_of(scene, "A"))->x[0], abut_vec(0.5, 0, 0), 0.011);
}
END_TEST
