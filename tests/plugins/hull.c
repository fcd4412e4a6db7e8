/* Convex hulls, against the points that they are made from. */
#include "clouds.h"

static const abut_model *model_of(const char *inside)
{
    size_t count = 0;
    return abut_scene_models(load(frame("A", abut_zero(), abut_quat_identity(), inside)), &count)[0];
}

static void expect_sound(const abut_model *model, double size)
{
    abut_vec3 stretch = abut_vec(1, 1, 1);
    const abut_polyhedron *solid = model->shape->polyhedron(model, 0, &stretch);
    const uint32_t sides = solid->leaving[solid->vertex_count];
    expect(solid->vertex_count + solid->face_count == 2 + sides / 2);
    for (uint32_t k = 0; k < sides; k++) {
        const abut_half_edge *side = &solid->sides[k], *next = &solid->sides[side->next],
                             *twin = &solid->sides[side->twin];
        const abut_vec3 normal = solid->normals[side->face],
                        along = abut_times(stretch, abut_sub(solid->vertices[side->to], solid->vertices[side->from]));
        expect(k >= solid->leaving[side->from] && k < solid->leaving[side->from + 1]);
        expect(next->from == side->to && next->face == side->face && twin->to == side->from && twin->twin == k);
        expect(solid->sides[solid->first_side[side->face]].face == side->face);
        expect_vector(side->direction, abut_unit(along), 1e-12);
        expect_near(abut_dot(along, normal), 0, 1e-12 * size);
        expect(abut_dot(abut_cross(side->direction, next->direction), normal) > 0);
        expect(abut_dot(abut_cross(normal, solid->normals[twin->face]), side->direction) > 0);
    }
}

LOOP_TEST(a_hull_is_a_sound_polyhedron_that_reaches_as_far_as_its_points, 3 * CLOUD_KINDS)
{
    seed((uint64_t)_i);
    const double size = _i % 3 == 0 ? 1e-6 : _i % 3 == 1 ? 1 : 1e5;
    for (size_t count = 6; count < 2000; count *= 4) {
        const abut_points cloud = random_cloud((cloud_kind)(_i / 3), count, size);
        const abut_model *model = model_of(hull_model(&cloud));
        expect_sound(model, size);
        for (uint32_t k = 0; k < 100; k++) {
            const abut_vec3 any = random_direction();
            const abut_vec3 way = k % 2 ? any : abut_vec(round(any.x), round(any.y), round(any.z));
            double most = -HUGE_VAL;
            for (size_t p = 0; p < count; p++)
                most = abut_max(most, abut_dot(cloud.at[p], way));
            expect_near(abut_dot(model->shape->support(model, 0, way), way), most, 1e-12 * size);
        }
    }
}
END_TEST

TEST(a_box_is_a_sound_polyhedron)
{
    expect_sound(model_of("<OBBCollisionModel extents='1 2 3'/>"), 1);
}
END_TEST

/* A prism is tilted and its points are rounded to six digits. Its cap is still one face, and a wide one. */
LOOP_TEST(a_flat_side_is_one_face, 3)
{
    seed(2);
    const size_t corners = _i == 0 ? 4 : _i == 1 ? ABUT_FACE_CORNERS : 100;
    const abut_quat turn = random_turn();
    const abut_points cloud = random_cloud(PRISM, 2 * corners, 1e6);
    for (abut_vec3 *p = cloud.at; p < cloud.at + cloud.count; p++) {
        *p = abut_rotate(turn, *p);
        *p = abut_scale(1e-6, abut_vec(round(p->x), round(p->y), round(p->z)));
    }
    const abut_model *model = model_of(hull_model(&cloud));
    const abut_vec3 up = abut_rotate(turn, abut_vec(0, 0, 1));
    abut_vec3 face[ABUT_FACE_CORNERS];
    const uint32_t count = model->shape->face(model, 0, up, face);
    expect(count == (_i == 0 ? 4 : ABUT_FACE_CORNERS));
    double area = 0;
    for (uint32_t k = 0; k < count; k++) {
        expect_near(abut_dot(face[k], up), 0.5, 1e-6);
        area += abut_dot(abut_cross(face[k], face[(k + 1) % count]), up) / 2;
    }
    expect_near(area, count * sin(2 * ABUT_PI / count) / 2, 0.01);
}
END_TEST

TEST(a_hull_from_a_file_has_the_mass_of_its_tetrahedron)
{
    write_file("corner.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 0.1 0.1 0.1\nf 1 2 3\n");
    const abut_state *state =
        model_of("<ShapeMass density='3'/><ConvexCollisionModel filename='corner.obj' scale='2'/>")->state->root;
    expect_near(state->mass[0], 4, 1e-13);
    expect_vector(state->x[0], abut_vec(0.5, 0.5, 0.5), 1e-13);
    expect_vector(state->inertia[0].x, abut_vec(1.2, 0.2, 0.2), 1e-13);
}
END_TEST

static const char *const faults[][2] = {{"", "it has no points"},
                                        {"points='1 2 3 1 2 3'", "all in one place"},
                                        {"points='0 0 0 1 1 1 2 2 2 3 3 3'", "on one line"},
                                        {"points='1 0 0 0 1 0 0 0 1 0.2 0.3 0.5'", "in one plane"},
                                        {"points='1 0 0' filename='a.obj'", "keep one of them"}};

LOOP_TEST(a_hull_without_a_volume_is_refused, ABUT_COUNT(faults))
{
    expect(!try_load("", frame("A", abut_zero(), abut_quat_identity(),
                               text("<ShapeMass/><ConvexCollisionModel %s/>", faults[_i][0]))));
    expect_has(messages(), faults[_i][1]);
    expect(!strstr(messages(), "ShapeMass"));
}
END_TEST
