/* Every cell of the IntersectionMap on seeded poses against the slow references, and then the awkward poses. */
#include "reference.h"

enum { DISCRETE, MIN_PROXIMITY, NEW_PROXIMITY, LOCAL_MIN_DISTANCE, METHODS, TRIALS = 60 };

static const char *const methods[METHODS] = {"DiscreteIntersection", "MinProximityIntersection",
                                             "NewProximityIntersection useLineLine='1'",
                                             "LocalMinDistance filterIntersection='0'"};

static const abut_contact *contacts_of(const char *method, double alarm, const body *a, const body *b, size_t *count)
{
    return detect(load(text("%s%s%s", pipeline(method, alarm, 0, "nullptr"), body_node(a, "A", "", ""),
                            body_node(b, "B", "", ""))),
                  count);
}

static bool is_solid(const body *shape)
{
    return shape->kind >= CAPSULE;
}

/* Whether SOFA's rules give the closest points of this pair a contact; a is the one with more corners. */
static bool rules_allow(int method, const body *a, const body *b)
{
    size_t blended[2];
    hull_distance(a, b, blended);
    const bool inside = blended[0] == a->count && blended[1] == b->count;
    if (method == DISCRETE || is_solid(a) || is_solid(b) || a->count == 1)
        return true;
    if (a->count == 2)
        return inside || (b->count == 1 && (method == NEW_PROXIMITY || (method == MIN_PROXIMITY && b->radius == 0)));
    return method == NEW_PROXIMITY || (b->count == 1 && inside);
}

static void try_pose(int method, const body *a, const body *b, double size)
{
    const double alarm = method == DISCRETE ? 0 : 0.7 * size, tolerance = 1e-9 * size, wanted = signed_gap(a, b);
    const bool surfaces = a->count + b->count >= 5 && !is_solid(a) && !is_solid(b);
    if (surfaces && wanted < 0 && method != DISCRETE)
        return; /* the proximity methods know no sign */
    size_t count = 0;
    const abut_contact *contacts = contacts_of(methods[method], alarm, a, b, &count);
    const bool allowed = a->count >= b->count ? rules_allow(method, a, b) : rules_allow(method, b, a);
    expect((count > 0) == (allowed && wanted < alarm));
    const double least = check_contacts(contacts, count, a, b, tolerance);
    if (count > 0)
        expect_near(least, surfaces && a->count + b->count == 5 ? fmax(wanted, 0) : wanted, tolerance);
}

LOOP_TEST(each_cell_agrees_with_the_reference_at_any_scale, METHODS *BODY_KINDS)
{
    static const double sizes[] = {1, 1e-6, 1e3};
    seed((uint64_t)_i);
    for (body_kind other = POINT; other < BODY_KINDS; other++)
        for (size_t trial = 0; trial < TRIALS; trial++) {
            const double size = sizes[trial % 3];
            const abut_vec3 centre = random_vector(20 * size), direction = random_direction();
            const body a = random_body((body_kind)(_i / METHODS), centre, size);
            const body b = random_body(other, abut_madd(centre, uniform(0, 1.5 * size), direction), size);
            try_pose(_i % METHODS, &a, &b, size);
        }
}
END_TEST

LOOP_TEST(awkward_poses_have_a_right_gap_and_a_unit_normal, METHODS *BODY_KINDS)
{
    const int method = _i % METHODS;
    seed(100 + (uint64_t)_i);
    for (body_kind other = POINT; other < BODY_KINDS; other++)
        for (size_t trial = 0; trial < TRIALS; trial++) {
            const body a = awkward_body((body_kind)(_i / METHODS)), b = awkward_body(other);
            size_t count = 0;
            const abut_contact *contacts = contacts_of(methods[method], 0.6, &a, &b, &count);
            const double least = check_contacts(contacts, count, &a, &b, 1e-9), wanted = signed_gap(&a, &b);
            expect(least >= wanted - 1e-9);
            if ((is_solid(&a) || is_solid(&b) || a.count + b.count == 2) &&
                wanted < (method == DISCRETE ? -1e-9 : 0.59))
                expect_near(least, wanted, 1e-9);
        }
}
END_TEST

static const abut_quat upright = {0, 0, 0, 1};

static body slab(void)
{
    return framed_body(BOX, abut_vec(0, 0, -1), upright, abut_vec(5, 5, 1), 0);
}

static body sheet(void)
{
    return simplex_body(TRIANGLE, 0, 3, (const abut_vec3[]){{-9, -9, 0}, {9, -9, 0}, {0, 9, 0}});
}

