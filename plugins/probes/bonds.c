/* BondProbe: how many bonds of cement hold, and how the others have broken. */
#include "probes.h"

#include <abut/medium.h>

typedef struct census {
    abut_probe probe;
    ABUT_ARRAY(const abut_cement *) cements;
} census;

enum { MAX_LOAD = ABUT_GONE }; /* the quantities before it are the fates */

static void start(void *data)
{
    census *self = data;
    const abut_component *component = self->probe.component;
    const abut_components found = abut_find_all(component->scene, ABUT_CEMENT_ID);
    for (size_t k = 0; k < found.count; k++)
        if (abut_node_is_within(found.at[k]->node, component->node))
            ABUT_PUSH(self->cements, found.at[k]->self);
    abut_free((void *)found.at);
    if (self->cements.count == 0)
        abut_error(component, NULL, "no GrainBonds is in or below its node; add one, or move the probe");
    add_quantity(&self->probe, "intact", "");
    add_quantity(&self->probe, "torn", "");
    add_quantity(&self->probe, "sheared", "");
    add_quantity(&self->probe, "max_load", "");
}

static void measure(void *data)
{
    const census *self = data;
    double *values = self->probe.values;
    for (size_t c = 0; c < self->cements.count; c++) {
        const abut_cement *cement = self->cements.at[c];
        for (size_t k = 0; k < cement->fates.count; k++) {
            const uint32_t fate = cement->fates.at[k];
            if (fate != ABUT_GONE)
                values[fate]++;
            if (fate == ABUT_INTACT && abut_state_owns(cement->state, cement->pairs.at[2 * k]))
                values[MAX_LOAD] = abut_max(values[MAX_LOAD], (double)cement->loads[k]);
        }
    }
    abut_reduce(self->probe.component->scene, ABUT_MAX, &values[MAX_LOAD], 1);
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(abut_probe_attributes, census, probe),
    {0},
};

const abut_component_type bond_type = {
    .name = "BondProbe",
    .help = "Counts the intact, torn and sheared bonds of cement, and finds the greatest stress over strength",
    PROBE(census, start, measure),
    .flags = ABUT_TEAMWORK,
};
