/* Makes obstacles that lie flush act on a grain as one floor. The core welds the contacts of each group of couples.
 * Here those on one plane become one manifold, and a contact that crosses a seam keeps its friction history. */
#include "shapes.h"

/* The cosine above which the touches of two couples are one manifold. */
#define SAME_FLOOR (1 - 1e-6)

/* Whether a couple is of a body and an obstacle that may be part of a floor. Balls have no flat side. */
static bool is_on_floor(const grains *all, const abut_pair *pair, bool *body_is_b)
{
    *body_is_b = abut_model_is_obstacle(pair->a, pair->i);
    return *body_is_b != abut_model_is_obstacle(pair->b, pair->j) &&
           !all->scales[(*body_is_b ? pair->a : pair->b)->index].round;
}

/* Planes have no seams between them, and nor has a single solid. */
static bool may_have_seams(const roster *list, const group_member *members, size_t count)
{
    for (const group_member *each = members; each < members + count; each++) {
        const couple *of = &list->couples.at[each->couple];
        const abut_model *ground = each->body_is_b ? of->a : of->b;
        if (!ground->outwards && (count > 1 || ground->shape->mesh))
            return true;
    }
    return false;
}

/* The couples on floors, by body and then by obstacle, in scratch memory. Keys are the bodies' proxies, `first` the
 * couples and `second` their batches. */