LOOP_TEST(resting_solids_get_whole_manifolds, METHODS)
{
    const abut_quat eighth = abut_quat_from_rotvec(abut_vec(0, 0, ABUT_PI / 4)),
                    on_edge = abut_quat_from_rotvec(abut_vec(ABUT_PI / 4, 0, 0));
    const abut_vec3 cube = {1, 1, 1};
    const struct {
        body below, above;
        size_t points;
    } cases[] = {
        {slab(), framed_body(BOX, abut_vec(0, 0, 0.99), eighth, cube, 0), 4},
        {sheet(), framed_body(BOX, abut_vec(0, 0, 0.99), eighth, cube, 0), 4},
        {slab(), framed_body(BOX, abut_vec(0, 0, sqrt(2) - 0.01), on_edge, cube, 0), 2},
        {framed_body(BOX, abut_vec(0, 0, -1), upright, cube, 0),
         framed_body(BOX, abut_vec(0, 0, 0.99), upright, cube, 0), 4},
        {framed_body(BOX, abut_vec(0, 0, -1), upright, cube, 0),
         framed_body(BOX, abut_vec(0, 0, 0.99), eighth, cube, 0), 8},
        {slab(), framed_body(RIGID_CAPSULE, abut_vec(0, 0, 0.49), eighth, abut_vec(0, 1, 0), 0.5), 2},
        {sheet(), simplex_body(CAPSULE, 0.5, 2, (const abut_vec3[]){{-1, 0, 0.49}, {1, 0, 0.49}}), 2},
        {slab(), simplex_body(CAPSULE, 0.5, 2, (const abut_vec3[]){{-9, 0, 0.49}, {9, 0, 0.49}}), 2},
        {simplex_body(CAPSULE, 0.5, 2, (const abut_vec3[]){{0, 0, -0.5}, {3, 0, -0.5}}),
         simplex_body(CAPSULE, 0.5, 2, (const abut_vec3[]){{-1, 0, 0.49}, {1, 0, 0.49}}), 2},
    };
    for (size_t k = 0; k < ABUT_COUNT(cases); k++) {
        size_t count = 0;
        const abut_contact *contacts = contacts_of(methods[_i], 0.05, &cases[k].below, &cases[k].above, &count);
        ck_assert_uint_eq(count, cases[k].points);
        check_contacts(contacts, count, &cases[k].below, &cases[k].above, 1e-12);
        for (size_t c = 0; c < count; c++) {
            expect_near(contacts[c].gap, -0.01, 1e-12);
            expect_near(fabs(contacts[c].normal.z), 1, 1e-12);
            expect(c == 0 || contacts[c].feature != contacts[c - 1].feature);
        }
    }
}
END_TEST

/* Each axis in turn has no thickness, and the plate leans on a slab, or on the edge of another plate. */
LOOP_TEST(a_plate_on_its_edge_has_two_contacts, 3 * 2)
{
    static const abut_vec3 plates[] = {{0, 1, 0.5}, {0.5, 0, 1}, {1, 0.5, 0}};
    const abut_quat cycle = abut_quat_from_rotvec(abut_scale(-2 * ABUT_PI / 3 * (_i % 3) / sqrt(3), abut_vec(1, 1, 1)));
    const body below = _i < 3 ? slab() : framed_body(BOX, abut_vec(0, 0, -1), upright, abut_vec(0, 2, 1), 0);
    for (int degrees = 0; degrees <= (_i < 3 ? 60 : 0); degrees += 30) {
        const double lean = degrees * ABUT_PI / 180;
        const body plate =
            framed_body(BOX, abut_vec(0, 0, 0.5 * cos(lean) + 0.01),
                        abut_quat_mul(abut_quat_from_rotvec(abut_vec(0, lean, 0)), cycle), plates[_i % 3], 0);
        size_t count = 0;
        const abut_contact *contacts = contacts_of(methods[2], 0.05, &below, &plate, &count);
        ck_assert_uint_eq(count, 2);
        expect_near(check_contacts(contacts, count, &below, &plate, 1e-12), 0.01, 1e-12);
        expect_near(abut_distance(contacts[0].on_a, contacts[1].on_a), 2, 1e-12);
    }
}
END_TEST

TEST(a_cylinder_meets_a_slab_with_its_rim_side_or_cap)
{
    const body below = slab();
    for (int degrees = 0; degrees <= 90; degrees += 15) {
        const double tilt = degrees * ABUT_PI / 180, lowest = sin(tilt) + 0.5 * cos(tilt);
        for (int sunk = 0; sunk < 2; sunk++) {
            size_t count = 0;
            const char *above = frame("B", abut_vec(0, 0, lowest + (sunk ? -0.01 : 0.01)),
                                      abut_quat_from_rotvec(abut_vec(tilt, 0, 0)), "<CylinderCollisionModel/>");
            const abut_contact *contacts = detect(
                load(text("%s%s%s", pipeline(methods[2], 0.02, 0, "nullptr"), body_node(&below, "A", "", ""), above)),
                &count);
            double least = INFINITY;
            for (size_t c = 0; c < count; c++)
                least = fmin(least, contacts[c].gap);
            expect_near(least, sunk ? -0.01 : 0.01, 1e-8);
            expect(count >= (degrees == 0 ? 2 : degrees == 90 ? 8 : 1));
        }
    }
}
END_TEST

