/* Lists and checks the system's bodies, and computes their inverse masses. */
#include "rigid.h"

/* Inverse masses and inertias must fit in single precision. */
#define MAX_MASS 1e32

static double radius_of(const abut_state *state, size_t index)
{
    if (!state->mass || !state->inertia || state->mass[index] <= 0)
        return 0;
    const abut_mat3 *inertia = &state->inertia[index];
    return sqrt((inertia->x.x + inertia->y.y + inertia->z.z) / state->mass[index]);
}

static void check_model(const solver *self, const abut_model *model)
{
    const abut_state *state = model->state, *root = state->root;
    const bool blends = state->mapping.max_terms > 1 || (model->arity > 1 && !root->rigid);
    if (root->solver.home != self->system || !model->active || !blends)
        return;
    if (root->mass || model->moving)
        abut_error(
            model->component, NULL,
            "its elements lie between the points of %s, but RigidBodySolver moves only whole bodies; put it on a "
            "rigid frame with a RigidMapping, or use pipelines/soft.xml%s",
            abut_path(root->component), root->mass ? "" : ", or set moving=\"0\" if it stays still");
}

static void check_mass(const abut_state *state, size_t index)
{
    const double mass = state->mass ? state->mass[index] : 0, radius = radius_of(state, index);
    const double low = radius > 0 && radius < 1 ? mass * radius * radius : mass,
                 high = mass * abut_max(1, radius * radius);
    if (mass > 0 && (low < 1 / MAX_MASS || high > MAX_MASS))
        abut_error(state->component, NULL, "RigidBodySolver needs masses and inertias from %g to %g; use other units",
                   1 / MAX_MASS, MAX_MASS);
}

void bodies_check(const solver *self, abut_state *const *states, size_t count, abut_model *const *models,
                  size_t model_count)
{
    for (size_t s = 0; s < count; s++) {
        const abut_state *state = states[s];
        if (state->root->solver.home != self->system)
            continue;
        for (size_t i = 0; i < state->count && !abut_is_mapped(state); i++)
            check_mass(state, i);
        if (abut_is_mapped(state) && state->mass && !state->mapping.one_way)
            abut_error(state->component, NULL,
                       "RigidBodySolver cannot use the mass of a mapped state; move it beside %s",
                       abut_path(state->root->component));
    }
    for (size_t m = 0; m < model_count; m++)
        check_model(self, models[m]);
}

/* Reallocates the per-body arrays. Bodies that survive an edit keep their `quiet_time`. */
static void allocate_bodies(solver *self, const body_list *old)
{
    const size_t count = self->bodies.count;
    double *quiet_time = ABUT_NEW(double, count);
    for (size_t b = 1; b < old->count; b++)
        if (old->at[b].state->solver.system)
            quiet_time[first_body_of(self, old->at[b].state) + old->at[b].index] = self->quiet_time[b];
    void *const stale[] = {self->motions,  self->size,  self->mass,   self->quiet_time,
                           self->batch_of, self->place, self->turned, old->at};
    for (size_t k = 0; k < ABUT_COUNT(stale); k++)
        abut_free(stale[k]);
    self->quiet_time = quiet_time;
    self->motions = ABUT_NEW(kinematics, count);
    self->size = ABUT_NEW(sizes, count);
    self->mass = ABUT_NEW(double, count);
    self->mass[0] = HUGE_VAL;
    self->batch_of = ABUT_NEW(uint32_t, count);
    self->place = ABUT_NEW(uint32_t, count);
    self->turned = ABUT_NEW(abut_quat, count);
    for (size_t b = 0; b < count; b++)
        self->size[b] = (sizes){INFINITY, 0, INFINITY, 0};
    for (uint32_t b = 1; b < count; b++)
        body_record(self, b);
}

void bodies_list(solver *self)
{
    const abut_system *system = self->system;
    abut_free(self->first_at_slot);
    self->first_at_slot = ABUT_NEW(uint32_t, system->slots + 1);
    const body_list old = self->bodies;
    self->bodies = (body_list){0};
    ABUT_RESERVE(self->bodies, old.count + 1);
    ABUT_PUSH(self->bodies, (body){.round = true});
    for (size_t s = 0; s < system->roots.count; s++) {
        abut_state *state = system->roots.at[s];
        self->first_at_slot[state->solver.slot] = (uint32_t)self->bodies.count;
        for (uint32_t i = 0; i < state->count; i++)
            ABUT_PUSH(self->bodies, (body){state, i, (uint32_t)self->bodies.count,
                                           !state->inertia || abut_mat_is_uniform(state->inertia[i])});
    }
    allocate_bodies(self, &old);

    size_t count = 0;
    abut_model *const *models = abut_scene_models(self->scene, &count);
    abut_free(self->first_body);
    self->first_body = ABUT_NEW(uint32_t, count);
    for (size_t m = 0; m < count; m++) {
        const abut_state *root = models[m]->state->root;
        self->first_body[m] = root->solver.home == system ? first_body_of(self, root) : 0;
    }
}

