/* The hyperelastic materials, against closed forms and finite differences, and their recovery from inversion. */
#include "derivatives.h"

#define MU 100.0
#define LAMBDA 400.0
#define C1 30.0
#define C2 20.0
#define BULK 500.0
#define TETRAHEDRON "<MechanicalObject position='0 0 0 1 0 0 0 1 0 0 0 1'/><MeshTopology tetras='0 1 2 3'/>"
#define CUBE "<RegularGridTopology n='3 3 3' max='1 1 1'/><MechanicalObject/><UniformMass totalMass='1'/>"
#define SPLIT "<Node><TetrahedronSetTopologyContainer/><Hexa2TetraTopologicalMapping/>%s</Node>"

/* Each is the Cauchy stress along the first of three principal stretches. */
static double neo_hookean(double a, double b, double c)
{
    const double j = a * b * c;
    return (MU * (a * a - 1) + LAMBDA * log(j)) / j;
}

static double stable_neo_hookean(double a, double b, double c)
{
    const double j = a * b * c, alpha = 1 + MU / (LAMBDA + MU);
    return MU * a * a / j + (LAMBDA + MU) * (j - alpha);
}

static double mooney_rivlin(double a, double b, double c)
{
    const double j = a * b * c, scale = pow(j, 2.0 / 3), x = a * a / scale, y = b * b / scale, z = c * c / scale;
    return (2 * C1 * (2 * x - y - z) / 3 - 2 * C2 * (2 / x - 1 / y - 1 / z) / 3 + BULK * log(j)) / j;
}

static double st_venant_kirchhoff(double a, double b, double c)
{
    return a / (b * c) * (LAMBDA * (a * a + b * b + c * c - 3) / 2 + MU * (a * a - 1));
}

static const struct {
    const char *name, *parameters;
    double (*stress)(double a, double b, double c);
    const char *compressible, *rubbery; /* parameters for Poisson's ratios of about 0 and 0.49 */
} materials[] = {
    {"NeoHookean", "100 400", neo_hookean, "100 0", "100 5000"},
    {"StableNeoHookean", "100 400", stable_neo_hookean, "100 0", "100 5000"},
    {"MooneyRivlin", "30 20 500", mooney_rivlin, "30 20 67", "30 20 5000"},
    {"StVenantKirchhoff", "100 400", st_venant_kirchhoff, "100 0", "100 5000"},
};

enum { MATERIALS = ABUT_COUNT(materials) };

static const char *field_with(const char *name, const char *parameters)
{
    return text("<TetrahedronHyperelasticityFEMForceField materialName='%s' ParameterSet='%s'/>", name, parameters);
}

static const char *field_of(int material)
{
    return field_with(materials[material].name, materials[material].parameters);
}

static abut_mat3 diagonal(abut_vec3 v)
{
    return abut_mat_columns(abut_vec(v.x, 0, 0), abut_vec(0, v.y, 0), abut_vec(0, 0, v.z));
}

/* A deformation gradient with these principal stretches, along random axes. */
static abut_mat3 random_deformation(abut_vec3 stretches)
{
    const abut_mat3 left = abut_mat_rotation(random_turn());
    return abut_mat_mul(left, abut_mat_mul(diagonal(stretches), abut_mat_rotation(random_turn())));
}

static abut_vec3 random_stretches(double low, double high)
{
    return abut_madd(abut_scale((low + high) / 2, abut_vec(1, 1, 1)), (high - low) / 2, random_vector(1));
}

static void deform(abut_scene *scene, abut_mat3 gradient)
{
    const abut_state *state = state_of(scene, "A");
    for (size_t i = 0; i < state->count; i++)
        state->x[i] = abut_apply(gradient, state->rest_x[i]);
}

static void use_newton(abut_scene *scene, bool by_newton)
{
    state_of(scene, "A")->solver.system->newton_step = by_newton ? 0.01 : 0;
}

/* The faces of the unit tetrahedron have half the area of the unit cube's, and a corner takes a third of each. */
LOOP_TEST(each_material_gives_the_forces_of_its_closed_form, MATERIALS)
{
    abut_scene *scene = load_body(text(TETRAHEDRON "%s", field_of(_i)));
    for (int trial = 0; trial < 50; trial++) {
        const double a = uniform(1, 3), b = uniform(0.21, 3), c = uniform(0.21, 1);
        const abut_mat3 rotation = abut_mat_rotation(random_turn());
        deform(scene, abut_mat_mul(rotation, diagonal(abut_vec(a, b, c))));
        const abut_vec3 *force = forces_of(scene, "A");
        expect_vector(force[1], abut_scale(-materials[_i].stress(a, b, c) * b * c / 6, rotation.x), 1e-9);
        expect_vector(force[2], abut_scale(-materials[_i].stress(b, c, a) * c * a / 6, rotation.y), 1e-9);
        expect_vector(force[3], abut_scale(-materials[_i].stress(c, a, b) * a * b / 6, rotation.z), 1e-9);
    }
}
END_TEST

