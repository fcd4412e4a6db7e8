/* Proxies at rest. They get no new boxes, and a pair of two of them leaves the pair table. It is stored with its cache
 * and its contacts, by island, and comes back when either side wakes. So a step does no work for them. */
#include "collision/pipeline.h"

#include <abut/integrator.h>

static bool rests(const resting *rest, uint32_t proxy)
{
    return rest->island_of[proxy] != AWAKE;
}

static bool sleeps(const resting *rest, uint32_t proxy)
{
    return rests(rest, proxy) && rest->island_of[proxy] != OBSTACLES;
}

void rest_compile(pipeline *stages)
{
    resting *rest = &stages->rest;
    abut_free(rest->island_of);
    rest->island_of = ABUT_NEW(uint32_t, stages->proxy_count);
    rest->awake.count = 0;
    ABUT_RESERVE(rest->awake, 1);
    for (uint32_t k = 0; k < stages->proxy_count; k++) {
        const bool fixed = abut_model_is_fixed(stages->proxy_model[k]);
        rest->island_of[k] = fixed ? OBSTACLES : AWAKE;
        if (!fixed)
            ABUT_PUSH(rest->awake, k);
    }
    rest->untidy = rest->has_unstored = rest->has_report = false;
    if (rest->islands.count == 0)
        ABUT_PUSH(rest->islands, (resting_island){0});
}

static uint32_t new_island(resting *rest)
{
    if (rest->spare.count > 0)
        return rest->spare.at[--rest->spare.count];
    ABUT_PUSH(rest->islands, (resting_island){0});
    return (uint32_t)rest->islands.count - 1;
}

void abut_scene_rest(abut_scene *scene, const uint32_t *proxies, size_t count)
{
    pipeline *stages = scene->pipeline;
    resting *rest = &stages->rest;
    uint32_t island = OBSTACLES;
    for (const uint32_t *proxy = proxies; proxy < proxies + count; proxy++) {
        if (rests(rest, *proxy))
            continue;
        const bool obstacle = stages->travels[*proxy].margin == INFINITY;
        island = obstacle || island != OBSTACLES ? island : new_island(rest);
        rest->island_of[*proxy] = obstacle ? OBSTACLES : island;
        if (!obstacle)
            ABUT_PUSH(rest->islands.at[island].proxies, *proxy);
        redetection_settle(stages, *proxy);
        drift_stop(stages, *proxy);
        rest->untidy = rest->has_unstored = true;
    }
}

/* Appends entry e of a table, and those of the contacts from *next on that belong to it. Their ages are counted from
 * the first detection while they are stored, for which `ageing` is added. */
static void move_pair(const pipeline *stages, const stored_pairs *from, size_t e, size_t *next, stored_pairs *to,
                      uint32_t ageing)
{
    const abut_keyed entry = from->table.entries.at[e];
    const size_t size = stages->cache_size, place = to->table.entries.count, first = *next;
    while (*next < from->contacts.count && from->contacts.at[*next].pair == entry.key)
        ++*next;
    ABUT_PUSH(to->table.entries, entry);
    if (size > 0) {
        ABUT_RESIZE(to->table.caches, (place + 1) * size);
        memmove(to->table.caches.at + place * size, from->table.caches.at + e * size, size);
    }
    if (*next > first)
        ABUT_RESERVE(to->contacts, to->contacts.count + *next - first);
    for (size_t k = first; k < *next; k++) {
        to->contacts.at[to->contacts.count] = from->contacts.at[k];
        to->contacts.at[to->contacts.count++].age += ageing;
    }
}

/* Empties the lists, and returns what they held. Pairs can then be moved back into them, in order. */
static stored_pairs take_all(stored_pairs *pairs)
{
    const stored_pairs held = *pairs;
    pairs->table.entries.count = pairs->table.caches.count = pairs->contacts.count = 0;
    return held;
}

/* Moves the stored pairs that have an awake side to those that are to come back. */
static void release_pairs(pipeline *stages, stored_pairs *stored, double elapsed)
{
    resting *rest = &stages->rest;
    const stored_pairs held = take_all(stored);
    const size_t first = rest->woken.contacts.count;
    for (size_t e = 0, next = 0; e < held.table.entries.count; e++) {
        const bool stays = rests(rest, held.table.entries.at[e].first) && rests(rest, held.table.entries.at[e].second);
        move_pair(stages, &held, e, &next, stays ? stored : &rest->woken, stays ? 0 : rest->detections);
    }
    for (size_t k = first; k < rest->woken.contacts.count; k++)
        rest->woken.contacts.at[k].force = abut_scale(elapsed, rest->woken.contacts.at[k].force);
    rest->pair_count -= held.table.entries.count - stored->table.entries.count;
    rest->contact_count -= held.contacts.count - stored->contacts.count;
}

