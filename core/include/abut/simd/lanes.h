/* SIMD vectors for hot loops. The same source compiles for AVX2, for SSE2 and for any other processor, through the
 * vector extension of GCC and Clang. Nothing here depends on the core. */
#pragma once

#include <abut/vec.h>

#include <string.h>

/* Vectors pass only between inlined functions, so their ABI does not matter. */
#pragma GCC diagnostic ignored "-Wpsabi"

/* The few x86 instructions that have no portable spelling are taken as builtins, since immintrin.h alone takes longer
 * to compile than most files that would include it. */
#define LANES_INLINE static inline __attribute__((always_inline))

typedef float float4 __attribute__((vector_size(16))); /* four floats */
typedef float float8 __attribute__((vector_size(32))); /* eight floats */
/* Four doubles. Memory from Abut is aligned to 16 bytes, and no more than that may be assumed. */
typedef double double4 __attribute__((vector_size(32), aligned(16)));
/* Any four doubles in memory. GCC would split a memcpy of them in two, and stall on joining the halves. */
typedef double loose_double4 __attribute__((vector_size(32), aligned(8), may_alias));

/* Loads four floats from any address. */
LANES_INLINE float4 float4_load(const float *from)
{
    float4 v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* Stores four floats at any address. */
LANES_INLINE void float4_store(float *to, float4 v)
{
    memcpy(to, &v, sizeof v);
}

/* The minimum in each lane. */
LANES_INLINE float4 float4_min(float4 a, float4 b)
{
#if defined(__SSE2__)
    return __builtin_ia32_minps(a, b);
#else
    for (uint32_t k = 0; k < 4; k++)
        a[k] = a[k] < b[k] ? a[k] : b[k];
    return a;
#endif
}

/* The maximum in each lane. */
LANES_INLINE float4 float4_max(float4 a, float4 b)
{
#if defined(__SSE2__)
    return __builtin_ia32_maxps(a, b);
#else
    return -float4_min(-a, -b);
#endif
}

/* Transposes a 4x4 matrix of floats. */
LANES_INLINE void float4_transpose(float4 rows[4])
{
    const float4 a = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
    const float4 b = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
    const float4 c = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
    const float4 d = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
    rows[0] = __builtin_shufflevector(a, b, 0, 1, 4, 5);
    rows[1] = __builtin_shufflevector(a, b, 2, 3, 6, 7);
    rows[2] = __builtin_shufflevector(c, d, 0, 1, 4, 5);
    rows[3] = __builtin_shufflevector(c, d, 2, 3, 6, 7);
}

/* Stores four boxes as a structure of arrays, each axis `stride` after the last. A box is its low corner and then its
 * high one, of four floats each. */
LANES_INLINE void boxes4_store(const float *const boxes[4], float *lows, float *highs, size_t stride)
{
#pragma GCC unroll 2
    for (size_t end = 0; end < 2; end++) {
        float4 corners[4];
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++)
            corners[k] = float4_load(boxes[k] + 4 * end);
        float4_transpose(corners);
#pragma GCC unroll 3
        for (size_t axis = 0; axis < 3; axis++)
            float4_store((end ? highs : lows) + axis * stride, corners[axis]);
    }
}

/* Bit k is set if box k of eight overlaps the box from `low` to `high`. Their bounds on each axis start `stride` after
 * those on the last. */
LANES_INLINE uint32_t overlaps8_strided(const float *lows, const float *highs, size_t stride, const float low[3],
                                        const float high[3])
{
#if defined(__AVX__)
    typedef int32_t flags __attribute__((vector_size(32)));
    typedef float loose_float8 __attribute__((vector_size(32), aligned(4), may_alias));
    flags apart = {0};
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; axis++)
        apart |= (high[axis] < *(const loose_float8 *)(lows + axis * stride)) |
                 (low[axis] > *(const loose_float8 *)(highs + axis * stride));
    return (uint32_t)__builtin_ia32_movmskps256((float8)apart) ^ 0xffU;
