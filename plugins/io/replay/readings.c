/* Records the probes' readings. A full log drops every second row. A field is averaged down to a 2D map. */
#include "replay.h"

enum { MAX_ROWS = 1024, SERIES_VALUES = 100000, GRID_VALUES = 600000, MAX_QUANTITIES = 256, MAX_ACROSS = 64 };
/* The columns that start each row. */
enum { STEP, LOW, HIGH, HEAD };

static size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The map looks along the axis with the fewest cells; among equals, along the last that is not upright. */
static void plan_map(probe_log *log)
{
    const abut_probe *probe = log->probe;
    const abut_vec3 down = abut_unit_or(probe->component->node->gravity, abut_vec(0, -1, 0));
    uint32_t depth = 2;
    for (uint32_t axis = 2; axis-- > 0 && probe->high.z > probe->low.z;)
        if (probe->cells[axis] < probe->cells[depth] ||
            (probe->cells[axis] == probe->cells[depth] && fabs(abut_along(down, depth)) > 0.7))
            depth = axis;
    const uint32_t first = depth == 0 ? 1 : 0, second = depth == 2 ? 1 : 2;
    const bool swapped = fabs(abut_along(down, first)) > fabs(abut_along(down, second));
    log->axes[0] = swapped ? second : first;
    log->axes[1] = swapped ? first : second;
}

void readings_start(replay *self)
{
    for (const abut_probe *p = NULL; (p = abut_scene_probe(self->scene, self->logs.count));) {
        probe_log log = {p, .axes = {0, 1}, .quantities = min_size(p->quantities.count, MAX_QUANTITIES), .every = 1};
        if (p->kind == ABUT_FIELD_MAP)
            plan_map(&log);
        for (size_t k = 0; k < 2; k++)
            log.cells[k] = min_size(p->cells[log.axes[k]], p->kind == ABUT_FIELD_MAP ? MAX_ACROSS : SIZE_MAX);
        log.width = HEAD + log.cells[0] * log.cells[1] * log.quantities;
        log.max_rows = min_size(MAX_ROWS, 2 + (p->kind == ABUT_SERIES ? SERIES_VALUES : GRID_VALUES) / log.width);
        ABUT_PUSH(self->logs, log);
    }
}

static void average(const probe_log *log, double *values)
{
    const abut_probe *probe = log->probe;
    const size_t mark = abut_scratch_mark(), count = log->width - HEAD;
    const size_t strides[] = {1, probe->cells[0], (size_t)probe->cells[0] * probe->cells[1]};
    uint32_t *terms = ABUT_SCRATCH_ZEROED(uint32_t, count);
    memset(values, 0, count * sizeof *values);
    for (size_t cell = 0; cell < abut_probe_cells(probe); cell++) {
        size_t bin = 0;
        for (size_t k = 2; k-- > 0;) {
            const size_t along = probe->cells[log->axes[k]];
            bin = bin * log->cells[k] + cell / strides[log->axes[k]] % along * log->cells[k] / along;
        }
        for (size_t q = 0; q < log->quantities; q++) {
            const double value = probe->values[cell * probe->quantities.count + q];
            values[bin * log->quantities + q] += isnan(value) ? 0 : value;
            terms[bin * log->quantities + q] += isnan(value) ? 0U : 1U;
        }
    }
    for (size_t k = 0; k < count; k++)
        values[k] = terms[k] > 0 ? values[k] / terms[k] : (double)NAN;
    abut_scratch_release(mark);
}

static void store_row(probe_log *log)
{
    const size_t start = log->rows.count;
    ABUT_RESIZE(log->rows, start + log->width);
    double *row = log->rows.at + start;
    row[STEP] = (double)log->seen_at;
    row[LOW] = log->probe->low.x;
    row[HIGH] = log->probe->high.x;
    average(log, row + HEAD);
    log->latest = log->seen;
}

static void decimate(probe_log *log)
{
    const size_t remaining = (log->rows.count / log->width + 1) / 2;
    for (size_t k = 1; k < remaining; k++)
        memcpy(log->rows.at + k * log->width, log->rows.at + 2 * k * log->width, log->width * sizeof(double));
    log->rows.count = remaining * log->width;
    log->every *= 2;
    log->latest = 0;
}

void readings_take(replay *self)
{
    for (probe_log *log = self->logs.at; log < self->logs.at + self->logs.count; log++) {
        if (log->probe->readings == log->seen)
            continue;
        log->seen = log->probe->readings;
        log->seen_at = abut_scene_stats(self->scene)->steps;
        if ((log->seen - 1) % log->every == 0 && log->rows.count >= log->max_rows * log->width)
            decimate(log);
        if ((log->seen - 1) % log->every == 0)
            store_row(log);
    }
}

static void put_quantity(packet *to, abut_quantity quantity)
{
    put_text(to, quantity.name ? quantity.name : "");
    put_text(to, quantity.unit ? quantity.unit : "");
}

static void put_log(packet *to, const probe_log *log)
{
    const abut_probe *probe = log->probe;
    put_text(to, abut_path(probe->component));
    put_count(to, probe->kind);
    put_quantity(to, probe->binned);
    put_count(to, probe->quantities.count - log->quantities);
    put_count(to, log->quantities);
    for (size_t q = 0; q < log->quantities; q++)
        put_quantity(to, probe->quantities.at[q]);
    for (size_t k = 0; k < 2; k++) {
        put_count(to, log->axes[k]);
        put_count(to, log->cells[k]);
        put_real(to, abut_along(probe->low, log->axes[k]));
        put_real(to, abut_along(probe->high, log->axes[k]));
    }
    put_count(to, abut_probe_cells(probe) > log->cells[0] * log->cells[1]);
    put_count(to, log->rows.count / log->width);
    for (size_t k = 0; k < log->rows.count; k++)
        (k % log->width < HEAD || probe->kind != ABUT_FIELD_MAP ? put_real : put_float24_or_nan)(to, log->rows.at[k]);
}

void put_readings(replay *self)
{
    put_count(&self->packet, self->logs.count);
    for (probe_log *log = self->logs.at; log < self->logs.at + self->logs.count; log++) {
        if (log->latest != log->seen && log->seen == log->probe->readings)
            store_row(log);
        put_log(&self->packet, log);
    }
}
