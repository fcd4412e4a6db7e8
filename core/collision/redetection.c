/* Detection within a step, for some of the proxies.
 *
 * The pair table holds for as long as each proxy stays within its envelope, the box that the broad phase last saw. One
 * that leaves it gets an envelope for the whole rest of the step, and the broad phase runs again. The pairs that are
 * tested then go through the usual stages, as a small table of their own. */
#include "collision/pipeline.h"
#include "world/mapped.h"

#include <string.h>

/* Lists the entries of the pair table that each proxy is in. */
static void index_entries(pipeline *stages)
{
    redetection *own = &stages->redetection;
    const size_t mark = abut_scratch_mark(), sides = 2 * stages->table.entries.count;
    uint32_t *proxies = ABUT_SCRATCH(uint32_t, sides);
    for (size_t e = 0; e < stages->table.entries.count; e++) {
        proxies[2 * e] = stages->table.entries.at[e].first;
        proxies[2 * e + 1] = stages->table.entries.at[e].second;
    }
    const abut_buckets made = abut_buckets_make(proxies, sides, stages->proxy_count);
    ABUT_RESIZE(own->first_side, stages->proxy_count + 1);
    ABUT_RESIZE(own->sides, sides);
    memcpy(own->first_side.at, made.start, own->first_side.count * sizeof *made.start);
    memcpy(own->sides.at, made.members, sides * sizeof *made.members);
    abut_scratch_release(mark);
}

/* Before a step's first sweep, every pair has the contacts that the step began with. */
static void begin(pipeline *stages)
{
    redetection *own = &stages->redetection;
    if (!own->envelopes) {
        own->envelopes = ABUT_NEW(abut_box, stages->proxy_count);
        own->proxy_round = ABUT_NEW(uint64_t, stages->proxy_count);
        own->model_round = ABUT_NEW(uint64_t, stages->models.count);
    }
    memcpy(own->envelopes, stages->proxy_boxes, stages->proxy_count * sizeof *own->envelopes);
    ABUT_RESIZE(own->latest, stages->table.entries.count);
    const abut_contact *next = stages->contacts.at, *end = next + stages->contacts.count;
    for (size_t e = 0; e < own->latest.count; e++) {
        own->latest.at[e] = (pair_contacts){next, 0, ABUT_NONE};
        for (; next < end && next->pair == stages->table.entries.at[e].key; next++)
            own->latest.at[e].count++;
    }
    index_entries(stages);
    own->under_way = true;
}

/* Runs the broad phase on the envelopes. They only grow, so the new table has all the pairs of the old. */
static void find_more_pairs(pipeline *stages)
{
    redetection *own = &stages->redetection;
    abut_box *swept = stages->proxy_boxes;
    stages->proxy_boxes = own->envelopes;
    pairs_update(stages);
    stages->proxy_boxes = swept;

    const keyed_list *before = &stages->previous_table.entries, *now = &stages->table.entries;
    const size_t mark = abut_scratch_mark();
    pair_contacts *earlier = ABUT_SCRATCH(pair_contacts, before->count);
    memcpy(earlier, own->latest.at, before->count * sizeof *earlier);
    ABUT_RESIZE(own->latest, now->count);
    for (size_t e = 0, old = 0; e < now->count; e++) {
        while (old < before->count && before->at[old].key < now->at[e].key)
            old++;
        const bool known = old < before->count && before->at[old].key == now->at[e].key;
        own->latest.at[e] = known ? earlier[old] : (pair_contacts){NULL, 0, ABUT_NONE};
    }
    abut_scratch_release(mark);
    index_entries(stages);
}

static bool box_holds(const abut_box *outer, const abut_box *inner)
{
    bool holds = true;
    for (uint32_t k = 0; k < 3; k++)
        holds &= outer->low[k] <= inner->low[k] && inner->high[k] <= outer->high[k];
    return holds;
}

/* The body may bounce, so it is given room to keep its speed in any direction. */
static void widen_envelope(pipeline *stages, uint32_t proxy, double repeats)
{
    const abut_travel still = abut_travel_none();
    abut_travel wide = still;
    wide.spread = (float)repeats * abut_travel_between(&stages->travels[proxy], &still);
    abut_box box = stages->proxy_boxes[proxy];
    bounds_sweep(&box, &wide, 1);
    stages->redetection.envelopes[proxy] = abut_box_join(&stages->redetection.envelopes[proxy], &box);
}

