/* Under ExactIntersection a mesh acts as the surface that it describes, however that is cut into triangles. */
#include "tests/support.h"

#define RIGID "<include href='pipelines/rigid.xml'/>"
#define MASS "<UniformMass vertexMass='1 1 0.15 0 0 0 0.15 0 0 0 0.15'/>"
#define TRIANGLES(more) "<TriangleCollisionModel " more "/>"
#define ALL_PARTS(more) TRIANGLES(more) "<LineCollisionModel " more "/><PointCollisionModel " more "/>"
#define GRID(models) \
    "<Node name='Floor'><RegularGridTopology n='33 21 1' min='-4 -4 0' max='4 4 0'/><MechanicalObject/>" models \
    "</Node>"
#define CUBE_MESH(models) \
    "<Node name='Skin'><MechanicalObject position='-.5 -.5 -.5  .5 -.5 -.5  .5 .5 -.5  -.5 .5 -.5  -.5 -.5 .5  .5 " \
    "-.5 " \
    ".5  .5 .5 .5  -.5 .5 .5'/><MeshTopology triangles='0 2 1 0 3 2 4 5 6 4 6 7 0 1 5 0 5 4 1 2 6 1 6 5 2 3 7 2 7 6 " \
    "3 0 " \
    "4 3 4 7'/>" models "<RigidMapping/></Node>"
#define BOX "<OBBCollisionModel defaultExtent='0.5'/>"

static const char *const floors[] = {GRID(TRIANGLES(FIXED)), GRID(ALL_PARTS(FIXED))};

/* Each is 0.5 from its centre to the floor, and is shown with the solid that it should act as. */
static const char *const shapes[][2] = {
    {"<SphereCollisionModel radius='0.5'/>"},
    {BOX},
    {"<CapsuleCollisionModel defaultHeight='1'/>"},
    {"<CylinderCollisionModel defaultHeight='1'/>"},
    {"<CylinderCollisionModel defaultHeight='1' defaultLocalAxis='0 0 1'/>"},
    {CUBE_MESH(TRIANGLES("")), BOX},
    {CUBE_MESH(ALL_PARTS("")), BOX},
};

static const char *thrown(const char *name, abut_vec3 at, double twist, abut_vec3 velocity, const char *shape)
{
    return text("<Node name='%s'><MechanicalObject template='Rigid3d' position='%s 0 0 %.17g %.17g' velocity='%s 0 0 "
                "0'/>" MASS "%s</Node>",
                name, vector_text(at), sin(twist / 2), cos(twist / 2), vector_text(velocity), shape);
}

/* Along a seam and through its vertices, and then across at an angle. */
LOOP_TEST(a_body_slides_and_rolls_over_triangles_as_over_a_slab, 4 * ABUT_COUNT(shapes))
{
    const char *const *shape = shapes[_i / 4];
    /* The solver takes the sixteen points of a standing cylinder in fours, so its friction depends on their order. */
    const double twist = _i % 2 ? 0.3 : 0, astray = strstr(shape[0], "LocalAxis") ? 1e-2 : 1e-3;
    const abut_vec3 start = abut_vec(-3, 0, 0.5), velocity = abut_vec(4 * cos(twist), 4 * sin(twist), 0);
    abut_scene *mesh =
        load_with(DOWN, text(RIGID "%s%s", floors[_i / 2 % 2], thrown("A", start, twist, velocity, shape[0])));
    abut_scene *slab =
        load_with(DOWN, text(RIGID SLAB "%s", thrown("A", start, twist, velocity, shape[shape[1] != NULL])));
    for (int step = 0; step < 100; step++) {
        run(mesh, 1);
        run(slab, 1);
        expect_near(state_of(mesh, "A")->x->z, state_of(slab, "A")->x->z, 2e-5);
        expect_vector(*state_of(mesh, "A")->x, *state_of(slab, "A")->x, astray);
        if (step > 10)
            expect_near(force_on(mesh, "Floor").z, -G, 0.05);
    }
    expect(state_of(mesh, "A")->x->x > -1.6);
}
END_TEST

/* Over a face, a side and a vertex, beside them by less than the depth, and at random. */
LOOP_TEST(a_sunk_body_feels_the_same_penalty_wherever_it_rests, 2 * ABUT_COUNT(shapes))
{
    const abut_vec3 places[] = {{0.11, 0.07, 0}, {0, 0, 0}, {0.1, 0, 0}, {1e-3, -1e-3, 0}, {1e-8, 1e-12, 0}};
    double first = 0;
    seed((uint64_t)_i);
    for (size_t k = 0; k < 30; k++) {
        const abut_vec3 at = k < ABUT_COUNT(places) ? places[k] : random_vector(1);
        const char *body = thrown("A", abut_vec(at.x, at.y, 0.48), k < 10 ? 0 : uniform(0, 6), abut_zero(),
                                  text("<EulerExplicitSolver/>%s", shapes[_i / 2][0]));
        abut_scene *scene = load(
            text("%s%s%s", pipeline("ExactIntersection", 0.01, 0, "PenalityContactForceField"), floors[_i % 2], body));
        run(scene, 1);
        const abut_vec3 force = force_on(scene, "Floor");
        first = k == 0 ? force.z : first;
        expect(first < 0);
        expect_vector(force, abut_vec(0, 0, first), 1e-6 * fabs(first));
    }
}
END_TEST

