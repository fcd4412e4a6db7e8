/* Nothing crosses under the soft solver, and what it does where that cannot be helped. */
#include "soft.h"

static void run_clear(abut_scene *scene, int steps)
{
    for (int step = 0; step < steps; step++) {
        run(scene, 1);
        expect(crossings_of(scene) == 0);
    }
}

LOOP_TEST(an_elastic_block_of_any_size_lands_on_any_floor, 3 * FLOOR_KINDS)
{
    seed((uint64_t)_i);
    const double size = pow(10, uniform(-2.5, 1.5)), density = pow(10, uniform(1, 4)),
                 young = density * G * size / pow(10, uniform(-4, -2.3));
    const char *state =
        text("rotation='%s' translation='0 0 %.17g'", vector_text(random_vector(40)), size * uniform(1, 3));
    const char *inside =
        text("<DiagonalMass massDensity='%.17g'/><%shedronFEMForceField youngModulus='%.17g' poissonRatio='0.3'/>" SKIN,
             density, _i % 2 ? "Hexa" : "Tetra", young);
    abut_scene *scene = load_stepping(0.03 * sqrt(size), abut_vec(0, 0, -G),
                                      text(SOFT "%s%s", floor_of(_i / 3, size),
                                           grid("Body", "3 3 3", abut_scale(-size / 2, abut_vec(1, 1, 1)),
                                                abut_scale(size / 2, abut_vec(1, 1, 1)), state, inside)));
    const abut_state *body = state_of(scene, "Body");
    const double height = mean_of(body, body->x).z;
    for (int step = 0; step < 100; step++) {
        run(scene, 1);
        expect(base_of(body) > 0 && mean_of(body, body->x).z < height);
    }
    expect(base_of(body) < 3e-4 * size);
    ck_assert_str_eq(messages(), "");
}
END_TEST

static const char *const bullets[] = {
    "<SphereCollisionModel radius='0.05'/>",
    "<OBBCollisionModel extents='0.05 0.08 0.1'/>",
    "<CapsuleCollisionModel radii='0.02' heights='0.2'/>",
    "<CylinderCollisionModel radii='0.1' heights='0.02'/>",
    "<EllipsoidCollisionModel radii='0.03 0.05 0.1'/>",
    "<SphericalHarmonicCollisionModel spectrum='0.1 0.05' scale='0.07'/>",
    "<DistanceFieldCollisionModel filename='m.obj' scale='0.05' spacing='0.02'/>",
    ("<Node name='Skin'><MeshOBJLoader name='m' filename='m.obj' scale='0.05'/><MeshTopology src='@m'/>"
     "<MechanicalObject src='@m'/><RigidMapping/>" SKIN "</Node>")};

/* The last wall is a sheet that its rim holds. */
LOOP_TEST(no_bullet_passes_through_a_thin_wall, 3 * ABUT_COUNT(bullets))
{
    const abut_surface ring = lathe((const double[][2]){{0.5, -1}, {1.5, -1}, {1.5, 1}, {0.5, 1}}, 4, 5);
    write_obj("m.obj", &ring);
    seed((uint64_t)_i);
    const char *walls[] = {SHEET, fixed_box("Floor", abut_vec(0, 0, -0.002), abut_vec(50, 50, 0.002)),
                           grid("Floor", "7 7 1", abut_vec(-1, -1, 0), abut_vec(1, 1, 0), "",
                                "<UniformMass totalMass='50'/><MeshSpringForceField stiffness='1e8'/><FixedConstraint "
                                "indices='0 3 6 21 27 42 45 48'/>" SKIN)};
    const abut_vec3 velocity = {uniform(-2, 2), uniform(-2, 2), -uniform(100, 300)};
    abut_scene *scene =
        load(text(SOFT "%s%s", walls[_i % 3],
                  solid("A", abut_vec(0.03, 0.02, 0.6), velocity, random_vector(20), 1000, bullets[_i / 3])));
    const abut_state *bullet = state_of(scene, "A");
    const double energy = energy_of(scene);
    run_clear(scene, 2);
    expect(bullet->x[0].z > (_i % 3 == 2 ? -0.3 : 0.008) && bullet->v[0].z > -10);
    expect(energy_of(scene) < energy);
}
END_TEST

