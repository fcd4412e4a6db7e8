/* ExactIntersection's kernels against the slow references and the general intersector, and their features in time. */
#include "reference.h"

enum { SOLIDS = BODY_KINDS - SPHERE, TRIALS = 150 };

#define EXACT "ExactIntersection"
/* Its pairs with a capsule or a box go through GJK and EPA. */
#define GENERAL "NewProximityIntersection"

static const abut_quat upright = {0, 0, 0, 1};
static const abut_vec3 cube = {1, 1, 1};

static abut_scene *scene_of(const char *method, double alarm, const body *a, const body *b)
{
    return load(
        text("%s%s%s", pipeline(method, alarm, 0, "nullptr"), body_node(a, "A", "", ""), body_node(b, "B", "", "")));
}

/* Returns the number of contacts. */
static size_t try_pose(const body *a, const body *b, double alarm, double tolerance)
{
    size_t count = 0;
    const abut_contact *contacts = detect(scene_of(EXACT, alarm, a, b), &count);
    const double wanted = signed_gap(a, b), least = check_contacts(contacts, count, a, b, tolerance);
    if (fabs(wanted - alarm) > tolerance)
        expect((count > 0) == (wanted < alarm));
    if (count > 0)
        expect_near(least, wanted, tolerance);
    for (size_t k = 0; k < count; k++)
        for (size_t other = 0; other < k; other++)
            expect(contacts[k].feature != contacts[other].feature);
    return count;
}

LOOP_TEST(exact_gaps_agree_with_the_reference_at_any_scale_and_place, SOLIDS *BODY_KINDS)
{
    static const double sizes[] = {1, 1e-4, 1e3};
    seed((uint64_t)_i);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        const double size = sizes[trial % 3];
        const abut_vec3 centre = random_vector(trial % 2 ? size : 1e5 * size), direction = random_direction();
        const body a = random_body((body_kind)(SPHERE + _i % SOLIDS), centre, size);
        const body b =
            random_body((body_kind)(_i / SOLIDS), abut_madd(centre, uniform(0, 2.5 * size), direction), size);
        try_pose(&a, &b, 1.2 * size, 1e-9 * size);
    }
}
END_TEST

static body moved(const body *shape, abut_vec3 shift, abut_vec3 turn)
{
    if (shape->kind == BOX || shape->kind == RIGID_CAPSULE || shape->kind == RIGID_SPHERE)
        return framed_body(shape->kind, abut_add(shape->centre, shift), abut_quat_advance(shape->turn, turn),
                           shape->half, shape->radius);
    body result = *shape;
    for (size_t k = 0; k < shape->count; k++)
        result.corners[k] = abut_add(abut_add(shape->corners[k], shift), abut_cross(turn, shape->corners[k]));
    return result;
}

LOOP_TEST(exact_gaps_are_right_in_awkward_poses_and_beside_them, SOLIDS *SOLIDS)
{
    seed(200 + (uint64_t)_i);
    for (size_t trial = 0; trial < (size_t)2 * TRIALS; trial++) {
        const double jitter = trial % 2 ? pow(10, uniform(-15, -2)) : 0;
        const body a = awkward_body((body_kind)(SPHERE + _i % SOLIDS)),
                   b = awkward_body((body_kind)(SPHERE + _i / SOLIDS));
        const body beside = moved(&b, abut_vec(0, 0, floor(uniform(0, 6)) / 2), abut_zero());
        const abut_vec3 shift = random_vector(jitter);
        const body shaken = moved(&beside, shift, random_vector(jitter));
        try_pose(&a, &shaken, 0.6, jitter > 0 ? 3e-7 : 1e-9);
    }
}
END_TEST

