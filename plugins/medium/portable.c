/* Random points, rotations and permutations, and elementary functions by their series. */
#include "portable.h"

#define LN2 0.6931471805599453

abut_vec3 rng_in_ball(rng *random, bool planar)
{
    const abut_vec3 corner = abut_vec(1, 1, !planar);
    for (;;) {
        const abut_vec3 at = rng_in_box(random, abut_neg(corner), corner);
        if (abut_square(at) < 1 && abut_square(at) > 0)
            return at;
    }
}

/* Marsaglia's uniform point on the sphere in four dimensions. */
abut_quat rng_rotation(rng *random)
{
    const abut_vec3 a = rng_in_ball(random, true), b = rng_in_ball(random, true);
    const double rest = sqrt((1 - abut_square(a)) / abut_square(b));
    return (abut_quat){a.x, a.y, rest * b.x, rest * b.y};
}

uint32_t *rng_permutation(rng *random, size_t count)
{
    uint32_t *order = ABUT_SCRATCH_ZEROED(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = rng_below(random, (size_t)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

double portable_exp(double x)
{
    const double halvings = floor(abut_clamp(x, -700, 700) / LN2 + 0.5);
    const double rest = abut_clamp(x, -700, 700) - halvings * LN2;
    double sum = 1;
    for (uint32_t k = 14; k > 0; k--)
        sum = 1 + sum * (rest / k);
    return ldexp(sum, (int)halvings);
}

double portable_log(double x)
{
    int exponent = 0;
    const double mantissa = frexp(x, &exponent), t = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (int32_t k = 33; k > 0; k -= 2)
        sum = 1.0 / k + sum * t * t;
    return 2 * t * sum + exponent * LN2;
}

double portable_cube_root(double x)
{
    return portable_exp(portable_log(x) / 3);
}

abut_vec3 portable_direction(double angle)
{
    abut_vec3 sum = abut_vec(1, 0, 0);
    for (uint32_t k = 40; k > 0; k--)
        sum = abut_vec(1 - sum.y * angle / k, sum.x * angle / k, 0);
    return sum;
}
