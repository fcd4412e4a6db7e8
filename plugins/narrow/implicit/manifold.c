/* From many touches to a few hits. */
#include "meeting.h"

#include <string.h>

/* Touches face alike above this cosine. Of those, the ones are kept that would be deepest if a side leant by this
 * slope in any of some directions. */
#define ALIKE 0.97
#define TILT 0.1
/* In grains: gaps that differ by less are level. */
#define LEVEL 2e-3
enum { TILTS = 6 };

typedef struct choice {
    touch at[MAX_HITS];
    size_t count;
} choice;

void meeting_see(meeting *met, touch seen)
{
    met->deepest = seen.gap < met->deepest.gap ? seen : met->deepest;
}

void meeting_add(meeting *met, touch found, bool lying)
{
    if (found.gap > met->reach)
        return;
    if (lying && met->lying_count == met->lying_room) {
        met->lying_room = 2 * met->lying_room + 64;
        touch *wider = ABUT_SCRATCH(touch, met->lying_room);
        for (size_t k = 0; k < met->lying_count; k++)
            wider[k] = met->lying[k];
        met->lying = wider;
    }
    if (lying)
        met->lying[met->lying_count++] = found;
    else if (met->least_count < MAX_LEAST)
        met->least[met->least_count++] = found;
}

static void choose(const meeting *met, choice *chosen, const touch *own)
{
    for (const touch *other = chosen->at; other < chosen->at + chosen->count; other++)
        if (abut_dot(other->normal, own->normal) > ALIKE &&
            abut_square(abut_sub(other->on_a, own->on_a)) < met->grain * met->grain)
            return;
    if (chosen->count < MAX_HITS)
        chosen->at[chosen->count++] = *own;
}

/* Of those that face as the leader does, unless that is NULL. */
static touch *lowest(touch *touches, size_t count, const touch *leader, abut_vec3 tilt)
{
    touch *best = NULL;
    double least = INFINITY;
    for (touch *own = touches; own < touches + count; own++) {
        const double height = own->gap + abut_dot(own->on_a, tilt) - (leader ? own->favour : 0);
        if (height < least && (!leader || abut_dot(own->normal, leader->normal) > ALIKE)) {
            best = own;
            least = height;
        }
    }
    return best;
}

/* On a level ring or face, which point is deepest is chance. If it counted, its force would leap about. */
static bool is_outflanked(const meeting *met, const choice *chosen, size_t leaders, size_t k)
{
    size_t alike = 0;
    double least = INFINITY;
    for (const touch *other = chosen->at + leaders; other < chosen->at + chosen->count; other++)
        if (abut_dot(other->normal, chosen->at[k].normal) > ALIKE) {
            alike++;
            least = abut_min(least, other->gap);
        }
    return alike >= TILTS && least < chosen->at[k].gap + LEVEL * met->grain;
}

/* The deepest for each way of facing come first, so that none is crowded out. */
static void thin_out(const meeting *met, touch *all, size_t count, choice *chosen)
{
    touch *left = ABUT_SCRATCH(touch, count);
    memcpy(left, all, count * sizeof *all);
    for (size_t waiting = count; waiting > 0 && chosen->count < MAX_HITS;) {
        const touch leader = *lowest(left, waiting, NULL, abut_zero());
        chosen->at[chosen->count++] = leader;
        size_t kept = 0;
        for (size_t k = 0; k < waiting; k++)
            if (abut_dot(left[k].normal, leader.normal) <= ALIKE)
                left[kept++] = left[k];
        waiting = kept;
    }
    const size_t leaders = chosen->count;
    const abut_mat3 *axes = &met->a.frame.axes;
    for (size_t k = 0; k < TILTS * leaders && count > leaders; k++) {
        const touch *leader = &chosen->at[k % leaders];
        const size_t turn = k / leaders;
        const double angle = 2 * ABUT_PI / TILTS * (double)(turn % 2 ? turn + 2 : turn) + 0.3;
        const abut_vec3 u = abut_unit_or(abut_across(abut_apply(*axes, ABUT_GENERIC_DIRECTION), leader->normal),
                                         abut_perpendicular(leader->normal));
        const touch *best =
            lowest(all, count, leader,
                   abut_madd(abut_scale(TILT * cos(angle), u), TILT * sin(angle), abut_cross(leader->normal, u)));
        if (best)
            choose(met, chosen, best);
    }
    for (size_t k = leaders; k-- > 0;)
        if (is_outflanked(met, chosen, leaders, k))
            chosen->at[k] = chosen->at[--chosen->count];
}

static trail *trail_of(const meeting *met, const abut_hits *hits)
{
    trail *kept = abut_hits_cache(hits, met->pair);
    if (kept && kept->count > MAX_HITS)
        *kept = (trail){0};
    return kept;
}

