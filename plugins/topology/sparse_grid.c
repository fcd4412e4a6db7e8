/* The cells of a lattice that a closed surface fills. With ramification (Nesme, Kry, Jerabkova and Faure 2009), a cell
 * is doubled wherever finer lattices show it to hold separate parts, so that those can move apart. */
#include "lattice.h"

/* A connected part of what is in one cell. It becomes a hexahedron. */
typedef struct piece {
    index3 cell;
    occupancy occupancy;
    double weight;
    uint32_t parent; /* in the next coarser level */
} piece;

/* Piece `high` touches piece `low`, which is in the cell before its own along an axis. */
typedef struct link {
    uint32_t high, low, axis;
} link;

typedef struct level {
    lattice lattice;
    uint32_t *cell_of;  /* for each lattice cell, its index among the filled ones, or ABUT_NONE */
    abut_indices first; /* for each filled cell its first piece, and then the piece count */
    ABUT_ARRAY(piece) pieces;
    ABUT_ARRAY(link) links;
} level;

typedef struct sparse_grid {
    grid grid;
    const char *file;
    int32_t refinements;
    bool weighted, finest_connectivity;
    level *levels; /* from the finest */
} sparse_grid;

static level empty_level(lattice cells)
{
    const level result = {.lattice = cells, .cell_of = ABUT_NEW(uint32_t, lattice_size(&cells))};
    memset(result.cell_of, 0xff, lattice_size(&cells) * sizeof(uint32_t));
    return result;
}

static void start_cell(level *to, index3 cell)
{
    to->cell_of[cell_index(&to->lattice, cell)] = (uint32_t)to->first.count;
    ABUT_PUSH(to->first, (uint32_t)to->pieces.count);
}

/* The cells on the boundary come first, and then those inside. */
static level finest_level(const sparse_grid *self, lattice cells, const abut_topology *surface)
{
    level result = empty_level(cells);
    const uint8_t *fill = voxelise(&cells, surface),
                  *pierced = self->finest_connectivity ? pierced_faces(&cells, surface) : NULL;
    for (uint32_t pass = 0; pass < 2; pass++)
        for (size_t number = 0; number < lattice_size(&cells); number++)
            if (fill[number] == (pass == 0 ? BOUNDARY : INSIDE)) {
                start_cell(&result, cell_coords(&cells, number));
                ABUT_PUSH(result.pieces, (piece){cell_coords(&cells, number), (occupancy)fill[number],
                                                 .weight = pass == 0 && self->weighted ? 0.5 : 1});
            }
    ABUT_PUSH(result.first, (uint32_t)result.pieces.count);

    for (uint32_t p = 0; p < result.pieces.count; p++)
        for (uint32_t axis = 0; axis < 3; axis++) {
            const size_t number = cell_index(&cells, result.pieces.at[p].cell);
            index3 before = result.pieces.at[p].cell;
            const uint32_t other = before.at[axis]-- > 0 ? result.cell_of[cell_index(&cells, before)] : ABUT_NONE;
            if (other != ABUT_NONE && (!pierced || fill[number] == INSIDE ||
                                       result.pieces.at[other].occupancy == INSIDE || pierced[number] & 1U << axis))
                ABUT_PUSH(result.links, (link){p, other, axis});
        }
    return result;
}

static bool same_parent_cell(const level *finer, const link *joint)
{
    return finer->pieces.at[joint->high].cell.at[joint->axis] % 2 == 1;
}

/* Makes one piece from each connected set of the cell's children. With one set, SOFA sums the children's weights by
 * cell index, which after a finer split is not their piece index. With several, each takes its last child's weight. */
