/* Bounds the depth of an overlap across edges. A candidate sees only the surfaces near it, so it may overestimate the
 * depth. The minimum translation that separates the convex hulls always separates the solids, so no candidate may be
 * deeper than that. For convex solids it is the true depth. */
#include "pair_query.h"

/* In node spacings: an overlap that is too slight to matter, and the error of a depth. */
#define SLIGHT 0.02
#define SAMPLING_ERROR 0.02
/* Hulls that overlap by over this multiple of the deepest candidate belong to interlocked concave solids. */
#define INTERLOCKED 4

/* Stands in for an implicit solid, with the support function of its nodes. */
typedef struct hull_of_nodes {
    abut_model model;
    const collider *solid;
} hull_of_nodes;

static abut_vec3 support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    (void)element;
    return furthest_node(((const hull_of_nodes *)model)->solid, direction);
}

static abut_convex convex_for(const collider *solid, hull_of_nodes *hull)
{
    static const abut_shape shape = {sizeof(abut_shape), "Nodes", .support = support};
    *hull = (hull_of_nodes){{.shape = &shape}, solid};
    abut_convex convex = solid->frame;
    convex.model = solid->nodes ? &hull->model : convex.model;
    convex.shape = convex.model->shape;
    return convex;
}

static bool has_edges(const collider *solid)
{
    return solid->nodes && !solid->nodes->smooth;
}

/* How far a point of a solid's hull is from the solid's surface. */
static double off_surface(const collider *solid, abut_vec3 point)
{
    return solid->nodes ? probe_at(solid, point).distance : 0;
}

void bound_depth(pair_query *query)
{
    const abut_model *other = query->pair->b;
    const candidate *deepest = query->flush;
    for (const candidate *point = query->flush; point < query->flush + query->flush_count; point++)
        deepest = point->gap < deepest->gap ? point : deepest;
    if (query->flush_count == 0 || deepest->gap > -SLIGHT * query->a.spacing || other->shape->mesh || other->outwards ||
        query->round || !(has_edges(&query->a) || has_edges(&query->b)))
        return;

    hull_of_nodes hulls[2];
    const abut_convex a = convex_for(&query->a, &hulls[0]), b = convex_for(&query->b, &hulls[1]);
    const abut_vec3 normal = deepest->normal;
    const double min_gap = deepest->gap, radii = a.radius + b.radius;
    const double along =
        abut_dot(abut_sub(abut_convex_support(&b, abut_neg(normal)), abut_convex_support(&a, normal)), normal);
    abut_separation apart;
    if (along - radii < INTERLOCKED * min_gap - query->a.spacing || !abut_convex_separate(&a, &b, radii, &apart))
        return;

    const double off[] = {off_surface(&query->a, apart.on_a), off_surface(&query->b, apart.on_b)};
    const double gap = apart.distance - radii, sampling = SAMPLING_ERROR * query->a.spacing;
    const double error =
        sampling + 3 * (abut_max(-off[0], 0) + abut_max(-off[1], 0)); /* a hull cuts across round parts */
    const bool on_solids = abut_max(off[0], off[1]) <= sampling;
    if (min_gap >= gap - error && (min_gap <= gap + error || gap < INTERLOCKED * min_gap || !on_solids))
        return;
    size_t kept = 0;
    for (size_t k = 0; k < query->flush_count; k++)
        if (query->flush[k].gap >= gap - error)
            query->flush[kept++] = query->flush[k];
    query->flush_count = kept;
    add_candidate(query, (candidate){abut_madd(apart.on_a, a.radius, apart.normal), apart.normal, gap}, true);
}
