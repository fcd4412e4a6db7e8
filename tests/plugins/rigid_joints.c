/* Joints under RigidBodySolver, beside closed forms. */
#include "jointed.h"

#define RIGID "<include href='pipelines/rigid.xml'/>"
#define FLOOR "<PlaneCollisionModel normals='0 0 1'/>"

/* 1 m long along x, with 0.4 kg and its end at the origin. */
#define ROD bar("A", abut_vec(0.5, 0, 0), abut_vec(0.5, 0.01, 0.01), 1000)

static abut_scene *load_rigid(const char *bodies, const char *joints)
{
    return load_with(DOWN, text(RIGID "%s%s", bodies, joints));
}

static const double sizes[] = {1e-3, 1, 100};

/* Let go level, a rod has the period 4 K(1/2) sqrt(2 L / 3 g), and comes back to level. */
LOOP_TEST(a_pendulum_keeps_its_period_and_its_energy_at_any_size, 2 * ABUT_COUNT(sizes))
{
    const double size = sizes[_i / 2], period = 4 * 1.8540746773 * sqrt(2 * size / (3 * G));
    abut_scene *scene = load_with(
        text("dt='%.17g' " DOWN, period / 100),
        text(RIGID "%s%s", bar("A", abut_vec(size / 2, 0, 0), abut_scale(size, abut_vec(0.5, 0.001, 0.001)), 1000),
             _i % 2 ? HINGE("") : "<SphericalJoint object2='@A' anchor='0 0 0'/>"));
    const abut_state *rod = state_of(scene, "A");
    run(scene, 325);
    expect_vector(rod->x[0], abut_vec(0, 0, -size / 2), 0.01 * size);
    run(scene, 75);
    expect_vector(rod->x[0], abut_vec(size / 2, 0, 0), 0.003 * size);
    expect_near(abut_length(rod->x[0]), size / 2, 1e-6 * size);
}
END_TEST

TEST(a_body_swings_about_its_anchor_wherever_its_frame_is)
{
    abut_scene *scene = load_rigid(
        frame("A", abut_zero(), abut_quat_identity(),
              "<Node name='B'><MechanicalObject position='1 0 0'/><RigidMapping/><SphereCollisionModel radius='0.01'/>"
              "</Node><ShapeMass density='1e3'/>"),
        "<RevoluteJoint name='j' object2='@A' axis='0 1 0'/>");
    double fastest = 0;
    for (int k = 0; k < 100; k++, run(scene, 1))
        fastest = fmax(fastest, reading(scene, "/j").speed);
    expect_near(fastest, sqrt(2 * G), 5e-3);
}
END_TEST

LOOP_TEST(a_chain_bears_a_heavy_end, 3)
{
    const double ratio = pow(10, 2 * _i);
    const char *inside = "";
    for (int k = 0; k < 10; k++)
        inside = text("%s%s<SphericalJoint name='j%d' %s object2='@L%d' anchor='%g 0 0'/>", inside,
                      bead(text("L%d", k), abut_vec(0.1 * k + 0.05, 0, 0), 0.04, k == 9 ? ratio : 1), k,
                      k ? text("object1='@L%d'", k - 1) : "", k, 0.1 * k);
    abut_scene *scene = load_rigid(inside, "");
    double furthest = 0, highest = -1;
    for (int k = 0; k < 120; k++, run(scene, 1)) {
        furthest = fmax(furthest, abut_length(state_of(scene, "L9")->x[0]));
        highest = k > 60 ? fmax(highest, state_of(scene, "L9")->x[0].z) : highest;
    }
    expect_near(furthest, 0.95, 1e-4);
    if (_i == 2)
        expect_near(highest, 0, 0.02);
}
END_TEST

