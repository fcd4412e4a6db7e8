/* The direct solver: assembles the matrix, chooses how to factorise it, and keeps the symbolic factorisation while the
 * same blocks are present. */
#include "factor.h"
#include "supernodal.h"

#include <stdatomic.h>

/* The supernodal factorisation is used where the block one would take more products of blocks than this, in all and for
 * each block of the matrix. Below either, the supernodes are too narrow for the BLAS to repay the cost of its calls. */
#define MIN_PRODUCTS 5e6
#define MIN_PRODUCTS_PER_BLOCK 400
/* A system that a constraint correction solves with gains far more, by solve_forward, so its thresholds are lower. */
#define MIN_COUPLED_PRODUCTS 1e6
#define MIN_COUPLED_SLOTS 1000

typedef struct direct {
    factor factors;
    supernodal cholesky;
    bool large;            /* `cholesky` is analysed for the present pattern */
    bool factors_analysed; /* `factors` is analysed for it */
    bool has_cholesky;     /* the last matrix is factorised in `cholesky`, and not in `factors` */

    abut_hash_map entry_of;         /* by the key of a block's row and column */
    ABUT_ARRAY(abut_keyed) entries; /* `first` is the block, and `second` is set once something is added to it */
    ABUT_ARRAY(abut_mat3) blocks;
    ABUT_ARRAY(abut_keyed) calls; /* the keys and entries of the last assembly, whose order seldom changes */
    size_t call;
    const bool *fixed; /* during an assembly, for each slot: it is fixed in every direction */
    bool reshaped;
} direct;

static uint32_t find_entry(direct *self, uint64_t key)
{
    const uint32_t entry = abut_hash_map_add(&self->entry_of, key, (uint32_t)self->entries.count);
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
    if (row != column && (self->fixed[row] || self->fixed[column]))
        return; /* the block is zero, and would only add to the factor's fill */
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
static void reshape(direct *self)
{
    const size_t mark = abut_scratch_mark(), count = self->entries.count;
    abut_keyed *sorted = memcpy(ABUT_SCRATCH(abut_keyed, count), self->entries.at, count * sizeof *sorted);
    const abut_mat3 *blocks = memcpy(ABUT_SCRATCH(abut_mat3, count), self->blocks.at, count * sizeof *blocks);
    abut_sort(sorted, count);
    abut_hash_map_free(&self->entry_of);
    self->entries.count = self->blocks.count = self->calls.count = 0;
    for (size_t k = 0; k < count; k++)
        if (sorted[k].second) {
            const uint32_t entry = find_entry(self, sorted[k].key);
            self->blocks.at[entry] = blocks[sorted[k].first];
        }
    abut_scratch_release(mark);
    self->reshaped = false;
}

static const bool *find_fixed_slots(const abut_system *system)
{
    bool *fixed = ABUT_SCRATCH_ZEROED(bool, system->slots);
    for (size_t r = 0; r < system->roots.count; r++) {
        const abut_state *root = system->roots.at[r];
        for (size_t k = 0; k < root->solver.projections.count; k++)
            fixed[root->solver.slot + root->solver.projections.at[k].slot] =
                block_square(root->solver.projections.at[k].projector) == 0;
    }
    return fixed;
}

/* Returns whether the pattern has changed. */
static bool assemble(direct *self, const abut_operator *system_matrix)
{
    const size_t mark = abut_scratch_mark();
    for (size_t k = 0; k < self->entries.count; k++) {
        self->entries.at[k].second = 0;
        self->blocks.at[k] = abut_mat_uniform(0);
    }
    self->call = 0;
    self->fixed = find_fixed_slots(system_matrix->system);
    abut_operator_blocks(system_matrix, add_block, self);
    abut_scratch_release(mark);
    for (size_t k = 0; k < self->entries.count; k++)
        self->reshaped |= !self->entries.at[k].second;
    if (!self->reshaped)
        return false;
    reshape(self);
    return true;
}

/* Whether a correction takes its compliance from this solver. */
static bool is_coupled(const abut_system *system)
{
    for (size_t r = 0; r < system->roots.count; r++) {
        const abut_component *correction = system->roots.at[r]->solver.correction;
        if (correction && !((const abut_correction *)correction->type->functions)->compliance)
            return true;
    }
    return false;
}

/* The choice does not depend on earlier steps, so a run that resumes from a checkpoint makes the same one. */
static void choose_method(direct *self, const abut_system *system, const block_matrix *matrix)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT; /* two workers must not warn at once */
    const double products = factor_order(&self->factors, matrix);
    const bool wide = products > MIN_PRODUCTS && products > MIN_PRODUCTS_PER_BLOCK * (double)matrix->count;
    const bool coupled = products > MIN_COUPLED_PRODUCTS && matrix->size > MIN_COUPLED_SLOTS && is_coupled(system);
    self->large = (wide || coupled) && supernodal_analyse(&self->cholesky, matrix);
    if ((wide || coupled) && !self->large && !atomic_flag_test_and_set(&warned))
        abut_warn(system->linear_solver, NULL,
                  "cannot load CHOLMOD and its BLAS, so large systems are slow; install them, or raise ulimit -v");
    if (self->large)
        memcpy(self->factors.order.at, self->cholesky.order.at, matrix->size * sizeof *self->factors.order.at);
    self->factors_analysed = false;
}

