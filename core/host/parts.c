/* Finds the volume that the collision models on one rigid frame share. */
#include <abut/drawable.h>

/* Bodies whose parts agree to this fraction of their size, once scaled, are integrated once. */
#define ALIKE 0x1p-24

/* An element that is a solid, or a triangle of a closed mesh. */
typedef struct member {
    const abut_model *model;
    uint32_t element;
} member;

/* The parts of one frame. */
typedef struct body {
    ABUT_ARRAY(abut_part) parts;
    ABUT_ARRAY(member) sources; /* of each part; a mesh's first triangle stands for it */
} body;

/* What the bodies so far have given, for a size of 1. */
typedef struct results {
    abut_hash_map first_of; /* by shape */
    ABUT_ARRAY(abut_bulk) shared;
} results;

static bool is_mesh(const abut_model *model)
{
    return model->arity == 3 && !model->shape->bulk;
}

static abut_vec3 local_point(const abut_state *state, uint32_t point)
{
    return abut_is_mapped(state) ? state->mapping.map.local[point] : abut_zero();
}

/* A solid element, in the axes of the root's frame. */
static abut_part part_of(const abut_model *model, uint32_t element)
{
    const abut_state *state = model->state;
    const uint32_t point = abut_model_vertex(model, element, 0);
    abut_part part = {local_point(state, point), abut_model_radius(model, element), {{0}}};
    if (abut_model_is_ball(model, element))
        return part;
    if (model->shape->surface)
        model->shape->surface(model, element, &part.surface);
    else
        abut_surface_sample(model, element, abut_vec(0, 1, 0), &part.surface);
    abut_quat rotation = state->mapping.map.rotation ? state->mapping.map.rotation[point] : abut_quat_identity();
    if (!state->rigid)
        rotation = abut_quat_inverse(state->root->q[abut_model_frame(model, element)]);
    for (size_t k = 0; k < part.surface.points.count; k++)
        part.surface.points.at[k] = abut_add(part.centre, abut_rotate(rotation, part.surface.points.at[k]));
    return part;
}

static void add_member(body *to, member next)
{
    const bool continues = to->sources.count > 0 && to->sources.at[to->sources.count - 1].model == next.model;
    if (!is_mesh(next.model) || !continues) {
        ABUT_PUSH(to->parts, is_mesh(next.model) ? (abut_part){.radius = 0} : part_of(next.model, next.element));
        ABUT_PUSH(to->sources, next);
    }
    abut_surface *surface = &to->parts.at[to->parts.count - 1].surface;
    for (uint32_t k = 0; k < 3 && is_mesh(next.model); k++) {
        ABUT_PUSH(surface->triangles, (uint32_t)surface->points.count);
        ABUT_PUSH(surface->points, local_point(next.model->state, abut_model_vertex(next.model, next.element, k)));
    }
}

static uint64_t hash_point(uint64_t seed, abut_vec3 point, double size)
{
    const double scale = 1 / (ALIKE * size),
                 cells[] = {round(scale * point.x) + 0.0, round(scale * point.y) + 0.0, round(scale * point.z) + 0.0};
    return abut_hash(seed, cells, sizeof cells);
}

static uint64_t shape_key(const body *of, double size)
{
    uint64_t key = of->parts.count;
    for (const abut_part *part = of->parts.at; part < of->parts.at + of->parts.count; part++) {
        key = hash_point(hash_point(key, part->centre, size), abut_vec(part->radius, 0, 0), size);
        for (size_t k = 0; k < part->surface.points.count; k++)
            key = hash_point(key, part->surface.points.at[k], size);
    }
    return key;
}

/* Scales mass properties that are per area, if `planar`. */
static abut_bulk scaled(abut_bulk bulk, double scale, bool planar)
{
    bulk = abut_bulk_scaled(bulk, scale);
    return planar ? (abut_bulk){bulk.volume / scale, bulk.centroid, abut_mat_scale(1 / scale, bulk.inertia)} : bulk;
}

/* A mesh lies a little within a curved solid. This is the solid's volume over the mesh's. */
static double tessellation_factor(const abut_part *part, member source)
{
    const abut_shape *shape = source.model->shape;
    if (!shape->bulk || shape->planar)
        return 1;
    const double meshed = abut_surface_bulk(&part->surface).volume;
    return meshed > 0 ? shape->bulk(source.model, source.element).volume / meshed : 1;
}

static void report_body(const body *of, results *known, abut_shared_sink *sink, void *data)
{
    if (of->parts.count < 2)
        return;
    const abut_part *first = of->parts.at;
    const double size = first->surface.triangles.count > 0 ? abut_surface_size(&first->surface) : first->radius;
    const bool planar = of->sources.at->model->shape->planar;
    if (!(size > 0))
        return;
    const uint32_t start = abut_hash_map_add(&known->first_of, shape_key(of, size), (uint32_t)known->shared.count);
    if (start == known->shared.count) {
        ABUT_RESIZE(known->shared, start + of->parts.count);
        abut_parts_shared(of->parts.at, of->parts.count, planar, known->shared.at + start);
        for (size_t k = start; k < known->shared.count; k++)
            known->shared.at[k] = scaled(known->shared.at[k], 1 / size, planar);
    }
    for (size_t k = 0; k < of->parts.count; k++) {
        const abut_bulk shared = scaled(known->shared.at[start + k], size, planar);
        if (!(shared.volume > 0))
            continue;
        const double factor = tessellation_factor(&of->parts.at[k], of->sources.at[k]);
        sink(data, of->sources.at[k].model, of->sources.at[k].element,
             (abut_bulk){factor * shared.volume, shared.centroid, abut_mat_scale(factor, shared.inertia)});
    }
}

void abut_models_shared(const abut_model *const *models, size_t count, abut_shared_sink *sink, void *data)
{
    if (count == 0 || !models[0]->state->root->rigid ||
        (count == 1 && (is_mesh(models[0]) || (!abut_is_mapped(models[0]->state) && !models[0]->vertices))))
        return;
    const size_t mark = abut_scratch_mark(), frame_count = models[0]->state->root->count;
    size_t total = 0;
    for (size_t m = 0; m < count; m++)
        total += models[m]->count;
    member *members = ABUT_SCRATCH(member, total);
    uint32_t *frames = ABUT_SCRATCH(uint32_t, total);
    for (size_t m = 0, k = 0; m < count; m++)
        for (uint32_t element = 0; element < models[m]->count; element++, k++) {
            members[k] = (member){models[m], element};
            frames[k] = abut_model_frame(models[m], element);
        }
    const abut_buckets sorted = abut_buckets_make(frames, total, frame_count);
    results known = {0};
    body one = {0};
    for (const uint32_t *start = sorted.start; start < sorted.start + frame_count; start++) {
        if (start[1] - start[0] < 2)
            continue;
        one.parts.count = one.sources.count = 0;
        for (uint32_t k = start[0]; k < start[1]; k++)
            add_member(&one, members[sorted.members[k]]);
        report_body(&one, &known, sink, data);
        for (size_t k = 0; k < one.parts.count; k++)
            abut_surface_free(&one.parts.at[k].surface);
    }
    abut_hash_map_free(&known.first_of);
    abut_free(known.shared.at);
    abut_free(one.parts.at);
    abut_free(one.sources.at);
    abut_scratch_release(mark);
}