TEST(a_motor_has_its_torque_and_its_speed_and_a_host_drives_it)
{
    abut_scene *scene = load_rigid(WHEEL, HINGE("speed='6' maxForce='2'"));
    run(scene, 100);
    expect_near(reading(scene, "/j").speed, 4, 1e-5);
    expect_near(reading(scene, "/j").drive, 2, 1e-6);
    expect_vector(reading(scene, "/j").reaction, abut_vec(0, 0, G), 1e-4);
    expect_vector(reading(scene, "/j").torque, abut_vec(0, 2, 0), 1e-4);
    run(scene, 200);
    expect_near(reading(scene, "/j").coordinate, 4.5 + 9, 0.01); /* it counts whole turns */
    set(scene, "/j.speed", "-1");
    run(scene, 200);
    expect_near(reading(scene, "/j").speed, -1, 1e-5);
    const double before = reading(scene, "/j").coordinate;
    set(scene, "/.gravity", "0 0 0"); /* which loads the scene again */
    expect_near(reading(scene, "/j").coordinate, before, 1e-9);
}
END_TEST

TEST(limits_servos_and_friction_hold)
{
    abut_scene *scene = load_rigid(ROD, HINGE("limits='-1 0.5'"));
    for (int k = 0; k < 100; k++, run(scene, 1))
        expect(reading(scene, "/j").coordinate < 0.5 + 1e-5);
    expect_near(reading(scene, "/j").coordinate, 0.5, 1e-5);
    scene = load_rigid(ROD, HINGE("start='0.3' target='0.3' stiffness='1000' damping='20'"));
    run(scene, 100);
    expect_near(reading(scene, "/j").coordinate, 0.3 + 0.4 * G * 0.5 / 1000, 1e-6);
    scene = load_rigid(ROD, HINGE("friction='2'"));
    run(scene, 100);
    expect_near(reading(scene, "/j").coordinate, 0, 1e-4);
    scene = load_rigid(WHEEL, HINGE("friction='1' damping='0.5'"));
    state_of(scene, "A")->v[1].y = 10;
    run(scene, 100);
    expect_near(reading(scene, "/j").speed, 12 * exp(-1) - 2, 0.01);
}
END_TEST

TEST(a_slider_follows_its_axis_to_its_limit)
{
    abut_scene *scene =
        load_rigid(ROD, "<PrismaticJoint name='j' object2='@A' anchor='0 0.3 0' axis='3 0 -4' limits='0 2'/>");
    run(scene, 50);
    expect_near(reading(scene, "/j").speed, 0.8 * G * 0.5, 1e-5);
    run(scene, 50);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(0.5 + 1.2, 0, -1.6), 1e-5);
    expect_near(state_of(scene, "A")->q[0].w, 1, 1e-10);
}
END_TEST

TEST(a_ball_joint_keeps_within_its_cone_and_its_twist)
{
    abut_scene *scene =
        load_rigid(ROD, "<SphericalJoint object2='@A' anchor='0 0 0' axis='1 0 0' cone='0.4' twist='0.2'/>");
    abut_state *rod = state_of(scene, "A");
    rod->v[1].x = 5;
    for (int k = 0; k < 100; k++, run(scene, 1))
        expect(fabs(2 * atan2(rod->q[0].x, rod->q[0].w)) < 0.2 + 1e-4 && rod->x[0].x > 0.5 * cos(0.4 + 1e-4));
    expect_near(rod->x[0].z, -0.5 * sin(0.4), 1e-3);
}
END_TEST

TEST(a_ball_joint_has_a_spring_a_damper_and_friction)
{
    abut_scene *scene = load_rigid(ROD, "<SphericalJoint object2='@A' anchor='0 0 0' stiffness='1000' damping='20'/>");
    run(scene, 100);
    expect_near(state_of(scene, "A")->x[0].z, -0.5 * 0.4 * G * 0.5 / 1000, 1e-6);
    scene = load_rigid(WHEEL, "<SphericalJoint object2='@A' friction='1' damping='0.5'/>");
    state_of(scene, "A")->v[1].z = 10;
    run(scene, 100);
    expect_vector(state_of(scene, "A")->v[1], abut_vec(0, 0, 12 * exp(-1) - 2), 0.01);
}
END_TEST

