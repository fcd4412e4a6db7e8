/* Frees the loop's bodies and lists, so that it can start again after an edit. */
#include "joints.h"
#include "shapes.h"

void table_free_contents(const pair_table *old)
{
    for (size_t k = 0; k < old->batches.count; k++) {
        const pair_batch *batch = &old->batches.at[k];
        FREE_ALL(batch->history.at, batch->numbers.at, batch->old_numbers.at, batch->wrenches.at, batch->points.at,
                 batch->hits.at, batch->first_hit.at);
    }
    for (size_t k = 0; k < old->groups.count; k++)
        abut_free(old->groups.at[k].points.at);
}

static void release_shapes(shape_list *list)
{
    table_free_contents(&list->now);
    for (uint32_t k = 0; k < 2; k++) {
        const pair_table *table = k ? &list->spare : &list->now;
        FREE_ALL(table->pairs.at, table->cands.at, table->batches.at, table->laws.at, table->radii.at, table->caches.at,
                 table->groups.at, table->members.at);
    }
    for (size_t k = 0; k < abut_workers() * (size_t)APART; k++)
        FREE_ALL(list->offered[k].at, list->hits[k].found.at);
    FREE_ALL(list->offered, list->hits, list->exposed.at, list);
}

void grains_release(grains *dem)
{
    balls_release(dem);
    release_shapes(dem->shapes);
    neighbours_release(dem);
    joints_release(dem);
    for (size_t k = 0; k < dem->owners.count; k++)
        FREE_ALL(dem->owners.at[k].leads, dem->owners.at[k].displaced);
    for (size_t m = 0; m < dem->model_count; m++)
        abut_free(dem->scales[m].own_sizes);
    FREE_ALL(dem->owners.at, dem->owner_of, dem->bodies, dem->origins, dem->places, dem->impulses, dem->scales,
             dem->colliders.at, dem->slots, dem->waiting.at, dem->responses.at, (void *)dem->servos.at,
             (void *)dem->cements.at, dem->solver->acceleration);
    *dem = (grains){.cfl = dem->cfl, .given_skin = dem->given_skin, .component = dem->component, .solver = dem->solver};
}
