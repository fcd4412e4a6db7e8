/* Times the times of impact beside Tight-Inclusion, on seeded queries and on the public ones in the folder QUERY_DATA.
 * Fails if Abut misses an impact. */
#include "bench.h"
#include "tests/queries.h"
#include "tight.h"

#include <abut/runtime.h>

enum { SEEDED_QUERIES = 1000 };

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

/* Prints a row, and returns Abut's misses. */
static size_t compare(const char *set, bool edges, const query *all, size_t count)
{
    score scores[2] = {{0}};
    printf("| %s, %zu %s |", set, count, edges ? "edge-edge" : "vertex-triangle");
    for (size_t side = 0; side < 2; side++) {
        score *sum = &scores[side];
        for (size_t k = 0; k < count; k++)
            try_query(&all[k], edges, side == 0, sum);
        printf(" %.2f | %.1f | %zu |", 1e6 * sum->seconds / (double)count, 1e6 * sum->worst, sum->false_alarms);
    }
    printf(" %zu and %zu |\n", scores[0].misses, scores[1].misses);
    fflush(stdout);
    return scores[0].misses;
}

/* On a lattice, so that the sums that make a query are exact, and so is its answer. */
static double draw_coordinate(unsigned short state[3])
{
    return (double)(nrand48(state) % 2048) / 1024 - 1;
}

static abut_vec3 draw_point(unsigned short state[3])
{
    const double x = draw_coordinate(state), y = draw_coordinate(state), z = draw_coordinate(state);
    return abut_vec(x, y, z);
}

/* The elements meet at a point inside both, in mid step. For a miss, the first is then lifted until it only just clears
 * the second along a slanted direction at both ends of the step, and so throughout it. */
static query draw_query(unsigned short state[3], bool edges, bool collides)
{
    abut_vec3 meeting[4];
    for (size_t k = 1; k < 4; k++)
        meeting[k] = draw_point(state);
    meeting[0] = edges ? abut_sub(abut_add(meeting[2], meeting[3]), meeting[1])
                       : abut_scale(0.25, abut_madd(abut_add(meeting[1], meeting[2]), 2, meeting[3]));
    const double time = (double)(1 + nrand48(state) % 1023) / 1024;
    query made = {.collides = collides};
    for (size_t k = 0; k < 4; k++) {
        const abut_vec3 motion = draw_point(state);
        made.at[k] = abut_madd(meeting[k], -time, motion);
        made.at[k + 4] = abut_add(made.at[k], motion);
    }
    const size_t first = edges ? 2 : 1;
    for (abut_vec3 *at = made.at; !collides && at < made.at + 8; at += 4) {
        double lift = -INFINITY;
        for (size_t i = 0; i < first; i++)
            for (size_t j = first; j < 4; j++)
                lift = abut_max(lift, abut_dot(abut_sub(at[j], at[i]), abut_vec(1, 1, 1)));
        for (size_t i = 0; i < first; i++)
            at[i].y += lift + 1.0 / 1024;
    }
    return made;
}

int main(void)
{
    static query all[MAX_QUERIES];
    unsigned short state[3] = {1, 2, 3};
    size_t misses = 0;
    puts("\n| Queries | Abut's mean, µs | Worst | False alarms | Tight-Inclusion's mean | Worst | False alarms | "
         "Misses |\n"
         "|---|---|---|---|---|---|---|---|");
    for (uint32_t edges = 0; edges < 2; edges++) {
        for (size_t k = 0; k < SEEDED_QUERIES; k++)
            all[k] = draw_query(state, edges, k % 2);
        misses += compare("Seeded", edges, all, scaled(SEEDED_QUERIES));
    }
    if (has_queries()) {
        for (uint32_t k = 0; k < 4; k++) {
            const bool cloth = k < 2, edges = k % 2;
            misses += compare(cloth ? "Cloth step" : "Hard set", edges, all, scaled(read_queries(cloth, edges, all)));
        }
    } else {
        puts("SKIP: the public queries, which are not part of Abut; give IMPACT_QUERIES=DIR, which holds ccd-queries/ "
             "and ccd-cloth-funnel/");
    }
    return misses == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
