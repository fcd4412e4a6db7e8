#include "tests/support.h"

#include <unistd.h>

#define RIGID "<include href='pipelines/rigid.xml'/>"
#define FLOOR "<PlaneCollisionModel name='walls' normals='0 0 1'/>"
#define BALL "<SphereCollisionModel radius='0.5' selfCollision='1'/>"
#define DISC "<CircleCollisionModel radius='0.5' selfCollision='1'/>"
#define CUBE "<OBBCollisionModel defaultExtent='0.5' selfCollision='1'/>"
#define SQUARE "<PolygonCollisionModel points='-.5 -.5 .5 -.5 .5 .5 -.5 .5' selfCollision='1'/>"
#define BALL_VOLUME (ABUT_PI / 6)

static const char *bodies(const char *kind, const char *state, const char *inside)
{
    return text("<Node name='Grains'><MechanicalObject template='%s' %s/><ShapeMass density='1'/>%s</Node>", kind,
                state, inside);
}

static const char *in_space(const char *positions, const char *inside)
{
    return bodies("Rigid3d", text("position='%s'", positions), inside);
}

static abut_scene *after(int steps, const char *root, const char *first, const char *second)
{
    abut_scene *scene = load_with(root, text(RIGID "%s%s", first, second));
    run(scene, steps);
    return scene;
}

static double value_in(const abut_scene *scene, const char *quantity, size_t cell)
{
    return abut_probe_value(abut_scene_probe(scene, 0), quantity, cell);
}

static double value(const abut_scene *scene, const char *quantity)
{
    return value_in(scene, quantity, 0);
}

TEST(porosity_counts_the_cap_of_a_ball)
{
    const abut_scene *scene =
        after(1, "", "<PorosityProbe box='-1 -1 0.2 4 1 2'/>", in_space("0 0 0 0 0 0 1  3 0 1 0 0 0 1", BALL));
    const double cap = ABUT_PI * 0.3 * 0.3 * (1.5 - 0.3) / 3;
    expect_near(value(scene, "porosity"), 1 - 2 * BALL_VOLUME / 8, 1e-12);
    expect_near(value(scene, "box_solid"), BALL_VOLUME + cap, 1e-12);
    expect_near(value(scene, "box_porosity"), 1 - (BALL_VOLUME + cap) / 18, 1e-12);
}

TEST(porosity_counts_the_segment_of_a_disc)
{
    const abut_scene *scene =
        after(1, "", "<PorosityProbe box='0.25 -1 1 1'/>", bodies("Rigid2d", "position='0 0 0'", DISC));
    expect_near(value(scene, "porosity"), 1 - ABUT_PI / 4, 1e-12);
    expect_near(value(scene, "box_solid"), (2 * ABUT_PI / 3 - sqrt(3) / 2) / 8, 1e-12);
}

TEST(porosity_clips_polyhedra_and_polygons)
{
    const abut_scene *cube =
        after(1, "", "<PorosityProbe box='0.1 0.2 -9 9 9 -0.1'/>", in_space("0 0 0 0 0 0 1", CUBE));
    expect_near(value(cube, "box_solid"), 0.4 * 0.3 * 0.4, 1e-9);
    const abut_scene *diamond = after(1, "", "<PorosityProbe box='0.1 0.2 9 9'/>",
                                      bodies("Rigid2d", text("position='0 0 %.17g'", ABUT_PI / 4), SQUARE));
    expect_near(value(diamond, "box_solid"), pow(sqrt(0.5) - 0.3, 2) / 2, 1e-9);
    expect_near(value(diamond, "porosity"), 0.5, 1e-9);
}

TEST(coordination_counts_pairs_and_not_points)
{
    const abut_scene *scene =
        after(30, DOWN, FLOOR "<CoordinationProbe/>", in_space("0 0 .5 0 0 0 1  0 0 1.5 0 0 0 1", CUBE));
    expect(abut_scene_stats(scene)->contacts >= 8);
    expect(value(scene, "pairs") == 1 && value(scene, "wall_pairs") == 1 && value(scene, "coordination") == 1.5);
    expect(value(scene, "rattlers") == 2 && isnan(value(scene, "without_rattlers")));
}