static void mark_awake(resting *rest, uint32_t proxy)
{
    rest->island_of[proxy] = AWAKE;
    ABUT_PUSH(rest->awake, proxy);
    rest->untidy = true;
}

void abut_scene_wake(abut_scene *scene, uint32_t proxy, double elapsed)
{
    pipeline *stages = scene->pipeline;
    resting *rest = &stages->rest;
    const uint32_t index = rest->island_of[proxy];
    if (index == AWAKE || abut_model_is_fixed(stages->proxy_model[proxy]))
        return;
    if (index == OBSTACLES) {
        mark_awake(rest, proxy);
        rest->obstacle_woke = true;
        return;
    }
    resting_island *island = &rest->islands.at[index];
    for (size_t k = 0; k < island->proxies.count; k++)
        mark_awake(rest, island->proxies.at[k]);
    release_pairs(stages, &island->pairs, elapsed);
    void *const blocks[] = {island->proxies.at, island->pairs.table.entries.at, island->pairs.table.caches.at,
                            island->pairs.contacts.at};
    for (size_t k = 0; k < ABUT_COUNT(blocks); k++)
        abut_free(blocks[k]);
    *island = (resting_island){0};
    ABUT_PUSH(rest->spare, index);
}

void rest_wake_point(const pipeline *stages, const abut_state *root, size_t index, bool disturbed)
{
    const abut_component *integrator = stages->forecaster;
    if (integrator && abut_integrator_of(integrator)->wake)
        abut_integrator_of(integrator)->wake(integrator->self, root, index, disturbed);
}

/* The sleeper in a pair whose other side is awake, or ABUT_NONE. */
static uint32_t neared_in(const resting *rest, const abut_keyed *entry)
{
    return sleeps(rest, entry->first) && !rests(rest, entry->second)   ? entry->first
           : sleeps(rest, entry->second) && !rests(rest, entry->first) ? entry->second
                                                                       : ABUT_NONE;
}

static void wake_sleeper(const pipeline *stages, uint32_t proxy)
{
    const abut_model *model = stages->proxy_model[proxy];
    const size_t point = abut_state_driver(model->state, abut_model_vertex(model, proxy - model->first_proxy, 0));
    rest_wake_point(stages, model->state->root, point, false);
}

bool rest_wake_neared(pipeline *stages)
{
    const resting *rest = &stages->rest;
    bool any = false;
    for (size_t e = 0; e < stages->table.entries.count && rest->islands.count > rest->spare.count + 1; e++) {
        const uint32_t sleeper = neared_in(rest, &stages->table.entries.at[e]);
        if (sleeper != ABUT_NONE)
            wake_sleeper(stages, sleeper);
        any |= sleeper != ABUT_NONE && !rests(rest, sleeper);
    }
    return any;
}

/* An obstacle may be near any number of islands, and has no list of them. */
static void wake_beside_obstacles(pipeline *stages)
{
    resting *rest = &stages->rest;
    for (size_t k = OBSTACLES + 1; k < rest->islands.count; k++)
        for (size_t e = 0; e < rest->islands.at[k].pairs.table.entries.count; e++) {
            const uint32_t sleeper = neared_in(rest, &rest->islands.at[k].pairs.table.entries.at[e]);
            if (sleeper != ABUT_NONE)
                wake_sleeper(stages, sleeper);
        }
    release_pairs(stages, &rest->islands.at[OBSTACLES].pairs, 1);
    rest->obstacle_woke = false;
}

void rest_store(pipeline *stages)
{
    resting *rest = &stages->rest;
    if (!rest->has_unstored)
        return;
    rest_wake_neared(stages);
    contact_list *contacts = contacts_with_history(stages);
    stored_pairs kept = {stages->table, *contacts};
    const stored_pairs held = take_all(&kept);
    for (size_t e = 0, next = 0; e < held.table.entries.count; e++) {
        const abut_keyed *entry = &held.table.entries.at[e];
        const bool leaves = rests(rest, entry->first) && rests(rest, entry->second);
        const uint32_t island = rest->island_of[sleeps(rest, entry->first) ? entry->first : entry->second];
        move_pair(stages, &held, e, &next, leaves ? &rest->islands.at[island].pairs : &kept,
                  leaves ? 0 - rest->detections : 0);
    }
    rest->pair_count += held.table.entries.count - kept.table.entries.count;
    rest->contact_count += held.contacts.count - kept.contacts.count;
    stages->table = kept.table;
    *contacts = kept.contacts;
    rest->has_unstored = false;
}

