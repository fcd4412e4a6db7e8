/* SOFA's components with no attribute tuned, beside closed forms, across masses and sizes. */
#include "tests/support.h"

#define STOCK "<EulerImplicitSolver/><CGLinearSolver/>"
#define STAGES "<CollisionPipeline/><BruteForceBroadPhase/>"
#define SLOPE (20 * ABUT_PI / 180)

static const double sizes[] = {1e-3, 1, 1e3};

/* Lengths are in units of `size`, and so is gravity. */
static abut_scene *free_motion(double size, double slope, const char *solver, const char *parameters,
                               const char *bodies)
{
    return load_with(text("gravity='%.17g 0 %.17g'", size * G * sin(slope), -size * G * cos(slope)),
                     text("<FreeMotionAnimationLoop/>%s" STAGES
                          "<NewProximityIntersection alarmDistance='%g' contactDistance='0'/>"
                          "<CollisionResponse response='FrictionContactConstraint' responseParams='%s'/>%s",
                          solver, 0.05 * size, parameters, bodies));
}

static const char *slab(double size, const char *more)
{
    return frame("Floor", abut_vec(0, 0, -size), abut_quat_identity(),
                 text("<OBBCollisionModel extents='%g %g %g' %s", 50 * size, 50 * size, size, more));
}

static const char *cube(const char *name, double size, double height, const char *model)
{
    return frame(name, abut_vec(0, 0, height * size), abut_quat_identity(),
                 text(STOCK "<OBBCollisionModel defaultExtent='%g' %s/><ShapeMass/>", 0.1 * size, model));
}

LOOP_TEST(any_mass_falls_alike_even_beside_another, 5)
{
    abut_scene *scene = load_with(
        DOWN,
        text(STOCK "%s%s", particles("A", "0 0 0", text("<UniformMass totalMass='%g'/>", pow(1e4, _i - 3))),
             particles("B", "0 0 0 0 0 1",
                       "<UniformMass totalMass='1e3'/><FixedConstraint/><SpringForceField spring='0 1 1e7 0 1'/>")));
    run(scene, 100);
    expect_near(state_of(scene, "A")->v[0].z, -G, 1e-3);
}
END_TEST

/* Its moment of inertia is 4e-9 kg m^2 for each kg. */
TEST(a_small_ball_answers_a_torque_while_it_falls)
{
    abut_scene *scene = load_with(
        DOWN,
        frame(
            "A", abut_zero(), abut_quat_identity(),
            STOCK
            "<UniformMass vertexMass='1 1 4e-9 0 0 0 4e-9 0 0 0 4e-9'/><ConstantForceField forces='0 0 0 4e-9 0 0'/>"));
    run(scene, 100);
    expect_near(state_of(scene, "A")->v[1].x, 1, 1e-6);
}
END_TEST

static const char *const solvers[] = {"", "<NNCGConstraintSolver/>", "<LCPConstraintSolver/>"};

LOOP_TEST(five_cubes_stand_and_one_holds_on_a_slope, ABUT_COUNT(solvers) * ABUT_COUNT(sizes))
{
    const double size = sizes[_i % 3];
    const char *floor = slab(size, FIXED "/>"), *stack = floor;
    for (int k = 0; k < 5; k++)
        stack = text("%s%s", stack, cube(text("C%d", k), size, 0.1 + 0.2 * k, ""));
    abut_scene *standing = free_motion(size, 0, solvers[_i / 3], "", stack);
    run(standing, 300);
    expect_vector(state_of(standing, "C4")->x[0], abut_vec(0, 0, 0.9 * size), 2e-3 * size);
    abut_scene *holding = free_motion(size, SLOPE, solvers[_i / 3], "", text("%s%s", floor, cube("A", size, 0.1, "")));
    run(holding, 300);
    expect_near(state_of(holding, "A")->x[0].x, 0, 1e-4 * size);
}
END_TEST

/* Each gives a friction of 0.1: the solver, the response's parameters, and the two models. */
static const char *const frictions[][4] = {
    {"<LCPConstraintSolver/>", "mu=0.1", "", ""},
    {"<LCPConstraintSolver mu='0.1'/>", "", "", ""},
    {"<LCPConstraintSolver mu='0.1'/>", "mu=0.1", "contactFriction='0.9'", ""},
    {"", "", "contactFriction='0.1'", ""},
    {"<LCPConstraintSolver/>", "", "contactFriction='0.05'", "contactFriction='0.2'"},
};

