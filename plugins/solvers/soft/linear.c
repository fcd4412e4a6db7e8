/* Solves the linear system of one Newton step, by conjugate gradients with a block Jacobi preconditioner. Where that
 * takes too long, as for a stiff and slender body, the direct solver takes over. */
#include "soft.h"

/* Conjugate gradients get this many iterations, and more for a large system, whose factorisation costs more. The direct
 * solver then has this many steps before they are tried again. */
enum { FEW_ITERATIONS = 60, MAX_ITERATIONS = 20000, DIRECT_STEPS = 25 };

void linear_prepare(solver *self)
{
    const size_t mark = abut_scratch_mark();
    bool *pressed = ABUT_SCRATCH_ZEROED(bool, self->slots);
    abut_mat3 *blocks = self->preconditioner;
    memcpy(blocks, self->compliance, self->slots * sizeof *blocks);
    for (const contact_stiffness *con = self->acting.at; con < self->acting.at + self->acting.count; con++) {
        const jacobian jac = JACOBIAN_OF(&self->constraints, con);
        for (uint32_t k = 0; k < jac.linear_count + jac.angular_count; k++) {
            const bool turns = k >= jac.linear_count;
            const uint32_t slot = turns ? jac.angular[k - jac.linear_count].slot : jac.linear[k].slot;
            blocks[slot] = pressed[slot] ? blocks[slot] : self->diagonal[slot];
            pressed[slot] = true;
            blocks[slot] =
                turns
                    ? abut_mat_madd(blocks[slot], 1,
                                    abut_mat_rotated(abut_mat_cross(jac.angular[k - jac.linear_count].arm), con->block))
                    : abut_mat_madd(blocks[slot], jac.linear[k].weight * jac.linear[k].weight, con->block);
        }
    }
    for (size_t r = 0; r < self->system->roots.count; r++) {
        const abut_state *root = self->system->roots.at[r];
        for (const abut_projection *proj = root->solver.projections.at;
             proj < root->solver.projections.at + root->solver.projections.count; proj++)
            if (pressed[root->solver.slot + proj->slot])
                blocks[root->solver.slot + proj->slot] =
                    abut_mat_rotated(proj->projector, blocks[root->solver.slot + proj->slot]);
    }
    for (size_t slot = 0; slot < self->slots; slot++)
        if (pressed[slot])
            blocks[slot] = invert_block(blocks[slot]);
    abut_scratch_release(mark);
}

double linear_measure(const solver *self, const abut_vec3 *residual)
{
    double sum = 0;
    for (size_t slot = 0; slot < self->slots; slot++)
        sum += self->weight[slot] * abut_dot(residual[slot], abut_apply(self->preconditioner[slot], residual[slot]));
    return sum;
}

double linear_multiply(const solver *self, const abut_vec3 *x, abut_vec3 *y)
{
    double curvature = abut_operator_apply(&self->matrix, x, y);
    for (const contact_stiffness *con = self->acting.at; con < self->acting.at + self->acting.count; con++) {
        const jacobian jac = JACOBIAN_OF(&self->constraints, con);
        const abut_vec3 moved = jacobian_apply(jac, x), force = abut_apply(con->block, moved);
        jacobian_add_transposed(jac, force, y);
        curvature += abut_dot(moved, force);
    }
    return curvature;
}

typedef struct cg_state {
    const solver *self;
    abut_vec3 *x, *residual, *preconditioned, *direction, *product;
    double factor;
    double *measures; /* one for each task */
    size_t grain;
} cg_state;

/* Moves along the direction, and returns residual . preconditioned. */
static double advance(void *data, size_t begin, size_t end)
{
    const cg_state *cg = data;
    double sum = 0, measure = 0;
    for (size_t slot = begin; slot < end; slot++) {
        cg->x[slot] = abut_madd(cg->x[slot], cg->factor, cg->direction[slot]);
        const abut_vec3 residual = cg->residual[slot] = abut_madd(cg->residual[slot], -cg->factor, cg->product[slot]);
        const double dot =
            abut_dot(residual, cg->preconditioned[slot] = abut_apply(cg->self->preconditioner[slot], residual));
        sum += dot;
        measure += cg->self->weight[slot] * dot;
    }
    cg->measures[begin / cg->grain] = measure;
    return sum;
}

static void update_direction(void *data, size_t begin, size_t end)
{
    const cg_state *cg = data;
    double *restrict direction = &cg->direction->x;
    const double *restrict preconditioned = &cg->preconditioned->x;
    for (size_t k = 3 * begin; k < 3 * end; k++)
        direction[k] = preconditioned[k] + cg->factor * direction[k];
}

/* Moves along the direction, and preconditions the new residual. */
static residual_size move_on(cg_state *cg)
{
    const solver *self = cg->self;
    residual_size sums = {abut_parallel_sum(self->slots, cg->grain, advance, cg)};
    for (size_t task = 0; task * cg->grain < self->slots; task++)
        sums.measure += cg->measures[task];
    if (!self->joints.linkage)
        return sums;
    const residual_size joints = joints_precondition(self, cg->residual, cg->preconditioned);
    return (residual_size){sums.square + joints.square, sums.measure + joints.measure};
}

