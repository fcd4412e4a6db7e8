/* A step as a host sees it: the dynamics, with the events and the observers around them. */
#include "host/host.h"

static void step(void *data)
{
    abut_scene *scene = data;
    abut_stats *stats = &scene->stats;
    const double start = abut_clock(), waited = scene->team ? scene->team->waited : 0;
    host_settle(scene);
    queries_invalidate(&scene->host->queries);
    scene->wanted |= observers_want(scene) | (scene->host->watches ? ABUT_WANT_CONTACTS : 0U);
    impulses_forget(&scene->pipeline->impulses);
    host_push(scene);
    stillness_begin_step(scene);
    mechanics_step(scene);
    stillness_end_step(scene);
    events_gather(scene);
    scene->host->pushes.count = 0;
    events_emit(scene->host);
    scene->lagging = false;
    const bool may_lag = !(scene->wanted & ABUT_WANT_STATES) && !scene->pipeline->forecaster;
    for (size_t s = 0; s < scene->mechanics->roots.count && may_lag; s++)
        scene->lagging |= scene->mechanics->roots.at[s]->solver.lagging;
    observers_run(scene);
    stats->step_seconds += abut_clock() - start;
    stats->waiting_seconds += scene->team ? scene->team->waited - waited : 0;
    stats->solve_seconds = abut_max(0, stats->step_seconds - stats->collision_seconds);
}

static abut_status run(abut_scene *scene, void (*body)(void *data))
{
    if (abut_scene_call(scene, body, scene) == ABUT_ERR_INPUT)
        scene->status = ABUT_ERR_RUN;
    return scene->status;
}

/* Runs the callbacks. One may edit the scene and so replace `scene->host`, but the events keep their address. */
static void call_back(abut_scene *scene)
{
    for (size_t k = 0; scene->host->callbacks.on_event && k < scene->host->events.count && scene->status == ABUT_OK;
         k++)
        scene->host->callbacks.on_event(scene->host->callbacks.data, scene, &scene->host->events.at[k]);
    if (scene->host->callbacks.after_step && scene->status == ABUT_OK)
        scene->host->callbacks.after_step(scene->host->callbacks.data, scene);
}

abut_status abut_scene_step_for(abut_scene *scene, uint32_t wanted)
{
    const abut_callbacks callbacks = scene->host->callbacks;
    if (scene->host->stepping)
        return host_refuse(scene, "a callback cannot step its scene; step again once abut_scene_step has returned");
    scene->host->stepping = true;
    if (callbacks.before_step && scene->status == ABUT_OK)
        callbacks.before_step(callbacks.data, scene);
    scene->wanted =
        wanted | (callbacks.before_step || callbacks.on_event || callbacks.after_step ? ABUT_WANT_STATES : 0U);
    run(scene, step);
    call_back(scene);
    scene->host->stepping = false;
    return scene->status;
}

void abut_scene_set_callbacks(abut_scene *scene, abut_callbacks callbacks)
{
    scene->host->callbacks = callbacks;
}

abut_status abut_scene_step(abut_scene *scene)
{
    return abut_scene_step_for(scene, ABUT_WANT_STATES | ABUT_WANT_CONTACTS);
}

static void detect(void *data)
{
    abut_scene *scene = data;
    host_settle(scene);
    impulses_forget(&scene->pipeline->impulses);
    rest_wake_all(scene->pipeline);
    drift_free(scene->pipeline);
    stillness_update(scene);
    mechanics_detect(scene, 0);
}

abut_status abut_scene_detect(abut_scene *scene)
{
    return run(scene, detect);
}

abut_status abut_scene_give_advice(abut_scene *scene)
{
    return abut_scene_call(scene, adviser_start, scene);
}
