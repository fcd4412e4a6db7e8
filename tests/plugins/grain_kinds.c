/* Clumps and polyhedra, and media that are saved with their contacts, cement and walls. */
#include "grains.h"

/* Two balls of radius r, r apart, are two caps of height 3 r / 2. Two discs likewise. */
LOOP_TEST(a_clump_has_the_mass_and_the_inertia_of_its_union, 6)
{
    const double r = (const double[]){1e-4, 1, 300}[_i % 3];
    const bool planar = _i >= 3;
    const abut_scene *scene = load(text(
        "%s<Node name='Clump'><MechanicalObject template='Rigid%dd'/><ClumpCollisionModel %s/><ShapeMass density='1'/>"
        "</Node>",
        linear(""), planar ? 2 : 3,
        planar ? text("discs='0 0 %g %g 0 %g'", r, r, r) : text("balls='0 0 0 %g %g 0 0 %g'", r, r, r)));
    const abut_state *state = state_of(scene, "Clump");
    const double mass = planar ? (4 * ABUT_PI / 3 + sqrt(3) / 2) * r * r : 2.25 * ABUT_PI * r * r * r;
    expect_near(state->mass[0], mass, 3e-4 * mass);
    expect_vector(state->x[0], abut_vec(r / 2, 0, 0), 3e-4 * r);
    if (!planar) /* the integral of pi / 2 (r^2 - x^2)^2 over each cap */
        expect_near(abut_state_inertia(state, 0).x.x, 459 * ABUT_PI / 480 * pow(r, 5), 1e-3 * pow(r, 5));
}
END_TEST

TEST(of_two_materials_that_overlap_the_later_counts)
{
    const abut_scene *scene =
        load(text("%s%s", linear(""),
                  solid("Ball", abut_zero(), abut_zero(), abut_zero(), 1,
                        "<SphereCollisionModel radius='1'/><Node><MechanicalObject template='Rigid3d'/><RigidMapping/>"
                        "<OBBCollisionModel defaultExtent='0.5'/><ShapeMass density='8'/></Node>")));
    expect_near(state_of(scene, "Ball")->mass[0], 4 * ABUT_PI / 3 - 1 + 8, 2e-3);
}
END_TEST

static const struct {
    const char *fill, *model;
    bool planar;
} kinds[] = {
    {"", "ClumpCollisionModel counts='2 3' balls='0 0 0 1 1 0 0 1  5 5 5 2 6 5 5 1 5 7 5 1'", false},
    {"", "ClumpCollisionModel discs='0 0 1 1 0 0.7 -1 0 0.7'", true},
#ifdef WITH_QHULL
    {"elongation='1 2' flatness='1.3'", "ConvexCollisionModel", false},
    {"", "ConvexCollisionModel corners='4 5' points='0 0 0 1 0 0 0 1 0 0 0 1  7 0 0 9 0 0 9 2 0 7 2 0 8 1 2'", false},
#endif
};

/* Each grain's size follows from its mass. Between the openings the curve is straight in their logarithm. */
LOOP_TEST(clumps_and_polyhedra_follow_a_sieve_and_start_apart, ABUT_COUNT(kinds))
{
    const bool planar = kinds[_i].planar;
    abut_scene *scene = load_stepping(
        1e-6, abut_zero(),
        text("%s<Node name='Grains'><GrainFill name='fill' box='%s' count='1500' sieve='0.02 0 0.03 40 0.05 100' %s/>"
             "<MechanicalObject template='Rigid%dd' src='@fill'/><%s src='@fill'/><ShapeMass density='1'/>"
             "<PorosityProbe period='0'/></Node>",
             linear(""), planar ? "0 0 4 4" : "0 0 0 1.5 1.5 1.5", kinds[_i].fill, planar ? 2 : 3, kinds[_i].model));
    run(scene, 1);
    const abut_state *state = state_of(scene, "Grains");
    double total = 0, passing = 0;
    for (size_t i = 0; i < state->count; i++) {
        const double size = planar ? sqrt(4 * state->mass[i] / ABUT_PI) : cbrt(6 * state->mass[i] / ABUT_PI);
        expect(size > 0.0199 && size < 0.0501);
        total += state->mass[i];
        passing += size < 0.03 ? state->mass[i] : 0;
    }
    expect_near(passing / total, 0.4, 0.01);
    expect_near(abut_probe_value(abut_scene_probe(scene, 0), "solid", 0), total, 1e-3 * total);
    expect(abut_scene_stats(scene)->contacts == 0);
}
END_TEST

static double furthest_from(const abut_state *state, const abut_vec3 *places)
{
    double max = 0;
    for (size_t i = 0; i < state->count; i++)
        max = fmax(max, abut_distance(state->x[i], places[i]));
    return max;
}

