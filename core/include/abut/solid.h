/* What a shape may tell of its elements beyond their support: how much they hold, and their faces. [any worker] */
#ifndef ABUT_SOLID_H
#define ABUT_SOLID_H

#include <abut/containers.h>

/* Triangles, anticlockwise as seen from outside. */
typedef struct abut_surface {
    abut_points points;
    abut_indices triangles;
    abut_points normals; /* for each point; a shape leaves them to Abut, which keeps creases sharp */
} abut_surface;

/* A triangle of these three points. */
static inline void abut_surface_add(abut_surface *surface, uint32_t a, uint32_t b, uint32_t c)
{
    ABUT_PUSH(surface->triangles, a);
    ABUT_PUSH(surface->triangles, b);
    ABUT_PUSH(surface->triangles, c);
}

static inline abut_vec3 abut_surface_corner(const abut_surface *surface, size_t triangle, uint32_t corner)
{
    return surface->points.at[surface->triangles.at[3 * triangle + corner]];
}

/* Along the triangle's normal, and twice as long as its area is large. */
static inline abut_vec3 abut_surface_area(const abut_surface *surface, size_t triangle)
{
    const abut_vec3 first = abut_surface_corner(surface, triangle, 0);
    return abut_cross(abut_sub(abut_surface_corner(surface, triangle, 1), first),
                      abut_sub(abut_surface_corner(surface, triangle, 2), first));
}

/* Adds another's points, times a factor, and its triangles. */
ABUT_TOOLKIT void abut_surface_append(abut_surface *surface, const abut_surface *other, double scale);
ABUT_TOOLKIT void abut_surface_free(abut_surface *surface);
/* The longest side of the box around its triangles. */
ABUT_TOOLKIT double abut_surface_size(const abut_surface *surface);
/* A key for its points and triangles. */
ABUT_TOOLKIT uint64_t abut_surface_hash(uint64_t seed, const abut_surface *surface);
/* Fills an empty surface with the cube from -1 to 1, each side of which has `cells` squared squares. */
ABUT_TOOLKIT void abut_surface_cube(abut_surface *surface, uint32_t cells);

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

/* With all its lengths multiplied. */
static inline abut_bulk abut_bulk_scaled(abut_bulk bulk, double scale)
{
    const double cube = scale * scale * scale;
    const abut_bulk made = {cube * bulk.volume, abut_scale(scale, bulk.centroid),
                            abut_mat_scale(cube * scale * scale, bulk.inertia)};
    return made;
}

/* Of two solids together. The second counts `weight` times, which may be negative. */
static inline abut_bulk abut_bulk_join(abut_bulk a, double weight, abut_bulk b)
{
    const double added = weight * b.volume, volume = a.volume + added;
    const abut_vec3 apart = abut_sub(b.centroid, a.centroid);
    const abut_bulk made = {volume, abut_madd(a.centroid, added / volume, apart),
                            abut_mat_madd(abut_mat_madd(a.inertia, weight, b.inertia), a.volume * added / volume,
                                          abut_point_inertia(apart))};
    return made;
}

/* From the integrals of x x, y y and z z over a solid that is symmetric about the planes of its axes. */
static inline abut_bulk abut_bulk_symmetric(double volume, abut_vec3 s)
{
    const abut_bulk made = {volume, abut_zero(), {{s.y + s.z, 0, 0}, {0, s.z + s.x, 0}, {0, 0, s.x + s.y}}};
    return made;
}

/* Of what a closed surface holds, whichever way it is wound. `corners` has three for each of `count` triangles. */
ABUT_TOOLKIT abut_bulk abut_bulk_within(const abut_vec3 *points, const uint32_t *corners, size_t count);

static inline abut_bulk abut_surface_bulk(const abut_surface *surface)
{
    return abut_bulk_within(surface->points.at, surface->triangles.at, surface->triangles.count / 3);
}

/* Lets a frame of this inertia, in its own axes, turn freely for `span` seconds. Its spin is in the world's axes. */
ABUT_TOOLKIT void abut_free_rotation(abut_mat3 inertia, double span, abut_quat *q, abut_vec3 *spin);

/* An edge of a polyhedron as one of its two faces has it, running anticlockwise as seen from outside. */
typedef struct abut_half_edge {
    uint32_t from, to; /* vertices */
    uint32_t face;
    uint32_t twin;       /* the side of the other face, which runs back */
    uint32_t next;       /* the side of this face that starts at `to` */
    abut_vec3 direction; /* unit */
} abut_half_edge;

/* A convex polyhedron with a volume. No two of its faces lie in one plane. */
typedef struct abut_polyhedron {
    uint32_t vertex_count, face_count;
    const abut_vec3 *vertices;
    const uint32_t *leaving; /* the sides from vertex v are those from leaving[v] up to leaving[v + 1] */
    const abut_half_edge *sides;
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