/* Returns whether it has converged. */
static bool solve_by_cg(const solver *self, const abut_vec3 *residual, double enough, size_t iterations,
                        abut_vec3 *step)
{
    const abut_system *system = self->system;
    const size_t slots = self->slots, bytes = slots * sizeof *step, tasks = (slots + system->grain - 1) / system->grain;
    cg_state cg = {self,
                   memset(step, 0, bytes),
                   memcpy(abut_system_vector(system), residual, bytes),
                   abut_system_vector(system),
                   memset(abut_system_vector(system), 0, bytes),
                   memset(abut_system_vector(system), 0, bytes),
                   0,
                   ABUT_SCRATCH(double, tasks),
                   system->grain};
    residual_size now = move_on(&cg);
    if (self->joints.linkage && now.measure <= enough)
        return true;
    for (size_t k = 0; k < iterations && now.square > 0; k++) {
        abut_parallel_for(slots, cg.grain, update_direction, &cg);
        double curvature = linear_multiply(self, cg.direction, cg.product);
        if (self->joints.linkage)
            curvature += joints_multiply(self, cg.factor, cg.direction, cg.product);
        if (!(curvature > 0)) { /* a force with a stiffness of the wrong sign: go downhill at least */
            if (k == 0)
                memcpy(step, cg.direction, bytes);
            return true;
        }
        const double before = now.square;
        cg.factor = before / curvature;
        now = move_on(&cg);
        cg.factor = now.square / before;
        if (now.measure <= enough)
            return true;
    }
    return !(now.square > 0);
}

/* Each contact becomes a row along each principal axis of its stiffness. */
static void add_rows(const solver *self, const contact_stiffness *con, abut_operator *matrix)
{
    const jacobian jac = JACOBIAN_OF(&self->constraints, con);
    const size_t count = jac.linear_count + jac.angular_count;
    abut_mat3 axes;
    const abut_vec3 values = abut_mat_diagonalise(con->block, 1e-12, &axes), directions[3] = {axes.x, axes.y, axes.z};
    uint32_t *slots = ABUT_SCRATCH(uint32_t, count);
    for (uint32_t axis = 0; axis < 3; axis++) {
        abut_vec3 *entries = ABUT_SCRATCH(abut_vec3, count);
        for (uint32_t k = 0; k < jac.linear_count; k++) {
            slots[k] = jac.linear[k].slot;
            entries[k] = abut_scale(jac.linear[k].weight, directions[axis]);
        }
        for (uint32_t k = 0; k < jac.angular_count; k++) {
            slots[jac.linear_count + k] = jac.angular[k].slot;
            entries[jac.linear_count + k] = abut_cross(jac.angular[k].arm, directions[axis]);
        }
        if (abut_along(values, axis) > 1e-12 * abut_max_coordinate(values))
            matrix->rows[matrix->row_count++] =
                (abut_row){.direction = directions[axis],
                           .stiffness = -abut_along(values, axis) / matrix->stiffness_factor,
                           .count = count,
                           .slot = slots,
                           .entry = entries};
    }
}

static void solve_directly(const solver *self, const abut_vec3 *residual, abut_vec3 *step)
{
    abut_operator matrix = self->matrix;
    const abut_linkage *linkage = self->joints.linkage;
    matrix.rows =
        ABUT_SCRATCH(abut_row, matrix.row_count + 3 * self->acting.count + (linkage ? linkage->rows.count : 0));
    if (matrix.row_count > 0)
        memcpy(matrix.rows, self->matrix.rows, matrix.row_count * sizeof *matrix.rows);
    for (size_t k = 0; k < self->acting.count; k++)
        add_rows(self, &self->acting.at[k], &matrix);
    if (linkage)
        joints_add_rows(self, &matrix);
    ((const abut_linear_solver *)self->direct->type->functions)->solve(self->direct->self, &matrix, residual, step);
    for (uint32_t slot = 0; slot < self->slots; slot++)
        step[slot] = slot_yields(self, slot) ? step[slot] : abut_zero();
}

void linear_solve(solver *self, const abut_vec3 *residual, double enough, abut_vec3 *step)
{
    const size_t mark = abut_scratch_mark();
    const size_t iterations = self->direct ? FEW_ITERATIONS + (size_t)(8 * sqrt((double)self->slots)) : MAX_ITERATIONS;
    if ((self->direct_steps == 0 || !self->direct) && !solve_by_cg(self, residual, enough, iterations, step) &&
        self->direct)
        self->direct_steps = DIRECT_STEPS;
    if (self->direct_steps > 0 && self->direct)
        solve_directly(self, residual, step);
    abut_scratch_release(mark);
}
