/* Computes the bounding boxes of elements, models and proxies. */
#include "collision/pipeline.h"

enum { JOB_ELEMENTS = 1024, BOUNDING_CELLS = 8 };

static void bound_by_support(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        const abut_convex convex = abut_convex_make(model, i, abut_zero());
        abut_vec3 ends[2];
        for (uint32_t k = 0; k < 2; k++) {
            const double sign = k ? 1 : -1;
            ends[k] = abut_vec(abut_convex_support(&convex, abut_vec(sign, 0, 0)).x,
                               abut_convex_support(&convex, abut_vec(0, sign, 0)).y,
                               abut_convex_support(&convex, abut_vec(0, 0, sign)).z);
        }
        boxes[i] = abut_box_make(ends[0], ends[1], margin + convex.radius);
    }
}

/* Bounds the top cells of the nodes' BVH. A curved surface bulges between nodes, by a fraction of their spacing. */
static void bound_by_nodes(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        double scale = 1;
        const abut_nodes *nodes = model->shape->nodes(model, i, &scale);
        const abut_convex placed = abut_convex_make(model, i, abut_zero());
        const abut_bvh_node *cells = nodes->bvh.nodes.at;
        boxes[i] = abut_box_empty();
        for (uint32_t k = 0; k < cells[0].after; k = cells[k].after) {
            while (cells[k].count == 0 && BOUNDING_CELLS * (cells[k].after - k) > cells[0].after)
                k++;
            const abut_box box = abut_box_rotated(placed.offset, abut_mat_scale(scale, placed.axes), cells[k].centre,
                                                  cells[k].half, margin + scale * nodes->spacing / 2);
            boxes[i] = abut_box_join(&boxes[i], &box);
        }
    }
}

static void bound(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    (model->shape->bounds    ? model->shape->bounds
     : model->shape->support ? bound_by_support
                             : bound_by_nodes)(model, begin, end, margin, boxes);
}

void abut_model_bounds(const abut_model *model, abut_box *boxes)
{
    bound(model, 0, model->count, 0, boxes);
}

void bounds_of_element(const abut_model *model, uint32_t element, abut_box *boxes)
{
    bound(model, element, (size_t)element + 1, 0, boxes);
}

/* Absent elements get small boxes on a lattice, where they cost a broad phase no more than others do. */
static void park(const abut_model *model, size_t begin, size_t end)
{
    const size_t side = 1 + (size_t)(model->state->planar ? sqrt((double)model->count) : cbrt((double)model->count));
    for (size_t i = begin; i < end; i++) {
        const size_t row = i / side, layer = row / side;
        const abut_vec3 at = abut_madd(model->parking, 2 * model->typical_size,
                                       abut_vec((double)(i % side), (double)(row % side), (double)layer));
        if (abut_model_is_absent(model, (uint32_t)i))
            model->boxes[i] = abut_box_make(at, at, model->typical_size / 2);
    }
}

void bounds_sweep(abut_box *box, const abut_travel *travel, float sign)
{
    const float growth = travel->spread + (travel->margin < INFINITY ? travel->margin : 0);
    for (uint32_t k = 0; k < 3; k++) {
        const float shift = sign * travel->shift[k];
        box->low[k] += (shift < 0 ? shift : 0) - growth;
        box->high[k] += (shift > 0 ? shift : 0) + growth;
    }
}

/* The elements of a mesh are not swept, or those of two meshes that move together would all overlap. They grow by the
 * mesh's look-ahead towards another mesh; a solid that meets the mesh sweeps its own box instead. */
static void bound_for_detection(const pipeline *stages, const abut_model *model, size_t begin, size_t end)
{
    double margin = ((const abut_method *)stages->method->self)->alarm / 2 + model->skin;
    const abut_travel *travels = stages->travels ? &stages->travels[model->first_proxy] : NULL,
                      still = abut_travel_none();
    if (travels && model->shape->mesh)
        margin += (double)(fminf(abut_travel_between(travels, &still), travels->limit) +
                           (travels->margin < INFINITY ? travels->margin : 0));
    bound(model, begin, end, margin, model->boxes);
    for (size_t i = begin; i < end && travels && !model->shape->mesh; i++)
        bounds_sweep(&model->boxes[i], &travels[i], 1);
}

