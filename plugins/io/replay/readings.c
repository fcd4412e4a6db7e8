/* The probes' readings. Each is kept until a probe's list is full; then every second one is dropped. A field is
 * averaged down to a map of two axes. */
#include "replay.h"

#include <string.h>

enum { MAX_READINGS = 1024, SERIES_VALUES = 100000, GRID_VALUES = 600000, MAX_QUANTITIES = 256, MAX_ACROSS = 64 };
/* What a reading starts with. */
enum { STEP, LOW, HIGH, HEAD };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The map looks along the axis with the fewest cells; among equals, along the last that is not upright. */
static void plan_map(diary *kept)
{
    const abut_probe *probe = kept->probe;
    const abut_vec3 down = abut_unit_or(probe->component->node->gravity, abut_vec(0, -1, 0));
    uint32_t depth = 2;
    for (uint32_t axis = 2; axis-- > 0 && probe->high.z > probe->low.z;)
        if (probe->cells[axis] < probe->cells[depth] ||
            (probe->cells[axis] == probe->cells[depth] && fabs(abut_along(down, depth)) > 0.7))
            depth = axis;
    const uint32_t first = depth == 0 ? 1 : 0, second = depth == 2 ? 1 : 2;
    const bool turned = fabs(abut_along(down, first)) > fabs(abut_along(down, second));
    kept->axes[0] = turned ? second : first;
    kept->axes[1] = turned ? first : second;
}

void readings_start(replay *self)
{
    for (const abut_probe *probe = NULL; (probe = abut_scene_probe(self->scene, self->diaries.count));) {
        diary kept = {probe, .axes = {0, 1}, .quantities = least(probe->quantities.count, MAX_QUANTITIES), .every = 1};
        if (probe->kind == ABUT_FIELD_MAP)
            plan_map(&kept);
        for (size_t k = 0; k < 2; k++)
            kept.cells[k] = least(probe->cells[kept.axes[k]], probe->kind == ABUT_FIELD_MAP ? MAX_ACROSS : SIZE_MAX);
        kept.width = HEAD + kept.cells[0] * kept.cells[1] * kept.quantities;
        kept.most = least(MAX_READINGS, 2 + (probe->kind == ABUT_SERIES ? SERIES_VALUES : GRID_VALUES) / kept.width);
        ABUT_PUSH(self->diaries, kept);
    }
}

static void average(const diary *kept, double *values)
{
    const abut_probe *probe = kept->probe;
    const size_t mark = abut_scratch_mark(), count = kept->width - HEAD;
    const size_t strides[] = {1, probe->cells[0], (size_t)probe->cells[0] * probe->cells[1]};
    uint32_t *terms = ABUT_SCRATCH_ZEROED(uint32_t, count);
    memset(values, 0, count * sizeof *values);
    for (size_t cell = 0; cell < abut_probe_cells(probe); cell++) {
        size_t place = 0;
        for (size_t k = 2; k-- > 0;) {
            const size_t along = probe->cells[kept->axes[k]];
            place = place * kept->cells[k] + cell / strides[kept->axes[k]] % along * kept->cells[k] / along;
        }
        for (size_t q = 0; q < kept->quantities; q++) {
            const double value = probe->values[cell * probe->quantities.count + q];
            values[place * kept->quantities + q] += isnan(value) ? 0 : value;
            terms[place * kept->quantities + q] += isnan(value) ? 0U : 1U;
        }
    }
    for (size_t k = 0; k < count; k++)
        values[k] = terms[k] > 0 ? values[k] / terms[k] : (double)NAN;
    abut_scratch_release(mark);
}

static void keep(diary *kept)
{
    const size_t start = kept->rows.count;
    ABUT_RESIZE(kept->rows, start + kept->width);
    double *row = kept->rows.at + start;
    row[STEP] = (double)kept->seen_at;
    row[LOW] = kept->probe->low.x;
    row[HIGH] = kept->probe->high.x;
    average(kept, row + HEAD);
    kept->latest = kept->seen;
}

static void thin(diary *kept)
{
    const size_t left = (kept->rows.count / kept->width + 1) / 2;
    for (size_t k = 1; k < left; k++)
        memcpy(kept->rows.at + k * kept->width, kept->rows.at + 2 * k * kept->width, kept->width * sizeof(double));
    kept->rows.count = left * kept->width;
    kept->every *= 2;
    kept->latest = 0;
}

void readings_take(replay *self)
{
    for (diary *kept = self->diaries.at; kept < self->diaries.at + self->diaries.count; kept++) {
        if (kept->probe->readings == kept->seen)
            continue;
        kept->seen = kept->probe->readings;
        kept->seen_at = abut_scene_stats(self->scene)->steps;
        if ((kept->seen - 1) % kept->every == 0 && kept->rows.count >= kept->most * kept->width)
            thin(kept);
        if ((kept->seen - 1) % kept->every == 0)
            keep(kept);
    }
}

static void put_quantity(packet *to, abut_quantity quantity)
{
    put_text(to, quantity.name ? quantity.name : "");
    put_text(to, quantity.unit ? quantity.unit : "");
}

static void put_diary(packet *to, const diary *kept)
{
    const abut_probe *probe = kept->probe;
    put_text(to, abut_path(probe->component));
    put_count(to, probe->kind);
    put_quantity(to, probe->binned);
    put_count(to, probe->quantities.count - kept->quantities);
    put_count(to, kept->quantities);
    for (size_t q = 0; q < kept->quantities; q++)
        put_quantity(to, probe->quantities.at[q]);
    for (size_t k = 0; k < 2; k++) {
        put_count(to, kept->axes[k]);
        put_count(to, kept->cells[k]);
        put_real(to, abut_along(probe->low, kept->axes[k]));
        put_real(to, abut_along(probe->high, kept->axes[k]));
    }
    put_count(to, abut_probe_cells(probe) > kept->cells[0] * kept->cells[1]);
    put_count(to, kept->rows.count / kept->width);
    for (size_t k = 0; k < kept->rows.count; k++)
        (k % kept->width < HEAD || probe->kind != ABUT_FIELD_MAP ? put_real : put_rough_or_none)(to, kept->rows.at[k]);
}

void put_readings(replay *self)
{
    put_count(&self->packet, self->diaries.count);
    for (diary *kept = self->diaries.at; kept < self->diaries.at + self->diaries.count; kept++) {
        if (kept->latest != kept->seen && kept->seen == kept->probe->readings)
            keep(kept);
        put_diary(&self->packet, kept);
    }
}
