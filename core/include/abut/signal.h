/* Signals: numbers that follow a table or a sine in time, by which loads and paths are multiplied. [any worker] */
#pragma once

#include <abut/component.h>

/* A table, times a sine about a mean. Either may be missing, and then counts as 1. */
typedef struct abut_signal {
    abut_reals table; /* pairs of a time and a value */
    const char *file, *column;
    bool repeats;
    double frequency, mean, amplitude, phase;
    double offset; /* s: its own time when the scene's is 0 */
} abut_signal;

/* The attributes of a signal, for ABUT_INCLUDE. */
ABUT_TOOLKIT const abut_attribute abut_signal_attributes[];

/* Reads the signal's file, if it has one, and checks its values. False after an error. [while loading] */
ABUT_TOOLKIT bool abut_signal_start(abut_signal *signal, const abut_component *owner);

/* A signal's value, and its derivative by time. */
typedef struct abut_sample {
    double value, rate;
} abut_sample;

/* The signal at a time in s. */
ABUT_TOOLKIT abut_sample abut_signal_at(const abut_signal *signal, double time);
/* Bounds on the magnitudes of its value and of its derivative, over all time. */
ABUT_TOOLKIT abut_sample abut_signal_peak(const abut_signal *signal);

/* Whether the signal changes with time at all. */
static inline bool abut_signal_varies(const abut_signal *signal)
{
    return signal->table.count > 0 || signal->frequency > 0;
}