TEST(a_rod_keeps_its_length_and_a_rope_goes_slack)
{
    const char *bob = "<Node name='A'><MechanicalObject position='1 0 0'/><UniformMass totalMass='2'/></Node>";
    abut_scene *scene = load_rigid(bob, "<DistanceJoint name='j' object2='@A' anchor='0 0 0'/>");
    double strongest = 0;
    for (int k = 0; k < 100; k++, run(scene, 1))
        strongest = fmax(strongest, abut_length(reading(scene, "/j").reaction));
    expect_near(strongest, 3 * 2 * G, 0.05);
    scene = load_rigid(bob, "<DistanceJoint name='j' object2='@A' anchor='1 0 1' limits='0 3'/>");
    run(scene, 50);
    expect_near(state_of(scene, "A")->v[0].z, -0.5 * G, 1e-9);
    run(scene, 50);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(1, 0, -2), 1e-6);
}
END_TEST

TEST(a_weld_bears_its_moment_until_it_breaks_and_then_its_bodies_collide)
{
    const char *bodies = text("%s%s", bead("A", abut_vec(0, 0, 1), 0.5, 1), bead("B", abut_vec(0, 0, 2.2), 0.5, 2));
    abut_scene *scene = load_rigid(bodies, "<FixedJoint name='base' object2='@A' anchor='1 0 1'/>"
                                           "<FixedJoint name='j' object1='@A' object2='@B' breakForce='20'/>");
    run(scene, 50);
    expect_vector(reading(scene, "/base").torque, abut_vec(0, 3 * G, 0), 1e-3);
    expect(!reading(scene, "/j").broken);
    set(scene, "/j.breakForce", "19");
    run(scene, 50);
    expect(reading(scene, "/j").broken);
    expect_near(state_of(scene, "B")->x[0].z, 2, 2e-3);
}
END_TEST

LOOP_TEST(joined_bodies_touch_only_if_asked, 2)
{
    abut_scene *scene = load_rigid(text(FLOOR "%s%s", bar("A", abut_vec(0, 0, 0.5), abut_vec(2, 2, 0.5), 1),
                                        bead("B", abut_vec(0, 0, 1.6), 0.5, 1)),
                                   text("<PrismaticJoint object1='@A' object2='@B' axis='0 0 1' collide='%d'/>", _i));
    run(scene, 150);
    expect_near(state_of(scene, "B")->x[0].z, _i ? 1.5 : 0.5, 2e-3);
}
END_TEST

TEST(gears_share_a_torque)
{
    abut_scene *scene =
        load_rigid(text("%s%s", WHEEL, bead("B", abut_vec(5, 0, 0), 0.1, 2)),
                   HINGE("speed='100' maxForce='2'") "<PrismaticJoint name='rack' object2='@B' axis='1 0 0'/>"
                                                     "<GearJoint joint1='@j' joint2='@rack' ratio='-0.5'/>");
    run(scene, 100);
    expect_near(reading(scene, "/j").speed, 2 / (0.5 + 2 * 0.25), 1e-4);
    expect_near(reading(scene, "/rack").coordinate, -0.5 * reading(scene, "/j").coordinate, 1e-6);
}
END_TEST

TEST(a_cart_rolls_on_driven_wheels)
{
    const char *inside = text(FLOOR "%s", bar("Cart", abut_vec(0, 0, 0.3), abut_vec(1, 0.5, 0.1), 1000));
    for (int k = 0; k < 4; k++)
        inside = text("%s%s<RevoluteJoint object1='@Cart' object2='@W%d' axis='0 1 0' speed='5' maxForce='200'/>",
                      inside, bead(text("W%d", k), abut_vec(k % 2 ? 0.8 : -0.8, k / 2 ? 0.5 : -0.5, 0.3), 0.3, 1), k);
    abut_scene *scene = load_rigid(inside, "");
    run(scene, 150);
    expect_vector(state_of(scene, "Cart")->v[0], abut_vec(1.5, 0, 0), 5e-3);
    expect_near(state_of(scene, "Cart")->x[0].z, 0.3, 1e-3);
}
END_TEST

