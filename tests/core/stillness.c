/* Obstacles at rest are passed over by every stage, and must be seen again when a host moves or edits them. */
#include "hosts.h"

#define SOFA_STAGES(loop, response, settings) \
    "<" loop "/><CollisionPipeline " settings "/><BruteForceBroadPhase/><ExactIntersection alarmDistance='0.2' " \
    "contactDistance='0.01'/><CollisionResponse response='" response "'/>" IMPLICIT
#define GRANULAR "<include href='pipelines/granular.xml' responseParams='kn=3e4&amp;restitution=0.05' "
#define CORRECTION "<UncoupledConstraintCorrection/>"

/* `steps` make half a second. */
static const struct {
    const char *dt, *stages, *each;
    int steps;
} setups[] = {
    {"0.01", "<include href='pipelines/rigid.xml'/>", "", 50},
    {"0.01", "<include href='pipelines/soft.xml'/>", "", 50},
    {"5e-4", GRANULAR "/>", "", 1000},
    {"5e-4", GRANULAR "continuous='1' cfl='1'/>", "", 1000},
    {"0.01", SOFA_STAGES("DefaultAnimationLoop", "PenalityContactForceField", "continuous='1'"), "", 50},
    {"0.01", SOFA_STAGES("FreeMotionAnimationLoop", "FrictionContactConstraint", ""), CORRECTION, 50},
    {"0.01", SOFA_STAGES("FreeMotionAnimationLoop cfl='1'", "FrictionContactConstraint", "continuous='1'"), CORRECTION,
     50},
};

/* TILES is more than any stage needs to keep obstacles apart, and PATIENCE more steps than they take to be still. */
enum { TILES = 520, PATIENCE = 70 };

/* Joins TILES texts, each about a number that goes from `first` in steps of 3. */
static const char *repeated(const char *before, int first, const char *after)
{
    const size_t capacity = TILES * (strlen(before) + strlen(after) + 16);
    char *whole = kept(capacity, 1);
    for (size_t k = 0, length = 0; k < TILES; k++)
        length += (size_t)snprintf(whole + length, capacity - length, "%s%d%s", before, first + 3 * (int)k, after);
    return whole;
}

/* A row of massless boxes along x from x = 10, 3 apart, whose tops are 0.25 above their frames. */
static const char *tiles(void)
{
    return text("<Node name='Ground'><MechanicalObject name='state' template='Rigid3d' position='%s'/>"
                "<OBBCollisionModel name='model' defaultExtent='0.25'/></Node>",
                repeated(" ", 10, " 0 -0.25 0 0 0 1"));
}

/* A triangle that is placed as the top of the first tile, on a massless frame. */
#define CARRIED_SHEET \
    "<Node name='Ground'><MechanicalObject name='state' template='Rigid3d' position='10 0 -0.25 0 0 0 1'/><Node>" \
    "<MechanicalObject position='-2 -2 0.25 2 -2 0.25 0 3 0.25'/><MeshTopology triangles='0 1 2'/>" \
    "<TriangleCollisionModel/><RigidMapping/></Node></Node>"

static const char *ball(int setup, const char *name, const char *at)
{
    return text("<Node name='%s'><MechanicalObject template='Rigid3d' position='%s 0 0 0 1'/><SphereCollisionModel "
                "radius='0.5'/><ShapeMass density='" UNIT_DENSITY "'/>%s</Node>",
                name, at, setups[setup].each);
}

/* A ball rests on a floor, far from the ground. */
static const char *scene_text(int setup, const char *ground)
{
    return text("%s%s%s<Node name='Floor'><PlaneCollisionModel points='0 0 -5' normals='0 0 1'/></Node>",
                setups[setup].stages, ground, ball(setup, "Ball", "-20 0 -4.49"));
}

static abut_scene *load_settled(int setup, const char *ground)
{
    abut_scene *scene = load_with(text("dt='%s' " DOWN, setups[setup].dt), scene_text(setup, ground));
    expect(!state_of(scene, "Ground")->still);
    run(scene, 1);
    expect(state_of(scene, "Ground")->still && !state_of(scene, "Ball")->still);
    run(scene, 2);
    return scene;
}

static void place(abut_scene *scene, const char *path, abut_motion motion)
{
    expect(abut_body_move(scene, abut_scene_body(scene, path, 0), motion) == ABUT_OK);
}