TEST(a_rod_that_turns_far_in_a_step_strikes_a_peg)
{
    abut_scene *scene =
        load(text(SOFT "%s%s", solid("A", abut_zero(), abut_zero(), abut_vec(0, 0, 300), 1000, box_of(0.001, 1, 0.001)),
                  fixed_box("Peg", abut_vec(-0.9, 0, 0), abut_vec(0.001, 0.001, 0.5))));
    run(scene, 1);
    expect_near(state_of(scene, "A")->v[1].z, 300 / (1 + 3 * 0.81), 25);
}
END_TEST

/* Its points are shaken, and it strikes the floor edge on. */
LOOP_TEST(a_cloth_crumples_and_never_crosses_itself, 2)
{
    const char *inside =
        _i ? "<UniformMass totalMass='0.1'/><MeshSpringForceField stiffness='50'/>" FOLDING
           : text("%s<TriangularBendingSprings stiffness='0.02' damping='0'/>" FOLDING, fabric(0.1, 100));
    abut_scene *scene = load_with(
        DOWN, text(SOFT "%s%s", floor_of(_i ? PLANE_FLOOR : MESH_FLOOR, 1),
                   grid("A", "6 1 18", abut_vec(0, 0, 0.05), abut_vec(0.25, 0, 0.9), "rotation='3 5 0'", inside)));
    const abut_state *cloth = state_of(scene, "A");
    seed(3);
    for (size_t i = 0; i < cloth->count; i++)
        cloth->v[i] = abut_add(abut_vec(0, 0, -4), random_vector(0.5));
    run_clear(scene, 17);
    expect(mean_of(cloth, cloth->x).z < 0.1);
    run_clear(scene, 33);
    expect(base_of(cloth) > 0);
}
END_TEST

/* Every edge is sampled against the solid's distance. */
LOOP_TEST(no_part_of_a_cloth_enters_what_it_drapes_over, 5)
{
    abut_scene *scene = load_with(
        DOWN,
        text("%s<Node name='Solid'><MechanicalObject template='Rigid3d' position='0 0 -0.1 0.1 0.05 0 1'/>%.*s " FIXED
             "/></Node>%s",
             soft_with(0.8), (int)strlen(bullets[_i]) - 2, bullets[_i],
             grid("Cloth", "9 9 1", abut_vec(-0.2, -0.2, 0.05), abut_vec(0.2, 0.2, 0.05), "",
                  text("%s" FOLDING, fabric(0.05, 100)))));
    size_t count = 0;
    const abut_convex solid = abut_convex_make(abut_scene_models(scene, &count)[0], 0, abut_zero());
    const abut_state *cloth = state_of(scene, "Cloth");
    double nearest_ever = INFINITY;
    for (int step = 0; step < 40; step++) {
        run_clear(scene, 1);
        for (size_t k = 0; k < 10 * cloth->solver.edges.count; k++) {
            const abut_edge *edge = &cloth->solver.edges.at[k / 10];
            abut_vec3 normal;
            nearest_ever =
                fmin(nearest_ever,
                     abut_convex_distance(&solid, abut_lerp(cloth->x[edge->a], cloth->x[edge->b], (double)(k % 10) / 9),
                                          &normal) -
                         solid.radius);
        }
    }
    expect(nearest_ever > 0 && nearest_ever < 4e-4);
}
END_TEST

static const char *thread(const char *name, abut_vec3 from, abut_vec3 to, const char *inside)
{
    const char *points = "", *edges = "";
    for (int k = 0; k <= 15; k++) {
        points = text("%s %s", points, vector_text(abut_lerp(from, to, k / 15.0)));
        edges = k > 0 ? text("%s %d %d", edges, k - 1, k) : edges;
    }
    return particles(name, points,
                     text("<MeshTopology edges='%s'/><UniformMass totalMass='0.02'/><MeshSpringForceField "
                          "stiffness='1000'/><LineCollisionModel/>%s",
                          edges, inside));
}

TEST(a_thread_hangs_over_another)
{
    abut_scene *scene = load_with(
        DOWN, text("%s%s%s", soft_with(0.5),
                   thread("Line", abut_vec(-0.5, 0, 0), abut_vec(0.5, 0, 0), "<FixedConstraint indices='0 15'/>"),
                   thread("Lace", abut_vec(0.01, -0.5, 0.2), abut_vec(0.01, 0.5, 0.2), "")));
    run(scene, 150);
    const abut_state *lace = state_of(scene, "Lace");
    expect(mean_of(lace, lace->x).z < -0.1 && fmax(lace->x[7].z, lace->x[8].z) > -0.1);
}
END_TEST

