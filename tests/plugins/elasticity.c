/* The finite elements, against finite differences, Hooke's law and beam theory. */
#include "derivatives.h"

#define YOUNG 300.0
#define POISSON 0.3
#define MATERIAL " youngModulus='300' poissonRatio='0.3'"
#define BLOCK "<RegularGridTopology n='4 3 3' max='3 1 2'/><MechanicalObject/>"
#define PLATE "<RegularGridTopology n='4 3 1' max='3 1 0'/><MechanicalObject/>"
#define SPLIT(field) "<Node><TetrahedronSetTopologyContainer/><Hexa2TetraTopologicalMapping/>" field "</Node>"
#define TETRAHEDRON "<MechanicalObject position='0 0 0 1 0 0 0 1 0 0 0 1'/><MeshTopology tetras='0 1 2 3'/>"

typedef struct body {
    const char *inside;
    bool turns;       /* its elements follow a rotation */
    double stiffness; /* the pull on its end for each unit of strain along x, with its sides held */
} body;

#define CONFINED (YOUNG * (1 - POISSON) / ((1 + POISSON) * (1 - 2 * POISSON)))
#define IN_PLANE (YOUNG / (1 - POISSON * POISSON))

static const body bodies[] = {
    {BLOCK "<TetrahedronFEMForceField method='small'" MATERIAL "/>", false, 2 * CONFINED},
    {BLOCK "<TetrahedronFEMForceField method='large'" MATERIAL "/>", true, 2 * CONFINED},
    {BLOCK "<TetrahedronFEMForceField method='polar'" MATERIAL "/>", true, 2 * CONFINED},
    {BLOCK "<TetrahedronFEMForceField method='svd'" MATERIAL "/>", true, 2 * CONFINED},
    {BLOCK "<TetrahedronFEMForceField updateStiffnessMatrix='1' localStiffnessFactor='3'" MATERIAL "/>", true,
     6 * CONFINED},
    {BLOCK SPLIT("<TetrahedralCorotationalFEMForceField method='small'" MATERIAL "/>"), false, 2 * CONFINED},
    {BLOCK SPLIT("<TetrahedralCorotationalFEMForceField method='large'" MATERIAL "/>"), true, 2 * CONFINED},
    {BLOCK SPLIT("<TetrahedralCorotationalFEMForceField method='polar'" MATERIAL "/>"), true, 2 * CONFINED},
    {BLOCK "<HexahedronFEMForceField method='small'" MATERIAL "/>", false, 2 * CONFINED},
    {BLOCK "<HexahedronFEMForceField method='large'" MATERIAL "/>", true, 2 * CONFINED},
    {BLOCK "<HexahedronFEMForceField method='polar' updateStiffnessMatrix='1'" MATERIAL "/>", true, 2 * CONFINED},
    {PLATE "<TriangularFEMForceField method='small'" MATERIAL "/>", false, IN_PLANE},
    {PLATE "<TriangularFEMForceField method='large'" MATERIAL "/>", true, IN_PLANE},
    {PLATE "<TriangleFEMForceField method='small' thickness='0.5'" MATERIAL "/>", false, 0.5 * IN_PLANE},
    {PLATE "<TriangleFEMForceField planeStrain='1'" MATERIAL "/>", true, CONFINED},
};

static void turn(const abut_state *state, abut_quat by)
{
    for (size_t i = 0; i < state->count; i++)
        state->x[i] = abut_add(abut_rotate(by, state->x[i]), abut_vec(1, 2, 3));
}

/* The frames are frozen in the stiffness, which is exact where there is no stress. */
LOOP_TEST(the_stiffness_of_elements_is_the_derivative_of_their_force, ABUT_COUNT(bodies))
{
    abut_scene *scene = load_body(bodies[_i].inside);
    turn(state_of(scene, "A"), bodies[_i].turns ? random_turn() : abut_quat_identity());
    expect_near(stiffness_error(scene, "A"), 0, 1e-7);
}
END_TEST

LOOP_TEST(a_uniform_strain_gives_the_stress_of_hookes_law, ABUT_COUNT(bodies))
{
    const double strain = 1e-7;
    abut_scene *scene = load_body(bodies[_i].inside);
    const abut_state *state = state_of(scene, "A");
    const abut_quat by = bodies[_i].turns ? random_turn() : abut_quat_identity();
    for (size_t i = 0; i < state->count; i++)
        state->x[i].x *= 1 + strain;
    turn(state, by);
    const abut_vec3 *force = forces_of(scene, "A");
    abut_vec3 on_end = abut_zero();
    for (size_t i = 3; i < state->count; i += 4)
        on_end = abut_madd(on_end, 1 / strain, abut_unrotate(by, force[i]));
    expect_vector(on_end, abut_vec(-bodies[_i].stiffness, 0, 0), 1e-5 * bodies[_i].stiffness);
}
END_TEST

