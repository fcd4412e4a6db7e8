/* Seeded clouds of points, as hulls. */
#pragma once

#include "tests/support.h"

typedef enum cloud_kind {
    SCATTERED, /* within a cube */
    ROUND,     /* on an ellipsoid */
    LATTICE,   /* on a coarse grid, so that many are level, in line or alike */
    PRISM,     /* two regular polygons */
    SLIVER,    /* a thousand times as long as thick */
    CLOUD_KINDS
} cloud_kind;

abut_points random_cloud(cloud_kind kind, size_t count, double size);
const char *hull_model(const abut_points *cloud);
