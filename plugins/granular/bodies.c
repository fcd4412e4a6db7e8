/* Between the states and the loop's own bodies. */
#include "grains.h"

#include <string.h>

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
    abut_free((void *)readers.at);
    abut_free((void *)forces.at);
    return watched;
}

/* The loop's kernel for balls stands in for a shape's intersector with itself, if that says so. */
static bool has_ball_kernel(const abut_model *model)
{
    bool swapped = false;
    const abut_intersector *cell = abut_models_intersector(model, model, &swapped);
    return cell && cell->plain_balls;
}

static void add_model(const grains *all, owner *own, const abut_model *model)
{
    const bool ball = all->manager && has_ball_kernel(model) && model->state == own->state && model->skin == 0 &&
                      all->method->contact == 0 && !all->solver->implicit;
    if (ball && !own->balls)
        own->balls = model;
    else
        own->eager = true;
    own->loose &= !model->shape->mesh;
}

/* The system keeps the roots whose forces it must find. */
static void thin_system(grains *all)
{
    abut_system *system = all->solver->system;
    system->roots.count = system->slots = 0;
    for (owner *own = all->owners.at; own < all->owners.at + all->owners.count; own++) {
        own->eager |= !own->plain;
        if (!own->eager)
            abut_state_shrink(own->state);
        if (own->plain)
            continue;
        own->state->solver.slot = system->slots;
        system->slots += abut_slots(own->state);
        ABUT_PUSH(system->roots, own->state);
    }
    all->solver->acceleration = ABUT_NEW(abut_vec3, system->slots);
}

static void find_owners(grains *all)
{
    const abut_system *system = all->solver->system;
    const bool watched = is_watched(all->scene);
    abut_hash_map numbers = {0};
    for (uint32_t s = 0; s < system->roots.count; s++) {
        abut_state *state = system->roots.at[s];
        state->solver.mirrored = true;
        abut_hash_map_add(&numbers, (uintptr_t)state, s);
        ABUT_PUSH(all->owners, (owner){state, .first = all->count, .plain = !watched && is_plain(state),
                                       .eager = state->mapping.is_input,
                                       .loose = state->mass && state->solver.constraints.count == 0 &&
                                                !state->scripted && state->solver.edges.count == 0,
                                       .gravity = double4_of(state->component->node->gravity)});
        owner *added = &all->owners.at[s];
        if (state->ranks.global_index)
            added->plain = abut_reduce_value(all->scene, ABUT_MIN, added->plain) > 0;
        all->count += (uint32_t)state->count;
    }
    all->followers = system->mapped;
    for (size_t s = 0; s < system->mapped.count; s++)
        if (abut_state_contributes(system->mapped.at[s]))
            all->owners.at[abut_hash_map_get(&numbers, (uintptr_t)system->mapped.at[s]->root)].plain = false;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    all->owner_of = ABUT_NEW(uint32_t, count);
    for (size_t m = 0; m < count; m++) {
        all->owner_of[m] = abut_hash_map_get(&numbers, (uintptr_t)models[m]->state->root);
        if (all->owner_of[m] != ABUT_NONE && models[m]->proxy_count > 0)
            add_model(all, &all->owners.at[all->owner_of[m]], models[m]);
    }
    abut_hash_map_free(&numbers);
}

static double inverse_or_zero(double value)
{
    return value > 0 ? 1 / value : 0;
}

bool bodies_enrol(grains *all)
{
    const abut_states *roots = &all->solver->system->roots;
    size_t total = 0;
    for (size_t s = 0; s < roots->count; s++)
        total += roots->at[s]->count;
    if (total > ABUT_MAX_ELEMENTS)
        return abut_error(all->component, NULL, "it has %zu bodies; use at most %u", total, ABUT_MAX_ELEMENTS);
    find_owners(all);
    thin_system(all);
    all->present = all->seen = all->count;
    all->bodies = ABUT_NEW(body, all->count + 1);
    all->origins = ABUT_NEW(origin, all->count);
    all->places = ABUT_NEW(uint32_t, all->count);
    for (uint32_t k = 0; k < all->owners.count; k++) {
        const owner *own = &all->owners.at[k];
        const abut_state *state = own->state;
        for (uint32_t i = 0; i < state->count; i++) {
            const uint32_t place = all->places[own->first + i] = own->first + i;
            all->origins[place] = (origin){k, i};
            all->bodies[place] =
                (body){.radius = own->balls ? own->balls->radius[i] : 0,
                       .inverse_mass = state->mass ? inverse_or_zero(state->mass[i]) : 0,
                       .inverse_inertia = own->plain && state->rigid ? 1 / abut_state_inertia(state, i).z.z : 0,
                       .q = abut_quat_identity()};
        }
    }
    return true;
}

