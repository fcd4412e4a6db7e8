/* Making, feeding, draining and saving a granular medium. */
#include "grains.h"

#include <sys/stat.h>
#include <unistd.h>

#define SPHERES "<SphereCollisionModel src='@fill' selfCollision='1'/>"
#define CIRCLES "<CircleCollisionModel src='@fill' selfCollision='1'/>"
#define CUBE "box='0 0 0 0.2 0.2 0.2' "

static const struct {
    const char *template, *model, *region, *more;
} kinds[] = {
    {"Rigid3d", SPHERES, CUBE, ""},
    {"Vec3d", SPHERES, "cylinder='0.1 0 0.1 0.1 0.2 0.1 0.1'", ""},
    {"Rigid3d", "<OBBCollisionModel src='@fill' selfCollision='1'/>", CUBE, "elongation='1 1.5'"},
    {"Rigid2d", CIRCLES, "polygon='0 0 0.6 0 0.6 0.6 0.3 0.4 0 0.6'", ""},
    {"Rigid2d", "<PolygonCollisionModel src='@fill' selfCollision='1'/>", "box='0 0 0.6 0.6'", "elongation='1 2'"},
};

static const char *grains(int kind, const char *fill, const char *more)
{
    return text("<Node name='Grains'><GrainFill name='fill' %s/><MechanicalObject template='%s' src='@fill'/>"
                "<ShapeMass density='1000'/>%s%s</Node>",
                fill, kinds[kind].template, kinds[kind].model, more);
}

static const char *usual(int kind, const char *fill, const char *more)
{
    return grains(kind, text("%s %s diameter='0.01 0.016' %s", kinds[kind].region, kinds[kind].more, fill), more);
}

static abut_scene *still(const char *inside)
{
    return load_stepping(1e-4, abut_zero(), text("%s%s", linear("kn=1e3"), inside));
}

static const abut_model *first_model(const abut_scene *scene)
{
    size_t count = 0;
    return abut_scene_models(scene, &count)[0];
}

static size_t present(const abut_state *state)
{
    size_t count = 0;
    for (size_t i = 0; i < state->count; i++)
        count += !abut_state_is_absent(state, i);
    return count;
}

static size_t overlaps(abut_scene *scene)
{
    size_t count = 0, deep = 0;
    const abut_contact *contacts = detect(scene, &count);
    for (size_t k = 0; k < count; k++)
        deep += contacts[k].gap < -1e-12;
    return deep;
}

static double result(const abut_scene *scene, const char *type, const char *name)
{
    const abut_components *all = &state_of(scene, "Grains")->component->node->components;
    for (size_t k = 0; k < all->count; k++)
        if (strcmp(all->at[k]->type->name, type) == 0)
            return *(const double *)abut_field(all->at[k], name, ABUT_REAL);
    return NAN;
}

LOOP_TEST(a_fill_has_its_sizes_and_no_overlap_and_follows_its_seed, ABUT_COUNT(kinds))
{
    abut_scene *scene = still(usual(_i, "count='300'", ""));
    const abut_state *state = state_of(scene, "Grains");
    expect(state->count == 300);
    expect(overlaps(scene) == 0);
    double mean = 0;
    for (size_t i = 0; i < 300; i++) {
        const double measure = state->mass[i] / 1000;
        const double size = state->planar ? sqrt(4 * measure / ABUT_PI) : cbrt(6 * measure / ABUT_PI);
        expect(size > 0.00999 && size < 0.01601);
        expect(state->x[i].x > size / 2 && state->x[i].y > size / 2);
        mean += size / 300;
    }
    expect_near(mean, 0.013, 5e-5);
    const size_t bytes = 300 * sizeof(abut_vec3);
    expect(memcmp(state->x, state_of(still(usual(_i, "count='300'", "")), "Grains")->x, bytes) == 0);
    expect(memcmp(state->x, state_of(still(usual(_i, "count='300' seed='2'", "")), "Grains")->x, bytes) != 0);
}
END_TEST

TEST(sizes_can_be_log_normal)
{
    const abut_model *model = first_model(still(grains(0, CUBE "count='2000' median='0.004' spread='0.3'", "")));
    double sum = 0, squares = 0;
    for (size_t i = 0; i < model->count; i++) {
        sum += log(model->radius[i] / 0.002) / 2000;
        squares += pow(log(model->radius[i] / 0.002), 2) / 2000;
    }
    expect_near(sum, 0, 0.002);
    expect_near(sqrt(squares), 0.3, 0.005);
}
END_TEST

