/* One step, and what a host may read between steps. */
#include "scene/scene.h"

#include <abut/bulk.h>
#include <abut/dynamics.h>

/* A limit that `cfl` sets is the user's wish, and is cut short sooner than one that a loop needs to stay stable. */
enum { MOST_PARTS_OF_A_STEP = 100000, MOST_NEEDED_PARTS = 10000000 };

void scene_settle(abut_scene *scene)
{
    if (mechanics_settle(scene))
        return;
    scene->status = scene->stats.steps > 0 ? ABUT_ERR_RUN : ABUT_ERR_INPUT;
}

static void keep_apart(abut_scene *scene)
{
    const abut_component *guard = scene->pipeline.guard;
    const double start = abut_clock();
    const size_t impacts = ((const abut_guard *)guard->type->functions)->enforce(guard->self, scene->dt);
    if (impacts > 0)
        mechanics_follow(&scene->mechanics);
    const double seconds = abut_clock() - start;
    scene->stats.impacts += impacts;
    scene->stats.narrow_seconds += seconds;
    scene->stats.collision_seconds += seconds;
}

/* By scene->dt. */
static void advance(abut_scene *scene, bool first)
{
    const abut_loop *loop = scene->loop->type->functions;
    const abut_component *guard = scene->pipeline.guard;
    if (guard)
        ((const abut_guard *)guard->type->functions)->begin(guard->self);
    mechanics_begin_step(scene);
    host_push(scene);
    loop->step(scene->loop->self, scene, scene->dt);
    respond_remember(&scene->pipeline);
    redetection_conclude(&scene->pipeline);
    scene->stats.steps += first;
    scene->stats.substeps++;
    scene->stats.groups = scene->mechanics.groups.count;
    if (scene->adviser.reports)
        convergence_look(scene);
    /* SOFA imposes constraints at the time when the step began. */
    scene->time += scene->mechanics.on_time ? scene->dt : 0;
    scene_settle(scene);
    scene->time += scene->mechanics.on_time ? 0 : scene->dt;
    if (guard && scene->status == ABUT_OK)
        keep_apart(scene);
}

/* What is left of the step is split evenly, anew after each part. */
static void advance_in_parts(abut_scene *scene)
{
    const abut_loop *loop = scene->loop->type->functions;
    const double whole = scene->whole_dt = scene->dt, end = scene->time + whole;
    const uint32_t wanted = scene->wanted;
    const double *cfl = abut_field(scene->loop, "cfl", ABUT_REAL);
    const int most_parts = cfl && *cfl == 0 ? MOST_NEEDED_PARTS : MOST_PARTS_OF_A_STEP;
    double left = whole;
    for (bool first = true; left > 0 && scene->status == ABUT_OK; first = false) {
        const size_t mark = abut_scratch_mark();
        const double longest = loop->longest_step ? loop->longest_step(scene->loop->self, scene) : HUGE_VAL;
        if (longest * most_parts < whole && most_parts == MOST_NEEDED_PARTS) {
            abut_error(scene->loop, NULL, "a stable step would need over %d sub-steps; lower dt, or the stiffness",
                       most_parts);
            break;
        }
        if (longest * most_parts < whole)
            abut_warn(scene->loop, "cfl",
                      "the limit asks for over %d sub-steps in a step, and gets that many; raise cfl, or lower dt",
                      most_parts);
        const double parts = floor(left / abut_max(longest, whole / most_parts)) + 1;
        scene->dt = left / parts;
        left = parts > 1 ? left - scene->dt : 0;
        scene->wanted = wanted | (longest < HUGE_VAL || scene->pipeline.guard ? ABUT_WANT_STATES : 0U);
        advance(scene, first);
        if (left > 0) {
            impulses_add(scene, scene->pipeline.contacts.at, scene->pipeline.contacts.count);
            abut_scratch_release(mark);
        }
    }
    impulses_conclude(scene);
    events_gather(scene);
    scene->dt = whole;
    scene->time = end;
}

static void step(void *data)
{
    abut_scene *scene = data;
    abut_stats *stats = &scene->stats;
    const double start = abut_clock(), waited = scene->team ? scene->team->waited : 0;
    host_settle(scene);
    queries_forget(&scene->queries);
    scene->wanted |= observers_want(scene) | (scene->host.watches ? ABUT_WANT_CONTACTS : 0U);
    impulses_forget(&scene->pipeline.impulses);
    advance_in_parts(scene);
    scene->host.pushes.count = 0;
    events_tell(&scene->host);
    scene->lagging = false;
    for (size_t s = 0; s < scene->mechanics.roots.count && !(scene->wanted & ABUT_WANT_STATES); s++)
        scene->lagging |= scene->mechanics.roots.at[s]->lagging;
    observers_look(scene);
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

abut_status abut_scene_step_for(abut_scene *scene, uint32_t wanted)
{
    scene->wanted = wanted;
    return run(scene, step);
}

abut_status abut_scene_step(abut_scene *scene)
{
    return abut_scene_step_for(scene, ABUT_WANT_STATES | ABUT_WANT_CONTACTS);
}

uint32_t abut_scene_wanted(const abut_scene *scene)
{
    return scene->wanted;
}

abut_stats *abut_scene_ledger(abut_scene *scene)
{
    return &scene->stats;
}

bool abut_scene_suggest_dt(abut_scene *scene, double dt)
{
    scene->dt = scene->dt_chosen ? scene->dt : dt;
    return !scene->dt_chosen;
}

static void detect(void *data)
{
    abut_scene *scene = data;
    host_settle(scene);
    impulses_forget(&scene->pipeline.impulses);
    pipeline_detect(scene, 0);
}

abut_status abut_scene_detect(abut_scene *scene)
{
    return run(scene, detect);
}

abut_status abut_scene_status(const abut_scene *scene)
{
    return scene->status;
}

const abut_stats *abut_scene_stats(const abut_scene *scene)
{
    return &scene->stats;
}

const abut_context *abut_scene_context(const abut_scene *scene)
{
    return scene->context;
}

const abut_node *abut_scene_root(const abut_scene *scene)
{
    return &scene->root->node;
}

double abut_scene_time(const abut_scene *scene)
{
    return scene->time;
}

double abut_scene_dt(const abut_scene *scene)
{
    return scene->dt;
}

const abut_component *abut_scene_stage(const abut_scene *scene, const char *interface_id)
{
    const pipeline *stages = &scene->pipeline;
    const abut_component *const all[] = {scene->loop,    stages->component, stages->broad,   stages->narrow,
                                         stages->method, stages->manager,   stages->grouper, stages->guard};
    for (size_t i = 0; i < ABUT_COUNT(all); i++)
        if (all[i] && abut_implements(all[i], interface_id))
            return all[i];
    return NULL;
}
