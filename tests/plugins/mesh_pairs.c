/* Two meshes: their overlap has the right sign and depth, whatever their thickness, their winding and the reach. */
#include "grounds.h"

static const abut_quat upright = {0, 0, 0, 1};
static const abut_vec3 cube_half = {0.5, 0.5, 0.5};
static const double sizes[] = {1e-3, 1, 100}, alarms[] = {0.001, 0.45};

enum { SIZES = ABUT_COUNT(sizes), SETTINGS = SIZES * ABUT_COUNT(alarms) };

static const char *fixed_mesh(const abut_surface *mesh, double size)
{
    return text("<Node name='Fixed'>%s</Node>", mesh_text(mesh, size, FIXED));
}

/* The tubes cross at right angles, each with a ring of vertices or a side towards the other. */
LOOP_TEST(linked_rings_overlap_by_as_much_as_they_are_pulled, SETTINGS)
{
    const double size = sizes[_i % SIZES], tube = 0.2, sagitta = 0.012;
    const abut_surface ring = torus(tube, 16, 32);
    abut_scene *scene = load_on(fixed_mesh(&ring, size), skin_text(&ring, size), alarms[_i / SIZES] * size);
    seed((uint64_t)_i);
    for (int k = 0; k < 12; k++) {
        const double gap = k % 4 ? -uniform(0.02, 0.9 * tube) : uniform(0.02, 0.2);
        const abut_quat turn = abut_quat_mul(abut_quat_from_rotvec(abut_vec(ABUT_PI / 2, 0, 0)),
                                             abut_quat_from_rotvec(abut_vec(0, 0, uniform(0, 6))));
        const outcome found = detect_at(scene, abut_vec((2 - 2 * tube - gap) * size, 0, 0), turn);
        if (gap > alarms[_i / SIZES] + sagitta) {
            expect(found.count == 0);
            continue;
        }
        expect_near(found.least / size, gap, 1.5 * sagitta);
        expect(found.normal.x < -0.8);
    }
}
END_TEST

/* A cube stands on another, flush with its side or over its rim. */
LOOP_TEST(an_overlap_near_a_rim_does_not_depend_on_the_reach, SETTINGS)
{
    const double size = sizes[_i % SIZES];
    const abut_surface cube = box_surface(cube_half, 1);
    abut_scene *scene = load_on(fixed_mesh(&cube, size), skin_text(&cube, size), alarms[_i / SIZES] * size);
    seed((uint64_t)_i);
    for (int k = 0; k < 100; k++) {
        const double depth = 0.3 * pow(10, uniform(-3, 0));
        const abut_vec3 at = {k % 2 ? 0 : uniform(-0.5, 0.5), k % 4 < 2 ? 0 : uniform(-0.5, 0.5), 1 - depth};
        const outcome found =
            detect_at(scene, abut_scale(size, at), abut_quat_from_rotvec(abut_vec(0, 0, k % 3 ? 0 : uniform(0, 6))));
        expect_near(found.least / size, -depth, 1e-9);
        expect_vector(found.normal, abut_vec(0, 0, 1), 1e-9);
    }
}
END_TEST

/* Two boxes give the same gaps by separating axes. Near a corner a mesh has contacts with several faces,
 * and some are deeper than the shortest way out. */
LOOP_TEST(meshes_of_boxes_meet_as_the_boxes_do, SETTINGS)
{
    const double size = sizes[_i % SIZES], alarm = alarms[_i / SIZES] * size;
    const abut_vec3 halves[] = {{0.5, 0.4, 0.03}, {0.3, 0.5, _i % 2 ? 0.03 : 0.4}};
    const abut_surface meshes[] = {box_surface(halves[0], 1), box_surface(halves[1], 1)};
    abut_scene *scene = load_on(fixed_mesh(&meshes[0], size), skin_text(&meshes[1], size), alarm);
    abut_scene *boxes =
        load_pair(text("<OBBCollisionModel extents='%s'/>", vector_text(abut_scale(size, halves[0]))),
                  text("<OBBCollisionModel extents='%s'/>", vector_text(abut_scale(size, halves[1]))), 9 * size);
    int too_deep = 0;
    seed((uint64_t)_i);
    for (int k = 0; k < 300; k++) {
        const abut_quat turn = random_turn();
        abut_vec3 at = abut_scale(2 * size, random_direction());
        put_frame(boxes, "B", at, turn);
        const abut_contact far = nearest(boxes);
        at = abut_madd(at, (k % 2 ? uniform(0, 0.9 * alarm) : -0.025 * size * pow(10, uniform(-3, 0))) - far.gap,
                       far.normal);
        put_frame(boxes, "B", at, turn);
        const double wanted = nearest(boxes).gap / size, found = detect_at(scene, at, turn).least / size;
        if (wanted > 0)
            expect_near(found, wanted, 1e-6);
        else
            expect(found < 0 && found > -0.04);
        too_deep += wanted < 0 && found < 2 * wanted;
    }
    expect(too_deep <= 6);
}
END_TEST

