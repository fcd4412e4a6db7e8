/* A flat floor is flat to a grain, however it is made. */
#include "grains.h"

enum { TILES, MIXED_MODELS, UNWELDED, FLOORS, COLUMNS = 6, ROWS = 4 };

#define TILE 0.1
#define RADIUS 0.02
#define DT 1e-4
#define MU 0.3
#define LAW "kn=2e3,mu=0.3,restitution=0.3"
#define CUBE "<OBBCollisionModel defaultExtent='0.02'/>"

static const abut_vec3 gravity = {0, 0, -G};

static const char *box_at(abut_vec3 top, double half)
{
    return text("<Node><MechanicalObject template='Rigid3d' position='%s 0 0 0 1'/><OBBCollisionModel " FIXED
                " extents='%.17g %.17g 0.05'/></Node>",
                vector_text(abut_vec(top.x, top.y, top.z - 0.05)), half, half);
}

/* Seams run along x = 0 and y = 0. In the mixed floor, every other tile comes after the body, so that the two are the
 * other way round in their contacts. */
static const char *on_floor(int kind, const char *body)
{
    static const double corners[][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, -1}, {1, 1}, {-1, 1}};
    const char *before = "", *after = "", *points = "", *triangles = "";
    for (int k = 0; k < COLUMNS * ROWS; k++) {
        const int column = k % COLUMNS, row = k / COLUMNS;
        const abut_vec3 centre = {TILE * (column - 0.5), TILE * (row - 1.5), 0};
        const char **list = kind == MIXED_MODELS && (column + row) % 2 ? &after : &before;
        *list = text("%s%s", *list, box_at(centre, TILE / 2));
        for (int n = 0; n < 6; n++) {
            points = text("%s %s", points,
                          vector_text(abut_madd(centre, TILE / 2, abut_vec(corners[n][0], corners[n][1], 0))));
            triangles = text("%s %d", triangles, 6 * k + n);
        }
    }
    if (kind != UNWELDED)
        return text("%s%s%s%s", linear(LAW), before, body, after);
    return text("%s<Node><MechanicalObject position='%s'/><MeshTopology triangles='%s'/><TriangleCollisionModel " FIXED
                "/></Node>%s",
                linear(LAW), points, triangles, body);
}

static const char *on_slab(const char *body)
{
    return text("%s%s%s", linear(LAW), box_at(abut_zero(), 2), body);
}

/* Follows the body on pieces and on one slab, and returns its state on the pieces. */
static const abut_state *compare(int kind, const char *body, int steps, double astray)
{
    abut_scene *pieces = load_stepping(DT, gravity, on_floor(kind, body)),
               *slab = load_stepping(DT, gravity, on_slab(body));
    for (int step = 0; step < steps; step += 20) {
        hurry(pieces, 20);
        hurry(slab, 20);
        expect_vector(*state_of(pieces, "Body")->x, *state_of(slab, "Body")->x, astray);
        expect_near(state_of(pieces, "Body")->x->z, state_of(slab, "Body")->x->z, astray / 10);
    }
    return state_of(pieces, "Body");
}

/* Each runs along a seam and through its junctions, or else across at an angle. */
LOOP_TEST(a_ball_rolls_over_seams_at_five_sevenths_of_its_speed, 2 * FLOORS)
{
    const abut_vec3 start = {-0.04, _i % 2 ? 0.03 : 0, RADIUS}, velocity = {1.2, _i % 2 ? -0.3 : 0, 0};
    const abut_state *ball =
        compare(_i / 2, solid("Body", start, velocity, abut_zero(), 2500, sphere(RADIUS)), 4000, 1e-6);
    const double arm = 1 - *ball->mass * G / 2e3 / (2 * RADIUS); /* friction acts midway through the overlap */
    expect_vector(*ball->v, abut_scale(1 / (1 + 0.4 / (arm * arm)), velocity), 5e-4);
}
END_TEST

LOOP_TEST(a_block_slides_over_seams_as_far_as_coulomb_says, 2 * FLOORS)
{
    const abut_vec3 start = {-0.04, _i % 2 ? 0.03 : 0, RADIUS}, velocity = {1.4, _i % 2 ? -0.3 : 0, 0};
    const abut_state *block = compare(_i / 2, solid("Body", start, velocity, abut_zero(), 2500, CUBE), 5600, 1e-4);
    const double distance = abut_square(velocity) / (2 * MU * G);
    expect_near(abut_distance(*block->x, start), distance, 0.02 * distance);
}
END_TEST

/* Over a junction, a seam, and just beside one. A ball has one spring, and a block four. */
LOOP_TEST(a_grain_sinks_as_deep_on_a_seam_as_anywhere, 2 * FLOORS)
{
    const abut_vec3 places[] = {{0, 0, RADIUS}, {0.03, 0, RADIUS}, {1e-3, -1e-7, RADIUS}, {RADIUS, 0.01, RADIUS}};
    for (size_t k = 0; k < ABUT_COUNT(places); k++) {
        const char *body = solid("Body", places[k], abut_zero(), abut_zero(), 2500, _i % 2 ? CUBE : sphere(RADIUS));
        abut_scene *scene = load_stepping(DT, gravity, on_floor(_i / 2, body));
        hurry(scene, 3000);
        const abut_state *state = state_of(scene, "Body");
        const double springs = _i % 2 ? 4 : 1, depth = *state->mass * G / (2e3 * springs);
        expect_vector(*state->x, abut_madd(places[k], -depth, abut_vec(0, 0, 1)), 1e-3 * depth);
        expect(abut_scene_stats(scene)->contacts == (size_t)springs);
    }
}
END_TEST

/* Friction is a spring that stays stretched while the ball rolls downhill. If it were reset, the ball would slip. */
LOOP_TEST(friction_keeps_its_stretch_across_a_seam, FLOORS)
{
    const double pull = 4;
    const char *body = solid("Body", abut_vec(-0.09, 0.03, RADIUS), abut_zero(), abut_zero(), 2500, sphere(RADIUS));
    abut_scene *scene = load_stepping(DT, abut_vec(pull, 0, -G), on_floor(_i, body));
    hurry(scene, 2000);
    const abut_state *ball = state_of(scene, "Body");
    const double friction = -2.0 / 7 * *ball->mass * pull;
    while (ball->x->x < 0.12) {
        run(scene, 1);
        expect_near(force_on(scene, "Body").x, friction, -0.02 * friction);
    }
}
END_TEST

TEST(a_step_between_boxes_still_stops_a_block)
{
    const char *block = solid("Body", abut_vec(-0.04, 0, RADIUS), abut_vec(0.5, 0, 0), abut_zero(), 2500, CUBE);
    abut_scene *scene = load_stepping(DT, gravity,
                                      text("%s%s%s%s", linear("kn=2e4,mu=0,restitution=0.3"),
                                           box_at(abut_vec(-1, 0, 0), 1), box_at(abut_vec(1, 0, 0.01), 1), block));
    hurry(scene, 2000);
    expect(state_of(scene, "Body")->x->x < -RADIUS / 2);
}
END_TEST
