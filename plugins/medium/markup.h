/* Writes components as the XML of a scene. */
#pragma once

#include <abut/abut.h>

/* Continues a list of which `before` numbers have been written, wrapping its lines. */
void put_reals(FILE *file, const double *values, size_t count, size_t before);
void put_indices(FILE *file, const uint32_t *values, size_t count, size_t before);
/* The folder of a file, as a path. */
const char *folder_of(const char *filename);
/* Writes a component with the values that the scene has given it, and those that it keeps for saving. Its lists with a
 * value for each point are those of `state`, which may be NULL. Paths are made relative to the file `target`.
 * [together] */
void put_component(FILE *file, const abut_component *component, const abut_state *state, const char *target);
