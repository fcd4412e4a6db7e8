/* The geometry of a collision model's elements, as a plugin describes it. model.h has the model itself. [any worker] */
#pragma once

#include <abut/implicit.h>
#include <abut/tree.h>

/* The most corners that a shape's `face` may give. */
#define ABUT_FACE_CORNERS 16U

/* The functions of a shape. A convex shape needs only a name and `support`. A concave one that has `distance` and
 * `nodes` is implicit, and also collides with every other. An element is a core, inflated by its radius. Directions and
 * points are in the axes of the element's frame, or of the world when the state holds particles. [any worker] */
typedef struct abut_shape {
    size_t size;
    const char *name; /* by which intersectors know it */
    /* The elements are parts of one surface or curve. The broad phase then sees the whole model as one proxy. */
    bool mesh;

    /* The support function: the core's furthest point along a direction of any length. NULL for a concave shape. */
    abut_vec3 (*support)(const abut_model *model, uint32_t element, abut_vec3 direction);
    /* Optional. The corners, in order, of the flat face or straight edge that best faces the direction; returns their
     * number. With it a resting shape gets a whole manifold, without it one point. */
    uint32_t (*face)(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners);
    /* Optional where there is `support` or `nodes`. Sets boxes[begin] up to boxes[end], in the world, grown by
     * `margin`. */
    void (*bounds)(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes);
    /* Optional. Amends the anchor for this point of the world, which is the point itself on a frame, or else the
     * nearest blend of the element's vertices. */
    void (*anchor)(const abut_model *model, uint32_t element, abut_vec3 point, abut_anchor *anchor);
    /* Optional where there is `support`. Fills an empty surface with a triangle mesh of an element, radius included,
     * about its own point or frame. */
    void (*surface)(const abut_model *model, uint32_t element, abut_surface *surface);
    bool alike;  /* all elements look the same, but for a stretch along the axes; needs `support` */
    bool planar; /* it lies in the plane z = 0, and so do its contacts with planar states and with planes */
    /* Optional. The mass properties of an element, radius included. Without it they are those of its surface. */
    abut_bulk (*bulk)(const abut_model *model, uint32_t element);
    /* Optional. The element as a polyhedron, or NULL if it is none. Each vertex is to be multiplied by `stretch`, which
     * starts as ones and must change no edge's direction. */
    const abut_polyhedron *(*polyhedron)(const abut_model *model, uint32_t element, abut_vec3 *stretch);
    /* Optional for a convex shape. The signed distance of a point from the core. Sets its unit gradient. */
    double (*distance)(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal);
    /* Optional. A lower bound on `distance` outside the core, which is faster to evaluate. */
    double (*clearance)(const abut_model *model, uint32_t element, abut_vec3 point);
    /* Optional. A faster approximation of `distance`, correct to first order near the surface. */
    double (*estimate)(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal);
    /* Points all over an implicit shape's surface, each to be multiplied by `scale`, which starts as 1. */
    const abut_nodes *(*nodes)(const abut_model *model, uint32_t element, double *scale);
    /* Optional, for a shape that is made from points, and that a GrainFill can size by the attributes `sizes` and
     * `outlines`. For each solid, appends its bounding radius about its centroid, over the radius of the ball with its
     * volume. `corners` has the number of points of each. If both lists are NULL, it takes the solids that the scene
     * has written on the model, if any. False after an error. [while loading, before the model's init] */
    bool (*proportions)(const abut_component *model, const abut_points *points, const abut_indices *corners,
                        abut_reals *reaches);
} abut_shape;

/* One contact point, as an intersector finds it. */
typedef struct abut_hit {
    abut_vec3 on_a, on_b; /* m: on the true surfaces, in the world */
    abut_vec3 normal;     /* unit, from a towards b */
    uint32_t feature;     /* an id that tells one pair's hits apart, and matches them from step to step */
    /* 0 if the hit is part of a manifold, all of whose points act. Otherwise, hits of two models that have the same
     * site stand for one place, and a response may keep only the deepest. */
    uint64_t site;
} abut_hit;

/* A hit's signed gap along its normal, in m; negative where the shapes overlap. */
static inline double abut_hit_gap(const abut_hit *hit)
{
    return abut_dot(abut_sub(hit->on_b, hit->on_a), hit->normal);
}
