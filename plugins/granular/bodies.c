/* Copies between the scene's states and the loop's bodies. */
#include "joints.h"

enum { TASK_BODIES = 2048 };

static bool is_plain(const abut_state *state)
{
    bool plain = state->mass && state->solver.forces.count == 0 && state->solver.constraints.count == 0 &&
                 !state->solver.confined && !state->scripted && !state->force;
    for (size_t i = 0; i < state->count && plain; i++)
        plain = state->mass[i] > 0 &&
                (!state->inertia || (state->inertia[i].z.z > 0 && abut_mat_is_uniform(state->inertia[i])));
    return plain;
}

/* Whether something in the scene may read any state in any step. */
static bool is_watched(const abut_scene *scene)
{
    const abut_components readers = abut_find_all(scene, ABUT_LISTENER_ID " " ABUT_INTERACTION_ID),
                          forces = abut_find_all(scene, ABUT_FORCE_ID);
    bool watched = readers.count > 0;
    for (size_t k = 0; k < forces.count; k++)
        watched |= ((const abut_force *)forces.at[k]->type->functions)->begin_step != NULL;
    FREE_ALL((void *)readers.at, (void *)forces.at);
    return watched;
}

/* The ball kernel replaces the intersector of a shape with itself, if that intersector allows it. */
static bool has_ball_kernel(const abut_model *model)
{
    bool swapped = false;
    const abut_intersector *cell = abut_models_intersector(model, model, &swapped);
    return cell && cell->plain_balls;
}

static void add_model(const grains *dem, body_owner *owner, const abut_model *model)
{
    const bool ball = dem->manager && has_ball_kernel(model) && model->state == owner->state && model->skin == 0 &&
                      dem->method->contact == 0 && !dem->solver->implicit && !abut_model_conveys(model) &&
                      !owner->driver;
    if (ball && !owner->balls)
        owner->balls = model;
    else
        owner->eager = true;
    owner->loose &= !model->shape->mesh && !model->outwards;
    owner->dragged &= !model->shape->mesh && !model->outwards;
}

/* Leaves in the solver's system only the roots that are not plain, whose forces it must compute. */
static void thin_system(grains *dem)
{
    abut_system *system = dem->solver->system;
    system->roots.count = system->slots = 0;
    for (body_owner *owner = dem->owners.at; owner < dem->owners.at + dem->owners.count; owner++) {
        owner->eager |= !owner->plain;
        if (!owner->eager)
            abut_state_shrink(owner->state);
        if (owner->plain)
            continue;
        owner->state->solver.slot = system->slots;
        system->slots += abut_slots(owner->state);
        ABUT_PUSH(system->roots, owner->state);
    }
    dem->solver->acceleration = ABUT_NEW(abut_vec3, system->slots);
}

static void find_owners(grains *dem)
{
    const abut_system *system = dem->solver->system;
    const bool watched = is_watched(dem->scene);
    abut_hash_map numbers = {0};
    for (uint32_t s = 0; s < system->roots.count; s++) {
        abut_state *state = system->roots.at[s];
        state->solver.mirrored = true;
        abut_hash_map_add(&numbers, (uintptr_t)state, s);
        ABUT_PUSH(dem->owners, (body_owner){state, .first = dem->count, .plain = !watched && is_plain(state),
                                            .eager = state->mapping.is_input,
                                            .loose = state->mass && state->solver.constraints.count == 0 &&
                                                     !state->scripted && state->solver.edges.count == 0,
                                            .gravity = double4_of(state->component->node->gravity)});
        body_owner *added = &dem->owners.at[s];
        added->dragged = added->loose || (state->mass && state->count > 1 && state->solver.edges.count == 0);
        if (state->ranks.global_index)
            added->plain = abut_reduce_value(dem->scene, ABUT_MIN, added->plain) > 0;
        dem->count += (uint32_t)state->count;
    }
    joints_start(dem, &numbers);
    servos_start(dem);
    dem->mapped = system->mapped;
    for (size_t s = 0; s < system->mapped.count; s++)
        if (abut_state_contributes(system->mapped.at[s]))
            dem->owners.at[abut_hash_map_get(&numbers, (uintptr_t)system->mapped.at[s]->root)].plain = false;
    dem->owner_of = ABUT_NEW(uint32_t, dem->model_count);
    for (size_t m = 0; m < dem->model_count; m++) {
        dem->owner_of[m] = abut_hash_map_get(&numbers, (uintptr_t)dem->models[m]->state->root);
        if (dem->owner_of[m] != ABUT_NONE && dem->models[m]->proxy_count > 0)
            add_model(dem, &dem->owners.at[dem->owner_of[m]], dem->models[m]);
    }
    abut_hash_map_free(&numbers);
}

static double inverse_or_zero(double value)
{
    return value > 0 ? 1 / value : 0;
}

bool bodies_start(grains *dem)
{
    const abut_states *roots = &dem->solver->system->roots;
    size_t total = 0;
    for (size_t s = 0; s < roots->count; s++)
        total += roots->at[s]->count;
    if (total > ABUT_MAX_ELEMENTS)
        return abut_error(dem->component, NULL, "it has %zu bodies; use at most %u", total, ABUT_MAX_ELEMENTS);
    find_owners(dem);
    sizes_start(dem);
    thin_system(dem);
    dem->present = dem->seen = dem->count;
    dem->bodies = ABUT_NEW(body, dem->count + 1);
    dem->origins = ABUT_NEW(origin, dem->count);
    dem->places = ABUT_NEW(uint32_t, dem->count);
    dem->slots = ABUT_NEW(uint32_t, dem->count + 1);
    for (uint32_t k = 0; k < dem->owners.count; k++) {
        const body_owner *owner = &dem->owners.at[k];
        const abut_state *state = owner->state;
        for (uint32_t i = 0; i < state->count; i++) {
            const uint32_t place = dem->places[owner->first + i] = owner->first + i;
            dem->origins[place] = (origin){k, i};
            dem->bodies[place] =
                (body){.radius = owner->balls ? owner->balls->radius[i] : 0,
                       .inverse_mass = state->mass ? inverse_or_zero(state->mass[i]) : 0,
                       .inverse_inertia = owner->plain && state->rigid ? 1 / abut_state_inertia(state, i).z.z : 0};
        }
    }
    return true;
}

