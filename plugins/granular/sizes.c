/* Measures the sizes and masses of each model's elements. */
#include "grains.h"

/* A mesh thinner along an axis than this fraction of its length is a sheet, whose thickness does not count. */
#define FLAT 1e-4

/* The three axes, and then a cube's other axes of symmetry, so that a tilted slab is not taken for a block. */
static const abut_vec3 directions[] = {{1, 0, 0}, {0, 1, 0},  {0, 0, 1}, {1, 1, 0},  {1, -1, 0}, {1, 0, 1}, {1, 0, -1},
                                       {0, 1, 1}, {0, 1, -1}, {1, 1, 1}, {1, 1, -1}, {1, -1, 1}, {-1, 1, 1}};

static bool is_soft_mesh(const abut_model *model)
{
    return model->shape->mesh && !model->radius && (!model->state->root->rigid || model->state->mapping.max_terms > 1);
}

static double min_half_width(const abut_model *model, abut_vec3 half)
{
    const double flat = FLAT * abut_max_coordinate(half);
    double min = abut_max_coordinate(half);
    for (uint32_t axis = 0; axis < (model->state->planar || model->shape->planar ? 2 : 3); axis++)
        min = abut_along(half, axis) > flat ? abut_min(min, abut_along(half, axis)) : min;
    return min;
}

static double half_width(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    const abut_vec3 span = abut_sub(model->shape->support(model, element, direction),
                                    model->shape->support(model, element, abut_neg(direction)));
    return abut_dot(span, abut_unit(direction)) / 2 + abut_model_radius(model, element);
}

static void measure_convex(const abut_model *model, abut_vec3 *halves, double *sizes)
{
    const bool planar = model->state->planar || model->shape->planar;
    for (uint32_t e = 0; e < model->count; e++) {
        halves[e] = abut_vec(half_width(model, e, directions[0]), half_width(model, e, directions[1]),
                             planar ? 0 : half_width(model, e, directions[2]));
        if (!sizes)
            continue;
        sizes[e] = min_half_width(model, halves[e]);
        for (size_t k = 3; k < ABUT_COUNT(directions); k++) {
            const double width = planar && directions[k].z != 0 ? 0 : half_width(model, e, directions[k]);
            sizes[e] = width > FLAT * sizes[e] ? abut_min(sizes[e], width) : sizes[e];
        }
    }
}

static void measure_by_bounds(const abut_model *model, abut_vec3 *halves, double *sizes)
{
    abut_box *boxes = ABUT_SCRATCH(abut_box, model->count);
    abut_model_bounds(model, boxes);
    for (uint32_t e = 0; e < model->count; e++) {
        halves[e] = double4_vec(double4_widen(float4_load(boxes[e].high)) - double4_widen(float4_load(boxes[e].low)));
        halves[e] = abut_scale(0.5, halves[e]);
        sizes[e] = min_half_width(model, halves[e]);
    }
}

/* Each element of a rigid mesh gets the extent of all the vertices on its frame. */
static void measure_rigid_mesh(const abut_model *model, abut_vec3 *halves, double *sizes)
{
    const abut_state *state = model->state;
    const size_t frames = state->root->count;
    abut_vec3 *low = ABUT_SCRATCH(abut_vec3, frames), *high = ABUT_SCRATCH(abut_vec3, frames);
    for (size_t f = 0; f < frames; f++) {
        low[f] = abut_vec(HUGE_VAL, HUGE_VAL, HUGE_VAL);
        high[f] = abut_neg(low[f]);
    }
    for (size_t i = 0; i < state->count; i++) {
        const size_t f = abut_state_driver(state, i);
        const abut_vec3 local = abut_is_mapped(state) ? state->mapping.map.local[i] : abut_zero();
        low[f] = abut_vec_min(low[f], local);
        high[f] = abut_vec_max(high[f], local);
    }
    for (uint32_t e = 0; e < model->count; e++) {
        const size_t f = abut_state_driver(state, abut_model_vertex(model, e, 0));
        halves[e] = abut_scale(0.5, abut_sub(high[f], low[f]));
        sizes[e] = abut_model_radius(model, e) > 0 ? model->radius[e] : min_half_width(model, halves[e]);
    }
}

static bool is_made_of_balls(const abut_model *model)
{
    bool balls = model->radius != NULL;
    for (uint32_t e = 0; e < model->count && balls; e++)
        balls = abut_model_is_ball(model, e);
    return balls;
}

/* Returns half the sides of a box about each element, in scratch memory. */
static const abut_vec3 *measure(const abut_model *model, model_scale *scale)
{
    abut_vec3 *halves = ABUT_SCRATCH_ZEROED(abut_vec3, model->count);
    if (is_soft_mesh(model))
        return halves;
    scale->round = is_made_of_balls(model);
    double *sizes = scale->own_sizes = scale->round ? NULL : ABUT_NEW(double, model->count);
    scale->sizes = scale->round ? model->radius : sizes;
    if (sizes && model->state->ranks.global_index)
        abut_state_carry(model->state, sizes, sizeof *sizes);
    if (sizes && model->shape->mesh && model->state->root->rigid && model->state->mapping.max_terms == 1)
        measure_rigid_mesh(model, halves, sizes);
    else if (model->shape->support)
        measure_convex(model, halves, sizes);
    else if (sizes)
        measure_by_bounds(model, halves, sizes);
    return halves;
}