/* The ball's height half a second after it is let go just above a surface at z = 0. */
static double height_after_drop(abut_scene *scene, int setup, double x)
{
    place(scene, "/Ball", (abut_motion){{x, 0, 0.55}, .q.w = 1});
    run(scene, setups[setup].steps);
    return motion_at(scene, "/Ball").x.z;
}

#define FALLEN (0.55 - G / 8)

LOOP_TEST(an_obstacle_is_met_where_a_host_has_put_it, 4 * ABUT_COUNT(setups))
{
    const int setup = _i / 4;
    abut_scene *scene = load_settled(setup, _i % 2 ? tiles() : CARRIED_SHEET);
    const uint32_t before = state_of(scene, "Ground")->still;
    expect_near(height_after_drop(scene, setup, 10), 0.5, 0.06);
    place(scene, "/Ball", (abut_motion){{-20, 0, -4.49}, .q.w = 1});
    place(scene, "/Ground", (abut_motion){{0, 0, -0.25}, .q.w = 1});
    expect(!state_of(scene, "Ground")->still);
    if (_i % 4 >= 2) {
        run(scene, PATIENCE);
        expect(state_of(scene, "Ground")->still && state_of(scene, "Ground")->still != before);
    }
    expect_near(height_after_drop(scene, setup, 0), 0.5, 0.06);
    expect_near(height_after_drop(scene, setup, 10), FALLEN, 0.06);
}
END_TEST

LOOP_TEST(an_obstacle_is_met_where_an_edit_has_put_it, ABUT_COUNT(setups))
{
    abut_scene *scene = load_settled(_i, CARRIED_SHEET);
    expect(edit(scene, ABUT_ADD, "/", ball(_i, "Other", "-30 0 -4.49")) == ABUT_OK);
    expect_near(height_after_drop(scene, _i, 10), 0.5, 0.06);
    expect(edit(scene, ABUT_REMOVE, "/Other", NULL) == ABUT_OK);
    place(scene, "/Ground", (abut_motion){{20, 0, -0.25}, .q.w = 1});
    expect_near(height_after_drop(scene, _i, 20), 0.5, 0.06);
    expect(edit(scene, ABUT_SET, "/Ground/state.position", "0 0 -0.25 0 0 0 1") == ABUT_OK);
    expect_near(height_after_drop(scene, _i, 0), 0.5, 0.06);
    expect_near(height_after_drop(scene, _i, 20), FALLEN, 0.06);
}
END_TEST

LOOP_TEST(an_obstacle_that_is_absent_is_not_met_until_it_returns, ABUT_COUNT(setups))
{
    abut_scene *scene = load_settled(_i, tiles());
    const abut_body first = abut_scene_body(scene, "/Ground", 0);
    expect(abut_body_set_absent(scene, first, true) == ABUT_OK);
    expect_near(height_after_drop(scene, _i, 10), FALLEN, 0.06);
    expect_near(height_after_drop(scene, _i, 13), 0.5, 0.06);
    expect(abut_body_set_absent(scene, first, false) == ABUT_OK);
    expect_near(height_after_drop(scene, _i, 10), 0.5, 0.06);
}
END_TEST

/* SOFA's loops do not advance a massless state that starts at rest. */
LOOP_TEST(an_obstacle_that_is_given_a_speed_lifts_a_ball, 2 * 4)
{
    const int setup = _i / 2;
    abut_scene *scene = load_settled(setup, _i % 2 ? tiles() : CARRIED_SHEET);
    height_after_drop(scene, setup, 10);
    abut_motion motion = motion_at(scene, "/Ground");
    motion.v.z = 0.4;
    place(scene, "/Ground", motion);
    run(scene, 2 * setups[setup].steps);
    expect(!state_of(scene, "Ground")->still);
    expect_near(motion_at(scene, "/Ball").x.z, 0.9, 0.02);

    motion = motion_at(scene, "/Ground");
    motion.v.z = 0;
    place(scene, "/Ground", motion);
    run(scene, setups[setup].steps + PATIENCE);
    expect(state_of(scene, "Ground")->still);
    expect_near(motion_at(scene, "/Ball").x.z, 0.9, 0.02);
}
END_TEST

LOOP_TEST(fixed_obstacles_in_nodes_of_their_own_are_met_before_and_after_an_edit, ABUT_COUNT(setups))
{
    const char *boxes = repeated("<Node><MechanicalObject template='Rigid3d' position='", 13,
                                 " 0 -0.25 0 0 0 1'/><OBBCollisionModel defaultExtent='0.25' " FIXED "/></Node>");
    abut_scene *scene = load_settled(_i, text("%s%s", CARRIED_SHEET, boxes));
    expect_near(height_after_drop(scene, _i, 313), 0.5, 0.06);
    expect(edit(scene, ABUT_REMOVE, "/Ground", NULL) == ABUT_OK);
    expect_near(height_after_drop(scene, _i, 10), FALLEN, 0.06);
    expect_near(height_after_drop(scene, _i, 13), 0.5, 0.06);
}
END_TEST

