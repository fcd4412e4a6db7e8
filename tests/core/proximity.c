/* Distances, overlaps, sweeps and batches, beside brute force and closed forms. */
#include "hosts.h"

#include <abut/closest.h>
#include <abut/exact.h>

static const double sizes[] = {1, 1e-6, 1e4};

typedef struct mesh {
    abut_vec3 points[1024];
    uint32_t corners[6144];
    uint32_t point_count, triangle_count;
} mesh;

static void add_quad(mesh *own, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t corners[] = {a, b, c, a, c, d};
    memcpy(own->corners + 3 * (size_t)own->triangle_count, corners, sizeof corners);
    own->triangle_count += 2;
}

/* A torus about z with radii 1 and 0.3, whose points are shaken by this much. */
static mesh *ring(double size, uint32_t steps, double shake)
{
    mesh *own = kept(1, sizeof *own);
    own->point_count = steps * steps;
    for (uint32_t k = 0; k < own->point_count; k++) {
        const uint32_t i = k / steps, j = k % steps, i2 = (i + 1) % steps, j2 = (j + 1) % steps;
        const double u = 2 * ABUT_PI * i / steps, v = 2 * ABUT_PI * j / steps, out = 1 + 0.3 * cos(v);
        own->points[k] =
            abut_scale(size, abut_add(abut_vec(out * cos(u), out * sin(u), 0.3 * sin(v)), random_vector(shake)));
        add_quad(own, k, i2 * steps + j, i2 * steps + j2, i * steps + j2);
    }
    return own;
}

static mesh *cube(double half)
{
    static const uint32_t faces[6][4] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                         {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};
    mesh *own = kept(1, sizeof *own);
    own->point_count = 8;
    for (uint32_t k = 0; k < 8; k++)
        own->points[k] = abut_vec(k & 1U ? half : -half, k & 2U ? half : -half, k & 4U ? half : -half);
    for (uint32_t k = 0; k < 6; k++)
        add_quad(own, faces[k][0], faces[k][1], faces[k][2], faces[k][3]);
    return own;
}

/* A square in the plane z = 0. */
static mesh *sheet(double half, uint32_t side)
{
    mesh *own = kept(1, sizeof *own);
    own->point_count = side * side;
    for (uint32_t k = 0; k < own->point_count; k++) {
        const uint32_t i = k % side, j = k / side;
        own->points[k] = abut_scale(half, abut_vec(2.0 * i / (side - 1) - 1, 2.0 * j / (side - 1) - 1, 0));
        if (i + 1 < side && j + 1 < side)
            add_quad(own, k, k + 1, k + side + 1, k + side);
    }
    return own;
}

static const char *topology_of(const mesh *own)
{
    char *xml = kept(100 + 80 * own->point_count + 18 * own->triangle_count, 1), *end = xml;
    end += sprintf(end, "<MeshTopology position='");
    for (uint32_t k = 0; k < own->point_count; k++)
        end += sprintf(end, "%.17g %.17g %.17g ", own->points[k].x, own->points[k].y, own->points[k].z);
    end += sprintf(end, "' triangles='");
    for (uint32_t k = 0; k < 3 * own->triangle_count; k++)
        end += sprintf(end, "%u ", own->corners[k]);
    sprintf(end, "'/><MechanicalObject/>");
    return xml;
}

static const char *carried(const mesh *own)
{
    return text(
        "<Node "
        "name='skin'>%s<RigidMapping/><TriangleCollisionModel/><LineCollisionModel/><PointCollisionModel/></Node>",
        topology_of(own));
}

static const char *loose(const char *name, const mesh *own)
{
    return text("<Node name='%s'>%s<TriangleCollisionModel/></Node>", name, topology_of(own));
}

static const char *framed(const char *name, const char *model)
{
    return frame(name, abut_zero(), abut_quat_identity(), model);
}

static const char *box_model(double half)
{
    return text("<OBBCollisionModel defaultExtent='%.17g'/>", half);
}

