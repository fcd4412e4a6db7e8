/* Updates the mapped points of the bodies that have moved, and no others. */
#include "host/host.h"
#include "world/mapped.h"

#include <stdlib.h>

/* The points of a mapped state that follow one body. */
typedef struct follower {
    uint64_t body; /* its key; that of the whole root if the state is updated as a whole */
    abut_state *state;
    uint32_t begin, end;
    bool stale;
} follower;

/* Lists a follower for each run of points that one frame carries. Any other state follows its root as a whole. */
static void add_followers(queries *cache, abut_state *state)
{
    const uint32_t serial = record_of(state->root->component)->source->serial;
    if (!state->root->rigid || state->mapping.max_terms > 1 || state->mapping.wants_velocity) {
        ABUT_PUSH(cache->followers, (follower){body_key((abut_body){serial, ABUT_NONE}), state});
        return;
    }
    for (uint32_t begin = 0, end = 0; begin < state->count; begin = end) {
        const size_t driver = abut_state_driver(state, begin);
        while (end < state->count && abut_state_driver(state, end) == driver)
            end++;
        ABUT_PUSH(cache->followers, (follower){body_key((abut_body){serial, (uint32_t)driver}), state, begin, end});
    }
}

static int by_body(const void *a, const void *b)
{
    const uint64_t first = ((const follower *)a)->body, second = ((const follower *)b)->body;
    return (first > second) - (first < second);
}

void followers_find(abut_scene *scene)
{
    queries *cache = &scene->host->queries;
    if (cache->has_followers)
        return;
    host_settle(scene);
    const abut_states *states = &scene->mechanics->states;
    for (size_t s = 0; s < states->count; s++)
        if (abut_is_mapped(states->at[s]))
            add_followers(cache, states->at[s]);
    if (cache->followers.count > 0)
        qsort(cache->followers.at, cache->followers.count, sizeof(follower), by_body);
    for (uint32_t k = 0; k < cache->followers.count; k++)
        abut_hash_map_add(&cache->follower_of, cache->followers.at[k].body, k);
    ABUT_RESERVE(cache->stale, cache->followers.count);
    cache->has_followers = true;
}

static void outdate(queries *cache, uint64_t body)
{
    for (size_t k = abut_hash_map_get(&cache->follower_of, body);
         k < cache->followers.count && cache->followers.at[k].body == body; k++) {
        if (!cache->followers.at[k].stale)
            cache->stale.at[cache->stale.count++] = (uint32_t)k;
        cache->followers.at[k].stale = true;
    }
}

void followers_outdate(queries *cache, abut_body body)
{
    outdate(cache, body_key(body));
    outdate(cache, body_key((abut_body){body.state, ABUT_NONE}));
}

void followers_update(queries *cache)
{
    for (; cache->stale.count > 0; cache->stale.count--) {
        follower *next = &cache->followers.at[cache->stale.at[cache->stale.count - 1]];
        if (next->end > 0)
            state_follow_frames(next->state, next->begin, next->end);
        else
            abut_state_update_mapped(next->state);
        next->stale = false;
        cache->has_followed = true;
    }
}
