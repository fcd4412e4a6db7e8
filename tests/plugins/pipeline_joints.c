/* Joints under the granular and the soft pipeline, beside closed forms. */
#include "jointed.h"
#include "soft.h"

#define GIVEN_DT "dt='0.01' " /* or the granular loop would choose one */
#define GRANULAR "<include href='pipelines/granular.xml' responseParams='restitution=0.2&amp;mu=0.4' "

static const char *const pipelines[] = {SOFT, GRANULAR "/>", GRANULAR "implicit='1'/>"};
enum { IMPLICIT_GRAINS = 2, PIPELINES = ABUT_COUNT(pipelines) };

/* 1 m long along x, with 4 kg and its end at the origin. */
#define ROD bar("A", abut_vec(0.5, 0, 0), abut_vec(0.5, 0.1, 0.1), 100)

static abut_scene *load_under(int which, const char *bodies, const char *joints)
{
    return load_with(GIVEN_DT DOWN, text("%s%s%s", pipelines[which % PIPELINES], bodies, joints));
}

/* Let go level, it has the period 4 K(1/2) sqrt(I / m g d), and comes back to level. */
LOOP_TEST(a_pendulum_keeps_its_period_and_its_energy_at_any_size, 3 * PIPELINES)
{
    const double size = (const double[]){1e-3, 1, 100}[_i / PIPELINES],
                 period = 4 * 1.8540746773 * sqrt(2 * size * (1 + 0.01) / (3 * G));
    abut_scene *scene =
        load_with(text("dt='%.17g' " DOWN, period / 200),
                  text("%s%s" HINGE(""), pipelines[_i % PIPELINES],
                       bar("A", abut_vec(size / 2, 0, 0), abut_scale(size, abut_vec(0.5, 0.1, 0.1)), 1000)));
    const abut_state *rod = state_of(scene, "A");
    const int periods = _i % PIPELINES == IMPLICIT_GRAINS ? 0 : 2; /* its changing sub-steps lose some energy */
    run(scene, 200 * periods + 50);
    expect_vector(rod->x[0], abut_vec(0, 0, -size / 2), 0.015 * size);
    run(scene, 150);
    expect_vector(rod->x[0], abut_vec(size / 2, 0, 0), (periods > 0 ? 0.003 : 0.03) * size);
    expect_near(abut_length(rod->x[0]), size / 2, 1e-5 * size);
}
END_TEST

/* At an angle a from the vertical, a spin w about that is steady if w^2 cos a = 3 g / 2 L. */
LOOP_TEST(a_slender_rod_circles_on_a_ball_joint, PIPELINES)
{
    const double spin = sqrt(1.5 * G / 0.8), across = 1.0 / 12;
    const abut_vec3 centre = abut_vec(0.3, 0, -0.4);
    abut_scene *scene =
        load_under(_i,
                   frame("A", centre, abut_quat_from_rotvec(abut_vec(0, asin(0.8), 0)),
                         text("<UniformMass vertexMass='1 1 1e-6 0 0 0 %.17g 0 0 0 %.17g'/>", across, across)),
                   "<SphericalJoint object2='@A' anchor='0 0 0'/>");
    abut_state *rod = state_of(scene, "A");
    rod->v[0].y = 0.3 * spin;
    rod->v[1].z = spin;
    run(scene, 300);
    expect_vector(rod->x[0], abut_vec(0.3 * cos(3 * spin), 0.3 * sin(3 * spin), -0.4), 0.02);
    expect_near(abut_length(rod->v[1]), spin, 0.1 * spin);
}
END_TEST