static void reverse_triangles(const abut_surface *mesh, size_t stride)
{
    for (size_t k = 0; k < mesh->triangles.count && stride > 0; k += 3 * stride) {
        const uint32_t first = mesh->triangles.at[k];
        mesh->triangles.at[k] = mesh->triangles.at[k + 1];
        mesh->triangles.at[k + 1] = first;
    }
}

/* It is wound outwards, inwards, and both ways. */
LOOP_TEST(a_closed_mesh_contains_every_shape_however_it_is_wound, 3 * SPECIMEN_KINDS)
{
    seed((uint64_t)_i);
    const double size = pow(10, uniform(-3, 2));
    const abut_surface room = box_surface(abut_vec(2, 2, 2), 1 + (uint32_t)_i % 2);
    reverse_triangles(&room, (size_t)_i % 3);
    const specimen own = specimen_make((specimen_kind)(_i / 3), size);
    abut_scene *scene = load_on(fixed_mesh(&room, size), own.model, 0.1 * size);
    for (int k = 0; k < 12; k++) {
        const abut_quat turn = random_turn();
        const abut_vec3 outwards = abut_vec_from((uint32_t)k % 3, k % 2 ? 1 : -1, 0, 0);
        const double gap = k % 4 ? -uniform(0, 0.9) * own.thickness : uniform(0, 0.09 * size);
        const double away = 2 * size - gap - abut_dot(specimen_support(&own, turn, outwards), outwards);
        const outcome found =
            detect_at(scene, abut_madd(abut_across(random_vector(0.5 * size), outwards), away, outwards), turn);
        expect_near(found.least, gap, own.error);
        expect_vector(found.normal, abut_neg(outwards), 1e-6);
    }
}
END_TEST

/* A box with no lid, and the loose corners and edges of one, which their frame keeps on its side. A point is
 * found only within the reach. */
LOOP_TEST(a_body_with_no_inside_sinks_into_a_sheet_and_not_through_it, 3 * SETTINGS)
{
    const double size = sizes[_i % SIZES];
    abut_surface open = box_surface(cube_half, 1);
    open.triangles.count -= 6;
    const abut_surface sheet = grid_surface(8, 0.2, 0);
    const char *whole = skin_text(&open, size), *triangles = strstr(whole, "TriangleCollisionModel");
    const char *skin =
        text("%.*s%s%s", (int)(triangles - whole), whole, (const char *[]){"Triangle", "Line", "Point"}[_i / SETTINGS],
             triangles + strlen("Triangle"));
    abut_scene *scene = load_on(fixed_mesh(&sheet, size), skin, alarms[_i / SIZES % 2] * size);
    const specimen box = {A_BOX, .half = abut_scale(size, cube_half)};
    seed((uint64_t)_i);
    for (int k = 0; k < 30; k++) {
        const abut_quat turn = k % 3 ? random_turn() : upright;
        const double depth =
            (_i < 2 * SETTINGS ? 0.1 : fmin(0.1, alarms[_i / SIZES % 2])) * size * pow(10, uniform(-4, 0));
        abut_vec3 at = random_vector(0.3 * size);
        at.z = -depth - specimen_support(&box, turn, abut_vec(0, 0, -1)).z;
        const outcome found = detect_at(scene, at, turn);
        expect_near(found.least, -depth, 1e-9 * size);
        expect_near(found.lean, 0, 1e-6);
    }
}
END_TEST

/* A rod leans past the rim of a sheet, with its tip under that. A plank lies across a block, and most of it overhangs.
 * Each has a point behind a triangle that it has not sunk through. */
LOOP_TEST(what_reaches_round_a_rim_has_not_sunk, 2 * SETTINGS)
{
    const double size = sizes[_i % SIZES];
    const abut_vec3 half = {1, 0.02, 0.02};
    const abut_surface sheet = grid_surface(10, 0.1, 0), block = box_surface(abut_vec(1, 1, 1), 8),
                       rod = box_surface(half, 1);
    const char *model = _i < SETTINGS ? text("<OBBCollisionModel extents='%s'/>", vector_text(abut_scale(size, half)))
                                      : skin_text(&rod, size);
    const double alarm = alarms[_i / SIZES % 2] * size, slope = 0.4, clearance = 0.0005;
    const abut_quat leaning = abut_quat_from_rotvec(abut_vec(0, -slope, 0));
    const abut_vec3 at = abut_add(abut_vec(1, 0.03, 0), abut_rotate(leaning, abut_vec(0.4, 0, -half.z - clearance)));
    expect_near(detect_at(load_on(fixed_mesh(&sheet, size), model, alarm), abut_scale(size, at), leaning).least / size,
                clearance, 1e-9);
    const outcome lying = detect_at(load_on(fixed_mesh(&block, size), model, alarm),
                                    abut_scale(size, abut_vec(1.6, 0.03, 1.015)), upright);
    expect_near(lying.least / size, -0.005, 1e-9);
    expect_near(lying.lean, 0, 1e-6);
}
END_TEST
