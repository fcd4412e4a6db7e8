/* Grids and topological mappings: how many elements they make, and which way those face. */
#include "tests/support.h"

#define GRID "<RegularGridTopology name='grid' n='4 3 3' min='1 1 1' max='4 2 3'/>"
#define INTO(kind, mapping) "<Node><" kind "SetTopologyContainer/><" mapping "/>"
#define BOX \
    "position='0 0 0 1 0 0 1 1 0 0 1 0 0 0 1 1 0 1 1 1 1 0 1 1' quads='0 3 2 1 4 5 6 7 0 1 5 4 1 2 6 5 2 3 7 6 3 0 4 " \
    "7'"
/* Two small triangles at the ends of the unit cube. */
#define APART \
    "min='0 0 0' max='1 1 1' position='.1 .1 .1 .2 .1 .1 .1 .2 .1 .9 .9 .9 .8 .9 .9 .9 .8 .9' triangles='0 1 2 3 4 5'"

/* The last topology of a scene. */
static const abut_topology *mesh_of(const char *inside)
{
    const abut_node *node =
        state_of(load(text("<Node name='A'><MechanicalObject/>%s</Node>", inside)), "A")->component->node;
    while (node->children.count > 0)
        node = node->children.at[0];
    return abut_find(node, ABUT_TOPOLOGY_ID, ABUT_HERE)->self;
}

static double volume_of(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d)
{
    return abut_dot(abut_cross(abut_sub(b, a), abut_sub(c, a)), abut_sub(d, a)) / 6;
}

/* By the divergence theorem; negative if the faces look inwards. */
static double enclosed(const abut_topology *mesh, abut_element kind)
{
    const abut_vec3 *x = mesh->points.at;
    double sum = 0;
    for (size_t f = 0; f < abut_topology_count(mesh, kind); f++) {
        const uint32_t *corners = abut_topology_element(mesh, kind, f);
        for (uint32_t k = 2; k < abut_corners(kind); k++)
            sum += volume_of(abut_zero(), x[corners[0]], x[corners[k - 1]], x[corners[k]]);
    }
    return sum;
}

static const struct {
    const char *inside;
    size_t points, counts[ABUT_ELEMENT_KINDS];
} meshes[] = {
    {GRID, 36, {75 + 52, 104, 52, 0, 12}},
    {"<RegularGridTopology n='4 3 3' computeQuadList='0' computeEdgeList='0'/>", 36, {75, 104, 52, 0, 12}},
    {"<RegularGridTopology n='4 3 3' computeQuadList='0' computeTriangleList='0'/>", 36, {75, 0, 52, 0, 12}},
    {"<RegularGridTopology nx='4' ny='1' nz='3'/>", 12, {17 + 6, 12, 6, 0, 0}},
    {"<RegularGridTopology n='1 5 1'/>", 5, {4, 0, 0, 0, 0}},
    {"<RegularGridTopology max='2 1 1' cellWidth='0.7' computeTriangleList='0'/>", 36, {75, 0, 52, 0, 12}},
    {GRID INTO("Quad", "Hexa2QuadTopologicalMapping") "</Node>", 36, {64, 0, 32, 0, 0}},
    {GRID INTO("Tetrahedron", "Hexa2TetraTopologicalMapping swapping='1'") "</Node>",
     36,
     {75 + 52 + 12, 176, 0, 72, 0}},
    {"<SparseGridTopology n='4 4 4' " BOX "/>", 64, {144, 0, 108, 0, 27}},
    {"<SparseGridTopology n='5 5 5' " APART "/>", 16, {24, 0, 12, 0, 2}},
    {"<SparseGridTopology nbVirtualFinerLevels='2' " APART "/>", 8, {12, 0, 6, 0, 1}},
    {"<SparseGridRamificationTopology nbVirtualFinerLevels='2' " APART "/>", 16, {24, 0, 12, 0, 2}},
};

LOOP_TEST(a_mesh_has_its_number_of_elements, ABUT_COUNT(meshes))
{
    const abut_topology *mesh = mesh_of(meshes[_i].inside);
    expect(mesh->points.count == meshes[_i].points);
    for (abut_element kind = ABUT_EDGE; kind < ABUT_ELEMENT_KINDS; kind++)
        expect_near((double)abut_topology_count(mesh, kind), (double)meshes[_i].counts[kind], 0);
}
END_TEST

