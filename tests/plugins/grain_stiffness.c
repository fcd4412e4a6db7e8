/* The stiffness and the step that the granular loop chooses. */
#include "grains.h"

#define GRAVITY abut_vec(0, 0, -G)

static const char *const laws[] = {"LinearViscoelastic", "HertzMindlin"};

static abut_scene *load_with_no_dt(abut_vec3 gravity, const char *inside)
{
    return load_with(text("gravity='%s'", vector_text(gravity)), inside);
}

static const char *ball(const char *name, double z, double speed, double radius, double density)
{
    return solid(name, abut_vec(0, 0, z), abut_vec(0, 0, speed), abut_zero(), density, sphere(radius));
}

static const char *sheet(double half)
{
    return text("<Node name='Floor'><MechanicalObject position='%g %g 0 %g %g 0 0 %g 0'/><MeshTopology "
                "triangles='0 1 2'/><TriangleCollisionModel " FIXED "/></Node>",
                -half, -half, half, -half, half);
}

/* Returns the depth of the deepest contact. */
static double run_for(abut_scene *scene, double seconds)
{
    double deepest = 0;
    for (const double end = abut_scene_time(scene) + seconds; abut_scene_time(scene) < end;) {
        run(scene, 1);
        size_t count = 0;
        const abut_contact *contacts = abut_scene_contacts(scene, &count);
        for (size_t k = 0; k < count; k++)
            deepest = abut_max(deepest, -contacts[k].gap);
    }
    return deepest;
}

static void run_until_it_stops(abut_scene *scene, int most_steps)
{
    for (int k = 0; k < most_steps && abut_scene_step_for(scene, 0) == ABUT_OK;)
        k++;
    expect(abut_scene_status(scene) == ABUT_ERR_RUN);
}

static double spread(double low, double high)
{
    return exp(uniform(log(low), log(high)));
}

LOOP_TEST(a_dropped_ball_sinks_by_3_percent_at_any_size_density_and_gravity, 16)
{
    seed(100 + (uint64_t)_i);
    const double r = spread(5e-5, 50), g = spread(1, 1e4), fall = r * spread(5, 50);
    abut_scene *scene = load_with_no_dt(abut_vec(0, 0, -g), text("%s%s%s", granular(laws[_i % 2], "", ""),
                                                                 _i / 2 % 2 ? sheet(9 * r) : FLOOR(""),
                                                                 ball("A", fall + r, 0, r, spread(1e-6, 2e4))));
    expect_near(run_for(scene, 2 * sqrt(2 * fall / g)) / r, 0.03, 0.003);
    expect_near(state_of(scene, "A")->x->z, fall + r, 0.003 * fall);
    expect(abut_scene_stats(scene)->substeps == abut_scene_stats(scene)->steps);
    ck_assert_str_eq(messages(), "");
}
END_TEST

LOOP_TEST(no_shape_sinks_by_a_tenth_of_its_least_half_width, 14)
{
    seed(200 + (uint64_t)_i);
    const double s = spread(1e-4, 10);
    const bool planar = _i / 2 >= 5;
    const char *const models[] = {
        text("<OBBCollisionModel extents='%g %g %g'/>", 4 * s, 3 * s, s),
        text("<CapsuleCollisionModel radii='%g' heights='%g'/>", s, 6 * s),
        text("<CylinderCollisionModel radii='%g' heights='%g'/>", 3 * s, 2 * s),
        text("<EllipsoidCollisionModel radii='%g %g %g'/>", 3 * s, s, 2 * s),
        particles("Skin", text("%g 0 0 0 %g 0 0 0 %g %g %g %g", 3 * s, 3 * s, 3 * s, -s, -s, -s),
                  "<MeshTopology triangles='0 1 2 0 3 1 1 3 2 2 3 0'/><TriangleCollisionModel/><RigidMapping/>"),
        text("<CircleCollisionModel radius='%g'/>", s),
        text("<PolygonCollisionModel points='%g %g %g %g %g %g %g %g'/>", -3 * s, -s, 3 * s, -s, 3 * s, s, -3 * s, s),
    };
    const char *pose = planar ? text("0 %g 0.4", 12 * s) : text("0 %g 0 0.2 0.4 0.4 0.8", 12 * s);
    abut_scene *scene =
        load_with_no_dt(abut_vec(0, -G, 0), text("%s" FLAT_FLOOR "<Node name='A'><MechanicalObject template='Rigid%dd' "
                                                 "position='%s'/><ShapeMass density='%g'/>%s</Node>",
                                                 granular(laws[_i % 2], "restitution=0.5", ""), planar ? 2 : 3, pose,
                                                 spread(1, 1e4), models[_i / 2]));
    const double deepest = run_for(scene, 1.5 * sqrt(24 * s / G));
    expect(deepest > 0 && deepest < 0.1 * s);
}
END_TEST

