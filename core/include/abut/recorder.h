/* Recorders write a run to files as it goes: a replay, a picture, a series. A host asks for one by name. [the scene's
 * thread] */
#ifndef ABUT_RECORDER_H
#define ABUT_RECORDER_H

#include <abut/base.h>

#define ABUT_RECORDER_ID "abut.recorder/1"

/* Each function reports its own faults, with abut_log or through abut_output. [one thread] */
typedef struct abut_recorder {
    size_t size;
    /* `frames` is the number of calls to `state` that the run will make if it does not fail. */
    abut_status (*open)(void *self, const abut_scene *scene, const char *path, uint64_t frames);
    /* The present state is to be recorded. The first and the last always are. */
    abut_status (*state)(void *self);
    /* After every step. With `due`, its contacts are to be recorded: it began on a recorded state, or is the last. */
    abut_status (*step)(void *self, bool due);
    /* Once, whatever has failed, `open` included. Unless `complete`, no earlier file may be replaced. */
    abut_status (*close)(void *self, bool complete);
} abut_recorder;

/* A recorder at work on a scene, to which it belongs. The functions are those above. */
typedef struct abut_recording abut_recording;

/* `recorder` is a name, perhaps with attributes, as in "PngPicture?width=800". On failure *recording is NULL. */
ABUT_API abut_status abut_recording_open(abut_scene *scene, const char *recorder, const char *path, uint64_t frames,
                                         abut_recording **recording);
ABUT_API abut_status abut_recording_state(abut_recording *recording);
ABUT_API abut_status abut_recording_step(abut_recording *recording, bool due);
/* Works after a failed step too. Accepts NULL. */
ABUT_API abut_status abut_recording_close(abut_recording *recording, bool complete);

#endif
