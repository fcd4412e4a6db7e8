/* Finds what stays the same about the joints from step to step. A linkage is a set of bodies that joints connect. */
#include "joints.h"

/* A linkage is one of a crowd if the scene has over MANY_JOINTS joints, and CROWD times as many as it has itself. And
 * it must weigh at most MAX_BURDEN times its lightest body, so that Gauss-Seidel passes loads through it well enough.
 */
enum { MANY_JOINTS = 256, CROWD = 8, MAX_BURDEN = 256 };
/* Single precision serves for a body whose inertia about its anchor is at most about this many times its least. */
#define MAX_CONDITION 3e4

static double mass_of(const solver *self, uint32_t id)
{
    const body *rb = &self->bodies.at[id];
    return id != 0 && rb->state->mass ? rb->state->mass[rb->index] : 0;
}

/* Sets what follows from the inertia of one side. */
static void measure_side(const solver *self, joint *jt, uint32_t side)
{
    const body *rb = &self->bodies.at[jt->body[side]];
    const double mass = mass_of(self, rb->id), arm = abut_length(jt->of->local[side]);
    jt->arm[side] = (float)arm;
    jt->across[side] = 0;
    jt->plain &= rb->round;
    jt->packable &= mass == 0 || rb->state->rigid;
    if (mass == 0 || !rb->state->rigid)
        return;
    const abut_mat3 inertia = rb->state->inertia[rb->index];
    const double sum = inertia.x.x + inertia.y.y + inertia.z.z;
    const abut_mat3 inverse = abut_mat_invert_symmetric(inertia, 1e-12 * sum);
    const double mobility = inverse.x.x + inverse.y.y + inverse.z.z;
    jt->across[side] = (float)inverse_across(inverse, rb->round, jt->of->local[side]);
    jt->mobility += (float)mobility;
    jt->packable &= abut_dot(inertia.x, abut_cross(inertia.y, inertia.z)) > 1e-12 * sum * sum * sum &&
                    (mass * arm * arm + sum) * mobility < MAX_CONDITION;
}

static bool is_on_relative_spin(const abut_joint_row *row)
{
    return abut_square(row->linear[0]) + abut_square(row->linear[1]) == 0 &&
           abut_square(abut_add(row->angular[0], row->angular[1])) == 0;
}

static void measure_joint(const solver *self, joint *jt)
{
    abut_motion poses[ABUT_JOINT_BODIES];
    abut_joint_row rows[ABUT_JOINT_ROWS];
    jt->row_count = (uint8_t)joint_evaluate_now(jt, poses, rows);
    jt->bare = kind_of(jt)->pinned && jt->row_count == PIN_ROWS;
    jt->packable = kind_of(jt)->pinned && jt->body_count == 2 && jt->body[0] != jt->body[1];
    jt->locks = 0;
    for (uint32_t r = PIN_ROWS; r < jt->row_count; r++) {
        jt->packable &= is_on_relative_spin(&rows[r]);
        if (is_lock(rows[r].row.stiffness, rows[r].row.low, rows[r].row.high) && jt->locks < MAX_LOCKS)
            jt->locks++;
    }
    jt->plain = jt->bare;
    jt->mobility = 0;
    for (uint32_t side = 0; side < 2; side++)
        measure_side(self, jt, side);
}

/* One of a joint's bodies that has a mass, or else 0. */
static uint32_t massive_body(const solver *self, const joint *jt)
{
    uint32_t id = 0;
    for (uint32_t b = 0; b < jt->body_count; b++)
        id = mass_of(self, jt->body[b]) > 0 ? jt->body[b] : id;
    return id;
}

typedef struct linkage_size {
    double mass, lightest;
    size_t joints;
} linkage_size;

static void find_crowd(const solver *self)
{
    const size_t mark = abut_scratch_mark(), count = self->bodies.count;
    const joint *end = self->joints.at + self->joints.count;
    uint32_t *sets = abut_sets_make(count);
    for (const joint *jt = self->joints.at; jt < end; jt++)
        for (uint32_t b = 0; b < jt->body_count; b++)
            if (mass_of(self, jt->body[b]) > 0)
                abut_sets_join(sets, jt->body[b], massive_body(self, jt));
    linkage_size *linkages = ABUT_SCRATCH_ZEROED(linkage_size, count);
    for (uint32_t id = 1; id < count; id++) {
        linkage_size *its = &linkages[abut_sets_find(sets, id)];
        its->lightest = its->mass > 0 ? abut_min(its->lightest, mass_of(self, id)) : mass_of(self, id);
        its->mass += mass_of(self, id);
    }
    for (const joint *jt = self->joints.at; jt < end; jt++)
        linkages[abut_sets_find(sets, massive_body(self, jt))].joints++;
    for (joint *jt = self->joints.at; jt < end; jt++) {
        const linkage_size *its = &linkages[abut_sets_find(sets, massive_body(self, jt))];
        jt->crowded =
            jt->packable && CROWD * its->joints <= self->joints.count && its->mass <= MAX_BURDEN * its->lightest;
    }
    abut_scratch_release(mark);
}

void linkages_measure(solver *self)
{
    if (self->joints_measured || self->joints.count == 0)
        return;
    uint32_t rows = 0;
    for (joint *jt = self->joints.at; jt < self->joints.at + self->joints.count; jt++) {
        measure_joint(self, jt);
        jt->first_row = rows;
        rows += jt->packable ? (uint32_t)jt->row_count - PIN_ROWS : 0;
    }
    ABUT_RESERVE(self->spin_rows, rows);
    if (self->joints.count > MANY_JOINTS)
        find_crowd(self);
    self->joints_measured = true;
}
