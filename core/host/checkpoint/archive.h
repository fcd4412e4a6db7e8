/* A checkpoint while it is written or read. doc/checkpoints.md describes its tables. */
#ifndef CORE_HOST_CHECKPOINT_ARCHIVE_H
#define CORE_HOST_CHECKPOINT_ARCHIVE_H

#include "host/host.h"

#include <abut/checkpoint.h>

struct abut_archive {
    abut_scene *scene;
    const char *path; /* for messages */
    bool reads;
    const abut_store *functions;
    void *store;      /* NULL until it is opened, and on a rank that writes nothing */
    char folder[256]; /* that the names of tables are within */
    abut_status status;

    bool edits;                     /* as abut_archive_edits tells */
    const abut_model *const *heirs; /* then, on reading: what each old model has become */
    size_t heir_count;
};

/* Across an edit, a component's folder goes by its element's serial number. */
#define EDITED_FOLDER "/%u"

/* shelves.c. All zero is an empty store, which needs no opening. */
typedef struct shelf {
    size_t rows, width;
    double *values;
} shelf;

typedef struct shelves {
    ABUT_ARRAY(shelf) list;
    abut_hash_map by_name;
    uint32_t present;
} shelves;

extern const abut_store shelves_store;
void shelves_drop(shelves *self, const char *name);
void shelves_free(shelves *self);

/* components.c: what each of some components keeps. */
void components_keep(abut_archive *archive, const abut_components *components);
void records_keep(abut_archive *archive, const record_list *records, const abut_components *spawned);

/* tables.c */
/* Each reports a fault and abandons the call. The first does nothing for NULL. */
void archive_check(abut_archive *archive, const char *fault);
void archive_refuse(abut_archive *archive, const char *format, ...) ABUT_PRINTF(2, 3) __attribute__((noreturn));
/* On reading, it returns the stored text, in scratch memory. */
const char *archive_text(abut_archive *archive, const char *name, const char *text);

/* identity.c */
/* While the scene still has the text of its settings. */
void identity_note(abut_scene *scene);
/* On reading, refuses a checkpoint of another scene. */
void identity_keep(abut_archive *archive);

/* contents.c: what the core itself carries from step to step. */
void contents_keep(abut_archive *archive);

#endif
