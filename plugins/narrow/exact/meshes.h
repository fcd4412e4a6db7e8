/* What the mesh-mesh tests share: cursors on the vertices and sides of each surface. */
#pragma once

#include "surface.h"

/* Sines of angles: below which faces are coplanar, below which a crease is no rim, and by which a neighbour may rise
 * without hiding a feature. */
#define FLAT 1e-7
#define GENTLE 0.7
#define FLUSH 0.1
/* A fraction of a triangle's size. */
#define ROUNDING 1e-10

/* A cursor on one of the pair's surfaces. It stands for a corner, the side that starts there, or their triangle. */
typedef struct part {
    const surface *mesh;
    uint32_t corner;
    bool is_container; /* its shell is closed, and has the other inside it */
} part;

typedef struct mesh_pair {
    const abut_pair *pair;
    abut_hits *hits;
    double reach;
} mesh_pair;

/* Another corner of the same shell. */
static inline part part_at(part at, uint32_t corner)
{
    at.corner = corner;
    return at;
}

static inline uint32_t vertex_of(part at)
{
    return at.mesh->model->vertices[at.corner];
}

static inline abut_vec3 point_of(part at)
{
    return corner_point(at.mesh, at.corner);
}

static inline abut_vec3 edge_of(part side)
{
    return abut_sub(corner_point(side.mesh, corner_after(side.corner)), point_of(side));
}

/* The range of the corners at the same vertex. */
static inline const uint32_t *fan_of(part at, const uint32_t **end)
{
    *end = at.mesh->corners.members + at.mesh->corners.start[vertex_of(at) + 1];
    return at.mesh->corners.members + at.mesh->corners.start[vertex_of(at)];
}

/* The sign that turns the triangle's normal towards the other surface; 0 if its shell is open, and so two-sided. */
static inline double facing_of(part at)
{
    const uint32_t triangle = at.corner / 3;
    return (at.is_container ? -1 : 1) * at.mesh->outwards[triangle];
}

/* The triangle's nearest point, and which of its parts that is on. */
static inline abut_vec3 nearest_on(part face, abut_vec3 point, uint32_t *where)
{
    return abut_triangle_nearest(point_of(face), corner_point(face.mesh, face.corner + 1),
                                 corner_point(face.mesh, face.corner + 2), point, where);
}

/* Whether the two triangles are a candidate pair of the narrow phase. */
static inline bool is_candidate(part one, part other)
{
    const abut_model *a = one.mesh->model, *b = other.mesh->model;
    const uint32_t i = one.corner / 3, j = other.corner / 3;
    return abut_box_overlaps(&a->boxes[i], &b->boxes[j]) && !abut_pair_is_excluded(a, i, b, j);
}

/* meshes.c */
/* Whether the surface ends at the side, or bends there by a greater sine. */
bool side_bends(part side, double sine);
bool vertex_bends(part at, double sine);
/* Whether a direction is in the vertex's normal cone: no neighbour rises along it by a greater sine, and a closed
 * surface faces that way. */
bool vertex_faces(part at, abut_vec3 direction, double sine);
/* Adds the contact of a vertex with a point of the other surface, whose normal there is `up`. */
void add_vertex_hit(const mesh_pair *query, part at, abut_vec3 foot, abut_vec3 up, bool is_of_a);
/* Sets the point and the normal of the triangle at which it touches the vertex. False if it does not. */
bool vertex_touches(const mesh_pair *query, part at, part face, bool is_of_a, abut_vec3 *foot, abut_vec3 *up);

/* buried.c */
/* Whether a vertex that is behind a point of the triangle, whose normal is `up`, has sunk into the surface. */
bool vertex_has_sunk(part at, part face, abut_vec3 foot, abut_vec3 up);
/* Whether side a has sunk this deep across side b, at these parameters. The normal points from a towards b. */
bool sides_have_sunk(part a, part b, abut_parameters at, abut_vec3 normal, double depth);
/* Follows the sides of one triangle that pierce the other to the deepest vertex, and adds its contact. */
void collide_buried(const mesh_pair *query, part triangle, part face, bool is_of_a);