static const char *ball_model(double radius)
{
    return text("<SphereCollisionModel radius='%.17g'/>", radius);
}

typedef struct two {
    abut_scene *scene;
    abut_body a, b;
} two;

static two load_two(const char *node_a, const char *node_b)
{
    abut_scene *scene = load(text("%s%s", node_a, node_b));
    return (two){scene, abut_scene_body(scene, "/A", 0), abut_scene_body(scene, "/B", 0)};
}

static abut_pose at(double x, double y, double z)
{
    return (abut_pose){{x, y, z}, abut_quat_identity()};
}

static abut_pose random_pose(double range)
{
    const abut_vec3 x = random_vector(range);
    return (abut_pose){x, random_turn()};
}

static void put(abut_scene *scene, abut_body body, abut_pose pose)
{
    expect(abut_body_move(scene, body, (abut_motion){pose.x, pose.q}) == ABUT_OK);
}

/* With b at a supposed pose, unless that is NULL. */
static abut_contact ask(const two *both, abut_query_kind kind, const abut_pose *pose)
{
    abut_contact found;
    abut_query query = abut_query_make(kind, both->a, both->b);
    query.b.poses = pose;
    query.contacts = &found;
    expect(abut_scene_query(both->scene, &query) == ABUT_OK);
    return found;
}

static void corners_at(const mesh *own, uint32_t triangle, abut_pose pose, abut_vec3 corners[3])
{
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = abut_add(pose.x, abut_rotate(pose.q, own->points[own->corners[3 * triangle + k]]));
}

static double point_distance(const abut_vec3 t[3], abut_vec3 point)
{
    uint32_t part = 0;
    return abut_distance(point, abut_triangle_nearest(t[0], t[1], t[2], point, &part));
}

static double triangle_distance(const abut_vec3 a[3], const abut_vec3 b[3])
{
    double least = abut_triangles_meet(a, b) ? 0 : HUGE_VAL;
    for (uint32_t k = 0; k < 9; k++) {
        const abut_vec3 p = a[k / 3], q = a[(k / 3 + 1) % 3], r = b[k % 3], s = b[(k + 1) % 3];
        const abut_parameters on = abut_segments_closest(p, q, r, s);
        least = fmin(least, abut_distance(abut_lerp(p, q, on.s), abut_lerp(r, s, on.t)));
    }
    for (uint32_t k = 0; k < 3; k++)
        least = fmin(least, fmin(point_distance(a, b[k]), point_distance(b, a[k])));
    return least;
}

static double brute_force(const mesh *a, abut_pose of_a, const mesh *b, abut_pose of_b)
{
    double least = HUGE_VAL;
    for (uint32_t i = 0; i < a->triangle_count && least > 0; i++) {
        abut_vec3 one[3], other[3];
        corners_at(a, i, of_a, one);
        for (uint32_t j = 0; j < b->triangle_count; j++) {
            corners_at(b, j, of_b, other);
            least = fmin(least, triangle_distance(one, other));
        }
    }
    return least;
}

LOOP_TEST(two_rigid_meshes_are_as_far_apart_as_their_nearest_triangles, ABUT_COUNT(sizes))
{
    const double size = sizes[_i];
    const mesh *a = ring(size, 7, 0.1), *b = ring(0.6 * size, 6, 0.1);
    const two both = load_two(framed("A", carried(a)), framed("B", carried(b)));
    int overlaps = 0;
    for (int k = 0; k < 40; k++) {
        const abut_pose of_a = random_pose(size), of_b = random_pose(k % 8 ? size : 50 * size);
        const double wanted = brute_force(a, of_a, b, of_b);
        put(both.scene, both.a, of_a);
        const abut_contact found = ask(&both, ABUT_CLEARANCE, &of_b);
        abut_vec3 one[3], other[3];
        corners_at(a, found.i, of_a, one);
        corners_at(b, found.j, of_b, other);
        expect_near(found.gap, wanted, 1e-11 * size);
        expect_near(point_distance(one, found.on_a) + point_distance(other, found.on_b), 0, 1e-11 * size);
        expect_vector(found.on_b, abut_madd(found.on_a, found.gap, found.normal), 1e-11 * size);
        bool overlap = false;
        put(both.scene, both.b, of_b);
        expect(abut_scene_overlap(both.scene, both.a, both.b, &overlap) == ABUT_OK && overlap == (wanted == 0));
        overlaps += overlap;
    }
    expect(overlaps > 5 && overlaps < 35);
}
END_TEST

