/* Convex decomposition. Its error is measured here afresh, from the parts' triangles. */
#include "solids.h"

enum { PROBES = 3000 };

typedef struct trial {
    abut_surface mesh;
    const abut_model *model;
    double outwards, inwards; /* the distances from the parts' outer surface to the mesh, and back */
} trial;

static abut_vec3 random_point(const abut_surface *mesh, abut_vec3 *normal)
{
    const size_t count = mesh->triangles.count / 3, t = (size_t)uniform(0, (double)count);
    const abut_vec3 side =
        abut_lerp(abut_surface_corner(mesh, t, 0), abut_surface_corner(mesh, t, 1), uniform(0.001, 0.999));
    *normal = abut_unit(abut_surface_area(mesh, t));
    return abut_lerp(side, abut_surface_corner(mesh, t, 2), 0.999 - 0.998 * sqrt(uniform(0, 1)));
}

/* A point of the mesh is as near to the outer surface as it is to any point that no part holds. */
static void measure(void *data)
{
    trial *own = data;
    abut_surface parts = {0};
    own->model->shape->surface(own->model, 0, &parts);
    const abut_bvh mesh = abut_bvh_make(&own->mesh), hulls = abut_bvh_make(&parts);
    abut_vec3 normal;
    for (uint32_t k = 0, item = 0; k < PROBES; k++) {
        const abut_vec3 p = random_point(&parts, &normal);
        if (!abut_bvh_contains(&hulls, abut_madd(p, 1e-5, normal)))
            own->outwards = fmax(own->outwards, abut_distance(p, abut_bvh_nearest(&mesh, p, &item)));
        const abut_vec3 q = random_point(&own->mesh, &normal);
        for (int tries = 0; abut_bvh_contains(
                 &hulls, abut_madd(q, (own->inwards + 1e-4) * (tries % 2 ? uniform(0, 1) : 1),
                                   tries ? abut_unit(abut_madd(random_direction(), 0.7, normal)) : normal));
             tries++)
            own->inwards += tries > 200 ? 1e-4 : 0;
        expect(abut_bvh_contains(&hulls, abut_madd(q, -1e-4, normal)));
    }
}

static int32_t parts_of(const abut_model *model)
{
    return *(const int32_t *)abut_field(model->component, "parts", ABUT_INTEGER);
}

static abut_surface bumpy_ring(void)
{
    const abut_surface made = torus(0.35, 50, 100);
    for (abut_vec3 *p = made.points.at; p < made.points.at + made.points.count; p++)
        *p = abut_vec(p->x * (1 + 0.15 * sin(5 * p->y)), p->y, p->z + 0.3 * sin(3 * p->x) * cos(2 * p->y));
    return made;
}

/* A tube's bore is narrower than the tolerance, and must stay open. The last has 10,000 triangles. */
LOOP_TEST(parts_are_within_the_tolerance_both_ways, 7)
{
    static const int32_t most[] = {1, 2, 4, 8, 20, 20, 120};
    trial own = {_i == 0   ? cubes("##")
                 : _i == 1 ? cubes("###/#/#")
                 : _i == 2 ? cubes("###/# #/###")
                 : _i == 3 ? cubes("###/###/###|###/# #/###|###/###/###")
                 : _i == 4 ? tube(0.02)
                 : _i == 5 ? torus(0.3, 16, 32)
                           : bumpy_ring()};
    write_obj("m.obj", &own.mesh);
    size_t count = 0;
    const char *model = "<ConvexDecompositionCollisionModel filename='m.obj' tolerance='0.05'/>";
    own.model = abut_scene_models(load(frame("A", abut_zero(), abut_quat_identity(), model)), &count)[0];
    expect(!strstr(messages(), "come only"));
    seed(1);
    expect(abut_call(context_with(1), measure, &own) == ABUT_OK);
    const double error = *(const double *)abut_field(own.model->component, "error", ABUT_REAL);
    expect_near(own.outwards, 0, fmin(0.05, error + 0.005));
    expect_near(own.inwards, 0, fmin(0.05, error + 0.005));
    expect(error <= (_i < 4 ? 1e-3 : 0.05));
    ck_assert_int_le(parts_of(own.model), most[_i]);
    expect_bulk(own.model->shape->bulk(own.model, 0),
                abut_bulk_within(own.mesh.points.at, own.mesh.triangles.at, own.mesh.triangles.count / 3), 1e-12);
}
END_TEST

