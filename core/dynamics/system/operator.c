/* Products with the matrix of an implicit step. Each state's stiffness is assembled; springs and mapped states, which
 * reach across states, are applied through their Jacobians. */
#include "dynamics/system/forces.h"
#include "slices.h"

#include <abut/dynamics.h>
#include <abut/simd/lanes.h>

static size_t windows_of(const abut_state *state)
{
    return (abut_slots(state) + WINDOW_SLOTS - 1) / WINDOW_SLOTS;
}

/* Each frame's inertia in world axes; NULL if the state has none. It may be in scratch memory. */
static abut_mat3 *inertia_in_world(const abut_state *state)
{
    if (!state->inertia || !state->solver.true_inertia)
        return state->inertia;
    abut_mat3 *rotated = ABUT_SCRATCH(abut_mat3, state->count);
    for (size_t i = 0; i < state->count; i++)
        rotated[i] = abut_state_inertia(state, i);
    return rotated;
}

void operator_prepare(abut_operator *matrix)
{
    const abut_system *system = matrix->system;
    bool reaches_across = matrix->row_count > 0;
    matrix->inertia = ABUT_SCRATCH(abut_mat3 *, system->roots.count);
    matrix->pieces = ABUT_SCRATCH(piece, system->roots.count + system->slots / WINDOW_SLOTS);
    for (uint32_t s = 0; s < system->roots.count; s++) {
        const abut_state *state = system->roots.at[s];
        matrix->inertia[s] = inertia_in_world(state);
        for (uint32_t window = 0; window < windows_of(state); window++)
            matrix->pieces[matrix->piece_count++] = (piece){s, window};
        reaches_across |= state->solver.coupled_mass;
    }
    for (size_t i = 0; i < system->mapped.count; i++)
        reaches_across |= abut_state_contributes(system->mapped.at[i]);
    matrix->coupled = reaches_across ? abut_system_vector(system) : NULL;
}

static void add_scaled(double factor, const double *restrict mass, const abut_vec3 *restrict x, abut_vec3 *restrict y,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = abut_madd(y[i], factor * mass[i], x[i]);
}

/* Sets one window of y for one state, and returns its part of x . y. The arrays start at the state. */
static double window_product(const abut_operator *matrix, const abut_state *state, const abut_mat3 *inertia,
                             size_t window, const abut_vec3 *x, const abut_vec3 *coupled, abut_vec3 *y)
{
    const size_t begin = window * WINDOW_SLOTS, count = state->count;
    const size_t end = begin + WINDOW_SLOTS < abut_slots(state) ? begin + WINDOW_SLOTS : abut_slots(state);
    const bool stiff = matrix->stiffness_factor != 0;
    if (stiff && state->solver.slices)
        slices_multiply(state, window, matrix->stiffness_factor, x, y);
    else
        memset(y + begin, 0, (end - begin) * sizeof *y);
    for (size_t k = 3 * begin; coupled && k < 3 * end; k++)
        ((double *)y)[k] += ((const double *)coupled)[k];
    if (state->mass && begin < count)
        add_scaled(matrix->mass_factor, state->mass + begin, x + begin, y + begin, (end < count ? end : count) - begin);
    for (size_t slot = begin > count ? begin : count; inertia && slot < end; slot++)
        y[slot] = abut_madd(y[slot], matrix->mass_factor, abut_apply(inertia[slot - count], x[slot]));
    for (size_t slot = begin; stiff && state->solver.stiffness.diagonal && slot < end; slot++)
        y[slot] =
            abut_madd(y[slot], matrix->stiffness_factor, abut_apply(state->solver.stiffness.diagonal[slot], x[slot]));
    for (size_t slot = begin; state->solver.projection_of && slot < end; slot++)
        if (state->solver.projection_of[slot] != ABUT_NONE)
            y[slot] = abut_state_project(state, slot, y[slot]);
    return doubles_dot(&x[begin].x, &y[begin].x, 3 * (end - begin));
}

typedef struct product {
    const abut_operator *matrix;
    const abut_vec3 *x;
    abut_vec3 *y;
} product;

static double multiply_pieces(void *data, size_t begin, size_t end)
{
    const product *job = data;
    const abut_operator *matrix = job->matrix;
    double dot = 0;
    for (const piece *part = matrix->pieces + begin; part < matrix->pieces + end; part++) {
        const abut_state *state = matrix->system->roots.at[part->root];
        dot +=
            window_product(matrix, state, matrix->inertia[part->root], part->window, job->x + state->solver.slot,
                           matrix->coupled ? matrix->coupled + state->solver.slot : NULL, job->y + state->solver.slot);
    }
    return dot;
}

