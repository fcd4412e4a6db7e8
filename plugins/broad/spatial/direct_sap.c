/* Sweep and prune that sorts from scratch in each step (Baraff 1992). A large scene is first divided into columns along
 * the sweep axis, since a box would otherwise be tested against a whole slice of it. */
#include "rows.h"
#include "spatial.h"

enum { MAX_STRIPS = 32, COLUMN_BOXES = 64, STRIP_WIDTH = 5 };

/* The planes that divide one axis; those past the last are infinite. */
typedef struct strips {
    uint32_t axis, count;
    float planes[MAX_STRIPS];
} strips;

typedef struct sweep {
    search call;
    uint32_t axis;
    strips across[2];
    box_rows rows;
    const uint32_t *start; /* of each column */
} sweep;

/* The first and last strip of a box on each axis. */
typedef struct footprint {
    uint8_t from[2], to[2];
} footprint;

/* Each strip gets an equal share of the boxes. */
static void place_planes(strips *across, const abut_box *boxes, selection all)
{
    float lows[SAMPLES];
    sample_sorted(boxes, all, across->axis, lows);
    for (uint32_t k = 0; k < MAX_STRIPS; k++)
        across->planes[k] = k + 1 < across->count ? lows[(k + 1) * SAMPLES / across->count] : INFINITY;
}

static uint8_t strip_of(const strips *across, float at)
{
    uint32_t strip = 0;
    for (uint32_t k = 0; k < MAX_STRIPS; k++)
        strip += across->planes[k] <= at;
    return (uint8_t)(strip < across->count ? strip : across->count - 1);
}

typedef struct footprint_task {
    const sweep *sap;
    footprint *prints;
} footprint_task;

/* Finds the footprints of the boxes, and returns how many entries they make. */
static double find_footprints(void *data, size_t begin, size_t end)
{
    const footprint_task *task = data;
    const strips *across = task->sap->across;
    size_t entries = 0;
    for (size_t i = begin; i < end; i++) {
        const abut_box *box = &task->sap->call.boxes[i];
        footprint print;
        for (uint32_t k = 0; k < 2; k++) {
            print.from[k] = strip_of(&across[k], box->low[across[k].axis]);
            print.to[k] = strip_of(&across[k], box->high[across[k].axis]);
        }
        task->prints[i] = print;
        entries += (size_t)(print.to[0] - print.from[0] + 1) * (size_t)(print.to[1] - print.from[1] + 1);
    }
    return (double)entries;
}

/* Chooses strips a few boxes wide, and fewer while boxes would be entered too often. Returns the entry count. */
static size_t choose_columns(sweep *sap, selection all, const uint32_t crowding[3], footprint *prints)
{
    for (uint32_t k = 0; k < 2; k++) {
        const uint32_t axis = (sap->axis + 1 + k) % 3;
        const double boxes_wide = SAMPLES * SAMPLES / (crowding[axis] + 1.0);
        const double max = abut_min(MAX_STRIPS, sqrt((double)all.count / COLUMN_BOXES));
        sap->across[k] = (strips){axis, (uint32_t)abut_max(1, abut_min(boxes_wide / STRIP_WIDTH, max))};
    }
    for (;;) {
        for (uint32_t k = 0; k < 2; k++)
            place_planes(&sap->across[k], sap->call.boxes, all);
        const size_t entries =
            (size_t)abut_parallel_sum(all.count, TASK_BOXES, find_footprints, &(footprint_task){sap, prints});
        if (entries <= 3 * all.count)
            return entries;
        for (uint32_t k = 0; k < 2; k++)
            sap->across[k].count = (sap->across[k].count + 1) / 2;
    }
}

static void fill_columns(sweep *sap, selection sorted, const footprint *prints, size_t entries)
{
    uint32_t *columns = ABUT_SCRATCH(uint32_t, entries), *labels = ABUT_SCRATCH(uint32_t, entries);
    for (size_t i = 0, next = 0; i < sorted.count; i++) {
        const footprint print = prints[sorted.labels[i]];
        for (uint32_t u = print.from[0]; u <= print.to[0]; u++)
            for (uint32_t v = print.from[1]; v <= print.to[1]; v++) {
                columns[next] = u * sap->across[1].count + v;
                labels[next++] = sorted.labels[i] | (u > print.from[0] ? CONTINUED(0U) : 0) |
                                 (v > print.from[1] ? CONTINUED(1U) : 0);
            }
    }
    const abut_buckets bins = abut_buckets_make(columns, entries, (size_t)sap->across[0].count * sap->across[1].count);
    for (size_t i = 0; i < entries; i++)
        bins.members[i] = labels[bins.members[i]];
    sap->start = bins.start;
    sap->rows = rows_gather(sap->call.boxes, (selection){bins.members, entries});
}

static void sweep_columns(void *data, size_t begin, size_t end)
{
    const sweep *sap = data;
    const box_rows rows = sap->rows;
    const uint32_t *stop = sap->start;
    pair_buffer *out = buffer_make(&sap->call);
    for (size_t row = begin; row < end; row++) {
        while (*stop <= row)
            stop++;
        const abut_box box = rows_box(&rows, row);
        sweep_rows(out, &box, rows.labels[row], &rows, row + 1, *stop, sap->axis);
    }
    buffer_flush(out);
}

static void find(void *self, const abut_proxies *proxies, abut_overlap_sink *sink, void *data)
{
    (void)self;
    if (proxies->count == 0)
        return;
    uint32_t crowding[3];
    sweep sap = {{proxies->boxes, sink, data}, least_crowded(proxies->boxes, proxies->count, crowding)};
    const selection all = select_all(proxies->count);
    footprint *prints = ABUT_SCRATCH(footprint, all.count);
    const size_t entries = choose_columns(&sap, all, crowding, prints);
    sort_along(proxies->boxes, all, sap.axis);
    fill_columns(&sap, all, prints, entries);
    abut_parallel_for(entries, TASK_BOXES, sweep_columns, &sap);
}

static const abut_attribute attributes[] = {
    ABUT_WITHOUT_EFFECT("box", "0", "this method covers all of space; remove it"),
    {0},
};

const abut_component_type direct_sap_type = {
    .name = "DirectSAP",
    .help =
        "Sweep and prune on the least crowded axis, sorted anew in each step; its cost does not depend on the motion",
    BROAD_PHASE(find),
    .attributes = attributes,
};