TEST(a_ridge_is_met_once)
{
    const char *roof =
        particles("Roof", "0 -1 1  0 1 1  -1 0 0  1 0 0", "<MeshTopology triangles='0 1 2 1 0 3'/>" ALL_PARTS(""));
    for (int y = 0; y < 2; y++) {
        size_t count = 0;
        const abut_contact *contact = detect(load(text("%s%s%s", pipeline("ExactIntersection", 0.2, 0, "nullptr"), roof,
                                                       particles("P", text("0 %d 1.4", y), shapes[0][0]))),
                                             &count);
        ck_assert_uint_eq(count, 1);
        expect_near(contact->gap, -0.1, 1e-12);
    }
}
END_TEST

LOOP_TEST(cubes_of_triangles_stack, 4)
{
    const abut_vec3 offset = abut_vec(_i == 1 ? 0.15 : 0, _i == 1 ? 0.1 : 0, _i == 3 ? 1.1 : 1);
    const char *cubes = "";
    for (int k = 0; k < 3; k++)
        cubes = text("%s%s", cubes,
                     thrown(text("C%d", k), abut_madd(abut_vec(0, 0, 0.5), k, offset), _i >= 2 ? 0.5 * k : 0,
                            abut_zero(), CUBE_MESH(TRIANGLES(""))));
    abut_scene *scene = load_with(DOWN, text(RIGID "%s%s", floors[0], cubes));
    run(scene, 200);
    expect_vector(*state_of(scene, "C2")->x, abut_vec(2 * offset.x, 2 * offset.y, 2.5), 5e-3);
    expect_near(state_of(scene, "C2")->x->z, 2.5, 1e-3);
    expect_near(force_on(scene, "Floor").z, -3 * G, 0.05);
}
END_TEST

TEST(tumbling_cubes_of_triangles_come_to_rest_apart)
{
    const char *cubes = "";
    for (int k = 0; k < 6; k++) {
        const abut_vec3 at = abut_add(random_vector(0.3), abut_vec(0, 0, 1.2 + 1.9 * k));
        cubes = text("%s%s", cubes, frame(text("C%d", k), at, random_turn(), MASS CUBE_MESH(TRIANGLES(""))));
    }
    abut_scene *scene = load_with(DOWN, text(RIGID "<Node name='Floor'><RegularGridTopology n='21 21 1' min='-12 -12 "
                                                   "0' max='12 12 0'/><MechanicalObject/>" TRIANGLES(FIXED) "</Node>%s",
                                             cubes));
    run(scene, 600);
    for (int k = 0; k < 6; k++) {
        const abut_state *cube = state_of(scene, text("C%d", k));
        expect(cube->x->z > 0.495 && abut_length(*cube->v) < 0.01);
        for (int other = 0; other < k; other++)
            expect(abut_distance(*cube->x, *state_of(scene, text("C%d", other))->x) > 0.99);
    }
}
END_TEST

#define WIRE(pose, model) \
    "<Node name='Wire'><MechanicalObject " pose \
    "/><Node><MeshTopology position='-0.8 -0.5 0 0.9 -0.5 0 0 0.8 0' triangles='0 1 2'/><MechanicalObject " \
    "template='Vec3d'/><RigidMapping/><" model "CollisionModel/></Node></Node>"
#define RING \
    "<DistanceFieldCollisionModel function='hypot(hypot(x, y) - 0.6, z) - 0.3' box='-1 -1 -0.4 1 1 0.4' " \
    "spacing='0.07'/>"

/* At a corner of a wire or the rim of a sheet, no neighbour has the contact that an element leaves out. */
LOOP_TEST(a_corner_or_a_rim_that_is_deep_in_a_solid_overlaps_it, 4)
{
    static const char *const pairs[][2] = {
        {WIRE("template='Rigid3d' position='0 -0.75 0 0 0 0 1'", "Line"),
         "template='Rigid3d' position='0 0.6 0 0 0 0.382683432365 0.923879532511'/><OBBCollisionModel extents='0.5 0.5 "
         "0.5'/>"},
        {WIRE("template='Rigid3d'", "Line"), "template='Rigid3d' position='0 0.99 0 0 0 0 1'/>" RING},
        {WIRE("template='Rigid3d' position='0.1836 -0.0991 0.0692 0.3063 -0.6224 0.5223 -0.4961'", "Triangle"),
         "template='Rigid3d' position='0.3194 0.652 0.5259 -0.9498 0.1286 0.0863 0.2719'/>" RING},
        {WIRE("template='Rigid2d' position='0.0568 -0.1198 0.2997'", "Line"),
         "template='Rigid2d' position='-0.7084 -0.9257 0.9214'/><PolygonCollisionModel points='-0.6 -0.5 0.8 -0.5 0.8 "
         "0.1 0.1 0.1 0.1 0.7 -0.6 0.7'/>"}};
    size_t count = 0;
    const abut_contact *contacts = detect(
        load(text("%s%s<Node name='Solid'><MechanicalObject %s</Node>",
                  pipeline("ExactIntersection", 0.1, 0, "PenalityContactForceField"), pairs[_i][0], pairs[_i][1])),
        &count);
    double least = 0;
    for (size_t k = 0; k < count; k++)
        least = fmin(least, contacts[k].gap);
    expect(least < -0.05);
}
END_TEST
