/* The files of a series. Each run has a subfolder for its frames, and a list of them for each track. A list is whole
 * after every frame, so a series that is interrupted opens. Where an earlier series is in the way, the lists are drafts
 * until the run is complete. In a team only the leader keeps lists, and each rank writes its piece of a frame. */
#ifndef PLUGINS_IO_SERIES_FOLDER_H
#define PLUGINS_IO_SERIES_FOLDER_H

#include "series.h"

#include <limits.h>

typedef enum track { BODIES, CONTACTS, ELEMENTS, TRACKS } track;

typedef struct folder {
    const abut_scene *scene;
    const char *path;
    size_t tracks;         /* without ELEMENTS if the scene has none */
    uint32_t run;          /* the frames are in frames-RUN */
    const char *continues; /* the ending of the lists of the earlier run that it goes on with, or NULL */
    bool is_draft;
    int lock;            /* the open folder, or 0 */
    FILE *lists[TRACKS]; /* NULL but on the leader */
    size_t counts[TRACKS];
    bool has_next[TRACKS]; /* the earlier run has left a frame of the state from which this one begins */
} folder;

/* A resumed run keeps the frames before its first state, and the contacts before `contacts_end` seconds. All three
 * report their own faults. */
abut_status folder_open(folder *self, double contacts_end);
/* Lists the frame that has just been written. */
abut_status folder_add(folder *self, track which, double time);
/* Safe after any failure. */
abut_status folder_close(folder *self, bool complete);

/* The paths for the next frame of a track: with any ending; of the whole or of the index of its pieces; and of a piece.
 */
void folder_frame_path(const folder *self, track which, const char *ending, char path[PATH_MAX]);
void folder_file_path(const folder *self, track which, bool joins, char path[PATH_MAX]);
void folder_piece_path(const folder *self, track which, uint32_t piece, char path[PATH_MAX]);

#endif
