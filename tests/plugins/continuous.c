/* Nothing tunnels under continuous="1", and the CFL limit. */
#include "solids.h"

#define RIGID(more) "<include href='pipelines/rigid.xml' continuous='1' " more "/>"
#define GUARDED(distances) PENALTIES("continuous='1'", distances, 200)
#define FREE_MOTION \
    "<FreeMotionAnimationLoop/><BlockGaussSeidelConstraintSolver maxIterations='100' " \
    "tolerance='1e-9'/><CollisionPipeline continuous='1'/><BruteForceBroadPhase/>" \
    "<LocalMinDistance alarmDistance='0.02' contactDistance='0.005'/><CollisionResponse " \
    "response='FrictionContactConstraint'/>" IMPLICIT
#define SURFACE(more) "<TriangleCollisionModel " more "/><LineCollisionModel " more "/><PointCollisionModel " more "/>"
#define STILL(at, model) \
    "<Node name='Floor'><MechanicalObject template='Rigid3d' position='" at " 0 0 0 1'/><" model " " FIXED "/></Node>"

static const char *const loops[] = {RIGID(""), GUARDED("alarmDistance='0.02' contactDistance='0.005'"), FREE_MOTION,
                                    "<include href='pipelines/granular.xml' continuous='1' responseParams='kn=1e-3'/>"};

static const char *const bullets[] = {
    "<SphereCollisionModel radius='0.05'/>",
    "<OBBCollisionModel extents='0.05 0.08 0.1'/>",
    "<CapsuleCollisionModel radii='0.02' heights='0.2'/>",
    "<CylinderCollisionModel radii='0.1' heights='0.02'/>",
    "<EllipsoidCollisionModel radii='0.03 0.05 0.1'/>",
    "<SuperquadricCollisionModel radii='0.05 0.05 0.1' exponents='4 4'/>",
    "<SphericalHarmonicCollisionModel spectrum='0.1 0.05' scale='0.07'/>",
    "<DistanceFieldCollisionModel filename='m.obj' scale='0.05' spacing='0.02'/>",
    "<Node name='Skin'><MeshOBJLoader name='m' filename='m.obj' scale='0.05'/><MeshTopology "
    "src='@m'/><MechanicalObject src='@m'/><RigidMapping/>" SURFACE("") "</Node>",
    "<ConvexDecompositionCollisionModel filename='m.obj' scale='0.05'/>"};

/* The top of each is z = 0. */
static const char *const walls[] = {
    SHEET, STILL("0 0 -0.002", "OBBCollisionModel extents='500 500 0.002'"), FLOOR(""),
    STILL("0 0 0", "DistanceFieldCollisionModel function='z' box='-4 -4 -0.3 4 4 1' spacing='0.2'")};

static const char *shot(const char *shape, abut_vec3 from, abut_vec3 velocity, abut_vec3 spin, size_t loop)
{
    const abut_surface mesh = lathe((const double[][2]){{0.5, -1}, {1.5, -1}, {1.5, 1}, {0.5, 1}}, 4, 5);
    write_obj("m.obj", &mesh);
    return solid("A", from, velocity, spin, 1000,
                 text("%s%s", shape, loop == 2 ? "<UncoupledConstraintCorrection/>" : ""));
}

static void expect_no_giving_up(void)
{
    expect(!strstr(messages(), "could not be kept"));
}

LOOP_TEST(no_shape_passes_through_any_wall, ABUT_COUNT(bullets) * ABUT_COUNT(walls))
{
    const size_t bullet = (size_t)_i % ABUT_COUNT(bullets), wall = (size_t)_i / ABUT_COUNT(bullets);
    if (bullet == 9 && !abut_type_find(context_with(1), "ConvexDecompositionCollisionModel"))
        skip("this build has no Qhull");
    seed((uint64_t)_i);
    for (size_t loop = 0; loop < ABUT_COUNT(loops); loop++) {
        const abut_vec3 velocity = {uniform(-20, 20), uniform(-20, 20), -pow(10, uniform(2, 4))};
        abut_scene *scene =
            load(text("%s%s%s", loops[loop],
                      shot(bullets[bullet], abut_vec(0, 0, 0.6), velocity, random_vector(loop % 2 ? 0 : 400), loop),
                      walls[wall]));
        for (int k = 0; k < 3; k++) {
            run(scene, 1);
            const abut_vec3 at = state_of(scene, "A")->x[0];
            expect(at.z > 0.008 || (k > 0 && hypot(at.x, at.y) > 3.5));
        }
        expect(abut_scene_stats(scene)->impacts > 0);
    }
    expect_no_giving_up();
}
END_TEST

