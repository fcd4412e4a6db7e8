/* Seeded ordinary scenes with nothing tuned, held to what mechanics demands. Sizes, shapes, floors and steps vary. */
#include "untuned.h"

enum { FLOOR_KINDS = 6, SHAPE_KINDS = 9, CUTS = 15 };

static double spread_between(double low, double high)
{
    return exp(uniform(log(low), log(high)));
}

static const char *mesh_floor(const double *cuts, int count)
{
    const char *points = "", *triangles = "";
    for (int j = 0; j < count; j++) {
        const char *row = "", *faces = "";
        for (int i = 0; i < count; i++) {
            const int k = j * count + i;
            row = text("%s %.17g %.17g 0", row, cuts[i], cuts[j]);
            if (i + 1 < count && j + 1 < count)
                faces = text("%s %d %d %d %d %d %d", faces, k, k + 1, k + count + 1, k, k + count + 1, k + count);
        }
        points = text("%s%s", points, row);
        triangles = text("%s%s", triangles, faces);
    }
    return particles("Floor", points,
                     text("<MeshTopology triangles='%s'/><TriangleCollisionModel " FIXED "/>", triangles));
}

/* Flat at z = 0. Near the origin, tiles and fine cells are about as wide as the body. */
static const char *any_floor(int kind, double size)
{
    const double reach = 60 + 20 * size, cell = size * uniform(0.4, 1.5), shift = uniform(0, 1);
    double cuts[CUTS];
    for (int k = 0; k < CUTS; k++)
        cuts[k] = k == 0 ? -reach : k == CUTS - 1 ? reach : cell * (k - CUTS / 2.0 + shift);
    const char *tiles = "";
    switch (kind) {
    case 0:
        return FLOOR("");
    case 1:
        return fixed_box("Floor", abut_vec(0, 0, -size), abut_vec(reach, reach, size));
    case 2:
        return fixed_box("Floor", abut_vec(0, 0, -size / 50), abut_vec(reach, reach, size / 50));
    case 3:
        for (int k = 1; k < CUTS; k++)
            tiles = text("%s%s", tiles,
                         fixed_box(text("Tile%d", k), abut_vec((cuts[k - 1] + cuts[k]) / 2, 0, -size),
                                   abut_vec((cuts[k] - cuts[k - 1]) / 2, reach, size)));
        return tiles;
    case 4:
        return mesh_floor((const double[]){-reach, reach}, 2);
    default:
        return mesh_floor(cuts, CUTS);
    }
}

/* It fits in a ball of radius `size`. */
static const char *any_shape(int kind, double size)
{
    const double a = size * uniform(0.2, 0.5), b = size * uniform(0.2, 0.5), c = size * uniform(0.2, 0.5);
    const char *points = "";
    switch (kind) {
    case 0:
        return sphere(a);
    case 1:
        return box_of(a, b, c);
    case 2:
        return box_of(a, b, 0.06 * c);
    case 3:
        return box_of(0.06 * a, b, 0.06 * c);
    case 4:
        return text("<CapsuleCollisionModel radii='%g' heights='%g'/>", a / 2, b);
    case 5:
        return text("<CylinderCollisionModel radii='%g' heights='%g'/>", a, b);
    case 6:
        return text("<EllipsoidCollisionModel radii='%g %g %g'/>", a, b, c);
    case 7:
        for (int k = 0; k < 8; k++)
            points = text("%s %s", points, vector_text(abut_times(abut_vec(a, b, c), random_direction())));
        return abut_type_find(context_with(1), "ConvexCollisionModel")
                   ? text("<ConvexCollisionModel points='%s'/>", points)
                   : box_of(a, b, c);
    default:
        for (int k = 0; k < 8; k++)
            points = text("%s %g %g %g", points, k / 4 ? a : -a, k / 2 % 2 ? b : -b, k % 2 ? c : -c);
        return particles("Skin", points,
                         "<MeshTopology triangles='0 1 3 0 3 2 4 6 7 4 7 5 0 4 5 0 5 1 2 3 7 2 7 6 0 2 6 0 6 4 1 5 7 1 "
                         "7 3'/><TriangleCollisionModel/><RigidMapping/>");
    }
}

