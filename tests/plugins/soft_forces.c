/* The forces of the soft solver: contact, friction and inertia, beside closed forms. */
#include "soft.h"

/* A quarter of a half-space, graded so that it is fine under the ball. Its cut faces slide in their planes. */
static const char *graded_quarter(int points, double first, double growth)
{
    double at[32] = {0};
    for (int k = 1; k < points; k++)
        at[k] = at[k - 1] + first * pow(growth, fmax(0, k - 6));
    const char *positions = "", *cells = "", *top = "", *held[3] = {"", "", ""};
    for (int k = 0; k < points * points * points; k++) {
        const int i = k % points, j = k / points % points, depth = k / (points * points), up = points * points;
        positions = text("%s %g %g %g", positions, at[i], at[j], -at[depth]);
        const bool on[3] = {i == 0, j == 0, depth == points - 1};
        for (int axis = 0; axis < 3; axis++)
            held[axis] = on[axis] ? text("%s %d", held[axis], k) : held[axis];
        if (i + 1 < points && j + 1 < points && depth + 1 < points)
            cells = text("%s %d %d %d %d %d %d %d %d", cells, k + up, k + up + 1, k + up + 1 + points, k + up + points,
                         k, k + 1, k + 1 + points, k + points);
        if (i + 1 < points && j + 1 < points && depth == 0)
            top = text("%s %d %d %d", top, k, k + 1, k + 1 + points),
            top = text("%s %d %d %d", top, k, k + 1 + points, k + points);
    }
    return text("<Node name='Block'><MechanicalObject position='%s'/><MeshTopology hexahedra='%s' "
                "triangles='%s'/><UniformMass totalMass='0.1'/>"
                "<HexahedronFEMForceField youngModulus='1e5' poissonRatio='0.3'/>" SKIN
                "<PartialFixedConstraint indices='%s' fixedDirections='1 0 0'/><PartialFixedConstraint indices='%s' "
                "fixedDirections='0 1 0'/><FixedConstraint indices='%s'/></Node>",
                positions, cells, top, held[0], held[1], held[2]);
}

/* F = 4/3 E / (1 - nu^2) sqrt(R d^3), over a circle of radius sqrt(R d) = 5 mm in a block of 0.13 m. */
TEST(a_ball_pressed_into_a_fine_block_meets_hertzs_force)
{
    const double radius = 0.05, depth = 5e-4;
    const char *ball = frame(
        "Ball", abut_vec(0, 0, radius + 1e-4), abut_quat_identity(),
        text("%s<LinearMovementConstraint keyTimes='0 0.05 9' movements='0 0 0 0 0 0 0 0 %g 0 0 0 0 0 %g 0 0 0'/>",
             sphere(radius), -depth - 1e-4, -depth - 1e-4));
    abut_scene *scene = load(text("%s%s%s", soft_with(0), graded_quarter(16, 1e-3, 1.55), ball));
    run(scene, 15);
    const double hertz = 4.0 / 3 * 1e5 / (1 - 0.09) * sqrt(radius * pow(depth, 3));
    expect_near(4 * force_on(scene, "Ball").z, hertz, 0.1 * hertz);
}
END_TEST

/* A plate shortens a block with no Poisson effect by 2%, in metres, millimetres and kilometres. */
LOOP_TEST(the_gap_does_not_show_in_a_force_in_any_unit, 3)
{
    const double unit = pow(1000, _i - 1), side = 0.1 * unit, young = 5000 / unit;
    abut_scene *scene =
        load(text("%s" FLOOR("") "%s%s", soft_with(0),
                  grid("Block", "4 4 4", abut_zero(), abut_vec(side, side, side), "",
                       text("%s" SKIN, elastic(1000 / pow(unit, 3), young, 0))),
                  tool("Plate", abut_vec(0, 0, 1.12 * side), abut_vec(2 * side, 2 * side, 0.1 * side), "0 0.3 9",
                       text("0 0 0 0 0 0 0 0 %g 0 0 0 0 0 %g 0 0 0", -0.04 * side, -0.04 * side))));
    run(scene, 100);
    expect_near(force_on(scene, "Plate").z, 0.02 * young * side * side, 0.015 * 0.02 * young * side * side);
}
END_TEST

enum { JELLY, CLOTH, CRATE, SLIDER_KINDS };

