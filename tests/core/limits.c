/* The limits that doc/scenes.md states, and what a scene may not reach for. */
#include "tests/support.h"

/* Each copy has its number in the middle. */
static const char *repeated(const char *before, const char *after, int count)
{
    char *made = kept((size_t)count, strlen(before) + strlen(after) + 12), *end = made;
    for (int k = 0; k < count; k++)
        end += sprintf(end, "%s%d%s", before, k, after);
    return made;
}

static size_t lines_of(const char *said)
{
    size_t count = 0;
    for (; (said = strchr(said, '\n')); said++)
        count++;
    return count;
}

LOOP_TEST(too_many_attributes_are_refused, 2)
{
    expect(!try_load("", text("<MechanicalObject %s/>", repeated(" unknown", "='1'", _i ? 200000 : 1001))));
    expect_has(messages(), "scene.scn:2: error: this element has more than 1000 attributes");
    expect(lines_of(messages()) == 1);
}
END_TEST

TEST(loading_stops_after_a_hundred_errors)
{
    expect(!try_load("", repeated("<MechanicalObject position='@nobody", ".position'/>\n", 300)));
    expect_has(messages(), "scene.scn:102: error: there are more than these 100");
    expect(lines_of(messages()) == 101);
}
END_TEST

TEST(warnings_past_a_thousand_are_announced_and_the_scene_loads)
{
    expect(try_load("", repeated("<Node quaint", "='1'/>\n", 1100)));
    expect_has(messages(), "warning: there are more than these 1000");
    expect(lines_of(messages()) == 1001);
}
END_TEST

TEST(a_node_has_few_meshes)
{
    expect(!try_load("", text("<MechanicalObject/>%s", repeated("<PointCollisionModel name='p", "'/>", 101))));
    expect_has(messages(), "more than 100 models of meshes");
}
END_TEST

TEST(a_crowded_node_is_searched_like_any_other)
{
    abut_scene *scene =
        load(text("<EulerExplicitSolver/>%s<MechanicalObject position='0 0 0'/><UniformMass totalMass='2'/>",
                  repeated("<ConstantForceField totalForce='1 0 0' name='f", "'/>", 50)));
    run(scene, 1);
    size_t count = 0;
    expect_vector(abut_scene_states(scene, &count)[0]->v[0], abut_vec(0.01 * 50 / 2, 0, 0), 1e-15);
}
END_TEST

static bool may_allocate_little(void *user, size_t bytes)
{
    (void)user;
    return bytes < 1 << 20;
}

LOOP_TEST(a_vast_count_is_refused_before_any_large_allocation, 5)
{
    static const char *const vast[] = {"<MechanicalObject size='2000000000'/>",
                                       "<RegularGridTopology n='1000 1000 1000'/><MechanicalObject/>",
                                       "<MechanicalObject/><FixedProjectiveConstraint indices='0-2000000000'/>",
                                       "<GrainFill box='0 0 0 1 1 1' diameter='1e-5' shape='sphere'/>",
                                       ("<MechanicalObject template='Rigid3d'/><DistanceFieldCollisionModel "
                                        "function='x' box='0 0 0 1 1 1' spacing='1e-7'/>")};
    abut_context *context = NULL;
    abut_scene *scene = NULL;
    expect(abut_context_create(&(abut_settings){.threads = 1, .may_allocate = may_allocate_little}, &context) ==
           ABUT_OK);
    const abut_status status = abut_scene_parse(context, "s.scn", text("<Node>%s</Node>", vast[_i]), NULL, &scene);
    abut_context_free(context);
    expect(status == ABUT_ERR_INPUT);
}
END_TEST

TEST(a_plugin_is_not_loaded_by_its_path)
{
    expect(!try_load("", "<RequiredPlugin name='" BUILD_FOLDER "/modules/.libs/loops.so'/>"));
    expect_has(messages(), "there is no plugin");
}
END_TEST
