/* Frees all that the loop has made of the scene's bodies, so that it can start again after an edit. */
#include "balls.h"
#include "shapes.h"

static void free_all(void *const *blocks, size_t count)
{
    for (size_t k = 0; k < count; k++)
        abut_free(blocks[k]);
}

#define FREE_ALL(...) free_all((void *const[]){__VA_ARGS__}, sizeof((void *const[]){__VA_ARGS__}) / sizeof(void *))

static void release_balls(ball_list *list)
{
    for (const block *own = list->blocks; own < list->blocks + list->block_count; own++)
        FREE_ALL(own->pairs, own->memories.at, own->laws.at, own->law_of.at, own->contacts.at);
    for (size_t k = 0; k < (size_t)list->block_count * abut_workers(); k++)
        abut_free(list->offered[k].at);
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        abut_free(list->spares[worker].memories.at);
    FREE_ALL(list->arrived.at, list->blocks, list->offered, list->expected, list->spares, list);
}

void roster_free_contents(const roster *old)
{
    for (size_t k = 0; k < old->batches.count; k++) {
        const batch *each = &old->batches.at[k];
        FREE_ALL(each->traces.at, each->shoves.at, each->touches.at, each->hits.at, each->first_hit.at);
    }
    for (size_t k = 0; k < old->groups.count; k++)
        abut_free(old->groups.at[k].touches.at);
}

static void release_shapes(shape_list *list)
{
    roster_free_contents(&list->now);
    for (uint32_t k = 0; k < 2; k++) {
        const roster *own = k ? &list->spare : &list->now;
        FREE_ALL(own->pairs.at, own->couples.at, own->batches.at, own->laws.at, own->caches.at, own->groups.at,
                 own->members.at);
    }
    for (size_t k = 0; k < abut_workers() * (size_t)APART; k++)
        FREE_ALL(list->offered[k].at, list->hits[k].found.at);
    FREE_ALL(list->offered, list->hits, list->exposed.at, list);
}

void grains_release(grains *all, size_t model_count)
{
    release_balls(all->balls);
    release_shapes(all->shapes);
    neighbours_release(all);
    for (size_t k = 0; k < all->owners.count; k++)
        abut_free(all->owners.at[k].leads);
    for (size_t m = 0; m < model_count; m++)
        abut_free(all->scales[m].own_sizes);
    FREE_ALL(all->owners.at, all->owner_of, all->bodies, all->origins, all->places, all->impulses, all->scales,
             all->colliders.at, all->solver->acceleration);
    *all = (grains){.cfl = all->cfl, .given_skin = all->given_skin, .component = all->component, .solver = all->solver};
}
