/* Rigid contact with nothing tuned: loads, chains, rolling, sticking and sleep, beside their closed forms. */
#include "untuned.h"

/* From 1 mm to 100 m. The heavy cube is set down on the light one, or falls on it. */
LOOP_TEST(a_cube_bears_one_ten_thousand_times_its_mass, 6)
{
    const double side = (const double[]){0.001, 0.1, 100}[_i / 2], fall = _i % 2 ? 0.1 : 0;
    abut_scene *scene = load_untuned(text(UNTUNED FLOOR("") "%s%s", cube_at("Light", abut_vec(0, 0, side / 2), side, 1),
                                          cube_at("Heavy", abut_vec(0.1 * side, 0, 1.5 * side + fall), side, 1e4)));
    for (int step = 0; step < 40; step++) {
        run(scene, 1);
        expect(state_of(scene, "Heavy")->x[0].z > 1.499 * side);
    }
    expect_vector(state_of(scene, "Heavy")->x[0], abut_vec(0.1 * side, 0, 1.5 * side), 1e-3 * side);
    expect_near(force_on(scene, "Heavy").z / (G * pow(side, 3)), 1e4, 1);
}
END_TEST

/* Were it taken to bear the crate's weight, following it would take thousands of sub-steps. */
TEST(a_tiny_ball_rolls_across_a_crate)
{
    abut_scene *scene = load_untuned(
        text(UNTUNED FLOOR("") "%s%s", cube_at("Crate", abut_vec(0, 0, 1), 2, 1000),
             solid("Ball", abut_vec(0, 0, 2.0005), abut_vec(0.05, 0, 0), abut_vec(0, 100, 0), 1000, sphere(0.0005))));
    run(scene, 60);
    expect_vector(state_of(scene, "Ball")->x[0], abut_vec(0.05, 0, 2.0005), 1e-5);
}
END_TEST

LOOP_TEST(a_hundred_cubes_stand_on_each_other, 2)
{
    const double side = _i ? 0.01 : 1;
    const char *positions = "";
    seed(1);
    for (int k = 0; k < 100; k++)
        positions = text("%s %s 0 0 0 1", positions,
                         vector_text(abut_scale(side, abut_vec(uniform(-0.01, 0.01), uniform(-0.01, 0.01), k + 0.5))));
    abut_scene *scene = load_untuned(
        text(UNTUNED FLOOR("") "<Node name='A'><MechanicalObject template='Rigid3d' position='%s'/>"
                               "<OBBCollisionModel defaultExtent='%g' selfCollision='1'/><ShapeMass/></Node>",
             positions, side / 2));
    const abut_vec3 top = state_of(scene, "A")->x[99];
    run(scene, 60);
    expect_vector(state_of(scene, "A")->x[99], top, 0.005 * side);
}
END_TEST

/* The last link may weigh a thousand times as much as another. */
LOOP_TEST(a_chain_of_fifty_links_swings_without_parting_or_gain, 2)
{
    const double s = sqrt(0.5);
    const int count = _i ? 12 : 50;
    const char *links = "";
    for (int k = 0; k < count; k++)
        links =
            text("%s<Node name='L%d'><MechanicalObject template='Rigid3d' position='0 0 %.17g 0 0 %.17g %.17g' "
                 "velocity='%g 0 0 0 0 0'/>%s<Node><MechanicalObject template='Rigid3d' position='0.1 0 0 %.17g 0 0 "
                 "%.17g -0.1 0 0 %.17g 0 0 %.17g 0 0 0.2 0 0 %.17g %.17g 0 0 -0.2 0 0 %.17g %.17g'/><RigidMapping/>"
                 "<CapsuleCollisionModel defaultRadius='0.04' heights='0.4 0.4 0.2 0.2' %s/></Node></Node>",
                 links, k, -0.32 * k, k % 2 ? s : 0, k % 2 ? s : 1, 2.0 * k / count,
                 k ? text("<ShapeMass density='%g'/>", _i && k == count - 1 ? 1e6 : 1e3) : "", s, s, s, s, s, s, s, s,
                 k ? "" : FIXED);
    abut_scene *scene = load_untuned(text(UNTUNED "%s", links));
    double energies[2] = {0, 0}, mass = 0;
    for (int pass = 0; pass < 2; pass++) {
        run(scene, 40 * pass);
        for (int k = 1; k < count; k++) {
            const abut_state *link = state_of(scene, text("L%d", k));
            expect_near(abut_distance(link->x[0], state_of(scene, text("L%d", k - 1))->x[0]), 0.311, 0.01);
            energies[pass] += mechanical_energy(link);
            mass += link->mass[0] / 2;
        }
    }
    expect_near((energies[1] - energies[0]) / mass, -0.01, 0.012);
}
END_TEST

