/* Masses on meshes, against their totals and closed forms. */
#include "derivatives.h"

#define CORNERS "<MechanicalObject position='0 0 0 2 0 0 2 3 0 0 3 0 0 0 5 2 0 5 2 3 5 0 3 5'/>"

static const struct {
    const char *list;
    double size, corners, coupling;
} elements[] = {{"edges='0 1'", 2, 2, 1.0 / 6},
                {"triangles='0 1 3'", 3, 3, 1.0 / 12},
                {"quads='0 1 2 3'", 6, 4, 1.0 / 16},
                {"tetras='0 1 3 4'", 5, 4, 1.0 / 20},
                {"hexas='0 1 2 3 4 5 6 7'", 30, 8, 1.0 / 40}};

static const abut_state *weighed(const char *inside)
{
    return state_of(load(text("<Node name='A'>%s</Node>", inside)), "A");
}

static double total_of(const abut_state *state)
{
    double sum = 0;
    for (size_t i = 0; i < state->count; i++)
        sum += state->mass[i];
    return sum;
}

LOOP_TEST(an_element_shares_its_mass_among_its_corners, ABUT_COUNT(elements))
{
    static const char *const kinds[] = {"DiagonalMass", "MeshMatrixMass lumping='1'", "MeshMatrixMass"};
    const double mass = 7 * elements[_i].size;
    for (size_t k = 0; k < ABUT_COUNT(kinds); k++) {
        const char *const mesh = text(CORNERS "<MeshTopology %s/>", elements[_i].list);
        const abut_state *state = weighed(text("%s<%s massDensity='7'/>", mesh, kinds[k]));
        expect_near(total_of(state), mass, 1e-12);
        expect_near(state->mass[1], mass / elements[_i].corners, 1e-12);
        expect((state->solver.edges.count > 0) == (k == 2));
        for (size_t e = 0; e < state->solver.edges.count; e++)
            expect_near(state->solver.edges.at[e].mass, mass * elements[_i].coupling, 1e-13);
        expect_near(total_of(weighed(text("%s<%s totalMass='11'/>", mesh, kinds[k]))), 11, 1e-13);
        expect_near(total_of(weighed(text("%s<%s/>", mesh, kinds[k]))), 1, 1e-14);
    }
}
END_TEST

/* The inverse of a triangle's matrix is (12 I - 3) / m. */
TEST(a_consistent_mass_moves_the_other_corners_backwards)
{
    static const char *const masses[] = {"totalMass='3'", "vertexMass='0.5 0.5 0.5' edgeMass='0.25 0.25 0.25'"};
    for (size_t k = 0; k < ABUT_COUNT(masses); k++) {
        abut_scene *scene =
            load_body(text("<MechanicalObject position='0 0 0 1 0 0 0 1 0'/><MeshTopology triangles='0 1 2'/>"
                           "<MeshMatrixMass %s/><ConstantForceField indices='0' forces='0 0 100'/>",
                           masses[k]));
        run(scene, 1);
        expect_near(state_of(scene, "A")->v[0].z, 3, 1e-11);
        expect_near(state_of(scene, "A")->v[2].z, -1, 1e-11);
    }
}
END_TEST

TEST(masses_may_be_listed)
{
    const abut_state *state = weighed(CORNERS "<DiagonalMass vertexMass='2 3'/>");
    expect(state->mass[0] == 2 && state->mass[1] == 3 && state->mass[7] == 3);
    state = weighed(
        CORNERS "<MeshTopology hexas='0 1 2 3 4 5 6 7'/><MeshMatrixMass lumping='1' vertexMass='1 2 3 4 5 6 7 8'/>");
    expect(state->mass[1] == 5 && state->solver.edges.count == 0);
    state = weighed(CORNERS "<UniformMass totalMass='6' localRange='2 4'/>");
    expect(state->mass[1] == 0 && state->mass[2] == 2 && state->mass[4] == 2 && state->mass[5] == 0);
    expect(!try_load("", CORNERS "<MeshTopology quads='0 1 2 3'/><MeshMatrixMass vertexMass='1 2 3 4 5 6 7 8'/>"));
    expect_has(messages(), "each of the 4 edges");
}
END_TEST

TEST(elements_are_measured_at_rest_or_as_they_start)
{
    const char *const halved = "<RegularGridTopology/><MechanicalObject restScale='2'/>";
    expect_near(total_of(weighed(text("%s<DiagonalMass massDensity='1'/>", halved))), 8, 1e-13);
    expect_near(total_of(weighed(text("%s<MeshMatrixMass massDensity='1'/>", halved))), 1, 1e-13);
}
END_TEST
