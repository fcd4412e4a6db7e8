/* No shape loses its gap or its overlap with a mesh, at any size, pose or depth. */
#include "grounds.h"

enum { COARSE, FINE, SLIVERS, FLAT_GROUNDS, POSES = 20 };

static const abut_vec3 down = {0, 0, -1};

static double random_size(void)
{
    return pow(10, uniform(-3, 2));
}

static const char *floor_of(const abut_surface *mesh)
{
    return text("<Node name='Floor'>%s</Node>", mesh_text(mesh, 1, FIXED));
}

/* Some lie flat or all but flat, where a face has many lowest points. */
static abut_quat pose_turn(int k)
{
    const abut_quat yaw = abut_quat_from_rotvec(abut_vec(0, 0, k % 10 == 0 ? 0 : uniform(0, 6)));
    return k % 5 > 1 ? random_turn() : abut_quat_advance(yaw, random_vector(k % 5 ? pow(10, uniform(-9, -1)) : 0));
}

LOOP_TEST(a_flat_mesh_gives_the_height_of_the_lowest_point, FLAT_GROUNDS *SPECIMEN_KINDS)
{
    seed((uint64_t)_i);
    const int ground = _i % FLAT_GROUNDS;
    for (int trial = 0; trial < 2; trial++) {
        const double size = random_size(), alarm = size * (trial % 2 ? 0.01 : 0.4);
        const specimen own = specimen_make((specimen_kind)(_i / FLAT_GROUNDS), size);
        const abut_surface mesh = ground == COARSE ? grid_surface(2, 2 * size, 0)
                                  : ground == FINE ? grid_surface(24, size / 16, 0)
                                                   : grid_surface(2, 0.4 * size, 1e4 * size);
        abut_scene *scene = load_on(floor_of(&mesh), own.model, alarm);
        for (int k = 0; k < POSES; k++) {
            const abut_quat turn = pose_turn(k);
            const double gap = k % 3 ? -own.thickness * pow(uniform(0, 0.98), 3) : uniform(0, 0.95 * alarm);
            abut_vec3 at = random_vector(k % 10 == 0 ? 0 : ground == SLIVERS ? 2 * size : 0.5 * size);
            at.z = gap - specimen_support(&own, turn, down).z;
            const outcome found = detect_at(scene, at, turn);
            expect_near(found.least, gap, own.error);
            expect_near(found.lean, 0, 1e-6);
        }
    }
}
END_TEST

/* Hulls of a few points, some nearly flat, and away from their frames. They sink by up to half their height, beyond
 * which the other side of the floor is the shorter way out. */
LOOP_TEST(a_lopsided_hull_reads_its_depth_on_any_tessellation, 4 * FLAT_GROUNDS)
{
    seed(200 + (uint64_t)_i);
    const int ground = _i % FLAT_GROUNDS;
    for (int trial = 0; trial < 6; trial++) {
        const double size = random_size(), flatness = pow(10, uniform(-1.3, 0));
        const abut_vec3 offset = random_vector(trial % 3 * size);
        abut_vec3 points[7];
        const int count = 4 + trial % 4;
        const char *listed = "";
        for (int n = 0; n < count; n++) {
            points[n] = abut_times(abut_vec(1, 1, flatness), random_vector(0.4 * size));
            listed = text("%s %s", listed, vector_text(abut_add(points[n], offset)));
        }
        const abut_surface mesh = ground == COARSE ? grid_surface(2, 2 * size, 0)
                                  : ground == FINE ? grid_surface(24, size / 12, 0)
                                                   : grid_surface(2, 0.4 * size, 1e4 * size);
        abut_scene *scene = load_on(floor_of(&mesh), text("<ConvexCollisionModel points='%s'/>", listed),
                                    size * (trial % 2 ? 0.01 : 0.4 * (_i % 2)));
        for (int k = 0; k < POSES; k++) {
            const abut_quat turn = pose_turn(k);
            double low = INFINITY, high = -INFINITY;
            for (int n = 0; n < count; n++) {
                low = fmin(low, abut_rotate(turn, points[n]).z);
                high = fmax(high, abut_rotate(turn, points[n]).z);
            }
            const double gap = -(high - low) * uniform(k % 2 ? 0.4 : 0.001, 0.499);
            abut_vec3 at = random_vector(0.4 * size);
            at.z = gap - low;
            const outcome found = detect_at(scene, abut_sub(at, abut_rotate(turn, offset)), turn);
            expect_near(found.least, gap, 1e-6 * size);
            expect_near(found.lean, 0, 1e-6);
        }
    }
}
END_TEST

