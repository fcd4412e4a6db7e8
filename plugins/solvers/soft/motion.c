/* The states along a sub-step, and the equations of backward Euler without the contacts:
 *     M (u - coasting) / h^2 = f(x + u, u / h) - (rayleighMass M - rayleighStiffness K) u / h
 * A free frame coasts by Euler's equations, so that spinning neither gains nor loses energy. */
#include "soft.h"

/* A slot's `inertia` is at least this fraction of its stiffness. */
#define MIN_INERTIA 1e-7

static bool tumbles(const abut_state *root, size_t i)
{
    return root->inertia && !abut_state_is_projected(root, root->count + i) && !abut_mat_is_uniform(root->inertia[i]) &&
           abut_mat_determinant(root->inertia[i]) > 0;
}

static void begin_frame(solver *self, const abut_state *root, size_t i)
{
    const size_t slot = root->solver.slot + root->count + i;
    const abut_quat start = self->start_q[root->solver.slot + i] = root->q[i];
    self->precession[slot] = abut_zero();
    if (!tumbles(root, i))
        return;
    abut_quat end = start;
    abut_vec3 spin = self->start_v[slot];
    abut_free_rotation(root->inertia[i], self->h, &end, &spin);
    self->coasting[slot] = abut_scale(self->h, spin);
    self->precession[slot] =
        abut_quat_to_rotvec(abut_quat_mul(end, abut_quat_inverse(abut_quat_advance(start, self->coasting[slot]))));
}

void motion_begin(solver *self)
{
    abut_system *system = self->system;
    system->newton_step = self->h;
    abut_system_get_velocity(system, self->start_v);
    for (size_t slot = 0; slot < self->slots; slot++)
        self->coasting[slot] = abut_scale(self->h, self->start_v[slot]);
    for (size_t r = 0; r < system->roots.count; r++) {
        const abut_state *root = system->roots.at[r];
        memcpy(self->start_x + root->solver.slot, root->x, root->count * sizeof *root->x);
        for (size_t i = 0; i < root->count && root->rigid; i++)
            begin_frame(self, root, i);
    }
    memcpy(self->u, self->coasting, self->slots * sizeof *self->u);
}

void motion_guess_fall(solver *self)
{
    for (size_t r = 0; r < self->system->roots.count; r++) {
        const abut_state *root = self->system->roots.at[r];
        for (size_t slot = root->solver.slot; slot < root->solver.slot + root->count; slot++) {
            const body *bd = &self->bodies.at[self->body_of[slot]];
            if (bd->isolated && !bd->touched)
                self->u[slot] = abut_madd(self->u[slot], self->h * self->h, root->component->node->gravity);
        }
    }
}

static void follow_roots(const abut_system *system)
{
    for (size_t m = 0; m < system->mapped.count; m++)
        abut_state_update_mapped(system->mapped.at[m]);
}

void motion_pose(void *data, double time)
{
    const solver *self = data;
    const double rate = 1 / self->h;
    for (size_t r = 0; r < self->system->roots.count; r++) {
        abut_state *root = self->system->roots.at[r];
        const abut_vec3 *u = self->u + root->solver.slot,
                        *precession = self->precession + root->solver.slot + root->count;
        for (size_t i = 0; i < root->count; i++)
            root->x[i] = abut_madd(self->start_x[root->solver.slot + i], time, u[i]);
        for (size_t i = 0; i < root->count && root->rigid; i++) {
            const abut_quat start = self->start_q[root->solver.slot + i];
            const abut_vec3 angle = abut_scale(time, u[root->count + i]);
            root->q[i] = abut_square(angle) == 0
                             ? start
                             : abut_quat_advance(abut_quat_advance(start, angle), abut_scale(time, precession[i]));
        }
        for (size_t k = 0; k < abut_slots(root); k++)
            root->v[k] = abut_scale(rate, u[k]);
    }
    follow_roots(self->system);
}

/* Penalty contacts report only the force of the last evaluation. */
static void evaluate_forces(const solver *self)
{
    abut_system *system = self->system;
    for (size_t k = 0; k < system->penalties.count; k++)
        system->penalties.at[k].bond->contact->force = abut_zero();
    abut_system_force(system, ABUT_NO_GYROSCOPE, 1, self->smooth);
}

