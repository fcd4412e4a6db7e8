/* Gathers a component's springs, and finds their forces and stiffness. */
#include "springs.h"

/* A safety factor on the damping at which an explicit damper between two points is marginally stable. */
#define STABLE_SHARE 0.9

const abut_attribute spring_set_attributes[] = {
    {"object1", ABUT_FIELD(spring_set, state_link), NULL, NULL, "The state; by default the nearest",
     .choices = ABUT_STATE_ID, .aliases = "mstate"},
    {"topology", ABUT_FIELD(spring_set, topology_link), NULL, NULL, "The topology; by default the nearest",
     .choices = ABUT_TOPOLOGY_ID},
    ABUT_LACKING("rayleighStiffness", "0", "set it on the integrator"),
    {0},
};

const abut_attribute spring_range_attributes[] = {
    {"localRange", ABUT_FIELD(spring_set, range), "-1 -1", NULL,
     "The first and the last point to give springs to; -1 for no limit", .width = 2},
    {0},
};

abut_topology *springs_start(abut_component *component)
{
    spring_set *set = component->self;
    set->state = abut_state_take_force(component, set->state_link);
    return set->state ? abut_topology_need(component, set->topology_link, set->state) : NULL;
}

void springs_add(spring_set *set, spring added)
{
    if (added.a == added.b)
        return;
    added.edge = abut_state_couple(set->state, added.a, added.b);
    ABUT_PUSH(set->springs, added);
}

bool springs_in_range(const spring_set *set, uint32_t lo, uint32_t hi)
{
    const double *range = set->range.at;
    return set->range.count == 0 || ((range[0] == UINT32_MAX || lo >= range[0]) && (range[1] < 0 || hi <= range[1]));
}

void springs_add_once(spring_set *set, spring added)
{
    const uint32_t index = (uint32_t)set->joined.count;
    if (abut_hash_map_add(&set->joined, abut_unordered(added.a, added.b), index) == index)
        springs_add(set, added);
}

bool springs_done(const abut_component *component, const char *remedy)
{
    spring_set *set = component->self;
    abut_hash_map_free(&set->joined);
    if (set->springs.count == 0)
        abut_warn(component, NULL, "it makes no springs; %s", remedy);
    return true;
}

/* The part of a spring's damping that its own stiffness does not keep stable, under a linearly implicit integrator. */
static double excess_damping(const abut_system *system, const spring *s)
{
    return s->damping - abut_damper_split(system, s->damping, s->stiffness, 0).damping;
}

/* For each point, its mass per N s/m of excess damping, in the direction where that excess is greatest. The mass is
 * divided among all force fields of the state. In scratch memory; NULL if there is no excess or no mass. */
static const double *masses_for_damping(const spring_set *set)
{
    const abut_state *state = set->state;
    const abut_system *system = state->root->solver.system;
    abut_mat3 *sums = NULL;
    if (!system || system->lookahead == 0 || !state->mass)
        return NULL;
    for (const spring *s = set->springs.at; s < set->springs.at + set->springs.count; s++) {
        const double excess = s->damping > 0 ? excess_damping(system, s) : 0;
        if (excess == 0)
            continue;
        const abut_vec3 axis = abut_unit_or(abut_sub(state->x[s->b], state->x[s->a]), abut_zero());
        sums = sums ? sums : ABUT_SCRATCH_ZEROED(abut_mat3, state->count);
        sums[s->a] = abut_mat_madd(sums[s->a], excess, abut_mat_outer(axis, axis));
        sums[s->b] = abut_mat_madd(sums[s->b], excess, abut_mat_outer(axis, axis));
    }
    double *masses = sums ? ABUT_SCRATCH(double, state->count) : NULL;
    for (size_t i = 0; masses && i < state->count; i++) { /* Gershgorin's bound on the greatest eigenvalue */
        const abut_mat3 m = abut_mat_columns(abut_vec_abs(sums[i].x), abut_vec_abs(sums[i].y), abut_vec_abs(sums[i].z));
        const double greatest = abut_max_coordinate(abut_apply(m, abut_vec(1, 1, 1)));
        masses[i] = greatest > 0 ? STABLE_SHARE * state->mass[i] / (double)state->solver.forces.count / greatest : 0;
    }
    return masses;
}

void springs_add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const spring_set *set = data;
    const abut_vec3 *x = set->state->x, *v = set->state->v;
    const abut_system *sys = set->state->root->solver.system;
    const bool by_newton = abut_state_newton_step(set->state) > 0;
    const size_t mark = abut_scratch_mark();
    const double *masses = masses_for_damping(set);
    for (size_t i = 0; i < set->springs.count; i++) {
        const spring *s = &set->springs.at[i];
        if (abut_state_is_absent(set->state, s->a) || abut_state_is_absent(set->state, s->b))
            continue;
        const double mass = masses ? excess_damping(sys, s) * abut_min(masses[s->a], masses[s->b]) : 0;
        const abut_damper d =
            s->damping > 0 ? abut_damper_split(sys, s->damping, s->stiffness, mass) : (abut_damper){0};
        const abut_spring_force pull =
            spring_force(s, d, abut_sub(x[s->b], x[s->a]), abut_sub(v[s->b], v[s->a]), by_newton);
        force[s->a] = abut_add(force[s->a], pull.force);
        force[s->b] = abut_sub(force[s->b], pull.force);
        if (!stiffness)
            continue;
        abut_mat3 *block = &stiffness->edge[s->edge];
        *block = abut_mat_madd(abut_mat_madd(*block, 1, abut_mat_uniform(pull.across)), pull.along - pull.across,
                               abut_mat_outer(pull.axis, pull.axis));
    }
    abut_scratch_release(mark);
}
