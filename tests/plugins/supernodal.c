/* The direct solver on systems large enough for CHOLMOD, against the matrix-free product and conjugate gradients. */
#include "plugins/solvers/cholesky.h"
#include "tests/support.h"

#include <dirent.h>

#define DAMPED "<EulerImplicitSolver rayleighMass='0.1' rayleighStiffness='0.1'/>"
#define DIRECT "<SparseLDLSolver/>"
#define CONVERGED "<CGLinearSolver iterations='2000' tolerance='1e-14' threshold='0'/>"
#define CORRECTION "<LinearSolverConstraintCorrection/>"
#define ELASTIC "<MechanicalObject/><UniformMass totalMass='100'/><TetrahedronFEMForceField youngModulus='3000'/>"
#define CUBE "<RegularGridTopology n='13 13 13' min='0 0 0' max='1 1 1'/>" ELASTIC

/* Its lowest nodes are the first, and are at the contact distance from SHEET. */
#define PLATE "<RegularGridTopology n='17 17 4' min='0 0 0.01' max='1 1 0.31'/>" ELASTIC
enum { PLATE_BASE = 17 * 17 };

static const cholesky_solver *cholesky_of(const abut_scene *scene, const char *node)
{
    return cholesky_solver_of(state_of(scene, node)->solver.system->linear_solver);
}

static void expect_same_velocities(const abut_state *a, const abut_state *b, double tolerance)
{
    for (size_t slot = 0; slot < abut_slots(a); slot++)
        expect_vector(a->v[slot], b->v[slot], tolerance);
}

#define CLAMP "<FixedProjectiveConstraint indices='0 12 168 500'/>"
/* It has no stiffness, so without the mass its rows are zero. */
#define LONE_POINT "<Node><MechanicalObject position='2 2 2'/><UniformMass totalMass='1'/></Node>"

/* The matrix is mass M - K. */
typedef struct matrix_case {
    const char *holds;
    double mass;
    bool definite; /* once the singular directions of single slots are left out */
} matrix_case;

static const matrix_case matrices[] = {
    {"", 100, true},
    {CLAMP, 100, true},
    {CLAMP "<FixedPlaneProjectiveConstraint direction='1 2 3' indices='7 900 2000'/>", 100, true},
    {CLAMP LONE_POINT, 0, true},
    {"", 0, false}, /* singular in the rigid motions */
    {CLAMP, -1000, false},
};

typedef struct trial {
    const matrix_case *kind;
    abut_system *system;
    abut_operator matrix;
    abut_component solver; /* one of the trial's own, whose memory ends with the call */
} trial;

static abut_vec3 *product(const trial *test, const abut_vec3 *x)
{
    abut_vec3 *y = ABUT_NEW(abut_vec3, test->system->slots);
    abut_operator_apply(&test->matrix, x, y);
    return y;
}

static abut_vec3 *random_motion(const trial *test)
{
    abut_vec3 *x = ABUT_NEW(abut_vec3, test->system->slots);
    for (size_t slot = 0; slot < test->system->slots; slot++)
        x[slot] = random_vector(1);
    abut_system_project(test->system, x);
    return x;
}

static void expect_solves(const trial *test, abut_vec3 *x, const abut_vec3 *b)
{
    abut_system_project(test->system, x);
    const abut_vec3 *image = product(test, x);
    for (size_t slot = 0; slot < test->system->slots; slot++)
        expect_vector(image[slot], b[slot], 1e-6);
}