#else
    typedef int32_t flags __attribute__((vector_size(16)));
    uint32_t bits = 0;
    for (uint32_t half = 0; half < 8; half += 4) {
        flags apart = {0};
        for (uint32_t axis = 0; axis < 3; axis++)
            apart |= (high[axis] < float4_load(lows + axis * stride + half)) |
                     (low[axis] > float4_load(highs + axis * stride + half));
#if defined(__SSE2__)
        bits |= (uint32_t)__builtin_ia32_movmskps((float4)apart) << half;
#else
        for (uint32_t k = 0; k < 4; k++)
            bits |= (uint32_t)(apart[k] != 0) << (half + k);
#endif
    }
    return bits ^ 0xffU;
#endif
}

/* As overlaps8_strided, with a stride of 8. */
LANES_INLINE uint32_t overlaps8(const float lows[3][8], const float highs[3][8], const float low[3],
                                const float high[3])
{
    return overlaps8_strided((const float *)lows, (const float *)highs, 8, low, high);
}

/* The same number in every lane. */
LANES_INLINE double4 double4_all(double s)
{
    return (double4){s, s, s, s};
}

/* x, y and z, with 0 in the last lane. */
LANES_INLINE double4 double4_of(abut_vec3 v)
{
    return (double4){v.x, v.y, v.z, 0};
}

/* Loads x, y and z at once, from memory that Abut allocated. The last lane is whatever follows them. */
LANES_INLINE double4 double4_load3(const abut_vec3 *from)
{
    return *(const loose_double4 *)from;
}

/* Converts four floats to doubles. */
LANES_INLINE double4 double4_widen(float4 v)
{
    return __builtin_convertvector(v, double4);
}

/* The first three lanes, as a vector. */
LANES_INLINE abut_vec3 double4_vec(double4 v)
{
    return abut_vec(v[0], v[1], v[2]);
}

/* Loads four consecutive doubles. */
LANES_INLINE double4 double4_load(const double *from)
{
    return *(const loose_double4 *)from;
}

/* Stores four consecutive doubles. */
LANES_INLINE void double4_store(double *to, double4 v)
{
    *(loose_double4 *)to = v;
}