static const char *slider(int kind, double size)
{
    const double half = size / 2, lift = 1e-3 * size;
    if (kind == CRATE)
        return solid("Body", abut_vec(0, 0, size / 4 + lift), abut_zero(), abut_zero(), 700,
                     box_of(half, half, size / 4));
    if (kind == JELLY)
        return grid("Body", "4 4 3", abut_vec(-half, -half, lift), abut_vec(half, half, lift + half), "",
                    text("%s" SKIN, elastic(1000, 5e6 * size, 0.3)));
    return grid("Body", "6 6 1", abut_vec(-half, -half, lift), abut_vec(half, half, lift), "",
                text("%s" SKIN, fabric(0.2 * size * size, 300 * size)));
}

LOOP_TEST(any_body_slides_by_coulombs_law_on_any_floor, SLIDER_KINDS *FLOOR_KINDS)
{
    seed((uint64_t)_i);
    const double size = pow(10, uniform(-1.5, 0.5)), mu = uniform(0.1, 0.7), slope = atan(mu + 0.2),
                 dt = 0.02 * sqrt(size);
    abut_scene *scene = load_stepping(
        dt, abut_vec(G * sin(slope), 0, -G * cos(slope)),
        text("%s%s%s", soft_with(mu), floor_of(_i / SLIDER_KINDS, size), slider(_i % SLIDER_KINDS, size)));
    const abut_state *body = state_of(scene, "Body");
    run(scene, 30);
    const double speed = mean_of(body, body->v).x, wanted = G * (sin(slope) - mu * cos(slope));
    run(scene, 50);
    expect_near((mean_of(body, body->v).x - speed) / (50 * dt), wanted, 0.02 * wanted);
    ck_assert_str_eq(messages(), "");
}
END_TEST

LOOP_TEST(any_body_sticks_within_the_cone_of_friction, SLIDER_KINDS *FLOOR_KINDS)
{
    seed((uint64_t)_i);
    const double size = pow(10, uniform(-1.5, 0.5)), mu = uniform(0.1, 0.7), slope = atan(0.9 * mu);
    abut_scene *scene = load_stepping(
        0.01, abut_vec(G * sin(slope), 0, -G * cos(slope)),
        text("%s%s%s", soft_with(mu), floor_of(_i / SLIDER_KINDS, size), slider(_i % SLIDER_KINDS, size)));
    const abut_state *body = state_of(scene, "Body");
    run(scene, 50);
    const double place = mean_of(body, body->x).x;
    run(scene, 100);
    expect_near(mean_of(body, body->x).x, place, 1e-4 * size);
}
END_TEST

TEST(two_models_get_the_geometric_mean_of_their_friction)
{
    abut_scene *scene =
        load_with("gravity='5 0 -10'",
                  text(SOFT "<Node name='Floor'><PlaneCollisionModel normals='0 0 1' contactFriction='0.8'/></Node>%s",
                       grid("Body", "3 3 2", abut_zero(), abut_vec(1, 1, 0.3), "",
                            text("%s<TriangleCollisionModel contactFriction='0.05'/>", elastic(1000, 1e7, 0.3)))));
    run(scene, 100);
    expect_near(mean_of(state_of(scene, "Body"), state_of(scene, "Body")->v).x, 5 - 0.2 * 10, 0.03);
}
END_TEST

TEST(pads_on_a_path_grip_and_lift_a_block)
{
    const char *block = grid("Block", "4 4 4", abut_vec(-0.02, -0.02, 0), abut_vec(0.02, 0.02, 0.04), "",
                             text("%s" SKIN, elastic(1000, 5e4, 0.3))),
               *pads = "";
    for (int side = -1; side <= 1; side += 2)
        pads = text("%s%s", pads,
                    tool(side < 0 ? "Left" : "Right", abut_vec(0.03 * side, 0, 0.025), abut_vec(0.004, 0.03, 0.017),
                         "0 0.2 0.5 9",
                         text("0 0 0 0 0 0 %g 0 0 0 0 0 %g 0 0.05 0 0 0 %g 0 0.05 0 0 0", -0.008 * side, -0.008 * side,
                              -0.008 * side)));
    abut_scene *scene = load_with(DOWN, text("%s" FLOOR("") "%s%s", soft_with(0.8), block, pads));
    run(scene, 100);
    expect_near(mean_of(state_of(scene, "Block"), state_of(scene, "Block")->x).z, 0.07, 1e-3);
    /* Statics fixes the sum. The shares depend on where each pad first stuck. */
    const double left = force_on(scene, "Left").z, right = force_on(scene, "Right").z;
    expect_near(left + right, -0.064 * G, 0.002);
    expect_near(left, right, 0.2 * 0.064 * G);
}
END_TEST

