/* The integrators and conjugate gradients, against the recurrences and solutions that they stand for. */
#include "tests/support.h"

/* A unit mass on a spring of stiffness 100 and length 1, stretched by 0.1 and tied to a fixed point. */
static abut_scene *oscillator(const char *solver, double h)
{
    return load_with(
        text("dt='%g'", h),
        text("<Node name='A'>%s<MechanicalObject position='0 0 0 1.1 0 0' rest_position='0 0 0 1 0 0'/><MeshTopology "
             "edges='0 1'/>"
             "<UniformMass vertexMass='1'/><MeshSpringForceField stiffness='100'/><FixedProjectiveConstraint/></Node>",
             solver));
}

TEST(implicit_euler_follows_its_recurrence)
{
    abut_scene *scene = oscillator("<EulerImplicitSolver rayleighMass='0.3' rayleighStiffness='0.02' "
                                   "vdamping='0.5'/><CGLinearSolver threshold='0'/>",
                                   0.02);
    const double h = 0.02, k = 100;
    double x = 0.1, v = 0;
    for (int step = 0; step < 50; step++) {
        v = (v - h * k * x) / (1 + h * 0.3 + h * (h + 0.02) * k);
        x += h * v;
        v *= exp(-h * 0.5);
    }
    run(scene, 50);
    expect_near(state_of(scene, "A")->x[1].x - 1, x, 1e-13);
    expect_vector(state_of(scene, "A")->x[0], abut_zero(), 0);
}
END_TEST

TEST(first_order_relaxes_without_inertia)
{
    abut_scene *scene = oscillator("<EulerImplicitSolver firstOrder='1'/><CGLinearSolver threshold='0'/>", 0.001);
    run(scene, 10);
    expect_near(state_of(scene, "A")->x[1].x - 1, 0.1 / pow(1.1, 10), 1e-14);
}
END_TEST

static const struct {
    const char *solver;
    double order;
} orders[] = {
    {IMPLICIT, 1},
    {"<EulerImplicitSolver trapezoidalScheme='1'/><CGLinearSolver threshold='0'/>", 1},
    {"<EulerExplicitSolver/>", 1},
    {"<EulerExplicitSolver symplectic='0'/>", 1},
    {"<RungeKutta2Solver/>", 2},
    {"<RungeKutta4Solver/>", 4},
};

LOOP_TEST(each_integrator_converges_at_its_order, ABUT_COUNT(orders))
{
    double errors[2];
    for (int k = 0; k < 2; k++) {
        abut_scene *scene = oscillator(orders[_i].solver, 0.002 / (k + 1));
        run(scene, 50 * (k + 1));
        errors[k] = fabs(state_of(scene, "A")->x[1].x - 1 - 0.1 * cos(1));
    }
    expect(errors[0] < 2e-3);
    expect_near(log2(errors[0] / errors[1]), orders[_i].order, 0.05);
}
END_TEST

/* The spring's end moves at 1 m/s, so the second step's first stage must already find it at 0.01. */
TEST(a_path_is_imposed_in_every_stage)
{
    abut_scene *scene = load("<Node name='A'><RungeKutta2Solver/><MechanicalObject position='0 0 0 1 0 0'/>"
                             "<UniformMass vertexMass='1'/><SpringForceField spring='0 1 100 0 1'/>"
                             "<LinearMovementProjectiveConstraint keyTimes='0 1' movements='0 0 0 1 0 0'/></Node>");
    run(scene, 2);
    expect_near(state_of(scene, "A")->x[1].x - 1, 100 * 0.01 * 0.01 * 0.01 / 2, 1e-15);
}
END_TEST

static const char *const tumblers[] = {"EulerExplicitSolver", "RungeKutta4Solver",
                                       "CGLinearSolver threshold='0' tolerance='1e-12'/><EulerImplicitSolver"};

static abut_scene *tumbler(const char *solver, const char *attribute)
{
    return load_with("dt='0.001'",
                     text("<Node name='A'><%s %s/><MechanicalObject template='Rigid3d' velocity='0 0 0 1 0 2'/>"
                          "<UniformMass vertexMass='1 1 1 0 0 0 1 0 0 0 3'/></Node>",
                          solver, attribute));
}

/* In its own frame, a symmetric top's spin circles its axis at the rate (I3 - I1) / I1 times the spin about it. */
LOOP_TEST(a_top_precesses_only_when_its_inertia_turns, ABUT_COUNT(tumblers))
{
    abut_scene *as_sofa = tumbler(tumblers[_i], "rotateInertia='0'"), *scene = tumbler(tumblers[_i], "");
    run(as_sofa, 1000);
    run(scene, 1000);
    expect_vector(state_of(as_sofa, "A")->v[1], abut_vec(1, 0, 2), 0);
    const abut_state *top = state_of(scene, "A");
    expect_vector(abut_unrotate(top->q[0], top->v[1]), abut_vec(cos(4), sin(4), 2), 1e-4);
    expect_vector(abut_apply(abut_state_inertia(top, 0), top->v[1]), abut_vec(1, 0, 6), 1e-2);
}
END_TEST

TEST(a_written_threshold_stops_a_light_body_after_the_first_solve_as_in_sofa)
{
    abut_scene *scene = load_with(
        DOWN, "<Node name='A'><EulerImplicitSolver/><CGLinearSolver threshold='1e-5'/><MechanicalObject/><UniformMass "
              "totalMass='0.01'/></Node>");
    run(scene, 5);
    expect_near(state_of(scene, "A")->v[0].z, -0.01 * G, 1e-15);
}
END_TEST

TEST(an_external_force_acts_for_one_step)
{
    abut_scene *scene = load("<Node name='A'><EulerExplicitSolver/><MechanicalObject externalForce='0 4 "
                             "0'/><UniformMass totalMass='2'/></Node>");
    run(scene, 5);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(0, 0.02, 0), 1e-16);
}
END_TEST
