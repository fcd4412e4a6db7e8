/* Merges rows that the ranks write. */
#ifndef CORE_WORLD_RANK_ROWS_H
#define CORE_WORLD_RANK_ROWS_H

#include <abut/team.h>

typedef struct row_merge {
    abut_row_writer *write;
    const void *data;
    void (*take)(void *taker, const char *bytes, size_t size); /* on the leader */
    void *taker;
} row_merge;

/* As abut_gather_rows. */
void team_merge(const abut_scene *scene, abut_keyed *rows, size_t count, const row_merge *how);
/* Those that this rank keeps, by their numbers. In scratch memory. */
abut_keyed *team_kept_points(const abut_state *state, size_t *count);

#endif
