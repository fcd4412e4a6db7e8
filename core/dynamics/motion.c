/* Runs the integrators over the groups, prepares the states before a step, and checks them after it. */
#include "dynamics/mechanics.h"

/* In slots and blocks: a few microseconds' worth. */
enum { TASK_WORK = 2048, INTEGRATION_WORK = 64 };

typedef struct integration {
    abut_system *const *groups;
    double h;
    bool keep_positions;
} integration;

static void follow(void *data, size_t begin, size_t end)
{
    abut_state *const *mapped = data;
    for (size_t i = begin; i < end; i++)
        abut_state_update_mapped(mapped[i]);
}

/* The integrator's list of the states that are not at rest, if all others are. */
static const abut_activity *activity_of(const mechanics *all)
{
    const abut_system *only = all->systems.count == 1 ? all->systems.at[0] : NULL;
    return only && only->roots.count == all->moving.count ? only->activity : NULL;
}

void mechanics_follow(const mechanics *all)
{
    const abut_activity *awake = activity_of(all);
    const abut_states *mapped = awake ? &awake->mapped : &all->following;
    const size_t work = awake ? awake->work : all->following_work;
    abut_parallel_for(mapped->count, abut_grain(mapped->count, work, TASK_WORK), follow, mapped->at);
}

void mechanics_follow_all(const mechanics *all)
{
    for (size_t i = 0; i < all->states.count; i++)
        if (abut_is_mapped(all->states.at[i]))
            abut_state_update_mapped(all->states.at[i]);
}

void state_gather_projections(abut_state *state)
{
    for (size_t k = 0; k < state->solver.projections.count; k++)
        state->solver.projection_of[state->solver.projections.at[k].slot] = ABUT_NONE;
    state->solver.projections.count = 0;
    for (uint32_t slot = 0; state->absent && !state->solver.mirrored && slot < abut_slots(state); slot++)
        if (state->absent[slot % state->count])
            abut_state_add_projection(state, slot, abut_mat_uniform(0));
    if (state->solver.confined)
        planar_project(state);
    for (size_t k = 0; k < state->solver.constraints.count; k++) {
        const abut_constraint *constraint = state->solver.constraints.at[k]->type->functions;
        if (constraint->project)
            constraint->project(state->solver.constraints.at[k]->self);
    }
    if (state->solver.moment)
        pivots_free_spins(state);
}

void mechanics_begin_step(abut_scene *scene)
{
    const mechanics *all = scene->mechanics;
    for (size_t i = 0; i < all->listeners.count; i++) {
        const abut_listener *listener = all->listeners.at[i]->type->functions;
        if (listener->begin_step(all->listeners.at[i]->self))
            mechanics_follow(all);
    }
    mappings_update(all);
    for (size_t i = 0; i < all->preparing_forces.count; i++)
        ((const abut_force *)all->preparing_forces.at[i]->type->functions)
            ->begin_step(all->preparing_forces.at[i]->self);
    for (size_t i = 0; i < all->systems.count; i++) {
        all->systems.at[i]->penalties.count = all->systems.at[i]->springs.count = 0;
        all->systems.at[i]->fresh = scene->stats.steps == scene->first_step;
    }
    const abut_activity *awake = activity_of(all);
    const abut_states *roots = awake ? &awake->roots : &all->moving, *mapped = awake ? &awake->mapped : &all->following;
    for (size_t i = 0; i < roots->count; i++)
        state_gather_projections(roots->at[i]);
    for (size_t i = 0; i < mapped->count && all->on_time; i++) { /* paths have set this step's velocities */
        abut_state *state = mapped->at[i];
        if (state->mapping.wants_velocity && state->root->solver.constraints.count > 0)
            abut_state_update_mapped(state);
    }
}

static void integrate_group(const integration *job, abut_system *group)
{
    const size_t mark = abut_scratch_mark();
    const abut_integrator *integrator = group->integrator->type->functions;
    const abut_poses start = job->keep_positions ? abut_system_save(group) : (abut_poses){0};
    integrator->step(group->integrator->self, group, job->h);
    if (job->keep_positions) {
        for (size_t i = 0; i < group->roots.count; i++) {
            abut_state_impose(group->roots.at[i]);
            abut_state_predict(group->roots.at[i], 0);
        }
        abut_system_restore(group, start);
        for (size_t i = 0; i < group->mapped.count && group->disturbed; i++)
            abut_state_update_mapped(group->mapped.at[i]);
    }
    group->disturbed = false;
    abut_scratch_release(mark);
}

static void integrate_groups(void *data, size_t begin, size_t end)
{
    const integration *job = data;
    for (size_t i = begin; i < end; i++)
        integrate_group(job, job->groups[i]);
}

