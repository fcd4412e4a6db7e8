/* Nodes, links, includes and names. */
#include "tests/support.h"

#include <sys/stat.h>

static const char *const paths[] = {
    "@/A/dofs.position",       "@../A/dofs.position",    "@A/dofs.position",
    "@./../A/./dofs.position", "@/A/B/../dofs.position", "@shared.position",
    "@[-1].position",          "@later.position",        "@../Twice/MechanicalObject.position",
};

LOOP_TEST(every_form_of_path_leads_to_its_value, ABUT_COUNT(paths))
{
    abut_scene *scene = load(text(
        "<MeshTopology name='shared' position='4 5 6'/>"
        "<Node name='A'><MechanicalObject name='dofs' position='1 2 3' translation='3 3 3'/><Node name='B'/></Node>"
        "<Node name='Twice'><MechanicalObject position='4 5 6'/></Node><Node name='Twice'><MechanicalObject/></Node>"
        "<Node name='C'><MeshTopology position='4 5 6'/><MechanicalObject position='%s' useTopology='0'/>"
        "<MeshTopology name='later' position='4 5 6'/></Node>",
        paths[_i]));
    expect(state_of(scene, "C")->count == 1);
    expect_vector(state_of(scene, "C")->x[0], abut_vec(4, 5, 6), 0);
}
END_TEST

TEST(src_gives_what_is_not_written)
{
    write_file("one.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    abut_scene *scene = load("<Node name='A'><MeshOBJLoader name='l' filename='one.obj' translation='0 0 1'/>"
                             "<MeshTopology src='@l' edges='0 1'/><MechanicalObject src='@l' dx='2'/>"
                             "<TriangleCollisionModel/><LineCollisionModel/></Node>");
    size_t count = 0;
    abut_model *const *models = abut_scene_models(scene, &count);
    expect(models[0]->count == 1 && models[1]->count == 1);
    expect_vector(state_of(scene, "A")->x[1], abut_vec(3, 0, 1), 0); /* the loader's translation acts once */
}
END_TEST

TEST(an_include_overrides_only_what_is_spelt_out)
{
    mkdir("parts", 0700);
    write_file("parts/one.obj", "v 1 0 0\nv 2 0 0\n");
    write_file("parts/body.xml", "<Node name='Body'><MeshOBJLoader name='l' filename='one.obj'/><MechanicalObject "
                                 "name='outer' src='@l' dx='0' dy='0'/>"
                                 "<Node name='Inner'><MechanicalObject dy='0'/></Node></Node>");
    abut_scene *scene = load("<include href='parts\\body.xml' name='Renamed' dx='5' outer__dy='7'/>");
    expect_vector(state_of(scene, "Renamed")->x[0], abut_vec(6, 7, 0), 0);
    expect_vector(state_of(scene, "Inner")->x[0], abut_zero(), 0);
    expect(!try_load("", "<include href='parts/body.xml' dz='9'/>"));
    expect_has(messages(), "scene.scn:2: error: no component in parts/body.xml spells out 'dz'");
}
END_TEST

TEST(groups_dissolve_and_merges_merge)
{
    mkdir("Objects", 0700);
    write_file("Objects/Macro.xml", "<Node name='Group'><MechanicalObject dx='0'/></Node>");
    write_file("patch.xml", "<Node name='_Merge_'><Node name='B'><MechanicalObject name='m' dy='2'/></Node></Node>");
    abut_scene *scene = load("<Node name='A'><Macro dx='3'/></Node><Node name='B'><MechanicalObject name='m' "
                             "dx='1'/></Node><include href='patch.xml'/>");
    expect_vector(state_of(scene, "A")->x[0], abut_vec(3, 0, 0), 0);
    expect_vector(state_of(scene, "B")->x[0], abut_vec(1, 2, 0), 0);
    expect(abut_scene_root(scene)->children.count == 2);
}
END_TEST

TEST(long_spellings_mean_the_same)
{
    abut_scene *scene = load("<!-- a -- b --><Node name='A'><Object type='MechanicalObject'>"
                             "<Attribute type='position'><Data value='1 2 3'/></Attribute></Object></Node>");
    expect_vector(state_of(scene, "A")->x[0], abut_vec(1, 2, 3), 0);
    ck_assert_str_eq(messages(), "");
}
END_TEST

TEST(old_names_load_with_their_old_defaults)
{
    abut_scene *scene =
        load_with(DOWN, "<DefaultPipeline/><BruteForceDetection/><DefaultContactManager/><CollisionGroup/>"
                        "<Node name='A'><EulerImplicit/><CGSolver threshold='0'/><MechanicalObject "
                        "template='Vec3f'/><UniformMass mass='1'/><TSphereModel/></Node>");
    run(scene, 1);
    expect_near(state_of(scene, "A")->v[0].z, -0.01 * G / (1 + 0.01 * 0.1), 1e-14);
}
END_TEST

TEST(an_inactive_subtree_is_left_out)
{
    size_t count = 0;
    abut_scene_states(
        load("<Node activated='0'><Node><MechanicalObject/><MeshOBJLoader filename='absent.obj'/></Node></Node>"),
        &count);
    expect(count == 0);
}
END_TEST

