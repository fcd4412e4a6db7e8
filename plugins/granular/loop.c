/* GranularLoop: its start, and one step. */
#include "grains.h"

#include <string.h>

/* As a part of the finest grain's size, for scenes that give no skin. */
#define USUAL_SKIN 0.125
/* An implicit step looks this many times as far ahead as the fastest centre went in the last. */
#define FORESIGHT 4.0

/* Grains set the scale if there are any, and otherwise whatever moves. */
static double finest_size(const grains *all)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    double finest[2] = {HUGE_VAL, HUGE_VAL};
    for (size_t m = 0; m < count; m++)
        if (models[m]->state->root->solver.home && models[m]->typical_size > 0)
            finest[models[m]->shape->mesh] = abut_min(finest[models[m]->shape->mesh], models[m]->typical_size);
    return finest[0] < HUGE_VAL ? finest[0] : finest[1] < HUGE_VAL ? finest[1] : 1;
}

static void start(void *data, abut_scene *scene)
{
    grains *all = data;
    if (!all->solver || !all->solver->system) {
        abut_error(all->component, NULL,
                   "it needs a <GranularSolver/> above all other integrators; add one to the root");
        return;
    }
    const abut_component *method = abut_scene_stage(scene, ABUT_METHOD_ID);
    all->scene = scene;
    all->method = method ? method->self : ABUT_NEW(abut_method, 1);
    all->manager = method ? abut_scene_stage(scene, ABUT_CONTACT_MANAGER_ID) : NULL;
    all->grain_size = finest_size(all);
    all->skin = all->given_skin > 0 ? all->given_skin : USUAL_SKIN * all->grain_size;
    sizes_start(all);
    if (!bodies_enrol(all) || (abut_ranks(scene) > 1 && !spread_start(all)) || !domain_start(all))
        return;
    neighbours_start(all);
    speeds_start(all);
    stepping_start(all);
}

/* After edits the loop starts again from the states, as it does for new neighbour lists. Its `keep` carries the
 * contacts' history. A domain's limits depend on all the grains, and are checked by loading. */
static bool changed(abut_component *component, const abut_changes *changes)
{
    grains *all = component->self;
    if (changes->phase == ABUT_PROPOSED)
        return all->bodies && all->manager && !all->domain;
    grains_release(all, changes->old_model_count);
    start(all, component->scene);
    return true;
}

static tally press_explicitly(step *now)
{
    const grains *all = now->all;
    abut_stats *stats = abut_scene_mutable_stats(all->scene);
    const double began = abut_clock();
    const double elapsed = all->stepping.last_step;
    now->when = all->begun ? (tempo){elapsed, 1 / elapsed, 0.5} : AT_ONCE;
    now->when.coming = now->h;
    const tally balls = balls_press(now);
    shapes_touch(now, 0, true);
    const double touched = abut_clock();
    if (all->spread)
        sums_begin(all);
    tally sums = tally_join(balls, shapes_apply(all, now->wrenches, true));
    if (all->spread)
        sums_gather(now, &sums);
    stats->narrow_seconds += touched - began;
    stats->response_seconds += abut_clock() - touched;
    abut_scene_integrate(all->scene, now->h);
    motion_add_loads(now);
    return sums;
}

/* Bodies of other integrators are taken at their present velocities, and move last. */
static tally press_implicitly(step *now, double reach)
{
    const grains *all = now->all;
    const double began = abut_clock();
    now->when = (tempo){now->h, 1 / now->h, 0};
    shapes_touch(now, reach, false);
    abut_scene_mutable_stats(all->scene)->narrow_seconds += abut_clock() - began;
    memset(now->wrenches, 0, all->count * sizeof(wrench));
    solver_step(all->solver, all->solver->system, now->h);
    motion_add_loads(now);
    const tally sums = implicit_solve(now);
    abut_scene_integrate(all->scene, now->h);
    return sums;
}

/* The gap within which contacts are wanted. */
static double reach_of(const grains *all, double h)
{
    if (!all->solver->implicit)
        return 0;
    return all->begun && !all->stepping.hardens ? abut_min(FORESIGHT * h * all->pace, all->skin / 2) : all->skin / 2;
}