TEST(a_sieve_curve_holds_by_mass)
{
    const abut_model *model =
        first_model(still(grains(0, CUBE "count='4000' sieve='0.002 0  0.004 0.3  0.008 1'", "")));
    double passing = 0, all = 0;
    for (size_t i = 0; i < model->count; i++) {
        passing += model->radius[i] < 0.002 ? model->state->mass[i] : 0;
        all += model->state->mass[i];
    }
    expect_near(passing / all, 0.3, 0.005);
}
END_TEST

TEST(measured_grains_come_from_a_table)
{
    write_file("sand.csv", "label,Equivalent Diameter (mm)\r\n1,4\r\n2,4\r\n3,4\r\n");
    expect_near(first_model(still(grains(0, CUBE "count='9' filename='sand.csv'", "")))->radius[5], 0.002, 1e-12);
    write_file("sand.csv", "label,Equivalent Diameter (mm)\n1,4\n2,four\n");
    expect(!try_load("", text("%s%s", linear(""), grains(0, CUBE "count='9' filename='sand.csv'", ""))));
    expect_has(messages(), "sand.csv:3");
    write_file("sand.csv", "label,Equivalent Diameter (mm)\n1,4\n2,4\nTotal,8\n");
    expect(!try_load("", text("%s%s", linear(""), grains(0, CUBE "count='9' filename='sand.csv'", ""))));
    expect_has(messages(), "is a summary");
}
END_TEST

static const char *const sands[] = {
    "Grain diameter report,\nlabel,diameter (mm)\n1,4\n2,4\n",
    "Mean diameter (mm);3\n\nlabel;diameter (\xb5m)\n1;4000\n",
    "# diameter (mm)\n4\n# the volume is unknown\n4\n",
    "#,diameter (mm)\n1,4\n",
    "n,label,diameter (mm)\n1,MAX_stack.tif,4\n",
    "Diameter (mm),Volume (ml)\n4,0.0335\n",
    "Label,Diameter (mm)\n#1,4\n",
    "Grain diameter in millimetres\n4\n",
    "d50 diameter [um]\n4000\n4000.0\n",
    "Volume (mm^3)\n33.510321638291\n",
    "# id diameter_mm\n1.0e+00 4.0e+00\n",
    "Volume,ConvexVolume,EquivDiameter_mm,MaxFeretDiameter,MajorAxisLength,MinorAxisLength\n9,9,4,9,2,1\n",
};

LOOP_TEST(the_heading_is_found_among_titles_and_comments, ABUT_COUNT(sands))
{
    write_file("sand.csv", sands[_i]);
    expect_near(first_model(still(grains(0, CUBE "count='9' filename='sand.csv'", "")))->radius[5], 0.002, 1e-12);
}
END_TEST

static const char *const faults[][3] = {
    {CUBE "diameter='0.3'", "", "too small for its grains"},
    {CUBE "diameter='0.05' count='200'", "", "too small for 200 grains"},
    {CUBE, "", "one law of sizes"},
    {"diameter='0.01'", "", "one region"},
    {"count='0' spare='9' diameter='0.3'", "<GrainSource rate='1' " CUBE "/>", "too small for its grains"},
    {"count='0' spare='9' diameter='0.01'", "<GrainSource " CUBE "/>", "one rate"},
    {"count='0' spare='9' diameter='0.01'", "<GrainSink/>", "one region"},
    {"count='0' spare='9' diameter='0.01'", "<SpareGrains indices='9'/>", "indices holds 9"},
    {"count='0' spare='9' diameter='0.01'", "<GrainWriter/>", "needs a file"},
    {"count='0' spare='9' diameter='0.01'", "<GrainWriter filename='nowhere/m.xml'/>", "nothing can be written"},
    {"count='0' spare='9' diameter='0.01'", "<GrainWriter filename='m'/><GrainWriter filename='m'/>",
     "a file of its own"},
    {CUBE "count='2' diameter='0.01'", "<GrainSource rate='1' " CUBE "/>", "no grains to give"},
    {"count='0' spare='9' diameter='0.01'", "<Node><GrainSink " CUBE "/></Node>", "no grains are in or below"},
};

LOOP_TEST(faults_say_what_is_wrong, ABUT_COUNT(faults))
{
    expect(!try_load("", text("%s%s", linear(""), grains(0, faults[_i][0], faults[_i][1]))));
    expect_has(messages(), faults[_i][2]);
}
END_TEST

