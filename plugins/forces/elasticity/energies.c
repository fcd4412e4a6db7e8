/* The four hyperelastic materials, with SOFA's names and order of parameters. */
#include "energies.h"

#define MATERIAL_NAMES "NeoHookean, StableNeoHookean, MooneyRivlin or StVenantKirchhoff"
#define LAME_HELP "mu and lambda in Pa, where mu = E / (2 + 2 nu) and lambda = 2 mu nu / (1 - 2 nu)"

LANES_INLINE double4 double4_log(double4 v)
{
    return (double4){log(v[0]), log(v[1]), log(v[2]), log(v[3])};
}

LANES_INLINE double4 double4_exp(double4 v)
{
    return (double4){exp(v[0]), exp(v[1]), exp(v[2]), exp(v[3])};
}

/* mu/2 (I1 - 3) - mu ln J + lambda/2 (ln J)^2 */
static void neo_hookean(const double *parameters, const invariants4 *at, energy_derivatives *derivatives)
{
    const double mu = parameters[0], lambda = parameters[1];
    const double4 inverse = 1 / at->j, by_log = lambda * double4_log(at->j) - mu;
    *derivatives = (energy_derivatives){
        .by_i1 = double4_all(mu / 2), .by_j = by_log * inverse, .by_j_j = (lambda - by_log) * inverse * inverse};
}

/* mu/2 (I1 - 3) - mu (J - 1) + (lambda + mu)/2 (J - 1)^2, after Smith, de Goes and Kim (2018). That energy has a
 * second minimum where an element has shrunk to a point. So below I1 = 1, (I1^2 + 1) / 2 takes the place of I1. */
static void stable_neo_hookean(const double *parameters, const invariants4 *at, energy_derivatives *derivatives)
{
    const double mu = parameters[0], lambda = parameters[1];
    *derivatives = (energy_derivatives){.by_i1 = mu / 2 * double4_min(at->i1, double4_all(1)),
                                        .by_j = (lambda + mu) * (at->j - 1) - mu,
                                        .by_i1_i1 = double4_select(at->i1 < 1, double4_all(mu / 2), double4_all(0)),
                                        .by_j_j = double4_all(lambda + mu)};
}

/* c1 (I1 J^(-2/3) - 3) + c2 (I2 J^(-4/3) - 3) + bulk/2 (ln J)^2 */
static void mooney_rivlin(const double *parameters, const invariants4 *at, energy_derivatives *derivatives)
{
    const double c1 = parameters[0], c2 = parameters[1], bulk = parameters[2];
    const double4 inverse = 1 / at->j, log_j = double4_log(at->j), isochoric = double4_exp(-2.0 / 3 * log_j);
    const double4 by_i1 = c1 * isochoric, by_i2 = c2 * isochoric * isochoric;
    const double4 by_i1_j = -2.0 / 3 * by_i1 * inverse, by_i2_j = -4.0 / 3 * by_i2 * inverse;
    const double4 term1 = at->i1 * by_i1_j, term2 = at->i2 * by_i2_j;
    *derivatives =
        (energy_derivatives){.by_i1 = by_i1,
                             .by_i2 = by_i2,
                             .by_j = term1 + term2 + bulk * log_j * inverse,
                             .by_i1_j = by_i1_j,
                             .by_i2_j = by_i2_j,
                             .by_j_j = (bulk * (1 - log_j) * inverse - 5.0 / 3 * term1 - 7.0 / 3 * term2) * inverse};
}

/* lambda/2 (tr E)^2 + mu tr E^2, with Green's strain E = (C - 1) / 2 */
static void st_venant_kirchhoff(const double *parameters, const invariants4 *at, energy_derivatives *derivatives)
{
    const double mu = parameters[0], lambda = parameters[1];
    *derivatives = (energy_derivatives){.by_i1 = lambda / 4 * (at->i1 - 3) + mu / 2 * (at->i1 - 1),
                                        .by_i2 = double4_all(-mu / 2),
                                        .by_i1_i1 = double4_all(lambda / 4 + mu / 2)};
}

static bool check_lame(const abut_component *component, const double *parameters)
{
    const double mu = parameters[0], lambda = parameters[1];
    if (mu <= 0)
        return abut_error(component, "ParameterSet", "the shear modulus mu is %g; make the first number positive", mu);
    if (3 * lambda + 2 * mu <= 0)
        return abut_error(component, "ParameterSet",
                          "lambda is %g, which leaves no positive bulk modulus; make the second number greater than %g",
                          lambda, -2 * mu / 3);
    if (lambda < 0)
        abut_warn(component, "ParameterSet",
                  "with a negative lambda, elements that are crushed may not recover; make it 0 or more");
    return true;
}

static bool check_mooney_rivlin(const abut_component *component, const double *parameters)
{
    const double c1 = parameters[0], c2 = parameters[1], bulk = parameters[2];
    if (c1 + c2 <= 0)
        return abut_error(component, "ParameterSet",
                          "the shear modulus 2 (c1 + c2) is %g; make the sum of the first two numbers positive",
                          2 * (c1 + c2));
    if (bulk <= 0)
        return abut_error(component, "ParameterSet", "the bulk modulus is %g; make the third number positive", bulk);
    if (c1 < 0 || c2 < 0)
        abut_warn(component, "ParameterSet",
                  "with a negative c1 or c2, the material is unstable at large strains; make both 0 or more");
    return true;
}

static const strain_energy energies[] = {
    {"NeoHookean", 2, LAME_HELP, check_lame, neo_hookean},
    {"StableNeoHookean", 2, LAME_HELP, check_lame, stable_neo_hookean},
    {"MooneyRivlin", 3, "c1, c2 and the bulk modulus in Pa, where 2 (c1 + c2) is the shear modulus",
     check_mooney_rivlin, mooney_rivlin},
    {"StVenantKirchhoff", 2, LAME_HELP, check_lame, st_venant_kirchhoff},
};

const strain_energy *strain_energy_find(const abut_component *component, const char *name, abut_reals parameters)
{
    for (const strain_energy *energy = energies; energy < energies + ABUT_COUNT(energies); energy++) {
        if (strcmp(energy->name, name) != 0)
            continue;
        if (parameters.count == energy->parameter_count)
            return energy->check(component, parameters.at) ? energy : NULL;
        abut_error(component, "ParameterSet", "%s takes %u numbers in ParameterSet, and it has %zu; give %s", name,
                   energy->parameter_count, parameters.count, energy->parameter_help);
        return NULL;
    }
    if (name[0] == '\0')
        abut_error(
            component, "materialName",
            "it names no material, and Abut lacks SOFA's default, ArrudaBoyce; set materialName to " MATERIAL_NAMES);
    else
        abut_error(component, "materialName", "Abut has no material '%.60s'; write " MATERIAL_NAMES, name);
    return NULL;
}