/* Equal masses on strings swap their speeds. */
TEST(an_impact_passes_between_jointed_bodies)
{
    abut_scene *scene = load_with(
        "", text("<include href='pipelines/rigid.xml' responseParams='mu=0&amp;restitution=1'/>%s%s"
                 "<DistanceJoint object2='@A' anchor='0 0 50'/><DistanceJoint object2='@B' anchor='0.3 0 50'/>",
                 bead("A", abut_zero(), 0.1, 1), bead("B", abut_vec(0.3, 0, 0), 0.1, 1)));
    state_of(scene, "A")->v[0].x = 1;
    run(scene, 30);
    expect_near(state_of(scene, "A")->v[0].x, 0, 5e-3);
    expect_near(state_of(scene, "B")->v[0].x, 1, 5e-3);
}
END_TEST

TEST(a_servo_that_snaps_does_not_pass_through_what_is_in_its_way)
{
    abut_scene *scene = load_with("", text(RIGID "%s%s" HINGE("target='2' stiffness='1e4' maxForce='1e3'"), ROD,
                                           frame("Post", abut_vec(0.6, 0, -0.6), abut_quat_identity(),
                                                 "<SphereCollisionModel radius='0.02' " FIXED "/>")));
    run(scene, 30);
    expect_near(reading(scene, "/j").coordinate, ABUT_PI / 4 - asin(0.03 / hypot(0.6, 0.6)), 3e-3);
}
END_TEST

TEST(a_planar_pendulum_needs_no_axis)
{
    abut_scene *scene = load_with(
        "gravity='0 -9.81 0'", RIGID
        "<Node name='A'><MechanicalObject template='Rigid2d' position='1 0 0'/><CircleCollisionModel radius='0.2'/>"
        "<ShapeMass density='1'/></Node><RevoluteJoint name='j' object2='@A' anchor='0 0'/>");
    double fastest = 0;
    for (int k = 0; k < 100; k++, run(scene, 1))
        fastest = fmax(fastest, -reading(scene, "/j").speed);
    expect_near(fastest, sqrt(2 * G / 1.02), 2e-3);
}
END_TEST

TEST(a_body_hangs_from_a_tool_on_a_path_and_sleeps_when_that_stops)
{
    abut_scene *scene =
        load_with(DOWN, text("<include href='pipelines/rigid.xml' sleepSpeed='0.01' sleepTime='0.1'/>%s%s"
                             "<FixedJoint name='j' object1='@T' object2='@A'/>",
                             bead("A", abut_vec(1, 0, 0), 0.1, 2),
                             frame("T", abut_zero(), abut_quat_identity(),
                                   "<LinearMovementProjectiveConstraint keyTimes='0 0.5 1.5' "
                                   "movements='0 0 0 0 0 0  0 0 0 0 0 0  0 0 1 0 0 1'/>")));
    run(scene, 200);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(cos(1), sin(1), 1), 1e-5);
    expect_vector(state_of(scene, "A")->v[0], abut_zero(), 0);
    expect_vector(reading(scene, "/j").reaction, abut_vec(0, 0, 2 * G), 1e-3);
}
END_TEST

/* A net of n by n balls hangs from its upper edge, and is pushed sideways. `more` goes on its joints. */
static abut_scene *load_net(int n, const char *more)
{
    const char *positions = "", *top = "", *tops = "", *first = "", *second = "", *anchors = "";
    for (int i = 0; i < n; i++) {
        top = text("%s %d", top, i * n);
        tops = text("%s %d 0 0.5", tops, i);
        for (int j = 0; j < n; j++) {
            positions = text("%s %d 0 %d 0 0 0 1", positions, i, -j);
            for (int up = 0; up < 2; up++)
                if (up ? j > 0 : i > 0) {
                    first = text("%s %d", first, i * n + j - (up ? 1 : n));
                    second = text("%s %d", second, i * n + j);
                    anchors = text("%s %g 0 %g", anchors, up ? i : i - 0.5, up ? 0.5 - j : -j);
                }
        }
    }
    return load_with(
        DOWN, text(RIGID "<Node name='N'><MechanicalObject template='Rigid3d' position='%s' velocity='0 1 0 0 0 0'/>"
                         "<SphereCollisionModel radius='0.4'/><UniformMass vertexMass='1'/></Node>"
                         "<SphericalJoint name='top' object2='@N' index2='%s' anchor='%s'/>"
                         "<SphericalJoint object1='@N' object2='@N' index1='%s' index2='%s' anchor='%s' %s/>",
                   positions, top, tops, first, second, anchors, more));
}