LOOP_TEST(a_source_keeps_its_rate_and_clear_of_other_grains, ABUT_COUNT(kinds))
{
    abut_scene *scene = still(usual(_i, "count='100' spare='150'",
                                    text("<GrainSource %s rate='2000' begin='0.01' end='0.06'/>", kinds[_i].region)));
    const abut_state *state = state_of(scene, "Grains");
    hurry(scene, 100);
    expect(present(state) == 100);
    hurry(scene, 200);
    expect(present(state) == 140);
    hurry(scene, 600);
    expect(present(state) == 200);
    expect(result(scene, "GrainSource", "added") == 100);
    expect(overlaps(scene) == 0 && energy_of(scene) == 0);
}
END_TEST

/* Twenty grains serve for many more, and the mass in the scene is what came less what went. */
LOOP_TEST(a_sink_returns_grains_to_the_source, 2)
{
    const char *machines = "<GrainSource box='0 0 0 0.1 0.1 0.1' massRate='0.05' velocity='2 0 0'/>"
                           "<GrainSink box='0.2 -1 -1 9 1 1'/>";
    abut_scene *scene = load_stepping(1e-3, abut_zero(),
                                      text("%s%s", _i ? "<include href='pipelines/rigid.xml'/>" : linear("kn=10"),
                                           grains(0, "count='0' spare='20' diameter='0.01 0.016'", machines)));
    hurry(scene, 2000);
    const abut_state *state = state_of(scene, "Grains");
    double mass = 0;
    for (size_t i = 0; i < state->count; i++) {
        mass += abut_state_is_absent(state, i) ? 0 : state->mass[i];
        expect(abut_state_is_absent(state, i) || (state->x[i].x < 0.2 && fabs(state->v[i].x - 2) < 1e-9));
    }
    expect_near(result(scene, "GrainSource", "addedMass"), 0.1, 0.0022);
    expect_near(result(scene, "GrainSource", "addedMass") - result(scene, "GrainSink", "removedMass"), mass, 1e-12);
    expect(result(scene, "GrainSink", "removed") > 60);
    ck_assert_str_eq(messages(), "");
}
END_TEST

TEST(a_crowded_source_says_so)
{
    hurry(still(grains(0, "count='0' spare='9' diameter='0.1'",
                       "<GrainSource box='0 0 0 0.11 0.11 0.11' rate='1e4' period='0'/>")),
          300);
    expect_has(messages(), "too crowded");
}
END_TEST

LOOP_TEST(a_written_medium_comes_back_where_it_is_included, ABUT_COUNT(kinds))
{
    abut_scene *first = load_stepping(1e-4, abut_vec(0, -G, 0),
                                      text("%s<GrainMaterial mu='0.25'/>%s", linear("kn=100"),
                                           usual(_i, "count='30' spare='3'", "<GrainWriter filename='m.xml'/>")));
    hurry(first, 100);
    expect(access("m.xml", F_OK) != 0);
    expect(abut_scene_conclude(first, true) == ABUT_OK);
    expect_has(read_file("m.xml"), "<GrainMaterial mu=\"0.25\"/>");
    const abut_state *was = state_of(first, "Grains"),
                     *is = state_of(still("<include href='m.xml' name='Copy' translation='1 2 0' rotation='0 0 90'/>"),
                                    "Copy");
    expect(is->count == 33 && present(is) == 30);
    for (size_t i = 0; i < 30; i++) {
        expect_vector(is->x[i], abut_vec(1 - was->x[i].y, 2 + was->x[i].x, was->x[i].z), 1e-12);
        expect_vector(is->v[i], abut_vec(0.01 * G, 0, 0), 1e-8);
        expect_near(is->mass[i], was->mass[i], 1e-15);
        if (!is->rigid)
            continue;
        const abut_vec3 arm = abut_rotate(was->q[i], abut_vec(1, 2, 3));
        expect_vector(abut_rotate(is->q[i], abut_vec(1, 2, 3)), abut_vec(-arm.y, arm.x, arm.z), 1e-12);
    }
    ck_assert_str_eq(messages(), "");
}
END_TEST