/* It comes to move by more than a cell of the floor in each step. The floor is a fixed mesh, or a slab of stiff tissue.
 */
LOOP_TEST(a_block_that_slides_fast_does_not_catch_on_seams, 8)
{
    const char *held = "<BoxROI name='base' box='-1 -1 -1 1 1 -0.019'/><FixedConstraint indices='@base.indices'/>";
    const char *floor = _i % 2 ? grid("Floor", "21 5 2", abut_vec(0, -0.04, -0.02), abut_vec(0.4, 0.04, 0), "",
                                      text("%s%s" SKIN, held, elastic(1000, 1e6, 0.3)))
                               : grid("Floor", "37 9 1", abut_vec(0, -0.04, 0), abut_vec(0.4, 0.04, 0), "",
                                      "<TriangleCollisionModel " FIXED "/>");
    const double side = -0.027 + 0.0017 * _i;
    abut_scene *scene = load_with(
        "gravity='5 0 -8'", text(SOFT "%s%s", floor,
                                 grid("Block", "4 4 3", abut_vec(0.01, side, 1e-5), abut_vec(0.05, side + 0.04, 0.02),
                                      "", text("%s" SKIN, elastic(1000, 5e4, 0.3)))));
    run(scene, 48);
    const abut_state *block = state_of(scene, "Block");
    expect_vector(mean_of(block, block->v), abut_vec(0.48 * (5 - 0.3 * 8), 0, 0), 0.04);
}
END_TEST

/* Half a turn round the peg, and 4 cm straight on each side. Its ends are pulled by 0.10 N and 0.11 N. */
TEST(a_thread_runs_freely_over_a_smooth_peg)
{
    enum { STRAIGHT = 80, ROUND = 63, LAST = 2 * STRAIGHT + ROUND };
    const char *points = "", *edges = "";
    for (int k = 0; k <= LAST; k++) {
        const double angle = ABUT_PI * abut_clamp(k - STRAIGHT, 0, ROUND) / ROUND,
                     drop = 5e-4 * (fmax(0, STRAIGHT - k) + fmax(0, k - STRAIGHT - ROUND));
        points = text("%s %.9g 0 %.9g", points, -0.0101 * cos(angle), 0.0101 * sin(angle) - drop);
        edges = k > 0 ? text("%s %d %d", edges, k - 1, k) : edges;
    }
    abut_scene *scene =
        load_with("dt='0.001' gravity='0 0 0'",
                  text("%s<Node name='Peg'><MechanicalObject template='Rigid3d'/><CapsuleCollisionModel radii='0.01' "
                       "heights='0.1' " FIXED
                       "/></Node><Node name='Thread'><MechanicalObject position='%s'/><MeshTopology edges='%s'/>"
                       "<UniformMass totalMass='0.001'/><MeshSpringForceField stiffness='1e5'/><LineCollisionModel/>"
                       "<ConstantForceField indices='0 %d' forces='0 0 -0.1 0 0 -0.11'/></Node>",
                       soft_with(0), points, edges, LAST));
    run(scene, 40);
    expect_near(state_of(scene, "Thread")->v[LAST].z, -10 * 0.04, 0.04);
}
END_TEST

TEST(a_grid_with_a_velocity_for_each_point_keeps_its_shape)
{
    abut_scene *scene =
        load(text(SOFT "%s", grid("A", "2 2 1", abut_zero(), abut_vec(1, 1, 0), "velocity='0 0 1 0 0 2 0 0 3 0 0 4'",
                                  "<UniformMass totalMass='1'/>")));
    run(scene, 1);
    expect_vector(state_of(scene, "A")->x[3], abut_vec(1, 1, 0.04), 1e-12);
}
END_TEST

