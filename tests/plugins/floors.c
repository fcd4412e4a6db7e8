/* A flat floor is flat however it is made, and real steps, walls and ledges stay. */
#include "grounds.h"

enum { TILES, SEPARATE_TILES, HULLS, SOUP, JUNCTIONS, SHEETS, MIXED, GROUNDS, SIDE = 6, POSES = 40 };

static const abut_vec3 down = {0, 0, -1};
static const abut_quat upright = {0, 0, 0, 1};

static abut_vec3 middle_of(int tile, double cell)
{
    const int row = tile / SIDE;
    return abut_vec(cell * (tile % SIDE - (SIDE - 1) / 2.0), cell * (row - (SIDE - 1) / 2.0), 0);
}

/* Its top is at the height of `top`. */
static const char *block(const char *name, abut_vec3 top, abut_vec3 half, bool as_hull)
{
    const char *corners = "";
    for (uint32_t k = 0; k < 8; k++)
        corners = text("%s %s", corners,
                       vector_text(abut_times(half, abut_vec(k & 1U ? 1 : -1, k & 2U ? 1 : -1, k & 4U ? 1 : -1))));
    return frame(name, abut_madd(top, half.z, down), upright,
                 as_hull ? text("<ConvexCollisionModel points='%s' " FIXED "/>", corners)
                         : text("<OBBCollisionModel extents='%s' " FIXED "/>", vector_text(half)));
}

/* A square of 2 * cells each way. If `loose`, each triangle has points of its own. */
static void add_square(abut_surface *mesh, abut_vec3 middle, double width, uint32_t cells, bool loose)
{
    const abut_surface square = grid_surface(cells, width / 2 / cells, 0);
    const uint32_t first = (uint32_t)mesh->points.count;
    for (size_t k = 0; k < (loose ? square.triangles.count : square.points.count); k++)
        ABUT_PUSH(mesh->points, abut_add(middle, square.points.at[loose ? square.triangles.at[k] : k]));
    for (uint32_t k = 0; k < square.triangles.count; k++)
        ABUT_PUSH(mesh->triangles, first + (loose ? k : square.triangles.at[k]));
}

static const char *floor_text(int ground, double cell)
{
    const abut_vec3 half = {cell / 2, cell / 2, cell};
    const char *nodes = "", *frames = "";
    abut_surface whole = surface_with_room(4000, 4000);
    for (int tile = 0; tile < SIDE * SIDE; tile++) {
        const abut_vec3 middle = middle_of(tile, cell);
        const char *name = text("Tile%d", tile);
        const int make =
            ground == MIXED ? (const int[]){SEPARATE_TILES, HULLS, SHEETS}[(tile + tile / SIDE) % 3] : ground;
        abut_surface sheet = surface_with_room(9, 8);
        add_square(&sheet, middle, cell, 1, false);
        add_square(&whole, middle, cell, ground == JUNCTIONS ? 1 + (uint32_t)(tile + tile / SIDE) % 3 : 1,
                   ground == SOUP);
        frames = text("%s %s 0 0 0 1", frames, vector_text(abut_madd(middle, cell, down)));
        nodes = text("%s%s", nodes,
                     make == SHEETS ? text("<Node name='%s'>%s</Node>", name, mesh_text(&sheet, 1, FIXED))
                                    : block(name, middle, half, make == HULLS));
    }
    if (ground == SOUP || ground == JUNCTIONS)
        return text("<Node name='Floor'>%s</Node>", mesh_text(&whole, 1, FIXED));
    if (ground != TILES)
        return nodes;
    const char *extents = "";
    for (int tile = 0; tile < SIDE * SIDE; tile++)
        extents = text("%s %s", extents, vector_text(half));
    return text("<Node name='Floor'><MechanicalObject template='Rigid3d' position='%s'/><OBBCollisionModel "
                "extents='%s'/></Node>",
                frames, extents);
}

/* Half the poses put the lowest point beside a seam, nearer to it than it is deep. A concave body's depth is then known
 * only at the points of its contacts. */
LOOP_TEST(every_contact_with_a_floor_of_pieces_has_its_normal, GROUNDS *SPECIMEN_KINDS)
{
    seed((uint64_t)_i);
    const int ground = _i % GROUNDS;
    for (int trial = 0; trial < 2; trial++) {
        const double size = pow(10, uniform(-3, 2)), alarm = size * (trial ? 0.01 : 0.4);
        const specimen own = specimen_make((specimen_kind)(_i / GROUNDS), size);
        const bool convex = own.kind < A_HARMONIC;
        abut_scene *scene = load_on(floor_text(ground, 0.8 * size), own.model, alarm);
        for (int k = 0; k < POSES; k++) {
            const abut_quat yaw = abut_quat_from_rotvec(abut_vec(0, 0, k % 10 < 2 ? 0 : uniform(0, 6)));
            const abut_quat turn =
                k % 5 > 2 ? random_turn() : abut_quat_advance(yaw, random_vector(k % 5 == 2 ? 1e-4 : 0));
            const double gap =
                k % 3 ? -own.thickness * pow(10, uniform(-4, convex ? -1 : -3)) : uniform(0, 0.95 * alarm);
            const abut_vec3 lowest = specimen_support(&own, turn, down);
            abut_vec3 at = random_vector(0.5 * size);
            at.x = k % 2 ? uniform(-1, 1) * gap - lowest.x : at.x;
            at.z = gap - lowest.z;
            const outcome found = detect_at(scene, at, turn);
            expect_near(found.least, gap, own.error + (convex ? 0 : 1e-4 * size + fmax(-gap, 0)));
            expect(found.lean < (convex ? 1e-6 : 0.05));
        }
    }
}
END_TEST

