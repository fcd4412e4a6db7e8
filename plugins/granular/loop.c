/* GranularLoop: its start, and one step. */
#include "joints.h"

/* An implicit step looks this many times as far ahead as the fastest centre went in the last. */
#define LOOK_AHEAD 4.0

/* Grains set the scale if there are any, and otherwise whatever moves. */
static double finest_size(const grains *dem)
{
    double finest[2] = {HUGE_VAL, HUGE_VAL};
    for (size_t m = 0; m < dem->model_count; m++) {
        const abut_model *model = dem->models[m];
        if (model->state->root->solver.home && model->typical_size > 0)
            finest[model->shape->mesh] = abut_min(finest[model->shape->mesh], model->typical_size);
    }
    return finest[0] < HUGE_VAL ? finest[0] : finest[1] < HUGE_VAL ? finest[1] : 1;
}

static void start(void *data, abut_scene *scene)
{
    grains *dem = data;
    if (!dem->solver || !dem->solver->system) {
        abut_error(dem->component, NULL,
                   "it needs a <GranularSolver/> above all other integrators; add one to the root");
        return;
    }
    const abut_component *method = abut_scene_stage(scene, ABUT_METHOD_ID);
    dem->scene = scene;
    dem->models = abut_scene_models(scene, &dem->model_count);
    dem->method = method ? method->self : ABUT_NEW(abut_method, 1);
    dem->manager = method ? abut_scene_stage(scene, ABUT_CONTACT_MANAGER_ID) : NULL;
    dem->grain_size = finest_size(dem);
    skin_start(dem);
    laws_start(dem);
    if (!bodies_start(dem) || !domain_start(dem) || !servos_check(dem) || !cement_start(dem) ||
        (abut_ranks(scene) > 1 && !decomp_start(dem)))
        return;
    neighbours_start(dem);
    speeds_start(dem);
    stepping_start(dem);
}

/* After edits the loop restarts from the states, and `keep` carries the contact history over. A scene with a domain
 * or with cement must be loaded again instead, since those depend on where all the grains began. */
static bool changed(abut_component *component, const abut_changes *changes)
{
    grains *dem = component->self;
    if (changes->phase == ABUT_PROPOSED)
        return dem->bodies && dem->manager && !dem->domain && dem->cements.count == 0;
    grains_release(dem);
    start(dem, component->scene);
    return true;
}

static contact_sums explicit_forces(step *now)
{
    const grains *dem = now->dem;
    abut_stats *stats = abut_scene_mutable_stats(dem->scene);
    const double began = abut_clock();
    now->when = dem->begun ? (timing){dem->stepping.last_step, 0.5, now->h} : (timing){.coming = now->h};
    shapes_collide(now, 0, true);
    cement_evaluate(now);
    const contact_sums balls = balls_forces(now); /* last, since it moves some */
    const double touched = abut_clock();
    if (dem->decomp)
        sums_begin(dem);
    contact_sums sums = sums_join(balls, shapes_apply(dem, now->wrenches, true));
    sums = sums_join(sums, cement_apply(now));
    if (dem->decomp)
        sums_gather(now, &sums);
    stats->narrow_seconds += touched - began;
    stats->response_seconds += abut_clock() - touched;
    abut_scene_integrate(dem->scene, now->h);
    if (dem->joints)
        joints_linearise(now);
    return sums;
}

/* Bodies of other integrators are taken at their present velocities, and move last. */
static contact_sums implicit_forces(step *now, double reach)
{
    const grains *dem = now->dem;
    const double began = abut_clock();
    now->when = (timing){now->h, .implicit = true};
    shapes_collide(now, reach, false);
    abut_scene_mutable_stats(dem->scene)->narrow_seconds += abut_clock() - began;
    memset(now->wrenches, 0, dem->slot_count * sizeof(wrench));
    solver_step(dem->solver, dem->solver->system, now->h);
    cement_evaluate(now);
    const contact_sums bonds = cement_apply(now), sums = sums_join(bonds, implicit_solve(now));
    abut_scene_integrate(dem->scene, now->h);
    return sums;
}