static void gather_children(level *coarse, level *finer, index3 cell, uint32_t *sets, uint32_t *piece_of_set)
{
    const uint32_t first = (uint32_t)coarse->pieces.count;
    uint32_t full = 0;
    double sum = 0;
    for (uint32_t slot = 0; slot < 8; slot++) {
        const index3 part = {
            {2 * cell.at[0] + (slot & 1U), 2 * cell.at[1] + (slot >> 1U & 1U), 2 * cell.at[2] + (slot >> 2U)}};
        const uint32_t child = finer->cell_of[cell_index(&finer->lattice, part)];
        if (child == ABUT_NONE)
            continue;
        if (coarse->pieces.count == first)
            start_cell(coarse, cell);
        full += finer->pieces.at[child].occupancy == INSIDE;
        sum += finer->pieces.at[child].weight;
        for (uint32_t p = finer->first.at[child]; p < finer->first.at[child + 1]; p++) {
            uint32_t *parent = &piece_of_set[abut_sets_find(sets, p)];
            if (*parent == ABUT_NONE) {
                *parent = (uint32_t)coarse->pieces.count;
                ABUT_PUSH(coarse->pieces, (piece){cell, .occupancy = BOUNDARY});
            }
            finer->pieces.at[p].parent = *parent;
            coarse->pieces.at[*parent].weight = finer->pieces.at[p].weight / 8;
        }
    }
    if (coarse->pieces.count == first + 1)
        coarse->pieces.at[first] = (piece){cell, full == 8 ? INSIDE : BOUNDARY, .weight = sum / 8};
}

static level coarser_level(level *finer, bool ramified)
{
    const uint32_t *n = finer->lattice.cells;
    level result = empty_level(
        (lattice){{n[0] / 2, n[1] / 2, n[2] / 2}, finer->lattice.origin, abut_scale(2, finer->lattice.spacing)});
    uint32_t *sets = abut_sets_make(finer->pieces.count), *piece_of_set = ABUT_SCRATCH(uint32_t, finer->pieces.count);
    memset(piece_of_set, 0xff, finer->pieces.count * sizeof(uint32_t));
    for (size_t k = 0; k < finer->links.count; k++)
        if (same_parent_cell(finer, &finer->links.at[k]))
            abut_sets_join(sets, finer->links.at[k].high, finer->links.at[k].low);
    for (uint32_t p = 0; p < finer->pieces.count && !ramified; p++) { /* all that is in one cell is one piece */
        const uint32_t *at = finer->pieces.at[p].cell.at;
        uint32_t *first = &result.cell_of[cell_index(&result.lattice, (index3){{at[0] / 2, at[1] / 2, at[2] / 2}})];
        *first = *first == ABUT_NONE ? p : *first;
        abut_sets_join(sets, p, *first);
    }

    const lattice z_fastest = {.cells = {n[2] / 2, n[1] / 2, n[0] / 2}};
    for (size_t number = 0; number < lattice_size(&z_fastest); number++) {
        const index3 reversed = cell_coords(&z_fastest, number);
        gather_children(&result, finer, (index3){{reversed.at[2], reversed.at[1], reversed.at[0]}}, sets, piece_of_set);
    }
    ABUT_PUSH(result.first, (uint32_t)result.pieces.count);

    abut_hash_map seen = {0};
    for (size_t k = 0; k < finer->links.count; k++) {
        const link *fine = &finer->links.at[k];
        const link e = {finer->pieces.at[fine->high].parent, finer->pieces.at[fine->low].parent, fine->axis};
        const uint32_t next = (uint32_t)result.links.count;
        if (!same_parent_cell(finer, fine) && abut_hash_map_add(&seen, abut_unordered(e.high, e.low), next) == next)
            ABUT_PUSH(result.links, e);
    }
    abut_hash_map_free(&seen);
    return result;
}

/* For each corner of each piece, the key by which its point is numbered. Corners with the same key are one point. */
static void key_by_position(const level *top, abut_keyed *corners)
{
    const uint32_t *n = top->lattice.cells;
    for (uint32_t c = 0; c < 8 * top->pieces.count; c++) {
        const index3 p = corner_of(top->pieces.at[c / 8].cell, c % 8);
        corners[c] = (abut_keyed){((uint64_t)p.at[0] * (n[1] + 1) + p.at[1]) * (n[2] + 1) + p.at[2], c, 0};
    }
}

