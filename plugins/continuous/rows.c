/* Impacts as constraints, solved by Gauss-Seidel: first on the paths, and at the end on the velocities. */
#include "ccd.h"

/* Where the mass ratio exceeds HIGH_MASS_RATIO, accelerated sweeps follow, up to a budget of visits to rows. */
enum { MAX_SWEEPS = 40, MAX_NNCG_SWEEPS = 20000, NNCG_VISITS = 200000 };
#define HIGH_MASS_RATIO 10.0

/* Convergence tolerances, as fractions of a row's slack and of the greatest closing speed. */
#define SETTLED_PATH 0.02
#define SETTLED_VELOCITY 1e-9

static abut_mat3 inverse_inertia_at(const ccd_body *frame, abut_quat rotation)
{
    const abut_state *root = frame->root;
    return abut_mat_inverse(root->solver.true_inertia && root->inertia
                                ? abut_mat_rotated(abut_mat_rotation(rotation), root->inertia[frame->index])
                                : abut_state_inertia(root, frame->index));
}

/* Takes the inertia at the time of impact, as the lever arm is taken. A slender body would otherwise twist falsely. */
static uint32_t add_attitude(ccd *self, const ccd_body *frame, double time)
{
    if (!frame->root->rigid || inv_mass_of(frame) == 0)
        return ABUT_NONE;
    const abut_quat rotation = abut_quat_advance(frame->q0, abut_scale(time, frame->by[PATH].angular));
    ABUT_PUSH(self->attitudes, (attitude){rotation, inverse_inertia_at(frame, rotation)});
    return (uint32_t)self->attitudes.count - 1;
}

static void add_terms(ccd *self, const impact *hit, uint32_t side)
{
    const abut_anchor *anchor = &hit->anchors[side];
    const model_pair *pair = &self->pairs.at[hit->pair];
    const size_t mark = abut_scratch_mark();
    abut_term *terms = ABUT_SCRATCH(abut_term, abut_anchor_width(anchor) + anchor->count);
    const size_t count = abut_anchor_terms(anchor, terms);
    for (size_t k = 0; k < count; k++) {
        const uint32_t index = (side ? pair->b : pair->a)->first_body + terms[k].index;
        const ccd_body *at = &self->bodies.at[index];
        paths_activate(self, index);
        const double weight = side ? terms[k].weight : -terms[k].weight;
        const abut_vec3 arm =
            at->root->rigid ? abut_sub(hit->point, abut_madd(at->x0, hit->time, at->by[PATH].linear)) : abut_zero();
        ABUT_PUSH(self->terms,
                  (term){index, weight, abut_scale(weight, arm), anchor->state->mapping.one_way ? 0 : inv_mass_of(at),
                         side, add_attitude(self, at, hit->time)});
    }
    abut_scratch_release(mark);
}

/* The displacement or velocity of b relative to a, at the impact. */
static abut_vec3 rate_of(const ccd *self, const impact_row *row, motion_kind kind, bool rotating)
{
    abut_vec3 sum = abut_zero();
    for (const term *at = self->terms.at + row->first; at < self->terms.at + row->first + row->count; at++) {
        const motion *by = &self->bodies.at[at->body].by[kind];
        sum = abut_madd(rotating ? abut_add(sum, abut_cross(by->angular, at->arm)) : sum, at->weight, by->linear);
    }
    return sum;
}

/* The change of motion that an impulse gives one term's body. */
static motion motion_from(const ccd *self, const term *at, abut_vec3 impulse, bool rotating)
{
    const ccd_body *body = &self->bodies.at[at->body];
    const abut_state *root = body->root;
    motion delta = {abut_state_project(root, body->index, abut_scale(at->weight * at->inverse_mass, impulse))};
    if (root->rigid && rotating && at->inverse_mass > 0) {
        const size_t slot = root->count + body->index;
        delta.angular = abut_state_project(root, slot,
                                           abut_apply(self->attitudes.at[at->attitude].inverse_inertia,
                                                      abut_state_project(root, slot, abut_cross(at->arm, impulse))));
    }
    return root->planar ? (motion){{delta.linear.x, delta.linear.y, 0}, {0, 0, delta.angular.z}} : delta;
}

static double inv_mass_along(const ccd *self, const impact_row *row, abut_vec3 direction, bool rotating)
{
    double sum = 0;
    for (const term *at = self->terms.at + row->first; at < self->terms.at + row->first + row->count; at++) {
        const motion delta = motion_from(self, at, direction, rotating);
        sum += abut_dot(direction, abut_madd(abut_cross(delta.angular, at->arm), at->weight, delta.linear));
    }
    return sum;
}