static void bound_mesh_proxy(const pipeline *stages, const abut_model *mesh)
{
    stages->proxy_boxes[mesh->first_proxy] = mesh->bounds;
    if (stages->travels)
        bounds_sweep(&stages->proxy_boxes[mesh->first_proxy], &stages->travels[mesh->first_proxy], 1);
}

void bounds_update_proxy(pipeline *stages, abut_model *model, uint32_t element)
{
    bound_for_detection(stages, model, element, model->shape->mesh ? model->count : element + 1);
    if (!model->shape->mesh)
        return;
    model->bounds = abut_box_around(model->boxes, model->count);
    stages->prepared[model->index] = false;
    bound_mesh_proxy(stages, model);
}

static void run_jobs(void *data, size_t begin, size_t end)
{
    const pipeline *stages = data;
    for (bounds_job *job = &stages->bounds_jobs.at[begin]; job < &stages->bounds_jobs.at[end]; job++) {
        bound_for_detection(stages, job->model, job->begin, job->end);
        if (job->model->state->root->absent && !job->model->shape->mesh)
            park(job->model, job->begin, job->end);
        job->bounds = abut_box_around(job->model->boxes + job->begin, job->end - job->begin);
    }
}

static void add_jobs(pipeline *stages, abut_model *model, size_t from, size_t to)
{
    for (size_t begin = from; begin < to; begin += JOB_ELEMENTS) {
        const size_t end = to - begin > JOB_ELEMENTS ? begin + JOB_ELEMENTS : to;
        ABUT_PUSH(stages->bounds_jobs, (bounds_job){model, begin, end, .whole = to - from == model->count});
        stages->bounds_work += end - begin + 4;
    }
}

void bounds_plan(pipeline *stages)
{
    const abut_indices *awake = &stages->rest.awake;
    rest_tidy(stages);
    stages->bounds_jobs.count = stages->bounds_work = 0;
    for (size_t begin = 0, end = 1; begin < awake->count; begin = end++) {
        abut_model *model = stages->models.at[stages->proxy_model[awake->at[begin]]->index];
        while (end < awake->count && awake->at[end] == awake->at[end - 1] + 1 &&
               awake->at[end] < model->first_proxy + model->proxy_count)
            end++;
        const size_t first = awake->at[begin] - model->first_proxy;
        if (!abut_model_is_still(model))
            add_jobs(stages, model, first, model->shape->mesh ? model->count : first + end - begin);
    }
}

void bounds_follow_rest(pipeline *stages)
{
    if (stages->rest.untidy)
        bounds_plan(stages);
}

/* While some of a model's elements rest, its bounds only grow. */
static void run_all_jobs(pipeline *stages)
{
    const size_t count = stages->bounds_jobs.count;
    abut_parallel_for(count, abut_grain(count, stages->bounds_work, JOB_ELEMENTS), run_jobs, stages);
    for (size_t i = 0; i < count; i++) {
        const bounds_job *job = &stages->bounds_jobs.at[i];
        abut_model *model = job->model;
        model->bounds = job->begin == 0 && job->whole ? job->bounds : abut_box_join(&model->bounds, &job->bounds);
        stages->prepared[model->index] = false;
        if (model->shape->mesh)
            bound_mesh_proxy(stages, model);
    }
}

void bounds_update(pipeline *stages)
{
    bounds_follow_rest(stages);
    run_all_jobs(stages);
}

void bounds_update_all(pipeline *stages)
{
    const double alarm = ((const abut_method *)stages->method->self)->alarm;
    if (alarm <= stages->bounds_alarm) {
        bounds_update(stages);
        return;
    }
    stages->bounds_alarm = alarm;
    stages->revision++;
    stages->bounds_jobs.count = stages->bounds_work = 0;
    for (size_t i = 0; i < stages->active.count; i++)
        add_jobs(stages, stages->active.at[i], 0, stages->active.at[i]->count);
    run_all_jobs(stages);
    bounds_plan(stages);
}

static abut_proxies proxies_of(const pipeline *stages)
{
    return (abut_proxies){stages->proxy_count,
                          stages->proxy_boxes,
                          stages->proxy_model,
                          stages->active.count,
                          (const abut_model *const *)stages->active.at,
                          stages->revision,
                          stages->forecaster ? stages->rest.awake.at : NULL,
                          stages->rest.awake.count};
}

