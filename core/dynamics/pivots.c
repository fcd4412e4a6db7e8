/* Frames that swing about an origin which a constraint holds. Such a frame stays where the scene put it, with its
 * inertia about that origin, so Euler's equations hold for it once its weight has a torque. A force field gives that.
 */
#include "dynamics/mechanics.h"

#include <abut/force.h>

static double freedoms_of(const abut_state *state, size_t slot)
{
    return abut_state_project(state, slot, abut_vec(1, 0, 0)).x + abut_state_project(state, slot, abut_vec(0, 1, 0)).y +
           abut_state_project(state, slot, abut_vec(0, 0, 1)).z;
}

/* Of a small swing, by the mean of the frame's two greater moments of inertia, or nearly so. */
static double square_frequency(const abut_state *state, size_t i)
{
    const abut_mat3 *inertia = &state->inertia[i];
    const double stiffness = abut_length(state->component->node->gravity) * abut_length(state->solver.moment[i]);
    return stiffness > 0 ? 2 * stiffness / (inertia->x.x + inertia->y.y + inertia->z.z) : 0;
}

/* Under backward Euler a torque at the end of the step would drain the swing. So it is taken as at the start, in the
 * frame's own axes, wherever the step is short enough for that to be stable. */
static abut_vec3 felt_gravity(const abut_state *state, size_t i)
{
    const abut_vec3 gravity = state->component->node->gravity;
    const double h = abut_state_newton_step(state);
    if (h == 0 || h * h * square_frequency(state, i) > 1)
        return gravity;
    return abut_rotate(abut_quat_from_rotvec(abut_scale(h, state->v[state->count + i])), gravity);
}

static void add_torques(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const abut_state *state = data;
    (void)stiffness;
    for (size_t i = 0; i < state->count; i++)
        if (abut_square(state->solver.moment[i]) > 0 && abut_state_is_locked(state, i))
            force[state->count + i] =
                abut_add(force[state->count + i],
                         abut_cross(abut_rotate(state->q[i], state->solver.moment[i]), felt_gravity(state, i)));
}

/* The stiffness of a spring at the origin that would swing the frame as fast. A level frame has none at present. */
static double stiffest(const void *data)
{
    const abut_state *state = data;
    double max = 0;
    for (size_t i = 0; i < state->count; i++)
        max = abut_max(max, state->mass[i] * square_frequency(state, i));
    return max;
}

static const abut_component_type weight_type = {
    .name = "PivotWeight",
    .interface_id = ABUT_FORCE_ID,
    .functions = &(const abut_force){sizeof(abut_force), add_torques, .stiffest = stiffest},
};

/* A frame with one axis to turn about has only its moment of inertia about that. Its products of inertia are dropped,
 * since integrators that project an acceleration would let them shorten the period. */
static void keep_axial_inertia(abut_state *state, size_t i)
{
    const size_t slot = state->count + i;
    if (fabs(freedoms_of(state, slot) - 1) > 1e-9)
        return;
    const abut_mat3 along = abut_mat_rotated(abut_mat_rotation(abut_quat_inverse(state->q[i])),
                                             state->solver.projections.at[state->solver.projection_of[slot]].projector),
                    across = abut_mat_madd(abut_mat_uniform(1), -1, along);
    state->inertia[i] =
        abut_mat_madd(abut_mat_rotated(along, state->inertia[i]), 1, abut_mat_rotated(across, state->inertia[i]));
}

void pivots_start(abut_state *state, abut_vec3 *moments)
{
    state->solver.moment = moments;
    state->solver.true_inertia = true;
    for (size_t i = 0; i < state->count; i++)
        if (abut_square(moments[i]) > 0)
            keep_axial_inertia(state, i);
    abut_component *weight = ABUT_NEW(abut_component, 1);
    *weight = *state->component;
    weight->type = &weight_type;
    weight->self = state;
    ABUT_PUSH(state->solver.forces, weight);
}

void pivots_free_spins(abut_state *state)
{
    abut_state_solver *solver = &state->solver;
    for (size_t i = 0; i < state->count; i++) {
        const size_t slot = state->count + i;
        if (abut_square(solver->moment[i]) == 0 || !abut_state_is_projected(state, slot) ||
            freedoms_of(state, slot) < 3)
            continue;
        const abut_projection last = solver->projections.at[--solver->projections.count];
        solver->projections.at[solver->projection_of[last.slot] = solver->projection_of[slot]] = last;
        solver->projection_of[slot] = ABUT_NONE;
    }
}
