/* Computes the mass properties of solids, closed meshes and simplices in collision models. */
#include "mass_properties.h"

bool holds_solids(const abut_model *model)
{
    const abut_shape *shape = model->shape;
    return shape->bulk ||
           (model->arity == 1 && !model->outwards && (shape->surface || (shape->support && !shape->mesh)));
}

static abut_bulk local_props(const abut_model *model, uint32_t element)
{
    if (model->shape->bulk)
        return model->shape->bulk(model, element);
    abut_surface surface = {0};
    if (model->shape->surface)
        model->shape->surface(model, element, &surface);
    else
        abut_surface_sample(model, element, abut_vec(0, 1, 0), &surface);
    abut_bulk bulk = abut_surface_bulk(&surface);
    if (!model->state->rigid)
        bulk.centroid = abut_add(bulk.centroid, abut_model_point(model, element, 0));
    abut_surface_free(&surface);
    return bulk;
}

/* Transforms mass properties out of a frame that has this position and orientation. */
static abut_bulk transformed(abut_bulk bulk, abut_vec3 position, abut_quat orientation)
{
    return (abut_bulk){bulk.volume, abut_add(position, abut_rotate(orientation, bulk.centroid)),
                       abut_mat_rotated(abut_mat_rotation(orientation), bulk.inertia)};
}

abut_bulk solid_props(const abut_model *model, uint32_t element)
{
    const abut_state *state = model->state, *root = state->root;
    const uint32_t frame = abut_model_frame(model, element), point = abut_model_vertex(model, element, 0);
    abut_bulk props = local_props(model, element);
    if (frame == ABUT_NONE || state == root)
        return props;
    if (state->rigid)
        return transformed(props, state->mapping.map.local[point],
                           state->mapping.map.rotation ? state->mapping.map.rotation[point] : abut_quat_identity());
    props.centroid = abut_sub(props.centroid, state->x[point]);
    return transformed(props, state->mapping.map.local[point], abut_quat_inverse(root->q[frame]));
}

bool sort_by_frame(const abut_model *model, abut_buckets *sorted)
{
    uint32_t *frames = ABUT_SCRATCH(uint32_t, model->count);
    for (uint32_t element = 0; element < model->count; element++) {
        frames[element] = abut_model_frame(model, element);
        if (frames[element] == ABUT_NONE)
            return false;
    }
    *sorted = abut_buckets_make(frames, model->count, model->state->root->count);
    return true;
}

static uint64_t edge_key(abut_vec3 from, abut_vec3 to)
{
    const abut_vec3 ends[] = {abut_add(from, abut_zero()), abut_add(to, abut_zero())}; /* the sums turn -0 into 0 */
    return abut_hash(abut_hash(0, ends, sizeof ends), ends, sizeof ends); /* one pass leaves keys whose sums agree */
}

/* Whether each directed edge has an opposite. Edges are matched by position, so triangles need not share points. */
static bool is_closed(const abut_vec3 *points, const uint32_t *corners, size_t count)
{
    uint64_t balance = 0;
    for (size_t k = 0; k < 3 * count; k++) {
        const abut_vec3 from = points[corners[k]], to = points[corners[k % 3 == 2 ? k - 2 : k + 1]];
        balance += edge_key(from, to) - edge_key(to, from);
    }
    return balance == 0;
}

abut_bulk enclosed_props(const abut_model *model, const abut_buckets *sorted, uint32_t frame)
{
    const size_t count = sorted->start[frame + 1] - sorted->start[frame], mark = abut_scratch_mark();
    const abut_vec3 *x = model->state->mapping.map.local;
    uint32_t *corners = ABUT_SCRATCH(uint32_t, 3 * count);
    for (uint32_t k = 0; k < 3 * count; k++)
        corners[k] = abut_model_vertex(model, sorted->members[sorted->start[frame] + k / 3], k % 3);
    const abut_bulk props = is_closed(x, corners, count) ? abut_bulk_within(x, corners, count) : (abut_bulk){0};
    abut_scratch_release(mark);
    return props;
}

/* A simplex of n corners has the inertia of 1 / (n (n + 1)) of its mass at each corner, about its centroid. */
abut_bulk simplex_props(const abut_model *model, uint32_t element)
{
    const abut_state *state = model->state;
    const uint32_t count = model->arity;
    abut_vec3 x[3] = {{0}};
    abut_bulk props = {0};
    for (uint32_t k = 0; k < count; k++) {
        x[k] = abut_is_mapped(state) ? state->mapping.map.local[abut_model_vertex(model, element, k)] : abut_zero();
        props.centroid = abut_madd(props.centroid, 1.0 / count, x[k]);
    }
    const abut_vec3 side = abut_sub(x[1], x[0]);
    if (count == 3)
        props.volume = abut_length(abut_cross(side, abut_sub(x[2], x[0]))) / 2;
    else
        props.volume = count == 2 ? abut_length(side) : 1;
    for (uint32_t k = 0; k < count; k++)
        props.inertia = abut_mat_madd(props.inertia, props.volume / (count * (count + 1)),
                                      abut_point_inertia(abut_sub(x[k], props.centroid)));
    return props;
}

typedef ABUT_ARRAY(const abut_model *) model_list;

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the graph */
static void list_backwards(const abut_node *node, const abut_state *root, model_list *models)
{
    for (size_t k = node->children.count; k-- > 0;)
        if (node->children.at[k]->active)
            list_backwards(node->children.at[k], root, models);
    for (size_t k = node->components.count; k-- > 0;) {
        const abut_model *model = node->components.at[k]->self;
        if (abut_implements(node->components.at[k], ABUT_SHAPE_ID) && model->state && model->state->root == root &&
            !model->state->mapping.one_way && (holds_solids(model) || model->arity == 3))
            ABUT_PUSH(*models, model);
    }
}

static bool encloses_solids(const abut_model *model)
{
    const size_t mark = abut_scratch_mark();
    abut_buckets sorted;
    bool all = sort_by_frame(model, &sorted);
    for (uint32_t frame = 0; frame < model->state->root->count && all; frame++)
        all = sorted.start[frame + 1] == sorted.start[frame] || enclosed_props(model, &sorted, frame).volume > 0;
    abut_scratch_release(mark);
    return all;
}

void find_overlaps(const abut_state *root, bool (*counts)(const abut_model *model), abut_shared_sink *sink, void *data)
{
    model_list models = {0};
    list_backwards(root->component->node, root, &models);
    size_t kept = 0;
    for (size_t k = 0; k < models.count; k++)
        if ((!counts || counts(models.at[k])) &&
            (holds_solids(models.at[k]) || (models.count > 1 && encloses_solids(models.at[k]))))
            models.at[kept++] = models.at[k];
    abut_models_shared(models.at, kept, sink, data);
    abut_free((void *)models.at);
}
