/* A population of grains, generated from distributions of size and shape. */
#pragma once

#include "sizes.h"

#define GRAIN_SHAPES "model sphere box polygon ellipsoid"
typedef enum grain_shape { AS_MODEL, SPHERE, BOX, POLYGON, ELLIPSOID } grain_shape;

typedef struct stock {
    sizes sizes;
    uint32_t shape; /* a grain_shape; never AS_MODEL once started */
    abut_reals elongation, flatness, sides;
    int32_t kinds, seed;

    bool planar;
    double elongations[2], flatnesses[2];
    abut_reals points;    /* of all the outlines */
    abut_indices corners; /* the number of corners of each outline */
    struct grain *library;
    double max_reach; /* the greatest bounding radius of any grain */
    double mean_ball; /* the mean volume, or area, of a grain's bounding ball */
} stock;

typedef struct grain {
    double radius;  /* of equal volume or area */
    double reach;   /* the bounding radius about its centre */
    abut_vec3 half; /* the half extents of a box or an ellipsoid */
    uint32_t kind;  /* a polygon's outline */
} grain;

extern const abut_attribute stock_attributes[];

/* The shape of a model's elements, or AS_MODEL for one that a stock does not make. */
grain_shape shape_of_model(const abut_component *model);
bool stock_start(stock *self, const abut_component *owner, abut_layout layout);
/* Grain `index` of a sample of `count`, whose sizes are evenly spaced quantiles in ascending order. */
grain stock_grain(const stock *self, size_t index, size_t count);

/* outline.c: appends a random convex outline, anticlockwise about its centroid, and returns its bounding radius. The
 * elongation is the ratio of its principal radii of gyration. */
double outline_add(abut_reals *points, rng *random, uint32_t corners, double area, double elongation);
