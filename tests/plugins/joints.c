/* Joints and the solvers of multipliers, against closed forms. */
#include "tests/support.h"

#define EXACT "BlockGaussSeidelConstraintSolver tolerance='1e-13'"
#define PIN "<Node name='P'><MechanicalObject name='m'/></Node>"
#define BOB "<UniformMass vertexMass='1'/><UncoupledConstraintCorrection defaultCompliance='1'/>"
#define BODY "<UniformMass vertexMass='2 1 0.1 0 0 0 0.1 0 0 0 0.1'/><UncoupledConstraintCorrection/>"

static const abut_quat upright = {0, 0, 0, 1};

static const char *joint(const char *first, const char *second, const char *attributes)
{
    return text("<BilateralLagrangianConstraint object1='@%s' object2='@%s' %s/>", first, second,
                strstr(attributes, "_point") ? attributes : text("first_point='0' second_point='0' %s", attributes));
}

static abut_scene *jointed(const char *root, const char *solver, const char *bodies, const char *joints)
{
    return load_with(root, text("<FreeMotionAnimationLoop/><%s/>%s%s", solver, bodies, joints));
}

static const char *const solvers[] = {EXACT, "UnbuiltGaussSeidelConstraintSolver tolerance='1e-13'",
                                      "NNCGConstraintSolver tolerance='1e-13'",
                                      "LCPConstraintSolver tolerance='1e-13'"};

/* It hangs 1 m below its pin, so its inertia there is 1.1 times its mass. */
LOOP_TEST(a_pendulum_swings_at_its_own_frequency, ABUT_COUNT(solvers))
{
    const double angle = 0.01;
    const char *body =
        frame("A", abut_vec(-sin(angle), 0, -cos(angle)), (abut_quat){0, sin(angle / 2), 0, cos(angle / 2)},
              text(IMPLICIT BODY "%s", particles("Top", "0 0 1", "<RigidMapping/>")));
    abut_scene *scene = jointed(DOWN " dt='0.001'", solvers[_i], text(PIN "%s", body), joint("P", "A/Top", ""));
    const abut_state *state = state_of(scene, "A");
    for (int part = 1; part <= 4; part++) {
        run(scene, 500);
        expect_near(state->x[0].x, -angle * cos(sqrt(G / 1.1) * 0.5 * part), 2e-3 * angle);
        expect_near(abut_length(state->x[0]), 1, 1e-8);
    }
}
END_TEST

/* One step of a unit mass from the pin, which would fall freely by 1. */
static const struct {
    const char *solver, *joint;
    double z;
} drops[] = {
    {EXACT, "", 0},
    {EXACT, "activate='0'", -1},
    {EXACT, "rest_vector='0 0 0.25'", 0.25},
    {EXACT " maxIterations='2'", "load='0.25'", -0.75 * 0.75},
    {EXACT " maxIterations='1' sor='0.5'", "", -0.5},
    {EXACT " regularizationTerm='3'", "", -0.75},
    {EXACT " regularizationTerm='3' useSVDForRegularization='1'", "", 0},
    {EXACT " regularizationTerm='3' useSVDForRegularization='1'", "first_point='0 0' second_point='0 0'", -0.6},
};

LOOP_TEST(a_joint_obeys_each_setting, ABUT_COUNT(drops))
{
    abut_scene *scene =
        jointed("dt='1' gravity='0 0 -1'", drops[_i].solver, text(PIN "%s", particles("A", "0 0 0", IMPLICIT BOB)),
                joint("P", "A", drops[_i].joint));
    run(scene, 1);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(0, 0, drops[_i].z), 1e-11);
}
END_TEST

TEST(only_joints_that_oppose_each_other_are_regularised)
{
    abut_scene *scene =
        jointed("dt='1'", EXACT " regularizationTerm='2' useSVDForRegularization='1'",
                text(PIN "%s", particles("A", "0 0 0 0 0 0", IMPLICIT BOB)),
                joint("P", "A", "first_point='0 0 0' second_point='0 0 1' rest_vector='1 0 0 3 0 0 1 0 0'"));
    run(scene, 1);
    expect_near(state_of(scene, "A")->x[0].x, (1.0 + 3) / (2 + 2), 1e-11);
    expect_near(state_of(scene, "A")->x[1].x, 1, 1e-11);
}
END_TEST

/* How far the end of a chain of 12 masses sags in one step, after 40 sweeps. */
static double sag(const char *solver)
{
    const char *points = "";
    for (int k = 0; k < 12; k++)
        points = text("%s 0 0 0", points);
    abut_scene *scene =
        jointed("dt='1' gravity='0 0 -1'", text("%s tolerance='0' maxIterations='40'", solver),
                text(PIN "%s", particles("A", points, IMPLICIT BOB)),
                text("%s%s", joint("P", "A", ""), joint("A", "A", "first_point='0-10' second_point='1-11'")));
    run(scene, 1);
    return fabs(state_of(scene, "A")->x[11].z);
}

TEST(conjugate_gradients_settle_a_chain_sooner)
{
    expect(sag("NNCGConstraintSolver") < sag("BlockGaussSeidelConstraintSolver") / 10);
}
END_TEST

/* A frame that starts at (1, 0, 0), turned by 0.2 about z, is welded to one at the origin. */
static const struct {
    const char *attributes;
    double x, angle;
} welds[] = {
    {"", 0, 0},
    {"keepOrientationDifference='1'", 1, 0.2},
    {"rest_vector='0.5 0 0 0 0 -0.1'", 0.5, -0.1},
};

LOOP_TEST(a_weld_holds_a_frame_in_its_pose, ABUT_COUNT(welds))
{
    const char *bodies = text("%s%s", frame("P", abut_zero(), upright, ""),
                              frame("A", abut_vec(1, 0, 0), (abut_quat){0, 0, sin(0.1), cos(0.1)}, IMPLICIT BODY));
    abut_scene *scene = jointed(DOWN, EXACT, bodies, joint("P", "A", welds[_i].attributes));
    run(scene, 5);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(welds[_i].x, 0, 0), 1e-12);
    expect_vector(abut_quat_to_rotvec(state_of(scene, "A")->q[0]), abut_vec(0, 0, welds[_i].angle), 1e-12);
}
END_TEST
