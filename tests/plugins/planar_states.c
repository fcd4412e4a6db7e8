/* Vec2d and Rigid2d states, against closed forms. */
#include "tests/support.h"

#define EXPLICIT "<EulerExplicitSolver/>"
#define FRAME "<MechanicalObject template='Rigid2d' position='1 2 0.5'/>"

static double angle_of(const abut_state *state, size_t index)
{
    return 2 * atan2(state->q[index].z, state->q[index].w);
}

static void expect_planar(const abut_state *state)
{
    for (size_t i = 0; i < state->count; i++) {
        expect(state->x[i].z == 0 && state->v[i].z == 0);
        expect(!state->rigid || (state->q[i].x == 0 && state->q[i].y == 0));
        expect(!state->rigid || (state->v[state->count + i].x == 0 && state->v[state->count + i].y == 0));
    }
}

TEST(planar_templates_have_their_own_layouts)
{
    static const char *const endings[] = {"d", "f", ""};
    for (size_t k = 0; k < ABUT_COUNT(endings); k++) {
        const abut_scene *scene = load(text("<Node name='A'><MechanicalObject template='Vec2%s' position='1 2 3 4 5 6' "
                                            "velocity='0 0 7 8' rotation='0 0 90'/></Node>"
                                            "<Node name='B'><MechanicalObject template='Rigid2%s' position='1 2 3 4 5 "
                                            "-1' velocity='0 0 0 6 7 8'/></Node>",
                                            endings[k], endings[k]));
        const abut_state *a = state_of(scene, "A"), *b = state_of(scene, "B");
        expect(a->count == 3 && b->count == 2);
        expect_vector(a->x[2], abut_vec(-6, 5, 0), 1e-14);
        expect_vector(a->v[1], abut_vec(7, 8, 0), 0);
        expect_near(angle_of(b, 0), 3, 1e-15);
        expect_vector(b->v[3], abut_vec(0, 0, 8), 0);
    }
}
END_TEST

TEST(links_between_points_and_planar_lists_keep_the_points)
{
    const abut_scene *scene =
        load("<MeshTopology name='mesh' position='1 2 0 3 4 0'/>"
             "<Node name='A'><MechanicalObject name='s' template='Vec2d' position='@../mesh.position'/></Node>"
             "<Node name='B'><MeshTopology position='@../A/s.position'/><MechanicalObject/></Node>");
    expect(state_of(scene, "A")->count == 2 && state_of(scene, "B")->count == 2);
    expect_vector(state_of(scene, "B")->x[1], abut_vec(3, 4, 0), 0);
}
END_TEST

TEST(forces_masses_and_constraints_take_planar_forms)
{
    abut_scene *scene =
        load(EXPLICIT "<Node name='A'>" FRAME "<UniformMass vertexMass='2 1 3'/><ConstantForceField forces='2 4 6'/>"
                      "<PartialFixedProjectiveConstraint fixedDirections='0 1 0'/>"
                      "<Node name='M'><MechanicalObject template='Vec2d'/><RigidMapping initialPoints='1 "
                      "0'/><ConstantForceField forces='0 1'/></Node></Node>"
                      "<Node name='B'>" FRAME "<UniformMass totalMass='1'/><LinearMovementProjectiveConstraint "
                      "keyTimes='0 1' movements='0 0 0 1 2 30'/></Node>");
    expect_vector(state_of(scene, "M")->x[0], abut_vec(1 + cos(0.5), 2 + sin(0.5), 0), 1e-15);
    run(scene, 1);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(0.01, 0, 0), 1e-15);
    expect_near(state_of(scene, "A")->v[1].z, 0.01 * (6 + cos(0.5)) / 6, 1e-15);
    run(scene, 2);
    expect_vector(state_of(scene, "B")->v[0], abut_vec(1, 2, 0), 1e-15);
    expect_near(state_of(scene, "B")->v[1].z, 30, 1e-13);
}
END_TEST

static const char *const solvers[] = {EXPLICIT, IMPLICIT, "<RungeKutta4Solver/>",
                                      "<include href='pipelines/rigid.xml'/>",
                                      "<FreeMotionAnimationLoop/><LCPConstraintSolver/>" IMPLICIT};