/* Volatile, since GCC 12 would otherwise skip the rounding of a number that has just been stored there. */
static abut_vec3 with_lead(abut_vec3 v, const volatile float *by)
{
    return abut_vec(v.x + (double)by[0], v.y + (double)by[1], v.z + (double)by[2]);
}

/* Unless the published velocity has been changed, the body's stays the same to the bit. */
static void read_rate(abut_vec3 *rate, const float by[3], abut_vec3 given)
{
    if (!(abut_square(abut_sub(with_lead(*rate, by), given)) == 0))
        *rate = abut_sub(given, with_lead(abut_zero(), by));
}

/* Returns how far the body has been moved. */
static double read_body(const grains *dem, const body_owner *owner, uint32_t index, body *to)
{
    static const lead none;
    const abut_state *state = owner->state;
    const lead *by = owner->leads ? &owner->leads[index] : &none;
    const double moved = abut_square(abut_sub(state->x[index], to->x));
    if (owner->displaced && dem->begun && 4 * moved > dem->grain_size * dem->grain_size &&
        !abut_state_is_locked(state, index) && abut_state_owns(state, index))
        owner->displaced[index] = true;
    to->x = state->x[index];
    read_rate(&to->v, by->linear, state->v[index]);
    if (state->rigid)
        read_rate(&to->spin, by->angular, state->v[state->count + index]);
    if (state->solver.projection_of && state->mass)
        to->inverse_mass = abut_state_is_locked(state, index) ? 0 : inverse_or_zero(state->mass[index]);
    return moved > 0 && dem->begun && owner->balls ? sqrt(moved) : 0;
}

/* Returns how far balls have been moved, at most; infinity if a body has come or gone. */
static double read_bodies(void *data, size_t begin, size_t end)
{
    const grains *dem = data;
    double furthest = 0;
    for (size_t place = begin; place < end; place++) {
        const origin from = dem->origins[place];
        const body_owner *owner = &dem->owners.at[from.owner];
        if (owner->state->solver.lagging)
            continue;
        const bool lacks = abut_state_is_absent(owner->state, from.index), lacked = place >= dem->present;
        if (lacks && lacked)
            continue;
        furthest = abut_max(furthest, read_body(dem, owner, from.index, &dem->bodies[place]));
        if (lacks != lacked)
            furthest = HUGE_VAL;
    }
    return furthest;
}

void bodies_read(grains *dem)
{
    bool any = false;
    for (size_t k = 0; k < dem->owners.count; k++)
        any |= !dem->owners.at[k].state->solver.lagging;
    const double moved = any ? abut_parallel_sum(dem->count, TASK_BODIES, read_bodies, dem) : 0;
    dem->travel += moved;
    dem->sorted &= moved < HUGE_VAL;
}

static void show_bodies(void *data, size_t begin, size_t end)
{
    const grains *dem = data;
    for (size_t place = begin; place < end; place++)
        body_show(dem, place);
}

void bodies_show(grains *dem)
{
    abut_parallel_for(dem->seen, TASK_BODIES, show_bodies, dem);
    for (size_t s = 0; s < dem->mapped.count; s++)
        abut_state_update_mapped(dem->mapped.at[s]);
}

void bodies_publish(const grains *dem, uint32_t place, const wrench *gain)
{
    const body *from = &dem->bodies[place];
    const body_owner *owner = owner_at(dem, place);
    const abut_state *state = owner->state;
    const uint32_t index = dem->origins[place].index;
    lead *by = &owner->leads[index];
    for (uint32_t k = 0; k < 3; k++) {
        by->linear[k] = (float)gain->linear[k];
        by->angular[k] = (float)gain->angular[k];
    }
    state->x[index] = from->x;
    state->v[index] = with_lead(from->v, by->linear);
    if (state->rigid)
        state->v[state->count + index] = with_lead(from->spin, by->angular);
}

wrench bodies_accel(const grains *dem, uint32_t place, const wrench *by)
{
    const body *at = &dem->bodies[place];
    const body_owner *owner = owner_at(dem, place);
    if (owner->plain)
        return (wrench){at->inverse_mass * by->linear, at->inverse_inertia * by->angular};
    const abut_state *state = owner->state;
    const uint32_t index = dem->origins[place].index;
    wrench rates = {double4_of(abut_state_project(state, index, double4_vec(at->inverse_mass * by->linear)))};
    if (state->rigid && state->mass) {
        const size_t slot = state->count + index;
        const abut_vec3 torque = abut_state_project(state, slot, double4_vec(by->angular));
        if (abut_square(torque) > 0)
            rates.angular = double4_of(abut_state_project(
                state, slot, abut_apply(abut_mat_inverse(abut_state_inertia(state, index)), torque)));
    }
    return rates;
}

uint32_t bodies_find(const grains *dem, const abut_model *model, uint32_t element)
{
    const body_owner *owner = owner_of(dem, model);
    if (!owner || model->state->mapping.one_way)
        return dem->count;
    const uint32_t point = model->state == owner->state && model->arity == 1 ? abut_model_vertex(model, element, 0)
                                                                             : abut_model_frame(model, element);
    return point == ABUT_NONE ? dem->count : dem->places[owner->first + point];
}