/* Each box is twice as heavy as the one below. */
TEST(a_top_heavy_stack_stands_still_and_the_floor_bears_it)
{
    const char *boxes = "";
    for (int k = 0; k < 10; k++)
        boxes = text("%s%s", boxes, cube_at(text("B%d", k), abut_vec(0, 0, 0.1 + 0.2 * k), 0.2, 10 << k));
    abut_scene *scene = load_with(DOWN, text(SOFT SLAB "%s", boxes));
    run(scene, 150);
    expect_vector(state_of(scene, "B9")->x[0], abut_vec(0, 0, 1.9), 3e-4);
    expect_vector(state_of(scene, "B9")->v[0], abut_zero(), 1e-4);
    expect_near(force_on(scene, "Floor").z, -0.008 * 10230 * G, 0.005 * 0.008 * 10230 * G);
}
END_TEST

LOOP_TEST(blocks_that_collide_keep_their_momentum_and_gain_no_energy, 3)
{
    const char *inside = text("%s" SKIN, elastic(1000, pow(100, 2.5 + _i), 0.3));
    abut_scene *scene =
        load(text(SOFT "%s%s", grid("A", "3 3 3", abut_zero(), abut_vec(0.2, 0.2, 0.2), "velocity='2 0.3 0'", inside),
                  grid("B", "3 3 3", abut_zero(), abut_vec(0.2, 0.2, 0.2),
                       "rotation='10 20 30' translation='0.4 0.03 0.02'", inside)));
    const abut_state *a = state_of(scene, "A"), *b = state_of(scene, "B");
    for (int step = 0; step < 40; step++) {
        run(scene, 1);
        double energy = 0;
        for (size_t i = 0; i < a->count; i++)
            energy += (a->mass[i] * abut_square(a->v[i]) + b->mass[i] * abut_square(b->v[i])) / 2;
        expect(energy <= 4 * 4.09 * (1 + 1e-9) && crossings_of(scene) == 0);
    }
    expect(mean_of(b, b->v).x > 0.5);
    expect_vector(abut_add(mean_of(a, a->v), mean_of(b, b->v)), abut_vec(2, 0.3, 0), 1e-6);
}
END_TEST

/* The gap that they are due is not worth a push. */
LOOP_TEST(bodies_that_touch_at_rest_stay_so, 2)
{
    const char *inside = text("%s" SKIN, elastic(1000, 1e6, 0.3));
    const char *other = _i ? cube_at("B", abut_vec(0.5, 0.5, 1.5), 1, 1000)
                           : grid("B", "3 3 3", abut_vec(0, 0, 1), abut_vec(1, 1, 2), "", inside);
    abut_scene *scene = load_stepping(
        1e-3, abut_zero(), text(SOFT "%s%s", grid("A", "3 3 3", abut_zero(), abut_vec(1, 1, 1), "", inside), other));
    run(scene, 20);
    expect_vector(mean_of(state_of(scene, "B"), state_of(scene, "B")->v), abut_zero(), 3e-3);
}
END_TEST

TEST(a_free_frame_keeps_its_energy_and_its_angular_momentum_at_any_spin)
{
    abut_scene *scene = load_stepping(
        STEP, abut_zero(),
        text(SOFT "%s", solid("A", abut_zero(), abut_zero(), abut_vec(180, 210, 90), 1000, box_of(0.5, 0.3, 0.1))));
    const abut_state *box = state_of(scene, "A");
    const double energy = mechanical_energy(box),
                 momentum = abut_length(abut_apply(abut_state_inertia(box, 0), box->v[1]));
    run(scene, 100);
    expect_near(mechanical_energy(box), energy, 1e-6 * energy);
    expect_near(abut_length(abut_apply(abut_state_inertia(box, 0), box->v[1])), momentum, 1e-6 * momentum);
}
END_TEST

TEST(a_ball_rolls_down_a_slope_at_five_sevenths)
{
    abut_scene *scene = load_with(
        "gravity='2 0 -10'",
        text(SOFT FLOOR("") "%s", solid("A", abut_vec(0, 0, 0.1), abut_zero(), abut_zero(), 1000, sphere(0.1))));
    run(scene, 100);
    expect_near(state_of(scene, "A")->v[0].x, 2 * 5.0 / 7, 0.01);
    expect_near(state_of(scene, "A")->v[1].y, 20 * 5.0 / 7, 0.1);
}
END_TEST

