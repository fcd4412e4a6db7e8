/* Scenes of 2015: how they are told, and what is read differently in them. */
#include "tests/support.h"

#define BODY "<MechanicalObject/><UniformMass totalMass='1'/>"

static const char *translations(const abut_scene *scene)
{
    size_t count = 0;
    const abut_translation *all = abut_scene_translations(scene, &count);
    const char *list = "";
    for (size_t i = 0; i < count; i++)
        list = text("%s%zu: %s is %s, %zu times\n", list, all[i].line, all[i].written, all[i].meaning, all[i].count);
    return list;
}

static const struct {
    const char *inside, *translation; /* NULL if there is none */
    bool of_2015;
} scenes[] = {
    {BODY "\n<Sphere/>\n<Sphere/>", "3: Sphere is SphereCollisionModel, 2 times"},
    {"<MechanicalObject/><UniformMass totalmass='2'/>", "UniformMass.totalmass is totalMass"},
    {"<OglModel template='ExtVec3f'/>", "template ExtVec3f is Vec3d"},
    {"<CollisionResponse response='default'/>", "default is PenalityContactForceField"},
    {"<DefaultContactManager/>", "with no response is PenalityContactForceField"},
    {"<CollisionResponse response='FrictionContact?mu=0.1'/>", "FrictionContact is FrictionContactConstraint"},
    {"<DefaultCollisionGroupManager/>", "which SOFA has dropped"},
    {"<Mesh/><MechanicalObject/><UniformMass/><Point/>", "UniformMass with no vertexMass is 1"},
    {"<DefaultPipeline/><DefaultContactManager/><EulerImplicit/><CGSolver/><Mesh/>" BODY, "EulerImplicit is"},
    {"<Mesh/><MechanicalObject/><UniformMass totalmass='2'/>", "Mesh is MeshTopology", true},
    {"<MechanicalObject/><UniformMass mass='2'/><Sphere/>", "UniformMass.mass is vertexMass", true},
    {BODY "<FixedConstraint/><SphereCollisionModel/>", NULL},
    {"<MechanicalObject template='Rigid'/><VisualModel/>", NULL},
    {"<MechanicalObject template='Vec3f'/><CollisionResponse response='PenalityContactForceField'/>", NULL},
};

LOOP_TEST(a_scene_is_of_2015_only_by_several_old_names_of_which_one_had_gone_by_2019, ABUT_COUNT(scenes))
{
    const abut_scene *scene = load(scenes[_i].inside);
    expect(abut_is_old_dialect(scene) == scenes[_i].of_2015);
    expect((strstr(messages(), "date this scene to 2015") != NULL) == scenes[_i].of_2015);
    if (scenes[_i].translation)
        expect_has(translations(scene), scenes[_i].translation);
    else
        ck_assert_str_eq(translations(scene), "");
}
END_TEST

static const struct {
    const char *integrator, *mass;
    abut_dialect dialect;
    double rayleigh_mass;
} choices[] = {
    {"EulerImplicitSolver", "totalMass", ABUT_DIALECT_BY_NAMES, 0},
    {"EulerImplicitSolver", "totalMass", ABUT_DIALECT_2015, 0.1},
    {"EulerImplicit", "totalMass", ABUT_DIALECT_BY_NAMES, 0},
    {"EulerImplicitSolver", "totalmass", ABUT_DIALECT_BY_NAMES, 0},
    {"EulerImplicit", "totalmass", ABUT_DIALECT_BY_NAMES, 0.1},
    {"EulerImplicit", "totalmass", ABUT_DIALECT_2025, 0},
    {"EulerImplicit rayleighMass='2'", "totalmass", ABUT_DIALECT_BY_NAMES, 2},
};

LOOP_TEST(the_dialect_gives_the_defaults_and_can_be_chosen, ABUT_COUNT(choices))
{
    abut_scene *scene = NULL;
    const char *xml =
        text("<Node name='root' " DOWN "><%s/><CGLinearSolver/><MechanicalObject/><UniformMass %s='1'/></Node>",
             choices[_i].integrator, choices[_i].mass);
    const abut_load_options options = {.dialect = choices[_i].dialect};
    expect(abut_scene_parse(context_with(1), "scene.scn", xml, &options, &scene) == ABUT_OK);
    run(scene, 1);
    expect_near(state_of(scene, "root")->v[0].z, -G * 0.01 / (1 + 0.01 * choices[_i].rayleigh_mass), 1e-14);
    abut_scene_free(scene);
}
END_TEST

TEST(old_points_weigh_one_kilogram_each_unless_told_otherwise)
{
    const char *pair = "<EulerSolver/><Mesh/><MechanicalObject position='0 0 0 1 0 0'/>";
    expect(state_of(load(text("%s<UniformMass/>", pair)), "root")->mass[1] == 1);
    expect(state_of(load(text("%s<UniformMass totalmass='6'/>", pair)), "root")->mass[1] == 3);
    expect(!strstr(messages(), "warning"));
}
END_TEST

TEST(an_old_name_in_an_included_file_counts)
{
    write_file("part.xml", "<Node>\n\n<Mesh/></Node>");
    const abut_scene *scene = load("<include href='part.xml'/>");
    size_t count = 0;
    const abut_translation *first = abut_scene_translations(scene, &count);
    expect(count == 1 && first->line == 3);
    expect_has(first->file, "part.xml");
}
END_TEST

/* In 2015 a mapped mesh was given the same translation as its grid; today it stays at the grid's own place. */
LOOP_TEST(an_old_grid_moves_with_its_state, 4)
{
    const bool old = _i < 2;
    const char *grid = text("<RegularGrid%s min='-1 -1 -1' max='1 1 1'/>", old ? "" : "Topology");
    const char *state = "<MechanicalObject dy='20' rz='90'/>";
    const abut_scene *scene =
        load(text("%s%s<Node name='Skin'><MechanicalObject position='0.5 0 0' dy='%d'/><BarycentricMapping/></Node>",
                  _i % 2 ? grid : state, _i % 2 ? state : grid, old ? 20 : 0));
    expect_vector(state_of(scene, "Skin")->x[0], abut_vec(0, 20.5, 0), 1e-13);
}
END_TEST
