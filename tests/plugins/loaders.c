/* What all loaders do to a mesh, and the formats that are only text: OBJ, OFF, .sph and .xs3. */
#include "mesh_files.h"

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"

TEST(obj_faces_become_edges_quads_and_fans)
{
    const abut_topology *mesh = loaded("MeshOBJLoader", "m.obj",
                                       "\xef\xbb\xbf# a comment\r\no name\r\n" SQUARE "v\t2 2 2 1 0.5 0.5\r"
                                       "f 1/1/1 2//1 3/2 4 # a quad\nf -1 -2 \\\n -3 -4 -5\nl 3 2 1",
                                       "");
    expect(mesh->points.count == 5);
    ck_assert_str_eq(corners(mesh, ABUT_QUAD), "0 1 2 3");
    ck_assert_str_eq(corners(mesh, ABUT_TRIANGLE), "4 3 2 4 2 1 4 1 0");
    ck_assert_str_eq(corners(mesh, ABUT_EDGE), "1 2 0 1");
    ck_assert_str_eq(messages(), "");
}
END_TEST

TEST(any_obj_statement_may_go_on_after_a_backslash)
{
    const abut_topology *mesh =
        loaded("MeshOBJLoader", "m.obj",
               "v 1 \\\r\n2\\\r\n3 \\\r\n0.5 0.5 0.5\r\nvn 0 0 \\\n1\n" SQUARE "f 1 2\\\n3# not \\\nf 3 4 5\n", "");
    expect_vector(mesh->points.at[0], abut_vec(1, 2, 3), 0);
    ck_assert_str_eq(corners(mesh, ABUT_TRIANGLE), "0 1 2 2 3 4");
    ck_assert_str_eq(messages(), "");
}
END_TEST

TEST(the_counts_of_off_may_touch_its_keyword)
{
    ck_assert_str_eq(elements(loaded("MeshOffLoader", "m.off", "OFF3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 2 1 0\n", "")),
                     "|2 1 0|||");
}
END_TEST

TEST(a_loader_places_splits_and_flips_its_mesh)
{
    const abut_topology *mesh = loaded("MeshOBJLoader", "m.obj", SQUARE "f 1 2 3 4",
                                       "triangulate='1' flipNormals='1' createSubelements='1' scale='2' scale3d='1 3 "
                                       "1' rotation='0 0 90' translation='0 0 1'");
    ck_assert_str_eq(corners(mesh, ABUT_TRIANGLE), "2 1 0 3 2 0");
    expect(abut_topology_count(mesh, ABUT_EDGE) == 5 && abut_topology_count(mesh, ABUT_QUAD) == 0);
    expect_vector(mesh->points.at[2], abut_vec(-6, 2, 1), 1e-14);
    mesh = loaded("MeshOBJLoader", "m.obj", SQUARE, "transformation='[0 2 0 7, 1 0 0 0, 0 0 1 0, 0 0 0 1]'");
    expect_vector(mesh->points.at[3], abut_vec(9, 0, 0), 0);
}
END_TEST

TEST(seams_split_vertices_and_drop_unused_ones)
{
    const abut_topology *mesh =
        loaded("MeshOBJLoader", "m.obj", "v 9 9 9\n" SQUARE "f 2//2 3//1 4//1\nf 2//1 4//1 5//1", "handleSeams='1'");
    expect(mesh->points.count == 5);
    ck_assert_str_eq(corners(mesh, ABUT_TRIANGLE), "1 2 3 0 3 4");
}
END_TEST

TEST(a_topology_reads_a_file_by_its_extension)
{
    ck_assert_str_eq(corners(loaded("MeshTopology", "m.OBJ", SQUARE "f 1 2 3", ""), ABUT_EDGE), "1 2 2 0 0 1");
}
END_TEST

TEST(the_halves_of_a_quad_keep_its_place_among_triangles)
{
    const abut_topology *mesh = loaded("MeshOBJLoader", "m.obj", SQUARE "f 1 2 3 4\nf 4 2 1", "triangulate='1'");
    ck_assert_str_eq(corners(mesh, ABUT_TRIANGLE), "0 1 2 0 2 3 3 1 0");
}
END_TEST

TEST(unused_points_can_be_left_out)
{
    const abut_topology *mesh =
        loaded("MeshOBJLoader", "m.obj", "v 9 9 9\n" SQUARE "f 5 2 3\nl 3 5", "onlyAttachedPoints='1'");
    expect(mesh->points.count == 3);
    expect_vector(mesh->points.at[2], abut_vec(0, 1, 0), 0);
    ck_assert_str_eq(elements(mesh), "1 2|2 0 1|||");
}
END_TEST

TEST(a_scale_of_three_unequal_numbers_is_ignored_and_a_projection_refused)
{
    expect_vector(loaded("MeshOBJLoader", "m.obj", SQUARE, "scale='2 2 2'")->points.at[2], abut_vec(2, 2, 0), 0);
    expect_vector(loaded("MeshOBJLoader", "m.obj", SQUARE, "scale='2 2 0'")->points.at[2], abut_vec(1, 1, 0), 0);
    expect_has(messages(), "scene.scn:2: warning: MeshOBJLoader: scale has three values, so it counts as 1");
    expect(!try_load("", "<MeshOBJLoader filename='m.obj' transformation='1 0 0 0 0 1 0 0 0 0 1 0 5 0 0 1'/>"));
    expect_has(messages(), "ending in 0 0 0 1");
}
END_TEST