static void push(ccd *self, const impact_row *row, motion_kind kind, abut_vec3 impulse, bool rotating)
{
    for (const term *at = self->terms.at + row->first; at < self->terms.at + row->first + row->count; at++) {
        ccd_body *moved = &self->bodies.at[at->body];
        const motion delta = motion_from(self, at, impulse, rotating);
        moved->by[kind] =
            (motion){abut_add(moved->by[kind].linear, delta.linear), abut_add(moved->by[kind].angular, delta.angular)};
        moved->changed |= abut_square(delta.linear) + abut_square(delta.angular) > 0;
    }
}

/* An impact that comes a body's length after an earlier one of that body may never happen. */
static bool is_late(const ccd *self, const impact_row *row)
{
    const model_pair *pair = &self->pairs.at[row->at.pair];
    const double speed = abut_length(rate_of(self, row, PATH, true));
    for (const term *at = self->terms.at + row->first; at < self->terms.at + row->first + row->count; at++)
        if (at->inverse_mass > 0 &&
            (row->at.time - self->bodies.at[at->body].first) * speed > 0.5 * (at->side ? pair->b : pair->a)->size)
            return true;
    return false;
}

/* A large rotation cannot be linearized. So a free frame that is not a ball stops rotating at the time of impact. */
static void clamp_rotation(ccd *self, const impact_row *row)
{
    for (const term *at = self->terms.at + row->first; at < self->terms.at + row->first + row->count; at++) {
        ccd_body *frame = &self->bodies.at[at->body];
        const abut_vec3 rotation = frame->by[PATH].angular,
                        kept = abut_state_project(frame->root,
                                                  frame->root->rigid ? frame->root->count + frame->index : frame->index,
                                                  rotation);
        const model_pair *pair = &self->pairs.at[row->at.pair];
        const collider *col = at->side ? pair->b : pair->a;
        const bool round = col->reach && !abut_is_mapped(col->model->state) && abut_model_is_ball(col->model, 0);
        if (at->inverse_mass == 0 || round || frame->clamped || (1 - row->at.time) * abut_length(kept) <= SMALL_ANGLE)
            continue;
        frame->by[PATH].angular = abut_madd(rotation, -(1 - abut_min(frame->first, row->at.time)), kept);
        frame->changed = frame->clamped = true;
    }
}

static bool is_clamped(const ccd *self, const impact_row *row)
{
    bool any = false;
    for (const term *at = self->terms.at + row->first; at < self->terms.at + row->first + row->count; at++)
        any |= self->bodies.at[at->body].clamped;
    return any;
}

void rows_add(ccd *self)
{
    const size_t first = self->rows.count;
    for (const impact *hit = self->impacts.at; hit < self->impacts.at + self->impacts.count; hit++) {
        impact_row row = {*hit, (uint32_t)self->terms.count};
        add_terms(self, hit, 0);
        add_terms(self, hit, 1);
        row.count = (uint32_t)self->terms.count - row.first;
        for (const term *at = self->terms.at + row.first; at < self->terms.at + self->terms.count; at++)
            self->bodies.at[at->body].first = abut_min(self->bodies.at[at->body].first, hit->time);
        ABUT_PUSH(self->rows, row);
    }
    size_t kept = first;
    for (size_t k = first; k < self->rows.count; k++)
        if (!is_late(self, &self->rows.at[k]))
            self->rows.at[kept++] = self->rows.at[k];
    self->rows.count = kept;
    self->rows.at[first].leads = true;
}

/* The motion up to the time of impact stands, and the rest of the path must make up the missing gap. */
static void prepare_paths(ccd *self, size_t first)
{
    for (impact_row *row = self->rows.at + first; row < self->rows.at + self->rows.count; row++)
        row->target = row->at.deficit + row->at.time * abut_dot(rate_of(self, row, PATH, true), row->at.normal);
    for (const impact_row *row = self->rows.at + first; row < self->rows.at + self->rows.count; row++)
        clamp_rotation(self, row);
    for (impact_row *row = self->rows.at; row < self->rows.at + self->rows.count; row++) {
        row->struck |= is_clamped(self, row);
        row->stale |= row < self->rows.at + first && is_clamped(self, row);
    }
    for (impact_row *row = self->rows.at + first; row < self->rows.at + self->rows.count; row++) {
        const double inv_mass = inv_mass_along(self, row, row->at.normal, true),
                     deficit = row->target - abut_dot(rate_of(self, row, PATH, true), row->at.normal);
        const double sliding = inv_mass_along(self, row, row->at.normal, false);
        row->rotates = true;
        for (const term *at = self->terms.at + row->first; at < self->terms.at + row->first + row->count && sliding > 0;
             at++)
            row->rotates &=
                deficit * abut_length(motion_from(self, at, row->at.normal, true).angular) <= SMALL_ANGLE * inv_mass;
        row->inv_mass = row->rotates ? inv_mass : sliding;
    }
}

