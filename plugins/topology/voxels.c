/* Voxelisation: which cells of a lattice a surface intersects or encloses. */
#include "lattice.h"

/* Whether a triangle meets the cube from -1/2 to 1/2, by separating axes (Akenine-Moller 2001). */
static bool overlaps_cube(const abut_vec3 corners[3])
{
    const abut_vec3 sides[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const abut_vec3 edges[3] = {abut_sub(corners[1], corners[0]), abut_sub(corners[2], corners[1]),
                                abut_sub(corners[0], corners[2])};
    for (uint32_t k = 0; k < 13; k++) {
        const abut_vec3 axis = k < 3    ? sides[k]
                               : k == 3 ? abut_cross(edges[0], edges[1])
                                        : abut_cross(sides[k % 3], edges[(k - 4) / 3]);
        const double reach = (fabs(axis.x) + fabs(axis.y) + fabs(axis.z)) / 2;
        const double a = abut_dot(axis, corners[0]), b = abut_dot(axis, corners[1]), c = abut_dot(axis, corners[2]);
        if (abut_min(a, abut_min(b, c)) > reach || abut_max(a, abut_max(b, c)) < -reach)
            return false;
    }
    return true;
}

/* The block of cells that bounds some points. *first is its lowest cell. */
static lattice cells_around(const lattice *cells, const abut_vec3 *coordinates, size_t count, index3 *first)
{
    index3 last = {{0, 0, 0}};
    *first = (index3){{UINT32_MAX, UINT32_MAX, UINT32_MAX}};
    for (size_t k = 0; k < count; k++) {
        index3 cell;
        cell_at(cells, coordinates[k], &cell);
        for (uint32_t axis = 0; axis < 3; axis++) {
            first->at[axis] = cell.at[axis] < first->at[axis] ? cell.at[axis] : first->at[axis];
            last.at[axis] = cell.at[axis] > last.at[axis] ? cell.at[axis] : last.at[axis];
        }
    }
    return (lattice){
        .cells = {last.at[0] - first->at[0] + 1, last.at[1] - first->at[1] + 1, last.at[2] - first->at[2] + 1}};
}

static void mark_triangle(const lattice *cells, const abut_vec3 corners[3], uint8_t *fill)
{
    index3 first;
    const lattice near = cells_around(cells, corners, 3, &first);
    for (size_t k = 0; k < lattice_size(&near); k++) {
        const index3 step = cell_coords(&near, k);
        const index3 cell = {{first.at[0] + step.at[0], first.at[1] + step.at[1], first.at[2] + step.at[2]}};
        const abut_vec3 centre = abut_add(index_vector(cell), abut_vec(0.5, 0.5, 0.5));
        uint8_t *state = &fill[cell_index(cells, cell)];
        if (*state != BOUNDARY &&
            overlaps_cube((const abut_vec3[]){abut_sub(corners[0], centre), abut_sub(corners[1], centre),
                                              abut_sub(corners[2], centre)}))
            *state = BOUNDARY;
    }
}

/* Flood-fills OUTSIDE from the lattice's sides. */
static void mark_outside(const lattice *cells, uint8_t *fill)
{
    uint32_t *stack = ABUT_SCRATCH(uint32_t, lattice_size(cells));
    size_t count = 0;
    for (uint32_t number = 0; number < lattice_size(cells); number++) {
        const index3 cell = cell_coords(cells, number);
        bool outer = false;
        for (uint32_t axis = 0; axis < 3; axis++)
            outer |= cell.at[axis] == 0 || cell.at[axis] + 1 == cells->cells[axis];
        if (outer && fill[number] == INSIDE) {
            fill[number] = OUTSIDE;
            stack[count++] = number;
        }
    }
    while (count > 0) {
        const index3 cell = cell_coords(cells, stack[--count]);
        for (uint32_t k = 0; k < 6; k++) {
            index3 next = cell;
            next.at[k / 2] += k % 2 ? 1 : UINT32_MAX;
            if (next.at[k / 2] < cells->cells[k / 2] && fill[cell_index(cells, next)] == INSIDE) {
                fill[cell_index(cells, next)] = OUTSIDE;
                stack[count++] = (uint32_t)cell_index(cells, next);
            }
        }
    }
}

static abut_vec3 *coordinates_of(const lattice *cells, const abut_topology *surface)
{
    abut_vec3 *at = ABUT_SCRATCH(abut_vec3, surface->points.count);
    for (size_t i = 0; i < surface->points.count; i++)
        at[i] = lattice_coordinates(cells, surface->points.at[i]);
    return at;
}

uint8_t *voxelise(const lattice *cells, const abut_topology *surface)
{
    uint8_t *fill = ABUT_SCRATCH_ZEROED(uint8_t, lattice_size(cells));
    const abut_vec3 *at = coordinates_of(cells, surface);
    for (size_t i = 0; i < surface->points.count; i++) {
        index3 cell;
        if (cell_at(cells, at[i], &cell))
            fill[cell_index(cells, cell)] = BOUNDARY;
    }
    for (abut_element kind = ABUT_TRIANGLE; kind <= ABUT_QUAD; kind++)
        for (size_t f = 0; f < abut_topology_count(surface, kind); f++) {
            const uint32_t *corners = abut_topology_element(surface, kind, f);
            for (uint32_t k = 2; k < abut_corners(kind); k++)
                mark_triangle(cells, (const abut_vec3[]){at[corners[0]], at[corners[k - 1]], at[corners[k]]}, fill);
        }
    mark_outside(cells, fill);
    return fill;
}

static void mark_pierced(const lattice *cells, abut_vec3 from, abut_vec3 to, uint8_t *faces)
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double start = abut_along(from, axis), end = abut_along(to, axis);
        const uint32_t first = (uint32_t)abut_clamp(ceil(abut_min(start, end)), 1, cells->cells[axis]);
        for (uint32_t plane = first; plane < cells->cells[axis] && plane <= abut_max(start, end) && start != end;
             plane++) {
            const abut_vec3 hit = abut_lerp(from, to, (plane - start) / (end - start));
            index3 cell;
            const abut_vec3 at = {axis == 0 ? plane : hit.x, axis == 1 ? plane : hit.y, axis == 2 ? plane : hit.z};
            if (cell_at(cells, at, &cell))
                faces[cell_index(cells, cell)] |= (uint8_t)(1U << axis);
        }
    }
}

/* SOFA leaves out each face's closing edge, and tests every other as far back from its start as it goes forward. */
uint8_t *pierced_faces(const lattice *cells, const abut_topology *surface)
{
    uint8_t *faces = ABUT_SCRATCH_ZEROED(uint8_t, lattice_size(cells));
    const abut_vec3 *at = coordinates_of(cells, surface);
    for (abut_element kind = ABUT_TRIANGLE; kind <= ABUT_QUAD; kind++)
        for (size_t f = 0; f < abut_topology_count(surface, kind); f++) {
            const uint32_t *corners = abut_topology_element(surface, kind, f);
            for (uint32_t k = 1; k < abut_corners(kind); k++)
                mark_pierced(cells, abut_lerp(at[corners[k - 1]], at[corners[k]], -1), at[corners[k]], faces);
        }
    return faces;
}