/* Gauss-Seidel takes the large ones, with and without its kernel for pins. Each column moves alike in all. */
LOOP_TEST(a_large_net_swings_as_a_small_one_of_its_length_does, 2)
{
    enum { N = 24 };
    abut_scene *net = load_net(N, _i ? "breakForce='1e9'" : "");
    const char *chain = "";
    for (int k = 0; k < N; k++)
        chain = text("%s%s<SphericalJoint name='j%d' %s object2='@L%d' anchor='0 0 %g'/>", chain,
                     bead(text("L%d", k), abut_vec(0, 0, -k), 0.4, 1), k, k ? text("object1='@L%d'", k - 1) : "", k,
                     0.5 - k);
    abut_scene *one = load_rigid(chain, "");
    for (int k = 0; k < N; k++)
        state_of(one, text("L%d", k))->v[0].y = 1;
    double impulses[2] = {0};
    for (int k = 0; k < 150; k++) {
        run(net, 1);
        run(one, 1);
        impulses[0] += abut_joint_read(abut_scene_component(net, "/top"), 7).reaction.z;
        impulses[1] += reading(one, "/j0").reaction.z;
    }
    for (int k = 0; k < N; k++)
        expect_vector(state_of(net, "N")->x[N * 7 + k],
                      abut_add(state_of(one, text("L%d", k))->x[0], abut_vec(7, 0, 0)), 0.03);
    expect_near(impulses[0], impulses[1], 0.01 * impulses[1]);

    use_threads(2);
    abut_scene *again = load_net(N, _i ? "breakForce='1e9'" : "");
    run(again, 150);
    expect(memcmp(state_of(net, "N")->x, state_of(again, "N")->x, sizeof(abut_vec3) * N * N) == 0);
}
END_TEST

/* So many joints that linkages of like masses beside them are solved in packs, by Gauss-Seidel. */
static const char *crowd(void)
{
    const char *positions = "", *indices = "";
    for (int k = 0; k < 260; k++) {
        positions = text("%s %d 1000 0 0 0 0 1", positions, k);
        indices = text("%s %d", indices, k);
    }
    return text("<Node name='Crowd'><MechanicalObject template='Rigid3d' position='%s'/>"
                "<UniformMass vertexMass='1'/><SphericalJoint index2='%s'/></Node>",
                positions, indices);
}

/* Three slabs of this size in a row, which swing and tumble. */
static const char *linkage(double size, const char *const joints[3])
{
    const char *inside = "";
    for (int k = 0; k < 3; k++)
        inside = text("%s%s<%s name='j%d' %s object2='@L%d' anchor='%.17g 0 0'/>", inside,
                      bar(text("L%d", k), abut_scale(size, abut_vec(k + 0.5, 0.1 * k, 0)),
                          abut_scale(size, abut_vec(0.4, 0.15, 0.05)), 1000),
                      joints[k], k, k ? text("object1='@L%d'", k - 1) : "", k, k * size);
    return inside;
}

