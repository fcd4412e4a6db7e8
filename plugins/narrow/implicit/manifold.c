/* Manifold reduction: chooses a few hits from many candidates. */
#include "pair_query.h"

/* Normals are similar above this cosine. Among similar candidates, those are kept that would be deepest if a collider
 * were tilted by this slope, in each of TILTS directions. */
#define ALIKE 0.97
#define TILT 0.1
/* In merge distances: gaps that differ by less are equal. */
#define LEVEL 2e-3
enum { TILTS = 6 };

typedef struct manifold {
    candidate at[MAX_HITS];
    size_t count;
} manifold;

void track_deepest(pair_query *query, candidate seen)
{
    query->deepest = seen.gap < query->deepest.gap ? seen : query->deepest;
}

void add_candidate(pair_query *query, candidate found, bool flush)
{
    if (found.gap > query->reach)
        return;
    if (flush && query->flush_count == query->flush_capacity) {
        query->flush_capacity = 2 * query->flush_capacity + 64;
        candidate *wider = ABUT_SCRATCH(candidate, query->flush_capacity);
        for (size_t k = 0; k < query->flush_count; k++)
            wider[k] = query->flush[k];
        query->flush = wider;
    }
    if (flush)
        query->flush[query->flush_count++] = found;
    else if (query->minima_count < MAX_MINIMA)
        query->minima[query->minima_count++] = found;
}

static void choose(const pair_query *query, manifold *chosen, const candidate *point)
{
    for (const candidate *other = chosen->at; other < chosen->at + chosen->count; other++)
        if (abut_dot(other->normal, point->normal) > ALIKE &&
            abut_square(abut_sub(other->on_a, point->on_a)) < query->merge * query->merge)
            return;
    if (chosen->count < MAX_HITS)
        chosen->at[chosen->count++] = *point;
}

/* The deepest candidate under a tilt, among those whose normal is like the leader's, or among all if that is NULL. */
static candidate *lowest(candidate *touches, size_t count, const candidate *leader, abut_vec3 tilt)
{
    candidate *best = NULL;
    double min = INFINITY;
    for (candidate *point = touches; point < touches + count; point++) {
        const double height = point->gap + abut_dot(point->on_a, tilt) - (leader ? point->bias : 0);
        if (height < min && (!leader || abut_dot(point->normal, leader->normal) > ALIKE)) {
            best = point;
            min = height;
        }
    }
    return best;
}

/* On a level ring or face the deepest point is arbitrary. It is dropped, or its force would jump about. */
static bool is_redundant(const pair_query *query, const manifold *chosen, size_t leaders, size_t k)
{
    size_t alike = 0;
    double min = INFINITY;
    for (const candidate *other = chosen->at + leaders; other < chosen->at + chosen->count; other++)
        if (abut_dot(other->normal, chosen->at[k].normal) > ALIKE) {
            alike++;
            min = abut_min(min, other->gap);
        }
    return alike >= TILTS && min < chosen->at[k].gap + LEVEL * query->merge;
}

/* The deepest candidate of each cluster of normals comes first, so that no cluster is crowded out. */
static void reduce(const pair_query *query, candidate *all, size_t count, manifold *chosen)
{
    candidate *rest = ABUT_SCRATCH(candidate, count);
    memcpy(rest, all, count * sizeof *all);
    for (size_t waiting = count; waiting > 0 && chosen->count < MAX_HITS;) {
        const candidate leader = *lowest(rest, waiting, NULL, abut_zero());
        chosen->at[chosen->count++] = leader;
        size_t kept = 0;
        for (size_t k = 0; k < waiting; k++)
            if (abut_dot(rest[k].normal, leader.normal) <= ALIKE)
                rest[kept++] = rest[k];
        waiting = kept;
    }
    const size_t leaders = chosen->count;
    const abut_mat3 *axes = &query->a.frame.axes;
    for (size_t k = 0; k < TILTS * leaders && count > leaders; k++) {
        const candidate *leader = &chosen->at[k % leaders];
        const size_t step = k / leaders;
        const double angle = 2 * ABUT_PI / TILTS * (double)(step % 2 ? step + 2 : step) + 0.3;
        const abut_vec3 u = abut_unit_or(abut_across(abut_apply(*axes, ABUT_GENERIC_DIRECTION), leader->normal),
                                         abut_perpendicular(leader->normal));
        const candidate *best =
            lowest(all, count, leader,
                   abut_madd(abut_scale(TILT * cos(angle), u), TILT * sin(angle), abut_cross(leader->normal, u)));
        if (best)
            choose(query, chosen, best);
    }
    for (size_t k = leaders; k-- > 0;)
        if (is_redundant(query, chosen, leaders, k))
            chosen->at[k] = chosen->at[--chosen->count];
}

