/* What a shape may tell of its elements beyond their support: how much they hold, and their faces. */
#ifndef ABUT_SOLID_H
#define ABUT_SOLID_H

#include <abut/containers.h>

/* The mass properties of a solid of unit density. For a planar shape they are per area. */
typedef struct abut_bulk {
    double volume;
    abut_vec3 centroid;
    abut_mat3 inertia; /* about the centroid */
} abut_bulk;

/* What a unit mass at `arm` adds to an inertia. */
static inline abut_mat3 abut_point_inertia(abut_vec3 arm)
{
    return abut_mat_madd(abut_mat_uniform(abut_square(arm)), -1, abut_mat_outer(arm, arm));
}

/* Of what a closed surface holds, whichever way it is wound. `corners` has three for each of `count` triangles. */
ABUT_API abut_bulk abut_bulk_within(const abut_vec3 *points, const uint32_t *corners, size_t count);

/* An edge of a polyhedron as one of its two faces has it, running anticlockwise as seen from outside. */
typedef struct abut_side {
    uint32_t from, to; /* vertices */
    uint32_t face;
    uint32_t twin;       /* the side of the other face, which runs back */
    uint32_t next;       /* the side of this face that starts at `to` */
    abut_vec3 direction; /* unit */
} abut_side;

/* A convex polyhedron with a volume. No two of its faces lie in one plane. */
typedef struct abut_polyhedron {
    uint32_t vertex_count, face_count;
    const abut_vec3 *vertices;
    const uint32_t *leaving; /* the sides from vertex v are those from leaving[v] up to leaving[v + 1] */
    const abut_side *sides;
    const abut_vec3 *normals;   /* for each face: unit and outward */
    const uint32_t *first_side; /* for each face, one of its sides */
} abut_polyhedron;

/* The vertex that lies furthest along a direction, found by going uphill from another. */
static inline uint32_t abut_polyhedron_climb(const abut_polyhedron *solid, uint32_t from, abut_vec3 direction)
{
    double most = abut_dot(solid->vertices[from], direction);
    for (uint32_t at = ABUT_NONE; at != from;) {
        at = from;
        for (uint32_t side = solid->leaving[at]; side < solid->leaving[at + 1]; side++) {
            const uint32_t to = solid->sides[side].to;
            const double height = abut_dot(solid->vertices[to], direction);
            from = height > most ? to : from;
            most = abut_max(height, most);
        }
    }
    return from;
}

#endif