/* A block, a cloth and a rigid mesh are each set right on a mesh. */
LOOP_TEST(a_mesh_that_starts_on_another_stays_on_its_side, 3)
{
    const abut_surface cube = cubes("#");
    write_obj("m.obj", &cube);
    const char *bodies[] = {
        grid("A", "3 3 3", abut_zero(), abut_vec(0.8, 0.8, 0.8), "", text("%s" SKIN, elastic(1000, 1e7, 0.3))),
        grid("A", "5 5 1", abut_zero(), abut_vec(1, 1, 0), "", text("%s" SKIN, fabric(0.2, 300))),
        frame("A", abut_zero(), abut_quat_identity(),
              "<UniformMass totalMass='5'/><Node name='Skin'><MeshOBJLoader name='m' filename='m.obj'/><MeshTopology "
              "src='@m'/><MechanicalObject src='@m'/><RigidMapping/>" SKIN "</Node>")};
    abut_scene *scene = load_with(DOWN, text(SOFT "%s%s", floor_of(MESH_FLOOR, 1), bodies[_i]));
    run_clear(scene, 30);
    expect_near(base_of(state_of(scene, _i == 2 ? "Skin" : "A")), 3e-4, 3e-4);
}
END_TEST

TEST(meshes_that_start_crossed_are_named_and_come_no_further_in)
{
    abut_scene *scene =
        load_with("gravity='4 0 -9'", text(SOFT "%s%s", floor_of(MESH_FLOOR, 1),
                                           grid("A", "4 4 4", abut_vec(0.1, 0.1, -0.02), abut_vec(0.6, 0.6, 0.48), "",
                                                text("%s" SKIN, elastic(1000, 1e6, 0.3)))));
    expect_has(messages(), "crosses /A/TriangleCollisionModel1");
    const abut_state *block = state_of(scene, "A");
    for (int step = 0; step < 60; step++) {
        run(scene, 1);
        expect(base_of(block) > -0.02 - 1e-5);
    }
    expect_near(mean_of(block, block->v).x, 0.6 * (4 - 0.3 * 9), 0.05);
}
END_TEST

TEST(a_tool_that_crushes_a_body_ends_the_run_with_the_bodies_the_step_and_a_remedy)
{
    abut_scene *scene =
        load(text(SOFT FLOOR("") "%s%s", cube_at("Die", abut_vec(0, 0, 0.05), 0.1, 1000),
                  tool("Press", abut_vec(0, 0, 0.225), abut_vec(1, 1, 0.1), "0 0.1", "0 0 0 0 0 0 0 0 -0.1 0 0 0")));
    run(scene, 2);
    expect(abut_scene_step(scene) == ABUT_ERR_RUN);
    expect_has(messages(), "step 3 cannot be solved");
    expect_has(messages(), "/Die");
    expect_has(messages(), "leave more room");
}
END_TEST

TEST(a_crossing_that_paths_force_stops_the_run)
{
    abut_scene *scene = load(
        text(SOFT SHEET "%s",
             particles("A", "0 0 1 1 0 1 0 0 2",
                       "<MeshTopology triangles='0 1 2'/><UniformMass totalMass='1'/>" SKIN
                       "<LinearMovementConstraint indices='0 1 2' keyTimes='0 0.1' movements='0 0 0 0 0 -4.1'/>")));
    run_to_failure(scene, 9);
    expect_has(messages(), "could not be kept from crossing");
}
END_TEST

static const char *triangles(const char *name, const char *points, const char *corners, const char *state,
                             const char *inside)
{
    return text(
        "<Node name='%s'><MeshTopology position='%s' triangles='%s'/><MechanicalObject position='%s' %s/>%s</Node>",
        name, points, corners, points, state, inside);
}

#define SHEET_POINTS "-1 -1 1 1 -1 1 0 2 1"

