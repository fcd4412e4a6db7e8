/* The components that make springs: which points they join, and with what law. */
#include "derivatives.h"

#define BLOCK "<RegularGridTopology n='3 3 3' max='2 2 2'/><MechanicalObject/>"
#define PLATE "<RegularGridTopology n='4 3 1' max='3 2 0'/><MechanicalObject/>"
#define TRIANGLES "<MechanicalObject position='0 0 0 1 0 0 0 1 0 1 1 0'/><MeshTopology triangles='0 1 2 2 1 3'/>"
#define STRETCHED "<MechanicalObject position='0 0 0 3 0 0' rest_position='0 0 0 2 0 0' velocity='0 0 0 1 7 0'/>"

static const struct {
    const char *inside;
    size_t pairs;
} webs[] = {
    {BLOCK "<SpringForceField spring='0 1 50 1 0.5  1 26 20 2 4'/>", 2},
    {BLOCK "<SpringForceField indices1='0 1 2' indices2='5 6 7' lengths='1' enabled='1 0 1'/>", 2},
    {BLOCK "<MeshSpringForceField cubesStiffness='3'/>", 54 + 72 + 32},
    {BLOCK "<MeshSpringForceField quadsStiffness='3'/>", 54 + 72},
    {BLOCK "<MeshSpringForceField linesStiffness='3'/>", 54 + 36},
    {PLATE "<MeshSpringForceField linesStiffness='3' localRange='4 7'/>", 3 + 4 + 3},
    {BLOCK "<RegularGridSpringForceField/>", 54 + 72 + 32},
    {BLOCK "<RegularGridSpringForceField quadsStiffness='0' quadsDamping='0'/>", 54 + 32},
    {TRIANGLES "<TriangleBendingSprings/>", 1},
    {PLATE "<TriangularBendingSprings/>", 13},
    {PLATE "<QuadBendingSprings/>", 6 + 4},
    {PLATE "<QuadBendingSprings localRange='0 3'/>", 2 + 4},
};

LOOP_TEST(springs_join_their_pairs_and_know_their_derivative, ABUT_COUNT(webs))
{
    abut_scene *scene = load_body(webs[_i].inside);
    expect_near((double)state_of(scene, "A")->solver.edges.count, (double)webs[_i].pairs, 0);
    shake(scene, "A", 0.2);
    expect_near(stiffness_error(scene, "A"), 0, 1e-8);
}
END_TEST

TEST(a_spring_damps_only_along_itself)
{
    const abut_vec3 *force = forces_of(load_body(STRETCHED "<SpringForceField spring='0 1 10 4 2'/>"), "A");
    expect_vector(force[0], abut_vec(14, 0, 0), 1e-14);
    expect_vector(force[1], abut_vec(-14, 0, 0), 1e-14);
}
END_TEST

TEST(a_spring_joins_two_states)
{
    const char *const mass = "<UniformMass vertexMass='1'/>";
    abut_scene *scene = load(text(IMPLICIT "<Node name='A'><MechanicalObject name='x' position='0 0 0 1 0 0'/>%s</Node>"
                                           "<Node name='B'><MechanicalObject name='x' position='1 3 4'/>%s</Node>"
                                           "<SpringForceField object1='@A/x' object2='@B/x' spring='1 0 10 0 4'/>",
                                  mass, mass));
    run(scene, 1);
    const double gain = 0.01 / (1 + 2 * 10 * 0.01 * 0.01); /* h / (m + 2 k h^2) */
    expect_vector(state_of(scene, "A")->v[1], abut_scale(gain, abut_vec(0, 6, 8)), 1e-14);
    expect_vector(state_of(scene, "B")->v[0], abut_scale(-gain, abut_vec(0, 6, 8)), 1e-14);
    expect_near(stiffness_error(scene, "A"), 0, 1e-8);
}
END_TEST

/* Both are divided by the rest length of 2. */
TEST(the_value_for_one_kind_of_element_goes_before_that_for_all)
{
    abut_scene *scene =
        load_body(STRETCHED "<MeshTopology edges='0 1'/>"
                            "<MeshSpringForceField stiffness='10' linesStiffness='99' damping='99' linesDamping='4'/>");
    expect_near(forces_of(scene, "A")[0].x, 99.0 / 2 + 2, 1e-14);
}
END_TEST

TEST(bending_springs_rest_at_the_start_or_in_the_rest_position)
{
    const char *const folded =
        "<MechanicalObject position='0 0 0 1 0 0 0 1 0 0 0 1' rest_position='0 0 0 1 0 0 0 1 0 1 1 0'/>"
        "<MeshTopology triangles='0 1 2 2 1 3'/>";
    expect_vector(forces_of(load_body(text("%s<TriangleBendingSprings/>", folded)), "A")[3], abut_zero(), 0);
    expect_vector(forces_of(load_body(text("%s<TriangularBendingSprings stiffness='10'/>", folded)), "A")[3],
                  abut_vec(0, 0, 10 * (sqrt(2) - 1)), 1e-14);
}
END_TEST

TEST(a_spring_to_a_missing_point_is_refused)
{
    expect(!try_load("", STRETCHED "<SpringForceField spring='0 2 1 1 1'/>"));
    expect_has(messages(), "spring 0 names point 2");
}
END_TEST
