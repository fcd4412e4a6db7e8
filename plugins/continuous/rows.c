/* Impacts as constraints, solved by Gauss-Seidel: first on the paths, and at the end on the velocities. */
#include "guard.h"

/* The last is the visits to rows that may be spent on top of those sweeps, where masses are far apart. */
enum { MAX_SWEEPS = 40, MAX_HASTY_SWEEPS = 20000, HASTY_VISITS = 200000 };
#define FAR_APART 10.0

/* As a part of a row's slack, or of the greatest closing speed: a sweep that changes less is the last. */
#define SETTLED_PATH 0.02
#define SETTLED_VELOCITY 1e-9

static abut_mat3 inverse_inertia_at(const mover *frame, abut_quat rotation)
{
    const abut_state *root = frame->root;
    return abut_mat_inverse(root->solver.true_inertia && root->inertia
                                ? abut_mat_rotated(abut_mat_rotation(rotation), root->inertia[frame->index])
                                : abut_state_inertia(root, frame->index));
}

/* As the frame lies at the impact, which is where its arm is taken. A slender body would otherwise get a false twist.
 */
static uint32_t add_attitude(guard *self, const mover *frame, double time)
{
    if (!frame->root->rigid || weight_of(frame) == 0)
        return ABUT_NONE;
    const abut_quat rotation = abut_quat_advance(frame->q0, abut_scale(time, frame->by[PATH].angular));
    ABUT_PUSH(self->attitudes, (attitude){rotation, inverse_inertia_at(frame, rotation)});
    return (uint32_t)self->attitudes.count - 1;
}

static void add_terms(guard *self, const impact *own, uint32_t side)
{
    const abut_anchor *anchor = &own->anchors[side];
    const couple *of = &self->couples.at[own->couple];
    const size_t mark = abut_scratch_mark();
    abut_term *terms = ABUT_SCRATCH(abut_term, abut_anchor_width(anchor) + anchor->count);
    const size_t count = abut_anchor_terms(anchor, terms);
    for (size_t k = 0; k < count; k++) {
        const uint32_t index = (side ? of->b : of->a)->first_mover + terms[k].index;
        const mover *at = &self->movers.at[index];
        const double weight = side ? terms[k].weight : -terms[k].weight;
        const abut_vec3 arm =
            at->root->rigid ? abut_sub(own->point, abut_madd(at->x0, own->time, at->by[PATH].linear)) : abut_zero();
        ABUT_PUSH(self->terms,
                  (term){index, weight, abut_scale(weight, arm), anchor->state->mapping.one_way ? 0 : weight_of(at),
                         side, add_attitude(self, at, own->time)});
    }
    abut_scratch_release(mark);
}

/* Of b against a. */
static abut_vec3 rate_of(const guard *self, const row *own, motion_kind kind, bool turning)
{
    abut_vec3 sum = abut_zero();
    for (const term *at = self->terms.at + own->first; at < self->terms.at + own->first + own->count; at++) {
        const motion *by = &self->movers.at[at->mover].by[kind];
        sum = abut_madd(turning ? abut_add(sum, abut_cross(by->angular, at->arm)) : sum, at->weight, by->linear);
    }
    return sum;
}

/* What an impulse does to one mover. */
static motion yield_of(const guard *self, const term *at, abut_vec3 impulse, bool turning)
{
    const mover *own = &self->movers.at[at->mover];
    const abut_state *root = own->root;
    motion made = {abut_state_project(root, own->index, abut_scale(at->weight * at->inverse_mass, impulse))};
    if (root->rigid && turning && at->inverse_mass > 0) {
        const size_t slot = root->count + own->index;
        made.angular = abut_state_project(root, slot,
                                          abut_apply(self->attitudes.at[at->attitude].inverse_inertia,
                                                     abut_state_project(root, slot, abut_cross(at->arm, impulse))));
    }
    return root->planar ? (motion){{made.linear.x, made.linear.y, 0}, {0, 0, made.angular.z}} : made;
}

static double mobility_of(const guard *self, const row *own, abut_vec3 direction, bool turning)
{
    double sum = 0;
    for (const term *at = self->terms.at + own->first; at < self->terms.at + own->first + own->count; at++) {
        const motion yield = yield_of(self, at, direction, turning);
        sum += abut_dot(direction, abut_madd(abut_cross(yield.angular, at->arm), at->weight, yield.linear));
    }
    return sum;
}

