/* URDFModel beside closed forms, its faults, and the elements that it makes under edits. */
#include "tests/core/hosts.h"

#include <sys/stat.h>

#define INERTIAL(x, kg, i) \
    "<inertial><origin xyz='" x " 0 0'/><mass value='" kg "'/><inertia ixx='" i "' iyy='" i "' izz='" i "'/></" \
    "inertial>"
#define LINK(name, inside) "<link name='" name "'>" inside "</link>"
#define JOINT(name, type, parent, child, inside) \
    "<joint name='" name "' type='" type "'><parent link='" parent "'/><child link='" child "'/>" inside "</joint>"
#define SHAPE(origin, shape) "<collision><origin " origin "/><geometry><" shape "/></geometry></collision>"
#define ABOUT_Y "<axis xyz='0 1 0'/>"
#define BASE LINK("base", "")
#define ROD LINK("rod", INERTIAL("0.5", "2", "0.1"))
#define PENDULUM(inside) BASE ROD JOINT("hinge", "revolute", "base", "rod", ABOUT_Y inside)
#define PLAIN_SCENE \
    "<Node " DOWN "><include href='pipelines/rigid.xml'/><Node name='R'><URDFModel filename='r.urdf'/></Node></Node>"

static abut_scene *try_file(const char *file, const char *attributes, const char *beside)
{
    return try_load(DOWN, text("<include href='pipelines/rigid.xml'/><Node name='R'><URDFModel name='model' "
                               "filename='%s' %s/></Node>%s",
                               file, attributes, beside));
}

/* `inside` starts on line 2. */
static abut_scene *try_robot(const char *inside, const char *attributes, const char *beside)
{
    write_file("r.urdf", text("<robot name='r'>\n%s</robot>", inside));
    return try_file("r.urdf", attributes, beside);
}

static abut_scene *robot(const char *inside, const char *attributes, const char *beside)
{
    abut_scene *scene = try_robot(inside, attributes, beside);
    ck_assert_msg(scene, "%s", messages());
    return scene;
}

static double angle_of(abut_scene *scene, const char *path)
{
    return abut_quat_to_rotvec(motion_at(scene, path).q).y;
}

TEST(links_start_where_their_joints_put_them)
{
    abut_scene *scene =
        robot(LINK("tip", "") JOINT("weld", "fixed", "cart", "tip", "<origin xyz='0 0 1'/>")
                  PENDULUM("<origin xyz='1 0 0'/>") LINK("cart", INERTIAL("0", "1", "1"))
                      JOINT("rail", "prismatic", "rod", "cart", "<origin rpy='0 0 1.5707963267948966'/>"),
              "positions='1.5707963267948966 0.25' translation='0 0 3' rotation='0 0 90'", "");
    expect_vector(motion_at(scene, "/R/rod").x, abut_vec(0, 1, 3), 1e-12);
    expect_vector(motion_at(scene, "/R/cart").x, abut_vec(-0.25, 1, 3), 1e-12);
    expect_vector(((abut_state *)abut_scene_component(scene, "/R/tip/state")->self)->x[0], abut_vec(-0.25, 2, 3),
                  1e-12);
}
END_TEST

/* The weight's inertia is turned so that its 0.3 lies about the hinge. */
TEST(welded_links_swing_as_one_body)
{
    abut_scene *scene =
        robot(PENDULUM("") LINK("weight", "<inertial><origin rpy='0 0 1.5707963267948966'/><mass value='3'/><inertia "
                                          "ixx='0.3' iyy='0.2' izz='0.2'/></inertial>")
                  JOINT("weld", "fixed", "rod", "weight", "<origin xyz='1 0 0'/>"),
              "", "");
    run(scene, 5);
    expect_near(motion_at(scene, "/R/rod").spin.y, 0.05 * G * (2 * 0.5 + 3) / (0.1 + 2 * 0.25 + 0.3 + 3), 1e-3);
}
END_TEST

TEST(a_massless_link_between_two_hinges_moves)
{
    abut_scene *scene = robot(BASE ROD LINK("cross", "") JOINT("a", "continuous", "base", "cross", ABOUT_Y)
                                  JOINT("b", "continuous", "cross", "rod", "<axis xyz='0 0 1'/>"),
                              "", "");
    run(scene, 5);
    expect_near(motion_at(scene, "/R/rod").spin.y, 0.05 * G / 0.6, 2e-3);
}
END_TEST

