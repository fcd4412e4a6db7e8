/* What a scene keeps to answer a host's questions. It is all made when it is first needed. */
#ifndef CORE_HOST_QUERY_QUERY_H
#define CORE_HOST_QUERY_QUERY_H

#include <abut/plugin.h>
#include <abut/query.h>

typedef struct queries {
    /* For distances. */
    const abut_component *ruler; /* the intersection method */
    abut_cell *cells;            /* its IntersectionMap */
    size_t shape_count;          /* of that map */
    bool bounded;                /* the models' boxes are those of the present state */

    /* For rays. */
    abut_tree tree;
    ABUT_ARRAY(abut_box) boxes;      /* of each element of each active model */
    ABUT_ARRAY(abut_overlap) owners; /* for each of those, the index of the model and the element */
    bool fitted;
    abut_hash_map nest_of; /* by model and element, for shapes that give only a surface */
    ABUT_ARRAY(abut_bvh) nests;
} queries;

/* When anything has moved. */
static inline void queries_forget(queries *own)
{
    own->bounded = own->fitted = false;
}

/* A part of a ray, whose direction is a unit vector. */
typedef struct ray_span {
    abut_vec3 from, direction;
    double begin, end; /* m */
} ray_span;

/* strike.c: how far along it the span first meets an element of about this size, or infinity. The span begins before
 * the element's box, unless it begins at 0. */
double strike_element(queries *own, const abut_model *model, uint32_t element, const ray_span *span, double size,
                      abut_vec3 *normal);

#endif
