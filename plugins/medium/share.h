/* The part of a fill that one rank makes and holds. */
#ifndef PLUGINS_MEDIUM_SHARE_H
#define PLUGINS_MEDIUM_SHARE_H

#include "medium.h"

/* The range of grains that a rank makes, and the number of points that its state has capacity for. */
typedef struct share {
    size_t from, to, points;
} share;

/* Distributes the fill's state if possible. `capacity` is attribute `room`; `size_ratio` is max over median radius. */
share share_choose(const abut_component *fill, size_t total, double capacity, double size_ratio);

#endif
