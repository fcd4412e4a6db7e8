/* The intersector for implicit solids: which searches a pair needs, and its cells of the IntersectionMap. */
#include "meeting.h"

static double size_of(const side *own)
{
    return own->scale * own->nodes->bvh.nodes.at[0].radius;
}

/* The finer nodes find every place where the other is smooth, unless that solid could hide within theirs. */
static void search_if_needed(meeting *met, bool of_b)
{
    const side *own = of_b ? &met->b : &met->a, *other = of_b ? &met->a : &met->b;
    const abut_model *model = other->frame.model;
    if (!own->nodes || (model->shape->mesh && model->arity < 3))
        return;
    const bool coarser = other->nodes && (of_b ? own->spacing >= other->spacing : own->spacing > other->spacing) &&
                         size_of(own) > 0.5 * size_of(other);
    if (!coarser || !own->nodes->smooth)
        search_nodes(met, of_b, coarser);
}

static void meet(const abut_pair *pair, abut_hits *hits)
{
    if (abut_mesh_covers(pair->b, pair->j, pair->a))
        return;
    const size_t mark = abut_scratch_mark();
    const abut_vec3 origin = abut_model_point(pair->a, pair->i, 0);
    meeting met = {pair,
                   origin,
                   side_make(pair->a, pair->i, origin),
                   side_make(pair->b, pair->j, origin),
                   abut_reach(hits, pair),
                   .deepest.gap = INFINITY,
                   .least = ABUT_SCRATCH(touch, MAX_LEAST)};
    const double other = met.b.nodes ? met.b.spacing
                         : pair->b->outwards || pair->b->shape->mesh || !(pair->b->typical_size > 0)
                             ? HUGE_VAL
                             : (pair->b->shape->face ? 0.03 : 0.3) * pair->b->typical_size;
    met.grain = 0.75 * abut_min(met.a.spacing, other);
    met.round = abut_model_is_ball(pair->b, pair->j);
    search_if_needed(&met, false);
    search_if_needed(&met, true);
    if (pair->b->shape->support)
        probe_convex(&met);
    meeting_conclude(&met, hits);
    abut_scratch_release(mark);
}

static ABUT_COLLIDE_EACH(meet_each, meet)

static const abut_intersector intersectors[] = {
    {"*implicit", "*implicit", meet_each, "nodes on both", .cache_size = sizeof(trail)},
    {"*implicit", "*", meet_each, "nodes and probes", .cache_size = sizeof(trail)},
    {"*implicit", "Plane", meet_each, "nodes", .cache_size = sizeof(trail)},
    {0},
};

ABUT_PLUGIN("implicit", .intersectors = intersectors);
