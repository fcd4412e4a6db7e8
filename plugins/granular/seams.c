/* Makes obstacles that lie flush act on a grain as one floor. The core welds the contacts of each seam group. Here
 * those on one plane become one manifold, and a contact that crosses a seam keeps its friction history. */
#include "shapes.h"

/* The cosine above which the points of two candidates are one manifold. */
#define SAME_FLOOR (1 - 1e-6)

/* Whether a pair is a body and an obstacle that may be part of a floor. Balls have no flat side. */
static bool is_on_floor(const grains *dem, const abut_pair *pair, bool *body_is_b)
{
    *body_is_b = abut_model_is_obstacle(pair->a, pair->i);
    return *body_is_b != abut_model_is_obstacle(pair->b, pair->j) &&
           !dem->scales[(*body_is_b ? pair->a : pair->b)->index].round;
}

/* Planes have no seams between them, and nor has a single solid. */
static bool may_have_seams(const pair_table *list, const group_member *members, size_t count)
{
    for (const group_member *member = members; member < members + count; member++) {
        const candidate *cand = &list->cands.at[member->cand];
        const abut_model *ground = member->body_is_b ? cand->a : cand->b;
        if (!ground->outwards && (count > 1 || ground->shape->mesh))
            return true;
    }
    return false;
}

/* The candidates on floors, sorted by body and then by obstacle, in scratch memory. `key` is the body's proxy, `first`
 * the candidate and `second` its batch. */
static const abut_keyed *list_candidates(const grains *dem, bool *body_is_b, size_t *count)
{
    const pair_table *list = &dem->shapes->now;
    abut_keyed *found = ABUT_SCRATCH(abut_keyed, list->cands.count);
    bool any_solid = false;
    *count = 0;
    for (uint32_t b = 0; b < list->direct_batches; b++) {
        const abut_pair *pairs = list->pairs.at + list->batches.at[b].first_pair;
        for (const abut_pair *pair = pairs; pair < pairs + list->batches.at[b].pairs; pair++) {
            if ((pair > pairs && pair[-1].entry == pair->entry) || !is_on_floor(dem, pair, &body_is_b[pair->entry]))
                continue;
            const uint64_t key = key_of(pair);
            found[(*count)++] = (abut_keyed){body_is_b[pair->entry] ? key << 32U | key >> 32U : key, pair->entry, b};
            any_solid |= !pair->a->outwards && !pair->b->outwards;
        }
    }
    *count = any_solid ? *count : 0;
    if (*count > 1)
        abut_sort(found, *count);
    for (size_t k = 0; k < *count; k++)
        found[k].key >>= 32U;
    return found;
}

void seams_group(const grains *dem)
{
    pair_table *list = &dem->shapes->now;
    const size_t mark = abut_scratch_mark();
    bool *body_is_b = ABUT_SCRATCH(bool, list->cands.count);
    size_t count = 0;
    const abut_keyed *found = list_candidates(dem, body_is_b, &count);
    list->groups.count = list->members.count = 0;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        const size_t first = list->members.count;
        for (; end < count && found[end].key == found[begin].key; end++)
            ABUT_PUSH(list->members, (group_member){found[end].first, found[end].second, body_is_b[found[end].first]});
        if (!may_have_seams(list, list->members.at + first, end - begin)) {
            list->members.count = first;
            continue;
        }
        ABUT_PUSH(list->groups, (seam_group){(uint32_t)first, (uint32_t)(end - begin)});
        for (size_t k = begin; k < end; k++) {
            list->cands.at[found[k].first].group = (uint32_t)list->groups.count;
            list->batches.at[found[k].second].waits = true;
        }
    }
    abut_scratch_release(mark);
}

static const abut_found *hits_of(const pair_table *list, const group_member *member, size_t *count)
{
    const pair_batch *batch = &list->batches.at[member->batch];
    const uint32_t *first = batch->first_hit.at + (member->cand - batch->first_cand);
    *count = first[1] - first[0];
    return *count > 0 ? batch->hits.at + first[0] : NULL;
}

/* The group's hits as contacts, in scratch memory. `pair` is the index of the member within the group. */
static const abut_contact *gather_hits(const pair_table *list, const seam_group *group, size_t *total)
{
    const group_member *members = list->members.at + group->first_member;
    size_t count = 0;
    *total = 0;
    for (uint32_t m = 0; m < group->members; m++) {
        hits_of(list, &members[m], &count);
        *total += count;
    }
    abut_contact *contacts = ABUT_SCRATCH(abut_contact, *total), *next = contacts;
    for (uint32_t m = 0; m < group->members; m++) {
        const candidate *cand = &list->cands.at[members[m].cand];
        const abut_found *found = hits_of(list, &members[m], &count);
        for (size_t k = 0; k < count; k++)
            *next++ = (abut_contact){.a = cand->a,
                                     .b = cand->b,
                                     .i = found[k].i,
                                     .j = found[k].j,
                                     .pair = m,
                                     .gap = abut_hit_gap(&found[k].hit),
                                     .feature = found[k].hit.feature,
                                     .on_a = found[k].hit.on_a,
                                     .on_b = found[k].hit.on_b,
                                     .normal = found[k].hit.normal};
    }
    return contacts;
}

