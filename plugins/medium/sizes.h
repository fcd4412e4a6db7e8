/* The law of the grains' sizes. A size is the diameter of the ball of equal volume, or of the disc of equal area. */
#ifndef PLUGINS_MEDIUM_SIZES_H
#define PLUGINS_MEDIUM_SIZES_H

#include "portable.h"

/* The ratios are length over width and width over thickness, or 0 where they are not known. */
typedef struct specimen {
    double size, elongation, flatness;
} specimen;
typedef ABUT_ARRAY(specimen) specimens;

/* The part of the grains that comes before a point of a law: by number, or the mean of that and the part by mass. */
typedef enum ranking { BY_NUMBER, BY_BOTH, RANKINGS } ranking;

typedef struct knot {
    specimen grain;
    double rank[RANKINGS];
} knot;

#define SIZE_UNITS "header m cm mm um nm"

typedef struct sizes {
    abut_reals diameter, sieve;
    double median, spread, scale;
    const char *file;
    uint32_t unit;          /* among SIZE_UNITS */
    ABUT_ARRAY(knot) knots; /* rising, and joined by straight lines */
} sizes;

extern const abut_attribute size_attributes[];

bool sizes_start(sizes *self, const abut_component *owner, bool planar);
/* The quantile at a rank from 0 to 1. */
knot sizes_at(const sizes *self, ranking by, double rank);
/* Reads an attribute that holds one value or two. Where it holds none, the range is left as it is. */
bool range_read(const abut_component *owner, const char *attribute, double range[2]);

/* measured.c: the grains of the file in `filename`, in metres. */
bool measured_read(const abut_component *owner, uint32_t unit, specimens *grains);

#endif
