/* The part of a fill that one rank makes and holds. */
#ifndef PLUGINS_MEDIUM_SHARE_H
#define PLUGINS_MEDIUM_SHARE_H

#include "medium.h"

/* The numbers of the grains that a rank makes, and the points of its state. */
typedef struct share {
    size_t from, to, points;
} share;

/* Narrows the fill's state if it can. `room` is the attribute, and `unevenness` the greatest reach over the usual one.
 */
share share_choose(const abut_component *fill, size_t total, double room, double unevenness);

#endif
