/* Advice during a run: when it speaks, when it keeps quiet, and that it changes nothing. */
#include "tests/support.h"

#define EXPLICIT "<EulerExplicitSolver/>"
#define WALL \
    "<Node name='Wall'><MechanicalObject template='Rigid3d'/><OBBCollisionModel name='box' extents='0.01 1 1' " FIXED \
    "/></Node>"

static abut_scene *advised(const char *root, const char *inside, int steps)
{
    abut_scene *scene = load_with(root, inside);
    forget_messages();
    expect(abut_scene_give_advice(scene) == ABUT_OK);
    run(scene, steps);
    return scene;
}

static size_t warnings(void)
{
    size_t count = 0;
    for (const char *at = messages(); (at = strstr(at, "warning:")); at++)
        count++;
    return count;
}

static const char *penalties(void)
{
    return pipeline("NewProximityIntersection", 0.1, 0.05, "PenalityContactForceField");
}

/* Of 2 kg. */
static const char *ball(const char *name, const char *at, const char *velocity, const char *solver, double stiffness)
{
    return text("<Node name='%s'>%s<MechanicalObject position='%s' velocity='%s'/><UniformMass totalMass='2'/>"
                "<SphereCollisionModel name='s' radius='0.1' contactStiffness='%g'/></Node>",
                name, solver, at, velocity, stiffness);
}

static const struct {
    const char *at, *velocity, *advice;
} shots[] = {
    {"-70.5 0 0", "100 0 0", "in step 71, /Shot/s (element 0) and /Wall/box (element 0) close by 1, further"},
    {"-0.5 0 0", "100 0 0", "on the pipeline, or dt=\"0.0005\" or alarmDistance=\"1.5\""},
    {"-70.5 1.3 0", "100 0 0", NULL}, /* passes by */
    {"-0.5 0 0", "-100 0 0", NULL},   /* leaves */
    {"-0.19 -9 0", "0 100 0", NULL},  /* skims within reach */
    {"-2 0 0", "5 0 0", NULL},        /* slow enough */
};

LOOP_TEST(only_a_pair_that_hits_too_fast_is_named, ABUT_COUNT(shots))
{
    advised("", text("%s%s" WALL, penalties(), ball("Shot", shots[_i].at, shots[_i].velocity, IMPLICIT, 10)), 100);
    expect(warnings() == (shots[_i].advice != NULL));
    if (shots[_i].advice)
        expect_has(messages(), shots[_i].advice);
}
END_TEST

TEST(bodies_that_fly_together_are_not_blamed)
{
    advised("",
            text("%s%s%s", penalties(), ball("A", "0 0 0", "100 0 0", EXPLICIT, 1),
                 ball("B", "0.28 0 0", "100 0 0", EXPLICIT, 1)),
            50);
    expect(warnings() == 0);
}
END_TEST

TEST(the_tip_of_a_spinning_bar_counts)
{
    advised("",
            text("%s%s<Node name='Bar'>" EXPLICIT "<MechanicalObject template='Rigid3d' velocity='0 0 0 0 0 30'/>"
                 "<UniformMass totalMass='1'/><OBBCollisionModel extents='2 0.01 0.01'/></Node>",
                 penalties(), ball("Ball", "1.8 0.4 0", "0 0 0", IMPLICIT, 0.01)),
            1);
    expect_has(messages(), "close by 0.54,");
}
END_TEST

TEST(a_volley_gives_a_few_lines)
{
    const char *inside = text("%s" WALL, penalties());
    for (int k = 0; k < 6; k++)
        inside = text("%s%s", inside, ball(text("B%d", k), text("-0.5 %g 0", 0.35 * k - 0.9), "100 0 0", IMPLICIT, 1));
    advised("", inside, 3);
    expect(warnings() == 3);
    expect_has(messages(), "left out");
}
END_TEST