/* From a box to a cylinder, each at a million radians in a step. */
LOOP_TEST(a_solid_that_whirls_does_not_pass_through_a_sheet, 3)
{
    abut_scene *scene =
        load(text("%s" SHEET "%s", loops[1],
                  shot(bullets[1 + _i], abut_vec(0, 0, 0.6), abut_vec(0, 0, -100), abut_vec(0, 0, 1e8), 0)));
    run(scene, 1);
    expect(state_of(scene, "A")->x[0].z > 0.008 && abut_scene_stats(scene)->impacts > 0);
    expect_no_giving_up();
}
END_TEST

LOOP_TEST(an_impact_gives_back_its_restitution, 6)
{
    const char *shape = _i % 2 ? "<OBBCollisionModel extents='0.1 0.1 0.1' contactRestitution='0.6'/>"
                               : "<SphereCollisionModel radius='0.1' contactRestitution='0.6'/>";
    abut_scene *scene =
        load(text("%s%s%s", loops[_i / 2],
                  shot(shape, abut_vec(0, 0, 0.6), abut_vec(0, 0, -300), abut_zero(), (size_t)_i / 2), SHEET));
    run(scene, 3);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(0, 0, 180), 0.5);
    expect_vector(state_of(scene, "A")->v[1], abut_zero(), 0.5);
}
END_TEST

TEST(two_free_bodies_keep_their_momentum_and_a_bystander_its_course)
{
    abut_scene *scene = load(text(RIGID("responseParams='mu=0&amp;restitution=1'") "%s%s%s",
                                  solid("A", abut_zero(), abut_vec(500, 0, 0), abut_zero(), 1000, sphere(0.1)),
                                  solid("B", abut_vec(2, 0, 0), abut_vec(-100, 0, 0), abut_zero(), 3000, sphere(0.1)),
                                  solid("C", abut_vec(0, 5, 0), abut_vec(7, 0, 0), abut_zero(), 1000, sphere(0.1))));
    run(scene, 2);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(-400, 0, 0), 1e-6);
    expect_vector(state_of(scene, "B")->v[0], abut_vec(200, 0, 0), 1e-6);
    expect_near(state_of(scene, "A")->x[0].x + 3 * state_of(scene, "B")->x[0].x, 6 + 200 * 0.02, 1e-5);
    expect_near(state_of(scene, "C")->x[0].x, 0.14, 1e-12);
}
END_TEST

/* It would end the step where it began. The ball slides out along it, as a bead does on a turning rod, and leaves the
 * tip at w sqrt(2 R^2 - r^2). */
TEST(a_blade_that_turns_right_round_strikes_a_ball)
{
    abut_scene *scene = load(text(RIGID("responseParams='mu=0'") "%s%s",
                                  solid("A", abut_zero(), abut_zero(), abut_vec(0, 0, 200 * ABUT_PI), 8000,
                                        "<OBBCollisionModel extents='1 0.01 0.1'/>"),
                                  solid("B", abut_vec(0, 0.8, 0), abut_zero(), abut_zero(), 100, sphere(0.02))));
    run(scene, 1);
    expect_near(abut_length(state_of(scene, "B")->v[0]), 200 * ABUT_PI * sqrt(2 - 0.64), 15);
}
END_TEST

LOOP_TEST(a_heavy_box_drives_a_light_one_to_the_wall, 3)
{
    const char *box =
        text("<OBBCollisionModel extents='0.05 0.05 0.05'/>%s", _i == 2 ? "<UncoupledConstraintCorrection/>" : "");
    abut_scene *scene =
        load(text("%s%s%s%s", loops[_i], solid("A", abut_vec(0, 0, 1.3), abut_vec(0, 0, -200), abut_zero(), 1e6, box),
                  solid("B", abut_vec(0, 0, 0.3), abut_zero(), abut_zero(), 1000, box), walls[1]));
    run(scene, 1);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(0, 0, 0.15), 0.015);
    expect_vector(state_of(scene, "B")->x[0], abut_vec(0, 0, 0.05), 0.01);
    expect_vector(state_of(scene, "A")->v[0], abut_zero(), 1e-3);
}
END_TEST

