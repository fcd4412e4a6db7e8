/* The stress of finite elements as a host reads it, against closed forms. */
#include "derivatives.h"

#define YOUNG 260.0
#define POISSON 0.3
#define MU 100.0
#define LAMBDA 150.0
#define MATERIAL " youngModulus='260' poissonRatio='0.3'"
#define BLOCK "<RegularGridTopology n='4 2 2' max='3 1 2'/><MechanicalObject/>"
#define PLATE "<RegularGridTopology n='4 2 1' max='3 2 0'/><MechanicalObject/>"
#define SPLIT(field) "<Node><TetrahedronSetTopologyContainer/><Hexa2TetraTopologicalMapping/>" field "</Node>"
#define HYPERELASTIC(name, parameters) \
    BLOCK SPLIT("<TetrahedronHyperelasticityFEMForceField materialName='" name "' ParameterSet='" parameters "'/>")
#define TETRAHEDRON "<MechanicalObject position='0 0 0 1 0 0 0 1 0 0 0 1'/><MeshTopology tetras='0 1 2 3'/>"

/* All have the same moduli at small strains. */
static const struct {
    const char *inside;
    size_t count;
    abut_element kind;
    bool turns; /* its elements follow a rotation */
} bodies[] = {
    {BLOCK "<TetrahedronFEMForceField method='small'" MATERIAL "/>", 18, ABUT_TETRAHEDRON, false},
    {BLOCK "<TetrahedronFEMForceField method='large'" MATERIAL "/>", 18, ABUT_TETRAHEDRON, true},
    {BLOCK "<TetrahedronFEMForceField method='polar'" MATERIAL "/>", 18, ABUT_TETRAHEDRON, true},
    {BLOCK "<TetrahedronFEMForceField method='svd' updateStiffnessMatrix='1'" MATERIAL "/>", 18, ABUT_TETRAHEDRON,
     true},
    {BLOCK SPLIT("<TetrahedralCorotationalFEMForceField" MATERIAL "/>"), 18, ABUT_TETRAHEDRON, true},
    {HYPERELASTIC("NeoHookean", "100 150"), 18, ABUT_TETRAHEDRON, true},
    {HYPERELASTIC("StableNeoHookean", "100 150"), 18, ABUT_TETRAHEDRON, true},
    {HYPERELASTIC("MooneyRivlin", "30 20 216.66666667"), 18, ABUT_TETRAHEDRON, true},
    {HYPERELASTIC("StVenantKirchhoff", "100 150"), 18, ABUT_TETRAHEDRON, true},
    {BLOCK "<HexahedronFEMForceField method='small'" MATERIAL "/>", 3, ABUT_HEXAHEDRON, false},
    {BLOCK "<HexahedronFEMForceField method='large'" MATERIAL "/>", 3, ABUT_HEXAHEDRON, true},
    {BLOCK "<HexahedronFEMForceField method='polar' updateStiffnessMatrix='1'" MATERIAL "/>", 3, ABUT_HEXAHEDRON, true},
    {PLATE "<TriangularFEMForceField method='small'" MATERIAL "/>", 6, ABUT_TRIANGLE, false},
    {PLATE "<TriangleFEMForceField thickness='0.25'" MATERIAL "/>", 6, ABUT_TRIANGLE, true},
};

static const abut_stress_field *stress_of(abut_scene *scene)
{
    const abut_stress_field *fields = NULL;
    size_t count = 0;
    expect(abut_scene_stresses(scene, &fields, &count) == ABUT_OK && count == 1);
    return fields;
}

/* Gives the body a uniform strain, and then a rigid motion. */
static void strain_and_turn(abut_scene *scene, abut_mat3 strain, abut_mat3 rotation)
{
    const abut_state *state = state_of(scene, "A");
    for (size_t i = 0; i < state->count; i++) {
        const abut_vec3 strained = abut_add(state->rest_x[i], abut_apply(strain, state->rest_x[i]));
        state->x[i] = abut_add(abut_apply(rotation, strained), abut_vec(1, 2, 3));
    }
}

