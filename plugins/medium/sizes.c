/* Tabulates each kind of size distribution as a piecewise linear cumulative distribution. */
#include "sizes.h"

#include <stdlib.h>

enum { STEPS = 512, SIEVE_STEPS = 64 };
/* Standard deviations at which a log-normal distribution is cut off, unless the scene gives a range. */
#define TAILS 3
#define MIN_SIZE 1e-18

const abut_attribute size_attributes[] = {
    {"diameter", ABUT_FIELD(sizes, diameter), NULL, "m",
     "One size, or a range that is even by number; with median, where that law is cut off", .flags = ABUT_POSITIVE},
    {"median", ABUT_FIELD(sizes, median), "0", "m", "Of a log-normal law of sizes, by number",
     .flags = ABUT_NOT_NEGATIVE},
    {"spread", ABUT_FIELD(sizes, spread), "0.2", NULL, "The standard deviation of that law's natural logarithm",
     .flags = ABUT_POSITIVE, .max = 3},
    {"sieve", ABUT_FIELD(sizes, sieve), NULL, "m",
     "A sieve curve: each opening, and the part of the mass that passes it, from 0 to 1 or to 100",
     .flags = ABUT_NOT_NEGATIVE, .width = 2},
    {"filename", ABUT_FIELD(sizes, file), "", NULL, "A CSV file of measured grains"},
    {"unit", ABUT_FIELD(sizes, unit), "header", NULL, "Of that file's columns whose headings give none",
     .choices = SIZE_UNITS},
    {"scale", ABUT_FIELD(sizes, scale), "1", NULL, "Multiplies every size", .flags = ABUT_POSITIVE},
    {0},
};

bool range_read(const abut_component *owner, const char *attribute, double range[2])
{
    const abut_reals *list = abut_field(owner, attribute, ABUT_REALS);
    if (list->count > 2)
        return abut_error(owner, attribute, "%s has %zu numbers; write one value, or the two ends of a range",
                          attribute, list->count);
    if (list->count > 0) {
        range[0] = abut_min(list->at[0], list->at[list->count - 1]);
        range[1] = abut_max(list->at[0], list->at[list->count - 1]);
    }
    return true;
}

/* Appends a knot, with `number` grains between the previous knot and it. */
static void add_knot(sizes *self, specimen grain, double number)
{
    const double before = self->knots.count > 0 ? self->knots.at[self->knots.count - 1].cdf[BY_NUMBER] : 0;
    ABUT_PUSH(self->knots, (knot){grain, {before + number}});
}

static void tabulate_range(sizes *self, const double range[2])
{
    for (uint32_t k = 0; k <= STEPS; k++)
        add_knot(self, (specimen){range[0] + (range[1] - range[0]) * k / STEPS}, k > 0);
}

static void tabulate_log_normal(sizes *self, const double range[2])
{
    const double first = range[0] > 0 ? portable_log(range[0] / self->median) / self->spread : -TAILS;
    const double last = range[0] > 0 ? portable_log(range[1] / self->median) / self->spread : TAILS;
    const double step = (last - first) / STEPS, peak = abut_clamp(0, first, last);
    for (uint32_t k = 0; k <= STEPS; k++) {
        const double z = first + k * step, middle = z - step / 2;
        add_knot(self, (specimen){self->median * portable_exp(self->spread * z)},
                 k > 0 ? portable_exp((peak * peak - middle * middle) / 2) : 0);
    }
}

/* Between two sieves the curve is linear in the logarithm of the opening, as sieve curves are plotted. */
static bool tabulate_sieve(sizes *self, const abut_component *owner, bool planar)
{
    const size_t last = self->sieve.count - 2;
    const bool falling = self->sieve.at[0] > self->sieve.at[last];
    const double *finest = self->sieve.at + (falling ? last : 0), *coarsest = self->sieve.at + (falling ? 0 : last);
    if (finest[0] == 0 || finest[1] != 0 || (coarsest[1] != 1 && coarsest[1] != 100))
        return abut_error(owner, "sieve",
                          "the curve must run from an opening above 0 that passes nothing to one that passes 1, or "
                          "100; complete it, as in \"0.002 0  0.004 0.6  0.008 1\"");
    const ptrdiff_t stride = falling ? -2 : 2;
    for (const double *at = finest; at != coarsest; at += stride) {
        const double *next = at + stride;
        if (next[0] <= at[0] || next[1] < at[1])
            return abut_error(owner, "sieve",
                              "the opening %g follows %g, and must be wider and pass no less; put the sieves in order",
                              next[0], at[0]);
        const double step = portable_log(next[0] / at[0]) / SIEVE_STEPS;
        for (uint32_t k = 0; k <= SIEVE_STEPS && next[1] > at[1]; k++) {
            const double middle = at[0] / coarsest[0] * portable_exp((k - 0.5) * step);
            add_knot(self, (specimen){at[0] * portable_exp(k * step)},
                     k > 0 ? (next[1] - at[1]) / ball_measure(middle, planar) : 0);
        }
    }
    return true;
}