LOOP_TEST(a_large_deformation_gives_no_net_force_and_turns_with_the_body, ABUT_COUNT(bodies))
{
    abut_scene *scene = load_body(bodies[_i].inside);
    const abut_state *state = state_of(scene, "A");
    const abut_quat by = bodies[_i].turns ? random_turn() : abut_quat_identity();
    shake(scene, "A", 0.1);
    const abut_vec3 *before = forces_of(scene, "A");
    turn(state, by);
    const abut_vec3 *after = forces_of(scene, "A");
    abut_vec3 sum = abut_zero();
    for (size_t i = 0; i < state->count; i++) {
        expect_vector(after[i], abut_rotate(by, before[i]), 1e-8);
        sum = abut_add(sum, after[i]);
    }
    expect(abut_length(after[5]) > 0.1);
    expect_vector(sum, abut_zero(), 1e-10);
}
END_TEST

/* The sag of a beam of length 8 and unit section under a load at its tip, as a part of Timoshenko's. */
static double sag_of(const char *field, bool solid, uint32_t cells)
{
    const double young = 1e6, length = 8;
    abut_scene *scene =
        load(text("<Node name='A'><EulerImplicitSolver rayleighMass='0' rayleighStiffness='0'/>"
                  "<CGLinearSolver iterations='5000' tolerance='1e-7' threshold='0'/>"
                  "<RegularGridTopology n='%u %u %u' max='8 1 1'/><MechanicalObject/><UniformMass totalMass='1e-9'/>"
                  "<%s youngModulus='1e6' poissonRatio='0'/>"
                  "<BoxROI name='root' box='-1 -1 -1 0.001 2 2'/><FixedProjectiveConstraint indices='@root.indices'/>"
                  "<BoxROI name='tip' box='7.999 -1 -1 9 2 2'/><ConstantForceField indices='@tip.indices' "
                  "totalForce='0 -1 0'/></Node>",
                  8 * cells + 1, cells + 1, solid ? cells + 1 : 1, field));
    run(scene, 1);
    const abut_state *state = state_of(scene, "A");
    const double bending = pow(length, 3) / (3 * young / 12), shear = length / (5.0 / 6 * young / 2);
    return (state->rest_x[state->count - 1].y - state->x[state->count - 1].y) / (bending + shear);
}

/* Linear elements are too stiff in bending, by an amount that falls with the square of their size. */
LOOP_TEST(a_cantilever_converges_to_beam_theory, 4)
{
    static const char *const fields[] = {"HexahedronFEMForceField", "TetrahedronFEMForceField",
                                         "TriangularFEMForceField", "TriangleFEMForceField"};
    const double coarse = sag_of(fields[_i], _i < 2, 3), fine = sag_of(fields[_i], _i < 2, 6);
    expect(coarse < fine && fine < 1);
    expect_near(fine, 1, _i == 0 ? 0.02 : 0.15);
    expect_near((4 / fine - 1 / coarse) / 3, 1, 0.01);
}
END_TEST

TEST(plastic_strain_creeps_past_the_yield_up_to_its_limit)
{
    static const struct {
        const char *limits;
        double first, second; /* the elastic part of the strain of 0.1, at two evaluations */
    } cases[] = {{"plasticMaxThreshold='1' plasticYieldThreshold='0.2'", 0.1, 0.1},
                 {"plasticMaxThreshold='1' plasticYieldThreshold='0.01'", 0.05, 0.025},
                 {"plasticMaxThreshold='0.06' plasticYieldThreshold='0.01'", 0.05, 0.04}};
    for (size_t k = 0; k < ABUT_COUNT(cases); k++) {
        abut_scene *scene = load_body(
            text(TETRAHEDRON "<TetrahedronFEMForceField youngModulus='6' poissonRatio='0' plasticCreep='0.5' %s/>",
                 cases[k].limits));
        state_of(scene, "A")->x[1].x = 1.1;
        expect_near(forces_of(scene, "A")[1].x, -cases[k].first, 1e-14);
        expect_near(forces_of(scene, "A")[1].x, -cases[k].second, 1e-14);
    }
}
END_TEST

TEST(the_svd_method_rights_a_tetrahedron_that_is_inside_out)
{
    abut_scene *scene =
        load_body(TETRAHEDRON "<TetrahedronFEMForceField method='svd' youngModulus='6' poissonRatio='0'/>");
    const abut_quat by = random_turn();
    state_of(scene, "A")->x[3].z = -0.25;
    turn(state_of(scene, "A"), by);
    expect_vector(forces_of(scene, "A")[3], abut_rotate(by, abut_vec(0, 0, 1.25)), 1e-12);
}
END_TEST

TEST(each_element_may_have_its_own_modulus)
{
    abut_scene *scene = load_body("<RegularGridTopology n='3 2 2' max='2 1 1'/><MechanicalObject/>"
                                  "<HexahedronFEMForceField youngModulus='4 12' poissonRatio='0'/>");
    for (size_t i = 0; i < 12; i++)
        state_of(scene, "A")->x[i].x *= 1.5;
    const abut_vec3 *force = forces_of(scene, "A");
    expect_near(force[0].x, 0.5, 1e-13);
    expect_near(force[2].x, -1.5, 1e-13);
}
END_TEST