TEST(continuous_detection_stops_a_bullet_at_one_of_many_obstacles)
{
    const char *boxes = repeated("<Node><MechanicalObject template='Rigid3d' position='0 ", 0,
                                 " 0 0 0 0 1'/><OBBCollisionModel defaultExtent='0.25' " FIXED "/></Node>");
    abut_scene *scene = load(text("%s%s%s", setups[4].stages, boxes, ball(4, "Ball", "-10 300 0")));
    run(scene, 2);
    place(scene, "/Ball", (abut_motion){{-10, 300, 0}, .q.w = 1, .v.x = 2000});
    run(scene, 1);
    expect(motion_at(scene, "/Ball").x.x < -0.7);
}
END_TEST

/* The ball covers 1 a step, and would pass through the obstacle in step 71. */
LOOP_TEST(advice_foresees_tunnelling_through_a_large_obstacle, 2)
{
    const char *ground = _i ? tiles()
                            : "<Node><RegularGridTopology n='21 21 1' min='0 -10 0' max='20 10 0'/><MechanicalObject/>"
                              "<TriangleCollisionModel/></Node>";
    abut_scene *scene = load(text("%s%s%s", SOFA_STAGES("DefaultAnimationLoop", "PenalityContactForceField", ""),
                                  ground, ball(4, "Ball", "10 0 71")));
    place(scene, "/Ball", (abut_motion){{10, 0, 71}, .q.w = 1, .v.z = -100});
    expect(abut_scene_give_advice(scene) == ABUT_OK);
    run(scene, 72);
    expect_has(messages(), "in step 71, ");
}
END_TEST

/* A closed prism from z = -5 to 5. Each end is a fan about the point 2 TILES or the next, and the wall has two
 * triangles for each of its TILES sides. */
static const char *room(void)
{
    enum { LINE = 128 };
    char *points = kept(TILES, LINE), *triangles = kept(TILES, LINE);
    for (int k = 0, p = 0, t = 0; k < TILES; k++) {
        const double angle = 2 * ABUT_PI * k / TILES, x = 9 * cos(angle), y = 9 * sin(angle);
        const int low = 2 * k, next = 2 * ((k + 1) % TILES);
        p += snprintf(points + p, LINE, "%g %g -5 %g %g 5 ", x, y, x, y);
        t += snprintf(triangles + t, LINE, "%d %d %d %d %d %d %d %d %d %d %d %d ", low, next, low + 1, low + 1, next,
                      next + 1, 2 * TILES, next, low, 2 * TILES + 1, low + 1, next + 1);
    }
    return text("<Node name='Room'><MechanicalObject position='%s 0 0 -5 0 0 5'/><MeshTopology triangles='%s'/>"
                "<TriangleCollisionModel/></Node>",
                points, triangles);
}

/* The first detection visits every triangle of the room to learn whether the wedge is inside; later ones search. */
LOOP_TEST(a_mesh_is_inside_or_outside_a_large_closed_one_that_is_still, 2)
{
    abut_scene *scene = load(
        text("<CollisionPipeline/><BruteForceBroadPhase/><ExactIntersection alarmDistance='0.1' contactDistance='0'/>"
             "%s<Node name='Wedge'><MechanicalObject position='0 0 0  0.3 0 0.3  0 0.3 0.3  -0.2 -0.2 0.3' "
             "translation='%s'/>"
             "<MeshTopology triangles='0 1 2  0 2 3  0 3 1  1 3 2'/><TriangleCollisionModel/></Node>",
             room(), _i ? "4 0.02 -5.01" : "4 0.02 4.99"));
    for (int step = 0; step < 3; step++) {
        run(scene, 1);
        size_t count = 0;
        const abut_contact *contacts = abut_scene_contacts(scene, &count);
        expect(count == 1);
        expect_near(contacts->gap, -0.01, 1e-9);
        expect_vector(contacts->normal, abut_vec(0, 0, contacts->a->state == state_of(scene, "Room") ? 1 : -1), 1e-9);
    }
}
END_TEST

