/* Builds the problem, and takes the solved motion back to the states. */
#include "problem.h"

enum { TASK_BONDS = 128 };

typedef struct building {
    problem *task;
    const abut_bond *bonds;
    size_t bond_count;

    uint32_t *first_slot; /* of each range of bonds, with room for their most */
    size_t room, widest;
} building;

static void build_bonds(void *data, size_t begin, size_t end)
{
    const building *work = data;
    const problem *task = work->task;
    abut_term *terms = ABUT_SCRATCH(abut_term, work->widest);
    uint32_t next = work->first_slot[begin / TASK_BONDS];
    for (size_t k = begin; k < end; k++) {
        task->blocks[task->joints + k].first = next;
        rows_of_bond(task, task->joints + k, &work->bonds[k], terms);
        next += task->blocks[task->joints + k].count;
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

static void build_joints(const problem *task)
{
    uint32_t index = 0, next = 0;
    for (size_t first = 0; first < task->joint_rows.count; first += task->joint_blocks[index++].count) {
        task->blocks[index].first = next;
        rows_of_joint(task, index, &task->joint_rows.at[first], block_length(&task->joint_rows, first));
        next += task->blocks[index].count;
    }
}

static void make_room(building *work, size_t width)
{
    work->room += 2 * width;
    work->widest = width > work->widest ? width : work->widest;
    if (work->room >= ABUT_NONE)
        abut_out_of_memory();
}

static void measure(building *work)
{
    problem *task = work->task;
    for (size_t c = 0; c < task->setup.joints.count; c++) {
        const abut_component *joint = task->setup.joints.at[c];
        ((const abut_joint *)joint->type->functions)->write_rows(joint->self, &task->joint_rows);
    }
    task->rows = task->joint_rows.count;
    for (size_t k = 0; k < task->rows; k++)
        work->room += task->joint_rows.at[k].count;
    for (size_t first = 0; first < task->rows; first += block_length(&task->joint_rows, first))
        task->joints++;
    task->count = task->joints + work->bond_count;
    work->first_slot = ABUT_SCRATCH(uint32_t, work->bond_count / TASK_BONDS + 1);
    for (size_t k = 0; k < work->bond_count; k++) {
        const abut_bond *bond = &work->bonds[k];
        if (k % TASK_BONDS == 0)
            work->first_slot[k / TASK_BONDS] = (uint32_t)work->room;
        make_room(work, abut_anchor_width(&bond->a) + abut_anchor_width(&bond->b));
        task->rows += problem_friction(task, bond->touch) > 0 ? 3 : 1;
    }
}

static void find_islands(problem *task, size_t slots)
{
    uint32_t *sets = abut_sets_make(slots), *island_of_set = ABUT_SCRATCH_ZEROED(uint32_t, slots);
    for (const block *head = task->blocks; head < task->blocks + task->count; head++)
        for (uint32_t k = 1; k < head->count; k++)
            abut_sets_join(sets, task->slots[head->first], task->slots[head->first + k]);
    for (const coupling *own = task->couplings; own < task->couplings + task->coupling_count; own++)
        for (size_t k = 1; k < own->in_scene.count; k++)
            abut_sets_join(sets, own->in_scene.at[0], own->in_scene.at[k]);
    uint32_t *island_of = ABUT_SCRATCH(uint32_t, task->count);
    for (size_t index = 0; index < task->count; index++) {
        const block *head = &task->blocks[index];
        uint32_t *number = head->count > 0 ? &island_of_set[abut_sets_find(sets, task->slots[head->first])] : NULL;
        if (number && *number == 0)
            *number = (uint32_t)++task->island_count;
        island_of[index] = number ? *number - 1 : ABUT_NONE;
    }
    task->islands = abut_buckets_make(island_of, task->count, task->island_count);
}

problem problem_build(abut_scene *scene, problem_setup setup)
{
    problem task = {.setup = setup, .scene = scene};
    building work = {.task = &task};
    size_t roots = 0, slots = 0;
    work.bonds = abut_scene_bonds(scene, setup.bonds, &work.bond_count);
    abut_scene_roots(scene, &roots, &slots);
    measure(&work);
    task.blocks = ABUT_SCRATCH(block, task.count);
    task.details = ABUT_SCRATCH(block_detail, task.count);
    task.joint_blocks = ABUT_SCRATCH(joint_block, task.joints);
    task.slots = ABUT_SCRATCH(uint32_t, work.room);
    task.normals = ABUT_SCRATCH(double4, work.room);
    task.others = ABUT_SCRATCH(slot_rows, work.room);
    task.motion = ABUT_SCRATCH_ZEROED(double4, slots);
    build_joints(&task);
    abut_parallel_for(work.bond_count, TASK_BONDS, build_bonds, &work);
    couplings_find(&task);
    find_islands(&task, slots);
    return task;
}

static void move_root(const problem *task, abut_state *root)
{
    const abut_correction_factors factors = root_factors(task, root);
    const double4 *motion = task->motion + root->solver.scene_slot;
    for (size_t slot = 0; slot < abut_slots(root); slot++)
        root->v[slot] = abut_madd(root->v[slot], factors.velocity / factors.solve, double4_vec(motion[slot]));
    if (task->setup.violation == OF_VELOCITIES) {
        abut_state_predict(root, task->setup.h);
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

void problem_apply(const problem *task)
{
    size_t count = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(task->scene, &count, &slots);
    couplings_finish(task);
    abut_free(task->joint_rows.at);
    for (size_t r = 0; r < count && task->island_count > 0; r++)
        if (root_reacts(task, roots[r]))
            move_root(task, roots[r]);
    for (size_t index = task->joints; index < task->count; index++) {
        if (task->blocks[index].multiplier == 0)
            continue;
        const block_detail *detail = &task->details[index];
        detail->contact->force = abut_madd(detail->contact->force, detail->impulse / task->setup.h,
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
