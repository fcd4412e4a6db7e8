/* Exact signs of determinants, by Shewchuk's expansions: sums of doubles that do not overlap, from the least up. The
 * differences of the points are first taken as rounded, which nearly always settles the sign. This file must be built
 * without fused contractions. */
#include <abut/exact.h>

enum { MAX_TERMS = 200 };

/* Coordinates are scaled to this power of two, so that no product of three underflows. */
#define TOP 300
/* A bound on how much the differences' rounding can change a determinant, as a fraction of the permanent. */
#define TAIL_BOUND 3.4e-16

typedef struct expansion {
    uint32_t count;
    double terms[MAX_TERMS];
} expansion;

/* A rounded value, and its rounding error. */
typedef struct twofold {
    double part[2];
} twofold;

static twofold two_sum(double a, double b)
{
    const double sum = a + b, of_b = sum - a;
    return (twofold){{sum, (a - (sum - of_b)) + (b - of_b)}};
}

static twofold two_product(double a, double b)
{
    const double product = a * b;
    return (twofold){{product, fma(a, b, -product)}};
}

/* Adds a value to an expansion, and leaves out zero terms. */
static void grow(expansion *sum, double value)
{
    uint32_t kept = 0;
    if (value == 0)
        return;
    for (uint32_t k = 0; k < sum->count; k++) {
        const twofold both = two_sum(value, sum->terms[k]);
        value = both.part[0];
        sum->terms[kept] = both.part[1];
        kept += both.part[1] != 0;
    }
    sum->terms[kept] = value;
    sum->count = kept + (value != 0);
}

static void add_product(expansion *sum, double a, double b, double c)
{
    if (a == 0 || b == 0 || c == 0)
        return;
    const twofold first = two_product(a, b);
    for (uint32_t k = 0; k < 2; k++) {
        const twofold second = two_product(first.part[k], c);
        grow(sum, second.part[1]);
        grow(sum, second.part[0]);
    }
}

/* Adds the products in which the rows take their rounded values or their tails, as the bits of `choice` say. Returns
 * the sum of their magnitudes. */
static double add_determinant(expansion *sum, twofold rows[3][3], uint32_t choice)
{
    double permanent = 0;
    for (uint32_t k = 0; k < 6; k++) {
        const uint32_t first = k % 3, second = (first + 1 + k / 3) % 3;
        const double a = rows[0][first].part[choice & 1U], b = rows[1][second].part[choice >> 1U & 1U],
                     c = rows[2][3 - first - second].part[choice >> 2U];
        add_product(sum, k < 3 ? a : -a, b, c);
        permanent += fabs(a * b * c);
    }
    return permanent;
}

static double estimate(const expansion *sum)
{
    double value = 0;
    for (uint32_t k = 0; k < sum->count; k++)
        value += sum->terms[k];
    return value;
}

int32_t abut_orient3d_exactly(abut_vec3 a, abut_vec3 b, abut_vec3 c, abut_vec3 d)
{
    const abut_vec3 others[] = {b, c, d};
    twofold rows[3][3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        double largest = 0;
        for (uint32_t k = 0; k < 3; k++) {
            rows[k][axis] = two_sum(abut_along(others[k], axis), -abut_along(a, axis));
            largest = abut_max(largest, fabs(rows[k][axis].part[0]));
        }
        if (largest == 0)
            return 0;
        for (uint32_t k = 0; k < 6; k++)
            rows[k / 2][axis].part[k % 2] = scalbn(rows[k / 2][axis].part[k % 2], TOP - ilogb(largest));
    }
    expansion sum;
    sum.count = 0;
    const double permanent = add_determinant(&sum, rows, 0);
    for (uint32_t choice = 1; choice < 8 && (choice > 1 || !(fabs(estimate(&sum)) > TAIL_BOUND * permanent)); choice++)
        add_determinant(&sum, rows, choice);
    return sum.count == 0 ? 0 : sum.terms[sum.count - 1] > 0 ? 1 : -1;
}

int32_t abut_orient2d_exactly(double ax, double ay, double bx, double by, double cx, double cy)
{
    return abut_orient3d_exactly(abut_vec(ax, ay, 0), abut_vec(bx, by, 0), abut_vec(cx, cy, 0), abut_vec(ax, ay, 1));
}
