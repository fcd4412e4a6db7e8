/* Frees the loop's bodies and lists, so that it can start again after an edit. */
#include "balls.h"
#include "joints.h"
#include "shapes.h"

static void release_balls(ball_list *list)
{
    for (const ball_block *block = list->blocks; block < list->blocks + list->block_count; block++)
        FREE_ALL(block->pairs, block->history.at, block->laws.at, block->law_of.at, block->contacts.at);
    for (size_t k = 0; k < (size_t)list->block_count * abut_workers(); k++)
        abut_free(list->offered[k].at);
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        abut_free(list->spares[worker].history.at);
    FREE_ALL(list->arrived.at, list->blocks, list->offered, list->expected, list->spares, list);
}

void table_free_contents(const pair_table *old)
{
    for (size_t k = 0; k < old->batches.count; k++) {
        const pair_batch *batch = &old->batches.at[k];
        FREE_ALL(batch->history.at, batch->wrenches.at, batch->points.at, batch->hits.at, batch->first_hit.at);
    }
    for (size_t k = 0; k < old->groups.count; k++)
        abut_free(old->groups.at[k].points.at);
}

static void release_shapes(shape_list *list)
{
    table_free_contents(&list->now);
    for (uint32_t k = 0; k < 2; k++) {
        const pair_table *table = k ? &list->spare : &list->now;
        FREE_ALL(table->pairs.at, table->cands.at, table->batches.at, table->laws.at, table->caches.at,
                 table->groups.at, table->members.at);
    }
    for (size_t k = 0; k < abut_workers() * (size_t)APART; k++)
        FREE_ALL(list->offered[k].at, list->hits[k].found.at);
    FREE_ALL(list->offered, list->hits, list->exposed.at, list);
}

void grains_release(grains *dem)
{
    release_balls(dem->balls);
    release_shapes(dem->shapes);
    neighbours_release(dem);
    joints_release(dem);
    for (size_t k = 0; k < dem->owners.count; k++)
        abut_free(dem->owners.at[k].leads);
    for (size_t m = 0; m < dem->model_count; m++)
        abut_free(dem->scales[m].own_sizes);
    FREE_ALL(dem->owners.at, dem->owner_of, dem->bodies, dem->origins, dem->places, dem->impulses, dem->scales,
             dem->colliders.at, dem->solver->acceleration);
    *dem = (grains){.cfl = dem->cfl, .given_skin = dem->given_skin, .component = dem->component, .solver = dem->solver};
}