TEST(a_medium_that_cannot_be_written_fails_the_run)
{
    expect(mkdir("out", 0700) == 0);
    abut_scene *scene = still(usual(0, "count='3'", "<GrainWriter filename='out/m.xml'/>"));
    expect(rmdir("out") == 0);
    expect(abut_scene_conclude(scene, true) == ABUT_ERR_OUTPUT);
    expect_has(messages(), "name another file");
}
END_TEST

TEST(a_source_keeps_clear_of_periodic_images_and_tells_what_it_could_not_give)
{
    abut_scene *scene =
        still(text("<GrainDomain box='0 0 0 1 1 1' periodic='x y z'/>%s%s",
                   solid("Other", abut_vec(0.999, 0.05, 0.999), abut_zero(), abut_zero(), 1000, sphere(0.05)),
                   grains(0, "count='0' spare='1' diameter='0.1'",
                          "<GrainSource box='0 0 0 0.102 0.102 0.102' rate='1e3' end='0.02'/>")));
    hurry(scene, 300);
    expect(present(state_of(scene, "Grains")) == 0);
    expect_has(messages(), "too crowded");
}
END_TEST

TEST(values_that_would_be_ignored_are_refused)
{
    expect(!try_load("", text("%s<Node><GrainFill " CUBE
                              "count='2' diameter='0.01' name='f'/><MechanicalObject src='@f'/><ShapeMass/>"
                              "<SphereCollisionModel selfCollision='1'/><GrainMaterial young='1e9'/></Node>",
                              linear(""))));
    expect_has(messages(), "give it src=\"@f\"");
    expect_has(messages(), "young has no meaning under LinearViscoelastic");
}
END_TEST

TEST(a_fault_in_the_law_is_placed_in_the_scene_that_includes_it)
{
    expect(!try_load(
        "", text("<include href='pipelines/granular.xml' responseParams='kn=-1'/>%s", usual(0, "count='2'", ""))));
    expect_has(messages(), "scene.scn:2: error");
}
END_TEST

#define THREE_GRAINS \
    "<MechanicalObject position='0 0 0 1 0 0 2 0 0'/><UniformMass vertexMass='1'/><SphereCollisionModel " \
    "radius='0.1'/>"

LOOP_TEST(a_driven_grain_starts_where_it_has_been_placed, 2)
{
    abut_scene *scene =
        load(text("<EulerExplicitSolver/><Node name='A'>" THREE_GRAINS "%s<GrainPlacement translation='5 0 0'/></Node>",
                  _i ? "<VibrationConstraint amplitude='0 1 0'/>"
                     : "<LinearMovementConstraint keyTimes='0 1' movements='0 0 0 0 1 0'/>"));
    run(scene, 5);
    expect_near(state_of(scene, "A")->x[0].x, 5, 1e-12);
}
END_TEST

TEST(an_absent_grain_pulls_on_no_spring)
{
    abut_scene *scene =
        load("<include href='pipelines/granular.xml' responseParams='kn=1'/><Node name='A'>" THREE_GRAINS
             "<SpareGrains indices='1'/><SpringForceField spring='0 1 100 0 0'/></Node>");
    run(scene, 5);
    expect_vector(state_of(scene, "A")->v[0], abut_zero(), 0);
}
END_TEST

TEST(a_saved_force_still_counts_from_the_end)
{
    abut_scene *scene = load(
        "<include href='pipelines/granular.xml' responseParams='kn=1'/><Node name='A'>" THREE_GRAINS
        "<ConstantForceField indices='0' indexFromEnd='1' forces='0 1 0'/><GrainWriter filename='saved.xml'/></Node>");
    expect(abut_scene_conclude(scene, true) == ABUT_OK);
    scene = load("<include href='pipelines/granular.xml' responseParams='kn=1'/><include name='B' href='saved.xml'/>");
    run(scene, 10);
    size_t count = 0;
    const abut_state *state = abut_scene_states(scene, &count)[0];
    expect(state->v[0].y == 0 && state->v[2].y > 0.09);
}
END_TEST

TEST(a_source_and_a_material_that_can_do_nothing_say_so)
{
    expect(!try_load("", "<include href='pipelines/granular.xml' responseParams='kn=1'/><Node>" THREE_GRAINS
                         "<GrainSource box='0 0 0 3 3 3' rate='10'/></Node><Node>" THREE_GRAINS
                         "<GrainSink box='8 8 8 9 9 9'/></Node>"));
    expect_has(messages(), "it has no grains to give");
    load("<include href='pipelines/granular.xml' responseParams='kn=1'/><Node>" THREE_GRAINS
         "<GrainMaterial mu='0.1'/></Node>");
    expect(!strstr(messages(), "no granular law"));
    expect(
        !try_load("", "<include href='pipelines/rigid.xml'/><Node>" THREE_GRAINS "<GrainMaterial mu='0.1'/></Node>"));
    expect_has(messages(), "no granular law takes it");
}
END_TEST