TEST(limits_damping_and_friction_act)
{
    abut_scene *scene = robot(PENDULUM("<limit lower='0.1' upper='0.4' effort='100'/>"), "", "");
    expect_near(angle_of(scene, "/R/rod"), 0.1, 1e-12);
    run(scene, 100);
    expect_near(angle_of(scene, "/R/rod"), 0.4, 2e-3);
    run(scene = robot(PENDULUM("<dynamics damping='1000'/>"), "", ""), 20);
    expect_near(motion_at(scene, "/R/rod").spin.y, G / 1000, 1e-4);
    run(scene = robot(PENDULUM("<dynamics friction='10'/>"), "", ""), 20);
    expect_near(angle_of(scene, "/R/rod"), 0, 1e-3);
}
END_TEST

TEST(a_mimic_follows_its_leader)
{
    abut_scene *scene = robot(
        PENDULUM("") LINK("twin", INERTIAL("0", "1", "0.1"))
            JOINT("gear", "continuous", "base", "twin", ABOUT_Y "<mimic joint='hinge' multiplier='-2' offset='0.1'/>"),
        "positions='0.2'", "");
    expect_near(angle_of(scene, "/R/twin"), -0.3, 1e-12);
    run(scene, 20);
    expect(angle_of(scene, "/R/rod") > 0.3);
    expect_near(angle_of(scene, "/R/twin"), 0.1 - 2 * angle_of(scene, "/R/rod"), 1e-3);
}
END_TEST

TEST(a_planar_joint_keeps_to_its_plane)
{
    abut_scene *scene = robot(BASE LINK("puck", INERTIAL("0", "1", "0.1"))
                                  JOINT("table", "planar", "base", "puck", "<axis xyz='1 0 1'/>"),
                              "", "");
    run(scene, 20);
    expect_vector(motion_at(scene, "/R/puck").v, abut_vec(0.1 * G, 0, -0.1 * G), 5e-3);
}
END_TEST

static const char *const tetrahedron = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

static const char *const collada =
    "<COLLADA xmlns='http://www.collada.org/2005/11/COLLADASchema' version='1.4.1'>"
    "<asset><unit meter='0.01'/><up_axis>Z_UP</up_axis></asset><library_geometries><geometry id='g'><mesh>"
    "<source id='s'><float_array id='f' count='12'>0 0 0 50 0 0 0 70 0 0 0 100</float_array><technique_common>"
    "<accessor source='#f' count='4' stride='3'><param name='X' type='float'/><param name='Y' type='float'/>"
    "<param name='Z' type='float'/></accessor></technique_common></source>"
    "<vertices id='v'><input semantic='POSITION' source='#s'/></vertices><triangles count='4'>"
    "<input semantic='VERTEX' source='#v' offset='0'/><p>0 2 1 0 1 3 0 3 2 1 2 3</p></triangles></mesh></geometry>"
    "</library_geometries><library_visual_scenes><visual_scene id='w'><node><translate>0 0 10</translate>"
    "<instance_geometry url='#g'/></node></visual_scene></library_visual_scenes>"
    "<scene><instance_visual_scene url='#w'/></scene></COLLADA>";

static const struct {
    const char *shape, *needs;
    double depth; /* of its lowest point below the link's frame */
} shapes[] = {
    {SHAPE("xyz='0 0 -0.1' rpy='1.5707963267948966 0 0'", "box size='1 0.4 2'"), NULL, 0.3},
    {SHAPE("xyz='0 0 0.1'", "sphere radius='0.3'"), NULL, 0.2},
    {SHAPE("", "cylinder radius='0.5' length='0.4'"), NULL, 0.2},
    {SHAPE("", "capsule radius='0.1' length='0.4'"), NULL, 0.3},
    {SHAPE("", "mesh filename='package://kit/meshes/t.obj' scale='2 3 -0.25'"), "ConvexCollisionModel", 0.25},
    {SHAPE("", "mesh filename='package://renamed/meshes/t.obj' scale='1 1 -0.5'"), "ConvexCollisionModel", 0.5},
    {SHAPE("", "mesh filename='file://../meshes/t.obj' scale='1 1 -0.5'"), "ConvexCollisionModel", 0.5},
    {SHAPE("", "mesh filename='../meshes/t.dae' scale='1 1 -0.5'"), "MeshAssimpLoader", 0.55},
};

