/* The symbolic part of the supernodal factorisation. It depends on the matrix's pattern alone. */
#include "supernodal.h"

#include <pthread.h>
#include <stdlib.h>

/* METIS seeds and draws from the C library's one random generator. */
static pthread_mutex_t metis_lock = PTHREAD_MUTEX_INITIALIZER;

static void release(void *data)
{
    supernodal *self = data;
    self->library->free_factor(&self->factor, &self->common);
    self->library->finish(&self->common);
}

static bool start(supernodal *self)
{
    self->library = libraries_load();
    if (!self->library)
        return false;
    self->library->start(&self->common);
    abut_defer(release, self);
    self->common.print = 0;
    self->common.nmethods = 1;
    self->common.quick_return_if_not_posdef = true;
    /* METIS aborts if it runs out of memory, so CHOLMOD first tries for twice the most that it is known to take. */
    self->common.metis_memory = 2;
    return true;
}

static cholmod_sparse lower_pattern(size_t size, int64_t *starts, int64_t *rows)
{
    return (cholmod_sparse){.nrow = size,
                            .ncol = size,
                            .nzmax = (size_t)starts[size],
                            .p = starts,
                            .i = rows,
                            .stype = -1,
                            .itype = CHOLMOD_LONG,
                            .xtype = CHOLMOD_PATTERN,
                            .dtype = CHOLMOD_DOUBLE,
                            .packed = true};
}

cholmod_sparse supernodal_lower_triangle(const supernodal *self)
{
    cholmod_sparse lower = lower_pattern(3 * self->size, self->starts.at, self->rows.at);
    lower.xtype = CHOLMOD_REAL;
    lower.x = self->values.at;
    return lower;
}

/* CHOLMOD's own dissection takes only its separators from METIS. METIS's whole ordering has as much fill, and
 * replaces the process's handler of SIGTERM. */
static void dissect(supernodal *self, const block_matrix *matrix)
{
    int64_t *starts = ABUT_SCRATCH_ZEROED(int64_t, self->size + 1), *rows = ABUT_SCRATCH(int64_t, matrix->count);
    for (size_t entry = 0; entry < matrix->count; entry++) {
        starts[matrix_row(matrix, entry) + 1] = (int64_t)entry + 1;
        rows[entry] = matrix_column(matrix, entry);
    }
    cholmod_sparse graph = lower_pattern(self->size, starts, rows);
    self->common.method[0].ordering = CHOLMOD_NESDIS;
    self->common.supernodal = CHOLMOD_SIMPLICIAL;
    self->common.postorder = true;

    int32_t generator[32] = {0}; /* stands in for the host's, which is left as it was */
    pthread_mutex_lock(&metis_lock);
    char *hosts_generator = initstate(1, (char *)generator, sizeof generator);
    cholmod_factor *ordered = self->library->analyze(&graph, &self->common);
    setstate(hosts_generator);
    pthread_mutex_unlock(&metis_lock);
    if (!ordered)
        abut_out_of_memory();

    for (uint32_t k = 0; k < self->size; k++) {
        self->order.at[k] = (int32_t)((const int64_t *)ordered->Perm)[k];
        self->position.at[self->order.at[k]] = k;
    }
    self->library->free_factor(&ordered, &self->common);
}

/* Each block becomes nine scalars. CHOLMOD ignores the three of a diagonal block that are above the diagonal. */
static void expand_pattern(supernodal *self, const block_matrix *matrix)
{
    uint32_t *row_of = ABUT_SCRATCH(uint32_t, matrix->count), *column_of = ABUT_SCRATCH(uint32_t, matrix->count);
    for (size_t entry = 0; entry < matrix->count; entry++) {
        const uint32_t a = self->position.at[matrix_row(matrix, entry)],
                       b = self->position.at[matrix_column(matrix, entry)];
        row_of[entry] = a > b ? a : b;
        column_of[entry] = a > b ? b : a;
    }
    const abut_buckets columns = abut_buckets_make(column_of, matrix->count, self->size);
    ABUT_RESIZE(self->starts, 3 * self->size + 1);
    ABUT_RESIZE(self->rows, 9 * matrix->count);
    ABUT_RESIZE(self->values, 9 * matrix->count);
    ABUT_RESIZE(self->rank, matrix->count);
    int64_t filled = 0;
    for (size_t column = 0; column < 3 * self->size; column++) {
        const uint32_t first = columns.start[column / 3], end = columns.start[column / 3 + 1];
        self->starts.at[column] = filled;
        for (uint32_t k = first; k < end; k++) {
            const uint32_t entry = columns.members[k];
            self->rank.at[entry] = k - first;
            for (int64_t axis = 0; axis < 3; axis++)
                self->rows.at[filled++] = 3 * (int64_t)row_of[entry] + axis;
        }
    }
    self->starts.at[3 * self->size] = filled;
}

/* The matrix is already in its order, so that CHOLMOD need not permute a copy for each factorisation. */
static void find_supernodes(supernodal *self)
{
    cholmod_sparse lower = supernodal_lower_triangle(self);
    self->common.method[0].ordering = CHOLMOD_NATURAL;
    self->common.supernodal = CHOLMOD_SUPERNODAL;
    self->common.postorder = false;
    self->factor = self->library->analyze(&lower, &self->common);
    if (!self->factor)
        abut_out_of_memory();
}

/* A supernode's parent has the first row below its diagonal block. */
static void link_supernodes(supernodal *self)
{
    ABUT_RESIZE(self->supernode_of, self->size);
    ABUT_RESIZE(self->parent, self->factor->nsuper);
    for (uint32_t index = (uint32_t)self->factor->nsuper; index-- > 0;) {
        const supernode node = supernode_at(self, index);
        for (int32_t column = node.first; column < node.first + node.columns; column += 3)
            self->supernode_of.at[column / 3] = index;
        self->parent.at[index] =
            node.height > node.columns ? self->supernode_of.at[node.rows[node.columns] / 3] : ABUT_NONE;
    }
}

bool supernodal_analyse(supernodal *self, const block_matrix *matrix)
{
    if (!self->library && !start(self))
        return false;
    const size_t mark = abut_scratch_mark();
    self->library->free_factor(&self->factor, &self->common);
    self->size = matrix->size;
    ABUT_RESIZE(self->order, self->size);
    ABUT_RESIZE(self->position, self->size);
    dissect(self, matrix);
    expand_pattern(self, matrix);
    find_supernodes(self);
    link_supernodes(self);
    abut_scratch_release(mark);
    return true;
}