static void expect_tensor(abut_mat3 value, abut_mat3 wanted, double tolerance)
{
    expect_vector(value.x, wanted.x, tolerance);
    expect_vector(value.y, wanted.y, tolerance);
    expect_vector(value.z, wanted.z, tolerance);
}

static abut_mat3 along(abut_vec3 axis, double size)
{
    return abut_mat_scale(size, abut_mat_outer(axis, axis));
}

/* The bar's axis is oblique, so that the tensors have shear terms. */
LOOP_TEST(a_pulled_bar_has_uniaxial_stress_in_the_axes_of_the_world, ABUT_COUNT(bodies))
{
    const double strain = 1e-6, wanted = YOUNG * strain;
    const abut_vec3 axis = bodies[_i].kind == ABUT_TRIANGLE ? abut_vec(0.6, 0.8, 0) : random_direction();
    const abut_mat3 rotation = abut_mat_rotation(bodies[_i].turns ? random_turn() : abut_quat_identity());
    abut_scene *scene = load_body(bodies[_i].inside);
    strain_and_turn(scene, abut_mat_madd(along(axis, (1 + POISSON) * strain), -POISSON, abut_mat_uniform(strain)),
                    rotation);
    const abut_stress_field *field = stress_of(scene);
    expect(field->state == state_of(scene, "A") && field->component == field->state->solver.forces.at[0]);
    expect(field->cells.kind == bodies[_i].kind && field->cells.count == bodies[_i].count);
    for (size_t cell = 0; cell < field->cells.count; cell++) {
        expect_tensor(field->cauchy[cell], along(abut_apply(rotation, axis), wanted), 1e-4 * wanted);
        expect_near(field->von_mises[cell], wanted, 1e-4 * wanted);
    }
}
END_TEST

LOOP_TEST(a_rigid_motion_gives_no_stress, ABUT_COUNT(bodies))
{
    abut_scene *scene = load_body(bodies[_i].inside);
    strain_and_turn(scene, abut_mat_uniform(0),
                    abut_mat_rotation(bodies[_i].turns ? random_turn() : abut_quat_identity()));
    const abut_stress_field *field = stress_of(scene);
    for (size_t cell = 0; cell < field->cells.count; cell++)
        expect_tensor(field->cauchy[cell], abut_mat_uniform(0), 1e-8);
}
END_TEST

TEST(von_mises_stress_ignores_pressure_and_weighs_shear_by_root_three)
{
    abut_mat3 stress = abut_mat_uniform(-7);
    expect_near(abut_von_mises(stress), 0, 0);
    stress.x.z = stress.z.x = 2;
    expect_near(abut_von_mises(stress), 2 * sqrt(3), 1e-14);
}
END_TEST

TEST(a_sheet_in_plane_strain_has_a_stress_across_it)
{
    abut_scene *scene = load_body(PLATE "<TriangleFEMForceField planeStrain='1' thickness='3'" MATERIAL "/>");
    const abut_mat3 strain = along(abut_vec(1, 0, 0), 1e-6);
    strain_and_turn(scene, strain, abut_mat_uniform(1));
    expect_tensor(stress_of(scene)->cauchy[0], abut_mat_madd(abut_mat_uniform(LAMBDA * 1e-6), 2 * MU, strain), 1e-8);
}
END_TEST

/* Each evaluation of the force makes half of the elastic strain plastic. */
TEST(plastic_strain_bears_no_stress_and_does_not_flow_when_that_is_read)
{
    abut_scene *scene = load_body(TETRAHEDRON "<TetrahedronFEMForceField youngModulus='6' poissonRatio='0' "
                                              "plasticCreep='0.5' plasticMaxThreshold='1'/>");
    const abut_mat3 rotation = abut_mat_rotation(random_turn());
    strain_and_turn(scene, along(abut_vec(1, 0, 0), 0.1), rotation);
    for (int flows = 0; flows < 3; flows++) {
        for (int reading = 0; reading < 2; reading++)
            expect_tensor(stress_of(scene)->cauchy[0], along(rotation.x, ldexp(0.6, -flows)), 1e-13);
        forces_of(scene, "A");
    }
}
END_TEST

