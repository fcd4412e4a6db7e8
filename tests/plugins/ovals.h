/* Random pairs of ellipsoids and superquadrics, and a reference for them that shares no code with the plugin. */
#pragma once

#include "tests/support.h"

typedef struct oval {
    abut_vec3 centre, radii;
    abut_quat turn;
    double n1, n2;
} oval;

/* With `most_exponent` 0 they are ellipsoids. They range from concentric to far apart, and some lie axis to axis. */
void random_ovals(oval pair[2], double most_ratio, double least_exponent, double most_exponent);
/* The caller frees it. Its contacts are the pairs' distances. */
abut_scene *measure_ovals(const abut_context *context, const oval *shapes, size_t pairs);

/* Errors are parts of a pair's size. */
typedef struct verdict {
    size_t pairs, overlapping;
    size_t confirmed; /* of the overlapping ones: the search found the same depth, to 1e-7 */
    double gap;       /* the worst, along the normal that was given */
    double better;    /* by how much the search beat a gap */
    double off;       /* how far a point was from its surface */
} verdict;

/* Tries so many pairs, and adds to the verdict. */
void try_ovals(size_t pairs, double most_ratio, double least_exponent, double most_exponent, verdict *sum);
