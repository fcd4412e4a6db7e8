/* Puts resting islands to sleep. An island sleeps and wakes as a whole. */
#include "joints.h"

/* A body's contact forces must balance its weight and its load to within this fraction. */
#define BALANCE 0.1
/* A joint whose error is above this, in radians or as a fraction of its size, is closing. */
#define CLOSED 0.02

/* The speed of a body's surface, whose radius is estimated from its inertia. */
static double speed_of(const body *rb)
{
    const abut_state *state = rb->state;
    const abut_mat3 *inertia = state->inertia ? &state->inertia[rb->index] : NULL;
    const double radius = inertia ? sqrt((inertia->x.x + inertia->y.y + inertia->z.z) / state->mass[rb->index]) : 0;
    return abut_length(body_velocity(rb)) + radius * abut_length(body_spin(rb));
}

void sleep_update(const solver *self)
{
    for (size_t k = 0; k < self->rest.awake.count; k++) {
        const body *rb = &self->bodies.at[self->rest.awake.at[k]];
        if (!rb->moves)
            continue;
        const bool quiet =
            !rb->driven && !body_is_loaded(rb) && !rb->state->scripted && speed_of(rb) < self->sleep_speed;
        self->quiet_time[rb->id] = quiet ? abut_max(self->quiet_time[rb->id], 0) + self->dt : 0;
    }
}

/* Adds the joints' last forces to the sums for each body. Returns false if a joint may move one. */
static bool add_joint_forces(const solver *self, const island *isl, abut_vec3 *sums, double *loads)
{
    for (size_t j = 0; j < isl->joint_count; j++) {
        const joint *jt = &self->joints.at[isl->joints[j]];
        abut_motion poses[ABUT_JOINT_BODIES];
        abut_joint_row rows[ABUT_JOINT_ROWS];
        if (break_force_of(jt) > 0 && (double)jt->load > break_force_of(jt))
            return false;
        const double size = joint_reach(jt) + (double)self->size[jt->lead].radius;
        for (uint32_t r = joint_evaluate_now(jt, poses, rows); r-- > 0;) {
            if (is_violated(&rows[r].row) &&
                fabs(rows[r].row.error) > CLOSED * (abut_square(rows[r].linear[1]) > 0 ? size : 1))
                return false;
            const abut_row *row = &rows[r].row;
            const double force = jt->of->force[r];
            if (row->speed != 0 || (row->stiffness > 0 && row->stiffness < HUGE_VAL) || force < row->low * (1 + 1e-6) ||
                force > row->high * (1 + 1e-6) || (force != 0 && row->stiffness + row->damping == 0))
                return false;
            for (uint32_t b = 0; b < jt->body_count; b++)
                if (self->bodies.at[jt->body[b]].moves) {
                    sums[self->place[jt->body[b]]] =
                        abut_madd(sums[self->place[jt->body[b]]], force, rows[r].linear[b]);
                    loads[self->place[jt->body[b]]] += fabs(force) * abut_length(rows[r].linear[b]) / 2;
                }
        }
    }
    return true;
}

/* Whether all bodies are in equilibrium, so that losing a support wakes the island. A constraint bears any load. */
static bool is_supported(const event *ev, const island *isl)
{
    const solver *self = ev->self;
    const size_t mark = abut_scratch_mark();
    abut_vec3 *sums = ABUT_SCRATCH_ZEROED(abut_vec3, isl->body_count);
    double *loads = ABUT_SCRATCH_ZEROED(double, isl->body_count);
    for (uint32_t k = 0; k < isl->body_count; k++)
        self->place[isl->bodies[k]] = k;
    for (const uint32_t *m = isl->manifolds; m < isl->manifolds + isl->manifold_count; m++) {
        const manifold *mf = &ev->manifolds[*m];
        abut_vec3 force = abut_zero();
        for (uint32_t k = 0; k < mf->count; k++)
            force = abut_add(force, mf->contacts[k].history);
        for (uint32_t side = 0; side < 2; side++)
            if (self->bodies.at[mf->body[side]].moves && !mf->one_way[side]) {
                const uint32_t k = self->place[mf->body[side]];
                sums[k] = abut_madd(sums[k], side ? 1 : -1, force);
                loads[k] += abut_length(force) / 2;
            }
    }
    bool balanced = add_joint_forces(self, isl, sums, loads);
    for (uint32_t k = 0; k < isl->body_count && balanced; k++) {
        const body *rb = &self->bodies.at[isl->bodies[k]];
        const abut_vec3 weight = abut_scale(self->mass[rb->id], body_acceleration(self, rb, 0));
        balanced = abut_square(weight) == 0 ||
                   (rb->state->solver.constraints.count > 0 && abut_state_is_projected(rb->state, rb->index)) ||
                   abut_length(abut_add(sums[k], weight)) <= BALANCE * abut_max(abut_length(weight), loads[k]);
    }
    abut_scratch_release(mark);
    return balanced;
}

bool sleep_allowed(const event *ev, const island *isl)
{
    const solver *self = ev->self;
    if (isl->meets_obstacle || isl->manifold_count + isl->joint_count == 0)
        return false;
    for (size_t j = 0; j < isl->joint_count; j++)
        for (uint32_t b = 0; b < ABUT_JOINT_BODIES; b++) { /* a scripted body may drag the island by a joint */
            const uint32_t id = self->joints.at[isl->joints[j]].body[b];
            if (!self->bodies.at[id].moves && !is_still(&self->motions[id]))
                return false;
        }
    for (const uint32_t *m = isl->manifolds; m < isl->manifolds + isl->manifold_count; m++)
        if (ev->manifolds[*m].conveys)
            return false;
    for (const uint32_t *b = isl->bodies; b < isl->bodies + isl->body_count; b++)
        if (self->quiet_time[*b] < self->sleep_time || speed_of(&self->bodies.at[*b]) >= self->sleep_speed)
            return false;
    return is_supported(ev, isl);
}

void sleep_through(const span *sp)
{
    for (const body *rb = sp->bodies; rb < sp->bodies + sp->body_count; rb++)
        for (size_t slot = rb->index; rb->moves && slot < abut_slots(rb->state); slot += rb->state->count)
            rb->state->v[slot] = abut_zero();
    for (const manifold *mf = sp->manifolds; mf < sp->manifolds + sp->manifold_count; mf++)
        for (abut_contact *c = mf->contacts; c < mf->contacts + mf->count; c++)
            c->force = abut_madd(c->force, sp->length / sp->self->dt, c->history);
    const posing poses = posing_make(sp);
    if (sp->joint_count > 0)
        posing_update(&poses, 0, sp->length);
    for (size_t j = 0; j < sp->joint_count; j++) {
        linear_row rows[ABUT_JOINT_ROWS];
        for (uint32_t r = joint_linearise(&poses, &sp->joints[j], sp->length, rows); r-- > 0;)
            row_record(sp->self, &rows[r], sp->length * sp->joints[j].of->force[rows[r].number], 0);
    }
}