/* Brings a proxy's points and boxes up to date with its root. */
static void refresh(pipeline *stages, uint32_t proxy)
{
    redetection *own = &stages->redetection;
    abut_model *model = stages->models.at[stages->proxy_model[proxy]->index];
    const uint32_t element = proxy - model->first_proxy;
    const bool by_point = !model->shape->mesh && model->state->root->rigid;
    if (abut_is_mapped(model->state) && !by_point && own->model_round[model->index] != own->round)
        abut_state_update_mapped(model->state);
    for (uint32_t k = 0; k < model->arity && abut_is_mapped(model->state) && by_point; k++)
        state_follow_frame(model->state, abut_model_vertex(model, element, k));
    own->model_round[model->index] = own->proxy_round[proxy] = own->round;
    bounds_update_proxy(stages, model, element);
}

/* Lists each entry of the swept proxies once, in the order of the table. */
static void choose_entries(pipeline *stages, const uint32_t *proxies, size_t count)
{
    redetection *own = &stages->redetection;
    own->affected.count = own->chosen.entries.count = 0;
    for (const uint32_t *proxy = proxies; proxy < proxies + count; proxy++)
        for (uint32_t k = own->first_side.at[*proxy]; k < own->first_side.at[*proxy + 1]; k++) {
            const uint32_t side = own->sides.at[k];
            if (side % 2 == 0 || own->proxy_round[stages->table.entries.at[side / 2].first] != own->round)
                ABUT_PUSH(own->affected, (abut_keyed){side / 2});
        }
    abut_sort(own->affected.at, own->affected.count);
    for (abut_keyed *each = own->affected.at; each < own->affected.at + own->affected.count; each++) {
        const abut_keyed *entry = &stages->table.entries.at[each->key];
        const bool near = abut_box_overlaps(&stages->proxy_boxes[entry->first], &stages->proxy_boxes[entry->second]);
        each->first = near ? (uint32_t)own->chosen.entries.count : ABUT_NONE;
        if (near)
            ABUT_PUSH(own->chosen.entries, *entry);
    }
}

const abut_keyed *abut_scene_sweep(abut_scene *scene, const uint32_t *proxies, size_t proxy_count, double repeats,
                                   size_t *count)
{
    pipeline *stages = scene->pipeline;
    redetection *own = &stages->redetection;
    const double start = abut_clock();
    if (!own->under_way)
        begin(stages);
    own->round++;
    bool escaped = false;
    for (size_t k = 0; k < proxy_count; k++) {
        refresh(stages, proxies[k]);
        escaped |= !box_holds(&own->envelopes[proxies[k]], &stages->proxy_boxes[proxies[k]]);
    }
    for (size_t k = 0; k < proxy_count && escaped; k++)
        widen_envelope(stages, proxies[k], repeats);
    if (escaped)
        find_more_pairs(stages);
    choose_entries(stages, proxies, proxy_count);

    const double seconds = abut_clock() - start;
    scene->stats.broad_seconds += seconds;
    scene->stats.collision_seconds += seconds;
    *count = own->chosen.entries.count;
    return own->chosen.entries.at;
}

/* An obstacle that moves is not swept, since its box covers the whole step. Its points follow when a pair needs them.
 */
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

/* Takes the affected pairs' contacts from them, into one list in the order of the table. */
static void retire_contacts(abut_scene *scene, contact_list *retired)
{
    redetection *own = &scene->pipeline->redetection;
    retired->count = 0;
    for (const abut_keyed *each = own->affected.at; each < own->affected.at + own->affected.count; each++) {
        pair_contacts *latest = &own->latest.at[each->key];
        if (latest->count == 0)
            continue;
        ABUT_RESERVE(*retired, retired->count + latest->count);
        memcpy(retired->at + retired->count, latest->at, latest->count * sizeof *latest->at);
        retired->count += latest->count;
        if (latest->block != ABUT_NONE)
            own->blocks.at[latest->block].users--;
        latest->count = 0;
    }
    impulses_add(scene, retired->at, retired->count);
}

