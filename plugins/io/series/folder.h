/* The files of a series. Each run has a subfolder for its frames, and a .pvd list of them for each track. A list is
 * valid after every frame, so an interrupted series opens. If an earlier series exists, the lists are drafts until the
 * run is complete. Only rank 0 keeps lists, and each rank writes its piece of a frame. */
#pragma once

#include "series.h"

#include <limits.h>

typedef enum track { BODIES, CONTACTS, ELEMENTS, BONDS, TRACKS } track;

typedef struct folder {
    const abut_scene *scene;
    const char *path;
    bool lacks[TRACKS];    /* the scene has nothing for the track */
    uint32_t run;          /* the frames are in frames-RUN */
    const char *continues; /* the suffix of the earlier run's lists if this run resumes it, or NULL */
    bool is_draft;
    int lock;            /* descriptor of the locked folder, or 0 */
    FILE *lists[TRACKS]; /* NULL except on rank 0 */
    size_t counts[TRACKS];
    bool has_next[TRACKS]; /* the earlier run has left a frame of the state from which this one begins */
} folder;

/* Opens the series. A resumed run keeps the frames before its first state, and the contacts before `contacts_end`
 * seconds. This and the next two functions report their own errors. */
abut_status folder_open(folder *self, double contacts_end);
/* Lists the frame that has just been written. */
abut_status folder_add(folder *self, track which, double time);
/* Closes the lists, and publishes drafts if the run is complete. Safe to call after any failure. */
abut_status folder_close(folder *self, bool complete);

/* Paths for a track's next frame: with any suffix; of its file, or its parallel index; and of one rank's piece. */
void folder_frame_path(const folder *self, track which, const char *suffix, char path[PATH_MAX]);
void folder_file_path(const folder *self, track which, bool parallel, char path[PATH_MAX]);
void folder_piece_path(const folder *self, track which, uint32_t piece, char path[PATH_MAX]);
