/* Saving a run, and going on from there. A checkpoint is a set of named tables of numbers. The core keeps the clock,
 * the states, the contacts' memory and the observers' schedules. A component that carries anything else from step to
 * step has a `keep`, which serves both ways: it is given an archive that is being either written or read. [together] */
#ifndef ABUT_CHECKPOINT_H
#define ABUT_CHECKPOINT_H

#include <abut/output.h>
#include <abut/scene.h>

/* Lets a host keep tables of its own. */
typedef struct abut_keeper {
    void (*keep)(void *data, abut_archive *archive);
    void *data;
} abut_keeper;

/* Both need a context that was made with `checkpoints`. `host` may be NULL. [the scene's thread, on all ranks] */
/* Replaces the file only once the new one is whole on the disk. No state may be lagging. */
ABUT_API abut_status abut_scene_save(abut_scene *scene, const char *path, const abut_keeper *host);
/* For a scene that has taken no step. After a failure it can only be freed. */
ABUT_API abut_status abut_scene_resume(abut_scene *scene, const char *path, const abut_keeper *host);

/* A digest of all that the scene gives, which a checkpoint must match. */
ABUT_API uint64_t abut_scene_fingerprint(const abut_scene *scene);

/* The rest is for a `keep`, and is together. A fault in the file is reported, and abandons the call. */

/* Whether values come from the archive, and do not go to it. */
ABUT_API bool abut_archive_reads(const abut_archive *archive);

/* Whether it takes the run across an edit of its scene, in memory. Bodies may then have come and gone, and reading a
 * table that no longer fits, or that is named for an attribute which the edit sets, changes nothing. */
ABUT_API bool abut_archive_edits(const abut_archive *archive);
/* On reading, the model that had this `index` when the archive was written; NULL if it is gone or has fewer elements.
 */
ABUT_API const abut_model *abut_kept_model(const abut_archive *archive, uint32_t index);

/* Values that all ranks have alike. */
ABUT_API void abut_keep(abut_archive *archive, const char *name, double *values, size_t count);
ABUT_API void abut_keep_integer(abut_archive *archive, const char *name, uint64_t *value);
/* The same for a number that must be below a limit. */
ABUT_API void abut_keep_index(abut_archive *archive, const char *name, size_t *value, size_t limit);
ABUT_API void abut_keep_bookmark(abut_archive *archive, const char *name, abut_bookmark *mark);

/* A cursor in one row of a table. */
typedef struct abut_cursor {
    double *at;
    bool reads;
    bool bad; /* it holds what no run could have written */
} abut_cursor;

/* Passes each field of one item through the functions below. */
typedef void abut_row_keeper(void *data, size_t item, abut_cursor *row);

/* Writes `count` rows from each rank. On reading, every rank is given all the rows that there are. */
ABUT_API void abut_keep_rows(abut_archive *archive, const char *name, size_t width, size_t count, abut_row_keeper *keep,
                             void *data);
/* A row for each point of a root. On reading, each rank is given the points that it has. */
ABUT_API void abut_keep_points(abut_archive *archive, const char *name, size_t width, const abut_state *root,
                               abut_row_keeper *keep, void *data);
/* On reading, the width of a table; 0 if it has no rows. */
ABUT_API size_t abut_kept_width(abut_archive *archive, const char *name);

/* These write a value to the row, or read it from there, and move on. One that is not finite makes the row bad. */
static inline void abut_pass_real(abut_cursor *row, double *value)
{
    row->bad |= row->reads && !isfinite(*row->at);
    *(row->reads ? value : row->at) = row->reads ? *row->at : *value;
    row->at++;
}

static inline void abut_pass_vector(abut_cursor *row, abut_vec3 *value)
{
    abut_pass_real(row, &value->x);
    abut_pass_real(row, &value->y);
    abut_pass_real(row, &value->z);
}

static inline void abut_pass_quat(abut_cursor *row, abut_quat *value)
{
    abut_pass_real(row, &value->x);
    abut_pass_real(row, &value->y);
    abut_pass_real(row, &value->z);
    abut_pass_real(row, &value->w);
}

static inline float abut_pass_float(abut_cursor *row, float value)
{
    double wide = (double)value;
    abut_pass_real(row, &wide);
    return (float)wide;
}

/* Returns the value, as written or as read. One that is not below the limit makes the row bad, and reads as 0. */
static inline uint32_t abut_pass_index(abut_cursor *row, uint32_t value, uint64_t limit)
{
    double wide = value;
    abut_pass_real(row, &wide);
    const bool within = wide >= 0 && wide < (double)limit && wide <= UINT32_MAX;
    row->bad |= !within;
    return within ? (uint32_t)wide : 0;
}

/* Any bytes, four to a number. */
ABUT_API void abut_pass_bytes(abut_cursor *row, void *bytes, size_t size);

/* What holds the tables. Its module is store/hdf5.so in a plugin folder, and is loaded only for a context that asks.
 * The functions take a zeroed struct of the type's size. Those that return a text give NULL, or what is wrong. */
#define ABUT_STORE_ID "abut.store/1"

typedef struct abut_dataset {
    const char *name; /* with a slash before each part */
    size_t rows, width;
    bool text; /* it holds bytes, and not doubles */
} abut_dataset;

typedef struct abut_store {
    size_t size;
    const char *(*create)(void *self, const char *path, uint32_t version);
    /* With `verify`, it first makes sure that no byte has changed. */
    const char *(*open)(void *self, const char *path, bool verify, uint32_t *version);
    /* Each makes a table the present one. The second sets its rows, of which a missing one has none, and its width. */
    const char *(*add)(void *self, const abut_dataset *table);
    const char *(*find)(void *self, abut_dataset *table);
    const char *(*write)(void *self, size_t first, size_t rows, const void *values);
    const char *(*read)(void *self, size_t first, size_t rows, void *values);
    /* Whatever has failed, and perhaps twice. With `complete`, a new file is sealed and is on the disk afterwards. */
    const char *(*close)(void *self, bool complete);
} abut_store;

#endif