LOOP_TEST(a_slender_rod_swings_on_a_ball_joint_as_on_a_hinge, PIPELINES)
{
    const char *rod = frame("A", abut_vec(0.5, 0, 0), abut_quat_identity(),
                            "<UniformMass vertexMass='1 1 1e-6 0 0 0 0.1 0 0 0 0.1'/>");
    abut_scene *ball = load_under(_i, rod, "<SphericalJoint object2='@A' anchor='0 0 0'/>"),
               *hinge = load_under(_i, rod, HINGE(""));
    run(ball, 250);
    run(hinge, 250);
    expect_vector(state_of(ball, "A")->x[0], state_of(hinge, "A")->x[0], 2e-3);
}
END_TEST

/* A stranger's kind: a screw about z, which advances by a tenth of a metre for each radian. */
static uint32_t screw_rows(void *self, size_t k, const abut_motion *poses, abut_joint_row *rows)
{
    const abut_vec3 turned = abut_quat_to_rotvec(abut_joint_rotation(&((abut_joint_list *)self)->at[k], poses, 1));
    rows[0] = abut_joint_row_along(poses[1].x.z - 0.1 * turned.z, abut_vec(0, 0, 1), poses, poses[1].x, poses[1].x);
    rows[0].angular[1].z = -0.1;
    return 1;
}

LOOP_TEST(a_plugin_adds_a_kind_of_joint, PIPELINES)
{
    static const abut_joint_kind kind = {sizeof kind, .evaluate = screw_rows};
    static const abut_component_type screw = {.name = "Screw",
                                              .help = "A screw",
                                              .interface_id = ABUT_JOINT_KIND_ID,
                                              .functions = &kind,
                                              .self_size = sizeof(abut_joint_list),
                                              .attributes = abut_joint_attributes,
                                              .finish = abut_joints_start,
                                              .keep = abut_joints_keep,
                                              .flags = ABUT_LAST};
    static const abut_component_type *const types[] = {&screw, NULL};
    static const abut_plugin plugin = {.abi_version = ABUT_ABI_VERSION, .name = "screw", .components = types};
    use_plugin(&plugin);
    abut_scene *scene = load_under(_i, WHEEL, "<Screw object2='@A'/>");
    run(scene, 100);
    expect_near(state_of(scene, "A")->v[0].z, -G / (1 + 0.5 / 0.01), 1e-3);
}
END_TEST

LOOP_TEST(a_host_adds_a_body_and_a_joint_during_a_run, PIPELINES)
{
    abut_scene *scene = load_under(_i, ROD, HINGE(""));
    run(scene, 20);
    expect(abut_scene_edit(scene, &(abut_edit){ABUT_ADD, "/", bead("B", abut_vec(5, 0, 0), 0.5, 1)}, 1) == ABUT_OK);
    run(scene, 10);
    const double angle = reading(scene, "/j").coordinate;
    expect_near(angle, 1.5 * G / 1.01 * 0.3 * 0.3 / 2, 0.03);
    expect(abut_scene_edit(scene, &(abut_edit){ABUT_ADD, "/", "<FixedJoint object2='@A'/>"}, 1) == ABUT_OK);
    run(scene, 10);
    expect_near(reading(scene, "/j").coordinate, angle, 1e-4);
}
END_TEST

LOOP_TEST(a_chain_bears_a_thousand_times_its_links, PIPELINES)
{
    const char *inside = "";
    for (int k = 0; k < 10; k++)
        inside = text("%s%s<SphericalJoint %s object2='@L%d' anchor='%g 0 0'/>", inside,
                      bead(text("L%d", k), abut_vec(0.1 * k + 0.05, 0, 0), 0.04, k == 9 ? 1000 : 1),
                      k ? text("object1='@L%d'", k - 1) : "", k, 0.1 * k);
    abut_scene *scene = load_under(_i, inside, "");
    double furthest = 0, highest = -1;
    for (int k = 0; k < 120; k++, run(scene, 1)) {
        furthest = fmax(furthest, abut_length(state_of(scene, "L9")->x[0]));
        highest = k > 60 ? fmax(highest, state_of(scene, "L9")->x[0].z) : highest;
    }
    expect_near(furthest, 0.95, 1e-4);
    expect_near(highest, 0, _i == IMPLICIT_GRAINS ? 0.06 : 0.02);
}
END_TEST

