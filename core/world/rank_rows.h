/* Merges the rows that the MPI ranks write, in the order of their keys. */
#pragma once

#include <abut/team.h>

typedef struct row_merge {
    abut_row_writer *write;
    const void *data;
    void (*take)(void *taker, const char *bytes, size_t size); /* receives each row, on rank 0 */
    void *taker;
} row_merge;

/* As abut_gather_rows, but passes the merged rows to a callback. */
void team_merge(const abut_scene *scene, abut_keyed *rows, size_t count, const row_merge *how);
/* The points that this rank owns, keyed by global index, in scratch memory. */
abut_keyed *team_kept_points(const abut_state *state, size_t *count);
