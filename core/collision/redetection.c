/* Detection within a step, for some of the proxies.
 *
 * The pair table holds for as long as each proxy stays within its envelope, the box that the broad phase last saw. One
 * that leaves it gets an envelope for the whole rest of the step, and the broad phase runs again. The pairs that are
 * tested then go through the usual stages, as a small table of their own. */
#include "collision/pipeline.h"
#include "world/mapped.h"

enum { TASK_PAIRS = 2048 };

/* Lists the entries of the pair table that each proxy is in. */
static void index_entries(pipeline *stages)
{
    redetection *again = &stages->redetection;
    const size_t sides = 2 * stages->table.entries.count;
    for (size_t k = 0; k < again->listed.count; k++)
        again->first_side[again->listed.at[k]] = ABUT_NONE;
    ABUT_RESIZE(again->listed, sides);
    ABUT_RESIZE(again->next_side, sides);
    for (uint32_t side = (uint32_t)sides; side-- > 0;) {
        const abut_keyed *entry = &stages->table.entries.at[side / 2];
        const uint32_t proxy = again->listed.at[side] = side % 2 ? entry->second : entry->first;
        again->next_side.at[side] = again->first_side[proxy];
        again->first_side[proxy] = side;
    }
}

void redetection_forget(redetection *again)
{
    void *const stale[] = {again->envelopes, again->proxy_round, again->model_round, again->first_side};
    for (size_t k = 0; k < ABUT_COUNT(stale); k++)
        abut_free(stale[k]);
    again->envelopes = NULL;
    again->proxy_round = again->model_round = NULL;
    again->first_side = NULL;
    again->listed.count = 0;
}

void redetection_prepare(pipeline *stages)
{
    redetection *again = &stages->redetection;
    if (again->envelopes && again->revision == stages->revision)
        return;
    redetection_forget(again);
    again->envelopes = abut_copy(stages->proxy_boxes, stages->proxy_count, sizeof *again->envelopes);
    again->revision = stages->revision;
    again->proxy_round = ABUT_NEW(uint64_t, stages->proxy_count);
    again->model_round = ABUT_NEW(uint64_t, stages->models.count);
    again->first_side = memset(ABUT_NEW(uint32_t, stages->proxy_count), 0xff, stages->proxy_count * sizeof(uint32_t));
}

void redetection_settle(pipeline *stages, uint32_t proxy)
{
    if (stages->redetection.envelopes)
        stages->redetection.envelopes[proxy] = stages->proxy_boxes[proxy];
}

/* Gives the pairs of the table that have contacts in a sorted list those as their latest. Returns how many they are. */
static size_t adopt_contacts(pipeline *stages, const contact_list *list, uint32_t block)
{
    const abut_contact *next = list->at, *end = next + list->count;
    size_t users = 0;
    for (size_t e = 0; e < stages->table.entries.count && next < end; e++) {
        const abut_contact *first = next;
        while (next < end && next->pair == stages->table.entries.at[e].key)
            next++;
        if (next > first)
            stages->redetection.latest.at[e] = (pair_contacts){first, (uint32_t)(next - first), block};
        users += next > first;
    }
    return users;
}

/* Before a step's first sweep, every pair has the contacts that the step began with. */
static void begin(pipeline *stages)
{
    redetection *again = &stages->redetection;
    redetection_prepare(stages);
    for (size_t k = 0; k < stages->rest.awake.count; k++)
        redetection_settle(stages, stages->rest.awake.at[k]);
    ABUT_RESIZE(again->latest, stages->table.entries.count);
    memset(again->latest.at, 0, again->latest.count * sizeof *again->latest.at);
    adopt_contacts(stages, &stages->contacts, ABUT_NONE);
    index_entries(stages);
    again->under_way = true;
}

static uint32_t unused_block(redetection *again)
{
    uint32_t index = 0;
    while (index < again->blocks.count && again->blocks.at[index].users > 0)
        index++;
    if (index == again->blocks.count)
        ABUT_PUSH(again->blocks, (contact_block){.users = 0});
    return index;
}

/* Runs the broad phase on the envelopes. They only grow, so the new table has all the pairs of the old, and those of
 * the islands that have woken. */
static void find_more_pairs(pipeline *stages)
{
    redetection *again = &stages->redetection;
    const size_t mark = abut_scratch_mark(), known = again->latest.count;
    pair_contacts *earlier = memcpy(ABUT_SCRATCH(pair_contacts, known), again->latest.at, known * sizeof *earlier);
    uint64_t *keys = ABUT_SCRATCH(uint64_t, known);
    for (size_t e = 0; e < known; e++)
        keys[e] = stages->table.entries.at[e].key;
    const uint32_t block = unused_block(again);
    contact_block *woken = &again->blocks.at[block];
    woken->contacts.count = 0;
    rest_restore(stages, &woken->contacts);
    bounds_follow_rest(stages);

    abut_box *swept = stages->proxy_boxes;
    stages->proxy_boxes = again->envelopes;
    pairs_update(stages);
    stages->proxy_boxes = swept;

    const keyed_list *now = &stages->table.entries;
    ABUT_RESIZE(again->latest, now->count);
    for (size_t e = 0, old = 0; e < now->count; e++) {
        while (old < known && keys[old] < now->at[e].key)
            old++;
        again->latest.at[e] = old < known && keys[old] == now->at[e].key ? earlier[old] : (pair_contacts){0};
    }
    woken->users = adopt_contacts(stages, &woken->contacts, block);
    abut_scratch_release(mark);
    index_entries(stages);
}