/* The idle ball sets the stiffness, and keeps it by pressing on the floor. The blow is far beyond what was foreseen. */
LOOP_TEST(a_blow_that_was_not_foreseen_is_held_and_keeps_its_restitution, 12)
{
    const double r = 0.01, speed = _i / 2 % 3 == 0 ? 3 : _i / 2 % 3 == 1 ? 20 : 100, restitution = _i < 6 ? 0.4 : 1;
    abut_scene *scene = load_with_no_dt(
        GRAVITY, text("%s%s%s%s", granular(laws[_i % 2], text("restitution=%g", restitution), ""), sheet(1),
                      solid("Idle", abut_vec(0.1, 0, 0.999 * r), abut_zero(), abut_zero(), 2500, sphere(r)),
                      ball("A", 1.5 * r, 0, r, 2500)));
    run(scene, 1);
    state_of(scene, "A")->v->z = -speed;
    const double seconds = r / speed;
    expect(run_for(scene, seconds) < 0.1 * r);
    expect_near(state_of(scene, "A")->v->z, restitution * speed, 0.02 * speed);
}
END_TEST

LOOP_TEST(a_grain_bears_a_load_of_any_weight, 8)
{
    const double r = 0.002, ratio = _i / 2 % 2 ? 1e6 : 1e3;
    abut_scene *scene = load_stepping(
        0.01, GRAVITY,
        text("%s" FLOOR("") "%s%s", granular(laws[_i % 2], "", _i < 4 ? "drag='600'" : "drag='600' implicit='1'"),
             ball("A", r, 0, r, 100), ball("Load", 3 * r, 0, r, 100 * ratio)));
    expect(run_for(scene, 0.1) < 0.1 * r);
    const double weight = G * state_of(scene, "Load")->mass[0];
    expect_near(force_on(scene, "Load").z, weight, 0.01 * weight);
    expect(state_of(scene, "Load")->x->z > 2.8 * r);
}
END_TEST

/* The light ball rattles between the heavy one and the floor, hundreds of times. */
LOOP_TEST(hardening_makes_no_energy, 4)
{
    const double r = 0.01, ratio = _i / 2 ? 1e4 : 100;
    abut_scene *scene = load_with_no_dt(GRAVITY, text("%s" FLOOR("") "%s%s", granular(laws[_i % 2], "", ""),
                                                      ball("A", 2 * r, 0, r, 1), ball("B", 6 * r, 0, r, ratio)));
    expect(run_for(scene, 0.14) < 0.1 * r);
    const abut_state *a = state_of(scene, "A"), *b = state_of(scene, "B");
    const double start = G * r * (a->mass[0] + 3 * b->mass[0]),
                 end = energy_of(scene) + G * (a->mass[0] * (a->x->z - r) + b->mass[0] * (b->x->z - 3 * r));
    expect(end < 1.002 * start && end > 0.93 * start);
}
END_TEST