/* The pair is moved along its normal to gaps on both sides of zero. */
LOOP_TEST(exact_gaps_are_continuous_through_touching, SOLIDS *SOLIDS)
{
    static const double gaps[] = {1e-6, 1e-10, 1e-13, 0, -1e-13, -1e-10, -1e-6};
    seed(300 + (uint64_t)_i);
    for (size_t trial = 0; trial < 20; trial++) {
        const body a = random_body((body_kind)(SPHERE + _i % SOLIDS), abut_zero(), 1);
        const body b = random_body((body_kind)(SPHERE + _i / SOLIDS), abut_scale(6, random_direction()), 1);
        size_t count = 0;
        const abut_contact *far = detect(scene_of(EXACT, 9, &a, &b), &count);
        for (const abut_contact *c = far, *end = far + count; c < end; c++)
            far = c->gap < far->gap ? c : far;
        const abut_vec3 normal = abut_scale(far->a->component->node->name[0] == 'A' ? 1 : -1, far->normal);
        const double distance = signed_gap(&a, &b);
        for (size_t k = 0; k < ABUT_COUNT(gaps); k++) {
            const body near = moved(&b, abut_scale(gaps[k] - distance, normal), abut_zero());
            expect(try_pose(&a, &near, 1e-3, 1e-8) > 0);
        }
    }
}
END_TEST

/* With many elements in a model, all four lanes hold different pairs. */
TEST(exact_lanes_agree_with_the_general_intersector)
{
    static const char *const models[] = {"<OBBCollisionModel defaultExtent='0.4' selfCollision='1'/>",
                                         "<CapsuleCollisionModel defaultRadius='0.2' selfCollision='1'/>",
                                         "<SphereCollisionModel radius='0.3' selfCollision='1'/>"};
    const char *nodes = "";
    for (size_t m = 0; m < 2 * ABUT_COUNT(models); m++) {
        const char *frames = "";
        for (size_t k = 0; k < 41; k++) {
            const abut_quat q = random_turn();
            frames = text("%s %s %.17g %.17g %.17g %.17g", frames, vector_text(random_vector(2.5)), q.x, q.y, q.z, q.w);
        }
        nodes = text("%s<Node name='N%zu'><MechanicalObject template='Rigid3d' position='%s'/>%s</Node>", nodes, m,
                     frames, models[m % 3]);
    }
    size_t counts[2], pairs = 0;
    const abut_contact *lists[2], *ends[2];
    for (size_t k = 0; k < 2; k++) {
        lists[k] = detect(load(text("%s%s", pipeline(k ? GENERAL : EXACT, 0.3, 0, "nullptr"), nodes)), &counts[k]);
        ends[k] = lists[k] + counts[k];
    }
    typedef double table[6][41][6][41];
    table *least = kept(2, sizeof(table));
    for (size_t k = 0; k < 2; k++)
        for (const abut_contact *c = lists[k]; c < ends[k]; c++) {
            double *one = &least[k][c->a->index][c->i][c->b->index][c->j];
            *one = least[k][c->b->index][c->j][c->a->index][c->i] = fmin(*one, c->gap - 1);
        }
    for (size_t k = 0; k < sizeof(table) / sizeof(double); k++) {
        expect_near(((const double *)least[0])[k], ((const double *)least[1])[k], 1e-9);
        pairs += ((const double *)least[0])[k] < 0;
    }
    expect(pairs > 2000);
}
END_TEST

