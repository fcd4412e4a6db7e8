/* Grain size distributions. A size is the diameter of the ball of equal volume, or of the disc of equal area. */
#pragma once

#include "portable.h"

/* The ratios are length over width and width over thickness, or 0 where they are not known. */
typedef struct specimen {
    double size, elongation, flatness;
} specimen;
typedef ABUT_ARRAY(specimen) specimens;

/* How a cumulative fraction is weighted: by number, or as the mean of the fractions by number and by mass. */
typedef enum weighting { BY_NUMBER, BY_BOTH, WEIGHTINGS } weighting;

typedef struct knot {
    specimen grain;
    double cdf[WEIGHTINGS];
} knot;

#define SIZE_UNITS "header m cm mm um nm"

typedef struct sizes {
    abut_reals diameter, sieve;
    double median, spread, scale;
    const char *file;
    uint32_t unit;          /* among SIZE_UNITS */
    ABUT_ARRAY(knot) knots; /* the cumulative distribution: ascending, and piecewise linear */
} sizes;

extern const abut_attribute size_attributes[];

bool sizes_start(sizes *self, const abut_component *owner, bool planar);
/* The quantile at a cumulative fraction from 0 to 1. */
knot sizes_at(const sizes *self, weighting by, double cdf);
/* Reads an attribute that holds one value or two. Where it holds none, the range is left as it is. */
bool range_read(const abut_component *owner, const char *attribute, double range[2]);

/* measured.c: reads the grains of the file that attribute `filename` names, in metres. */
bool measured_read(const abut_component *owner, uint32_t unit, specimens *grains);
