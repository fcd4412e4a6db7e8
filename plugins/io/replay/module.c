/* HtmlReplay: a run as one page that needs nothing else. */
#include "replay.h"

/* The boxes of models that do not move are stored once. */
enum { STATIC_BOXES = 50000 };

static abut_status send_packet(replay *self, const char *kind)
{
    packet_send(&self->packet, kind, abut_output_stream(self->output));
    return abut_output_check(self->output);
}

static abut_status open_replay(void *data, const abut_scene *scene, const char *path, uint64_t frames)
{
    replay *self = data;
    const abut_context *context = abut_scene_context(scene);
    const abut_status status = abut_output_resume(
        context, path, (abut_bookmark){.resumed = abut_scene_stats(scene)->steps > 0}, &self->output);
    if (status != ABUT_OK)
        return status;
    if (!page_write(context, abut_output_stream(self->output)))
        return ABUT_ERR_OUTPUT;

    size_t model_count = 0;
    abut_scene_models(scene, &model_count);
    self->scene = scene;
    self->drawables = abut_scene_drawables(scene);
    self->trees = ABUT_NEW(abut_tree, model_count);
    self->sample_every = 1;
    tracks_plan(self, frames);
    int64_t **const frames_kept[] = {&self->values, &self->first, &self->last, &self->before_last};
    for (size_t k = 0; k < ABUT_COUNT(frames_kept); k++)
        *frames_kept[k] = ABUT_NEW(int64_t, CHANNELS * self->pose_count);
    series_take(self, false);
    readings_start(self);
    put_scene(self);
    put_hierarchies(self, false, STATIC_BOXES);
    return send_packet(self, "scene");
}

/* Writes the pending frame. After a failure the step's results are unreliable, and are left out. */
static abut_status send_frame(replay *self)
{
    if (!self->pending)
        return ABUT_OK;
    const bool ok = abut_scene_status(self->scene) == ABUT_OK;
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(self->scene, &count);
    if (ok)
        poses_take_step(self);
    put_count(&self->packet, self->pending_step);
    put_real(&self->packet, self->pending_time);
    put_poses(self);
    put_contacts(self, contacts, ok ? count : 0);
    put_hierarchies(self, true, ok ? self->budget : 0);
    self->pending = false;
    self->frames_written++;
    return send_packet(self, "frame");
}

static abut_status take_state(void *data)
{
    replay *self = data;
    const abut_status status = send_frame(self);
    poses_take_state(self);
    series_take(self, false);
    self->pending = true;
    self->pending_step = abut_scene_stats(self->scene)->steps;
    self->pending_time = abut_scene_time(self->scene);
    return status;
}

static abut_status take_step(void *data, bool due)
{
    (void)due;
    replay *self = data;
    if (!self->lags)
        series_take(self, false);
    readings_take(self);
    return send_frame(self);
}

static abut_status close_replay(void *data, bool complete)
{
    replay *self = data;
    if (self->sample_every > 0 && abut_scene_status(self->scene) != ABUT_ERR_MEMORY) {
        send_frame(self);
        if (abut_scene_status(self->scene) == ABUT_OK)
            series_take(self, true);
        put_count(&self->packet, complete);
        put_series(self);
        put_readings(self);
        send_packet(self, "series");
    }
    return abut_output_close(self->output, complete);
}

static const abut_attribute attributes[] = {
    {"flat", ABUT_FIELD(replay, flat), "0", NULL,
     "Look straight at the plane z = 0, with no perspective, as for a planar scene"},
    {0},
};

static const abut_component_type replay_type = {
    .name = "HtmlReplay",
    .help = "Records a run as one self-contained page for a browser; --html uses it",
    .interface_id = ABUT_RECORDER_ID,
    .functions = &(const abut_recorder){sizeof(abut_recorder), open_replay, take_state, take_step, close_replay},
    .self_size = sizeof(replay),
    .attributes = attributes,
};

ABUT_PLUGIN("replay", ABUT_COMPONENTS(&replay_type));
