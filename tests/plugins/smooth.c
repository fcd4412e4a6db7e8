/* Ellipsoids and superquadrics. */
#include "ovals.h"
#include "solids.h"

LOOP_TEST(random_pairs_have_the_true_common_normal, 6)
{
    static const double kinds[][3] = {{2, 0, 0}, {100, 0, 0}, {1e4, 0, 0}, {3, 2, 8}, {10, 1.1, 4}, {3, 2, 100}};
    verdict sum = {0};
    seed((uint64_t)_i);
    try_ovals(_i < 3 ? 1500 : 150, kinds[_i][0], kinds[_i][1], kinds[_i][2], &sum);
    ck_assert_str_eq(messages(), "");
    expect_near(sum.gap, 0, 1e-9);
    expect_near(sum.better, 0, 2e-9);
    expect_near(sum.off, 0, _i < 3 ? 1e-9 : 1e-7);
    expect(sum.overlapping > sum.pairs / 5 && 10 * sum.confirmed > 9 * sum.overlapping);
}
END_TEST

typedef struct quadric {
    long double at[4][4];
} quadric;

/* Negative inside. */
static quadric quadric_of(const oval *own, double size)
{
    quadric made = {.at[3][3] = -1};
    for (uint32_t k = 0; k < 3; k++) {
        const abut_vec3 row = abut_rotate(own->turn, abut_vec_from(k, size / abut_along(own->radii, k), 0, 0));
        const long double plane[] = {row.x, row.y, row.z, -abut_dot(row, own->centre) / size};
        for (size_t n = 0; n < 16; n++)
            made.at[n / 4][n % 4] += plane[n / 4] * plane[n % 4];
    }
    return made;
}

/* det(lambda A + B), over the positive factors that leave it a single top. */
static long double characteristic(const quadric *a, const quadric *b, long double lambda)
{
    long double m[4][4];
    for (size_t n = 0; n < 16; n++)
        m[n / 4][n % 4] = lambda * a->at[n / 4][n % 4] + b->at[n / 4][n % 4];
    for (size_t k = 0; k < 4; k++) {

        for (size_t row = k + 1; row < 4; row++)
            for (size_t column = 4; column-- > k + 1;)
                m[row][column] -= m[row][k] / m[k][k] * m[k][column];
    }
    return m[3][3] / (1 + lambda);
}

/* It is negative at both ends, so it has two positive roots if it is ever positive. */
static bool has_two_positive_roots(const oval pair[2])
{
    const double size = abut_length(pair[0].radii);
    const quadric a = quadric_of(&pair[0], size), b = quadric_of(&pair[1], size);
    long double best = 0, most = -1e300L;
    for (int round = 0; round < 12; round++) {
        const long double from = best, step = 0.25L / powl(8, round);
        for (int k = round ? -8 : -60; k <= (round ? 8 : 60); k++) {
            const long double lambda = expl(from + k * step), value = characteristic(&a, &b, lambda);
            best = value > most ? from + k * step : best;
            most = fmaxl(most, value);
        }
    }
    return most > 0;
}

/* Each pair is also moved along its normal until the gap is 2e-9 of its size, either way. */
TEST(case_20_the_sign_agrees_with_the_characteristic_polynomial)
{
    enum { PAIRS = 300 };
    oval shapes[PAIRS][2];
    seed(20);
    for (size_t k = 0; k < PAIRS; k++)
        random_ovals(shapes[k], 5, 0, 0);
    for (size_t round = 0, count = 0; round < 2; round++) {
        abut_scene *scene = measure_ovals(context_with(1), shapes[0], PAIRS);
        const abut_contact *found = abut_scene_contacts(scene, &count);
        for (size_t k = 0; k < PAIRS; k++) {
            const double hair = (k % 2 ? 2e-9 : -2e-9) * abut_length(shapes[k][0].radii);
            expect(has_two_positive_roots(shapes[k]) == (found[k].gap > 0));
            expect(round == 0 || fabs(found[k].gap / hair - 1) < 0.01);
            shapes[k][1].centre = abut_madd(shapes[k][1].centre, hair - found[k].gap, found[k].normal);
        }
        abut_scene_free(scene);
    }
}
END_TEST

LOOP_TEST(case_21_a_ball_and_an_ellipsoid_on_one_axis, 9)
{
    static const char *const balls[] = {"<EllipsoidCollisionModel radii='5 5 5'/>",
                                        "<SphereCollisionModel radius='5'/>",
                                        "<SuperquadricCollisionModel radii='5 5 5'/>"};
    const double c = 9 - _i % 3;
    abut_scene *scene = load_pair(balls[_i / 3], "<EllipsoidCollisionModel radii='3 2 4'/>", 2);
    put_frame(scene, "B", abut_vec(c, 0, 0), abut_quat_identity());
    const abut_contact found = nearest(scene);
    expect_near(found.gap, c - 8, 1e-10);
    expect_vector(found.on_a, abut_vec(5, 0, 0), 1e-9);
    expect_vector(found.normal, abut_vec(1, 0, 0), 1e-9);
}
END_TEST

