/* Gravity, constant forces, obstacles and springs to a rest shape. */
#include "derivatives.h"

#define POINTS "<MechanicalObject position='0 -1 0  0 2 0  3 -4 0' velocity='1 0 0' rest_position='0 0 0 0 0 0 0 0 0'/>"

static const struct {
    const char *field;
    bool stiff;
    abut_vec3 force[3];
} loads[] = {
    {"ConstantForceField totalForce='3 6 9'", false, {{1, 2, 3}, {1, 2, 3}, {1, 2, 3}}},
    {"ConstantForceField indices='0 2' forces='1 2 3 4 5 6' indexFromEnd='1'",
     false,
     {{4, 5, 6}, {0, 0, 0}, {1, 2, 3}}},
    {"PlaneForceField stiffness='10' damping='2'", false, {{-2, 10, 0}, {0, 0, 0}, {-8, 40, 0}}},
    {"PlaneForceField stiffness='10' damping='0' normal='0 2 0' d='-4'", true, {{0, 0, 0}, {0, 0, 0}, {0, 20, 0}}},
    {"PlaneForceField stiffness='10' damping='0' maxForce='15'", false, {{0, 10, 0}, {0, 0, 0}, {0, 15, 0}}},
    {"PlaneForceField stiffness='10' damping='0' bilateral='1' localRange='1 2'",
     true,
     {{0, 0, 0}, {0, -20, 0}, {0, 40, 0}}},
    {"PlaneForceField stiffness='10' damping='0' localRange='1 -1'", true, {{0, 0, 0}, {0, 0, 0}, {0, 40, 0}}},
    {"SphereForceField stiffness='10' damping='2' radius='3'", false, {{-4, -20, 0}, {-2, 10, 0}, {0, 0, 0}}},
    {"SphereForceField stiffness='10' damping='0' radius='3' bilateral='1' localRange='1 -1'",
     true,
     {{0, 0, 0}, {0, 10, 0}, {-12, 16, 0}}},
    {"RestShapeSpringsForceField points='2 0' stiffness='2 5'", true, {{0, 5, 0}, {0, 0, 0}, {-6, 8, 0}}},
    {"RestShapeSpringsForceField stiffness='2' activeDirections='1 0 1'", true, {{0, 0, 0}, {0, 0, 0}, {-6, 0, 0}}},
};

LOOP_TEST(a_load_follows_its_law, ABUT_COUNT(loads))
{
    abut_scene *scene = load_body(text(POINTS "<%s/>", loads[_i].field));
    const abut_vec3 *force = forces_of(scene, "A");
    for (size_t i = 0; i < 3; i++)
        expect_vector(force[i], loads[_i].force[i], 1e-13);
    if (loads[_i].stiff)
        expect_near(stiffness_error(scene, "A"), 0, 1e-8);
}
END_TEST

TEST(a_rest_spring_turns_a_frame_back)
{
    abut_scene *scene = load_body("<MechanicalObject template='Rigid3d' position='0 0 0 0 0 0 1'/>"
                                  "<RestShapeSpringsForceField stiffness='2' angularStiffness='5'/>");
    expect_near(stiffness_error(scene, "A"), 0, 1e-8);
    state_of(scene, "A")->q[0] = abut_quat_euler(abut_vec(0, 1.5 * ABUT_PI, 0));
    expect_vector(forces_of(scene, "A")[1], abut_vec(0, 5 * ABUT_PI / 2, 0), 1e-13);
}
END_TEST

TEST(a_rest_spring_may_pull_to_another_state)
{
    abut_scene *scene =
        load("<Node name='B'><MechanicalObject name='x' position='9 9 9 1 1 1'/></Node><Node name='A'>" IMPLICIT POINTS
             "<RestShapeSpringsForceField points='1' stiffness='2' external_rest_shape='@/B/x' "
             "external_points='1'/></Node>");
    expect_vector(forces_of(scene, "A")[1], abut_vec(2, -2, 2), 0);
}
END_TEST

TEST(gravity_is_replaced_in_a_subtree)
{
    const char *const point = IMPLICIT "<MechanicalObject/><UniformMass totalMass='2'/>";
    abut_scene *scene =
        load_with(DOWN, text("<Node name='A'>%s</Node><Node><Gravity gravity='1 0 0'/><Node name='B'>%s</Node></Node>",
                             point, point));
    expect_vector(forces_of(scene, "A")[0], abut_vec(0, 0, -2 * G), 0);
    expect_vector(forces_of(scene, "B")[0], abut_vec(2, 0, 0), 0);
}
END_TEST

TEST(forces_that_do_not_fit_their_points_are_refused)
{
    expect(!try_load("", POINTS "<ConstantForceField forces='1 2 3 4 5 6'/>"));
    expect_has(messages(), "forces has 6 numbers");
}
END_TEST

TEST(a_second_gravity_earns_a_warning_and_a_pushed_point_with_no_mass_is_refused)
{
    expect(!try_load(
        "", IMPLICIT
        "<Gravity gravity='0 1 0'/><Gravity name='g' gravity='0 2 0'/><MechanicalObject position='0 0 0 1 0 0'/>"
        "<UniformMass vertexMass='1' indices='0'/><ConstantForceField forces='1 0 0'/>"));
    expect_has(messages(), "it has no effect, since /g follows it");
    expect_has(messages(), "point 1 has no mass and nothing holds it");
}
END_TEST
