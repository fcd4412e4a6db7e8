/* HeightFieldCollisionModel: its layout, its files, and bodies on it under each ready pipeline. */
#include "tests/support.h"

#define TERRAIN "<Node name='Ground'><HeightFieldCollisionModel %s/></Node>"

static const char *const pipelines[] = {"rigid", "granular", "soft"};

/* A planar field, 8 m square in 16 by 16 cells, that falls along x. */
static abut_scene *load_ramp(const char *pipeline_name, double slope, const char *body)
{
    const char *heights = "";
    for (int k = 0; k < 17 * 17; k++)
        heights = text("%s %d", heights, 8 - k % 17);
    const char *field = text("columns='17' size='8' heightScale='%.17g' heights='%s'", slope / 2, heights);
    return load_with(DOWN, text("<include href='pipelines/%s.xml'/>" TERRAIN "%s", pipeline_name, field, body));
}

static void run_until(abut_scene *scene, double time)
{
    while (abut_scene_time(scene) < time - 1e-9)
        run(scene, 1);
}

LOOP_TEST(a_ball_rolls_down_a_ramp_of_cells_as_on_a_plane, ABUT_COUNT(pipelines))
{
    const double angle = 0.25;
    const abut_vec3 normal = abut_vec(sin(angle), 0, cos(angle)), downhill = abut_vec(cos(angle), 0, -sin(angle));
    abut_scene *scene = load_ramp(pipelines[_i], tan(angle),
                                  frame("A", abut_madd(abut_vec(0, 0.1, 0), 0.2, normal), abut_quat_identity(),
                                        "<SphereCollisionModel radius='0.2'/><ShapeMass/>"));
    const abut_state *ball = state_of(scene, "A");
    for (int k = 5; k <= 15; k++) {
        run_until(scene, 0.1 * k);
        const double speed = 5.0 / 7 * G * sin(angle) * abut_scene_time(scene);
        expect_vector(ball->v[0], abut_scale(speed, downhill), 0.03);
        expect_near(abut_dot(ball->x[0], normal), 0.2, 0.005);
    }
}

static const char *const solids[] = {"OBBCollisionModel extents='0.6 0.4 0.2'", "SphereCollisionModel radius='0.2'",
                                     "CylinderCollisionModel radii='0.2' heights='0.9'",
                                     "CapsuleCollisionModel radii='0.2' heights='0.9'",
                                     "EllipsoidCollisionModel radii='0.5 0.4 0.2'"};

LOOP_TEST(a_solid_rests_on_a_corner_of_cells, ABUT_COUNT(pipelines) * ABUT_COUNT(solids))
{
    const abut_vec3 start = abut_vec(0, 0, 0.2);
    abut_scene *scene = load_ramp(pipelines[_i % 3], 0,
                                  frame("A", start, abut_quat_identity(), text("<%s/><ShapeMass/>", solids[_i / 3])));
    for (int k = 1; k <= 10; k++) {
        run_until(scene, 0.1 * k);
        expect_vector(state_of(scene, "A")->x[0], start, 0.005);
    }
}

LOOP_TEST(a_fast_ball_does_not_pass_through, ABUT_COUNT(pipelines))
{
    abut_scene *scene = load_ramp(pipelines[_i], 0,
                                  "<Node name='A'><MechanicalObject template='Rigid3d' position='0.1 0.2 1 0 0 0 1' "
                                  "velocity='0 0 -60 0 0 0'/><SphereCollisionModel radius='0.05'/><ShapeMass/></Node>");
    run_until(scene, 0.1);
    expect(state_of(scene, "A")->x[0].z > 0.04);
}

TEST(an_edit_moves_it_and_its_group_counts)
{
    abut_scene *scene = load_with(DOWN, text("<include href='pipelines/rigid.xml'/>" TERRAIN "%s",
                                             "name='h' columns='2' heights='0 0 0 0' size='4'",
                                             frame("A", abut_vec(0, 0, 0.2), abut_quat_identity(),
                                                   "<SphereCollisionModel radius='0.2' group='1'/><ShapeMass/>")));
    run(scene, 5);
    expect(abut_scene_edit(scene, &(abut_edit){ABUT_SET, "/Ground/h.translation", "0 0 -0.5"}, 1) == ABUT_OK);
    run(scene, 100);
    expect_near(state_of(scene, "A")->x[0].z, -0.3, 0.005);
    expect(abut_scene_edit(scene, &(abut_edit){ABUT_SET, "/Ground/h.group", "1"}, 1) == ABUT_OK);
    run(scene, 100);
    expect(state_of(scene, "A")->x[0].z < -1);
}

static abut_strike cast(abut_scene *scene, abut_vec3 from, abut_vec3 direction)
{
    abut_strike hit;
    expect(abut_scene_cast(scene, (abut_ray){from, direction}, &hit) == ABUT_OK);
    return hit;
}

