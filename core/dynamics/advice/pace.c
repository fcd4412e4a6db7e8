/* Finds pairs that are about to hit each other faster than the alarm distance allows. Boxes that are swept by their
 * velocities pick the candidates, and conservative advancement (Mirtich 1996) confirms them. */
#include "dynamics/mechanics.h"

#include <abut/convex.h>

enum { TRIES_FOR_A_LOOK = 50000, TRIES_FOR_A_SEPARATION = 25, MAX_ADVANCES = 8 };

/* Where the alarm distance is next to nothing, as for grains, a pair may close by this part of the smaller's size. */
#define PART_OF_SIZE 0.1

/* Every point of something moves in this step by `shift`, give or take `spread`. */
typedef struct motion {
    abut_vec3 shift;
    double spread;
} motion;

typedef struct body {
    const abut_model *model;
    const abut_vec3 *v; /* the slots of its state; NULL if it stays */
    motion whole;
} body;

typedef struct search {
    abut_scene *scene;
    watch *kind;
    double last_try;
    double wait; /* steps */
} search;

static double farthest(motion own)
{
    return abut_length(own.shift) + own.spread;
}

static motion relative(motion a, motion b)
{
    return (motion){abut_sub(b.shift, a.shift), a.spread + b.spread};
}

static double diagonal(const abut_box *box)
{
    return abut_length(abut_vec((double)(box->high[0] - box->low[0]), (double)(box->high[1] - box->low[1]),
                                (double)(box->high[2] - box->low[2])));
}

static body body_of(search *work, const abut_model *model)
{
    const abut_state *state = model->state;
    body made = {model, model->moving ? state->v : NULL};
    if (!made.v)
        return made;
    if (abut_is_mapped(state)) {
        abut_vec3 *v = ABUT_SCRATCH_ZEROED(abut_vec3, abut_slots(state));
        abut_state_map_velocity(state, state->root->v, v);
        made.v = v;
    }
    double apart = 0, spin = 0;
    for (size_t i = 0; i < state->count; i++) {
        apart = abut_max(apart, abut_square(abut_sub(made.v[i], made.v[0])));
        spin = state->rigid ? abut_max(spin, abut_square(made.v[state->count + i])) : 0;
    }
    const double h = work->scene->dt;
    made.whole = (motion){abut_scale(h, made.v[0]), h * (sqrt(apart) + sqrt(spin) * model->typical_size)};
    work->kind->tries += 2 + (double)state->count;
    return made;
}

static motion motion_of(const body *own, uint32_t i, double h)
{
    const abut_model *model = own->model;
    if (!own->v)
        return own->whole;
    const uint32_t first = abut_model_vertex(model, i, 0);
    double spread =
        model->state->rigid ? abut_length(own->v[model->state->count + first]) * diagonal(&model->boxes[i]) / 2 : 0;
    for (uint32_t k = 1; k < model->arity; k++)
        spread = abut_max(spread, abut_distance(own->v[abut_model_vertex(model, i, k)], own->v[first]));
    return (motion){abut_scale(h, own->v[first]), h * spread};
}

static abut_vec3 velocity_at(const body *own, uint32_t i, abut_vec3 point)
{
    const abut_state *state = own->model->state;
    abut_vec3 sum = abut_zero();
    if (!own->v)
        return sum;
    abut_anchor anchor;
    abut_model_anchor(own->model, i, point, abut_zero(), &anchor);
    for (uint32_t k = 0; k < anchor.count; k++)
        sum = abut_madd(sum, anchor.weight[k], own->v[anchor.index[k]]);
    const uint32_t at = anchor.index[0];
    return state->rigid ? abut_add(sum, abut_cross(own->v[state->count + at], abut_sub(point, state->x[at]))) : sum;
}

/* The fewest steps until two boxes can overlap, if b moves so against a. */
static double steps_to_meet(const abut_box *a, const abut_box *b, motion by)
{
    const double shift[3] = {by.shift.x, by.shift.y, by.shift.z};
    double steps = 0;
    for (uint32_t k = 0; k < 3; k++) {
        const double above = (double)(b->low[k] - a->high[k]), gap = abut_max(above, (double)(a->low[k] - b->high[k]));
        const double closing = by.spread + (above > 0 ? -shift[k] : shift[k]);
        if (gap > 0)
            steps = abut_max(steps, closing > 0 ? gap / closing : HUGE_VAL);
    }
    return steps;
}

static double reach_of(const search *work, const abut_model *a, const abut_model *b)
{
    return ((const abut_method *)work->scene->pipeline->method->self)->alarm + a->skin + b->skin;
}

static double allowance(const search *work, const abut_model *a, const abut_model *b)
{
    const double smaller = abut_min(a->typical_size, b->typical_size);
    return abut_max(reach_of(work, a, b), PART_OF_SIZE * (smaller > 0 ? smaller : a->typical_size + b->typical_size));
}

/* Whether they may hit too fast in this step. If they might soon, the next look is brought forward. */
static bool is_urgent(search *work, const abut_box *a, const abut_box *b, motion by, double allowed)
{
    work->kind->tries += 2;
    if (2 * farthest(by) <= allowed)
        return false;
    const double steps = steps_to_meet(a, b, by);
    if (steps > 1 || farthest(by) <= allowed)
        work->wait = abut_min(work->wait, abut_max(steps / 2, (allowed / farthest(by) - 1) * QUIET_STEPS / 4));
    return steps <= 1 && farthest(by) > allowed;
}

