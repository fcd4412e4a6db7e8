/* Belts, planes that move, and loads and paths that follow signals, under each pipeline. */
#include "grains.h"

#define RIGID "<include href='pipelines/rigid.xml'/>"
#define SOFT "<include href='pipelines/soft.xml' responseParams='mu=0.5'/>"
#define GRANULAR "<include href='pipelines/granular.xml' responseParams='restitution=0.2'/>"

static const struct {
    const char *stages, *correction;
    double dt;
} solvers[] = {
    {RIGID, "", 0.005},
    {SOFT, "", 0.005},
    {GRANULAR, "", 0.005},
    {"<include href='pipelines/granular.xml' responseParams='kn=1e5&amp;restitution=0.2' implicit='1'/>", "", 0.001},
    {"<include href='pipelines/rigid.xml' continuous='1'/>", "", 0.005},
    {"<FreeMotionAnimationLoop/><LCPConstraintSolver maxIt='200' tolerance='1e-9' mu='0.5'/><CollisionPipeline/>"
     "<BruteForceBroadPhase/><BVHNarrowPhase/><NewProximityIntersection alarmDistance='0.01' contactDistance='0.0001'/>"
     "<CollisionResponse response='FrictionContactConstraint' responseParams='mu=0.5'/>" IMPLICIT,
     "<UncoupledConstraintCorrection/>", 0.002},
};

static const char *crate(double y, const char *more)
{
    return solid("Crate", abut_vec(0, y, 0.0201), abut_zero(), abut_zero(), 1000,
                 text("<OBBCollisionModel extents='0.05 0.05 0.02'/>%s", more));
}

/* The frame is turned a quarter about z, so that its x is the world's y. */
static const char *const belts[] = {
    "<Node name='Belt'><PlaneCollisionModel normals='0 0 1' surfaceVelocity='0 0.8 7'/></Node>",
    "<Node name='Belt'><MechanicalObject template='Rigid3d' position='0 0 -1 0 0 0.7071067811865476 "
    "0.7071067811865476'/>"
    "<OBBCollisionModel extents='5 5 1' surfaceVelocity='0.8 0 0' " FIXED "/></Node>",
    "<Node name='Belt'><MechanicalObject position='-50 -40 0 50 -40 0 0 60 0'/><MeshTopology triangles='0 1 2'/>"
    "<TriangleCollisionModel surfaceVelocity='0 0.8 0' " FIXED "/></Node>",
};

LOOP_TEST(a_crate_on_a_belt_reaches_its_speed_and_lags_by_the_slip, ABUT_COUNT(solvers) * ABUT_COUNT(belts))
{
    const size_t s = (size_t)_i / ABUT_COUNT(belts);
    abut_scene *scene = load_stepping(
        solvers[s].dt, abut_vec(0, 0, -G),
        text("%s%s%s", solvers[s].stages, belts[(size_t)_i % ABUT_COUNT(belts)], crate(0, solvers[s].correction)));
    hurry(scene, (int)round(0.6 / solvers[s].dt));
    const abut_state *state = state_of(scene, "Crate");
    ck_assert_msg(abut_distance(state->v[0], abut_vec(0, 0.8, 0)) < 4e-3, "case %d: %s", _i, vector_text(state->v[0]));
    expect_near(0.8 * 0.6 - state->x[0].y, 0.8 * 0.8 / (2 * 0.5 * G), 5e-3);
}
END_TEST