/* It rolls to and fro with w^2 = g (R - c) / (k^2 + c^2), where R = b^2 / c is the radius of curvature beneath it. */
LOOP_TEST(a_pebble_rocks_with_its_period_and_no_wider, 3)
{
    const double u = pow(50, _i - 1), b = 0.04 * u, c = 0.025 * u, tilt = 0.01;
    abut_scene *scene = load_untuned(text(
        UNTUNED FLOOR("") "%s",
        frame("A", abut_vec(0, 0, hypot(b * sin(tilt), c * cos(tilt))), abut_quat_from_rotvec(abut_vec(tilt, 0, 0)),
              text("<EllipsoidCollisionModel radii='%g %g %g'/><ShapeMass/>", 0.05 * u, b, c))));
    const double rate = sqrt(G * (b * b / c - c) / ((b * b + c * c) / 5 + c * c));
    for (int step = 0; step < 300; step++) {
        run(scene, 1);
        const double now = 2 * asin(state_of(scene, "A")->q[0].x), phase = rate * abut_scene_time(scene);
        expect(fabs(now) < 1.01 * tilt);
        if (phase < 7)
            expect_near(now, tilt * cos(phase), 0.1 * tilt);
    }
}
END_TEST

LOOP_TEST(a_bouncing_pencil_gains_no_energy, 12)
{
    seed((uint64_t)_i);
    abut_scene *scene = load_untuned(
        text("%s" FLOOR("") "%s", with_law(_i % 3 * 0.5, _i / 3 % 2),
             frame("A", abut_vec(0, 0, 1.2), random_turn(), text("%s<ShapeMass/>", box_of(0.004, 0.09, 0.004)))));
    const abut_state *pencil = state_of(scene, "A");
    const double first = mechanical_energy(pencil);
    for (int step = 0; step < 120; step++) {
        const double before = mechanical_energy(pencil);
        run(scene, 1);
        expect(mechanical_energy(pencil) < before + 1e-4 * first);
    }
    expect(_i % 6 != 3 || mechanical_energy(pencil) > 0.95 * first); /* elastic and frictionless */
}
END_TEST

TEST(a_fast_wheel_rolls_straight_and_never_hops)
{
    abut_scene *scene = load_untuned(
        text(UNTUNED FLOOR("") "%s", solid("A", abut_vec(0, 0, 0.1), abut_vec(20, 0, 0), abut_vec(0, 200, 0), 1000,
                                           "<CylinderCollisionModel radii='0.1' heights='0.05'/>")));
    for (int step = 1; step <= 60; step++) {
        run(scene, 1);
        expect_vector(state_of(scene, "A")->x[0], abut_vec(20 * step * STEP, 0, 0.1), 1e-4);
    }
}
END_TEST

/* One box, for Newton's method; and so many that they get soft contacts. */
LOOP_TEST(boxes_keep_their_places_on_a_turntable, 2)
{
    const int count = _i ? 520 : 1, steps = _i ? 60 : 600;
    const double rate = _i ? 0.5 : 1;
    const char *positions = "", *velocities = "";
    for (int k = 0; k < count; k++) {
        const int row = k / 23;
        const double x = 0.7 * (k % 23) - 3, y = 0.7 * row - 3;
        positions = text("%s %g %g 0.25 0 0 0 1", positions, x, y);
        velocities = text("%s %g %g 0 0 0 %g", velocities, -rate * y, rate * x, rate);
    }
    abut_scene *scene = load_untuned(text(
        UNTUNED "<Node name='Table'><MechanicalObject template='Rigid3d' position='0 0 -1 0 0 0 1' velocity='0 0 0 0 0 "
                "%g'/>%s</Node><Node name='A'><MechanicalObject template='Rigid3d' position='%s' velocity='%s'/>"
                "<OBBCollisionModel defaultExtent='0.25'/><ShapeMass/></Node>",
        rate, box_of(20, 20, 1), positions, velocities));
    run(scene, steps);
    expect_vector(abut_unrotate(state_of(scene, "Table")->q[0], state_of(scene, "A")->x[0]), abut_vec(-3, -3, 0.25),
                  3e-4);
}
END_TEST

