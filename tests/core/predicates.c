/* Exact predicates, against GMP's rationals. */
#include "tests/support.h"

#include <gmp.h>

static int32_t sign_by_gmp(const abut_vec3 p[4])
{
    mpq_t rows[3][3], sum, product;
    mpq_inits(sum, product, NULL);
    for (uint32_t k = 0; k < 9; k++) {
        mpq_init(rows[k / 3][k % 3]);
        mpq_set_d(rows[k / 3][k % 3], abut_along(p[1 + k / 3], k % 3));
        mpq_set_d(product, abut_along(p[0], k % 3));
        mpq_sub(rows[k / 3][k % 3], rows[k / 3][k % 3], product);
    }
    for (uint32_t k = 0; k < 6; k++) {
        mpq_mul(product, rows[0][k % 3], rows[1][(k + (k < 3 ? 1 : 2)) % 3]);
        mpq_mul(product, product, rows[2][(k + (k < 3 ? 2 : 1)) % 3]);
        (k < 3 ? mpq_add : mpq_sub)(sum, sum, product);
    }
    const int32_t sign = mpq_sgn(sum);
    for (uint32_t k = 0; k < 9; k++)
        mpq_clear(rows[k / 3][k % 3]);
    mpq_clears(sum, product, NULL);
    return sign;
}

/* The last point is a rounded blend of the others, perhaps moved by an ulp. Some have few bits, and so are exactly in
 * line; some differ vastly in size. */
static void all_but_flat(abut_vec3 p[4], size_t spanning, int kind)
{
    const double scale = exp2(floor(uniform(-300, 250)));
    for (size_t k = 0; k < spanning; k++) {
        p[k] = random_vector(kind == 2 ? exp2(uniform(-80, 0)) : 8);
        p[k] = abut_scale(scale, kind == 1 ? abut_vec(round(p[k].x), round(p[k].y), round(p[k].z)) : p[k]);
    }
    p[spanning] = p[0];
    for (size_t k = 1; k < spanning; k++)
        p[spanning] =
            abut_madd(p[spanning], kind == 1 ? round(uniform(-8, 8)) / 4 : uniform(-2, 2), abut_sub(p[k], p[0]));
    p[spanning].x = uniform(0, 1) < 0.3 && p[spanning].x != 0 ? nextafter(p[spanning].x, 0) : p[spanning].x;
}

LOOP_TEST(orientations_agree_with_gmp, 3)
{
    size_t signs[3] = {0};
    seed((uint64_t)_i);
    for (int k = 0; k < 10000; k++) {
        abut_vec3 p[4];
        all_but_flat(p, 3, _i);
        const int32_t sign = sign_by_gmp(p);
        expect(abut_orient3d(p[0], p[1], p[2], p[3]) == sign && abut_orient3d(p[3], p[1], p[2], p[0]) == -sign);
        signs[sign + 1]++;
        all_but_flat(p, 2, _i);
        p[0].z = p[1].z = p[2].z = 0;
        p[3] = abut_vec(p[0].x, p[0].y, 1);
        expect(abut_orient2d(p[0].x, p[0].y, p[1].x, p[1].y, p[2].x, p[2].y) == sign_by_gmp(p));
    }
    expect(signs[0] > 500 && signs[2] > 500 && (_i != 1 || signs[1] > 500));
}
END_TEST
