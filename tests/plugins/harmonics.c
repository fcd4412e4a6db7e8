/* Spherical-harmonic grains, against dense meshes from an independent sum. */
#include "solids.h"

#include <stdio.h>
#include <unistd.h>

#define AGGREGATE SOURCE_FOLDER "/../shared/data/spherical-harmonics/AZ0.5-anm-00003-deg12.txt"

enum { DEGREE = 12, RINGS = 100 };

static double terms[DEGREE + 1][DEGREE + 1][2]; /* times the harmonics' norms */

static void set_term(int n, int m, double real, double imaginary)
{
    const double norm = sqrt((2 * n + 1) / (4 * ABUT_PI) * tgamma(n - m + 1) / tgamma(n + m + 1)) * (m > 0 ? 2 : 1);
    terms[n][m][0] = norm * real;
    terms[n][m][1] = norm * imaginary;
}

static double radius_along(abut_vec3 way)
{
    const double angle = atan2(way.y, way.x);
    double sum = 0, diagonal = 1;
    for (int m = 0; m <= DEGREE; diagonal *= -(2 * m + 1) * hypot(way.x, way.y), m++) {
        const double c = cos(m * angle), s = sin(m * angle);
        double legendre = diagonal, before = 0;
        for (int n = m; n <= DEGREE; n++) {
            sum += legendre * (terms[n][m][0] * c - terms[n][m][1] * s);
            const double next = ((2 * n + 1) * way.z * legendre - (n + m) * before) / (n + 1 - m);
            before = legendre;
            legendre = next;
        }
    }
    return sum;
}

/* Of mean radius 1, with deep hollows. Unless `both`, the rows of negative order are left out. */
static void invent_grain(const char *name, bool both)
{
    FILE *file = fopen(name, "w");
    expect(file);
    seed(5);
    for (int n = 0; n <= DEGREE; n++)
        for (int m = 0; m <= n; m++) {
            const double size = 0.7 / (1 + n * n), real = n ? uniform(-size, size) : sqrt(4 * ABUT_PI),
                         imaginary = m ? uniform(-size, size) : 0;
            set_term(n, m, real, imaginary);
            fprintf(file, "%d %d %.17g %.17g\n", n, m, real, imaginary);
            if (both && m > 0)
                fprintf(file, "%d, %d, %.17g, %.17g # its mirror\n", n, -m, m % 2 ? -real : real,
                        m % 2 ? imaginary : -imaginary);
        }
    fclose(file);
}

static void need_aggregate(void)
{
    if (access(AGGREGATE, R_OK) != 0)
        skip("there is no ../shared");
}

/* At a mean radius of 1. */
static double read_aggregate(void)
{
    double mean = 0;
    for (char *at = strchr(read_file(AGGREGATE), '\n'); at[1]; at = strchr(at, '\n')) {
        const int n = (int)strtol(at, &at, 10), m = (int)strtol(at, &at, 10);
        const double real = strtod(at, &at), imaginary = strtod(at, &at);
        mean = n == 0 ? real / sqrt(4 * ABUT_PI) : mean;
        set_term(n, m, real / mean, imaginary / mean);
    }
    return mean;
}

static abut_surface dense_mesh(void)
{
    double outline[RINGS + 1][2];
    for (size_t k = 0; k <= RINGS; k++) {
        outline[k][0] = k % RINGS ? sin(ABUT_PI * (double)k / RINGS) : 0;
        outline[k][1] = -cos(ABUT_PI * (double)k / RINGS);
    }
    const abut_surface made = lathe((const double(*)[2])outline, RINGS + 1, (size_t)2 * RINGS);
    for (abut_vec3 *p = made.points.at; p < made.points.at + made.points.count; p++)
        *p = abut_scale(radius_along(*p), *p);
    return made;
}

TEST(case_23_the_volume_of_a_real_aggregate)
{
    need_aggregate();
    expect_near(weigh("<SphericalHarmonicCollisionModel filename='" AGGREGATE "'/>").volume, 483.697706, 1e-8 * 483.7);
}
END_TEST

/* The cube of a ripple of odd order has no mean, so only its square adds to the ball's volume. */
TEST(a_ripple_of_high_degree_has_its_volume)
{
    write_file("g.txt", "0 0 3.5 0\n62 -1 0.05 0.02\n");
    const double radius = 3.5 / sqrt(4 * ABUT_PI);
    expect_near(weigh("<SphericalHarmonicCollisionModel filename='g.txt'/>").volume,
                4 * ABUT_PI / 3 * pow(radius, 3) + 2 * radius * (0.05 * 0.05 + 0.02 * 0.02), 1e-12);
}
END_TEST