/* A pile in a rough box leans on friction. Included elsewhere, turned with its gravity, it stays where it is. */
LOOP_TEST(a_saved_medium_rests_as_it_did_with_its_walls, 5)
{
    const char *const grains[] = {"Rigid3d'/><SphereCollisionModel", "Vec3d'/><SphereCollisionModel",
                                  "Rigid3d'/><OBBCollisionModel",
                                  "Rigid3d'/><ClumpCollisionModel balls='0 0 0 1 1 0 0 0.7'",
                                  ("Rigid3d'/><GrainBonds within='0.4' young='100' tensileStrength='6' "
                                   "shearStrength='6' radiusRatio='0.3'/><SphereCollisionModel")};
    const char *law =
        granular(_i == 1 ? "HertzMindlin" : "LinearViscoelastic",
                 _i == 1 ? "young=1e4,restitution=0.5" : "kn=2e3,restitution=0.5,rolling=0.1", "drag='1'");
    abut_scene *first = load_stepping(
        0.002, abut_vec(1, 0, -5),
        text("%s<Node name='Sample'><GrainWriter filename='bed.xml'/><Node name='Box'><PlaneCollisionModel points='0 0 "
             "0 "
             "0 0 0 3 0 0 0 0 0' normals='0 0 1 1 0 0 -1 0 0 0 1 0'/></Node><Node name='Back'><MechanicalObject "
             "template='Rigid3d' position='1.5 4 0 0 0 0 1'/><Node><MechanicalObject template='Rigid3d' position='0 0 "
             "5 0 0 0 1'/><RigidMapping/><OBBCollisionModel extents='3 1 9' " FIXED
             "/></Node></Node><Node name='Grains'>"
             "<GrainFill name='fill' box='0 0 0 3 3 9' count='20' diameter='0.7 0.9'/><MechanicalObject src='@fill' "
             "template='%s src='@fill'/><ShapeMass density='1'/></Node></Node>",
             law, grains[_i]));
    hurry(first, 15000);
    expect(abut_scene_conclude(first, true) == ABUT_OK);
    abut_scene *second = load_stepping(0.002, abut_vec(0, 1, -5),
                                       text("%s<include href='bed.xml' translation='7 0 2' rotation='0 0 90'/>", law));
    const abut_state *before = state_of(first, "Grains"), *after = state_of(second, "Grains");
    abut_vec3 *places = kept(before->count, sizeof *places);
    for (size_t i = 0; i < before->count; i++)
        places[i] = abut_vec(7 - before->x[i].y, before->x[i].x, 2 + before->x[i].z);
    expect_near(furthest_from(after, places), 0, 1e-12);
    hurry(second, 500);
    ck_assert_msg(furthest_from(after, places) < 1e-5, "kind %d moves by %g", _i, furthest_from(after, places));
    expect(abut_scene_stats(second)->bonds == abut_scene_stats(first)->bonds &&
           abut_scene_stats(second)->broken_bonds == abut_scene_stats(first)->broken_bonds);
    expect(_i < 4 || (abut_scene_stats(first)->bonds > 0 && abut_scene_stats(first)->broken_bonds > 0));
}
END_TEST

TEST(a_second_stage_gives_a_saved_wall_another_servo)
{
    const char *law = linear("kn=1e6,restitution=0.3");
    abut_scene *first =
        load_stepping(1e-4, abut_zero(),
                      text("%s<Node name='Sample'><GrainWriter filename='bed.xml'/>" FLOOR("") "%s%s</Node>", law,
                           solid("Ball", abut_vec(0, 0, 0.1), abut_zero(), abut_zero(), 1000, sphere(0.1)),
                           frame("Lid", abut_vec(0, 0, 0.2), abut_quat_identity(),
                                 "<PlaneCollisionModel normals='0 0 -1' moving='1'/><WallServo force='100'/>")));
    hurry(first, 3000);
    expect(abut_scene_conclude(first, true) == ABUT_OK);
    for (int stage = 0; stage < 2; stage++) {
        abut_scene *second = load_stepping(
            1e-4, abut_zero(),
            text("%s<include href='bed.xml'/>%s", law, stage ? "<WallServo mstate='@Sample/Lid' force='300'/>" : ""));
        hurry(second, stage ? 3000 : 1);
        expect_near(force_on(second, "Lid").z, stage ? 300 : 100, 0.01);
    }
}
END_TEST

/* A ball is pressed on a floor by a servo, by a load, or by a wall on a path. Saved and turned over, it bears the same.
 */
LOOP_TEST(a_saved_press_turns_with_its_include_and_leaves_its_path, 3)
{
    const char *const drives[] = {"<WallServo force='100' direction='0 0 -1' table='0 0.1 0.5 1'/>",
                                  "<UniformMass totalMass='1'/><ConstantForceField forces='0 0 -100 0 0 0'/>",
                                  "<TimedMovementConstraint movement='0 0 -2e-4' table='0 0 0.5 0.5 1 1 9 9'/>"};
    const char *law = linear("kn=1e6,restitution=0.3");
    abut_scene *first =
        load_stepping(1e-4, abut_zero(),
                      text("%s<Node name='Sample'><GrainWriter filename='bed.xml'/>" FLOOR("") "%s%s</Node>", law,
                           solid("Ball", abut_vec(0, 0, 0.1), abut_zero(), abut_zero(), 1000, sphere(0.1)),
                           frame("Lid", abut_vec(0, 0, 0.3), abut_quat_identity(),
                                 text("<OBBCollisionModel defaultExtent='0.1'/>%s", drives[_i]))));
    hurry(first, 10000);
    expect(abut_scene_conclude(first, true) == ABUT_OK);
    abut_scene *second = load_stepping(1e-4, abut_zero(), text("%s<include href='bed.xml' rotation='0 90 0'/>", law));
    hurry(second, 3000);
    expect_vector(force_on(second, "Lid"), abut_vec(100, 0, 0), 0.1);
}
END_TEST

TEST(a_writer_refuses_a_joint_that_it_could_not_restore)
{
    expect(!try_load("", text("%s<Node><GrainWriter filename='bed.xml'/>%s<SphericalJoint object2='@Ball'/></Node>",
                              linear(""), solid("Ball", abut_zero(), abut_zero(), abut_zero(), 1, sphere(1)))));
    expect_has(messages(), "move that out of the writer's node");
}
END_TEST