double sizes_mass(const abut_model *model, uint32_t element)
{
    const abut_state *state = model->state;
    double min = HUGE_VAL;
    for (uint32_t k = 0; k < model->arity; k++) {
        const uint32_t point = abut_model_vertex(model, element, k);
        const double mass = state->root->mass[abut_state_driver(state, point)];
        min = mass > 0 ? abut_min(min, mass) : min;
    }
    return min;
}

static body_kind kind_of(const grains *dem, const abut_model *model)
{
    const abut_state *root = model->state->root;
    if (!root->solver.home || !root->mass || model->state->mapping.one_way)
        return WALL;
    const bool jointed = owner_of(dem, model) && owner_of(dem, model)->jointed;
    return is_soft_mesh(model) || root->solver.constraints.count > 0 || root->scripted || jointed ? CONSTRAINED_BODY
                                                                                                  : FREE_BODY;
}

static void add_element(const grains *dem, const abut_model *model, uint32_t element, abut_vec3 half, model_scale *to)
{
    const abut_state *state = model->state, *root = state->root;
    const uint32_t point = abut_model_vertex(model, element, 0);
    if (root->rigid && !(to->round && state == root)) {
        const double arm = abut_distance(state->x[point], root->x[abut_state_driver(state, point)]);
        to->reach = abut_max(to->reach, arm + (model->shape->mesh ? 0 : abut_length(half)));
    }
    const double mass = to->kind == WALL ? HUGE_VAL : sizes_mass(model, element);
    if (mass == HUGE_VAL)
        return;
    const double size = to->sizes && to->sizes[element] > 0 ? to->sizes[element] : dem->grain_size / 2;
    const double area =
        state->planar ? (half.x + half.y) / 2 : (half.x * half.y + half.y * half.z + half.z * half.x) / 3;
    to->min_size = abut_min(to->min_size, size);
    to->min_mass = abut_min(to->min_mass, mass);
    to->max_mass = abut_max(to->max_mass, mass);
    to->by_square = abut_max(to->by_square, mass / (size * size));
    to->by_cube = abut_max(to->by_cube, mass / (size * size * size));
    to->area_by_mass = abut_max(to->area_by_mass, area / mass);
}

/* Combines the ranks' measures, since each stores different grains of the model. */
static void reduce_scale(const grains *dem, model_scale *scale)
{
    scale->reach = abut_reduce_value(dem->scene, ABUT_MAX, scale->reach);
    scale->max_mass = abut_reduce_value(dem->scene, ABUT_MAX, scale->max_mass);
    scale->by_square = abut_reduce_value(dem->scene, ABUT_MAX, scale->by_square);
    scale->by_cube = abut_reduce_value(dem->scene, ABUT_MAX, scale->by_cube);
    scale->area_by_mass = abut_reduce_value(dem->scene, ABUT_MAX, scale->area_by_mass);
    scale->min_size = abut_reduce_value(dem->scene, ABUT_MIN, scale->min_size);
    scale->min_mass = abut_reduce_value(dem->scene, ABUT_MIN, scale->min_mass);
}

/* A plane on a frame counts as a wall that spans all the bodies. */
static model_scale scale_of_plane(const grains *dem, const abut_model *model)
{
    model_scale scale = {WALL, .min_mass = HUGE_VAL};
    for (uint32_t e = 0; e < model->count; e++) {
        scale.reach = abut_max(scale.reach, stiffness_furthest_body(dem, abut_model_point(model, e, 0)));
        scale.min_mass = model->state->root->mass ? abut_min(scale.min_mass, sizes_mass(model, e)) : HUGE_VAL;
    }
    scale.area_by_mass = (model->state->planar ? scale.reach : scale.reach * scale.reach / 3) / scale.min_mass;
    return scale;
}

void sizes_start(grains *dem)
{
    dem->scales = ABUT_NEW(model_scale, dem->model_count);
    for (size_t m = 0; m < dem->model_count; m++) {
        const abut_model *model = dem->models[m];
        model_scale *scale = &dem->scales[m];
        if (model->proxy_count > 0 && model->outwards && model->state->rigid)
            *scale = scale_of_plane(dem, model);
        if (model->proxy_count == 0 || model->outwards)
            continue;
        *scale = (model_scale){kind_of(dem, model), .min_size = HUGE_VAL, .min_mass = HUGE_VAL};
        const size_t mark = abut_scratch_mark();
        const abut_vec3 *halves = measure(model, scale);
        const bool narrowed = model->state->root->ranks.global_index != NULL;
        for (uint32_t e = 0; e < model->count; e++)
            if (!narrowed || abut_state_owns(model->state, e))
                add_element(dem, model, e, halves[e], scale);
        abut_scratch_release(mark);
        if (narrowed)
            reduce_scale(dem, scale);
        if (scale->max_mass == 0)
            scale->kind = WALL;
        const model_scale *finest = dem->finest ? &dem->scales[dem->finest->index] : NULL;
        if (scale->kind != WALL && (!finest || scale->kind > finest->kind ||
                                    (scale->kind == finest->kind && scale->min_size < finest->min_size)))
            dem->finest = model;
    }
}
