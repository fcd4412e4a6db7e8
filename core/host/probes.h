/* The calls that observers.c makes on observers that are probes. */
#pragma once

#include <abut/probe.h>

/* The observer as a probe; NULL for any other kind. */
abut_probe *probe_of(const abut_component *observer);
void probe_start(const abut_component *component);
abut_status probe_close(abut_probe *probe, bool complete);
/* Called after every step. Takes a reading if one is `due`. */
void probe_step(abut_probe *probe, bool due);
void probe_watch(abut_probe *probe, bool moved);
void probe_keep(abut_probe *probe, abut_archive *archive);
