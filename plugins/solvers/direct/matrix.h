/* A symmetric sparse matrix of 3x3 blocks, with a row and a column for each slot of a system. */
#pragma once

#include <abut/abut.h>

/* A pivot below this fraction of the block_scale of its slot's diagonal block is rounding error. */
#define MIN_PIVOT 1e-13

/* Holds the whole diagonal and the blocks above it, sorted by row and then by column. */
typedef struct block_matrix {
    size_t size, count;        /* of rows, and of blocks */
    const abut_keyed *entries; /* each key is abut_unordered of a block's row and column */
    const abut_mat3 *blocks;
} block_matrix;

static inline uint32_t matrix_row(const block_matrix *matrix, size_t entry)
{
    return (uint32_t)(matrix->entries[entry].key >> 32U);
}

static inline uint32_t matrix_column(const block_matrix *matrix, size_t entry)
{
    return (uint32_t)matrix->entries[entry].key;
}

static inline double block_scale(abut_mat3 diagonal)
{
    return fabs(diagonal.x.x) + fabs(diagonal.y.y) + fabs(diagonal.z.z);
}

/* The square of the Frobenius norm. */
static inline double block_square(abut_mat3 block)
{
    return abut_square(block.x) + abut_square(block.y) + abut_square(block.z);
}