LOOP_TEST(a_mesh_that_deforms_is_measured_as_it_lies_now, ABUT_COUNT(sizes))
{
    const double size = sizes[_i];
    mesh *a = ring(size, 6, 0.1);
    const mesh *b = ring(0.5 * size, 6, 0.1);
    abut_scene *scene = load(
        text("<EulerExplicitSolver/><Node name='A'>%s<UniformMass totalMass='1'/><TriangleCollisionModel/></Node>%s",
             topology_of(a), framed("B", carried(b))));
    const two both = {scene, abut_scene_body(scene, "/A", 0), abut_scene_body(scene, "/B", 0)};
    for (uint32_t k = 0; k < 30; k++) {
        const abut_pose pose = random_pose(2 * size);
        if (k % 2)
            run(scene, 1);
        else
            expect(abut_body_move(scene, (abut_body){both.a.state, k},
                                  (abut_motion){random_vector(2 * size), .v = random_vector(9 * size)}) == ABUT_OK);
        memcpy(a->points, state_of(scene, "A")->x, a->point_count * sizeof(abut_vec3));
        expect_near(ask(&both, ABUT_CLEARANCE, &pose).gap, brute_force(a, at(0, 0, 0), b, pose), 1e-11 * size);
    }
}
END_TEST

LOOP_TEST(moving_a_mesh_by_its_depth_just_frees_it, ABUT_COUNT(sizes))
{
    const double size = sizes[_i];
    const two both = load_two(framed("A", carried(ring(size, 16, 0.02))), framed("B", carried(ring(size, 12, 0.02))));
    for (int k = 0; k < 30; k++) {
        abut_pose pose = random_pose(size);
        const abut_contact found = ask(&both, ABUT_SIGNED_DISTANCE, &pose);
        expect((found.gap <= 0) == (ask(&both, ABUT_OVERLAP, &pose).gap == 0));
        expect_vector(found.on_b, abut_madd(found.on_a, found.gap, found.normal), 1e-11 * size);
        pose.x = abut_madd(pose.x, -found.gap, found.normal);
        expect_near(ask(&both, ABUT_SIGNED_DISTANCE, &pose).gap, 0, 1e-5 * size);
    }
}
END_TEST

LOOP_TEST(meshes_of_cubes_have_the_signed_distance_of_boxes, ABUT_COUNT(sizes))
{
    const double size = sizes[_i];
    const two meshes = load_two(framed("A", carried(cube(size))), framed("B", carried(cube(0.8 * size)))),
              boxes = load_two(framed("A", box_model(size)), framed("B", box_model(0.8 * size)));
    int longer = 0;
    for (int k = 0; k < 200; k++) {
        const abut_vec3 direction = random_direction();
        const abut_vec3 x = abut_scale(uniform(1.6, 2.6) * size, direction);
        const abut_pose pose = {x, random_turn()};
        const double found = ask(&meshes, ABUT_SIGNED_DISTANCE, &pose).gap,
                     wanted = ask(&boxes, ABUT_SIGNED_DISTANCE, &pose).gap;
        expect(found <= wanted + 1e-8 * size && found >= wanted - 0.1 * fabs(wanted));
        longer += found < wanted - 1e-8 * size;
    }
    expect(longer <= 4);
    for (int k = -2; k < 6; k++) {
        const two flush = load_two(framed("A", carried(cube(size))), framed("B", carried(cube(size))));
        const abut_pose stacked = at(0, 0, (2 - 0.25 * k) * size);
        const abut_contact found = ask(&flush, ABUT_SIGNED_DISTANCE, &stacked);
        expect_near(found.gap, -0.25 * k * size, 1e-9 * size);
        expect_vector(found.normal, abut_vec(0, 0, 1), 1e-6);
    }
}
END_TEST

