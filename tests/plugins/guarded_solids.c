/* Continuous detection of slender, spinning and tangled solids, under an integrator. */
#include "tests/support.h"

/* The penalty is too weak to matter, so that impacts alone hold the bodies. */
#define GUARDED \
    "<CollisionPipeline continuous='1'/><BruteForceBroadPhase/><ExactIntersection alarmDistance='0' " \
    "contactDistance='0'/><CollisionResponse response='PenaltyWithFriction' responseParams='mu=0.5'/>" \
    "<EulerImplicitSolver rayleighMass='0' rayleighStiffness='0' rotateInertia='1'/><CGLinearSolver iterations='50' " \
    "tolerance='1e-12' threshold='0'/>"

/* Of a body of unit mass. */
static double energy_of(const abut_state *body)
{
    const abut_vec3 spin = body->v[1];
    return G * body->x->z +
           (abut_square(*body->v) + abut_dot(spin, abut_apply(abut_state_inertia(body, 0), spin)) / *body->mass) / 2;
}

/* A pencil, a square rod and a card, which turn by up to radians in a step once they have landed. */
LOOP_TEST(impacts_give_a_slender_body_no_energy, 18)
{
    seed((uint64_t)_i);
    const double size = pow(10, uniform(-0.5, 0.5));
    const char *const models[] = {
        text("<CylinderCollisionModel radii='%g' heights='%g'/>", 0.004 * size, 0.18 * size),
        text("<OBBCollisionModel extents='%s'/>", vector_text(abut_scale(size, abut_vec(0.004, 0.09, 0.004)))),
        text("<OBBCollisionModel extents='%s'/>", vector_text(abut_scale(size, abut_vec(0.05, 0.002, 0.04))))};
    abut_scene *scene = load_with(
        DOWN, text(GUARDED "<PlaneCollisionModel points='0 0 0' normals='0 0 1' contactStiffness='1e-9'/>%s",
                   frame("Body", abut_vec(0, 0, 1.1), random_turn(), text("<ShapeMass/>%s", models[_i % 3]))));
    const abut_state *body = state_of(scene, "Body");
    const double first = energy_of(body);
    double least = first;
    for (int step = 0; step < 120; step++) {
        run(scene, 1);
        least = fmin(least, energy_of(body));
        expect(energy_of(body) < least + 0.02 * first && body->x->z > 0);
    }
    expect(abut_scene_stats(scene)->impacts > 0);
}
END_TEST

/* Rounds of impacts could not part them, and each round would cost as much as detecting them again. */
TEST(tangled_fields_are_left_to_their_response)
{
    const char *ring =
        "<ShapeMass/><DistanceFieldCollisionModel function='hypot(hypot(x, y) - 0.6, z) - 0.3' box='-1 -1 "
        "-0.4 1 1 0.4' spacing='0.07'/>";
    abut_scene *scene =
        load(text(GUARDED "%s%s", frame("A", abut_zero(), abut_quat_identity(), ring),
                  frame("B", abut_vec(0.3, 0.1, 0.2), abut_quat_from_rotvec(abut_vec(0.5, 0.2, 0)), ring)));
    *state_of(scene, "B")->v = abut_vec(-1, 0, -1);
    run(scene, 5);
    expect(abut_scene_stats(scene)->contacts > 0 && abut_scene_stats(scene)->impacts == 0);
}
END_TEST
