/* Keeps each element's fat box: a box around its path, with a margin so that it outlasts small changes of the path. */
#include "detection.h"

enum { TASK_ELEMENTS = 1024 };

/* The margin, as fractions of an element's size, its travel, and the change that made it leave its box. */
#define SPARE_SIZE 0.05
#define SPARE_TRAVEL 0.1
#define SPARE_CHANGE 0.3

typedef struct bound_job {
    const detection *self;
    collider *col;
    const abut_box *at_end; /* of a solid's elements; NULL for a thin collider */
    bool all;               /* every fat box is rebuilt */
} bound_job;

/* Bounds an element at both ends of its path. */
static void enclose(const collider *col, uint32_t element, abut_vec3 *low, abut_vec3 *high)
{
    const abut_model *model = col->model;
    const uint32_t first = abut_model_vertex(model, element, 0);
    *low = *high = col->start_x[first];
    for (uint32_t k = 0; k < model->arity; k++) {
        const uint32_t point = abut_model_vertex(model, element, k);
        *low = abut_vec_min(*low, abut_vec_min(col->start_x[point], model->state->x[point]));
        *high = abut_vec_max(*high, abut_vec_max(col->start_x[point], model->state->x[point]));
    }
}

/* Bounds the whole path of a solid: its box at the end, swept back along its travel and grown by its rotation. */
static abut_box sweep_solid(const detection *self, const collider *col, uint32_t element, const abut_box *at_end,
                            double margin)
{
    const abut_model *model = col->model;
    abut_vec3 back = abut_zero(), forth = abut_zero();
    for (uint32_t k = 0; k < model->arity; k++) {
        const uint32_t point = abut_model_vertex(model, element, k);
        back = abut_vec_min(back, abut_sub(col->start_x[point], model->state->x[point]));
        forth = abut_vec_max(forth, abut_sub(col->start_x[point], model->state->x[point]));
    }
    const float *low = at_end->low, *high = at_end->high;
    return abut_box_make(abut_add(abut_vec((double)low[0], (double)low[1], (double)low[2]), back),
                         abut_add(abut_vec((double)high[0], (double)high[1], (double)high[2]), forth),
                         margin + abut_min(2, element_angle(self, model, element)) * col->extent[element].outer);
}

/* Bounds an element's path, grown by the reach of any pair that it may be in. */
static abut_box path_box(const bound_job *job, uint32_t element, double spare)
{
    const collider *col = job->col;
    const detection *self = job->self;
    const double given = self->method->contact + 2 * col->model->skin;
    /* A fixed model's boxes hold its skin only once. */
    const double margin = spare + (REACH_IN_GAPS - 1) * self->fixed_skin +
                          abut_max(REACH_IN_GAPS * (given > 0 ? given : col->gap), self->method->alarm) +
                          look_ahead_of(self, col, element);
    if (!col->thin)
        return sweep_solid(self, col, element, &job->at_end[element], margin);
    abut_vec3 low, high;
    enclose(col, element, &low, &high);
    return abut_box_make(low, high, margin);
}

/* Whether a fat box contains a box, and is not far too large for it. */
static bool suits(const abut_box *fat, const abut_box *box, float excess)
{
    bool holds = true;
    for (uint32_t k = 0; k < 3; k++) {
        const float below = box->low[k] - fat->low[k], above = fat->high[k] - box->high[k];
        holds &= (below >= 0) & (above >= 0) & (below + above <= excess + (box->high[k] - box->low[k]));
    }
    return holds;
}

/* How far any of an element's points is from where it was in another pose. */
static double distance_from(const collider *col, uint32_t element, const abut_vec3 *x, const abut_quat *q)
{
    const abut_model *model = col->model;
    const abut_state *state = model->state;
    double square = 0;
    for (uint32_t k = 0; k < model->arity; k++)
        square = abut_max(square, abut_square(abut_sub(state->x[abut_model_vertex(model, element, k)],
                                                       x[abut_model_vertex(model, element, k)])));
    const uint32_t first = abut_model_vertex(model, element, 0);
    const double angle =
        q ? abut_length(abut_quat_to_rotvec(abut_quat_mul(state->q[first], abut_quat_inverse(q[first])))) : 0;
    return sqrt(square) + angle * col->extent[element].outer;
}

static double bound_elements(void *data, size_t begin, size_t end)
{
    const bound_job *job = data;
    collider *col = job->col;
    const double size = col->model->typical_size;
    double escapes = 0;
    for (const uint32_t *next = col->active.at + begin; next < col->active.at + end; next++) {
        const uint32_t e = *next;
        col->change[e] = (float)(1.000001 * distance_from(col, e, col->last_x, col->last_q));
        col->drift[e] = job->all ? 0 : col->drift[e] + col->change[e];
        const abut_box needed = path_box(job, e, 0);
        col->escaped[e] = job->all || !suits(&col->fat_boxes[e], &needed, (float)(size + 2 * job->self->fall));
        if (!col->escaped[e])
            continue;
        const double change = job->self->revised ? (double)col->change[e] : 0;
        col->fat_boxes[e] =
            path_box(job, e,
                     job->self->fall + SPARE_SIZE * size +
                         SPARE_TRAVEL * distance_from(col, e, col->start_x, col->start_q) + SPARE_CHANGE * change);
        escapes++;
    }
    return escapes;
}

size_t fat_boxes_update(const detection *self, bool all)
{
    double escapes = 0;
    for (size_t k = 0; k < self->live.count; k++) {
        collider *col = live_collider(self, k);
        const abut_model *model = col->model;
        const size_t mark = abut_scratch_mark();
        abut_box *at_end = col->thin || !model->moving ? NULL : ABUT_SCRATCH(abut_box, model->count);
        if (at_end)
            abut_model_bounds(model, at_end);
        if (model->moving)
            escapes += abut_parallel_sum(col->active.count, TASK_ELEMENTS, bound_elements,
                                         &(bound_job){self, col, at_end, all});
        abut_scratch_release(mark);
        collider_note_pose(col);
    }
    return (size_t)escapes;
}

void fat_boxes_publish(const detection *self)
{
    for (size_t k = 0; k < self->live.count; k++) {
        const collider *col = live_collider(self, k);
        abut_model *model = col->model;
        for (uint32_t e = 0; e < model->count && model->moving; e++) {
            model->boxes[e] = col->fat_boxes[e];
            if (!col->idle[e])
                continue;
            /* It makes no pair, so its box is a point that overlaps few others. */
            const abut_vec3 inside = abut_lerp(abut_model_point(model, e, 0),
                                               abut_lerp(abut_model_point(model, e, model->arity / 2),
                                                         abut_model_point(model, e, model->arity - 1), 0.5),
                                               2.0 / 3);
            model->boxes[e] = abut_box_make(inside, inside, 0);
        }
    }
}
