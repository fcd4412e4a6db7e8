/* RigidBodySolver, through its ready pipeline. */
#include "tests/support.h"

#define BALL "<UniformMass vertexMass='2 1 0.1 0 0 0 0.1 0 0 0 0.1'/><SphereCollisionModel radius='0.5'/>"
#define CUBE_MASS \
    "<UniformMass vertexMass='1 1 0.16666666666666666 0 0 0 0.16666666666666666 0 0 0 0.16666666666666666'/>"
#define CUBE CUBE_MASS "<OBBCollisionModel defaultExtent='0.5' selfCollision='1'/>"

static abut_scene *rigid_scene(const char *root, const char *options, const char *bodies)
{
    abut_scene *scene = load_with(root, text("<include href='pipelines/rigid.xml' %s/>%s", options, bodies));
    ck_assert_str_eq(messages(), "");
    return scene;
}

static const char *body_at(const char *name, const char *position, const char *velocity, const char *inside)
{
    return text("<Node name='%s'><MechanicalObject template='Rigid3d' position='%s 0 0 0 1' velocity='%s'/>%s</Node>",
                name, position, velocity, inside);
}

static abut_vec3 spin_of(const abut_state *state)
{
    return state->v[state->count];
}

TEST(a_free_body_keeps_its_energy_and_angular_momentum_as_it_tumbles)
{
    abut_scene *scene =
        rigid_scene("gravity='0 0 0'", "",
                    body_at("Top", "0 0 0", "1 2 3 0.1 6 0.1", "<UniformMass vertexMass='1 1 1 0 0 0 2 0 0 0 3'/>"));
    const abut_state *top = state_of(scene, "Top");
    double least = 1;
    for (int step = 0; step < 500; step++) {
        run(scene, 1);
        least = abut_min(least, abut_rotate(*top->q, abut_vec(0, 1, 0)).y);
    }
    const abut_vec3 momentum = abut_apply(abut_state_inertia(top, 0), spin_of(top));
    expect(least < -0.9); /* it has flipped about its middle axis */
    expect_near(abut_dot(momentum, spin_of(top)), 0.01 + 72 + 0.03, 1e-9);
    expect_vector(momentum, abut_vec(0.1, 12, 0.3), 1e-2);
    expect_vector(*top->x, abut_vec(5, 10, 15), 1e-12);
}
END_TEST

/* From 10 rad in one span to 1e8. */
LOOP_TEST(no_turn_is_so_great_that_tumbling_gains_energy, 8)
{
    const abut_mat3 inertia = {{1, 0, 0}, {0, 2, 0}, {0, 0, 2.5}};
    abut_quat q = abut_quat_identity();
    abut_vec3 spin = {0.6, 0.64, 0.48};
    const abut_vec3 before = abut_apply(inertia, spin);
    const double energy = abut_dot(before, spin);
    abut_free_rotation(inertia, pow(10, 1 + _i), &q, &spin);
    const abut_vec3 own = abut_unrotate(q, spin), momentum = abut_apply(inertia, own);
    expect_near(abut_dot(momentum, own), energy, 1e-9);
    expect_near(abut_length(momentum), abut_length(before), 1e-9);
    expect_vector(abut_rotate(q, momentum), before, 0.02);
}
END_TEST

LOOP_TEST(a_ball_rolls_down_a_slope_or_slips_when_friction_is_too_low, 2)
{
    const double mu = _i ? 0.05 : 0.5;
    abut_scene *scene = rigid_scene("gravity='4 0 -10'", text("responseParams='mu=%g'", mu),
                                    text("%s" SLAB, body_at("Ball", "0 0 0.5", "0 0 0 0 0 0", BALL)));
    run(scene, 100);
    const abut_state *ball = state_of(scene, "Ball");
    const double friction = _i ? 10 * mu : 4 * 2.0 / 7;
    expect_near(ball->v->x, 4 - friction, 2e-3);
    expect_near(spin_of(ball).y, friction * 0.5 / 0.1, 1e-2);
    expect_vector(force_on(scene, "Ball"), abut_vec(-2 * friction, 0, 20), 1e-2);
}
END_TEST

/* The friction of a flat face opposes the slide, whichever way that goes. */
TEST(a_sliding_box_stops_on_a_straight_line_where_coulomb_says)
{
    abut_scene *scene =
        rigid_scene(DOWN, "responseParams='mu=0.3'", text("%s" SLAB, body_at("Box", "0 0 0.5", "3 1 0 0 0 0", CUBE)));
    run(scene, 150);
    expect_vector(*state_of(scene, "Box")->x, abut_vec(3 * sqrt(10) / (0.6 * G), sqrt(10) / (0.6 * G), 0.5), 4e-3);
    expect_vector(*state_of(scene, "Box")->v, abut_zero(), 1e-5);
}
END_TEST