TEST(exact_manifolds_are_polygons_lines_and_points)
{
    const abut_quat eighth = abut_quat_from_rotvec(abut_vec(0, 0, ABUT_PI / 4)),
                    on_edge = abut_quat_from_rotvec(abut_vec(ABUT_PI / 4, 0, 0)),
                    on_corner = abut_quat_from_rotvec(abut_scale(atan(sqrt(2)) / sqrt(2), abut_vec(1, -1, 0)));
    const body base = framed_body(BOX, abut_vec(0, 0, -1), upright, cube, 0),
               ridge = framed_body(BOX, abut_vec(0, 0, -sqrt(2)), on_edge, cube, 0),
               log = simplex_body(CAPSULE, 0.5, 2, (const abut_vec3[]){{-1, 0, -0.5}, {3, 0, -0.5}});
    const struct {
        body below, above;
        size_t points;
    } cases[] = {
        {base, framed_body(BOX, abut_vec(0, 0, 1), upright, cube, 0), 4},
        {base, framed_body(BOX, abut_vec(0.5, 0.7, 1), upright, cube, 0), 4},
        {base, framed_body(BOX, abut_vec(0, 0, 1), eighth, cube, 0), 8},
        {base, framed_body(BOX, abut_vec(0, 0, 0), eighth, abut_vec(0.2, 0.3, 0), 0), 4},
        {base, framed_body(BOX, abut_vec(0, 0, 1e-4), eighth, abut_scale(1e-4, cube), 0), 4},
        {base, framed_body(BOX, abut_vec(0, 0, 1e3), eighth, abut_scale(1e3, cube), 0), 4},
        {base, framed_body(BOX, abut_vec(0, 0, sqrt(2)), on_edge, cube, 0), 2},
        {base, framed_body(BOX, abut_vec(0, 0, sqrt(3)), on_corner, cube, 0), 1},
        {ridge, framed_body(BOX, abut_vec(0, 0, sqrt(2)), abut_quat_mul(eighth, on_edge), cube, 0), 1},
        {base, framed_body(RIGID_CAPSULE, abut_vec(0, 0, 0.5), eighth, abut_vec(0, 0.5, 0), 0.5), 2},
        {base, framed_body(RIGID_CAPSULE, abut_vec(0, 0, 0.5), upright, abut_vec(0, 9, 0), 0.5), 2},
        {ridge, simplex_body(CAPSULE, 0.5, 2, (const abut_vec3[]){{-9, 0, 0.5}, {0.5, 0, 0.5}}), 2},
        {ridge, framed_body(RIGID_CAPSULE, abut_vec(0, 0, 0.5), upright, abut_vec(0, 1, 0), 0.5), 1},
        {log, simplex_body(CAPSULE, 0.5, 2, (const abut_vec3[]){{2, 0, 0.5}, {-2, 0, 0.5}}), 2},
        {log, framed_body(RIGID_CAPSULE, abut_vec(0, 0, 0.5), upright, abut_vec(0, 1, 0), 0.5), 1},
    };
    for (size_t k = 0; k < 3 * ABUT_COUNT(cases); k++) {
        const body above = moved(&cases[k / 3].above, abut_vec(0, 0, 1e-5 * ((double)(k % 3) - 1)), abut_zero());
        ck_assert_uint_eq(try_pose(&cases[k / 3].below, &above, 2e-5, 1e-9), cases[k / 3].points);
        ck_assert_uint_eq(try_pose(&above, &cases[k / 3].below, 2e-5, 1e-9), cases[k / 3].points);
    }
}
END_TEST

LOOP_TEST(a_shaken_stack_keeps_its_features, 4)
{
    const abut_vec3 offsets[] = {{0, 0, 2}, {0.7, 0, 2}, {0.7, -1.1, 2}, {0, 0, 2}};
    const abut_quat quarter = abut_quat_from_rotvec(abut_vec(ABUT_PI / 2, 0, 0));
    const body below = framed_body(BOX, abut_zero(), quarter, cube, 0),
               above = framed_body(BOX, offsets[_i], abut_quat_from_rotvec(abut_vec(0, 0, _i == 3 ? ABUT_PI / 4 : 0)),
                                   cube, 0);
    abut_scene *scene = scene_of(EXACT, 0.02, &below, &above);
    abut_state *state = state_of(scene, "B");
    size_t count = 0, wanted = 0;
    abut_vec3 places[8] = {{0}};
    const abut_contact *contacts = detect(scene, &wanted);
    for (size_t k = 0; k < wanted; k++)
        places[contacts[k].feature] = contacts[k].on_a;
    for (size_t trial = 0; trial < 2000; trial++) {
        const double jitter = pow(10, uniform(-11, -3));
        state->x[0] = abut_add(above.centre, random_vector(jitter));
        state->q[0] = abut_quat_advance(above.turn, random_vector(jitter));
        contacts = detect(scene, &count);
        size_t in_place = 0;
        for (size_t k = 0; k < count; k++)
            in_place += abut_distance(contacts[k].on_a, places[contacts[k].feature]) < 0.02;
        expect(in_place == wanted && count <= wanted + 1);
    }
}
END_TEST
