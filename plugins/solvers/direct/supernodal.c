/* The numeric part of the supernodal factorisation, and solving with it for one right side. */
#include "supernodal.h"

/* CHOLMOD does not pivot within a block, so it is trusted only with pivots well above rounding error. */
#define MIN_TRUSTED_PIVOT (100 * MIN_PIVOT)

/* Sets `kept` from the rank of each diagonal block, and `scales` to its block_scale. Returns false if a direction in
 * which such a block vanishes is coupled to another slot, for then the matrix is indefinite. */
static bool find_unknowns(supernodal *self, const block_matrix *matrix, double *scales)
{
    abut_mat3 *null_vectors = ABUT_SCRATCH(abut_mat3, self->size);
    bool *singular = ABUT_SCRATCH(bool, self->size);
    ABUT_RESIZE(self->kept, self->size);
    for (size_t entry = 0; entry < matrix->count; entry++) {
        const uint32_t slot = matrix_row(matrix, entry);
        if (slot != matrix_column(matrix, entry))
            continue;
        const abut_mat3 block = matrix->blocks[entry];
        scales[slot] = block_scale(block);
        const abut_mat3 inverse = abut_mat_invert_symmetric(block, MIN_PIVOT * scales[slot]);
        const abut_vec3 kept =
            abut_vec(abut_square(inverse.x) > 0, abut_square(inverse.y) > 0, abut_square(inverse.z) > 0);
        self->kept.at[slot] = kept;
        singular[slot] = abut_square(kept) < 3;
        null_vectors[slot] = abut_mat_madd(abut_mat_uniform(1), -1, abut_mat_mul(inverse, block));
    }
    for (size_t entry = 0; entry < matrix->count; entry++) {
        const uint32_t row = matrix_row(matrix, entry), column = matrix_column(matrix, entry);
        const abut_mat3 block = matrix->blocks[entry];
        const double noise = MIN_TRUSTED_PIVOT * (scales[row] + scales[column]);
        if ((singular[column] && block_square(abut_mat_mul(block, null_vectors[column])) > noise * noise) ||
            (singular[row] && block_square(abut_mat_mul(abut_mat_transpose(block), null_vectors[row])) > noise * noise))
            return false;
    }
    return true;
}

static void fill_values(supernodal *self, const block_matrix *matrix)
{
    for (size_t entry = 0; entry < matrix->count; entry++) {
        const uint32_t row = matrix_row(matrix, entry), column = matrix_column(matrix, entry);
        const abut_vec3 rows = self->kept.at[row], columns = self->kept.at[column];
        abut_mat3 block = matrix->blocks[entry];
        block = abut_mat_columns(abut_scale(columns.x, abut_times(rows, block.x)),
                                 abut_scale(columns.y, abut_times(rows, block.y)),
                                 abut_scale(columns.z, abut_times(rows, block.z)));
        if (row == column) {
            block.x.x += 1 - rows.x;
            block.y.y += 1 - rows.y;
            block.z.z += 1 - rows.z;
        }
        size_t position = self->position.at[column];
        if (self->position.at[row] < position) {
            position = self->position.at[row];
            block = abut_mat_transpose(block);
        }
        const int64_t *starts = &self->starts.at[3 * position];
        double *values = self->values.at + 3 * (size_t)self->rank.at[entry];
        memcpy(values + starts[0], &block.x, sizeof block.x);
        memcpy(values + starts[1], &block.y, sizeof block.y);
        memcpy(values + starts[2], &block.z, sizeof block.z);
    }
}

/* Rounding may leave a singular matrix with a small positive pivot, which CHOLMOD accepts. */
static bool pivots_are_trusted(const supernodal *self, const double *scales)
{
    for (size_t index = 0; index < self->factor->nsuper; index++) {
        const supernode node = supernode_at(self, index);
        for (int32_t k = 0; k < node.columns; k++) {
            const int32_t slot = self->order.at[(node.first + k) / 3];
            const double root = supernode_values(self, node)[(size_t)k * (size_t)(node.height + 1)];
            if (abut_along(self->kept.at[slot], (uint32_t)k % 3) > 0 &&
                !(root * root > MIN_TRUSTED_PIVOT * scales[slot]))
                return false;
        }
    }
    return true;
}

static bool factorise(supernodal *self)
{
    cholmod_sparse lower = supernodal_lower_triangle(self);
    const thread_settings before = blas_begin();
    self->library->factorize(&lower, self->factor, &self->common);
    blas_end(before);
    if (self->common.status < CHOLMOD_OK)
        abut_out_of_memory();
    return self->common.status == CHOLMOD_OK;
}

bool supernodal_compute(supernodal *self, const block_matrix *matrix)
{
    const size_t mark = abut_scratch_mark();
    double *scales = ABUT_SCRATCH(double, self->size);
    bool definite = find_unknowns(self, matrix, scales);
    if (definite) {
        fill_values(self, matrix);
        definite = factorise(self) && pivots_are_trusted(self, scales);
    }
    abut_scratch_release(mark);
    return definite;
}

static cholmod_dense dense_column(void *values, size_t rows)
{
    return (cholmod_dense){
        .nrow = rows, .ncol = 1, .nzmax = rows, .d = rows, .x = values, .xtype = CHOLMOD_REAL, .dtype = CHOLMOD_DOUBLE};
}

void supernodal_solve(supernodal *self, const abut_vec3 *b, abut_vec3 *x)
{
    const size_t mark = abut_scratch_mark();
    abut_vec3 *ordered = ABUT_SCRATCH(abut_vec3, self->size);
    cholmod_dense side = dense_column(ordered, 3 * self->size),
                  workspace = dense_column(ABUT_SCRATCH(double, self->factor->maxesize), self->factor->maxesize);
    for (size_t slot = 0; slot < self->size; slot++)
        ordered[self->position.at[slot]] = abut_times(self->kept.at[slot], b[slot]);
    const thread_settings before = blas_begin();
    self->library->lsolve(self->factor, &side, &workspace, &self->common);
    self->library->ltsolve(self->factor, &side, &workspace, &self->common);
    blas_end(before);
    for (size_t slot = 0; slot < self->size; slot++)
        x[slot] = ordered[self->position.at[slot]];
    abut_scratch_release(mark);
}