TEST(impacts_in_one_step_bounce_in_their_order)
{
    const char *ball = "<SphereCollisionModel radius='0.05' contactRestitution='1'/>";
    abut_scene *scene =
        load(text("%s%s%s%s", loops[1], solid("A", abut_vec(-1.3, 0, 0), abut_vec(200, 0, 0), abut_zero(), 1000, ball),
                  solid("B", abut_zero(), abut_zero(), abut_zero(), 1000, ball),
                  solid("C", abut_vec(0.3, 0, 0), abut_zero(), abut_zero(), 1000, ball)));
    run(scene, 2);
    expect_near(state_of(scene, "A")->v[0].x, 0, 1e-6);
    expect_near(state_of(scene, "B")->v[0].x, 0, 1e-6);
    expect_near(state_of(scene, "C")->v[0].x, 200, 1e-6);
}
END_TEST

/* It keeps its angular momentum about the peg, 0.9 from its centre, and stops there: w (1/3) = w' (1/3 + 0.81). */
TEST(a_slender_rod_strikes_a_peg_without_a_twist)
{
    abut_scene *scene = load(text(
        "%s%s%s", loops[1],
        solid("A", abut_zero(), abut_zero(), abut_vec(0, 0, 300), 1000, "<OBBCollisionModel extents='0.001 1 0.001'/>"),
        STILL("-0.9 0 0", "OBBCollisionModel extents='0.001 0.001 0.5'")));
    run(scene, 1);
    const abut_vec3 spin = state_of(scene, "A")->v[1];
    expect_near(spin.z, 300 / (1 + 3 * 0.81), 0.3);
    expect(0.001 * fabs(spin.x) + fabs(spin.y) < 0.3);
}
END_TEST

TEST(a_lone_point_stops_at_a_plane)
{
    abut_scene *scene =
        load(RIGID("") FLOOR("") "<Node name='A'><MechanicalObject position='0 0 1.3' velocity='0 0 -200'/>"
                                 "<UniformMass totalMass='1'/><PointCollisionModel/></Node>");
    run(scene, 2);
    expect_near(state_of(scene, "A")->x[0].z, 0, 1e-4);
}
END_TEST

TEST(a_stiff_sheet_that_is_dragged_along_stops_the_run)
{
    abut_scene *scene =
        load(text("%s%s<Node><RegularGridTopology n='1 9 9' min='0 -0.5 -0.5' max='0 0.5 0.5'/><MechanicalObject/>"
                  "<UniformMass totalMass='0.1'/><MeshSpringForceField stiffness='1e5'/><FixedProjectiveConstraint "
                  "indices='0 8 72 80'/>" SURFACE("") "</Node>",
                  loops[1], solid("A", abut_vec(-0.13, 0.03, 0), abut_vec(10, 0, 0), abut_zero(), 1e4, sphere(0.05))));
    run_to_failure(scene, 5);
    expect_has(messages(), "more energy than the scene had");
}
END_TEST

TEST(a_bullet_stays_in_a_thin_box_however_it_bounces)
{
    const abut_surface mesh = cubes("#");
    write_obj("m.obj", &mesh);
    abut_scene *scene =
        load(text(RIGID("responseParams='mu=0&amp;restitution=1'") "<Node name='Box'><MeshOBJLoader name='m' "
                                                                   "filename='m.obj'/><MeshTopology "
                                                                   "src='@m'/><MechanicalObject src='@m'/>"
                                                                   "<TriangleCollisionModel " FIXED "/></Node>%s",
                  solid("A", abut_vec(0.5, 0.5, 0.5), abut_vec(900, 333, -710), abut_zero(), 1000, sphere(0.01))));
    for (int k = 0; k < 200; k++) {
        run(scene, 1);
        const abut_vec3 off = abut_vec_abs(abut_sub(state_of(scene, "A")->x[0], abut_vec(0.5, 0.5, 0.5)));
        expect_near(fmax(off.x, fmax(off.y, off.z)), 0, 0.491);
    }
    expect_near(abut_length(state_of(scene, "A")->v[0]), abut_length(abut_vec(900, 333, -710)), 60);
}
END_TEST

TEST(a_planar_bullet_stops_at_a_thin_polygon)
{
    abut_scene *scene =
        load(RIGID("") "<Node name='A'><MechanicalObject template='Rigid2d' position='0 1 0' velocity='3 -900 "
                       "0'/><ShapeMass/><CircleCollisionModel radius='0.02'/></Node>"
                       "<Node name='B'><MechanicalObject template='Rigid2d' position='0 0 0'/><PolygonCollisionModel "
                       "points='-5 -0.01 5 -0.01 5 0 -5 0' " FIXED "/></Node>");
    run(scene, 3);
    expect_near(state_of(scene, "A")->x[0].y, 0.02, 0.005);
}
END_TEST

