/* Penalties, multipliers and projections, against closed forms. */
#include "reference.h"

#define PENALTY "PenalityContactForceField"
#define MULTIPLIERS "<FreeMotionAnimationLoop/><BlockGaussSeidelConstraintSolver tolerance='1e-12'/>"
#define REACTS "<UncoupledConstraintCorrection/>"
#define BLOCK "<UniformMass vertexMass='2 1 0.01 0 0 0 0.01 0 0 0 0.01'/><OBBCollisionModel extents='0.2 0.2 0.1'/>"

static const abut_quat upright = {0, 0, 0, 1};

static const struct {
    const char *floor, *model;
    double distance; /* that the stiffness is divided by */
} resting[] = {
    {SHEET, "<SphereCollisionModel radius='0.5'/>", 0.1},
    {SHEET, "<OBBCollisionModel defaultExtent='0.5'/>", 0.1},
    {SLAB, "<OBBCollisionModel defaultExtent='0.5'/>", 0.1},
    {SHEET, "<CapsuleCollisionModel/>", 0.1},
    {SLAB, "<Node><MechanicalObject/><SphereCollisionModel radius='0.5'/><RigidMapping/></Node>", 0.6},
};

LOOP_TEST(a_penalty_sinks_by_weight_over_one_contacts_stiffness, ABUT_COUNT(resting))
{
    const char *body_xml =
        frame("A", abut_vec(0, 0, 0.6), upright,
              text("<EulerImplicitSolver rayleighMass='20'/><CGLinearSolver threshold='0' tolerance='1e-12'/>"
                   "<UniformMass totalMass='0.5'/>%s",
                   resting[_i].model));
    abut_scene *scene = load_with(
        DOWN, text("%s%s%s", pipeline("MinProximityIntersection", 0.3, 0.1, PENALTY), body_xml, resting[_i].floor));
    run(scene, 400);
    expect_near(state_of(scene, "A")->x[0].z, 0.6 - 0.5 * G * resting[_i].distance / 100, 1e-8);
    expect_vector(force_on(scene, "A"), abut_vec(0, 0, 0.5 * G), 1e-6);
}
END_TEST

TEST(a_penalty_keeps_the_deepest_contact_of_a_sphere_with_a_mesh)
{
    const char *corner = particles("Corner", "0 -9 0  0 9 0  9 0 0  0 0 9",
                                   "<MeshTopology triangles='0 2 1 0 1 3'/><TriangleCollisionModel " FIXED "/>");
    abut_scene *scene = load(
        text("%s%s%s", pipeline("MinProximityIntersection", 0.3, 0, PENALTY), corner,
             particles("A", "0.9 0 0.8", "<EulerExplicitSolver/><UniformMass totalMass='1'/><SphereCollisionModel/>")));
    run(scene, 1);
    expect(abut_scene_stats(scene)->contacts == 2);
    expect_vector(force_on(scene, "A"), abut_vec(0, 0, 100 * 0.2), 1e-12);
}
END_TEST

static const char *const solvers[][2] = {
    {IMPLICIT, PENALTY},
    {"<EulerExplicitSolver/>", PENALTY},
    {"<RungeKutta4Solver/>", PENALTY},
    {MULTIPLIERS IMPLICIT, "FrictionContactConstraint"},
    {IMPLICIT "<LMConstraintSolver/>", "distanceLMConstraint"},
};