/* Returns how much the impulse has changed. */
static double add_impulse(ccd *self, impact_row *row, motion_kind kind, double change)
{
    change = abut_max(-row->impulse, change);
    row->impulse += change;
    if (change != 0)
        push(self, row, kind, abut_scale(change, row->at.normal), row->rotates);
    return change;
}

static void solve_friction(ccd *self, impact_row *row)
{
    const model_pair *pair = &self->pairs.at[row->at.pair];
    const double limit = pair->friction * row->impulse;
    if (row->stale || (limit == 0 && abut_square(row->tangent) == 0))
        return;
    const abut_vec3 slip = abut_add(
        abut_across(rate_of(self, row, VELOCITY, true), row->at.normal),
        abut_surface_slip(pair->a->model, row->at.elements[0], pair->b->model, row->at.elements[1], row->at.normal));
    const double inv_mass = inv_mass_along(self, row, abut_unit(slip), true);
    abut_vec3 tangent = inv_mass > 0 ? abut_madd(row->tangent, -1 / inv_mass, slip) : row->tangent;
    tangent = abut_scale(abut_coulomb_scale(abut_square(tangent), limit), tangent);
    push(self, row, VELOCITY, abut_sub(tangent, row->tangent), true);
    row->tangent = tangent;
}

typedef struct solve_task {
    ccd *self;
    impact_row *begin, *end;
    motion_kind kind;
    double fastest; /* m/s: the greatest closing speed */
} solve_task;

/* One Gauss-Seidel sweep. Returns whether it has converged. `changes`, unless NULL, gets each impulse's change. */
static bool sweep(const solve_task *task, double rigour, double *changes)
{
    bool settled = true;
    for (impact_row *row = task->begin; row < task->end; row++) {
        if (row->stale || !(row->inv_mass > 0))
            continue;
        const double deficit = row->target - abut_dot(rate_of(task->self, row, task->kind, true), row->at.normal);
        const double change = add_impulse(task->self, row, task->kind, deficit / row->inv_mass);
        settled &= fabs(change) * row->inv_mass * rigour <=
                   (task->kind == PATH ? SETTLED_PATH * row->at.slack : SETTLED_VELOCITY * task->fastest);
        if (task->kind == VELOCITY)
            solve_friction(task->self, row);
        if (changes)
            changes[row - task->begin] = change;
    }
    return settled;
}

/* The greatest ratio of two masses that meet. */
static double mass_ratio(const solve_task *task)
{
    double ratio = 1;
    for (const impact_row *row = task->begin; row < task->end; row++) {
        double min = HUGE_VAL, max = 0;
        for (const term *at = task->self->terms.at + row->first; at < task->self->terms.at + row->first + row->count;
             at++) {
            min = at->inverse_mass > 0 ? abut_min(min, at->inverse_mass) : min;
            max = abut_max(max, at->inverse_mass);
        }
        ratio = abut_max(ratio, max / min);
    }
    return ratio;
}

/* A sweep passes only a small part of a heavy body's motion on through a light one. So these sweeps are accelerated by
 * nonsmooth nonlinear conjugate gradients (Silcowitz-Hansen, Niebe and Erleben 2010). */
static void accelerate(const solve_task *task)
{
    const size_t count = (size_t)(task->end - task->begin), mark = abut_scratch_mark();
    double *changes = ABUT_SCRATCH_ZEROED(double, count), *direction = ABUT_SCRATCH_ZEROED(double, count), before = 0;
    for (size_t k = 0; k < MAX_NNCG_SWEEPS && k * count < NNCG_VISITS && !sweep(task, HIGH_MASS_RATIO, changes); k++) {
        double square = 0;
        for (size_t r = 0; r < count; r++)
            square += changes[r] * changes[r] * task->begin[r].inv_mass;
        const double beta = square <= before ? square / before : 0;
        for (size_t r = 0; r < count; r++)
            direction[r] = changes[r] + add_impulse(task->self, &task->begin[r], task->kind, beta * direction[r]);
        before = square;
    }
    abut_scratch_release(mark);
}