LOOP_TEST(a_ball_rebounds_by_its_restitution, 2)
{
    abut_scene *scene = load(text(SOFT "%s%s", _i ? SHEET : FLOOR(""),
                                  solid("A", abut_vec(0, 0, 0.63), abut_vec(0, 0, -30), abut_zero(), 1000,
                                        "<SphereCollisionModel radius='0.1' contactRestitution='0.6'/>")));
    run(scene, 5);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(0, 0, 18), 0.05);
}
END_TEST

/* Backward Euler gives m (v' - v) / h = -k (x + h v') - c v'. An explicit dashpot of this strength would diverge. */
TEST(a_dashpot_is_implicit)
{
    abut_scene *scene =
        load(SOFT "<Node name='A'><MechanicalObject position='0 0 0 1.5 0 0'/><UniformMass "
                  "vertexMass='0.01'/><FixedConstraint indices='0'/><SpringForceField spring='0 1 100 50 1'/></Node>");
    double x = 0.5, v = 0;
    for (int step = 0; step < 30; step++) {
        v = (v - 100 * x) / (1 + 1 + 50);
        x += 0.01 * v;
    }
    run(scene, 30);
    expect_near(state_of(scene, "A")->x[1].x, 1 + x, 1e-6);
}
END_TEST

/* It is so stiff and slender that conjugate gradients give way to the direct solver. The reference is SOFA's
 * integrator. */
TEST(a_slender_beam_sags_as_under_an_exact_solve)
{
    const char *beam =
        grid("Beam", "41 3 3", abut_zero(), abut_vec(1, 0.03, 0.03), "",
             text("%s<BoxROI name='end' box='-1 -1 -1 0.001 1 1'/><FixedConstraint indices='@end.indices'/>",
                  elastic(7800, 2e11, 0.3)));
    abut_scene *own = load_with(DOWN, text(SOFT "%s", beam)),
               *exact = load_with(
                   DOWN, text(UNDAMPED "<CGLinearSolver iterations='9999' tolerance='1e-9' threshold='0'/>%s", beam));
    for (int step = 0; step < 8; step++) {
        run(own, 1);
        run(exact, 1);
        const double sag = state_of(exact, "Beam")->x[40].z;
        expect_near(state_of(own, "Beam")->x[40].z, sag, 0.02 * fabs(sag));
    }
}
END_TEST

/* With no Poisson effect, St Venant-Kirchhoff's nominal stress is E s (s^2 - 1) / 2 at a stretch s. */
TEST(a_hyperelastic_bar_that_is_pulled_finds_its_closed_form)
{
    const double stretch = 1.4, force = 1e4 * stretch * (stretch * stretch - 1) / 2;
    abut_scene *scene = load(
        text("<include href='pipelines/soft.xml' vdamping='30'/><Node name='Bar'><MechanicalObject position='0 0 0 1 0 "
             "0 0 1 0 0 0 1'/><MeshTopology tetrahedra='0 1 2 3'/><UniformMass totalMass='1'/>"
             "<TetrahedronHyperelasticityFEMForceField materialName='StVenantKirchhoff' ParameterSet='5000 "
             "0'/><FixedConstraint indices='0 1 2'/><ConstantForceField indices='3' totalForce='0 0 %.17g'/></Node>",
             force / 6));
    run(scene, 100);
    expect_vector(state_of(scene, "Bar")->x[3], abut_vec(0, 0, stretch), 1e-6);
}
END_TEST

/* The spring gives k = 10 * 10 / 0.03 within the contact distance, while the other body has a hard contact. */
TEST(a_model_may_ask_for_a_response_that_acts_by_force)
{
    abut_scene *scene = load_with(
        DOWN,
        text(
            "<include href='pipelines/soft.xml' alarmDistance='0.08' contactDistance='0.03' vdamping='20'/>" SLAB
            "%s%s",
            particles("A", "0 0 0.04",
                      "<UniformMass totalMass='2'/><PointCollisionModel contactResponse='PenalityContactForceField'/>"),
            particles("B", "1 0 0.04", "<UniformMass totalMass='3'/><PointCollisionModel/>")));
    run(scene, 200);
    expect_near(state_of(scene, "A")->x[0].z, 0.03 - 2 * G / (100 / 0.03), 1e-5);
    expect_near(state_of(scene, "B")->x[0].z, 0.03, 0.007);
    expect_near(force_on(scene, "Floor").z, -5 * G, 0.01);
}
END_TEST
