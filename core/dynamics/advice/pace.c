/* Warns of tunnelling: pairs that are about to collide faster than the alarm distance allows. Swept boxes pick the
 * candidates, and conservative advancement (Mirtich 1996) confirms them. */
#include "dynamics/mechanics.h"

enum { TRIES_PER_CHECK = 50000, TRIES_PER_GJK = 25, MAX_ADVANCES = 8, FEW_ELEMENTS = 256 };

/* Where the alarm distance is near zero, as for grains, a pair may close by this fraction of the smaller size. */
#define SIZE_FRACTION 0.1

/* A motion bound: in this step every point moves by `shift`, give or take `spread`. */
typedef struct motion {
    abut_vec3 shift;
    double spread;
} motion;

typedef struct body {
    const abut_model *model;
    const abut_vec3 *v; /* the velocities of its state; NULL if it is static */
    motion whole;
} body;

typedef struct search {
    abut_scene *scene;
    watch *kind;
    double last_try;
    double wait;      /* steps */
    keyed_list ahead; /* see list_ahead */
} search;

static double farthest(motion bound)
{
    return abut_length(bound.shift) + bound.spread;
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

static body body_of(search *scan, const abut_model *model)
{
    const abut_state *state = model->state;
    body mover = {model, abut_model_is_still(model) ? NULL : state->v};
    if (!mover.v)
        return mover;
    if (abut_is_mapped(state)) {
        abut_vec3 *v = ABUT_SCRATCH_ZEROED(abut_vec3, abut_slots(state));
        abut_state_map_velocity(state, state->root->v, v);
        mover.v = v;
    }
    double apart = 0, spin = 0;
    for (size_t i = 0; i < state->count; i++) {
        apart = abut_max(apart, abut_square(abut_sub(mover.v[i], mover.v[0])));
        spin = state->rigid ? abut_max(spin, abut_square(mover.v[state->count + i])) : 0;
    }
    const double h = scan->scene->dt;
    mover.whole = (motion){abut_scale(h, mover.v[0]), h * (sqrt(apart) + sqrt(spin) * model->typical_size)};
    scan->kind->tries += 2 + (double)state->count;
    return mover;
}

static motion motion_of(const body *mover, uint32_t i, double h)
{
    const abut_model *model = mover->model;
    if (!mover->v)
        return mover->whole;
    const uint32_t first = abut_model_vertex(model, i, 0);
    double spread =
        model->state->rigid ? abut_length(mover->v[model->state->count + first]) * diagonal(&model->boxes[i]) / 2 : 0;
    for (uint32_t k = 1; k < model->arity; k++)
        spread = abut_max(spread, abut_distance(mover->v[abut_model_vertex(model, i, k)], mover->v[first]));
    return (motion){abut_scale(h, mover->v[first]), h * spread};
}

static abut_vec3 velocity_at(const body *mover, uint32_t i, abut_vec3 point)
{
    const abut_state *state = mover->model->state;
    abut_vec3 sum = abut_zero();
    if (!mover->v)
        return sum;
    abut_anchor anchor;
    abut_model_anchor(mover->model, i, point, abut_zero(), &anchor);
    for (uint32_t k = 0; k < anchor.count; k++)
        sum = abut_madd(sum, anchor.weight[k], mover->v[anchor.index[k]]);
    const uint32_t at = anchor.index[0];
    return state->rigid ? abut_add(sum, abut_cross(mover->v[state->count + at], abut_sub(point, state->x[at]))) : sum;
}

/* The fewest steps until two boxes can overlap, if b moves by `by` relative to a. */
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

static double reach_of(const search *scan, const abut_model *a, const abut_model *b)
{
    return ((const abut_method *)scan->scene->pipeline->method->self)->alarm + a->skin + b->skin;
}

static double allowance(const search *scan, const abut_model *a, const abut_model *b)
{
    const double smaller = abut_min(a->typical_size, b->typical_size);
    return abut_max(reach_of(scan, a, b), SIZE_FRACTION * (smaller > 0 ? smaller : a->typical_size + b->typical_size));
}

/* Whether two boxes may collide too fast in this step. If they might soon, the next check is brought forward. */
static bool is_urgent(search *scan, const abut_box *a, const abut_box *b, motion by, double allowed)
{
    scan->kind->tries += 2;
    if (2 * farthest(by) <= allowed)
        return false;
    const double steps = steps_to_meet(a, b, by);
    if (steps > 1 || farthest(by) <= allowed)
        scan->wait = abut_min(scan->wait, abut_max(steps / 2, (allowed / farthest(by) - 1) * QUIET_STEPS / 4));
    return steps <= 1 && farthest(by) > allowed;
}

/* closing_of for a convex element and a half-space. */
static double closing_on_plane(const search *scan, const body *mover, uint32_t i, const abut_model *plane, uint32_t j)
{
    const abut_vec3 origin = abut_model_point(plane, j, 0), down = abut_neg(abut_plane_normal(plane, j));
    const abut_convex convex = abut_convex_make(mover->model, i, origin);
    const abut_vec3 lowest = abut_madd(abut_convex_support(&convex, down), convex.radius, down);
    const double closing = scan->scene->dt * abut_dot(velocity_at(mover, i, abut_add(origin, lowest)), down);
    return -abut_dot(lowest, down) <= closing ? closing : 0;
}

/* How far the elements close in this step, if they hit in it; otherwise 0. */
static double closing_of(search *scan, const body *a, uint32_t i, const body *b, uint32_t j, motion by)
{
    if (a->model->shape->support && b->model->outwards)
        return closing_on_plane(scan, a, i, b->model, j);
    if (!a->model->shape->support || !b->model->shape->support)
        return abut_box_overlaps(&a->model->boxes[i], &b->model->boxes[j]) ? 0 : abut_length(by.shift);
    const abut_vec3 origin = abut_model_point(a->model, i, 0);
    const abut_convex first = abut_convex_make(a->model, i, origin);
    abut_convex second = abut_convex_make(b->model, j, origin);
    abut_vec3 shift = abut_zero();
    double closing = 0, done = 0;
    for (uint32_t advance = 0; advance < MAX_ADVANCES; advance++) {
        abut_separation found;
        scan->kind->tries += TRIES_PER_GJK;
        if (!abut_convex_separate(&first, &second, ABUT_MAX_LENGTH, &found))
            return 0;
        if (advance == 0) {
            shift = abut_scale(scan->scene->dt, abut_sub(velocity_at(b, j, abut_add(origin, found.on_b)),
                                                         velocity_at(a, i, abut_add(origin, found.on_a))));
            closing = -abut_dot(shift, found.normal);
        }
        const double gap = found.distance - first.radius - second.radius, rate = -abut_dot(shift, found.normal);
        if (gap <= 0.01 * closing)
            return closing;
        if (gap > rate * (1 - done)) {
            scan->wait = rate > 0 ? abut_min(scan->wait, gap / rate / 2) : scan->wait;
            return 0;
        }
        done += gap / rate;
        second.offset = abut_madd(second.offset, gap / rate, shift);
        second.inside = abut_madd(second.inside, gap / rate, shift);
    }
    return 0;
}

static void report(search *scan, const abut_model *a, uint32_t i, const abut_model *b, uint32_t j, double closing)
{
    const abut_scene *scene = scan->scene;
    const double alarm = ((const abut_method *)scene->pipeline->method->self)->alarm;
    const bool has_alarm = abut_field(scene->pipeline->method, "alarmDistance", ABUT_REAL) && alarm > 0;
    abut_warn(a->component, NULL,
              "in step %llu, %s (element %u) and %s (element %u) close by %.3g, further than their alarm distance of "
              "%.3g, so they may sink in or pass through; try continuous=\"1\" on the pipeline, or dt=\"%.2g\"%s%s",
              (unsigned long long)scene->stats.steps + 1, abut_path(a->component), i, abut_path(b->component), j,
              closing, reach_of(scan, a, b), 0.5 * scene->dt * allowance(scan, a, b) / closing,
              has_alarm ? abut_format(" or alarmDistance=\"%.2g\"", 1.5 * closing) : "",
              watch_note(scan->kind, cause_of(a, b)));
}

static bool has_budget(const search *scan)
{
    return scan->kind->tries < scan->last_try;
}

static void add_found(void *data, const abut_overlap *overlaps, size_t count)
{
    keyed_list *found = data;
    for (size_t k = 0; k < count; k++)
        ABUT_PUSH(*found, (abut_keyed){overlaps[k].b});
}

static const abut_tree *tree_of(const abut_scene *scene, const abut_model *solids)
{
    adviser *advice = &scene->mechanics->adviser;
    if (advice->trees.count <= solids->index)
        ABUT_RESIZE(advice->trees, (size_t)solids->index + 1);
    still_tree *kept = &advice->trees.at[solids->index];
    if (kept->revision != scene->pipeline->revision || kept->still != solids->state->root->still)
        abut_tree_update(&kept->tree, solids->boxes, solids->count);
    kept->revision = scene->pipeline->revision;
    kept->still = solids->state->root->still;
    return &kept->tree;
}

/* For a large obstacle, lists in order the elements that a box may reach soon enough to bring the next check forward.
 * False for any other model. */
static bool list_ahead(search *scan, const abut_model *model, abut_box box, motion moved)
{
    const pipeline *stages = scan->scene->pipeline;
    if (model->count <= FEW_ELEMENTS || !abut_model_is_still(model) ||
        (model->shape->mesh && !stages->prepared[model->index]))
        return false;
    const double steps = 2 * scan->wait + 1;
    const abut_vec3 shift = abut_scale(steps, moved.shift);
    bounds_sweep(&box, &(abut_travel){{(float)shift.x, (float)shift.y, (float)shift.z}, (float)(steps * moved.spread)},
                 1);
    scan->ahead.count = 0;
    if (model->shape->mesh)
        narrow_phase(stages)->query(stages->narrow->self, model, &box, 0, add_found, &scan->ahead);
    else
        abut_tree_query(tree_of(scan->scene, model), &box, 0, add_found, &scan->ahead);
    abut_sort(scan->ahead.at, scan->ahead.count);
    scan->kind->tries += (double)scan->ahead.count;
    return true;
}

/* Of two elements that close too fast, one moves by over half the allowance. Tests those of a against all of b. */
static void search_elements(search *scan, const body *a, const body *b, double allowed)
{
    const abut_model *one = a->model, *other = b->model;
    const double h = scan->scene->dt;
    for (uint32_t i = 0; i < one->count && has_budget(scan); i++) {
        const motion moved = motion_of(a, i, h);
        scan->kind->tries++;
        if (2 * farthest(moved) <= allowed ||
            !is_urgent(scan, &one->boxes[i], &other->bounds, relative(moved, b->whole), allowed))
            continue;
        const bool listed = list_ahead(scan, other, one->boxes[i], moved);
        for (size_t k = 0; k < (listed ? scan->ahead.count : other->count) && has_budget(scan); k++) {
            const uint32_t j = (uint32_t)(listed ? scan->ahead.at[k].key : k);
            const motion by = relative(moved, motion_of(b, j, h));
            if (!is_urgent(scan, &one->boxes[i], &other->boxes[j], by, allowed) ||
                abut_pair_is_excluded(one, i, other, j))
                continue;
            const double closing = closing_of(scan, a, i, b, j, by);
            if (closing > allowed) {
                report(scan, one, i, other, j, closing);
                return;
            }
        }
    }
}

uint64_t pace_check(abut_scene *scene)
{
    const model_list *models = &scene->pipeline->active;
    const size_t mark = abut_scratch_mark();
    search scan = {scene, &scene->mechanics->adviser.pace, .wait = QUIET_STEPS};
    body *bodies = ABUT_SCRATCH(body, models->count);
    for (size_t m = 0; m < models->count; m++)
        bodies[m] = body_of(&scan, models->at[m]);
    scan.last_try = scan.kind->tries + TRIES_PER_CHECK + 4 * (double)scene->mechanics->slots;
    for (const body *a = bodies; a < bodies + models->count; a++) {
        if (4 * farthest(a->whole) <= ((const abut_method *)scene->pipeline->method->self)->alarm)
            continue;
        for (const body *b = bodies; b < bodies + models->count && has_budget(&scan); b++) {
            const double allowed = allowance(&scan, a->model, b->model);
            scan.kind->tries++;
            if (4 * farthest(a->whole) > allowed && abut_models_collide(a->model, b->model) &&
                watch_wants(scan.kind, cause_of(a->model, b->model)) &&
                is_urgent(&scan, &a->model->bounds, &b->model->bounds, relative(a->whole, b->whole), allowed))
                search_elements(&scan, a, b, allowed);
        }
    }
    abut_free(scan.ahead.at);
    abut_scratch_release(mark);
    return (uint64_t)abut_max(1, scan.wait);
}