TEST(case_22_and_other_masses_are_exact)
{
    const double pi = ABUT_PI, disc = 4 * pow(tgamma(1.25), 2) / tgamma(1.5);
    expect_near(weigh("<SuperquadricCollisionModel exponents='4 4'/>").volume, 6.48199, 1e-5);
    const abut_bulk ellipsoid = abut_bulk_symmetric(8 * pi, abut_vec(1.6 * pi, 6.4 * pi, 14.4 * pi));
    expect_bulk(weigh("<EllipsoidCollisionModel radii='1 2 3'/>"), ellipsoid, 1e-13);
    expect_bulk(weigh("<SuperquadricCollisionModel radii='1 2 3'/>"), ellipsoid, 1e-13);
    expect_bulk(weigh("<SuperquadricCollisionModel radii='1 2 3' exponents='1 1'/>"),
                abut_bulk_symmetric(8, abut_vec(0.8, 3.2, 7.2)), 1e-13);
    expect_bulk(weigh("<SuperquadricCollisionModel exponents='1 2'/>"),
                abut_bulk_symmetric(2 * pi / 3, abut_vec(pi / 10, pi / 10, pi / 15)), 1e-13);
    expect_near(weigh("<SuperquadricCollisionModel exponents='1 4'/>").volume, 2 * disc / 3, 1e-13);
}
END_TEST

/* Neither the culls nor the last step's normal change what is found. */
LOOP_TEST(a_moving_pair_is_found_whenever_it_is_within_the_alarm_distance, 3)
{
    static const char *const models[] = {"<EllipsoidCollisionModel radii='1 0.5 0.05'/>",
                                         "<SuperquadricCollisionModel radii='1 0.5 0.3' exponents='3 5'/>",
                                         "<SphereCollisionModel radius='0.3'/>"};
    const char *other = "<EllipsoidCollisionModel radii='0.1 0.2 0.9'/>";
    abut_scene *warm = load_pair(other, models[_i], 0.1), *cold = load_pair(other, models[_i], 0.1);
    size_t near = 0, count = 0;
    for (int k = 0; k < 600; k++) {
        const abut_vec3 at = {0.9 * sin(0.03 * k), 0.5 * cos(0.043 * k), 0.7 * sin(0.017 * k)};
        const abut_quat turn = abut_quat_from_rotvec(abut_vec(0.02 * k, 1, sin(0.05 * k)));
        put_frame(warm, "B", at, turn);
        put_frame(cold, "B", at, turn);
        expect(abut_scene_measure(cold, INFINITY, false) == ABUT_OK);
        const double wanted = abut_scene_contacts(cold, &count)->gap, found = nearest(warm).gap;
        expect(wanted > 0.1 ? isinf(found) : fabs(found - wanted) < 1e-8);
        near += wanted <= 0.1;
    }
    expect(near > 50 && near < 590);
}
END_TEST

TEST(a_ball_within_an_ellipsoid_leaves_by_the_nearest_side)
{
    abut_scene *scene =
        load_pair("<EllipsoidCollisionModel radii='3 2 1'/>", "<SphereCollisionModel radius='0.1'/>", 0);
    expect_near(nearest(scene).gap, -1.1, 1e-12);
    put_frame(scene, "B", abut_vec(1, 0, 0), abut_quat_identity());
    expect_near(nearest(scene).gap, -sqrt(1 - 1.0 / 8) - 0.1, 1e-12);
}
END_TEST

TEST(a_fill_gives_ellipsoids_their_radii)
{
    const abut_scene *scene = load("<Node name='A'><GrainFill name='fill' box='0 0 0 9 9 9' count='20' diameter='1' "
                                   "elongation='2' flatness='1.5'/>"
                                   "<MechanicalObject template='Rigid3d' src='@fill'/><EllipsoidCollisionModel "
                                   "src='@fill'/><ShapeMass density='6'/></Node>");
    size_t count = 0;
    const abut_vec3 radii = abut_scene_models(scene, &count)[0]->half[7];
    expect_near(state_of(scene, "A")->mass[7], ABUT_PI, 1e-12);
    expect_vector(abut_scale(1 / radii.y, radii), abut_vec(2, 1, 1 / 1.5), 1e-12);
}
END_TEST

LOOP_TEST(a_bad_smooth_shape_is_explained, 4)
{
    static const char *const cases[][2] = {
        {"EllipsoidCollisionModel radii='1 2'", "radii has 2 numbers; give 3 for all"},
        {"EllipsoidCollisionModel radii='1 0 1'", "radii"},
        {"EllipsoidCollisionModel radii='1 1e-9 1'", "within a factor of"},
        {"SuperquadricCollisionModel exponents='2 0.5'", "would be concave"}};
    expect(!try_load("", frame("A", abut_zero(), abut_quat_identity(), text("<%s/>", cases[_i][0]))));
    expect_has(messages(), cases[_i][1]);
}
END_TEST
