/* Integration groups, and the integrator that each gets. */
#include "tests/support.h"

#define GRADIENT "<CGLinearSolver iterations='50' tolerance='1e-12' threshold='0'/>"

static const char *ball(const char *name, double x, const char *solver)
{
    return particles(name, vector_text(abut_vec(x, 0, 1)),
                     text("%s<UniformMass totalMass='1'/><SphereCollisionModel contactStiffness='200'/>", solver));
}

static const char *stages(bool grouped)
{
    return text("%s%s", pipeline("MinProximityIntersection", 0.1, 0, "PenalityContactForceField"),
                grouped ? "<DefaultCollisionGroupManager/>" : "");
}

TEST(groups_are_the_connected_parts_and_dissolve_again)
{
    const double places[] = {4, 20, 0, 12, 2, 10};
    const char *balls = "";
    for (size_t k = 0; k < ABUT_COUNT(places); k++)
        balls = text("%s%s", balls, ball(text("B%zu", k), places[k], IMPLICIT));
    abut_scene *scene = load(text("%s%s" SHEET, stages(true), balls));
    run(scene, 1);
    expect(abut_scene_stats(scene)->groups == 3);
    expect(state_of(scene, "B0")->solver.system == state_of(scene, "B2")->solver.system);
    expect(state_of(scene, "B0")->solver.system != state_of(scene, "B3")->solver.system);
    state_of(scene, "B4")->x[0].y = 9;
    run(scene, 1);
    expect(abut_scene_stats(scene)->groups == 5);
}
END_TEST

/* Two unit masses overlap by DEPTH, with stiffness K between them. */
#define DEPTH 0.1
#define K (200.0 * 200 / 2)
#define H 0.005
#define EXPLICIT_SPEED (H * K * DEPTH)
#define IMPLICIT_SPEED(alpha, beta) (EXPLICIT_SPEED / (1 + H * (alpha) + 2 * H * (H + (beta)) * K))
#define RUNGE_KUTTA_SPEED (EXPLICIT_SPEED * (1 - 2 * K * H * H / 6))

static const struct {
    bool grouped;
    const char *a, *b;
    double speed;
} merges[] = {
    {false, IMPLICIT, IMPLICIT, EXPLICIT_SPEED},
    {true, "<EulerExplicitSolver/>", "<EulerExplicitSolver/>", EXPLICIT_SPEED},
    {true, "<EulerExplicitSolver/>", "<RungeKutta4Solver/>", RUNGE_KUTTA_SPEED},
    {true, "<RungeKutta4Solver/>", "<EulerImplicitSolver rayleighMass='3' rayleighStiffness='0'/>" GRADIENT,
     IMPLICIT_SPEED(3, 0)},
    {true,
     "<EulerImplicitSolver rayleighMass='9' rayleighStiffness='0.01'/><CGLinearSolver iterations='1' tolerance='2' "
     "threshold='1e9'/>",
     "<EulerImplicitSolver rayleighMass='4' rayleighStiffness='0.5'/>" GRADIENT, IMPLICIT_SPEED(4, 0.01)},
    {true, IMPLICIT, "<EulerImplicitSolver vdamping='200' rayleighMass='0' rayleighStiffness='0'/>" GRADIENT,
     IMPLICIT_SPEED(0, 0) / M_E},
};

LOOP_TEST(a_group_gets_its_integrator_by_sofas_table, ABUT_COUNT(merges))
{
    abut_scene *scene = load_with("dt='0.005'", text("%s%s%s", stages(merges[_i].grouped), ball("A", 0, merges[_i].a),
                                                     ball("B", 2 - DEPTH, merges[_i].b)));
    run(scene, 1);
    expect_near(state_of(scene, "A")->v[0].x, -merges[_i].speed, 1e-9);
    expect_near(state_of(scene, "B")->v[0].x, merges[_i].speed, 1e-9);
}
END_TEST
