/* Schedules observers, and calls those that are due. */
#include "host/host.h"
#include "host/probes.h"

/* A step that ends less than this fraction of dt before a time counts as having reached it. */
#define EARLY 1e-3

const abut_attribute abut_schedule_attributes[] = {
    {"period", ABUT_FIELD(abut_schedule, period), "0.01", "s", "The time between two looks; 0 for every step",
     .flags = ABUT_NOT_NEGATIVE},
    {0},
};

static void schedule_next(const abut_scene *scene, abut_schedule *schedule)
{
    const double now = scene->time + EARLY * scene->dt;
    schedule->next = schedule->period > scene->dt ? schedule->period * (floor(now / schedule->period) + 1) : now;
}

static bool has_reached(const abut_scene *scene, double due, double time)
{
    return time + EARLY * scene->dt >= due;
}

static bool is_due(const abut_scene *scene, const abut_component *observer, double time)
{
    const abut_schedule *schedule = observer->self;
    return has_reached(scene, schedule->sooner != 0 ? abut_min(schedule->next, schedule->sooner) : schedule->next,
                       time);
}

static const abut_observer *functions_of(const abut_component *observer)
{
    return observer->type->functions;
}

void observers_start(abut_scene *scene)
{
    scene->host->observers = abut_find_all(scene, ABUT_OBSERVER_ID " " ABUT_PROBE_ID);
    for (size_t k = 0; k < scene->host->observers.count; k++) {
        const abut_component *observer = scene->host->observers.at[k];
        const size_t mark = abut_scratch_mark();
        const activity before = activity_begin(observer);
        if (probe_of(observer))
            probe_start(observer);
        else if (functions_of(observer)->start)
            functions_of(observer)->start(observer->self);
        activity_end(scene, before);
        abut_scratch_release(mark);
        schedule_next(scene, observer->self);
    }
}

uint32_t observers_want(const abut_scene *scene)
{
    const double time = scene->time + scene->dt;
    uint32_t wanted = 0;
    for (size_t k = 0; k < scene->host->observers.count; k++) {
        const abut_component *observer = scene->host->observers.at[k];
        const abut_probe *probe = probe_of(observer);
        if (is_due(scene, observer, time))
            wanted |= ABUT_WANT_STATES | (probe ? probe->wants : functions_of(observer)->wants);
        else if (probe ? has_reached(scene, probe->watch_by, time)
                       : scene->wanted & ABUT_WANT_CONCLUSION && functions_of(observer)->end)
            wanted |= ABUT_WANT_STATES;
    }
    return wanted;
}

void observers_watch(const abut_scene *scene, bool moved)
{
    for (size_t k = 0; k < scene->host->observers.count; k++) {
        const abut_component *observer = scene->host->observers.at[k];
        if (probe_of(observer))
            probe_watch(observer->self, moved);
        else if (functions_of(observer)->watch)
            functions_of(observer)->watch(observer->self, moved);
    }
}

static void run_observer(abut_scene *scene, const abut_component *observer)
{
    abut_probe *probe = probe_of(observer);
    const bool due = is_due(scene, observer, scene->time);
    if (probe) {
        if (due || has_reached(scene, probe->watch_by, scene->time))
            probe_watch(probe, false);
        probe_step(probe, due);
    } else if (due) {
        observers_watch(scene, false);
        if (functions_of(observer)->look(observer->self)) {
            rest_wake_all(scene->pipeline);
            mechanics_follow(scene->mechanics);
            observers_watch(scene, true);
        }
    }
    if (due)
        schedule_next(scene, observer->self);
}

/* Probes come first, before other observers can move the points that the step's contacts belong to. */
void observers_run(abut_scene *scene)
{
    for (uint32_t pass = 0; pass < 2; pass++)
        for (size_t k = 0; k < scene->host->observers.count && scene->status == ABUT_OK; k++) {
            const size_t mark = abut_scratch_mark();
            if ((probe_of(scene->host->observers.at[k]) != NULL) == (pass == 0))
                run_observer(scene, scene->host->observers.at[k]);
            abut_scratch_release(mark);
        }
}

static void end_observers(void *data)
{
    const abut_scene *scene = data;
    for (size_t k = 0; k < scene->host->observers.count; k++) {
        const abut_component *observer = scene->host->observers.at[k];
        if (!probe_of(observer) && functions_of(observer)->end)
            functions_of(observer)->end(observer->self);
    }
}

abut_status abut_scene_conclude(abut_scene *scene, bool complete)
{
    abut_status status = ABUT_OK;
    for (size_t k = 0; k < scene->host->observers.count; k++) {
        abut_probe *probe = probe_of(scene->host->observers.at[k]);
        if (probe && probe_close(probe, complete) != ABUT_OK)
            status = ABUT_ERR_OUTPUT;
    }
    if (complete && scene->status == ABUT_OK && abut_scene_call(scene, end_observers, scene) != ABUT_OK)
        status = ABUT_ERR_OUTPUT;
    if ((!complete || status != ABUT_OK) && scene->status == ABUT_OK)
        scene->status = ABUT_ERR_RUN; /* for the components that close their own files */
    return status;
}
