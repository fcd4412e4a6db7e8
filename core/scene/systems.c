/* Assigns each state to the integrator that advances it, and starts the integrators. */
#include "scene/scene.h"

#include <abut/joint.h>

/* `users` maps each linear solver to the first system that uses it. */
static abut_system *add_system(system_list *systems, abut_hash_map *users, abut_component *integrator)
{
    const activity before = activity_begin(integrator);
    abut_system *system = record_of(integrator)->system = ABUT_NEW(abut_system, 1);
    *system = (abut_system){.index = (uint32_t)systems->count, .integrator = integrator};
    ABUT_RESERVE(system->roots, 1); /* so that they stay in the node's memory as they grow */
    ABUT_RESERVE(system->mapped, 1);
    ABUT_RESERVE(system->penalties, 1);
    const abut_integrator *functions = integrator->type->functions;
    abut_component *const *link = abut_field(integrator, "linearSolver", ABUT_LINK);
    if (functions->implicit)
        system->linear_solver = abut_need(integrator, link ? *link : NULL, ABUT_LINEAR_SOLVER_ID, ABUT_DOWN,
                                          "a linear solver, such as <CGLinearSolver/>");
    else
        system->linear_solver = link && *link ? *link : abut_find(integrator->node, ABUT_LINEAR_SOLVER_ID, ABUT_DOWN);
    dependency_note(system->linear_solver, true);
    activity_end(integrator->scene, before);
    ABUT_PUSH(*systems, system);
    if (!system->linear_solver)
        return system;
    const uint32_t user = abut_hash_map_add(users, (uintptr_t)system->linear_solver, system->index);
    if (user != system->index && link && *link)
        abut_error(integrator, "linearSolver", "%s already uses %s; give each integrator a solver of its own",
                   abut_path(systems->at[user]->integrator), abut_path(*link));
    return system;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static void find_systems(system_list *systems, abut_hash_map *users, const abut_node *node, abut_system *home)
{
    for (size_t i = 0; i < node->components.count; i++) {
        abut_component *component = node->components.at[i];
        if (!abut_implements(component, ABUT_INTEGRATOR_ID))
            continue;
        const bool nested = home && home->integrator->node != node && abut_integrator_nests(home->integrator);
        if (home && !nested)
            abut_warn(component, NULL, "it has no effect, since %s advances this whole subtree; remove one of them",
                      abut_path(home->integrator));
        else
            home = add_system(systems, users, component);
    }
    node_record_of(node)->home = home;
    for (size_t i = 0; i < node->children.count; i++)
        if (node->children.at[i]->active)
            find_systems(systems, users, node->children.at[i], home);
}

/* Marks, by their scene slots, the roots that a mass, a force or an initial velocity can move. */
static bool *find_live_roots(const abut_scene *scene, const subgraph *scope)
{
    const mechanics *all = scene->mechanics;
    bool *live = ABUT_SCRATCH_ZEROED(bool, scope->slots + 1);
    for (size_t i = 0; i < scope->states->count; i++) {
        const abut_state *state = scope->states->at[i];
        state->root->solver.dynamic |= abut_state_contributes(state);
        bool moves = abut_state_contributes(state) || state->solver.correction || state->scripted ||
                     state->solver.constraints.count > 0;
        for (size_t slot = 0; slot < abut_slots(state) && !moves && !abut_is_mapped(state); slot++)
            moves = abut_square(state->v[slot]) > 0;
        live[state->root->solver.scene_slot] |= moves;
    }
    for (size_t i = 0; i < all->interactions.count && scene->status == ABUT_OK && !scene->editing; i++) {
        const abut_component *spring = all->interactions.at[i];
        const abut_point_pairs pairs = ((const abut_interaction *)spring->type->functions)->pairs(spring->self);
        for (uint32_t side = 0; side < 2 && pairs.count > 0; side++) {
            abut_state *root = side ? pairs.b->root : pairs.a->root;
            const abut_system *home = mechanics_home(root->component->node);
            live[root->solver.scene_slot] = true;
            /* Under Abut's own solvers, a spring's end that has no mass is its anchor. */
            root->solver.dynamic |= !(home && abut_is_newton_euler(home->integrator));
        }
    }
    return live;
}

static void add_state(subgraph *scope, abut_state *state)
{
    const abut_component *component = state->component;
    const abut_component *first = abut_find(component->node, ABUT_STATE_ID, ABUT_HERE);
    if (first != component)
        abut_error(component, NULL, "the node already has the state '%s'; give this one a node of its own",
                   first->name);
    ABUT_PUSH(*scope->states, state);
    if (abut_is_mapped(state))
        return;
    if (state->authored)
        ABUT_PUSH(*scope->states, state->authored);
    state->solver.scene_slot = scope->slots;
    scope->slots += abut_slots(state);
    if (!component->scene->loader->options.unmoving && !mechanics_home(component->node) &&
        (state->mass || state->solver.forces.count > 0))
        abut_warn(component, NULL,
                  "it has %s but will not move; add an integrator, such as <EulerImplicitSolver/>, in "
                  "or above %s",
                  state->mass ? "a mass" : "forces", abut_node_path(component->node));
}

/* A host may give a velocity to any massless body whose models have not promised to stay still. A rigid solver sees
 * only the motion of its own bodies, so the kinematic bodies that it can move as a whole join its system. */
static void add_kinematic(const subgraph *scope, bool *live)
{
    enum { ACTS = 1, STAYS = 2 };
    uint8_t *marks = ABUT_SCRATCH_ZEROED(uint8_t, scope->slots + 1);
    const abut_components kinds = records_with(scope->records, ABUT_JOINT_KIND_ID);
    for (size_t c = 0; c < kinds.count; c++) { /* a joint passes a body's motion on, as a shape does */
        const abut_joint_list *joints = kinds.at[c]->self;
        for (const abut_rigid_joint *joint = joints->at; joint < joints->at + joints->count; joint++)
            for (uint32_t b = 0; b < joint->body_count; b++)
                if (joint->root[b])
                    marks[joint->root[b]->solver.scene_slot] |= ACTS;
    }
    abut_free((void *)kinds.at);
    for (size_t m = 0; m < scope->models->count; m++) {
        const abut_model *model = scope->models->at[m];
        const abut_state *state = model->state;
        const bool whole = state->mapping.max_terms == 1 && (state->root->rigid || !model->shape->mesh) &&
                           (state->root->rigid || model->arity == 1);
        if ((!model->outwards || state->rigid) && state->count > 0)
            marks[state->root->solver.scene_slot] |= model->moving && whole ? ACTS : STAYS;
    }
    for (size_t i = 0; i < scope->states->count; i++) {
        const abut_state *root = scope->states->at[i]->root;
        const abut_system *home = mechanics_home(root->component->node);
        live[root->solver.scene_slot] |=
            marks[root->solver.scene_slot] == ACTS && home && abut_integrator_of(home->integrator)->solves_contacts;
    }
}

/* A state that nothing can move is an obstacle even under an integrator, where a contact would otherwise drag it. */
static void find_homes(const abut_scene *scene, const subgraph *scope)
{
    const system_list *systems = scope->systems;
    bool *live = find_live_roots(scene, scope), *used = ABUT_SCRATCH_ZEROED(bool, systems->count);
    if (scene->status == ABUT_OK)
        add_kinematic(scope, live);
    for (size_t i = 0; i < scope->states->count; i++) {
        abut_state *root = scope->states->at[i]->root;
        abut_system *home = mechanics_home(root->component->node);
        if (home && home->index < systems->count && systems->at[home->index] == home)
            used[home->index] = true;
        if (live[root->solver.scene_slot])
            root->solver.home = home;
    }
    for (size_t i = 0; i < systems->count && scene->status == ABUT_OK; i++)
        if (!used[i] && !abut_integrator_nests(systems->at[i]->integrator))
            abut_warn(systems->at[i]->integrator, NULL, "it has nothing to advance; put a state in or below its node");
}

void mechanics_gather(abut_scene *scene, subgraph *scope)
{
    abut_hash_map users = {0};
    for (size_t k = 0; k < scope->tops.count; k++) {
        const abut_node *top = scope->tops.at[k];
        if (top->active)
            find_systems(scope->systems, &users, top, top->parent ? mechanics_home(top->parent) : NULL);
    }
    abut_hash_map_free(&users);
    const abut_components states = records_with(scope->records, ABUT_STATE_ID);
    for (size_t i = 0; i < states.count; i++)
        if (record_of(states.at[i])->phase == READY)
            add_state(scope, states.at[i]->self);
    abut_free((void *)states.at);
    if (!scene->editing)
        scene->mechanics->interactions = records_with(&scene->parts, ABUT_INTERACTION_ID);
    find_homes(scene, scope);
}

static void start_system(abut_system *system)
{
    const activity before = activity_begin(system->integrator);
    abut_integrator_of(system->integrator)->start(system->integrator->self, system);
    activity_end(system->integrator->scene, before);
}

static void start_integrator(abut_scene *scene, abut_system *system)
{
    const abut_integrator *integrator = system->integrator->type->functions;
    scene->mechanics->solves_contacts |= integrator->solves_contacts;
    scene->mechanics->on_time |= abut_is_newton_euler(system->integrator);

    if (integrator->solves_contacts && scene->mechanics->systems.count > 1)
        abut_error(system->integrator, NULL,
                   "it must advance all bodies, but there are other integrators; move it to the root");
    const abut_loop *loop = scene->loop->type->functions;
    if (integrator->solves_contacts && !loop->lacks(scene->loop->self, ABUT_BY_MULTIPLIER))
        abut_error(system->integrator, NULL, "it solves contacts itself, as %s would too; use <DefaultAnimationLoop/>",
                   scene->loop->type->name);
    if (integrator->start && !abut_integrator_detects(system->integrator))
        start_system(system);
}

/* A force on a massless, unconstrained point leaves the equations of the whole system with no solution. */
static void refuse_loose_points(const abut_state *state)
{
    if (!state->solver.home || !state->solver.home->linear_solver || !state->mass || state->solver.forces.count == 0 ||
        state->solver.grounded || state->solver.edges.count > 0 || state->solver.constraints.count > 0)
        return;
    for (size_t i = 0; i < state->count; i++)
        if (state->mass[i] == 0) {
            abut_error(state->component, NULL,
                       "point %zu has no mass and nothing holds it, so a force there spoils the motion of all; give "
                       "every point a mass",
                       i);
            return;
        }
}

static bool rotates_inertia(const abut_state *state)
{
    const abut_system *home = mechanics_home(state->component->node);
    const abut_integrator *functions = home ? abut_integrator_of(home->integrator) : NULL;
    if (functions && functions->rotates_inertia)
        return functions->rotates_inertia(home->integrator->self);
    return state->solver.home && abut_is_newton_euler(state->solver.home->integrator);
}

void states_prepare(abut_scene *scene, const subgraph *scope)
{
    for (size_t i = 0; i < scope->states->count; i++) {
        abut_state *state = scope->states->at[i];
        const abut_system *home = state->root->solver.home;
        arena *before = node_enter(state->component->node);
        state_compile(state);
        if (abut_is_mapped(state)) /* a component's finish may have moved its root */
            abut_state_update_mapped(state);
        revisions_drop_points(state);
        arena_enter(before);
        refuse_loose_points(state);
        state->mapping.wants_velocity |= state->solver.forces.count > 0;
        state->solver.true_inertia |= rotates_inertia(state);
        if (state->solver.coupled_mass && home && !home->linear_solver)
            abut_error(
                state->component, NULL,
                "its mass couples its points, so %s needs a linear solver; add <CGLinearSolver/>, or lump the mass",
                abut_path(home->integrator));
    }
    planar_compile(scene->mechanics, scope->states, scope->models);
}

void mechanics_start(abut_scene *scene)
{
    mechanics *all = scene->mechanics;
    all->on_time = ((const abut_loop *)scene->loop->type->functions)->on_time;
    all->listeners = records_with(&scene->parts, ABUT_LISTENER_ID);
    for (size_t i = 0; i < all->listeners.count; i++) {
        const abut_listener *listener = all->listeners.at[i]->type->functions;
        const activity before = activity_begin(all->listeners.at[i]);
        if (listener->start)
            listener->start(all->listeners.at[i]->self);
        activity_end(scene, before);
    }
    for (size_t i = 0; i < all->systems.count; i++)
        start_integrator(scene, all->systems.at[i]);
    if (all->on_time && scene->status == ABUT_OK)
        springs_place(scene, false); /* so that a loop can find their stiffness before the first step */
}

void mechanics_start_detector(const mechanics *all)
{
    for (size_t i = 0; i < all->systems.count; i++) {
        const abut_component *component = all->systems.at[i]->integrator;
        if (abut_integrator_of(component)->start && abut_integrator_detects(component))
            start_system(all->systems.at[i]);
    }
}
