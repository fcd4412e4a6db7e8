/* Beverloo's law, and a published simulation of a slot. A medium settles once, and is then included over each outlet.
 */
#include "validation.h"

#define SAVE "<GrainWriter filename='settled.xml'/>"
#define FLOOR_AT_ZERO "<PlaneCollisionModel normals='0 1 0'/>"
#define LAW(kn) "kn=" #kn ",restitution=0.7,mu=0.5"

enum { OUTLETS = 4, SIDES = 48 };

typedef struct line {
    double slope, offset;
} line;

static line fit(const double x[OUTLETS], const double y[OUTLETS])
{
    double sx = 0, sy = 0, xx = 0, xy = 0;
    for (size_t k = 0; k < OUTLETS; k++) {
        sx += x[k];
        sy += y[k];
        xx += x[k] * x[k];
        xy += x[k] * y[k];
    }
    const double slope = (OUTLETS * xy - sx * sy) / (OUTLETS * xx - sx * sx);
    return (line){slope, (sy - slope * sx) / OUTLETS};
}

typedef struct beverloo {
    double c, k, exponent;
} beverloo;

/* C and k at the law's own exponent; the exponent at the published k. */
static beverloo fit_law(const double outlets[OUTLETS], const double rates[OUTLETS], double exponent, double k)
{
    double roots[OUTLETS], log_outlets[OUTLETS], log_rates[OUTLETS];
    for (size_t n = 0; n < OUTLETS; n++) {
        roots[n] = pow(rates[n], 1 / exponent);
        log_outlets[n] = log(outlets[n] - k);
        log_rates[n] = log(rates[n]);
    }
    const line straight = fit(outlets, roots);
    return (beverloo){pow(straight.slope, exponent), -straight.offset / straight.slope,
                      fit(log_outlets, log_rates).slope};
}

/* Returns the solid fraction in `core`. */
static double settle(double dt, double gravity, double time, const char *inside, const char *core)
{
    abut_scene *scene = start(dt, gravity, text("%s<PorosityProbe box='%s' period='%g'/>", inside, core, time));
    run_until(scene, time);
    expect(abut_scene_conclude(scene, true) == ABUT_OK);
    return 1 - reading(scene, 0, "box_porosity");
}

/* The mass that passes y = 0 in a unit of time, between `from` and `to`, which is a multiple of it. */
static double discharge(double dt, double gravity, double from, double to, const char *inside, const char *sink)
{
    abut_scene *scene = start(dt, gravity,
                              text("%s<include href='settled.xml'/><FlowProbe normal='0 -1 0' period='%g'/>"
                                   "<GrainSink box='%s' period='%g'/>",
                                   inside, from, sink, from / 20));
    run_until(scene, from);
    const double before = reading(scene, 0, "mass");
    run_until(scene, to);
    return (reading(scene, 0, "mass") - before) / (to - from);
}

/* An upright cylinder on a flat ring. The outlet has the area of a circle of that diameter. */
static const char *round_bin(double width, double outlet)
{
    const double angle = 2 * ABUT_PI / SIDES, grown = sqrt(angle / sin(angle));
    const double radii[] = {grown * outlet / 2, width / 2, width / 2};
    const char *points = "", *quads = "";
    for (int ring = 0; ring < 3; ring++)
        for (int k = 0; k < SIDES; k++) {
            const int a = ring * SIDES + k, b = ring * SIDES + (k + 1) % SIDES;
            points = text("%s %g %d %g", points, radii[ring] * cos(k * angle), ring == 2 ? 120 : 0,
                          radii[ring] * sin(k * angle));
            if (ring < 2)
                quads = text("%s %d %d %d %d %d %d", quads, a, b, b + SIDES, a, b + SIDES, a + SIDES);
        }
    return text("<Node name='Bin'><MechanicalObject position='%s'/><MeshTopology triangles='%s'/>"
                "<TriangleCollisionModel " FIXED "/></Node>",
                points, quads);
}