LOOP_TEST(a_thin_paddle_that_starts_late_strikes_as_an_infinite_mass, 2)
{
    abut_scene *scene = load_stepping(
        0.001, abut_zero(),
        text("%s%s%s", granular(laws[_i], "restitution=0.5", ""), ball("A", 0.01, 0, 0.002, 2500),
             frame("Paddle", abut_zero(), abut_quat_identity(),
                   "<OBBCollisionModel extents='1 1 1e-4'/><LinearMovementConstraint keyTimes='0.0015 0.0025' "
                   "movements='0 0 0 0 0 0 0 0 0.02 0 0 0'/>")));
    run(scene, 3);
    expect_near(state_of(scene, "A")->v->z, 30, 0.2);
}
END_TEST

TEST(a_stiffness_that_the_scene_gives_rules)
{
    static const char *const given[][2] = {{"kn=3", ""}, {"", "<GrainMaterial kn='3'/>"}};
    for (size_t k = 0; k < ABUT_COUNT(given); k++) {
        abut_scene *scene =
            load_with_no_dt(GRAVITY, text("%s" FLOOR("") "%s", granular(laws[0], given[k][0], "drag='50'"),
                                          solid("A", abut_vec(0, 0, 0.01), abut_zero(), abut_zero(), 300,
                                                text("%s%s", sphere(0.01), given[k][1]))));
        run_for(scene, 1);
        const abut_state *a = state_of(scene, "A");
        expect_near(0.01 - a->x->z, a->mass[0] * G / 3, 1e-8);
    }
}
END_TEST

LOOP_TEST(a_dt_that_is_too_long_is_split, 2)
{
    const double r = 0.005;
    abut_scene *scene =
        load_stepping(0.002, abut_zero(),
                      text("%s" FLOOR("") "%s", linear(_i ? "kn=1e5,restitution=0.6" : "restitution=0.6"),
                           ball("A", 2 * r, -1, r, 2500)));
    run(scene, 10);
    expect_near(state_of(scene, "A")->v->z, 0.6, 0.01);
    expect_near(state_of(scene, "A")->x->z, r + 0.6 * (0.02 - r), 0.1 * r);
    ck_assert_str_eq(messages(), "");
}
END_TEST

LOOP_TEST(the_chosen_step_counts_springs, 4)
{
    static const char *const springs[][2] = {
        {"<RestShapeSpringsForceField stiffness='1e8'/>", ""},
        {"<PlaneForceField normal='-1 0 0' d='-1e-4' stiffness='1e8' damping='0'/>", ""},
        {"", "<SpringForceField object1='@A' object2='@Post' spring='0 0 1e8 0 1'/>"},
        {"", "<SpringForceField object1='@A' object2='@Post' spring='0 0 1e8 1e6 1'/>"},
    };
    abut_scene *scene = load_with_no_dt(
        abut_zero(),
        text("%s" FLOOR("") "<Node name='A'><MechanicalObject position='0 0 1' velocity='1 0 0'/><UniformMass "
                            "totalMass='1'/>%s%s</Node>%s%s",
             linear("kn=1"), sphere(0.05), springs[_i][0], particles("Post", "1 0 1", ""), springs[_i][1]));
    double furthest = 0, fastest = 0;
    for (int k = 0; k < 300; k++) {
        run(scene, 1);
        furthest = abut_max(furthest, state_of(scene, "A")->x->x);
        fastest = abut_max(fastest, fabs(state_of(scene, "A")->v->x));
    }
    expect(fastest < 1.05);
    expect_near(furthest, _i == 3 ? 1e-6 : _i == 1 ? 2e-4 : 1e-4, _i == 3 ? 1e-7 : 3e-6);
}
END_TEST

/* 400 springs bear it, and a step that counted only a dozen would throw it off. */
TEST(the_chosen_step_counts_the_grains_under_a_light_lid)
{
    char *poses = kept(400, 40), *pose = poses;
    for (int k = 0; k < 400; k++) {
        const int row = k / 20;
        pose += sprintf(pose, "%g %g 0.01 ", 0.021 * (k % 20 - 9.5), 0.021 * (row - 9.5));
    }
    abut_scene *scene =
        load_with_no_dt(GRAVITY, text("%s" FLOOR("") "%s%s", linear("kn=1e3,restitution=0.9"),
                                      particles("Bed", poses, "<SphereCollisionModel radius='0.01'/><ShapeMass/>"),
                                      solid("Lid", abut_vec(0, 0, 0.03), abut_zero(), abut_zero(), 0.5,
                                            "<OBBCollisionModel extents='0.22 0.22 0.01'/>")));
    for (int k = 0; k < 600; k++) {
        run(scene, 1);
        expect(state_of(scene, "Lid")->x->z < 0.03005);
    }
}
END_TEST

