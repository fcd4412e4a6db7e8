/* Clumps: rigid grains of several balls, made from templates. */
#pragma once

#include <abut/abut.h>

/* For each of a ClumpCollisionModel's templates, appends its bounding radius about its centroid, over the radius of the
 * ball or disc with its volume. False after an error. */
bool clump_proportions(const abut_component *component, abut_reals *reaches);
/* Whether a node is the one that a ClumpCollisionModel has made for its balls. */
bool clump_made(const abut_node *node);