TEST(a_spinning_box_is_braked_by_its_corners)
{
    abut_scene *scene =
        rigid_scene(DOWN, "responseParams='mu=0.1'", text("%s" SLAB, body_at("Box", "0 0 0.5", "0 0 0 0 0 5", CUBE)));
    run(scene, 50);
    expect_near(spin_of(state_of(scene, "Box")).z, 5 - 0.5 * 6 * 0.1 * G * sqrt(0.5), 1e-2);
}
END_TEST

LOOP_TEST(a_ball_rises_to_the_square_of_its_restitution_from_any_height, 8)
{
    const double height = 1 + 0.137 * _i, e = _i % 2 ? 1 : 0.6;
    abut_scene *scene =
        rigid_scene(DOWN, text("responseParams='restitution=%g'", e),
                    text("%s" SLAB, body_at("Ball", text("0 0 %g", 0.5 + height), "0 0 0 0 0 0", BALL)));
    const abut_state *ball = state_of(scene, "Ball");
    double momentum = 0;
    run(scene, 1);
    while (ball->v->z < 0) {
        run(scene, 1);
        momentum += 0.01 * force_on(scene, "Ball").z;
    }
    expect_near(momentum, 2 * (ball->v->z + G * abut_scene_time(scene)), 1e-4);
    while (ball->v->z > 0)
        run(scene, 1);
    expect_near(ball->x->z - 0.5, e * e * height, 0.01 * height);
}
END_TEST

TEST(an_impact_keeps_momentum_and_takes_the_greater_restitution)
{
    const char *heavy = "<UniformMass vertexMass='6 1 0.1 0 0 0 0.1 0 0 0 0.1'/><SphereCollisionModel radius='0.5' "
                        "contactRestitution='0.5'/>";
    abut_scene *scene = rigid_scene(
        "gravity='0 0 0'", "responseParams='restitution=0.2'",
        text("%s%s", body_at("A", "0 0 0", "4 0 0 0 0 0", BALL), body_at("B", "1.5 0 0", "0 0 0 0 0 0", heavy)));
    run(scene, 30);
    expect_vector(*state_of(scene, "A")->v, abut_vec(-0.5, 0, 0), 1e-5);
    expect_vector(*state_of(scene, "B")->v, abut_vec(1.5, 0, 0), 1e-5);
}
END_TEST

TEST(two_frictions_mix_by_their_geometric_mean)
{
    abut_scene *scene = rigid_scene(
        "gravity='4 0 -10'", "responseParams='mu=0.8'",
        text("%s" SLAB, body_at("Box", "0 0 0.5", "0 0 0 0 0 0",
                                CUBE_MASS "<OBBCollisionModel defaultExtent='0.5' contactFriction='0.05'/>")));
    run(scene, 100);
    expect_near(state_of(scene, "Box")->v->x, 4 - 10 * 0.2, 2e-3);
}
END_TEST

static const char *tower(int height, double size)
{
    const char *positions = "";
    for (int k = 0; k < height; k++)
        positions = text("%s 0 0 %.17g 0 0 0 1", positions, size * (0.5 + k));
    return text("<Node name='Tower'><MechanicalObject template='Rigid3d' position='%s'/>"
                "<UniformMass vertexMass='%g 1 %g 0 0 0 %g 0 0 0 %g'/><OBBCollisionModel defaultExtent='%g' "
                "selfCollision='1'/></Node>",
                positions, size * size * size, size * size / 6, size * size / 6, size * size / 6, size / 2);
}

/* Gravity scales with the boxes, so that the same step suits each. */
LOOP_TEST(a_tower_stands_and_weighs_on_the_floor_at_any_scale, 3)
{
    const double size = pow(1000, _i - 1), weight = 12 * pow(size, 4) * G;
    abut_scene *scene = rigid_scene(text("gravity='0 0 %g'", -G * size), text("alarmDistance='%g'", 0.01 * size),
                                    text("%s%s", tower(12, size),
                                         body_at("Floor", text("0 0 %g", -size), "0 0 0 0 0 0",
                                                 text("<OBBCollisionModel defaultExtent='%g' " FIXED "/>", size))));
    run(scene, 400);
    expect_vector(state_of(scene, "Tower")->x[11], abut_vec(0, 0, 11.5 * size), 4e-3 * size);
    expect_vector(force_on(scene, "Floor"), abut_vec(0, 0, -weight), 2e-3 * weight);
}
END_TEST