#define SURFACE(more) "<TriangleCollisionModel " more "/><LineCollisionModel " more "/><PointCollisionModel " more "/>"
#define FAN \
    "<Node name='Floor'><MechanicalObject position='0 0 0 -9 -9 0 9 -9 0 9 9 0 -9 9 0'/><MeshTopology triangles='0 1 " \
    "2 0 2 3 0 3 4 0 4 1'/>" SURFACE(FIXED) "</Node>"

TEST(the_seams_of_a_flat_mesh_do_not_show)
{
    for (int trial = 0; trial < 200; trial++) {
        const abut_vec3 at = random_vector(1.5);
        const abut_quat turn = abut_quat_mul(abut_quat_from_rotvec(abut_vec(0, 0, uniform(0, 6))),
                                             abut_quat_from_rotvec(random_vector(0.01)));
        const char *solid = frame("A", abut_vec(at.x, at.y, 1 + at.z / 50), turn,
                                  trial % 2 ? "<OBBCollisionModel/>" : "<CapsuleCollisionModel radii='1'/>");
        size_t count = 0;
        const abut_contact *contacts =
            detect(load(text("%s" FAN "%s", pipeline(methods[2], 0.2, 0, "nullptr"), solid)), &count);
        expect(count >= 2);
        for (size_t c = 0; c < count; c++)
            expect_near(fabs(contacts[c].normal.z), 1, 1e-9);
    }
}
END_TEST

/* Level or not, a box has its four corners on a flat mesh, and no point where it crosses a seam. */
LOOP_TEST(a_box_on_a_flat_mesh_touches_at_its_corners_alone, 3)
{
    const char *floors[] = {
        FAN,
        "<Node name='Floor'><RegularGridTopology n='13 11 1' min='-5 -5 0' max='5 5 0'/><MechanicalObject/>" SURFACE(
            FIXED) "</Node>",
        particles("Floor", "-9 -9 0  9 -9 0  9 9 0  -9 9 0", "<MeshTopology quads='0 1 2 3'/>" SURFACE(FIXED))};
    for (int trial = 0; trial < 100; trial++) {
        const abut_quat turn = abut_quat_mul(abut_quat_from_rotvec(abut_vec(0, 0, uniform(0, 6))),
                                             abut_quat_from_rotvec(random_vector(trial % 2 ? 0.01 : 0)));
        const abut_vec3 centre = abut_vec(uniform(-1, 1), uniform(-1, 1), 1.05);
        size_t count = 0;
        const abut_contact *contacts = detect(load(text("%s%s%s", pipeline(methods[1], 0.2, 0, "nullptr"), floors[_i],
                                                        frame("A", centre, turn, "<OBBCollisionModel/>"))),
                                              &count);
        expect(count >= 4);
        for (const abut_contact *c = contacts; c < contacts + count; c++)
            expect_near(abut_distance(c->a->state->rigid ? c->on_a : c->on_b, centre), sqrt(3), 1e-9);
    }
}
END_TEST

TEST(a_mesh_on_a_slab_has_the_slabs_normal)
{
    for (int trial = 0; trial < 200; trial++) {
        const char *mesh =
            text("<Node name='A'><MechanicalObject position='1 0 0  0 1 0  -1 0 0  0 -1 0  0 0 0.3  0 0 -0.3' "
                 "rotation='%s' translation='0 0 0.35'/><MeshTopology triangles='0 1 4 1 2 4 2 3 4 3 0 4 1 0 5 2 1 5 3 "
                 "2 5 0 3 5'/>" SURFACE("") "</Node>",
                 vector_text(random_vector(10)));
        size_t count = 0;
        const abut_contact *contacts =
            detect(load(text("%s" SLAB "%s", pipeline(methods[1], 0.5, 0, "nullptr"), mesh)), &count);
        expect(count > 0);
        for (size_t c = 0; c < count; c++)
            expect_near(fabs(contacts[c].normal.z), 1, 1e-9);
    }
}
END_TEST

