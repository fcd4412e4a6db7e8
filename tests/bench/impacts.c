/* Times the predicates beside their plain formulas, and times of impact beside Tight-Inclusion on the public queries.
 */
#include "tests/queries.h"
#include "tight.h"

#include <abut/runtime.h>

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

typedef struct score {
    double seconds, worst;
    size_t misses, false_alarms;
} score;

/* The best of three, unless it is slow. */
static void try_query(const query *own, bool edges, bool ours, score *sum)
{
    double fastest = INFINITY;
    bool found = false;
    for (size_t round = 0; round < 3 && (round == 0 || fastest < 1e-3); round++) {
        const double start = abut_clock();
        found = ours ? query_time(own, edges) <= 1 : tight_query(&own->at[0].x, edges);
        fastest = abut_min(fastest, abut_clock() - start);
    }
    *sum = (score){sum->seconds + fastest, abut_max(sum->worst, fastest), sum->misses + (own->collides && !found),
                   sum->false_alarms + (found && !own->collides)};
}

int main(void)
{
    unsigned short state[3] = {1, 2, 3};
    for (size_t k = 0; k < ABUT_COUNT(points); k++)
        points[k] = abut_vec(erand48(state), erand48(state), erand48(state));
    printf("ns for an orientation, plain and exact: %.2f and %.2f in the plane, %.2f and %.2f in space\n",
           time_signs(0), time_signs(1), time_signs(2), time_signs(3));
    if (!has_queries()) {
        puts("SKIP: the public queries, since there is no ../shared");
        return EXIT_SUCCESS;
    }
    static query all[MOST_QUERIES];
    size_t misses = 0;
    printf("%-44s %8s %12s %12s %7s %13s\n", "", "queries", "mean/us", "worst/us", "misses", "false alarms");
    for (uint32_t k = 0; k < 8; k++) {
        const bool cloth = k < 4, edges = k / 2 % 2, ours = k % 2 == 0;
        const size_t count = read_queries(cloth, edges, all);
        score sum = {0};
        for (size_t n = 0; n < count; n++)
            try_query(&all[n], edges, ours, &sum);
        printf("%-11s %-16s %-15s %8zu %12.2f %12.1f %7zu %13zu\n", cloth ? "cloth step" : "hard set",
               edges ? "edge-edge" : "vertex-triangle", ours ? "Abut" : "Tight-Inclusion", count,
               1e6 * sum.seconds / (double)count, 1e6 * sum.worst, sum.misses, sum.false_alarms);
        fflush(stdout);
        misses += ours ? sum.misses : 0;
    }
    return misses == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
