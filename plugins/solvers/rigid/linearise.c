/* Turns joints into linear rows for one sub-step, and takes back their impulses. */
#include "joints.h"

/* A sub-step removes at most this much of an error, in radians or as a fraction of the joint's lever arms. Errors that
 * large come only from a host that moves a body, and are beyond what a linear row can correct. */
#define MAX_CORRECTION 0.05

static abut_motion coasted(abut_motion pose, double time)
{
    pose.x = abut_madd(pose.x, time, pose.v);
    pose.q = abut_quat_advance(pose.q, abut_scale(time, pose.spin));
    return pose;
}

posing posing_make(const span *of)
{
    const size_t count = of->joint_count > 0 ? of->body_count : 0;
    const posing poses = {of, ABUT_SCRATCH(abut_motion, count), ABUT_SCRATCH(abut_motion, count),
                          ABUT_SCRATCH(abut_motion, count)};
    for (size_t b = 0; b < count; b++)
        poses.first[b] = body_pose(&of->bodies[b]);
    return poses;
}

void posing_update(const posing *poses, double time, double h)
{
    for (size_t b = 0; b < poses->of->body_count; b++) {
        const body *rb = &poses->of->bodies[b];
        const abut_motion now = poses->now[b] = rb->moves ? body_pose(rb) : coasted(poses->first[b], time);
        abut_motion *ahead = &poses->ahead[b];
        *ahead = coasted(now, h);
        if (rb->moves && body_tumbles(rb) && h > 0) {
            ahead->q = now.q;
            abut_free_rotation(rb->state->inertia[rb->index], h, &ahead->q, &ahead->spin);
        }
    }
}

/* A body outside the solver's system stands still where its state has it. */
static void gather_poses(const joint *jt, const abut_motion *all, abut_motion *poses)
{
    for (uint32_t b = 0; b < jt->body_count; b++) {
        poses[b] = jt->body[b] == 0 ? abut_joint_pose(jt->of, b) : all[jt->body[b]];
        if (jt->body[b] == 0)
            poses[b].v = poses[b].spin = abut_zero();
    }
}

/* The fraction of its errors that a joint corrects in one sub-step. */
static double correction_of(const joint *jt, const abut_joint_row *rows, uint32_t count)
{
    const double reach = joint_reach(jt);
    double fraction = 1;
    for (const abut_joint_row *row = rows; row < rows + count; row++) {
        const double allowed = MAX_CORRECTION * (abut_square(row->linear[1]) > 0 ? reach : 1);
        if (is_violated(&row->row) && allowed > 0 && fraction * fabs(row->row.error) > allowed)
            fraction = allowed / fabs(row->row.error);
    }
    return fraction;
}

static void set_jacobian(const joint *jt, const abut_joint_row *from, abut_vec3 arm, linear_row *row)
{
    for (uint32_t b = 0; b < jt->body_count; b++) {
        uint32_t first = 0;
        while (jt->body[first] != jt->body[b])
            first++;
        row->linear[first] = abut_add(row->linear[first], from->linear[b]);
        row->angular[first] = abut_add(row->angular[first], from->angular[b]);
    }
    row->force = from->linear[1];
    row->torque = abut_sub(from->angular[1], abut_cross(arm, from->linear[1]));
    row->curvature = from->curvature;
}

/* `bend` is what the error gains in the sub-step beyond h J v, since bodies move on arcs. */
static void aim(abut_row given, double bend, double correction, double inverse_mass, double h, linear_row *row)
{
    row->low = h * given.low;
    row->high = h * given.high;
    if (given.stiffness == HUGE_VAL) {
        row->target = given.speed - bend / h;
        row->push = -(is_violated(&given) ? correction : 1) * given.error / h;
        return;
    }
    const double implicit = implicit_part(given.stiffness, inverse_mass, h);
    given.error = given.error / implicit + bend;
    given.stiffness *= implicit;
    abut_row_fold_damper(&given, h);
    row->target = given.speed - given.error / h;
    row->compliance = 1 / (h * h * given.stiffness);
}

double row_inverse_mass(const joint *jt, const body *bodies, const abut_joint_row *row)
{
    double sum = 0;
    for (uint32_t b = 0; b < jt->body_count; b++) {
        const body *rb = &bodies[jt->body[b]];
        sum += abut_dot(row->linear[b], abut_apply(body_inverse(rb, 0), row->linear[b])) +
               abut_dot(row->angular[b], abut_apply(body_inverse(rb, 1), row->angular[b]));
    }
    return sum;
}

