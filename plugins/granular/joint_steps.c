/* What joints ask of the length of a sub-step, and of the automatic stiffness. */
#include "joints.h"

/* In radians: how far a sub-step may turn a jointed body, and how far it may advance the phase of one that swings. */
#define MAX_TURN 0.05
#define MAX_SWING 0.1
/* The same for a light link that a load shakes, which need only be stable. */
#define MAX_SHAKING 0.5

/* The inverse of the mass that a row would move if its bodies were free. */
static double inverse_mass_of(const abut_linkage *linkage, const abut_linkage_joint *joint, const abut_joint_row *row)
{
    double sum = 0;
    for (uint32_t b = 0; b < joint->of->body_count; b++) {
        const abut_linkage_body *link = joint->body[b] == ABUT_NONE ? NULL : &linkage->bodies.at[joint->body[b]];
        if (!link || link->mass == 0)
            continue;
        sum += abut_square(row->linear[b]) / link->mass;
        if (link->root->rigid)
            sum += abut_dot(row->angular[b],
                            abut_apply(abut_mat_inverse(abut_state_inertia(link->root, link->index)), row->angular[b]));
    }
    return sum;
}

/* A motor or a servo that is not at its aim. Units are m, or rad if it turns. */
typedef struct drive {
    double acceleration; /* the greatest that it could give its coordinate */
    double speed;        /* of a motor; infinity for a servo */
    double error;        /* of a servo; infinity for a motor */
    double lever;        /* m of a surface for each unit of the coordinate */
    bool turns;
} drive;

/* Writes a joint's drives, and returns their number. A body reaches about twice its radius of gyration. */
static uint32_t drives_of(const abut_linkage *linkage, const abut_linkage_joint *joint, const abut_joint_row *rows,
                          uint32_t row_count, drive *drives)
{
    uint32_t count = 0;
    for (uint32_t r = 0; r < row_count; r++) {
        const abut_row *row = &rows[r].row;
        const bool holds = row->stiffness > 0 && row->stiffness < HUGE_VAL, turns = abut_square(rows[r].linear[1]) == 0;
        if (holds ? row->error == 0 : row->speed == 0)
            continue;
        const double force =
            abut_min(abut_max(-row->low, row->high), holds ? row->stiffness * fabs(row->error) : HUGE_VAL);
        const double inverse_mass = inverse_mass_of(linkage, joint, &rows[r]);
        if (inverse_mass > 0)
            drives[count++] = (drive){force * inverse_mass, holds ? HUGE_VAL : fabs(row->speed),
                                      holds ? fabs(row->error) : HUGE_VAL, turns ? 2 * joint->lever : 1, turns};
    }
    return count;
}

/* A weak motor counts with the speed that it gains over one turn or one lever. */
double joints_top_speed(const grains *dem)
{
    abut_linkage *linkage = dem->joints->linkage;
    double top = 0;
    abut_linkage_read(linkage);
    for (const abut_linkage_joint *joint = linkage->joints.at; joint < linkage->joints.at + linkage->joints.count;
         joint++) {
        abut_joint_row rows[ABUT_JOINT_ROWS];
        drive drives[ABUT_JOINT_ROWS];
        const uint32_t count = abut_linkage_evaluate(linkage, joint, false, rows);
        for (uint32_t k = drives_of(linkage, joint, rows, count, drives); k-- > 0;) {
            const drive *by = &drives[k];
            const double way = by->turns ? 2 * ABUT_PI : joint->lever;
            if (by->speed < HUGE_VAL)
                top = abut_max(top, by->lever *
                                        (way > 0 ? abut_min(by->speed, sqrt(2 * by->acceleration * way)) : by->speed));
        }
    }
    return top;
}

/* The square of the frequency at which a joint's bodies would swing under their own weight. */
static double square_swing(const grains *dem, const abut_linkage_joint *joint, const abut_joint_row *rows,
                           uint32_t count)
{
    double length = joint->lever;
    for (uint32_t r = 0; r < count; r++)
        if (rows[r].curvature > 0 && rows[r].row.low < 0 && rows[r].row.high > 0) /* a rod */
            length += 1 / rows[r].curvature;
    return length > 0 ? abut_length(dem->gravity) / length : 0;
}

static double longest_by_drives(const grains *dem, double travel)
{
    abut_linkage *linkage = dem->joints->linkage;
    double longest = HUGE_VAL;
    abut_linkage_read(linkage);
    for (const abut_linkage_joint *joint = linkage->joints.at; joint < linkage->joints.at + linkage->joints.count;
         joint++) {
        abut_joint_row rows[ABUT_JOINT_ROWS];
        drive drives[ABUT_JOINT_ROWS];
        const uint32_t count = abut_linkage_evaluate(linkage, joint, false, rows);
        for (uint32_t k = drives_of(linkage, joint, rows, count, drives); k-- > 0;) {
            const drive *by = &drives[k];
            const double allowed = abut_min(travel / by->lever, by->turns ? MAX_TURN : HUGE_VAL);
            if (by->error > allowed)
                longest = abut_min(longest, abut_max(sqrt(2 * allowed / by->acceleration), allowed / by->speed));
        }
        const double square = count > 0 ? square_swing(dem, joint, rows, count) : 0;
        longest = square > 0 ? abut_min(longest, MAX_SWING / sqrt(square)) : longest;
    }
    return longest;
}

double joints_longest_step(const grains *dem, double travel)
{
    joints *self = dem->joints;
    if (dem->stepping.taken == 0)
        self->drive_step = longest_by_drives(dem, travel);
    double rate = self->shaking / MAX_SHAKING;
    for (size_t j = 0; j < self->linkage->joints.count; j++) {
        const abut_rigid_joint *joint = self->linkage->joints.at[j].of;
        for (uint32_t side = 0; side < 2 && !joint->broken; side++)
            rate = abut_max(rate, abut_length(abut_joint_pose(joint, side).spin) / MAX_TURN);
    }
    return rate > 0 ? abut_min(self->drive_step, 1 / rate) : self->drive_step;
}

void joints_note_shaking(const step *now)
{
    const stepping *steps = &now->dem->stepping;
    const double time = sqrt(now->h * motion_kick(now)), longest = abut_min(steps->whole_step, steps->tolerated_step);
    now->dem->joints->shaking = abut_linkage_shaking(now->dem->joints->linkage, MAX_SHAKING * time / longest) / time;
}