TEST(case_12_a_round_outlet)
{
    const double dt = 0.0035, outlets[OUTLETS] = {6, 8, 10, 12};
    const char *law = linear(LAW(5e3));
    const char *grains = medium(false, 1, "cylinder='0 0 0 0 105 0 21.3' count='86000' diameter='0.95 1.05'", SAVE);
    const double solid = settle(dt, 1, 21, text("%s%s%s", law, round_bin(43, 0.01), grains), "-12 5 -12 12 40 12");
    double rates[OUTLETS];
    for (size_t k = 0; k < OUTLETS; k++)
        rates[k] =
            discharge(dt, 1, 7, 21, text("%s%s", law, round_bin(43, outlets[k])), "-99 -99 -99 99 -3 99") / solid;
    const beverloo found = fit_law(outlets, rates, 2.5, 1.5);
    report("12 Round outlet: C", found.c, 0.55, 0.65);
    report("12 Round outlet: k", found.k, 1, 2);
    expect(report("12 Round outlet: exponent, at k = 1.5", found.exponent, 2.4, 2.6));
}
END_TEST

static const char *side_walls(double width)
{
    return text("<PlaneCollisionModel points='%g 0 0 %g 0 0' normals='1 0 0 -1 0 0'/>", -width / 2, width / 2);
}

TEST(case_13_a_flat_silo_of_discs)
{
    const double dt = 0.0012, outlets[OUTLETS] = {7.5, 11.25, 16.875, 22.5};
    const char *common = text("%s%s", linear(LAW(5e4)), side_walls(90));
    const char *grains = medium(true, 1, "box='-45 0 45 160' count='8400' diameter='0.85 1.15'", SAVE);
    const double solid = settle(dt, 1, 36, text("%s" FLOOR_AT_ZERO "%s", common, grains), "-40 5 40 70");
    double rates[OUTLETS];
    for (size_t k = 0; k < OUTLETS; k++) {
        const char *floor = text("<Node><MechanicalObject template='Rigid2d' position='%g 0 0 %g 0 0'/>"
                                 "<PolygonCollisionModel points='-25 0 -24 -1 24 -1 25 0' " FIXED "/></Node>",
                                 -25 - outlets[k] / 2, 25 + outlets[k] / 2);
        rates[k] = discharge(dt, 1, 12, k < 2 ? 72 : 36, text("%s%s", common, floor), "-99 -99 99 -3");
    }
    const beverloo found = fit_law(outlets, rates, 1.5, 2.17);
    report("13 Discs: C on the grains' density", found.c, 0.85 * 1.22, 1.15 * 1.22);
    report("13 Discs: C on the bulk density", found.c / solid, 0.85 * 1.46, 1.15 * 1.46);
    report("13 Discs: k", found.k, 2.17, 2.17);
    expect(report("13 Discs: exponent, at k = 2.17", found.exponent, 1.4, 1.6));
}
END_TEST

TEST(case_14_a_slot)
{
    const char *common =
        text("%s<GrainDomain box='-1 -1 0 1 1 0.0056' periodic='z'/>",
             granular("HertzMindlin", "young=1e6,poisson=0.3,restitution=0.94,mu=0.2,rolling=0.09", ""));
    const char *walls = text("<Node><GrainMaterial restitution='0.9'/>%s", side_walls(0.12544));
    const char *grains =
        medium(false, 2500, "box='-0.0627 0 0 0.0627 0.24 0.0056' count='6790' diameter='0.00224'", SAVE);
    settle(1e-5, G, 0.8, text("%s%s" FLOOR_AT_ZERO "</Node>%s", common, walls, grains), "-0.05 0 0 0.05 0.05 0.0056");
    const char *floor = "<MechanicalObject template='Rigid3d' position='-0.062544 -0.0001 0 0 0 0 1 0.062544 -0.0001 0 "
                        "0 0 0 1'/><OBBCollisionModel extents='0.05 0.0001 0.05 0.05 0.0001 0.05' " FIXED "/></Node>";
    const double rate = discharge(1e-5, G, 0.2, 0.6, text("%s%s%s", common, walls, floor), "-1 -1 -1 1 -0.01 1");
    expect(report("14 Slot: g/s", 1000 * rate, 0.9 * 91.73, 1.1 * 91.73));
}
END_TEST