static void solve(const solve_task *task, size_t sweeps)
{
    bool settled = false;
    for (size_t k = 0; k < sweeps && !settled; k++)
        settled = sweep(task, 1, NULL);
    if (!settled && mass_ratio(task) > HIGH_MASS_RATIO)
        accelerate(task);
}

void rows_bend_paths(ccd *self, size_t first)
{
    prepare_paths(self, first);
    solve(&(solve_task){self, self->rows.at, self->rows.at + self->rows.count, PATH}, MAX_SWEEPS);
}

/* Impacts that close no faster than `resting` do not bounce. */
static void solve_velocities(ccd *self, size_t first, size_t end, double resting)
{
    solve_task task = {self, self->rows.at + first, self->rows.at + end, VELOCITY};
    for (impact_row *row = task.begin; row < task.end; row++) {
        const double closing = -abut_dot(rate_of(self, row, VELOCITY, true), row->at.normal);
        row->target = closing > resting ? self->pairs.at[row->at.pair].restitution * closing : 0;
        row->impulse = 0;
        row->tangent = abut_zero();
        task.fastest = abut_max(task.fastest, closing);
    }
    solve(&task, (size_t)abut_clamp(4000.0 / (double)(end - first), MAX_SWEEPS / 4.0, 10 * MAX_SWEEPS));
}

static bool is_anisotropic(const ccd_body *frame)
{
    const abut_state *root = frame->root;
    return root->rigid && root->solver.true_inertia && root->inertia && inv_mass_of(frame) > 0 &&
           !abut_mat_is_uniform(root->inertia[frame->index]);
}

/* Bending has left frames in other orientations than the loop did. A slender body has far more energy when it spins
 * across its axis than about it, so each spin is rotated with its frame, and impulses act on the frames as they now
 * lie. Then, with one inertia for each frame, an impulse that stops an approach can only take energy away. */
static void follow_rotations(ccd *self)
{
    for (term *at = self->terms.at; at < self->terms.at + self->terms.count; at++) {
        ccd_body *frame = &self->bodies.at[at->body];
        if (!is_anisotropic(frame))
            continue;
        const abut_quat now = frame->root->q[frame->index];
        attitude *then = &self->attitudes.at[at->attitude];
        frame->by[VELOCITY].angular =
            abut_state_project(frame->root, frame->root->count + frame->index,
                               abut_rotate(now, abut_unrotate(frame->q1, frame->by[VELOCITY].angular)));
        frame->q1 = now;
        const abut_quat since = abut_quat_mul(now, abut_quat_inverse(then->rotation));
        if (abut_length(abut_quat_to_rotvec(since)) <= 3 * SMALL_ANGLE) /* otherwise it is round, and rolls */
            at->arm = abut_rotate(since, at->arm);
        *then = (attitude){now, inverse_inertia_at(frame, now)};
    }
}

/* Only impacts that end the step touching act. They bounce round by round, in the order in which they were found. A
 * closing speed that gravity gives in two steps counts as resting contact. */
void rows_change_velocities(ccd *self, double h)
{
    const double resting = 2 * h * abut_length(abut_scene_root(self->scene)->gravity);
    bool bounces = false;
    for (impact_row *row = self->rows.at; row < self->rows.at + self->rows.count; row++) {
        row->stale = !row->struck && row->impulse == 0 &&
                     abut_dot(rate_of(self, row, PATH, true), row->at.normal) > row->target + row->at.slack;
    }
    follow_rotations(self);
    const motion *velocities = energy_begin(self);
    for (impact_row *row = self->rows.at; row < self->rows.at + self->rows.count; row++) {
        row->rotates = true;
        row->inv_mass = inv_mass_along(self, row, row->at.normal, true);
        bounces |= self->pairs.at[row->at.pair].restitution > 0;
    }
    for (size_t first = 0, end = 1; first < self->rows.count && bounces; first = end++) {
        while (end < self->rows.count && !self->rows.at[end].leads)
            end++;
        solve_velocities(self, first, end, resting);
    }
    solve_velocities(self, 0, self->rows.count, HUGE_VAL);
    energy_limit(self, velocities);
}