/* Under every response, each pair of shapes pushes apart, keeps its momentum, and reports the force that it felt. */
LOOP_TEST(every_pair_of_shapes_responds, ABUT_COUNT(solvers))
{
    const char *more = text("<UniformMass vertexMass='2'/>%s",
                            _i == 3 ? "<UncoupledConstraintCorrection defaultCompliance='0.5'/>" : "");
    for (int cell = 0; cell < BODY_KINDS * BODY_KINDS; cell++) {
        abut_scene *scene = NULL;
        for (size_t count = 0; count == 0;) {
            const body a = random_body((body_kind)(cell / BODY_KINDS), abut_zero(), 1),
                       b = random_body((body_kind)(cell % BODY_KINDS), random_vector(1.5), 1);
            const double gap = signed_gap(&a, &b);
            if (gap < 0.05 || gap > 0.4)
                continue;
            scene = load(text("%s%s%s%s", solvers[_i][0],
                              pipeline("NewProximityIntersection useLineLine='1'", 0.5, 0.5, solvers[_i][1]),
                              body_node(&a, "A", "", more), body_node(&b, "B", "", more)));
            detect(scene, &count);
        }
        size_t count = 0;
        const abut_contact *first = abut_scene_contacts(scene, &count);
        const abut_vec3 approach = abut_scale(first->a->state == state_of(scene, "A") ? 1 : -1, first->normal);
        abut_state *states[2] = {state_of(scene, "A"), state_of(scene, "B")};
        for (size_t i = 0; i < states[0]->count; i++)
            states[0]->v[i] = approach;
        run(scene, 1);
        abut_vec3 momentum[2] = {abut_scale(-2 * (double)states[0]->count, approach), abut_zero()};
        for (size_t s = 0; s < 2; s++)
            for (size_t i = 0; i < states[s]->count; i++)
                momentum[s] = abut_madd(momentum[s], 2, states[s]->v[i]);
        expect(abut_dot(momentum[1], approach) > 1e-3);
        expect_vector(momentum[0], abut_neg(momentum[1]), 1e-8);
        expect_vector(abut_scale(0.01, force_on(scene, "B")), momentum[1], 1e-8);
    }
}
END_TEST

static const struct {
    const char *loop, *response, *body;
} slopes[] = {
    {MULTIPLIERS, "FrictionContactConstraint' responseParams='mu=%g", REACTS},
    {"<FreeMotionAnimationLoop solveVelocityConstraintFirst='1'/><BlockGaussSeidelConstraintSolver tolerance='1e-12' "
     "sor='0.9'/>",
     "FrictionContactConstraint' responseParams='mu=%g", REACTS},
    {"<FreeMotionAnimationLoop/><LCPConstraintSolver tolerance='1e-12' mu='%g'/>", "FrictionContactConstraint",
     "<UncoupledConstraintCorrection useOdeSolverIntegrationFactors='0'/>"},
    {"<LMConstraintSolver numIterations='500' maxError='1e-10'/>", "distanceLMConstraint", ""},
};

static const char *with_number(const char *pattern, double value)
{
    const char *mark = strstr(pattern, "%g");
    return mark ? text("%.*s%g%s", (int)(mark - pattern), pattern, value, mark + 2) : pattern;
}

LOOP_TEST(a_block_on_a_slope_obeys_coulomb, ABUT_COUNT(slopes))
{
    const double slope = 20 * ABUT_PI / 180, h = 0.01, frictions[] = {0, 0.2, 0.5};
    for (size_t k = 0; k < ABUT_COUNT(frictions); k++) {
        const double mu = frictions[k];
        const char *block =
            frame("A", abut_vec(0, 0, 0.1), upright,
                  text(IMPLICIT "%s<UniformMass vertexMass='2 1 0.01 0 0 0 0.01 0 0 0 0.01'/><OBBCollisionModel "
                                "extents='0.2 0.2 0.1' contactFriction='%g'/>",
                       slopes[_i].body, 2 * mu));
        const char *floor = frame("Floor", abut_vec(0, 0, -1), upright,
                                  "<OBBCollisionModel extents='50 50 1' contactFriction='0.5' " FIXED "/>");
        abut_scene *scene = load_with(
            text("gravity='%s'", vector_text(abut_vec(G * sin(slope), 0, -G * cos(slope)))),
            text("%s%s%s%s", with_number(slopes[_i].loop, mu),
                 pipeline("NewProximityIntersection", 0.02, 0, with_number(slopes[_i].response, mu)), block, floor));
        run(scene, 50);
        const double acceleration = fmax(0, G * (sin(slope) - mu * cos(slope)));
        expect_vector(state_of(scene, "A")->x[0], abut_vec(acceleration * h * h * 50 * 51 / 2, 0, 0.1), 1e-6);
        expect_vector(force_on(scene, "A"), abut_vec(2 * (acceleration - G * sin(slope)), 0, 2 * G * cos(slope)), 1e-4);
    }
}
END_TEST

