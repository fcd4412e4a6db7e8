/* The system's bodies, and how each answers an impulse. */
#include "rigid.h"

enum { TASK_BODIES = 512 };

/* Their inverses must fit in single precision. */
#define WIDEST_MASS 1e32

static double radius_of(const abut_state *state, size_t index)
{
    if (!state->inertia || state->mass[index] <= 0)
        return 0;
    const abut_mat3 *inertia = &state->inertia[index];
    return sqrt((inertia->x.x + inertia->y.y + inertia->z.z) / state->mass[index]);
}

static void check_model(const solver *self, const abut_model *model)
{
    const abut_state *state = model->state, *root = state->root;
    const bool blends = state->widest > 1 || (model->arity > 1 && !root->rigid);
    if (self->first_body[model->index] == 0 || !model->active || !blends)
        return;
    if (root->mass || model->moving)
        abut_error(
            model->component, NULL,
            "its elements lie between the points of %s, but RigidBodySolver moves only whole bodies; put it on a "
            "rigid frame with a RigidMapping, or use pipelines/soft.xml%s",
            abut_path(root->component), root->mass ? "" : ", or set moving=\"0\" if it stays still");
}

static void check_mass(const abut_state *state, size_t index)
{
    const double mass = state->mass ? state->mass[index] : 0, radius = radius_of(state, index);
    const double least = radius > 0 && radius < 1 ? mass * radius * radius : mass,
                 most = mass * abut_max(1, radius * radius);
    if (mass > 0 && (least < 1 / WIDEST_MASS || most > WIDEST_MASS))
        abut_error(state->component, NULL, "RigidBodySolver needs masses and inertias from %g to %g; use other units",
                   1 / WIDEST_MASS, WIDEST_MASS);
}

void bodies_enrol(solver *self, const abut_system *system)
{
    uint32_t *first_at_slot = ABUT_SCRATCH(uint32_t, system->slots + 1);
    ABUT_PUSH(self->bodies, (body){.round = true});
    for (size_t s = 0; s < system->roots.count; s++) {
        abut_state *state = system->roots.at[s];
        first_at_slot[state->slot] = (uint32_t)self->bodies.count;
        for (uint32_t i = 0; i < state->count; i++)
            ABUT_PUSH(self->bodies, (body){state, i, !state->inertia || abut_mat_is_uniform(state->inertia[i]),
                                           .size = radius_of(state, i)});
        for (size_t i = 0; i < state->count; i++)
            check_mass(state, i);
        self->has_forces |= state->forces.count > 0;
    }
    for (size_t s = 0; s < system->mapped.count; s++) {
        const abut_state *state = system->mapped.at[s];
        self->has_forces |= state->forces.count > 0;
        if (state->mass && !state->one_way)
            abut_error(state->component, NULL,
                       "RigidBodySolver cannot use the mass of a mapped state; move it beside %s",
                       abut_path(state->root->component));
    }
    size_t count = 0;
    abut_model *const *models = abut_scene_models(self->scene, &count);
    self->first_body = ABUT_NEW(uint32_t, count);
    for (size_t m = 0; m < count; m++) {
        const abut_state *root = models[m]->state->root;
        self->first_body[m] = root->home == system ? first_at_slot[root->slot] : 0;
        check_model(self, models[m]);
    }
}

/* The inverse of a slot's mass, within the directions that its constraints leave free. */
static float8 inverse_of(const abut_state *state, size_t slot, abut_mat3 mass, bool round)
{
    const bool held = abut_state_is_held(state, slot);
    if (round && !held) {
        const float inverse = mass.x.x > 0 ? (float)(1 / mass.x.x) : 0;
        return (float8){inverse, inverse, inverse};
    }
    const double trace = mass.x.x + mass.y.y + mass.z.z;
    const abut_mat3 freedom = held ? state->holds.at[state->hold_of[slot]].freedom : abut_mat_uniform(1);
    abut_mat3 m = abut_mat_invert_symmetric(held ? abut_mat_turned(freedom, mass) : mass, 1e-12 * trace);
    m = held ? abut_mat_turned(freedom, m) : m;
    return float8_of(abut_vec(m.x.x, m.y.y, m.z.z), abut_vec(m.x.y, m.y.z, m.z.x));
}

static void prepare_some(void *data, size_t begin, size_t end)
{
    const step *work = data;
    for (size_t b = begin; b < end; b++) {
        const body *own = &work->self->bodies.at[b];
        const abut_state *state = own->state;
        const uint32_t i = own->index;
        float8 linear = {0}, angular = {0};
        if (state && state->mass && !own->asleep) {
            linear = inverse_of(state, i, abut_mat_uniform(state->mass[i]), true);
            if (state->rigid)
                angular = inverse_of(state, state->count + i,
                                     own->round ? state->inertia[i] : abut_state_inertia(state, i), own->round);
        }
        work->inverse_mass[b] = linear;
        work->inverse_inertia[b] = angular;
        work->moves[b] = linear[0] + linear[1] + linear[2] + angular[0] + angular[1] + angular[2] > 0;
        work->velocity[b] = state ? float8_of(state->v[i], body_spin(own)) : float8_all(0);
        work->moved[b] = float8_all(0);
        work->position[b] = body_position(own);
    }
}

void bodies_prepare(step *work)
{
    const size_t count = work->self->bodies.count;
    work->velocity = ABUT_SCRATCH(float8, count);
    work->moved = ABUT_SCRATCH(float8, count);
    work->inverse_mass = ABUT_SCRATCH(float8, count);
    work->inverse_inertia = ABUT_SCRATCH(float8, count);
    work->position = ABUT_SCRATCH(abut_vec3, count);
    work->tallies = ABUT_SCRATCH(tally, count);
    work->moves = ABUT_SCRATCH(bool, count);
    abut_parallel_for(count, TASK_BODIES, prepare_some, work);
}