/* The same as the next, for a half-space. */
static double closing_on_plane(const search *work, const body *own, uint32_t i, const abut_model *plane, uint32_t j)
{
    const abut_vec3 origin = abut_model_point(plane, j, 0), down = abut_neg(plane->outwards[j]);
    const abut_convex convex = abut_convex_make(own->model, i, origin);
    const abut_vec3 lowest = abut_madd(abut_convex_support(&convex, down), convex.radius, down);
    const double closing = work->scene->dt * abut_dot(velocity_at(own, i, abut_add(origin, lowest)), down);
    return -abut_dot(lowest, down) <= closing ? closing : 0;
}

/* How far the elements close in this step, if they hit in it; otherwise 0. */
static double closing_of(search *work, const body *a, uint32_t i, const body *b, uint32_t j, motion by)
{
    if (a->model->shape->support && b->model->outwards)
        return closing_on_plane(work, a, i, b->model, j);
    if (!a->model->shape->support || !b->model->shape->support)
        return abut_box_overlaps(&a->model->boxes[i], &b->model->boxes[j]) ? 0 : abut_length(by.shift);
    const abut_vec3 origin = abut_model_point(a->model, i, 0);
    const abut_convex first = abut_convex_make(a->model, i, origin);
    abut_convex second = abut_convex_make(b->model, j, origin);
    abut_vec3 shift = abut_zero();
    double closing = 0, done = 0;
    for (uint32_t advance = 0; advance < MAX_ADVANCES; advance++) {
        abut_separation found;
        work->kind->tries += TRIES_FOR_A_SEPARATION;
        if (!abut_convex_separate(&first, &second, ABUT_MAX_LENGTH, &found))
            return 0;
        if (advance == 0) {
            shift = abut_scale(work->scene->dt, abut_sub(velocity_at(b, j, abut_add(origin, found.on_b)),
                                                         velocity_at(a, i, abut_add(origin, found.on_a))));
            closing = -abut_dot(shift, found.normal);
        }
        const double gap = found.distance - first.radius - second.radius, rate = -abut_dot(shift, found.normal);
        if (gap <= 0.01 * closing)
            return closing;
        if (gap > rate * (1 - done)) {
            work->wait = rate > 0 ? abut_min(work->wait, gap / rate / 2) : work->wait;
            return 0;
        }
        done += gap / rate;
        second.offset = abut_madd(second.offset, gap / rate, shift);
        second.inside = abut_madd(second.inside, gap / rate, shift);
    }
    return 0;
}

static void report(search *work, const abut_model *a, uint32_t i, const abut_model *b, uint32_t j, double closing)
{
    const abut_scene *scene = work->scene;
    const double alarm = ((const abut_method *)scene->pipeline->method->self)->alarm;
    const bool has_alarm = abut_field(scene->pipeline->method, "alarmDistance", ABUT_REAL) && alarm > 0;
    abut_warn(a->component, NULL,
              "in step %llu, %s (element %u) and %s (element %u) close by %.3g, further than their alarm distance of "
              "%.3g, so they may sink in or pass through; try continuous=\"1\" on the pipeline, or dt=\"%.2g\"%s%s",
              (unsigned long long)scene->stats.steps + 1, abut_path(a->component), i, abut_path(b->component), j,
              closing, reach_of(work, a, b), 0.5 * scene->dt * allowance(work, a, b) / closing,
              has_alarm ? abut_format(" or alarmDistance=\"%.2g\"", 1.5 * closing) : "",
              watch_note(work->kind, cause_of(a, b)));
}

static bool has_time(const search *work)
{
    return work->kind->tries < work->last_try;
}

/* Of two elements that close too fast, one moves by over half the allowance. Those of a are tried against all of b. */
static void search_elements(search *work, const body *a, const body *b, double allowed)
{
    const abut_model *one = a->model, *other = b->model;
    const double h = work->scene->dt;
    for (uint32_t i = 0; i < one->count && has_time(work); i++) {
        const motion own = motion_of(a, i, h);
        work->kind->tries++;
        if (2 * farthest(own) <= allowed ||
            !is_urgent(work, &one->boxes[i], &other->bounds, relative(own, b->whole), allowed))
            continue;
        for (uint32_t j = 0; j < other->count && has_time(work); j++) {
            const motion by = relative(own, motion_of(b, j, h));
            if (!is_urgent(work, &one->boxes[i], &other->boxes[j], by, allowed) ||
                abut_pair_is_excluded(one, i, other, j))
                continue;
            const double closing = closing_of(work, a, i, b, j, by);
            if (closing > allowed) {
                report(work, one, i, other, j, closing);
                return;
            }
        }
    }
}

uint64_t pace_look(abut_scene *scene)
{
    const model_list *models = &scene->pipeline->active;
    const size_t mark = abut_scratch_mark();
    search work = {scene, &scene->mechanics->adviser.pace, .wait = QUIET_STEPS};
    body *bodies = ABUT_SCRATCH(body, models->count);
    for (size_t m = 0; m < models->count; m++)
        bodies[m] = body_of(&work, models->at[m]);
    work.last_try = work.kind->tries + TRIES_FOR_A_LOOK + 4 * (double)scene->mechanics->slots;
    for (const body *a = bodies; a < bodies + models->count; a++) {
        if (4 * farthest(a->whole) <= ((const abut_method *)scene->pipeline->method->self)->alarm)
            continue;
        for (const body *b = bodies; b < bodies + models->count && has_time(&work); b++) {
            const double allowed = allowance(&work, a->model, b->model);
            work.kind->tries++;
            if (4 * farthest(a->whole) > allowed && abut_models_collide(a->model, b->model) &&
                watch_wants(work.kind, cause_of(a->model, b->model)) &&
                is_urgent(&work, &a->model->bounds, &b->model->bounds, relative(a->whole, b->whole), allowed))
                search_elements(&work, a, b, allowed);
        }
    }
    abut_scratch_release(mark);
    return (uint64_t)abut_max(1, work.wait);
}