TEST(a_sliding_ball_ends_up_rolling_at_five_sevenths_of_its_speed)
{
    abut_scene *scene =
        load_with(DOWN " dt='1e-4'", text(MULTIPLIERS "%s" SHEET "%s",
                                          pipeline("MinProximityIntersection", 0.02, 0, "FrictionContactConstraint"),
                                          frame("A", abut_vec(0, 0, 0.5), upright,
                                                "<EulerExplicitSolver/><UniformMass vertexMass='1 1 0.1 0 0 0 0.1 0 0 "
                                                "0 0.1'/><SphereCollisionModel radius='0.5'/>" REACTS)));
    abut_state *ball = state_of(scene, "A");
    ball->v[0].x = 1;
    run(scene, 600);
    expect_near(ball->v[0].x, 5.0 / 7, 2e-4);
    expect_near(ball->v[1].y * 0.5, 5.0 / 7, 2e-4);
}
END_TEST

LOOP_TEST(a_projected_ball_rests_under_every_integrator, 4)
{
    const char *integrators[] = {IMPLICIT, "<EulerExplicitSolver/>", "<EulerExplicitSolver symplectic='0'/>",
                                 "<RungeKutta4Solver/>"};
    abut_scene *scene =
        load_with(DOWN, text("%s<LMConstraintSolver/>%s" SLAB "%s", integrators[_i],
                             pipeline("NewProximityIntersection", 0.1, 0, "distanceLMConstraint"),
                             particles("A", "0 0 1", "<UniformMass totalMass='2'/><SphereCollisionModel/>")));
    run(scene, 200);
    expect_near(state_of(scene, "A")->x[0].z, 1, 1e-6);
    expect_vector(force_on(scene, "A"), abut_vec(0, 0, 2 * G), 1e-6);
}
END_TEST

TEST(a_spinning_cylinder_keeps_its_spin_on_a_frictionless_floor)
{
    const char *roller = frame("A", abut_vec(0, 0, 0.5), upright,
                               IMPLICIT REACTS "<UniformMass totalMass='1'/><CylinderCollisionModel/>");
    abut_scene *scene = load_with(
        DOWN,
        text(MULTIPLIERS "%s" SLAB "%s",
             pipeline("NewProximityIntersection", 0.1, 0, "FrictionContactConstraint' responseParams='mu=0"), roller));
    state_of(scene, "A")->v[1].y = 10;
    run(scene, 100);
    expect_near(state_of(scene, "A")->v[1].y, 10, 1e-6);
    expect_near(state_of(scene, "A")->x[0].z, 0.5, 1e-6);
}
END_TEST

LOOP_TEST(a_stack_carries_its_weight_at_any_scale, 3)
{
    const double size = pow(1e3, _i - 1) * (_i == 0 ? 1e-2 : 1);
    const char *boxes = "";
    for (int k = 0; k < 3; k++)
        boxes = text("%s%s", boxes,
                     frame(text("B%d", k), abut_vec(0.1 * size * k, 0, size * (2 * k + 1)), upright,
                           text("<UniformMass vertexMass='1 1 %g 0 0 0 %g 0 0 0 %g'/><OBBCollisionModel "
                                "defaultExtent='%g'/>" REACTS,
                                size * size, size * size, size * size, size)));
    abut_scene *scene =
        load_with(text("gravity='0 0 %g'", -G * size),
                  text("<FreeMotionAnimationLoop/><LCPConstraintSolver tolerance='%g'/><EulerExplicitSolver/>%s%s%s",
                       1e-13 * size, pipeline("LocalMinDistance", 0.1 * size, 0, "FrictionContactConstraint"), boxes,
                       frame("Floor", abut_vec(0, 0, -size), upright,
                             text("<OBBCollisionModel extents='%g %g %g' " FIXED "/>", 9 * size, 9 * size, size))));
    run(scene, 100);
    expect_vector(state_of(scene, "B2")->x[0], abut_vec(0.2 * size, 0, 5 * size), 1e-7 * size);
    expect_vector(force_on(scene, "Floor"), abut_vec(0, 0, -3 * G * size), 1e-5 * size);
}
END_TEST