enum { ROLLING, RIDGE, VALLEY, UNEVEN_GROUNDS };

static abut_surface uneven_surface(int ground, double size, bool fine)
{
    abut_surface mesh = fine ? grid_surface(10, size / 8, 0) : grid_surface(4, size / 2, 0);
    const double slope = uniform(0.1, 1);
    for (abut_vec3 *at = mesh.points.at; at < mesh.points.at + mesh.points.count; at++)
        at->z = ground == ROLLING ? 0.15 * size * sin(2.3 * at->x / size + 1) * cos(1.9 * at->y / size)
                                  : (ground == RIDGE ? -slope : slope) * fabs(at->x);
    return mesh;
}

/* The least signed distance of a convex body from any triangle, by GJK and EPA alone. */
static double distance_from(const abut_model *mesh, const abut_model *twin)
{
    double least = INFINITY;
    const abut_vec3 origin = abut_model_point(twin, 0, 0);
    const abut_convex solid = abut_convex_make(twin, 0, origin);
    for (uint32_t t = 0; t < mesh->count; t++) {
        abut_separation apart;
        if (abut_distance(abut_model_point(mesh, t, 0), origin) > least + twin->typical_size + 2 * mesh->typical_size)
            continue;
        const abut_convex triangle = abut_convex_make(mesh, t, origin);
        if (abut_convex_separate(&triangle, &solid, fmax(0, least + solid.radius), &apart))
            least = fmin(least, apart.distance - solid.radius);
    }
    return least;
}

/* The same solid, with a support function. */
static const char *twin_of(const specimen *own)
{
    if (own->kind == A_HARMONIC)
        return text("<SphereCollisionModel radius='%.17g'/>", own->half.x);
    return own->kind > A_HARMONIC ? text("<OBBCollisionModel extents='%s'/>", vector_text(own->half)) : own->model;
}

/* The body is lowered until it all but touches, by the distance from every triangle in turn, and then pressed in. */
LOOP_TEST(uneven_ground_gives_true_distances_and_keeps_every_overlap, UNEVEN_GROUNDS *SPECIMEN_KINDS)
{
    seed(100 + (uint64_t)_i);
    const int ground = _i % UNEVEN_GROUNDS;
    for (int trial = 0; trial < 4; trial++) {
        const double size = random_size(), alarm = size * (trial % 2 ? 0.01 : 0.4);
        const specimen own = specimen_make((specimen_kind)(_i / UNEVEN_GROUNDS), size);
        const abut_surface mesh = uneven_surface(ground, size, trial / 2);
        abut_scene *scene = load_on(floor_of(&mesh), own.model, alarm),
                   *twin = load_on(floor_of(&mesh), twin_of(&own), 0);
        size_t count = 0;
        abut_model *const *models = abut_scene_models(twin, &count);
        for (int k = 0; k < 3; k++) {
            const abut_quat turn = pose_turn(k + trial);
            abut_vec3 at = {uniform(-0.4, 0.4) * size, uniform(-0.4, 0.4) * size, 1.5 * size};
            double gap = size;
            for (int drop = 0; drop < 20 && gap > 1e-4 * size; drop++) {
                put_frame(twin, "Body", at, turn);
                gap = distance_from(models[0], models[1]);
                if (drop % 3 == 1 && gap < 0.95 * alarm) {
                    expect_near(detect_at(scene, at, turn).least, gap, fmax(own.error, 1e-4 * size));
                }
                at.z -= 0.9 * fmin(gap, size / 2);
            }
            for (int press = 0; press < 4; press++) {
                const double depth = own.thickness * pow(uniform(0.3, own.kind < A_HARMONIC ? 0.98 : 0.75), 3);
                const abut_vec3 sunk = abut_madd(at, depth, down);
                put_frame(twin, "Body", sunk, turn);
                gap = distance_from(models[0], models[1]);
                const outcome found = detect_at(scene, sunk, turn);
                expect(found.least < 0.35 * gap + own.error);
                expect(found.least > -2 * depth - own.error);
                expect(found.normal.z > -0.01);
            }
        }
    }
}
END_TEST
