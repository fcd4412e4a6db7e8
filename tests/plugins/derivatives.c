#include "derivatives.h"

#define NUDGE 1e-6

typedef struct probe {
    abut_state *state;
    double error;
} probe;

abut_scene *load_body(const char *inside)
{
    return load(text("<Node name='A'>" IMPLICIT "%s</Node>", inside));
}

void shake(abut_scene *scene, const char *node, double size)
{
    const abut_state *state = state_of(scene, node);
    for (size_t i = 0; i < state->count; i++)
        state->x[i] = abut_add(state->x[i], random_vector(size));
}

static abut_vec3 *random_slots(size_t count)
{
    abut_vec3 *slots = ABUT_SCRATCH_ZEROED(abut_vec3, count + 1);
    for (size_t i = 0; i < count; i++)
        slots[i] = random_vector(1);
    return slots;
}

static void probe_stiffness(void *data)
{
    probe *result = data;
    abut_system *system = result->state->solver.system;
    abut_vec3 *direction = random_slots(system->slots), *product = abut_system_vector(system);
    abut_vec3 *forces[2] = {abut_system_vector(system), abut_system_vector(system)};
    abut_operator matrix = abut_system_linearise(system, 0, product);
    matrix.stiffness_factor = 1;
    abut_operator_apply(&matrix, direction, product);
    for (int k = 0; k < 2; k++) {
        const abut_poses start = abut_system_save(system);
        abut_system_advance(system, k ? NUDGE : -NUDGE, direction);
        abut_system_update_mapped(system);
        abut_system_force(system, 0, 0, forces[k]);
        abut_system_restore(system, start);
    }
    abut_system_update_mapped(system);
    double error = 0, size = 0;
    for (size_t i = 0; i < system->slots; i++) {
        const abut_vec3 change = abut_scale(0.5 / NUDGE, abut_sub(forces[1][i], forces[0][i]));
        error += abut_square(abut_sub(change, product[i]));
        size += abut_square(change);
    }
    expect(size > 0);
    result->error = sqrt(error / size);
}

double stiffness_error(abut_scene *scene, const char *node)
{
    probe result = {state_of(scene, node), INFINITY};
    expect(abut_scene_call(scene, probe_stiffness, &result) == ABUT_OK);
    return result.error;
}

typedef struct reading {
    abut_state *state;
    abut_vec3 *forces;
} reading;

static void read_forces(void *data)
{
    const reading *result = data;
    abut_vec3 *all = abut_system_vector(result->state->solver.system);
    abut_system_force(result->state->solver.system, 0, 0, all);
    memcpy(result->forces, all + result->state->solver.slot, abut_slots(result->state) * sizeof *all);
}

const abut_vec3 *forces_of(abut_scene *scene, const char *node)
{
    abut_state *state = state_of(scene, node);
    expect(state->solver.system);
    reading result = {state, kept(abut_slots(state), sizeof(abut_vec3))};
    expect(abut_scene_call(scene, read_forces, &result) == ABUT_OK);
    return result.forces;
}

static void probe_mapping(void *data)
{
    abut_state *state = data, *root = state->root;
    const abut_vec3 *rate = random_slots(abut_slots(root)), *force = random_slots(abut_slots(state));
    abut_vec3 *pushed = ABUT_SCRATCH(abut_vec3, abut_slots(state)),
              *pulled = ABUT_SCRATCH_ZEROED(abut_vec3, abut_slots(root));
    abut_state_map_velocity(state, rate, pushed);
    abut_state_map_force(state, force, pulled);
    double power = 0;
    for (size_t i = 0; i < abut_slots(state); i++)
        power += abut_dot(force[i], pushed[i]);
    for (size_t i = 0; i < abut_slots(root); i++)
        power -= abut_dot(pulled[i], rate[i]);
    expect_near(power, 0, 1e-11);

    const abut_vec3 *before = abut_copy(state->x, state->count, sizeof(abut_vec3));
    abut_state_advance(root, NUDGE / 10, rate);
    abut_state_update_mapped(state);
    for (size_t i = 0; i < state->count; i++)
        expect_vector(abut_scale(10 / NUDGE, abut_sub(state->x[i], before[i])), pushed[i], 1e-5);
}

void check_mapping(abut_scene *scene, const char *node)
{
    abut_state *state = state_of(scene, node);
    expect(abut_is_mapped(state) && state->count > 0);
    expect(abut_scene_call(scene, probe_mapping, state) == ABUT_OK);
}
