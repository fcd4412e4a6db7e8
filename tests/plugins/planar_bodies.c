/* Circles and polygons in motion, against closed forms. */
#include "tests/support.h"

#define RIGID "<include href='pipelines/rigid.xml'/>"
#define GROUND "<Node name='Floor'><PlaneCollisionModel normals='0 1 0'/></Node>"
#define BLOCK "<PolygonCollisionModel points='-0.5 -0.5 0.5 -0.5 0.5 0.5 -0.5 0.5' selfCollision='1'/>"
#define CUP "<PolygonCollisionModel points='-2 -1 2 -1 2 2 0 0 -2 2' " FIXED "/>"

static const char *body(const char *name, const char *poses, const char *inside)
{
    return text("<Node name='%s'><MechanicalObject template='Rigid2d' position='%s'/>%s</Node>", name, poses, inside);
}

static const char *const floors[] = {
    GROUND,
    "<Node name='Floor'><MechanicalObject template='Rigid2d'/><PolygonCollisionModel points='-9 0 -9 -1 0.5 -0.01 9 -1 "
    "9 0' " FIXED "/></Node>",
    "<Node name='Floor'><MechanicalObject template='Vec2d' position='-9 0 0 0 0.5 0 0.75 0 9 0'/><MeshTopology "
    "edges='0 1 1 2 2 3 3 4'/><LineCollisionModel " FIXED "/></Node>",
};

LOOP_TEST(a_disc_rolls_and_a_block_slides_down_a_slope, ABUT_COUNT(floors))
{
    const double down = G * sin(0.6), in = G * cos(0.6);
    const char *const tilted = text("gravity='%.17g %.17g 0'", down, -in);
    abut_scene *rolling =
                   load_with(tilted, text(RIGID "%s%s", floors[_i],
                                          body("A", "0 0.5 0", "<ShapeMass/><CircleCollisionModel radius='0.5'/>"))),
               *sliding = load_with(tilted, text(RIGID "%s%s", floors[_i], body("A", "0 0.5 0", "<ShapeMass/>" BLOCK)));
    run(rolling, 120);
    run(sliding, 120);
    ck_assert_str_eq(messages(), "");
    const abut_vec3 *v = state_of(rolling, "A")->v;
    expect_near(v[0].x, 1.2 * 2 / 3 * down, 0.005);
    expect_near(v[1].z, -v[0].x / 0.5, 0.01);
    expect_vector(state_of(sliding, "A")->v[0], abut_vec(1.2 * (down - 0.5 * in), 0, 0), 0.01);
}
END_TEST

static const char *const pipelines[][2] = {
    {RIGID, ""},
    {"<FreeMotionAnimationLoop/><LCPConstraintSolver "
     "mu='0.3'/><CollisionPipeline/><BruteForceBroadPhase/><LocalMinDistance alarmDistance='0.1' contactDistance='0'/>"
     "<CollisionResponse response='FrictionContactConstraint' responseParams='mu=0.3'/>",
     IMPLICIT "<UncoupledConstraintCorrection/>"},
    {"<CollisionPipeline/><BruteForceBroadPhase/><MinProximityIntersection alarmDistance='0.1' "
     "contactDistance='0.002'/>"
     "<CollisionResponse response='PenalityContactForceField'/>",
     IMPLICIT},
};

LOOP_TEST(a_concave_cup_holds_a_disc_and_a_block, ABUT_COUNT(pipelines))
{
    static const char *const shapes[] = {"<CircleCollisionModel radius='0.5'/>", BLOCK};
    for (size_t k = 0; k < ABUT_COUNT(shapes); k++) {
        const double rest = k == 0 ? sqrt(0.5) : 1;
        abut_scene *scene = load_with("gravity='0 -9.81 0'",
                                      text("%s%s%s", pipelines[_i][0], body("Floor", "0 0 0", CUP),
                                           body("A", text("0 %g 0", rest + 0.02),
                                                text("<ShapeMass density='2'/>%s%s", pipelines[_i][1], shapes[k]))));
        run(scene, 200);
        const abut_state *state = state_of(scene, "A");
        expect_vector(state->x[0], abut_vec(0, rest, 0), 0.005);
        expect_vector(force_on(scene, "A"), abut_vec(0, state->mass[0] * G, 0), 0.02);
    }
}
END_TEST

