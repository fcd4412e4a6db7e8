/* What masses, states, paths and tools mean under RigidBodySolver and GranularSolver. */
#include "grains.h"

static const char *const solvers[] = {
    "<include href='pipelines/rigid.xml' responseParams='mu=0.8'/>",
    "<include href='pipelines/granular.xml' responseParams='mu=0.8&amp;restitution=0.1'/>",
};

static const char *framed(const char *name, const char *pose, const char *inside)
{
    return text("<Node name='%s'><MechanicalObject template='Rigid3d' position='%s'/>%s</Node>", name, pose, inside);
}

static const char *skin(const char *points, const char *inside)
{
    return particles("Skin", points, text("%s<RigidMapping/>", inside));
}

static abut_motion motion_of(abut_scene *scene, const char *node)
{
    abut_motion motion;
    expect(abut_body_motion(scene, abut_scene_body(scene, node, 0), &motion) == ABUT_OK);
    return motion;
}

#define SQUARE "-1 -2 0 1 -2 0 1 2 0 -1 2 0"
#define CUBE "0 0 0 0 0 2 0 2 0 0 2 2 2 0 0 2 0 2 2 2 0 2 2 2"
#define CUBE_FACES "0 1 3 0 3 2 4 6 7 4 7 5 0 4 5 0 5 1 2 3 7 2 7 6 0 2 6 0 6 4 1 5 7 1 7 3"
#define SURFACE "<TriangleCollisionModel/><LineCollisionModel/><PointCollisionModel/>"

LOOP_TEST(a_mass_alone_has_the_centre_and_the_inertia_of_its_shapes, 2 * 9)
{
    const struct {
        const char *models;
        abut_vec3 centre, moments; /* for each kg */
    } cases[] = {
        {sphere(0.05), {0, 0, 0}, {0.001, 0.001, 0.001}},
        {"<OBBCollisionModel extents='1 2 3'/>", {0, 0, 0}, {13.0 / 3, 10.0 / 3, 5.0 / 3}},
        {skin(CUBE, "<MeshTopology triangles='" CUBE_FACES "'/>" SURFACE), {1, 1, 1}, {2.0 / 3, 2.0 / 3, 2.0 / 3}},
        {skin(SQUARE, "<MeshTopology triangles='0 1 2 0 2 3'/>" SURFACE), {0, 0, 0}, {4.0 / 3, 1.0 / 3, 5.0 / 3}},
        {skin(SQUARE, "<PointCollisionModel/>"), {0, 0, 0}, {4, 1, 5}},
        {skin("0 0 0 0 0 6", "<MeshTopology edges='0 1'/><LineCollisionModel/>"), {0, 0, 3}, {3.0003, 3.0003, 3e-4}},
        {skin("0 0 0 9 0 0", "<SphereCollisionModel listRadius='2 1'/>"),
         {1, 0, 0},
         {22.0 / 15, 142.0 / 15, 142.0 / 15}},
        {skin("0 0 0", "<PointCollisionModel/>"), {0, 0, 0}, {1, 1, 1}},
        {"", {0, 0, 0}, {1, 1, 1}},
    };
    const char *mass = _i % 3 ? "<UniformMass totalMass='7'/>" : "<UniformMass vertexMass='7'/>";
    const abut_scene *scene =
        load(text("%s%s", solvers[_i % 2], framed("A", "0 0 0 0 0 0 1", text("%s%s", mass, cases[_i / 2].models))));
    const abut_state *state = state_of(scene, "A")->root;
    const abut_mat3 inertia = abut_state_inertia(state, 0);
    expect_near(state->mass[0], 7, 0);
    expect_vector(state->x[0], cases[_i / 2].centre, 1e-12);
    expect_vector(abut_vec(inertia.x.x, inertia.y.y, inertia.z.z), abut_scale(7, cases[_i / 2].moments), 1e-10);
}
END_TEST

TEST(a_given_inertia_and_sofas_integrators_keep_their_meaning)
{
    const char *const cases[][3] = {
        {solvers[0], "", "<UniformMass vertexMass='2 1 1 0 0 0 1 0 0 0 1'/>"},
        {IMPLICIT, "", "<UniformMass totalMass='2'/>"},
        {solvers[1], IMPLICIT, "<UniformMass totalMass='2'/>"},
    };
    for (size_t k = 0; k < ABUT_COUNT(cases); k++) {
        const char *body = framed("A", "0 0 0 0 0 0 1", text("%s%s%s", cases[k][1], cases[k][2], sphere(0.1)));
        expect_near(abut_state_inertia(state_of(load(text("%s%s", cases[k][0], body)), "A"), 0).z.z, 2, 0);
    }
}
END_TEST

