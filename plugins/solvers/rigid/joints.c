/* Lists the scene's joints by body, and evaluates their rows. */
#include "joints.h"

/* By how many joints memory is fetched ahead. */
enum { AHEAD = 12 };

static uint32_t body_id(const solver *self, const abut_rigid_joint *of, uint32_t b)
{
    const abut_state *root = of->root[b];
    return root && root->solver.home == self->system ? first_body_of(self, root) + of->index[b] : 0;
}

void joints_list(solver *self)
{
    self->joints_measured = false;
    self->joints.count = 0;
    for (size_t c = 0; c < self->joint_lists.count; c++) {
        const abut_joint_list *list = self->joint_lists.at[c]->self;
        for (uint32_t k = 0; k < list->count; k++) {
            joint jt = {.of = &list->at[k],
                        .component = self->joint_lists.at[c],
                        .index = k,
                        .body_count = (uint8_t)list->at[k].body_count};
            for (uint32_t b = 0; b < jt.of->body_count; b++)
                jt.body[b] = body_id(self, jt.of, b);
            ABUT_PUSH(self->joints, jt);
        }
    }
}

void joints_classify(const solver *self)
{
    for (size_t k = 0; k < self->rest.joints.count; k++) {
        joint *jt = &self->joints.at[self->rest.joints.at[k]];
        if (k + AHEAD < self->rest.joints.count) {
            const abut_rigid_joint *later = self->joints.at[self->rest.joints.at[k + AHEAD]].of;
            __builtin_prefetch(later->root);
            __builtin_prefetch(&later->reaction);
            __builtin_prefetch(&later->broken);
        }
        bool present = true;
        jt->lead = 0;
        for (uint32_t b = jt->body_count; b-- > 0;) {
            present &= !jt->of->root[b] || !abut_state_is_absent(jt->of->root[b], jt->of->index[b]);
            jt->lead = self->bodies.at[jt->body[b]].moves ? jt->body[b] : jt->lead;
        }
        jt->lead = present && !jt->of->broken ? jt->lead : 0;
        jt->load = (float)abut_length(jt->of->reaction);
        jt->of->reaction = jt->of->torque = abut_zero();
        if (jt->lead == 0)
            memset(jt->of->force, 0, sizeof jt->of->force);
    }
}

void joints_find_due(const solver *self, island *all)
{
    const abut_indices *awake = &self->rest.joints;
    if (awake->count == 0)
        return;
    all->joints = ABUT_SCRATCH(uint32_t, awake->count);
    for (const uint32_t *j = awake->at; j < awake->at + awake->count; j++) {
        const joint *jt = &self->joints.at[*j];
        if (jt->lead != 0 && self->batch_of[jt->lead] == ABUT_NONE && !body_rests(self, jt->lead) &&
            !(break_force_of(jt) > 0 && jt->of->broken))
            all->joints[all->joint_count++] = *j;
    }
}

uint32_t joint_evaluate_now(const joint *jt, abut_motion *poses, abut_joint_row *rows)
{
    for (uint32_t b = 0; b < jt->body_count; b++)
        poses[b] = abut_joint_pose(jt->of, b);
    return abut_joint_evaluate(jt->component, jt->index, poses, rows);
}
