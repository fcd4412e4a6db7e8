/* Observers look at a scene at intervals, between steps: probes that measure it, and sources and sinks that change it.
 * [the scene's thread] */
#pragma once

#include <abut/scene.h>

/* The interface of observers. The struct starts with an abut_schedule, and the functions are an abut_observer. */
#define ABUT_OBSERVER_ID "abut.observer/1"

/* When an observer's `look` is called. */
typedef struct abut_schedule {
    double period; /* s: it looks after the first step that reaches each multiple of this; 0 for every step */
    double next;   /* kept by the core */
    double sooner; /* s: unless 0, the observer asks for a look after the step that reaches this time too */
} abut_schedule;

/* The attribute `period` of an abut_schedule, for ABUT_INCLUDE. */
ABUT_API const abut_attribute abut_schedule_attributes[];

/* The functions of an observer. All run on one thread, in document order, and may report errors. */
typedef struct abut_observer {
    size_t size;
    uint32_t wants; /* besides the states: ABUT_WANT_CONTACTS, or 0 */
    /* Optional. Called once, when all else is loaded. */
    void (*start)(void *self);
    /* Called when the schedule is due. Returns true if it has changed a root's points. */
    bool (*look)(void *self);
    /* Optional. Called by abut_scene_conclude, for a complete run. */
    void (*end)(void *self);
    /* Optional, for one that follows points. Called before every observer's look and before the host moves a body, and
     * then with `moved` if points have been put elsewhere. */
    void (*watch)(void *self, bool moved);
} abut_observer;

/* The interface of the box that holds the grains. It has the attributes `box`, and `periodic`, which names axes. */
#define ABUT_DOMAIN_ID "abut.grain_domain/1"
/* Whether the scene's domain is periodic along an axis; if so, sets where its two sides are at present. */
ABUT_API bool abut_scene_periodic(const abut_scene *scene, uint32_t axis, double *low, double *high);

/* The component that names this file in an attribute with ABUT_WRITES, or NULL. Ask before the first step. */
ABUT_API const abut_component *abut_scene_writer(const abut_scene *scene, const char *path);
/* Whether writing a result to this path would replace a file that the scene has read. */
ABUT_API bool abut_scene_reads(const abut_scene *scene, const char *path);

/* Ends a run: closes the probes' files, lets observers write theirs, and tells whether all could be written. Unless
 * `complete`, no earlier file is replaced. Without this call the probes' files end when the scene is freed, and are
 * complete unless it has failed. */
ABUT_API abut_status abut_scene_conclude(abut_scene *scene, bool complete);
