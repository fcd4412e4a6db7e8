/* Contacts of circles and polygons, against brute force. */
#include "rings.h"

static const double sizes[] = {1e-4, 1, 1e3};

static abut_scene *two_bodies(double alarm, const char *a, const char *b)
{
    return load(text("%s<Node name='A'><MechanicalObject template='Rigid2d'/>%s</Node><Node name='B'><MechanicalObject "
                     "template='Rigid2d'/>%s</Node>",
                     pipeline("NewProximityIntersection", alarm, 0, "PenalityContactForceField"), a, b));
}

/* The distance, or -1 if they overlap. */
static double distance_between(const ring *a, const ring *b)
{
    double least = INFINITY;
    for (size_t i = 0; i < a->count; i++)
        least = abut_min(least, signed_distance(b, a->at[i]));
    for (size_t j = 0; j < b->count; j++) {
        least = abut_min(least, signed_distance(a, b->at[j]));
        for (size_t i = 0; i < a->count; i++) {
            const abut_vec3 p = a->at[i], q = next_of(a, i), r = b->at[j], s = next_of(b, j);
            least = left_of(p, q, r) * left_of(p, q, s) < 0 && left_of(r, s, p) * left_of(r, s, q) < 0 ? -1 : least;
        }
    }
    return least < 0 ? -1 : least;
}

static double widest_parting(const ring *a, const ring *b)
{
    double widest = -INFINITY;
    for (size_t i = 0; i < a->count; i++) {
        double least = INFINITY;
        for (size_t j = 0; j < b->count; j++)
            least =
                abut_min(least, -left_of(a->at[i], next_of(a, i), b->at[j]) / abut_distance(a->at[i], next_of(a, i)));
        widest = abut_max(widest, least);
    }
    return widest;
}

/* The deepest contact, with its normal towards B; one with an infinite gap if there is none. */
static abut_contact deepest_of(abut_scene *scene, size_t *count)
{
    const abut_contact *contacts = detect(scene, count);
    abut_contact deepest = {.gap = INFINITY};
    for (size_t k = 0; k < *count; k++) {
        expect(contacts[k].normal.z == 0 && fabs(abut_length(contacts[k].normal) - 1) < 1e-12);
        for (size_t other = 0; other < k; other++)
            expect(contacts[other].feature != contacts[k].feature || contacts[other].i != contacts[k].i);
        deepest = contacts[k].gap < deepest.gap ? contacts[k] : deepest;
    }
    if (deepest.a && deepest.a->state == state_of(scene, "B"))
        deepest = (abut_contact){
            .gap = deepest.gap, .normal = abut_neg(deepest.normal), .on_a = deepest.on_b, .on_b = deepest.on_a};
    return deepest;
}

static size_t random_count(int trial)
{
    return trial % 8 == 7 ? 60 : (size_t)uniform(3, 12);
}

LOOP_TEST(convex_polygons_have_true_signed_gaps, ABUT_COUNT(sizes))
{
    const double size = sizes[_i];
    seed(1);
    for (int trial = 0; trial < 24; trial++) {
        const ring a = random_ring(random_count(trial), size, 0), b = random_ring(random_count(trial / 2), size, 0);
        abut_scene *scene = two_bodies(10 * size, polygon_text(&a, false), polygon_text(&b, trial % 2));
        for (int pose = 0; pose < 60; pose++) {
            size_t count = 0;
            const ring p = put(state_of(scene, "A"), &a, random_place(size), uniform(-4, 4)),
                       q = put(state_of(scene, "B"), &b, random_place(2 * size), uniform(-4, 4));
            const double apart = distance_between(&p, &q);
            const abut_contact found = deepest_of(scene, &count);
            expect(count <= 2);
            expect_near(found.gap, apart >= 0 ? apart : abut_max(widest_parting(&p, &q), widest_parting(&q, &p)),
                        1e-8 * size);
            expect_near(signed_distance(&p, found.on_a), 0, 1e-8 * size);
            expect_near(signed_distance(&q, found.on_b), 0, 1e-8 * size);
        }
    }
}
END_TEST

