/* The depth of an overlap across edges. A touch knows only the surfaces near it, and there it may find a longer way out
 * than the solids need. The shortest move that parts their convex hulls always parts the solids, so no touch may be
 * deeper than that. Where the solids are convex, it is the true depth. */
#include "meeting.h"

/* In spacings: an overlap that is too slight to matter, and the error of a depth. */
#define SLIGHT 0.02
#define SAMPLING_ERROR 0.02
/* Hulls that overlap by more than this many times the deepest touch belong to solids that reach into each other's
 * hollows. */
#define INTERLOCKED 4

/* Stands in for an implicit solid, with the support function of its nodes. */
typedef struct hull_of_nodes {
    abut_model model;
    const side *own;
} hull_of_nodes;

static abut_vec3 support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    (void)element;
    return side_furthest_node(((const hull_of_nodes *)model)->own, direction);
}

static abut_convex convex_for(const side *own, hull_of_nodes *hull)
{
    static const abut_shape shape = {sizeof(abut_shape), "Nodes", .support = support};
    *hull = (hull_of_nodes){{.shape = &shape}, own};
    abut_convex made = own->frame;
    made.model = own->nodes ? &hull->model : made.model;
    made.shape = made.model->shape;
    return made;
}

static bool has_edges(const side *own)
{
    return own->nodes && !own->nodes->smooth;
}

/* How far a point of a solid's hull is from the solid's surface. */
static double off_surface(const side *own, abut_vec3 point)
{
    return own->nodes ? side_probe(own, point).distance : 0;
}

void meeting_bound_depth(meeting *met)
{
    const abut_model *other = met->pair->b;
    const touch *deepest = met->lying;
    for (const touch *own = met->lying; own < met->lying + met->lying_count; own++)
        deepest = own->gap < deepest->gap ? own : deepest;
    if (met->lying_count == 0 || deepest->gap > -SLIGHT * met->a.spacing || other->shape->mesh || other->outwards ||
        met->round || !(has_edges(&met->a) || has_edges(&met->b)))
        return;

    hull_of_nodes hulls[2];
    const abut_convex a = convex_for(&met->a, &hulls[0]), b = convex_for(&met->b, &hulls[1]);
    const abut_vec3 normal = deepest->normal;
    const double least = deepest->gap, radii = a.radius + b.radius;
    const double along =
        abut_dot(abut_sub(abut_convex_support(&b, abut_neg(normal)), abut_convex_support(&a, normal)), normal);
    abut_separation apart;
    if (along - radii < INTERLOCKED * least - met->a.spacing || !abut_convex_separate(&a, &b, radii, &apart))
        return;

    const double off[] = {off_surface(&met->a, apart.on_a), off_surface(&met->b, apart.on_b)};
    const double gap = apart.distance - radii, sampling = SAMPLING_ERROR * met->a.spacing;
    const double error =
        sampling + 3 * (abut_max(-off[0], 0) + abut_max(-off[1], 0)); /* a hull cuts across round parts */
    const bool on_solids = abut_max(off[0], off[1]) <= sampling;
    if (least >= gap - error && (least <= gap + error || gap < INTERLOCKED * least || !on_solids))
        return;
    size_t kept = 0;
    for (size_t k = 0; k < met->lying_count; k++)
        if (met->lying[k].gap >= gap - error)
            met->lying[kept++] = met->lying[k];
    met->lying_count = kept;
    meeting_add(met, (touch){abut_madd(apart.on_a, a.radius, apart.normal), apart.normal, gap}, true);
}
