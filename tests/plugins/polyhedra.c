/* The common plane and V-Clip against GJK and EPA, on pairs that jump, drift and rest in degenerate poses. */
#include "clouds.h"

static const char *const methods[] = {"CommonPlaneIntersection", "VClipIntersection"};

enum { BOXES = CLOUD_KINDS, KINDS, POSES = 400 };

static const char *random_model(uint32_t kind, double size)
{
    const abut_points cloud = random_cloud((cloud_kind)kind, 2 * (size_t)uniform(3, kind == ROUND ? 60 : 12), size);
    return kind == BOXES ? text("<OBBCollisionModel extents='%s'/>", vector_text(abut_vec(size, size / 2, size)))
                         : hull_model(&cloud);
}

static abut_vec3 rounded(abut_vec3 v, double grid)
{
    return abut_scale(grid, abut_vec(round(v.x), round(v.y), round(v.z)));
}

/* Every twentieth pose is new, and every other new one is square to the axes. The rest drift by ever larger steps. */
static void pose(abut_state *state, uint32_t k, double size)
{
    if (k % 20 == 0) {
        state->x[0] = k % 40 ? random_vector(1.4 * size) : rounded(random_vector(2.6), size / 2);
        state->q[0] = k % 40 ? random_turn() : abut_quat_euler(rounded(random_vector(2), ABUT_PI / (k % 80 ? 2 : 4)));
        return;
    }
    const double step = abut_min(0.1, pow(10, k % 20 - 17.0));
    state->x[0] = abut_add(state->x[0], random_vector(step * size));
    state->q[0] = abut_quat_advance(state->q[0], random_vector(step));
}

static double height_along(const abut_convex *convex, abut_vec3 direction)
{
    return abut_dot(abut_convex_support(convex, direction), direction);
}

static void expect_agreement(abut_scene *scene, double size, double alarm)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    const abut_convex a = abut_convex_make(models[0], 0, abut_zero()), b = abut_convex_make(models[1], 0, abut_zero());
    abut_separation wanted;
    expect(abut_convex_separate(&a, &b, HUGE_VAL, &wanted));
    const abut_contact *contacts = detect(scene, &count);
    double least = HUGE_VAL;
    for (const abut_contact *contact = contacts; contact < contacts + count; contact++) {
        const abut_vec3 normal = abut_scale(contact->a == models[0] ? 1 : -1, contact->normal);
        expect_near(-height_along(&a, normal) - height_along(&b, abut_neg(normal)), wanted.distance, 1e-6 * size);
        least = abut_min(least, contact->gap);
    }
    if (count > 0 || wanted.distance < alarm - 1e-7 * size)
        expect_near(least, wanted.distance, 1e-7 * size);
}

LOOP_TEST(a_method_for_polyhedra_agrees_with_gjk, ABUT_COUNT(methods) * KINDS)
{
    seed((uint64_t)_i / 2);
    for (uint32_t other = 0; other < 3 * KINDS; other++) {
        const double size = other % 3 == 0 ? 1e-4 : other % 3 == 1 ? 1 : 1e3, alarm = other % 2 ? 9 * size : size / 4;
        abut_scene *scene =
            load(text("%s%s%s", pipeline(methods[_i % 2], alarm, 0, "nullptr"),
                      frame("A", abut_zero(), abut_quat_identity(), random_model((uint32_t)_i / 2, size)),
                      frame("B", abut_zero(), abut_quat_identity(), random_model(other / 3, size))));
        for (uint32_t k = 0; k < POSES; k++) {
            pose(state_of(scene, "A"), k, size);
            pose(state_of(scene, "B"), k, size);
            expect_agreement(scene, size, alarm);
        }
    }
}
END_TEST

static const struct {
    const char *model;
    size_t points;
} on_a_slab[] = {{"<ConvexCollisionModel points='1 1 -1 1 -1 -1 -1 1 -1 -1 -1 -1 0 0 1'/>", 4},
                 {"<ConvexCollisionModel points='1 0 -1 -1 0 -1 0 0.2 1 0 -0.2 1'/>", 2},
                 {"<ConvexCollisionModel points='1 1 1 1 -1 1 -1 0 1 0 0 -1'/>", 1},
                 {"<OBBCollisionModel/>", 4},
                 {"<SphereCollisionModel/>", 1}};

LOOP_TEST(a_face_gives_a_polygon_an_edge_a_line_and_a_vertex_a_point, ABUT_COUNT(methods) * ABUT_COUNT(on_a_slab))
{
    for (int32_t k = -1; k <= 1; k++) {
        size_t count = 0;
        const abut_contact *contacts =
            detect(load(text("%s" SLAB "%s", pipeline(methods[_i % 2], 0.1, 0, "nullptr"),
                             frame("A", abut_vec(3, 4, 1 + 0.01 * k), abut_quat_identity(), on_a_slab[_i / 2].model))),
                   &count);
        expect(count == on_a_slab[_i / 2].points);
        for (size_t c = 0; c < count; c++)
            expect_near(contacts[c].gap, 0.01 * k, 1e-12);
    }
}
END_TEST