/* Four hinges in a ring have three rows too many. The coupler never turns, and rises as the energy says. */
LOOP_TEST(a_closed_loop_stays_a_parallelogram, PIPELINES)
{
    abut_scene *scene =
        load_under(_i,
                   text("%s%s%s", bead("A", abut_vec(0.3, 0, -0.4), 0.2, 1), bead("B", abut_vec(1.3, 0, -0.4), 0.2, 1),
                        bead("C", abut_vec(1.1, 0, -0.8), 0.2, 1000)),
                   HINGE("") "<RevoluteJoint object2='@B' anchor='1 0 0' axis='0 1 0'/>"
                             "<RevoluteJoint object1='@A' object2='@C' anchor='0.6 0 -0.8' axis='0 1 0'/>"
                             "<RevoluteJoint object1='@B' object2='@C' anchor='1.6 0 -0.8' axis='0 1 0'/>");
    double leftmost = 1;
    for (int k = 0; k < 120; k++, run(scene, 1)) {
        expect_near(state_of(scene, "C")->q[0].y, 0, 1e-4);
        expect_near(reading(scene, "/j").reaction.y, 0, 1e-3);
        leftmost = fmin(leftmost, state_of(scene, "C")->x[0].x);
    }
    expect_near(leftmost, 0.5 - 0.6, 5e-3);
}
END_TEST

LOOP_TEST(two_hinges_of_a_flap_share_its_weight, PIPELINES)
{
    abut_scene *scene = load_under(_i, bead("A", abut_vec(0, 0, -1), 0.5, 2),
                                   "<SphericalJoint name='j' object2='@A' index2='0 0' anchor='0 -1 0 0 1 0'/>");
    run(scene, 10);
    expect_vector(reading(scene, "/j").reaction, abut_vec(0, 0, G), 1e-2);
}
END_TEST

LOOP_TEST(a_motor_has_its_torque_and_its_speed_and_a_host_drives_it, PIPELINES)
{
    abut_scene *scene = load_under(_i, WHEEL, HINGE("speed='6' maxForce='2'") "<JointProbe/>");
    run(scene, 100);
    expect_near(reading(scene, "/j").speed, 4, 1e-4);
    expect_near(abut_probe_value(abut_scene_probe(scene, 0), "j.drive", 0), 2, 1e-9);
    expect_vector(reading(scene, "/j").reaction, abut_vec(0, 0, G), 1e-4);
    expect_vector(reading(scene, "/j").torque, abut_vec(0, 2, 0), 1e-4);
    for (int k = 0; k < 200; k++, run(scene, 1))
        expect(reading(scene, "/j").speed < 6 + 1e-4);
    expect_near(reading(scene, "/j").coordinate, 4.5 + 9, 0.04); /* it counts whole turns */
    set(scene, "/j.speed", "-1");
    run(scene, 200);
    expect_near(reading(scene, "/j").speed, -1, 1e-5);
    const double before = reading(scene, "/j").coordinate;
    set(scene, "/.gravity", "0 0 0"); /* which loads the scene again */
    run(scene, 10);
    expect_near(reading(scene, "/j").coordinate, before - 0.1, 1e-4);
}
END_TEST

LOOP_TEST(a_motor_stalls_against_a_post_with_its_whole_torque, PIPELINES)
{
    abut_scene *scene = load_with(GIVEN_DT, text("%s%s%s" HINGE("speed='1' maxForce='30'"), pipelines[_i], ROD,
                                                 frame("Post", abut_vec(0.6, 0, -0.6), abut_quat_identity(),
                                                       "<SphereCollisionModel radius='0.1' " FIXED "/>")));
    run(scene, 150);
    expect_near(reading(scene, "/j").coordinate, ABUT_PI / 4 - asin(0.2 / hypot(0.6, 0.6)), 0.01);
    expect_near(reading(scene, "/j").speed, 0, 0.01);
    expect_near(reading(scene, "/j").drive, 30, 1e-9);
    expect_near(abut_cross(abut_vec(0.6, 0, -0.6), force_on(scene, "Post")).y, 30, 2);
}
END_TEST