/* So many bodies go to the rigid solver's packs. They would fall asleep at this speed, were they not on a belt. */
TEST(a_slow_belt_carries_a_crowd_without_end)
{
    const char *places = "";
    for (int k = 0; k < 600; k++)
        places = text("%s %g %g 0.05 0 0 0 1", places, 0.2 * (k % 25), 0.2 * floor(k / 25.0));
    abut_scene *scene = load_with(DOWN, text("<include href='pipelines/rigid.xml' sleepSpeed='0.1' sleepTime='0.1'/>"
                                             "<PlaneCollisionModel normals='0 0 1' surfaceVelocity='0.02 0 0'/><Node "
                                             "name='Crates'><MechanicalObject template='Rigid3d' position='%s'/>"
                                             "<OBBCollisionModel defaultExtent='0.05'/><ShapeMass/></Node>",
                                             places));
    run(scene, 100);
    for (size_t k = 0; k < 600; k++)
        expect_near(state_of(scene, "Crates")->x[k].x - 0.2 * (double)(k % 25), 0.02, 3e-4);
}
END_TEST

LOOP_TEST(a_plane_on_a_path_lifts_a_crate, 5)
{
    abut_scene *scene = load_stepping(
        solvers[_i].dt, abut_vec(0, 0, -G),
        text("%s<Node name='Lift'><MechanicalObject template='Rigid3d'/><PlaneCollisionModel normals='0 0 1' "
             "moving='1'/>"
             "<TimedMovementConstraint movement='0 0 -0.1' frequency='0.5' phase='1.5707963267948966'/></Node>%s",
             solvers[_i].stages, crate(3, "")));
    for (int part = 1; part <= 3; part++) {
        hurry(scene, (int)round(0.5 / solvers[_i].dt));
        const double height = 0.1 * (1 - cos(ABUT_PI * 0.5 * part));
        expect_near(state_of(scene, "Lift")->x[0].z, height, 1e-9);
        expect_near(state_of(scene, "Crate")->x[0].z, height + 0.02, 1e-3);
    }
}
END_TEST

LOOP_TEST(a_plane_with_a_mass_rests_on_a_crate, 3)
{
    abut_scene *scene =
        load_stepping(0.005, abut_vec(0, 0, -G),
                      text("%s" FLOOR("") "%s%s", solvers[_i].stages, crate(0, ""),
                           frame("Piston", abut_vec(0, 0, 0.05), abut_quat_identity(),
                                 "<PlaneCollisionModel normals='0 0 -1' moving='1'/><UniformMass totalMass='2'/>")));
    run(scene, 200);
    expect_near(state_of(scene, "Piston")->x[0].z, 0.04, 1e-3);
    expect_near(force_on(scene, "Piston").z, 2 * G, 0.02 * G);
}
END_TEST

TEST(a_wall_that_cannot_work_is_named)
{
    static const char *const faults[][2] = {
        {"<PlaneCollisionModel normals='0 0 1' moving='1'/><UniformMass totalMass='1'/><WallServo force='1'/>",
         "has a mass"},
        {"<PlaneCollisionModel normals='0 0 1' moving='1'/><WallServo force='1' direction='0 0 -1'/>", "reverse it"},
        {"<PlaneCollisionModel normals='0 0 1' moving='1'/><ShapeMass/>", "use UniformMass"},
        {"<PlaneCollisionModel normals='0 0 1' moving='1'/><FixedProjectiveConstraint/><WallServo force='1'/>",
         "does nothing"},
        {"<OBBCollisionModel/><TimedMovementConstraint movement='1 0 0' table='0 0 1 0 1 1'/>", "jumps at 1 s"},
        {"<OBBCollisionModel/><TimedMovementConstraint movement='1 0 0' table='0 0 1 1' repeat='1'/>", "jump back"},
        {"<PlaneCollisionModel normals='0 0 1'/>", "it stays fixed"},
        {"<OBBCollisionModel/><TimedMovementConstraint movement='1 0 0' filename='f.csv'/>", "not converted from mm"}};
    write_file("f.csv", "Time (s),Displacement (mm)\n0,0\n1,2\n");
    for (size_t k = 0; k < ABUT_COUNT(faults); k++) {
        forget_messages();
        try_load("",
                 text(GRANULAR "%s%s", crate(0, ""), frame("Wall", abut_zero(), abut_quat_identity(), faults[k][0])));
        expect_has(messages(), faults[k][1]);
    }
}
END_TEST

