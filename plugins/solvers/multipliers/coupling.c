/* Systems whose points answer through their linear solver. A block costs one solve, and only once it acts. */
#include "problem.h"

static coupling *coupling_for(problem *task, const abut_state *root)
{
    const abut_component *solver = root->solver.system->linear_solver;
    if (!((const abut_linear_solver *)solver->type->functions)->solve_again) {
        abut_error(root->solver.correction, NULL,
                   "its body has joined a group that %s solves; give every body a SparseLDLSolver", solver->type->name);
        return NULL;
    }
    for (coupling *known = task->couplings + task->coupling_count; known-- > task->couplings;)
        if (known->system == root->solver.system)
            return known;
    const size_t slots = root->solver.system->slots;
    task->couplings[task->coupling_count] = (coupling){root->solver.system,
                                                       root_factors(task, root).solve,
                                                       {ABUT_SCRATCH(uint32_t, slots), 0, slots},
                                                       {ABUT_SCRATCH(uint32_t, slots), 0, slots}};
    return &task->couplings[task->coupling_count++];
}

void couplings_find(problem *task)
{
    size_t count = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(task->scene, &count, &slots);
    task->couplings = ABUT_SCRATCH(coupling, count);
    for (size_t r = 0; r < count; r++) {
        const abut_state *root = roots[r];
        const coupling *own = root_is_coupled(task, root) ? coupling_for(task, root) : NULL;
        if (own && !task->coupling_of) {
            task->coupling_of = memset(ABUT_SCRATCH(uint32_t, slots), UINT8_MAX, slots * sizeof(uint32_t));
            task->system_slot = ABUT_SCRATCH(uint32_t, slots);
        }
        for (size_t slot = 0; own && slot < abut_slots(root); slot++) {
            task->coupling_of[root->solver.scene_slot + slot] = (uint32_t)(own - task->couplings);
            task->system_slot[root->solver.scene_slot + slot] = (uint32_t)(root->solver.slot + slot);
        }
    }
    if (!task->coupling_of)
        return;
    bool *has_rows = ABUT_SCRATCH_ZEROED(bool, slots);
    for (const block *head = task->blocks; head < task->blocks + task->count; head++)
        for (uint32_t k = head->first; k < head->first + head->count; k++)
            has_rows[task->slots[k]] = true;
    for (uint32_t slot = 0; slot < slots; slot++)
        if (has_rows[slot] && task->coupling_of[slot] != ABUT_NONE) {
            ABUT_PUSH(task->couplings[task->coupling_of[slot]].in_scene, slot);
            ABUT_PUSH(task->couplings[task->coupling_of[slot]].in_system, task->system_slot[slot]);
        }
}

static void solve_again(const coupling *own, abut_mat3 *sides, abut_indices wanted)
{
    const abut_component *solver = own->system->linear_solver;
    ((const abut_linear_solver *)solver->type->functions)->solve_again(solver->self, sides, wanted.at, wanted.count);
}

static void store(double4 answers[3], abut_mat3 columns)
{
    answers[0] = double4_of(columns.x);
    answers[1] = double4_of(columns.y);
    answers[2] = double4_of(columns.z);
}

static far_answers answer_through(const problem *task, const block *head, const coupling *own)
{
    const size_t mark = abut_scratch_mark();
    abut_mat3 *sides = ABUT_SCRATCH_ZEROED(abut_mat3, own->system->slots);
    for (uint32_t k = head->first; k < head->first + head->count; k++)
        if (coupling_at(task, k) == own)
            sides[task->system_slot[task->slots[k]]] = abut_mat_scale(own->factor, rows_at(task, k));
    solve_again(own, sides, own->in_system);
    const far_answers far = {own, abut_alloc(own->in_system.count, sizeof *far.answers)};
    for (size_t k = 0; k < own->in_system.count; k++)
        store(far.answers[k], sides[own->in_system.at[k]]);
    for (uint32_t k = head->first; k < head->first + head->count; k++)
        if (coupling_at(task, k) == own)
            store(task->others[k].answers, sides[task->system_slot[task->slots[k]]]);
    abut_scratch_release(mark);
    return far;
}

void couplings_answer(const problem *task, size_t index)
{
    const block head = task->blocks[index];
    block_detail *detail = &task->details[index];
    for (uint32_t k = head.first; k < head.first + head.count; k++) {
        const coupling *own = coupling_at(task, k);
        if (own && !own->forward_sum && own != detail->far[0].through && own != detail->far[1].through)
            detail->far[detail->far[0].through != NULL] = answer_through(task, &head, own);
    }
    rows_weigh(task, index);
    for (uint32_t k = head.first; k < head.first + head.count; k++)
        if (coupling_at(task, k)) /* the far answers cover it */
            store(task->others[k].answers, abut_mat_uniform(0));
    detail->unanswered = false;
}

typedef struct finishing {
    const problem *task;
    abut_mat3 **loads; /* for each coupling that anything pushes; the first column counts */
} finishing;

static void finish_systems(void *data, size_t begin, size_t end)
{
    const finishing *work = data;
    for (size_t c = begin; c < end; c++) {
        const coupling *own = &work->task->couplings[c];
        const abut_system *system = own->system;
        if (!work->loads[c])
            continue;
        const abut_indices all = {abut_sets_make(system->slots), system->slots};
        solve_again(own, work->loads[c], all);
        for (size_t r = 0; r < system->roots.count; r++) {
            const abut_state *root = system->roots.at[r];
            for (size_t slot = 0; root_is_coupled(work->task, root) && slot < abut_slots(root); slot++)
                work->task->motion[root->solver.scene_slot + slot] =
                    double4_of(abut_state_project(root, slot, work->loads[c][root->solver.slot + slot].x));
        }
    }
}

void couplings_finish(const problem *task)
{
    finishing work = {task, ABUT_SCRATCH_ZEROED(abut_mat3 *, task->coupling_count)};
    for (size_t index = 0; index < task->count && task->coupling_count > 0; index++) {
        const block *head = &task->blocks[index];
        const block_detail *detail = &task->details[index];
        for (uint32_t k = head->first; k < head->first + head->count && !detail->unanswered; k++) {
            const coupling *own = coupling_at(task, k);
            abut_mat3 **loads = own ? &work.loads[own - task->couplings] : NULL;
            if (!loads)
                continue;
            *loads = *loads ? *loads : ABUT_SCRATCH_ZEROED(abut_mat3, own->system->slots);
            abut_vec3 *load = &(*loads)[task->system_slot[task->slots[k]]].x;
            *load = abut_madd(*load, own->factor, abut_apply(rows_at(task, k), detail->multipliers));
        }
        abut_free(detail->far[0].answers);
        abut_free(detail->far[1].answers);
    }
    abut_parallel_for(task->coupling_count, 1, finish_systems, &work);
}
