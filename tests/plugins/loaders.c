/* Mesh files. */
#include "tests/support.h"

static const abut_topology *loaded(const char *loader, const char *name, const char *content, const char *attributes)
{
    write_file(name, content);
    const abut_scene *scene = load(text("<%s filename='%s' %s/>", loader, name, attributes));
    return abut_scene_root(scene)->components.at[0]->self;
}

static const char *corners(const abut_topology *mesh, abut_element kind)
{
    const char *list = "";
    for (size_t k = 0; k < mesh->elements[kind].count; k++)
        list = text("%s%s%u", list, k ? " " : "", mesh->elements[kind].at[k]);
    return list;
}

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

TEST(a_loader_places_splits_and_flips_its_mesh)
{
    const abut_topology *mesh = loaded("MeshOBJLoader", "m.obj", SQUARE "f 1 2 3 4",
                                       "triangulate='1' flipNormals='1' createSubelements='1' scale='2' scale3d='1 3 "
                                       "1' rotation='0 0 90' translation='0 0 1'");
    ck_assert_str_eq(corners(mesh, ABUT_TRIANGLE), "3 2 1 3 1 0");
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
    {"MeshTopology", "m.blend", "", "no loader reads m.blend"},
};

LOOP_TEST(a_malformed_mesh_is_refused_with_its_line, ABUT_COUNT(broken))
{
    write_file(broken[_i].name, broken[_i].content);
    expect(!try_load("", text("<%s filename='%s'/>", broken[_i].loader, broken[_i].name)));
    expect_has(messages(), broken[_i].message);
}
END_TEST
