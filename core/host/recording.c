/* Calls a recorder on a scene's behalf. */
#include "host/host.h"

#include <abut/observer.h>
#include <abut/recorder.h>

struct abut_recording {
    abut_scene *scene;
    const abut_recorder *functions; /* NULL if it records the scene's twin, which only the leader has */
    void *self;
    abut_recording *of_twin;
};

typedef enum occasion { OPEN, STATE, STEP, CLOSE } occasion;

typedef struct request {
    occasion when;
    abut_recording *recording;
    bool flag; /* due, or complete */
    abut_status status;
    abut_scene *scene; /* the rest are for opening */
    const char *recorder, *path;
    uint64_t frames;
} request;

/* NOLINTBEGIN(misc-no-recursion): a twin has no twin */
static abut_status start_on_twin(request *asked)
{
    abut_recording made = {asked->scene};
    abut_scene *twin = twin_of(asked->scene);
    const abut_status status =
        twin ? abut_recording_open(twin, asked->recorder, asked->path, asked->frames, &made.of_twin)
        : abut_rank(asked->scene) == 0 ? ABUT_ERR_RUN
                                       : ABUT_OK;
    asked->recording = status == ABUT_OK ? abut_copy(&made, 1, sizeof made) : NULL;
    return status;
}

static abut_status start(request *asked)
{
    abut_scene *scene = asked->scene;
    if (abut_scene_reads(scene, asked->path)) {
        abut_log(scene->context, ABUT_ERROR, asked->path, 0, "the scene reads this file; name another for the result");
        return ABUT_ERR_INPUT;
    }
    const abut_component *made = abut_spawn(&scene->root->self->component, NULL, ABUT_RECORDER_ID, asked->recorder);
    if (!made || scene->status != ABUT_OK)
        return ABUT_ERR_INPUT;
    if (scene->team && !(made->type->flags & ABUT_TEAMWORK))
        return start_on_twin(asked);
    const abut_recorder *functions = made->type->functions;
    const abut_status status = functions->open(made->self, scene, asked->path, asked->frames);
    if (status == ABUT_OK)
        asked->recording = abut_copy(&(abut_recording){scene, functions, made->self}, 1, sizeof(abut_recording));
    else
        functions->close(made->self, false);
    return status;
}

static abut_status call(abut_scene *scene, request *asked);

static abut_status serve_twin(const request *asked)
{
    abut_recording *inner = asked->recording->of_twin;
    if (asked->when != CLOSE)
        twin_update(asked->recording->scene, asked->when == STATE);
    return inner ? call(inner->scene, &(request){asked->when, inner, asked->flag}) : ABUT_OK;
}

static void serve(void *data)
{
    request *asked = data;
    const abut_recording *recording = asked->recording;
    host_settle(asked->when == OPEN ? asked->scene : recording->scene);
    if (asked->when != OPEN && !recording->functions) {
        asked->status = serve_twin(asked);
        return;
    }
    asked->status = asked->when == OPEN    ? start(asked)
                    : asked->when == STATE ? recording->functions->state(recording->self)
                    : asked->when == STEP  ? recording->functions->step(recording->self, asked->flag)
                                           : recording->functions->close(recording->self, asked->flag);
}

/* Unlike abut_scene_call, this serves a scene that has diverged, whose record shows why. */
static abut_status call(abut_scene *scene, request *asked)
{
    const abut_status status = heap_call(&scene->heap, serve, asked);
    return status == ABUT_OK ? asked->status : (scene->status = status);
}

abut_status abut_recording_open(abut_scene *scene, const char *recorder, const char *path, uint64_t frames,
                                abut_recording **recording)
{
    request asked = {OPEN, .scene = scene, .recorder = recorder, .path = path, .frames = frames};
    const abut_status status = call(scene, &asked);
    *recording = asked.recording;
    scene->host->recordings += *recording != NULL;
    return status;
}
/* NOLINTEND(misc-no-recursion) */

abut_status abut_recording_state(abut_recording *recording)
{
    return call(recording->scene, &(request){STATE, .recording = recording});
}

abut_status abut_recording_step(abut_recording *recording, bool due)
{
    return call(recording->scene, &(request){STEP, recording, .flag = due});
}

abut_status abut_recording_close(abut_recording *recording, bool complete)
{
    if (!recording)
        return ABUT_OK;
    recording->scene->host->recordings--;
    return call(recording->scene, &(request){CLOSE, recording, .flag = complete});
}
