/* Calls a recorder on a scene's behalf. */
#include "host/host.h"

struct abut_recording {
    abut_scene *scene;
    const abut_recorder *functions; /* NULL if it records the scene's replica, which only rank 0 has */
    void *self;
    abut_recording *inner;
};

typedef enum operation { OPEN, STATE, STEP, CLOSE } operation;

typedef struct request {
    operation op;
    abut_recording *recording;
    bool flag; /* `due` for STEP, `complete` for CLOSE */
    abut_status status;
    abut_scene *scene; /* the rest are for opening */
    const char *recorder, *path;
    uint64_t frames;
} request;

/* NOLINTBEGIN(misc-no-recursion): a replica has no replica */
static abut_status start_on_replica(request *args)
{
    abut_recording outer = {args->scene};
    abut_scene *replica = replica_of(args->scene);
    const abut_status status =
        replica ? abut_recording_open(replica, args->recorder, args->path, args->frames, &outer.inner)
        : abut_rank(args->scene) == 0 ? ABUT_ERR_RUN
                                      : ABUT_OK;
    args->recording = status == ABUT_OK ? abut_copy(&outer, 1, sizeof outer) : NULL;
    return status;
}

static abut_status start(request *args)
{
    abut_scene *scene = args->scene;
    if (abut_scene_reads(scene, args->path)) {
        abut_log(scene->context, ABUT_ERROR, args->path, 0, "the scene reads this file; name another for the result");
        return ABUT_ERR_INPUT;
    }
    const abut_component *component = abut_spawn(&scene->root->self->component, NULL, ABUT_RECORDER_ID, args->recorder);
    if (!component || scene->status != ABUT_OK)
        return ABUT_ERR_INPUT;
    if (scene->team && !(component->type->flags & ABUT_TEAMWORK))
        return start_on_replica(args);
    const abut_recorder *functions = component->type->functions;
    const abut_status status = functions->open(component->self, scene, args->path, args->frames);
    if (status == ABUT_OK)
        args->recording = abut_copy(&(abut_recording){scene, functions, component->self}, 1, sizeof(abut_recording));
    else
        functions->close(component->self, false);
    return status;
}

static abut_status call(abut_scene *scene, request *args);

static abut_status forward(const request *args)
{
    abut_recording *inner = args->recording->inner;
    if (args->op != CLOSE)
        replica_update(args->recording->scene, args->op == STATE);
    return inner ? call(inner->scene, &(request){args->op, inner, args->flag}) : ABUT_OK;
}

static void dispatch(void *data)
{
    request *args = data;
    const abut_recording *recording = args->recording;
    host_settle(args->op == OPEN ? args->scene : recording->scene);
    if (args->op != OPEN && !recording->functions) {
        args->status = forward(args);
        return;
    }
    args->status = args->op == OPEN    ? start(args)
                   : args->op == STATE ? recording->functions->state(recording->self)
                   : args->op == STEP  ? recording->functions->step(recording->self, args->flag)
                                       : recording->functions->close(recording->self, args->flag);
}

/* Unlike abut_scene_call, this also runs on a scene that has diverged, so that its recording can show why. */
static abut_status call(abut_scene *scene, request *args)
{
    const abut_status status = heap_call(&scene->heap, dispatch, args);
    return status == ABUT_OK ? args->status : (scene->status = status);
}

abut_status abut_recording_open(abut_scene *scene, const char *recorder, const char *path, uint64_t frames,
                                abut_recording **recording)
{
    request args = {OPEN, .scene = scene, .recorder = recorder, .path = path, .frames = frames};
    const abut_status status = call(scene, &args);
    *recording = args.recording;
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