LOOP_TEST(whatever_has_sunk_into_a_floor_is_as_deep_as_its_lowest_point, 3 * ABUT_COUNT(sizes))
{
    const double size = sizes[_i / 3];
    const char *models[] = {carried(cube(size)), box_model(size), ball_model(size)};
    const two both = load_two(loose("A", sheet(6 * size, 20)), framed("B", models[_i % 3]));
    for (int k = 0; k < 20; k++) {
        abut_pose pose = random_pose(size);
        const abut_vec3 up = abut_vec_abs(abut_unrotate(pose.q, abut_vec(0, 0, 1)));
        const double gap = uniform(-0.8, 0.4) * size;
        pose.x.z = gap + (_i % 3 == 2 ? 1 : up.x + up.y + up.z) * size;
        const abut_contact found = ask(&both, ABUT_SIGNED_DISTANCE, &pose);
        expect_near(found.gap, gap, 1e-8 * size);
        expect_vector(found.normal, abut_vec(0, 0, 1), 1e-6);
    }
}
END_TEST

/* Each reaches 1 along every axis. */
static const char *unit_model(size_t which)
{
    static const char *const solids[] = {
        "<SphereCollisionModel/>",
        "<OBBCollisionModel/>",
        "<CapsuleCollisionModel radii='1' heights='0'/>",
        "<CylinderCollisionModel defaultRadius='1' defaultHeight='2'/>",
        "<EllipsoidCollisionModel/>",
        "<SphericalHarmonicCollisionModel spectrum='0' kinds='1'/>",
        "<DistanceFieldCollisionModel function='hypot(x, y, z) - 1' box='-1.2 -1.2 -1.2 1.2 1.2 1.2' spacing='0.1'/>"};
    return which < ABUT_COUNT(solids) ? solids[which] : carried(cube(1));
}

enum { UNIT_MODELS = 8 };

LOOP_TEST(whatever_lies_inside_a_closed_mesh_is_apart_from_it, UNIT_MODELS)
{
    const two both = load_two(framed("A", carried(cube(5))), framed("B", unit_model((size_t)_i)));
    const two turned = {both.scene, both.b, both.a};
    for (int k = 0; k < 6; k++) {
        const double x = 0.9 * k - 0.1 * (k > 0), gap = 4 - x;
        abut_contact found;
        bool overlap = false;
        put(both.scene, both.b, at(x, 0, 0));
        expect(abut_scene_distance(both.scene, both.a, both.b, &found) == ABUT_OK);
        expect_near(found.gap, gap, 0.01);
        expect_near(ask(&turned, ABUT_CLEARANCE, NULL).gap, fmax(gap, 0), 0.01);
        expect(abut_scene_overlap(both.scene, both.a, both.b, &overlap) == ABUT_OK && overlap == (gap < 0));
        size_t count = 0;
        expect(abut_scene_measure(both.scene, HUGE_VAL, false) == ABUT_OK);
        const abut_contact *measured = abut_scene_contacts(both.scene, &count);
        expect(count == 1);
        expect_near(measured->gap, gap, 0.01);
    }
    double fraction = 0;
    abut_strike strike;
    put(both.scene, both.b, at(0, 0, 0));
    expect(abut_body_sweep(both.scene, both.b, at(0, 8, 0), both.a, &fraction, NULL) == ABUT_OK);
    expect_near(fraction, 0.5, 0.002);
    expect(abut_scene_cast(both.scene, (abut_ray){{2, 0, 0}, {1, 0, 0}}, &strike) == ABUT_OK);
    expect_near(strike.distance, 3, 1e-7);
}
END_TEST