static const char *const linkages[][3] = {
    {"SphericalJoint", "SphericalJoint", "SphericalJoint"},
    {"RevoluteJoint axis='0 1 1'", "RevoluteJoint axis='0 1 0'", "FixedJoint"},
    {"SphericalJoint axis='1 0 0' cone='0.7' twist='0.2'", "RevoluteJoint axis='0 1 1' limits='-0.3 0.3'",
     "SphericalJoint axis='1 0 0' cone='0.3'"},
    {"RevoluteJoint axis='0 1 0' speed='-1' maxForce='2000'",
     "RevoluteJoint axis='0 0 1' target='1' stiffness='500' damping='50'",
     "SphericalJoint stiffness='300' damping='10' friction='20'"},
};

/* The last case has the second linkage at a thousandth of the size. */
LOOP_TEST(a_linkage_moves_in_a_crowd_as_it_does_alone, ABUT_COUNT(linkages) + 1)
{
    const bool small = _i == ABUT_COUNT(linkages);
    const double size = small ? 1e-3 : 1;
    const char *inside = text(RIGID "%s", linkage(size, linkages[small ? 1 : _i])),
               *root = text("dt='%.17g' " DOWN, 0.016 * sqrt(size));
    abut_scene *scenes[2] = {load_with(root, inside), load_with(root, text("%s%s", inside, crowd()))};
    abut_vec3 forces[2] = {0}, torques[2] = {0};
    for (int s = 0; s < 2; s++)
        for (int k = 0; k < 35; k++) {
            run(scenes[s], 1);
            forces[s] = abut_add(forces[s], reading(scenes[s], "/j0").reaction);
            torques[s] = abut_add(torques[s], reading(scenes[s], "/j0").torque);
        }
    for (int k = 0; k < 3; k++)
        expect_vector(state_of(scenes[1], text("L%d", k))->x[0], state_of(scenes[0], text("L%d", k))->x[0],
                      0.03 * size);
    expect_vector(forces[1], forces[0], 0.02 * abut_length(forces[0]));
    expect_vector(torques[1], torques[0], 0.06 * abut_length(torques[0]));
}
END_TEST

/* A free linkage that tumbles keeps its angular momentum and its energy. */
TEST(a_tumbling_linkage_in_a_crowd_keeps_its_momentum)
{
    const abut_vec3 half = abut_vec(0.4, 0.15, 0.05), spin = abut_vec(6, 3, 2);
    abut_scene *scene =
        load_with("dt='0.016' gravity='0 0 0'",
                  text(RIGID "%s%s%s<RevoluteJoint object1='@A' object2='@B' anchor='0 0 0' axis='0 1 1'/>",
                       bar("A", abut_vec(-0.5, 0, 0), half, 1000), bar("B", abut_vec(0.5, 0, 0), half, 1000), crowd()));
    abut_state *links[2] = {state_of(scene, "A"), state_of(scene, "B")};
    for (int k = 0; k < 2; k++) {
        links[k]->v[0] = abut_cross(spin, links[k]->x[0]);
        links[k]->v[1] = spin;
    }
    abut_vec3 momentum[2] = {0};
    double energy[2] = {0};
    for (int when = 0; when < 2; when++, run(scene, 120))
        for (int k = 0; k < 2; k++) {
            const abut_state *link = links[k];
            const abut_vec3 own = abut_apply(abut_state_inertia(link, 0), link->v[1]);
            momentum[when] =
                abut_add(momentum[when], abut_madd(own, link->mass[0], abut_cross(link->x[0], link->v[0])));
            energy[when] += abut_dot(own, link->v[1]) + link->mass[0] * abut_square(link->v[0]);
        }
    expect_vector(momentum[1], momentum[0], 0.002 * abut_length(momentum[0]));
    expect_near(energy[1], energy[0], 0.002 * energy[0]);
}
END_TEST

LOOP_TEST(a_narrow_cone_in_a_crowd_stops_a_quick_swing_either_way, 2)
{
    abut_scene *scene = load_with(
        "dt='0.016' gravity='0 0 0'",
        text(RIGID "%s%s<SphericalJoint object2='@A' anchor='0 0 0' axis='1 0 0' cone='0.1'/>", ROD, crowd()));
    abut_state *rod = state_of(scene, "A");
    rod->v[1] = abut_vec_from(1 + (uint32_t)_i, 14, 0, 0);
    rod->v[0] = abut_cross(rod->v[1], rod->x[0]);
    run(scene, 1);
    expect_near(acos(2 * rod->x[0].x), 0.1, 0.005);
}
END_TEST