/* A hexagon of seven discs holds itself. The last disc has one neighbour, and the one before has three with it. */
TEST(rattlers_are_removed_repeatedly)
{
    const double d = 0.9999;
    const char *at = "0 0 0";
    for (int k = 0; k < 6; k++)
        at = text("%s %.9f %.9f 0", at, d * cos(k * ABUT_PI / 3), d * sin(k * ABUT_PI / 3));
    at = text("position='%s %.9f %.9f 0 %.9f %.9f 0'", at, 1.5 * d, d * sqrt(0.75), 2.5 * d, d * sqrt(0.75));
    const abut_scene *scene = after(1, "", "<CoordinationProbe least='3'/>", bodies("Rigid2d", at, DISC));
    expect(value(scene, "pairs") == 15 && value(scene, "rattlers") == 2);
    expect_near(value(scene, "without_rattlers"), 24.0 / 7, 1e-12);
    expect(value(after(1, "", "<CoordinationProbe/>", bodies("Rigid2d", at, DISC)), "rattlers") == 1);
}

TEST(each_plane_bears_its_share)
{
    const abut_scene *scene = after(
        60, DOWN,
        "<PlaneCollisionModel name='v' points='0 0 0 0 0 0' normals='1 0 1 -1 0 1' contactFriction='0'/><WallProbe/>",
        in_space(text("0 2 %.9f 0 0 0 1", sqrt(0.5)), "<SphereCollisionModel radius='0.5' contactFriction='0'/>"));
    const double weight = G * BALL_VOLUME;
    expect_near(value(scene, "fz"), -weight, 1e-3);
    expect_near(value(scene, "/v[0].fx"), -weight / 2, 1e-3);
    expect_near(value(scene, "/v[1].fx"), weight / 2, 1e-3);
    expect_near(value(scene, "/v[1].tx"), -weight, 1e-3);
    expect(abut_scene_probe(scene, 0)->quantities.count == 15);
}

TEST(a_free_body_is_a_wall_from_its_own_node)
{
    const abut_scene *scene = after(60, DOWN, FLOOR, in_space("1 0 .5 0 0 0 1", CUBE "<WallProbe about='0 0 0'/>"));
    expect_near(value(scene, "fz"), G, 1e-3);
    expect_near(abut_scene_probe(scene, 0)->values[7], -G, 1e-2);
}

/* A ball of 1 kg lands and slips within one long step. Abut chooses the stiffness in the second case. */
LOOP_TEST(contacts_and_walls_hold_the_impulses_of_a_split_granular_step, 2)
{
    const double dt = 0.01;
    abut_scene *scene = load_with(
        "dt='0.01' gravity='0 0 -10'",
        text("<include href='pipelines/granular.xml' responseParams='restitution=0.5&amp;mu=0.3%s'/>" FLOOR
             "<WallProbe period='0'/><Node name='Ball'><MechanicalObject template='Rigid3d' position='0 0 0.06 0 0 0 "
             "1' velocity='1 0 -3 0 0 0'/><UniformMass totalMass='1'/><SphereCollisionModel radius='0.02'/></Node>",
             _i ? "" : "&amp;kn=2e5"));
    abut_vec3 listed = abut_zero(), probed = abut_zero();
    for (int step = 0; step < 4; step++) {
        run(scene, 1);
        listed = abut_madd(listed, dt, force_on(scene, "Ball"));
        probed = abut_madd(probed, -dt, abut_vec(value(scene, "fx"), value(scene, "fy"), value(scene, "fz")));
    }
    const abut_vec3 gained = abut_sub(*state_of(scene, "Ball")->v, abut_vec(1, 0, -3 - 10 * 4 * dt));
    expect(abut_scene_stats(scene)->substeps > 40 && gained.z > 4 && gained.x < -0.1);
    expect_vector(listed, gained, 1e-6);
    expect_vector(probed, gained, 1e-6);
}
END_TEST