LOOP_TEST(a_mesh_inside_a_solid_overlaps_it, UNIT_MODELS - 1)
{
    const two both = load_two(framed("A", unit_model((size_t)_i)), framed("B", carried(cube(0.1))));
    const abut_pose pose = at(0.3, 0.1, 0.2);
    expect(ask(&both, ABUT_OVERLAP, &pose).gap == 0 && ask(&both, ABUT_SIGNED_DISTANCE, &pose).gap < 0);
}
END_TEST

LOOP_TEST(a_ball_and_a_plane_are_as_far_from_a_mesh_as_from_its_nearest_part, ABUT_COUNT(sizes))
{
    const double size = sizes[_i];
    const mesh *own = ring(size, 12, 0.05);
    const two ball = load_two(framed("A", ball_model(0.2 * size)), framed("B", carried(own))),
              plane =
                  load_two("<Node name='A'><PlaneCollisionModel normals='0 3 4'/></Node>", framed("B", carried(own)));
    for (int k = 0; k < 60; k++) {
        const abut_pose pose = random_pose(k % 4 ? size : 20 * size);
        double nearest = HUGE_VAL, lowest = HUGE_VAL;
        for (uint32_t t = 0; t < own->triangle_count; t++) {
            abut_vec3 corners[3];
            corners_at(own, t, pose, corners);
            nearest = fmin(nearest, point_distance(corners, abut_zero()));
            lowest = fmin(lowest, abut_dot(corners[0], abut_vec(0, 0.6, 0.8)));
        }
        expect_near(ask(&ball, ABUT_CLEARANCE, &pose).gap, fmax(0, nearest - 0.2 * size), 1e-9 * size);
        expect_near(ask(&plane, ABUT_SIGNED_DISTANCE, &pose).gap, lowest, 1e-11 * size);
    }
}
END_TEST

LOOP_TEST(a_sweep_stops_at_a_thin_wall_however_long_its_path, UNIT_MODELS)
{
    const char *walls[] = {
        loose("A", sheet(9, 8)), "<Node name='A'><PlaneCollisionModel normals='0 0 1'/></Node>",
        frame("A", abut_vec(0, 0, -1e-3), abut_quat_identity(), "<OBBCollisionModel extents='9 9 1e-3'/>")};
    for (size_t k = 0; k < ABUT_COUNT(walls); k++) {
        const two both = load_two(walls[k], framed("B", unit_model((size_t)_i)));
        const double tolerance = _i == 6 ? 0.01 : 1e-5;
        double fraction = 0;
        abut_contact hit;
        put(both.scene, both.b, at(0, 0, 5));
        expect(abut_body_sweep(both.scene, both.b, at(300, 200, -995), both.a, &fraction, &hit) == ABUT_OK);
        expect_near(1000 * fraction, 4, tolerance);
        expect_near(hit.on_b.z, 0, tolerance);
        expect_vector(hit.normal, abut_vec(0, 0, -1), 0.02);
        expect(abut_body_sweep(both.scene, both.b, at(5, 0, 1.1), both.a, &fraction, &hit) == ABUT_OK);
        expect(fraction == HUGE_VAL && !hit.a);
        expect_vector(motion_at(both.scene, "/B").x, abut_vec(0, 0, 5), 0);
        put(both.scene, both.b, at(0, 0, 0.9));
        expect(abut_body_sweep(both.scene, both.b, at(0, 0, 9), abut_other_bodies(), &fraction, &hit) == ABUT_OK);
        expect(fraction == 0 && hit.gap < 0);
    }
}
END_TEST

