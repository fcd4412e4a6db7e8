/* Extracts the rotation of a deformed element, by polar decomposition or SVD. */
#include "corotation.h"

enum { MAX_POLAR_STEPS = 24, JACOBI_SWEEPS = 12 };

/* Newton's iteration X <- (g X + X^-T / g) / 2, with Frobenius-norm scaling (Higham 1986). */
void polar_factor(mat3x4 *matrix)
{
    mat3x4 x = *matrix;
    const double4 size = mat3x4_square(&x), volume = vec3x4_dot(x.x, vec3x4_cross(x.y, x.z));
    const uint32_t flat = double4_at_most(volume * volume, 1e-24 * size * size * size);
    for (uint32_t lane = 0; flat >> lane; lane++)
        if (flat >> lane & 1U)
            mat3x4_set_lane(&x, lane, nearest_rotation(mat3x4_lane(&x, lane)));

    for (uint32_t step = 0; step < MAX_POLAR_STEPS; step++) {
        const mat3x4 cofactor = cofactors(&x);
        const double4 det = vec3x4_dot(x.x, cofactor.x), square = mat3x4_square(&x);
        const double4 gain = double4_sqrt(double4_sqrt(mat3x4_square(&cofactor) / (square * det * det)));
        const double4 a = 0.5 * gain, b = 0.5 / (gain * det);
        x = (mat3x4){vec3x4_madd(vec3x4_scale(a, x.x), b, cofactor.x), vec3x4_madd(vec3x4_scale(a, x.y), b, cofactor.y),
                     vec3x4_madd(vec3x4_scale(a, x.z), b, cofactor.z)};
        /* No singular value is now below 1, so this is about twice the sum of their errors. */
        if (double4_at_most(mat3x4_square(&x), double4_all(3 + 1e-11)) == 0xfU)
            break;
    }
    *matrix = x;
}

static void givens_rotate(abut_vec3 *p, abut_vec3 *q, double cosine, double sine)
{
    const abut_vec3 old = *p;
    *p = abut_madd(abut_scale(cosine, old), -sine, *q);
    *q = abut_madd(abut_scale(cosine, *q), sine, old);
}

/* One-sided Jacobi rotations give matrix V = U S with orthogonal columns. The shortest is then replaced by the cross
 * product of the others, which makes U a rotation (Irving, Teran and Fedkiw 2004). */
abut_mat3 nearest_rotation(abut_mat3 matrix)
{
    abut_vec3 u[3] = {matrix.x, matrix.y, matrix.z}, v[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (uint32_t k = 0; k < 3 * JACOBI_SWEEPS; k++) {
        const uint32_t p = k % 3, q = (k + 1) % 3;
        const double angle = atan2(2 * abut_dot(u[p], u[q]), abut_square(u[q]) - abut_square(u[p])) / 2;
        givens_rotate(&u[p], &u[q], cos(angle), sin(angle));
        givens_rotate(&v[p], &v[q], cos(angle), sin(angle));
    }
    uint32_t longest = 0, shortest = 0;
    for (uint32_t k = 1; k < 3; k++) {
        longest = abut_square(u[k]) > abut_square(u[longest]) ? k : longest;
        shortest = abut_square(u[k]) <= abut_square(u[shortest]) ? k : shortest;
    }
    const uint32_t middle = 3 - longest - shortest;
    u[longest] = abut_unit_or(u[longest], v[longest]);
    u[middle] = abut_unit_or(abut_cross(abut_cross(u[longest], u[middle]), u[longest]), abut_perpendicular(u[longest]));
    u[shortest] = abut_cross(u[(shortest + 1) % 3], u[(shortest + 2) % 3]);
    return abut_mat_mul(abut_mat_columns(u[0], u[1], u[2]), abut_mat_transpose(abut_mat_columns(v[0], v[1], v[2])));
}
