/* Keeps obstacles out of a broad phase's own method. They lie in trees that are built once, and are only searched. */
#pragma once

#include "forest.h"

typedef ABUT_ARRAY(abut_overlap) overlap_list;

/* All zero is empty. What a host can move has trees of its own, so that moving it leaves the fixed ones as they are. */
typedef struct obstacles {
    forest fixed;                   /* models that are neither `moving` nor `simulated`, and so never meet each other */
    forest resting;                 /* the other models whose roots are still */
    bool has_fixed, has_resting;    /* they are enough to be worth their trees */
    ABUT_ARRAY(overlap_list) pairs; /* of two obstacles, by the worker that found them */
    abut_indices rested_at;         /* for each model: the `still` of its root if it is resting, and otherwise 0 */
    abut_indices others;            /* the positions of the models that are in neither forest */
    uint64_t revision;              /* of the proxies, when the trees were built */
    uint64_t live_revision;         /* of the pipeline, then */
} obstacles;

/* Finds the pairs that have an obstacle, and returns the other proxies that are present, in scratch memory. */
selection obstacles_find(obstacles *self, const abut_proxies *proxies, const search *call);