/* A cube of half side 1 that turns by t about y reaches cos t + sin t below its centre. */
LOOP_TEST(a_turning_cube_hits_a_floor_with_its_edge_and_slides_over_it_freely, 4 * ABUT_COUNT(sizes))
{
    const double size = sizes[_i / 4];
    const two both = load_two(_i % 2 ? loose("A", sheet(9 * size, 9))
                                     : frame("A", abut_vec(0, 0, -9 * size), abut_quat_identity(), box_model(9 * size)),
                              framed("B", _i % 4 < 2 ? box_model(size) : carried(cube(size))));
    const abut_pose start = at(0, 0, 1.2 * size), end = {start.x, abut_quat_from_rotvec(abut_vec(0, ABUT_PI / 2, 0))};
    double fraction = 0;
    put(both.scene, both.b, start);
    expect(abut_body_sweep(both.scene, both.b, end, both.a, &fraction, NULL) == ABUT_OK);
    const double wanted = (asin(1.2 / sqrt(2)) - ABUT_PI / 4) / (ABUT_PI / 2);
    expect(fraction <= wanted && fraction > wanted - 1e-6);
    put(both.scene, both.b, at(-5 * size, 0, 1.00001 * size));
    const abut_pose spun = {{5 * size, size, 1.00001 * size}, abut_quat_from_rotvec(abut_vec(0, 0, 2))};
    expect(abut_body_sweep(both.scene, both.b, spun, both.a, &fraction, NULL) == ABUT_OK && fraction == HUGE_VAL);
}
END_TEST

LOOP_TEST(nothing_touches_before_a_sweeps_hit, 3)
{
    const char *movers[] = {carried(ring(0.6, 8, 0.05)), "<OBBCollisionModel extents='0.9 0.1 0.2'/>",
                            "<EllipsoidCollisionModel radii='0.2 0.8 0.3'/>"};
    const two both =
        load_two(frame("A", abut_zero(), random_turn(), carried(ring(1, 12, 0.05))), framed("B", movers[_i]));
    for (int k = 0; k < 30; k++) {
        const abut_pose start = random_pose(3), end = random_pose(1);
        const abut_vec3 spin = abut_quat_to_rotvec(abut_quat_mul(end.q, abut_quat_inverse(start.q)));
        double fraction = 0;
        put(both.scene, both.b, start);
        expect(abut_body_sweep(both.scene, both.b, end, both.a, &fraction, NULL) == ABUT_OK);
        for (int n = 0; n <= 40; n++) {
            const double time = fmin(fraction, 1) * n / 40;
            const abut_pose pose = {abut_lerp(start.x, end.x, time),
                                    abut_quat_advance(start.q, abut_scale(time, spin))};
            const double gap = ask(&both, ABUT_CLEARANCE, &pose).gap;
            expect((gap > 0 || fraction == 0) && (gap < 1e-6 || n < 40 || fraction > 1));
        }
    }
}
END_TEST

TEST(a_batch_takes_many_pairs_or_all_other_bodies)
{
    enum { BALLS = 200 };
    const char *centres = "";
    for (int k = 0; k < BALLS; k++)
        centres = text("%s %s", centres, vector_text(random_vector(9)));
    const two both = load_two(particles("A", centres, ball_model(0.5)), framed("B", ball_model(0.25)));
    const abut_vec3 *x = state_of(both.scene, "A")->x;
    abut_body balls[BALLS];
    abut_pose poses[BALLS];
    double gaps[BALLS], least[BALLS];
    bool found[BALLS];
    for (uint32_t k = 0; k < BALLS; k++) {
        balls[k] = (abut_body){both.a.state, k};
        poses[k] = random_pose(k % 9 ? 9 : 900);
    }
    const abut_query pairs = {ABUT_SIGNED_DISTANCE, BALLS,          {.bodies = balls}, {both.b, .poses = poses},
                              .within = 12,         .found = found, .values = gaps},
                     all = {ABUT_SIGNED_DISTANCE, BALLS, pairs.b, {abut_other_bodies()}, .values = least};
    expect(abut_scene_query(both.scene, &pairs) == ABUT_OK && abut_scene_query(both.scene, &all) == ABUT_OK);
    for (uint32_t k = 0; k < BALLS; k++) {
        double wanted = abut_distance(x[k], poses[k].x) - 0.75;
        expect(found[k] == (wanted <= 12));
        expect(found[k] ? fabs(gaps[k] - wanted) < 1e-12 : gaps[k] == HUGE_VAL);
        for (uint32_t n = 0; n < BALLS; n++)
            wanted = fmin(wanted, abut_distance(x[n], poses[k].x) - 0.75);
        expect_near(least[k], wanted, 1e-11);
    }
    put(both.scene, balls[7], at(50, 0, 0));
    put(both.scene, both.b, at(50, 0.7, 0));
    expect(abut_scene_overlap(both.scene, both.b, abut_other_bodies(), found) == ABUT_OK && *found);
    expect(abut_body_set_absent(both.scene, balls[7], true) == ABUT_OK);
    expect(abut_scene_overlap(both.scene, both.b, abut_other_bodies(), found) == ABUT_OK && !*found);
}
END_TEST