LOOP_TEST(friction_counts_wherever_it_is_written, ABUT_COUNT(frictions))
{
    const char *const *given = frictions[_i];
    abut_scene *scene = free_motion(1, SLOPE, given[0], given[1],
                                    text("%s%s", slab(1, text(FIXED " %s/>", given[3])), cube("A", 1, 0.1, given[2])));
    run(scene, 100);
    expect_near(state_of(scene, "A")->v[0].x, G * (sin(SLOPE) - 0.1 * cos(SLOPE)), 0.01);
}
END_TEST

TEST(an_include_passes_mu_to_its_response)
{
    abut_scene *scene =
        load_with(text("gravity='%.17g 0 %.17g'", G * sin(SLOPE), -G * cos(SLOPE)),
                  text("<include href='pipelines/rigid.xml' mu='0.1' responseParams='mu=0.9'/>" SLAB "%s",
                       frame("A", abut_vec(0, 0, 0.1), abut_quat_identity(),
                             "<OBBCollisionModel defaultExtent='0.1'/><ShapeMass/>")));
    run(scene, 100);
    expect_near(state_of(scene, "A")->v[0].x, G * (sin(SLOPE) - 0.1 * cos(SLOPE)), 0.01);
}
END_TEST

LOOP_TEST(a_rolling_ball_keeps_its_speed, 2)
{
    abut_scene *scene = free_motion(
        1, 0, "", "",
        text(SHEET
             "<Node name='A'>" STOCK
             "<MechanicalObject template='Rigid3d' position='0 0 0.05 0 0 0 1' velocity='2 0 0 0 40 0'/>"
             "<UniformMass vertexMass='1 1 1e-3 0 0 0 1e-3 0 0 0 1e-3'/><SphereCollisionModel radius='0.05'/>%s</Node>",
             _i ? "<UncoupledConstraintCorrection defaultCompliance='1'/>" : ""));
    run(scene, 200);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(2, 0, 0), 1e-6);
    expect_vector(state_of(scene, "A")->v[1], abut_vec(0, 40, 0), 1e-4);
}
END_TEST

LOOP_TEST(particles_that_collide_keep_their_momentum, 2 * ABUT_COUNT(sizes))
{
    const double mass = sizes[_i / 2];
    const char *rest =
        text(STOCK "<SphereCollisionModel radius='0.1'/>%s", _i % 2 ? "<UncoupledConstraintCorrection/>" : "");
    abut_scene *scene = free_motion(1, 0, "", "",
                                    text("<Node name='A'><MechanicalObject position='-0.3 0 0' velocity='1 0 "
                                         "0'/><UniformMass totalMass='%g'/>%s</Node>"
                                         "<Node name='B'><MechanicalObject/><UniformMass totalMass='%g'/>%s</Node>",
                                         mass, rest, 100 * mass, rest));
    run(scene, 50);
    expect_near(state_of(scene, "A")->v[0].x, 1.0 / 101, 1e-6);
    expect_near(state_of(scene, "B")->v[0].x, 1.0 / 101, 1e-6);
}
END_TEST

static const char *const platforms[] = {
    STOCK "<UniformMass totalMass='1'/>", "<EulerExplicitSolver/>", "",
    "<EulerImplicitSolver vdamping='9' rayleighMass='9'/><CGLinearSolver/><UniformMass totalMass='1'/>"};

/* It slips v^2 / (2 mu g) while it gathers speed. */
LOOP_TEST(a_platform_on_a_path_drags_and_lifts_its_load_at_once, 2 * ABUT_COUNT(platforms))
{
    const abut_vec3 v = _i % 2 ? abut_vec(0, 0, 0.2) : abut_vec(0.2, 0, 0);
    const char *platform =
        slab(1, text("/>%s<LinearMovementConstraint keyTimes='0 10' movements='0 0 0 0 0 0 %s 0 0 0'/>",
                     platforms[_i / 2], vector_text(abut_scale(10, v))));
    abut_scene *scene = free_motion(1, 0, "", "mu=0.8", text("%s%s", platform, cube("A", 1, 0.1, "")));
    run(scene, 1);
    expect_near(state_of(scene, "A")->x[0].z, 0.1 + 0.01 * v.z, 1e-7);
    run(scene, 99);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(v.x - v.x * v.x / (2 * 0.8 * G), 0, 0.1 + v.z), 1.1e-3);
    expect_vector(state_of(scene, "Floor")->x[0], abut_vec(v.x, 0, v.z - 1), 1e-12);
}
END_TEST

