/* Finds the colliders near a box, for a query against all other bodies. */
#include "host/query/proximity.h"

typedef struct gathering {
    const colliders *all;
    abut_body except;
    colliders *list;
} gathering;

void neighbours_index(abut_scene *scene)
{
    queries *cache = &scene->host->queries;
    if (cache->all_fitted)
        return;
    cache->all.count = 0;
    for (size_t m = 0; m < scene->pipeline->active.count; m++) {
        const abut_model *model = scene->pipeline->active.at[m];
        const colliders *own = colliders_of_model(scene, model);
        for (size_t k = 0; k < own->count && model->proxy_count > 0; k++)
            colliders_add(scene, &cache->all, &own->at[k]);
    }
    abut_box *boxes = ABUT_NEW(abut_box, cache->all.count);
    for (size_t k = 0; k < cache->all.count; k++)
        boxes[k] = collider_box(&cache->all.at[k]);
    if (cache->all.count > 0)
        abut_tree_update(&cache->all_tree, boxes, cache->all.count);
    abut_free(boxes);
    cache->all_fitted = true;
}

static void gather(void *data, const abut_overlap *overlaps, size_t count)
{
    const gathering *found = data;
    for (size_t k = 0; k < count; k++) {
        const collider *object = &found->all->at[overlaps[k].b];
        const abut_body body = abut_model_body(object->model, object->element);
        if (body.state != found->except.state ||
            (found->except.index != ABUT_NONE && body.index != found->except.index))
            ABUT_PUSH(*found->list, *object);
    }
}

void neighbours_find(abut_scene *scene, const abut_box *box, abut_body except, colliders *list)
{
    const queries *cache = &scene->host->queries;
    list->count = 0;
    if (cache->all.count > 0)
        abut_tree_query(&cache->all_tree, box, 0, gather,
                        &(gathering){&cache->all, body_with_shapes(scene, except), list});
}