TEST(a_pose_is_that_of_the_written_frame_and_queries_follow_edits)
{
    mesh *offset = cube(0.5);
    for (uint32_t k = 0; k < offset->point_count; k++)
        offset->points[k].x += 3;
    const two both =
        load_two(framed("A", ball_model(1)), framed("B", text("<ShapeMass density='1'/>%s", carried(offset))));
    const abut_pose pose = {{0, 2, 0}, abut_quat_from_rotvec(abut_vec(0, 0, ABUT_PI / 2))};
    abut_contact nearest;
    expect_near(ask(&both, ABUT_CLEARANCE, &pose).gap, 3.5, 1e-9);
    put(both.scene, both.b, at(1, 0, 0));
    expect(abut_scene_distance(both.scene, both.a, both.b, &nearest) == ABUT_OK);
    expect_near(nearest.gap, 2.5, 1e-9);
    expect_near(nearest.b->state->x[0].x, 3.5, 1e-12);
    expect(edit(both.scene, ABUT_ADD, "/", frame("C", abut_vec(4, 0, 3), abut_quat_identity(), carried(cube(2)))) ==
           ABUT_OK);
    expect(edit(both.scene, ABUT_REMOVE, "/A", NULL) == ABUT_OK);
    expect(abut_scene_distance(both.scene, both.b, abut_other_bodies(), &nearest) == ABUT_OK);
    expect_near(nearest.gap, 0.5, 1e-9);
}
END_TEST

LOOP_TEST(an_overlap_is_found_wherever_a_mesh_lies_in_its_frame, 4)
{
    mesh *offset = cube(0.5);
    for (uint32_t k = 0; k < offset->point_count; k++)
        offset->points[k].x += _i % 2 ? 2 : 0.1;
    const mesh *fixed = cube(1);
    const two both = load_two(framed("A", carried(fixed)),
                              framed("B", text("%s%s", _i < 2 ? "<ShapeMass density='1'/>" : "", carried(offset))));
    for (int k = 0; k < 200; k++) {
        const abut_pose pose = random_pose(2.5);
        const bool wanted = brute_force(fixed, at(0, 0, 0), offset, pose) == 0;
        expect((ask(&both, ABUT_OVERLAP, &pose).a != NULL) == wanted);
        put(both.scene, both.b, pose);
        expect((ask(&both, ABUT_OVERLAP, NULL).a != NULL) == wanted);
    }
    expect(edit(both.scene, ABUT_ADD, "/B", ball_model(9)) == ABUT_OK);
    const abut_pose far = at(8, 0, 0);
    expect(ask(&both, ABUT_OVERLAP, &far).a != NULL);
}
END_TEST

TEST(a_cube_in_the_corner_of_a_room_leaves_all_its_walls_at_once)
{
    const two both = load_two(framed("A", carried(cube(5))), framed("B", carried(cube(1))));
    const abut_pose pose = at(4.01, -4.02, 4.02);
    const abut_contact found = ask(&both, ABUT_SIGNED_DISTANCE, &pose);
    expect_near(found.gap, -0.03, 1e-9);
    expect_vector(found.normal, abut_vec(-1.0 / 3, 2.0 / 3, -2.0 / 3), 1e-4);
}
END_TEST