static void add_diagonal_block(void *data, uint32_t row, uint32_t column, const abut_mat3 *block)
{
    abut_mat3 *diagonal = data;
    if (row == column)
        diagonal[row] = abut_mat_madd(diagonal[row], 1, *block);
}

/* Sums the diagonal blocks of a root of particles, many times as fast as abut_operator_blocks. */
static void gather_diagonal(const abut_operator *matrix, const abut_state *root, abut_mat3 *diagonal)
{
    for (size_t e = 0; e < root->solver.edges.count; e++) {
        const abut_edge *edge = &root->solver.edges.at[e];
        diagonal[edge->a] = abut_mat_madd(diagonal[edge->a], -matrix->stiffness_factor, root->solver.stiffness.edge[e]);
        diagonal[edge->b] = abut_mat_madd(diagonal[edge->b], -matrix->stiffness_factor,
                                          abut_mat_transpose(root->solver.stiffness.edge[e]));
    }
    for (size_t i = 0; i < root->count && root->mass; i++)
        diagonal[i] = abut_mat_madd(diagonal[i], matrix->mass_factor * root->mass[i], abut_mat_uniform(1));
    for (const abut_projection *proj = root->solver.projections.at;
         proj < root->solver.projections.at + root->solver.projections.count; proj++)
        diagonal[proj->slot] = abut_mat_rotated(proj->projector, diagonal[proj->slot]);
}

static void sum_diagonal(solver *self)
{
    memset(self->diagonal, 0, self->slots * sizeof *self->diagonal);
    abut_system rest = *self->system;
    abut_operator matrix = self->matrix;
    matrix.system = &rest;
    matrix.inertia = ABUT_SCRATCH(abut_mat3 *, rest.roots.count);
    rest.roots = (abut_states){ABUT_SCRATCH(abut_state *, rest.roots.count)};
    for (size_t r = 0; r < self->system->roots.count; r++) {
        abut_state *root = self->system->roots.at[r];
        if (!root->rigid && !root->solver.coupled_mass && !root->solver.stiffness.diagonal &&
            (root->solver.projections.count == 0 || !self->matrix.coupled)) {
            gather_diagonal(&self->matrix, root, self->diagonal + root->solver.slot);
            continue;
        }
        matrix.inertia[rest.roots.count] = self->matrix.inertia[r];
        rest.roots.at[rest.roots.count++] = root;
    }
    abut_operator_blocks(&matrix, add_diagonal_block, self->diagonal);
}

static void find_diagonal(solver *self)
{
    sum_diagonal(self);
    for (size_t r = 0; r < self->system->roots.count; r++) {
        const abut_state *root = self->system->roots.at[r];
        for (size_t k = 0; k < abut_slots(root); k++) {
            const size_t slot = root->solver.slot + k;
            const double stiffness = mean_of_diagonal(&self->diagonal[slot]);
            self->compliance[slot] = root->solver.dynamic ? invert_block(self->diagonal[slot]) : abut_mat_uniform(0);
            self->inertia[slot] =
                root->rigid ? stiffness
                            : abut_max(root->mass ? root->mass[k] / (self->h * self->h) : 0, MIN_INERTIA * stiffness);
        }
    }
}

/* smooth -= (mass_factor M + stiffness_factor K) x */
static void subtract_product(solver *self, double mass_factor, double stiffness_factor, const abut_vec3 *x,
                             abut_vec3 *product)
{
    self->matrix.mass_factor = mass_factor;
    self->matrix.stiffness_factor = stiffness_factor;
    abut_operator_apply(&self->matrix, x, product);
    abut_system_madd(self->system, self->smooth, -1, product);
}