/* Pieces share corners only through their links. Each in turn takes over the corners of its neighbours below. */
static void key_by_links(const level *top, abut_keyed *corners)
{
    static const uint8_t low_face[3][4] = {{0, 3, 4, 7}, {0, 1, 4, 5}, {0, 1, 2, 3}},
                         high_face[3][4] = {{1, 2, 5, 6}, {3, 2, 7, 6}, {4, 5, 6, 7}};
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, top->links.count);
    for (uint32_t k = 0; k < top->links.count; k++)
        order[k] = (abut_keyed){3 * (uint64_t)top->links.at[k].high + 2 - top->links.at[k].axis, k, 0};
    abut_sort(order, top->links.count);
    uint32_t *sets = abut_sets_make(8 * top->pieces.count);
    for (size_t k = 0; k < top->links.count; k++) {
        const link *joint = &top->links.at[order[k].first];
        for (uint32_t c = 0; c < 4; c++) {
            const uint32_t root = abut_sets_find(sets, 8 * joint->low + high_face[joint->axis][c]);
            sets[abut_sets_find(sets, 8 * joint->high + low_face[joint->axis][c])] = root;
        }
    }
    for (uint32_t c = 0; c < 8 * top->pieces.count; c++)
        corners[c] = (abut_keyed){abut_sets_find(sets, c), c, 0};
}

static void make_mesh(sparse_grid *self, const level *top, bool ramified)
{
    const size_t count = 8 * top->pieces.count;
    abut_keyed *corners = ABUT_SCRATCH(abut_keyed, count);
    (ramified ? key_by_links : key_by_position)(top, corners);
    abut_sort(corners, count);

    abut_topology *mesh = &self->grid.mesh;
    double *fill = ABUT_NEW(double, top->pieces.count);
    *mesh = (abut_topology){.fill = fill};
    ABUT_RESIZE(mesh->elements[ABUT_HEXAHEDRON], count);
    for (size_t k = 0; k < count; k++) {
        const piece *owner = &top->pieces.at[corners[k].first / 8];
        if (k == 0 || corners[k].key != corners[k - 1].key)
            ABUT_PUSH(mesh->points, lattice_point(&top->lattice, corner_of(owner->cell, corners[k].first % 8)));
        mesh->elements[ABUT_HEXAHEDRON].at[corners[k].first] = (uint32_t)mesh->points.count - 1;
        fill[corners[k].first / 8] = owner->weight;
    }
    derive_lists(mesh);
}

/* The surface's bounds, grown by a hundredth on each side. */
static void fit_box(grid *self, const abut_points *points)
{
    self->low = self->high = points->at[0];
    for (const abut_vec3 *p = points->at; p < points->at + points->count; p++) {
        self->low = abut_vec_min(self->low, *p);
        self->high = abut_vec_max(self->high, *p);
    }
    const abut_vec3 margin = abut_scale(0.01, abut_sub(self->high, self->low));
    self->low = abut_sub(self->low, margin);
    self->high = abut_add(self->high, margin);
}

static bool init(abut_component *component)
{
    sparse_grid *self = component->self;
    abut_topology loaded = {0};
    const abut_topology *surface = *self->file ? &loaded : &self->grid.mesh;
    if (*self->file ? !abut_mesh_read(component, "filename", &loaded)
                    : !abut_topology_check(component, surface->points.count))
        return false;
    if (surface->points.count == 0)
        return abut_error(component, NULL, "it has no surface to fill; add fileTopology=\"FILE\", or src=\"@loader\"");
    grid_read_box(component);
    if (abut_square(self->grid.low) == 0 && abut_square(self->grid.high) == 0)
        fit_box(&self->grid, &surface->points);
    const uint32_t depth = (uint32_t)self->refinements;
    if (!grid_make_lattice(component, depth))
        return false;
    const lattice *top = &self->grid.lattice;
    if (lattice_size(top) == 0)
        return abut_error(component, "n", "a sparse grid needs cells; give it at least two points along each axis");
    if (abut_min_coordinate(abut_vec_abs(top->spacing)) == 0)
        return abut_error(component, "max", "the grid has no extent along one axis; move min and max apart");

    self->levels = ABUT_NEW(level, depth + 1);
    const lattice finest = {{top->cells[0] << depth, top->cells[1] << depth, top->cells[2] << depth},
                            top->origin,
                            abut_scale(ldexp(1, -(int)depth), top->spacing)};
    self->levels[0] = finest_level(self, finest, surface);
    if (self->levels[0].pieces.count == 0)
        return abut_error(component, "min",
                          "the surface is in none of its cells; correct min and max, or leave them out");
    const bool ramified = component->type == &ramified_grid_type && (depth > 0 || self->finest_connectivity);
    for (uint32_t k = 0; k < depth; k++)
        self->levels[k + 1] = coarser_level(&self->levels[k], ramified);
    make_mesh(self, &self->levels[depth], ramified);
    if (!ramified) { /* points are then looked for in the coarse cells alone */
        self->levels += depth;
        self->refinements = 0;
    }
    return true;
}

