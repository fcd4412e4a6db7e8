/* Records the probes' readings. When a probe's log is full, every second row is dropped. A field is averaged down to a
 * two-dimensional map. */
#include "replay.h"

enum { MAX_READINGS = 1024, SERIES_VALUES = 100000, GRID_VALUES = 600000, MAX_QUANTITIES = 256, MAX_ACROSS = 64 };
/* The columns that start each row. */
enum { STEP, LOW, HIGH, HEAD };

static size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The map looks along the axis with the fewest cells; among equals, along the last that is not upright. */
static void plan_map(probe_log *record)
{
    const abut_probe *probe = record->probe;
    const abut_vec3 down = abut_unit_or(probe->component->node->gravity, abut_vec(0, -1, 0));
    uint32_t depth = 2;
    for (uint32_t axis = 2; axis-- > 0 && probe->high.z > probe->low.z;)
        if (probe->cells[axis] < probe->cells[depth] ||
            (probe->cells[axis] == probe->cells[depth] && fabs(abut_along(down, depth)) > 0.7))
            depth = axis;
    const uint32_t first = depth == 0 ? 1 : 0, second = depth == 2 ? 1 : 2;
    const bool swapped = fabs(abut_along(down, first)) > fabs(abut_along(down, second));
    record->axes[0] = swapped ? second : first;
    record->axes[1] = swapped ? first : second;
}

void readings_start(replay *self)
{
    for (const abut_probe *probe = NULL; (probe = abut_scene_probe(self->scene, self->logs.count));) {
        probe_log record = {probe, .axes = {0, 1}, .quantities = min_size(probe->quantities.count, MAX_QUANTITIES),
                            .every = 1};
        if (probe->kind == ABUT_FIELD_MAP)
            plan_map(&record);
        for (size_t k = 0; k < 2; k++)
            record.cells[k] =
                min_size(probe->cells[record.axes[k]], probe->kind == ABUT_FIELD_MAP ? MAX_ACROSS : SIZE_MAX);
        record.width = HEAD + record.cells[0] * record.cells[1] * record.quantities;
        record.max_rows =
            min_size(MAX_READINGS, 2 + (probe->kind == ABUT_SERIES ? SERIES_VALUES : GRID_VALUES) / record.width);
        ABUT_PUSH(self->logs, record);
    }
}

static void average(const probe_log *record, double *values)
{
    const abut_probe *probe = record->probe;
    const size_t mark = abut_scratch_mark(), count = record->width - HEAD;
    const size_t strides[] = {1, probe->cells[0], (size_t)probe->cells[0] * probe->cells[1]};
    uint32_t *terms = ABUT_SCRATCH_ZEROED(uint32_t, count);
    memset(values, 0, count * sizeof *values);
    for (size_t cell = 0; cell < abut_probe_cells(probe); cell++) {
        size_t bin = 0;
        for (size_t k = 2; k-- > 0;) {
            const size_t along = probe->cells[record->axes[k]];
            bin = bin * record->cells[k] + cell / strides[record->axes[k]] % along * record->cells[k] / along;
        }
        for (size_t q = 0; q < record->quantities; q++) {
            const double value = probe->values[cell * probe->quantities.count + q];
            values[bin * record->quantities + q] += isnan(value) ? 0 : value;
            terms[bin * record->quantities + q] += isnan(value) ? 0U : 1U;
        }
    }
    for (size_t k = 0; k < count; k++)
        values[k] = terms[k] > 0 ? values[k] / terms[k] : (double)NAN;
    abut_scratch_release(mark);
}

static void store_row(probe_log *record)
{
    const size_t start = record->rows.count;
    ABUT_RESIZE(record->rows, start + record->width);
    double *row = record->rows.at + start;
    row[STEP] = (double)record->seen_at;
    row[LOW] = record->probe->low.x;
    row[HIGH] = record->probe->high.x;
    average(record, row + HEAD);
    record->latest = record->seen;
}

static void decimate(probe_log *record)
{
    const size_t remaining = (record->rows.count / record->width + 1) / 2;
    for (size_t k = 1; k < remaining; k++)
        memcpy(record->rows.at + k * record->width, record->rows.at + 2 * k * record->width,
               record->width * sizeof(double));
    record->rows.count = remaining * record->width;
    record->every *= 2;
    record->latest = 0;
}

void readings_take(replay *self)
{
    for (probe_log *record = self->logs.at; record < self->logs.at + self->logs.count; record++) {
        if (record->probe->readings == record->seen)
            continue;
        record->seen = record->probe->readings;
        record->seen_at = abut_scene_stats(self->scene)->steps;
        if ((record->seen - 1) % record->every == 0 && record->rows.count >= record->max_rows * record->width)
            decimate(record);
        if ((record->seen - 1) % record->every == 0)
            store_row(record);
    }
}

static void put_quantity(packet *to, abut_quantity quantity)
{
    put_text(to, quantity.name ? quantity.name : "");
    put_text(to, quantity.unit ? quantity.unit : "");
}

static void put_log(packet *to, const probe_log *record)
{
    const abut_probe *probe = record->probe;
    put_text(to, abut_path(probe->component));
    put_count(to, probe->kind);
    put_quantity(to, probe->binned);
    put_count(to, probe->quantities.count - record->quantities);
    put_count(to, record->quantities);
    for (size_t q = 0; q < record->quantities; q++)
        put_quantity(to, probe->quantities.at[q]);
    for (size_t k = 0; k < 2; k++) {
        put_count(to, record->axes[k]);
        put_count(to, record->cells[k]);
        put_real(to, abut_along(probe->low, record->axes[k]));
        put_real(to, abut_along(probe->high, record->axes[k]));
    }
    put_count(to, abut_probe_cells(probe) > record->cells[0] * record->cells[1]);
    put_count(to, record->rows.count / record->width);
    for (size_t k = 0; k < record->rows.count; k++)
        (k % record->width < HEAD || probe->kind != ABUT_FIELD_MAP ? put_real : put_float24_or_nan)(to,
                                                                                                    record->rows.at[k]);
}

void put_readings(replay *self)
{
    put_count(&self->packet, self->logs.count);
    for (probe_log *record = self->logs.at; record < self->logs.at + self->logs.count; record++) {
        if (record->latest != record->seen && record->seen == record->probe->readings)
            store_row(record);
        put_log(&self->packet, record);
    }
}