#ifdef WITH_HDF5
/* The resumed scene has to find again what is still, and must not differ meanwhile. */
LOOP_TEST(a_run_among_obstacles_resumes_exactly, 2 * ABUT_COUNT(setups))
{
    const int setup = _i / 2;
    const char *xml = text("<Node dt='%s' " DOWN ">%s</Node>", setups[setup].dt, scene_text(setup, tiles()));
    abut_context *context = NULL;
    abut_scene *scene = NULL, *resumed = NULL;
    expect(abut_context_create(&(abut_settings){.threads = 1, .checkpoints = true}, &context) == ABUT_OK &&
           abut_scene_parse(context, "s.scn", xml, NULL, &scene) == ABUT_OK &&
           abut_scene_parse(context, "s.scn", xml, NULL, &resumed) == ABUT_OK);
    run(scene, 3);
    place(scene, "/Ground", (abut_motion){{0, 0, -0.25}, .q.w = 1, .v.z = 0.1 * (_i % 2)});
    run(scene, PATIENCE);
    place(scene, "/Ball", (abut_motion){{0.1, 0, 0.6}, .q.w = 1});
    run(scene, 5);
    expect(abut_scene_save(scene, "run.h5", NULL) == ABUT_OK && abut_scene_resume(resumed, "run.h5", NULL) == ABUT_OK);
    run(scene, setups[setup].steps);
    run(resumed, setups[setup].steps);
    expect_vector(motion_at(resumed, "/Ball").x, motion_at(scene, "/Ball").x, 0);
    abut_scene_free(scene);
    abut_scene_free(resumed);
    abut_context_free(context);
}
END_TEST
#endif

/* At rest the spring is stretched by m g / k. */
TEST(a_spring_holds_on_to_an_obstacle_that_the_soft_solver_leaves_out)
{
    abut_scene *scene = load_with(
        DOWN,
        text("<include href='pipelines/soft.xml' vdamping='10'/>%s%s%s<SpringForceField name='spring' object1='@Hook' "
             "object2='@Bob' spring='0 0 100 0 1'/>",
             tiles(), particles("Hook", "0 0 0", "<SphereCollisionModel radius='0.1'/>"),
             particles("Bob", "0 0 -1", "<UniformMass totalMass='1'/>")));
    run(scene, 300);
    expect_near(state_of(scene, "Bob")->x[0].z, -1 - G / 100, 1e-3);
    expect(edit(scene, ABUT_REMOVE, "/spring", NULL) == ABUT_OK && edit(scene, ABUT_REMOVE, "/Bob", NULL) == ABUT_OK);
    run(scene, 3);
    expect(state_of(scene, "Ground")->still);
}
END_TEST

TEST(detection_between_steps_sees_a_moved_obstacle)
{
    abut_scene *scene = load_settled(5, tiles());
    size_t before = 0, after = 0;
    detect(scene, &before);
    place(scene, "/Ground", (abut_motion){{-20, 0, -3.7}, .q.w = 1});
    detect(scene, &after);
    expect(after == before + 1);
}
END_TEST

/* The bar lies along x, and a quarter turn about its own centre puts it across the bullet's path. */
LOOP_TEST(continuous_detection_sees_an_obstacle_that_is_only_turned, 2)
{
    abut_scene *scene = load(text("%s%s<Node name='Bar'><MechanicalObject template='Rigid3d'/><OBBCollisionModel "
                                  "extents='5 0.1 1'/></Node>",
                                  setups[4].stages, ball(4, "Ball", "-10 3 0")));
    run(scene, 3);
    place(scene, "/Bar", (abut_motion){.q = abut_quat_from_rotvec(abut_vec(0, 0, ABUT_PI / 2))});
    run(scene, _i * PATIENCE);
    place(scene, "/Ball", (abut_motion){{-10, 3, 0}, .q.w = 1, .v.x = 2000});
    run(scene, 1);
    expect(motion_at(scene, "/Ball").x.x < -0.5);
}
END_TEST

static uint64_t substeps_of_a_step(abut_scene *scene)
{
    const uint64_t before = abut_scene_stats(scene)->substeps;
    run(scene, 1);
    return abut_scene_stats(scene)->substeps - before;
}