/* A heavy ball crushes a light one against the floor, so the springs harden and the parts of the step vary in length.
 */
TEST(contacts_hold_the_impulses_of_uneven_sub_steps)
{
    const double dt = 0.05;
    abut_scene *scene = load_with(
        "dt='0.05' gravity='0 0 0'",
        "<include href='pipelines/granular.xml' responseParams='restitution=0.5'/>" FLOOR
        "<WallProbe period='0'/><Node name='Light'><MechanicalObject template='Rigid3d' position='0 0 0.004 0 0 0 1  0 "
        "0 "
        "0.06 0 0 0 1' velocity='0 0 0 0 0 0  0 0 -3 0 0 0'/><UniformMass totalMass='2'/><SphereCollisionModel "
        "listRadius='0.004 0.04'/></Node><Node name='Heavy'><MechanicalObject template='Rigid3d' position='0 0 0.15 0 "
        "0 0 1' "
        "velocity='0 0 -3 0 0 0'/><UniformMass totalMass='27'/><SphereCollisionModel radius='0.04'/></Node>");
    run(scene, 1);
    const double heavy = 27 * (state_of(scene, "Heavy")->v->z + 3),
                 light = state_of(scene, "Light")->v[0].z + state_of(scene, "Light")->v[1].z + 3;
    expect(heavy > 27 * 3);
    expect_near(dt * force_on(scene, "Heavy").z, heavy, 1e-6);
    expect_near(-dt * value(scene, "fz"), heavy + light, 1e-6);
}
END_TEST

#define FLYING \
    "position='0 0 .3 0 0 0 1  5 0 .3 0 0 0 1  0 2 -3 0 0 0 1' velocity='0 0 -1 0 0 0  0 0 -1 0 0 0  0 0 2 0 0 0'"
#define OUTLET "<FlowProbe normal='0 0 -2' radius='3' period='1'/>"

TEST(flow_is_net_and_within_the_outlet)
{
    abut_scene *scene = after(100, "", OUTLET, bodies("Rigid3d", FLYING, BALL));
    expect(value(scene, "grains") == 1);
    expect_near(value(scene, "mass_rate"), BALL_VOLUME, 1e-9);
    run(scene, 100);
    expect_near(value(scene, "mass"), 0, 1e-12);
    expect_near(value(scene, "grain_rate"), -1, 1e-9);
}

TEST(a_jump_is_no_crossing)
{
    abut_scene *scene = after(100, "", OUTLET, bodies("Rigid3d", FLYING, BALL));
    abut_state *state = state_of(scene, "Grains");
    state->x[0].z = 2.2;
    state->v[2].z = 0;
    run(scene, 100);
    expect(value(scene, "grains") == 1);
    run(scene, 200);
    expect(value(scene, "grains") == 2);
}

TEST(a_track_follows_free_fall)
{
    const abut_scene *scene =
        after(50, DOWN, "<TrackProbe indices='2' period='0.1'/>", bodies("Rigid3d", FLYING, BALL));
    expect(abut_scene_probe(scene, 0)->readings == 5 && value(scene, "2.y") == 2);
    expect_near(value(scene, "2.vz"), 2 - G / 2, 1e-9);
    expect_near(value(scene, "2.az"), -G, 1e-9);
}

TEST(histograms_sort_speeds_and_loads)
{
    const abut_scene *scene =
        after(1, "", "<HistogramProbe bins='2' range='0.5 1.7' filename='h.csv'/>", bodies("Rigid3d", FLYING, BALL));
    expect(value_in(scene, "grains", 0) == 2 && value_in(scene, "grains", 1) == 0);
    expect_has(read_file("h.csv.partial"), "time,from,to,grains,share\n0.01,0.5,1.1,2,0.6666");
    scene = after(60, DOWN, FLOOR "<HistogramProbe of='load' bins='4'/>",
                  in_space("0 0 .5 0 0 0 1  0 0 1.5 0 0 0 1", BALL));
    expect_near(abut_scene_probe(scene, 0)->high.x, 3 * G * BALL_VOLUME, 1e-2);
    expect(value_in(scene, "grains", 1) == 1 && value_in(scene, "grains", 3) == 1);
}