void motion_evaluate(solver *self, bool assemble)
{
    abut_system *system = self->system;
    const double h = self->h;
    if (assemble)
        self->matrix = abut_system_linearise(system, ABUT_NO_GYROSCOPE, self->smooth);
    if (!assemble || system->penalties.count > 0)
        evaluate_forces(self);
    abut_system_project(system, self->smooth);

    abut_vec3 *change = abut_system_vector(system), *product = abut_system_vector(system);
    for (size_t slot = 0; slot < self->slots; slot++)
        change[slot] = abut_sub(self->u[slot], self->coasting[slot]);
    subtract_product(self, 1 / (h * h), 0, change, product);
    if (self->rayleigh_mass > 0 || self->rayleigh_stiffness > 0)
        subtract_product(self, self->rayleigh_mass / h, -self->rayleigh_stiffness / h, self->u, product);
    self->matrix.mass_factor = 1 / (h * h) + self->rayleigh_mass / h;
    self->matrix.stiffness_factor = -1 - self->rayleigh_stiffness / h;
    if (assemble)
        find_diagonal(self);
    self->joints.outdated |= assemble;
}

/* The remaining residual would change a body's momentum by a little that no force accounts for. That is corrected in
 * the velocities, unless the body is supported, where the next step's contacts see to it. */
static void balance_momentum(const solver *self)
{
    const size_t mark = abut_scratch_mark();
    abut_vec3 *residuals = ABUT_SCRATCH_ZEROED(abut_vec3, self->bodies.count);
    for (uint32_t pass = 0; pass < 2; pass++)
        for (size_t r = 0; r < self->system->roots.count; r++) {
            const abut_state *root = self->system->roots.at[r];
            for (size_t i = 0; i < root->count; i++) {
                const uint32_t b = self->body_of[root->solver.slot + i];
                const body *bd = &self->bodies.at[b];
                if (pass == 0)
                    residuals[b] = abut_add(residuals[b], self->residual[root->solver.slot + i]);
                else if (!bd->supported)
                    root->v[i] =
                        abut_madd(root->v[i], self->h / (bd->mass * (1 + self->h * self->rayleigh_mass)), residuals[b]);
            }
        }
    abut_scratch_release(mark);
}

/* Gives a frame the spin that it would have if its torque had acted at the start of the sub-step, and it had then
 * tumbled freely. A body that swings about a point would otherwise lose its energy. */
static void tumble_after_kick(const solver *self, const abut_state *root, size_t i)
{
    const size_t slot = root->solver.slot + root->count + i;
    if (!root->rigid || !root->solver.system || !tumbles(root, i) || !slot_yields(self, (uint32_t)slot))
        return;
    abut_quat q = self->start_q[root->solver.slot + i];
    const abut_vec3 kick = abut_unrotate(root->q[i], abut_sub(self->u[slot], self->coasting[slot]));
    abut_vec3 spin = abut_madd(self->start_v[slot], 1 / self->h, abut_rotate(q, kick));
    abut_free_rotation(root->inertia[i], self->h, &q, &spin);
    root->v[root->count + i] = abut_rotate(root->q[i], abut_unrotate(q, spin));
}

static void finish_swings(const solver *self)
{
    const abut_linkage *linkage = self->joints.linkage;
    for (size_t b = 0; linkage && b < linkage->bodies.count; b++)
        tumble_after_kick(self, linkage->bodies.at[b].root, linkage->bodies.at[b].index);
    for (size_t r = 0; r < self->system->roots.count; r++) {
        const abut_state *root = self->system->roots.at[r];
        for (size_t i = 0; root->solver.moment && i < root->count; i++)
            if (abut_square(root->solver.moment[i]) > 0)
                tumble_after_kick(self, root, i);
    }
}

void motion_finish(solver *self)
{
    const double kept = exp(-self->h * self->damping);
    balance_momentum(self);
    finish_swings(self);
    for (size_t r = 0; r < self->system->roots.count; r++) {
        const abut_state *root = self->system->roots.at[r];
        for (uint32_t k = 0; k < abut_slots(root); k++) {
            const uint32_t slot = (uint32_t)root->solver.slot + k;
            const abut_vec3 free = abut_state_project(root, k, root->v[k]),
                            driven = abut_sub(self->start_v[slot], abut_state_project(root, k, self->start_v[slot]));
            root->v[k] = slot_yields(self, slot) ? abut_madd(driven, kept, free) : self->start_v[slot];
        }
    }
    follow_roots(self->system);
}

void motion_undo(solver *self)
{
    motion_pose(self, 0);
    abut_system_set_velocity(self->system, self->start_v);
    follow_roots(self->system);
}
