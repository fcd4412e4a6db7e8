/* SIMD arithmetic on four vectors or matrices at once, one to a lane. A function without a comment does for each lane
 * what its namesake in vec.h does. */
#pragma once

#include <abut/simd/lanes.h>

/* Four vectors, by coordinate. */
typedef struct vec3x4 {
    double4 x, y, z;
} vec3x4;

/* Four 3x3 matrices, stored by columns as abut_mat3 is. */
typedef struct mat3x4 {
    vec3x4 x, y, z;
} mat3x4;

/* The same vector in every lane. */
LANES_INLINE vec3x4 vec3x4_all(abut_vec3 v)
{
    return (vec3x4){double4_all(v.x), double4_all(v.y), double4_all(v.z)};
}

/* Packs four vectors, one to a lane. */
LANES_INLINE vec3x4 vec3x4_of(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d)
{
    return (vec3x4){{a.x, b.x, c.x, d.x}, {a.y, b.y, c.y, d.y}, {a.z, b.z, c.z, d.z}};
}

#if defined(__AVX__)
/* Two doubles from each address. A load into the upper half of a register needs no shuffle. */
LANES_INLINE double4 double4_load_halves(const double *low, const double *high)
{
    typedef double double2 __attribute__((vector_size(16), aligned(8), may_alias));
    const double2 lower = *(const double2 *)low;
    return __builtin_ia32_vinsertf128_pd256(__builtin_shufflevector(lower, lower, 0, 1, -1, -1), *(const double2 *)high,
                                            1);
}
#endif

/* Gathers four vectors, which must be in memory that Abut allocated, since it reads past their ends. */
LANES_INLINE vec3x4 vec3x4_gather(const abut_vec3 *const from[4])
{
#if defined(__AVX__)
    const double4 xy_ac = double4_load_halves(&from[0]->x, &from[2]->x),
                  xy_bd = double4_load_halves(&from[1]->x, &from[3]->x);
    const double4 z_ac = double4_load_halves(&from[0]->z, &from[2]->z),
                  z_bd = double4_load_halves(&from[1]->z, &from[3]->z);
    return (vec3x4){__builtin_shufflevector(xy_ac, xy_bd, 0, 4, 2, 6),
                    __builtin_shufflevector(xy_ac, xy_bd, 1, 5, 3, 7), __builtin_shufflevector(z_ac, z_bd, 0, 4, 2, 6)};
#else
    return (vec3x4){{from[0]->x, from[1]->x, from[2]->x, from[3]->x},
                    {from[0]->y, from[1]->y, from[2]->y, from[3]->y},
                    {from[0]->z, from[1]->z, from[2]->z, from[3]->z}};
#endif
}

/* As vec3x4_gather, by indices into an array. */
LANES_INLINE vec3x4 vec3x4_at(const abut_vec3 *array, const uint32_t indices[4])
{
    return vec3x4_gather(
        (const abut_vec3 *const[]){&array[indices[0]], &array[indices[1]], &array[indices[2]], &array[indices[3]]});
}

/* Unpacks each lane's vector as x, y, z and 0. */
LANES_INLINE void vec3x4_split(vec3x4 v, double4 vectors[4])
{
    vectors[0] = v.x;
    vectors[1] = v.y;
    vectors[2] = v.z;
    vectors[3] = double4_all(0);
    double4_transpose(vectors);
}

/* Adds each lane's vector to its place in the array, lane after lane, so that places may repeat. */
LANES_INLINE void vec3x4_add_at(abut_vec3 *array, const uint32_t indices[4], vec3x4 v)
{
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < 4; lane++)
        array[indices[lane]] = abut_add(array[indices[lane]], abut_vec(v.x[lane], v.y[lane], v.z[lane]));
}

/* The vector in one lane. */
LANES_INLINE abut_vec3 vec3x4_lane(vec3x4 v, uint32_t lane)
{
    return abut_vec(v.x[lane], v.y[lane], v.z[lane]);
}

/* Point k of an array of vec3x4. Unlike vec3x4_lane, it copies nothing else first. */
LANES_INLINE abut_vec3 vec3x4s_at(const vec3x4 *fours, uint32_t k)
{
    const vec3x4 *four = &fours[k / 4];
    return abut_vec(four->x[k % 4], four->y[k % 4], four->z[k % 4]);
}

