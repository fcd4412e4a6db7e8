/* Frames whose origin a projective constraint holds, beside the closed forms of a physical pendulum. */
#include "tests/support.h"

static const char *const loops[] = {"<include href='pipelines/rigid.xml'/>", "<include href='pipelines/soft.xml'/>",
                                    "<include href='pipelines/granular.xml'/>", (IMPLICIT), "<EulerExplicitSolver/>"};
static const double sizes[] = {1e-3, 1, 100};

/* A ball on a massless arm. `held` has a 1 for each turn that is fixed. */
static abut_scene *load_bob(const char *loop, double dt, abut_vec3 centre, double radius, const char *held)
{
    return load_with(text("dt='%.17g' " DOWN, dt),
                     text("%s%s", loop,
                          frame("A", abut_zero(), abut_quat_identity(),
                                text("<Node name='Ball'><MechanicalObject position='%s'/><RigidMapping/>"
                                     "<SphereCollisionModel radius='%.17g'/></Node><ShapeMass density='1e3'/>"
                                     "<PartialFixedProjectiveConstraint fixedDirections='1 1 1 %s'/>",
                                     vector_text(centre), radius, held))));
}

/* Let go level, it has the period 4 K(1/2) sqrt(I / m g L). On a hinge, the ball also lies along the axis. */
LOOP_TEST(a_held_frame_swings_with_the_period_of_a_physical_pendulum, 2 * ABUT_COUNT(sizes) * ABUT_COUNT(loops))
{
    const bool hinged = _i % 2;
    const double size = sizes[_i / 2 % 3], period = 4 * 1.8540746773 * sqrt(size * (1 + 0.4 * 0.25) / G);
    const abut_vec3 centre = abut_vec(size, hinged ? size : 0, 0);
    abut_scene *scene = load_bob(loops[_i / 6], period / 200, centre, size / 2, hinged ? "1 0 1" : "0 0 0");
    const abut_state *bob = state_of(scene, "A");
    run(scene, 450);
    expect_vector(abut_rotate(bob->q[0], centre), abut_vec(0, centre.y, -size), 0.03 * size);
    run(scene, 150);
    expect_vector(abut_rotate(bob->q[0], centre), centre, 0.01 * size);
    expect_vector(bob->x[0], abut_zero(), 0);
}
END_TEST

/* At an angle a from the vertical, a spin w about that is steady if w^2 cos a = g / L. */
LOOP_TEST(a_held_frame_circles_as_a_conical_pendulum, ABUT_COUNT(loops))
{
    const abut_vec3 centre = abut_vec(0.6, 0, -0.8);
    const double spin = sqrt(G / 0.8);
    abut_scene *scene = load_bob(loops[_i], 2 * ABUT_PI / spin / 400, centre, 0.3, "0 0 0");
    abut_state *bob = state_of(scene, "A");
    bob->v[1].z = spin;
    run(scene, 500);
    expect_vector(abut_rotate(bob->q[0], centre), abut_vec(0, 0.6, -0.8), 0.02);
}
END_TEST