LOOP_TEST(a_ball_or_disc_with_a_mass_alone_rolls_as_one, 8)
{
    const bool planar = _i / 2 % 2;
    const double r = _i / 4 ? 0.05 : 2;
    abut_scene *scene = load_with(
        "dt='0.01' gravity='2 -9 0'",
        text("%s" FLAT_FLOOR "<Node name='A'><MechanicalObject template='Rigid%dd' position='0 %g %s'/><UniformMass "
             "totalMass='3'/><%sCollisionModel radius='%g'/></Node>",
             solvers[_i % 2], planar ? 2 : 3, r, planar ? "0" : "0 0 0 0 1", planar ? "Circle" : "Sphere", r));
    run(scene, 100);
    expect_near(state_of(scene, "A")->v->x, planar ? 2 * 2.0 / 3 : 2 * 5.0 / 7, 0.01);
}
END_TEST

LOOP_TEST(the_bodies_of_one_state_collide_unless_it_says_otherwise, 2 * 6)
{
    const char *frames = "<MechanicalObject template='Rigid3d' position='0 0 0 0 0 0 1 0 0 0.15 0 0 0 1'/>",
               *points = "<MechanicalObject position='0 0 0 0 0 0.15'/>", *mass = "<UniformMass totalMass='1'/>";
    const char *parts = "<Node><MechanicalObject position='0 0 0 0.01 0 0 0 0 0 0.5 0 0'/><RigidMapping "
                        "rigidIndexPerPoint='0 0 1 1'/><SphereCollisionModel radius='0.1'/></Node>";
    const struct {
        const char *inside;
        size_t contacts;
    } cases[] = {
        {text("%s%s%s", frames, mass, sphere(0.1)), 1},
        {text("%s%s%s", points, mass, sphere(0.1)), 1},
        {text("%s%s%s%s", frames, mass, sphere(0.1), sphere(0.06)), 3},
        {text("%s%s%s", frames, mass, parts), 2},
        {text("%s%s<SphereCollisionModel radius='0.1' selfCollision='0'/>", frames, mass), 0},
        {text("%s%s", frames, sphere(0.1)), 0},
    };
    size_t count = 0;
    detect(load(text("%s<Node name='A'>%s</Node>", solvers[_i % 2], cases[_i / 2].inside)), &count);
    expect(count == cases[_i / 2].contacts);
}
END_TEST

#define PLATE "<OBBCollisionModel extents='2 2 0.1'/>"
#define RIDER framed("Rider", "0 0 0.05 0 0 0 1", "<OBBCollisionModel extents='0.2 0.2 0.05'/><ShapeMass/>")

LOOP_TEST(a_massless_body_stops_at_its_last_key_and_what_it_carries_with_it, 4)
{
    abut_scene *scene = load_with(
        text("dt='%s' " DOWN, _i / 2 ? "0.01" : "0.007"),
        text("%s%s%s", solvers[_i % 2], RIDER,
             framed("Tool", "0 0 -0.1 0 0 0 1",
                    PLATE "<LinearMovementConstraint keyTimes='0 0.5' movements='0 0 0 0 0 0 0.1 0 0 0 0 0.1'/>")));
    run(scene, 120);
    const abut_motion tool = motion_of(scene, "/Tool"), rider = motion_of(scene, "/Rider");
    expect_vector(tool.x, abut_vec(0.1, 0, -0.1), 1e-15);
    expect_vector(abut_quat_to_rotvec(tool.q), abut_vec(0, 0, 0.1), 1e-15);
    expect(abut_square(tool.v) + abut_square(tool.spin) == 0);
    expect_vector(rider.x, abut_vec(0.1, 0, 0.05), 0.004);
    expect_vector(rider.v, abut_zero(), 0.002);
}
END_TEST

/* Its shape is off its origin, about which the path turns it. */
LOOP_TEST(a_path_that_starts_late_starts_from_where_the_body_is, 6)
{
    const bool relative = _i / 2 < 2;
    abut_scene *scene = load_with(
        "dt='0.01' " DOWN,
        text("%s%s", solvers[_i % 2],
             framed("A", "1 0 0 0 0 0 1",
                    text("%s<ShapeMass/><LinearMovementConstraint keyTimes='0.2 0.4 9' relativeMovements='%d' "
                         "movements='%s 2 0 0 0 0 1 2 0 0 0 0 1'/>",
                         skin("0.5 0 0", sphere(0.3)), relative, _i / 2 ? "5 0 0 0 0 0.3" : "0 0 0 0 0 0"))));
    run(scene, 20);
    const abut_vec3 start = motion_of(scene, "/A").x, end = relative ? abut_vec(3, 0, start.z) : abut_vec(2, 0, 0);
    expect_near(start.z, -G * 0.02, 0.01);
    run(scene, 5);
    expect_vector(motion_of(scene, "/A").x, abut_lerp(start, end, 0.25), 1e-9);
    expect_vector(abut_quat_to_rotvec(motion_of(scene, "/A").q), abut_vec(0, 0, 0.25), 1e-9);
    run(scene, 25);
    expect_vector(motion_of(scene, "/A").x, end, 1e-9);
}
END_TEST