/* The core weighs the forces of each part of a step by its length. The leapfrog's kick spans half of this part and half
 * of the last, so where those differ, the reported forces are scaled to give the impulse that the bodies got. */
static void report_contacts(const step *now, abut_contact *contacts)
{
    const grains *all = now->all;
    const abut_contact *end = shapes_report(all, balls_report(all, contacts));
    if (all->solver->implicit || all->stepping.taken == 0)
        return;
    const double scale = (all->stepping.last_step + now->h) / (2 * now->h);
    for (abut_contact *own = contacts; own < end; own++)
        own->force = abut_scale(scale, own->force);
}

static void take_step(void *data, abut_scene *scene, double h)
{
    grains *all = data;
    if (abut_scene_status(scene) != ABUT_OK) /* the step has been found to be beyond holding */
        return;
    abut_stats *stats = abut_scene_mutable_stats(scene);
    bodies_read(all);
    const double began = abut_clock(), reach = reach_of(all, h);
    neighbours_update(all, reach);
    stats->broad_seconds += abut_clock() - began;

    step now = {all, h, .reports = abut_scene_wanted(scene) & ABUT_WANT_CONTACTS,
                .wrenches = ABUT_SCRATCH(wrench, all->count + 1)};
    now.wrenches[all->count] = (wrench){0};
    const tally sums = all->solver->implicit ? press_implicitly(&now, reach) : press_explicitly(&now);
    sinking_check(all, &sums);
    abut_contact *contacts = abut_scene_make_contacts(scene, now.reports ? sums.contacts : 0);
    if (now.reports)
        report_contacts(&now, contacts);
    motion_advance(&now, domain_weighs(all->domain) ? domain_squeeze(all, sums.virial, h) : 0);
    tools_advance(all, h);
    all->begun = true;
    stepping_note(all, h);
    stats->collision_seconds = stats->broad_seconds + stats->narrow_seconds + stats->response_seconds;
    stats->contacts = (size_t)((double)sums.contacts - sums.foreign);
    stats->max_contacts = stats->contacts > stats->max_contacts ? stats->contacts : stats->max_contacts;
}

static const char *lacks(const void *self, abut_response_kind kind)
{
    (void)self;
    return kind == ABUT_BY_FORCE ? NULL
                                 : "use a contact law, such as response=\"LinearViscoelastic\" or \"HertzMindlin\"";
}

static bool loop_init(abut_component *component)
{
    ((grains *)component->self)->component = component;
    const abut_components unused = abut_find_all(component->scene, ABUT_JOINT_ID);
    return unused.count == 0 ||
           abut_error(unused.at[0], NULL, "GranularLoop has no joints; use a spring, or a constraint on the state");
}

static const abut_attribute loop_attributes[] = {
    ABUT_INCLUDE(abut_cfl_attributes, grains, cfl),
    {"skin", ABUT_FIELD(grains, given_skin), "0", "m",
     "Neighbours are listed up to this gap; 0 for an eighth of the finest grains' size", .flags = ABUT_NOT_NEGATIVE},
    {"stableStep", ABUT_FIELD(grains, stable_step), NULL, "s", "The longest explicit step that it expects to be stable",
     .flags = ABUT_RESULT},
    {0},
};

const abut_component_type loop_type = {
    .name = "GranularLoop",
    .help = "The discrete element method: forces between listed neighbours, at small steps",
    .interface_id = ABUT_LOOP_ID,
    .functions = &(const abut_loop){sizeof(abut_loop), lacks, take_step, start, stepping_longest},
    .self_size = sizeof(grains),
    .attributes = loop_attributes,
    .init = loop_init,
    .keep = checkpoint_keep,
    .changed = changed,
    .flags = ABUT_TEAMWORK,
};

ABUT_PLUGIN("granular",
            ABUT_COMPONENTS(&loop_type, &solver_type, &domain_type, &linear_law_type, &hertz_law_type, &material_type));