/* The crate lies far from the axis, and begins to slide at the angle of friction, 0.46. */
LOOP_TEST(a_plane_that_tilts_sheds_a_crate_at_the_angle_of_friction, 3)
{
    abut_scene *scene = load_stepping(
        solvers[_i].dt, abut_vec(0, 0, -G),
        text("%s<Node name='Table'><MechanicalObject template='Rigid3d'/><PlaneCollisionModel normals='0 0 1' "
             "moving='1'/>"
             "<TimedMovementConstraint turn='1 0 0' table='0 0 0.3 0.02 2.3 0.42 2.6 0.44 3 0.44 3.5 0.5'/></Node>%s",
             solvers[_i].stages, crate(0.5, "")));
    for (int part = 0; part < 2; part++) {
        hurry(scene, part ? 200 : 600);
        const abut_vec3 on = abut_unrotate(state_of(scene, "Table")->q[0], state_of(scene, "Crate")->x[0]);
        expect_near(on.z, 0.02, 1e-3);
        expect(part ? on.y < 0.47 : fabs(on.y - 0.5) < 4e-3);
    }
}
END_TEST

/* A ramp of a second, and then a sine about a mean, give the momentum of their integrals. */
LOOP_TEST(a_timed_force_gives_the_impulse_of_its_signal, 3)
{
    write_file("f.csv", "time [s],other,load\n0,9,0\n1,9,2\n");
    abut_scene *scene = load_stepping(
        0.005, abut_zero(),
        text("%s%s", solvers[_i].stages,
             frame("Body", abut_zero(), abut_quat_identity(),
                   "<SphereCollisionModel/><UniformMass totalMass='2'/><TimedForceField forces='3 0 0 0 0 0' "
                   "filename='f.csv' column='load'/><TimedForceField forces='0 1 0 0 0 0' frequency='1' mean='2' "
                   "amplitude='3'/><TimedForceField forces='0 0 1 0 0 0' table='0 0 0.25 1 0.5 0' repeat='1'/>")));
    run(scene, 300);
    expect_vector(state_of(scene, "Body")->v[0], abut_vec(3, (3 + 3 / ABUT_PI) / 2, 0.375), 1e-3);
}
END_TEST

TEST(a_signal_that_is_wrong_is_refused_with_its_remedy)
{
    static const char *const faults[][2] = {{"table='1 0 0 1'", "order"},
                                            {"table='0 1 2'", "table"},
                                            {"filename='none.csv'", "none.csv"},
                                            {"", "nothing to follow"}};
    for (size_t k = 0; k < ABUT_COUNT(faults); k++) {
        forget_messages();
        expect(
            !try_load("", text(RIGID "<Node><MechanicalObject/><TimedMovementConstraint movement='1 0 0' %s/></Node>",
                               faults[k][0])));
        expect_has(messages(), faults[k][1]);
    }
}
END_TEST

/* A force servo presses one ball, as a sine says, with a box for its wall. */
TEST(a_servo_follows_a_force_that_changes)
{
    abut_scene *scene = load_stepping(
        1e-4, abut_zero(),
        text("%s" FLOOR("") "%s%s", linear("kn=1e6,restitution=0.3"),
             solid("Ball", abut_vec(0, 0, 0.1), abut_zero(), abut_zero(), 1000, sphere(0.1)),
             frame("Press", abut_vec(0, 0, 0.301), abut_quat_identity(),
                   "<OBBCollisionModel defaultExtent='0.1'/><WallServo force='100' direction='0 0 -1' frequency='1' "
                   "mean='2' maxSpeed='0.1'/>")));
    for (int part = 1; part <= 4; part++) {
        hurry(scene, 2500);
        expect_near(force_on(scene, "Press").z, 100 * (2 + sin(ABUT_PI / 2 * part)), 2);
    }
}
END_TEST