/* The dot product of two arrays. The order of the additions depends on `count` alone. */
LANES_INLINE double doubles_dot(const double *a, const double *b, size_t count)
{
    double4 even = {0}, odd = {0};
    size_t k = 0;
    for (; k + 8 <= count; k += 8) {
        even += double4_load(a + k) * double4_load(b + k);
        odd += double4_load(a + k + 4) * double4_load(b + k + 4);
    }
    even += odd;
    double sum = (even[0] + even[2]) + (even[1] + even[3]);
    for (; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

/* Bit k is set if lane k of a is at most that of b. */
LANES_INLINE uint32_t double4_at_most(double4 a, double4 b)
{
#if defined(__AVX__)
    return (uint32_t)__builtin_ia32_movmskpd256((double4)(a <= b));
#else
    return (uint32_t)(a[0] <= b[0]) | (uint32_t)(a[1] <= b[1]) << 1U | (uint32_t)(a[2] <= b[2]) << 2U |
           (uint32_t)(a[3] <= b[3]) << 3U;
#endif
}

#if defined(__SSE2__) && !defined(__AVX__)
/* The lower and the upper two lanes of a double4, and the double4 of two such halves. */
#define DOUBLE4_LOW(v) __builtin_shufflevector(v, v, 0, 1)
#define DOUBLE4_HIGH(v) __builtin_shufflevector(v, v, 2, 3)
#define DOUBLE4_JOIN(low, high) __builtin_shufflevector(low, high, 0, 1, 2, 3)
#endif

/* The minimum in each lane. */
LANES_INLINE double4 double4_min(double4 a, double4 b)
{
#if defined(__AVX__)
    return __builtin_ia32_minpd256(a, b);
#elif defined(__SSE2__)
    return DOUBLE4_JOIN(__builtin_ia32_minpd(DOUBLE4_LOW(a), DOUBLE4_LOW(b)),
                        __builtin_ia32_minpd(DOUBLE4_HIGH(a), DOUBLE4_HIGH(b)));
#else
    return (double4){abut_min(a[0], b[0]), abut_min(a[1], b[1]), abut_min(a[2], b[2]), abut_min(a[3], b[3])};
#endif
}

/* The maximum in each lane. */
LANES_INLINE double4 double4_max(double4 a, double4 b)
{
#if defined(__AVX__)
    return __builtin_ia32_maxpd256(a, b);
#else
    return -double4_min(-a, -b);
#endif
}

/* The minimum of the four lanes, in every lane. */
LANES_INLINE double4 double4_min_of(double4 v)
{
    v = double4_min(v, __builtin_shufflevector(v, v, 2, 3, 0, 1));
    return double4_min(v, __builtin_shufflevector(v, v, 1, 0, 3, 2));
}

/* The first lane that holds the minimum. */
LANES_INLINE uint32_t double4_argmin(double4 v)
{
    return (uint32_t)__builtin_ctz(double4_at_most(v, double4_min_of(v)) | 8U);
}

/* A mask of four lanes, each with all bits set or none. */
typedef int64_t mask4 __attribute__((vector_size(32)));

/* The mask of the values that are odd. */
LANES_INLINE mask4 mask4_of_odd(const uint32_t values[4])
{
    typedef int32_t int4 __attribute__((vector_size(16)));
    int4 v;
    memcpy(&v, values, sizeof v);
    return __builtin_convertvector(-(v & 1), mask4);
}

/* `yes` in the lanes where the mask is set, and `no` in the others. */
LANES_INLINE double4 double4_select(mask4 where, double4 yes, double4 no)
{
#if defined(__AVX__)
    return __builtin_ia32_blendvpd256(no, yes, (double4)where);
#else
    return (double4)((where & (mask4)yes) | (~where & (mask4)no));
#endif
}

/* A mask as an integer: bit k is set if lane k is. */
LANES_INLINE uint32_t mask4_bits(mask4 where)
{
#if defined(__AVX__)
    return (uint32_t)__builtin_ia32_movmskpd256((double4)where);
#else
    return (uint32_t)((where[0] & 1) | (where[1] & 2) | (where[2] & 4) | (where[3] & 8));
#endif
}

/* The absolute value in each lane. */
LANES_INLINE double4 double4_abs(double4 v)
{
    return (double4)((mask4)v & INT64_MAX);
}

/* -v where `sign` is negative, and otherwise v. */
LANES_INLINE double4 double4_flip(double4 v, double4 sign)
{
    return (double4)((mask4)v ^ ((mask4)sign & INT64_MIN));
}

/* Clamps each lane to [-limit, limit]. */
LANES_INLINE double4 double4_clamp(double4 v, double4 limit)
{
    return double4_min(double4_max(v, -limit), limit);
}

/* Gathers four doubles by their indices. */
LANES_INLINE double4 double4_at(const double *array, const uint32_t indices[4])
{
    return (double4){array[indices[0]], array[indices[1]], array[indices[2]], array[indices[3]]};
}

/* The square root in each lane. */
LANES_INLINE double4 double4_sqrt(double4 v)
{
#if defined(__AVX__)
    return __builtin_ia32_sqrtpd256(v);
#elif defined(__SSE2__)
    return DOUBLE4_JOIN(__builtin_ia32_sqrtpd(DOUBLE4_LOW(v)), __builtin_ia32_sqrtpd(DOUBLE4_HIGH(v)));
#else
    return (double4){sqrt(v[0]), sqrt(v[1]), sqrt(v[2]), sqrt(v[3])};
#endif
}

/* Transposes a 4x4 matrix of doubles. */
LANES_INLINE void double4_transpose(double4 rows[4])
{
    const double4 a = __builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6),
                  b = __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7);
    const double4 c = __builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6),
                  d = __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7);
    rows[0] = __builtin_shufflevector(a, c, 0, 1, 4, 5);
    rows[1] = __builtin_shufflevector(b, d, 0, 1, 4, 5);
    rows[2] = __builtin_shufflevector(a, c, 2, 3, 6, 7);
    rows[3] = __builtin_shufflevector(b, d, 2, 3, 6, 7);
}

/* The sum of the four lanes. */
LANES_INLINE double double4_sum(double4 v)
{
    return (v[0] + v[2]) + (v[1] + v[3]);
}

/* The sum of the first three lanes. */
LANES_INLINE double double4_sum3(double4 v)
{
    return v[0] + v[2] + v[1];
}
