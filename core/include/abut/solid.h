/* Triangle surfaces, mass properties and convex polyhedra, with which a shape describes its elements. [any worker] */
#pragma once

#include <abut/containers.h>

/* A triangle mesh, wound anticlockwise as seen from outside. */
typedef struct abut_surface {
    abut_points points;
    abut_indices triangles;
    abut_points normals; /* for each point; a shape leaves them to Abut, which keeps creases sharp */
} abut_surface;

/* Appends a triangle with these three point indices. */
static inline void abut_surface_add(abut_surface *surface, uint32_t a, uint32_t b, uint32_t c)
{
    ABUT_PUSH(surface->triangles, a);
    ABUT_PUSH(surface->triangles, b);
    ABUT_PUSH(surface->triangles, c);
}

/* The position of corner 0, 1 or 2 of a triangle. */
static inline abut_vec3 abut_surface_corner(const abut_surface *surface, size_t triangle, uint32_t corner)
{
    return surface->points.at[surface->triangles.at[3 * triangle + corner]];
}

/* A triangle's normal, scaled to twice its area. */
static inline abut_vec3 abut_surface_area(const abut_surface *surface, size_t triangle)
{
    const abut_vec3 first = abut_surface_corner(surface, triangle, 0);
    return abut_cross(abut_sub(abut_surface_corner(surface, triangle, 1), first),
                      abut_sub(abut_surface_corner(surface, triangle, 2), first));
}

/* Appends another surface's triangles, and its points times `scale`. */
ABUT_TOOLKIT void abut_surface_append(abut_surface *surface, const abut_surface *other, double scale);
/* Frees a surface's arrays, and leaves it empty. */
ABUT_TOOLKIT void abut_surface_free(abut_surface *surface);
/* The longest side of the bounding box of a surface's triangles. */
ABUT_TOOLKIT double abut_surface_size(const abut_surface *surface);
/* A hash of a surface's points and triangles. */
ABUT_TOOLKIT uint64_t abut_surface_hash(uint64_t seed, const abut_surface *surface);
/* Fills an empty surface with the cube from -1 to 1, with each face divided into `cells` by `cells` squares. */
ABUT_TOOLKIT void abut_surface_cube(abut_surface *surface, uint32_t cells);

/* The mass properties of a solid of unit density. For a planar shape they are per area. */
typedef struct abut_bulk {
    double volume;
    abut_vec3 centroid;
    abut_mat3 inertia; /* about the centroid */
} abut_bulk;

/* The inertia tensor of a unit mass at `arm`. */
static inline abut_mat3 abut_point_inertia(abut_vec3 arm)
{
    return abut_mat_madd(abut_mat_uniform(abut_square(arm)), -1, abut_mat_outer(arm, arm));
}

/* The mass properties of a solid whose lengths are all multiplied by `scale`. */
static inline abut_bulk abut_bulk_scaled(abut_bulk bulk, double scale)
{
    const double cube = scale * scale * scale;
    const abut_bulk made = {cube * bulk.volume, abut_scale(scale, bulk.centroid),
                            abut_mat_scale(cube * scale * scale, bulk.inertia)};
    return made;
}

/* The mass properties of two solids together. The second counts `weight` times, which may be negative. */
static inline abut_bulk abut_bulk_join(abut_bulk a, double weight, abut_bulk b)
{
    const double added = weight * b.volume, volume = a.volume + added;
    const abut_vec3 apart = abut_sub(b.centroid, a.centroid);
    const abut_bulk made = {volume, abut_madd(a.centroid, added / volume, apart),
                            abut_mat_madd(abut_mat_madd(a.inertia, weight, b.inertia), a.volume * added / volume,
                                          abut_point_inertia(apart))};
    return made;
}

/* The mass properties of a solid symmetric about its axis planes, from the integrals s of x x, y y and z z. */
static inline abut_bulk abut_bulk_symmetric(double volume, abut_vec3 s)
{
    const abut_bulk made = {volume, abut_zero(), {{s.y + s.z, 0, 0}, {0, s.z + s.x, 0}, {0, 0, s.x + s.y}}};
    return made;
}

/* The mass properties inside a closed mesh, wound either way. `corners` has three for each of `count` triangles. */
ABUT_TOOLKIT abut_bulk abut_bulk_within(const abut_vec3 *points, const uint32_t *corners, size_t count);

/* The mass properties inside a closed surface. */
static inline abut_bulk abut_surface_bulk(const abut_surface *surface)
{
    return abut_bulk_within(surface->points.at, surface->triangles.at, surface->triangles.count / 3);
}

/* One of several solids that may overlap: the inside of a closed surface, or else a ball. */
typedef struct abut_part {
    abut_vec3 centre;
    double radius;
    abut_surface surface; /* in the same axes as the other parts; without triangles for a ball */
} abut_part;

/* Sets, for each part, the mass properties of what it shares with those before it. The union is the sum of the parts
 * less all of these. If `planar`, the parts are cut at z = 0. The error is under a thousandth of what is shared. */
ABUT_TOOLKIT void abut_parts_shared(const abut_part *parts, size_t count, bool planar, abut_bulk *shared);

/* Advances a torque-free rotation by `span` seconds. The inertia is in body axes, and the spin in world axes. */
ABUT_TOOLKIT void abut_free_rotation(abut_mat3 inertia, double span, abut_quat *q, abut_vec3 *spin);

/* An edge of a polyhedron as one of its two faces has it, running anticlockwise as seen from outside. */
typedef struct abut_half_edge {
    uint32_t from, to; /* vertices */
    uint32_t face;
    uint32_t twin;       /* the opposite half-edge, on the other face */
    uint32_t next;       /* the half-edge of this face that starts at `to` */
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

/* The vertex that lies furthest along a direction, found by hill climbing from the vertex `from`. */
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
