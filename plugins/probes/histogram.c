/* HistogramProbe: the grains, counted by speed or by load. */
#include "probes.h"

enum { OF_SPEED, OF_LOAD };
enum { GRAINS, SHARE, QUANTITIES };

typedef struct histogram {
    abut_probe probe;
    uint32_t of;
    int32_t bins;
    abut_reals range;
    grains grains;
} histogram;

static void start(void *data)
{
    histogram *self = data;
    abut_probe *probe = &self->probe;
    const double *range = self->range.at;
    if (self->range.count > 0 && (self->range.count != 2 || range[0] >= range[1]))
        abut_error(probe->component, "range", "its range is no interval; give the least value and then a greater one");
    grains_find(&self->grains, probe->component);
    probe->kind = ABUT_HISTOGRAM;
    probe->cells[0] = (uint32_t)self->bins;
    probe->binned = self->of == OF_LOAD ? (abut_quantity){"load", "N"} : (abut_quantity){"speed", "m/s"};
    probe->wants = self->of == OF_LOAD ? ABUT_WANT_CONTACTS : 0;
    add_quantity(probe, "grains", "");
    add_quantity(probe, "share", "");
}

static void measure(void *data)
{
    histogram *self = data;
    const grains *all = &self->grains;
    const double *loads = self->of == OF_LOAD ? grains_loads(all) : NULL;
    double *samples = ABUT_SCRATCH(double, all->count), *values = self->probe.values, max = 0;
    size_t count = 0;
    for (const batch *from = all->batches.at; from < all->batches.at + all->batches.count; from++)
        for (size_t i = 0; i < from->root->count; i++)
            if (is_present(all, from, i)) {
                samples[count] = loads ? loads[from->first + i] : abut_length(from->root->v[i]);
                max = abut_max(max, samples[count++]);
            }
    max = abut_reduce_value(all->scene, ABUT_MAX, max);
    const bool fixed = self->range.count > 0;
    const double low = fixed ? self->range.at[0] : 0, high = fixed ? self->range.at[1] : max > 0 ? max : 1;
    self->probe.low.x = low;
    self->probe.high.x = high;
    for (size_t k = 0; k < count; k++)
        if (samples[k] >= low && samples[k] <= high) {
            const size_t bin = (size_t)abut_min((samples[k] - low) / (high - low) * self->bins, self->bins - 1);
            values[QUANTITIES * bin + GRAINS]++;
        }
    abut_reduce(all->scene, ABUT_SUM, values, QUANTITIES * (size_t)self->bins);
    const double total = abut_reduce_value(all->scene, ABUT_SUM, (double)count);
    for (size_t bin = 0; bin < (size_t)self->bins; bin++)
        values[QUANTITIES * bin + SHARE] = ratio(values[QUANTITIES * bin + GRAINS], total);
}

static const abut_attribute attributes[] = {
    {"of", ABUT_FIELD(histogram, of), "speed", NULL, "A grain's speed, or the sum of the sizes of its contact forces",
     .choices = "speed load"},
    {"bins", ABUT_FIELD(histogram, bins), "20", NULL, "Their number", .flags = ABUT_POSITIVE, .max = 10000},
    {"range", ABUT_FIELD(histogram, range), NULL, "m/s or N",
     "What the bins span; by default from 0 to the greatest value of each reading", .flags = ABUT_NOT_NEGATIVE},
    ABUT_INCLUDE(abut_probe_attributes, histogram, probe),
    {0},
};

const abut_component_type histogram_type = {
    .name = "HistogramProbe",
    .help = "Counts the grains by their speed or their load",
    PROBE(histogram, start, measure),
    .flags = ABUT_TEAMWORK,
};
