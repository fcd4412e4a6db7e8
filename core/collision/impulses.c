/* The contacts that a step reports. If it has run detection more than once, for sub-steps or at impacts, they merge all
 * that it found, so that their forces account for every impulse. */
#include "collision/routing.h"

#include <abut/dynamics.h>

/* The log is merged whenever it has grown to twice its merged length plus this. */
enum { MERGE_SLACK = 1024 };

static bool same_elements(const abut_contact *one, const abut_contact *other)
{
    return one->a == other->a && one->b == other->b && one->i == other->i && one->j == other->j;
}

/* Sorts into pair table order; contacts of the same elements stay in time order. */
static const abut_keyed *sort_contacts(const contact_list *list)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, list->count);
    for (uint32_t k = 0; k < list->count; k++)
        order[k] = (abut_keyed){(uint64_t)list->at[k].i << 32U | list->at[k].j, k};
    abut_sort(order, list->count);
    for (size_t k = 0; k < list->count; k++)
        order[k].key = (uint64_t)list->at[order[k].first].a->index << 32U | list->at[order[k].first].b->index;
    abut_sort(order, list->count);
    for (size_t k = 0; k < list->count; k++)
        order[k].key = list->at[order[k].first].pair;
    abut_sort(order, list->count);
    return order;
}

/* Merges contacts with the same elements and feature id: the forces add, and the position is the last that bore a
 * force. Two from the same detection stay separate. */
static void merge_log(impulse_log *log)
{
    const size_t mark = abut_scratch_mark(), count = log->summed = log->contacts.count;
    if (count == 0)
        return;
    const abut_keyed *order = sort_contacts(&log->contacts);
    abut_contact *sums = ABUT_SCRATCH(abut_contact, count);
    uint32_t *rounds = ABUT_SCRATCH(uint32_t, count);
    size_t merged = 0;
    for (size_t k = 0, run = 0; k < count; k++) {
        const abut_contact *next = &log->contacts.at[order[k].first];
        const uint32_t round = log->rounds.at[order[k].first];
        if (run < merged && !same_elements(&sums[run], next))
            run = merged;
        size_t slot = run;
        while (slot < merged && (sums[slot].feature != next->feature || rounds[slot] == round))
            slot++;
        const abut_vec3 force = slot < merged ? abut_add(sums[slot].force, next->force) : next->force;
        if (slot == merged || abut_square(next->force) > 0)
            sums[slot] = *next;
        sums[slot].force = force;
        rounds[slot] = round;
        merged += slot == merged;
    }
    memcpy(log->contacts.at, sums, merged * sizeof *sums);
    for (size_t k = 0; k < merged; k++) /* keeps these separate at the next merge */
        log->rounds.at[k] = log->round;
    log->summed = log->contacts.count = log->rounds.count = merged;
    abut_scratch_release(mark);
}

/* In a distributed run, only the rank that owns a contact logs it. */
static void append(abut_scene *scene, const abut_contact *contacts, size_t count, bool idle_too)
{
    impulse_log *log = &scene->pipeline->impulses;
    const double weight = scene->dt / scene->whole_dt;
    const bool distributed = abut_ranks(scene) > 1;
    log->round++;
    for (const abut_contact *contact = contacts; contact < contacts + count; contact++) {
        if ((!idle_too && abut_square(contact->force) == 0) || (distributed && !abut_contact_is_owned(contact)))
            continue;
        ABUT_PUSH(log->contacts, *contact);
        ABUT_PUSH(log->rounds, log->round);
        abut_contact *logged = &log->contacts.at[log->contacts.count - 1];
        logged->force = abut_scale(weight, contact->force);
        if (distributed)
            routing_name_globally(logged);
    }
}

/* A rank that has failed must not wait for the others. */
static bool is_wanted(const abut_scene *scene)
{
    return scene->wanted & ABUT_WANT_CONTACTS && (abut_ranks(scene) == 1 || scene->status == ABUT_OK);
}

void impulses_forget(impulse_log *log)
{
    log->summed = log->contacts.count = log->rounds.count = 0;
    log->round = 0;
    log->complete = false;
}

void impulses_add(abut_scene *scene, const abut_contact *contacts, size_t count)
{
    impulse_log *log = &scene->pipeline->impulses;
    if (!is_wanted(scene))
        return;
    append(scene, contacts, count, false);
    if (abut_reduce_value(scene, ABUT_MAX, log->contacts.count > 2 * log->summed + MERGE_SLACK) == 0)
        return;
    if (abut_ranks(scene) > 1)
        routing_collect(scene, log);
    merge_log(log);
}

void abut_note_impact(const abut_pair *pair, const abut_hit *hit, abut_vec3 impulse)
{
    abut_scene *scene = pair->a->component->scene;
    const bool swap = pair->a == pair->b ? pair->j < pair->i : goes_second(scene->pipeline, pair->a, pair->b);
    const abut_pair ordered = swap ? (abut_pair){pair->b, pair->a, pair->j, pair->i} : *pair;
    const abut_contact contact = {.a = ordered.a,
                                  .b = ordered.b,
                                  .i = ordered.i,
                                  .j = ordered.j,
                                  .pair = pairs_key(scene->pipeline, &ordered),
                                  .gap = abut_hit_gap(hit),
                                  .feature = hit->feature,
                                  .on_a = swap ? hit->on_b : hit->on_a,
                                  .on_b = swap ? hit->on_a : hit->on_b,
                                  .normal = swap ? abut_neg(hit->normal) : hit->normal,
                                  .force = abut_scale((swap ? -1 : 1) / scene->dt, impulse)};
    impulses_add(scene, &contact, 1);
}

void impulses_conclude(abut_scene *scene)
{
    impulse_log *log = &scene->pipeline->impulses;
    const contact_list *last = &scene->pipeline->contacts;
    if (!is_wanted(scene) || (log->contacts.count == 0 && scene->dt == scene->whole_dt))
        return;
    append(scene, last->at, last->count, true);
    if (abut_ranks(scene) > 1)
        routing_deliver(scene, log);
    merge_log(log);
    log->complete = true;
}
