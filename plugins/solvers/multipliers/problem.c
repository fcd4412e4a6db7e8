/* Builds the problem, and takes the solved motion back to the states. */
#include "problem.h"

enum { TASK_BONDS = 128 };

typedef struct build_job {
    problem *task;
    const abut_bond *bonds;
    size_t bond_count;

    uint32_t *first_slot; /* for each task of bonds, leaving space for the most slots that they may have */
    size_t capacity, max_width;
} build_job;

static void build_bonds(void *data, size_t begin, size_t end)
{
    const build_job *job = data;
    const problem *prob = job->task;
    abut_term *terms = ABUT_SCRATCH(abut_term, job->max_width);
    uint32_t next = job->first_slot[begin / TASK_BONDS];
    for (size_t k = begin; k < end; k++) {
        prob->blocks[prob->joints + k].first = next;
        rows_of_bond(prob, prob->joints + k, &job->bonds[k], terms);
        next += prob->blocks[prob->joints + k].count;
    }
}

static bool is_unbounded(const abut_row *row)
{
    return row->low == -HUGE_VAL && row->high == HUGE_VAL;
}

/* The number of rows in the block that starts at this one. */
static size_t block_length(const abut_rows *all, size_t first)
{
    size_t end = first + 1;
    while (end < all->count && end < first + 3 && all->at[end].coupled && is_unbounded(&all->at[first]) &&
           is_unbounded(&all->at[end]))
        end++;
    return end - first;
}

static void build_joints(const problem *prob)
{
    uint32_t index = 0, next = 0;
    for (size_t first = 0; first < prob->joint_rows.count; first += prob->joint_blocks[index++].count) {
        prob->blocks[index].first = next;
        rows_of_joint(prob, index, &prob->joint_rows.at[first], block_length(&prob->joint_rows, first));
        next += prob->blocks[index].count;
    }
}

static void measure(build_job *job)
{
    problem *prob = job->task;
    for (size_t c = 0; c < prob->setup.joints.count; c++) {
        const abut_component *joint = prob->setup.joints.at[c];
        ((const abut_joint *)joint->type->functions)->write_rows(joint->self, &prob->joint_rows);
    }
    prob->rows = prob->joint_rows.count;
    for (size_t k = 0; k < prob->rows; k++) {
        abut_row_fold_damper(&prob->joint_rows.at[k], prob->setup.h);
        job->capacity += prob->joint_rows.at[k].count;
    }
    for (size_t first = 0; first < prob->rows; first += block_length(&prob->joint_rows, first))
        prob->joints++;
    prob->count = prob->joints + job->bond_count;
    job->first_slot = ABUT_SCRATCH(uint32_t, job->bond_count / TASK_BONDS + 1);
    for (size_t k = 0; k < job->bond_count; k++) {
        const abut_bond *bond = &job->bonds[k];
        if (k % TASK_BONDS == 0)
            job->first_slot[k / TASK_BONDS] = (uint32_t)job->capacity;
        const size_t width = abut_anchor_width(&bond->a) + abut_anchor_width(&bond->b);
        job->capacity += 2 * width;
        job->max_width = width > job->max_width ? width : job->max_width;
        if (job->capacity >= ABUT_NONE)
            abut_out_of_memory();
        prob->rows += problem_friction(prob, bond->touch) > 0 ? 3 : 1;
    }
}

static void find_islands(problem *prob, size_t slots)
{
    uint32_t *sets = ABUT_SCRATCH(uint32_t, slots), *island_of_set = ABUT_SCRATCH(uint32_t, slots);
    for (size_t r = 0; r < prob->reacting.count; r++) {
        const size_t first = prob->reacting.at[r]->solver.scene_slot, end = first + abut_slots(prob->reacting.at[r]);
        for (size_t slot = first; slot < end; slot++) {
            sets[slot] = (uint32_t)slot;
            island_of_set[slot] = 0;
        }
    }
    for (const block *head = prob->blocks; head < prob->blocks + prob->count; head++)
        for (uint32_t k = 1; k < head->count; k++)
            abut_sets_join(sets, prob->slots[head->first], prob->slots[head->first + k]);
    for (const coupling *cp = prob->couplings; cp < prob->couplings + prob->coupling_count; cp++)
        for (size_t k = 1; k < cp->in_scene.count; k++)
            abut_sets_join(sets, cp->in_scene.at[0], cp->in_scene.at[k]);
    uint32_t *island_of = ABUT_SCRATCH(uint32_t, prob->count);
    for (size_t index = 0; index < prob->count; index++) {
        const block *head = &prob->blocks[index];
        uint32_t *number = head->count > 0 ? &island_of_set[abut_sets_find(sets, prob->slots[head->first])] : NULL;
        if (number && *number == 0)
            *number = (uint32_t)++prob->island_count;
        island_of[index] = number ? *number - 1 : ABUT_NONE;
    }
    prob->islands = abut_buckets_make(island_of, prob->count, prob->island_count);
}