static uint32_t nearest_on_boundary(const level *finest, abut_vec3 point)
{
    uint32_t nearest = 0;
    float best = INFINITY; /* SOFA compares in single precision, and takes the first of a tie */
    for (uint32_t p = 0; p < finest->pieces.count; p++) {
        if (finest->pieces.at[p].occupancy != BOUNDARY)
            continue;
        const abut_vec3 centre =
            abut_madd(lattice_point(&finest->lattice, finest->pieces.at[p].cell), 0.5, finest->lattice.spacing);
        const float distance = (float)abut_distance(centre, point);
        nearest = distance < best ? p : nearest;
        best = distance < best ? distance : best;
    }
    return nearest;
}

static bool embed(const void *data, const abut_vec3 *vertices, const abut_vec3 *points, size_t count, abut_map *map)
{
    const sparse_grid *self = data;
    const level *finest = &self->levels[0], *top = &self->levels[self->refinements];
    (void)vertices;
    *map = empty_map(count);
    for (size_t i = 0; i < count; i++) {
        index3 cell;
        const bool inside = cell_at(&finest->lattice, lattice_coordinates(&finest->lattice, points[i]), &cell);
        uint32_t found = inside ? finest->cell_of[cell_index(&finest->lattice, cell)] : ABUT_NONE;
        found = found == ABUT_NONE ? nearest_on_boundary(finest, points[i]) : found;
        for (const level *at = finest; at < top; at++)
            found = at->pieces.at[found].parent;

        /* With finer levels SOFA measures from the coarse cell that holds the point, even if it chose another. */
        const abut_vec3 at = lattice_coordinates(&top->lattice, points[i]);
        cell = top->pieces.at[found].cell;
        if (top != finest)
            cell_at(&top->lattice, at, &cell);
        interpolate(map, i, ABUT_HEXAHEDRON, abut_topology_element(&self->grid.mesh, ABUT_HEXAHEDRON, found),
                    abut_sub(at, index_vector(cell)));
    }
    return true;
}

static const abut_attribute sparse_attributes[] = {
    ABUT_INCLUDE(grid_attributes, sparse_grid, grid),
    {"max", ABUT_FIELD(sparse_grid, grid.high), "0 0 0", "m",
     "The highest corner; if both are 0, the grid fits the surface"},
    {"filename", ABUT_FIELD(sparse_grid, file), NULL, NULL, "The closed surface; otherwise that of the lists",
     .aliases = "fileTopology"},
    {"fillWeighted", ABUT_FIELD(sparse_grid, weighted), "1", NULL, "Cells on the boundary are half as stiff"},
    {"nbVirtualFinerLevels", ABUT_FIELD(sparse_grid, refinements), "0", NULL,
     "How often the cells are halved to weigh them and, with ramification, to find separate parts",
     .flags = ABUT_NOT_NEGATIVE, .max = 10},
    ABUT_LACKING("onlyInsideCells", "0", "remove it"),
    ABUT_LACKING("facets", "", "give triangles and quads"),
    {0},
};

static const abut_attribute ramified_attributes[] = {
    {.include = sparse_attributes},
    {"finestConnectivity", ABUT_FIELD(sparse_grid, finest_connectivity), "1", NULL,
     "Join two of the finest boundary cells only where the surface passes between them"},
    {0},
};

#define SPARSE_GRID(table) \
    .interface_id = ABUT_TOPOLOGY_ID, .functions = &(const abut_embedder){sizeof(abut_embedder), embed}, \
    .self_size = sizeof(sparse_grid), .attributes = (table), \
    .quiet = TOPOLOGY_QUIET " dataResolution voxelSize marchingCubeStep convolutionSize", .init = init

const abut_component_type sparse_grid_type = {
    .name = "SparseGridTopology",
    .help = "The cells of a grid that a closed surface fills",
    .old_names = "SparseGrid",
    SPARSE_GRID(sparse_attributes),
};

const abut_component_type ramified_grid_type = {
    .name = "SparseGridRamificationTopology",
    .help = "A sparse grid that doubles each cell in which separate parts lie, so that they can move apart",
    .old_names = "SparseGridRamification",
    SPARSE_GRID(ramified_attributes),
};