/* The mean stress in each layer of a column is the weight above its middle, over the area. */
LOOP_TEST(a_field_gives_the_stress_of_a_column, 2)
{
    const abut_scene *scene = after(90, DOWN, FLOOR "<FieldProbe box='-1 -1 0 1 1 4' cells='1 1 4'/>",
                                    in_space("0 0 .5 0 0 0 1  0 0 1.5 0 0 0 1  0 0 2.5 0 0 0 1", _i ? CUBE : BALL));
    const double volume = _i ? 1 : BALL_VOLUME;
    for (size_t layer = 0; layer < 3; layer++) {
        const double above = G * volume * (2.5 - (double)layer);
        expect_near(value_in(scene, "solid_fraction", layer), volume / 4, 2e-3);
        expect_near(value_in(scene, "szz", layer), above / 4, 1e-2 * above);
        expect_near(value_in(scene, "load", layer), 2 * above, 2e-2 * above);
    }
    expect(value_in(scene, "solid_fraction", 3) == 0 && isnan(value_in(scene, "speed", 3)));
}

TEST(a_field_shares_out_every_grain_whole)
{
    seed(4);
    const abut_quat q = random_turn();
    const char *state = text("position='.1 .2 .3 %.17g %.17g %.17g %.17g' velocity='1 2 3 0 0 0'", q.x, q.y, q.z, q.w);
    const abut_scene *scene =
        after(1, "", "<FieldProbe box='-2 -2 -2 2 2 2' cells='8 8 8'/>",
              bodies("Rigid3d", state, "<CapsuleCollisionModel defaultRadius='0.3' defaultHeight='1'/>"));
    double solid = 0;
    for (size_t cell = 0; cell < 512; cell++)
        solid += value_in(scene, "solid_fraction", cell) / 8;
    expect_near(solid, state_of(scene, "Grains")->mass[0], 1e-9);
    expect_near(value_in(scene, "vy", (4 * 8 + 4) * 8 + 4), 2, 1e-9);
}

#define GRANULAR "<include href='pipelines/granular.xml' responseParams='kn=100&amp;mu=0'/>"

/* Three grains of width 1 press on each other round a ring of length 2.97. */
LOOP_TEST(periodic_sides_lose_no_volume_and_no_stress, 2)
{
    abut_scene *scene = load(text(GRANULAR "<GrainDomain box='0 -2 2.97 2' periodic='x'/>"
                                           "<FieldProbe box='0 -1 2.97 1' cells='3 1'/><PorosityProbe/>%s",
                                  bodies("Rigid2d", "position='0.2 0 0  1.19 0 0  2.18 0 0'", _i ? SQUARE : DISC)));
    run(scene, 1);
    const double area = _i ? 1 : ABUT_PI / 4;
    size_t count = 0;
    const abut_contact *contacts = abut_scene_contacts(scene, &count);
    double push = 0;
    for (size_t k = 0; k < count; k++)
        push += fabs(contacts[k].force.x) / 3;
    expect(push > 0.5);
    for (size_t cell = 0; cell < 3; cell++) {
        expect_near(value_in(scene, "solid_fraction", cell), area / 1.98, 1e-4);
        expect_near(value_in(scene, "sxx", cell), push / 2, 1e-3);
    }
    expect_near(abut_probe_value(abut_scene_probe(scene, 1), "porosity", 0), 1 - area / 0.99, 1e-3);
}

/* In one period the grain goes through the outlet three times and round the domain twice, while its state lags. */
TEST(flow_is_seen_between_readings)
{
    abut_scene *scene =
        load_with("dt='0.01'",
                  text(GRANULAR "<GrainDomain box='-2 -2 2 2' periodic='x y'/><FlowProbe normal='1 0 0' period='1'/>%s",
                       bodies("Rigid2d", "position='-1 0 0' velocity='10 7 0'", DISC)));
    for (int step = 0; step < 100; step++)
        expect(abut_scene_step_for(scene, 0) == ABUT_OK);
    expect_near(value(scene, "grains"), 3, 0);
}

