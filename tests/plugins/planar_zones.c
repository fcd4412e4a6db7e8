/* ZoneIntersection: its hits against brute force, and the potential of springs on them. */
#include "rings.h"

static const double sizes[] = {1e-6, 1, 1e4};
static const ring square = {4, {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}}};

#define FRAME "<MechanicalObject template='Rigid2d'/>"

/* A is the later model, so it is the first of a pair. */
static abut_scene *against(double alarm, const char *a, const ring *b)
{
    return load(text("%s<Node name='B'>" FRAME "%s</Node><Node name='A'>%s</Node>",
                     pipeline("ZoneIntersection", alarm, 0, "nullptr"), polygon_text(b, false), a));
}

static abut_scene *two_polygons(double alarm, const ring *a, const ring *b)
{
    return against(alarm, text(FRAME "%s", polygon_text(a, true)), b);
}

/* Of the circle about the middle of its box. */
static double diameter_of(const ring *shape)
{
    abut_vec3 low = shape->at[0], high = low;
    for (size_t k = 0; k < shape->count; k++) {
        low = abut_vec(abut_min(low.x, shape->at[k].x), abut_min(low.y, shape->at[k].y), 0);
        high = abut_vec(abut_max(high.x, shape->at[k].x), abut_max(high.y, shape->at[k].y), 0);
    }
    double radius = 0;
    for (size_t k = 0; k < shape->count; k++)
        radius = abut_max(radius, abut_distance(shape->at[k], abut_lerp(low, high, 0.5)));
    return 2 * radius;
}

/* Expects one hit for each vertex of the guest within reach, as doc/planar.md defines them, and returns their number.
 */
static size_t expect_vertices(const abut_contact *found, size_t count, const ring *guest, bool is_a, const ring *host,
                              double host_diameter, double reach, double tolerance)
{
    size_t expected = 0;
    for (size_t k = 0; k < guest->count; k++) {
        const abut_vec3 at = guest->at[k], beside[2] = {next_of(guest, k), next_of(guest, k + guest->count - 2)};
        const bool sharp = abut_dot(abut_unit(abut_sub(beside[0], at)), abut_unit(abut_sub(beside[1], at))) > -0.342;
        for (size_t end = 0; end <= sharp && left_of(beside[1], at, beside[0]) > 0; end++) {
            const abut_vec3 vertex =
                abut_lerp(at, beside[end], sharp * 0.02 * abut_min(1, host_diameter / abut_distance(at, beside[end])));
            const double gap = signed_distance(host, vertex);
            size_t matches = 0;
            for (const abut_contact *hit = found; hit < found + count; hit++)
                if (abut_distance(is_a ? hit->on_a : hit->on_b, vertex) < tolerance && hit->feature % 2 == is_a) {
                    expect_near(hit->gap, gap, tolerance);
                    expect_near(signed_distance(host, is_a ? hit->on_b : hit->on_a), 0, tolerance);
                    expect_near(abut_length(hit->normal), 1, 1e-12);
                    matches++;
                }
            expect(matches == (gap < reach));
            expected += matches;
        }
    }
    return expected;
}