static void check_solve(trial *test)
{
    const size_t slots = test->system->slots;
    const abut_linear_solver *functions = test->solver.type->functions;
    const abut_vec3 *b = product(test, random_motion(test));
    abut_vec3 *x = ABUT_NEW(abut_vec3, slots);
    functions->solve(test->solver.self, &test->matrix, b, x);
    expect_solves(test, x, b);
    if (test->system->roots.count > 1)
        expect_vector(x[slots - 1], abut_zero(), 0);

    abut_mat3 *sides = ABUT_NEW(abut_mat3, slots);
    for (size_t slot = 0; slot < slots; slot++)
        sides[slot].z = b[slot];
    functions->solve_again(test->solver.self, sides, abut_sets_make(slots), slots);
    for (size_t slot = 0; slot < slots; slot++)
        x[slot] = sides[slot].z;
    expect_solves(test, x, b);
}

static void with_matrix(void *data, void (*check)(trial *test))
{
    trial *test = data;
    test->matrix = abut_system_linearise(test->system, 0, ABUT_NEW(abut_vec3, test->system->slots));
    test->matrix.mass_factor = test->kind->mass;
    test->matrix.stiffness_factor = -1;
    test->solver = *test->system->linear_solver;
    test->solver.self = abut_alloc(1, test->solver.type->self_size);
    check(test);
}

static void check_both_signs(trial *test)
{
    check_solve(test);
    expect((cholesky_solver_of(&test->solver) != NULL) == test->kind->definite);
    if (test->kind->definite)
        return;
    test->matrix.mass_factor = 100; /* CHOLMOD takes over again after it has failed */
    check_solve(test);
    expect(cholesky_solver_of(&test->solver));
}

static void solve_in_call(void *data)
{
    with_matrix(data, check_both_signs);
}

static void try_matrix(const matrix_case *kind, void (*body)(void *data))
{
    abut_scene *scene = load(text("<Node name='A'>" DAMPED DIRECT CUBE "%s</Node>", kind->holds));
    run(scene, 1);
    trial test = {.kind = kind, .system = state_of(scene, "A")->solver.system};
    expect(abut_call(context_with(1), body, &test) == ABUT_OK);
}

LOOP_TEST(a_large_solve_leaves_no_residual, ABUT_COUNT(matrices))
{
    seed(1 + (uint64_t)_i);
    try_matrix(&matrices[_i], solve_in_call);
}
END_TEST

/* One column of a forward solution, with its zeros. */
static const double *expand(const forward_solution *solution, size_t column, size_t rows)
{
    double *dense = ABUT_NEW(double, rows);
    const double *value = solution->values + column * solution->length;
    for (size_t r = 0; r < solution->range_count; r++)
        for (uint32_t k = 0; k < solution->ranges[r].count; k++)
            dense[solution->ranges[r].first + k] = *value++;
    return dense;
}

/* For b = A x, a . x must be (L^-1 a) . (L^-1 b). The first load is b, on every slot. */
static void check_forward(trial *test)
{
    enum { LOADS = 50, SLOTS_EACH = 3 };
    const size_t slots = test->system->slots;
    check_solve(test);
    const abut_vec3 *x = random_motion(test), *b = product(test, x);
    abut_mat3 *dense = ABUT_NEW(abut_mat3, slots), blocks[LOADS][SLOTS_EACH];
    for (size_t slot = 0; slot < slots; slot++)
        dense[slot].x = b[slot];
    uint32_t loaded[LOADS][SLOTS_EACH];
    sparse_load loads[LOADS] = {{abut_sets_make(slots), dense, (uint32_t)slots}};
    for (size_t n = 1; n < LOADS; n++) {
        for (size_t k = 0; k < SLOTS_EACH; k++) {
            loaded[n][k] = n == 1 && k == 0 ? 0 /* a clamped one */ : (uint32_t)uniform(0, (double)slots);
            blocks[n][k] = abut_mat_columns(random_vector(1), random_vector(1), random_vector(1));
        }
        loads[n] = (sparse_load){loaded[n], blocks[n], SLOTS_EACH};
    }
    forward_solution solutions[LOADS];
    cholesky_solver_of(&test->solver)->solve_forward(test->solver.self, loads, LOADS, solutions);

    const double *of_b = expand(&solutions[0], 0, 3 * slots);
    for (size_t n = 1; n < LOADS; n++) {
        abut_vec3 wanted = abut_zero();
        for (size_t k = 0; k < SLOTS_EACH; k++)
            wanted = abut_add(wanted, abut_apply_transposed(blocks[n][k], x[loaded[n][k]]));
        for (uint32_t column = 0; column < 3; column++) {
            const double *of_a = expand(&solutions[n], column, 3 * slots);
            double found = 0;
            for (size_t row = 0; row < 3 * slots; row++)
                found += of_a[row] * of_b[row];
            expect_near(found, abut_along(wanted, column), 1e-9);
        }
    }
}