/* A group's contact points while they are being made. */
typedef struct group_task {
    const pair_table *list;
    const seam_group *group;
    const group_member **members;  /* for each point */
    const point_history **matches; /* for each point; NULL for a new one */
} group_task;

static const point_history *history_of_member(const pair_table *list, const group_member *member)
{
    const candidate *cand = &list->cands.at[member->cand];
    return cand->points > 0 ? list->batches.at[member->batch].history.at + cand->first_point : NULL;
}

static past past_of_member(const grains *dem, const group_member *member, const point_history *point)
{
    const pair_batch *batch = &dem->shapes->now.batches.at[member->batch];
    return past_of(dem, batch, &batch->numbers, point);
}

/* 1 if two members have the body on the same side, and otherwise -1. */
static double sign_between(const group_member *one, const group_member *other)
{
    return one->body_is_b == other->body_is_b ? 1 : -1;
}

static bool is_matched(const group_task *task, const point_history *old)
{
    for (size_t k = 0; k < task->group->points.count; k++)
        if (task->matches[k] == old)
            return true;
    return false;
}

/* A point that has crossed a seam is new to its candidate. It takes over a history in the group that has a similar
 * normal and that no other point continues. */
static past adopt_history(const grains *dem, const group_task *task, size_t k)
{
    const group_member *members = task->list->members.at + task->group->first_member;
    for (const group_member *from = members; from < members + task->group->members; from++) {
        const point_history *history = history_of_member(task->list, from);
        const double sign = sign_between(from, task->members[k]);
        for (uint32_t n = 0; n < task->list->cands.at[from->cand].points; n++) {
            const point_history *old = &history[n];
            if (sign * abut_dot(old->normal, task->group->points.at[k].normal) <= SAME_FACE || is_matched(task, old))
                continue;
            task->matches[k] = old;
            return (past){past_of_member(dem, from, old).numbers, sign, abut_scale(sign, old->normal)};
        }
    }
    return (past){.sign = 1};
}

/* Returns the number of points in the manifold of point k, and sets their centroid. */
static double find_manifold(const group_task *task, size_t k, abut_vec3 *middle)
{
    const contact_point *points = task->group->points.at, *cp = &points[k];
    double total = 1;
    *middle = cp->point;
    for (size_t n = 0; n < task->group->points.count; n++) {
        const double cosine = sign_between(task->members[n], task->members[k]) * abut_dot(points[n].normal, cp->normal);
        if (n != k && points[n].depth > 0 && cosine > (points[n].cand == cp->cand ? SAME_FACE : SAME_FLOOR))
            *middle = abut_lerp(*middle, points[n].point, 1 / ++total);
    }
    return total;
}

static void complete(const grains *dem, const group_task *task)
{
    const size_t count = task->group->points.count;
    contact_point *points = task->group->points.at;
    for (size_t k = 0; k < count; k++) {
        const point_history *earlier = history_of_member(task->list, task->members[k]);
        task->matches[k] =
            earlier ? point_match(&points[k], earlier, task->list->cands.at[points[k].cand].points, false) : NULL;
    }
    for (size_t k = 0; k < count; k++) {
        const past last =
            task->matches[k] ? past_of_member(dem, task->members[k], task->matches[k]) : adopt_history(dem, task, k);
        abut_vec3 middle;
        const double total = find_manifold(task, k, &middle);
        point_complete(dem, 0, &points[k], middle, total, last);
    }
}

void seams_collide(const grains *dem, seam_group *group)
{
    const pair_table *list = &dem->shapes->now;
    const size_t mark = abut_scratch_mark();
    size_t count = 0;
    const abut_contact *contacts = gather_hits(list, group, &count);
    if (count > 1)
        contacts = abut_contacts_weld(dem->scene, contacts, &count);
    const group_task task = {list, group, ABUT_SCRATCH(const group_member *, count),
                             ABUT_SCRATCH(const point_history *, count)};
    ABUT_RESERVE(group->points, count);
    group->points.count = 0;
    for (size_t k = 0; k < count; k++) {
        const abut_contact *hit = &contacts[k];
        const group_member *member = &list->members.at[group->first_member + hit->pair];
        const abut_found found = {{hit->on_a, hit->on_b, hit->normal, hit->feature}, member->cand, hit->i, hit->j};
        contact_point *cp = &group->points.at[group->points.count];
        point_start(dem, &list->cands.at[member->cand], &found, cp);
        task.members[group->points.count] = member;
        group->points.count += point_is_wanted(dem, cp);
    }
    complete(dem, &task);
    abut_scratch_release(mark);
}