/* The ball goes 0.21 in a step, and may go a tenth of the shortest edge of any box in a sub-step. */
TEST(cfl_measures_an_obstacle_again_when_it_has_changed)
{
    abut_scene *scene = load(text("<include href='pipelines/rigid.xml' cfl='1'/>%s<Node name='Bar'><MechanicalObject "
                                  "template='Rigid3d'/><OBBCollisionModel name='box' extents='5 0.1 5'/></Node>",
                                  ball(0, "Ball", "20 0 0")));
    place(scene, "/Ball", (abut_motion){{20, 0, 0}, .q.w = 1, .v.x = 21});
    run(scene, 2);
    expect(substeps_of_a_step(scene) == 11);
    place(scene, "/Bar", (abut_motion){.q.w = 1, .v.x = -41});
    expect(substeps_of_a_step(scene) == 21);
    place(scene, "/Bar", (abut_motion){.q = abut_quat_from_rotvec(abut_vec(0, 0, ABUT_PI / 4))});
    run(scene, PATIENCE);
    expect(state_of(scene, "Bar")->still && substeps_of_a_step(scene) == 3);
    expect(edit(scene, ABUT_SET, "/Bar/box.extents", "5 5 0.2") == ABUT_OK);
    run(scene, 2);
    expect(substeps_of_a_step(scene) == 6);
}
END_TEST

static const char *const broad_phases[] = {"BruteForce", "AABBTree", "LinkedCell", "UniformGrid", "HierarchicalGrid"};

/* Each massless ball touches one fixed ball, and the last also touches a massless one of another model. */
LOOP_TEST(obstacles_at_rest_keep_their_contacts_with_each_other, ABUT_COUNT(broad_phases))
{
    const char *upper = repeated(" ", 0, " 0 1"), *lower = repeated(" ", 0, " 0 0");
    abut_scene *scene = load(
        text("<CollisionPipeline/><%sBroadPhase/><ExactIntersection alarmDistance='0.1' contactDistance='0'/>%s%s%s",
             broad_phases[_i], particles("Upper", upper, "<SphereCollisionModel radius='0.5'/>"),
             particles("Lower", lower, "<SphereCollisionModel radius='0.5' " FIXED "/>"),
             particles("Top", text("%d 0 2", 3 * (TILES - 1)), "<SphereCollisionModel radius='0.5'/>")));
    run(scene, 3);
    expect(state_of(scene, "Upper")->still && contact_count(scene) == TILES + 1);
    place(scene, "/Upper", (abut_motion){{0, 0, 9}, .q.w = 1});
    for (int step = 0; step < PATIENCE; step++) {
        run(scene, 1);
        expect(contact_count(scene) == TILES);
    }
    expect(state_of(scene, "Upper")->still);
}
END_TEST

#define PEDESTAL \
    "<Node name='Pedestal'><MechanicalObject template='Rigid3d' position='0 0 -0.5 0 0 0 1'/><OBBCollisionModel " \
    "defaultExtent='0.5' simulated='0'/></Node>"

static abut_scene *ball_on_pedestal(int loop)
{
    return load_in(loop, "0 0 -9.81", text(PEDESTAL "%s", ball_in(loop, "Ball", "0 0 0.51")));
}

LOOP_TEST(a_ball_falls_as_soon_as_its_pedestal_is_absent, ABUT_COUNT(loops))
{
    abut_scene *scene = ball_on_pedestal(_i);
    run(scene, 5 * loops[_i].steps);
    const abut_body pedestal = abut_scene_body(scene, "/Pedestal", 0);
    expect(abut_body_set_absent(scene, pedestal, true) == ABUT_OK);
    expect(abut_body_move(scene, pedestal,
                          (abut_motion){abut_vec(0, 0, -0.5), abut_quat_identity(), abut_vec(1, 0, 0)}) == ABUT_OK);
    run(scene, 2 * loops[_i].steps);
    expect_near(motion_at(scene, "/Ball").v.z, -0.2 * G, 0.01);
    expect_vector(motion_at(scene, "/Pedestal").x, abut_vec(0, 0, -0.5), 0);
}
END_TEST

LOOP_TEST(a_still_obstacle_is_measured_where_a_host_has_put_it, ABUT_COUNT(loops))
{
    abut_scene *scene = load_in(_i, "0 0 0", text(PEDESTAL "%s", ball_in(_i, "Ball", "9 0 0.7")));
    run(scene, 3);
    expect(abut_body_move(scene, abut_scene_body(scene, "/Pedestal", 0),
                          (abut_motion){abut_vec(9, 0, -0.5), abut_quat_identity()}) == ABUT_OK);
    expect(abut_scene_measure(scene, 0.5, false) == ABUT_OK);
    size_t count = 0;
    const abut_contact *found = abut_scene_contacts(scene, &count);
    expect(count == 1);
    expect_near(found->gap, 0.2, 1e-9);
}
END_TEST