static int compare_specimens(const void *first, const void *second)
{
    const specimen *a = first, *b = second;
    const double order = a->size != b->size               ? a->size - b->size
                         : a->elongation != b->elongation ? a->elongation - b->elongation
                                                          : a->flatness - b->flatness;
    return (order > 0) - (order < 0);
}

static bool tabulate_measured(sizes *self, const abut_component *owner)
{
    specimens grains = {0};
    if (!measured_read(owner, self->unit, &grains))
        return false;
    qsort(grains.at, grains.count, sizeof *grains.at, compare_specimens);
    for (size_t i = 0; i < grains.count; i++) {
        add_knot(self, grains.at[i], 0);
        add_knot(self, grains.at[i], 1);
    }
    abut_free(grains.at);
    return true;
}

static bool normalise(sizes *self, const abut_component *owner, bool planar)
{
    knot *knots = self->knots.at, *last = knots + self->knots.count - 1;
    const double min = self->scale * knots->grain.size, max = self->scale * last->grain.size;
    if (!(min >= MIN_SIZE && max <= ABUT_MAX_LENGTH))
        return abut_error(owner, NULL, "the sizes run from %g to %g; keep them between %g and %g", min, max, MIN_SIZE,
                          ABUT_MAX_LENGTH);
    for (knot *at = knots; at < last; at++)
        at[1].cdf[BY_BOTH] = at->cdf[BY_BOTH] + (at[1].cdf[BY_NUMBER] - at->cdf[BY_NUMBER]) *
                                                    ball_measure(at->grain.size + at[1].grain.size, planar);
    const knot whole = *last;
    for (knot *at = knots; at <= last; at++) {
        at->grain.size *= self->scale;
        at->cdf[BY_NUMBER] /= whole.cdf[BY_NUMBER];
        at->cdf[BY_BOTH] = (at->cdf[BY_NUMBER] + at->cdf[BY_BOTH] / whole.cdf[BY_BOTH]) / 2;
    }
    return true;
}

bool sizes_start(sizes *self, const abut_component *owner, bool planar)
{
    double range[2] = {0, 0};
    if (!range_read(owner, "diameter", range))
        return false;
    if ((range[0] > 0 || self->median > 0) + (self->sieve.count > 0) + (*self->file != '\0') != 1)
        return abut_error(owner, NULL,
                          "it needs one law of sizes; give just one of diameter, median, sieve and filename");
    if (self->median == 0 && abut_is_set(owner, "spread"))
        return abut_error(owner, "spread", "spread needs a median; add that, or remove spread");
    if (self->median > 0)
        tabulate_log_normal(self, range);
    else if (range[0] > 0)
        tabulate_range(self, range);
    else if (!(*self->file ? tabulate_measured(self, owner) : tabulate_sieve(self, owner, planar)))
        return false;
    return normalise(self, owner, planar);
}

knot sizes_at(const sizes *self, weighting by, double cdf)
{
    const knot *at = self->knots.at;
    for (size_t span = self->knots.count - 1; span > 1; span -= span / 2)
        at += at[span / 2].cdf[by] <= cdf ? span / 2 : 0;
    const double width = at[1].cdf[by] - at->cdf[by], t = width > 0 ? (cdf - at->cdf[by]) / width : 0;
    knot found = *at;
    found.grain.size += t * (at[1].grain.size - at->grain.size);
    for (uint32_t k = 0; k < WEIGHTINGS; k++)
        found.cdf[k] += t * (at[1].cdf[k] - at->cdf[k]);
    return found;
}
