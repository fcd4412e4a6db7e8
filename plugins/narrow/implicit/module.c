#include "meeting.h"

static double size_of(const side *own)
{
    return own->scale * own->nodes->nest.cells.at[0].radius;
}

/* Between two smooth surfaces the finer nodes find every place, unless the other solid could hide within them. */
static bool needs_nodes(const side *own, const side *other, bool first)
{
    if (!other->nodes)
        return !other->frame.model->shape->mesh || other->frame.model->arity == 3;
    return !own->nodes->smooth || !other->nodes->smooth || own->spacing < other->spacing ||
           (own->spacing == other->spacing && first) || size_of(own) < 0.5 * size_of(other);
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
                   .least = ABUT_SCRATCH(touch, MOST_LEAST)};
    const double other = met.b.nodes ? met.b.spacing
                         : pair->b->outwards || pair->b->shape->mesh || !(pair->b->typical_size > 0)
                             ? HUGE_VAL
                             : 0.3 * pair->b->typical_size;
    met.grain = 0.75 * abut_min(met.a.spacing, other);
    met.round = met.b.frame.radius > 0 && !pair->b->shape->face;
    if (needs_nodes(&met.a, &met.b, true))
        search_nodes(&met, false);
    if (met.b.nodes && needs_nodes(&met.b, &met.a, false))
        search_nodes(&met, true);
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
