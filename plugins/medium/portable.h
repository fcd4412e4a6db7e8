/* Random numbers and elementary functions that give the same bits on any machine. Unlike a maths library, they use only
 * operations that IEEE 754 rounds correctly. */
#pragma once

#include <abut/abut.h>

/* SplitMix64. */
typedef struct rng {
    uint64_t state;
} rng;

static inline uint64_t rng_next(rng *random)
{
    uint64_t z = random->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30U) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27U) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31U;
}

/* A generator for one of a seed's independent streams. */
static inline rng rng_make(uint64_t seed, uint64_t stream)
{
    rng first = {seed}, second = {rng_next(&first) + stream};
    return (rng){rng_next(&second)};
}

static inline double rng_uniform(rng *random, double low, double high)
{
    return low + (high - low) * ((double)(rng_next(random) >> 11U) * 0x1p-53);
}

static inline uint32_t rng_below(rng *random, size_t count)
{
    return (uint32_t)((rng_next(random) >> 32U) * count >> 32U);
}

static inline abut_vec3 rng_in_box(rng *random, abut_vec3 low, abut_vec3 high)
{
    const double x = rng_uniform(random, low.x, high.x), y = rng_uniform(random, low.y, high.y);
    return abut_vec(x, y, rng_uniform(random, low.z, high.z));
}

/* A uniform point in the unit ball, or the unit disc. */
abut_vec3 rng_in_ball(rng *random, bool planar);
abut_quat rng_rotation(rng *random);
/* A random permutation of 0 to count - 1, in scratch memory. */
uint32_t *rng_permutation(rng *random, size_t count);

double portable_exp(double x);
double portable_log(double x);
double portable_cube_root(double x);
/* The unit vector (cos, sin, 0) of an angle between -2 pi and 2 pi. */
abut_vec3 portable_direction(double angle);

/* The volume of a ball, or the area of a disc. */
static inline double ball_measure(double radius, bool planar)
{
    return ABUT_PI * radius * radius * (planar ? 1 : 4 * radius / 3);
}