void contacts_merge(contact_list *list, const contact_list *more)
{
    const size_t mark = abut_scratch_mark();
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, more->count);
    for (uint32_t k = 0; k < more->count; k++)
        order[k] = (abut_keyed){more->at[k].pair, k};
    abut_sort(order, more->count);
    size_t old = list->count;
    ABUT_RESIZE(*list, old + more->count);
    for (size_t to = list->count, left = more->count; left > 0;)
        list->at[--to] =
            old > 0 && list->at[old - 1].pair > order[left - 1].key ? list->at[--old] : more->at[order[--left].first];
    abut_scratch_release(mark);
}

static void merge_table(pipeline *stages, const pair_table *more)
{
    pair_table *table = &stages->table;
    const size_t mark = abut_scratch_mark(), size = stages->cache_size;
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, more->entries.count);
    for (uint32_t k = 0; k < more->entries.count; k++)
        order[k] = (abut_keyed){more->entries.at[k].key, k};
    abut_sort(order, more->entries.count);
    size_t old = table->entries.count;
    ABUT_RESIZE(table->entries, old + more->entries.count);
    ABUT_RESIZE(table->caches, table->entries.count * size);
    for (size_t to = table->entries.count, left = more->entries.count; left > 0;) {
        const bool is_old = old > 0 && table->entries.at[old - 1].key > order[left - 1].key;
        const pair_table *from = is_old ? table : more;
        const size_t e = is_old ? --old : order[--left].first;
        table->entries.at[--to] = from->entries.at[e];
        if (size > 0)
            memmove(table->caches.at + to * size, from->caches.at + e * size, size);
    }
    abut_scratch_release(mark);
}

void rest_restore(pipeline *stages, contact_list *contacts)
{
    resting *rest = &stages->rest;
    if (rest->obstacle_woke)
        wake_beside_obstacles(stages);
    if (rest->woken.table.entries.count == 0)
        return;
    merge_table(stages, &rest->woken.table);
    contacts_merge(contacts, &rest->woken.contacts);
    if (stages->impulses.complete)
        contacts_merge(&stages->impulses.contacts, &rest->woken.contacts);
    take_all(&rest->woken);
    rest->has_report = false;
}

void rest_wake_all(pipeline *stages)
{
    rest_wake_point(stages, NULL, 0, false);
    rest_restore(stages, contacts_with_history(stages));
    stages->rest.has_unstored = false;
}

void rest_wake_sleepers(pipeline *stages)
{
    for (size_t k = OBSTACLES + 1; k < stages->rest.islands.count; k++)
        if (stages->rest.islands.at[k].proxies.count > 0)
            wake_sleeper(stages, stages->rest.islands.at[k].proxies.at[0]);
}

void rest_tidy(pipeline *stages)
{
    resting *rest = &stages->rest;
    if (!rest->untidy)
        return;
    size_t kept = 0;
    for (size_t k = 0; k < rest->awake.count; k++)
        if (!rests(rest, rest->awake.at[k]))
            rest->awake.at[kept++] = rest->awake.at[k];
    rest->awake.count = kept;
    abut_indices_sort(&rest->awake);
    rest->untidy = false;
}

bool rest_lacks_report(const pipeline *stages)
{
    const resting *rest = &stages->rest;
    return stages->made_by == DETECTING && rest->contact_count + rest->woken.contacts.count > 0 && !rest->has_report;
}

void rest_report(pipeline *stages)
{
    resting *rest = &stages->rest;
    if (!rest_lacks_report(stages))
        return;
    rest_restore(stages, &stages->contacts);
    const contact_list *found = contacts_reported(stages);
    const size_t mark = abut_scratch_mark();
    contact_list stored = {ABUT_SCRATCH(abut_contact, rest->contact_count)};
    for (const resting_island *island = rest->islands.at; island < rest->islands.at + rest->islands.count; island++)
        for (size_t k = 0; k < island->pairs.contacts.count; k++) {
            stored.at[stored.count] = island->pairs.contacts.at[k];
            stored.at[stored.count++].age += rest->detections;
        }
    ABUT_RESERVE(rest->report, found->count + stored.count);
    rest->report.count = found->count;
    if (found->count > 0)
        memcpy(rest->report.at, found->at, found->count * sizeof *found->at);
    contacts_merge(&rest->report, &stored);
    abut_scratch_release(mark);
    rest->has_report = true;
}