/* The gap within which contacts are wanted. */
static double reach_of(const grains *dem, double h)
{
    if (!dem->solver->implicit)
        return 0;
    return dem->begun && !dem->stepping.hardens ? abut_min(LOOK_AHEAD * h * dem->max_speed, dem->skin / 2)
                                                : dem->skin / 2;
}

/* The core weights the forces of each sub-step by its length. The leapfrog's kick spans half of this sub-step and half
 * of the last, so where those differ, the reported forces are scaled to give the impulse that the bodies got. */
static void report_contacts(const step *now, abut_contact *contacts)
{
    const grains *dem = now->dem;
    const abut_contact *end = cement_report(dem, shapes_report(dem, balls_report(dem, contacts)));
    if (dem->solver->implicit || dem->stepping.taken == 0)
        return;
    const double scale = (dem->stepping.last_step + now->h) / (2 * now->h);
    for (abut_contact *contact = contacts; contact < end; contact++)
        contact->force = abut_scale(scale, contact->force);
}

static void take_step(void *data, abut_scene *scene, double h)
{
    grains *dem = data;
    if (abut_scene_status(scene) != ABUT_OK) /* choosing the step has failed */
        return;
    abut_stats *stats = abut_scene_mutable_stats(scene);
    bodies_read(dem);
    if (dem->joints)
        joints_check_lists(dem);
    const double began = abut_clock(), reach = reach_of(dem, h);
    neighbours_update(dem, reach);
    stats->broad_seconds += abut_clock() - began;

    step now = {dem, h, .reports = abut_scene_wanted(scene) & ABUT_WANT_CONTACTS,
                .wrenches = ABUT_SCRATCH(wrench, dem->slot_count)};
    motion_begin(&now);
    servos_clear(dem);
    const contact_sums sums = dem->solver->implicit ? implicit_forces(&now, reach) : explicit_forces(&now);
    if (dem->joints)
        joints_add_forces(&now);
    overlap_check(dem, &sums);
    abut_contact *contacts = abut_scene_make_contacts(scene, now.reports ? sums.contacts : 0);
    if (now.reports)
        report_contacts(&now, contacts);
    servos_drive(&now);
    motion_advance(&now, domain_needs_virial(dem->domain) ? domain_barostat(dem, sums.virial, h) : 0);
    if (dem->joints)
        joints_publish(dem);
    kinematic_advance(dem, h);
    dem->begun = true;
    stepping_note(dem, h, sums.strain);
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
           abut_error(unused.at[0], NULL,
                      "GranularLoop cannot enforce it; use a SphericalJoint, a FixedJoint or a spring");
}

static const abut_attribute loop_attributes[] = {
    ABUT_INCLUDE(abut_cfl_attributes, grains, cfl),
    {"skin", ABUT_FIELD(grains, given_skin), "0", "m",
     "Neighbours are listed up to this gap; 0 for one that follows the flow", .flags = ABUT_NOT_NEGATIVE},
    {"stableStep", ABUT_FIELD(grains, stable_step), NULL, "s", "The longest explicit step that it expects to be stable",
     .flags = ABUT_RESULT},
    {0},
};

const abut_component_type loop_type = {
    .name = "GranularLoop",
    .help = "The discrete element method: forces between listed neighbours, at small steps",
    .interface_id = ABUT_LOOP_ID,
    .functions = &(const abut_loop){sizeof(abut_loop), lacks, take_step, start, stepping_longest,
                                    .chooses_stiffness = true, .list_held = held_list},
    .self_size = sizeof(grains),
    .attributes = loop_attributes,
    .init = loop_init,
    .keep = checkpoint_keep,
    .changed = changed,
    .flags = ABUT_TEAMWORK,
};

ABUT_PLUGIN("granular", ABUT_COMPONENTS(&loop_type, &solver_type, &domain_type, &servo_type, &cement_type));