LOOP_TEST(shapes_have_their_size_and_place, ABUT_COUNT(shapes))
{
    if (shapes[_i].needs && (!abut_type_find(context_with(1), shapes[_i].needs) ||
                             !abut_type_find(context_with(1), "ConvexCollisionModel")))
        skip("this build has no Qhull or no Assimp");
    expect(mkdir("kit", 0777) == 0 && mkdir("kit/urdf", 0777) == 0 && mkdir("kit/meshes", 0777) == 0);
    write_file("kit/meshes/t.obj", tetrahedron);
    write_file("kit/meshes/t.dae", collada);
    write_file("kit/urdf/r.urdf",
               text("<robot>" LINK("body", INERTIAL("0.05", "1", "0.1") "%s") "</robot>", shapes[_i].shape));
    abut_scene *scene = try_file("kit/urdf/r.urdf", "fixedBase='0' translation='0 0 0.1'", GROUND);
    ck_assert_msg(scene, "%s", messages());
    size_t count = 0;
    double gap = HUGE_VAL;
    for (const abut_contact *contact = detect(scene, &count); count-- > 0; contact++)
        gap = abut_min(gap, contact->gap);
    expect_near(gap, 0.1 - shapes[_i].depth, 1e-6);
}
END_TEST

#define BALL(x) INERTIAL("0", "1", "0.01") SHAPE("xyz='" x " 0 0'", "sphere radius='0.1'")
#define DROP(name, z) JOINT(name "_rail", "prismatic", "base", name, "<origin xyz='0 0 " z "'/><axis xyz='0 0 1'/>")

/* Two balls on rails start in each other, and fall towards a third that a limit holds. */
LOOP_TEST(links_that_start_in_each_other_stay_so, 2)
{
    abut_scene *scene =
        robot(BASE LINK("a", BALL("0")) LINK("b", BALL("0")) LINK("c", BALL("0")) DROP("a", "0.5") DROP("b", "0.55")
                  JOINT("stop", "prismatic", "base", "c", "<axis xyz='0 0 1'/><limit lower='0' upper='1'/>"),
              text("selfCollision='%d'", _i), "");
    expect(*messages() == 0);
    run(scene, 20);
    expect_near(motion_at(scene, "/R/b").x.z - motion_at(scene, "/R/a").x.z, 0.05, 1e-4);
    run(scene, 30);
    expect_near(motion_at(scene, "/R/a").x.z, _i ? 0.2 : 0.5 - G / 8, 0.02);
}
END_TEST

static const struct {
    const char *inside, *attributes, *message;
} faults[] = {
    {BASE "\n<link name='a'>\n</lnk>", "", "r.urdf:4: error: this is not well-formed"},
    {BASE "\n" BASE, "", "r.urdf:3: error: the link of line 2 is named 'base' too"},
    {BASE "\n" ROD, "", "r.urdf:3: error: no joint leads to 'base' or to 'rod'"},
    {BASE "\n" JOINT("j", "fixed", "base", "arm", ""), "", "r.urdf:3: error: there is no link named 'arm'"},
    {BASE "\n" JOINT("j", "fixed", "base", "base", ""), "", "r.urdf:3: error: 'j' joins the link 'base' to itself"},
    {BASE ROD "\n" JOINT("j", "hinge", "base", "rod", ""), "", "r.urdf:3: error: 'hinge' is no type of joint"},
    {PENDULUM("") JOINT("back", "fixed", "rod", "base", ""), "", "is its own ancestor"},
    {PENDULUM("\n<limit lower='1' upper='0'/>"), "", "r.urdf:3: error: the lower limit of 'hinge' is above"},
    {PENDULUM("\n<origin xyz='${x} 0 0'/>"), "", "run xacro"},
    {PENDULUM("<mimic joint='hinge'/>"), "", "ends up mimicking itself"},
    {BASE ROD JOINT("j", "revolute", "base", "rod", "\n<axis xyz='0 0 0'/>"), "",
     "r.urdf:3: error: the axis of 'j' is zero"},
    {"\n" LINK("a", INERTIAL("0", "1", "-1")), "fixedBase='0'", "r.urdf:3: error: the inertia of 'a'"},
    {LINK("a", "\n" SHAPE("", "mesh filename='package://kit/no.stl'")), "", "r.urdf:3: error: "},
    {PENDULUM(""), "positions='1 2'", "has 2 numbers, and the robot 1 coordinates"},
    {PENDULUM("<limit lower='0' upper='1'/>"), "positions='2'", "'hinge' cannot start at 2"},
    {PENDULUM(""), "positions='@other.position'", "cannot be a link"},
};

LOOP_TEST(a_fault_has_its_file_and_line, ABUT_COUNT(faults))
{
    expect(!try_robot(faults[_i].inside, faults[_i].attributes, ""));
    expect_has(messages(), faults[_i].message);
}
END_TEST

