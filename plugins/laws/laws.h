/* The stock contact laws for grains. Each model has a material, two materials mix into a contact's constants, and those
 * give its forces. */
#pragma once

#include <abut/hardening.h>
#include <abut/law.h>

#include <abut/abut.h>

/* The stiffness that stands for a rigid body. */
#define HARDEST 1e30
/* The default kt / kn, at which a ball's normal and tangential contact frequencies are equal. */
#define USUAL_SHEAR (2.0 / 7)

typedef struct material {
    double kn, kt, young, poisson, mu, rolling, restitution;
    double adhesion, surface_tension, bridge_volume, contact_angle;
    double zeta;                /* negative where the dashpots are given directly */
    bool has_stiffness, has_kt; /* the scene gives the law's kn or young; and kt */
    bool taken;                 /* for a GrainMaterial: some law uses it */
} material;

/* LinearViscoelastic or HertzMindlin. */
typedef struct response {
    material usual;
    double cn, ct, gn, gt;
    bool tension;
    bool hertz, loop_chooses; /* it is Hertz's law; the loop offers a stiffness */
    const abut_scene *scene;
    material *of_model;
} response;

/* The constants of the contacts of two models. kn and kt are spring rates, times the radius of the contact's area if
 * `hertz`. With the reduced mass m and the normal rate k, the normal dashpot is cn + gn m + 2 zeta sqrt(k m), and the
 * tangential one ct + gt m + zeta sqrt(k m). */
typedef struct constants {
    double kn, kt, cn, ct, gn, gt, zeta, mu, rolling;
    double min_push;      /* N: 0, or minus infinity if the dashpot may pull */
    double adhesion;      /* J/m^2 */
    double wetting;       /* N/m: the surface tension times the cosine of the contact angle */
    double bridge_volume; /* m^3; 0 for a dry contact */
    double rupture;       /* m: the gap at which a liquid bridge breaks */
    bool hertz, hardens;
} constants;

/* The places in a contact's history. */
enum { SHEAR, TWIST };       /* the friction spring's force, and the rolling spring's couple */
enum { CLOSING, NECK, WET }; /* the last closing speed; the square root of JKR's radius; 1 while a bridge holds */

/* components.c */
extern const abut_component_type linear_law_type, hertz_law_type, material_type;

/* materials.c */
extern const abut_attribute spring_attributes[], elastic_attributes[], surface_attributes[];
/* Gives each of the scene's models its material. False after an error. */
bool materials_find(const abut_component *law);
/* A law's `changed`. */
bool materials_change(abut_component *law, const abut_changes *changes);
/* The `finish` of a GrainMaterial. */
bool material_finish(abut_component *component);

/* mixing.c: the `needs` and the `mix` of both laws. */
abut_law_needs laws_needs(const void *data);
bool laws_mix(const void *data, const abut_law_pair *pair, double *mixed);

/* forces.c: their `evaluate`. */
void laws_evaluate(const abut_law_batch *batch);

/* restitution.c: the zeta that gives this restitution. */
double damping_ratio(double restitution, bool curved, bool tension);
