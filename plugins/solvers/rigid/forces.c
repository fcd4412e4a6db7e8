/* The bodies' accelerations from everything but contacts and joints. Gravity and loads are constant within a step. Any
 * other force is evaluated by the core, on a system of only those states that it acts on. */
#include "rigid.h"

/* Adds a root to the forced system, once. */
static void add_forced(solver *self, abut_state *root, bool driven)
{
    if (root->count == 0)
        return;
    const uint32_t first = first_body_of(self, root);
    if (!self->forced_first[first]) {
        self->forced_first[first] = true;
        ABUT_PUSH(self->forced.roots, root);
        const abut_buckets *mapped = &self->rest.mapped_of;
        for (uint32_t k = mapped->start[first]; k < mapped->start[first + 1]; k++)
            ABUT_PUSH(self->forced.mapped, self->system->mapped.at[mapped->members[k]]);
    }
    for (uint32_t b = first + (uint32_t)root->count; driven && !self->bodies.at[first].driven && b-- > first;)
        self->bodies.at[b].driven = true;
}

void forces_forget(solver *self)
{
    abut_free(self->forced_first);
    abut_free(self->acceleration);
    self->forced_first = ABUT_NEW(bool, self->bodies.count);
    self->acceleration = ABUT_NEW(abut_vec3, self->system->slots + 1);
    self->forced.roots.count = 0;
}

static void clear_forced(solver *self)
{
    for (size_t s = 0; s < self->forced.roots.count; s++) {
        const uint32_t first = first_body_of(self, self->forced.roots.at[s]);
        self->forced_first[first] = false;
        for (uint32_t b = first; b < first + self->forced.roots.at[s]->count; b++)
            self->bodies.at[b].driven = false;
    }
    const abut_states roots = self->forced.roots, mapped = self->forced.mapped;
    self->forced = *self->system;
    self->forced.roots = (abut_states){roots.at, 0, roots.capacity};
    self->forced.mapped = (abut_states){mapped.at, 0, mapped.capacity};
}

void forces_find_driven(solver *self)
{
    const abut_system *system = self->system;
    const abut_activity *awake = &self->rest.states;
    clear_forced(self);
    for (size_t s = 0; s < awake->roots.count + awake->mapped.count; s++) {
        abut_state *state = s < awake->roots.count ? awake->roots.at[s] : awake->mapped.at[s - awake->roots.count];
        if (state->solver.forces.count > 0 || state->force || state->solver.coupled_mass ||
            (abut_is_mapped(state) && abut_state_contributes(state)))
            add_forced(self, state->root, state->solver.forces.count > 0);
    }
    for (const abut_spring *spring = system->springs.at; spring < system->springs.at + system->springs.count;
         spring++) {
        if (spring->a.moves)
            add_forced(self, spring->a.anchor.state->root, true);
        if (spring->b.moves)
            add_forced(self, spring->b.anchor.state->root, true);
    }
    for (const abut_penalty *spring = system->penalties.at; spring < system->penalties.at + system->penalties.count;
         spring++) {
        if (spring->moves_a)
            add_forced(self, spring->bond->a.state->root, true);
        if (spring->moves_b)
            add_forced(self, spring->bond->b.state->root, true);
    }
}

/* The estimate works on whole vectors, so the forced states are given slots without gaps meanwhile. */
abut_rates forces_rates(const solver *self, double length)
{
    abut_system packed = self->forced;
    size_t *slots = ABUT_SCRATCH(size_t, packed.roots.count);
    packed.slots = 0;
    for (size_t s = 0; s < packed.roots.count; s++) {
        slots[s] = packed.roots.at[s]->solver.slot;
        packed.roots.at[s]->solver.slot = packed.slots;
        packed.slots += abut_slots(packed.roots.at[s]);
    }
    const abut_rates rates = abut_system_rates(&packed, length, 1 / self->dt);
    for (size_t s = 0; s < packed.roots.count; s++)
        packed.roots.at[s]->solver.slot = slots[s];
    return rates;
}

void forces_evaluate(solver *self, double weight)
{
    abut_system_force(&self->forced, ABUT_NO_GYROSCOPE, weight, self->acceleration);
    abut_system_accelerate(&self->forced, self->acceleration);
}

void forces_start(solver *self)
{
    for (const uint32_t *b = self->rest.awake.at; b < self->rest.awake.at + self->rest.awake.count; b++) {
        const body *rb = &self->bodies.at[*b];
        const abut_state *state = rb->state;
        const size_t i = rb->index, angular = state->count + i;
        abut_vec3 linear = rb->moves ? state->component->node->gravity : abut_zero(), turning = abut_zero();
        if (rb->moves && body_is_loaded(rb)) {
            linear = abut_madd(linear, 1 / state->mass[i], state->load[i]);
            if (state->rigid && abut_square(state->load[angular]) > 0)
                turning = abut_state_project(
                    state, angular, abut_apply(abut_mat_inverse(abut_state_inertia(state, i)), state->load[angular]));
        }
        self->acceleration[state->solver.slot + i] = abut_state_project(state, i, linear);
        if (state->rigid)
            self->acceleration[state->solver.slot + angular] = turning;
    }
    forces_evaluate(self, 0);
}