TEST(a_host_drives_a_joint_by_name_and_edits_keep_the_robot)
{
    abut_scene *scene = robot(PENDULUM("<dynamics damping='100'/>"), "stiffness='1e4'", "");
    expect(edit(scene, ABUT_SET, "/R/hinge.target", "-1") == ABUT_OK);
    run(scene, 50);
    expect_near(angle_of(scene, "/R/rod"), -1, 2e-3);
    expect(edit(scene, ABUT_SET, "/.gravity", "0 0 0") == ABUT_OK);
    expect_near(angle_of(scene, "/R/rod"), -1, 2e-3);
    expect(abut_scene_reset(scene) == ABUT_OK);
    expect_near(angle_of(scene, "/R/rod"), 0, 1e-12);
    run(scene, 50);
    expect_near(angle_of(scene, "/R/rod"), -1, 1e-4);
}
END_TEST

TEST(editing_the_model_makes_its_elements_anew)
{
    abut_scene *scene = robot(PENDULUM(""), "", "");
    run(scene, 5);
    expect(edit(scene, ABUT_SET, "/R/model.positions", "1 2") != ABUT_OK);
    expect(angle_of(scene, "/R/rod") > 0);
    expect(edit(scene, ABUT_SET, "/R/model.positions", "-0.5") == ABUT_OK);
    expect_near(angle_of(scene, "/R/rod"), -0.5, 1e-12);
    expect(edit(scene, ABUT_ADD, "/", "<Node name='S'><URDFModel filename='r.urdf' positions='0.7'/></Node>") ==
           ABUT_OK);
    expect_near(angle_of(scene, "/S/rod"), 0.7, 1e-12);
    run(scene, 5);
    expect(abut_scene_component(scene, "/R/model")->node->children.count == 2);
    expect(edit(scene, ABUT_REMOVE, "/R/model", NULL) == ABUT_OK);
    run(scene, 5);
    expect(abut_scene_root(scene)->children.at[0]->children.count == 0);
}
END_TEST

TEST(overrides_reach_the_model_and_what_it_makes)
{
    write_file("r.urdf", "<robot>" PENDULUM("") "</robot>");
    const char *overrides[] = {"/R/hinge.friction=100", "/R/URDFModel.positions=0.3", NULL};
    abut_scene *scene = NULL;
    expect(abut_scene_parse(context_with(1), "s.scn", PLAIN_SCENE, &(abut_load_options){.overrides = overrides},
                            &scene) == ABUT_OK);
    run(scene, 20);
    expect_near(angle_of(scene, "/R/rod"), 0.3, 1e-3);
    abut_scene_free(scene);
}
END_TEST

static abut_scene *resumable(const abut_context *context, const char *inside)
{
    abut_scene *scene = NULL;
    write_file("r.urdf", text("<robot>%s</robot>", inside));
    expect(abut_scene_parse(context, "s.scn", PLAIN_SCENE, NULL, &scene) == ABUT_OK);
    return scene;
}

TEST(a_checkpoint_resumes_only_the_same_robot)
{
    abut_context *context = NULL;
    if (abut_context_create(&(abut_settings){.threads = 1, .checkpoints = true}, &context) != ABUT_OK)
        skip("this build has no HDF5");
    abut_scene *first = resumable(context, PENDULUM("")), *second = resumable(context, PENDULUM("")),
               *other = resumable(context, PENDULUM("<origin xyz='1 0 0'/>"));
    run(first, 10);
    expect(abut_scene_save(first, "c.h5", NULL) == ABUT_OK && abut_scene_resume(second, "c.h5", NULL) == ABUT_OK);
    run(first, 10);
    run(second, 10);
    expect_near(angle_of(second, "/R/rod"), angle_of(first, "/R/rod"), 0);
    expect(abut_scene_resume(other, "c.h5", NULL) != ABUT_OK);
    abut_scene_free(first);
    abut_scene_free(second);
    abut_scene_free(other);
    abut_context_free(context);
}
END_TEST

TEST(the_stock_arm_lifts_its_box)
{
    abut_scene *scene = NULL;
    expect(abut_scene_load(context_with(1), SOURCE_FOLDER "/scenes/arm.scn", NULL, &scene) == ABUT_OK);
    run(scene, 200);
    const abut_motion hand = motion_at(scene, "/Arm/hand"), box = motion_at(scene, "/Box");
    expect(box.x.z > 0.3);
    expect_vector(abut_unrotate(hand.q, abut_sub(box.x, hand.x)), abut_vec(0, 0, -0.29), 0.03);
    abut_scene_free(scene);
}
END_TEST