TEST(a_tool_that_is_forced_through_a_held_sheet_stops_the_run)
{
    const char *rising = "velocity='0 0 2 0 0 2 0 0 2'";
    abut_scene *scene =
        load(text(SOFT "%s%s%s<Node name='Ball'><MechanicalObject position='0 -0.5 0.85' velocity='0 0 2'/>"
                       "<SphereCollisionModel radius='0.1'/></Node>",
                  triangles("Sheet", SHEET_POINTS, "0 1 2", "",
                            "<UniformMass totalMass='1'/><FixedConstraint indices='0 1 2'/>" SKIN),
                  triangles("First", "0 0 0.95 -0.1 0 0 0.1 0 0", "0 1 2", rising, SKIN),
                  triangles("Second", "0 0.5 0.95 -0.1 0.5 0 0.1 0.5 0", "0 1 2", rising, SKIN)));
    run_to_failure(scene, 8);
    expect_has(messages(), "could not be kept from crossing");
}
END_TEST

/* In one step its tip would go from one side of the post to the other, along a chord that misses it. */
LOOP_TEST(a_paddle_that_spins_fast_strikes_a_post, 3)
{
    const double spin = 200 * (1 + _i);
    abut_scene *scene = load(text(
        SOFT
        "<Node name='Paddle'><MechanicalObject template='Rigid3d' position='0 0 0 0 0 0 1' velocity='0 0 0 0 0 %g'/>"
        "<UniformMass totalMass='1'/><PartialFixedConstraint indices='0' fixedDirections='1 1 1 1 1 0'/>%s</Node>%s",
        spin, triangles("Blade", "0 0 0 1 0 -0.3 1 0 0.3", "0 1 2", "", "<RigidMapping/>" SKIN),
        triangles("Post", "0.6 0.6 -1 0.6 0.6 1 0.9 0.9 0", "0 1 2", "", "<TriangleCollisionModel " FIXED "/>")));
    run_clear(scene, 2);
    const abut_vec3 tip = state_of(scene, "Blade")->x[1];
    expect_near(atan2(tip.y, tip.x), ABUT_PI / 4, 0.01);
}
END_TEST

LOOP_TEST(a_sheet_that_starts_on_a_spike_is_not_pierced, 2)
{
    const double side = _i ? -1 : 1, base = 1 - side;
    abut_scene *scene = load(text(SOFT "%s%s",
                                  triangles("Sheet", SHEET_POINTS, "0 1 2",
                                            text("velocity='0 0 %g 0 0 %g 0 0 %g'", -5 * side, -5 * side, -5 * side),
                                            text("%s" SKIN, fabric(1, 1e4))),
                                  triangles("Spike", text("0 0 1 -0.1 -0.1 %g 0.1 -0.1 %g 0 0.2 %g", base, base, base),
                                            "0 1 2 0 2 3 0 3 1", "", "<TriangleCollisionModel " FIXED "/>")));
    run_clear(scene, 10);
    expect_near(mean_of(state_of(scene, "Sheet"), state_of(scene, "Sheet")->x).z, 1, 2e-3);
}
END_TEST

/* The tool jumps by more than its width in each step. */
TEST(a_tool_that_a_recording_moves_pushes_what_it_meets)
{
    const char *records = "";
    for (int k = 0; k <= 10; k++)
        records = text("%sT= %g\n  X= %g 0 0 0 0 0 1\n", records, 0.01 * k, 0.1 * k);
    write_file("path.txt", records);
    abut_scene *scene =
        load(text(SOFT "%s%s",
                  frame("Tool", abut_zero(), abut_quat_identity(),
                        "<ReadState filename='path.txt'/><OBBCollisionModel extents='0.01 1 1' simulated='0'/>"),
                  cube_at("A", abut_vec(0.3, 0, 0), 0.04, 1000)));
    run(scene, 8);
    expect(state_of(scene, "A")->x[0].x > state_of(scene, "Tool")->x[0].x + 0.03);
    expect_near(state_of(scene, "A")->v[0].x, 10, 0.1);
}
END_TEST

LOOP_TEST(the_example_scenes_start_without_a_crossing_or_a_warning, 6)
{
    static const char *const names[] = {"chain", "cloth", "organ", "ribbon", "spinning", "tool"};
    abut_scene *scene = NULL;
    expect(abut_scene_load(context_with(1), text(SOURCE_FOLDER "/scenes/%s.scn", names[_i]), NULL, &scene) == ABUT_OK);
    run_clear(scene, 30);
    abut_scene_free(scene);
    ck_assert_str_eq(messages(), "");
}
END_TEST
