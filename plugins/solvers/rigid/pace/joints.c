/* What an island's joints ask of its span and its sub-steps. */
#include "pace.h"

#include "plugins/solvers/rigid/joints.h"

/* In radians: how far a body may turn in a span, if its joint is in a pin pack and not plain. */
#define MAX_TURN 0.25

/* The time in which a motor or a servo could move its coordinate by `allowed` beyond where it is heading. */
static double time_of_drive(const solver *self, const joint *jt, const abut_motion *poses, const abut_joint_row *drive,
                            double allowed)
{
    const abut_row *row = &drive->row;
    const bool servo = is_spring(row);
    if (servo && fabs(row->error) < allowed)
        return HUGE_VAL;
    const double force = abut_min(abut_max(-row->low, row->high), servo ? row->stiffness * fabs(row->error) : HUGE_VAL);
    if (jt->packable &&
        force * (double)jt->mobility * abut_square(drive->angular[1]) * self->dt * self->dt < 2 * allowed)
        return HUGE_VAL;
    return abut_max(sqrt(2 * allowed / (force * row_inverse_mass(jt, self->bodies.at, drive) + 1e-290)),
                    servo ? 0
                          : allowed / (fabs(row->speed - abut_joint_row_rate(drive, poses, jt->body_count)) + 1e-290));
}

/* Evaluates a joint's own rows. A body may move by `travel`, and none is further than `reach` from the first. */
static double survey_joint(const solver *self, const joint *jt, double travel, double reach)
{
    abut_motion poses[ABUT_JOINT_BODIES];
    abut_joint_row rows[ABUT_JOINT_ROWS];
    for (uint32_t b = 0; b < jt->body_count; b++)
        poses[b] = abut_joint_pose(jt->of, b);
    const double angle = travel / (reach + (double)jt->arm[1] + 1e-290);
    double longest = HUGE_VAL;
    for (uint32_t r = kind_of(jt)->evaluate(jt->component->self, jt->index, poses, rows); r-- > 0;) {
        if (jt->packable)
            self->spin_rows.at[jt->first_row + r] = spin_row_of(&rows[r]);
        if (travel < HUGE_VAL && (rows[r].row.speed != 0 || is_spring(&rows[r].row)))
            longest = abut_min(
                longest, time_of_drive(self, jt, poses, &rows[r], abut_square(rows[r].linear[1]) > 0 ? travel : angle));
    }
    return longest;
}

double survey_joints(const solver *self, const island *isl, const tolerances *tol)
{
    const uint32_t *j = isl->joints, *end = j + isl->joint_count;
    while (j < end && self->joints.at[*j].bare)
        j++;
    double length = HUGE_VAL, reach = 0, longest = HUGE_VAL;
    for (const uint32_t *b = isl->bodies; j < end && b < isl->bodies + isl->body_count; b++) {
        length = abut_min(length, (double)self->size[*b].length);
        reach = abut_max(reach, abut_distance(self->motions[*b].x, self->motions[*isl->bodies].x) +
                                    (double)self->size[*b].swing);
    }
    for (; j < end; j++)
        if (!self->joints.at[*j].bare)
            longest = abut_min(longest, survey_joint(self, &self->joints.at[*j], tol->travel * length, reach));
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

bool is_in_crowd(const solver *self, const island *isl)
{
    bool crowded = isl->joint_count > 0;
    for (size_t j = 0; j < isl->joint_count && crowded; j++)
        crowded = self->joints.at[isl->joints[j]].crowded;
    return crowded;
}

/* The greater of `square` and a quotient, with a division only if that is the greater. */
static double raised(double square, double dividend, double divisor)
{
    return dividend > square * divisor ? dividend / divisor : square;
}

double soft_joint_substep(const solver *self, const island *isl, const tolerances *tol)
{
    double square = 0; /* of the greatest rate */
    for (const uint32_t *j = isl->joints; j < isl->joints + isl->joint_count; j++) {
        const joint *jt = &self->joints.at[*j];
        const bool pinned = jt->packable || kind_of(jt)->pinned;
        double load = (double)jt->load, lightest = HUGE_VAL, heaviest = 0, length = 0;
        if (isl->manifold_count > 0 && pinned) /* an impact may have loaded it since the last step */
            load = abut_max(load, abut_length(pin_force(jt)));
        square = abut_max(square, pinned ? joint_square_frequency(jt, self->bodies.at, load, 0)
                                         : pow(joint_frequency(jt, self->bodies.at), 2));
        uint32_t heavy = 0;
        for (uint32_t b = 0; b < 2; b++) {
            const uint32_t id = jt->body[b];
            if (!self->bodies.at[id].moves)
                continue;
            heavy = self->mass[id] > heaviest ? id : heavy;
            heaviest = abut_max(heaviest, self->mass[id]);
            lightest = abut_min(lightest, self->mass[id]);
            length += (double)(jt->arm[b] + self->size[id].radius);
        }
        if (length == 0)
            continue;
        square = raised(square, SINKING * load, lightest * length * tol->sinking);
        /* A heavy body may jerk a light link, which must then take all of its energy. */
        if (heaviest > tol->heavier * lightest)
            square = raised(square, heaviest / lightest * abut_square(self->motions[heavy].v),
                            pow(HEAVY_IMPACT * length, 2));
    }
    return 1 / sqrt(square + 1e-290);
}