TEST(loose_points_and_lines_and_a_wires_own_folds_are_measured)
{
    const char *wire = "<Node name='A'><MeshTopology position='0 0 2 3 0 2 3 0 1.5 0 0 1.75' edges='0 1 1 2 2 3'/>"
                       "<MechanicalObject/><LineCollisionModel/><PointCollisionModel/></Node>";
    const two both = load_two(wire, framed("B", carried(cube(1)))), itself = {both.scene, both.a, both.a};
    const abut_pose pierced = at(3, 0, 0.6);
    expect_near(ask(&both, ABUT_SIGNED_DISTANCE, NULL).gap, 8 / sqrt(145), 1e-12);
    expect_near(ask(&both, ABUT_SIGNED_DISTANCE, &pierced).gap, -0.1, 1e-9);
    expect_near(ask(&itself, ABUT_SIGNED_DISTANCE, NULL).gap, 0.25, 1e-12);
}
END_TEST

LOOP_TEST(supposed_poses_and_sweeps_leave_a_run_as_it_was, 2)
{
    const char *inside =
        text(GROUND "%s%s", body_in(_i, "A", "0 0 0.6", carried(cube(0.5))), ball_in(_i, "B", "0.6 0 2"));
    abut_scene *plain = load_in(_i, "1 0 -9", inside), *asked = load_in(_i, "1 0 -9", inside);
    const two both = {asked, abut_scene_body(asked, "/B", 0), abut_scene_body(asked, "/A", 0)};
    for (int k = 0; k < 100; k++) {
        const abut_pose pose = random_pose(2);
        double fraction = 0;
        run(asked, loops[_i].steps / 10);
        ask(&both, ABUT_SIGNED_DISTANCE, &pose);
        expect(abut_body_sweep(asked, both.b, pose, abut_other_bodies(), &fraction, NULL) == ABUT_OK);
    }
    run(plain, 10 * loops[_i].steps);
    expect_vector(motion_at(asked, "/A").x, motion_at(plain, "/A").x, 0);
    expect_vector(motion_at(asked, "/B").x, motion_at(plain, "/B").x, 0);
}
END_TEST

TEST(a_faulty_query_is_refused_with_its_remedy)
{
    const two both = load_two(loose("A", sheet(1, 2)), framed("B", ball_model(1)));
    const abut_pose poses[] = {at(0, 0, 3), {{0, 0, 3}, {0, 0, 0, 0}}}, lost = at(NAN, 0, 0);
    const abut_query_side a = {both.a}, b = {both.b};
    const struct {
        abut_query query;
        const char *message;
    } cases[] = {
        {{ABUT_OVERLAP, 1, a, {{0}}}, "not in the scene"},
        {{ABUT_OVERLAP, 1, {abut_other_bodies()}, b}, "not in the scene"},
        {{ABUT_OVERLAP, 2, a, {both.b, .poses = poses}}, "in pair 1 is not finite, or its quaternion"},
        {{ABUT_OVERLAP, 1, a, {both.b, .poses = &lost}}, "in pair 0 is not finite"},
        {{ABUT_OVERLAP, 1, {both.a, .poses = poses}, b}, "only to a single frame or particle"},
        {{ABUT_OVERLAP, 1, b, {abut_other_bodies(), .poses = poses}}, "all other bodies"},
        {{ABUT_CLEARANCE, 1, a, b, .within = -1}, "0 for no limit"},
        {{ABUT_SWEEP, 1, b, a}, "give an end pose"},
        {{ABUT_SWEEP, 1, b, b, poses}, "against itself"},
    };
    for (size_t k = 0; k < ABUT_COUNT(cases); k++) {
        double values[] = {7, 7};
        abut_query query = cases[k].query;
        query.values = values;
        forget_messages();
        expect(abut_scene_query(both.scene, &query) == ABUT_ERR_INPUT && values[0] == 7);
        expect_has(messages(), cases[k].message);
    }
    expect_near(ask(&both, ABUT_CLEARANCE, poses).gap, 2, 1e-12);
}
END_TEST