/* A path's `hold` is what begins a step. Its keys fall within steps. */
LOOP_TEST(a_path_begins_each_step_with_the_velocity_that_ends_it_on_the_path, 4)
{
    static const char *const paths[] = {
        "<LinearMovementConstraint keyTimes='0.004 0.013 0.017 0.042' movements='0 0 0 0 0 0 1 0 0 0.3 0 0 1 2 0 0.3 "
        "0.5 0 0 0 1 0 0 1'/>",
        "<VibrationConstraint amplitude='1 0 0' sideways='0 1 0' frequency='17' endTime='0.045'/>"};
    abut_scene *scene =
        load_with("dt='0.01'", text("%s%s", solvers[_i % 2], framed("A", "1 2 3 0 0.6 0 0.8", paths[_i / 2])));
    const abut_state *state = state_of(scene, "A");
    const abut_component *path = state->solver.constraints.at[0];
    for (int k = 0; k < 7; k++) {
        if (k > 0) /* the first hold allocates, which it can do only within a step */
            ((const abut_constraint *)path->type->functions)->project(path->self);
        const abut_vec3 x = abut_madd(state->x[0], 0.01, state->v[0]);
        const abut_quat q = abut_quat_advance(state->q[0], abut_scale(0.01, state->v[1]));
        run(scene, 1);
        if (k == 0)
            continue;
        expect_vector(state->x[0], x, 1e-12);
        expect_vector(abut_quat_to_rotvec(abut_quat_mul(q, abut_quat_inverse(state->q[0]))), abut_zero(), 1e-12);
    }
    expect(abut_square(state->v[0]) == 0);
}
END_TEST

LOOP_TEST(a_velocity_from_the_host_carries_a_massless_tool_and_what_it_touches, 2 * 4)
{
    const bool pushes = _i / 2 >= 2;
    const char *const tools[] = {
        framed("Tool", "0 0 -0.1 0 0 0 1", PLATE),
        framed("Tool", "0 0 0 0 0 0 1",
               skin(SQUARE, "<MeshTopology triangles='0 1 2 0 2 3'/><TriangleCollisionModel/>")),
        framed("Tool", "-0.35 0 0.05 0 0 0 1", "<OBBCollisionModel extents='0.1 1 0.04'/>"),
        particles("Tool", "-0.35 0 0.05", sphere(0.1)),
    };
    abut_scene *scene =
        load_with("dt='0.01' " DOWN, text("%s%s%s%s", solvers[_i % 2], pushes ? FLOOR("") : "", RIDER, tools[_i / 2]));
    run(scene, 5);
    abut_motion motion = motion_of(scene, "/Tool");
    const abut_vec3 start = motion.x;
    motion.v.x = 0.2;
    expect(abut_body_move(scene, abut_scene_body(scene, "/Tool", 0), motion) == ABUT_OK);
    run(scene, 70);
    expect_vector(motion_of(scene, "/Tool").x, abut_add(start, abut_vec(0.14, 0, 0)), 1e-9);
    expect_near(motion_of(scene, "/Rider").x.x, pushes ? 0.09 : 0.14 - 0.04 / (2 * 0.8 * G), 0.004);
    expect_has(messages(), "only a host can move it");
}
END_TEST

LOOP_TEST(a_pose_from_the_host_moves_a_massless_tool, 2)
{
    abut_scene *scene =
        load_with("dt='0.01' " DOWN, text("%s%s%s", solvers[_i], RIDER, framed("Tool", "0 0 -0.1 0 0 0 1", PLATE)));
    run(scene, 5);
    const abut_motion lower = {{0, 0, -0.15}, abut_quat_identity()};
    expect(abut_body_move(scene, abut_scene_body(scene, "/Tool", 0), lower) == ABUT_OK);
    run(scene, 40);
    expect_near(motion_of(scene, "/Rider").x.z, 0, 0.001);
}
END_TEST