TEST(off_has_comments_colours_and_polygons)
{
    const abut_topology *mesh =
        loaded("MeshOffLoader", "m.off",
               "# made by hand\nCOFF\n5 3 0\n0 0 0 1 1 1 1\n1 0 0\n\n1 1 0\n0 1 0\n# the tip\n0 0 0.1\n"
               "3 2 1 0 255 0 0\n4 0 1 2 3\n5 4 3 2 1 0\n",
               "");
    expect_vector(mesh->points.at[4], abut_vec(0, 0, 0.1), 0);
    ck_assert_str_eq(elements(mesh), "|2 1 0 4 3 2 4 2 1 4 1 0|0 1 2 3||");
}
END_TEST

#define MASSES "Xsp 3.0\nnumm 2\nmass 1 p 0 0 0 0 0 0 2 0\nmass 2 p 0 4 0 0 0 0 3 0\n"

TEST(xs3_gives_points_edges_and_springs)
{
    write_file("m.xs3", MASSES "wind 1\nlspg 1 2 1 10 2 -1\n");
    const abut_component *loader = abut_scene_root(load("<MeshXspLoader filename='m.xs3'/>"))->components.at[0];
    const abut_reals *springs = abut_field(loader, "spring", ABUT_REALS);
    ck_assert_str_eq(elements(loader->self), "1 0||||");
    expect(springs->count == 5);
    expect_vector(abut_vec(springs->at[2], springs->at[3], springs->at[4]), abut_vec(2.5, 0.5, 4), 0);
    expect_has(messages(), "m.xs3:5: 'wind' is no statement");
}
END_TEST

/* The first sphere is at (1, 2, 3) in the file, and at (2, 2, 3) in the loader. */
static const struct {
    const char *state;
    abut_vec3 first;
} placed_spheres[] = {
    {"position='@balls.position'", {2, 2, 3}},
    {"position='@balls.position' dy='1'", {2, 3, 3}},
    {"src='@balls'", {2, 2, 3}},
    {"src='@balls' translation='0 1 0'", {2, 3, 3}},
    {"src='@balls' dy='1'", {2, 3, 3}},
    {"src='@balls' scale='3'", {6, 6, 9}},
};

LOOP_TEST(the_transform_of_spheres_is_applied_once, ABUT_COUNT(placed_spheres))
{
    write_file("m.sph", "sph 1.0\nnums 2\n# two\nsphe 1 1 2 3 0.5\nsphe 2 0 0 0 0.25\n");
    const abut_scene *scene =
        load(text("<SphereLoader name='balls' filename='m.sph' translation='1 0 0'/><MechanicalObject %s/>",
                  placed_spheres[_i].state));
    const abut_reals *radii = abut_field(abut_scene_root(scene)->components.at[0], "listRadius", ABUT_REALS);
    expect(radii->count == 2 && radii->at[1] == 0.25);
    expect_vector(state_of(scene, "root")->x[0], placed_spheres[_i].first, 1e-15);
    ck_assert_str_eq(messages(), "");
}
END_TEST

static const struct {
    const char *loader, *name, *content, *message;
} broken[] = {
    {"MeshOBJLoader", "m.obj", SQUARE "f 1 2 9\nf 1 2 3", "m.obj:5: error: this names vertex 9"},
    {"MeshOBJLoader", "m.obj", SQUARE "f 1 2 0", "m.obj:5: error: there is no vertex '0'"},
    {"MeshOBJLoader", "m.obj", SQUARE "f 1 2 -5", "m.obj:5: error: there is no vertex '-5'"},
    {"MeshOBJLoader", "m.obj", SQUARE "\nf 1 x 3", "m.obj:6: error: 'x' is no corner"},
    {"MeshOBJLoader", "m.obj", SQUARE "f 1", "m.obj:5: error: this element has 1 corners"},
    {"MeshOBJLoader", "m.obj", "v 0 0\n", "m.obj:1: error: this vertex has 2 numbers"},
    {"MeshOBJLoader", "m.obj", "v 0,5 0 0\n", "m.obj:1: error: this vertex holds '0,5'"},
    {"MeshOBJLoader", "m.obj", "", "no vertices"},
    {"MeshOffLoader", "m.off", "OFF\n2 0 0\n0 0 0\n", "m.off:4: error: this vertex has 0 numbers"},
    {"MeshOffLoader", "m.off", "OFF\n1 1 0\n0 0 0\n3 0 0 1\n", "m.off:4: error: this names point 1"},
    {"MeshOffLoader", "m.off", "OFF\n1 0 0\n0 0 0\n1 1 1\n", "m.off:4: error: the file goes on"},
    {"MeshOffLoader", "m.off", SQUARE, "m.off:1: error: the file does not start with OFF"},
    {"SphereLoader", "m.sph", "sph 1.0\nsphe 1 0 0 0\n", "m.sph:2: error: this sphere has 4 numbers"},
    {"SphereLoader", "m.sph", "sph 1.0\nsphe 1 0 0 0 -1\n", "m.sph:2: error: this sphere's radius is -1"},
    {"SphereLoader", "m.sph", SQUARE, "the file has no spheres"},
    {"MeshXspLoader", "m.xs3", MASSES "lspg 1 1 3 1 1 1\n", "m.xs3:5: error: this names mass 3"},
    {"MeshXspLoader", "m.xs3", MASSES "lspg 1 1 1 1 1 -1\n", "m.xs3:5: error: this spring joins masses at one place"},
    {"MeshTopology", "m.blend", "", "no loader reads m.blend"},
};

LOOP_TEST(a_malformed_mesh_is_refused_with_its_line, ABUT_COUNT(broken))
{
    write_file(broken[_i].name, broken[_i].content);
    expect(!try_load("", text("<%s filename='%s'/>", broken[_i].loader, broken[_i].name)));
    expect_has(messages(), broken[_i].message);
}
END_TEST