static const abut_keyed *list_candidates(const grains *all, bool *body_is_b, size_t *count)
{
    const roster *list = &all->shapes->now;
    abut_keyed *found = ABUT_SCRATCH(abut_keyed, list->couples.count);
    bool any_solid = false;
    *count = 0;
    for (uint32_t b = 0; b < list->direct_batches; b++) {
        const abut_pair *pairs = list->pairs.at + list->batches.at[b].first_pair;
        for (const abut_pair *pair = pairs; pair < pairs + list->batches.at[b].pairs; pair++) {
            if ((pair > pairs && pair[-1].entry == pair->entry) || !is_on_floor(all, pair, &body_is_b[pair->entry]))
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

void seams_group(const grains *all)
{
    roster *list = &all->shapes->now;
    const size_t mark = abut_scratch_mark();
    bool *body_is_b = ABUT_SCRATCH(bool, list->couples.count);
    size_t count = 0;
    const abut_keyed *found = list_candidates(all, body_is_b, &count);
    list->groups.count = list->members.count = 0;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        const size_t first = list->members.count;
        for (; end < count && found[end].key == found[begin].key; end++)
            ABUT_PUSH(list->members, (group_member){found[end].first, found[end].second, body_is_b[found[end].first]});
        if (!may_have_seams(list, list->members.at + first, end - begin)) {
            list->members.count = first;
            continue;
        }
        ABUT_PUSH(list->groups, (couple_group){(uint32_t)first, (uint32_t)(end - begin)});
        for (size_t k = begin; k < end; k++) {
            list->couples.at[found[k].first].group = (uint32_t)list->groups.count;
            list->batches.at[found[k].second].waits = true;
        }
    }
    abut_scratch_release(mark);
}

static const abut_found *hits_of(const roster *list, const group_member *member, size_t *count)
{
    const batch *own = &list->batches.at[member->batch];
    const uint32_t *first = own->first_hit.at + (member->couple - own->first_couple);
    *count = first[1] - first[0];
    return *count > 0 ? own->hits.at + first[0] : NULL;
}

/* The group's hits as contacts, in scratch memory. Each has its member's place in the group as its `pair`. */
static const abut_contact *gather_hits(const roster *list, const couple_group *group, size_t *total)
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
        const couple *of = &list->couples.at[members[m].couple];
        const abut_found *found = hits_of(list, &members[m], &count);
        for (size_t k = 0; k < count; k++)
            *next++ = (abut_contact){.a = of->a,
                                     .b = of->b,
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

/* A group's touches while they are being made. */
typedef struct footprint {
    const roster *list;
    const couple_group *group;
    const group_member **members; /* for each touch */
    const trace **matches;        /* likewise; NULL for a new one */
} footprint;

static const trace *traces_of(const roster *list, const group_member *member)
{
    const couple *of = &list->couples.at[member->couple];
    return of->touches > 0 ? list->batches.at[member->batch].traces.at + of->first_touch : NULL;
}

/* 1 if two couples have the body on the same side, and otherwise -1. */
static double sign_between(const group_member *one, const group_member *other)
{
    return one->body_is_b == other->body_is_b ? 1 : -1;
}

static bool is_matched(const footprint *work, const trace *old)
{
    for (size_t k = 0; k < work->group->touches.count; k++)
        if (work->matches[k] == old)
            return true;
    return false;
}

/* A touch that has crossed a seam is new to its couple. It takes over a trace of the group that faces the same way and
 * that no touch continues. False if there is none. */
static bool adopt_trace(const footprint *work, size_t k, trace *adopted)
{
    const group_member *members = work->list->members.at + work->group->first_member;
    for (const group_member *from = members; from < members + work->group->members; from++) {
        const trace *traces = traces_of(work->list, from);
        const double sign = sign_between(from, work->members[k]);
        for (uint32_t n = 0; n < work->list->couples.at[from->couple].touches; n++) {
            const trace *old = &traces[n];
            if (sign * abut_dot(old->normal, work->group->touches.at[k].normal) <= SAME_FACE || is_matched(work, old))
                continue;
            work->matches[k] = old;
            *adopted = (trace){
                .normal = abut_scale(sign, old->normal),
                .after = {abut_scale(sign, old->after.shear), abut_scale(sign, old->after.twist), old->after.closing}};
            return true;
        }
    }
    return false;
}

/* Returns the number of points in a touch's manifold, and sets their middle. */
static double find_manifold(const footprint *work, size_t k, abut_vec3 *middle)
{
    const touch *touches = work->group->touches.at, *own = &touches[k];
    double points = 1;
    *middle = own->point;
    for (size_t n = 0; n < work->group->touches.count; n++) {
        const double cosine =
            sign_between(work->members[n], work->members[k]) * abut_dot(touches[n].normal, own->normal);
        if (n != k && touches[n].depth > 0 && cosine > (touches[n].couple == own->couple ? SAME_FACE : SAME_FLOOR))
            *middle = abut_lerp(*middle, touches[n].point, 1 / ++points);
    }
    return points;
}

static void complete(const grains *all, const footprint *work)
{
    const size_t count = work->group->touches.count;
    touch *touches = work->group->touches.at;
    for (size_t k = 0; k < count; k++) {
        const trace *earlier = traces_of(work->list, work->members[k]);
        work->matches[k] =
            earlier ? touch_recall(&touches[k], earlier, work->list->couples.at[touches[k].couple].touches, false)
                    : NULL;
    }
    for (size_t k = 0; k < count; k++) {
        trace adopted;
        const trace *last = work->matches[k];
        if (!last && adopt_trace(work, k, &adopted))
            last = &adopted;
        abut_vec3 middle;
        const double points = find_manifold(work, k, &middle);
        touch_complete(all, 0, &touches[k], middle, points, last);
    }
}

void seams_touch(const grains *all, couple_group *group)
{
    const roster *list = &all->shapes->now;
    const size_t mark = abut_scratch_mark();
    size_t count = 0;
    const abut_contact *contacts = gather_hits(list, group, &count);
    if (count > 1)
        contacts = abut_contacts_weld(all->scene, contacts, &count);
    const footprint work = {list, group, ABUT_SCRATCH(const group_member *, count), ABUT_SCRATCH(const trace *, count)};
    ABUT_RESERVE(group->touches, count);
    group->touches.count = 0;
    for (size_t k = 0; k < count; k++) {
        const abut_contact *own = &contacts[k];
        const group_member *member = &list->members.at[group->first_member + own->pair];
        const abut_found found = {{own->on_a, own->on_b, own->normal, own->feature}, member->couple, own->i, own->j};
        touch *made = &group->touches.at[group->touches.count];
        touch_start(all, &list->couples.at[member->couple], &found, made);
        work.members[group->touches.count] = member;
        group->touches.count += made->depth > 0 || all->solver->implicit;
    }
    complete(all, &work);
    abut_scratch_release(mark);
}
