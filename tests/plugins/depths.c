/* A distance field that is a box overlaps other solids by as much as that box does, across edges and corners too. */
#include "solids.h"

#define BOX "<OBBCollisionModel extents='0.5 0.5 0.5'/>"

static const char *cube_field(void)
{
    const abut_surface mesh = cubes("#");
    for (size_t k = 0; k < mesh.points.count; k++)
        mesh.points.at[k] = abut_sub(mesh.points.at[k], abut_vec(0.5, 0.5, 0.5));
    write_obj("cube.obj", &mesh);
    return "<DistanceFieldCollisionModel filename='cube.obj' spacing='0.05'/>";
}

/* Every other pose has eighth turns and lies on a lattice, where edges run along edges and faces tie. No depth reads
 * too deep; a few of the deepest read shallow. */
LOOP_TEST(a_field_overlaps_by_the_shortest_move_that_parts_it, 4)
{
    static const char *const others[] = {BOX, BOX, "<CylinderCollisionModel radii='0.4' heights='0.6'/>",
                                         "<CapsuleCollisionModel radii='0.1' heights='1'/>"};
    const char *cube = cube_field();
    abut_scene *field = load_pair(cube, _i == 0 ? cube : others[_i], 0.01), *box = load_pair(BOX, others[_i], 9);
    int exact = 0;
    seed((uint64_t)_i);
    for (int k = 0; k < 100; k++) {
        const abut_vec3 eighths = {floor(uniform(0, 2)), floor(uniform(0, 2)), 0};
        const abut_quat turn = k % 2 ? random_turn() : abut_quat_euler(abut_scale(ABUT_PI / 4, eighths));
        abut_vec3 at = k % 2 ? abut_scale(2, random_direction())
                             : abut_vec(0.05 * floor(uniform(0, 12)), 0.05 * floor(uniform(0, 12)), 2);
        put_frame(box, "B", at, turn);
        const abut_contact far = nearest(box);
        at = abut_madd(at, -(k % 2 ? uniform(0.01, 0.2) : 0.05 * floor(uniform(1, 4))) - far.gap, far.normal);
        put_frame(box, "B", at, turn);
        put_frame(field, "B", at, turn);
        const double wanted = nearest(box).gap, got = nearest(field).gap;
        expect(got > wanted - 0.005 && got < wanted / 2);
        exact += fabs(got - wanted) < 0.005;
    }
    expect(exact >= 95);
}
END_TEST

/* The solids' hulls overlap far more than they do, so only the edge itself can tell. It lies as deep under the side of
 * a step as under its top. */
TEST(an_edge_along_an_edge_of_a_concave_field_leaves_by_a_face)
{
    const abut_surface stairs = cubes("###|#");
    write_obj("stairs.obj", &stairs);
    abut_scene *scene =
        load_pair("<DistanceFieldCollisionModel filename='stairs.obj' spacing='0.05'/>", cube_field(), 0.01);
    put_frame(scene, "B", abut_vec(2.95, 0.6, 0.95 + sqrt(0.5)), abut_quat_from_rotvec(abut_vec(0, ABUT_PI / 4, 0)));
    expect_near(nearest(scene).gap, -0.05, 0.005);
}
END_TEST
