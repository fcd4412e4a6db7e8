/* Projective constraints and boxes of interest, against closed forms. */
#include "tests/support.h"

#define FREE_MOTION "<FreeMotionAnimationLoop/>"
#define FRAME "template='Rigid3d' "

/* Unit masses under a gravity of (1, 2, 3). */
static abut_scene *falling(const char *before, const char *state, const char *constraint)
{
    return load_with("gravity='1 2 3'",
                     text("%s<Node name='A'>" IMPLICIT "<MechanicalObject %s/><UniformMass vertexMass='1%s'/>%s</Node>",
                          before, state, strstr(state, "Rigid") ? " 1 1 0 0 0 1 0 0 0 1" : "", constraint));
}

/* The velocities of two points after 0.1 s, from (1, 1, 1). A free point ends at (1.1, 1.2, 1.3). */
static const struct {
    const char *constraint;
    abut_vec3 first, second;
} held[] = {
    {"<FixedProjectiveConstraint/>", {0, 0, 0}, {1.1, 1.2, 1.3}},
    {"<FixedProjectiveConstraint indices='1' activate_projectVelocity='1'/>", {1.1, 1.2, 1.3}, {0, 0, 0}},
    {"<FixedProjectiveConstraint fixAll='1' activate_projectVelocity='0'/>", {1, 1, 1}, {1, 1, 1}},
    {"<FixedProjectiveConstraint activate_projectVelocity='1' endTime='0.055'/>", {0.04, 0.08, 0.12}, {1.1, 1.2, 1.3}},
    {"<PartialFixedProjectiveConstraint fixedDirections='1 0 1'/>", {0, 1.2, 0}, {1.1, 1.2, 1.3}},
    {"<PartialFixedProjectiveConstraint fixedDirections='0 1 0' fixAll='1' projectVelocity='1'/>",
     {1.1, 0, 1.3},
     {1.1, 0, 1.3}},
    {"<PartialFixedProjectiveConstraint projectVelocity='0'/>", {1, 1, 1}, {1.1, 1.2, 1.3}},
    {"<FixedPlaneProjectiveConstraint direction='1 1 0' indices='0'/>", {-0.05, 0.05, 1.3}, {1.1, 1.2, 1.3}},
    {"<FixedPlaneProjectiveConstraint direction='1 0 0' dmin='0' dmax='3'/>", {1.1, 1.2, 1.3}, {0, 1.2, 1.3}},
    {"<BoxConstraint box='3 1 1 1 -1 -1'/>", {1.1, 1.2, 1.3}, {0, 0, 0}},
    {"<BoxConstraint/>", {0, 0, 0}, {1.1, 1.2, 1.3}},
    {"<BoxROI name='r' box='1 0 0 2 0 0'/><FixedProjectiveConstraint indices='@r.indicesOut'/>",
     {0, 0, 0},
     {1.1, 1.2, 1.3}},
};

LOOP_TEST(each_constraint_holds_its_points_and_directions, ABUT_COUNT(held))
{
    abut_scene *scene = falling("", "position='0 0 0 2 0 0' velocity='1 1 1 1 1 1'", held[_i].constraint);
    run(scene, 10);
    expect_vector(state_of(scene, "A")->v[0], held[_i].first, 1e-13);
    expect_vector(state_of(scene, "A")->v[1], held[_i].second, 1e-13);
}
END_TEST

/* The same for a frame's velocity and spin. */
static const struct {
    const char *constraint;
    abut_vec3 linear, angular;
} held_frames[] = {
    {"<FixedProjectiveConstraint activate_projectVelocity='1'/>", {0, 0, 0}, {0, 0, 0}},
    {"<PartialFixedProjectiveConstraint fixedDirections='1 0 0 0 1 1' projectVelocity='1'/>", {0, 1.2, 1.3}, {1, 0, 0}},
    {"<FixedPlaneProjectiveConstraint direction='0 0 1 0 0 0 1' indices='0'/>", {1.1, 1.2, 0}, {1, 1, 1}},
};

LOOP_TEST(each_constraint_holds_a_frame, ABUT_COUNT(held_frames))
{
    abut_scene *scene = falling("", FRAME "velocity='1 1 1 1 1 1'", held_frames[_i].constraint);
    run(scene, 10);
    expect_vector(state_of(scene, "A")->v[0], held_frames[_i].linear, 1e-13);
    expect_vector(state_of(scene, "A")->v[1], held_frames[_i].angular, 1e-13);
}
END_TEST

TEST(free_motion_stops_what_is_held_as_in_sofa)
{
    abut_scene *scene =
        falling(FREE_MOTION, "velocity='1 1 1'", "<PartialFixedProjectiveConstraint fixedDirections='1 0 0'/>");
    run(scene, 1);
    expect_vector(state_of(scene, "A")->x[0], abut_vec(0, 0.0102, 0.0103), 1e-15);
}
END_TEST

#define PATH "<LinearMovementProjectiveConstraint keyTimes='0 0.1 0.205' "

/* A step ends on the path at the time when it began. */
LOOP_TEST(a_point_follows_its_path_and_then_falls, 2)
{
    abut_scene *scene =
        falling("", "position='5 0 0'", text(PATH "movements='0 0 0 1 0 0 1 2.1 0' relativeMovements='%d'/>", _i));
    const abut_state *state = state_of(scene, "A");
    run(scene, 6);
    expect_vector(state->x[0], abut_vec(5 * _i + 0.5, 0, 0), 1e-13);
    run(scene, 15);
    expect_vector(state->x[0], abut_vec(5 * _i + 1, 2, 0), 1e-13);
    run(scene, 10);
    expect_vector(state->v[0], abut_vec(0.1, 20.2, 0.3), 1e-12);
}
END_TEST

