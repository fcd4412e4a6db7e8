/* Boxes within boxes about points or triangles that never move, and what can be asked of a closed mesh by them. [any
 * worker] */
#ifndef ABUT_NEST_H
#define ABUT_NEST_H

#include <abut/component.h>
#include <abut/solid.h>

/* One that is no leaf has two children: the next cell, and the one `after` that. */
typedef struct abut_nest_cell {
    abut_vec3 centre, half;
    double radius;         /* about the centre */
    uint32_t first, count; /* in the nest's order; a leaf alone has a count */
    uint32_t after;        /* the first cell that is not within it */
} abut_nest_cell;

typedef struct abut_nest {
    abut_surface of; /* borrowed. The items are its triangles, or its points if it has none */
    ABUT_ARRAY(abut_nest_cell) cells;
    uint32_t *order;
} abut_nest;

/* The surface must have a point. */
ABUT_API abut_nest abut_nest_make(const abut_surface *of);
ABUT_API void abut_nest_free(abut_nest *nest);

/* The nearest point of any item. *item is a guess, which may be any item, and then the answer. [any worker] */
ABUT_API abut_vec3 abut_nest_nearest(const abut_nest *nest, abut_vec3 point, uint32_t *item);
/* How many times more a ray leaves the triangles' backs than it enters their fronts: 0 outside a closed mesh. Unless it
 * is NULL, *last gets the parameter of the furthest crossing, or 0. [any worker] */
ABUT_API int32_t abut_nest_cast(const abut_nest *nest, abut_vec3 from, abut_vec3 direction, double *last);
/* The parameter at which a ray first meets a triangle, which it sets, or infinity. [any worker] */
ABUT_API double abut_nest_hit(const abut_nest *nest, abut_vec3 from, abut_vec3 direction, uint32_t *triangle);

/* A direction that no mesh's edges or faces are likely to share. */
#define ABUT_ASKEW abut_vec(0.5419327, 0.7182818, 0.4364358)

/* Whether the point is inside a closed mesh. */
static inline bool abut_nest_holds(const abut_nest *nest, abut_vec3 point)
{
    return abut_nest_cast(nest, point, ABUT_ASKEW, NULL) > 0;
}

/* How many shells of a closed mesh hold the point just in front of a triangle's middle, or with -1 just behind it. */
ABUT_API int32_t abut_nest_beside(const abut_nest *nest, size_t triangle, double side);

/* The triangles and quads of the mesh that a text attribute names, as they are written. [while loading] */
ABUT_API bool abut_surface_read(const abut_component *reader, const char *attribute, double scale, abut_surface *made);
/* Joins points that all but coincide, and winds every triangle to face out of the solid, which may have cavities. Where
 * the mesh has a hole, reports it at the attribute. [while loading] */
ABUT_API bool abut_surface_close(const abut_component *reader, const char *attribute, abut_surface *mesh);

#endif