LOOP_TEST(limits_servos_and_friction_hold, PIPELINES)
{
    abut_scene *scene = load_under(_i, ROD, HINGE("limits='-1 0.5'"));
    for (int k = 0; k < 50; k++, run(scene, 1))
        expect(reading(scene, "/j").coordinate < 0.5 + 1e-4 && reading(scene, "/j").speed > -1e-2);
    expect_near(reading(scene, "/j").coordinate, 0.5, 1e-5);
    scene = load_under(_i, ROD, HINGE("target='0' stiffness='1e4' damping='200'"));
    run(scene, 50);
    expect_near(reading(scene, "/j").coordinate, 4 * G * 0.5 / 1e4, 1e-5);
    scene = load_under(_i, ROD, HINGE("friction='20'"));
    run(scene, 50);
    expect_near(reading(scene, "/j").coordinate, 0, 1e-4);
    scene = load_under(_i, WHEEL, HINGE("friction='1' damping='0.5'"));
    state_of(scene, "A")->v[1].y = 10;
    run(scene, 100);
    expect_near(reading(scene, "/j").speed, 12 * exp(-1) - 2, 0.03);
}
END_TEST

LOOP_TEST(a_gear_drives_a_slider_and_a_rope_catches_a_particle, PIPELINES)
{
    abut_scene *scene =
        load_under(_i, text("%s%s", WHEEL, bead("B", abut_vec(5, 0, 0), 0.5, 2)),
                   HINGE("speed='100' maxForce='2'") "<PrismaticJoint name='rack' object2='@B' axis='1 0 0'/>"
                                                     "<GearJoint joint1='@j' joint2='@rack' ratio='-0.5'/>");
    run(scene, 100);
    expect_near(reading(scene, "/j").speed, 2 / (0.5 + 2 * 0.25), 1e-3);
    expect_near(reading(scene, "/rack").coordinate, -0.5 * reading(scene, "/j").coordinate, 1e-6);
    scene = load_under(_i, particles("A", "1 0 0", "<UniformMass totalMass='2'/>"),
                       "<DistanceJoint name='j' object2='@A' anchor='1 0 1' limits='0 3'/>");
    run(scene, 50);
    expect_near(state_of(scene, "A")->v[0].z, -0.5 * G, 1e-6);
    run(scene, 50);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(1, 0, -2), 1e-6);
    expect_vector(reading(scene, "/j").reaction, abut_vec(0, 0, 2 * G), 1e-4);
}
END_TEST

LOOP_TEST(a_weld_bears_its_moment_until_it_breaks_and_then_its_bodies_collide, PIPELINES)
{
    const char *bodies = text("%s%s", bead("A", abut_vec(0, 0, 1), 0.5, 1), bead("B", abut_vec(0, 0, 2.01), 0.5, 2));
    abut_scene *scene = load_under(_i, bodies,
                                   "<FixedJoint name='base' object2='@A' anchor='1 0 1'/>"
                                   "<FixedJoint name='j' object1='@A' object2='@B' breakForce='20'/>");
    run(scene, 20);
    expect_vector(reading(scene, "/base").torque, abut_vec(0, 3 * G, 0), 1e-3);
    expect(!reading(scene, "/j").broken);
    set(scene, "/j.breakForce", "19");
    run(scene, 40);
    expect(reading(scene, "/j").broken);
    expect_vector(reading(scene, "/j").reaction, abut_zero(), 0);
    expect_near(state_of(scene, "B")->x[0].z, 2, 5e-3);
}
END_TEST