/* A ball or a box passes with a hundredth of its size to spare, at many phases of the step. */
LOOP_TEST(a_near_miss_pushes_nothing, 16)
{
    abut_scene *scene = load_untuned(text("%s%s%s", with_law(0.5, 0.5),
                                          fixed_box("Ledge", abut_vec(-0.1, 0, 0), abut_vec(0.1, 0.5, 0.05)),
                                          solid("A", abut_vec(0.101, 0, 0.3 + 0.007 * _i), abut_vec(0, 0, -_i),
                                                abut_zero(), 1000, _i % 2 ? sphere(0.1) : box_of(0.1, 0.1, 0.1))));
    run(scene, 30);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(0, 0, -_i - G / 2), 1e-9);
}
END_TEST

/* The second ball is at rest and out of reach when the step begins, and so is the wall behind it. */
TEST(a_ball_that_is_struck_does_not_pass_through_the_wall_behind_it)
{
    abut_scene *scene =
        load(text("%s%s%s%s", with_law(0, 0),
                  solid("A", abut_vec(-0.2, 0.01, 0), abut_vec(100, 0, 0), abut_zero(), 1e5, sphere(0.01)),
                  solid("B", abut_zero(), abut_zero(), abut_zero(), 1000, sphere(0.01)),
                  fixed_box("Wall", abut_vec(0, -0.1, 0), abut_vec(5, 0.001, 5))));
    run(scene, 2);
    expect_near(state_of(scene, "B")->x[0].y, -0.089, 1e-4);
}
END_TEST

LOOP_TEST(pads_that_forces_press_close_on_a_part_and_hold_it_up, 2)
{
    const double force = _i ? 200 : 5;
    const char *pads = "";
    for (int side = -1; side <= 1; side += 2)
        pads = text("%s%s", pads,
                    solid(side < 0 ? "Left" : "Right", abut_vec(0.0301 * side, 0, 0), abut_zero(), abut_zero(), 1000,
                          text("%s<ConstantForceField forces='%g 0 0 0 0 0'/><PartialFixedProjectiveConstraint "
                               "fixedDirections='0 1 1 1 1 1'/>",
                               box_of(0.01, 0.03, 0.015), -side * force)));
    abut_scene *scene = load_untuned(text(UNTUNED "%s%s", pads, cube_at("Part", abut_zero(), 0.04, 1000)));
    run(scene, 30);
    expect_near(state_of(scene, "Right")->x[0].x - state_of(scene, "Left")->x[0].x, 0.06, 2e-5);
    expect_vector(state_of(scene, "Part")->x[0], abut_zero(), 1e-4);
    expect_vector(force_on(scene, "Right"), abut_vec(force, 0, -0.032 * G), 1e-2);
}
END_TEST

TEST(a_body_that_a_path_crushes_stops_the_run)
{
    abut_scene *scene = load_untuned(
        text(UNTUNED FLOOR("") "%s%s", cube_at("Part", abut_vec(0, 0, 0.1), 0.2, 1000),
             tool("Press", abut_vec(0, 0, 0.35), abut_vec(1, 1, 0.1), "0 1", "0 0 0 0 0 0  0 0 -0.3 0 0 0")));
    while (abut_scene_time(scene) < 1 && abut_scene_step(scene) == ABUT_OK)
        continue;
    expect(abut_scene_status(scene) == ABUT_ERR_RUN);
    expect_has(messages(), "/Part/");
    expect_has(messages(), "in step 3");
    expect_has(messages(), "forced through each other");
}
END_TEST

TEST(a_body_too_fast_to_follow_stops_the_run)
{
    abut_scene *scene = load(text(UNTUNED FLOOR("") "%s", solid("A", abut_vec(0, 0, 0.1), abut_zero(),
                                                                abut_vec(0, 0, 1e9), 1000, box_of(0.1, 0.1, 0.1))));
    expect(abut_scene_step(scene) == ABUT_ERR_RUN);
    expect_has(messages(), "in step 1, body 0 of /A");
}
END_TEST

