/* Linkage macros, status codes and forward declarations of the types that several headers share. [any thread] */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives a declaration C linkage, in C++ too. */
#ifdef __cplusplus
#define ABUT_EXTERN extern "C"
#else
#define ABUT_EXTERN extern
#endif

/* Marks what the shared library exports. */
#define ABUT_API ABUT_EXTERN __attribute__((visibility("default")))
/* Marks an algorithm of the static library libabut-toolkit.a, which is linked into each plugin or host that uses it. */
#define ABUT_TOOLKIT ABUT_EXTERN __attribute__((visibility("hidden")))

/* Has the compiler check a function's printf-style arguments. */
#define ABUT_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define ABUT_COUNT(array) (sizeof(array) / sizeof((array)[0])) /* the length of an array */

/* An index that refers to nothing. */
#define ABUT_NONE UINT32_MAX

/* The result of a call. Every status but ABUT_OK comes with at least one message to the context's log hook. */
typedef enum abut_status {
    ABUT_OK,
    ABUT_ERR_INPUT,  /* a bad scene, file, plugin or argument */
    ABUT_ERR_RUN,    /* the simulation cannot go on */
    ABUT_ERR_OUTPUT, /* a write failed */
    ABUT_ERR_MEMORY  /* an allocation failed */
} abut_status;

/* Forward declarations. The header that uses each type most describes it. */
typedef struct abut_anchor abut_anchor;
typedef struct abut_archive abut_archive;
typedef struct abut_changes abut_changes;
typedef struct abut_component abut_component;
typedef struct abut_context abut_context;
typedef struct abut_model abut_model;
typedef struct abut_scene abut_scene;
typedef struct abut_state abut_state;
typedef struct abut_system abut_system;

/* The library's version, as "major.minor.patch". */
ABUT_API const char *abut_version(void);
