/* Times the exact predicates of orientation beside their plain formulas, on random points. */
#include <abut/exact.h>
#include <abut/runtime.h>

#include <stdio.h>
#include <stdlib.h>

enum { POINTS = 2048, ROUNDS = 400 };

static abut_vec3 points[POINTS + 3];
static int32_t signs[POINTS];

static inline int32_t sign_of(double value)
{
    return (value > 0) - (value < 0);
}

/* Neither is made into vectors, since real callers branch on each answer. */
static inline __attribute__((always_inline)) double time_signs(uint32_t kind)
{
    double fastest = INFINITY;
    for (size_t round = 0; round < ROUNDS; round++) {
        const double start = abut_clock();
        for (size_t k = 0; k < POINTS; k++) {
            const abut_vec3 a = points[k], b = points[k + 1], c = points[k + 2], d = points[k + 3];
            signs[k] = kind == 0   ? sign_of((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x))
                       : kind == 1 ? abut_orient2d(a.x, a.y, b.x, b.y, c.x, c.y)
                       : kind == 2 ? sign_of(abut_dot(abut_cross(abut_sub(b, a), abut_sub(c, a)), abut_sub(d, a)))
                                   : abut_orient3d(a, b, c, d);
            __asm__ volatile("" : : "r"(signs), "r"(points) : "memory");
        }
        fastest = abut_min(fastest, 1e9 * (abut_clock() - start) / POINTS);
    }
    return fastest;
}

int main(void)
{
    unsigned short state[3] = {1, 2, 3};
    for (size_t k = 0; k < ABUT_COUNT(points); k++)
        points[k] = abut_vec(erand48(state), erand48(state), erand48(state));
    puts("\n| ns for an orientation | Exact | Plain |\n|---|---|---|");
    printf("| In the plane | %.2f | %.2f |\n", time_signs(1), time_signs(0));
    printf("| In space | %.2f | %.2f |\n", time_signs(3), time_signs(2));
    return EXIT_SUCCESS;
}
