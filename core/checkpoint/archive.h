/* A checkpoint while it is written or read. doc/checkpoints.md describes its tables. */
#ifndef CORE_CHECKPOINT_ARCHIVE_H
#define CORE_CHECKPOINT_ARCHIVE_H

#include "scene/scene.h"

#include <abut/checkpoint.h>

struct abut_archive {
    abut_scene *scene;
    const char *path; /* for messages */
    bool reads;
    const abut_store *functions;
    void *store;      /* NULL until it is opened, and on a rank that writes nothing */
    char folder[256]; /* that the names of tables are within */
    abut_status status;
};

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
