/* Systems with many acting contacts, swept through the Cholesky factor L of their matrix.
 *
 * In coupling.c each acting block costs a whole solve, and each change of its multipliers moves every slot that has
 * rows. Here a block keeps only Y = L^-1 J^T, which is sparse, and the system keeps u, the sum of Y y over its blocks.
 * What the motion adds to a block's rows is then Y^T u. The sweeps are the same, but for rounding. */
#include "problem.h"

/* A slack block costs nothing in coupling.c, and here a forward solve and a product in each sweep. So at least one
 * block in this many must act from the start. */
enum { MAX_BLOCKS_FOR_EACH_ACTING = 32 };

static bool acts_at_once(const problem *prob, size_t index, size_t warm_count)
{
    const block_detail *detail = &prob->details[index];
    return index < prob->joints || detail->violation.x < 0 ||
           (index < warm_count && detail->contact && abut_dot(detail->axes.x, detail->contact->history) > 0);
}

/* A block's rows on one system, in scratch memory. */
static sparse_load load_of(const problem *prob, const block *head, const coupling *through)
{
    uint32_t *slots = ABUT_SCRATCH(uint32_t, head->count), count = 0;
    abut_mat3 *blocks = ABUT_SCRATCH(abut_mat3, head->count);
    for (uint32_t k = head->first; k < head->first + head->count; k++)
        if (coupling_at(prob, k) == through) {
            slots[count] = prob->system_slot[prob->slots[k]];
            blocks[count++] = rows_at(prob, k);
        }
    return (sparse_load){slots, blocks, count};
}

/* Each block has two sides, and side 2 b + s is side s of block b. Groups the sides by their couplings. */
static abut_buckets sides_by_coupling(const problem *prob)
{
    uint32_t *coupling_of = ABUT_SCRATCH(uint32_t, 2 * prob->count);
    for (size_t index = 0; index < prob->count; index++) {
        const block *head = &prob->blocks[index];
        uint32_t *sides = &coupling_of[2 * index];
        sides[0] = sides[1] = ABUT_NONE;
        for (uint32_t k = head->first; k < head->first + head->count; k++) {
            const uint32_t found = prob->coupling_of[prob->slots[k]];
            if (found != ABUT_NONE && found != sides[0])
                sides[sides[0] != ABUT_NONE] = found;
        }
    }
    return abut_buckets_make(coupling_of, 2 * prob->count, prob->coupling_count);
}

static bool is_worthwhile(const problem *prob, const uint32_t *sides, size_t count, size_t warm_count)
{
    size_t acting = 0;
    for (size_t k = 0; k < count; k++) {
        if (!prob->details[sides[k] / 2].pending)
            return false;
        acting += acts_at_once(prob, sides[k] / 2, warm_count);
    }
    return acting > 0 && acting * MAX_BLOCKS_FOR_EACH_ACTING >= count;
}

static void solve_forward(problem *prob, coupling *through, const uint32_t *sides, size_t count)
{
    const abut_component *solver = through->system->linear_solver;
    sparse_load *loads = ABUT_SCRATCH(sparse_load, count);
    forward_solution *solutions = ABUT_SCRATCH(forward_solution, count);
    for (size_t k = 0; k < count; k++)
        loads[k] = load_of(prob, &prob->blocks[sides[k] / 2], through);
    cholesky_solver_of(solver)->solve_forward(solver->self, loads, count, solutions);
    through->forward_sum = ABUT_SCRATCH_ZEROED(double, 3 * through->system->slots);
    if (!prob->factored)
        prob->factored = ABUT_SCRATCH_ZEROED(factored_side, 2 * prob->count);
    for (size_t k = 0; k < count; k++)
        prob->factored[sides[k]] = (factored_side){through, solutions[k]};
}

void factored_prepare(problem *prob, size_t warm_count)
{
    abut_buckets sides = {0};
    for (size_t c = 0; c < prob->coupling_count; c++) {
        if (!cholesky_solver_of(prob->couplings[c].system->linear_solver))
            continue;
        if (!sides.start)
            sides = sides_by_coupling(prob);
        const uint32_t *members = sides.members + sides.start[c];
        const size_t count = sides.start[c + 1] - sides.start[c];
        if (is_worthwhile(prob, members, count, warm_count))
            solve_forward(prob, &prob->couplings[c], members, count);
    }
}

abut_mat3 factored_compliance(const problem *prob, size_t index)
{
    abut_mat3 compliance = abut_mat_uniform(0);
    for (const factored_side *side = &prob->factored[2 * index]; side < &prob->factored[2 * index + 2]; side++) {
        if (!side->through)
            continue;
        const size_t length = side->rows.length;
        const double *x = side->rows.values, *y = x + length, *z = y + length;
        const double xy = doubles_dot(x, y, length), xz = doubles_dot(x, z, length), yz = doubles_dot(y, z, length);
        compliance = abut_mat_madd(compliance, side->through->factor,
                                   abut_mat_columns(abut_vec(doubles_dot(x, x, length), xy, xz),
                                                    abut_vec(xy, doubles_dot(y, y, length), yz),
                                                    abut_vec(xz, yz, doubles_dot(z, z, length))));
    }
    return compliance;
}

double factored_motion(const problem *prob, size_t index, uint32_t row)
{
    double motion = 0;
    for (const factored_side *side = &prob->factored[2 * index]; side < &prob->factored[2 * index + 2]; side++) {
        if (!side->through)
            continue;
        const double *values = side->rows.values + row * side->rows.length;
        for (size_t r = 0; r < side->rows.range_count; r++) {
            const row_range range = side->rows.ranges[r];
            motion += doubles_dot(values, side->through->forward_sum + range.first, range.count);
            values += range.count;
        }
    }
    return motion;
}

void factored_change(const problem *prob, size_t index, abut_vec3 change)
{
    for (const factored_side *side = &prob->factored[2 * index]; side < &prob->factored[2 * index + 2]; side++) {
        if (!side->through)
            continue;
        const abut_vec3 by = abut_scale(side->through->factor, change);
        const size_t length = side->rows.length;
        const double *values = side->rows.values;
        for (size_t r = 0; r < side->rows.range_count; r++) {
            const row_range range = side->rows.ranges[r];
            double *restrict sum = side->through->forward_sum + range.first;
            for (size_t k = 0; k < range.count; k++)
                sum[k] += by.x * values[k] + by.y * values[length + k] + by.z * values[2 * length + k];
            values += range.count;
        }
    }
}