static void forward_in_call(void *data)
{
    with_matrix(data, check_forward);
}

TEST(forward_solutions_give_the_compliance)
{
    seed(7);
    try_matrix(&matrices[1], forward_in_call);
}
END_TEST

#define RELEASED_CUBE(solver) "<Node name='A'>" DAMPED solver CUBE "<FixedProjectiveConstraint endTime='0.015'/></Node>"

TEST(a_large_body_stays_right_when_its_pattern_changes)
{
    abut_scene *direct = load_with(DOWN, RELEASED_CUBE(DIRECT)), *iterated = load_with(DOWN, RELEASED_CUBE(CONVERGED));
    run(direct, 1);
    expect_vector(state_of(direct, "A")->v[0], abut_zero(), 0);
    run(direct, 3);
    run(iterated, 4);
    expect(cholesky_of(direct, "A") && state_of(direct, "A")->v[0].z < 0);
    expect_same_velocities(state_of(direct, "A"), state_of(iterated, "A"), 1e-9);
}
END_TEST

/* Throws the plate's first nodes at the floor, and lifts the others. */
static void throw_plate(const abut_scene *scene, const char *node, size_t falling)
{
    abut_state *state = state_of(scene, node);
    seed(3);
    for (size_t i = 0; i < state->count; i++)
        state->v[i] = abut_add(random_vector(0.05), abut_vec(0, 0, i < falling ? -1 : 0.1));
}

static const char *floor_with(const char *solver)
{
    return text("<FreeMotionAnimationLoop/>%s%s" SHEET, solver,
                pipeline("MinProximityIntersection", 0.03, 0.01, "FrictionContactConstraint"));
}

/* With few nodes falling, each contact costs a solve. With many, they are swept through the factor. Either way, no node
 * may end below the floor, and the reported forces must give the same step under conjugate gradients. */
LOOP_TEST(contacts_move_a_large_body_as_their_forces_would, 2)
{
    const size_t falling = _i ? PLATE_BASE / 2 : 4;
    abut_scene *touching =
        load(text("%s<Node name='A'>" DAMPED DIRECT PLATE "<PointCollisionModel/>" CORRECTION "</Node>",
                  floor_with("<BlockGaussSeidelConstraintSolver tolerance='1e-14'/>")));
    throw_plate(touching, "A", falling);
    run(touching, 1);
    expect(cholesky_of(touching, "A"));

    const abut_state *plate = state_of(touching, "A");
    size_t count = 0, acting = 0;
    const abut_contact *contacts = abut_scene_contacts(touching, &count);
    const char *indices = "", *forces = "";
    expect(count == PLATE_BASE);
    for (size_t k = 0; k < count; k++) {
        const bool is_second = contacts[k].normal.z > 0;
        const uint32_t node = is_second ? contacts[k].j : contacts[k].i;
        const abut_vec3 force = abut_scale(is_second ? 1 : -1, contacts[k].force);
        expect(force.z >= 0 && plate->x[node].z > 0.01 - 1e-10);
        if (force.z == 0)
            continue;
        expect_near(plate->x[node].z, 0.01, 1e-10);
        indices = text("%s %u", indices, node);
        forces = text("%s %s", forces, vector_text(force));
        acting++;
    }
    expect(acting >= falling && acting < count);

    abut_scene *pushed =
        load(text("<Node name='A'>" DAMPED CONVERGED PLATE "<ConstantForceField indices='%s' forces='%s'/></Node>",
                  indices, forces));
    throw_plate(pushed, "A", falling);
    run(pushed, 1);
    expect_same_velocities(plate, state_of(pushed, "A"), 1e-9);
}
END_TEST

