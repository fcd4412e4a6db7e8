/* Probes measure a scene at intervals. The core calls them among the observers and writes their CSV files, and hosts
 * and recorders read their latest values. [the scene's thread] */
#pragma once

#include <abut/observer.h>
#include <abut/output.h>

/* The interface of probes. Such a component's struct starts with an abut_probe; its functions are an abut_gauge. */
#define ABUT_PROBE_ID "abut.probe/1"

/* How a probe's values are arranged. */
typedef enum abut_probe_kind {
    ABUT_SERIES,    /* one cell */
    ABUT_HISTOGRAM, /* a cell for each bin, along x */
    ABUT_FIELD_MAP  /* a grid of cells in space */
} abut_probe_kind;

/* The name and unit of something that a probe measures. */
typedef struct abut_quantity {
    const char *name, *unit; /* the unit of a pure number is "" */
} abut_quantity;

/* The data that every probe has: its schedule, the layout of its values, and its latest reading. */
typedef struct abut_probe {
    abut_schedule schedule;
    const char *filename;

    /* Set by the gauge's `start`. */
    abut_probe_kind kind;
    ABUT_ARRAY(abut_quantity) quantities; /* what each cell holds */
    uint32_t cells[3];                    /* along each axis; they start as ones */
    abut_vec3 low, high;                  /* what the cells span. A histogram may change these at each reading */
    abut_quantity binned;                 /* what a histogram sorts by */
    uint32_t wants;                       /* besides the states: ABUT_WANT_CONTACTS, or 0 */
    double watch_by;                      /* s: when `watch` is next needed; it starts as infinity */

    /* Kept by the core. */
    const abut_component *component;
    uint64_t readings; /* so far */
    double time;       /* s: of the latest, or of the start */
    double *values;    /* its quantities, cell after cell, with x running fastest. NaN stands for no value */
    abut_output *output;
    abut_bookmark mark; /* where its file goes on, in a run that has been resumed */
    bool closed;        /* the CSV file has been finished */
} abut_probe;

/* The attributes `period` and `filename` of a probe, for ABUT_INCLUDE. */
ABUT_API const abut_attribute abut_probe_attributes[];

/* The functions of a probe. All run on one thread, and may report errors. */
typedef struct abut_gauge {
    size_t size;
    /* Called once, when all else is loaded. */
    void (*start)(void *self);
    /* Fills `values`, which start as zeros. `time` is still that of the reading before. */
    void (*measure)(void *self);
    /* Optional, for a probe that follows points between its readings. It is called at `watch_by`, before each reading,
     * before an observer looks, and with `moved` after one has changed points. */
    void (*watch)(void *self, bool moved);
} abut_gauge;

/* The total number of a probe's cells. */
static inline size_t abut_probe_cells(const abut_probe *probe)
{
    return (size_t)probe->cells[0] * probe->cells[1] * probe->cells[2];
}

/* One of the scene's probes, by its index in document order; NULL past the last. */
ABUT_API const abut_probe *abut_scene_probe(const abut_scene *scene, size_t index);
/* A quantity's latest value in one cell. NaN if it has none, or if there is no such quantity or cell. */
ABUT_API double abut_probe_value(const abut_probe *probe, const char *quantity, size_t cell);