static void push(guard *self, const row *own, motion_kind kind, abut_vec3 impulse, bool turning)
{
    for (const term *at = self->terms.at + own->first; at < self->terms.at + own->first + own->count; at++) {
        mover *moved = &self->movers.at[at->mover];
        const motion yield = yield_of(self, at, impulse, turning);
        moved->by[kind] =
            (motion){abut_add(moved->by[kind].linear, yield.linear), abut_add(moved->by[kind].angular, yield.angular)};
        moved->changed |= abut_square(yield.linear) + abut_square(yield.angular) > 0;
    }
}

/* An impact that comes a body's length after an earlier one of that body may never happen. */
static bool is_late(const guard *self, const row *own)
{
    const couple *of = &self->couples.at[own->at.couple];
    const double speed = abut_length(rate_of(self, own, PATH, true));
    for (const term *at = self->terms.at + own->first; at < self->terms.at + own->first + own->count; at++)
        if (at->inverse_mass > 0 &&
            (own->at.time - self->movers.at[at->mover].first) * speed > 0.5 * (at->side ? of->b : of->a)->size)
            return true;
    return false;
}

/* A wide turn cannot be bent as if it were straight. So a free frame whose surface that moves stops turning at the
 * impact. */
static void turn_back(guard *self, const row *own)
{
    for (const term *at = self->terms.at + own->first; at < self->terms.at + own->first + own->count; at++) {
        mover *frame = &self->movers.at[at->mover];
        const abut_vec3 turn = frame->by[PATH].angular,
                        kept = abut_state_project(
                            frame->root, frame->root->rigid ? frame->root->count + frame->index : frame->index, turn);
        const couple *of = &self->couples.at[own->at.couple];
        const party *body = at->side ? of->b : of->a;
        const bool round = body->reach && !abut_is_mapped(body->model->state) && abut_model_is_ball(body->model, 0);
        if (at->inverse_mass == 0 || round || frame->turned_back ||
            (1 - own->at.time) * abut_length(kept) <= SLIGHT_TURN)
            continue;
        frame->by[PATH].angular = abut_madd(turn, -(1 - abut_min(frame->first, own->at.time)), kept);
        frame->changed = frame->turned_back = true;
    }
}

static bool has_turned_back(const guard *self, const row *own)
{
    bool any = false;
    for (const term *at = self->terms.at + own->first; at < self->terms.at + own->first + own->count; at++)
        any |= self->movers.at[at->mover].turned_back;
    return any;
}

void rows_add(guard *self)
{
    const size_t first = self->rows.count;
    for (const impact *own = self->impacts.at; own < self->impacts.at + self->impacts.count; own++) {
        row made = {*own, (uint32_t)self->terms.count};
        add_terms(self, own, 0);
        add_terms(self, own, 1);
        made.count = (uint32_t)self->terms.count - made.first;
        for (const term *at = self->terms.at + made.first; at < self->terms.at + self->terms.count; at++)
            self->movers.at[at->mover].first = abut_min(self->movers.at[at->mover].first, own->time);
        ABUT_PUSH(self->rows, made);
    }
    size_t kept = first;
    for (size_t k = first; k < self->rows.count; k++)
        if (!is_late(self, &self->rows.at[k]))
            self->rows.at[kept++] = self->rows.at[k];
    self->rows.count = kept;
    self->rows.at[first].leads = true;
}

