/* The boxes of the elements, the models and the proxies. */
#include "collision/pipeline.h"

#include <abut/convex.h>

enum { JOB_ELEMENTS = 1024 };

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

static void bound(const abut_model *model, size_t begin, size_t end, double margin)
{
    (model->shape->bounds ? model->shape->bounds : bound_by_support)(model, begin, end, margin, model->boxes);
}

static void run_jobs(void *data, size_t begin, size_t end)
{
    const pipeline *stages = data;
    const abut_method *method = stages->method->self;
    for (bounds_job *job = &stages->bounds_jobs.at[begin]; job < &stages->bounds_jobs.at[end]; job++) {
        bound(job->model, job->begin, job->end, method->alarm / 2 + job->model->skin);
        job->bounds = abut_box_around(job->model->boxes + job->begin, job->end - job->begin);
    }
}

void bounds_update(pipeline *stages)
{
    const size_t count = stages->bounds_jobs.count;
    abut_parallel_for(count, abut_grain(count, stages->bounds_work, JOB_ELEMENTS), run_jobs, stages);
    for (size_t i = 0; i < count; i++) {
        const bounds_job *job = &stages->bounds_jobs.at[i];
        abut_model *model = job->model;
        model->bounds = job->begin == 0 ? job->bounds : abut_box_join(&model->bounds, &job->bounds);
        stages->prepared[model->index] = false;
        if (model->shape->mesh)
            stages->proxy_boxes[model->first_proxy] = model->bounds;
    }
}

static void plan_jobs(pipeline *stages, bool still_ones_too)
{
    stages->bounds_jobs.count = stages->bounds_work = 0;
    for (size_t i = 0; i < stages->active.count; i++) {
        abut_model *model = stages->active.at[i];
        for (size_t begin = 0; begin < model->count && (model->moving || still_ones_too); begin += JOB_ELEMENTS) {
            const size_t end = model->count - begin > JOB_ELEMENTS ? begin + JOB_ELEMENTS : model->count;
            ABUT_PUSH(stages->bounds_jobs, (bounds_job){.model = model, .begin = begin, .end = end});
            stages->bounds_work += end - begin + 4;
        }
    }
}

static double longest_side(const abut_box *box)
{
    double longest = 0;
    for (uint32_t k = 0; k < 3; k++)
        longest = abut_max(longest, (double)box->high[k] - (double)box->low[k]);
    return longest;
}

static void measure(abut_model *model)
{
    bound(model, 0, model->count, 0);
    const abut_box whole = abut_box_around(model->boxes, model->count);
    const bool has_size = model->arity > 1 || model->radius || model->state->rigid;
    model->typical_size = has_size ? 0 : model->count > 1 && !model->outwards ? longest_side(&whole) : 0;
    for (size_t i = 0; i < model->count && has_size; i++)
        model->typical_size += longest_side(&model->boxes[i]) / (double)model->count;
}

void bounds_compile(pipeline *stages)
{
    stages->proxy_boxes = ABUT_NEW(abut_box, stages->proxy_count);
    stages->proxy_model = ABUT_NEW(const abut_model *, stages->proxy_count);
    stages->prepared = ABUT_NEW(bool, stages->models.count);
    for (size_t i = 0; i < stages->active.count; i++) {
        abut_model *model = stages->active.at[i];
        model->boxes = model->shape->mesh ? ABUT_NEW(abut_box, model->count) : stages->proxy_boxes + model->first_proxy;
        for (uint32_t k = 0; k < model->proxy_count; k++)
            stages->proxy_model[model->first_proxy + k] = model;
        measure(model);
    }
    plan_jobs(stages, true);
    bounds_update(stages);
    plan_jobs(stages, false);
}
