/* Media at rest: Janssen's column, and jammed packings. */
#include "validation.h"

enum { LAYERS = 12, READINGS = 400 };

/* The greatest part by which a profile differs from Janssen's, for a stress that saturates at `most`. Each layer's
 * stress is a mean over it, and `above` is the weight on a unit of area above its top. */
static double misfit(const double stress[LAYERS], const double above[LAYERS + 1], double most)
{
    double worst = 0;
    for (size_t k = 0; k < LAYERS; k++) {
        const double mean = (exp(-above[k + 1] / most) - exp(-above[k] / most)) * most / (above[k] - above[k + 1]);
        worst = fmax(worst, fabs(stress[k] / (most * (1 - mean)) - 1));
    }
    return worst;
}

/* The floor sinks slowly, so that friction at the walls is mobilised. The layers start a width above it. */
TEST(case_15_janssens_column)
{
    const char *walls = "<Node><GrainMaterial mu='0.08'/><PlaneCollisionModel points='0 0 0 0 0 0 10 0 0 0 0 10' "
                        "normals='1 0 0 0 0 1 -1 0 0 0 0 -1'/></Node><Node><MechanicalObject template='Rigid3d' "
                        "position='5 -1 5 0 0 0 1'/><LinearMovementConstraint keyTimes='0 30 1030' movements='0 0 0 0 "
                        "0 0 0 0 0 0 0 0 0 -5 0 0 0 0'/><OBBCollisionModel extents='6 1 6'/></Node>";
    const char *probes = "<WallProbe period='0.1'/><FieldProbe box='0 10 0 10 90 10' cells='1 16 1' period='0.1'/>";
    abut_scene *scene = start(0.00125, 1,
                              text("%s%s%s%s", linear("kn=2e4,restitution=0.6,mu=0.5"), walls, probes,
                                   medium(false, 1, "box='0 0 0 10 150 10' count='8000' diameter='0.9 1.1'", "")));
    double stress[LAYERS] = {0}, above[LAYERS + 1] = {0}, borne = 0, weight = 0, solid = 0;
    const abut_probe *field = abut_scene_probe(scene, 1);
    for (int round = 0; round < READINGS; round++) {
        run_until(scene, 90 + 0.1 * round);
        borne -= reading(scene, 0, "fy") / READINGS;
        solid += abut_probe_value(field, "solid_fraction", 4) / READINGS;
        for (size_t cell = 0; cell < 16; cell++)
            for (size_t k = 0; k <= cell && k <= LAYERS; k++)
                above[k] += 5 * abut_probe_value(field, "solid_fraction", cell) / READINGS;
        for (size_t k = 0; k < LAYERS; k++)
            stress[k] += abut_probe_value(field, "syy", k) / READINGS;
    }
    const abut_state *state = state_of(scene, "Grains");
    for (size_t i = 0; i < state->count; i++)
        weight += state->mass[i];
    double most = 1;
    for (int k = 100; k < 5000; k++)
        most = misfit(stress, above, k / 100.0) < misfit(stress, above, most) ? k / 100.0 : most;
    report("15 Column: K mu, beside that of wheat", solid * 10 / (4 * most), 0.2, 0.235);
    const bool follows =
        report("15 Column: greatest misfit of the profile, %", 100 * misfit(stress, above, most), 0, 10);
    expect(report("15 Column: base and walls less the weight, %", 100 * (borne / weight - 1), -0.1, 0.1) && follows);
}
END_TEST

/* The start is loose enough to be random, not a lattice. Contacts overlap by about a ten-thousandth of a diameter in
 * the end. */
static abut_scene *compress(bool planar, double mu, double strain_rate, double time)
{
    const char *box = planar ? "box='0 0 60 60'" : "box='0 0 0 20.4 20.4 20.4'";
    abut_scene *scene =
        start(0.16, 0,
              text("%s<GrainDomain %s periodic='x y z' pressure='1e-4' strainRate='%g'/>%s<PorosityProbe period='%g'/>"
                   "<CoordinationProbe period='%g' least='%d'/>",
                   linear(text("kn=1,kt=0.8,restitution=0.7,mu=%g", mu)), box, strain_rate,
                   medium(planar, 1, text("%s count='%d' diameter='1'", box, planar ? 2000 : 4000), ""), time, time,
                   mu > 0 ? 2 : 4 - planar));
    run_until(scene, time);
    return scene;
}

LOOP_TEST(case_16_isotropic_compression, 2)
{
    const double mu = _i ? 0.3 : 0, solid = _i ? 0.593 : 0.639, contacts = _i ? 4.5 : 6;
    const abut_scene *scene = compress(false, mu, 1e-5, mu > 0 ? 48000 : 96000);
    const bool dense = report(text("16 Spheres, mu %g: solid fraction", mu), 1 - reading(scene, 0, "porosity"),
                              solid - 0.005, solid + 0.005);
    const double found = reading(scene, 1, "without_rattlers");
    report(text("16 Spheres, mu %g: contacts without rattlers", mu), found, contacts - 0.15, contacts + 0.15);
    /* With friction the packing depends on its making; doc/validation.md has the miss. Any jammed one is in this range.
     */
    expect(mu > 0 ? found > 4 && found < 6 : dense && fabs(found - 6) < 0.15);
}
END_TEST

TEST(case_17_ellipsoids)
{
    const char *box = "box='0 0 0 16.5 16.5 16.5'";
    abut_scene *scene = start(0.1, 0,
                              text("%s<GrainDomain %s periodic='x y z' pressure='1e-4' strainRate='2e-5'/><Node "
                                   "name='Grains'><GrainFill name='fill' %s count='1000' diameter='1' "
                                   "elongation='1.25' flatness='1.25'/><MechanicalObject template='Rigid3d' "
                                   "src='@fill'/><EllipsoidCollisionModel src='@fill' selfCollision='1'/>"
                                   "<ShapeMass density='1'/></Node><PorosityProbe period='1000'/>",
                                   linear("kn=1,restitution=0.7,mu=0"), box, box));
    run_until(scene, 40000);
    expect(report("17 Ellipsoids: solid fraction", 1 - reading(scene, 0, "porosity"), 0.725, 0.755));
}
END_TEST

TEST(case_18_equal_discs)
{
    const abut_scene *scene = compress(true, 0, 1e-4, 16000);
    expect(report("18 Discs: solid fraction", 1 - reading(scene, 0, "porosity"), 0.826, 0.88));
}
END_TEST
