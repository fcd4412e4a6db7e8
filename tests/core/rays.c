/* Rays and distances, beside closed forms. */
#include "hosts.h"

#define MESH_CUBE \
    "<Node><MeshTopology position='-1 -1 -1 1 -1 -1 1 1 -1 -1 1 -1 -1 -1 1 1 -1 1 1 1 1 -1 1 1' quads='0 3 2 1 4 5 6 " \
    "7 0 1 5 4 1 2 6 5 2 3 7 6 3 0 4 " \
    "7'/><MechanicalObject/><RigidMapping/><TriangleCollisionModel/><LineCollisionModel/><PointCollisionModel/></" \
    "Node>"

/* Each is the solid within (|x|^n + |y|^n + |z|^n) = 1, for n of 2, 4 or infinity. */
static const struct {
    const char *model;
    double n, tolerance;
} shapes[] = {
    {"<SphereCollisionModel/>", 2, 1e-8},
    {"<CapsuleCollisionModel radii='1' heights='0'/>", 2, 1e-8},
    {"<EllipsoidCollisionModel/>", 2, 1e-8},
    {"<SuperquadricCollisionModel exponents='4 4'/>", 4, 1e-6},
    {"<SphericalHarmonicCollisionModel spectrum='0' kinds='1'/>", 2, 1e-6},
    {"<DistanceFieldCollisionModel function='hypot(x, y, z) - 1' box='-1.2 -1.2 -1.2 1.2 1.2 1.2' spacing='0.06'/>", 2,
     5e-3},
    {"<OBBCollisionModel/>", HUGE_VAL, 1e-8},
    {MESH_CUBE, HUGE_VAL, 1e-8},
};

static double norm_of(abut_vec3 p, double n)
{
    return n < HUGE_VAL ? pow(pow(fabs(p.x), n) + pow(fabs(p.y), n) + pow(fabs(p.z), n), 1 / n)
                        : fmax(fabs(p.x), fmax(fabs(p.y), fabs(p.z)));
}

/* The norm is convex along a ray, so its least value and then its first crossing are found by bisection. */
static double first_crossing(abut_vec3 from, abut_vec3 way, double n, double *least)
{
    double low = 0, high = 20;
    for (int k = 0; k < 100; k++) {
        const double a = (2 * low + high) / 3, b = (low + 2 * high) / 3;
        const bool falls = norm_of(abut_madd(from, a, way), n) > norm_of(abut_madd(from, b, way), n);
        low = falls ? a : low;
        high = falls ? high : b;
    }
    *least = norm_of(abut_madd(from, high, way), n);
    low = 0;
    for (int k = 0; k < 60; k++)
        *(norm_of(abut_madd(from, (low + high) / 2, way), n) > 1 ? &low : &high) = (low + high) / 2;
    return high;
}

LOOP_TEST(a_ray_meets_each_kind_of_shape_where_its_formula_says, ABUT_COUNT(shapes))
{
    seed((uint64_t)_i);
    abut_scene *scene = load(frame("A", abut_zero(), abut_quat_identity(), shapes[_i].model));
    const abut_body a = abut_scene_body(scene, "/A", 0);
    for (int k = 0; k < 200; k++) {
        const abut_motion pose = {random_vector(9), random_turn()};
        const abut_vec3 from = abut_scale(uniform(2, 9), random_direction()),
                        way = abut_unit(abut_sub(random_vector(1.3), from));
        double least = 0;
        const double wanted = first_crossing(from, way, shapes[_i].n, &least);
        abut_strike strike;
        expect(abut_body_move(scene, a, pose) == ABUT_OK);
        expect(abut_scene_cast(
                   scene,
                   (abut_ray){abut_add(pose.x, abut_rotate(pose.q, from)), abut_scale(3, abut_rotate(pose.q, way))},
                   &strike) == ABUT_OK);
        expect(fabs(least - 1) < 0.01 || (strike.model != NULL) == (least < 1));
        if (least > 0.97)
            continue;
        const abut_vec3 at = abut_unrotate(pose.q, abut_sub(strike.point, pose.x)),
                        normal = abut_unrotate(pose.q, strike.normal);
        expect(abut_body_is(strike.body, a));
        expect_near(strike.distance, wanted, 5 * shapes[_i].tolerance);
        const abut_vec3 rise = abut_vec(norm_of(abut_add(at, abut_vec(1e-7, 0, 0)), shapes[_i].n),
                                        norm_of(abut_add(at, abut_vec(0, 1e-7, 0)), shapes[_i].n),
                                        norm_of(abut_add(at, abut_vec(0, 0, 1e-7)), shapes[_i].n));
        expect_vector(normal, abut_unit(abut_madd(rise, -norm_of(at, shapes[_i].n), abut_vec(1, 1, 1))),
                      10 * sqrt(shapes[_i].tolerance));
    }
}
END_TEST