static const char *const misleading_sands[][2] = {
    {"Diameter (in)\n1\n", "the unit of 'Diameter (in)'"},
    {"Diameter_px\n1\n", "the unit of"},
    {"Diameter (10^-3 m)\n1\n", "the unit of"},
    {"Diameter [0.1 mm]\n1\n", "the unit of"},
    {"Diameter (furlongs)\n1\n", "the unit of"},
    {"Volume (ml)\n1\n", "the unit of"},
    {"Diameter (um)\n850\n1.250\n990\n", "sand.csv:3: error: the point in '1.250'"},
    {"n;Diameter (um)\n1;850\n2;1,250\n", "sand.csv:3: error: the comma in '1,250'"},
    {"n,Diameter\n1,4\n2,5\nAll,9\n", "sand.csv:4: error: this row holds the sum"},
    {"n,Diameter\n1,4.1\n2,5.1\n,9.3\nAvg,4.6\n", "sand.csv:4: error: this row holds the sum"},
    {"Diameter\n4\n5\n4\n5\n18\n", "sand.csv:6: error: this row holds the sum"},
    {"Diameter\n18\n4\n5\n4\n5\n", "sand.csv:2: error: this row holds the sum"},
};

LOOP_TEST(a_table_of_grains_that_would_be_misread_is_refused, ABUT_COUNT(misleading_sands))
{
    write_file("sand.csv", misleading_sands[_i][0]);
    expect(!try_load("", text("%s%s", linear(""), grains(0, CUBE "count='9' filename='sand.csv' unit='mm'", ""))));
    expect_has(messages(), misleading_sands[_i][1]);
}
END_TEST

LOOP_TEST(matlabs_axes_give_the_grains_their_shape, 2)
{
    write_file("sand.csv",
               _i ? "EquivDiameter,PrincipalAxisLength_1,PrincipalAxisLength_2,PrincipalAxisLength_3\n4,6,2,2\n"
                  : "EquivDiameter,MajorAxisLength,MinorAxisLength\n4,6,2\n");
    const abut_model *model = first_model(
        still("<Node><GrainFill name='f' " CUBE "count='1' filename='sand.csv' unit='mm'/>"
              "<MechanicalObject template='Rigid3d' src='@f'/><OBBCollisionModel src='@f'/><ShapeMass/></Node>"));
    expect_near(abut_max_coordinate(model->half[0]) / abut_min_coordinate(model->half[0]), 3, 1e-12);
}
END_TEST

static const char *const thin_sinks[] = {"box='-1 -1 -1e-3 0.95 1 0'", "cylinder='0 0 -1e-3 0 0 0 0.95'",
                                         "box='-1 -1 -1e-3 0.95 1 0' period='5'"};

/* Of twenty grains that fall at up to 20 m/s, the first ten pass through the sink and the rest beside it. */
LOOP_TEST(a_thin_sink_takes_every_grain_that_crosses_it_and_no_other, 2 * ABUT_COUNT(thin_sinks))
{
    const char *places = "", *velocities = "";
    for (int k = 0; k < 20; k++) {
        places = text("%s %g 0 %g 0 0 0 1", places, 0.1 * k, 0.3 + 0.01 * k);
        velocities = text("%s 0 0 %d 0 0 0", velocities, -2 * (k % 10 + 1));
    }
    abut_scene *scene = load_with(_i % 2 ? "dt='0.02' " DOWN : "dt='1e-4' " DOWN,
                                  text("<include href='pipelines/%s.xml'/><Node name='A'><MechanicalObject "
                                       "template='Rigid3d' position='%s' velocity='%s'/>"
                                       "<SphereCollisionModel radius='0.005'/><ShapeMass/><GrainSink %s/></Node>",
                                       _i % 2 ? "rigid" : "granular", places, velocities, thin_sinks[_i / 2]));
    run(scene, _i % 2 ? 15 : 3000);
    for (size_t k = 0; k < 20; k++)
        expect(abut_state_is_absent(state_of(scene, "A"), k) == (k < 10));
}
END_TEST
