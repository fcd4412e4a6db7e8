/* The broad phase and the narrow phase, which find candidate pairs. The core calls their functions. [in a call] */
#pragma once

#include <abut/model.h>

/* The core's CollisionPipeline, whose struct is an abut_pipeline. It has no functions. */
#define ABUT_PIPELINE_ID "abut.pipeline/1"
/* The settings of the collision pipeline, and the models that a step has to visit. */
typedef struct abut_pipeline {
    int32_t depth;   /* SOFA's depth of hierarchies, which changes no result */
    bool continuous; /* the scene asks for continuous collision detection */

    abut_components laws; /* kept by the core: the scene's responses that have a `law`, or are `batched` */
    double range;         /* m, kept by the core: the greatest gap across which one of them acts, on any rank */

    /* Kept by the core, and valid within a step. */
    ABUT_ARRAY(abut_model *) live; /* the models that take part and whose roots are not `still`, by their indices */
    uint64_t live_revision;        /* changes whenever that list may have, or any root's `still` */
} abut_pipeline;

/* The input of a broad phase. A proxy is a box: one for each mesh, and one for each element of any other model. */
typedef struct abut_proxies {
    size_t count;
    const abut_box *boxes;
    const abut_model *const *model; /* of each proxy */
    size_t model_count;
    const abut_model *const *models; /* those that take part, in the order of their proxies */
    /* While this stays the same, and is not 0, so do the models, and the boxes of those that are not `moving`. */
    uint64_t revision;
    /* NULL unless an integrator may put proxies to rest. Then, in rising order, the proxies that are neither fixed nor
     * at rest. The box of any other is as it was in the last call that listed it here, or else in the first of this
     * revision. */
    const uint32_t *awake;
    size_t awake_count;
} abut_proxies;

#define ABUT_BROAD_PHASE_ID "abut.broad_phase/1" /* the interface whose functions are an abut_broad_phase */

/* The functions of a broad phase. */
typedef struct abut_broad_phase {
    size_t size;
    /* Passes each pair of different proxies whose boxes overlap to sink, once, in any order and from any worker. It
     * may add pairs that are apart, and leave out those of absent elements, of models that never meet, or with no side
     * awake. */
    void (*find)(void *self, const abut_proxies *proxies, abut_overlap_sink *sink, void *data);
    /* Optional. Called when the scene is loaded, so that the first step need not build what lasts. */
    void (*prepare)(void *self, const abut_proxies *proxies);
} abut_broad_phase;

/* The interface of narrow phases, which find candidate elements within meshes. One may leave out elements that it knows
 * to be beyond the alarm distance, although their boxes overlap. A scene that names none gets the default. */
#define ABUT_NARROW_PHASE_ID "abut.narrow_phase/1"

/* The functions of a narrow phase. */
typedef struct abut_narrow_phase {
    size_t size;
    /* Called first, for each mesh that has moved and is in some pair. [any worker] */
    void (*prepare)(void *self, const abut_model *mesh);
    /* Passes to sink each element of the mesh, as b, whose box overlaps this one, with `label` as a. [any worker] */
    void (*query)(const void *self, const abut_model *mesh, const abut_box *box, uint32_t label,
                  abut_overlap_sink *sink, void *data);
    /* Passes to sink the pairs of elements of two meshes whose boxes overlap; for one mesh, each pair of different
     * elements once. The work is cut into `parts`, and this call does number `part`. [any worker] */
    void (*descend)(const void *self, const abut_model *a, const abut_model *b, size_t part, size_t parts,
                    abut_overlap_sink *sink, void *data);
} abut_narrow_phase;
