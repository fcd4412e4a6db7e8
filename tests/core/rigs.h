/* Experiments on cohesion and servos that have closed forms. Their grains are free, so that several ranks share them.
 */
#pragma once

#include "shell.h"

#include "../plugins/grains.h"

#include <stdio.h>

/* The numbers of a column in the rows of a table that hold `marker`. */
static inline abut_reals column_of(const char *file, const char *name, const char *marker)
{
    char *rest = read_file(file);
    const char *heading = text(",%s,", strsep(&rest, "\n")), *found = strstr(heading, text(",%s,", name));
    ck_assert_msg(found, "%s has no %s", file, name);
    size_t place = 0;
    for (const char *at = heading; at < found; at++)
        place += *at == ',';
    abut_reals values = {kept(strlen(rest), sizeof(double))};
    for (char *row; (row = strsep(&rest, "\n")) && *row;) {
        const bool wanted = strstr(row, marker);
        for (size_t k = 0; k < place; k++)
            strsep(&row, ",");
        if (wanted)
            values.at[values.count++] = strtod(row, NULL);
    }
    expect(values.count > 0);
    return values;
}

static inline double last_of(const char *file, const char *name, const char *marker)
{
    const abut_reals values = column_of(file, name, marker);
    return values.at[values.count - 1];
}

/* `runner` is the command up to the program's name. */
static inline void run_rig(const char *runner, const char *root, const char *inside, const char *options)
{
    write_file("s.scn", text("<Node %s>%s</Node>", root, inside));
    ck_assert_msg(shell(text("%s " ABUT " run s.scn --threads 1 %s", runner, options)) == 0, "%s", err);
}

/* Two balls start `depth` into each other. They are so heavy that they part steadily, by `travel` in 400 steps. */
static inline void pull_apart(const char *runner, const char *law, double r1, double r2, double depth, double travel)
{
    run_rig(runner, "dt='1' gravity='0 0 0'",
            text("%s<Node name='Pair'><MechanicalObject template='Rigid3d' position='0 0 0 0 0 0 1 %.17g 0 0 0 0 0 1' "
                 "velocity='0 0 0 0 0 0 %.17g 0 0 0 0 0'/><SphereCollisionModel listRadius='%.17g %.17g'/>"
                 "<UniformMass totalMass='1e16'/></Node>",
                 law, r1 + r2 - depth, travel / 400, r1, r2),
            "--steps 400 --every 1 --contacts c.csv");
}

/* Johnson, Kendall and Roberts give the force and the depth by the contact's radius, which bisection finds. */
static inline void expect_jkr_curve(const char *runner, double size)
{
    const double young = 1e6, poisson = 0.3, modulus = young / (2 * (1 - poisson * poisson)), w = 50 * size;
    const double radius = size * 2 / 3, last_radius = cbrt(ABUT_PI * w * radius * radius / (8 * modulus));
    const double rupture = 3 * last_radius * last_radius / radius, pull_off = 1.5 * ABUT_PI * w * radius;
    pull_apart(runner, granular("HertzMindlin", text("young=%g,poisson=%g,adhesion=%g", young, poisson, w), ""), size,
               2 * size, 3 * rupture, 5 * rupture);
    const abut_reals gaps = column_of("c.csv", "distance", ""), forces = column_of("c.csv", "fx", "");
    double least = 0;
    for (size_t k = 0; k < gaps.count; k++) {
        double low = last_radius, high = size, a = 0;
        for (int round = 0; round < 80; round++) {
            a = (low + high) / 2;
            *(a * a / radius - sqrt(2 * ABUT_PI * w * a / modulus) < -gaps.at[k] ? &low : &high) = a;
        }
        expect_near(forces.at[k], 4 * modulus * a * a * a / (3 * radius) - sqrt(8 * ABUT_PI * w * modulus * a * a * a),
                    1e-5 * pull_off);
        least = fmin(least, forces.at[k]);
    }
    expect_near(least, -pull_off, 1e-3 * pull_off);
    expect_near(gaps.at[gaps.count - 1], rupture, 0.013 * rupture);
}

/* A bridge pulls with 2 pi R gamma cos(theta) where the balls touch, less as they part, and breaks as Lian gives. */
static inline void expect_bridge_rupture(const char *runner, double size)
{
    const double volume = 0.01 * size * size * size, angle = ABUT_PI / 6, rupture = (1 + angle / 2) * cbrt(volume),
                 touching = 2 * ABUT_PI * size * 0.05 * cos(angle);
    pull_apart(runner, linear(text("kn=1,bridgeVolume=%g,surfaceTension=0.05,contactAngle=30", volume)), size, size,
               1e-9 * size, 1.25 * rupture);
    const abut_reals gaps = column_of("c.csv", "distance", ""), forces = column_of("c.csv", "fx", "");
    expect_near(forces.at[0], -touching, 1e-6 * touching);
    for (size_t k = 1; k < forces.count; k++)
        expect(forces.at[k] > forces.at[k - 1] && forces.at[k] < 0);
    expect_near(gaps.at[gaps.count - 1], rupture, 0.0032 * rupture);
}