/* Volatile, since GCC 12 would otherwise skip the rounding of a number that has just been stored there. */
static abut_vec3 with_lead(abut_vec3 v, const volatile float *by)
{
    return abut_vec(v.x + (double)by[0], v.y + (double)by[1], v.z + (double)by[2]);
}

/* A velocity that is as it was published stays the same to the bit. */
static void read_rate(abut_vec3 *own, const float by[3], abut_vec3 given)
{
    if (!(abut_square(abut_sub(with_lead(*own, by), given)) == 0))
        *own = abut_sub(given, with_lead(abut_zero(), by));
}

/* Returns how far the body has been moved. */
static double read_body(const grains *all, const owner *own, uint32_t index, body *to)
{
    static const lead none;
    const abut_state *state = own->state;
    const lead *by = own->leads ? &own->leads[index] : &none;
    const double moved = abut_square(abut_sub(state->x[index], to->x));
    to->x = state->x[index];
    read_rate(&to->v, by->linear, state->v[index]);
    if (state->rigid) {
        to->q = state->q[index];
        read_rate(&to->spin, by->angular, state->v[state->count + index]);
    }
    if (state->solver.projection_of && state->mass)
        to->inverse_mass = abut_state_is_locked(state, index) ? 0 : inverse_or_zero(state->mass[index]);
    return moved > 0 && all->begun && own->balls ? sqrt(moved) : 0;
}

/* Returns how far balls have been moved, at most; infinity if a body has come or gone. */
static double read_bodies(void *data, size_t begin, size_t end)
{
    const grains *all = data;
    double furthest = 0;
    for (size_t place = begin; place < end; place++) {
        const origin from = all->origins[place];
        const owner *own = &all->owners.at[from.owner];
        if (own->state->solver.lagging)
            continue;
        const bool lacks = abut_state_is_absent(own->state, from.index), lacked = place >= all->present;
        if (lacks && lacked)
            continue;
        furthest = abut_max(furthest, read_body(all, own, from.index, &all->bodies[place]));
        if (lacks != lacked)
            furthest = HUGE_VAL;
    }
    return furthest;
}

void bodies_read(grains *all)
{
    bool any = false;
    for (size_t k = 0; k < all->owners.count; k++)
        any |= !all->owners.at[k].state->solver.lagging;
    const double moved = any ? abut_parallel_sum(all->count, TASK_BODIES, read_bodies, all) : 0;
    all->travel += moved;
    all->sorted &= moved < HUGE_VAL;
}

static void show_bodies(void *data, size_t begin, size_t end)
{
    const grains *all = data;
    for (size_t place = begin; place < end; place++)
        body_show(all, place);
}

void bodies_show(grains *all)
{
    abut_parallel_for(all->seen, TASK_BODIES, show_bodies, all);
    for (size_t s = 0; s < all->followers.count; s++)
        abut_state_update_mapped(all->followers.at[s]);
}

void bodies_publish(const grains *all, uint32_t place, const wrench *gain)
{
    const body *from = &all->bodies[place];
    const owner *own = owner_at(all, place);
    const abut_state *state = own->state;
    const uint32_t index = all->origins[place].index;
    lead *by = &own->leads[index];
    for (uint32_t k = 0; k < 3; k++) {
        by->linear[k] = (float)gain->linear[k];
        by->angular[k] = (float)gain->angular[k];
    }
    state->x[index] = from->x;
    state->v[index] = with_lead(from->v, by->linear);
    if (state->rigid) {
        state->q[index] = from->q;
        state->v[state->count + index] = with_lead(from->spin, by->angular);
    }
}

wrench bodies_yield(const grains *all, uint32_t place, const wrench *by)
{
    const body *at = &all->bodies[place];
    const owner *own = owner_at(all, place);
    if (own->plain)
        return (wrench){at->inverse_mass * by->linear, at->inverse_inertia * by->angular};
    const abut_state *state = own->state;
    const uint32_t index = all->origins[place].index;
    wrench made = {double4_of(abut_state_project(state, index, double4_vec(at->inverse_mass * by->linear)))};
    if (state->rigid && state->mass) {
        const size_t slot = state->count + index;
        const abut_vec3 torque = abut_state_project(state, slot, double4_vec(by->angular));
        if (abut_square(torque) > 0)
            made.angular = double4_of(abut_state_project(
                state, slot, abut_apply(abut_mat_inverse(abut_state_inertia(state, index)), torque)));
    }
    return made;
}

uint32_t bodies_find(const grains *all, const abut_model *model, uint32_t element)
{
    const owner *own = owner_of(all, model);
    if (!own || model->state->mapping.one_way)
        return all->count;
    const uint32_t point = model->state == own->state && model->arity == 1 ? abut_model_vertex(model, element, 0)
                                                                           : abut_model_frame(model, element);
    return point == ABUT_NONE ? all->count : all->places[own->first + point];
}