/* A group that would keep one worker busy while the others wait runs alone, and parallelises its own loops. */
static void integrate(abut_scene *scene, double h, bool keep_positions)
{
    const system_list *groups = &scene->mechanics->groups;
    springs_place(scene, true);
    size_t total = 0, small_count = 0, small_slots = 0;
    for (size_t i = 0; i < groups->count; i++)
        total += groups->at[i]->slots;

    abut_system **small = ABUT_SCRATCH(abut_system *, groups->count);
    integration job = {small, h, keep_positions};
    for (size_t i = 0; i < groups->count; i++) {
        abut_system *group = groups->at[i];
        if ((group->slots > group->grain || group->roots.count > 1) && group->slots * abut_workers() > total) {
            integrate_group(&job, group);
        } else {
            small[small_count++] = group;
            small_slots += group->slots;
        }
    }
    abut_parallel_for(small_count, abut_grain(small_count, small_slots, INTEGRATION_WORK), integrate_groups, &job);
}

void abut_scene_integrate(abut_scene *scene, double h)
{
    integrate(scene, h, false);
}

void abut_scene_move_freely(abut_scene *scene, double h)
{
    integrate(scene, h, true);
}

/* The first point whose position or velocity is out of bounds, or ABUT_NONE. Written so that NaN fails. */
static uint32_t first_diverged(const abut_state *state)
{
    const double limit = 4 * ABUT_MAX_LENGTH * ABUT_MAX_LENGTH;
    for (uint32_t i = 0; i < state->count; i++) {
        const double spin = state->rigid ? abut_square(state->v[state->count + i]) : 0;
        if (!(abut_square(state->x[i]) + abut_square(state->v[i]) + spin <= limit))
            return i;
    }
    return ABUT_NONE;
}

/* Imposes the roots' constraints, and returns how many roots have diverged. */
static double settle_roots(void *data, size_t begin, size_t end)
{
    abut_state *const *roots = data;
    double diverged = 0;
    for (size_t i = begin; i < end; i++) {
        if (roots[i]->solver.lagging || roots[i]->still)
            continue;
        abut_state_impose(roots[i]);
        const abut_activity *awake = roots[i]->solver.home ? roots[i]->solver.home->activity : NULL;
        const bool checked = awake && awake->bounded && roots[i]->solver.constraints.count == 0;
        diverged += !checked && first_diverged(roots[i]) != ABUT_NONE;
    }
    return diverged;
}

bool roots_settle(const abut_states *states)
{
    bool bounded = true;
    for (size_t i = 0; i < states->count; i++)
        bounded &= abut_is_mapped(states->at[i]) || settle_roots(states->at, i, i + 1) == 0;
    return bounded;
}

static void report_diverged(const abut_scene *scene, const abut_state *state)
{
    const uint32_t point = first_diverged(state);
    if (point != ABUT_NONE && scene->stats.steps == 0)
        abut_error(state->component, NULL, "point %u lies or moves beyond %g; use smaller values or other units",
                   abut_state_global_index(state, point), ABUT_MAX_LENGTH);
    else if (point != ABUT_NONE)
        abut_error(state->component, NULL, "the run diverged in step %llu, at point %u of %s; use a smaller dt%s",
                   (unsigned long long)scene->stats.steps, abut_state_global_index(state, point),
                   abut_node_path(state->component->node),
                   scene->mechanics->solves_contacts ? " or lower stiffnesses"
                                                     : ", lower stiffnesses or an implicit integrator");
}

static void clear_loads(const abut_states *states)
{
    for (size_t i = 0; i < states->count; i++) {
        abut_state *state = states->at[i];
        if (state->loaded)
            memset(state->load, 0, abut_slots(state) * sizeof *state->load);
        state->loaded = false;
    }
}

void scene_settle(abut_scene *scene)
{
    const mechanics *all = scene->mechanics;
    const abut_activity *awake = activity_of(all);
    const abut_states *roots = scene->stats.steps == 0 ? &all->roots : awake ? &awake->roots : &all->moving;
    const size_t work = awake ? awake->work : all->moving_work;
    if (abut_parallel_sum(roots->count, abut_grain(roots->count, work, TASK_WORK), settle_roots, roots->at) > 0) {
        for (size_t i = 0; i < roots->count && scene->status == ABUT_OK; i++)
            report_diverged(scene, roots->at[i]);
        scene->status = scene->stats.steps > 0 ? ABUT_ERR_RUN : ABUT_ERR_INPUT;
        return;
    }
    mechanics_follow(all);
    if (scene->stats.steps == 0)
        return;
    if (awake && all->interactions.count == 0) {
        clear_loads(&awake->roots);
        clear_loads(&awake->mapped);
        clear_loads(&all->outside);
    } else {
        clear_loads(&all->states);
    }
}
