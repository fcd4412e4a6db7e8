/* Collision response: turns contacts into constraints (abut_bond), collision groups and penalty forces. */
#include "dynamics/mechanics.h"
#include "dynamics/system/forces.h"
#include "world/mapped.h"

enum { TASK_BONDS = 256 };

/* A correction that uses the system's own matrix needs the system to stay as it is. */
static bool can_join(const abut_system *system)
{
    const abut_component *correction = system->slots > 0 ? system->roots.at[0]->solver.correction : NULL;
    return system->slots > 0 && !(correction && !((const abut_correction *)correction->type->functions)->compliance);
}

static void make_groups(abut_scene *scene)
{
    const pipeline *stages = scene->pipeline;
    const system_list *systems = &scene->mechanics->systems;
    abut_overlap *links = ABUT_SCRATCH(abut_overlap, stages->touches.count);
    size_t link_count = 0;
    for (size_t t = 0; t < stages->touches.count; t++) {
        const abut_touch *touch = &stages->touches.at[t];
        const abut_system *a = touch->a->home, *b = touch->b->home;
        if (touch->a->simulated && touch->b->simulated && a && b && a != b && can_join(a) && can_join(b) &&
            abut_response_of(touch)->kind != ABUT_BY_NOBODY)
            links[link_count++] = (abut_overlap){a->index, b->index};
    }
    abut_group *groups = ABUT_SCRATCH(abut_group, systems->count);
    for (uint32_t s = 0; s < systems->count; s++)
        groups[s] = (abut_group){s, systems->at[s]->integrator, systems->at[s]->linear_solver};
    const abut_group_manager *manager = stages->grouper->type->functions;
    manager->group(stages->grouper->self, groups, systems->count, links, link_count);
    mechanics_regroup(scene->mechanics, groups);
}

abut_system *respond_host(const pipeline *stages, const abut_touch *touch)
{
    abut_system *a = mechanics_group_of(touch->a->home), *b = mechanics_group_of(touch->b->home);
    if (!touch->a->simulated || !touch->b->simulated)
        return touch->a->simulated ? a : b;
    return stages->grouper && a && a == b ? a : mechanics_group_of(mechanics_home(stages->component->node));
}

static bool is_moved_by(const abut_anchor *anchor, const abut_system *group)
{
    return anchor->state->root->solver.system == group && anchor->state->root->solver.dynamic &&
           !anchor->state->mapping.one_way;
}

/* Another group may be moving one side concurrently, so that side's position and velocity are captured now. */
static void add_penalty(abut_system *host, abut_bond *bond)
{
    abut_penalty penalty = {bond, is_moved_by(&bond->a, host), is_moved_by(&bond->b, host), .distance = bond->distance,
                            .outside_velocity = abut_contact_slip(bond->contact)};
    for (uint32_t side = 0; side < 2; side++) {
        const abut_anchor *anchor = side ? &bond->b : &bond->a;
        const abut_vec3 outwards = abut_scale(side ? 1 : -1, bond->contact->normal);
        if (side ? penalty.moves_b : penalty.moves_a)
            continue;
        penalty.distance -= abut_dot(abut_anchor_position(anchor), outwards);
        penalty.outside_velocity = abut_madd(penalty.outside_velocity, side ? 1 : -1, abut_anchor_velocity(anchor));
        penalty.outside_spin = abut_madd(penalty.outside_spin, side ? 1 : -1, anchor_spin(anchor));
    }
    ABUT_PUSH(host->penalties, penalty);
}

/* The force of a contact that is outside every integrator, and its targets when they are plain particles. The struct is
 * kept small, since one worker sums them all. */
typedef struct load {
    abut_vec3 force;
    abut_state *a, *b; /* NULL for any other kind of side */
    uint32_t i, j;
} load;