/* More contacts on one body than a mask has colours. */
TEST(a_raft_bears_a_hundred_balls_on_any_number_of_threads)
{
    const char *positions = "";
    for (int k = 0; k < 100; k++)
        positions = text("%s %g %g 0.7", positions, 1.1 * (k % 10) - 4.95, 1.1 * floor(k / 10.0) - 4.95);
    abut_vec3 ends[2];
    for (uint32_t k = 0; k < 2; k++) {
        use_threads(1 + 2 * k);
        abut_scene *scene = rigid_scene(
            DOWN, "",
            text("%s%s" SLAB,
                 particles("Balls", positions, "<UniformMass totalMass='100'/><SphereCollisionModel radius='0.5'/>"),
                 body_at(
                     "Raft", "0 0 0.1", "0 0 0 0 0 0",
                     "<UniformMass vertexMass='50 1 12 0 0 0 12 0 0 0 24'/><OBBCollisionModel extents='6 6 0.1'/>")));
        run(scene, 60);
        expect_near(force_on(scene, "Floor").z, -150 * G, 0.5);
        ends[k] = state_of(scene, "Balls")->x[99];
    }
    expect_vector(ends[0], abut_vec(4.95, 4.95, 0.7), 1e-3);
    expect_vector(ends[1], ends[0], 0);
}
END_TEST

TEST(a_platform_keeps_to_its_path_and_carries_a_box_round)
{
    const char *platform = "<OBBCollisionModel extents='5 5 0.5'/><LinearMovementProjectiveConstraint keyTimes='0 2' "
                           "movements='0 0 0 0 0 0  0 0 0.2 0 0 0.4'/>";
    abut_scene *scene = rigid_scene(DOWN, "",
                                    text("%s%s", body_at("Platform", "0 0 -0.5", "0 0 0 0 0 0", platform),
                                         body_at("Box", "2 0 0.5", "0 0.4 0.1 0 0 0.2", CUBE)));
    run(scene, 100);
    expect_vector(*state_of(scene, "Platform")->x, abut_vec(0, 0, -0.4), 1e-12);
    expect_vector(*state_of(scene, "Box")->x, abut_vec(2 * cos(0.2), 2 * sin(0.2), 0.6), 2e-3);
}
END_TEST

TEST(a_spring_swings_without_gain_and_a_held_axis_stays)
{
    abut_scene *scene = rigid_scene(DOWN, "",
                                    particles("Bob", "1 0 0",
                                              "<UniformMass totalMass='1'/><RestShapeSpringsForceField "
                                              "stiffness='100'/><ConstantForceField totalForce='10 0 0'/>"
                                              "<PartialFixedProjectiveConstraint fixedDirections='0 0 1'/>"));
    run(scene, 300);
    expect_vector(*state_of(scene, "Bob")->x, abut_vec(1.1 - 0.1 * cos(30), 0, 0), 1e-3);
}
END_TEST

TEST(a_mesh_on_a_frame_rests_on_the_floor)
{
    const char *mesh = CUBE_MASS "<Node name='Skin'><MechanicalObject position='1 0 -0.5 -1 1 -0.5 -1 -1 "
                                 "-0.5'/><PointCollisionModel/><RigidMapping/></Node>";
    abut_scene *scene = rigid_scene(DOWN, "", text("%s" SLAB, body_at("Stool", "0 0 0.6", "0 0 0 0 0 0", mesh)));
    run(scene, 100);
    expect_vector(*state_of(scene, "Stool")->x, abut_vec(0, 0, 0.5), 1e-3);
}
END_TEST

TEST(an_island_sleeps_with_its_forces_until_something_hits_it)
{
    abut_scene *scene = rigid_scene(DOWN, "sleepSpeed='0.01' sleepTime='0.2'",
                                    text("%s%s" SLAB, tower(2, 1), body_at("Ball", "-6 0 0.5", "5 0 0 0 10 0", BALL)));
    const abut_state *boxes = state_of(scene, "Tower");
    run(scene, 60);
    const abut_vec3 top = boxes->x[1];
    run(scene, 20);
    expect_vector(boxes->x[1], top, 0);
    expect_near(force_on(scene, "Floor").z, -4 * G, 0.05);
    run(scene, 40);
    expect(boxes->x[0].x > 0.1 && abut_distance(boxes->x[1], top) > 0.01);
}
END_TEST