LOOP_TEST(joined_bodies_touch_only_if_asked, 2 * PIPELINES)
{
    abut_scene *scene =
        load_under(_i,
                   text(FLOOR("") "%s%s", bar("A", abut_vec(0, 0, 0.5), abut_vec(2, 2, 0.5), 1),
                        bead("B", abut_vec(0, 0, 1.6), 0.5, 1)),
                   text("<PrismaticJoint object1='@A' object2='@B' axis='0 0 1' collide='%d'/>", _i / PIPELINES));
    run(scene, 150);
    expect_near(state_of(scene, "B")->x[0].z, _i / PIPELINES ? 1.5 : 0.5, 5e-3);
}
END_TEST

LOOP_TEST(a_planar_pendulum_needs_no_axis, PIPELINES)
{
    abut_scene *scene = load_with(
        GIVEN_DT "gravity='0 -9.81 0'",
        text("%s<Node name='A'><MechanicalObject template='Rigid2d' position='1 0 0'/><CircleCollisionModel "
             "radius='0.2'/><ShapeMass density='1'/></Node><RevoluteJoint name='j' object2='@A' anchor='0 0'/>",
             pipelines[_i]));
    double fastest = 0;
    for (int k = 0; k < 100; k++, run(scene, 1))
        fastest = fmax(fastest, -reading(scene, "/j").speed);
    expect_near(fastest, sqrt(2 * G / 1.02), 5e-3);
}
END_TEST

LOOP_TEST(a_body_follows_a_tool_on_a_path_and_returns_when_a_host_moves_it, PIPELINES)
{
    abut_scene *scene = load_under(_i,
                                   text("%s%s", bead("A", abut_vec(1, 0, 0), 0.3, 2),
                                        frame("T", abut_zero(), abut_quat_identity(),
                                              "<LinearMovementProjectiveConstraint keyTimes='0 1' "
                                              "movements='0 0 0 0 0 0  0 0 1 0 0 1'/>")),
                                   "<FixedJoint name='j' object1='@T' object2='@A'/>");
    run(scene, 110);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(cos(1), sin(1), 1), 1e-5);
    expect(abut_body_move(scene, abut_scene_body(scene, "/A", 0), (abut_motion){{1, 1, 1}, abut_quat_identity()}) ==
           ABUT_OK);
    run(scene, 60);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(cos(1), sin(1), 1), 1e-5);
    expect_vector(state_of(scene, "A")->v[0], abut_zero(), 1e-4);
    expect_vector(reading(scene, "/j").reaction, abut_vec(0, 0, 2 * G), 1e-3);
}
END_TEST

LOOP_TEST(a_robot_holds_its_arm_by_a_servo, PIPELINES)
{
    write_file("r.urdf", "<robot name='r'><link name='base'/><link name='arm'><inertial><origin xyz='0.5 0 0'/>"
                         "<mass value='2'/><inertia ixx='0.1' iyy='0.1' izz='0.1'/></inertial></link>"
                         "<joint name='j' type='continuous'><parent link='base'/><child link='arm'/>"
                         "<axis xyz='0 1 0'/><dynamics damping='50'/></joint></robot>");
    abut_scene *scene = load_under(_i, "<Node name='R'><URDFModel filename='r.urdf' stiffness='1000'/></Node>", "");
    run(scene, 100);
    expect_near(reading(scene, "/R/j").coordinate, G / 1000, 1e-5);
}
END_TEST

