/* Where everything goes in the step, and the boxes around that. */
#include "guard.h"

#include <string.h>

enum { TASK_FEATURES = 4096 };

static bool is_same(abut_vec3 a, abut_vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

void paths_begin(guard *self)
{
    for (mover *own = self->movers.at; own < self->movers.at + self->movers.count; own++) {
        own->x0 = own->root->x[own->index];
        own->q0 = own->root->rigid ? own->root->q[own->index] : abut_quat_identity();
    }
    for (party *own = self->parties.at; own < self->parties.at + self->parties.count; own++) {
        const abut_state *state = own->model->state;
        if (!own->model->moving)
            continue;
        own->resting &= memcmp(own->x0, state->x, state->count * sizeof *state->x) ==
                        0; /* NOLINT(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
        memcpy(own->x0, state->x, state->count * sizeof *state->x);
        if (own->q0)
            memcpy(own->q0, state->q, state->count * sizeof *state->q);
        if (own->start_boxes)
            abut_model_bounds(own->model, own->start_boxes);
    }
}

/* The orientations tell a turn only up to whole ones. The spin tells how many. */
static abut_vec3 turn_of(const mover *own, abut_vec3 expected)
{
    const abut_quat q = own->root->q[own->index];
    if (q.w == own->q0.w && is_same(abut_vec(q.x, q.y, q.z), abut_vec(own->q0.x, own->q0.y, own->q0.z)) &&
        abut_length(expected) < ABUT_PI)
        return abut_zero();
    const abut_vec3 least = abut_quat_to_rotvec(abut_quat_mul(q, abut_quat_inverse(own->q0)));
    const abut_vec3 axis = abut_length(least) > 1e-6 ? abut_unit(least) : abut_unit(expected);
    return abut_madd(least, 2 * ABUT_PI * round((abut_dot(expected, axis) - abut_dot(least, axis)) / (2 * ABUT_PI)),
                     axis);
}

/* A grain that has left by a periodic side started beyond the other. */
static void unwrap(guard *self, uint32_t axis, double period)
{
    for (mover *own = self->movers.at; own < self->movers.at + self->movers.count; own++)
        own->x0 = abut_add(
            own->x0,
            abut_vec_from(axis, period * round(abut_along(abut_sub(own->root->x[own->index], own->x0), axis) / period),
                          0, 0));
    for (party *own = self->parties.at; own < self->parties.at + self->parties.count; own++)
        for (uint32_t p = 0; p < own->model->state->count; p++) {
            const double jump =
                period * round(abut_along(abut_sub(own->model->state->x[p], own->x0[p]), axis) / period);
            own->x0[p] = abut_add(own->x0[p], abut_vec_from(axis, jump, 0, 0));
            if (own->start_boxes && !own->model->vertices && p < own->model->count) {
                own->start_boxes[p].low[axis] += (float)jump;
                own->start_boxes[p].high[axis] += (float)jump;
            }
        }
}

void paths_take(guard *self, double h)
{
    double low = 0, high = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (self->periodic && abut_scene_periodic(self->scene, axis, &low, &high))
            unwrap(self, axis, high - low);
    for (mover *own = self->movers.at; own < self->movers.at + self->movers.count; own++) {
        const abut_state *root = own->root;
        own->by[VELOCITY] =
            (motion){root->v[own->index], root->rigid ? root->v[root->count + own->index] : abut_zero()};
        own->by[PATH] = (motion){abut_sub(root->x[own->index], own->x0),
                                 root->rigid ? turn_of(own, abut_scale(h, own->by[VELOCITY].angular)) : abut_zero()};
        own->x1 = root->x[own->index];
        own->q1 = root->rigid ? root->q[own->index] : own->q0;
        own->changed = own->turned_back = false;
        own->first = INFINITY;
    }
}

abut_vec3 path_point(const guard *self, const party *own, uint32_t point, double time)
{
    const mover *frame = carrier_of(self, own, point);
    if (time == 0 || time == 1)
        return time == 0 ? own->x0[point] : own->x1[point];
    if (!frame)
        return abut_lerp(own->x0[point], own->x1[point], time);
    const abut_vec3 arm = abut_rotate(abut_quat_from_rotvec(abut_scale(time, frame->by[PATH].angular)),
                                      abut_sub(own->x0[point], frame->x0));
    return abut_add(abut_madd(frame->x0, time, frame->by[PATH].linear), arm);
}

/* How far a point within `reach` of this one may stray from the chord of its arc. */
static double bulge_of(const guard *self, const party *own, uint32_t point, double reach)
{
    const mover *frame = carrier_of(self, own, point);
    return frame ? (abut_distance(own->x0[point], frame->x0) + reach) *
                       abut_min(2, abut_square(frame->by[PATH].angular) / 8)
                 : 0;
}

/* The zone that holds all the movers of a point. */
static uint32_t zone_of(const guard *self, const party *own, uint32_t point)
{
    const abut_state *state = own->model->state;
    const bool mapped = abut_is_mapped(state);
    uint32_t zone = ABUT_NONE;
    for (uint32_t t = mapped ? state->mapping.map.start[point] : 0;
         t < (mapped ? state->mapping.map.start[point + 1] : 1); t++) {
        const uint32_t at = own->first_mover + (mapped ? state->mapping.map.index[t] : point);
        if (!self->zoned[at] || (zone != ABUT_NONE && zone != abut_sets_find(self->zones, at)))
            return ABUT_NONE;
        zone = abut_sets_find(self->zones, at);
    }
    return zone;
}

/* Whether a mover of the point has changed. */
static bool is_stirred(const guard *self, const party *own, uint32_t point)
{
    const abut_state *state = own->model->state;
    if (!abut_is_mapped(state))
        return self->movers.at[own->first_mover + point].changed;
    bool any = false;
    for (uint32_t t = state->mapping.map.start[point]; t < state->mapping.map.start[point + 1]; t++)
        any |= self->movers.at[own->first_mover + state->mapping.map.index[t]].changed;
    return any;
}

/* Returns whether any path is new. */
static bool refresh_points(const guard *self, party *own, bool first)
{
    const abut_state *state = own->model->state;
    bool any = false;
    for (uint32_t p = 0; p < state->count; p++) {
        const bool turned = first ? own->carried && abut_square(carrier_of(self, own, p)->by[PATH].angular) > 0
                                  : is_stirred(self, own, p);
        own->changed[p] = own->model->moving && (turned || !is_same(state->x[p], first ? own->x0[p] : own->x1[p]));
        any |= own->changed[p];
        own->x1[p] = state->x[p];
        own->zones[p] = self->zones ? zone_of(self, own, p) : ABUT_NONE;
        if (own->trails && (first || own->changed[p]))
            own->trails[p] = abut_box_make(abut_vec_min(own->x0[p], own->x1[p]), abut_vec_max(own->x0[p], own->x1[p]),
                                           bulge_of(self, own, p, 0));
    }
    return any;
}

typedef struct sweeping {
    const guard *self;
    const party *own;
    features *list;
    bool all;
} sweeping;

/* Returns how many have changed. The boxes of solids hold their ends at first. */
static double sweep_features(void *data, size_t begin, size_t end)
{
    const sweeping *work = data;
    const party *own = work->own;
    features *list = work->list;
    double changes = 0;
    for (uint32_t k = (uint32_t)begin; k < end; k++) {
        const uint32_t *points = points_of(list, k);
        bool changed = false;
        for (uint32_t c = 0; c < list->arity; c++)
            changed |= own->changed[points[c]];
        changes += list->changed[k] = changed;
        if (!own->trails) {
            abut_box *box = &list->boxes[k];
            *box = abut_box_join(box, &own->start_boxes[k]);
            const float bulge = (float)(1.01 * bulge_of(work->self, own, points[0], own->reach[k]));
            for (uint32_t axis = 0; axis < 3; axis++) {
                box->low[axis] -= bulge;
                box->high[axis] += bulge;
            }
        } else if (changed || work->all) {
            const abut_box ends = abut_box_join(&own->trails[points[0]], &own->trails[points[list->arity - 1]]);
            list->boxes[k] = abut_box_join(&ends, &own->trails[points[list->arity / 2]]);
        }
    }
    return changes;
}

static void refresh_party(const guard *self, party *own, bool first)
{
    const bool was_fresh = own->fresh;
    own->fresh = (own->model->moving || !own->resting || self->zones) && refresh_points(self, own, first);
    const bool all = first && (own->fresh || !own->resting);
    own->resting = first ? !own->fresh : own->resting && !own->fresh;
    if (!own->fresh && !all) {
        for (features *list = own->of; list < own->of + 3 && was_fresh; list++) {
            memset(list->changed, 0, list->count);
            list->changes = 0;
        }
        return;
    }
    own->bounds = abut_box_empty();
    if (!own->trails)
        abut_model_bounds(own->model, own->top->boxes);
    for (features *list = own->of; list < own->of + 3; list++) {
        if (list->count == 0)
            continue;
        list->changes =
            (size_t)abut_parallel_sum(list->count, TASK_FEATURES, sweep_features, &(sweeping){self, own, list, all});
        abut_tree_update(&list->tree, list->boxes, list->count);
        own->bounds = abut_box_join(&own->bounds, &list->tree.bounds);
    }
}

void paths_refresh(guard *self, bool first)
{
    for (const mover *own = self->movers.at; own < self->movers.at + self->movers.count && !first; own++) {
        if (own->changed && weight_of(own) > 0)
            own->root->x[own->index] = abut_add(own->x0, own->by[PATH].linear);
        if (own->changed && weight_of(own) > 0 && own->root->rigid)
            own->root->q[own->index] = abut_quat_advance(own->q0, own->by[PATH].angular);
    }
    for (size_t k = 0; k < self->parties.count; k++) {
        party *own = &self->parties.at[k];
        abut_state *state = own->model->state;
        bool stirred = false;
        for (size_t i = 0; i < state->root->count && abut_is_mapped(state) && !stirred; i++)
            stirred = self->movers.at[own->first_mover + i].changed;
        if (stirred)
            abut_state_update_mapped(state);
        refresh_party(self, own, first);
        self->bounds[k] = own->bounds;
    }
    for (mover *own = self->movers.at; own < self->movers.at + self->movers.count; own++)
        own->changed = own->turned_back = false;
}