void bounds_prepare(const pipeline *stages)
{
    const abut_broad_phase *broad = stages->broad->type->functions;
    if (broad->prepare)
        broad->prepare(stages->broad->self, (const abut_proxies[]){proxies_of(stages)});
}

void bounds_find_overlaps(const pipeline *stages, abut_overlap_sink *sink, void *data)
{
    const abut_proxies proxies = proxies_of(stages);
    const abut_broad_phase *broad = stages->broad->type->functions;
    broad->find(stages->broad->self, &proxies, sink, data);
    for (size_t k = 0; k < stages->self_colliding.count; k++)
        sink(data, &(abut_overlap){stages->self_colliding.at[k], stages->self_colliding.at[k]}, 1);
}

static double longest_side(const abut_box *box)
{
    double longest = 0;
    for (uint32_t k = 0; k < 3; k++)
        longest = abut_max(longest, (double)box->high[k] - (double)box->low[k]);
    return longest;
}

/* Sets the model's typical element size, and the place where its absent elements are parked. */
static void measure(abut_model *model)
{
    abut_model_bounds(model, model->boxes);
    const abut_box whole = abut_box_around(model->boxes, model->count);
    const bool has_size = !model->outwards && (model->arity > 1 || model->radius || model->state->rigid);
    model->typical_size = has_size ? 0 : model->count > 1 && !model->outwards ? longest_side(&whole) : 0;
    const bool partitioned = model->state->root->ranks.global_index != NULL;
    const double total = (double)(partitioned ? abut_state_global_count(model->state) : model->count);
    for (size_t i = 0; i < model->count && has_size; i++)
        if (!partitioned || abut_state_owns(model->state, i))
            model->typical_size += longest_side(&model->boxes[i]) / total;
    if (partitioned)
        model->typical_size = abut_reduce_value(model->component->scene, ABUT_SUM, model->typical_size);
    model->parking = abut_vec((double)whole.high[0] + 2 * model->typical_size, (double)whole.high[1],
                              model->state->planar ? 0 : (double)whole.high[2]);
}

static void allocate_proxies(pipeline *stages)
{
    abut_free((void *)stages->proxy_model);
    abut_free(stages->travels);
    abut_free(stages->prepared);
    stages->proxy_boxes = ABUT_NEW(abut_box, stages->proxy_count);
    stages->proxy_model = ABUT_NEW(const abut_model *, stages->proxy_count);
    stages->travels = stages->forecaster ? ABUT_NEW(abut_travel, stages->proxy_count) : NULL;
    for (size_t k = 0; k < stages->proxy_count && stages->travels; k++)
        stages->travels[k] = abut_travel_none();
    stages->prepared = ABUT_NEW(bool, stages->models.count);
}

void bounds_compile(pipeline *stages)
{
    abut_box *old_boxes = stages->proxy_boxes;
    const double alarm = ((const abut_method *)stages->method->self)->alarm;
    allocate_proxies(stages);
    drift_free(stages);
    redetection_forget(&stages->redetection);
    stages->revision++;
    stages->self_colliding.count = 0;
    stages->bounds_jobs.count = stages->bounds_work = 0;
    for (size_t i = 0; i < stages->active.count; i++) {
        abut_model *model = stages->active.at[i];
        abut_box *const known = model->boxes, *const proxies = stages->proxy_boxes + model->first_proxy;
        for (uint32_t k = 0; k < model->proxy_count; k++)
            stages->proxy_model[model->first_proxy + k] = model;
        if (model->shape->mesh && model->self_collision)
            ABUT_PUSH(stages->self_colliding, model->first_proxy);
        if (known)
            memcpy(proxies, model->shape->mesh ? &model->bounds : known, model->proxy_count * sizeof *proxies);
        if (!model->shape->mesh || !known)
            model->boxes = model->shape->mesh ? ABUT_NEW(abut_box, model->count) : proxies;
        if (known)
            continue;
        measure(model);
        add_jobs(stages, model, 0, model->count);
        stages->bounds_alarm = !model->moving ? alarm : stages->bounds_alarm;
    }
    abut_free(old_boxes);
    stages->bounds_alarm = old_boxes ? stages->bounds_alarm : alarm;
    run_all_jobs(stages);
    rest_compile(stages);
    bounds_plan(stages);
}