/* The task data for building the constraints of one response kind. */
typedef struct bond_job {
    const pipeline *stages;
    const abut_overlap *chosen; /* a is the touch, b the contact */
    abut_bond *bonds;
    abut_system **hosts; /* for each touch; these two only for bonds that act by force */
    load *loads;
    double h;
    bool has_laws; /* some response has more than a `push` */
} bond_job;

static abut_state *if_plain(const abut_anchor *anchor)
{
    return anchor->count == 1 && !anchor->state->rigid && !abut_is_mapped(anchor->state) ? anchor->state : NULL;
}

static load load_of(abut_bond *bond, double h)
{
    const abut_contact_force result = bond_force(bond, bond_motion(bond, h));
    bond->contact->force = result.force;
    bond->torque = result.torque;
    return (load){result.force, if_plain(&bond->a), if_plain(&bond->b), bond->a.index[0], bond->b.index[0]};
}

/* As abut_model_anchor. But friction must rotate a rigid frame that carries a ball on a mapped point, so there the
 * anchor is on the frame, at the ball's surface. */
static double anchor_side(const abut_touch *touch, const abut_model *model, uint32_t element, abut_vec3 point,
                          abut_vec3 outwards, abut_anchor *anchor)
{
    const bool has_friction = touch->friction > 0 || abut_response_rubs(abut_response_of(touch));
    const double radius = abut_model_anchor(model, element, point, outwards, anchor);
    const uint32_t carrier =
        radius > 0 && has_friction && !model->state->mapping.one_way ? abut_model_frame(model, element) : ABUT_NONE;
    if (carrier == ABUT_NONE)
        return radius;
    abut_state *root = model->state->root;
    *anchor = abut_anchor_at(root, carrier);
    anchor->local = abut_unrotate(root->q[carrier], abut_sub(point, root->x[carrier]));
    return 0;
}

static void measure_bond(abut_bond *bond)
{
    const abut_contact *contact = bond->contact;
    const double inverse_mass = bond_inverse_mass(bond),
                 radius = abut_pair_radius(&(abut_pair){contact->a, contact->b, contact->i, contact->j});
    bond->mass = inverse_mass > 0 ? 1 / inverse_mass : 0;
    bond->radius = radius > 0 ? radius : abut_max(contact->a->typical_size, contact->b->typical_size) / 2;
    bond->transient = bond->torque = abut_zero();
}

static void make_bonds(void *data, size_t begin, size_t end)
{
    const bond_job *job = data;
    const pipeline *stages = job->stages;
    for (size_t k = begin; k < end; k++) {
        abut_bond *bond = &job->bonds[k];
        abut_contact *contact = &stages->contacts.at[job->chosen[k].b];
        bond->contact = contact;
        bond->touch = &stages->touches.at[job->chosen[k].a];
        bond->share = stages->shares.at[job->chosen[k].b];
        bond->distance =
            bond->touch->distance +
            anchor_side(bond->touch, contact->a, contact->i, contact->on_a, contact->normal, &bond->a) +
            anchor_side(bond->touch, contact->b, contact->j, contact->on_b, abut_neg(contact->normal), &bond->b);
        bond->history = NULL;
        bond->linearised = false;
        if (abut_response_rubs(abut_response_of(bond->touch)))
            measure_bond(bond);
        if (abut_response_of(bond->touch)->batched) {
            bond->range = pipeline_public(stages)->range;
            histories_load(stages, bond, stages->bond_histories.at + 2 * k);
        }
        if (job->hosts && !job->hosts[job->chosen[k].a])
            job->loads[k] = load_of(bond, job->h);
    }
}

static void add_load(abut_state *plain, uint32_t index, const abut_anchor *anchor, abut_vec3 force)
{
    if (plain && !plain->still) {
        plain->load[index] = abut_add(plain->load[index], force);
        plain->loaded = true;
    } else {
        abut_anchor_load(anchor, force);
    }
}