/* Slower than the speed of sleep, or faster. */
LOOP_TEST(a_sleeping_stack_goes_down_with_its_lift, 2)
{
    abut_scene *scene =
        load_untuned(text("<include href='pipelines/rigid.xml' sleepSpeed='0.05'/>%s%s%s",
                          tool("Lift", abut_vec(0, 0, -0.1), abut_vec(1, 1, 0.1), _i ? "0 1 1.05 9" : "0 1 3 9",
                               "0 0 0 0 0 0  0 0 0 0 0 0  0 0 -0.05 0 0 0  0 0 -0.05 0 0 0"),
                          cube_at("A", abut_vec(0, 0, 0.1), 0.2, 1000), cube_at("B", abut_vec(0, 0, 0.3), 0.2, 1000)));
    run(scene, 240);
    expect_vector(state_of(scene, "B")->x[0], abut_vec(0, 0, 0.25), 1e-4);
    expect_vector(state_of(scene, "B")->v[0], abut_zero(), 0);
}
END_TEST

TEST(a_light_sleeper_beside_a_heavy_one_falls_when_its_support_goes)
{
    const char *support =
        frame("T", abut_vec(0, 0, 0.04), abut_quat_identity(),
              text("%s<ShapeMass/><GrainSink box='-1 -1 -1 1 1 1' period='1.5'/>", box_of(0.04, 0.04, 0.04)));
    abut_scene *scene = load_untuned(text("<include href='pipelines/rigid.xml' sleepSpeed='0.05'/>" FLOOR("") "%s%s%s",
                                          cube_at("H", abut_vec(0.2501, 0, 0.2), 0.4, 1000), support,
                                          cube_at("B", abut_vec(0, 0, 0.13), 0.1, 1000)));
    run(scene, 80);
    expect_near(state_of(scene, "B")->x[0].z, 0.13, 1e-4);
    run(scene, 100);
    expect_near(state_of(scene, "B")->x[0].z, 0.05, 1e-4);
}
END_TEST

/* Two balls of 1 kg on a spring that is stretched by 1 mm keep its energy. */
LOOP_TEST(a_stiff_spring_gets_the_sub_steps_that_it_needs, 3)
{
    const double stiffness = 1e5 * pow(30, _i), fastest = 1e-3 * sqrt(stiffness / 2);
    abut_scene *scene = load(text(UNTUNED "<Node name='B'><MechanicalObject position='0 0 1 0 0 0.5'/>"
                                          "<UniformMass totalMass='2'/><SphereCollisionModel radius='0.05'/>"
                                          "<SpringForceField spring='0 1 %g 0 0.499'/></Node>",
                                  stiffness));
    double most = 0;
    for (int step = 0; step < 200; step++) {
        run(scene, 1);
        most = fmax(most, abut_length(state_of(scene, "B")->v[0]));
    }
    expect_near(most, fastest, 0.05 * fastest);
}
END_TEST

LOOP_TEST(a_penalty_gets_the_sub_steps_that_it_needs, 2)
{
    abut_scene *scene =
        load_untuned(text("<include href='pipelines/rigid.xml' response='PenalityContactForceField' responseParams='' "
                          "alarmDistance='0.02'/>" FLOOR("") "%s",
                          solid("B", abut_vec(0, 0, 0.11), abut_zero(), abut_zero(), 100,
                                text("<SphereCollisionModel radius='0.1' contactStiffness='%g'/>", _i ? 1e7 : 100))));
    const double first = mechanical_energy(state_of(scene, "B"));
    for (int step = 0; step < 60; step++) {
        run(scene, 1);
        expect(mechanical_energy(state_of(scene, "B")) < 1.03 * first);
    }
    ck_assert_str_eq(messages(), "");
}
END_TEST

