/* Adapts the skin to the flow. A wider one makes the lists last longer, and each step dearer. The sum is least where
 * the two change alike. Costs are reckoned from the lists and not from a clock, so a run repeats to the bit. */
#include "grains.h"

/* As fractions of the finest grain's size. */
#define FIRST_SKIN 0.125
#define MIN_SKIN 0.03125
#define MAX_SKIN 0.25
/* The most by which one rebuild changes the skin. */
#define MAX_FACTOR 1.5
/* Lists are given up once a narrower skin would have saved this many times their cost. */
#define WASTE 8.0

/* Approximate costs in ns: of a rebuild, and then of a pair that does not touch in a step. */
#define LISTING_A_BODY 60.0
#define LISTING_TWO_BALLS 20.0
#define LISTING_TWO_ELEMENTS 250.0
#define TESTING_TWO_BALLS 2.0
#define TESTING_TWO_ELEMENTS 50.0

/* An implicit step looks ahead by a part of the skin, so that stays as it is. */
static bool adapts(const grains *dem)
{
    return dem->given_skin == 0 && !dem->solver->implicit && dem->costs.widening > 0;
}

void skin_start(grains *dem)
{
    dem->skin = dem->given_skin > 0 ? dem->given_skin : FIRST_SKIN * dem->grain_size;
}

/* The number of pairs goes with the volume within which a grain has its neighbours. */
void skin_note_lists(grains *dem, double ball_pairs, double other_pairs)
{
    double bodies = 0;
    for (size_t k = 0; k < dem->owners.count; k++)
        bodies += (double)abut_state_global_count(dem->owners.at[k].state);
    const double dimensions = dem->finest && dem->finest->state->planar ? 2 : 3;
    dem->costs = (list_costs){.rebuild = LISTING_A_BODY * bodies + LISTING_TWO_BALLS * ball_pairs +
                                         LISTING_TWO_ELEMENTS * other_pairs,
                              .widening = dimensions * dem->skin / (dem->grain_size + dem->skin) *
                                          (TESTING_TWO_BALLS * (ball_pairs + 1) + TESTING_TWO_ELEMENTS * other_pairs)};
}

bool skin_is_wasteful(const grains *dem)
{
    return adapts(dem) && dem->skin > MAX_FACTOR * MIN_SKIN * dem->grain_size &&
           dem->costs.steps * dem->costs.widening > WASTE * dem->costs.rebuild;
}

void skin_adapt(grains *dem)
{
    if (!adapts(dem) || dem->costs.steps == 0)
        return;
    const double factor = sqrt(dem->costs.rebuild / (dem->costs.steps * dem->costs.widening));
    dem->skin = abut_clamp(dem->skin * abut_clamp(factor, 1 / MAX_FACTOR, MAX_FACTOR), MIN_SKIN * dem->grain_size,
                           MAX_SKIN * dem->grain_size);
}

/* A checkpoint without the table was written with the first skin. */
void skin_keep(grains *dem, abut_archive *archive)
{
    double values[] = {dem->skin, dem->costs.rebuild, dem->costs.widening, dem->costs.steps};
    if (abut_archive_reads(archive) && abut_kept_width(archive, "skin") == 0)
        return;
    abut_keep(archive, "skin", values, ABUT_COUNT(values));
    if (dem->given_skin == 0)
        dem->skin = abut_clamp(values[0], MIN_SKIN * dem->grain_size, MAX_SKIN * dem->grain_size);
    dem->costs = (list_costs){abut_max(values[1], 0), abut_max(values[2], 0), abut_max(values[3], 0)};
}
