/* The features of thin elements: a vertex and an element, or two edges. */
#pragma once

#include "detection.h"

/* A vertex, an edge or a triangle of a collider. */
typedef struct simplex {
    const collider *of;
    uint32_t element, first, count; /* the corners of that element from `first` on */
    uint32_t points[3];
} simplex;

/* The closest points of two simplices. */
typedef struct closest {
    double weight[2][3];
    abut_vec3 on_a, apart; /* from the first to the second */
    double distance;
} closest;

static inline simplex simplex_make(const collider *col, uint32_t element, uint32_t first, uint32_t count)
{
    const uint32_t arity = col->model->arity;
    simplex sx = {col, element, first, count};
    for (uint32_t k = 0; k < count; k++)
        sx.points[k] = abut_model_vertex(col->model, element, first + k < arity ? first + k : first + k - arity);
    return sx;
}

/* The position of a simplex's point k at a fraction of the step. */
static inline abut_vec3 simplex_point(const simplex *sx, uint32_t k, double time)
{
    const abut_vec3 start = sx->of->start_x[sx->points[k]], end = sx->of->model->state->x[sx->points[k]];
    return time == 1 ? end : abut_lerp(start, end, time);
}

/* For two tangled meshes: whether one of the features has a point that has passed through the other's mesh. */
static inline bool either_has_sunk(const simplex *a, const simplex *b)
{
    bool sunk = false;
    for (uint32_t k = 0; k < 3; k++)
        sunk |= (k < a->count && a->of->sunk_in[a->points[k]] == b->of->model) ||
                (k < b->count && b->of->sunk_in[b->points[k]] == a->of->model);
    return sunk;
}

/* One of the two is a vertex, or both are edges. */
closest simplices_closest(const simplex *a, const simplex *b, double time);

/* Adds the hit of two features, with the normal along `apart`. Returns it, for the caller to amend. */
hit *features_add_hit(const detection *self, const simplex *a, const simplex *b, const closest *at, double time);

typedef void feature_visitor(void *data, const simplex *a, const simplex *b);
/* Calls `visit` for each pair of features that two thin elements own, unless they share a point or a separating slab is
 * wider than `reach`. Returns the smallest width of those slabs. */
double slabs_visit(const detection *self, const candidate *pair, double reach, feature_visitor *visit, void *data);
/* The width of the widest separating slab that it finds between the whole elements. */
double slabs_clearance(const detection *self, const candidate *pair);

/* Calls `visit` for each edge that one of the elements owns, with the other element if that is a triangle. */
void piercings_visit(const detection *self, const candidate *pair, feature_visitor *visit, void *data);