/* Its four hinges have three rows too many. */
TEST(a_loop_in_a_crowd_stays_a_parallelogram)
{
    const abut_vec3 crank = abut_vec(0.5, 0.05, 0.05);
    abut_scene *scene = load_rigid(
        text("%s%s%s%s", bar("A", abut_vec(0.5, 0, 0), crank, 1000), bar("B", abut_vec(0.5, 0, 2), crank, 1000),
             bar("C", abut_vec(1, 0, 1), abut_vec(0.05, 0.05, 1), 5000), crowd()),
        HINGE("limits='0 1'") "<RevoluteJoint object2='@B' anchor='0 0 2' axis='0 1 0'/>"
                              "<RevoluteJoint object1='@A' object2='@C' anchor='1 0 0' axis='0 1 0'/>"
                              "<RevoluteJoint object1='@B' object2='@C' anchor='1 0 2' axis='0 1 0'/>");
    for (int k = 0; k < 200; k++, run(scene, 1))
        expect_near(state_of(scene, "C")->q[0].y, 0, 0.01);
    expect_vector(state_of(scene, "C")->x[0], abut_vec(cos(1), 0, 1 - sin(1)), 0.01);
}
END_TEST

TEST(a_heavy_end_in_a_crowd_keeps_its_chain_exact)
{
    const char *inside = crowd();
    for (int k = 0; k < 5; k++)
        inside = text("%s%s<SphericalJoint %s object2='@L%d' anchor='%g 0 0'/>", inside,
                      bead(text("L%d", k), abut_vec(0.1 * k + 0.05, 0, 0), 0.04, k == 4 ? 1000 : 1),
                      k ? text("object1='@L%d'", k - 1) : "", k, 0.1 * k);
    abut_scene *scene = load_rigid(inside, "");
    for (int k = 0; k < 60; k++, run(scene, 1))
        expect(abut_length(state_of(scene, "L4")->x[0]) < 0.45 + 1e-4);
}
END_TEST

TEST(a_chain_closes_the_gap_that_a_host_opens)
{
    const char *inside = "";
    for (int k = 0; k < 10; k++)
        inside = text("%s%s<SphericalJoint %s object2='@L%d' anchor='0 0 %g'/>", inside,
                      bead(text("L%d", k), abut_vec(0, 0, -0.1 * k - 0.05), 0.04, k == 9 ? 1000 : 1),
                      k ? text("object1='@L%d'", k - 1) : "", k, -0.1 * k);
    abut_scene *scene = load_rigid(inside, "");
    run(scene, 5);
    expect(abut_body_move(scene, abut_scene_body(scene, "/L9", 0),
                          (abut_motion){{0.1, 0, -1.05}, abut_quat_identity()}) == ABUT_OK);
    run(scene, 30);
    expect_near(abut_length(state_of(scene, "L9")->x[0]), 0.95, 2e-3);
    expect(abut_length(state_of(scene, "L9")->v[0]) < 1);
}
END_TEST

LOOP_TEST(jointed_bodies_of_any_size_land_on_the_floor, ABUT_COUNT(sizes))
{
    const double size = sizes[_i] / 5;
    const abut_vec3 half = abut_vec(size, size, size);
    abut_scene *scene = load_rigid(text(FLOOR "%s%s", bar("A", abut_vec(0, 0, 2 * size), half, 1e3),
                                        bar("B", abut_vec(3 * size, 0, 2 * size), half, 1e3)),
                                   "<RevoluteJoint object1='@A' object2='@B' axis='0 1 0'/>");
    run(scene, _i == 2 ? 300 : 40);
    expect_near(state_of(scene, "B")->x[0].z, size, 0.01 * size);
}
END_TEST

