/* Coupled systems, whose points respond through their linear solver. A block costs one solve, once it first acts. */
#include "problem.h"

static coupling *coupling_for(problem *prob, const abut_state *root)
{
    const abut_component *solver = root->solver.system->linear_solver;
    if (!((const abut_linear_solver *)solver->type->functions)->solve_again) {
        abut_error(root->solver.correction, NULL,
                   "its body has joined a group that %s solves; give every body a SparseLDLSolver", solver->type->name);
        return NULL;
    }
    for (coupling *known = prob->couplings + prob->coupling_count; known-- > prob->couplings;)
        if (known->system == root->solver.system)
            return known;
    const size_t slots = root->solver.system->slots;
    prob->couplings[prob->coupling_count] = (coupling){root->solver.system,
                                                       root_factors(prob, root).solve,
                                                       {ABUT_SCRATCH(uint32_t, slots), 0, slots},
                                                       {ABUT_SCRATCH(uint32_t, slots), 0, slots}};
    return &prob->couplings[prob->coupling_count++];
}

/* Lists the slots of each coupling that have rows, in order. */
static void list_slots(problem *prob, size_t slots)
{
    bool *has_rows = ABUT_SCRATCH(bool, slots);
    for (size_t r = 0; r < prob->reacting.count; r++)
        memset(has_rows + prob->reacting.at[r]->solver.scene_slot, 0, abut_slots(prob->reacting.at[r]));
    for (const block *head = prob->blocks; head < prob->blocks + prob->count; head++)
        for (uint32_t k = head->first; k < head->first + head->count; k++)
            has_rows[prob->slots[k]] = true;
    for (size_t r = 0; r < prob->reacting.count; r++) {
        const size_t first = prob->reacting.at[r]->solver.scene_slot, end = first + abut_slots(prob->reacting.at[r]);
        for (uint32_t slot = (uint32_t)first; slot < end; slot++)
            if (has_rows[slot] && prob->coupling_of[slot] != ABUT_NONE) {
                ABUT_PUSH(prob->couplings[prob->coupling_of[slot]].in_scene, slot);
                ABUT_PUSH(prob->couplings[prob->coupling_of[slot]].in_system, prob->system_slot[slot]);
            }
    }
}

void couplings_find(problem *prob)
{
    size_t count = 0, slots = 0;
    abut_scene_roots(prob->scene, &count, &slots);
    prob->couplings = ABUT_SCRATCH(coupling, prob->reacting.count);
    bool any = false;
    for (size_t r = 0; r < prob->reacting.count; r++)
        any |= root_is_coupled(prob, prob->reacting.at[r]);
    if (!any)
        return;
    prob->coupling_of = ABUT_SCRATCH(uint32_t, slots);
    prob->system_slot = ABUT_SCRATCH(uint32_t, slots);
    for (size_t r = 0; r < prob->reacting.count; r++) {
        const abut_state *root = prob->reacting.at[r];
        const coupling *cp = root_is_coupled(prob, root) ? coupling_for(prob, root) : NULL;
        for (size_t slot = 0; slot < abut_slots(root); slot++) {
            prob->coupling_of[root->solver.scene_slot + slot] = cp ? (uint32_t)(cp - prob->couplings) : ABUT_NONE;
            prob->system_slot[root->solver.scene_slot + slot] = (uint32_t)(root->solver.slot + slot);
        }
    }
    list_slots(prob, slots);
}

static void solve_again(const coupling *cp, abut_mat3 *sides, abut_indices wanted)
{
    const abut_component *solver = cp->system->linear_solver;
    ((const abut_linear_solver *)solver->type->functions)->solve_again(solver->self, sides, wanted.at, wanted.count);
}

static void store(double4 response[3], abut_mat3 columns)
{
    response[0] = double4_of(columns.x);
    response[1] = double4_of(columns.y);
    response[2] = double4_of(columns.z);
}

static far_response solve_response(const problem *prob, const block *head, const coupling *cp)
{
    const size_t mark = abut_scratch_mark();
    abut_mat3 *sides = ABUT_SCRATCH_ZEROED(abut_mat3, cp->system->slots);
    for (uint32_t k = head->first; k < head->first + head->count; k++)
        if (coupling_at(prob, k) == cp)
            sides[prob->system_slot[prob->slots[k]]] = abut_mat_scale(cp->factor, rows_at(prob, k));
    solve_again(cp, sides, cp->in_system);
    const far_response far = {cp, abut_alloc(cp->in_system.count, sizeof *far.response)};
    for (size_t k = 0; k < cp->in_system.count; k++)
        store(far.response[k], sides[cp->in_system.at[k]]);
    for (uint32_t k = head->first; k < head->first + head->count; k++)
        if (coupling_at(prob, k) == cp)
            store(prob->others[k].response, sides[prob->system_slot[prob->slots[k]]]);
    abut_scratch_release(mark);
    return far;
}

void couplings_respond(const problem *prob, size_t index)
{
    const block head = prob->blocks[index];
    block_detail *detail = &prob->details[index];
    for (uint32_t k = head.first; k < head.first + head.count; k++) {
        const coupling *cp = coupling_at(prob, k);
        if (cp && !cp->forward_sum && cp != detail->far[0].through && cp != detail->far[1].through)
            detail->far[detail->far[0].through != NULL] = solve_response(prob, &head, cp);
    }
    rows_compliance(prob, index);
    for (uint32_t k = head.first; k < head.first + head.count; k++)
        if (coupling_at(prob, k)) /* the coupled responses cover it */
            store(prob->others[k].response, abut_mat_uniform(0));
    detail->pending = false;
}

typedef struct finish_job {
    const problem *task;
    abut_mat3 **loads; /* for each coupling that has a load; only the first column counts */
} finish_job;

static void finish_systems(void *data, size_t begin, size_t end)
{
    const finish_job *job = data;
    for (size_t c = begin; c < end; c++) {
        const coupling *cp = &job->task->couplings[c];
        const abut_system *system = cp->system;
        if (!job->loads[c])
            continue;
        const abut_indices all = {abut_sets_make(system->slots), system->slots};
        solve_again(cp, job->loads[c], all);
        for (size_t r = 0; r < system->roots.count; r++) {
            const abut_state *root = system->roots.at[r];
            for (size_t slot = 0; root_is_coupled(job->task, root) && slot < abut_slots(root); slot++)
                job->task->motion[root->solver.scene_slot + slot] =
                    double4_of(abut_state_project(root, slot, job->loads[c][root->solver.slot + slot].x));
        }
    }
}

void couplings_finish(const problem *prob)
{
    finish_job job = {prob, ABUT_SCRATCH_ZEROED(abut_mat3 *, prob->coupling_count)};
    for (size_t index = 0; index < prob->count && prob->coupling_count > 0; index++) {
        const block *head = &prob->blocks[index];
        const block_detail *detail = &prob->details[index];
        for (uint32_t k = head->first; k < head->first + head->count && !detail->pending; k++) {
            const coupling *cp = coupling_at(prob, k);
            abut_mat3 **loads = cp ? &job.loads[cp - prob->couplings] : NULL;
            if (!loads)
                continue;
            *loads = *loads ? *loads : ABUT_SCRATCH_ZEROED(abut_mat3, cp->system->slots);
            abut_vec3 *load = &(*loads)[prob->system_slot[prob->slots[k]]].x;
            *load = abut_madd(*load, cp->factor, abut_apply(rows_at(prob, k), detail->multipliers));
        }
        abut_free(detail->far[0].response);
        abut_free(detail->far[1].response);
    }
    abut_parallel_for(prob->coupling_count, 1, finish_systems, &job);
}
