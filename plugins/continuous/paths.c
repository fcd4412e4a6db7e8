/* Finds each body's path over the step, and the swept boxes. */
#include "ccd.h"

enum { TASK_FEATURES = 4096 };

static bool is_same(abut_vec3 a, abut_vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

void paths_activate(ccd *self, uint32_t body)
{
    if (self->bodies.at[body].listed)
        return;
    self->bodies.at[body].listed = true;
    ABUT_PUSH(self->active, body);
    if (self->zones)
        self->zones[body] = body;
}

uint32_t *paths_sets(const ccd *self)
{
    uint32_t *sets = ABUT_SCRATCH(uint32_t, self->bodies.count);
    for (size_t k = 0; k < self->active.count; k++)
        sets[self->active.at[k]] = self->active.at[k];
    return sets;
}

/* Lists the bodies that may move in this step. */
static void list_active(ccd *self)
{
    for (size_t k = 0; k < self->active.count; k++) {
        active_body(self, k)->listed = false;
        active_body(self, k)->zone = ABUT_NONE;
    }
    self->active.count = 0;
    self->zones = NULL;
    for (size_t k = 0; k < self->pipeline->live.count; k++) {
        const collider *col = live_collider(self, k);
        const abut_state *root = col->model->state->root;
        for (uint32_t i = 0; i < root->count && !self->bodies.at[col->first_body + i].listed; i++)
            paths_activate(self, col->first_body + i);
    }
}

static bool is_as_recorded(const void *recorded, const void *present, size_t size)
{
    return !recorded || memcmp(recorded, present, size) == 0;
}

void paths_begin(void *data)
{
    ccd *self = data;
    list_active(self);
    for (size_t k = 0; k < self->active.count; k++) {
        ccd_body *body = active_body(self, k);
        body->x0 = body->root->x[body->index];
        body->q0 = body->root->rigid ? body->root->q[body->index] : abut_quat_identity();
    }
    for (size_t k = 0; k < self->pipeline->live.count; k++) {
        collider *col = live_collider(self, k);
        const abut_state *state = col->model->state;
        if (!col->model->moving)
            continue;
        col->resting &= is_as_recorded(col->x0, state->x, state->count * sizeof *state->x) &&
                        is_as_recorded(col->q0, state->q, state->count * sizeof *state->q);
        memcpy(col->x0, state->x, state->count * sizeof *state->x);
        if (col->q0)
            memcpy(col->q0, state->q, state->count * sizeof *state->q);
        if (col->start_boxes)
            abut_model_bounds(col->model, col->start_boxes);
    }
}

/* A frame's rotation vector over the step. The orientations give it only up to whole turns; the spin tells how many. */
static abut_vec3 rotation_of(const ccd_body *body, abut_vec3 expected)
{
    const abut_quat q = body->root->q[body->index];
    if (q.w == body->q0.w && is_same(abut_vec(q.x, q.y, q.z), abut_vec(body->q0.x, body->q0.y, body->q0.z)) &&
        abut_length(expected) < ABUT_PI)
        return abut_zero();
    const abut_vec3 shortest = abut_quat_to_rotvec(abut_quat_mul(q, abut_quat_inverse(body->q0)));
    const abut_vec3 axis = abut_length(shortest) > 1e-6 ? abut_unit(shortest) : abut_unit(expected);
    return abut_madd(shortest,
                     2 * ABUT_PI * round((abut_dot(expected, axis) - abut_dot(shortest, axis)) / (2 * ABUT_PI)), axis);
}

/* Unwraps periodic motion: a grain that has left by one side is taken to have started beyond the other. */
static void unwrap(ccd *self, uint32_t axis, double period)
{
    for (size_t k = 0; k < self->active.count; k++) {
        ccd_body *body = active_body(self, k);
        const double jump = period * round(abut_along(abut_sub(body->root->x[body->index], body->x0), axis) / period);
        body->x0 = abut_add(body->x0, abut_vec_from(axis, jump, 0, 0));
    }
    for (size_t k = 0; k < self->pipeline->live.count; k++) {
        const collider *col = live_collider(self, k);
        for (uint32_t p = 0; p < col->model->state->count; p++) {
            const double jump =
                period * round(abut_along(abut_sub(col->model->state->x[p], col->x0[p]), axis) / period);
            col->x0[p] = abut_add(col->x0[p], abut_vec_from(axis, jump, 0, 0));
            if (col->start_boxes && !col->model->vertices && p < col->model->count) {
                col->start_boxes[p].low[axis] += (float)jump;
                col->start_boxes[p].high[axis] += (float)jump;
            }
        }
    }
}

void paths_take(ccd *self, double h)
{
    double low = 0, high = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (self->periodic && abut_scene_periodic(self->scene, axis, &low, &high))
            unwrap(self, axis, high - low);
    for (size_t k = 0; k < self->active.count; k++) {
        ccd_body *body = active_body(self, k);
        const abut_state *root = body->root;
        body->by[VELOCITY] =
            (motion){root->v[body->index], root->rigid ? root->v[root->count + body->index] : abut_zero()};
        body->by[PATH] =
            (motion){abut_sub(root->x[body->index], body->x0),
                     root->rigid ? rotation_of(body, abut_scale(h, body->by[VELOCITY].angular)) : abut_zero()};
        body->x1 = root->x[body->index];
        body->q1 = root->rigid ? root->q[body->index] : body->q0;
        body->changed = body->clamped = false;
        body->first = INFINITY;
    }
}

abut_vec3 path_point(const ccd *self, const collider *col, uint32_t point, double time)
{
    const ccd_body *frame = carrier_of(self, col, point);
    if (time == 0 || time == 1)
        return time == 0 ? col->x0[point] : col->x1[point];
    if (!frame)
        return abut_lerp(col->x0[point], col->x1[point], time);
    const abut_vec3 arm = abut_rotate(abut_quat_from_rotvec(abut_scale(time, frame->by[PATH].angular)),
                                      abut_sub(col->x0[point], frame->x0));
    return abut_add(abut_madd(frame->x0, time, frame->by[PATH].linear), arm);
}

/* How far a point within `reach` of this one may stray from the chord of its arc. */
static double bulge_of(const ccd *self, const collider *col, uint32_t point, double reach)
{
    const ccd_body *frame = carrier_of(self, col, point);
    return frame ? (abut_distance(col->x0[point], frame->x0) + reach) *
                       abut_min(2, abut_square(frame->by[PATH].angular) / 8)
                 : 0;
}

/* Whether any body that drives the point has changed. */
static bool is_affected(const ccd *self, const collider *col, uint32_t point)
{
    const abut_state *state = col->model->state;
    if (!abut_is_mapped(state))
        return self->bodies.at[col->first_body + point].changed;
    bool any = false;
    for (uint32_t t = state->mapping.map.start[point]; t < state->mapping.map.start[point + 1]; t++)
        any |= self->bodies.at[col->first_body + state->mapping.map.index[t]].changed;
    return any;
}

/* Returns whether any path is new. */
static bool refresh_points(const ccd *self, collider *col, bool first)
{
    const abut_state *state = col->model->state;
    bool any = false;
    for (uint32_t p = 0; p < state->count; p++) {
        const bool turned = first ? col->carried && abut_square(carrier_of(self, col, p)->by[PATH].angular) > 0
                                  : is_affected(self, col, p);
        col->changed[p] = col->model->moving && (turned || !is_same(state->x[p], first ? col->x0[p] : col->x1[p]));
        any |= col->changed[p];
        col->x1[p] = state->x[p];
        if (col->swept && (first || col->changed[p]))
            col->swept[p] = abut_box_make(abut_vec_min(col->x0[p], col->x1[p]), abut_vec_max(col->x0[p], col->x1[p]),
                                          bulge_of(self, col, p, 0));
    }
    return any;
}

typedef struct sweep_task {
    const ccd *self;
    const collider *col;
    features *list;
    bool all;
} sweep_task;

/* Returns how many features have changed. On entry, the boxes of solids are those at the end of the step. */
static double sweep_features(void *data, size_t begin, size_t end)
{
    const sweep_task *task = data;
    const collider *col = task->col;
    features *list = task->list;
    double changes = 0;
    for (uint32_t k = (uint32_t)begin; k < end; k++) {
        const uint32_t *points = points_of(list, k);
        bool changed = false;
        for (uint32_t c = 0; c < list->arity; c++)
            changed |= col->changed[points[c]];
        changes += list->changed[k] = changed;
        if (!col->swept) {
            abut_box *box = &list->boxes[k];
            *box = abut_box_join(box, &col->start_boxes[k]);
            const float bulge = (float)(1.01 * bulge_of(task->self, col, points[0], col->reach[k]));
            for (uint32_t axis = 0; axis < 3; axis++) {
                box->low[axis] -= bulge;
                box->high[axis] += bulge;
            }
        } else if (changed || task->all) {
            const abut_box ends = abut_box_join(&col->swept[points[0]], &col->swept[points[list->arity - 1]]);
            list->boxes[k] = abut_box_join(&ends, &col->swept[points[list->arity / 2]]);
        }
    }
    return changes;
}

static void refresh_collider(const ccd *self, collider *col, bool first)
{
    const bool was_fresh = col->fresh;
    col->fresh = (col->model->moving || !col->resting) && refresh_points(self, col, first);
    const bool all = first && (col->fresh || !col->resting);
    col->resting = first ? !col->fresh : col->resting && !col->fresh;
    if (!col->fresh && !all) {
        for (features *list = col->of; list < col->of + 3 && was_fresh; list++) {
            memset(list->changed, 0, list->count);
            list->changes = 0;
        }
        return;
    }
    col->bounds = abut_box_empty();
    if (!col->swept)
        abut_model_bounds(col->model, col->top->boxes);
    for (features *list = col->of; list < col->of + 3; list++) {
        if (list->count == 0)
            continue;
        list->changes =
            (size_t)abut_parallel_sum(list->count, TASK_FEATURES, sweep_features, &(sweep_task){self, col, list, all});
        abut_tree_update(&list->tree, list->boxes, list->count);
        col->bounds = abut_box_join(&col->bounds, &list->tree.bounds);
    }
}

void paths_refresh(ccd *self, bool first)
{
    for (size_t k = 0; k < self->active.count && !first; k++) {
        const ccd_body *body = active_body(self, k);
        if (body->changed && inv_mass_of(body) > 0)
            body->root->x[body->index] = abut_add(body->x0, body->by[PATH].linear);
        if (body->changed && inv_mass_of(body) > 0 && body->root->rigid)
            body->root->q[body->index] = abut_quat_advance(body->q0, body->by[PATH].angular);
    }
    for (size_t k = 0; k < self->pipeline->live.count; k++) {
        collider *col = live_collider(self, k);
        abut_state *state = col->model->state;
        bool affected = false;
        for (size_t i = 0; i < state->root->count && abut_is_mapped(state) && !affected; i++)
            affected = self->bodies.at[col->first_body + i].changed;
        if (affected)
            abut_state_update_mapped(state);
        refresh_collider(self, col, first);
    }
    for (size_t k = 0; k < self->active.count; k++)
        active_body(self, k)->changed = active_body(self, k)->clamped = false;
}