TEST(a_normal_along_the_diagonal_has_tangents)
{
    const char *body_xml = "<UniformMass totalMass='1'/><SphereCollisionModel/>" REACTS;
    abut_scene *scene =
        load(text(MULTIPLIERS "<EulerExplicitSolver/>%s%s%s",
                  pipeline("NewProximityIntersection", 0.1, 0, "FrictionContactConstraint"),
                  frame("A", abut_zero(), upright, body_xml), frame("B", abut_vec(1, 1, 1), upright, body_xml)));
    run(scene, 1);
    expect_near(abut_distance(state_of(scene, "A")->x[0], state_of(scene, "B")->x[0]), 2, 1e-12);
}
END_TEST

TEST(a_fixed_body_does_not_give_way)
{
    const char *fixed = frame("Floor", abut_vec(0, 0, -0.1), upright, BLOCK REACTS "<FixedProjectiveConstraint/>");
    abut_scene *scene = load_with(DOWN, text(MULTIPLIERS IMPLICIT "%s%s%s",
                                             pipeline("NewProximityIntersection", 0.1, 0, "FrictionContactConstraint"),
                                             fixed, frame("A", abut_vec(0, 0, 0.15), upright, BLOCK REACTS)));
    run(scene, 40);
    expect(state_of(scene, "Floor")->x[0].z == -0.1);
    expect_near(state_of(scene, "A")->x[0].z, 0.1, 1e-9);
}
END_TEST

static const struct {
    const char *manager, *a, *b;
    bool pushes;
} choices[] = {
    {"CollisionResponse response='" PENALTY "'", "", "", true},
    {"CollisionResponse response='" PENALTY "'", "contactResponse='nullptr'", "", false},
    {"CollisionResponse response='nullptr'", "contactResponse='" PENALTY "'", "contactResponse='" PENALTY "'", true},
    {"CollisionResponse response='nullptr'", "contactResponse='" PENALTY "'", "contactResponse='LMConstraint'", false},
    {"RuleBasedContactManager response='nullptr' rules='b a " PENALTY "'", "", "", true},
    {"RuleBasedContactManager response='nullptr' rules='a 4 " PENALTY "'", "", "group='3'", false},
    {"RuleBasedContactManager response='nullptr' rules='* 3 " PENALTY " a b nullptr'", "", "group='1 3'", true},
    {"RuleBasedContactManager response='nullptr' rules='* * " PENALTY "'", "contactResponse='nullptr'", "", false},
    {"RuleBasedContactManager response='nullptr' rules='* * $law$ForceField' variables='law' law='PenalityContact'", "",
     "", true},
};

LOOP_TEST(the_manager_the_models_and_the_rules_choose_the_response, ABUT_COUNT(choices))
{
    abut_scene *scene = load(text(
        "<CollisionPipeline/><IncrSAP/><%s/><EulerExplicitSolver/>%s%s", choices[_i].manager,
        particles("A", "0 0 0", text("<UniformMass totalMass='1'/><SphereCollisionModel name='a' %s/>", choices[_i].a)),
        particles("B", "1.9 0 0", text("<SphereCollisionModel name='b' %s/>", choices[_i].b))));
    run(scene, 1);
    expect(abut_scene_stats(scene)->contacts == 1);
    expect_near(state_of(scene, "A")->v[0].x, choices[_i].pushes ? -0.01 * 50 * 0.1 : 0, 1e-14);
}
END_TEST