/* Only its weight presses it into the groove, so it rolls off. Friction would hold it if a false slip wedged it in. */
LOOP_TEST(a_fine_grain_rolls_out_of_the_groove_between_two_large_ones, 2)
{
    const double large = 0.002, r = 0.0003, ring = sqrt(r * (2 * large + r));
    const char *still = _i ? "<SphereCollisionModel radius='0.002' " FIXED "/>"
                           : "<SphereCollisionModel radius='0.002'/><ShapeMass/><FixedConstraint fixAll='1'/>";
    abut_scene *scene = load_with_no_dt(
        GRAVITY, text("%s<Node><MechanicalObject template='Rigid3d' position='-0.002 0 0 0 0 0 1 0.002 0 0 0 0 0 "
                      "1'/>%s</Node>%s",
                      granular(laws[1], "young=1e7,restitution=0.8,mu=1", ""), still,
                      solid("A", abut_vec(0, 0.6 * ring, 0.8 * ring), abut_zero(), abut_zero(), 2500, sphere(r))));
    const abut_state *a = state_of(scene, "A");
    while (a->x->z > 0)
        hurry(scene, 10);
    expect(a->x->y > 1.02 * ring);
}
END_TEST

TEST(a_grain_that_is_lost_does_not_shorten_the_step)
{
    abut_scene *scene =
        load_with_no_dt(GRAVITY, text("%s%s%s", linear(""), sheet(1),
                                      solid("A", abut_vec(5, 0, 0.2), abut_zero(), abut_zero(), 1000, sphere(0.1))));
    hurry(scene, (int)(5 / abut_scene_dt(scene)));
    expect(abut_scene_stats(scene)->substeps == abut_scene_stats(scene)->steps);
}
END_TEST

TEST(grains_that_start_pressed_together_are_not_thrown)
{
    abut_scene *scene = load_with_no_dt(GRAVITY, text("%s" FLOOR("") "%s", linear(""), ball("A", 0.0093, 0, 0.01, 1)));
    for (int k = 0; k < 2000; k++) {
        run(scene, 1);
        expect(state_of(scene, "A")->x->z < 0.021);
    }
}
END_TEST

LOOP_TEST(a_scene_that_cannot_be_held_stops_with_the_bodies_the_step_and_the_remedy, 5)
{
    const char *press = frame("Press", abut_vec(0, 0, 0.031), abut_quat_identity(),
                              "<OBBCollisionModel extents='1 1 0.01'/><LinearMovementConstraint keyTimes='0 0.001' "
                              "movements='0 0 0 0 0 0 0 0 -0.01 0 0 0'/>");
    const char *const cases[][4] = {
        {"", ball("B", 0.027, 0, 0.01, 1), "/A and /B start with an overlap of 30%", "give kn"},
        {"", press, "are crushed together", "give kn"},
        {"kn=1e-4", "", "/Floor and /A are about to pass through each other", "raise kn"},
        {"kn=1e25", "", "step 1 of dt = 0.01 needs sub-steps", "lower dt"},
        {"", "", "in step 2, /Floor and /A were suddenly overlapping by 8%", "give kn"},
    };
    abut_scene *scene = load_stepping(
        0.01, GRAVITY, text("%s%s%s%s", linear(cases[_i][0]), sheet(1), ball("A", 0.01, 0, 0.01, 1), cases[_i][1]));
    if (_i == 4) {
        run(scene, 1);
        state_of(scene, "A")->x->z = 0.0092;
    }
    run_until_it_stops(scene, 100);
    expect_has(messages(), cases[_i][2]);
    expect_has(messages(), cases[_i][3]);
}
END_TEST
