/* Random numbers and functions that give the same bits on any machine. They use only operations that IEEE 754 rounds
 * exactly, which those of a maths library are not. */
#ifndef PLUGINS_MEDIUM_PORTABLE_H
#define PLUGINS_MEDIUM_PORTABLE_H

#include <abut/abut.h>

/* SplitMix64. */
typedef struct dice {
    uint64_t state;
} dice;

static inline uint64_t dice_bits(dice *from)
{
    uint64_t z = from->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30U) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27U) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31U;
}

/* One of a seed's unrelated streams. */
static inline dice dice_make(uint64_t seed, uint64_t stream)
{
    dice first = {seed}, second = {dice_bits(&first) + stream};
    return (dice){dice_bits(&second)};
}

static inline double dice_between(dice *from, double low, double high)
{
    return low + (high - low) * ((double)(dice_bits(from) >> 11U) * 0x1p-53);
}

static inline uint32_t dice_below(dice *from, size_t count)
{
    return (uint32_t)((dice_bits(from) >> 32U) * count >> 32U);
}

static inline abut_vec3 dice_in_box(dice *from, abut_vec3 low, abut_vec3 high)
{
    const double x = dice_between(from, low.x, high.x), y = dice_between(from, low.y, high.y);
    return abut_vec(x, y, dice_between(from, low.z, high.z));
}

/* In the unit ball, or the unit disc. */
abut_vec3 dice_in_ball(dice *from, bool planar);
abut_quat dice_turn(dice *from);
/* 0 up to count in a random order, in scratch memory. */
uint32_t *dice_order(dice *from, size_t count);

double portable_exp(double x);
double portable_log(double x);
double portable_cube_root(double x);
/* The unit vector of the plane at an angle of at most 2 pi either way. */
abut_vec3 portable_direction(double angle);

/* The volume of a ball, or the area of a disc. */
static inline double ball_measure(double radius, bool planar)
{
    return ABUT_PI * radius * radius * (planar ? 1 : 4 * radius / 3);
}

#endif