TEST(a_servo_without_damping_is_a_spring_that_keeps_its_energy)
{
    abut_scene *scene = load_rigid(WHEEL, HINGE("target='1' stiffness='50'"));
    run(scene, 1000);
    const abut_joint_reading now = reading(scene, "/j");
    expect_near(hypot(now.coordinate - 1, now.speed / 10), 1, 0.01);
}
END_TEST

TEST(a_joint_that_a_host_adds_takes_the_bodies_as_they_lie)
{
    abut_scene *scene = load_rigid(ROD, HINGE(""));
    run(scene, 30);
    const double angle = reading(scene, "/j").coordinate;
    expect(abut_scene_edit(scene, &(abut_edit){ABUT_ADD, "/", "<FixedJoint object2='@A'/>"}, 1) == ABUT_OK);
    run(scene, 10);
    set(scene, "/.gravity", "0 0 -5"); /* which loads the scene again */
    run(scene, 10);
    expect(angle > 0.5);
    expect_near(reading(scene, "/j").coordinate, angle, 1e-4);
}
END_TEST

TEST(a_sleeping_body_wakes_when_its_joint_is_opened_or_weakened)
{
    abut_scene *scene = load_with(DOWN, text("<include href='pipelines/rigid.xml' sleepSpeed='0.01' sleepTime='0.1'/>%s"
                                             "<FixedJoint name='j' object2='@A'/>",
                                             bead("A", abut_zero(), 0.1, 2)));
    run(scene, 30);
    expect(abut_body_move(scene, abut_scene_body(scene, "/A", 0), (abut_motion){{0.3, 0, 0}, abut_quat_identity()}) ==
           ABUT_OK);
    run(scene, 30);
    expect_vector(state_of(scene, "A")->x[0], abut_zero(), 3e-3);
    set(scene, "/j.breakForce", "1");
    run(scene, 2);
    expect(reading(scene, "/j").broken);
}
END_TEST

TEST(a_probe_records_each_joint)
{
    abut_scene *scene = load_rigid(WHEEL, HINGE("speed='6' maxForce='2'") "<JointProbe/>");
    run(scene, 50);
    expect_near(abut_probe_value(abut_scene_probe(scene, 0), "j.speed", 0), 2, 1e-5);
    expect_near(abut_probe_value(abut_scene_probe(scene, 0), "j.drive", 0), 2, 1e-5);
    expect_near(abut_probe_value(abut_scene_probe(scene, 0), "j.fz", 0), G, 1e-4);
}
END_TEST

TEST(a_faulty_joint_is_refused_with_its_cause)
{
    static const char *const wrong[][2] = {
        {"<FixedJoint object1='@A' object2='@A'/>", "to itself"},
        {"<RevoluteJoint object2='@A' axis='0 0 0'/>", "its axis is zero"},
        {"<PrismaticJoint object2='@A'/>", "it has no axis"},
        {HINGE("limits='1 -1'"), "the wrong order"},
        {HINGE("limits='1'"), "the low limit and the high one"},
        {HINGE("speed='1'"), "needs `maxForce`"},
        {HINGE("target='1'"), "needs `stiffness`"},
        {HINGE("index2='1'"), "index2"},
        {"<SphericalJoint object2='@A' anchor='1 2'/>", "anchor has 2 numbers"},
        {"<SphericalJoint object2='@A' cone='1'/>", "need an axis"},
        {"<DistanceJoint object2='@A' anchor='0.5 0 0'/>", "coincide"},
        {"<GearJoint/>", "link joint1"},
    };
    for (size_t k = 0; k < ABUT_COUNT(wrong); k++) {
        forget_messages();
        expect(!try_load(DOWN, text(RIGID "%s%s", ROD, wrong[k][0])));
        expect_has(messages(), wrong[k][1]);
    }
    expect(!try_load(DOWN, text(IMPLICIT "%s" HINGE(""), ROD)));
    expect_has(messages(), "pipelines/rigid.xml");
}
END_TEST
