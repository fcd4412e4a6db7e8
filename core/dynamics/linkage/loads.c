/* What follows from the forces in a linkage: joints that break, and the stiffness that a load gives a chain (Andrews,
 * Teichmann and Kry 2017). */
#include <abut/linkage.h>

enum { POWER_ITERATIONS = 8 };

/* On the joint's second body. */
static abut_vec3 pull_of(const abut_linkage *self, const abut_linkage_joint *joint)
{
    abut_vec3 pull = abut_zero();
    for (uint32_t r = joint->first_row; r < joint->first_row + joint->row_count; r++)
        pull = abut_madd(pull, self->rows.at[r].force, self->rows.at[r].reaction[0]);
    return pull;
}

bool abut_linkage_break(const abut_linkage *linkage)
{
    bool any = false;
    for (const abut_linkage_joint *joint = linkage->joints.at; joint < linkage->joints.at + linkage->joints.count;
         joint++) {
        const double strength = ((const abut_joint_list *)joint->component->self)->break_force;
        if (strength > 0 && abut_square(pull_of(linkage, joint)) > strength * strength)
            any = joint->of->broken = true;
    }
    return any;
}

void abut_linkage_clear(const abut_linkage *linkage)
{
    for (size_t j = 0; j < linkage->joints.count; j++)
        linkage->joints.at[j].of->reaction = linkage->joints.at[j].of->torque = abut_zero();
}

/* A bound on the geometric stiffness, as a linear and an angular block for each body, in scratch memory. */
static const abut_mat3 *stiffness_of(const abut_linkage *self)
{
    abut_mat3 *blocks = ABUT_SCRATCH_ZEROED(abut_mat3, 2 * self->bodies.count);
    for (const abut_linkage_joint *joint = self->joints.at; joint < self->joints.at + self->joints.count; joint++) {
        const double pull = abut_length(pull_of(self, joint));
        double across = 0;
        for (uint32_t r = joint->first_row; r < joint->first_row + joint->row_count; r++)
            across += 2 * fabs(self->rows.at[r].force) * self->rows.at[r].curvature;
        for (uint32_t side = 0; side < 2 && joint->of->body_count == 2; side++) {
            if (joint->body[side] == ABUT_NONE)
                continue;
            abut_mat3 *block = &blocks[2 * (size_t)joint->body[side]];
            const abut_vec3 arm = abut_rotate(self->bodies.at[joint->body[side]].facing, joint->of->local[side]),
                            along = abut_unit(arm);
            block[0] = abut_mat_madd(block[0], across, abut_mat_uniform(1));
            block[1] = abut_mat_madd(block[1], (pull + across * abut_length(arm)) * abut_length(arm),
                                     abut_mat_madd(abut_mat_uniform(1), -1, abut_mat_outer(along, along)));
        }
    }
    return blocks;
}

/* The greatest eigenvalue of the compliance under the joints times the stiffness, by the power method. */
static double constrained_square(abut_linkage *self, const abut_mat3 *blocks)
{
    const size_t count = 2 * self->bodies.count;
    for (size_t k = 0; k < count; k++) /* any start serves that has a part of each mode */
        self->bodies.at[k / 2].move[k % 2] =
            abut_vec(sin(2.4 * (double)k + 1), cos(3.9 * (double)k), sin(1.3 * (double)k + 2));
    double length = 0;
    for (uint32_t iteration = 0; iteration <= POWER_ITERATIONS; iteration++) {
        double square = 0;
        for (size_t k = 0; k < count; k++) {
            abut_linkage_body *body = &self->bodies.at[k / 2];
            const abut_vec3 force = abut_apply(blocks[k], body->move[k % 2]);
            square += abut_dot(force, body->move[k % 2]);
            body->move[k % 2] = abut_apply(body->compliance[k % 2], force);
        }
        if (!(square > 0))
            return 0;
        length = sqrt(square);
        for (size_t k = 0; k < count; k++)
            self->bodies.at[k / 2].move[k % 2] = abut_scale(1 / length, self->bodies.at[k / 2].move[k % 2]);
        abut_linkage_project(self);
    }
    return length;
}

double abut_linkage_shaking(abut_linkage *linkage, double negligible)
{
    const size_t mark = abut_scratch_mark();
    const abut_mat3 *blocks = stiffness_of(linkage);
    double square = 0;
    for (size_t k = 0; k < 2 * linkage->bodies.count; k++) {
        const abut_mat3 *compliance = &linkage->bodies.at[k / 2].compliance[k % 2];
        square = abut_max(square, abut_dot(compliance->x, blocks[k].x) + abut_dot(compliance->y, blocks[k].y) +
                                      abut_dot(compliance->z, blocks[k].z));
    }
    if (square > negligible * negligible)
        square = abut_min(square, constrained_square(linkage, blocks));
    abut_scratch_release(mark);
    return sqrt(square);
}