TEST(among_many_balls_a_ray_finds_the_nearest)
{
    enum { BALLS = 700 };
    const char *centres = "";
    for (int k = 0; k < BALLS; k++)
        centres = text("%s %s", centres, vector_text(random_vector(9)));
    abut_scene *scene = load(text("<Node name='A'><MechanicalObject position='%s'/><SphereCollisionModel "
                                  "radius='0.4'/></Node><PlaneCollisionModel points='0 0 -10' normals='0 0 1'/>",
                                  centres));
    for (int k = 0; k < 300; k++) {
        const abut_ray ray = {random_vector(9), k % 5 ? random_direction() : abut_vec(0, 0, -1), k % 2 ? 4 : 0};
        double nearest = ray.direction.z < 0 ? (ray.from.z + 10) / -ray.direction.z : HUGE_VAL;
        for (int b = 0; b < BALLS; b++) {
            const abut_vec3 to = abut_sub(state_of(scene, "A")->x[b], ray.from);
            const double along = abut_dot(to, ray.direction), spare = 0.16 - abut_square(to) + along * along;
            nearest = spare > 0 && along + sqrt(spare) > 0 ? fmin(nearest, fmax(0, along - sqrt(spare))) : nearest;
        }
        abut_strike strike;
        expect(abut_scene_cast(scene, ray, &strike) == ABUT_OK);
        expect_near(fmin(strike.distance, 1e9), ray.reach > 0 && nearest > ray.reach ? 1e9 : fmin(nearest, 1e9), 1e-7);
    }
}
END_TEST

TEST(a_planar_ray_goes_into_a_notch_and_passes_over_what_it_should)
{
    abut_scene *scene = load("<Node name='U'><MechanicalObject template='Rigid2d'/><PolygonCollisionModel points='0 0 "
                             "3 0 3 3 2 3 2 1 1 1 1 3 0 3'/></Node>"
                             "<Node name='C'><MechanicalObject template='Vec2d' position='1.5 "
                             "5'/><CircleCollisionModel radius='0.5'/></Node>");
    const abut_body circle = abut_scene_body(scene, "/C", 0);
    abut_ray ray = {{1.5, 9, 0}, {0, -1, 0}};
    abut_strike strike;
    expect(abut_scene_cast(scene, ray, &strike) == ABUT_OK && fabs(strike.distance - 3.5) < 1e-8);
    ray.ignored = circle;
    expect(abut_scene_cast(scene, ray, &strike) == ABUT_OK && fabs(strike.distance - 8) < 1e-12);
    expect_vector(strike.normal, abut_vec(0, 1, 0), 1e-12);
    expect(abut_body_set_absent(scene, circle, true) == ABUT_OK);
    expect(abut_scene_cast(scene, (abut_ray){ray.from, ray.direction}, &strike) == ABUT_OK &&
           fabs(strike.distance - 8) < 1e-12);
    expect(abut_scene_cast(scene, (abut_ray){{0.5, 0.5, 0}, ray.direction}, &strike) == ABUT_OK &&
           strike.distance == 0);
    expect(abut_scene_cast(scene, (abut_ray){ray.from}, &strike) == ABUT_ERR_INPUT);
}
END_TEST

LOOP_TEST(a_distance_needs_no_pipeline_and_ignores_the_scenes_method, 2 * ABUT_COUNT(shapes))
{
    const size_t which = (size_t)_i / 2;
    abut_scene *scene =
        load(text("%s%s%s", _i % 2 ? pipeline("LocalMinDistance", 0.1, 0.05, "PenalityContactForceField") : "",
                  frame("A", abut_zero(), abut_quat_identity(), shapes[which].model),
                  particles("B", "9 9 9 0 0 0", "<SphereCollisionModel radius='0.5'/>")));
    const abut_body a = abut_scene_body(scene, "/A", 0), b = abut_scene_body(scene, "/B", 1);
    for (int k = 0; k < 4; k++) {
        abut_contact nearest;
        const double gap = k * k - 0.2;
        expect(abut_body_move(scene, b, (abut_motion){{0, 1.5 + gap, 0}}) == ABUT_OK &&
               abut_scene_distance(scene, b, a, &nearest) == ABUT_OK);
        expect_near(nearest.gap, gap, shapes[which].tolerance);
        expect_vector(nearest.normal, abut_vec(0, -1, 0), 0.02);
        expect(abut_body_is(abut_model_body(nearest.a, nearest.i), b));
    }
}
END_TEST

LOOP_TEST(queries_leave_a_run_as_it_was, ABUT_COUNT(loops))
{
    const char *inside = text(GROUND "%s%s", body_in(_i, "A", "0 0 0.6", "<OBBCollisionModel defaultExtent='0.5'/>"),
                              ball_in(_i, "B", "0.6 0 2"));
    abut_scene *plain = load_in(_i, "1 0 -9", inside), *asked = load_in(_i, "1 0 -9", inside);
    for (int step = 0; step < 10 * loops[_i].steps; step++) {
        abut_contact nearest;
        abut_strike strike;
        run(asked, 1);
        expect(abut_scene_measure(asked, 9, false) == ABUT_OK);
        expect(abut_scene_distance(asked, abut_scene_body(asked, "/B", 0), abut_scene_body(asked, "/Floor", 0),
                                   &nearest) == ABUT_OK);
        expect(abut_scene_cast(asked, (abut_ray){abut_add(motion_at(asked, "/B").x, abut_vec(0, 0, 2)), {0, 0, -1}},
                               &strike) == ABUT_OK);
        expect_near(nearest.gap, motion_at(asked, "/B").x.z - 0.5, 1e-12);
        expect_near(strike.distance, 1.5, 1e-8);
    }
    run(plain, 10 * loops[_i].steps);
    expect_vector(motion_at(asked, "/B").x, motion_at(plain, "/B").x, 0);
}
END_TEST