TEST(cells_keep_the_numbers_of_the_mesh_when_one_is_flat)
{
    abut_scene *scene = load_body("<MechanicalObject position='0 0 0 1 0 0 0 1 0 0 0 1 1 1 0'/>"
                                  "<MeshTopology tetras='0 1 2 3  0 1 2 4  1 4 2 3'/>"
                                  "<TetrahedronFEMForceField method='small' youngModulus='2 4 8' poissonRatio='0'/>");
    expect_has(messages(), "from number 1 on, are flat");
    strain_and_turn(scene, along(abut_vec(0, 0, 1), 0.5), abut_mat_uniform(1));
    const abut_stress_field *field = stress_of(scene);
    expect(field->cells.count == 3 && field->cells.corners[7] == 4);
    expect_vector(abut_vec(field->von_mises[0], field->von_mises[1], field->von_mises[2]), abut_vec(1, 0, 4), 1e-13);
}
END_TEST

/* The second is a prism, and the third a single point. */
TEST(collapsed_hexahedra_have_the_stress_of_their_volume)
{
    abut_scene *scene = load_body("<MechanicalObject position='0 0 0 1 0 0 1 1 0 0 1 0 0 0 1 1 0 1 1 1 1 0 1 1'/>"
                                  "<MeshTopology hexas='0 1 2 3 4 5 6 7  0 1 2 2 4 5 6 6  3 3 3 3 3 3 3 3'/>"
                                  "<HexahedronFEMForceField method='small' youngModulus='2' poissonRatio='0'/>");
    expect_has(messages(), "from number 2 on, are flat");
    strain_and_turn(scene, along(abut_vec(0, 0, 1), 0.5), abut_mat_uniform(1));
    const double *von_mises = stress_of(scene)->von_mises;
    expect_vector(abut_vec(von_mises[0], von_mises[1], von_mises[2]), abut_vec(1, 1, 0), 1e-13);
}
END_TEST

TEST(only_finite_elements_have_a_stress_and_an_edit_lists_them_anew)
{
    abut_scene *scene = load_body(BLOCK "<MeshSpringForceField stiffness='5'/><ConstantForceField forces='1 0 0'/>");
    const abut_stress_field *fields = NULL;
    size_t count = 1;
    expect(abut_scene_stresses(scene, &fields, &count) == ABUT_OK && count == 0);
    const abut_edit edit = {ABUT_ADD, "/A", "<HexahedronFEMForceField name='solid'/>"};
    expect(abut_scene_edit(scene, &edit, 1) == ABUT_OK);
    expect_has(abut_path(stress_of(scene)->component), "/A/solid");
}
END_TEST

static abut_cells unit_tension(const void *self, abut_mat3 *cauchy)
{
    (void)self;
    static const uint32_t ends[] = {0, 1};
    if (cauchy)
        cauchy[0] = along(abut_vec(1, 0, 0), 1);
    return (abut_cells){.kind = ABUT_EDGE, .count = 1, .corners = ends};
}

TEST(any_force_field_may_give_a_stress)
{
    abut_scene *scene = load_body(TETRAHEDRON "<ConstantForceField forces='1 0 0'/>");
    abut_component *component = state_of(scene, "A")->solver.forces.at[0];
    const abut_component_type *own_type = component->type;
    const abut_force functions = {sizeof(abut_force), .stress = unit_tension};
    component->type = &(const abut_component_type){.interface_id = ABUT_FORCE_ID, .functions = &functions};
    const abut_stress_field *fields = NULL;
    size_t count = 0;
    const abut_status status = abut_scene_stresses(scene, &fields, &count);
    component->type = own_type;
    expect(status == ABUT_OK && count == 1);
    expect(fields->cells.kind == ABUT_EDGE && fields->von_mises[0] > 0.999);
}
END_TEST
