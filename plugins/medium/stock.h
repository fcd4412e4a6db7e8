/* A population of grains, generated from distributions of size and shape. */
#pragma once

#include "sizes.h"

#define GRAIN_SHAPES "model sphere box polygon ellipsoid"
/* SIZED is for a model that scales templates: polyhedra or clumps. */
typedef enum grain_shape { AS_MODEL, SPHERE, BOX, POLYGON, ELLIPSOID, SIZED } grain_shape;

enum { MAX_RATIO = 1000 }; /* of two axes of a grain */

typedef struct grain {
    double radius;  /* of equal volume or area */
    double reach;   /* the bounding radius about its centre */
    abut_vec3 half; /* the half extents of a box or an ellipsoid */
    uint32_t kind;  /* its place in the library */
} grain;

typedef struct stock {
    sizes sizes;
    uint32_t shape; /* a grain_shape; never AS_MODEL once started */
    abut_reals elongation, flatness, sides;
    int32_t kinds, seed;

    bool planar;
    double elongations[2], flatnesses[2];
    abut_reals points;     /* of all the outlines */
    abut_indices corners;  /* the number of corners of each outline */
    abut_reals kind_sizes; /* m: of each kind that is SIZED */
    ABUT_ARRAY(grain) library;
    size_t forms;     /* the kinds of each size */
    double max_reach; /* the greatest bounding radius of any grain */
    double mean_ball; /* the mean volume, or area, of a grain's bounding ball */
} stock;

extern const abut_attribute stock_attributes[];

static inline bool has_library(const stock *self)
{
    return self->shape == POLYGON || self->shape == SIZED;
}

/* The aspect ratio at a fraction `t` of its range. Without a range, it is the measured one. */
static inline double ratio_at(const double range[2], double measured, double t)
{
    return range[0] > 0 ? range[0] + t * (range[1] - range[0]) : abut_clamp(measured, 1, MAX_RATIO);
}

/* The collision model or the clump that a node's fill makes grains for; NULL if there is none. */
const abut_component *model_to_size(const abut_node *node, abut_search search);
/* The shape of a model's elements, or AS_MODEL for one that a stock does not make. */
grain_shape shape_of_model(const abut_component *model);
bool stock_start(stock *self, const abut_component *owner, abut_layout layout);
/* Grain `index` of a sample of `count`, whose sizes are evenly spaced quantiles in ascending order. */
grain stock_grain(const stock *self, size_t index, size_t count);

/* library.c */
bool library_make(stock *self, const abut_component *owner, const abut_component *model);

/* outline.c: appends a random convex outline, anticlockwise about its centroid, and returns its bounding radius. The
 * elongation is the ratio of its principal radii of gyration. */
double outline_add(abut_reals *points, rng *random, uint32_t corners, double area, double elongation);