/* B comes in by steps of the true distance. Once it touches, it is pushed in by a known depth. */
LOOP_TEST(concave_polygons_have_true_gaps_through_touching, ABUT_COUNT(sizes))
{
    const double size = sizes[_i], depth = 1e-4 * size;
    seed(2);
    for (int trial = 0; trial < 24; trial++) {
        const ring a = random_ring(3 + random_count(trial), size, 0.7),
                   b = random_ring(random_count(trial / 2), size, trial % 3 ? 0.7 : 0);
        abut_scene *scene = two_bodies(10 * size, polygon_text(&a, trial % 2), polygon_text(&b, false));
        abut_state *moving = state_of(scene, "B");
        for (int pose = 0; pose < 8; pose++) {
            size_t count = 0;
            const double angle = uniform(-4, 4);
            const ring p = put(state_of(scene, "A"), &a, abut_zero(), uniform(-4, 4));
            ring q = put(moving, &b, abut_vec(2.1 * size, 0, 0), angle);
            abut_contact found;
            for (int step = 0; step < 3; step++) {
                found = deepest_of(scene, &count);
                expect_near(found.gap, distance_between(&p, &q), 1e-8 * size);
                q = put(moving, &b,
                        abut_madd(moving->x[0], step < 2 ? -0.9 * found.gap : -found.gap - depth, found.normal), angle);
            }
            found = deepest_of(scene, &count);
            if (distance_between(&p, &q) < 0) { /* sharp tips can pass each other */
                expect(found.gap < 0 && found.gap > -1.001 * depth);
                q = put(moving, &b, abut_madd(moving->x[0], -1.001 * found.gap, found.normal), angle);
                expect_near(distance_between(&p, &q), 0, 0.2 * depth);
            }

            q = put(moving, &b, random_place(size), angle);
            expect((deepest_of(scene, &count).gap < 0) == (distance_between(&p, &q) < 0));
        }
    }
}
END_TEST

LOOP_TEST(a_circle_has_its_true_gap_to_any_polygon, ABUT_COUNT(sizes))
{
    const double size = sizes[_i], radius = 0.2 * size;
    seed(3);
    for (int trial = 0; trial < 12; trial++) {
        const ring a = random_ring(trial % 4 ? random_count(trial) : MOST, size, trial % 3 ? 0.7 : 0);
        abut_scene *scene =
            two_bodies(10 * size, polygon_text(&a, trial % 2), text("<CircleCollisionModel radius='%.17g'/>", radius));
        const ring p = put(state_of(scene, "A"), &a, random_place(0.1 * size), uniform(-4, 4));
        for (int pose = 0; pose < 60; pose++) {
            size_t count = 0;
            const abut_vec3 centre = state_of(scene, "B")->x[0] = random_place(1.2 * size);
            const abut_contact found = deepest_of(scene, &count);
            expect_near(found.gap, signed_distance(&p, centre) - radius, 1e-10 * size);
            expect_near(signed_distance(&p, found.on_a), 0, 1e-10 * size);
            expect_vector(abut_madd(found.on_b, radius, found.normal), centre, 1e-10 * size);
        }
    }
}
END_TEST

static const ring square = {4, {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}}};
/* Each has a top from x = -1 to 1 at y = 1. */
static const char *const supports[] = {"-1 -1 1 -1 1 1 0 1 -1 1", "-1 -1 0 0.9 1 -1 1 1 -1 1", "0 0 1 1 -1 1",
                                       "0 -1 0.1 0.5 1 1 -1 1 -0.1 0.5"};

LOOP_TEST(flat_sides_touch_at_both_ends_with_steady_features, ABUT_COUNT(supports))
{
    abut_scene *scene =
        two_bodies(0.02, text("<PolygonCollisionModel points='%s'/>", supports[_i]), polygon_text(&square, false));
    uint32_t features = 0;
    seed(4);
    for (int pose = 0; pose < 600; pose++) {
        const double noise = pose % 4 == 0 ? 0 : pow(10, uniform(-16, -4)), gap = 0.01 * (pose % 3 - 1);
        size_t count = 0;
        put(state_of(scene, "B"), &square, abut_add(abut_vec(0, 2 + gap, 0), random_place(noise)),
            uniform(-noise, noise));
        const abut_contact *found = detect(scene, &count);
        expect(count == 2);
        for (size_t k = 0; k < 2 && (gap != 0 || noise == 0); k++) {
            expect_near(found[k].gap, gap, 1e-3);
            expect_near(fabs(found[k].normal.y), 1, 1e-3);
        }
        expect_near(fabs(found[0].on_a.x - found[1].on_a.x), 2, 0.05);
        features = pose == 0 ? found[0].feature + found[1].feature : features;
        expect(found[0].feature + found[1].feature == features);
    }
}
END_TEST

