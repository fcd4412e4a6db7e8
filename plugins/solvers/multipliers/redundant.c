/* Finds the rows that take part in the near null space of the compliance matrix. */
#include "problem.h"

#include <float.h>

enum { MAX_PASSES = 40 };

/* One row of the matrix. The tangent rows of frictionless contacts are left out. */
typedef struct row {
    uint32_t block, axis;
} row;

static double entry_of(const problem *prob, row at)
{
    const block *head = &prob->blocks[at.block];
    double4 sum = {0};
    for (uint32_t k = head->first; k < head->first + head->count; k++)
        sum += (at.axis == 0 ? prob->normals[k] : prob->others[k].tangents[at.axis - 1]) * prob->motion[prob->slots[k]];
    return double4_sum3(sum);
}

static abut_vec3 unit_of(row at)
{
    return abut_vec(at.axis == 0, at.axis == 1, at.axis == 2);
}

/* Each column is the rows' response to one unit multiplier. */
static double *form_matrix(const problem *prob, const row *rows, size_t count)
{
    double *matrix = ABUT_SCRATCH(double, count *count);
    for (size_t j = 0; j < count; j++) {
        problem_change(prob, rows[j].block, unit_of(rows[j]));
        for (size_t i = 0; i < count; i++)
            matrix[j * count + i] = entry_of(prob, rows[i]);
        matrix[j * count + j] += abut_dot(prob->details[rows[j].block].regularisation, unit_of(rows[j]));
        problem_change(prob, rows[j].block, abut_zero());
        problem_clear_motion(prob);
    }
    return matrix;
}

static void rotate(double *restrict a, double *restrict b, size_t count, double cosine, double sine)
{
    for (size_t k = 0; k < count; k++) {
        const double first = a[k];
        a[k] = cosine * first - sine * b[k];
        b[k] = sine * first + cosine * b[k];
    }
}

/* One-sided Jacobi SVD (Hestenes 1958): rotates pairs of columns until all are orthogonal. Their lengths are then the
 * singular values. Returns the singular vectors, which are the same rotations of the identity. */
static const double *decompose(double *matrix, size_t count)
{
    double *vectors = ABUT_SCRATCH_ZEROED(double, count *count);
    for (size_t j = 0; j < count; j++)
        vectors[j * count + j] = 1;
    const double negligible = DBL_EPSILON * DBL_EPSILON * doubles_dot(matrix, matrix, count * count);
    bool rotated = true;
    for (int pass = 0; pass < MAX_PASSES && rotated; pass++) {
        rotated = false;
        for (size_t i = 0; i < count; i++)
            for (size_t j = i + 1; j < count; j++) {
                double *a = matrix + i * count, *b = matrix + j * count;
                const double aa = doubles_dot(a, a, count), bb = doubles_dot(b, b, count),
                             ab = doubles_dot(a, b, count);
                if (abut_min(aa, bb) <= negligible || !(fabs(ab) > 1e-12 * sqrt(aa * bb)))
                    continue;
                const double angle = atan(2 * ab / (bb - aa)) / 2;
                rotate(a, b, count, cos(angle), sin(angle));
                rotate(vectors + i * count, vectors + j * count, count, cos(angle), sin(angle));
                rotated = true;
            }
    }
    return vectors;
}

void regularise_redundant(const problem *prob, double term, redundancy rule)
{
    row *rows = ABUT_SCRATCH(row, 3 * prob->count);
    size_t count = 0;
    for (uint32_t index = 0; index < prob->count; index++) {
        if (prob->details[index].pending)
            couplings_respond(prob, index);
        for (uint32_t axis = 0; axis < (prob->details[index].friction > 0 ? 3U : 1U); axis++)
            rows[count++] = (row){index, axis};
    }
    double *matrix = form_matrix(prob, rows, count), *values = ABUT_SCRATCH(double, count), greatest = 0;
    const double *vectors = decompose(matrix, count);
    for (size_t j = 0; j < count; j++) {
        values[j] = sqrt(doubles_dot(matrix + j * count, matrix + j * count, count));
        greatest = abut_max(greatest, values[j]);
    }
    for (size_t i = 0; i < count; i++) {
        bool redundant = false;
        for (size_t j = 0; j < count; j++)
            redundant |= values[j] < rule.value_floor * greatest && fabs(vectors[j * count + i]) > rule.vector_floor;
        if (redundant)
            rows_regularise(prob, rows[i].block, abut_scale(term, unit_of(rows[i])));
    }
}
