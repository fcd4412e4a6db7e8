/* Tries a force field on a slightly strained cube: its stiffness against finite differences, and its forces for action
 * and reaction. */
#include "verify.h"

enum { CASES = 10 };

#define STRAIN 0.01
#define NUDGE 1e-6 /* m */
/* Corotational elements leave out terms of the order of the strain. */
#define TOLERANCE 0.1

typedef struct subject {
    trial *run;
    abut_state *state;
} subject;

static abut_draft *draft_of(const trial *run, const abut_type_info *field, bool rigid)
{
    abut_draft *draft = trial_start(run);
    abut_draft_add(draft, "EulerImplicitSolver");
    abut_draft_add(draft, "CGLinearSolver");
    abut_draft_add(draft, "MechanicalObject");
    abut_draft_text(draft, "template", rigid ? "Rigid3d" : "Vec3d");
    abut_draft_text(draft, "position",
                    rigid
                        ? "-.5 -.5 0 0 0 0 1  .5 .5 0 0 0 0 1"
                        : "-.5 -.5 -.5  .5 -.5 -.5  .5 .5 -.5  -.5 .5 -.5  -.5 -.5 .5  .5 -.5 .5  .5 .5 .5  -.5 .5 .5");
    abut_draft_add(draft, "MeshTopology");
    abut_draft_text(draft, "edges", rigid ? "0 1" : "0 1 1 2 2 3 0 2 0 3 0 6 4 5 5 6 6 7");
    if (!rigid) {
        abut_draft_text(draft, "triangles", "0 2 1 0 3 2");
        abut_draft_text(draft, "quads", "4 5 6 7");
        abut_draft_text(draft, "tetrahedra", "0 1 2 6 0 2 3 6 0 3 7 6 0 7 4 6 0 4 5 6 0 5 1 6");
        abut_draft_text(draft, "hexahedra", "0 1 2 3 4 5 6 7");
    }
    abut_draft_add(draft, "UniformMass");
    abut_draft_text(draft, "totalMass", "1");
    specimens_add_example(draft, field, 1);
    return draft;
}

/* The force after a move by `amount` times `motion`, which is then taken back. */
static const abut_vec3 *force_after(abut_system *system, double amount, const abut_vec3 *motion)
{
    abut_vec3 *force = abut_system_vector(system);
    const abut_poses start = abut_system_save(system);
    abut_system_advance(system, amount, motion);
    abut_system_force(system, ABUT_NO_GYROSCOPE, 0, force);
    abut_system_restore(system, start);
    return force;
}

static double distance_between(const abut_vec3 *a, double factor, const abut_vec3 *b, size_t count)
{
    double sum = 0;
    for (size_t k = 0; k < count; k++)
        sum += abut_square(abut_madd(a[k], -factor, b[k]));
    return sqrt(sum);
}

static bool check_stiffness(const subject *body)
{
    abut_system *system = body->state->solver.system;
    abut_vec3 *motion = abut_system_vector(system), *product = abut_system_vector(system),
              *change = abut_system_vector(system);
    for (size_t k = 0; k < system->slots; k++)
        motion[k] = draw_point(body->run, 1, false);
    abut_operator matrix = abut_system_linearise(system, ABUT_NO_GYROSCOPE, product);
    matrix.stiffness_factor = 1;
    abut_operator_apply(&matrix, motion, product);
    const abut_vec3 *ahead = force_after(system, NUDGE, motion), *behind = force_after(system, -NUDGE, motion);
    for (size_t k = 0; k < system->slots; k++)
        change[k] = abut_scale(0.5 / NUDGE, abut_sub(ahead[k], behind[k]));
    const double error = distance_between(change, 1, product, system->slots),
                 size = distance_between(change, 0, change, system->slots);
    if (!isfinite(error))
        return trial_fail(body->run, "its force or its stiffness is not finite");
    return error <= TOLERANCE * size ||
           trial_fail(body->run, "its stiffness is not the derivative of its force: it is out by %.3g N/m in %.3g",
                      error, size);
}

/* A force that a translation leaves as it is acts within the body, so what strain adds to it must sum to zero. */
static bool check_reaction(const subject *body, const abut_vec3 *at_rest)
{
    abut_system *system = body->state->solver.system;
    abut_vec3 *shift = abut_system_vector(system), sum = abut_zero();
    for (size_t k = 0; k < system->slots; k++)
        shift[k] = k < body->state->count ? ABUT_GENERIC_DIRECTION : abut_zero();
    const abut_vec3 *force = force_after(system, 0, shift), *shifted = force_after(system, STRAIN, shift);
    const double size = distance_between(force, 1, at_rest, system->slots);
    for (size_t k = 0; k < body->state->count; k++)
        sum = abut_add(sum, abut_sub(force[k], at_rest[k]));
    return distance_between(force, 1, shifted, system->slots) > 1e-4 * size || abut_length(sum) <= 1e-4 * size ||
           trial_fail(body->run, "action and reaction differ: the forces within a body add up to %.3g N",
                      abut_length(sum));
}

static void try_strains(void *data)
{
    const subject *body = data;
    abut_state *state = body->state;
    const abut_vec3 *at_rest = force_after(state->solver.system, 0, state->v);
    for (uint32_t c = 0; c < CASES; c++) {
        for (size_t k = 0; k < state->count; k++)
            state->x[k] = abut_madd(draw_point(body->run, STRAIN / 10, false), 1 + STRAIN, state->rest_x[k]);
        if (!check_reaction(body, at_rest) || !check_stiffness(body))
            return;
        const abut_vec3 *force = force_after(state->solver.system, 0, state->v);
        body->run->found->cases += distance_between(force, 0, force, abut_slots(state)) > 0; /* or else it is idle */
    }
}

void try_force(trial *run, const void *field)
{
    abut_scene *scene = trial_load(run, draft_of(run, field, false));
    if (!scene) {
        trial_skip(run);
        scene = trial_load(run, draft_of(run, field, true));
    }
    size_t count = 0;
    if (scene && abut_scene_call(scene, try_strains, &(subject){run, abut_scene_states(scene, &count)[0]}) != ABUT_OK)
        trial_fail(run, "it reports an error: %s", console_kept_error());
    if (scene)
        snprintf(run->found->skipped, sizeof run->found->skipped,
                 "its type needs an `example` with which it exerts a force");
    abut_scene_free(scene);
}