/* A row of cemented balls rests on its ends. Each ball's weight bends and shears a round beam, as Timoshenko gives. */
static inline void expect_beam_sag(const char *runner, double size)
{
    enum { SPANS = 10 };
    const double pitch = 2.2 * size, length = SPANS * pitch, young = 4e8 * size, r = 0.8 * size,
                 weight = 1000 * 4 * ABUT_PI / 3 * pow(size, 3) * G;
    const double bending = young * ABUT_PI * pow(r, 4) / 4, shear = 7.5 / 8.5 * young / 2.5 * ABUT_PI * r * r;
    const char *places = "";
    double sag = 0;
    for (int k = 0; k <= SPANS; k++) {
        const double b = pitch * fmin(k, SPANS - k);
        places = text("%s %.17g 0 %.17g 0 0 0 1", places, k * pitch, size);
        sag += weight * (b * (3 * length * length - 4 * b * b) / (48 * bending) + b / (2 * shear));
    }
    const double rate = sqrt(G / sag);
    run_rig(runner, DOWN,
            text("%s<Node name='Piers'><MechanicalObject template='Rigid3d' position='0 0 %g 0 0 0 1 %g 0 %g 0 0 0 1'/>"
                 "<OBBCollisionModel defaultExtent='%g' " FIXED "/></Node><Node name='Beam'><MechanicalObject "
                 "template='Rigid3d' position='%s'/>%s<ShapeMass/><GrainBonds within='%g' young='%g' radiusRatio='0.8' "
                 "tensileStrength='1e20' shearStrength='1e20'/></Node>",
                 granular("LinearViscoelastic", text("kn=%g,mu=0,restitution=0.5", young * size / 10),
                          text("drag='%g'", 2 * rate)),
                 -size / 2, length, -size / 2, size / 2, places, sphere(size), 0.3 * size, young),
            text("--time %g --states s.csv", 14 / rate));
    expect_near(last_of("s.csv", "z", "/Beam,0,") - last_of("s.csv", "z", "/Beam,5,"), sag, 2e-3 * sag);
}

/* Three servos press a cubic lattice of 4 x 4 x 4 balls. Each of its 16 columns is five springs in series. */
static inline void expect_servo_stress(const char *runner, double size)
{
    const double kn = 1e7 * size, stress = 1e4, start = 4.02 * size;
    double side = 4 * size;
    for (int round = 0; round < 50; round++)
        side = 4 * size - 5 * stress * side * side / (16 * kn);
    const char *places = "", *walls = "";
    for (int k = 0; k < 64; k++)
        places = text("%s %s 0 0 0 1", places,
                      vector_text(abut_scale(size, abut_vec((k & 3) + 0.5, (k >> 2 & 3) + 0.5, (k >> 4) + 0.5))));
    for (uint32_t axis = 0; axis < 3; axis++)
        walls = text("%s<Node name='W%u'><MechanicalObject template='Rigid3d' position='%s 0 0 0 1'/>"
                     "<PlaneCollisionModel name='p' normals='%s' moving='1'/><WallServo stress='%g'/></Node>",
                     walls, axis, vector_text(abut_vec_from(axis, start, 0, 0)),
                     vector_text(abut_vec_from(axis, -1, 0, 0)), stress);
    run_rig(runner, "gravity='0 0 0'",
            text("%s<PlaneCollisionModel points='0 0 0 0 0 0 0 0 0' normals='1 0 0 0 1 0 0 0 1'/>%s<Node name='Grains'>"
                 "<MechanicalObject template='Rigid3d' position='%s'/>%s<ShapeMass/></Node>"
                 "<WallProbe period='%g' filename='w.csv'/>",
                 linear(text("kn=%g,restitution=0.3,mu=0", kn)), walls, places, sphere(size / 2), size / 2),
            text("--time %g", 3.01 * size));
    for (int axis = 0; axis < 3; axis++) {
        expect_near(last_of("w.csv", text("/W%d/p[0].stress", axis), ""), stress, 1e-4 * stress);
        expect_near(last_of("w.csv", text("/W%d/p[0].travel", axis), ""), start - side, 1e-4 * (start - side));
    }
}

static void (*const rigs[])(const char *runner, double size) = {expect_jkr_curve, expect_bridge_rupture,
                                                                expect_beam_sag, expect_servo_stress};