TEST(index_ranges_expand)
{
    abut_scene *scene = load("<Node name='A'><EulerExplicitSolver/><MechanicalObject size='12'/><UniformMass "
                             "vertexMass='1' indices='0-2 10-4-3'/></Node>");
    const double wanted[12] = {1, 1, 1, 0, 1, 0, 0, 1, 0, 0, 1, 0};
    for (size_t i = 0; i < ABUT_COUNT(wanted); i++)
        expect(state_of(scene, "A")->mass[i] == wanted[i]);
}
END_TEST

TEST(overrides_replace_attributes_by_any_of_their_names)
{
    const char *const changes[] = {"/A/MechanicalObject.position=7 8 9", "/A/s.contactDistance=0.25", "/.dt=0.5", NULL};
    abut_scene *scene = NULL;
    expect(abut_scene_parse(
               context_with(1), "s.scn",
               "<Node><Node name='A'><MechanicalObject/><SphereCollisionModel name='s' proximity='1'/></Node></Node>",
               &(abut_load_options){changes}, &scene) == ABUT_OK);
    size_t count = 0;
    expect_vector(state_of(scene, "A")->x[0], abut_vec(7, 8, 9), 0);
    expect(abut_scene_models(scene, &count)[0]->skin == 0.25 && abut_scene_dt(scene) == 0.5);
    abut_scene_free(scene);
}
END_TEST

TEST(display_passes_quietly)
{
    load("<RequiredPlugin name='Sofa.GL.Component'/><RequiredPlugin pluginName='MultiThreading "
         "SofaPython3'/><VisualStyle displayFlags='x'/>"
         "<MechanicalObject template='Rigid' showObject='1' drawMode='2' printLog='1'/>"
         "<Node><OglModel name='v' src='@nothing' texturename='absent.png'/><RigidMapping input='@..' "
         "output='@v'/></Node>"
         "<Node><VisualModel/><IdentityMapping/></Node>");
    ck_assert_str_eq(messages(), "");
}
END_TEST

static const char *const set_paths[] = {"/A/Sphere2", "/A/SphereCollisionModel2", "A/TSphereModel2", "/A/second"};

LOOP_TEST(an_override_finds_a_component_by_its_type_however_that_is_spelt, ABUT_COUNT(set_paths))
{
    abut_scene *scene = NULL;
    const char *const overrides[] = {text("%s.radius=3", set_paths[_i]), "/A/Sphere.radius=2", NULL};
    expect(abut_scene_parse(context_with(1), "s.scn",
                            "<Node><Node name='A'><MechanicalObject/><Sphere/><Sphere name='second'/></Node></Node>",
                            &(abut_load_options){overrides}, &scene) == ABUT_OK);
    abut_model *const *models = abut_scene_models(scene, &(size_t){0});
    expect(models[0]->radius[0] == 2 && models[1]->radius[0] == 3);
    abut_scene_free(scene);
}
END_TEST

#define BAR "<RegularGridTopology name='grid' n='4 2 2' max='3 1 1'/><MechanicalObject name='state'/>"
#define REGION "<BoxROI name='roi' box='-1 -1 -1 2.5 2 2' position='@state.position'/>"
#define PART "<HexahedronSetTopologyContainer name='made' hexahedra='@roi.hexahedraInROI'/>"
#define SPLIT "<Hexa2TetraTopologicalMapping input='@/grid' output='@/A/made'/>"

/* In each, the node A has a topology `made`, which must get so many cells. */
static const struct {
    const char *inside, *after;
    size_t cells;
} makers[] = {
    {REGION PART, "", 2},
    {PART REGION, "", 2},
    {"<TetrahedronSetTopologyContainer name='made'/>" SPLIT, "", 18},
    {SPLIT "<TetrahedronSetTopologyContainer name='made'/>", "", 18},
    {"<TetrahedronSetTopologyContainer name='made' tetrahedra='@/B/whole.tetrahedra'/>",
     "<Node name='B'><TetrahedronSetTopologyContainer name='whole'/></Node><Node><Hexa2TetraTopologicalMapping "
     "input='@/grid' output='@/B/whole'/></Node>",
     18},
    {"<BoxROI name='roi' box='-1 -1 -1 2.5 2 2' position='@/B/copy.position'/>" PART,
     "<Node name='B'><MechanicalObject name='copy'/><IdentityMapping/></Node>", 2},
};

LOOP_TEST(a_value_is_made_before_it_is_read, ABUT_COUNT(makers))
{
    const abut_scene *scene = load(text(BAR "<Node name='A'>%s</Node>%s", makers[_i].inside, makers[_i].after));
    const abut_topology *made = abut_find(abut_scene_root(scene)->children.at[0], ABUT_TOPOLOGY_ID, ABUT_HERE)->self;
    expect(abut_topology_count(made, ABUT_HEXAHEDRON) + abut_topology_count(made, ABUT_TETRAHEDRON) ==
           makers[_i].cells);
}
END_TEST