TEST(a_regular_grid_runs_x_fastest_and_a_sparse_grid_z)
{
    expect_vector(mesh_of(GRID)->points.at[1 + 4 * (2 + 3 * 1)], abut_vec(2, 2, 2), 1e-15);
    expect_vector(mesh_of("<RegularGridTopology n='1 2 2'/>")->points.at[0], abut_vec(0.5, 0, 0), 0);
    expect_vector(mesh_of("<SparseGridTopology " BOX "/>")->points.at[1], abut_vec(-0.01, -0.01, 1.01), 1e-15);
}
END_TEST

LOOP_TEST(the_tetrahedra_of_a_grid_fill_it_and_their_skin_encloses_it, 2)
{
    const char *const split = text(GRID INTO("Tetrahedron", "Hexa2TetraTopologicalMapping swapping='%d'"), _i);
    const abut_topology *mesh = mesh_of(text("%s</Node>", split));
    const abut_vec3 *x = mesh->points.at;
    for (size_t t = 0; t < 72; t++) {
        const uint32_t *c = abut_topology_element(mesh, ABUT_TETRAHEDRON, t);
        expect_near(volume_of(x[c[0]], x[c[1]], x[c[2]], x[c[3]]), 6.0 / 72, 1e-15);
    }
    for (int flip = 0; flip < 2; flip++) {
        mesh = mesh_of(text("%s" INTO("Triangle", "Tetra2TriangleTopologicalMapping flipNormals='%d'") "</Node></Node>",
                            split, flip));
        expect_near(enclosed(mesh, ABUT_TRIANGLE), flip ? -6 : 6, 1e-13);
        expect(_i == 0 || abut_topology_count(mesh, ABUT_TRIANGLE) == 64);
    }
}
END_TEST

LOOP_TEST(the_skin_of_hexahedra_encloses_them, 2)
{
    const char *const skin =
        text(GRID "<Node><HexahedronSetTopologyContainer position='@grid.position' hexahedra='@grid.hexahedra'/>" INTO(
                 "Quad", "Hexa2QuadTopologicalMapping flipNormals='%d'"),
             _i);
    expect_near(enclosed(mesh_of(text("%s</Node></Node>", skin)), ABUT_QUAD), _i ? -6 : 6, 1e-13);
}
END_TEST

TEST(a_flipped_quad_is_read_backwards_and_halves_face_as_their_quads)
{
    const char *const cube = "<HexahedronSetTopologyContainer position='0 0 0 1 0 0 1 1 0 0 1 0 0 0 1 1 0 1 1 1 1 0 1 "
                             "1' hexas='0 1 2 3 4 5 6 7'/>" INTO("Quad", "Hexa2QuadTopologicalMapping flipNormals='1'");
    const uint32_t *first = abut_topology_element(mesh_of(text("%s</Node>", cube)), ABUT_QUAD, 0);
    expect(first[0] == 1 && first[1] == 2 && first[2] == 3 && first[3] == 0);
    const abut_topology *halves =
        mesh_of(text("%s" INTO("Triangle", "Quad2TriangleTopologicalMapping") "</Node></Node>", cube));
    expect(abut_topology_count(halves, ABUT_TRIANGLE) == 12);
    expect_near(enclosed(halves, ABUT_TRIANGLE), -1, 1e-15);
}
END_TEST

TEST(cells_weigh_as_much_as_they_hold)
{
    const abut_topology *mesh = mesh_of("<SparseGridTopology n='4 4 4' " BOX "/>");
    expect(mesh->fill[0] == 0.5 && mesh->fill[25] == 0.5 && mesh->fill[26] == 1);
    expect(mesh_of("<SparseGridTopology n='4 4 4' fillWeighted='0' " BOX "/>")->fill[0] == 1);
    expect_near(mesh_of("<SparseGridTopology nbVirtualFinerLevels='2' " BOX "/>")->fill[0], (56 * 0.5 + 8) / 64, 0);
}
END_TEST

TEST(a_grid_that_cannot_be_made_is_refused)
{
    expect(!try_load("", "<RegularGridTopology n='2000 2000 2000'/>"));
    expect_has(messages(), "points in grids");
    expect(!try_load("", "<SparseGridTopology/>"));
    expect_has(messages(), "no surface to fill");
}
END_TEST
