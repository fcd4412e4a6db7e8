/* Vectors, rotations and 3x3 matrices, passed by value. They keep the units that they are given. [any thread] */
#pragma once

#include <abut/base.h>

#include <math.h>

#define ABUT_PI 3.14159265358979323846 /* pi */

/* A vector or a point. */
typedef struct abut_vec3 {
    double x, y, z;
} abut_vec3;

/* A rotation, as a unit quaternion. */
typedef struct abut_quat {
    double x, y, z, w;
} abut_quat;

/* A 3x3 matrix, stored by columns: for a rotation, the images of the three axes. */
typedef struct abut_mat3 {
    abut_vec3 x, y, z;
} abut_mat3;

/* The lesser of two numbers. Unlike fmin it is one instruction, since it promises nothing about NaN. */
static inline double abut_min(double a, double b)
{
    return a < b ? a : b;
}

/* The greater of two numbers. Unlike fmax it promises nothing about NaN. */
static inline double abut_max(double a, double b)
{
    return a > b ? a : b;
}

/* The value, limited to [low, high]. */
static inline double abut_clamp(double value, double low, double high)
{
    return abut_min(abut_max(value, low), high);
}

/* The vector (x, y, z). */
static inline abut_vec3 abut_vec(double x, double y, double z)
{
    const abut_vec3 v = {x, y, z};
    return v;
}

/* The zero vector. */
static inline abut_vec3 abut_zero(void)
{
    return abut_vec(0, 0, 0);
}