/* The body may bounce, so the envelope allows for its present speed in any direction. */
static void widen_envelope(pipeline *stages, uint32_t proxy, double repeats)
{
    const abut_travel still = abut_travel_none();
    abut_travel wide = still;
    wide.spread = (float)repeats * abut_travel_between(&stages->travels[proxy], &still);
    abut_box box = stages->proxy_boxes[proxy];
    bounds_sweep(&box, &wide, 1);
    stages->redetection.envelopes[proxy] = abut_box_join(&stages->redetection.envelopes[proxy], &box);
}

/* Updates a proxy's points and boxes from its root state. */
static void refresh(pipeline *stages, uint32_t proxy)
{
    redetection *again = &stages->redetection;
    abut_model *model = stages->models.at[stages->proxy_model[proxy]->index];
    const uint32_t element = proxy - model->first_proxy;
    const bool by_point = !model->shape->mesh && model->state->root->rigid;
    if (abut_is_mapped(model->state) && !by_point && again->model_round[model->index] != again->round)
        abut_state_update_mapped(model->state);
    for (uint32_t k = 0; k < model->arity && abut_is_mapped(model->state) && by_point; k++)
        state_follow_frame(model->state, abut_model_vertex(model, element, k));
    again->model_round[model->index] = again->proxy_round[proxy] = again->round;
    bounds_update_proxy(stages, model, element);
    drift_forget(stages, proxy);
}

/* Lists each entry of the swept proxies once, in the order of the table. */
static void choose_entries(pipeline *stages, const uint32_t *proxies, size_t count)
{
    redetection *again = &stages->redetection;
    again->affected.count = again->chosen.entries.count = 0;
    for (const uint32_t *proxy = proxies; proxy < proxies + count; proxy++)
        for (uint32_t side = again->first_side[*proxy]; side != ABUT_NONE; side = again->next_side.at[side])
            if (side % 2 == 0 || again->proxy_round[again->listed.at[side - 1]] != again->round)
                ABUT_PUSH(again->affected, (abut_keyed){side / 2});
    abut_sort(again->affected.at, again->affected.count);
    for (abut_keyed *item = again->affected.at; item < again->affected.at + again->affected.count; item++) {
        const abut_keyed *entry = &stages->table.entries.at[item->key];
        const bool near = abut_box_overlaps(&stages->proxy_boxes[entry->first], &stages->proxy_boxes[entry->second]);
        item->first = near ? (uint32_t)again->chosen.entries.count : ABUT_NONE;
        if (near)
            ABUT_PUSH(again->chosen.entries, *entry);
    }
}

const abut_keyed *abut_scene_sweep(abut_scene *scene, const uint32_t *proxies, size_t proxy_count, double repeats,
                                   size_t *count)
{
    pipeline *stages = scene->pipeline;
    redetection *again = &stages->redetection;
    const double start = abut_clock();
    if (!again->under_way)
        begin(stages);
    again->round++;
    bool escaped = false;
    for (size_t k = 0; k < proxy_count; k++) {
        refresh(stages, proxies[k]);
        escaped |= !abut_box_contains(&again->envelopes[proxies[k]], &stages->proxy_boxes[proxies[k]]);
    }
    for (size_t k = 0; k < proxy_count && escaped; k++)
        widen_envelope(stages, proxies[k], repeats);
    if (escaped || stages->rest.untidy)
        find_more_pairs(stages);
    choose_entries(stages, proxies, proxy_count);

    add_collision_time(scene, &scene->stats.broad_seconds, start);
    *count = again->chosen.entries.count;
    return again->chosen.entries.at;
}

/* A moving obstacle is not swept, since its box covers the whole step. Its points are updated on demand. */
static void refresh_obstacle(pipeline *stages, uint32_t proxy)
{
    const abut_travel still = abut_travel_none();
    if (stages->redetection.proxy_round[proxy] == stages->redetection.round ||
        abut_travel_between(&stages->travels[proxy], &still) == 0)
        return;
    const abut_box whole = stages->proxy_boxes[proxy];
    refresh(stages, proxy);
    stages->proxy_boxes[proxy] = whole;
}

/* Moves the affected pairs' contacts into one list, in table order, and logs their impulses. */
static void retire_contacts(abut_scene *scene, contact_list *retired)
{
    redetection *again = &scene->pipeline->redetection;
    retired->count = 0;
    for (const abut_keyed *item = again->affected.at; item < again->affected.at + again->affected.count; item++) {
        pair_contacts *latest = &again->latest.at[item->key];
        if (latest->count == 0)
            continue;
        ABUT_RESERVE(*retired, retired->count + latest->count);
        memcpy(retired->at + retired->count, latest->at, latest->count * sizeof *latest->at);
        retired->count += latest->count;
        if (latest->block != ABUT_NONE)
            again->blocks.at[latest->block].users--;
        latest->count = 0;
    }
    impulses_add(scene, retired->at, retired->count);
}

