/* Each element's envelope: a box around its path, with room to spare, so that it outlasts small changes of that path.
 */
#include "detection.h"

#include <string.h>

enum { TASK_ELEMENTS = 1024 };

/* The room to spare: parts of an element's size, of its travel, and of the change that has made it leave its box. */
#define SPARE_SIZE 0.05
#define SPARE_TRAVEL 0.1
#define SPARE_CHANGE 0.3

typedef struct bounding {
    const detection *self;
    collider *own;
    const abut_box *at_end; /* of a solid's elements; NULL for a thin collider */
    bool all;               /* every envelope is set anew */
} bounding;

/* Around an element at both ends of its path. */
static void enclose(const collider *own, uint32_t element, abut_vec3 *low, abut_vec3 *high)
{
    const abut_model *model = own->model;
    const uint32_t first = abut_model_vertex(model, element, 0);
    *low = *high = own->start_x[first];
    for (uint32_t k = 0; k < model->arity; k++) {
        const uint32_t point = abut_model_vertex(model, element, k);
        *low = abut_vec_min(*low, abut_vec_min(own->start_x[point], model->state->x[point]));
        *high = abut_vec_max(*high, abut_vec_max(own->start_x[point], model->state->x[point]));
    }
}

/* Around the whole path of a solid: its box at the end, swept back along its travel and grown by its turn. */
static abut_box sweep_solid(const detection *self, const collider *own, uint32_t element, const abut_box *at_end,
                            double margin)
{
    const abut_model *model = own->model;
    abut_vec3 back = abut_zero(), forth = abut_zero();
    for (uint32_t k = 0; k < model->arity; k++) {
        const uint32_t point = abut_model_vertex(model, element, k);
        back = abut_vec_min(back, abut_sub(own->start_x[point], model->state->x[point]));
        forth = abut_vec_max(forth, abut_sub(own->start_x[point], model->state->x[point]));
    }
    const float *low = at_end->low, *high = at_end->high;
    return abut_box_make(abut_add(abut_vec((double)low[0], (double)low[1], (double)low[2]), back),
                         abut_add(abut_vec((double)high[0], (double)high[1], (double)high[2]), forth),
                         margin + abut_min(2, element_turn(self, model, element)) * own->extent[element].outer);
}

/* With the reach of any pair that it may be in. */
static abut_box path_box(const bounding *work, uint32_t element, double spare)
{
    const collider *own = work->own;
    const detection *self = work->self;
    const double given = self->method->contact + 2 * own->model->skin;
    /* A fixed model's boxes hold its skin only once. */
    const double margin = spare + (REACH_IN_GAPS - 1) * self->fixed_skin +
                          abut_max(REACH_IN_GAPS * (given > 0 ? given : own->gap), self->method->alarm) +
                          look_ahead_of(self, own, element);
    if (!own->thin)
        return sweep_solid(self, own, element, &work->at_end[element], margin);
    abut_vec3 low, high;
    enclose(own, element, &low, &high);
    return abut_box_make(low, high, margin);
}

/* Whether an envelope holds a box, and is not far too large for it. */
static bool suits(const abut_box *envelope, const abut_box *box, float excess)
{
    bool holds = true;
    for (uint32_t k = 0; k < 3; k++) {
        const float below = box->low[k] - envelope->low[k], above = envelope->high[k] - box->high[k];
        holds &= (below >= 0) & (above >= 0) & (below + above <= excess + (box->high[k] - box->low[k]));
    }
    return holds;
}

/* How far any of an element's points is from where it was in another pose. */
static double distance_from(const collider *own, uint32_t element, const abut_vec3 *x, const abut_quat *q)
{
    const abut_model *model = own->model;
    const abut_state *state = model->state;
    double square = 0;
    for (uint32_t k = 0; k < model->arity; k++)
        square = abut_max(square, abut_square(abut_sub(state->x[abut_model_vertex(model, element, k)],
                                                       x[abut_model_vertex(model, element, k)])));
    const uint32_t first = abut_model_vertex(model, element, 0);
    const double angle =
        q ? abut_length(abut_quat_to_rotvec(abut_quat_mul(state->q[first], abut_quat_inverse(q[first])))) : 0;
    return sqrt(square) + angle * own->extent[element].outer;
}

static double bound_elements(void *data, size_t begin, size_t end)
{
    const bounding *work = data;
    collider *own = work->own;
    const double size = own->model->typical_size;
    double escapes = 0;
    for (const uint32_t *next = own->active.at + begin; next < own->active.at + end; next++) {
        const uint32_t e = *next;
        own->change[e] = (float)(1.000001 * distance_from(own, e, own->last_x, own->last_q));
        own->drift[e] = work->all ? 0 : own->drift[e] + own->change[e];
        const abut_box needed = path_box(work, e, 0);
        own->escaped[e] = work->all || !suits(&own->envelopes[e], &needed, (float)(size + 2 * work->self->fall));
        if (!own->escaped[e])
            continue;
        const double change = work->self->revised ? (double)own->change[e] : 0;
        own->envelopes[e] =
            path_box(work, e,
                     work->self->fall + SPARE_SIZE * size +
                         SPARE_TRAVEL * distance_from(own, e, own->start_x, own->start_q) + SPARE_CHANGE * change);
        escapes++;
    }
    return escapes;
}

size_t envelopes_update(const detection *self, bool all)
{
    double escapes = 0;
    for (size_t m = 0; m < self->count; m++) {
        collider *own = &self->colliders[m];
        const abut_model *model = own->model;
        if (self->left_out[m])
            continue;
        const size_t mark = abut_scratch_mark();
        abut_box *at_end = own->thin || !model->moving ? NULL : ABUT_SCRATCH(abut_box, model->count);
        if (at_end)
            abut_model_bounds(model, at_end);
        if (model->moving)
            escapes += abut_parallel_sum(own->active.count, TASK_ELEMENTS, bound_elements,
                                         &(bounding){self, own, at_end, all});
        abut_scratch_release(mark);
        collider_note_pose(own);
    }
    return (size_t)escapes;
}

void envelopes_publish(const detection *self)
{
    for (size_t m = 0; m < self->count; m++) {
        const collider *own = &self->colliders[m];
        abut_model *model = own->model;
        for (uint32_t e = 0; e < model->count && model->moving && !self->left_out[m]; e++) {
            model->boxes[e] = own->envelopes[e];
            if (!own->idle[e])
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