LOOP_TEST(the_mass_is_that_of_a_dense_mesh, 2)
{
    invent_grain("grain.txt", _i);
    const abut_surface mesh = dense_mesh();
    expect_bulk(weigh("<SphericalHarmonicCollisionModel filename='grain.txt' scale='2'/>"),
                abut_bulk_scaled(abut_bulk_within(mesh.points.at, mesh.triangles.at, mesh.triangles.count / 3), 2),
                2e-3);
}
END_TEST

typedef struct trial {
    abut_scene *scene;
    abut_surface mesh;
    abut_bvh nest;
    int other;
} trial;

static double distance_from_other(const trial *own, abut_vec3 p, double below)
{
    if (own->other == 1)
        return abut_length(p) - 0.6;
    if (own->other == 2) {
        const abut_vec3 over = abut_sub(abut_vec_abs(p), abut_vec(0.5, 0.7, 0.9));
        return abut_length(abut_vec_max(over, abut_zero())) + fmin(0, fmax(over.x, fmax(over.y, over.z)));
    }
    if (abut_length(p) > 2.6 + below)
        return INFINITY;
    const double over = abut_length(p) - radius_along(abut_unit(p));
    uint32_t item = 0;
    return over > 0.3 + 2 * fabs(below) ? HUGE_VAL
                                        : copysign(abut_distance(p, abut_bvh_nearest(&own->nest, p, &item)), over);
}

/* Each pose is brought to a small gap or overlap. A box's edge that enters the grain lies deeper than any of the
 * grain's points lie in the box, so boxes stay apart. */
static void compare_gaps(void *data)
{
    trial *own = data;
    own->nest = abut_bvh_make(&own->mesh);
    for (int k = 0; k < 8; k++) {
        const abut_vec3 way = random_direction();
        const abut_quat turn = random_turn();
        const double wanted = own->other == 2 ? uniform(0.005, 0.05) : uniform(-0.04, 0.05);
        double far = 4, found = 0, least = 0.1;
        for (int round = 0; round < 12; round++) {
            far -= round ? 0.8 * (fmin(found, 0.3) - wanted) : 0;
            put_frame(own->scene, "B", abut_scale(far, way), turn);
            found = nearest(own->scene).gap;
            round -= found > 0.3 && round > 0;
        }
        for (size_t n = 0; n < own->mesh.points.count; n++)
            least = fmin(least, distance_from_other(
                                    own, abut_unrotate(turn, abut_madd(own->mesh.points.at[n], -far, way)), least));
        for (uint32_t n = 0, item = 0; n < 12 * 101 && own->other == 2; n++) {
            const uint32_t edge = n / 101;
            const abut_vec3 on =
                abut_times(abut_vec(0.5, 0.7, 0.9),
                           abut_vec_from(edge / 4, n % 101 / 50.0 - 1, edge & 1U ? 1 : -1, edge & 2U ? 1 : -1));
            const abut_vec3 p = abut_madd(abut_rotate(turn, on), far, way);
            least = abut_length(p) - radius_along(abut_unit(p)) < 0.3
                        ? fmin(least, abut_distance(p, abut_bvh_nearest(&own->nest, p, &item)))
                        : least;
        }
        expect_near(found, least, 5e-3);
    }
}

LOOP_TEST(gaps_are_those_of_a_dense_mesh, 6)
{
    if (_i < 3)
        invent_grain("grain.txt", false);
    else
        need_aggregate();
    const char *grain = text("<SphericalHarmonicCollisionModel filename='%s' scale='%.17g'/>",
                             _i < 3 ? "grain.txt" : AGGREGATE, _i < 3 ? 1 : 1 / read_aggregate());
    const char *others[] = {grain, "<SphereCollisionModel radius='0.6'/>",
                            "<OBBCollisionModel extents='0.5 0.7 0.9'/>"};
    seed((uint64_t)_i);
    trial own = {load_pair(grain, others[_i % 3], 0.3), dense_mesh(), .other = _i % 3};
    expect(abut_call(context_with(1), compare_gaps, &own) == ABUT_OK);
}
END_TEST