/* What the paths have done by the time of the impact stands, and the rest must make up its lack. */
static void prepare_paths(guard *self, size_t first)
{
    for (row *own = self->rows.at + first; own < self->rows.at + self->rows.count; own++)
        own->least = own->at.lack + own->at.time * abut_dot(rate_of(self, own, PATH, true), own->at.normal);
    for (const row *own = self->rows.at + first; own < self->rows.at + self->rows.count; own++)
        turn_back(self, own);
    for (row *own = self->rows.at; own < self->rows.at + self->rows.count; own++) {
        own->struck |= has_turned_back(self, own);
        own->stale |= own < self->rows.at + first && has_turned_back(self, own);
    }
    for (row *own = self->rows.at + first; own < self->rows.at + self->rows.count; own++) {
        const double mobility = mobility_of(self, own, own->at.normal, true),
                     lack = own->least - abut_dot(rate_of(self, own, PATH, true), own->at.normal);
        const double sliding = mobility_of(self, own, own->at.normal, false);
        own->turns = true;
        for (const term *at = self->terms.at + own->first; at < self->terms.at + own->first + own->count && sliding > 0;
             at++)
            own->turns &=
                lack * abut_length(yield_of(self, at, own->at.normal, true).angular) <= SLIGHT_TURN * mobility;
        own->mobility = own->turns ? mobility : sliding;
    }
}

/* Returns how much the impulse has changed. */
static double add_impulse(guard *self, row *own, motion_kind kind, double change)
{
    change = abut_max(-own->impulse, change);
    own->impulse += change;
    if (change != 0)
        push(self, own, kind, abut_scale(change, own->at.normal), own->turns);
    return change;
}

static void rub(guard *self, row *own)
{
    const double most = self->couples.at[own->at.couple].friction * own->impulse;
    if (own->stale || (most == 0 && abut_square(own->grip) == 0))
        return;
    const abut_vec3 slip = abut_across(rate_of(self, own, VELOCITY, true), own->at.normal);
    const double mobility = mobility_of(self, own, abut_unit(slip), true);
    abut_vec3 grip = mobility > 0 ? abut_madd(own->grip, -1 / mobility, slip) : own->grip;
    grip = abut_scale(abut_coulomb_scale(abut_square(grip), most), grip);
    push(self, own, VELOCITY, abut_sub(grip, own->grip), true);
    own->grip = grip;
}

typedef struct solving {
    guard *self;
    row *begin, *end;
    motion_kind kind;
    double fastest; /* m/s: of the closing speeds */
} solving;

/* Returns whether all have settled. Unless `changes` is NULL, it gets that of each impulse. */
static bool sweep(const solving *work, double care, double *changes)
{
    bool settled = true;
    for (row *own = work->begin; own < work->end; own++) {
        if (own->stale || !(own->mobility > 0))
            continue;
        const double lack = own->least - abut_dot(rate_of(work->self, own, work->kind, true), own->at.normal);
        const double change = add_impulse(work->self, own, work->kind, lack / own->mobility);
        settled &= fabs(change) * own->mobility * care <=
                   (work->kind == PATH ? SETTLED_PATH * own->at.slack : SETTLED_VELOCITY * work->fastest);
        if (work->kind == VELOCITY)
            rub(work->self, own);
        if (changes)
            changes[own - work->begin] = change;
    }
    return settled;
}

/* The greatest ratio of two masses that meet. */
static double disparity(const solving *work)
{
    double ratio = 1;
    for (const row *own = work->begin; own < work->end; own++) {
        double least = HUGE_VAL, most = 0;
        for (const term *at = work->self->terms.at + own->first; at < work->self->terms.at + own->first + own->count;
             at++) {
            least = at->inverse_mass > 0 ? abut_min(least, at->inverse_mass) : least;
            most = abut_max(most, at->inverse_mass);
        }
        ratio = abut_max(ratio, most / least);
    }
    return ratio;
}

/* A sweep passes only a small part of a heavy body's motion on through a light one. So these sweeps go on in the
 * direction of the earlier ones, by nonsmooth conjugate gradients (Silcowitz-Hansen, Niebe and Erleben 2010). */
static void hasten(const solving *work)
{
    const size_t count = (size_t)(work->end - work->begin), mark = abut_scratch_mark();
    double *changes = ABUT_SCRATCH_ZEROED(double, count), *heading = ABUT_SCRATCH_ZEROED(double, count), before = 0;
    for (size_t k = 0; k < MAX_HASTY_SWEEPS && k * count < HASTY_VISITS && !sweep(work, FAR_APART, changes); k++) {
        double square = 0;
        for (size_t r = 0; r < count; r++)
            square += changes[r] * changes[r] * work->begin[r].mobility;
        const double kept = square <= before ? square / before : 0;
        for (size_t r = 0; r < count; r++)
            heading[r] = changes[r] + add_impulse(work->self, &work->begin[r], work->kind, kept * heading[r]);
        before = square;
    }
    abut_scratch_release(mark);
}

