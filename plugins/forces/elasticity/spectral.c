/* Jacobi's eigenvalue method, and the singular value decomposition that follows from it. */
#include "spectral.h"

enum { MAX_SWEEPS = 12 };

/* Off-diagonal entries count as zero below this fraction of the diagonal. */
#define NEGLIGIBLE 1e-13

/* Rotates about one axis so that the entry between the two others vanishes. */
LANES_INLINE void jacobi_rotate(symmetric4 *m, vec3x4 vectors[3], uint32_t axis)
{
    const uint32_t p = (axis + 1) % 3, q = (axis + 2) % 3;
    const double4 entry = m->off[axis], half_gap = 0.5 * (m->diagonal[q] - m->diagonal[p]);
    const double4 width = double4_abs(half_gap) + 1e-100; /* so that a multiple of the identity is left as it is */
    const double4 radius = double4_sqrt(width * width + entry * entry);
    const double4 adjacent = radius + width, inverse = 1 / double4_sqrt(2 * radius * adjacent);
    const double4 cosine = adjacent * inverse, sine = double4_flip(entry, half_gap) * inverse;
    const double4 shift = double4_flip(radius - width, half_gap);
    const double4 with_p = m->off[q], with_q = m->off[p]; /* in the row of `axis` */
    m->diagonal[p] -= shift;
    m->diagonal[q] += shift;
    m->off[axis] = double4_all(0);
    m->off[q] = cosine * with_p - sine * with_q;
    m->off[p] = sine * with_p + cosine * with_q;
    const vec3x4 first = vectors[p];
    vectors[p] = vec3x4_madd(vec3x4_scale(cosine, first), -sine, vectors[q]);
    vectors[q] = vec3x4_madd(vec3x4_scale(cosine, vectors[q]), sine, first);
}

/* Leaves the eigenvalues on the diagonal. The eigenvectors make a rotation. */
LANES_INLINE void diagonalise(symmetric4 *m, vec3x4 vectors[3])
{
    vectors[0] = vec3x4_all(abut_vec(1, 0, 0));
    vectors[1] = vec3x4_all(abut_vec(0, 1, 0));
    vectors[2] = vec3x4_all(abut_vec(0, 0, 1));
    for (uint32_t sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        const double4 off = double4_abs(m->off[0]) + double4_abs(m->off[1]) + double4_abs(m->off[2]);
        const double4 size = double4_abs(m->diagonal[0]) + double4_abs(m->diagonal[1]) + double4_abs(m->diagonal[2]);
        if (double4_at_most(off, NEGLIGIBLE * size) == 0xfU)
            return;
#pragma GCC unroll 3
        for (uint32_t axis = 0; axis < 3; axis++)
            jacobi_rotate(m, vectors, axis);
    }
}

/* Puts the greater of two eigenvalues first. One vector changes its sign, so that they still make a rotation. */
LANES_INLINE void order_pair(double4 values[3], vec3x4 vectors[3], uint32_t p, uint32_t q)
{
    const mask4 swap = values[p] < values[q];
    const double4 value = values[p];
    const vec3x4 vector = vectors[p];
    values[p] = double4_max(value, values[q]);
    values[q] = double4_min(value, values[q]);
    vectors[p] = vec3x4_select(swap, vectors[q], vector);
    vectors[q] = vec3x4_select(swap, vec3x4_scale(double4_all(-1), vector), vectors[q]);
}

/* Picks the first two left singular vectors of a matrix of rank 0 or 1, for which they are not unique. */
static void choose_left_vectors(signed_svd4 *svd, const mat3x4 *images, uint32_t lane)
{
    const abut_vec3 longest = vec3x4_lane(images->x, lane);
    const abut_vec3 first = abut_square(longest) > 1e-200 ? abut_unit(longest) : vec3x4_lane(svd->v.x, lane);
    const abut_vec3 second = abut_across(vec3x4_lane(svd->v.y, lane), first);
    vec3x4_set_lane(&svd->u.x, lane, first);
    vec3x4_set_lane(&svd->u.y, lane, abut_square(second) > 1e-6 ? abut_unit(second) : abut_perpendicular(first));
}

void signed_svd(const mat3x4 *matrix, signed_svd4 *svd)
{
    const vec3x4 x = matrix->x, y = matrix->y, z = matrix->z;
    symmetric4 gram = {{vec3x4_dot(x, x), vec3x4_dot(y, y), vec3x4_dot(z, z)},
                       {vec3x4_dot(y, z), vec3x4_dot(z, x), vec3x4_dot(x, y)}};
    vec3x4 v[3];
    diagonalise(&gram, v);
    order_pair(gram.diagonal, v, 0, 1);
    order_pair(gram.diagonal, v, 1, 2);
    order_pair(gram.diagonal, v, 0, 1);
    svd->v = (mat3x4){v[0], v[1], v[2]};

    const mat3x4 images = mat3x4_mul(matrix, svd->v);
    svd->u.x = vec3x4_unit(images.x);
    const vec3x4 across = vec3x4_madd(images.y, -vec3x4_dot(images.y, svd->u.x), svd->u.x);
    svd->u.y = vec3x4_unit(across);
    const uint32_t collapsed = double4_at_most(vec3x4_dot(across, across), 1e-16 * gram.diagonal[0] + 1e-200);
    for (uint32_t lane = 0; collapsed >> lane; lane++)
        if (collapsed >> lane & 1U)
            choose_left_vectors(svd, &images, lane);
    svd->u.z = vec3x4_cross(svd->u.x, svd->u.y);
    svd->values[0] = vec3x4_dot(svd->u.x, images.x);
    svd->values[1] = vec3x4_dot(svd->u.y, images.y);
    svd->values[2] = vec3x4_dot(svd->u.z, images.z);
}

/* By Sylvester's criterion. */
LANES_INLINE mask4 is_positive_definite(const symmetric4 *m)
{
    const double4 *d = m->diagonal, *off = m->off, minor = d[0] * d[1] - off[2] * off[2];
    const double4 det = minor * d[2] + 2 * off[0] * off[1] * off[2] - d[0] * off[0] * off[0] - d[1] * off[1] * off[1];
    return double4_min(d[0], double4_min(minor, det)) > 0;
}

void filter_eigenvalues(symmetric4 *matrix, eigenvalue_filter filter)
{
    if (filter == KEEP_NEGATIVE || mask4_bits(is_positive_definite(matrix)) == 0xfU)
        return;
    vec3x4 v[3];
    diagonalise(matrix, v);
    for (uint32_t k = 0; k < 3; k++)
        matrix->diagonal[k] = filter_eigenvalue(matrix->diagonal[k], filter);
    const mat3x4 vectors = {v[0], v[1], v[2]}, filtered = mat3x4_compose(&vectors, matrix->diagonal, &vectors);
    *matrix = (symmetric4){{filtered.x.x, filtered.y.y, filtered.z.z}, {filtered.y.z, filtered.z.x, filtered.x.y}};
}