TEST(a_massless_tool_stops_at_its_last_key_under_the_default_loop)
{
    abut_scene *scene =
        load(particles("A", "0 0 0", STOCK "<LinearMovementConstraint keyTimes='0 0.105' movements='0 0 0 1 0 0'/>"));
    run(scene, 50);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(1, 0, 0), 1e-12);
}
END_TEST

#define HELD "<FixedConstraint/>"
#define DAMPED "stiffness='100' damping='50'"

/* In each, point 1 of A comes to rest m g / k below z = -1, where k is 100 N/m. */
static const char *const dampers[][2] = {
    {HELD "<SpringForceField indices1='0' indices2='1' lengths='1' " DAMPED "/>", ""},
    {HELD "<MeshTopology edges='0 1'/><MeshSpringForceField stiffness='50' damping='25'/><MeshSpringForceField "
          "stiffness='50' damping='25'/>",
     ""},
    {HELD, "<Node name='B'><MechanicalObject/><UniformMass totalMass='1'/>" HELD
           "</Node><SpringForceField object1='@B' object2='@A' indices1='0' "
           "indices2='1' lengths='1' " DAMPED "/>"},
    {HELD "<PlaneForceField normal='0 0 2' d='-2' stiffness='100' damping='1e4'/>", ""},
};

LOOP_TEST(a_damper_is_stable_under_an_implicit_integrator, 3 * ABUT_COUNT(dampers))
{
    const double mass = (const double[]){1e-5, 5e-3, 0.2}[_i % 3], sag = mass * G / 100;
    abut_scene *scene = load_with(
        DOWN, text(STOCK "%s%s",
                   particles("A", "0 0 0 0 0 -1", text("<UniformMass vertexMass='%g'/>%s", mass, dampers[_i / 3][0])),
                   dampers[_i / 3][1]));
    run(scene, 2000);
    expect_near(state_of(scene, "A")->x[1].z, -1 - sag, 1e-3 * sag);
}
END_TEST

/* Each point has up to 26 dampers, which together are far past what an explicit step could take. */
TEST(dampers_in_a_lattice_make_no_energy)
{
    seed(3);
    const char *velocities = "";
    for (int k = 0; k < 64; k++)
        velocities = text("%s %s", velocities, vector_text(random_vector(1)));
    abut_scene *scene = load(
        text(STOCK "<RegularGridTopology n='4 4 4'/><MechanicalObject velocity='%s'/><UniformMass vertexMass='0.01'/>"
                   "<RegularGridSpringForceField stiffness='0.01' damping='0.3'/>",
             velocities));
    double first = 0, last = 0;
    for (size_t i = 0; i < 64; i++)
        first += abut_square(state_of(scene, "root")->v[i]);
    run(scene, 200);
    for (size_t i = 0; i < 64; i++)
        last += abut_square(state_of(scene, "root")->v[i]);
    expect(last < 0.2 * first);
}
END_TEST

TEST(a_rotation_turns_a_planar_frame_and_a_scale_does_not)
{
    const abut_state *state =
        state_of(load("<MechanicalObject template='Rigid2d' position='1 0 0.3' rotation='0 0 90' scale='2'/>"), "root");
    expect_vector(state->x[0], abut_vec(0, 2, 0), 1e-15);
    expect_near(2 * atan2(state->q[0].z, state->q[0].w), 0.3 + ABUT_PI / 2, 1e-15);
}
END_TEST

