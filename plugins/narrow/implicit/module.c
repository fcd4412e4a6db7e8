/* The intersector for implicit solids: which searches a pair needs, and its cells of the IntersectionMap. */
#include "pair_query.h"

static double size_of(const collider *solid)
{
    return solid->scale * solid->nodes->bvh.nodes.at[0].radius;
}

/* The finer nodes find every contact with a smooth solid, unless that solid is small enough to hide inside theirs. */
static void search_if_needed(pair_query *query, bool of_b)
{
    const collider *solid = of_b ? &query->b : &query->a, *other = of_b ? &query->a : &query->b;
    const abut_model *model = other->frame.model;
    if (!solid->nodes || (model->shape->mesh && model->arity < 3))
        return;
    const bool coarser = other->nodes && (of_b ? solid->spacing >= other->spacing : solid->spacing > other->spacing) &&
                         size_of(solid) > 0.5 * size_of(other);
    if (!coarser || !solid->nodes->smooth)
        search_nodes(query, of_b, coarser);
}

static void collide(const abut_pair *pair, abut_hits *hits)
{
    if (abut_mesh_covers(pair->b, pair->j, pair->a))
        return;
    const size_t mark = abut_scratch_mark();
    const abut_vec3 origin = abut_model_point(pair->a, pair->i, 0);
    pair_query query = {pair,
                        origin,
                        collider_make(pair->a, pair->i, origin),
                        collider_make(pair->b, pair->j, origin),
                        abut_reach(hits, pair),
                        .deepest.gap = INFINITY,
                        .minima = ABUT_SCRATCH(candidate, MAX_MINIMA)};
    const double other = query.b.nodes ? query.b.spacing
                         : pair->b->outwards || pair->b->shape->mesh || !(pair->b->typical_size > 0)
                             ? HUGE_VAL
                             : (pair->b->shape->face ? 0.03 : 0.3) * pair->b->typical_size;
    query.merge = 0.75 * abut_min(query.a.spacing, other);
    query.round = abut_model_is_ball(pair->b, pair->j);
    search_if_needed(&query, false);
    search_if_needed(&query, true);
    if (pair->b->shape->support)
        probe_convex(&query);
    emit_manifold(&query, hits);
    abut_scratch_release(mark);
}

static ABUT_COLLIDE_EACH(collide_each, collide)

static const abut_intersector intersectors[] = {
    {"*implicit", "*implicit", collide_each, "nodes on both", .cache_size = sizeof(hit_history)},
    {"*implicit", "*", collide_each, "nodes and probes", .cache_size = sizeof(hit_history)},
    {"*implicit", "Plane", collide_each, "nodes", .cache_size = sizeof(hit_history)},
    {0},
};

ABUT_PLUGIN("implicit", .intersectors = intersectors);