/* The errors of the rows that abut_joint_evaluate would give. Returns their number. */
static uint32_t evaluate_errors(const joint *jt, const abut_motion *poses, double *errors)
{
    const abut_joint_kind *kind = kind_of(jt);
    uint32_t count = 0;
    if (kind->pinned) {
        const abut_vec3 gap = abut_sub(abut_joint_anchor(jt->of, poses, 1), abut_joint_anchor(jt->of, poses, 0));
        for (; count < PIN_ROWS; count++)
            errors[count] = abut_along(gap, count);
    }
    abut_joint_row rows[ABUT_JOINT_ROWS];
    const uint32_t own = jt->bare ? 0 : kind->evaluate(jt->component->self, jt->index, poses, rows);
    for (uint32_t r = 0; r < own; r++)
        errors[count++] = rows[r].row.error;
    return count;
}

uint32_t joint_linearise(const posing *poses, const joint *jt, double h, linear_row *rows)
{
    if (jt->of->broken)
        return 0;
    abut_motion now[ABUT_JOINT_BODIES], ahead[ABUT_JOINT_BODIES];
    abut_joint_row given[ABUT_JOINT_ROWS];
    double later[ABUT_JOINT_ROWS];
    gather_poses(jt, poses->now, now);
    gather_poses(jt, poses->ahead, ahead);
    const uint32_t count = abut_joint_evaluate(jt->component, jt->index, now, given),
                   later_count = evaluate_errors(jt, ahead, later);
    const double correction = correction_of(jt, given, count);
    const abut_vec3 arm = abut_rotate(now[1].q, jt->of->local[1]);
    linear_row *row = rows;
    for (uint32_t r = 0; r < count && r < later_count && r < jt->row_count; r++) {
        const abut_row *scalar = &given[r].row;
        if (h > 0 ? scalar->stiffness == 0 && scalar->damping == 0 : scalar->stiffness < HUGE_VAL) {
            jt->of->force[r] = h > 0 ? 0 : jt->of->force[r];
            continue;
        }
        *row = (linear_row){.of = jt, .number = r, .low = scalar->low, .high = scalar->high};
        set_jacobian(jt, &given[r], arm, row);
        const double rate = abut_joint_row_rate(&given[r], now, jt->body_count);
        if (h > 0)
            aim(*scalar, later[r] - scalar->error - h * rate, correction,
                is_spring(scalar) ? row_inverse_mass(jt, poses->of->bodies, &given[r]) : 0, h, row);
        else if (row_is_bounded(row))
            row->target = is_violated(scalar) ? 0 : -scalar->error / poses->of->length;
        else
            row->target = rate;
        row++;
    }
    return (uint32_t)(row - rows);
}

void row_record(const solver *self, const linear_row *row, double impulse, double h)
{
    abut_rigid_joint *of = row->of->of;
    of->reaction = abut_madd(of->reaction, impulse / self->dt, row->force);
    of->torque = abut_madd(of->torque, impulse / self->dt, row->torque);
    if (h > 0)
        of->force[row->number] = impulse / h;
}

bool joint_breaks(const joint *jt, abut_vec3 force)
{
    const double strength = break_force_of(jt);
    if (strength == 0 || abut_square(force) <= strength * strength)
        return false;
    memset(jt->of->force, 0, sizeof jt->of->force);
    jt->of->broken = true;
    return true;
}

double projected_across(const joint *jt, const body *rb, uint32_t side)
{
    return inverse_across(body_inverse(rb, 1), rb->round, abut_rotate(body_orientation(rb), jt->of->local[side]));
}

double joint_frequency(const joint *jt, const body *bodies)
{
    abut_vec3 pull = pin_force(jt);
    double stiffness = 0;
    if (!kind_of(jt)->pinned) {
        abut_motion poses[ABUT_JOINT_BODIES];
        abut_joint_row rows[ABUT_JOINT_ROWS];
        pull = abut_zero();
        for (uint32_t r = joint_evaluate_now(jt, poses, rows); r-- > 0;) {
            pull = abut_madd(pull, jt->of->force[r], rows[r].linear[1]);
            stiffness += fabs(jt->of->force[r]) * rows[r].curvature;
        }
    }
    return sqrt(joint_square_frequency(jt, bodies, abut_length(pull), stiffness));
}