/* Grains against grains, and against walls fifty times their size. */
LOOP_TEST(each_vertex_within_reach_has_its_signed_distance, ABUT_COUNT(sizes))
{
    const double size = sizes[_i];
    size_t total = 0;
    seed(1);
    for (int trial = 0; trial < 24; trial++) {
        const bool wall = trial % 4 == 3;
        const double reach = (const double[]){0, 0.02, 0.6}[trial % 3] * size;
        const ring a = random_ring(wall && trial > 8 ? 5 * (size_t)trial : (size_t)uniform(3, 12),
                                   wall ? 50 * size : size, trial % 5 < 2 ? 0.7 : 0),
                   b = random_ring(trial == 5 ? 40 : (size_t)uniform(3, 20), size, trial % 7 < 3 ? 0.7 : 0);
        abut_scene *scene = two_polygons(reach, &a, &b);
        for (int pose = 0; pose < 40; pose++) {
            const ring p = put(state_of(scene, "A"), &a, random_place(size), uniform(-4, 4));
            const size_t k = (size_t)uniform(0, (double)p.count);
            const abut_vec3 near = abut_lerp(p.at[k], next_of(&p, k), pose % 2 ? uniform(0, 1) : 0);
            const ring q =
                put(state_of(scene, "B"), &b,
                    abut_add(abut_scale(pose % 8 ? 1 : uniform(0, 1), near), random_place(size)), uniform(-4, 4));
            size_t count = 0;
            const abut_contact *found = detect(scene, &count);
            expect(count == expect_vertices(found, count, &p, true, &q, diameter_of(&b), reach, 1e-11 * size) +
                                expect_vertices(found, count, &q, false, &p, diameter_of(&a), reach, 1e-11 * size));
            total += count;
        }
    }
    expect(total > 3000);
}
END_TEST

/* Unit springs on the overlaps, as they act on B. */
typedef struct springs {
    size_t count;
    abut_contact at[64];
    double energy, torque;
    abut_vec3 force;
} springs;

static void find_springs(abut_scene *scene, springs *made)
{
    size_t count = 0;
    const abut_contact *found = detect(scene, &count);
    made->count = 0;
    made->energy = made->torque = 0;
    made->force = abut_zero();
    for (const abut_contact *hit = found; hit < found + count; hit++)
        if (hit->gap < 0) {
            const abut_vec3 force = abut_scale(-hit->gap, hit->normal);
            expect(hit->b->state == state_of(scene, "B") && made->count < ABUT_COUNT(made->at));
            made->at[made->count++] = *hit;
            made->energy += hit->gap * hit->gap / 2;
            made->force = abut_add(made->force, force);
            made->torque += abut_cross(abut_sub(hit->on_b, hit->b->state->x[0]), force).z;
        }
}

static bool is_same(const abut_contact *a, const abut_contact *b)
{
    return a->feature == b->feature && (a->i == b->i || a->feature & ABUT_ROAMING);
}

/* Each hit of `now` is unique, and has moved no more than `most` from its like, or from nothing. */
static void expect_continuous(const springs *now, const springs *then, double most)
{
    for (const abut_contact *hit = now->at; hit < now->at + now->count; hit++) {
        double gap = 0;
        for (size_t k = 0; k < then->count; k++)
            gap = is_same(hit, &then->at[k]) ? then->at[k].gap : gap;
        for (const abut_contact *other = now->at; other < hit; other++)
            expect(!is_same(hit, other));
        expect_near(hit->gap, gap, most);
    }
}

#define LINES(points, edges) \
    "<MechanicalObject template='Vec2d' position='" points "'/><MeshTopology edges='" edges "'/><LineCollisionModel/>"

static const char *const grounds[] = {
    FRAME "<PolygonCollisionModel points='-2 -3 2 -3 2 0 -2 0'/>",
    FRAME "<PolygonCollisionModel points='-2 -3 2 -3 2 0 1 -0.3 0.8 0.05 0 -0.1 -1 0.05 -2 0'/>",
    "<PlaneCollisionModel normals='0 1 0'/>",
    LINES("-2 0 2 0", "0 1"),
    LINES("-2 0 -1 0 -0.9 0 -0.85 0 0.5 0 2 0", "0 1 2 1 2 3 4 3 4 5"),
    LINES("-2 0 -1 0.05 0 -0.1 0.8 0.05 1 -0.3 2 0", "0 1 1 2 3 2 3 4 4 5"),
    LINES("-2 0 0 0.05 2 0 0 -2", "0 1 1 2 2 3 3 0"),
};