static bool can_be_moved(const body *rb)
{
    const abut_state *state = rb->state;
    return state->mass && state->mass[rb->index] > 0 &&
           !(abut_state_is_locked(state, rb->index) &&
             (!state->rigid || abut_state_is_locked(state, state->count + rb->index)));
}

void body_record(const solver *self, uint32_t id)
{
    body *rb = &self->bodies.at[id];
    self->motions[id] = body_motion(rb);
    self->turned[id] = body_orientation(rb);
    rb->absent = abut_state_is_absent(rb->state, rb->index);
}

bool body_has_changed(const solver *self, uint32_t id)
{
    const body *rb = &self->bodies.at[id];
    const kinematics now = body_motion(rb);
    const abut_quat q = body_orientation(rb), known = self->turned[id];
    return !is_still(&now) || abut_square(abut_sub(now.x, self->motions[id].x)) != 0 || q.x != known.x ||
           q.y != known.y || q.z != known.z || q.w != known.w || rb->moves != can_be_moved(rb) ||
           rb->absent != abut_state_is_absent(rb->state, rb->index) || (rb->moves && body_is_loaded(rb));
}

/* An obstacle that has moved is likely to move again, and waking one is costly. */
void body_disturb(const solver *self, uint32_t id)
{
    self->quiet_time[id] = self->bodies.at[id].moves ? 0 : -self->sleep_time - self->dt;
}

static void classify_obstacle(solver *self, uint32_t id)
{
    body *rb = &self->bodies.at[id];
    const bool changed = body_has_changed(self, id);
    rb->moves = false;
    if (changed)
        body_disturb(self, id);
    else if (!obstacle_is_quiet(self, id))
        self->quiet_time[id] += abut_min(self->dt, self->sleep_time);
    body_record(self, id);
    self->mass[id] = HUGE_VAL;
    if (!is_still(&self->motions[id]))
        ABUT_PUSH(self->obstacles, (obstacle){id, self->motions[id].x, self->turned[id]});
}

void bodies_classify(solver *self)
{
    self->obstacles.count = 0;
    self->mover_count = self->rest.mover_count;
    for (const uint32_t *b = self->rest.awake.at; b < self->rest.awake.at + self->rest.awake.count; b++) {
        body *rb = &self->bodies.at[*b];
        if (!can_be_moved(rb)) {
            classify_obstacle(self, *b);
            continue;
        }
        rb->moves = true;
        self->motions[*b] = body_motion(rb);
        self->mass[*b] = rb->state->mass[rb->index];
        self->mover_count++;
    }
}

abut_buckets buckets_keep(const uint32_t *keys, const uint32_t *values, size_t count, size_t buckets)
{
    const abut_buckets sorted = abut_buckets_make(keys, count, buckets);
    for (size_t k = 0; k < sorted.start[buckets] && values; k++)
        sorted.members[k] = values[sorted.members[k]];
    return (abut_buckets){abut_copy(sorted.start, buckets + 1, sizeof *sorted.start),
                          abut_copy(sorted.members, sorted.start[buckets], sizeof *sorted.members)};
}

abut_mat3 body_inverse(const body *rb, uint32_t half)
{
    const abut_state *state = rb->state;
    if (!rb->moves || (half == 1 && !state->rigid))
        return abut_mat_uniform(0);
    const size_t slot = half * state->count + rb->index;
    const bool projected = abut_state_is_projected(state, slot);
    if ((half == 0 || rb->round) && !projected) {
        const double mass = half == 0 ? state->mass[rb->index] : state->inertia[rb->index].x.x;
        return abut_mat_uniform(mass > 0 ? 1 / mass : 0);
    }
    const abut_mat3 mass = half == 0 ? abut_mat_uniform(state->mass[rb->index]) : abut_state_inertia(state, rb->index);
    const double negligible = 1e-12 * (mass.x.x + mass.y.y + mass.z.z);
    if (!projected)
        return abut_mat_invert_symmetric(mass, negligible);
    const abut_mat3 projector = state->solver.projections.at[state->solver.projection_of[slot]].projector;
    return abut_mat_rotated(projector, abut_mat_invert_symmetric(abut_mat_rotated(projector, mass), negligible));
}

void obstacles_pose(const solver *self, uint64_t time)
{
    const double t = seconds_of(self, time);
    for (const obstacle *ob = self->obstacles.at; ob < self->obstacles.at + self->obstacles.count; ob++) {
        const body *rb = &self->bodies.at[ob->body];
        kinematics *motion = &self->motions[ob->body];
        rb->state->x[rb->index] = motion->x = abut_madd(ob->x, t, motion->v);
        if (rb->state->rigid)
            rb->state->q[rb->index] = time == 0 ? ob->q : abut_quat_advance(ob->q, abut_scale(t, motion->spin));
    }
}
