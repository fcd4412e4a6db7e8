/* Builds the contact list from the workers' hits, ordered by pair table entry and then by elements, and carries contact
 * history over from the previous step. */
#include "collision/pipeline.h"

enum { TASK_CONTACTS = 256, ROAMING_RANGE = 64 };

/* The cosine above which two normals match. */
#define SAME_DIRECTION 0.999

/* In `place`, `first` is the worker and `second` the index in its buffer. */
static const abut_found *hit_at(const pipeline *stages, const abut_keyed *place)
{
    return &stages->buffers[place->first].hits.found.at[place->second];
}

/* Sorts the hits of all parts of a job. Those of one pair of elements keep their intersector's order. */
static const abut_keyed *sort_hits(const pipeline *stages, const narrow_job *job, size_t count)
{
    abut_keyed *places = ABUT_SCRATCH(abut_keyed, count), *next = places;
    for (const narrow_job *part = job; part < job + job->parts; part++)
        for (size_t k = part->first_hit; k < part->first_hit + part->hit_count; k++)
            *next++ = (abut_keyed){stages->buffers[part->worker].hits.found.at[k].entry, part->worker, (uint32_t)k};
    abut_sort(places, count);

    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && places[end].key == places[begin].key)
            end++;
        if (end - begin == 1)
            continue;
        for (size_t k = begin; k < end; k++)
            places[k].key = (uint64_t)hit_at(stages, &places[k])->i << 32U | hit_at(stages, &places[k])->j;
        abut_sort(places + begin, end - begin);
    }
    return places;
}

static bool comes_before(const abut_contact *a, const abut_contact *b)
{
    return a->pair != b->pair ? a->pair < b->pair : a->i != b->i ? a->i < b->i : a->j < b->j;
}

static const abut_contact *lower_bound(const contact_list *list, const abut_contact *contact)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (comes_before(&list->at[middle], contact))
            low = middle + 1;
        else
            high = middle;
    }
    return list->at + low;
}

static double match(const abut_contact *now, const abut_contact *before)
{
    if (now->pair != before->pair)
        return -1;
    return abut_history_match((abut_contact_id){now->i, now->j, now->feature, now->normal},
                              (abut_contact_id){before->i, before->j, before->feature, before->normal}, false);
}

/* Searches near `old` for the previous contact with the same proxies, feature id and normal, on any element. */
static const abut_contact *find_roaming(const abut_contact *contact, const abut_contact *old, const contact_list *list)
{
    const size_t place = (size_t)(old - list->at);
    for (size_t k = place > ROAMING_RANGE ? place - ROAMING_RANGE : 0; k < list->count && k < place + ROAMING_RANGE;
         k++)
        if (match(contact, &list->at[k]) > SAME_DIRECTION)
            return &list->at[k];
    return NULL;
}

/* Advances *old through the previous contacts to this pair of elements, and looks for the same feature id there. */
static const abut_contact *find_match(const abut_contact *contact, const abut_contact **old, const contact_list *list)
{
    const abut_contact *end = list->at + list->count;
    while (*old < end && comes_before(*old, contact))
        ++*old;
    for (const abut_contact *twin = *old; twin < end && !comes_before(contact, twin); twin++)
        if (twin->feature == contact->feature)
            return twin;
    return contact->feature & ABUT_ROAMING ? find_roaming(contact, *old, list) : NULL;
}

/* A long list of contacts outgrows the cache, so a pass over it asks early for those that it will reach. */
static inline void prefetch_later(const contact_list *list, const abut_contact *at)
{
    enum { AHEAD = 16, LINE = 64 };
    if (list->at + list->count - at > AHEAD)
        for (size_t offset = 0; offset < sizeof *at; offset += LINE)
            __builtin_prefetch((const char *)(at + AHEAD) + offset);
}

/* Restores a contact's age and history. *old is the cursor in `previous`, or NULL at first. */
static inline void restore_history(abut_contact *contact, const abut_contact **old, const contact_list *previous)
{
    contact->age = 0;
    contact->force = contact->history = abut_zero();
    if (previous->count == 0)
        return;
    *old = *old ? *old : lower_bound(previous, contact);
    prefetch_later(previous, *old);
    const abut_contact *twin = find_match(contact, old, previous);
    if (twin) {
        contact->age = twin->age + 1;
        contact->history = twin->history;
    }
}

void contacts_restore_history(const pipeline *stages, abut_contact *contact)
{
    const abut_contact *old = NULL;
    restore_history(contact, &old, &stages->previous_contacts);
}

/* Makes *run that of an entry. It is mostly the same as for the entry before. */
static inline void follow_models(const pipeline *stages, const abut_keyed *entry, model_run *run)
{
    if (!run->a || entry->first - run->a->first_proxy >= run->a->proxy_count ||
        entry->second - run->b->first_proxy >= run->b->proxy_count)
        *run = model_run_of(stages, stages->proxy_model[entry->first], stages->proxy_model[entry->second]);
}

static inline bool is_carried(const pipeline *stages, const abut_keyed *entry, model_run *run)
{
    follow_models(stages, entry, run);
    return pair_is_carried(stages, run, entry->first, entry->second);
}

/* Advances *old, the cursor in the previous contacts or NULL at first, to those of a pair. Returns their number. */
static inline size_t find_previous(const contact_list *previous, uint64_t pair, const abut_contact **old)
{
    const abut_contact *end = previous->at + previous->count;
    const abut_contact *first = *old ? *old : lower_bound(previous, &(abut_contact){.pair = pair});
    while (first < end && first->pair < pair)
        first++;
    const abut_contact *last = *old = first;
    for (; last < end && last->pair == pair; last++)
        prefetch_later(previous, last);
    return (size_t)(last - first);
}