TEST(elements_and_masses_take_the_tetrahedra_that_are_made_beside_their_grid)
{
    const char *grid = "<RegularGridTopology name='grid' n='4 2 2' max='3 1 1'/><MechanicalObject/><FixedConstraint "
                       "indices='0 4 8 12'/>";
    const char *made =
        "<TetrahedronSetTopologyContainer name='made'/><Hexa2TetraTopologicalMapping input='@grid' output='@made'/>";
    abut_scene *plain = load_with(
        DOWN, text(STOCK "%s%s<DiagonalMass massDensity='1'/><TetrahedralCorotationalFEMForceField/>", grid, made));
    abut_scene *linked =
        load_with(DOWN, text(STOCK "%s%s<DiagonalMass massDensity='1' "
                                   "topology='@made'/><TetrahedralCorotationalFEMForceField topology='@made'/>",
                             grid, made));
    run(plain, 50);
    run(linked, 50);
    expect_vector(state_of(plain, "root")->x[15], state_of(linked, "root")->x[15], 0);
    expect_near(state_of(plain, "root")->x[15].z, 1, 0.3);
}
END_TEST

TEST(a_grid_may_be_flat_along_an_axis_with_several_points)
{
    const abut_state *state =
        state_of(load("<RegularGridTopology nx='3' nz='1' xmax='0'/><MechanicalObject/>"), "root");
    expect(state->count == 6);
    expect_vector(state->x[5], abut_vec(0, 1, 0), 0);
}
END_TEST

TEST(conjugate_gradients_converge_on_a_slender_steel_bar)
{
    const char *bar = "<RegularGridTopology n='2 2 41' max='0.01 0.01 1'/><MechanicalObject/><DiagonalMass "
                      "massDensity='7800'/><FixedConstraint indices='0-3'/><HexahedronFEMForceField "
                      "youngModulus='2e11' poissonRatio='0.3'/>";
    abut_scene *iterated = load_with("dt='0.05' gravity='0 -10 0'", text(STOCK "%s", bar));
    abut_scene *exact =
        load_with("dt='0.05' gravity='0 -10 0'",
                  text("<EulerImplicitSolver/><CGLinearSolver iterations='1000000' tolerance='1e-10'/>%s", bar));
    run(iterated, 8);
    run(exact, 8);
    const double sag = state_of(exact, "root")->x[160].y;
    expect(sag < -1e-3);
    expect_near(state_of(iterated, "root")->x[160].y, sag, -1e-3 * sag);
}
END_TEST

#define FREE_MOTION \
    "<FreeMotionAnimationLoop/>" STAGES \
    "<NewProximityIntersection alarmDistance='0.02' contactDistance='0'/><CollisionResponse " \
    "response='FrictionContactConstraint'/>" STOCK

static const char *const loops_with_friction[] = {FREE_MOTION, "<include href='pipelines/rigid.xml'/>",
                                                  "<include href='pipelines/soft.xml'/>"};

LOOP_TEST(a_ball_on_a_mapped_point_rolls, ABUT_COUNT(loops_with_friction))
{
    abut_scene *scene =
        load_with(DOWN, text("%s<Node name='A'><MechanicalObject template='Rigid3d' position='0 0 0.1 0 0 0 1' "
                             "velocity='2 0 0 0 0 0'/><Node><MechanicalObject/><SphereCollisionModel "
                             "radius='0.1'/><RigidMapping/></Node><ShapeMass/></Node><Node><PlaneCollisionModel "
                             "normals='0 0 1'/></Node>",
                             loops_with_friction[_i]));
    run(scene, 100);
    expect_near(state_of(scene, "A")->v[0].x, 2 * 5.0 / 7, 0.01);
}
END_TEST

LOOP_TEST(a_tool_that_a_file_moves_drags_what_lies_on_it, ABUT_COUNT(loops_with_friction))
{
    const char *records = "";
    for (int k = 0; k <= 60; k++)
        records = text("%sT= %g\n X= %g 0 0 0 0 0 1\n", records, 0.01 * k, 0.002 * k);
    write_file("tool.txt", records);
    abut_scene *scene = load_with(
        DOWN, text("%s<Node name='A'><MechanicalObject template='Rigid3d' position='0 0 0.2 0 0 0 "
                   "1'/><OBBCollisionModel defaultExtent='0.1'/><ShapeMass/></Node><Node><MechanicalObject "
                   "template='Rigid3d'/><OBBCollisionModel extents='1 1 0.1'/><ReadState filename='tool.txt'/></Node>",
                   loops_with_friction[_i]));
    run(scene, 50);
    expect_near(state_of(scene, "A")->v[0].x, 0.2, 0.01);
}
END_TEST