static const char *const files[] = {
    NULL,
    "0.5,1.5,2.5\n3.5,4.5,5.5\n",
    "\xef\xbb\xbfSurvey of the yard\r\n\r\n0,5;1,5;2,5\r\n3,5;4,5;5,5\r\n\r\n",
    "west,middle,east\n\"0.5\",\"1.5\",\"2.5\"\n3.5, 4.5, 5.5",
    "# heights\n5e-1 1.5 2.5\n3.5  4.5 5.5\n",
    "0.5\t1.5\t2.5\n3.5\t4.5\t5.5\n",
    "NCOLS 3\nnrows 2\nxllcorner 4e5\nyllcorner 7\ncellsize 2\nNODATA_value -1\n0.5 1.5\n2.5 3.5 4.5 5.5\n"};

LOOP_TEST(every_source_gives_the_same_map, ABUT_COUNT(files))
{
    const char *source = "columns='3' heights='0.5 1.5 2.5 3.5 4.5 5.5' size='4 2'";
    if (files[_i]) {
        write_file("h.txt", files[_i]);
        source = *files[_i] == 'N' ? "filename='h.txt'" : "filename='h.txt' spacing='2'";
    }
    abut_scene *scene = load_with(DOWN, text(TERRAIN, source));
    expect_near(cast(scene, abut_vec(-1.5, 0.5, 9), abut_vec(0, 0, -1)).point.z, 1.5, 1e-9);
    expect_near(cast(scene, abut_vec(1.5, -0.5, 9), abut_vec(0, 0, -1)).point.z, 4.5, 1e-9);
    expect(cast(scene, abut_vec(2.1, 0, 9), abut_vec(0, 0, -1)).model == NULL);
    expect(!strstr(messages(), "holes"));
}

TEST(it_stands_against_gravity_and_can_be_placed)
{
    const char *field = "columns='2' heights='1 1 0 0' size='2' heightScale='2'";
    abut_scene *scene = load_with("gravity='0 -9.81 0'", text(TERRAIN, field));
    expect_near(cast(scene, abut_vec(0, 9, -0.5), abut_vec(0, -1, 0)).point.y, 1.5, 1e-9);
    scene = load(text(TERRAIN, text("%s up='0 3 0' rotation='0 90 0' translation='10 1 0'", field)));
    expect_near(cast(scene, abut_vec(9.5, 9, 0), abut_vec(0, -1, 0)).point.y, 2.5, 1e-9);
}

TEST(a_point_without_data_leaves_a_hole)
{
    write_file("h.asc", "ncols 2\nnrows 2\ncellsize 2\nnodata_value -1\n-1 3\n3 3\n");
    abut_scene *scene = load_with(DOWN, text(TERRAIN, "filename='h.asc'"));
    expect_has(messages(), "holes");
    expect(cast(scene, abut_vec(-0.5, 0.5, 9), abut_vec(0, 0, -1)).model == NULL);
    expect_near(cast(scene, abut_vec(0.5, -0.5, 9), abut_vec(0, 0, -1)).point.z, 3, 1e-9);
}

#define FLAT "columns='2' heights='0 0 0 0' "
#define FROM_FILE "filename='h.txt' size='1'"

static const struct {
    const char *attributes, *file, *message;
} faults[] = {{"size='1'", "", "it has no heights"},
              {FLAT, "", "give a size or a spacing"},
              {FLAT "size='1' spacing='1'", "", "remove one"},
              {FLAT "size='1 1 1'", "", "give one or two"},
              {FLAT "size='1' up='0 0 0'", "", "up is zero"},
              {FLAT FROM_FILE, "", "the file gives the heights"},
              {"columns='2' heights='0 0 0' size='1'", "", "do not fill rows of 2"},
              {FROM_FILE, "", "no row of heights"},
              {FROM_FILE, "1,2,3\n", "at least 2"},
              {FROM_FILE, "1,x,3\n1,2,3\n1,2,3\n", "h.txt:1"},
              {FROM_FILE, "nan,,3\n1,2,3\n1,2,3\n", "h.txt:1"},
              {FROM_FILE, "1,2,3\n1,2\n", "h.txt:2"},
              {FROM_FILE, "1,2\n1,1e200\n", "row 2 and column 2"},
              {FROM_FILE, "ncols 2\nnrows 2\n1 2 3\n", "fewer heights"},
              {FROM_FILE, "ncols 2\nnrows 2\n1 2 3 4 5\n", "more heights"},
              {FROM_FILE, "ncols 90000\nnrows 90000\n1\n", "heights of terrain"}};

LOOP_TEST(bad_input_is_refused, ABUT_COUNT(faults))
{
    write_file("h.txt", faults[_i].file);
    expect(try_load(DOWN, text(TERRAIN, faults[_i].attributes)) == NULL);
    expect_has(messages(), faults[_i].message);
}
