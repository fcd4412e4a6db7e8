/* Distance fields, against closed forms and the convex shapes that they imitate. */
#include "solids.h"

#define RING \
    "<DistanceFieldCollisionModel function='(hypot(x, y) - 1)^2 + z^2 = 0.3**2' box='-1.4 -1.4 -0.4 1.4 1.4 0.4' " \
    "spacing='0.04'/>"
#define CUBE \
    "<DistanceFieldCollisionModel function='max(abs(x), abs(y), abs(z)) - 0.5' box='-1 -1 -1 1 1 1' spacing='0.04'/>"

static const char *field_of(const char *function, const char *box)
{
    return text("<DistanceFieldCollisionModel function='%s' box='%s' spacing='0.05'/>", function, box);
}

LOOP_TEST(a_ball_feels_the_true_distance_of_a_torus, 2)
{
    const abut_surface mesh = torus(0.3, 48, 128);
    write_obj("ring.obj", &mesh);
    abut_scene *scene = load_pair(_i ? "<DistanceFieldCollisionModel filename='ring.obj' spacing='0.05'/>" : RING,
                                  "<SphereCollisionModel radius='0.1'/>", 5);
    seed(1);
    for (int k = 0; k < 60; k++) {
        const abut_vec3 core = abut_unit(abut_times(random_direction(), abut_vec(1, 1, 0))),
                        way = abut_unit(abut_across(random_direction(), abut_vec(-core.y, core.x, 0)));
        const double gap = uniform(-0.25, 0.45);
        put_frame(scene, "B", abut_madd(core, 0.4 + gap, way), random_turn());
        const abut_contact found = nearest(scene);
        expect_near(found.gap, gap, _i ? 1.5e-3 : 5e-4);
        expect_vector(found.normal, way, _i ? 0.08 : 0.03);
    }
}
END_TEST

/* Apart, and overlapping a little. */
LOOP_TEST(a_cube_meets_every_shape_as_a_box_does, 16)
{
    static const char *const others[] = {"<SphereCollisionModel radius='0.3'/>",
                                         "<SphereCollisionModel radius='0.01'/>",
                                         "<CapsuleCollisionModel radii='0.1' heights='1'/>",
                                         "<OBBCollisionModel extents='0.2 0.5 0.8'/>",
                                         "<CylinderCollisionModel radii='0.4' heights='0.6'/>",
                                         "<EllipsoidCollisionModel radii='0.7 0.3 0.1'/>",
                                         "<SuperquadricCollisionModel radii='0.5 0.3 0.4' exponents='4 3'/>"};
    const abut_surface mesh = cubes("#");
    for (size_t k = 0; k < mesh.points.count; k++)
        mesh.points.at[k] = abut_sub(mesh.points.at[k], abut_vec(0.5, 0.5, 0.5));
    write_obj("m.obj", &mesh);
    const char *cube = _i < 8 ? CUBE : "<DistanceFieldCollisionModel filename='m.obj' spacing='0.04'/>";
    abut_scene *field = load_pair(cube, _i % 8 == 7 ? cube : others[_i % 8], 0.05);
    abut_scene *box = load_pair("<OBBCollisionModel extents='0.5 0.5 0.5'/>",
                                _i % 8 == 7 ? "<OBBCollisionModel extents='0.5 0.5 0.5'/>" : others[_i % 8], 9);
    seed((uint64_t)_i);
    for (int k = 0; k < 60; k++) {
        const abut_quat turn = random_turn();
        abut_vec3 at = abut_scale(2, random_direction());
        put_frame(box, "B", at, turn);
        const abut_contact far = nearest(box);
        at = abut_madd(at, uniform(-0.01, 0.03) - far.gap, far.normal);
        put_frame(box, "B", at, turn);
        put_frame(field, "B", at, turn);
        /* In spacings. Between two meshes' fields, the edges that cross are both known only at their nodes, so the
         * errors of two samplings add up. */
        expect_near(nearest(field).gap, nearest(box).gap, (_i < 8 ? 0.15 : _i < 15 ? 0.02 : 0.04) * 0.04);
    }
}
END_TEST

TEST(masses_are_exact)
{
    const double volume = 2 * ABUT_PI * ABUT_PI * 0.09, level = volume * (1 + 0.75 * 0.09) / 2;
    expect_bulk(weigh(RING), abut_bulk_symmetric(volume, abut_vec(level, level, volume * 0.09 / 4)), 2e-5);
    expect_bulk(weigh(CUBE), weigh("<OBBCollisionModel extents='0.5 0.5 0.5'/>"), 2e-5);
    expect_bulk(weigh(field_of("x*x + z*z - 0.25", "-1 -0.4 -1 1 0.4 1")),
                weigh("<CylinderCollisionModel radii='0.5' heights='0.8'/>"), 2e-4);
    expect_near(weigh(field_of("x^2 + y^2 + z^2 - 1", "-1 -1 -1 1 1 1")).volume, 4 * ABUT_PI / 3, 1e-5);
}
END_TEST

