/* A checkpoint while it is written or read. doc/checkpoints.md describes its tables. */
#pragma once

#include "host/host.h"

struct abut_archive {
    abut_scene *scene;
    const char *path; /* for messages */
    bool reads;
    const abut_store *functions;
    void *store;      /* NULL until it is opened, and on a rank that writes nothing */
    char folder[256]; /* the prefix of table names */
    abut_status status;

    bool edits;                          /* it carries state across an edit, as abut_archive_edits tells */
    const abut_model *const *successors; /* when reading across an edit: what each old model has become */
    size_t successor_count;
};

/* Across an edit, a component's folder is named by its element's serial number. */
#define EDITED_FOLDER "/%u"

/* memory_store.c. A zeroed struct is an empty store, which needs no opening. */
typedef struct memory_table {
    size_t rows, width;
    double *values;
} memory_table;

typedef struct memory_store {
    ABUT_ARRAY(memory_table) list;
    abut_hash_map by_name;
    uint32_t current;
} memory_store;

extern const abut_store memory_store_functions;
void memory_store_drop(memory_store *self, const char *name);
void memory_store_free(memory_store *self);

/* components.c: saves or restores the state of each component. */
void components_keep(abut_archive *archive, const abut_components *components);
void records_keep(abut_archive *archive, const record_list *records, const abut_components *spawned);

/* tables.c */
/* Both report an error and abandon the call. archive_check does nothing if `fault` is NULL. */
void archive_check(abut_archive *archive, const char *fault);
void archive_refuse(abut_archive *archive, const char *format, ...) ABUT_PRINTF(2, 3) __attribute__((noreturn));
/* Writes a text or, on reading, returns the stored one in scratch memory. */
const char *archive_text(abut_archive *archive, const char *name, const char *text);

/* identity.c */
/* Computes the identity and the fingerprint. Call it while the scene still has the text of its settings. */
void identity_update(abut_scene *scene);
/* Writes the identity or, on reading, refuses a checkpoint of another scene. */
void identity_keep(abut_archive *archive);

/* contents.c: saves or restores what the core itself carries from step to step. */
void contents_keep(abut_archive *archive);