TEST(what_rests_is_left_alone)
{
    const char *inside = text(
        "%s%s%s",
        solid("A", abut_vec(0, 0, 0.5), abut_zero(), abut_zero(), 1000, "<OBBCollisionModel extents='0.5 0.5 0.5'/>"),
        solid("B", abut_vec(2, 0, 0.3), abut_vec(3, 0, 0), abut_zero(), 1000, sphere(0.3)), SHEET);
    abut_scene *with = load_with(DOWN, text(RIGID("") "%s", inside)),
               *without = load_with(DOWN, text("<include href='pipelines/rigid.xml'/>%s", inside));
    run(with, 100);
    run(without, 100);
    expect(abut_scene_stats(with)->impacts == 0);
    expect_vector(state_of(with, "B")->x[0], state_of(without, "B")->x[0], 0);
}
END_TEST

/* A strip is thrown end first at the floor, with contacts too weak to hold anything. */
static abut_scene *crumple(size_t loop, const char *more)
{
    const char *pipelines[] = {GUARDED("alarmDistance='0.004' contactDistance='0.002'"), FREE_MOTION};
    abut_scene *scene =
        load_with(DOWN, text("%s%s<Node name='A'><RegularGridTopology n='6 1 24' min='0 0 0.05' max='0.25 0 "
                             "1.2'/><MechanicalObject rotation='3 5 0'/><UniformMass totalMass='0.1'/>"
                             "<MeshSpringForceField stiffness='50'/>%s" SURFACE(
                                 "selfCollision='1' contactStiffness='0.01'") "</Node>" SHEET,
                             pipelines[loop], more, loop ? "<UncoupledConstraintCorrection/>" : ""));
    abut_state *state = state_of(scene, "A");
    seed(3);
    for (size_t i = 0; i < state->count; i++)
        state->v[i] = abut_add(abut_vec(0, 0, -8), random_vector(2));
    return scene;
}

/* With no rounds, zones do all the work. */
LOOP_TEST(crumpling_cloth_never_crosses, 3)
{
    abut_scene *scene = crumple(_i == 1, _i == 2 ? "<ContinuousCollision rounds='0'/>" : "");
    const abut_state *state = state_of(scene, "A");
    double lowest_top = INFINITY;
    for (size_t k = 0, crossings = 0; k < 40; k++) {
        run(scene, 1);
        for (size_t i = 0; i < state->count; i++)
            expect(state->x[i].z > 0);
        lowest_top = fmin(lowest_top, state->x[state->count - 1].z);
        expect(abut_scene_crossings(scene, false, &crossings) == ABUT_OK && crossings == 0);
    }
    expect(_i == 2 || lowest_top < 0.9); /* it starts at 1.2, and where it jams is chaotic */
    expect(abut_scene_stats(scene)->impacts > 100);
    expect_no_giving_up();
}
END_TEST

TEST(threads_change_nothing)
{
    abut_scene *one = crumple(0, ""), *three = (use_threads(3), crumple(0, ""));
    run(one, 15);
    run(three, 15);
    for (size_t i = 0; i < state_of(one, "A")->count; i++)
        expect_vector(state_of(three, "A")->x[i], state_of(one, "A")->x[i], 0);
}
END_TEST

TEST(a_crossing_that_constraints_force_stops_the_run)
{
    abut_scene *scene = load(
        text(GUARDED_PENALTIES(200) SHEET "%s",
             particles("A", "0 0 1 1 0 1 0 0 2",
                       "<MeshTopology triangles='0 1 2'/><UniformMass totalMass='1'/><TriangleCollisionModel/>"
                       "<LinearMovementConstraint indices='0 1 2' keyTimes='0 0.1' movements='0 0 0 0 0 -4.1'/>")));
    run_to_failure(scene, 9);
    expect_has(messages(), "could not be kept from crossing");
}
END_TEST

TEST(meshes_that_start_crossed_are_reported_and_still_run)
{
    abut_scene *scene = load_with(
        DOWN,
        text(GUARDED_PENALTIES(200) SHEET "%s",
             particles("A", "0 0 -1 1 0 1 0 0 2",
                       "<MeshTopology triangles='0 1 2'/><UniformMass totalMass='1'/><TriangleCollisionModel/>")));
    expect_has(messages(), "continuous detection cannot part those");
    run(scene, 5);
}
END_TEST

