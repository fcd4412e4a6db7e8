/* The direct solver: assembles the matrix, and keeps its symbolic factorisation while the same blocks are present. */
#include "factor.h"

#include <string.h>

typedef struct direct {
    factor factors;
    abut_table entry_of;            /* by the key of a block's row and column */
    ABUT_ARRAY(abut_keyed) entries; /* `first` is the block, and `second` is set once something is added to it */
    ABUT_ARRAY(abut_mat3) blocks;
    ABUT_ARRAY(abut_keyed) calls; /* the keys and entries of the last assembly, whose order seldom changes */
    size_t call;
    bool reshaped;
} direct;

static uint32_t find_entry(direct *self, uint64_t key)
{
    const uint32_t entry = abut_table_add(&self->entry_of, key, (uint32_t)self->entries.count);
    if (entry == self->entries.count) {
        ABUT_PUSH(self->entries, (abut_keyed){key, entry, 0});
        ABUT_PUSH(self->blocks, abut_mat_uniform(0));
        self->reshaped = true;
    }
    return entry;
}

static void add_block(void *data, uint32_t row, uint32_t column, const abut_mat3 *block)
{
    direct *self = data;
    const uint64_t key = abut_unordered(row, column);
    if (self->call == self->calls.count)
        ABUT_PUSH(self->calls, (abut_keyed){UINT64_MAX, 0, 0});
    abut_keyed *call = &self->calls.at[self->call++];
    if (call->key != key)
        *call = (abut_keyed){key, find_entry(self, key), 0};
    self->entries.at[call->first].second = 1;
    self->blocks.at[call->first] = abut_mat_madd(self->blocks.at[call->first], 1, *block);
}

/* Drops the entries that nothing was added to, and numbers the others in the order of their keys. */
static void reshape(direct *self, size_t slots)
{
    const size_t mark = abut_scratch_mark(), count = self->entries.count;
    abut_keyed *sorted = memcpy(ABUT_SCRATCH(abut_keyed, count), self->entries.at, count * sizeof *sorted);
    const abut_mat3 *blocks = memcpy(ABUT_SCRATCH(abut_mat3, count), self->blocks.at, count * sizeof *blocks);
    abut_sort(sorted, count);
    abut_table_free(&self->entry_of);
    self->entries.count = self->blocks.count = self->calls.count = 0;
    for (size_t k = 0; k < count; k++)
        if (sorted[k].second) {
            const uint32_t entry = find_entry(self, sorted[k].key);
            self->blocks.at[entry] = blocks[sorted[k].first];
        }
    abut_scratch_release(mark);
    factor_analyse(&self->factors, slots, self->entries.at, self->entries.count);
    self->reshaped = false;
}

static void solve(void *data, const abut_operator *matrix, const abut_vec3 *b, abut_vec3 *x)
{
    direct *self = data;
    for (size_t k = 0; k < self->entries.count; k++) {
        self->entries.at[k].second = 0;
        self->blocks.at[k] = abut_mat_uniform(0);
    }
    self->call = 0;
    abut_operator_blocks(matrix, add_block, self);
    for (size_t k = 0; k < self->entries.count; k++)
        self->reshaped |= !self->entries.at[k].second;
    if (self->reshaped)
        reshape(self, matrix->system->slots);
    factor_compute(&self->factors, self->blocks.at);
    factor_solve(&self->factors, b, x);
    abut_system_project(matrix->system, x);
}

static void solve_again(const void *data, abut_mat3 *sides, const uint32_t *wanted, size_t count)
{
    factor_solve_three(&((const direct *)data)->factors, sides, wanted, count);
}

static const abut_component_type solver_type = {
    .name = "SparseLDLSolver",
    .help = "Solves an implicit step exactly, by sparse L D L^T factorisation",
    .aliases = "EigenSimplicialLDLT EigenSimplicialLLT EigenSparseLU EigenSparseQR CholeskySolver",
    .old_names = "SparseCholeskySolver SparseLUSolver",
    .interface_id = ABUT_LINEAR_SOLVER_ID,
    .functions = &(const abut_linear_solver){sizeof(abut_linear_solver), solve, solve_again},
    .self_size = sizeof(direct),
    .quiet = "L_nnz factorizationInvalidation parallelInverseProduct precomputeSymbolicDecomposition linearSystem "
             "orderingMethod ordering",
};

static const abut_component_type ordering_type = {
    .name = "AMDOrderingMethod",
    .help = "Has no effect: the direct solver always orders by approximate minimum degree",
    .aliases = "COLAMDOrderingMethod NaturalOrderingMethod MetisOrderingMethod",
};

#define ALWAYS(name) ABUT_LACKING(name, "1", "remove it")

static const abut_attribute storage_attributes[] = {
    ALWAYS("applyMappedComponents"), ALWAYS("applyProjectiveConstraints"),
    ALWAYS("assembleMass"),          ALWAYS("assembleStiffness"),
    ALWAYS("enableAssembly"),        {0},
};

static const abut_component_type storage_type = {
    .name = "MatrixLinearSystem",
    .help = "Has no effect: each solver chooses how to store its matrix",
    .aliases = "ConstantSparsityPatternSystem MatrixFreeSystem",
    .attributes = storage_attributes,
    .quiet = "assembleDamping assembleGeometricStiffness checkIndices factorizationInvalidation matrixSize "
             "parallelAssemblyIndependentMatrices",
};

ABUT_PLUGIN("direct", ABUT_COMPONENTS(&solver_type, &ordering_type, &storage_type));
