/* A system's matrix, block by block, for solvers that factorise it. */
#include <abut/system.h>

typedef struct assembly {
    const abut_operator *matrix;
    const abut_mat3 **projectors; /* each slot's projector; NULL where it is unconstrained */
    abut_block_sink *add;
    void *data;
} assembly;

/* Emits one projected block of the symmetric matrix. Blocks below the diagonal are dropped. */
static void emit(const assembly *out, size_t row, size_t column, abut_mat3 block)
{
    if (row > column)
        return;
    if (out->projectors[row])
        block = abut_mat_mul(*out->projectors[row], block);
    if (out->projectors[column])
        block = abut_mat_mul(block, abut_mat_transpose(*out->projectors[column]));
    out->add(out->data, (uint32_t)row, (uint32_t)column, &block);
}

/* The Jacobian of one slot of a mapped state: a block for each of some slots of the system. */
typedef struct jacobian {
    size_t count;
    size_t *slots;
    abut_mat3 *blocks;
} jacobian;

static jacobian jacobian_of(abut_state *state, size_t slot)
{
    const abut_state *root = state->root;
    const abut_anchor anchor = abut_anchor_at(state, (uint32_t)(slot < state->count ? slot : slot - state->count));
    abut_term *terms = ABUT_SCRATCH(abut_term, state->mapping.max_terms);
    const size_t count = abut_anchor_terms(&anchor, terms);
    jacobian jac = {0, ABUT_SCRATCH(size_t, 2 * count), ABUT_SCRATCH(abut_mat3, 2 * count)};
    for (const abut_term *term = terms; term < terms + count; term++) {
        if (slot < state->count) {
            jac.slots[jac.count] = root->solver.slot + term->index;
            jac.blocks[jac.count++] = abut_mat_uniform(term->weight);
        }
        if (root->rigid) {
            jac.slots[jac.count] = root->solver.slot + root->count + term->index;
            jac.blocks[jac.count++] = slot < state->count ? abut_mat_cross(abut_neg(term->arm)) : abut_mat_uniform(1);
        }
    }
    return jac;
}

static void emit_in_state(const assembly *out, abut_state *state, size_t row, size_t column, abut_mat3 block)
{
    if (!abut_is_mapped(state)) {
        emit(out, state->solver.slot + row, state->solver.slot + column, block);
        return;
    }
    const size_t mark = abut_scratch_mark();
    const jacobian left = jacobian_of(state, row), right = jacobian_of(state, column);
    for (size_t p = 0; p < left.count; p++)
        for (size_t q = 0; q < right.count; q++)
            emit(out, left.slots[p], right.slots[q],
                 abut_mat_mul(abut_mat_transpose(left.blocks[p]), abut_mat_mul(block, right.blocks[q])));
    abut_scratch_release(mark);
}

static void emit_state(const assembly *out, abut_state *state, const abut_mat3 *inertia)
{
    const double mass_factor = out->matrix->mass_factor, stiffness_factor = out->matrix->stiffness_factor;
    const size_t mark = abut_scratch_mark(), slots = abut_slots(state);
    abut_mat3 *diagonal = ABUT_SCRATCH_ZEROED(abut_mat3, slots);
    for (size_t slot = 0; slot < slots; slot++) {
        if (state->mass)
            diagonal[slot] = abut_mat_scale(mass_factor, slot < state->count ? abut_mat_uniform(state->mass[slot])
                                                                             : inertia[slot - state->count]);
        if (state->solver.stiffness.diagonal)
            diagonal[slot] = abut_mat_madd(diagonal[slot], stiffness_factor, state->solver.stiffness.diagonal[slot]);
    }
    for (size_t e = 0; e < state->solver.edges.count; e++) {
        const abut_edge *edge = &state->solver.edges.at[e];
        const abut_mat3 block = abut_mat_madd(abut_mat_uniform(mass_factor * edge->mass), stiffness_factor,
                                              state->solver.stiffness.edge[e]);
        emit_in_state(out, state, edge->a, edge->b, block);
        emit_in_state(out, state, edge->b, edge->a, abut_mat_transpose(block));
        diagonal[edge->a] = abut_mat_madd(diagonal[edge->a], -1, block);
        diagonal[edge->b] = abut_mat_madd(diagonal[edge->b], -1, abut_mat_transpose(block));
    }
    for (size_t slot = 0; slot < slots; slot++)
        emit_in_state(out, state, slot, slot, diagonal[slot]);
    abut_scratch_release(mark);
}

void abut_operator_blocks(const abut_operator *matrix, abut_block_sink *add, void *data)
{
    const abut_system *system = matrix->system;
    const size_t mark = abut_scratch_mark();
    const assembly out = {matrix, ABUT_SCRATCH_ZEROED(const abut_mat3 *, system->slots), add, data};
    for (size_t s = 0; s < system->roots.count; s++) {
        const abut_state *state = system->roots.at[s];
        for (size_t k = 0; k < state->solver.projections.count; k++)
            out.projectors[state->solver.slot + state->solver.projections.at[k].slot] =
                &state->solver.projections.at[k].projector;
    }
    for (size_t s = 0; s < system->roots.count; s++)
        emit_state(&out, system->roots.at[s], matrix->inertia[s]);
    for (size_t s = 0; s < system->mapped.count; s++)
        if (abut_state_contributes(system->mapped.at[s]))
            emit_state(&out, system->mapped.at[s], system->mapped.at[s]->inertia);
    for (size_t r = 0; r < matrix->row_count; r++) {
        const abut_row *row = &matrix->rows[r];
        for (size_t p = 0; p < row->count; p++)
            for (size_t q = 0; q < row->count; q++)
                emit(&out, row->slot[p], row->slot[q],
                     abut_mat_outer(abut_scale(-matrix->stiffness_factor * row->stiffness, row->entry[p]),
                                    row->entry[q]));
    }
    abut_scratch_release(mark);
}