/* The stretch across a bar whose sides are free. */
static double lateral_stretch(int material, double stretch)
{
    double low = 0.25, high = 2;
    for (int k = 0; k < 60; k++) {
        const double middle = (low + high) / 2;
        *(materials[material].stress(middle, middle, stretch) > 0 ? &high : &low) = middle;
    }
    return low;
}

/* A cube slides on three planes of symmetry while its fourth face is moved along x. */
LOOP_TEST(a_stretched_cube_settles_at_the_closed_form_of_uniaxial_stress, 2 * MATERIALS)
{
    const int material = _i / 2;
    const double stretch = _i % 2 ? 1.6 : 0.8, lateral = lateral_stretch(material, stretch);
    abut_scene *scene = load_with(
        "dt='0.1'",
        text("<Node name='A'>" IMPLICIT CUBE SPLIT
             "<BoxROI name='x' box='-1 -1 -1 0.1 2 2  0.9 -1 -1 2 2 2'/><BoxROI name='y' box='-1 -1 -1 2 0.1 2'/>"
             "<BoxROI name='z' box='-1 -1 -1 2 2 0.1'/>"
             "<PartialFixedProjectiveConstraint indices='@x.indices' fixedDirections='1 0 0'/>"
             "<PartialFixedProjectiveConstraint indices='@y.indices' fixedDirections='0 1 0'/>"
             "<PartialFixedProjectiveConstraint indices='@z.indices' fixedDirections='0 0 1'/></Node>",
             field_of(material)));
    const abut_state *state = state_of(scene, "A");
    for (int stage = 1; stage <= 40; stage++) {
        for (size_t i = 0; i < state->count; i++)
            state->x[i].x = state->rest_x[i].x * (1 + (stretch - 1) * stage / 40);
        run(scene, 1);
    }
    run(scene, 60);
    expect_vector(state->x[state->count - 1], abut_vec(stretch, lateral, lateral), 1e-7);

    const double wanted = materials[material].stress(stretch, lateral, lateral);
    const abut_vec3 *force = forces_of(scene, "A");
    double pull = 0;
    for (size_t i = 2; i < state->count; i += 3)
        pull -= force[i].x;
    expect_near(pull / (lateral * lateral), wanted, 1e-6 * fabs(wanted));
    const abut_stress_field *fields = NULL;
    size_t count = 0;
    expect(abut_scene_stresses(scene, &fields, &count) == ABUT_OK && count == 1 && fields->cells.count == 48);
    for (size_t cell = 0; cell < 48; cell++) {
        expect_vector(fields->cauchy[cell].x, abut_vec(wanted, 0, 0), 1e-6 * fabs(wanted));
        expect_near(fields->von_mises[cell], fabs(wanted), 1e-6 * fabs(wanted));
    }
}
END_TEST

/* Equal stretches, as at rest, leave the singular vectors undecided. The last three cases are crushed. */
LOOP_TEST(the_hyperelastic_stiffness_is_the_derivative_of_the_force, MATERIALS)
{
    static const abut_vec3 stretches[] = {{1, 1, 1},       {1.5, 1.5, 0.5}, {2, 0.7, 0.7},        {1.3, 1.3, 1.3},
                                          {0.5, 0.5, 0.5}, {2, 1, 0.3},     {1.1, 1.100011, 0.9}, {1.2, 0.9, 0.1},
                                          {1, 0.7, -0.4},  {1, 0.15, 0.1}};
    abut_scene *scene = load_body(text(CUBE SPLIT, field_of(_i)));
    for (size_t k = 0; k < ABUT_COUNT(stretches); k++) {
        deform(scene, random_deformation(stretches[k]));
        expect_near(stiffness_error(scene, "A"), 0, 1e-7);
        shake(scene, "A", 0.005);
        expect_near(stiffness_error(scene, "A"), 0, 1e-7);
        deform(scene, diagonal(stretches[k])); /* only some lanes of a pack then have anything to rotate */
        state_of(scene, "A")->x[13].x += 0.003;
        expect_near(stiffness_error(scene, "A"), 0, 1e-7);
    }
}
END_TEST

enum { DEGREES = 12 }; /* of freedom, of one tetrahedron */

/* Minus df/dx. */
typedef struct hessian {
    double at[DEGREES][DEGREES];
    abut_system *system;
} hessian;