TEST(too_few_parts_earn_a_warning)
{
    const abut_surface mesh = tube(0.5);
    write_obj("m.obj", &mesh);
    expect(try_load("", frame("A", abut_zero(), abut_quat_identity(),
                              "<ConvexDecompositionCollisionModel filename='m.obj' maxParts='3'/>")));
    expect_has(messages(), "3 parts come only within");
}
END_TEST

/* These methods keep a cache for a pair, and parts get none. */
LOOP_TEST(parts_meet_a_box_under_the_methods_for_polyhedra, 2)
{
    const abut_surface mesh = cubes("##/#");
    write_obj("m.obj", &mesh);
    size_t count = 0;
    const abut_contact *contacts = detect(
        load(text("%s" SLAB "%s", pipeline(_i ? "VClipIntersection" : "CommonPlaneIntersection", 0.1, 0, "nullptr"),
                  frame("A", abut_vec(0, 0, 0.02), abut_quat_identity(),
                        "<ConvexDecompositionCollisionModel filename='m.obj'/>"))),
        &count);
    expect(count >= 4);
    for (size_t k = 0; k < count; k++)
        expect_near(contacts[k].gap, 0.02, 1e-9);
}
END_TEST

/* It crosses the top of a frame, from part to part. */
LOOP_TEST(a_sliding_body_feels_no_seam, 2)
{
    const abut_surface mesh = cubes("#######/#     #/#######/#     #/#######");
    write_obj("m.obj", &mesh);
    const char *shape = _i ? "<OBBCollisionModel extents='0.2 0.2 0.2'/>" : sphere(0.2);
    abut_scene *scene =
        load_with(DOWN, text("<include href='pipelines/rigid.xml' responseParams='mu=0' alarmDistance='0.05'/>%s%s",
                             frame("A", abut_zero(), abut_quat_identity(),
                                   "<ConvexDecompositionCollisionModel filename='m.obj' " FIXED "/>"),
                             solid("B", abut_vec(0.5, 0.4, 1.2), abut_vec(0, 2, 0), abut_zero(), 1000, shape)));
    for (int k = 0; k < 200; k++) {
        run(scene, 1);
        expect_vector(state_of(scene, "B")->v[0], abut_vec(0, 2, 0), k < 20 ? 0.1 : 0.01);
    }
}
END_TEST

/* The hole is narrower than the tolerance, and the washer may be thinner than it too. */
LOOP_TEST(a_narrow_hole_stays_open, 6)
{
    const double half = _i % 2 ? 0.02 : 0.1;
    const abut_surface mesh = lathe((const double[][2]){{0.03, -half}, {1, -half}, {1, half}, {0.03, half}}, 4, 64);
    write_obj("m.obj", &mesh);
    abut_scene *scene = load_pair(text("<ConvexDecompositionCollisionModel filename='m.obj' tolerance='%g'/>",
                                       (const double[]){0.1, 0.04, 0.01}[_i / 2]),
                                  sphere(0.01), 1);
    const abut_contact found = nearest(scene);
    expect(found.gap > 0);
    ck_assert_int_lt(parts_of(found.a), 100);
    ck_assert_str_eq(messages(), "");
}
END_TEST

TEST(threads_change_no_part)
{
    const abut_surface mesh = torus(0.3, 8, 16);
    write_obj("m.obj", &mesh);
    double errors[2];
    for (uint32_t k = 0; k < 2; k++) {
        size_t count = 0;
        use_threads(1 + 2 * k);
        const abut_scene *scene = load(frame("A", abut_zero(), abut_quat_identity(),
                                             "<ConvexDecompositionCollisionModel filename='m.obj' tolerance='0.1'/>"));
        errors[k] = *(const double *)abut_field(abut_scene_models(scene, &count)[0]->component, "error", ABUT_REAL);
    }
    expect(errors[0] > 0 && errors[0] == errors[1]);
}
END_TEST
