/* Loading and running a scene. One thread at a time may use a scene, and what these functions return belongs to it.
 * [the scene's thread] */
#pragma once

#include <abut/component.h>
#include <abut/draft.h>
#include <abut/response.h>

/* Which release of SOFA gives the defaults. ABUT_DIALECT_BY_NAMES chooses 2015 if the scene has two names that 25.12
 * refuses, and SOFA had dropped one of them by 2019. */
typedef enum abut_dialect { ABUT_DIALECT_BY_NAMES, ABUT_DIALECT_2015, ABUT_DIALECT_2025 } abut_dialect;

/* Options for loading a scene. All zero is a valid choice. */
typedef struct abut_load_options {
    const char *const *overrides; /* each "PATH.ATTRIBUTE=VALUE"; ends with NULL */
    double dt;                    /* seconds; replaces the scene's step unless 0 */
    abut_dialect dialect;
    /* The name of a type, such as a broad phase, that replaces the scene's own components of its interface. It keeps
     * the attributes that both have. Where the scene has none, it joins the pipeline, which is added if need be. */
    const char *stage;
    bool unmoving; /* the scene will only be measured, so omit warnings of what cannot move or touch */
    bool fixed;    /* the scene will be neither edited nor reset, so it need not keep its text */
} abut_load_options;

/* Loads and checks a scene file, and logs every error. options may be NULL. On failure *scene is NULL. */
ABUT_API abut_status abut_scene_load(const abut_context *context, const char *path, const abut_load_options *options,
                                     abut_scene **scene);
/* As abut_scene_load, from XML in memory. `path` is shown in messages, and files are sought beside it. */
ABUT_API abut_status abut_scene_parse(const abut_context *context, const char *path, const char *xml,
                                      const abut_load_options *options, abut_scene **scene);
/* As abut_scene_parse, from a draft that is one node. Messages give the lines of abut_draft_xml. */
ABUT_API abut_status abut_scene_build(const abut_context *context, const char *path, abut_draft *draft,
                                      const abut_load_options *options, abut_scene **scene);
/* Frees a scene and all that it owns. Accepts NULL. */
ABUT_API void abut_scene_free(abut_scene *scene);

/* Advances by one time step. After a failure the scene can only be read, reset and freed. */
ABUT_API abut_status abut_scene_step(abut_scene *scene);
/* Flags for the results that must be up to date after a step. The last asks for those that abut_scene_conclude needs.
 */
enum { ABUT_WANT_STATES = 1U << 0U, ABUT_WANT_CONTACTS = 1U << 1U, ABUT_WANT_CONCLUSION = 1U << 2U };
/* As abut_scene_step, when only what is `wanted` will be read before the next step. A granular loop is then faster: it
 * may give no contacts, and leave states `lagging`. The trajectory is the same. */
ABUT_API abut_status abut_scene_step_for(abut_scene *scene, uint32_t wanted);
/* The status of the scene's first failure, or ABUT_OK. */
ABUT_API abut_status abut_scene_status(const abut_scene *scene);
/* Finds the contacts of the present state, and moves nothing. */
ABUT_API abut_status abut_scene_detect(abut_scene *scene);

/* Timings and counters of a run. Times are wall seconds since loading. */
typedef struct abut_stats {
    uint64_t steps;
    double step_seconds;      /* all stages */
    double collision_seconds; /* the next three together */
    double broad_seconds;     /* bounds, broad phase and pair table */
    double narrow_seconds;
    double response_seconds; /* responses and groups */
    double solve_seconds;    /* the rest of the step */
    size_t pairs, contacts;  /* at the last detection */
    size_t max_contacts;
    size_t groups;              /* integration groups in the last step */
    size_t lost;                /* grains that have left their domain */
    uint64_t substeps;          /* in all steps; equals `steps` unless a loop's `cfl` has split some */
    uint64_t impacts;           /* caught by continuous collision detection */
    size_t bonds, broken_bonds; /* of cement: those that are intact, and those that have broken */

    /* Under MPI, the times are this rank's, and the counts are totals over all ranks. */
    double waiting_seconds; /* the part of step_seconds spent waiting for other ranks */
    size_t ghosts;          /* copies of other ranks' grains, at present */
    uint64_t migrations;    /* of a grain to another rank */
    uint64_t cuts;          /* partitions of space into the ranks' regions */
    double imbalance;       /* the largest fraction by which a rank's load has exceeded the mean, one grain aside */
} abut_stats;

/* The scene's statistics, which it keeps up to date. */
ABUT_API const abut_stats *abut_scene_stats(const abut_scene *scene);
/* The context from which the scene was loaded. */
ABUT_API const abut_context *abut_scene_context(const abut_scene *scene);
/* The root node of the scene graph. */
ABUT_API const abut_node *abut_scene_root(const abut_scene *scene);
/* The simulated time, in s. */
ABUT_API double abut_scene_time(const abut_scene *scene);
/* The time step, in s. */
ABUT_API double abut_scene_dt(const abut_scene *scene);

/* The scene's mechanical states, in document order. */
ABUT_API abut_state *const *abut_scene_states(const abut_scene *scene, size_t *count);
/* The scene's collision models, in document order, except that a node's own come before its children's. */
ABUT_API abut_model *const *abut_scene_models(const abut_scene *scene, size_t *count);
/* The contacts of the last step or abut_scene_detect, valid until the next of either. A step that has detected more
 * than once gives each contact where it last acted, with all its impulses. Contacts of a body that a host has since
 * moved or removed are left out. The order depends neither on the broad phase nor on the threads. */
ABUT_API const abut_contact *abut_scene_contacts(const abut_scene *scene, size_t *count);

/* A name or a default of SOFA's 2015 dialect that the scene uses, and how Abut read it. */
typedef struct abut_translation {
    const char *file; /* where it is first met */
    size_t line;
    const char *written, *meaning;
    size_t count;
} abut_translation;

/* The scene's translations from the 2015 dialect, in order of first appearance. */
ABUT_API const abut_translation *abut_scene_translations(const abut_scene *scene, size_t *count);

/* The component that serves as the loop or as a stage of the pipeline, named or not; NULL if there is none. */
ABUT_API const abut_component *abut_scene_stage(const abut_scene *scene, const char *interface_id);

/* The component at a path such as "/Ball/mass", to read through abut_field, or to reach the struct of a type that the
 * host has registered. NULL, with a message, if there is none. It lasts until an edit changes its body. */
ABUT_API abut_component *abut_scene_component(abut_scene *scene, const char *path);

/* As abut_call, but what `body` allocates belongs to the scene. */
ABUT_API abut_status abut_scene_call(abut_scene *scene, void (*body)(void *data), void *data);