/* The grains lie on a flap a hundred times lighter than they are, which a brake holds until a host opens it. */
LOOP_TEST(a_flap_bears_grains_until_they_push_it_open, 2)
{
    abut_scene *scene = load_under(
        1 + _i,
        text("<Node name='Walls'><PlaneCollisionModel normals='1 0 0 -1 0 0 0 1 0 0 -1 0' points='0 0 0 0.4 0 0 0 0 0 "
             "0 0.4 0'/></Node>"
             "<Node name='Grains'><GrainFill name='fill' box='0 0 0.03 0.4 0.4 0.3' diameter='0.08 0.1' count='20'/>"
             "<MechanicalObject template='Rigid3d' src='@fill'/><SphereCollisionModel src='@fill'/>"
             "<ShapeMass density='2500'/></Node>%s",
             frame("A", abut_vec(0.2, 0.2, 0), abut_quat_identity(),
                   "<OBBCollisionModel extents='0.17 0.19 0.02'/><UniformMass totalMass='0.2'/>")),
        "<RevoluteJoint name='j' object2='@A' anchor='0.03 0.2 0' axis='0 1 0' maxForce='1e4' limits='0 1.4'/>");
    run(scene, 70);
    expect_near(reading(scene, "/j").coordinate, 0, 1e-3);
    expect(force_on(scene, "A").z < -50);
    expect_near(reading(scene, "/j").reaction.z, 0.2 * G - force_on(scene, "A").z, 0.5);
    set(scene, "/j.maxForce", "0");
    run(scene, 30);
    expect(reading(scene, "/j").coordinate > 1);
}
END_TEST

/* Once it is up to speed, the motor's torque is what the grains' forces have about the axis. */
TEST(a_motor_turns_a_paddle_through_grains)
{
    abut_scene *scene =
        load_under(1,
                   text("<Node name='Walls'><PlaneCollisionModel normals='1 0 0 -1 0 0 0 1 0 0 -1 0 0 0 1' "
                        "points='-0.3 0 0 0.3 0 0 0 -0.3 0 0 0.3 0 0 0 -0.06'/></Node>"
                        "<Node name='Grains'><GrainFill name='fill' box='-0.3 0.04 -0.06 0.3 0.3 0.2' diameter='0.08 "
                        "0.1' count='20'/>"
                        "<MechanicalObject template='Rigid3d' src='@fill'/><SphereCollisionModel src='@fill'/>"
                        "<ShapeMass density='2500'/></Node>%s",
                        bar("A", abut_zero(), abut_vec(0.17, 0.03, 0.05), 500)),
                   "<RevoluteJoint name='j' object2='@A' axis='0 0 1' speed='3' maxForce='1e3'/>");
    run(scene, 1);
    double motor = 0, grains = 0;
    for (int k = 0; k < 59; k++) {
        run(scene, 1);
        size_t count = 0;
        const abut_contact *contacts = abut_scene_contacts(scene, &count);
        for (const abut_contact *at = contacts; at < contacts + count; at++)
            grains += ((at->b->state == state_of(scene, "A")) - (at->a->state == state_of(scene, "A"))) *
                      abut_cross(at->on_a, at->force).z;
        motor += reading(scene, "/j").torque.z;
    }
    expect_near(reading(scene, "/j").coordinate, 3 * 0.6, 1e-4);
    expect(motor > 10);
    expect_near(motor, -grains, 0.05 * motor);
}
END_TEST

/* Two fingers on a wrist squeeze with their motors' force, and friction lifts the block. */
TEST(a_gripper_squeezes_and_lifts_a_soft_block)
{
    const abut_vec3 finger = abut_vec(0.005, 0.07, 0.04);
    abut_scene *scene = load_with(
        DOWN,
        text("%s" FLOOR(
                 "") "%s%s%s%s"
                     "<PrismaticJoint name='lift' object2='@Wrist' axis='0 0 1' maxForce='100'/>"
                     "<PrismaticJoint name='j' object1='@Wrist' object2='@L' axis='1 0 0' speed='0.1' maxForce='20'/>"
                     "<PrismaticJoint name='k' object1='@Wrist' object2='@R' axis='-1 0 0'/>"
                     "<GearJoint joint1='@j' joint2='@k'/>",
             soft_with(0.8),
             grid("Block", "4 4 4", abut_vec(-0.05, -0.05, 0), abut_vec(0.05, 0.05, 0.1), "",
                  text("%s" SKIN, elastic(1000, 5e4, 0.3))),
             bead("Wrist", abut_vec(0, 0, 0.2), 0.02, 0.5), bar("L", abut_vec(-0.06, 0, 0.05), finger, 10),
             bar("R", abut_vec(0.06, 0, 0.05), finger, 10)));
    run(scene, 30);
    set(scene, "/lift.speed", "0.2");
    run(scene, 50);
    const abut_state *block = state_of(scene, "Block");
    expect_near(mean_of(block, block->x).z, 0.05 + 0.1, 5e-3);
    expect_near(reading(scene, "/j").drive, 20, 1e-9);
    expect_near(force_on(scene, "L").x, -10, 0.5);
    expect_near(reading(scene, "/lift").drive, (1 + 0.5 + 2 * 0.00112) * G, 0.5);
}
END_TEST

