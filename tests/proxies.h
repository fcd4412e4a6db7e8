/* Gives a broad phase any boxes at all, through a scene with one model whose boxes the caller writes. */
#pragma once

#include <abut/abut.h>

/* What the root holds. It takes the broad phase's name and the number of boxes. */
#define PROXY_SCENE \
    "<CollisionPipeline/><%s/><Node><MechanicalObject size='%zu'/><SphereCollisionModel selfCollision='1'/></Node>"

typedef struct proxy_rig {
    abut_scene *scene;
    abut_model *model;
    abut_proxies proxies;
    abut_overlap_sink *sink;
    void *data;
} proxy_rig;

/* `owners` has room for each box. */
static inline proxy_rig rig_make(abut_scene *scene, const abut_model **owners, abut_overlap_sink *sink, void *data)
{
    size_t count = 0;
    abut_model *model = abut_scene_models(scene, &count)[0];
    for (size_t i = 0; i < model->count; i++)
        owners[i] = model;
    return (proxy_rig){scene, model, {model->count, model->boxes, owners, 1, owners}, sink, data};
}

static inline void rig_call(void *data)
{
    const proxy_rig *rig = data;
    const abut_component *stage = abut_scene_stage(rig->scene, ABUT_BROAD_PHASE_ID);
    const size_t mark = abut_scratch_mark();
    rig->model->bounds = abut_box_around(rig->model->boxes, rig->model->count);
    ((const abut_broad_phase *)stage->type->functions)->find(stage->self, &rig->proxies, rig->sink, rig->data);
    abut_scratch_release(mark);
}

static inline bool rig_find(proxy_rig *rig)
{
    return abut_scene_call(rig->scene, rig_call, rig) == ABUT_OK;
}

static const char *const broad_phases[] = {"BruteForceBroadPhase",
                                           "IncrSAP",
                                           "DirectSAP",
                                           "AABBTreeBroadPhase",
                                           "UniformGridBroadPhase",
                                           "LinkedCellBroadPhase",
                                           "HierarchicalGridBroadPhase",
                                           "OctreeBroadPhase",
                                           "KdTreeBroadPhase"};
