/* Recorders write a run to files as it goes: a replay, a picture, a series. A host asks for one by name. [the scene's
 * thread] */
#pragma once

#include <abut/base.h>

#define ABUT_RECORDER_ID "abut.recorder/1" /* the interface whose functions are an abut_recorder */

/* The functions of a recorder. Each reports its own errors, with abut_log or through abut_output. [one thread] */
typedef struct abut_recorder {
    size_t size;
    /* Starts recording. `frames` is the number of calls to `state` that the run will make if it does not fail. */
    abut_status (*open)(void *self, const abut_scene *scene, const char *path, uint64_t frames);
    /* Records the present state. The first and the last states are always recorded. */
    abut_status (*state)(void *self);
    /* After every step. With `due`, its contacts are to be recorded: it began on a recorded state, or is the last. */
    abut_status (*step)(void *self, bool due);
    /* Called once, even after a failure, `open`'s included. Unless `complete`, no earlier file may be replaced. */
    abut_status (*close)(void *self, bool complete);
} abut_recorder;

/* Opaque: a recorder that is attached to a scene, which owns it. */
typedef struct abut_recording abut_recording;

/* Starts a recorder, named with any attributes, as in "PngPicture?width=800". On failure *recording is NULL. */
ABUT_API abut_status abut_recording_open(abut_scene *scene, const char *recorder, const char *path, uint64_t frames,
                                         abut_recording **recording);
/* Records the scene's present state. */
ABUT_API abut_status abut_recording_state(abut_recording *recording);
/* Tells the recorder that a step has ended. With `due`, that step's contacts are recorded. */
ABUT_API abut_status abut_recording_step(abut_recording *recording, bool due);
/* Ends a recording, even after a failed step. Unless `complete`, no earlier file is replaced. Accepts NULL. */
ABUT_API abut_status abut_recording_close(abut_recording *recording, bool complete);
