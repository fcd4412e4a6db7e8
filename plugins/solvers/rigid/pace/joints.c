/* What an island's joints ask of its span and its sub-steps. */
#include "pace.h"

#include "plugins/solvers/rigid/joints.h"

/* In radians: how far a body may turn in a span, if its joint is in a pin pack and not plain. */
#define MAX_TURN 0.25

/* The time in which a motor or a servo could move its coordinate by `allowed` beyond where it is heading. */
static double time_of_drive(const solver *self, const joint *jt, const abut_joint_row *drive, double rate,
                            double allowed)
{
    const abut_row *row = &drive->row;
    const bool servo = row->stiffness > 0 && row->stiffness < HUGE_VAL;
    if (servo ? fabs(row->error) < allowed : row->speed == 0)
        return HUGE_VAL;
    const double force = abut_min(abut_max(-row->low, row->high), servo ? row->stiffness * fabs(row->error) : HUGE_VAL);
    return abut_max(sqrt(2 * allowed / (force * row_inverse_mass(jt, self->bodies.at, drive) + 1e-290)),
                    servo ? 0 : allowed / (fabs(row->speed - rate) + 1e-290));
}

double limit_by_drives(const solver *self, const island *isl, const tolerances *tol)
{
    double length = HUGE_VAL, reach = 0, longest = HUGE_VAL;
    for (const uint32_t *b = isl->bodies; b < isl->bodies + isl->body_count; b++) {
        length = abut_min(length, (double)self->size[*b].length);
        reach = abut_max(reach, abut_distance(self->motions[*b].x, self->motions[*isl->bodies].x) +
                                    (double)self->size[*b].swing);
    }
    for (const uint32_t *j = isl->joints; j < isl->joints + isl->joint_count && length < HUGE_VAL; j++) {
        const joint *jt = &self->joints.at[*j];
        if (jt->bare)
            continue;
        abut_motion poses[ABUT_JOINT_BODIES];
        abut_joint_row rows[ABUT_JOINT_ROWS];
        const double lever = reach + (double)jt->arm[1];
        for (uint32_t r = joint_evaluate_now(jt, poses, rows); r-- > 0;) {
            const double allowed = tol->travel * length / (abut_square(rows[r].linear[1]) > 0 ? 1 : lever + 1e-290);
            longest = abut_min(longest, time_of_drive(self, jt, &rows[r],
                                                      abut_joint_row_rate(&rows[r], poses, jt->body_count), allowed));
        }
    }
    return longest;
}

double limit_by_turning(const solver *self, const island *isl)
{
    double square = 0;
    for (const uint32_t *j = isl->joints; j < isl->joints + isl->joint_count; j++) {
        const joint *jt = &self->joints.at[*j];
        for (uint32_t b = 0; b < 2 && jt->packable && !jt->plain; b++)
            square = abut_max(square, abut_square(self->motions[jt->body[b]].spin));
    }
    return MAX_TURN / sqrt(square + 1e-290);
}

bool joints_are_even(const solver *self, const island *isl)
{
    bool even = true;
    for (size_t j = 0; j < isl->joint_count && even; j++)
        even = self->joints.at[isl->joints[j]].even && self->joints.at[isl->joints[j]].packable;
    return even;
}

double soft_joint_substep(const solver *self, const island *isl, const tolerances *tol)
{
    double square = 0; /* of the greatest rate */
    for (const uint32_t *j = isl->joints; j < isl->joints + isl->joint_count; j++) {
        const joint *jt = &self->joints.at[*j];
        double load = (double)jt->load, lightest = HUGE_VAL, heaviest = 0, speed = 0, length = 0;
        if (isl->manifold_count > 0 && kind_of(jt)->pinned) /* an impact may have loaded it since the last step */
            load = abut_max(load, abut_length(pin_force(jt)));
        square = abut_max(square, jt->bare ? joint_square_frequency(jt, self->bodies.at, load, 0)
                                           : pow(joint_frequency(jt, self->bodies.at), 2));
        for (uint32_t b = 0; b < 2; b++) {
            const uint32_t id = jt->body[b];
            if (!self->bodies.at[id].moves)
                continue;
            speed = self->mass[id] > heaviest ? abut_square(self->motions[id].v) : speed;
            heaviest = abut_max(heaviest, self->mass[id]);
            lightest = abut_min(lightest, self->mass[id]);
            length += (double)(jt->arm[b] + self->size[id].radius);
        }
        if (length == 0)
            continue;
        square = abut_max(square, SINKING * load / (lightest * length) / tol->sinking);
        /* A heavy body may jerk a light link, which must then take all of its energy. */
        if (heaviest > MUCH_HEAVIER * lightest)
            square = abut_max(square, heaviest / lightest * speed / pow(HEAVY_IMPACT * length, 2));
    }
    return 1 / sqrt(square + 1e-290);
}