/* Only the part of a force that lies in the plane acts, and only the torque about z. */
LOOP_TEST(nothing_pushes_a_body_out_of_the_plane, ABUT_COUNT(solvers))
{
    abut_scene *scene = load_with("gravity='0 -2 -5'",
                                  text("%s<Node name='A'>" FRAME
                                       "<UniformMass totalMass='1'/><Node name='M'><MechanicalObject position='0 0 1'/>"
                                       "<RigidMapping/><ConstantForceField forces='3 0 7'/></Node></Node>",
                                       solvers[_i]));
    expect_has(messages(), "gravity along z has no effect");
    run(scene, 10);
    expect_planar(state_of(scene, "A"));
    expect_vector(state_of(scene, "A")->v[0], abut_vec(0.3, -0.2, 0), 1e-9);
    expect_near(angle_of(state_of(scene, "A"), 0), 0.5, 1e-9);
}
END_TEST

TEST(a_planar_state_is_written_and_read_in_its_layout)
{
    write_file("in.txt", "T= 0\n X= 3 4 0.25 5 6 -1\n V= 0 0 0 1 2 3\n");
    abut_scene *scene = load("<Node name='A'><MechanicalObject template='Rigid2d'/><ReadState filename='in.txt'/>"
                             "<WriteState filename='out.txt' writeV='1'/></Node>");
    run(scene, 1);
    expect_vector(state_of(scene, "A")->x[1], abut_vec(5, 6, 0), 0);
    expect_near(angle_of(state_of(scene, "A"), 1), -1, 1e-15);
    expect_vector(state_of(scene, "A")->v[3], abut_vec(0, 0, 3), 0);
}
END_TEST

static const char *const faults[][2] = {
    {"<MechanicalObject template='Rigid2d' position='0 0 0 0 0 0 1'/>", "x y angle"},
    {FRAME "<UniformMass vertexMass='1 1 1 0 0 0 1 0 0 0 1'/>", "the mass, the area and the inertia"},
    {FRAME "<UniformMass vertexMass='1 1 0'/>", "above 0"},
    {"<MechanicalObject/><Node><MechanicalObject template='Vec2d'/><IdentityMapping/></Node>",
     "cannot drive the planar"},
    {"<MechanicalObject template='Rigid3d'/><CircleCollisionModel/>", "use a SphereCollisionModel"},
    {"<MechanicalObject template='Vec2d'/><PolygonCollisionModel points='0 0 1 0 0 1'/>", "Rigid2d"},
    {FRAME "<PolygonCollisionModel/>", "has 0 corners"},
    {FRAME "<PolygonCollisionModel points='0 0 1 0 0 1' corners='3 3'/>", "corners adds up to 6, but points has 3"},
    {FRAME "<PolygonCollisionModel points='0 0 1 0 0 1 0 0 1 0' corners='3 2'/>", "outline 1 has 2 corners"},
    {FRAME "<PolygonCollisionModel points='0 0 1 0 0 1' outlines='1'/>", "frame 0 asks for outline 1"},
    {FRAME "<PolygonCollisionModel points='0 0 1 0 0 1' outlines='0 0'/>", "2 entries for 1 frames"},
    {FRAME "<PolygonCollisionModel points='0 0 1 1 3 3'/>", "has no area"},
    {FRAME "<PolygonCollisionModel points='1 1 1 1 1 1 1 1'/>", "has no area"},
    {FRAME "<PolygonCollisionModel points='0 0 1 1 1 0 0 1'/>", "crosses or touches itself"},
    {FRAME "<PolygonCollisionModel points='0 0 2 0 2 2 1 0 0 2'/>", "crosses or touches itself"},
    {FRAME "<PolygonCollisionModel points='0 0 2 0 3 0 2 0 2 2'/>", "crosses or touches itself"},
    {FRAME "<PolygonCollisionModel points='0 10 6 -8 -10 3 10 3 -6 -8'/>", "crosses or touches itself"},
};

LOOP_TEST(planar_faults_are_named, ABUT_COUNT(faults))
{
    expect(!try_load("", faults[_i][0]));
    expect_has(messages(), faults[_i][1]);
}
END_TEST