static void take_first_away(void *data)
{
    abut_state_set_absent(data, 0, true);
}

TEST(absent_grains_are_left_out)
{
    abut_scene *scene = after(1, "", "<PorosityProbe/><TrackProbe filename='t.csv'/><FlowProbe normal='0 0 1'/>",
                              bodies("Rigid3d", FLYING, BALL));
    abut_scene_call(scene, take_first_away, state_of(scene, "Grains"));
    run(scene, 1);
    expect_near(value(scene, "solid"), 2 * BALL_VOLUME, 1e-12);
    expect(abut_scene_conclude(scene, true) == ABUT_OK);
    expect_has(read_file("t.csv"), "\n0.02,,,,,,,,,\n");
}

TEST(only_a_complete_run_replaces_the_file)
{
    const char *probe =
        "<PlaneCollisionModel name='a,\"b' points='0 0 -9' normals='0 0 1'/><WallProbe filename='w.csv'/>";
    write_file("w.csv", "good");
    abut_scene *scene = after(0, "", probe, bodies("Rigid3d", FLYING, BALL));
    size_t count = 0;
    detect(scene, &count);
    expect(abut_scene_conclude(scene, true) == ABUT_OK && access("w.csv.partial", F_OK) != 0);
    abut_scene_conclude(after(2, "", probe, bodies("Rigid3d", FLYING, BALL)), false);
    expect(strcmp(read_file("w.csv"), "good") == 0);
    abut_scene_conclude(after(2, "", probe, bodies("Rigid3d", FLYING, BALL)), true);
    expect_has(read_file("w.csv"), "time,fx,fy,fz,\"/a,\"\"b[0].fx\",");
}

LOOP_TEST(a_file_that_cannot_be_written_stops_the_run, 2)
{
    const char *path = _i ? "/dev/full" : "nowhere/p.csv";
    abut_scene *scene =
        after(0, "", text("<PorosityProbe period='9' filename='%s'/>", path), bodies("Rigid3d", FLYING, BALL));
    expect(abut_scene_step(scene) != ABUT_OK);
    expect_has(messages(), text("%s cannot be written", path));
}

static const char *const faults[][2] = {
    {"<Node><PorosityProbe/></Node>", "no grains are in or below"},
    {"<WallProbe/>", "no wall is in or below"},
    {"<PorosityProbe box='0 0 1 1'/>", "has 4 numbers"},
    {"<FieldProbe box='0 0 1 1 1 0'/>", "from 1 to 0 along z"},
    {"<FieldProbe box='0 0 0 1 1 1' cells='4000 4000 4000'/>", "make no grid"},
    {"<FlowProbe/>", "no direction"},
    {"<TrackProbe indices='3'/>", "has 3 points"},
    {"<HistogramProbe range='2 1'/>", "no interval"},
    {"<PorosityProbe filename='a'/><TrackProbe filename='a'/>", "a file of its own"},
};

LOOP_TEST(bad_probes_are_refused, ABUT_COUNT(faults))
{
    expect(!try_load("", text(RIGID "%s%s", faults[_i][0], bodies("Rigid3d", FLYING, BALL))));
    expect_has(messages(), faults[_i][1]);
}

static abut_vec3 egg_support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    return abut_add(abut_model_point(model, element, 0), abut_times(model->half[element], abut_unit(direction)));
}

TEST(a_shape_on_a_particle_is_a_ball_only_if_its_core_is_that_point)
{
    const abut_shape shape = {sizeof(abut_shape), "Egg", .support = egg_support};
    abut_state state = {.count = 2, .x = (abut_vec3[]){{1, 2, 3}, {4, 5, 6}}};
    const abut_model model = {
        .shape = &shape, .state = &state, .count = 2, .arity = 1, .half = (abut_vec3[]){{0, 0, 0}, {1, 2, 1}}};
    expect(abut_model_is_ball(&model, 0));
    expect(!abut_model_is_ball(&model, 1));
}
END_TEST
