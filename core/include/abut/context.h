/* A context holds the loaded plugins and the settings that scenes share. It does not change once made, so any number
 * of threads may load and run their own scenes from one. [any thread] */
#pragma once

#include <abut/base.h>

/* How serious a logged message is. */
typedef enum abut_severity { ABUT_NOTE, ABUT_WARNING, ABUT_ERROR } abut_severity;

/* A diagnostic for the log hook. It is borrowed until the hook returns. */
typedef struct abut_message {
    abut_severity severity;
    const char *file; /* NULL when no file is to blame */
    size_t line;      /* from 1; 0 when no line is to blame */
    const char *text; /* what is wrong, and the remedy */
} abut_message;

/* A log hook that prints "FILE:LINE: error: text" to `user`, which is a FILE *, or NULL for standard error.
 * [any thread] */
ABUT_API void abut_print_message(void *user, const abut_message *message);

/* The options of abut_context_create. All zero is a valid choice. The context copies the strings. */
typedef struct abut_settings {
    /* Search paths, as lists that end with NULL. They come before ABUT_PLUGIN_PATH or ABUT_DATA_PATH, and then the
     * folders that came with the library. One plugin's file may stand for a folder. */
    const char *const *plugin_folders;
    const char *const *data_folders;
    uint32_t threads; /* for each scene; 0 for OMP_NUM_THREADS, or else the cores that this process may use */
    /* The log hook, called on the thread that called Abut. Without it no message is seen: Abut prints nothing. */
    void (*log)(void *user, const abut_message *message);
    void *user; /* passed to `log` and `may_allocate` */
    /* May be NULL. Asked before each allocation, which fails as for lack of memory unless it agrees. [any worker] */
    bool (*may_allocate)(void *user, size_t bytes);
    /* Joins the other processes that an MPI launcher has started, and runs one scene with them. Only rank 0's log hook
     * is then called: with its own messages at once, and with the others' in abut_context_leave. If the host has not
     * started MPI, Abut does, and ends it when the process exits. */
    bool team;
    bool checkpoints; /* its scenes may be saved and resumed */
    /* A list that ends with NULL. A scene may write in and below these folders, besides its own and the working one. */
    const char *const *write_folders;
    /* A list that ends with NULL: component types and intersectors of the host's own, which come before those of any
     * module. They are not copied, and must last as long as the context. */
    const struct abut_plugin *const *plugins;
} abut_settings;

#define ABUT_MAX_THREADS 256U /* the greatest number of threads that one scene may use */

/* Creates a context, and loads every plugin on the path. On failure *context is NULL. Since libltdl is not re-entrant,
 * calls to this function and to abut_context_free are serialised. */
ABUT_API abut_status abut_context_create(const abut_settings *settings, abut_context **context);
/* Frees a context, whose scenes must be freed first. Accepts NULL. */
ABUT_API void abut_context_free(abut_context *context);

/* Leaves the MPI communicator, which stops the other ranks if this one has failed. `code` is 0 unless it has. Returns,
 * on all ranks, the code of the first rank that had an error. abut_context_free leaves too, if need be. */
ABUT_API int32_t abut_context_leave(const abut_context *context, int32_t code);

/* The number of threads that each of the context's scenes may use. */
ABUT_API uint32_t abut_context_threads(const abut_context *context);

/* The folder that holds the Abut library. The context owns the string. */
ABUT_API const char *abut_library_folder(const abut_context *context);

/* The path at which a file that came with the library lies, such as "pipelines/soft.xml". [in a call] */
ABUT_API const char *abut_stock_file(const abut_context *context, const char *name);

/* Sends a message to the log hook. */
ABUT_API void abut_log(const abut_context *context, abut_severity severity, const char *file, size_t line,
                       const char *format, ...) ABUT_PRINTF(5, 6);