static void solve(const solving *work, size_t sweeps)
{
    bool settled = false;
    for (size_t k = 0; k < sweeps && !settled; k++)
        settled = sweep(work, 1, NULL);
    if (!settled && disparity(work) > FAR_APART)
        hasten(work);
}

void rows_bend_paths(guard *self, size_t first)
{
    prepare_paths(self, first);
    solve(&(solving){self, self->rows.at, self->rows.at + self->rows.count, PATH}, MAX_SWEEPS);
}

/* What closes no faster than `resting` does not bounce. */
static void solve_velocities(guard *self, size_t first, size_t end, double resting)
{
    solving work = {self, self->rows.at + first, self->rows.at + end, VELOCITY};
    for (row *own = work.begin; own < work.end; own++) {
        const double closing = -abut_dot(rate_of(self, own, VELOCITY, true), own->at.normal);
        own->least = closing > resting ? self->couples.at[own->at.couple].restitution * closing : 0;
        own->impulse = 0;
        own->grip = abut_zero();
        work.fastest = abut_max(work.fastest, closing);
    }
    solve(&work, (size_t)abut_clamp(4000.0 / (double)(end - first), MAX_SWEEPS / 4.0, 10 * MAX_SWEEPS));
}

static bool has_turning_inertia(const mover *frame)
{
    const abut_state *root = frame->root;
    return root->rigid && root->solver.true_inertia && root->inertia && weight_of(frame) > 0 &&
           !abut_mat_is_uniform(root->inertia[frame->index]);
}

/* Bending has left frames turned otherwise than the loop did. A slender body has far more energy when it spins across
 * its axis than about it, so each spin turns with its frame. Likewise the impulses act on the frames as they now lie.
 * Then, with one inertia for each frame, an impulse that stops an approach can only take energy away. */
static void follow_rotations(guard *self)
{
    for (term *at = self->terms.at; at < self->terms.at + self->terms.count; at++) {
        mover *frame = &self->movers.at[at->mover];
        if (!has_turning_inertia(frame))
            continue;
        const abut_quat now = frame->root->q[frame->index];
        attitude *then = &self->attitudes.at[at->attitude];
        frame->by[VELOCITY].angular =
            abut_state_project(frame->root, frame->root->count + frame->index,
                               abut_rotate(now, abut_unrotate(frame->q1, frame->by[VELOCITY].angular)));
        frame->q1 = now;
        const abut_quat since = abut_quat_mul(now, abut_quat_inverse(then->rotation));
        if (abut_length(abut_quat_to_rotvec(since)) <= 3 * SLIGHT_TURN) /* otherwise it is round, and rolls */
            at->arm = abut_rotate(since, at->arm);
        *then = (attitude){now, inverse_inertia_at(frame, now)};
    }
}

/* Only those act that end the step touching. Impacts that one round has caused in the next bounce in that order. What
 * gravity gives in two steps is no impact. */
void rows_change_velocities(guard *self, double h)
{
    const double resting = 2 * h * abut_length(abut_scene_root(self->scene)->gravity);
    bool bounces = false;
    for (row *own = self->rows.at; own < self->rows.at + self->rows.count; own++) {
        own->stale = !own->struck && own->impulse == 0 &&
                     abut_dot(rate_of(self, own, PATH, true), own->at.normal) > own->least + own->at.slack;
    }
    follow_rotations(self);
    const motion *velocities = energy_begin(self);
    for (row *own = self->rows.at; own < self->rows.at + self->rows.count; own++) {
        own->turns = true;
        own->mobility = mobility_of(self, own, own->at.normal, true);
        bounces |= self->couples.at[own->at.couple].restitution > 0;
    }
    for (size_t first = 0, end = 1; first < self->rows.count && bounces; first = end++) {
        while (end < self->rows.count && !self->rows.at[end].leads)
            end++;
        solve_velocities(self, first, end, resting);
    }
    solve_velocities(self, 0, self->rows.count, HUGE_VAL);
    energy_limit(self, velocities);
}