static void count_carried(void *data, size_t begin, size_t end)
{
    const pipeline *stages = data;
    for (narrow_job *job = stages->narrow_jobs.at + begin; job < stages->narrow_jobs.at + end; job++) {
        const abut_contact *old = NULL;
        model_run run = {0};
        for (uint32_t e = job->begin; e < job->end && job->part == 0; e++) {
            if (!is_carried(stages, &stages->table.entries.at[e], &run))
                continue;
            const size_t count = find_previous(&stages->previous_contacts, stages->table.entries.at[e].key, &old);
            job->carried_count += count;
            old += count;
        }
    }
}

/* Writes the contacts that are carried over for a range of entries, and returns the place after them. */
static abut_contact *write_carried(const pipeline *stages, uint32_t begin, uint32_t end, model_run *run,
                                   const abut_contact **old, abut_contact *to)
{
    for (const abut_keyed *entry = stages->table.entries.at + begin; entry < stages->table.entries.at + end; entry++) {
        if (!is_carried(stages, entry, run))
            continue;
        const size_t count = find_previous(&stages->previous_contacts, entry->key, old);
        if (count > 0)
            drift_carry(stages, run, entry, *old, count, to);
        *old += count;
        for (const abut_contact *last = to + count; to < last; to++)
            prefetch_later(&stages->contacts, to);
    }
    return to;
}

static void write_contacts(const pipeline *stages, const narrow_job *job)
{
    size_t count = 0;
    for (const narrow_job *part = job; part < job + job->parts; part++)
        count += part->hit_count;
    const size_t mark = abut_scratch_mark();
    const abut_keyed *places = job->in_order ? NULL : sort_hits(stages, job, count);
    const abut_contact *old = NULL;
    model_run run = {0};
    abut_contact *contact = &stages->contacts.at[job->first_contact];
    uint32_t unwritten = job->carried_count > 0 ? job->begin : job->end; /* the first entry that may be carried */
    for (size_t k = 0; k < count; k++, contact++) {
        const abut_found *found =
            places ? hit_at(stages, &places[k]) : &stages->buffers[job->worker].hits.found.at[job->first_hit + k];
        if (unwritten <= found->entry) {
            contact = write_carried(stages, unwritten, found->entry, &run, &old, contact);
            unwritten = found->entry + 1;
        }
        const abut_keyed *entry = &stages->table.entries.at[found->entry];
        follow_models(stages, entry, &run);
        prefetch_later(&stages->contacts, contact);
        contact->a = run.a;
        contact->b = run.b;
        contact->i = found->i;
        contact->j = found->j;
        contact->pair = entry->key;
        contact->site = found->hit.site;
        contact->gap = abut_dot(abut_sub(found->hit.on_b, found->hit.on_a), found->hit.normal);
        contact->feature = found->hit.feature;
        contact->on_a = found->hit.on_a;
        contact->on_b = found->hit.on_b;
        contact->normal = found->hit.normal;
        restore_history(contact, &old, &stages->previous_contacts);
    }
    write_carried(stages, unwritten, job->end, &run, &old, contact);
    abut_scratch_release(mark);
}

static void write_jobs(void *data, size_t begin, size_t end)
{
    const pipeline *stages = data;
    for (size_t k = begin; k < end; k++)
        if (stages->narrow_jobs.at[k].part == 0)
            write_contacts(stages, &stages->narrow_jobs.at[k]);
}

/* Makes a touch of each run of contacts between two models. A galloping search finds the end of the run. */
static void group_by_models(pipeline *stages)
{
    abut_contact *contacts = stages->contacts.at;
    const size_t count = stages->contacts.count;
    stages->touches.count = 0;
    for (size_t begin = 0, end = 1; begin < count; begin = end++) {
        const abut_model *a = contacts[begin].a, *b = contacts[begin].b;
        for (size_t stride = 1; stride > 0;) {
            const bool same =
                end + stride <= count && contacts[end + stride - 1].a == a && contacts[end + stride - 1].b == b;
            end += same ? stride : 0;
            stride = same ? 2 * stride : stride / 2;
        }
        ABUT_PUSH(stages->touches, (abut_touch){.a = a,
                                                .b = b,
                                                .contacts = contacts + begin,
                                                .count = end - begin,
                                                .distance = abut_models_distance(a, b)});
    }
}

void contacts_set_aside(pipeline *stages)
{
    if (stages->keeps_history && stages->made_by != MEASURING)
        SWAP(stages->previous_contacts, stages->contacts);
    if (stages->made_by == FILLING) /* a loop with its own neighbour lists has the history too */
        stages->previous_contacts.count = 0;
}

void contacts_gather(pipeline *stages)
{
    contacts_set_aside(stages);
    size_t count = 0;
    const size_t jobs = stages->narrow_jobs.count;
    if (stages->carrying && stages->previous_contacts.count > 0)
        abut_parallel_for(jobs, 1, count_carried, stages);
    for (size_t k = 0; k < jobs; k++) {
        stages->narrow_jobs.at[k].first_contact = count;
        count += stages->narrow_jobs.at[k].hit_count + stages->narrow_jobs.at[k].carried_count;
    }
    if (count >= ABUT_NONE)
        abut_out_of_memory();
    ABUT_RESIZE(stages->contacts, count);
    stages->made_by = DETECTING;
    abut_parallel_for(jobs, abut_grain(jobs, count, TASK_CONTACTS), write_jobs, stages);
    group_by_models(stages);
    if (ghosts_remove(stages))
        group_by_models(stages);
}
