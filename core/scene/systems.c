/* Which states each integrator advances. */
#include "scene/scene.h"

/* The work of a step on one state, in slots and blocks. */
static size_t work_of(const abut_state *state)
{
    return 4 + abut_slots(state) * state->mapping.max_terms;
}

static abut_system *add_system(abut_scene *scene, abut_component *integrator)
{
    abut_system *system = ABUT_NEW(abut_system, 1);
    *system = (abut_system){.index = (uint32_t)scene->mechanics->systems.count, .integrator = integrator};
    ABUT_PUSH(scene->mechanics->systems, system);
    const abut_integrator *functions = integrator->type->functions;
    abut_component *const *link = abut_field(integrator, "linearSolver", ABUT_LINK);
    if (functions->implicit)
        system->linear_solver = abut_need(integrator, link ? *link : NULL, ABUT_LINEAR_SOLVER_ID, ABUT_DOWN,
                                          "a linear solver, such as <CGLinearSolver/>");
    else
        system->linear_solver = link && *link ? *link : abut_find(integrator->node, ABUT_LINEAR_SOLVER_ID, ABUT_DOWN);
    if (!system->linear_solver)
        return system;
    const uint32_t user =
        abut_hash_map_add(&scene->mechanics->solver_users, (uintptr_t)system->linear_solver, system->index);
    if (user != system->index && link && *link)
        abut_error(integrator, "linearSolver", "%s already uses %s; give each integrator a solver of its own",
                   abut_path(scene->mechanics->systems.at[user]->integrator), abut_path(*link));
    return system;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static void find_systems(abut_scene *scene, const abut_node *node, abut_system *home)
{
    for (size_t i = 0; i < node->components.count; i++) {
        abut_component *component = node->components.at[i];
        if (!abut_implements(component, ABUT_INTEGRATOR_ID))
            continue;
        const bool nested = home && home->integrator->node != node &&
                            ((const abut_integrator *)home->integrator->type->functions)->outermost;
        if (home && !nested)
            abut_warn(component, NULL, "it has no effect, since %s advances this whole subtree; remove one of them",
                      abut_path(home->integrator));
        else
            home = add_system(scene, component);
    }
    node_record_of(node)->home = home;
    for (size_t i = 0; i < node->children.count; i++)
        if (node->children.at[i]->active)
            find_systems(scene, node->children.at[i], home);
}

/* Marks, by their scene slots, the roots that a mass, a force or a first velocity can move. */
static bool *find_live_roots(const abut_scene *scene)
{
    const mechanics *all = scene->mechanics;
    bool *live = ABUT_SCRATCH_ZEROED(bool, all->slots + 1);
    for (size_t i = 0; i < all->states.count; i++) {
        const abut_state *state = all->states.at[i];
        state->root->solver.dynamic |= abut_state_contributes(state);
        bool moves = abut_state_contributes(state) || state->solver.correction || state->scripted ||
                     state->solver.constraints.count > 0;
        for (size_t slot = 0; slot < abut_slots(state) && !moves && !abut_is_mapped(state); slot++)
            moves = abut_square(state->v[slot]) > 0;
        live[state->root->solver.scene_slot] |= moves;
    }
    for (size_t i = 0; i < all->interactions.count && scene->status == ABUT_OK; i++) {
        const abut_component *interaction = all->interactions.at[i];
        const abut_point_pairs pairs =
            ((const abut_interaction *)interaction->type->functions)->pairs(interaction->self);
        for (uint32_t side = 0; side < 2 && pairs.count > 0; side++) {
            abut_state *root = side ? pairs.b->root : pairs.a->root;
            const abut_system *home = mechanics_home(root->component->node);
            live[root->solver.scene_slot] = true;
            /* Under Abut's own solvers, a spring's end that has no mass is its anchor. */
            root->solver.dynamic |= !(home && abut_is_own_solver(home->integrator));
        }
    }
    return live;
}

static void add_state(mechanics *all, abut_state *state)
{
    const abut_component *component = state->component;
    const abut_component *first = abut_find(component->node, ABUT_STATE_ID, ABUT_HERE);
    if (first != component)
        abut_error(component, NULL, "the node already has the state '%s'; give this one a node of its own",
                   first->name);
    ABUT_PUSH(all->states, state);
    if (abut_is_mapped(state))
        return;
    if (state->authored)
        ABUT_PUSH(all->states, state->authored);
    ABUT_PUSH(all->roots, state);
    state->solver.scene_slot = all->slots;
    all->slots += abut_slots(state);
    if (!component->scene->loader->options.unmoving && !mechanics_home(component->node) &&
        (state->mass || state->solver.forces.count > 0))
        abut_warn(component, NULL,
                  "it has %s but will not move; add an integrator, such as <EulerImplicitSolver/>, in "
                  "or above %s",
                  state->mass ? "a mass" : "forces", abut_node_path(component->node));
}

/* A host may give a velocity to any massless body whose models have not promised to stay still. A rigid solver feels
 * only the motion of its own bodies, so those that it can carry as a whole join its system. */
static void add_tools(const abut_scene *scene, bool *live)
{
    enum { HAS_MODEL = 1, STAYS = 2 };
    const mechanics *all = scene->mechanics;
    uint8_t *marks = ABUT_SCRATCH_ZEROED(uint8_t, all->slots + 1);
    for (size_t m = 0; m < scene->pipeline->models.count; m++) {
        const abut_model *model = scene->pipeline->models.at[m];
        const abut_state *state = model->state;
        const bool whole = state->mapping.max_terms == 1 && (state->root->rigid || !model->shape->mesh) &&
                           (state->root->rigid || model->arity == 1);
        if (!model->outwards && state->count > 0)
            marks[state->root->solver.scene_slot] |= model->moving && whole ? HAS_MODEL : STAYS;
    }
    for (size_t i = 0; i < all->roots.count; i++) {
        const abut_state *root = all->roots.at[i];
        const abut_system *home = mechanics_home(root->component->node);
        live[root->solver.scene_slot] |= marks[root->solver.scene_slot] == HAS_MODEL && home &&
                                         ((const abut_integrator *)home->integrator->type->functions)->rigid;
    }
}

/* A state that nothing can move is an obstacle even under an integrator, where a contact would else drag it along. */
static void fill_systems(const abut_scene *scene)
{
    const mechanics *all = scene->mechanics;
    bool *live = find_live_roots(scene);
    if (scene->status == ABUT_OK)
        add_tools(scene, live);
    bool *used = ABUT_SCRATCH_ZEROED(bool, all->systems.count);
    for (size_t i = 0; i < all->states.count; i++) {
        abut_state *state = all->states.at[i];
        abut_system *home = mechanics_home(state->root->component->node);
        if (home)
            used[home->index] = true;
        if (!home || !live[state->root->solver.scene_slot])
            continue;
        state->root->solver.home = home;
        abut_states *list = abut_is_mapped(state) ? &home->mapped : &home->roots;
        ABUT_PUSH(*list, state);
    }
    for (size_t i = 0; i < all->systems.count && scene->status == ABUT_OK; i++)
        if (!used[i] && !((const abut_integrator *)all->systems.at[i]->integrator->type->functions)->outermost)
            abut_warn(all->systems.at[i]->integrator, NULL,
                      "it has nothing to advance; put a state in or below its node");
}

void mechanics_gather(abut_scene *scene)
{
    mechanics *all = scene->mechanics;
    if (scene->root->node.active)
        find_systems(scene, &scene->root->node, NULL);
    const abut_components states = abut_find_all(scene, ABUT_STATE_ID);
    for (size_t i = 0; i < states.count; i++)
        if (record_of(states.at[i])->phase == READY)
            add_state(all, states.at[i]->self);
    all->interactions = abut_find_all(scene, ABUT_INTERACTION_ID);
    fill_systems(scene);
}

static void start_integrator(abut_scene *scene, abut_system *system)
{
    const abut_integrator *integrator = system->integrator->type->functions;
    scene->mechanics->rigid |= integrator->rigid;
    scene->mechanics->on_time |= abut_is_own_solver(system->integrator);
    for (size_t i = 0; i < system->roots.count; i++)
        system->roots.at[i]->solver.true_inertia |= abut_is_own_solver(system->integrator);
    if (integrator->rigid && scene->mechanics->systems.count > 1)
        abut_error(system->integrator, NULL,
                   "it must advance all bodies, but there are other integrators; move it to the root");
    const abut_loop *loop = scene->loop->type->functions;
    if (integrator->rigid && !loop->lacks(scene->loop->self, ABUT_BY_MULTIPLIER))
        abut_error(system->integrator, NULL, "it solves contacts itself, as %s would too; use <DefaultAnimationLoop/>",
                   scene->loop->type->name);
    if (integrator->start && !abut_integrator_detects(integrator))
        integrator->start(system->integrator->self, system);
}

/* A force on such a point leaves the equations of the whole system with no solution. */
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

void mechanics_compile(abut_scene *scene)
{
    mechanics *all = scene->mechanics;
    for (size_t i = 0; i < all->states.count; i++) {
        abut_state *state = all->states.at[i];
        state_compile(state);
        refuse_loose_points(state);
        for (size_t k = 0; k < state->solver.forces.count; k++)
            if (((const abut_force *)state->solver.forces.at[k]->type->functions)->begin_step)
                ABUT_PUSH(all->preparing_forces, state->solver.forces.at[k]);
        state->mapping.wants_velocity |= state->solver.forces.count > 0;
        if (state->solver.coupled_mass && state->root->solver.home && !state->root->solver.home->linear_solver)
            abut_error(
                state->component, NULL,
                "its mass couples its points, so %s needs a linear solver; add <CGLinearSolver/>, or lump the mass",
                abut_path(state->root->solver.home->integrator));
        if (!state->root->solver.home && state->root->solver.constraints.count == 0 && !state->root->scripted)
            continue;
        if (abut_is_mapped(state)) {
            ABUT_PUSH(all->following, state);
            all->following_work += work_of(state);
        } else {
            ABUT_PUSH(all->moving, state);
            all->moving_work += work_of(state);
        }
    }
    all->on_time = ((const abut_loop *)scene->loop->type->functions)->on_time;
    planar_compile(scene);
    all->listeners = abut_find_all(scene, ABUT_LISTENER_ID);
    for (size_t i = 0; i < all->listeners.count; i++) {
        const abut_listener *listener = all->listeners.at[i]->type->functions;
        if (listener->start)
            listener->start(all->listeners.at[i]->self);
    }
    for (size_t i = 0; i < all->systems.count; i++) {
        number_slots(all->systems.at[i]);
        if (all->systems.at[i]->slots > 0)
            ABUT_PUSH(all->groups, all->systems.at[i]);
    }
    for (size_t i = 0; i < all->systems.count; i++)
        start_integrator(scene, all->systems.at[i]);
    if (all->on_time && scene->status == ABUT_OK)
        ties_place(scene, false); /* so that a loop can find their stiffness before the first step */
}

void mechanics_start_detector(const mechanics *all)
{
    for (size_t i = 0; i < all->systems.count; i++) {
        const abut_component *component = all->systems.at[i]->integrator;
        const abut_integrator *integrator = component->type->functions;
        if (integrator->start && abut_integrator_detects(integrator))
            integrator->start(component->self, all->systems.at[i]);
    }
}
