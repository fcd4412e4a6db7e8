/* The grains that a set of statistics describes. */
#ifndef PLUGINS_MEDIUM_STOCK_H
#define PLUGINS_MEDIUM_STOCK_H

#include "sizes.h"

#define GRAIN_SHAPES "model sphere box polygon ellipsoid"
typedef enum grain_shape { AS_MODEL, SPHERE, BOX, POLYGON, ELLIPSOID } grain_shape;

typedef struct stock {
    sizes law;
    uint32_t shape; /* a grain_shape; never AS_MODEL once started */
    abut_reals elongation, flatness, sides;
    int32_t kinds, seed;

    bool planar;
    double elongations[2], flatnesses[2];
    abut_reals points;    /* of all the outlines */
    abut_indices corners; /* how many each has */
    struct grain *library;
    double most_reach; /* of any grain */
    double mean_ball;  /* the mean measure of the ball around a grain */
} stock;

typedef struct grain {
    double radius;  /* of equal volume or area */
    double reach;   /* of the ball about its centre that holds it */
    abut_vec3 half; /* of a box or an ellipsoid */
    uint32_t kind;  /* of a polygon */
} grain;

extern const abut_attribute stock_attributes[];

/* The shape of a model's elements, or AS_MODEL for one that a stock does not make. */
grain_shape shape_of_model(const abut_component *model);
bool stock_start(stock *self, const abut_component *owner, abut_layout layout);
/* One of a sample whose sizes are evenly spaced quantiles of the law, from the least up. */
grain stock_grain(const stock *self, size_t index, size_t count);

/* outline.c: appends a random convex outline, anticlockwise about its centroid, and returns its reach. The elongation
 * is the ratio of its principal radii of gyration. */
double outline_add(abut_reals *points, dice *luck, uint32_t corners, double area, double elongation);

#endif