TEST(a_peg_in_a_slot_touches_its_floor_and_both_walls)
{
    abut_scene *scene =
        two_bodies(0.001, "<PolygonCollisionModel points='-3 -3 3 -3 3 0 0.99 0 0.99 -0.98 -0.99 -0.98 -0.99 0 -3 0'/>",
                   polygon_text(&square, false));
    size_t count = 0, level = 0;
    const abut_contact *found = detect(scene, &count);
    for (size_t k = 0; k < count; k++) {
        level += found[k].normal.x == 0;
        expect_near(found[k].gap, found[k].normal.x == 0 ? -0.02 : -0.01, 1e-14);
    }
    expect(count == 6 && level == 2);
}
END_TEST

TEST(a_body_deep_inside_a_concave_one_leaves_by_the_shortest_way)
{
    abut_scene *scene = two_bodies(0.01, "<PolygonCollisionModel points='-30 -4 30 -4 30 9 20 9 20 2 -30 2'/>",
                                   polygon_text(&square, false));
    size_t count = 0;
    const abut_contact found = deepest_of(scene, &count);
    expect(count == 2);
    expect_near(found.gap, -3, 1e-14);
    expect_vector(found.normal, abut_vec(0, 1, 0), 1e-14);
}
END_TEST

TEST(the_joints_of_a_straight_line_are_not_felt)
{
    static const char *const shapes[] = {"<PolygonCollisionModel points='-1 -1 1 -1 1 1 -1 1'/>",
                                         "<PolygonCollisionModel points='-1 -1 1 -1 1 1 0 0 -1 1'/>",
                                         "<CircleCollisionModel/>"};
    for (size_t s = 0; s < ABUT_COUNT(shapes); s++) {
        abut_scene *scene =
            load(text("%s<Node name='A'><MechanicalObject template='Vec2d' position='-9 0 -0.5 0 0 0 1 0 9 0'/>"
                      "<MeshTopology edges='0 1 2 1 2 3 3 4'/><LineCollisionModel/><PointCollisionModel/></Node>"
                      "<Node name='B'><MechanicalObject template='Rigid2d'/>%s</Node>",
                      pipeline("LocalMinDistance", 0.1, 0, "PenalityContactForceField"), shapes[s]));
        for (int k = 0; k < 400; k++) {
            size_t count = 0;
            const double x = -2.5 + k / 64.0, gap = 0.03 * (k % 3 - 1);
            state_of(scene, "B")->x[0] = abut_vec(x, 1 + gap, 0);
            const abut_contact *found = detect(scene, &count);
            size_t places = count;
            for (size_t c = 0; c < count; c++) {
                for (size_t other = 0; other < c; other++)
                    places -= found[c].site != 0 && found[c].site == found[other].site;
                expect_near(found[c].gap, gap, 1e-12);
                expect_near(found[c].normal.x, 0, 1e-12);
                expect_near(fabs(found[c].on_a.x - x), s < 2, found[c].site ? 0.031 : 1e-12);
            }
            expect(places == (s < 2 ? 2U : 1U));
        }
    }
}
END_TEST

/* A triangle and a square, whose lowest corners are 1 and 2 below their frames. */
LOOP_TEST(each_frame_has_its_own_outline, 2)
{
    abut_scene *scene =
        load(text("%s<Node name='A'><PlaneCollisionModel normals='0 1 0'/></Node><Node name='B'>"
                  "<MechanicalObject template='Rigid2d' position='0 0.5 0 9 0.5 0 18 0.5 0'/>"
                  "<PolygonCollisionModel points='0 -1 1 1 -1 1 0 -2 2 0 0 2 -2 0' corners='3 4' %s/></Node>",
                  pipeline("ZoneIntersection", 0, 0, "nullptr"), _i ? "outlines='1 0 1'" : ""));
    size_t count = 0;
    const abut_contact *found = detect(scene, &count);
    expect(count == 3);
    for (size_t k = 0; k < count; k++) {
        const bool is_square = (found[k].j + (uint32_t)_i) % 2;
        expect_near(found[k].gap, is_square ? -1.5 : -0.5, 1e-14);
        expect_near(found[k].b->shape->bulk(found[k].b, found[k].j).volume, is_square ? 8 : 2, 1e-14);
    }
}
END_TEST

TEST(outlines_can_come_from_another_component)
{
    abut_scene *scene = two_bodies(
        0, "<PolygonCollisionModel name='stock' points='0 0 1 0 0 1 0 0 3 0 3 1 0 1' corners='3 4' outlines='1'/>",
        "<PolygonCollisionModel src='@/A/stock'/>");
    size_t count = 0;
    const abut_model *taker = abut_scene_models(scene, &count)[1];
    expect_near(taker->shape->bulk(taker, 0).volume, 3, 1e-14);
}
END_TEST