static void read_hessian(void *data)
{
    hessian *result = data;
    abut_vec3 *product = abut_system_vector(result->system);
    abut_operator matrix = abut_system_linearise(result->system, 0, product);
    matrix.stiffness_factor = -1;
    for (uint32_t column = 0; column < DEGREES; column++) {
        abut_vec3 *direction = ABUT_SCRATCH_ZEROED(abut_vec3, DEGREES / 3 + 1);
        direction[column / 3] = abut_vec_from(column % 3, 1, 0, 0);
        abut_operator_apply(&matrix, direction, product);
        for (uint32_t row = 0; row < DEGREES; row++)
            result->at[row][column] = abut_along(product[row / 3], row % 3);
    }
}

static hessian hessian_of(abut_scene *scene, bool by_newton)
{
    hessian result = {.system = state_of(scene, "A")->solver.system};
    use_newton(scene, by_newton);
    expect(abut_scene_call(scene, read_hessian, &result) == ABUT_OK);
    return result;
}

/* By Gaussian elimination, after a shift that covers rounding. */
static bool is_semidefinite(hessian h)
{
    for (int k = 0; k < DEGREES; k++) {
        const double pivot = h.at[k][k] + 1e-6;
        if (!(pivot > 0))
            return false;
        for (int row = k + 1; row < DEGREES; row++)
            for (int column = k + 1; column < DEGREES; column++)
                h.at[row][column] -= h.at[row][k] * h.at[k][column] / pivot;
    }
    return true;
}

LOOP_TEST(under_newtons_method_the_stiffness_is_semidefinite_and_no_softer, MATERIALS)
{
    abut_scene *scene = load_body(text(TETRAHEDRON "%s", field_of(_i)));
    int indefinite = 0;
    for (int trial = 0; trial < 400; trial++) {
        deform(scene, random_deformation(random_stretches(trial % 2 ? -1.5 : 0.25, 2)));
        const hessian exact = hessian_of(scene, false), projected = hessian_of(scene, true);
        hessian added = projected;
        for (int row = 0; row < DEGREES; row++)
            for (int column = 0; column < DEGREES; column++)
                added.at[row][column] -= exact.at[row][column];
        expect(is_semidefinite(projected) && is_semidefinite(added));
        indefinite += !is_semidefinite(exact);
    }
    expect(indefinite > 50);
}
END_TEST

/* In a slight tension on all sides, the true stiffness is semidefinite already. */
LOOP_TEST(the_projection_leaves_a_stable_stiffness_and_all_forces_as_they_are, MATERIALS)
{
    abut_scene *scene = load_body(text(CUBE SPLIT, field_of(_i)));
    shake(scene, "A", 0.5);
    const abut_vec3 *before = forces_of(scene, "A");
    use_newton(scene, true);
    expect(memcmp(forces_of(scene, "A"), before, 27 * sizeof *before) == 0);
    deform(scene, random_deformation(abut_vec(1.01, 1.02, 1.03)));
    expect_near(stiffness_error(scene, "A"), 0, 1e-7);
}
END_TEST

/* The loop flattens and inverts the element, in two directions at once for a part of the way. */
LOOP_TEST(through_inversion_the_force_is_continuous_and_does_no_work_around_a_loop, MATERIALS)
{
    enum { STEPS = 4000 };
    abut_scene *scene = load_body(text(TETRAHEDRON "%s", field_of(_i)));
    const abut_state *state = state_of(scene, "A");
    const abut_mat3 axes = abut_mat_rotation(random_turn());
    abut_vec3 last_x[4], last_force[4];
    double work = 0, effort = 0, greatest = 0, jump = 0;
    for (int step = 0; step <= STEPS; step++) {
        const double angle = 2 * M_PI * step / STEPS;
        abut_mat3 gradient = diagonal(abut_vec(1.2, 0.6 + 0.5 * sin(angle), 0.5 + 0.8 * cos(angle)));
        gradient.y.x = 0.3 * sin(2 * angle);
        gradient.z.y = 0.1;
        deform(scene, abut_mat_rotated(axes, gradient));
        const abut_vec3 *force = forces_of(scene, "A");
        for (size_t i = 0; i < 4 && step > 0; i++) {
            const double part = abut_dot(abut_lerp(force[i], last_force[i], 0.5), abut_sub(state->x[i], last_x[i]));
            work += part;
            effort += fabs(part);
            greatest = fmax(greatest, abut_length(force[i]));
            jump = fmax(jump, abut_distance(force[i], last_force[i]));
        }
        memcpy(last_x, state->x, sizeof last_x);
        memcpy(last_force, force, sizeof last_force);
    }
    expect_near(work, 0, 1e-4 * effort);
    expect(jump < 0.03 * greatest);
}
END_TEST