LOOP_TEST(any_shape_of_any_size_lands_on_any_floor_and_gains_no_energy, (size_t)SHAPE_KINDS *FLOOR_KINDS)
{
    seed((uint64_t)_i);
    const double size = spread_between(0.001, 100), fall = spread_between(0.01, 3), dt = _i % 2 ? STEP : 0.01;
    const char *shape = any_shape(_i % SHAPE_KINDS, size), *floor = any_floor(_i / SHAPE_KINDS, size);
    abut_scene *scene =
        load_stepping(dt, abut_vec(0, 0, -G),
                      text(UNTUNED "%s%s", floor,
                           frame("A", abut_vec(0, 0, size + fall), random_turn(), text("<ShapeMass/>%s", shape))));
    const abut_state *body = state_of(scene, "A");
    const double first = mechanical_energy(body);
    double least_energy = first, least_gap = INFINITY;
    while (abut_scene_time(scene) < 0.5 + sqrt(2 * (size + fall) / G)) {
        run(scene, 1);
        least_gap = fmin(least_gap, lowest_point(scene, "A"));
        expect(mechanical_energy(body) < least_energy + 1e-3 * first);
        least_energy = fmin(least_energy, mechanical_energy(body));
    }
    expect_near(least_gap, 0, 0.005 * size);
    ck_assert_str_eq(messages(), "");
}
END_TEST

LOOP_TEST(a_stack_of_any_size_and_densities_stands_on_any_floor, (size_t)2 * FLOOR_KINDS)
{
    seed((uint64_t)_i);
    const double size = spread_between(0.001, 100), ratio = spread_between(1, 1e4), half = size * uniform(0.2, 0.5);
    const int count = (int)spread_between(2, 20);
    const char *boxes = any_floor(_i % FLOOR_KINDS, size);
    for (int k = 0; k < count; k++)
        boxes = text("%s%s", boxes,
                     solid(text("B%d", k), abut_vec(0, 0, half * (2 * k + 1)), abut_zero(), abut_zero(),
                           pow(ratio, k / (count - 1.0)), box_of(size / 2, size / 2, half)));
    abut_scene *scene = load_untuned(text(UNTUNED "%s", boxes));
    run(scene, 120);
    expect_vector(state_of(scene, text("B%d", count - 1))->x[0], abut_vec(0, 0, half * (2 * count - 1)),
                  1e-3 * half * count);
}
END_TEST

/* The heaps are too large for Newton's method, and the later ones for close following. */
LOOP_TEST(a_heap_stays_out_of_a_mesh_floor_and_gains_no_energy, 3)
{
    seed((uint64_t)_i);
    const int side = 3 + _i, count = 4 * side * side;
    const double size = pow(10, _i - 2);
    const char *positions = "";
    for (int k = 0; k < count; k++) {
        const abut_quat q = random_turn();
        const int row = k / side, layer = row / side;
        positions =
            text("%s %s %.17g %.17g %.17g %.17g", positions,
                 vector_text(abut_scale(1.8 * size, abut_vec(k % side, row % side, 2 + layer))), q.x, q.y, q.z, q.w);
    }
    abut_scene *scene =
        load_untuned(text(UNTUNED "%s<Node name='Heap'><MechanicalObject template='Rigid3d' position='%s'/>"
                                  "<OBBCollisionModel defaultExtent='%g' selfCollision='1'/><ShapeMass/></Node>",
                          any_floor(5, 3 * size), positions, size / 2));
    const abut_state *heap = state_of(scene, "Heap");
    const double first = mechanical_energy(heap);
    while (abut_scene_time(scene) < 2.5 * sqrt(size)) {
        const double before = mechanical_energy(heap);
        run(scene, 1);
        expect(mechanical_energy(heap) < before + 1e-3 * first);
        expect(lowest_point(scene, "Heap") > -0.05 * size);
    }
    expect(mechanical_energy(heap) < 0.4 * first);
}
END_TEST

LOOP_TEST(grains_of_any_size_fall_in_a_column_and_do_not_sink, (size_t)2 * FLOOR_KINDS)
{
    seed((uint64_t)_i);
    const double r = spread_between(0.00025, 0.5), fall = r * spread_between(1, 30);
    abut_scene *scene = load_with(
        DOWN, text("%s%s<Node name='A'><MechanicalObject template='Rigid3d' position='0 0 %g 0 0 0 1  0 0 %g 0 0 0 1'/>"
                   "%s<ShapeMass density='%g'/></Node>",
                   granular(_i % 2 ? "HertzMindlin" : "LinearViscoelastic", "restitution=0.3", ""),
                   any_floor(_i / 2, 2 * r), fall + r, fall + 3.1 * r, sphere(r), spread_between(500, 8000)));
    const abut_vec3 *x = state_of(scene, "A")->x;
    while (abut_scene_time(scene) < 4 * sqrt(2 * (fall + r) / G)) {
        run(scene, 1);
        expect(fmin(x[0].z, x[1].z) > 0.9 * r && abut_distance(x[0], x[1]) > 1.9 * r);
    }
    expect_near(fmin(x[0].z, x[1].z), r, 0.1 * r);
}
END_TEST