/* Each is the height of a slab on a unit square. */
LOOP_TEST(a_formula_reads_as_in_mathematics, 7)
{
    static const char *const halves[] = {"1 - 0.25 - .25",      "2^-1",        "-2^2 + 4.5",
                                         "2^3^0 / 2 / 2",       "sin(pi / 6)", "min(3, 5e-1, 2) * (abs(-2) - 1)",
                                         "sqrt(exp(log(0.25)))"};
    expect_near(weigh(field_of(text("z - (%s)", halves[_i]), "0 0 0 1 1 1")).volume, 0.5, 1e-4);
}
END_TEST

/* All turned over, every third triangle turned over, and with a cavity. */
LOOP_TEST(winding_is_corrected, 3)
{
    const abut_surface mesh = cubes(_i < 2 ? "##/#" : "###/###/###|###/# #/###|###/###/###");
    for (size_t k = 0; k < mesh.triangles.count; k += _i == 0 ? 3 : 9) {
        const uint32_t first = mesh.triangles.at[k];
        mesh.triangles.at[k] = mesh.triangles.at[k + 1];
        mesh.triangles.at[k + 1] = first;
    }
    write_obj("m.obj", &mesh);
    const char *model = "<DistanceFieldCollisionModel filename='m.obj' spacing='0.1'/>";
    expect_near(weigh(model).volume, _i < 2 ? 3 : 26, 1e-12);
    abut_scene *scene = load_pair(model, "<SphereCollisionModel radius='0.1'/>", 1);
    put_frame(scene, "B", abut_vec(1.2, 1.5, _i < 2 ? 0.5 : 1.5), abut_quat_identity());
    expect_near(nearest(scene).gap, 0.1, 1e-5);
    put_frame(scene, "B", abut_vec(0.2, 0.5, 0.5), abut_quat_identity());
    expect_near(nearest(scene).gap, -0.3, 1e-5);
}
END_TEST

LOOP_TEST(a_bad_field_is_explained, 10)
{
    static const char *const cases[][2] = {
        {"filename='open.obj'", "is open: it has a hole at the edge from ("},
        {"", "either a filename or a function"},
        {"function='x'", "needs a box"},
        {"function='x + w' box='0 0 0 1 1 1'", "has 'w' at character 5"},
        {"function='2 x' box='0 0 0 1 1 1'", "at character 3; write one of + - * / ^"},
        {"function='(x' box='0 0 0 1 1 1'", "ends too soon; add ')'"},
        {"function='sqrt(x - 0.5)' box='0 0 0 1 1 1'", "has no value at ("},
        {"function='1 + x' box='0 0 0 1 1 1'", "nowhere negative"},
        {"function='-x' box='0 0 0 1 1 1' spacing='1e-9'", "give one from"},
        {"function='----------------------------------------------------------------------x' box='0 0 0 1 1 1'",
         "fewer brackets"}};
    abut_surface mesh = cubes("#");
    mesh.triangles.count -= 3;
    write_obj("open.obj", &mesh);
    expect(!try_load(
        "", frame("A", abut_zero(), abut_quat_identity(), text("<DistanceFieldCollisionModel %s/>", cases[_i][0]))));
    expect_has(messages(), cases[_i][1]);
}
END_TEST

LOOP_TEST(a_cube_that_has_sunk_into_a_triangle_is_held_by_its_underside, 3)
{
    const double depth = (const double[]){0.002, 0.05, 0.3}[_i];
    abut_scene *scene = load(text("%s%s%s", pipeline("ExactIntersection", 0.01, 0, "nullptr"), SHEET,
                                  frame("A", abut_vec(0, 0, 0.5 - depth), abut_quat_identity(), CUBE)));
    size_t count = 0;
    const abut_contact *found = detect(scene, &count);
    expect(count >= 4);
    for (size_t k = 0; k < count; k++)
        expect(fabs(found[k].gap + depth) < 1e-4 && fabs(found[k].normal.z) > 0.999);
}
END_TEST

TEST(shells_that_overlap_earn_a_warning)
{
    abut_surface mesh = cubes("# #");
    for (abut_vec3 *p = mesh.points.at; p < mesh.points.at + mesh.points.count; p++)
        *p = p->x > 1.5 ? abut_add(*p, abut_vec(-1.5, 0.2, 0.1)) : *p;
    write_obj("m.obj", &mesh);
    weigh("<DistanceFieldCollisionModel filename='m.obj' spacing='0.2'/>");
    expect_has(messages(), "the mesh overlaps itself near");
}
END_TEST