void problem_clear_motion(const problem *prob)
{
    for (size_t r = 0; r < prob->reacting.count; r++) {
        const abut_state *root = prob->reacting.at[r];
        memset(prob->motion + root->solver.scene_slot, 0, abut_slots(root) * sizeof *prob->motion);
    }
}

problem problem_build(abut_scene *scene, problem_setup setup)
{
    problem prob = {.setup = setup, .scene = scene};
    build_job job = {.task = &prob};
    size_t count = 0, slots = 0;
    job.bonds = abut_scene_bonds(scene, setup.bonds, &job.bond_count);
    abut_state *const *roots = abut_scene_roots(scene, &count, &slots);
    prob.reacting.at = ABUT_SCRATCH(abut_state *, count);
    for (size_t r = 0; r < count; r++)
        if (root_reacts(&prob, roots[r]))
            prob.reacting.at[prob.reacting.count++] = roots[r];
    measure(&job);
    prob.blocks = ABUT_SCRATCH(block, prob.count);
    prob.details = ABUT_SCRATCH(block_detail, prob.count);
    prob.joint_blocks = ABUT_SCRATCH(joint_block, prob.joints);
    prob.slots = ABUT_SCRATCH(uint32_t, job.capacity);
    prob.normals = ABUT_SCRATCH(double4, job.capacity);
    prob.others = ABUT_SCRATCH(slot_rows, job.capacity);
    prob.motion = ABUT_SCRATCH(double4, slots);
    problem_clear_motion(&prob);
    build_joints(&prob);
    abut_parallel_for(job.bond_count, TASK_BONDS, build_bonds, &job);
    couplings_find(&prob);
    find_islands(&prob, slots);
    return prob;
}

static void move_root(const problem *prob, abut_state *root)
{
    const abut_correction_factors factors = root_factors(prob, root);
    const double4 *motion = prob->motion + root->solver.scene_slot;
    for (size_t slot = 0; slot < abut_slots(root); slot++)
        root->v[slot] = abut_madd(root->v[slot], factors.velocity / factors.solve, double4_vec(motion[slot]));
    if (prob->setup.violation == OF_VELOCITIES) {
        abut_state_predict(root, prob->setup.h);
        return;
    }
    const double by = factors.position / factors.solve;
    for (size_t i = 0; i < root->count; i++) {
        root->solver.free_x[i] = abut_madd(root->solver.free_x[i], by, double4_vec(motion[i]));
        if (root->rigid)
            root->solver.free_q[i] =
                abut_quat_advance(root->solver.free_q[i], abut_scale(by, double4_vec(motion[root->count + i])));
    }
}

void problem_apply(const problem *prob)
{
    couplings_finish(prob);
    abut_free(prob->joint_rows.at);
    for (size_t r = 0; r < prob->reacting.count && prob->island_count > 0; r++)
        move_root(prob, prob->reacting.at[r]);
    for (size_t index = prob->joints; index < prob->count; index++) {
        if (prob->blocks[index].multiplier == 0)
            continue;
        const block_detail *detail = &prob->details[index];
        detail->contact->force = abut_madd(detail->contact->force, detail->impulse / prob->setup.h,
                                           abut_apply(detail->axes, detail->multipliers));
    }
}

void problem_finish_step(abut_scene *scene)
{
    size_t count = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(scene, &count, &slots);
    for (abut_state *const *root = roots; root < roots + count; root++) {
        if (!(*root)->solver.free_x)
            continue;
        memcpy((*root)->x, (*root)->solver.free_x, (*root)->count * sizeof(abut_vec3));
        if ((*root)->rigid)
            memcpy((*root)->q, (*root)->solver.free_q, (*root)->count * sizeof(abut_quat));
    }
}
