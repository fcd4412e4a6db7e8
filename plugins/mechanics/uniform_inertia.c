/* The centre of mass and inertia of a mass spread uniformly over a frame's collision models. The mass goes to the
 * models of the highest dimension that the frame has: solids, or else open surfaces, or else lines, or else points. */
#include "mass_properties.h"

enum { SOLID = 3 };

/* A straight wire has no inertia about its axis, so moments are raised to this fraction of the greatest. */
#define MIN_MOMENT 1e-4
/* A closed mesh whose volume is below this fraction of its radius of gyration, cubed, is a two-sided sheet. */
#define FLAT 1e-9

typedef struct mass_pass {
    const abut_state *root;
    abut_bulk *sums;      /* for each frame, with the inertia about the centroid */
    uint32_t *dimensions; /* for each frame, the dimension of the models in its sum */
} mass_pass;

/* A part with a negative volume is taken away. */
static void combine(abut_bulk *sum, abut_bulk part)
{
    const double share = part.volume / (sum->volume + part.volume);
    sum->inertia = abut_mat_madd(abut_mat_madd(sum->inertia, 1, part.inertia), share * sum->volume,
                                 abut_point_inertia(abut_sub(part.centroid, sum->centroid)));
    sum->centroid = abut_lerp(sum->centroid, part.centroid, share);
    sum->volume += part.volume;
}

static void remove_shared(void *data, const abut_model *model, uint32_t element, abut_bulk shared)
{
    combine(&((const mass_pass *)data)->sums[abut_model_frame(model, element)],
            (abut_bulk){-shared.volume, shared.centroid, abut_mat_scale(-1, shared.inertia)});
}

static void accumulate(const mass_pass *pass, uint32_t frame, uint32_t dimension, abut_bulk part)
{
    abut_bulk *sum = &pass->sums[frame];
    if (!(part.volume > 0) || dimension < pass->dimensions[frame])
        return;
    if (dimension > pass->dimensions[frame] || sum->volume == 0) {
        pass->dimensions[frame] = dimension;
        *sum = part;
        return;
    }
    combine(sum, part);
}

static void add_enclosed(const mass_pass *pass, const abut_model *model)
{
    abut_buckets sorted;
    if (!sort_by_frame(model, &sorted))
        return;
    for (uint32_t frame = 0; frame < pass->root->count; frame++) {
        const abut_bulk props = enclosed_props(model, &sorted, frame);
        const double trace = props.inertia.x.x + props.inertia.y.y + props.inertia.z.z;
        if (props.volume > 0 && trace > 0 && props.volume > FLAT * pow(trace / props.volume, 1.5))
            accumulate(pass, frame, SOLID, props);
    }
}

static void add_model(const mass_pass *pass, const abut_model *model)
{
    if (!model->state || model->state->root != pass->root || model->state->mapping.one_way)
        return;
    const size_t mark = abut_scratch_mark();
    const bool solid = holds_solids(model);
    if (!solid && model->arity == 3)
        add_enclosed(pass, model);
    for (uint32_t element = 0; element < model->count && (solid || model->arity <= 3); element++) {
        const uint32_t frame = abut_model_frame(model, element);
        if (frame != ABUT_NONE && solid)
            accumulate(pass, frame, SOLID, solid_props(model, element));
        else if (frame != ABUT_NONE)
            accumulate(pass, frame, model->arity - 1, simplex_props(model, element));
    }
    abut_scratch_release(mark);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the graph */
static void add_node(const mass_pass *pass, const abut_node *node)
{
    for (size_t i = 0; i < node->components.count; i++)
        if (abut_implements(node->components.at[i], ABUT_SHAPE_ID) && abut_ready(node->components.at[i]))
            add_model(pass, node->components.at[i]->self);
    for (size_t i = 0; i < node->children.count; i++)
        if (node->children.at[i]->active)
            add_node(pass, node->children.at[i]);
}

static abut_bulk per_unit_mass(abut_bulk sum, uint32_t dimension, bool planar)
{
    const double trace = sum.inertia.x.x + sum.inertia.y.y + sum.inertia.z.z;
    if (!(trace > 0) || (planar && !(sum.inertia.z.z > 0)))
        return (abut_bulk){0};
    sum.inertia = abut_mat_scale(1 / sum.volume, sum.inertia);
    if (planar)
        return (abut_bulk){sum.volume, abut_vec(sum.centroid.x, sum.centroid.y, 0), abut_mat_uniform(sum.inertia.z.z)};
    if (dimension < SOLID) {
        abut_mat3 axes;
        const abut_vec3 moments = abut_mat_diagonalise(sum.inertia, 1e-12, &axes);
        const double deficit = MIN_MOMENT * abut_max_coordinate(moments) - abut_min_coordinate(moments);
        sum.inertia = abut_mat_madd(sum.inertia, abut_max(deficit, 0), abut_mat_uniform(1));
    }
    return sum;
}

abut_bulk *uniform_props(const abut_state *root)
{
    mass_pass pass = {root, ABUT_NEW(abut_bulk, root->count), ABUT_SCRATCH_ZEROED(uint32_t, root->count)};
    add_node(&pass, root->component->node);
    find_overlaps(root, NULL, remove_shared, &pass);
    for (size_t frame = 0; frame < root->count; frame++)
        pass.sums[frame] = per_unit_mass(pass.sums[frame], pass.dimensions[frame], root->planar);
    return pass.sums;
}