TEST(a_pendulum_comes_to_lean_on_a_sheet)
{
    abut_scene *scene = load_with(
        DOWN,
        text(SOFT "%s%s" HINGE("damping='0.3'"), bead("A", abut_vec(1, 0, 0), 0.1, 0.2),
             grid("Sheet", "9 9 1", abut_vec(0.4, -0.5, -0.3), abut_vec(1.4, 0.5, -0.3), "",
                  text("%s" SKIN "<FixedProjectiveConstraint indices='0 4 8 36 44 72 76 80'/>", fabric(0.1, 500)))));
    run(scene, 200);
    const abut_vec3 at = state_of(scene, "A")->x[0];
    expect(at.z > -0.35 && at.z < -0.2);
    expect_near(abut_length(at), 1, 1e-5);
    expect_vector(abut_add(reading(scene, "/j").reaction, force_on(scene, "A")), abut_vec(0, 0, 0.2 * G), 0.05);
}
END_TEST

/* Slender and stiff, it needs the direct solver. */
TEST(a_rope_bears_half_of_an_elastic_beam)
{
    abut_scene *scene = load_with(
        DOWN, text("<include href='pipelines/soft.xml' vdamping='10'/>%s"
                   "<DistanceJoint name='j' object2='@Beam' index2='82 122 123 163' "
                   "anchor='0 0 1  2 0 1  0 0.02 1  2 0.02 1' limits='0 0.98'/>",
                   grid("Beam", "41 2 2", abut_zero(), abut_vec(2, 0.02, 0.02), "", elastic(1000, 1e10, 0.3))));
    run(scene, 100);
    expect_near(reading(scene, "/j").reaction.z, 0.8 * G / 4, 0.02);
    expect_near(reading(scene, "/j").coordinate, 0, 1e-6);
}
END_TEST

TEST(a_joint_to_a_body_with_its_own_integrator_is_refused_among_grains)
{
    expect(!try_load(DOWN, text(GRANULAR "/>%s<DistanceJoint object2='@A' anchor='0 0 1'/>",
                                particles("A", "0 0 0", IMPLICIT "<UniformMass totalMass='1'/>"))));
    expect_has(messages(), "remove that integrator");
}
END_TEST

LOOP_TEST(a_host_lifts_a_body_by_a_hook_that_has_no_shape, PIPELINES)
{
    abut_scene *scene = load_under(
        _i, text("%s%s", frame("Hook", abut_vec(0, 0, 1), abut_quat_identity(), ""), bead("A", abut_zero(), 0.1, 1)),
        "<SphericalJoint object1='@Hook' object2='@A' anchor='0 0 1'/>");
    run(scene, 5);
    expect(abut_body_move(scene, abut_scene_body(scene, "/Hook", 0),
                          (abut_motion){abut_vec(0, 0, 1), abut_quat_identity(), abut_vec(0, 0, 0.5)}) == ABUT_OK);
    run(scene, 20);
    expect_near(state_of(scene, "A")->x->z, 0.1, 0.006);
}
END_TEST
