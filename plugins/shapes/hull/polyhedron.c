/* The surface, the mass properties and the bounds of a polyhedron. */
#include "hull.h"

void hull_surface(const abut_polyhedron *solid, abut_surface *mesh)
{
    const uint32_t base = (uint32_t)mesh->points.count;
    for (uint32_t v = 0; v < solid->vertex_count; v++)
        ABUT_PUSH(mesh->points, solid->vertices[v]);
    for (uint32_t f = 0; f < solid->face_count; f++) {
        const abut_half_edge *first = &solid->sides[solid->first_side[f]];
        for (const abut_half_edge *side = &solid->sides[first->next]; side->to != first->from;
             side = &solid->sides[side->next])
            abut_surface_add(mesh, base + first->from, base + side->from, base + side->to);
    }
}

abut_bulk hull_bulk(const abut_polyhedron *solid)
{
    abut_surface skin = {0};
    hull_surface(solid, &skin);
    const abut_bulk bulk = abut_surface_bulk(&skin);
    abut_surface_free(&skin);
    return bulk;
}

void hull_extent(const abut_polyhedron *solid, abut_vec3 *low, abut_vec3 *high)
{
    *low = *high = solid->vertices[0];
    for (uint32_t v = 1; v < solid->vertex_count; v++) {
        *low = abut_vec_min(*low, solid->vertices[v]);
        *high = abut_vec_max(*high, solid->vertices[v]);
    }
}