/* The second path is over half a turn long. */
LOOP_TEST(a_frame_turns_along_its_path_in_its_own_axes, 2)
{
    const double half = 1.0 + _i;
    abut_scene *scene = falling("", FRAME "position='0 0 0 0.6 0 0 0.8'",
                                text(PATH "movements='0 0 0 0 0 0  0 0 0 0 0 %g  0 0 0 0 0 0'/>", 2 * half));
    run(scene, 6);
    const abut_vec3 turned = abut_rotate((abut_quat){0.6, 0, 0, 0.8}, abut_vec(cos(half), sin(half), 0));
    expect_vector(abut_rotate(state_of(scene, "A")->q[0], abut_vec(1, 0, 0)), turned, 1e-13);
}
END_TEST

TEST(a_path_ends_at_its_end_time_and_spare_movements_earn_a_warning)
{
    abut_scene *scene = falling("", "", PATH "movements='0 0 0 1 0 0 1 0 0 9 9 9' endTime='0.055'/>");
    expect_has(messages(), "after the first 3 have no effect");
    run(scene, 10);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(10.04, 0.08, 0.12), 1e-12);
}
END_TEST

/* Points 0 to 5, with x fastest, make two squares. */
#define SQUARES \
    "<MechanicalObject position='0 0 0 1 0 0 2 0 0 0 1 0 1 1 0 2 1 0'/>" \
    "<MeshTopology edges='0 1 1 2 3 4' triangles='1 2 5 0 1 4' quads='0 1 4 3 1 2 5 4'/>"
#define LEFT "box='0 0 0 1.6 1 0' "

static const struct {
    const char *before, *attributes, *output, *wanted;
} selections[] = {
    {SQUARES, LEFT, "indices", "0 1 3 4 "},
    {SQUARES, LEFT, "indicesOut", "2 5 "},
    {SQUARES, "", "indices", "0 1 3 4 "},
    {SQUARES, "box='0 0 0 0 0 0  3 3 1 2 1 -1'", "indices", "0 5 "},
    {SQUARES, "orientedBox='0 -0.1 0  1.1 1 0  0.9 1.2 0  1'", "indices", "0 4 "},
    {SQUARES, "orientedBox='-0.2 -0.1 0  0.1 -0.1 0  2.3 1.1 0  1'", "indices", "0 5 "},
    {SQUARES, "orientedBox='-1 -1 0.6  3 -1 0.6  3 3 0.6  1' box='2 0 0 2 0 0'", "indices", "2 "},
    {SQUARES, LEFT, "edgeIndices", "0 2 "},
    {SQUARES, LEFT "strict='0'", "edgeIndices", "0 1 2 "},
    {SQUARES, LEFT "computeEdges='0'", "edgeIndices", ""},
    {SQUARES, LEFT, "trianglesInROI", "0 1 4 "},
    {SQUARES, LEFT, "triangleOutIndices", "0 "},
    {SQUARES, LEFT "quad='1 2 5 4 0 1 4 3'", "quadIndices", "1 "},
    {SQUARES "</Node><Node>", LEFT "position='9 9 9 1 1 0'", "indices", "1 "},
    {"<MechanicalObject " FRAME "name='m' position='9 9 9 0 0 0 1 1 1 0 0 0 0 1'/>", LEFT "position='@m.position'",
     "indices", "1 "},
    {"<MechanicalObject position='9 9 9 1 1 0' rest_position='1 1 0 9 9 9'/>", LEFT, "indices", "0 "},
};

static const char *listed(const abut_node *node, const char *output)
{
    const abut_indices *indices = abut_field(node->components.at[node->components.count - 1], output, ABUT_INDICES);
    const char *list = "";
    for (size_t k = 0; k < indices->count; k++)
        list = text("%s%u ", list, indices->at[k]);
    return list;
}

LOOP_TEST(a_box_lists_what_is_in_it, ABUT_COUNT(selections))
{
    const abut_node *root =
        abut_scene_root(load(text("<Node>%s<BoxROI %s/></Node>", selections[_i].before, selections[_i].attributes)));
    ck_assert_str_eq(listed(root->children.at[root->children.count - 1], selections[_i].output), selections[_i].wanted);
}
END_TEST

TEST(a_box_takes_elements_from_its_own_node_alone)
{
    const abut_node *node = abut_scene_root(load(SQUARES "<Node><BoxROI " LEFT "/></Node>"))->children.at[0];
    ck_assert_str_eq(listed(node, "indices"), "0 1 3 4 ");
    ck_assert_str_eq(listed(node, "edgeIndices"), "");
}
END_TEST

TEST(a_fixed_plane_holds_a_planar_point_along_what_it_has_of_the_normal)
{
    abut_scene *scene =
        load_with("gravity='1 -10 0'",
                  "<EulerExplicitSolver/><Node name='A'><MechanicalObject template='Vec2d'/>"
                  "<UniformMass totalMass='1'/><FixedPlaneConstraint direction='0 1 1' indices='0'/></Node>");
    run(scene, 10);
    expect_vector(state_of(scene, "A")->v[0], abut_vec(0.1, 0, 0), 1e-12);
}
END_TEST