/* 4 by 4 by 8 cubes or balls of 10 cm land together at 4 m/s. */
LOOP_TEST(a_packed_block_lands_dead, 2)
{
    const char *bodies = "";
    for (int k = 0; k < 128; k++) {
        const int column = k % 4, row = k / 4 % 4, layer = k / 16;
        bodies =
            text("%s%s", bodies,
                 solid(text("B%d", k), abut_vec(0.1 * column, 0.1 * row, 0.1 + 0.1 * layer), abut_vec(0, 0, -4),
                       abut_zero(), 1000, _i ? "<SphereCollisionModel radius='0.05'/>" : box_of(0.05, 0.05, 0.05)));
    }
    abut_scene *scene = load_untuned(text(UNTUNED FLOOR("") "%s", bodies));
    for (int step = 0; step < 15; step++) {
        run(scene, 1);
        expect(state_of(scene, "B127")->v[0].z < 0.05 * 4);
    }
    expect_near(state_of(scene, "B127")->x[0].z, 0.75, 0.005);
}
END_TEST

/* So many bodies are left to soft contacts. */
TEST(no_rod_among_hundreds_gains_energy_as_it_bounces)
{
    enum { RODS = 530 };
    seed(3);
    const char *rods = "";
    for (int k = 0; k < RODS; k += 53) {
        const char *row = "";
        for (int n = k; n < k + 53; n++)
            row = text("%s%s", row,
                       frame(text("R%d", n), abut_vec(10 * (n % 53), 10.0 * k / 53, 0.5), random_turn(),
                             text("%s<ShapeMass/>", box_of(0.1, 0.005, 0.005))));
        rods = text("%s%s", rods, row);
    }
    abut_scene *scene = load_untuned(text("%s" FLOOR("") "%s", with_law(0.5, 1), rods));
    run(scene, 50);
    for (int k = 0; k < RODS; k++) {
        const abut_state *rod = state_of(scene, text("R%d", k));
        expect(mechanical_energy(rod) < 1.02 * rod->mass[0] * G * 0.5);
    }
}
END_TEST

/* Under the rigid solver's own sub-steps, those of `cfl`, the guard of another loop, and the soft solver. */
LOOP_TEST(the_reported_contacts_hold_every_impulse, 4)
{
    static const char *const pipelines[] = {UNTUNED, "<include href='pipelines/rigid.xml' cfl='1'/>",
                                            GUARDED_PENALTIES(200), "<include href='pipelines/soft.xml'/>"};
    abut_scene *scene = load(text(
        "%s" FLOOR("") "%s", pipelines[_i],
        solid("A", abut_vec(0, 0, 0.37), abut_vec(5, 0, -20), abut_vec(0, 30, 10), 1000, box_of(0.05, 0.03, 0.02))));
    const abut_state *body = state_of(scene, "A");
    abut_vec3 impulse = abut_zero();
    for (int step = 0; step < 5; step++) {
        run(scene, 1);
        impulse = abut_madd(impulse, 0.01, force_on(scene, "A"));
    }
    expect(body->v[0].z > -10);
    expect_vector(abut_scale(1 / body->mass[0], impulse), abut_sub(body->v[0], abut_vec(5, 0, -20)),
                  _i == 3 ? 0.2 : 0.02);
}
END_TEST

/* With n sub-steps in each of 10 steps, a body falls by g h^2 (10 n) (10 n + 1) / 2. */
LOOP_TEST(substeps_that_a_scene_gives_still_rule, 3)
{
    const int count = 1 + 6 * _i;
    abut_scene *scene = load_untuned(text("<include href='pipelines/rigid.xml' substeps='%d'/>" FLOOR("") "%s", count,
                                          cube_at("A", abut_vec(0, 0, 5), 0.01, 1000)));
    run(scene, 10);
    expect_near(5 - state_of(scene, "A")->x[0].z, G * pow(STEP / count, 2) * 5 * count * (10 * count + 1), 1e-12);
}
END_TEST

TEST(solids_that_start_deep_in_each_other_are_eased_apart)
{
    seed(2);
    const char *bodies = "";
    for (int k = 0; k < 14; k++)
        bodies = text(
            "%s%s", bodies,
            frame(text("B%d", k), random_vector(0.6), random_turn(), text("%s<ShapeMass/>", box_of(0.5, 0.4, 0.3))));
    abut_scene *scene = load(text("<include href='pipelines/rigid.xml' continuous='1'/>%s", bodies));
    run(scene, 150);
    size_t count = 0;
    const abut_contact *contacts = detect(scene, &count);
    for (size_t k = 0; k < count; k++)
        expect(contacts[k].gap > -0.01);
    for (int k = 0; k < 14; k++)
        expect(abut_length(state_of(scene, text("B%d", k))->v[0]) < 0.5);
}
END_TEST
