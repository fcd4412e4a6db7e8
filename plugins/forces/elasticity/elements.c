/* How a force field of finite elements takes its state and its mesh. */
#include "elements.h"

abut_state *elements_take_state(abut_component *component, abut_component *link)
{
    abut_state *state = abut_state_take_force(component, link);
    if (!state || !state->rigid)
        return state;
    abut_error(component, NULL, "it acts on particles, but %s holds frames; make that a Vec3d state",
               abut_path(state->component));
    return NULL;
}

abut_cells elements_of(const abut_topology *mesh, abut_element kind)
{
    return (abut_cells){kind, abut_topology_count(mesh, kind), mesh->elements[kind].at};
}

bool elements_check_some(const abut_component *component, abut_cells cells)
{
    return cells.count > 0 ||
           abut_error(component, NULL,
                      "its topology has no %s; give it some, or use a force field for the elements that it has",
                      abut_topology_attributes[cells.kind].name);
}

uint32_t elements_edge(abut_state *state, uint32_t a, uint32_t b)
{
    return 2 * abut_state_couple(state, a, b) + (a > b);
}

void elements_report_flat(const abut_component *component, size_t flat, size_t first, size_t count)
{
    if (flat == count)
        abut_error(component, NULL,
                   "all its elements are flat at rest, so nothing would hold the body together; mend the mesh");
    else if (flat > 0)
        abut_warn(component, NULL,
                  "%zu elements, from number %zu on, are flat at rest and have no effect; mend the mesh", flat, first);
}

double simplex_size(const abut_cells *cells, size_t element, const abut_vec3 *x)
{
    const bool solid = cells->kind == ABUT_TETRAHEDRON;
    const uint32_t *corners = cells->corners + element * abut_corners(cells->kind);
    const abut_vec3 u = abut_sub(x[corners[1]], x[corners[0]]), v = abut_sub(x[corners[2]], x[corners[0]]);
    const abut_vec3 w = solid ? abut_sub(x[corners[3]], x[corners[0]]) : abut_unit(abut_cross(u, v));
    const double determinant = fabs(abut_dot(abut_cross(u, v), w));
    if (determinant <= 1e-14 * abut_length(u) * abut_length(v) * abut_length(w))
        return 0;
    return determinant / (solid ? 6 : 2);
}

abut_indices simplices_with_size(const abut_component *component, const abut_cells *cells, const abut_vec3 *x)
{
    abut_indices elements = {0};
    size_t flat = 0, first_flat = 0;
    for (uint32_t element = 0; element < cells->count; element++)
        if (simplex_size(cells, element, x) > 0)
            ABUT_PUSH(elements, element);
        else if (flat++ == 0)
            first_flat = element;
    elements_report_flat(component, flat, first_flat, cells->count);
    return elements;
}

void simplex_indices_set(simplex_indices *out, uint32_t lane, abut_state *state, const abut_cells *cells, size_t index)
{
    const uint32_t corner_count = abut_corners(cells->kind), *corners = cells->corners + index * corner_count;
    for (uint32_t k = 0; k < corner_count; k++)
        out->corners[k][lane] = corners[k];
    for (uint32_t e = 0; e < (corner_count == 4 ? 6U : 3U); e++)
        out->edges[e][lane] = elements_edge(state, corners[edge_ends[e][0]], corners[edge_ends[e][1]]);
}