static void add_torque(const abut_anchor *anchor, abut_vec3 torque)
{
    abut_state *root = anchor->state->root;
    if (anchor->state->mapping.one_way || root->still)
        return;
    anchor_turn(anchor, torque, root->load);
    root->loaded = true;
}

static void place_forces(const bond_job *job, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        abut_bond *bond = &job->bonds[k];
        const load *outside = &job->loads[k];
        abut_system *host = job->hosts[job->chosen[k].a];
        if (host) {
            add_penalty(host, bond);
        } else {
            add_load(outside->a, outside->i, &bond->a, abut_neg(outside->force));
            add_load(outside->b, outside->j, &bond->b, outside->force);
        }
        if (!host && job->has_laws && abut_square(bond->torque) > 0) {
            add_torque(&bond->a, abut_neg(bond->torque));
            add_torque(&bond->b, bond->torque);
        }
    }
}

static void build_kind(pipeline *stages, abut_response_kind kind)
{
    const size_t mark = abut_scratch_mark();
    abut_overlap *chosen = ABUT_SCRATCH(abut_overlap, stages->contacts.count + 1);
    size_t count = 0;
    for (uint32_t t = 0; t < stages->touches.count; t++) {
        const abut_touch *touch = &stages->touches.at[t];
        const uint32_t first = (uint32_t)(touch->contacts - stages->contacts.at);
        const size_t end = abut_response_of(touch)->kind == kind ? first + touch->count : first;
        for (uint32_t c = first; c < end; c++) {
            chosen[count] = (abut_overlap){t, c};
            count += stages->shares.at[c] > 0;
        }
    }
    ABUT_RESIZE(stages->bonds[kind], count);
    bond_job job = {stages, chosen, .bonds = stages->bonds[kind].at, .h = stages->component->scene->dt};
    if (kind == ABUT_BY_FORCE && count > 0) {
        job.hosts = ABUT_SCRATCH(abut_system *, stages->touches.count);
        job.loads = ABUT_SCRATCH(load, count);
        job.has_laws = pipeline_public(stages)->laws.count > 0;
        bool batched = false;
        for (size_t t = 0; t < stages->touches.count; t++) {
            job.hosts[t] = respond_host(stages, &stages->touches.at[t]);
            batched |= abut_response_of(&stages->touches.at[t])->batched != NULL;
        }
        ABUT_RESIZE(stages->bond_histories, batched ? 2 * count : 0);
    }
    abut_parallel_for(count, TASK_BONDS, make_bonds, &job);
    if (job.hosts)
        place_forces(&job, count);
    abut_scratch_release(mark);
}

/* Builds the contact constraints and the collision groups. */
static void respond(abut_scene *scene)
{
    pipeline *stages = scene->pipeline;
    const size_t mark = abut_scratch_mark();
    respond_select(stages);
    if (stages->grouper)
        make_groups(scene);
    for (uint32_t kind = 0; kind < ABUT_BY_NOBODY; kind++)
        if (kind != ABUT_BY_MULTIPLIER || !scene->mechanics->solves_contacts)
            build_kind(stages, (abut_response_kind)kind);
    abut_scratch_release(mark);
}

void mechanics_detect(abut_scene *scene, double h)
{
    const pipeline *stages = scene->pipeline;
    if (stages->broad && stages->forecaster) {
        const double start = abut_clock();
        abut_integrator_of(stages->forecaster)->forecast(stages->forecaster->self, stages->travels, h);
        add_collision_time(scene, &scene->stats.broad_seconds, start);
    }
    pipeline_detect(scene);
}

void abut_scene_collide(abut_scene *scene)
{
    mechanics_detect(scene, scene->dt);
    if (!scene->pipeline->broad || !scene->pipeline->manager)
        return;
    const double start = abut_clock();
    respond(scene);
    drift_check_friction(scene->pipeline);
    add_collision_time(scene, &scene->stats.response_seconds, start);
    if (scene->mechanics->adviser.reports)
        advise_on_collisions(scene);
}