static abut_vec3 cached_point(const hit_history *history, uint32_t k)
{
    return abut_vec((double)history->hits[k].at[0], (double)history->hits[k].at[1], (double)history->hits[k].at[2]);
}

/* Favours candidates at the last step's hits, so that the manifold does not flicker between near equals. */
static void favour_previous(pair_query *query, const hit_history *history)
{
    for (uint32_t k = 0; k < history->count; k++) {
        const abut_vec3 at = abut_add(query->a.frame.offset, abut_apply(query->a.frame.axes, cached_point(history, k)));
        for (candidate *point = query->flush; point < query->flush + query->flush_count; point++)
            if (abut_square(abut_sub(point->on_a, at)) < 1e-2 * query->merge * query->merge)
                point->bias = 0.3 * TILT * query->merge;
    }
}

/* The feature id of the nearest unclaimed hit of the last step, or else a new id. */
static uint32_t feature_near(hit_history *before, abut_vec3 at, double within)
{
    uint32_t best = ABUT_NONE;
    for (uint32_t k = 0; k < before->count; k++) {
        const double distance = abut_distance(at, cached_point(before, k));
        best = distance < within ? k : best;
        within = abut_min(distance, within);
    }
    if (best == ABUT_NONE)
        return before->last_feature = (before->last_feature + 1) & ~ABUT_ROAMING;
    const uint32_t feature = before->hits[best].feature;
    before->hits[best] = before->hits[--before->count];
    return feature;
}

static void emit(const pair_query *query, const manifold *chosen, hit_history *history, abut_hits *hits)
{
    hit_history before = *history;
    for (uint32_t k = 0; k < chosen->count; k++) {
        const candidate *point = &chosen->at[k];
        const abut_vec3 on_a = abut_add(query->origin, point->on_a),
                        local =
                            abut_apply_transposed(query->a.frame.axes, abut_sub(point->on_a, query->a.frame.offset));
        const abut_hit hit = {
            on_a, abut_madd(on_a, point->gap, point->normal), point->normal,
            query->pair->b->shape->mesh ? ABUT_ROAMING | k : feature_near(&before, local, 3 * query->a.spacing), 0};
        if (!query->pair->b->shape->mesh || !abut_mesh_repeats(hits, query->pair, &hit, 0.1 * query->merge))
            abut_hits_add(hits, query->pair, hit);
        for (uint32_t axis = 0; axis < 3; axis++)
            history->hits[k].at[axis] = (float)abut_along(local, axis);
        history->hits[k].feature = hit.feature;
    }
    history->count = (uint32_t)chosen->count;
    history->last_feature = before.last_feature;
}

/* Whether the triangle has a side beyond which no other triangle continues. */
static bool is_on_boundary(const abut_model *mesh, uint32_t triangle)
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

/* Whether the deepest candidate may serve as a fallback. On a mesh the neighbours usually have the contact, unless the
 * solid has gone far into this element at a boundary. */
static bool may_fall_back(const pair_query *query, const candidate *best)
{
    const candidate *point = &query->deepest;
    const abut_pair *pair = query->pair;
    if (!pair->b->shape->mesh || point->gap >= -query->merge || (best && best->gap < 0))
        return !pair->b->shape->mesh;
    return pair->b->arity == 3
               ? is_on_boundary(pair->b, pair->j)
               : !abut_mesh_hides(pair->b, pair->j,
                                  abut_add(query->origin, abut_madd(point->on_a, point->gap, point->normal)),
                                  abut_neg(point->normal));
}

void emit_manifold(pair_query *query, abut_hits *hits)
{
    for (size_t k = 0; k < query->minima_count; k++)
        add_candidate(query, query->minima[k], true);
    /* Where corners interlock, or one solid is deep in another, there may be no opposing faces. */
    const candidate *best = lowest(query->flush, query->flush_count, NULL, abut_zero());
    if ((!best || query->deepest.gap < best->gap - 0.1 * query->merge + 0.5 * abut_min(0, query->deepest.gap)) &&
        may_fall_back(query, best))
        add_candidate(query, query->deepest, true);
    bound_depth(query);
    hit_history cold = {0}, *cache = abut_hits_cache(hits, query->pair), *history = cache ? cache : &cold;
    if (history->count > MAX_HITS)
        *history = cold;
    favour_previous(query, history);
    manifold chosen;
    chosen.count = 0;
    if (query->flush_count > 0)
        reduce(query, query->flush, query->flush_count, &chosen);
    emit(query, &chosen, history, hits);
}
