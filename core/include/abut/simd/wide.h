/* SIMD arithmetic on eight vectors at once in single precision, one to a lane. A function without a comment does for
 * each lane what its namesake in vec.h does. */
#pragma once

#include <abut/simd/lanes.h>

typedef int32_t mask8 __attribute__((vector_size(32))); /* eight lanes, each with all bits set or none */

/* Eight vectors, by coordinate. */
typedef struct vec3x8 {
    float8 x, y, z;
} vec3x8;

/* Eight pairs of vectors: what eight float8 hold in lanes 0 to 2, and in lanes 4 to 6. */
typedef struct pair3x8 {
    vec3x8 low, high;
} pair3x8;

/* The same number in every lane. */
LANES_INLINE float8 float8_all(float s)
{
    return (float8){s, s, s, s, s, s, s, s};
}

/* Packs two vectors into lanes 0 to 2 and 4 to 6. */
LANES_INLINE float8 float8_of(abut_vec3 low, abut_vec3 high)
{
    return __builtin_shufflevector(__builtin_convertvector(double4_of(low), float4),
                                   __builtin_convertvector(double4_of(high), float4), 0, 1, 2, 3, 4, 5, 6, 7);
}

/* Unpacks the low vector of a float8 for half 0, and the high one for 1. */
LANES_INLINE abut_vec3 float8_vec(float8 v, uint32_t half)
{
    return abut_vec((double)v[4 * half], (double)v[4 * half + 1], (double)v[4 * half + 2]);
}

/* `yes` in the lanes where the mask is set, and `no` in the others. */
LANES_INLINE float8 float8_select(mask8 where, float8 yes, float8 no)
{
#if defined(__AVX__)
    return __builtin_ia32_blendvps256(no, yes, (float8)where);
#else
    return (float8)((where & (mask8)yes) | (~where & (mask8)no));
#endif
}

/* Whether any lane is set. */
LANES_INLINE bool mask8_any(mask8 where)
{
#if defined(__AVX__)
    return __builtin_ia32_movmskps256((float8)where) != 0;
#else
    return (where[0] | where[1] | where[2] | where[3] | where[4] | where[5] | where[6] | where[7]) != 0;
#endif
}

/* The maximum in each lane. */
LANES_INLINE float8 float8_max(float8 a, float8 b)
{
#if defined(__AVX__)
    return __builtin_ia32_maxps256(a, b);
#else
    return float8_select(a > b, a, b);
#endif
}

/* The square root in each lane. */
LANES_INLINE float8 float8_sqrt(float8 v)
{
#if defined(__AVX__)
    return __builtin_ia32_sqrtps256(v);
#else
    for (uint32_t k = 0; k < 8; k++)
        v[k] = sqrtf(v[k]);
    return v;
#endif
}

/* 1 / v, and 0 unless v is positive. */
LANES_INLINE float8 float8_inverse(float8 v)
{
    return float8_select(v > 1e-35F, 1 / float8_max(v, float8_all(1e-35F)), float8_all(0));
}

/* Transposes the two 4x4 matrices in the low and the high halves of four rows. */
LANES_INLINE void float8_transpose_halves(float8 rows[4])
{
    const float8 a = __builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13);
    const float8 b = __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13);
    const float8 c = __builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15);
    const float8 d = __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15);
    rows[0] = __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
    rows[1] = __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
    rows[2] = __builtin_shufflevector(c, d, 0, 1, 8, 9, 4, 5, 12, 13);
    rows[3] = __builtin_shufflevector(c, d, 2, 3, 10, 11, 6, 7, 14, 15);
}

/* Gathers the low (half 0) or high (half 1) vectors of eight entries. */
LANES_INLINE vec3x8 vec3x8_gather(const float8 *array, const uint32_t indices[8], size_t half)
{
    float8 rows[4];
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        const float *low = (const float *)&array[indices[k]] + 4 * half,
                    *high = (const float *)&array[indices[k + 4]] + 4 * half;
#if defined(__AVX__)
        const float4 lower = float4_load(low);
        rows[k] = __builtin_ia32_vinsertf128_ps256(__builtin_shufflevector(lower, lower, 0, 1, 2, 3, -1, -1, -1, -1),
                                                   float4_load(high), 1);
#else
        rows[k] = __builtin_shufflevector(float4_load(low), float4_load(high), 0, 1, 2, 3, 4, 5, 6, 7);
#endif
    }
    float8_transpose_halves(rows);
    return (vec3x8){rows[0], rows[1], rows[2]};
}

/* Gathers both vectors of eight entries. */
LANES_INLINE pair3x8 pair3x8_gather(const float8 *array, const uint32_t indices[8])
{
    return (pair3x8){vec3x8_gather(array, indices, 0), vec3x8_gather(array, indices, 1)};
}

/* Stores each lane whose bit in `wanted` is set. */
LANES_INLINE void pair3x8_scatter(float8 *array, const uint32_t indices[8], uint32_t wanted, pair3x8 value)
{
    float8 low[4] = {value.low.x, value.low.y, value.low.z}, high[4] = {value.high.x, value.high.y, value.high.z},
           spare;
    float8_transpose_halves(low);
    float8_transpose_halves(high);
#pragma GCC unroll 4
    for (uint32_t k = 0; k < 4; k++) {
        *(wanted >> k & 1U ? &array[indices[k]] : &spare) =
            __builtin_shufflevector(low[k], high[k], 0, 1, 2, 3, 8, 9, 10, 11);
        *(wanted >> k & 16U ? &array[indices[k + 4]] : &spare) =
            __builtin_shufflevector(low[k], high[k], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}

LANES_INLINE vec3x8 vec3x8_add(vec3x8 a, vec3x8 b)
{
    return (vec3x8){a.x + b.x, a.y + b.y, a.z + b.z};
}

LANES_INLINE vec3x8 vec3x8_sub(vec3x8 a, vec3x8 b)
{
    return (vec3x8){a.x - b.x, a.y - b.y, a.z - b.z};
}

LANES_INLINE vec3x8 vec3x8_scale(float8 s, vec3x8 v)
{
    return (vec3x8){s * v.x, s * v.y, s * v.z};
}

/* a + s b */
LANES_INLINE vec3x8 vec3x8_madd(vec3x8 a, float8 s, vec3x8 b)
{
    return (vec3x8){a.x + s * b.x, a.y + s * b.y, a.z + s * b.z};
}

LANES_INLINE float8 vec3x8_dot(vec3x8 a, vec3x8 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

LANES_INLINE vec3x8 vec3x8_cross(vec3x8 a, vec3x8 b)
{
    return (vec3x8){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* a + m v, for a symmetric matrix with its diagonal in `low`, and xy, yz and zx in `high`. */
LANES_INLINE vec3x8 vec3x8_add_product(vec3x8 a, const pair3x8 *m, vec3x8 v)
{
    return (vec3x8){a.x + m->low.x * v.x + m->high.x * v.y + m->high.z * v.z,
                    a.y + m->high.x * v.x + m->low.y * v.y + m->high.y * v.z,
                    a.z + m->high.z * v.x + m->high.y * v.y + m->low.z * v.z};
}