/* B rolls over the ground and off its end, with its lowest corner a twentieth of its height below it. */
LOOP_TEST(springs_on_the_hits_have_a_potential, ABUT_COUNT(grounds))
{
    enum { STEPS = 3000 };
    springs *both = kept(2, sizeof(springs));
    seed(2);
    for (int trial = 0; trial < 6; trial++) {
        const ring b = trial == 0 ? square : random_ring(3 + (size_t)trial % 9, 1, trial % 3 == 2 ? 0.5 : 0);
        abut_scene *scene = against(trial % 2 ? 0.01 : 0, grounds[_i], &b);
        abut_state *body = state_of(scene, "B");
        const double turn = 5.0 / STEPS;
        double most = 0;
        for (int step = 0; step <= STEPS; step++) {
            const abut_vec3 from = body->x[0];
            const ring turned = put(body, &b, abut_zero(), turn * step);
            double lowest = 0;
            for (size_t k = 0; k < b.count; k++)
                lowest = abut_min(lowest, turned.at[k].y);
            body->x[0] = abut_vec(-3.5 + 7.0 * step / STEPS, -0.95 * lowest, 0);
            springs *now = &both[step % 2], *then = &both[1 - step % 2];
            find_springs(scene, now);
            if (step == 0)
                continue;
            const abut_vec3 move = abut_sub(body->x[0], from);
            expect_continuous(now, then, abut_length(move) + 1.5 * turn);
            expect_continuous(then, now, abut_length(move) + 1.5 * turn);
            most = abut_max(most, now->energy);
            if (step % 8)
                continue;
            /* The force does the work that the energy loses, in a small move of any kind. */
            const abut_vec3 at = body->x[0], nudge = random_place(1e-8);
            const double twist = uniform(-1e-8, 1e-8);
            put(body, &b, abut_add(at, nudge), turn * step + twist);
            find_springs(scene, then);
            expect_near(now->energy - then->energy, abut_dot(now->force, nudge) + now->torque * twist, 1e-14);
            body->x[0] = at;
        }
        expect(most > 1e-4);
    }
}
END_TEST

LOOP_TEST(flush_squares_carry_each_other, ABUT_COUNT(sizes))
{
    const double size = sizes[_i];
    ring block = square;
    for (size_t k = 0; k < block.count; k++)
        block.at[k] = abut_scale(size, block.at[k]);
    abut_scene *scene = two_polygons(0, &block, &block);
    springs *found = kept(1, sizeof(springs));
    seed(3);
    for (int pose = 0; pose < 200; pose++) {
        const double depth = size * pow(10, uniform(-8, -1.6)), aside = pose % 2 ? uniform(-0.01, 0.01) * size : 0;
        put(state_of(scene, "B"), &block, abut_vec(aside, 2 * size - depth, 0), pose % 4 * ABUT_PI / 2);
        find_springs(scene, found);
        expect(found->count == 4);
        expect_vector(found->force, abut_vec(0, 4 * depth, 0), 1e-13 * size);
    }
}
END_TEST

/* A plane and a straight line with joints give the same hits. */
LOOP_TEST(every_corner_below_a_flat_wall_touches_it_once, 2)
{
    seed(4);
    const ring b = random_ring(40, 1, 0);
    abut_scene *scene = against(0.01, grounds[_i ? 4 : 2], &b);
    size_t total = 0;
    for (int pose = 0; pose < 200; pose++) {
        ring q = put(state_of(scene, "B"), &b, abut_zero(), pose);
        double lowest = 0;
        for (size_t k = 0; k < q.count; k++)
            lowest = abut_min(lowest, q.at[k].y);
        q = put(state_of(scene, "B"), &b, abut_vec(uniform(-0.9, 0.9), -lowest - uniform(0, 0.05), 0), pose);
        size_t count = 0, below = 0;
        const abut_contact *found = detect(scene, &count);
        for (size_t k = 0; k < q.count; k++)
            below += q.at[k].y < 0.01;
        expect(count == below);
        for (size_t k = 0; k < count; k++) {
            expect_vector(found[k].on_b, q.at[found[k].feature & ~ABUT_ROAMING], 1e-14);
            expect_vector(found[k].normal, abut_vec(0, 1, 0), 1e-14);
        }
        total += count;
    }
    expect(total > 600);
}
END_TEST
