/* A box, a rectangle or a line of equal cells. */
#include "lattice.h"

typedef struct regular_grid {
    grid grid;
    abut_vec3 first_point;
    bool lists[ABUT_ELEMENT_KINDS];
    bool follows; /* whether the node's state transforms first_point */
} regular_grid;

static uint32_t point_index(const abut_topology *mesh, index3 point)
{
    return point.at[0] + mesh->grid[0] * (point.at[1] + mesh->grid[1] * point.at[2]);
}

/* Adds an element at every point where it fits. Each corner is a digit, whose bits are steps along x, y and z. */
static void add_everywhere(abut_topology *mesh, abut_element kind, const char *corners)
{
    uint32_t reach = 0;
    for (const char *digit = corners; *digit; digit++)
        reach |= (uint32_t)(*digit - '0');
    const lattice origins = {
        .cells = {mesh->grid[0] - (reach & 1U), mesh->grid[1] - (reach >> 1U & 1U), mesh->grid[2] - (reach >> 2U)}};
    for (size_t number = 0; number < lattice_size(&origins); number++) {
        const index3 p = cell_coords(&origins, number);
        for (const char *digit = corners; *digit; digit++) {
            const uint32_t steps = (uint32_t)(*digit - '0');
            ABUT_PUSH(mesh->elements[kind],
                      point_index(mesh, (index3){{p.at[0] + (steps & 1U), p.at[1] + (steps >> 1U & 1U),
                                                  p.at[2] + (steps >> 2U)}}));
        }
    }
}

static void add_elements(regular_grid *self)
{
    static const char *const faces[] = {"0132", "0154", "0264"}, *const lines[] = {"01", "02", "04"};
    abut_topology *mesh = &self->grid.mesh;
    if (self->lists[ABUT_HEXAHEDRON])
        add_everywhere(mesh, ABUT_HEXAHEDRON, "01324576");
    for (uint32_t axis = 0; axis < 3 && (self->lists[ABUT_QUAD] || self->lists[ABUT_TRIANGLE]); axis++)
        add_everywhere(mesh, ABUT_QUAD, faces[axis]);
    for (size_t q = 0; q < abut_topology_count(mesh, ABUT_QUAD) && self->lists[ABUT_TRIANGLE]; q++)
        for (const char *digit = "012023"; *digit; digit++)
            ABUT_PUSH(mesh->elements[ABUT_TRIANGLE], abut_topology_element(mesh, ABUT_QUAD, q)[*digit - '0']);
    if (!self->lists[ABUT_EDGE])
        return;
    abut_topology_derive(mesh, ABUT_TRIANGLE, ABUT_EDGE, ABUT_TRIANGLE_EDGES, false);
    for (uint32_t axis = 0; axis < 3 && mesh->elements[ABUT_TRIANGLE].count == 0; axis++)
        add_everywhere(mesh, ABUT_EDGE, lines[axis]);
}

static bool init(abut_component *component)
{
    regular_grid *self = component->self;
    lattice *cells = &self->grid.lattice;
    grid_read_box(component);
    if (!grid_make_lattice(component, 0))
        return false;
    /* With one point along x or y, SOFA puts it in the middle. */
    cells->origin.x += cells->cells[0] == 0 ? cells->spacing.x / 2 : 0;
    cells->origin.y += cells->cells[1] == 0 ? cells->spacing.y / 2 : 0;
    cells->origin = self->first_point = abut_is_set(component, "p0") ? self->first_point : cells->origin;

    abut_topology *mesh = &self->grid.mesh;
    const lattice points = {.cells = {cells->cells[0] + 1, cells->cells[1] + 1, cells->cells[2] + 1}};
    *mesh = (abut_topology){.grid = {points.cells[0], points.cells[1], points.cells[2]}, .spacing = cells->spacing};
    for (size_t number = 0; number < lattice_size(&points); number++)
        ABUT_PUSH(mesh->points, lattice_point(cells, cell_coords(&points, number)));
    add_elements(self);
    derive_lists(mesh);
    self->grid.points = abut_vec(points.cells[0], points.cells[1], points.cells[2]);
    return true;
}

/* Locates points in the grid's own geometry, however the state has been rotated or scaled. */
static bool embed(const void *data, const abut_vec3 *vertices, const abut_vec3 *points, size_t count, abut_map *map)
{
    const grid *self = data;
    if (lattice_size(&self->lattice) == 0 || abut_min_coordinate(abut_vec_abs(self->lattice.spacing)) == 0)
        return embed_in_mesh(data, vertices, points, count, map);
    const abut_vec3 shift = abut_sub(((const regular_grid *)data)->first_point, self->lattice.origin);
    *map = empty_map(count);
    for (size_t i = 0; i < count; i++) {
        const abut_vec3 at = lattice_coordinates(&self->lattice, abut_sub(points[i], shift));
        index3 cell;
        uint32_t corners[8];
        cell_at(&self->lattice, at, &cell);
        for (uint32_t k = 0; k < 8; k++)
            corners[k] = point_index(&self->mesh, corner_of(cell, k));
        interpolate(map, i, ABUT_HEXAHEDRON, corners, abut_sub(at, index_vector(cell)));
    }
    return true;
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(grid_attributes, regular_grid, grid),
    {"max", ABUT_FIELD(regular_grid, grid.high), "1 1 1", "m", "The highest corner"},
    {"p0", ABUT_FIELD(regular_grid, first_point), "0 0 0", "m", "Where the first point is, if not at min"},
    {"followState", ABUT_FIELD(regular_grid, follows), "0", NULL,
     "For mappings, p0 is scaled and moved with the state in this node, though not turned", .old_initial = "1"},
    {"computeEdgeList", ABUT_FIELD(regular_grid, lists[ABUT_EDGE]), "1", NULL,
     "List the diagonals of the triangles among the edges"},
    {"computeTriangleList", ABUT_FIELD(regular_grid, lists[ABUT_TRIANGLE]), "1", NULL,
     "List two triangles for each quad", .old_initial = "0"},
    {"computeQuadList", ABUT_FIELD(regular_grid, lists[ABUT_QUAD]), "1", NULL,
     "List the quads by axis; otherwise they are derived from the cells"},
    {"computeHexaList", ABUT_FIELD(regular_grid, lists[ABUT_HEXAHEDRON]), "1", NULL, "List the cells"},
    {0},
};

const abut_component_type regular_grid_type = {
    .name = "RegularGridTopology",
    .help = "A box of equal cells, whose points are numbered with x fastest",
    .old_names = "RegularGrid",
    .interface_id = ABUT_TOPOLOGY_ID,
    .functions = &(const abut_embedder){sizeof(abut_embedder), embed},
    .self_size = sizeof(regular_grid),
    .attributes = attributes,
    .quiet = TOPOLOGY_QUIET " computePointList",
    .init = init,
};
