/* Checkpoints: saving a run, and resuming it. A checkpoint is a set of named tables of numbers. The core saves the
 * clock, the states, the contact history and the observers' schedules. A component that carries anything else between
 * steps has a `keep` callback, which is given an archive that is being either written or read. [together] */
#pragma once

#include <abut/output.h>
#include <abut/scene.h>

/* A host's callback, to save and restore tables of its own in a checkpoint. */
typedef struct abut_keeper {
    void (*keep)(void *data, abut_archive *archive);
    void *data;
} abut_keeper;

/* Writes a checkpoint, and replaces the file only once the new one is whole on the disk. The context must have
 * `checkpoints`, and no state may be lagging. `host` may be NULL. [the scene's thread, on all ranks] */
ABUT_API abut_status abut_scene_save(abut_scene *scene, const char *path, const abut_keeper *host);
/* Restores a checkpoint into a scene that has taken no step, and whose context has `checkpoints`. `host` may be NULL.
 * After a failure the scene can only be freed. [the scene's thread, on all ranks] */
ABUT_API abut_status abut_scene_resume(abut_scene *scene, const char *path, const abut_keeper *host);

/* A hash of the scene's description, which a checkpoint must match. */
ABUT_API uint64_t abut_scene_fingerprint(const abut_scene *scene);

/* The functions below are for `keep` callbacks. An error in the file is reported, and abandons the call. */

/* Whether the archive is being read, and not written. */
ABUT_API bool abut_archive_reads(const abut_archive *archive);

/* Whether the archive carries the run across an edit, in memory. Bodies may then have come and gone, and reading a
 * table that no longer fits, or that is named for an attribute which the edit sets, changes nothing. */
ABUT_API bool abut_archive_edits(const abut_archive *archive);
/* On reading, the model that had this `index` when it was saved; NULL if it is gone or has fewer elements. */
ABUT_API const abut_model *abut_kept_model(const abut_archive *archive, uint32_t index);

/* Saves or restores an array that is the same on all ranks. */
ABUT_API void abut_keep(abut_archive *archive, const char *name, double *values, size_t count);
/* Saves or restores an integer that is the same on all ranks. */
ABUT_API void abut_keep_integer(abut_archive *archive, const char *name, uint64_t *value);
/* As abut_keep_integer, for a value that must be below `limit`. */
ABUT_API void abut_keep_index(abut_archive *archive, const char *name, size_t *value, size_t limit);
/* Saves or restores the bookmark of a result file. */
ABUT_API void abut_keep_bookmark(abut_archive *archive, const char *name, abut_bookmark *mark);

/* A cursor in one row of a table. */
typedef struct abut_cursor {
    double *at;
    bool reads;
    bool bad; /* the row holds a value that no run could have written */
} abut_cursor;

/* A callback that saves or restores one item, by calling an abut_pass_ function for each of its fields. */
typedef void abut_row_keeper(void *data, size_t item, abut_cursor *row);

/* Saves `count` rows from each rank. On reading, every rank is given the rows of all ranks. */
ABUT_API void abut_keep_rows(abut_archive *archive, const char *name, size_t width, size_t count, abut_row_keeper *keep,
                             void *data);
/* Saves or restores a row for each point of a root. On reading, each rank is given the points that it has. */
ABUT_API void abut_keep_points(abut_archive *archive, const char *name, size_t width, const abut_state *root,
                               abut_row_keeper *keep, void *data);
/* On reading, the width of a table; 0 if it has no rows. */
ABUT_API size_t abut_kept_width(abut_archive *archive, const char *name);

/* Writes a number to the row, or reads it, and advances. Reading one that is not finite makes the row bad. */
static inline void abut_pass_real(abut_cursor *row, double *value)
{
    row->bad |= row->reads && !isfinite(*row->at);
    *(row->reads ? value : row->at) = row->reads ? *row->at : *value;
    row->at++;
}

/* As abut_pass_real, for the three numbers of a vector. */
static inline void abut_pass_vector(abut_cursor *row, abut_vec3 *value)
{
    abut_pass_real(row, &value->x);
    abut_pass_real(row, &value->y);
    abut_pass_real(row, &value->z);
}

/* As abut_pass_real, for the four numbers of a quaternion. */
static inline void abut_pass_quat(abut_cursor *row, abut_quat *value)
{
    abut_pass_real(row, &value->x);
    abut_pass_real(row, &value->y);
    abut_pass_real(row, &value->z);
    abut_pass_real(row, &value->w);
}

/* As abut_pass_real, for a float. Returns the value, as written or as read. */
static inline float abut_pass_float(abut_cursor *row, float value)
{
    double wide = (double)value;
    abut_pass_real(row, &wide);
    return (float)wide;
}

/* Writes or reads an index, and returns it. One that is not below `limit` makes the row bad, and gives 0. */
static inline uint32_t abut_pass_index(abut_cursor *row, uint32_t value, uint64_t limit)
{
    double wide = value;
    abut_pass_real(row, &wide);
    const bool within = wide >= 0 && wide < (double)limit && wide <= UINT32_MAX;
    row->bad |= !within;
    return within ? (uint32_t)wide : 0;
}

/* Writes or reads raw bytes, packed four to a number. */
ABUT_API void abut_pass_bytes(abut_cursor *row, void *bytes, size_t size);

/* The interface of the checkpoint file format. Its module is store/hdf5.so in a plugin folder, and is loaded only for a
 * context that sets `checkpoints`. */
#define ABUT_STORE_ID "abut.store/1"

/* The name and dimensions of one table in a checkpoint. */
typedef struct abut_dataset {
    const char *name; /* with a slash before each part */
    size_t rows, width;
    bool text; /* it holds bytes, and not doubles */
} abut_dataset;

/* The functions of a checkpoint store. Each returns NULL, or what is wrong. `self` starts as a zeroed struct. */
typedef struct abut_store {
    size_t size;
    const char *(*create)(void *self, const char *path, uint32_t version);
    /* Opens a file for reading. With `verify`, it first checks that no byte has changed. */
    const char *(*open)(void *self, const char *path, bool verify, uint32_t *version);
    /* Both select a table for `write` or `read`. `find` sets its width and its rows, which are 0 if it is missing. */
    const char *(*add)(void *self, const abut_dataset *table);
    const char *(*find)(void *self, abut_dataset *table);
    const char *(*write)(void *self, size_t first, size_t rows, const void *values);
    const char *(*read)(void *self, size_t first, size_t rows, void *values);
    /* Closes the file; safe after an error, and twice. With `complete`, a new file is sealed and synced to disk. */
    const char *(*close)(void *self, bool complete);
} abut_store;