/* A ball 0.2 across; the same beside a flat sheet, spinning; a cube whose corners spin as fast; and a grain. */
LOOP_TEST(the_cfl_limit_splits_steps, 4)
{
    const char *pipeline = _i == 3 ? "<include href='pipelines/granular.xml' cfl='0.5'/>"
                                   : "<include href='pipelines/rigid.xml' cfl='0.5'/>";
    const abut_vec3 velocity = {_i == 2 ? 0 : 9.5, 0, 0}, spin = {0, 0,
                                                                  _i == 1   ? 1000
                                                                  : _i == 2 ? 9.5 / sqrt(0.03)
                                                                            : 0};
    abut_scene *scene = load(text("%s%s%s", pipeline,
                                  solid("A", abut_vec(0, 0, 5), velocity, spin, 1000,
                                        _i == 2 ? "<OBBCollisionModel extents='0.1 0.1 0.1'/>" : sphere(0.1)),
                                  _i == 1 ? SHEET : ""));
    run(scene, 2);
    const abut_stats *stats = abut_scene_stats(scene);
    expect(stats->steps == 2 && (_i == 2 ? stats->substeps >= 20 && stats->substeps <= 28 : stats->substeps == 20));
    expect_near(abut_scene_time(scene), 0.02, 1e-17);
    expect_near(state_of(scene, "A")->x[0].x, 0.02 * velocity.x, 1e-12);
}
END_TEST

TEST(the_cfl_limit_is_itself_limited_and_says_so)
{
    abut_scene *scene = load(text("<include href='pipelines/rigid.xml' cfl='0.5'/>%s",
                                  solid("A", abut_zero(), abut_vec(1e7, 0, 0), abut_zero(), 1000, sphere(0.1))));
    run(scene, 1);
    expect_has(messages(), "over 100000 sub-steps");
    expect_near((double)abut_scene_stats(scene)->substeps, 100000, 1);
    expect_near(state_of(scene, "A")->x[0].x, 1e5, 1e-5);
}
END_TEST

TEST(the_cfl_limit_alone_stops_a_ball_at_a_sheet)
{
    abut_scene *scene =
        load(text("<include href='pipelines/rigid.xml' cfl='1'/>" SHEET "%s",
                  solid("A", abut_vec(0, 0, 0.5), abut_vec(0, 0, -100), abut_zero(), 1000, sphere(0.02))));
    run(scene, 3);
    expect_near(state_of(scene, "A")->x[0].z, 0.02, 0.002);
}
END_TEST

TEST(the_cfl_limit_allows_for_a_fall_from_rest)
{
    abut_scene *scene = load_with(
        "dt='0.04' " DOWN, text("<include href='pipelines/rigid.xml' cfl='0.5' alarmDistance='0.0002'/>" SHEET "%s",
                                solid("A", abut_vec(0, 0, 0.002), abut_zero(), abut_zero(), 1000, sphere(0.0002))));
    run(scene, 1);
    expect_near(state_of(scene, "A")->x[0].z, 0.0002, 2e-5);
}
END_TEST

/* It crosses 5 m in a step, and aims at the joint of two lines or beside it. */
LOOP_TEST(a_planar_body_stops_at_a_wall_of_lines, 12)
{
    static const char *const pipelines[] = {"rigid.xml'", "soft.xml'", "granular.xml' responseParams='kn=100'"};
    abut_scene *scene =
        load(text("<include href='pipelines/%s continuous='1'/><Node><MeshTopology edges='0 1 1 2'/>"
                  "<MechanicalObject template='Vec2d' position='-90 0 0 0 90 0'/><LineCollisionModel " FIXED "/></Node>"
                  "<Node name='A'><MechanicalObject template='Rigid2d' position='%g 1 0' velocity='0 -500 "
                  "0'/>%s<ShapeMass density='1'/></Node>",
                  pipelines[_i % 3], _i < 6 ? 0 : 0.7,
                  _i / 3 % 2 ? "<CircleCollisionModel radius='0.1'/>"
                             : "<PolygonCollisionModel points='-.1 -.1 .1 -.1 .1 .1 -.1 .1'/>"));
    for (int k = 0; k < 5; k++) {
        run(scene, 1);
        expect(state_of(scene, "A")->x[0].y > 0);
    }
    expect(state_of(scene, "A")->v[0].y > -1);
}
END_TEST
