/* Mappings make the points of one state, the output, follow those of another, the input. Forces and contacts on the
 * output go back through the transpose. The core flattens a chain of mappings into one map from the root. [in a call]
 */
#pragma once

#include <abut/state.h>

/* The struct of a component with this interface starts with an abut_mapping, and its functions are an
 * abut_mapping_functions. Its table includes abut_mapping_attributes, and its `init` is abut_mapping_init. */
#define ABUT_MAPPING_ID "abut.mapping/1"

/* The data that every mapping has. */
typedef struct abut_mapping {
    /* The attributes that every mapping has. */
    abut_component *input_link, *output_link;
    bool mechanical, forces, constraints, masses, map_rest;

    /* Set by abut_mapping_init before it calls `build`. The states stay NULL if the output is only a visual model. */
    abut_component *component;
    abut_state *input, *output;
    abut_map map; /* what `build` has made: from the input, not flattened */
} abut_mapping;

/* The functions of a mapping. */
typedef struct abut_mapping_functions {
    size_t size;
    /* Allocates and fills the map, and sets *count to the number of output points. On entry the output has the points
     * that the scene gives it, if any, and *count is their number. `local` is in the input's frames as the scene gives
     * them, wherever their centres of mass are. Returns false after abut_error. [while loading] */
    bool (*build)(abut_component *component, abut_map *map, size_t *count);
    /* Optional, for weights that depend on time or on the states. Called before each step, it may change the map in any
     * way but its number of points, and returns whether it has. The map is constant within a step. [one thread] */
    bool (*update)(abut_component *component, abut_map *map);
} abut_mapping_functions;

/* The attributes `input`, `output` and SOFA's switches of a mapping, for ABUT_INCLUDE. */
ABUT_API const abut_attribute abut_mapping_attributes[];
/* The `init` of every mapping: finds the two states, calls `build`, and resizes and positions the output. */
ABUT_API bool abut_mapping_init(abut_component *component);

/* A map with `terms` terms for each of `count` points: point i has those from i * terms on. Every weight is 1 and every
 * index 0, and `local` and `rotation` are NULL. */
ABUT_API abut_map abut_map_make(size_t count, uint32_t terms);