LOOP_TEST(a_path_makes_whole_turns_between_two_keys, 3)
{
    const abut_vec3 spin = abut_vec_from((uint32_t)_i, 20, 0, 0);
    abut_scene *scene = load_with(
        DOWN,
        text("<include href='pipelines/rigid.xml'/><Node name='A'><MechanicalObject "
             "template='Rigid3d'/><LinearMovementConstraint keyTimes='0 1' movements='0 0 0 0 0 0 0 0 0 %s'/></Node>",
             vector_text(spin)));
    run(scene, 50);
    expect_vector(state_of(scene, "A")->v[1], spin, 1e-6);
    expect_vector(abut_quat_to_rotvec(state_of(scene, "A")->q[0]), abut_scale((10 - 4 * ABUT_PI) / 20, spin), 1e-9);
}
END_TEST

LOOP_TEST(a_damper_between_two_integrators_keeps_the_momentum_and_stays_stable, 3)
{
    abut_scene *scene =
        load_with("gravity='0 0 0'",
                  text("<Node name='A'>" STOCK
                       "<MechanicalObject velocity='1 0 0'/><UniformMass totalMass='0.1'/></Node><Node name='B'>" STOCK
                       "<MechanicalObject position='1 0 0'/><UniformMass totalMass='0.3'/></Node><SpringForceField "
                       "object1='@A' object2='@B' spring='0 0 0 %g 1'/>",
                       16 * pow(100, _i)));
    run(scene, 100);
    expect_near(state_of(scene, "A")->v[0].x, 0.25, 1e-9);
    expect_near(state_of(scene, "B")->v[0].x, 0.25, 1e-9);
}
END_TEST

TEST(a_mass_on_a_mapped_state_counts_in_the_compliance)
{
    abut_scene *scene =
        free_motion(1, 0, "", "",
                    "<Node name='A'>" STOCK "<MechanicalObject position='-0.3 0 0' velocity='1 0 0'/><UniformMass "
                    "totalMass='1'/><SphereCollisionModel radius='0.1'/></Node><Node name='B'>" STOCK
                    "<MechanicalObject/><SphereCollisionModel radius='0.1'/><Node><MechanicalObject/><UniformMass "
                    "totalMass='100'/><IdentityMapping/></Node></Node>");
    run(scene, 50);
    expect_near(state_of(scene, "B")->v[0].x, 1.0 / 101, 1e-6);
}
END_TEST

TEST(under_the_soft_solver_a_springs_end_with_no_mass_is_its_anchor)
{
    abut_scene *scene =
        load_with(DOWN, "<include href='pipelines/soft.xml'/><Node name='A'><MechanicalObject/></Node><Node "
                        "name='B'><MechanicalObject position='0 0 -1'/><UniformMass "
                        "totalMass='1'/></Node><SpringForceField object1='@A' object2='@B' spring='0 0 100 20 1'/>");
    run(scene, 200);
    expect_near(state_of(scene, "B")->x[0].z, -1 - G / 100, 1e-3);
}
END_TEST

TEST(a_region_takes_each_kind_of_element_from_the_topology_that_has_it)
{
    abut_scene *scene = load_with(
        DOWN, "<RegularGridTopology name='grid' n='3 2 2' max='2 1 "
              "1'/><MechanicalObject/><TetrahedronSetTopologyContainer name='made'/><Hexa2TetraTopologicalMapping "
              "input='@grid' output='@made'/><BoxROI name='roi' box='-1 -1 -1 1.1 2 2'/><Node "
              "name='Part'><MeshTopology position='@../grid.position' tetrahedra='@../roi.tetrahedraInROI'/></Node>");
    const abut_component *part = abut_find(abut_scene_root(scene)->children.at[0], ABUT_TOPOLOGY_ID, ABUT_HERE);
    ck_assert_uint_eq(abut_topology_count(part->self, ABUT_TETRAHEDRON), 6);
}
END_TEST