TEST(a_capsule_deep_in_a_cylinder_has_its_point_on_the_surface)
{
    for (int trial = 0; trial < 100; trial++) {
        const abut_vec3 off = abut_scale(trial % 2, random_vector(0.05));
        const char *nodes =
            text("%s%s", frame("A", abut_zero(), abut_quat_identity(), "<CylinderCollisionModel defaultHeight='9'/>"),
                 frame("B", off, abut_quat_from_rotvec(abut_scale(trial % 3, random_vector(0.1))),
                       "<CapsuleCollisionModel radii='0.1'/>"));
        size_t count = 0;
        const abut_contact *contacts =
            detect(load(text("%s%s", pipeline(methods[2], 0.1, 0, "nullptr"), nodes)), &count);
        expect(count > 0);
        for (const abut_contact *c = contacts; c < contacts + count; c++) {
            const abut_vec3 on = c->a->radius ? c->on_b : c->on_a;
            expect_near(hypot(on.x, on.z), 0.5, 1e-3);
        }
    }
}
END_TEST

static size_t count_contacts(const char *method, double alarm, const char *nodes)
{
    size_t count = 0;
    detect(load(text("%s%s", pipeline(method, alarm, 0, "nullptr"), nodes)), &count);
    return count;
}

TEST(local_min_distance_keeps_only_local_minima)
{
    const char *above = text(FAN "%s", particles("P", "0.05 0.02 0.1", "<PointCollisionModel/>"));
    const char *below = text(FAN "%s", particles("P", "0.05 0.02 -0.1", "<PointCollisionModel/>"));
    expect(count_contacts("LocalMinDistance filterIntersection='0'", 0.3, above) ==
           4); /* a face, two lines, the centre */
    expect(count_contacts("LocalMinDistance", 0.3, above) == 1);
    expect(count_contacts("LocalMinDistance angleCone='0.3'", 0.3, above) == 2); /* the nearer line leans by 0.21 */
    expect(count_contacts("LocalMinDistance", 0.3, below) == 0);
}
END_TEST

TEST(min_proximity_turns_cells_off_and_can_use_face_normals)
{
    const char *nodes = text(FAN "%s", particles("P", "0.05 0.02 -0.1", "<PointCollisionModel/>"));
    expect(count_contacts("MinProximityIntersection", 0.3, nodes) == 6);
    size_t count = 0;
    const char *method = "MinProximityIntersection useLinePoint='0' usePointPoint='0' useSurfaceNormals='1'";
    const abut_contact *contacts = detect(load(text("%s%s", pipeline(method, 0.3, 0, "nullptr"), nodes)), &count);
    expect(count == 1);
    expect_near(contacts->gap, -0.1, 1e-15);
}
END_TEST

TEST(a_shared_side_is_met_once)
{
    const char *roof = particles("Roof", "0 -1 1  0 1 1  -1 0 0  1 0 0",
                                 "<MeshTopology triangles='0 1 2 1 0 3'/><TriangleCollisionModel/>");
    expect(count_contacts(methods[2], 0.3,
                          text("%s%s", roof, particles("P", "0 0 1.3", "<SphereCollisionModel radius='0.2'/>"))) == 1);
}
END_TEST

TEST(a_mesh_touches_itself_but_not_its_neighbours)
{
    const char *hairpin = "0 0 0  1 0 0  2 0 0  2 0.1 0  1 0.1 0  0 0.1 0";
    const char *const models[] = {"<PointCollisionModel selfCollision='1'/>", "<PointCollisionModel/>",
                                  "<CapsuleCollisionModel defaultRadius='0' selfCollision='1'/>"};
    const size_t wanted[] = {2, 0, 6};
    for (size_t k = 0; k < ABUT_COUNT(models); k++) {
        const char *node = particles("A", hairpin, text("<MeshTopology edges='0 1 1 2 2 3 3 4 4 5'/>%s", models[k]));
        ck_assert_uint_eq(count_contacts(methods[1], 0.15, node), wanted[k]);
    }
}
END_TEST

static const struct {
    const char *a, *b;
    size_t count;
} filters[] = {
    {"", "", 0},
    {"proximity='0.06'", "contactDistance='0.06'", 1},
    {"proximity='0.2' group='1 2'", "group='0 3'", 1},
    {"proximity='0.2' group='0 2'", "group='0 3'", 0},
    {"proximity='0.2' active='0'", "", 0},
    {"proximity='0.2' simulated='0' moving='0'", "", 1},
    {"proximity='0.2' simulated='0'", "simulated='0'", 0},
};

LOOP_TEST(a_models_settings_decide_what_is_tested, ABUT_COUNT(filters))
{
    const char *nodes = text("%s%s", particles("A", "0 0 0", text("<SphereCollisionModel %s/>", filters[_i].a)),
                             particles("B", "2.2 0 0", text("<SphereCollisionModel %s/>", filters[_i].b)));
    expect(count_contacts(methods[2], 0.1, nodes) == filters[_i].count);
}
END_TEST