/* The other side of the joints is a large plate too, or a small one that keeps the block factorisation. */
LOOP_TEST(joints_between_two_bodies_close_and_keep_the_momentum, 2)
{
    const char *other = _i ? PLATE : "<RegularGridTopology n='17 2 2' min='0 0 0.01' max='1 1 1'/>" ELASTIC;
    abut_scene *scene = load(text("<FreeMotionAnimationLoop/><BlockGaussSeidelConstraintSolver tolerance='1e-14'/>"
                                  "<Node name='A'>" UNDAMPED DIRECT PLATE CORRECTION "</Node>"
                                  "<Node name='B'>" UNDAMPED DIRECT "%s" CORRECTION "</Node>"
                                  "<BilateralLagrangianConstraint object1='@A' object2='@B' first_point='0 1 9' "
                                  "second_point='0 1 9'/>",
                                  other));
    abut_state *a = state_of(scene, "A"), *b = state_of(scene, "B");
    const abut_vec3 velocity = abut_vec(0.1, 0.2, -0.3);
    for (size_t i = 0; i < a->count; i++)
        a->v[i] = velocity;
    run(scene, 1);
    expect(cholesky_of(scene, "A") && (cholesky_of(scene, "B") != NULL) == _i);
    expect_vector(a->x[1], b->x[1], 1e-11);
    expect_vector(a->x[9], b->x[9], 1e-11);
    abut_vec3 momentum = abut_zero();
    for (size_t i = 0; i < a->count + b->count; i++)
        momentum = i < a->count ? abut_madd(momentum, a->mass[i], a->v[i])
                                : abut_madd(momentum, b->mass[i - a->count], b->v[i - a->count]);
    expect_vector(momentum, abut_scale(100, velocity), 1e-9);
}
END_TEST

static size_t count_threads(void)
{
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    expect(tasks);
    while (readdir(tasks))
        count++;
    closedir(tasks);
    return count;
}

static abut_scene *three_plates(uint32_t threads)
{
    const char *plates = floor_with("<BlockGaussSeidelConstraintSolver maxIterations='5'/>");
    for (int32_t k = 0; k < 3; k++)
        plates = text("%s<Node name='A%d'>" DAMPED DIRECT PLATE "<PointCollisionModel group='1'/>" CORRECTION "</Node>",
                      plates, k);
    use_threads(threads);
    abut_scene *scene = load_with(DOWN, plates);
    run(scene, 2);
    return scene;
}

TEST(threads_change_no_large_solve)
{
    const abut_scene *shared = three_plates(3), *alone = three_plates(1);
    for (int32_t k = 0; k < 3; k++) {
        const char *node = text("A%d", k);
        expect(cholesky_of(shared, node) && force_on(shared, node).z > 0);
        expect_same_velocities(state_of(shared, node), state_of(alone, node), 0);
    }
}
END_TEST

TEST(a_large_solve_starts_no_thread_and_leaves_the_hosts_random_numbers)
{
    abut_scene *scene = load_with(DOWN, "<Node name='A'>" DAMPED DIRECT CUBE "</Node>");
    const size_t threads = count_threads();
    srandom(5); /* NOLINT(cert-msc32-c,cert-msc51-cpp): the sequence must repeat */
    const int64_t first = random();
    srandom(5); /* NOLINT(cert-msc32-c,cert-msc51-cpp) */
    run(scene, 1);
    expect(cholesky_of(scene, "A"));
    expect(count_threads() == threads);
    expect(random() == first);
}
END_TEST