static const char *const sliders[] = {"<SphereCollisionModel radius='0.5'/>",
                                      "<OBBCollisionModel defaultExtent='0.5'/>"};

/* The body lies on one block, and is 0.01 from touching the next. That is a step up, a wall, or flush beyond a crack.
 */
LOOP_TEST(steps_walls_and_cracks_keep_their_contacts, 6)
{
    const bool is_ball = _i % 2 == 0;
    const double rise = (const double[]){0.002, 2, 0}[_i / 2], crack = rise > 0 ? 0 : 0.05;
    const abut_vec3 half = {2, 2, 2};
    abut_scene *scene = load_on(text("%s%s", block("Near", abut_vec(-2 - crack, 0, 0), half, false),
                                     block("Far", abut_vec(2, 0, rise), half, false)),
                                sliders[_i % 2], 0.02);
    const double height = fmax(0.5 - rise, 0), aside = is_ball ? sqrt(0.51 * 0.51 - height * height) : 0.51;
    detect_at(scene, abut_vec(-aside, 0, 0.5), upright);
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    double least = INFINITY;
    for (const abut_contact *own = contacts; own < contacts + count; own++)
        least = fabs(own->normal.x) > 0.1 ? fmin(least, own->gap) : least;
    expect_near(least, 0.01, 1e-9);
}
END_TEST

/* A ball hangs over the edge of two blocks, beside their seam. */
TEST(a_ledge_of_two_blocks_is_one_edge)
{
    const abut_vec3 half = {1, 1, 1}, normal = {0, 0.6, 0.8};
    abut_scene *scene = load_on(
        text("%s%s", block("Left", abut_vec(-1, -1, 0), half, false), block("Right", abut_vec(1, -1, 0), half, false)),
        sliders[0], 0.1);
    const outcome found = detect_at(scene, abut_madd(abut_vec(-0.1, 0, 0), 0.499, normal), upright);
    expect(found.count == 1);
    expect_near(found.least, -0.001, 1e-12);
    expect_vector(found.normal, normal, 1e-12);
}
END_TEST

LOOP_TEST(polygons_side_by_side_are_one_floor, 2)
{
    const char *square = "<PolygonCollisionModel points='-0.5 -0.5 0.5 -0.5 0.5 0.5 -0.5 0.5'/>";
    abut_scene *scene = load(text(
        "%s<Node name='Floor'><MechanicalObject template='Rigid2d' position='-1 -0.5 0  0 -0.5 0  1 -0.5 0'/>%s</Node>"
        "<Node name='Body'><MechanicalObject template='Rigid2d'/><ShapeMass/>%s</Node>",
        pipeline("ExactIntersection", 0.1, 0, "nullptr"), square,
        _i ? square : "<CircleCollisionModel radius='0.5'/>"));
    seed((uint64_t)_i);
    for (int k = 0; k < 200; k++) {
        const double gap = uniform(-0.01, 0.01), x = k % 2 ? uniform(-0.7, 0.7) : uniform(-1, 1) * gap + (_i ? 0 : 0.5);
        put_frame(scene, "Body", abut_vec(x, 0.5 + gap, 0), upright);
        size_t count = 0;
        const abut_contact *contacts = detect(scene, &count);
        double least = INFINITY;
        for (const abut_contact *own = contacts; own < contacts + count; own++) {
            expect_near(own->normal.x, 0, 1e-6);
            least = fmin(least, own->gap);
        }
        expect_near(least, gap, 1e-9);
    }
}
END_TEST

/* With no friction nothing may change its velocity. */
LOOP_TEST(a_block_and_a_ball_slide_over_every_floor, 2 * GROUNDS)
{
    abut_scene *scene =
        load_with(DOWN, text("<include href='pipelines/rigid.xml' responseParams='mu=0'/>%s%s", floor_text(_i / 2, 1),
                             frame("Body", abut_vec(-2, -0.3, 0.5), upright, text("<ShapeMass/>%s", sliders[_i % 2]))));
    const abut_vec3 velocity = {4, 1, 0};
    abut_state *body = state_of(scene, "Body");
    *body->v = velocity;
    for (int step = 0; step < 100; step++) {
        run(scene, 1);
        expect_vector(*body->v, velocity, step < 10 ? 0.05 : 0.01);
    }
}
END_TEST