static void solve(void *data, const abut_operator *system_matrix, const abut_vec3 *b, abut_vec3 *x)
{
    direct *self = data;
    const bool reshaped = assemble(self, system_matrix);
    const block_matrix matrix = {system_matrix->system->slots, self->entries.count, self->entries.at, self->blocks.at};
    if (reshaped)
        choose_method(self, system_matrix->system, &matrix);
    self->has_cholesky = self->large && supernodal_compute(&self->cholesky, &matrix);
    if (self->has_cholesky) {
        supernodal_solve(&self->cholesky, b, x);
    } else {
        if (!self->factors_analysed && matrix.size > 0)
            factor_analyse(&self->factors, &matrix);
        self->factors_analysed = true;
        factor_compute(&self->factors, matrix.blocks);
        factor_solve(&self->factors, b, x);
    }
    abut_system_project(system_matrix->system, x);
}

static void solve_again(const void *data, abut_mat3 *sides, const uint32_t *wanted, size_t count)
{
    const direct *self = data;
    if (self->has_cholesky)
        supernodal_solve_three(&self->cholesky, sides, wanted, count);
    else
        factor_solve_three(&self->factors, sides, wanted, count);
}

static bool has_cholesky(const void *data)
{
    return ((const direct *)data)->has_cholesky;
}

static void solve_forward(const void *data, const sparse_load *loads, size_t count, forward_solution *solutions)
{
    supernodal_solve_forward(&((const direct *)data)->cholesky, loads, count, solutions);
}

static const cholesky_solver solver_functions = {
    .base = {.size = sizeof(cholesky_solver), .solve = solve, .solve_again = solve_again},
    .tag = CHOLESKY_TAG,
    .has_cholesky = has_cholesky,
    .solve_forward = solve_forward,
};

static const abut_component_type solver_type = {
    .name = "SparseLDLSolver",
    .help = "Solves an implicit step exactly, by sparse Cholesky or L D L^T factorisation",
    .aliases = "EigenSimplicialLDLT EigenSimplicialLLT EigenSparseLU EigenSparseQR CholeskySolver",
    .old_names = "SparseCholeskySolver SparseLUSolver",
    .interface_id = ABUT_LINEAR_SOLVER_ID,
    .functions = &solver_functions,
    .self_size = sizeof(direct),
    .quiet = "L_nnz factorizationInvalidation parallelInverseProduct precomputeSymbolicDecomposition linearSystem "
             "orderingMethod ordering",
};

static const abut_component_type ordering_type = {
    .name = "AMDOrderingMethod",
    .help = "Has no effect: the direct solver chooses between minimum degree and nested dissection",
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