/* Copies the intersectors' caches into the small table, or back. */
static void pass_caches(pipeline *stages, bool back)
{
    redetection *again = &stages->redetection;
    const size_t size = stages->cache_size;
    ABUT_RESIZE(again->chosen.caches, again->chosen.entries.count * size);
    for (const abut_keyed *item = again->affected.at; size > 0 && item < again->affected.at + again->affected.count;
         item++) {
        if (item->first == ABUT_NONE)
            continue;
        char *full = stages->table.caches.at + item->key * size, *small = again->chosen.caches.at + item->first * size;
        memcpy(back ? full : small, back ? small : full, size);
    }
}

static void assign_contacts(pipeline *stages, uint32_t index)
{
    redetection *again = &stages->redetection;
    contact_block *block = &again->blocks.at[index];
    const abut_contact *next = block->contacts.at, *end = next + block->contacts.count;
    for (const abut_keyed *item = again->affected.at; item < again->affected.at + again->affected.count; item++) {
        pair_contacts *latest = &again->latest.at[item->key];
        *latest = (pair_contacts){next, 0, index};
        for (; next < end && next->pair == stages->table.entries.at[item->key].key; next++)
            latest->count++;
        block->users += latest->count > 0;
    }
}

/* Swaps the small table and its lists into the pipeline, or back out. The step's first contacts stay where they are,
 * since contact constraints point to them. */
static void swap_lists(pipeline *stages)
{
    redetection *again = &stages->redetection;
    SWAP(stages->table, again->chosen);
    SWAP(stages->touches, again->touches);
    SWAP(stages->shares, again->shares);
}

const abut_touch *abut_scene_detect_again(abut_scene *scene, size_t *count)
{
    pipeline *stages = scene->pipeline;
    redetection *again = &stages->redetection;
    const double start = abut_clock();
    for (size_t e = 0; e < again->chosen.entries.count; e++) {
        refresh_obstacle(stages, again->chosen.entries.at[e].first);
        refresh_obstacle(stages, again->chosen.entries.at[e].second);
    }
    retire_contacts(scene, &again->retired);
    const uint32_t block = unused_block(again);
    const contact_list first = stages->contacts, spare = stages->previous_contacts;
    stages->contacts = again->retired; /* gathering sets these aside, and fills the other list */
    stages->previous_contacts = again->blocks.at[block].contacts;
    pass_caches(stages, false);
    swap_lists(stages);

    narrow_run(stages);
    contacts_gather(stages);
    if (stages->manager)
        respond_select(stages);

    swap_lists(stages);
    pass_caches(stages, true);
    again->blocks.at[block].contacts = stages->contacts;
    stages->contacts = first;
    stages->previous_contacts = spare;
    assign_contacts(stages, block);

    add_collision_time(scene, &scene->stats.narrow_seconds, start);
    *count = stages->manager ? again->touches.count : 0;
    return again->touches.at;
}

typedef struct gathering {
    const pair_contacts *latest;
    const size_t *first; /* for each task: the place of its first contact */
    abut_contact *to;
} gathering;

/* Most pairs still have the contacts that the step began with, so they are copied in runs. */
static void gather_latest(void *data, size_t begin, size_t end)
{
    const gathering *job = data;
    abut_contact *to = job->to + job->first[begin / TASK_PAIRS];
    for (const pair_contacts *latest = job->latest + begin; latest < job->latest + end;) {
        const abut_contact *from = latest->at;
        size_t count = latest->count;
        for (latest++; count > 0 && latest < job->latest + end && (latest->count == 0 || latest->at == from + count);
             latest++)
            count += latest->count;
        if (count > 0)
            memcpy(to, from, count * sizeof *to);
        to += count;
    }
}

void redetection_conclude(pipeline *stages)
{
    redetection *again = &stages->redetection;
    stages->rest.has_report = false;
    if (!again->under_way)
        return;
    size_t *first = ABUT_SCRATCH(size_t, again->latest.count / TASK_PAIRS + 1), count = 0;
    for (size_t e = 0; e < again->latest.count; count += again->latest.at[e++].count)
        if (e % TASK_PAIRS == 0)
            first[e / TASK_PAIRS] = count;
    stages->previous_contacts.count = 0;
    ABUT_RESIZE(stages->previous_contacts, count);
    abut_parallel_for(again->latest.count, TASK_PAIRS, gather_latest,
                      &(gathering){again->latest.at, first, stages->previous_contacts.at});
    SWAP(stages->contacts, stages->previous_contacts);
    for (size_t k = 0; k < again->blocks.count; k++)
        again->blocks.at[k].users = 0;
    pipeline_drop_responses(stages);
    again->under_way = false;
}