static double row_times(const abut_row *row, const abut_vec3 *x)
{
    double4 sum = {0};
    for (size_t k = 0; k < row->count; k++)
        sum += double4_load3(&row->entry[k]) * double4_load3(&x[row->slot[k]]);
    return double4_sum3(sum);
}

static void add_coupled_mass(const abut_operator *matrix, const abut_state *state, const abut_vec3 *x, abut_vec3 *y)
{
    for (size_t e = 0; e < state->solver.edges.count && state->solver.coupled_mass; e++) {
        const abut_edge *edge = &state->solver.edges.at[e];
        const abut_vec3 share = abut_scale(matrix->mass_factor * edge->mass, abut_sub(x[edge->b], x[edge->a]));
        y[edge->a] = abut_add(y[edge->a], share);
        y[edge->b] = abut_sub(y[edge->b], share);
    }
}

static void add_mapped(const abut_operator *matrix, const abut_state *state, const abut_vec3 *x)
{
    const size_t mark = abut_scratch_mark(), slots = abut_slots(state);
    abut_vec3 *moved = ABUT_SCRATCH_ZEROED(abut_vec3, slots), *result = ABUT_SCRATCH(abut_vec3, slots);
    abut_state_map_velocity(state, x + state->root->solver.slot, moved);
    const abut_mat3 *inertia = inertia_in_world(state);
    for (size_t window = 0; window < windows_of(state); window++)
        window_product(matrix, state, inertia, window, moved, NULL, result);
    add_coupled_mass(matrix, state, moved, result);
    abut_state_map_force(state, result, matrix->coupled + state->root->solver.slot);
    abut_scratch_release(mark);
}

double abut_operator_apply(const abut_operator *matrix, const abut_vec3 *x, abut_vec3 *y)
{
    const abut_system *system = matrix->system;
    if (matrix->coupled) {
        memset(matrix->coupled, 0, system->slots * sizeof *matrix->coupled);
        for (size_t k = 0; k < matrix->row_count; k++) {
            const abut_row *row = &matrix->rows[k];
            row_spread(row, -matrix->stiffness_factor * row->stiffness * row_times(row, x), matrix->coupled);
        }
        for (size_t i = 0; i < system->roots.count; i++)
            add_coupled_mass(matrix, system->roots.at[i], x + system->roots.at[i]->solver.slot,
                             matrix->coupled + system->roots.at[i]->solver.slot);
        for (size_t i = 0; i < system->mapped.count; i++)
            if (abut_state_contributes(system->mapped.at[i]))
                add_mapped(matrix, system->mapped.at[i], x);
    }
    const size_t grain = abut_grain(matrix->piece_count, system->slots, system->grain);
    return abut_parallel_sum(matrix->piece_count, grain, multiply_pieces, &(product){matrix, x, y});
}

void abut_operator_add_outside(const abut_operator *matrix, double span, abut_vec3 *f)
{
    for (const abut_row *row = matrix->rows; row < matrix->rows + matrix->row_count; row++)
        if (row->speed != 0)
            row_spread(row, span * row->stiffness * row->speed, f);
}

void abut_operator_report(const abut_operator *matrix, double span, const abut_vec3 *v)
{
    for (const abut_row *row = matrix->rows; row < matrix->rows + matrix->row_count; row++)
        if (row->contact)
            row->contact->force = abut_madd(row->contact->force,
                                            -span * row->stiffness * (row_times(row, v) - row->speed), row->direction);
}

static void solve_for_acceleration(abut_system *system, abut_vec3 *f)
{
    const size_t mark = abut_scratch_mark();
    abut_operator matrix = {.system = system, .mass_factor = 1};
    operator_prepare(&matrix);
    abut_system_project(system, f);
    const abut_vec3 *force = memcpy(abut_system_vector(system), f, system->slots * sizeof *f);
    const abut_linear_solver *solver = system->linear_solver->type->functions;
    solver->solve(system->linear_solver->self, &matrix, force, f);
    abut_scratch_release(mark);
}

void abut_system_accelerate(abut_system *system, abut_vec3 *f)
{
    for (size_t s = 0; s < system->roots.count; s++)
        if (system->roots.at[s]->solver.coupled_mass) {
            solve_for_acceleration(system, f);
            return;
        }
    for (size_t s = 0; s < system->roots.count; s++) {
        const abut_state *state = system->roots.at[s];
        abut_vec3 *force = f + state->solver.slot, *torque = force + state->count;
        for (size_t i = 0; i < state->count; i++) {
            const bool massive = state->mass && state->mass[i] > 0;
            force[i] = abut_scale(massive ? 1 / state->mass[i] : 0, force[i]);
            if (state->rigid && abut_square(torque[i]) != 0)
                torque[i] =
                    massive ? abut_apply(abut_mat_inverse(abut_state_inertia(state, i)), torque[i]) : abut_zero();
        }
    }
    abut_system_project(system, f);
}