/* Flat, inside out, mirrored, on a line, and at a point. */
static const abut_vec3 crushing[] = {{1, 1, 0}, {1, 1, -0.5}, {1, 1, -1}, {1, 0, 0}, {0, 0, 0}};

/* Whether all distances are as at rest, with the body the right way out. */
static void expect_recovered(const abut_state *state)
{
    for (size_t a = 0; a < state->count; a++)
        for (size_t b = 0; b < a; b++)
            expect_near(abut_distance(state->x[a], state->x[b]), abut_distance(state->rest_x[a], state->rest_x[b]),
                        0.02);
    const abut_vec3 *x = state->x;
    expect(abut_dot(abut_sub(x[2], x[0]), abut_cross(abut_sub(x[6], x[0]), abut_sub(x[18], x[0]))) > 0);
}

LOOP_TEST(a_crushed_cube_recovers_under_implicit_euler, 3 * MATERIALS)
{
    const char *const sets[] = {materials[_i / 3].parameters, materials[_i / 3].compressible,
                                materials[_i / 3].rubbery};
    for (size_t k = 0; k <= ABUT_COUNT(crushing); k++) {
        abut_scene *scene =
            load(text("<Node name='A'><EulerImplicitSolver rayleighMass='5' rayleighStiffness='0'/>"
                      "<CGLinearSolver iterations='100' tolerance='1e-8' threshold='0'/>" CUBE SPLIT "</Node>",
                      field_with(materials[_i / 3].name, sets[_i % 3])));
        if (k < ABUT_COUNT(crushing))
            deform(scene, diagonal(crushing[k]));
        else
            shake(scene, "A", 0.3);
        run(scene, 300);
        expect_recovered(state_of(scene, "A"));
    }
}
END_TEST

LOOP_TEST(a_crushed_element_has_a_finite_stress_that_pushes_it_open, MATERIALS)
{
    abut_scene *scene = load_body(text(TETRAHEDRON "%s", field_of(_i)));
    for (size_t k = 0; k < ABUT_COUNT(crushing); k++) {
        deform(scene, diagonal(crushing[k]));
        const abut_stress_field *fields = NULL;
        size_t count = 0;
        expect(abut_scene_stresses(scene, &fields, &count) == ABUT_OK && isfinite(fields->von_mises[0]));
        expect(fields->cauchy[0].z.z < 0 && forces_of(scene, "A")[3].z > 0);
        expect(is_semidefinite(hessian_of(scene, true)));
    }
}
END_TEST

/* The true stiffness is indefinite at a uniform stretch of 0.5. */
TEST(the_stiffness_is_stabilised_only_from_a_crush_until_the_recovery)
{
    static const struct {
        double stretch;
        bool stabilised;
    } stages[] = {{0.5, false}, {0.1, true}, {0.5, true}, {0.9, false}, {0.5, false}};
    abut_scene *scene = load_body(text(TETRAHEDRON "<UniformMass totalMass='1'/>%s", field_of(0)));
    for (size_t k = 0; k < ABUT_COUNT(stages); k++) {
        deform(scene, abut_mat_uniform(stages[k].stretch));
        run(scene, 1);
        deform(scene, abut_mat_uniform(0.5));
        expect(is_semidefinite(hessian_of(scene, false)) == stages[k].stabilised);
    }
}
END_TEST

TEST(a_hyperelastic_material_that_cannot_be_is_refused_with_a_remedy)
{
    static const char *const cases[][3] = {
        {"Ogden", "1 2 3", "no material 'Ogden'; write NeoHookean, "},
        {"", "1 2", "SOFA's default, ArrudaBoyce; set materialName to"},
        {"NeoHookean", "", "takes 2 numbers in ParameterSet, and it has 0; give mu and lambda"},
        {"StableNeoHookean", "1 2 3", "takes 2 numbers"},
        {"MooneyRivlin", "1 2", "give c1, c2 and the bulk modulus"},
        {"NeoHookean", "0 2", "make the first number positive"},
        {"StVenantKirchhoff", "3 -2", "make the second number greater than -2"},
        {"MooneyRivlin", "1 -1 5", "make the sum of the first two numbers positive"},
        {"MooneyRivlin", "1 1 0", "make the third number positive"},
    };
    for (size_t k = 0; k < ABUT_COUNT(cases); k++) {
        forget_messages();
        expect(!try_load("", text(TETRAHEDRON "%s", field_with(cases[k][0], cases[k][1]))));
        expect_has(messages(), cases[k][2]);
    }
    expect(!try_load("", text(CUBE "%s", field_of(0))));
    expect_has(messages(), "Hexa2TetraTopologicalMapping");
    load_body(text(TETRAHEDRON "%s", field_with("MooneyRivlin", "3 -1 9")));
    expect_has(messages(), "unstable at large strains");
}
END_TEST
