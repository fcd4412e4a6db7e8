/* What all mappings share: finding their two states, and handing the map to the core. */
#ifndef PLUGINS_MECHANICS_MAPPING_H
#define PLUGINS_MECHANICS_MAPPING_H

#include "mechanics.h"

/* A mapping's struct starts with this. */
typedef struct mapping {
    abut_component *input_link, *output_link;
    bool mechanical, forces, constraints, masses, map_rest;
    abut_state *input, *output;
} mapping;

extern const abut_attribute mapping_attributes[];

#define MAPPING_QUIET "mapMatrices"

/* Finds the states. When the mapping only feeds a picture it succeeds, and leaves both NULL. */
bool mapping_start(abut_component *component);
/* A map of `count` points with one term each, of weight 1, whose indices the caller sets. */
abut_map mapping_one_each(size_t count);
bool mapping_drive(const abut_component *component, size_t count, abut_map map);

#endif