static const struct {
    const char *inside, *message;
} refusals[] = {
    {"<include href='pipelines/rigid.xml'/><Node><MechanicalObject position='0 0 0 1 0 0'/><MeshTopology edges='0 1'/>"
     "<UniformMass totalMass='1'/><LineCollisionModel/></Node>",
     "use pipelines/soft.xml"},
    {"<include href='pipelines/rigid.xml'/><MechanicalObject/><UniformMass totalMass='1e39'/>", "use other units"},
    {"<FreeMotionAnimationLoop/><RigidBodySolver/><MechanicalObject/><UniformMass totalMass='1'/>",
     "use <DefaultAnimationLoop/>"},
    {"<Node><RigidBodySolver/><MechanicalObject/></Node><Node><EulerExplicitSolver/><MechanicalObject/></Node>",
     "move it to the root"},
    {"<include href='pipelines/rigid.xml'/><MechanicalObject/><SphereCollisionModel contactRestitution='1.5'/>",
     "give 0 to 1"},
};

LOOP_TEST(what_the_rigid_solver_cannot_do_is_refused, ABUT_COUNT(refusals))
{
    expect(!try_load("", refusals[_i].inside));
    expect_has(messages(), refusals[_i].message);
}
END_TEST

LOOP_TEST(a_dead_impact_throws_nothing, 2)
{
    abut_scene *scene = rigid_scene(DOWN, _i ? "substeps='32'" : "",
                                    text("%s%s" SLAB, body_at("Low", "0 0 0.5", "0 0 0 0 0 0", CUBE),
                                         body_at("High", "0 0 1.511", "0 0 -18 0 0 0", CUBE)));
    for (int step = 0; step < 150; step++) {
        run(scene, 1);
        expect(state_of(scene, "Low")->x->z < 0.53);
    }
    expect_vector(*state_of(scene, "High")->x, abut_vec(0, 0, 1.5), 0.05);
}
END_TEST

TEST(a_blow_passes_through_a_row_of_balls)
{
    const char *row = particles("Row", "1 0 0  2 0 0  3.003 0 0  4.003 0 0",
                                "<UniformMass totalMass='8'/><SphereCollisionModel radius='0.5' selfCollision='1'/>");
    abut_scene *scene = rigid_scene("gravity='0 0 0'", "responseParams='restitution=1'",
                                    text("%s%s", row, body_at("Ball", "-0.1 0 0", "2 0 0 0 0 0", BALL)));
    run(scene, 20);
    expect_vector(*state_of(scene, "Ball")->v, abut_zero(), 1e-5);
    for (int k = 0; k < 4; k++)
        expect_vector(state_of(scene, "Row")->v[k], abut_vec(k == 3 ? 2 : 0, 0, 0), 1e-5);
}
END_TEST

TEST(a_top_that_turns_many_times_a_step_keeps_its_energy)
{
    abut_scene *scene =
        rigid_scene("gravity='0 0 0'", "",
                    body_at("Top", "0 0 0", "0 0 0 100 900 50", "<UniformMass vertexMass='1 1 1 0 0 0 2 0 0 0 3'/>"));
    run(scene, 100);
    const abut_state *top = state_of(scene, "Top");
    const abut_vec3 momentum = abut_apply(abut_state_inertia(top, 0), spin_of(top));
    expect_near(abut_dot(momentum, spin_of(top)), 1e4 + 162e4 + 7500, 1e-2);
    expect_vector(momentum, abut_vec(100, 1800, 150), 10);
}
END_TEST

TEST(a_surface_that_is_mapped_one_way_pushes_and_is_not_pushed)
{
    const char *lift = "<UniformMass totalMass='0.01'/><Node name='Deck'><MechanicalObject template='Rigid3d'/>"
                       "<OBBCollisionModel defaultExtent='1'/><RigidMapping mapForces='0'/></Node>";
    abut_scene *scene = rigid_scene("gravity='0 0 0'", "",
                                    text("%s%s", body_at("Lift", "0 0 -1.1", "0 0 0.5 0 0 0", lift),
                                         body_at("Box", "0 0 0.5", "0 0 0 0 0 0", CUBE)));
    run(scene, 50);
    expect_vector(*state_of(scene, "Lift")->v, abut_vec(0, 0, 0.5), 0);
    expect_vector(*state_of(scene, "Box")->v, abut_vec(0, 0, 0.5), 5e-3);
}
END_TEST