/* r = 1 + 0.6 cos^2 is widest off its equator, in two rings. */
TEST(a_peanut_lies_on_two_points)
{
    write_file("peanut.txt",
               text("n m re im\n0 0 %.17g 0\n2 0 %.17g 0\n", sqrt(4 * ABUT_PI) * 1.4, 0.8 * sqrt(4 * ABUT_PI / 5)));
    abut_scene *scene = load_pair("<SphericalHarmonicCollisionModel filename='peanut.txt'/>",
                                  "<OBBCollisionModel extents='1 9 9'/>", 0.05);
    const double sine = sqrt(2.2 / 3.6), widest = sine * (2.2 - 1.2 * sine * sine);
    put_frame(scene, "B", abut_vec(1 + widest + 0.01, 0, 0), abut_quat_identity());
    size_t count = 0;
    const abut_contact *found = detect(scene, &count);
    expect(count == 2 && found[0].on_a.z * found[1].on_a.z < -0.5);
    expect_near(found[0].gap, 0.01, 1e-4);
    expect_near(found[1].gap, 0.01, 1e-4);
}
END_TEST

TEST(any_mesh_that_a_loader_reads_is_fitted)
{
    const char *octahedron = "$NOD\n6\n1 1 0 0\n2 0 1 0\n3 -1 0 0\n4 0 -1 0\n5 0 0 1\n6 0 0 -1\n$ENDNOD\n$ELM\n8\n"
                             "1 2 1 1 3 1 2 5\n2 2 1 1 3 2 3 5\n3 2 1 1 3 3 4 5\n4 2 1 1 3 4 1 5\n"
                             "5 2 1 1 3 2 1 6\n6 2 1 1 3 3 2 6\n7 2 1 1 3 4 3 6\n8 2 1 1 3 1 4 6\n$ENDELM\n";
    write_file("grain.msh", octahedron);
    write_file("grain.Gmsh", octahedron);
    expect_bulk(weigh("<SphericalHarmonicCollisionModel filename='grain.Gmsh' degree='4'/>"),
                weigh("<SphericalHarmonicCollisionModel filename='grain.msh' degree='4'/>"), 1e-12);
}
END_TEST

TEST(a_fit_gives_back_the_grain_where_its_mesh_was)
{
    const abut_surface mesh = (invent_grain("grain.txt", false), dense_mesh());
    for (size_t k = 0; k < mesh.points.count; k++)
        mesh.points.at[k].x += 5;
    write_obj("grain.obj", &mesh);
    abut_bulk wanted = weigh("<SphericalHarmonicCollisionModel filename='grain.txt'/>");
    wanted.centroid.x += 5;
    expect_bulk(weigh("<SphericalHarmonicCollisionModel filename='grain.obj' degree='16'/>"), wanted, 2e-3);
    expect(!strstr(messages(), "star-shaped"));
}
END_TEST

/* To second order, the volume of a rough ball grows by three times the variance of its radius. */
TEST(random_grains_have_their_spectrum_and_differ)
{
    const abut_bulk one = weigh("<SphericalHarmonicCollisionModel spectrum='0.01 0 0.02'/>"),
                    other = weigh("<SphericalHarmonicCollisionModel spectrum='0.01 0 0.02' seed='2'/>");
    expect_near(one.volume / (4 * ABUT_PI / 3), 1 + 3 * 5e-4, 3e-5);
    expect_near(other.volume, one.volume, 2e-4);
    expect(fabs(one.inertia.x.y - other.inertia.x.y) > 1e-4);
}
END_TEST

LOOP_TEST(a_bad_file_of_coefficients_is_explained, 7)
{
    static const char *const cases[][2] = {
        {"", "g.txt:1: error: the grain has no size"},
        {"0 0 1 0\n2 1 0.1\n", "g.txt:2: error: a row is four numbers"},
        {"0 0 1 0\n\n1 2 0 0\n", "g.txt:3: error: there is no harmonic"},
        {"0 0 1 0\n0 0 1 0\n", "line 1 has already given"},
        {"0 0 1 0\n1 1 0.1 0\n1 -1 0.1 0\n", "g.txt:3: error: this row would make the radius complex"},
        {"0 0 1 0\n99 0 0 0\n", "is above 64"},
        {"0 0 1 0\n2 0 3 0\n", "falls to zero"}};
    write_file("g.txt", cases[_i][0]);
    expect(!try_load(
        "", frame("A", abut_zero(), abut_quat_identity(), "<SphericalHarmonicCollisionModel filename='g.txt'/>")));
    expect_has(messages(), cases[_i][1]);
}
END_TEST

TEST(a_spreadsheet_of_coefficients_reads_as_the_plain_file)
{
    write_file("a.txt", "0 0 3.5 0\n2 1 0.25 -0.5\n");
    write_file("b.csv", "Stone 7\r\n\"Imaginary\";m;n;Real;note\r\n0;0;0;3,5;\r\n-0,5;1;2;0,25;x\r\n");
    expect_bulk(weigh("<SphericalHarmonicCollisionModel filename='b.csv'/>"),
                weigh("<SphericalHarmonicCollisionModel filename='a.txt'/>"), 0);
}
END_TEST