/* The slab leans out of the plane by 0.2 rad, so a ball would roll off. */
TEST(a_circle_meets_a_solid_in_space_as_a_ball_that_keeps_to_the_plane)
{
    abut_scene *scene = load_with("gravity='0 -9.81 0'",
                                  text(RIGID "%s%s",
                                       frame("Floor", abut_vec(0, -1, 0), abut_quat_from_rotvec(abut_vec(0.2, 0, 0)),
                                             "<OBBCollisionModel extents='5 1 5' " FIXED "/>"),
                                       body("A", "0 1 0", "<ShapeMass/><CircleCollisionModel radius='0.5'/>")));
    run(scene, 100);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(0, 1.5 / cos(0.2) - 1, 0), 1e-3);
}
END_TEST

TEST(a_stack_of_blocks_stands)
{
    abut_scene *scene = load_with(
        "gravity='0 -9.81 0'",
        text(RIGID GROUND "%s", body("A", "0 0.5 0 0 1.5 0 0 2.5 0 0 3.5 0 0 4.5 0 0 5.5 0", "<ShapeMass/>" BLOCK)));
    run(scene, 300);
    expect_vector(state_of(scene, "A")->x[5], abut_vec(0, 5.5, 0), 0.01);
}
END_TEST

/* An L of a 2 by 1 and a 1 by 1 rectangle, whose centre is at (5/6, 5/6). */
TEST(mass_and_inertia_are_per_area)
{
    abut_scene *scene = load_with(
        "gravity='0 -9.81 0'",
        text(RIGID GROUND "%s%s", body("A", "9 2 0", "<ShapeMass density='3'/><CircleCollisionModel radius='2'/>"),
             body("B", "0 0 0", "<ShapeMass density='3'/><PolygonCollisionModel points='0 2 1 2 1 1 2 1 2 0 0 0'/>")));
    const abut_state *disc = state_of(scene, "A"), *angle = state_of(scene, "B")->root;
    expect_near(disc->mass[0], 12 * ABUT_PI, 1e-12);
    expect_near(disc->inertia[0].z.z, 24 * ABUT_PI, 1e-12);
    expect_near(angle->mass[0], 9, 1e-12);
    expect_near(angle->inertia[0].z.z, 3 * (6 - 3 * 2 * 25.0 / 36), 1e-12);
    expect_vector(angle->x[0], abut_vec(5.0 / 6, 5.0 / 6, 0), 1e-12);
    run(scene, 100);
    expect(!angle->solver.confined);
    expect_vector(angle->x[0], abut_vec(5.0 / 6, 5.0 / 6, 0), 0.002);
}
END_TEST

static void take_figures(void *data)
{
    const abut_drawables figures = abut_scene_drawables(data);
    const abut_surface *surface = &figures.surfaces.at[0];
    const abut_vec3 *x = surface->points.at, scale = figures.list.at[0].scales.at[0];
    double area = 0;
    for (const uint32_t *t = surface->triangles.at; t < surface->triangles.at + surface->triangles.count; t += 3)
        area += abut_max(0, abut_cross(abut_sub(x[t[1]], x[t[0]]), abut_sub(x[t[2]], x[t[0]])).z / 2);
    expect_near(area * scale.x * scale.y, 11, 1e-12);
    expect(figures.planar);
}

TEST(the_figure_of_a_concave_polygon_covers_its_area_once)
{
    abut_scene *scene =
        load(body("A", "0 0 0", "<PolygonCollisionModel points='0 0 5 0 5 3 4 3 4 1 3 1 3 3 2 3 2 1 1 1 1 3 0 3'/>"));
    expect(abut_scene_call(scene, take_figures, scene) == ABUT_OK);
}
END_TEST