/* The ready pipeline's integrator is above the floor too. */
LOOP_TEST(the_soft_pipeline_rests_a_body_on_an_obstacle_that_stays, 2)
{
    const char *state = _i ? "<MechanicalObject template='Rigid3d' position='0 0 0.54 0 0 0 1'/><OBBCollisionModel "
                             "defaultExtent='0.5'/>"
                           : "<MechanicalObject position='0 0 0.04'/><PointCollisionModel/>";
    abut_scene *scene = load_with(DOWN, text("<include href='pipelines/soft.xml' vdamping='20'/>"
                                             "<Node name='Body'>%s<UniformMass totalMass='2'/></Node>" SLAB,
                                             state));
    run(scene, 300);
    ck_assert_str_eq(messages(), "");
    expect_vector(state_of(scene, "Floor")->x[0], abut_vec(0, 0, -1), 0);
    expect_near(state_of(scene, "Body")->x[0].z, 0.5 * _i + 1e-4, 1e-4);
}
END_TEST

/* Gravity leans by 0.4: a body sticks under mu = 0.5, and slides under 0.2 at g (0.4 - 0.2). */
LOOP_TEST(a_penalty_with_friction_sticks_or_slides_by_coulombs_law, 8)
{
    const double mu = _i & 1 ? 0.2 : 0.5;
    const char *state = _i & 2 ? "<MechanicalObject template='Rigid3d' position='0 0 0.124 0 0 0 "
                                 "1'/><OBBCollisionModel extents='1 1 0.1'/>"
                               : "<MechanicalObject position='0 0 0.024'/><PointCollisionModel/>";
    const char *solver = _i & 4 ? "<EulerExplicitSolver/>" : IMPLICIT;
    abut_scene *scene =
        load_with("gravity='4 0 -10'", text("<CollisionPipeline/><BruteForceBroadPhase/><NewProximityIntersection "
                                            "alarmDistance='0.1' contactDistance='0.03'/>"
                                            "<CollisionResponse response='PenaltyWithFriction' responseParams='mu=%g'/>"
                                            "<Node name='Body'>%s%s<UniformMass totalMass='2'/></Node>" SLAB,
                                            mu, solver, state));
    run(scene, 100);
    const abut_vec3 *x = state_of(scene, "Body")->x, *v = state_of(scene, "Body")->v;
    const double speed = v->x;
    run(scene, 100);
    if (mu < 0.4)
        expect_near(v->x - speed, 4 - 10 * mu, 0.04);
    else
        expect_near(x->x, 0, _i & 4 ? 0.02 : 0.01);
    if (!(_i & 4))
        expect_vector(force_on(scene, "Body"), abut_vec(-2 * abut_min(4, 10 * mu), 0, 20), 0.05);
}
END_TEST

LOOP_TEST(friction_in_the_soft_pipeline_stops_a_box_where_coulomb_says_even_after_a_drop, 2)
{
    abut_scene *scene = load_with(
        DOWN,
        text("<include href='pipelines/soft.xml' rayleighStiffness='0.03'/>"
             "<Node name='Body'><MechanicalObject template='Rigid3d' position='0 0 %g 0 0 0 1' velocity='2 0 0 0 0 0'/>"
             "<UniformMass totalMass='1'/><OBBCollisionModel extents='1 1 0.1' contactStiffness='1000'/></Node>" SLAB,
             _i ? 0.2 : 0.12997));
    run(scene, 150);
    expect_near(state_of(scene, "Body")->x->x, 2 / (0.3 * G), _i ? 0.1 : 0.02);
}
END_TEST

TEST(a_massless_body_keeps_its_first_velocity_and_pushes_others)
{
    abut_scene *scene = load(
        "<include href='pipelines/soft.xml'/><Node name='Ram'><MechanicalObject position='0 0 0' velocity='1 0 0'/>"
        "<SphereCollisionModel/></Node><Node name='Ball'><MechanicalObject position='2.2 0 0'/><UniformMass "
        "totalMass='1'/><SphereCollisionModel/></Node>");
    run(scene, 100);
    expect_vector(*state_of(scene, "Ram")->x, abut_vec(1, 0, 0), 1e-12);
    expect(state_of(scene, "Ball")->v->x > 1);
}
END_TEST