static abut_vec3 remembered(const trail *kept, uint32_t k)
{
    return abut_vec((double)kept->hits[k].at[0], (double)kept->hits[k].at[1], (double)kept->hits[k].at[2]);
}

/* So that an outline does not flicker between points that are about as good. */
static void favour_the_last(meeting *met, const trail *kept)
{
    for (uint32_t k = 0; kept && k < kept->count; k++) {
        const abut_vec3 at = abut_add(met->a.frame.offset, abut_apply(met->a.frame.axes, remembered(kept, k)));
        for (touch *own = met->lying; own < met->lying + met->lying_count; own++)
            if (abut_square(abut_sub(own->on_a, at)) < 1e-2 * met->grain * met->grain)
                own->favour = 0.3 * TILT * met->grain;
    }
}

/* That of the nearest hit of the last step that no other has taken, or else a new one. */
static uint32_t feature_near(trail *before, abut_vec3 at, double within)
{
    uint32_t best = ABUT_NONE;
    for (uint32_t k = 0; k < before->count; k++) {
        const double distance = abut_distance(at, remembered(before, k));
        best = distance < within ? k : best;
        within = abut_min(distance, within);
    }
    if (best == ABUT_NONE)
        return before->last_feature = (before->last_feature + 1) & ~ABUT_ROAMING;
    const uint32_t feature = before->hits[best].feature;
    before->hits[best] = before->hits[--before->count];
    return feature;
}

static void emit(const meeting *met, const choice *chosen, abut_hits *hits)
{
    trail *kept = trail_of(met, hits), before = kept ? *kept : (trail){0};
    for (uint32_t k = 0; k < chosen->count; k++) {
        const touch *own = &chosen->at[k];
        const abut_vec3 on_a = abut_add(met->origin, own->on_a),
                        local = abut_apply_transposed(met->a.frame.axes, abut_sub(own->on_a, met->a.frame.offset));
        const abut_hit hit = {
            on_a, abut_madd(on_a, own->gap, own->normal), own->normal,
            met->pair->b->shape->mesh ? ABUT_ROAMING | k : feature_near(&before, local, 3 * met->a.spacing), 0};
        if (!met->pair->b->shape->mesh || !abut_mesh_repeats(hits, met->pair, &hit, 0.1 * met->grain))
            abut_hits_add(hits, met->pair, hit);
        for (uint32_t axis = 0; axis < 3 && kept; axis++)
            kept->hits[k].at[axis] = (float)abut_along(local, axis);
        if (kept)
            kept->hits[k].feature = hit.feature;
    }
    if (kept) {
        kept->count = (uint32_t)chosen->count;
        kept->last_feature = before.last_feature;
    }
}

/* Whether no other triangle goes on beyond one of its sides. */
static bool is_at_rim(const abut_model *mesh, uint32_t triangle)
{
    bool open = false;
    for (uint32_t k = 0; k < 3; k++) {
        const abut_vec3 from = abut_model_point(mesh, triangle, k), to = abut_model_point(mesh, triangle, (k + 1) % 3),
                        third = abut_model_point(mesh, triangle, (k + 2) % 3);
        open |= !abut_mesh_hides(mesh, triangle, abut_lerp(from, to, 0.5),
                                 abut_unit(abut_across(abut_sub(from, third), abut_unit(abut_sub(to, from)))));
    }
    return open;
}

/* On a mesh the neighbours usually have the contact, unless the solid has gone far into this element at a rim. */
static bool may_stand_in(const meeting *met, const touch *best)
{
    const touch *own = &met->deepest;
    const abut_pair *pair = met->pair;
    if (!pair->b->shape->mesh || own->gap >= -met->grain || (best && best->gap < 0))
        return !pair->b->shape->mesh;
    return pair->b->arity == 3
               ? is_at_rim(pair->b, pair->j)
               : !abut_mesh_hides(pair->b, pair->j, abut_add(met->origin, abut_madd(own->on_a, own->gap, own->normal)),
                                  abut_neg(own->normal));
}

void meeting_conclude(meeting *met, abut_hits *hits)
{
    for (size_t k = 0; k < met->least_count; k++)
        meeting_add(met, met->least[k], true);
    /* Where corners interlock, or one solid is deep in another, no two faces may look at each other. */
    const touch *best = lowest(met->lying, met->lying_count, NULL, abut_zero());
    if ((!best || met->deepest.gap < best->gap - 0.1 * met->grain + 0.5 * abut_min(0, met->deepest.gap)) &&
        may_stand_in(met, best))
        meeting_add(met, met->deepest, true);
    meeting_bound_depth(met);
    favour_the_last(met, trail_of(met, hits));
    choice chosen;
    chosen.count = 0;
    if (met->lying_count > 0)
        thin_out(met, met->lying, met->lying_count, &chosen);
    emit(met, &chosen, hits);
}
