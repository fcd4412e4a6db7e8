/* Products with the matrix of an implicit step. Each state's stiffness is assembled; springs and mapped states, which
 * reach across states, are applied through their Jacobians. */
#include "simd/lanes.h"

#include <abut/system.h>

typedef struct product {
    const abut_operator *matrix;
    const abut_vec3 *x;
    abut_vec3 *y;
} product;

LANES_INLINE double4 stiffness_row(const abut_matrix *stiffness, size_t slot, const abut_vec3 *x)
{
    double4 a = {0}, b = {0}, c = {0};
    for (uint32_t k = stiffness->start[slot]; k < stiffness->start[slot + 1]; k++) {
        const abut_mat3 *block = &stiffness->block[k];
        const abut_vec3 *value = &x[stiffness->column[k]];
        a += double4_load3(&block->x) * value->x;
        b += double4_load3(&block->y) * value->y;
        c += double4_load3(&block->z) * value->z;
    }
    return a + b + c;
}

static double free_particles_product(double factor, const double *restrict mass, size_t begin, size_t end,
                                     const abut_vec3 *restrict x, const abut_vec3 *restrict coupled,
                                     abut_vec3 *restrict y)
{
    for (size_t i = begin; i < end; i++)
        y[i] = abut_madd(coupled ? coupled[i] : abut_zero(), factor * mass[i], x[i]);
    return doubles_dot(&x[begin].x, &y[begin].x, 3 * (end - begin));
}

/* Sets slots [begin, end) of y for one state, and returns their part of x . y. The arrays start at the state. */
static double state_product(const abut_operator *matrix, const abut_state *state, const abut_mat3 *inertia,
                            size_t begin, size_t end, const abut_vec3 *x, const abut_vec3 *coupled, abut_vec3 *y)
{
    const double mass_factor = matrix->mass_factor, stiffness_factor = matrix->stiffness_factor;
    if (!state->rigid && state->mass && !state->stiffness.start && !state->hold_of)
        return free_particles_product(mass_factor, state->mass, begin, end, x, coupled, y);
    double4 dot = {0};
    for (size_t slot = begin; slot < end; slot++) {
        const double4 own = double4_load3(&x[slot]);
        double4 sum = coupled ? double4_load3(&coupled[slot]) : double4_all(0);
        if (state->mass && slot < state->count)
            sum += mass_factor * state->mass[slot] * own;
        else if (state->mass)
            sum += mass_factor * double4_of(abut_apply(inertia[slot - state->count], x[slot]));
        if (state->stiffness.start)
            sum += stiffness_factor * stiffness_row(&state->stiffness, slot, x);
        if (state->hold_of && state->hold_of[slot] != ABUT_NONE)
            sum = double4_of(abut_state_allow(state, slot, double4_vec(sum)));
        y[slot] = double4_vec(sum);
        dot += own * sum;
    }
    return double4_sum3(dot);
}

static double product_range(void *data, size_t begin, size_t end)
{
    const product *work = data;
    const abut_operator *matrix = work->matrix;
    const abut_states *roots = &matrix->system->roots;
    size_t s = 0;
    for (size_t high = roots->count; begin > 0 && high - s > 1;) {
        const size_t middle = s + (high - s) / 2;
        *(roots->at[middle]->slot <= begin ? &s : &high) = middle;
    }
    double dot = 0;
    for (; s < roots->count && roots->at[s]->slot < end; s++) {
        const abut_state *state = roots->at[s];
        const size_t first = state->slot, last = first + abut_slots(state);
        dot += state_product(matrix, state, matrix->inertia[s], (begin > first ? begin : first) - first,
                             (end < last ? end : last) - first, work->x + first,
                             matrix->coupled ? matrix->coupled + first : NULL, work->y + first);
    }
    return dot;
}

static double row_times(const abut_row *row, const abut_vec3 *x)
{
    double sum = 0;
    for (size_t k = 0; k < row->count; k++)
        sum += abut_dot(row->entry[k], x[row->slot[k]]);
    return sum;
}

static void add_mapped(const abut_operator *matrix, const abut_state *state, const abut_vec3 *x)
{
    const size_t mark = abut_scratch_mark(), slots = abut_slots(state);
    abut_vec3 *moved = ABUT_SCRATCH_ZEROED(abut_vec3, slots), *answer = ABUT_SCRATCH(abut_vec3, slots);
    abut_state_push(state, x + state->root->slot, moved);
    state_product(matrix, state, state->inertia, 0, slots, moved, NULL, answer);
    abut_state_pull(state, answer, matrix->coupled + state->root->slot);
    abut_scratch_release(mark);
}

double abut_operator_apply(const abut_operator *matrix, const abut_vec3 *x, abut_vec3 *y)
{
    const abut_system *system = matrix->system;
    if (matrix->coupled) {
        memset(matrix->coupled, 0, system->slots * sizeof *matrix->coupled);
        for (const abut_row *row = matrix->rows; row < matrix->rows + matrix->row_count; row++)
            abut_row_spread(row, -matrix->stiffness_factor * row->stiffness * row_times(row, x), matrix->coupled);
        for (size_t i = 0; i < system->mapped.count; i++)
            if (abut_state_weighs_in(system->mapped.at[i]))
                add_mapped(matrix, system->mapped.at[i], x);
    }
    return abut_parallel_sum(system->slots, system->grain, product_range, &(product){matrix, x, y});
}

void abut_operator_add_outside(const abut_operator *matrix, double span, abut_vec3 *f)
{
    for (const abut_row *row = matrix->rows; row < matrix->rows + matrix->row_count; row++)
        if (row->spring->outside_speed != 0)
            abut_row_spread(row, -span * row->stiffness * row->spring->outside_speed, f);
}

void abut_operator_report(const abut_operator *matrix, double span, const abut_vec3 *v)
{
    for (const abut_row *row = matrix->rows; row < matrix->rows + matrix->row_count; row++) {
        abut_contact *contact = row->spring->bond->contact;
        const double parting = row_times(row, v) + row->spring->outside_speed;
        contact->force = abut_madd(contact->force, -span * row->stiffness * parting, contact->normal);
    }
}