/* Two balls of 2 kg meet as 1 kg, on a spring of s^2 / 0.25 N/m. It is stable up to 4 / dt^2, so up to s = 100. */
LOOP_TEST(an_explicit_penalty_is_too_stiff_just_past_its_limit, 3)
{
    const double stiffness = _i == 0 ? 99 : 101;
    const char *own = _i < 2 ? IMPLICIT : "";
    advised("",
            text("%s%s%s%s", penalties(), _i < 2 ? "" : IMPLICIT, ball("A", "0 0 0", "0 0 0", own, stiffness),
                 ball("B", "0.249 0 0", "0 0 0", own, stiffness)),
            5);
    expect(warnings() == (_i == 1));
    if (_i == 1)
        expect_has(messages(), "4.08e+04 N/m acts explicitly on 1 kg, which is stable only below dt = 0.0099");
}
END_TEST

static const char *beams(int iterations)
{
    const char *inside = "";
    for (int k = 0; k < 5; k++)
        inside = text("%s\n<Node name='B%d'>" UNDAMPED "<CGLinearSolver iterations='%d' threshold='0'/>"
                      "<RegularGridTopology n='8 2 2' min='0 0 0' max='%d 1 1'/><MechanicalObject/>"
                      "<UniformMass totalMass='1'/><FixedProjectiveConstraint indices='0 8 16 24'/>"
                      "<HexahedronFEMForceField youngModulus='1e5' poissonRatio='0.3'/></Node>",
                      inside, k, iterations, 4 + k);
    return inside;
}

TEST(starved_gradients_are_named_alike_on_any_threads_and_move_as_without_advice)
{
    const abut_state *watched = state_of(advised(DOWN, beams(2), 30), "B0");
    expect_has(messages(), "did not converge in any of steps 1 to 20");
    expect_has(messages(), "try iterations=\"8\"");
    expect(warnings() == 3);
    const char *said = text("%s", messages());
    use_threads(3);
    advised(DOWN, beams(2), 30);
    ck_assert_str_eq(messages(), said);

    abut_scene *plain = load_with(DOWN, beams(2));
    run(plain, 30);
    for (size_t i = 0; i < watched->count; i++)
        expect_vector(state_of(plain, "B0")->x[i], watched->x[i], 0);
    advised(DOWN, beams(500), 30);
    expect(warnings() == 0);
}
END_TEST

static const struct {
    const char *solver, *attribute, *response;
} sweepers[] = {
    {"<FreeMotionAnimationLoop/><BlockGaussSeidelConstraintSolver tolerance='1e-9'", "maxIterations",
     "FrictionContactConstraint"},
    {"<FreeMotionAnimationLoop/><NNCGConstraintSolver tolerance='1e-9'", "maxIterations", "FrictionContactConstraint"},
    {"<FreeMotionAnimationLoop/><LCPConstraintSolver initial_guess='0' tolerance='1e-9'", "maxIterations",
     "FrictionContactConstraint"},
    {"<LMConstraintSolver", "numIterations", "distanceLMConstraint"},
};

LOOP_TEST(a_column_needs_more_than_two_sweeps, 2 * ABUT_COUNT(sweepers))
{
    const bool starved = _i % 2;
    const char *attribute = sweepers[_i / 2].attribute;
    advised(DOWN,
            text("%s %s='%d'/>%s" SHEET "<Node>" EXPLICIT "<MechanicalObject position='0 0 1 0 0 3 0 0 5 0 0 7 0 0 9'/>"
                 "<UniformMass totalMass='5'/><UncoupledConstraintCorrection/><SphereCollisionModel "
                 "selfCollision='1'/></Node>",
                 sweepers[_i / 2].solver, attribute, starved ? 2 : 1000,
                 pipeline("NewProximityIntersection", 0.3, 0, sweepers[_i / 2].response)),
            40);
    expect(warnings() == starved);
    if (starved)
        expect_has(messages(), text("try %s=\"8\"", attribute));
}
END_TEST