/* Sets the vector in one lane. */
LANES_INLINE void vec3x4_set_lane(vec3x4 *v, uint32_t lane, abut_vec3 value)
{
    v->x[lane] = value.x;
    v->y[lane] = value.y;
    v->z[lane] = value.z;
}

LANES_INLINE vec3x4 vec3x4_add(vec3x4 a, vec3x4 b)
{
    return (vec3x4){a.x + b.x, a.y + b.y, a.z + b.z};
}

LANES_INLINE vec3x4 vec3x4_scale(double4 s, vec3x4 v)
{
    return (vec3x4){s * v.x, s * v.y, s * v.z};
}

LANES_INLINE vec3x4 vec3x4_sub(vec3x4 a, vec3x4 b)
{
    return (vec3x4){a.x - b.x, a.y - b.y, a.z - b.z};
}

/* a + s b */
LANES_INLINE vec3x4 vec3x4_madd(vec3x4 a, double4 s, vec3x4 b)
{
    return (vec3x4){a.x + s * b.x, a.y + s * b.y, a.z + s * b.z};
}

LANES_INLINE double4 vec3x4_dot(vec3x4 a, vec3x4 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

LANES_INLINE vec3x4 vec3x4_cross(vec3x4 a, vec3x4 b)
{
    return (vec3x4){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

LANES_INLINE double4 vec3x4_length(vec3x4 v)
{
    return double4_sqrt(vec3x4_dot(v, v));
}

/* x + y + z in each lane. */
LANES_INLINE double4 vec3x4_sum(vec3x4 v)
{
    return v.x + v.y + v.z;
}

LANES_INLINE vec3x4 vec3x4_abs(vec3x4 v)
{
    return (vec3x4){double4_abs(v.x), double4_abs(v.y), double4_abs(v.z)};
}

/* -v where `sign` is negative, and otherwise v. */
LANES_INLINE vec3x4 vec3x4_flip(vec3x4 v, double4 sign)
{
    return (vec3x4){double4_flip(v.x, sign), double4_flip(v.y, sign), double4_flip(v.z, sign)};
}

/* `yes` in the lanes where the mask is set, and `no` in the others. */
LANES_INLINE vec3x4 vec3x4_select(mask4 where, vec3x4 yes, vec3x4 no)
{
    return (vec3x4){double4_select(where, yes.x, no.x), double4_select(where, yes.y, no.y),
                    double4_select(where, yes.z, no.z)};
}

/* Normalises each vector. Zero stays zero. */
LANES_INLINE vec3x4 vec3x4_unit(vec3x4 v)
{
    return vec3x4_scale(1 / double4_sqrt(vec3x4_dot(v, v) + 1e-300), v);
}

enum { MAX_FOURS = 8 }; /* the most vec3x4 that vec3x4s_furthest searches */

/* The index of the furthest point along a direction, among `count` vec3x4, at most MAX_FOURS. The five lowest bits of
 * each depth are replaced by its index, and the bias keeps a depth of zero from becoming subnormal. */
LANES_INLINE uint32_t vec3x4s_furthest(const vec3x4 *fours, uint32_t count, abut_vec3 direction)
{
    const vec3x4 up = vec3x4_all(direction);
    const int64_t index_bits = 4 * MAX_FOURS - 1;
    double4 least = double4_all(INFINITY);
    mask4 indices = {0, 1, 2, 3};
    for (uint32_t k = 0; k < count; k++, indices += 4) {
        const double4 depth = 1e-290 - fours[k].x * up.x - fours[k].y * up.y - fours[k].z * up.z;
        least = double4_min((double4)(((mask4)depth & ~index_bits) | indices), least);
    }
    return (uint32_t)(((mask4)double4_min_of(least))[0] & index_bits);
}

/* The same matrix in every lane. */
LANES_INLINE mat3x4 mat3x4_all(const abut_mat3 *m)
{
    return (mat3x4){vec3x4_all(m->x), vec3x4_all(m->y), vec3x4_all(m->z)};
}

/* The matrix in one lane. */
LANES_INLINE abut_mat3 mat3x4_lane(const mat3x4 *m, uint32_t lane)
{
    return abut_mat_columns(vec3x4_lane(m->x, lane), vec3x4_lane(m->y, lane), vec3x4_lane(m->z, lane));
}

/* Sets the matrix in one lane. */
LANES_INLINE void mat3x4_set_lane(mat3x4 *m, uint32_t lane, abut_mat3 value)
{
    vec3x4_set_lane(&m->x, lane, value.x);
    vec3x4_set_lane(&m->y, lane, value.y);
    vec3x4_set_lane(&m->z, lane, value.z);
}

/* As abut_mat_rotation, of four quaternions in an array. */
LANES_INLINE mat3x4 mat3x4_rotation_at(const abut_quat *array, const uint32_t indices[4])
{
    double4 q[4];
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < 4; lane++)
        q[lane] = double4_load(&array[indices[lane]].x);
    double4_transpose(q);
    const double4 x = 2 * q[0], y = 2 * q[1], z = 2 * q[2];
    return (mat3x4){{1 - y * q[1] - z * q[2], x * q[1] + z * q[3], x * q[2] - y * q[3]},
                    {x * q[1] - z * q[3], 1 - x * q[0] - z * q[2], y * q[2] + x * q[3]},
                    {x * q[2] + y * q[3], y * q[2] - x * q[3], 1 - x * q[0] - y * q[1]}};
}

/* m v */
LANES_INLINE vec3x4 mat3x4_apply(const mat3x4 *m, vec3x4 v)
{
    return vec3x4_madd(vec3x4_madd(vec3x4_scale(v.x, m->x), v.y, m->y), v.z, m->z);
}

/* m^T v */
LANES_INLINE vec3x4 mat3x4_apply_transposed(const mat3x4 *m, vec3x4 v)
{
    return (vec3x4){vec3x4_dot(m->x, v), vec3x4_dot(m->y, v), vec3x4_dot(m->z, v)};
}

LANES_INLINE mat3x4 mat3x4_transpose(mat3x4 m)
{
    return (mat3x4){{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}};
}

/* Transposes the matrices in the lanes where the mask is set. */
LANES_INLINE mat3x4 mat3x4_transpose_where(mask4 where, mat3x4 m)
{
    return (mat3x4){{m.x.x, double4_select(where, m.y.x, m.x.y), double4_select(where, m.z.x, m.x.z)},
                    {double4_select(where, m.x.y, m.y.x), m.y.y, double4_select(where, m.z.y, m.y.z)},
                    {double4_select(where, m.x.z, m.z.x), double4_select(where, m.y.z, m.z.y), m.z.z}};
}

/* Gathers four matrices from their addresses. */
LANES_INLINE mat3x4 mat3x4_gather(const abut_mat3 *const from[4])
{
    double4 first[4], second[4];
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < 4; lane++) {
        first[lane] = double4_load((const double *)from[lane]);
        second[lane] = double4_load((const double *)from[lane] + 4);
    }
    double4_transpose(first);
    double4_transpose(second);
    return (mat3x4){{first[0], first[1], first[2]},
                    {first[3], second[0], second[1]},
                    {second[2], second[3], {from[0]->z.z, from[1]->z.z, from[2]->z.z, from[3]->z.z}}};
}

/* Adds each lane's matrix to its place in the array, lane after lane, so that places may repeat. */
LANES_INLINE void mat3x4_add_at(abut_mat3 *array, const uint32_t indices[4], mat3x4 m)
{
    double4 first[4] = {m.x.x, m.x.y, m.x.z, m.y.x}, second[4] = {m.y.y, m.y.z, m.z.x, m.z.y};
    double4_transpose(first);
    double4_transpose(second);
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < 4; lane++) {
        double *to = (double *)&array[indices[lane]];
        const double4 sums[2] = {double4_load(to) + first[lane], double4_load(to + 4) + second[lane]};
        double4_store(to, sums[0]);
        double4_store(to + 4, sums[1]);
        to[8] += m.z.z[lane];
    }
}