static uint32_t free_block(redetection *own)
{
    uint32_t index = 0;
    while (index < own->blocks.count && own->blocks.at[index].users > 0)
        index++;
    if (index == own->blocks.count)
        ABUT_PUSH(own->blocks, (contact_block){.users = 0});
    return index;
}

/* Copies the intersectors' caches into the small table, or back. */
static void pass_caches(pipeline *stages, bool back)
{
    redetection *own = &stages->redetection;
    const size_t size = stages->cache_size;
    ABUT_RESIZE(own->chosen.caches, own->chosen.entries.count * size);
    for (const abut_keyed *each = own->affected.at; size > 0 && each < own->affected.at + own->affected.count; each++) {
        if (each->first == ABUT_NONE)
            continue;
        char *kept = stages->table.caches.at + each->key * size, *lent = own->chosen.caches.at + each->first * size;
        memcpy(back ? kept : lent, back ? lent : kept, size);
    }
}

static void hand_out_contacts(pipeline *stages, uint32_t index)
{
    redetection *own = &stages->redetection;
    contact_block *block = &own->blocks.at[index];
    const abut_contact *next = block->contacts.at, *end = next + block->contacts.count;
    for (const abut_keyed *each = own->affected.at; each < own->affected.at + own->affected.count; each++) {
        pair_contacts *latest = &own->latest.at[each->key];
        *latest = (pair_contacts){next, 0, index};
        for (; next < end && next->pair == stages->table.entries.at[each->key].key; next++)
            latest->count++;
        block->users += latest->count > 0;
    }
}

#define SWAP(a, b) \
    do { \
        const __typeof__(a) swapped = (a); \
        (a) = (b); \
        (b) = swapped; \
    } while (0)

/* Lends the stages the small table and lists of their own, or takes those back. The step's first contacts stay where
 * they are, since bonds point to them. */
static void swap_lists(pipeline *stages)
{
    redetection *own = &stages->redetection;
    SWAP(stages->table, own->chosen);
    SWAP(stages->touches, own->touches);
    SWAP(stages->shares, own->shares);
}

const abut_touch *abut_scene_detect_again(abut_scene *scene, size_t *count)
{
    pipeline *stages = scene->pipeline;
    redetection *own = &stages->redetection;
    const double start = abut_clock();
    for (size_t e = 0; e < own->chosen.entries.count; e++) {
        refresh_obstacle(stages, own->chosen.entries.at[e].first);
        refresh_obstacle(stages, own->chosen.entries.at[e].second);
    }
    retire_contacts(scene, &own->retired);
    const uint32_t block = free_block(own);
    const contact_list first = stages->contacts, spare = stages->previous_contacts;
    stages->contacts = own->retired; /* gathering sets these aside, and fills the other list */
    stages->previous_contacts = own->blocks.at[block].contacts;
    pass_caches(stages, false);
    swap_lists(stages);

    narrow_run(stages);
    contacts_gather(stages);
    if (stages->manager)
        respond_select(stages);

    swap_lists(stages);
    pass_caches(stages, true);
    own->blocks.at[block].contacts = stages->contacts;
    stages->contacts = first;
    stages->previous_contacts = spare;
    hand_out_contacts(stages, block);

    const double seconds = abut_clock() - start;
    scene->stats.narrow_seconds += seconds;
    scene->stats.collision_seconds += seconds;
    *count = stages->manager ? own->touches.count : 0;
    return own->touches.at;
}

void redetection_conclude(pipeline *stages)
{
    redetection *own = &stages->redetection;
    if (!own->under_way)
        return;
    contact_list *last = &stages->previous_contacts;
    last->count = 0;
    for (const pair_contacts *each = own->latest.at; each < own->latest.at + own->latest.count; each++) {
        ABUT_RESERVE(*last, last->count + each->count);
        if (each->count > 0)
            memcpy(last->at + last->count, each->at, each->count * sizeof *each->at);
        last->count += each->count;
    }
    SWAP(stages->contacts, stages->previous_contacts);
    for (size_t k = 0; k < own->blocks.count; k++)
        own->blocks.at[k].users = 0;
    pipeline_drop_responses(stages);
    own->under_way = false;
}
