/* The direct solver and the corrections that use its factors, against conjugate gradients and closed forms. */
#include "tests/support.h"

#define DAMPED "<EulerImplicitSolver rayleighMass='0.1' rayleighStiffness='0.1'/>"
#define DIRECT "<SparseLDLSolver/>"
#define CONVERGED "<CGLinearSolver iterations='500' tolerance='1e-14' threshold='0'/>"
#define BEAM(low) \
    "<RegularGridTopology n='4 2 2' min='0 0 " low "' max='3 1 1'/><MechanicalObject/>" \
    "<HexahedronFEMForceField youngModulus='900' poissonRatio='0.3'/>"
#define MASS "<UniformMass totalMass='2'/>"
#define CLAMP "<FixedProjectiveConstraint indices='0 4 8 12'/>"
#define CARRIED(mapping) \
    "<Node><MechanicalObject position='2.5 0.2 0.4 1 0.7 0.1'/><RestShapeSpringsForceField/>" MASS "<" mapping \
    "/></Node>"

static const char *const bodies[] = {
    BEAM("0") MASS CLAMP,
    BEAM("0") "<MeshMatrixMass totalMass='2'/>" CLAMP,
    BEAM("0") MASS CLAMP "<FixedPlaneProjectiveConstraint direction='1 2 3' indices='3 7'/>",
    BEAM("0") MASS "<FixedProjectiveConstraint endTime='0.1'/>",
    BEAM("0") MASS CARRIED("BarycentricMapping"),
    "<MechanicalObject template='Rigid3d' velocity='0 0 0 1 2 3'/>" MASS CARRIED("RigidMapping"),
};

static void expect_same(const abut_state *a, const abut_state *b)
{
    for (size_t slot = 0; slot < abut_slots(a); slot++)
        expect_vector(a->v[slot], b->v[slot], 1e-9);
}

LOOP_TEST(it_equals_converged_conjugate_gradients, ABUT_COUNT(bodies))
{
    abut_scene *direct = load_with(DOWN, text("<Node name='A'>" DAMPED DIRECT "%s</Node>", bodies[_i]));
    abut_scene *iterated = load_with(DOWN, text("<Node name='A'>" DAMPED CONVERGED "%s</Node>", bodies[_i]));
    run(direct, 20);
    run(iterated, 20);
    expect(abut_length(state_of(direct, "A")->v[1]) > 0.01);
    expect_same(state_of(direct, "A"), state_of(iterated, "A"));
}
END_TEST

/* Spheres in one system strike a beam's corners and bounce off, so blocks come and go. */
static abut_scene *struck_beam(const char *solver)
{
    const char *spheres = "<SphereCollisionModel radius='0.2' contactStiffness='2000'/>";
    return load(text("%s" UNDAMPED "%s<Node name='A'>" BEAM("0") MASS CLAMP
                     "%s</Node>"
                     "<Node name='B'><MechanicalObject position='3 0 1.5 2 1 1.7' velocity='0 0 -2 0 0 -2'/>"
                     "<UniformMass totalMass='0.1'/>%s</Node>",
                     pipeline("MinProximityIntersection", 0.05, 0.01, "PenalityContactForceField"), solver, spheres,
                     spheres));
}

TEST(it_stays_right_when_the_pattern_changes)
{
    abut_scene *direct = struck_beam(DIRECT), *iterated = struck_beam(CONVERGED);
    int changes = 0;
    bool touching = false;
    for (int step = 0; step < 50; step++) {
        run(direct, 1);
        run(iterated, 1);
        expect_same(state_of(direct, "A"), state_of(iterated, "A"));
        expect_same(state_of(direct, "B"), state_of(iterated, "B"));
        changes += touching != (abut_square(force_on(direct, "B")) > 0);
        touching = abut_square(force_on(direct, "B")) > 0;
    }
    expect(changes >= 4);
}
END_TEST

static const char *const corrections[] = {"<LinearSolverConstraintCorrection/>", "<GenericConstraintCorrection/>",
                                          "<UncoupledConstraintCorrection defaultCompliance='8'/>"};
static const char *const solvers[] = {"BlockGaussSeidel", "UnbuiltGaussSeidel", "NNCG"};

LOOP_TEST(a_resting_body_is_borne_with_its_weight, ABUT_COUNT(corrections) * ABUT_COUNT(solvers))
{
    abut_scene *scene =
        load_with("gravity='1 0 -9.81'",
                  text("<FreeMotionAnimationLoop/><%sConstraintSolver tolerance='1e-13'/>%s" SHEET
                       "<Node name='A'><EulerImplicitSolver rayleighStiffness='0.05'/>" DIRECT BEAM("0.1") MASS
                       "<PointCollisionModel/>%s</Node>",
                       solvers[_i / 3], pipeline("MinProximityIntersection", 0.3, 0.1, "FrictionContactConstraint"),
                       corrections[_i % 3]));
    run(scene, 400);
    expect_vector(force_on(scene, "A"), abut_vec(-2, 0, 2 * G), 1e-5);
    expect_near(state_of(scene, "A")->x[0].z, 0.1, 1e-9);
}
END_TEST

/* The springs are along the motion, so the step is linear and a pin does just what a fixed point does. */
LOOP_TEST(a_correction_spreads_a_joints_force_through_the_body, 2)
{
    const char *rope = "<Node name='A'>" DAMPED DIRECT "<MechanicalObject position='0 0 0 0 0 -1 0 0 -2'/>" MASS
                       "<SpringForceField spring='0 1 100 0 1 1 2 50 0 1'/>";
    abut_scene *fixed = load_with(DOWN, text("%s<FixedProjectiveConstraint/></Node>", rope));
    abut_scene *pinned = load_with(DOWN, text("<FreeMotionAnimationLoop/>%s%s%s</Node><BilateralLagrangianConstraint "
                                              "object1='@P' object2='@A' first_point='0' second_point='0'/>",
                                              particles("P", "0 0 0", ""), rope, corrections[_i]));
    run(fixed, 30);
    run(pinned, 30);
    expect(state_of(fixed, "A")->x[2].z < -2.1);
    expect_same(state_of(pinned, "A"), state_of(fixed, "A"));
}
END_TEST

TEST(threads_change_no_correction)
{
    const char *beams = "";
    for (int k = 0; k < 4; k++)
        beams = text("%s<Node name='A%d'>" DAMPED DIRECT BEAM("0.1") MASS "<PointCollisionModel group='1'/>%s</Node>",
                     beams, k, corrections[0]);
    abut_scene *scenes[2];
    for (uint32_t k = 0; k < 2; k++) {
        use_threads(1 + 2 * k);
        scenes[k] =
            load_with(DOWN, text("<FreeMotionAnimationLoop/>%s" SHEET "%s",
                                 pipeline("MinProximityIntersection", 0.3, 0.1, "FrictionContactConstraint"), beams));
        run(scenes[k], 5);
    }
    expect(force_on(scenes[0], "A3").z > 0);
    expect_vector(force_on(scenes[1], "A3"), force_on(scenes[0], "A3"), 0);
}
END_TEST
