/* Polyhedra in the world, and their vertices, edges and faces: what the common plane and V-Clip share. */
#pragma once

#include <abut/abut.h>

/* The tolerance that both methods report, as a fraction of the pair's size. */
#define TOUCHING 1e-9

typedef struct posed {
    const abut_polyhedron *solid;
    abut_mat3 axes;
    abut_vec3 offset, stretch;
} posed;

typedef enum feature_kind { VERTEX, EDGE, FACE } feature_kind;

/* An edge is identified by either of its half-edges, which are called sides. */
typedef struct feature {
    feature_kind kind;
    uint32_t index;
} feature;

static inline abut_vec3 vertex_of(const posed *body, uint32_t vertex)
{
    return abut_add(body->offset, abut_apply(body->axes, abut_times(body->stretch, body->solid->vertices[vertex])));
}

static inline abut_vec3 direction_of(const posed *body, uint32_t side)
{
    return abut_apply(body->axes, body->solid->sides[side].direction);
}

static inline abut_vec3 normal_of(const posed *body, uint32_t face)
{
    return abut_apply(body->axes, body->solid->normals[face]);
}

/* The unit vector from a side into its face. */
static inline abut_vec3 inwards_of(const posed *body, uint32_t side)
{
    const abut_half_edge *edge = &body->solid->sides[side];
    return abut_apply(body->axes, abut_cross(body->solid->normals[edge->face], edge->direction));
}

/* A side that leaves the vertex, is the edge, or borders the face. */
static inline uint32_t side_of(const posed *body, feature part)
{
    return part.kind == EDGE ? part.index
                             : (part.kind == VERTEX ? body->solid->leaving : body->solid->first_side)[part.index];
}

static inline bool has_feature(const posed *body, feature part)
{
    const abut_polyhedron *solid = body->solid;
    return part.kind == VERTEX ? part.index < solid->vertex_count
           : part.kind == EDGE ? part.index < solid->leaving[solid->vertex_count]
                               : part.kind == FACE && part.index < solid->face_count;
}

/* Places both elements, and returns their length scale, or 0 unless both are polyhedra with sharp edges. */
double place_pair(const abut_convex *a, const abut_convex *b, posed pair[2]);

/* The vertex that lies furthest along a direction, found by climbing from another. */
uint32_t furthest_vertex(const posed *body, uint32_t from, abut_vec3 direction);

/* The side of a face that the point is furthest outside of, by more than `slack`; ABUT_NONE if it is over the face. */
uint32_t side_beyond(const posed *body, uint32_t face, abut_vec3 point, double slack);

/* The closest points of the borders of two features. A vertex or an edge is its own border. */
typedef struct closest_pair {
    abut_vec3 at[2];
    uint32_t side[2];
    double along[2]; /* from 0 to 1, on those sides */
} closest_pair;

closest_pair nearest_borders(const posed *a, feature of_a, const posed *b, feature of_b);

/* Defines a method's plugin. `separate` is an abut_separator, and `warm_start` is the type of its pair cache. */
#define POLYHEDRA_PLUGIN(module, method, summary, cell, separate, warm_start) \
    static void collide(const abut_pair *pairs, size_t count, abut_hits *hits) \
    { \
        for (size_t k = 0; k < count; k++) \
            abut_convex_collide_by(&pairs[k], hits, separate); \
    } \
    static const abut_component_type type = {.name = (method), \
                                             .help = (summary), \
                                             .interface_id = ABUT_METHOD_ID, \
                                             .self_size = sizeof(abut_method), \
                                             .attributes = abut_method_attributes, \
                                             .flags = ABUT_TRUE_GAPS, \
                                             .init = abut_method_init}; \
    static const abut_intersector cells[] = {{"Convex", "Convex", collide, cell, method, sizeof(warm_start)}, \
                                             {"Convex", "OBB", collide, cell, method, sizeof(warm_start)}, \
                                             {"OBB", "OBB", collide, cell, method, sizeof(warm_start)}, \
                                             {0}}; \
    ABUT_PLUGIN(module, ABUT_COMPONENTS(&type), .intersectors = cells)