/* The coordinate on axis 0, 1 or 2. */
static inline double abut_along(abut_vec3 v, uint32_t axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

/* a + b */
static inline abut_vec3 abut_add(abut_vec3 a, abut_vec3 b)
{
    return abut_vec(a.x + b.x, a.y + b.y, a.z + b.z);
}

/* a - b */
static inline abut_vec3 abut_sub(abut_vec3 a, abut_vec3 b)
{
    return abut_vec(a.x - b.x, a.y - b.y, a.z - b.z);
}

/* -v */
static inline abut_vec3 abut_neg(abut_vec3 v)
{
    return abut_vec(-v.x, -v.y, -v.z);
}

/* s v */
static inline abut_vec3 abut_scale(double s, abut_vec3 v)
{
    return abut_vec(s * v.x, s * v.y, s * v.z);
}

/* a + s b */
static inline abut_vec3 abut_madd(abut_vec3 a, double s, abut_vec3 b)
{
    return abut_vec(a.x + s * b.x, a.y + s * b.y, a.z + s * b.z);
}

/* The componentwise product. */
static inline abut_vec3 abut_times(abut_vec3 a, abut_vec3 b)
{
    return abut_vec(a.x * b.x, a.y * b.y, a.z * b.z);
}

/* The componentwise minimum. */
static inline abut_vec3 abut_vec_min(abut_vec3 a, abut_vec3 b)
{
    return abut_vec(abut_min(a.x, b.x), abut_min(a.y, b.y), abut_min(a.z, b.z));
}

/* The componentwise maximum. */
static inline abut_vec3 abut_vec_max(abut_vec3 a, abut_vec3 b)
{
    return abut_vec(abut_max(a.x, b.x), abut_max(a.y, b.y), abut_max(a.z, b.z));
}

/* The componentwise absolute value. */
static inline abut_vec3 abut_vec_abs(abut_vec3 v)
{
    return abut_vec(fabs(v.x), fabs(v.y), fabs(v.z));
}

/* The least of the three coordinates. */
static inline double abut_min_coordinate(abut_vec3 v)
{
    return abut_min(v.x, abut_min(v.y, v.z));
}

/* The greatest of the three coordinates. */
static inline double abut_max_coordinate(abut_vec3 v)
{
    return abut_max(v.x, abut_max(v.y, v.z));
}

/* The axis of the greatest coordinate. */
static inline uint32_t abut_max_axis(abut_vec3 v)
{
    return v.x >= v.y && v.x >= v.z ? 0 : v.y >= v.z ? 1 : 2;
}

/* The vector that has `first` on this axis, and the other two on the axes that follow it. */
static inline abut_vec3 abut_vec_from(uint32_t axis, double first, double second, double third)
{
    return axis == 0   ? abut_vec(first, second, third)
           : axis == 1 ? abut_vec(third, first, second)
                       : abut_vec(second, third, first);
}

/* Linear interpolation: a + t (b - a). */
static inline abut_vec3 abut_lerp(abut_vec3 a, abut_vec3 b, double t)
{
    return abut_madd(a, t, abut_sub(b, a));
}

/* The dot product. */
static inline double abut_dot(abut_vec3 a, abut_vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* The cross product. */
static inline abut_vec3 abut_cross(abut_vec3 a, abut_vec3 b)
{
    return abut_vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* The squared length. */
static inline double abut_square(abut_vec3 v)
{
    return abut_dot(v, v);
}

/* The Euclidean length. */
static inline double abut_length(abut_vec3 v)
{
    return sqrt(abut_dot(v, v));
}

/* The distance between two points. */
static inline double abut_distance(abut_vec3 a, abut_vec3 b)
{
    return abut_length(abut_sub(a, b));
}

/* v normalised, or `otherwise` when it is too short to have a direction. */
static inline abut_vec3 abut_unit_or(abut_vec3 v, abut_vec3 otherwise)
{
    const double square = abut_square(v);
    return square > 1e-290 ? abut_scale(1 / sqrt(square), v) : otherwise;
}

/* Whether v has length 1, but for rounding. False for NaN. */
static inline bool abut_is_unit(abut_vec3 v)
{
    return fabs(abut_square(v) - 1) < 1e-6;
}

/* v normalised, or zero when it is too short to have a direction. */
static inline abut_vec3 abut_unit(abut_vec3 v)
{
    return abut_unit_or(v, abut_zero());
}

/* The part of v that is at right angles to a unit vector. */
static inline abut_vec3 abut_across(abut_vec3 v, abut_vec3 unit)
{
    return abut_madd(v, -abut_dot(v, unit), unit);
}

/* Some unit vector at right angles to v, which may be zero. */
static inline abut_vec3 abut_perpendicular(abut_vec3 v)
{
    const abut_vec3 across = fabs(v.x) > fabs(v.z) ? abut_vec(-v.y, v.x, 0) : abut_vec(0, -v.z, v.y);
    return abut_unit_or(across, abut_vec(1, 0, 0));
}

/* The quaternion with vector part v and scalar part w. */
static inline abut_quat abut_quat_make(abut_vec3 v, double w)
{
    const abut_quat q = {v.x, v.y, v.z, w};
    return q;
}

/* The identity rotation. */
static inline abut_quat abut_quat_identity(void)
{
    return abut_quat_make(abut_zero(), 1);
}

/* The inverse of a unit quaternion, which is its conjugate. */
static inline abut_quat abut_quat_inverse(abut_quat q)
{
    return abut_quat_make(abut_vec(-q.x, -q.y, -q.z), q.w);
}

/* The product a b, which rotates first by b and then by a. */
static inline abut_quat abut_quat_mul(abut_quat a, abut_quat b)
{
    const abut_vec3 u = abut_vec(a.x, a.y, a.z), v = abut_vec(b.x, b.y, b.z);
    return abut_quat_make(abut_madd(abut_madd(abut_cross(u, v), a.w, v), b.w, u), a.w * b.w - abut_dot(u, v));
}

/* A quaternion's norm. */
static inline double abut_quat_length(abut_quat q)
{
    return sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
}

/* q normalised. It must not be zero. */
static inline abut_quat abut_quat_unit(abut_quat q)
{
    const double s = 1 / abut_quat_length(q);
    return abut_quat_make(abut_vec(s * q.x, s * q.y, s * q.z), s * q.w);
}

/* The rotation about a rotation vector, by its length in radians. */
static inline abut_quat abut_quat_from_rotvec(abut_vec3 rotvec)
{
    const double half = abut_length(rotvec) / 2;
    return abut_quat_make(abut_scale(half > 1e-8 ? sin(half) / (2 * half) : 0.5, rotvec), cos(half));
}

/* The shortest rotation vector of q: the inverse of abut_quat_from_rotvec. */
static inline abut_vec3 abut_quat_to_rotvec(abut_quat q)
{
    const abut_vec3 axis = abut_vec(q.x, q.y, q.z);
    const double sine = abut_length(axis);
    return abut_scale(copysign(sine > 1e-8 ? 2 * atan2(sine, fabs(q.w)) / sine : 2, q.w), axis);
}

/* The rotation by Euler angles in radians: about x, then y, then z of the world. */
static inline abut_quat abut_quat_euler(abut_vec3 angles)
{
    const abut_quat xy =
        abut_quat_mul(abut_quat_from_rotvec(abut_vec(0, angles.y, 0)), abut_quat_from_rotvec(abut_vec(angles.x, 0, 0)));
    return abut_quat_mul(abut_quat_from_rotvec(abut_vec(0, 0, angles.z)), xy);
}

/* q, rotated further by a rotation vector in world axes, and normalised. */
static inline abut_quat abut_quat_advance(abut_quat q, abut_vec3 rotvec)
{
    return abut_quat_unit(abut_quat_mul(abut_quat_from_rotvec(rotvec), q));
}

/* v rotated by q. */
static inline abut_vec3 abut_rotate(abut_quat q, abut_vec3 v)
{
    const abut_vec3 u = abut_vec(q.x, q.y, q.z), t = abut_scale(2, abut_cross(u, v));
    return abut_add(abut_madd(v, q.w, t), abut_cross(u, t));
}

/* v rotated by the inverse of q. */
static inline abut_vec3 abut_unrotate(abut_quat q, abut_vec3 v)
{
    return abut_rotate(abut_quat_inverse(q), v);
}

/* The matrix with these three columns. */
static inline abut_mat3 abut_mat_columns(abut_vec3 x, abut_vec3 y, abut_vec3 z)
{
    const abut_mat3 m = {x, y, z};
    return m;
}

/* s times the identity. */
static inline abut_mat3 abut_mat_uniform(double s)
{
    return abut_mat_columns(abut_vec(s, 0, 0), abut_vec(0, s, 0), abut_vec(0, 0, s));
}

/* The rotation matrix of a unit quaternion. */
static inline abut_mat3 abut_mat_rotation(abut_quat q)
{
    const double x = 2 * q.x, y = 2 * q.y, z = 2 * q.z;
    return abut_mat_columns(abut_vec(1 - y * q.y - z * q.z, x * q.y + z * q.w, x * q.z - y * q.w),
                            abut_vec(x * q.y - z * q.w, 1 - x * q.x - z * q.z, y * q.z + x * q.w),
                            abut_vec(x * q.z + y * q.w, y * q.z - x * q.w, 1 - x * q.x - y * q.y));
}

/* a b^T */
static inline abut_mat3 abut_mat_outer(abut_vec3 a, abut_vec3 b)
{
    return abut_mat_columns(abut_scale(b.x, a), abut_scale(b.y, a), abut_scale(b.z, a));
}

/* The matrix that takes u to v x u. */
static inline abut_mat3 abut_mat_cross(abut_vec3 v)
{
    return abut_mat_columns(abut_vec(0, v.z, -v.y), abut_vec(-v.z, 0, v.x), abut_vec(v.y, -v.x, 0));
}

/* m^T */
static inline abut_mat3 abut_mat_transpose(abut_mat3 m)
{
    return abut_mat_columns(abut_vec(m.x.x, m.y.x, m.z.x), abut_vec(m.x.y, m.y.y, m.z.y),
                            abut_vec(m.x.z, m.y.z, m.z.z));
}

/* s m */
static inline abut_mat3 abut_mat_scale(double s, abut_mat3 m)
{
    return abut_mat_columns(abut_scale(s, m.x), abut_scale(s, m.y), abut_scale(s, m.z));
}

/* a + s b */
static inline abut_mat3 abut_mat_madd(abut_mat3 a, double s, abut_mat3 b)
{
    return abut_mat_columns(abut_madd(a.x, s, b.x), abut_madd(a.y, s, b.y), abut_madd(a.z, s, b.z));
}

/* m v */
static inline abut_vec3 abut_apply(abut_mat3 m, abut_vec3 v)
{
    return abut_madd(abut_madd(abut_scale(v.x, m.x), v.y, m.y), v.z, m.z);
}

/* m^T v */
static inline abut_vec3 abut_apply_transposed(abut_mat3 m, abut_vec3 v)
{
    return abut_vec(abut_dot(m.x, v), abut_dot(m.y, v), abut_dot(m.z, v));
}

/* The matrix product a b. */
static inline abut_mat3 abut_mat_mul(abut_mat3 a, abut_mat3 b)
{
    return abut_mat_columns(abut_apply(a, b.x), abut_apply(a, b.y), abut_apply(a, b.z));
}

/* r m r^T: a tensor in the frame r, expressed in world axes. */
static inline abut_mat3 abut_mat_rotated(abut_mat3 r, abut_mat3 m)
{
    return abut_mat_mul(abut_mat_mul(r, m), abut_mat_transpose(r));
}

/* Whether m is a multiple of the identity but for rounding, as the inertia of a ball or a cube is. */
static inline bool abut_mat_is_uniform(abut_mat3 m)
{
    const abut_mat3 rest = abut_mat_madd(m, -1, abut_mat_uniform(m.x.x));
    return abut_square(rest.x) + abut_square(rest.y) + abut_square(rest.z) <= 1e-24 * m.x.x * m.x.x;
}

/* The determinant. */
static inline double abut_mat_determinant(abut_mat3 m)
{
    return abut_dot(m.x, abut_cross(m.y, m.z));
}

/* The inverse of m, or zero when m is singular. */
static inline abut_mat3 abut_mat_inverse(abut_mat3 m)
{
    const double determinant = abut_mat_determinant(m);
    const abut_mat3 rows = abut_mat_columns(abut_cross(m.y, m.z), abut_cross(m.z, m.x), abut_cross(m.x, m.y));
    return abut_mat_scale(fabs(determinant) > 1e-290 ? 1 / determinant : 0, abut_mat_transpose(rows));
}

/* An inverse of a symmetric matrix that may be singular: it eliminates the largest pivot first, and leaves out the
 * directions whose pivots are at most `min_pivot`. */
static inline abut_mat3 abut_mat_invert_symmetric(abut_mat3 m, double min_pivot)
{
    abut_mat3 inverse = abut_mat_uniform(0), basis = abut_mat_uniform(1);
    for (uint32_t turn = 0; turn < 3; turn++) {
        const abut_vec3 diagonal = abut_vec(fabs(m.x.x), fabs(m.y.y), fabs(m.z.z));
        const uint32_t k = abut_max_axis(diagonal);
        const abut_vec3 column = k == 0   ? m.x
                                 : k == 1 ? m.y
                                          : m.z,
                        direction = k == 0   ? basis.x
                                    : k == 1 ? basis.y
                                             : basis.z;
        const double pivot = abut_along(column, k);
        if (fabs(pivot) <= min_pivot)
            break;
        inverse = abut_mat_madd(inverse, 1 / pivot, abut_mat_outer(direction, direction));
        basis = abut_mat_madd(basis, -1 / pivot, abut_mat_outer(direction, column));
        m = abut_mat_madd(m, -1 / pivot, abut_mat_outer(column, column));
    }
    return inverse;
}

/* The eigenvalues of a symmetric matrix, by Jacobi's rotations, and its orthonormal eigenvectors. An entry that is
 * below the `negligible` part of the diagonal counts as zero. */
static inline abut_vec3 abut_mat_diagonalise(abut_mat3 m, double negligible, abut_mat3 *vectors)
{
    abut_vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, images[3] = {m.x, m.y, m.z};
    for (uint32_t turn = 0, idle = 0; turn < 30 && idle < 3; turn++, idle++) {
        const uint32_t p = turn % 3, q = (turn + 1) % 3;
        const double pp = abut_dot(axes[p], images[p]), qq = abut_dot(axes[q], images[q]),
                     pq = abut_dot(axes[p], images[q]);
        if (fabs(pq) <= negligible * (fabs(pp) + fabs(qq)))
            continue;
        const double ratio = (qq - pp) / (2 * pq),
                     tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(1 + ratio * ratio));
        const double cosine = 1 / sqrt(1 + tangent * tangent);
        for (uint32_t k = 0; k < 2; k++) {
            abut_vec3 *both = k ? images : axes;
            const abut_vec3 first = both[p];
            both[p] = abut_scale(cosine, abut_madd(first, -tangent, both[q]));
            both[q] = abut_scale(cosine, abut_madd(both[q], tangent, first));
        }
        idle = 0;
    }
    *vectors = abut_mat_columns(axes[0], axes[1], axes[2]);
    return abut_vec(abut_dot(axes[0], images[0]), abut_dot(axes[1], images[1]), abut_dot(axes[2], images[2]));
}