TEST(the_small_method_of_tetrahedra_stays_linear)
{
    abut_scene *scene = load_body(BLOCK "<TetrahedronFEMForceField method='small' updateStiffnessMatrix='1'/>");
    shake(scene, "A", 0.1);
    expect_near(stiffness_error(scene, "A"), 0, 1e-8);
}
END_TEST

/* A stretch of 1 is a strain of 1/2 on the stretched triangle, whose gradient is also halved. */
LOOP_TEST(triangles_measure_strain_on_their_deformed_shape, 2)
{
    abut_scene *scene = load_body(
        text("<MechanicalObject position='0 0 0 2 0 0 0 1 0'/><MeshTopology triangles='0 1 2'/>"
             "<TriangleFEMForceField method='%s' youngModulus='8' poissonRatio='0' initialPoints='0 0 0 1 0 0 0 1 0'/>",
             _i ? "large" : "small"));
    expect_vector(forces_of(scene, "A")[1], abut_vec(-1, 0, 0), 1e-14);
}
END_TEST

/* A grid of unit cubes, listed in the order of k times `stride`, where cube c has a modulus of 1 + c. */
static abut_scene *load_listed_cubes(uint32_t side, uint32_t stride)
{
    const uint32_t count = side * side * side, row = side + 1, layer = row * row;
    enum { LINE = 64 };
    char *corners = kept(count, LINE), *moduli = kept(count, LINE), *next_corner = corners, *next_modulus = moduli;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t cube = k * stride % count;
        const uint32_t low = cube % side + cube / side % side * row + cube / (side * side) * layer, high = low + layer;
        next_corner += snprintf(next_corner, LINE, "%u %u %u %u %u %u %u %u ", low, low + 1, low + row + 1, low + row,
                                high, high + 1, high + row + 1, high + row);
        next_modulus += snprintf(next_modulus, LINE, "%u ", 1 + cube);
    }
    return load_body(
        text("<RegularGridTopology name='grid' n='%u %u %u' max='%u %u %u'/><MechanicalObject/><Node>"
             "<MeshTopology hexas='%s'/><HexahedronFEMForceField youngModulus='%s' poissonRatio='0'/></Node>",
             row, row, row, side, side, side, corners, moduli));
}

/* A large mesh is shared among workers, and a scattered one is sorted for that first. */
TEST(a_large_mesh_gives_the_same_results_in_any_order_of_its_elements)
{
    enum { SIDE = 16, CUBES = SIDE * SIDE * SIDE, SCATTERING_STRIDE = 1567 };
    use_threads(2);
    abut_scene *scenes[2] = {load_listed_cubes(SIDE, 1), load_listed_cubes(SIDE, SCATTERING_STRIDE)};
    const abut_state *state = state_of(scenes[0], "A");
    for (size_t i = 0; i < state->count; i++)
        state->x[i].x = state_of(scenes[1], "A")->x[i].x = 1.5 * state->rest_x[i].x;
    const abut_vec3 *ordered = forces_of(scenes[0], "A"), *scattered = forces_of(scenes[1], "A");
    double on_end = 0, wanted = 0;
    for (size_t i = 0; i < state->count; i++) {
        expect_vector(scattered[i], ordered[i], 1e-9);
        on_end += state->rest_x[i].x < 0.5 ? ordered[i].x : 0;
    }
    const abut_stress_field *field = NULL;
    size_t count = 0;
    expect(abut_scene_stresses(scenes[1], &field, &count) == ABUT_OK);
    for (uint32_t k = 0; k < CUBES; k++) {
        expect_near(field->von_mises[k], 0.5 * (1 + k * SCATTERING_STRIDE % CUBES), 1e-9);
        wanted += k % SIDE == 0 ? 0.5 * (1 + k) : 0;
    }
    expect_near(on_end, wanted, 1e-7);
}
END_TEST

/* Two cubes in a row, of which only the second is stiff. */
LOOP_TEST(a_field_splits_cells_and_takes_a_modulus_for_each, 2)
{
    abut_scene *scene = load_body(
        text("<RegularGridTopology n='3 2 2' max='2 1 1'/><MechanicalObject restScale='2'/><%s youngModulus='0 10'/>",
             _i ? "TetrahedralCorotationalFEMForceField" : "TetrahedronFEMForceField"));
    expect_vector(forces_of(scene, "A")[0], abut_zero(), 0);
    expect(forces_of(scene, "A")[2].x > 0);
}
END_TEST

TEST(an_impossible_material_is_refused)
{
    expect(!try_load("", BLOCK "<HexahedronFEMForceField poissonRatio='0.5'/>"));
    expect_has(messages(), "below 0.5");
    expect(!try_load("", PLATE "<TriangleFEMForceField initialPoints='0 0 0'/>"));
    expect_has(messages(), "the state has 12");
}
END_TEST
