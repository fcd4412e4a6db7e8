/* Converts a strain energy's derivatives by the invariants to derivatives by the deformation gradient. */
#include "isotropic.h"

/* Two stretches that differ by less count as equal, where a difference quotient would lose its digits. */
#define EQUAL_STRETCHES 1e-5
/* Bounds the twist eigenvalue, which is infinite where two signed stretches sum to zero. */
#define MIN_STRETCH_SUM 0.01

/* The energy's first and second derivatives by three principal stretches. */
typedef struct principal_response {
    double4 stress[3];
    symmetric4 stiffness;
} principal_response;

/* The response of the unmodified energy, for positive stretches. */
LANES_INLINE principal_response respond_uncrushed(const isotropic_material *material, const double4 s[3])
{
    const double4 s2[3] = {s[0] * s[0], s[1] * s[1], s[2] * s[2]};
    const double4 areas[3] = {s[1] * s[2], s[2] * s[0], s[0] * s[1]}; /* the derivatives of J */
    const invariants4 at = {.i1 = s2[0] + s2[1] + s2[2],
                            .i2 = areas[0] * areas[0] + areas[1] * areas[1] + areas[2] * areas[2],
                            .j = s[0] * areas[0]};
    energy_derivatives w;
    material->energy->differentiate(material->parameters, &at, &w);

    principal_response out;
    double4 mixed[3]; /* the derivative of by_j, as far as it comes through I1 and I2 */
    for (uint32_t k = 0; k < 3; k++) {
        const double4 others = at.i1 - s2[k], secant = 2 * (w.by_i1 + w.by_i2 * others);
        mixed[k] = 2 * s[k] * (w.by_i1_j + w.by_i2_j * others);
        out.stress[k] = secant * s[k] + w.by_j * areas[k];
        out.stiffness.diagonal[k] = secant + 4 * w.by_i1_i1 * s2[k] + (w.by_j_j * areas[k] + 2 * mixed[k]) * areas[k];
    }
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t p = (k + 1) % 3, q = (k + 2) % 3;
        out.stiffness.off[k] = 4 * (w.by_i1_i1 + w.by_i2) * areas[k] + w.by_j * s[k] + w.by_j_j * areas[p] * areas[q] +
                               mixed[p] * areas[q] + mixed[q] * areas[p];
    }
    return out;
}

/* The derivative of `levelled`: 1 above CRUSHED, falling linearly to 0 where an element is flat. */
LANES_INLINE double4 levelled_slope(double4 stretch)
{
    return double4_min(double4_max(stretch * (1 / CRUSHED), double4_all(0)), double4_all(1));
}

/* The stretch that the material's energy is evaluated at. It levels off smoothly at CRUSHED / 2. */
LANES_INLINE double4 levelled(double4 stretch)
{
    const double4 slope = levelled_slope(stretch);
    return double4_max(stretch - CRUSHED, double4_all(0)) + CRUSHED / 2 * (1 + slope * slope);
}

/* The response for any signed stretches, with levelling and the recovery spring. */
LANES_INLINE principal_response respond(const isotropic_material *mat, const double4 s[3])
{
    const double4 zero = double4_all(0), spring = double4_all(mat->recovery_stiffness);
    const double4 slopes[3] = {levelled_slope(s[0]), levelled_slope(s[1]), levelled_slope(s[2])};
    principal_response out = respond_uncrushed(mat, (const double4[]){levelled(s[0]), levelled(s[1]), levelled(s[2])});
    for (uint32_t k = 0; k < 3; k++) {
        const double4 of_levelling = double4_select(s[k] > 0, out.stress[k] * (1 / CRUSHED), zero);
        out.stiffness.diagonal[k] = out.stiffness.diagonal[k] * slopes[k] * slopes[k] +
                                    double4_select(s[k] < CRUSHED, of_levelling + spring, zero);
        out.stiffness.off[k] *= slopes[(k + 1) % 3] * slopes[(k + 2) % 3];
        out.stress[k] = out.stress[k] * slopes[k] + spring * double4_min(s[k] - CRUSHED, zero);
    }
    return out;
}

/* The spring makes up for the stress that levelling takes from an element as it is pressed flat, so that it never
 * softens on the way. It is also at least as stiff as the material at rest. */
isotropic_material isotropic_make(const strain_energy *energy, const double *parameters)
{
    isotropic_material mat = {energy, parameters, 0};
    const double4 one = double4_all(1);
    const double at_rest = respond_uncrushed(&mat, (const double4[]){one, one, one}).stiffness.diagonal[2][0];
    const double flat = respond_uncrushed(&mat, (const double4[]){one, one, double4_all(CRUSHED / 2)}).stress[2][0];
    mat.recovery_stiffness = abut_max(at_rest, -flat / CRUSHED);
    return mat;
}

LANES_INLINE invariants4 invariants_of(const mat3x4 *f, const mat3x4 *cofactor)
{
    return (invariants4){mat3x4_square(f), mat3x4_square(cofactor), vec3x4_dot(f->x, cofactor->x)};
}

/* The stretches exceed a bound if J is positive, and so are the three invariants of C - bound^2. */
LANES_INLINE bool invariants_exceed(const invariants4 *at, double bound)
{
    const double shift = bound * bound;
    const double4 trace = at->i1 - 3 * shift, minors = at->i2 - shift * (2 * at->i1 - 3 * shift);
    const double4 determinant = at->j * at->j - shift * (at->i2 - shift * (at->i1 - shift));
    const double4 smallest = double4_min(double4_min(at->j, trace), double4_min(minors, determinant));
    return double4_at_most(smallest, double4_all(0)) == 0;
}

bool stretches_exceed(const mat3x4 *deformation, double bound)
{
    const mat3x4 cofactor = cofactors(deformation);
    const invariants4 at = invariants_of(deformation, &cofactor);
    return invariants_exceed(&at, bound);
}

/* Sets the first Piola-Kirchhoff stress with no decomposition. False if an element is crushed, and needs one. */
LANES_INLINE bool piola_from_invariants(const isotropic_material *material, const mat3x4 *f, mat3x4 *piola)
{
    const mat3x4 cofactor = cofactors(f);
    const invariants4 at = invariants_of(f, &cofactor);
    if (!invariants_exceed(&at, CRUSHED))
        return false;
    energy_derivatives w;
    material->energy->differentiate(material->parameters, &at, &w);

    /* P = F (2 by_i1 + 2 by_i2 (I1 - C)) + by_j cof F */
    const double4 diagonal = 2 * (w.by_i1 + w.by_i2 * at.i1);
    mat3x4 factor = mat3x4_scale(-2 * w.by_i2, mat3x4_mul_transposed(f, f));
    factor.x.x += diagonal;
    factor.y.y += diagonal;
    factor.z.z += diagonal;
    const mat3x4 product = mat3x4_mul(f, factor);
    *piola = (mat3x4){vec3x4_madd(product.x, w.by_j, cofactor.x), vec3x4_madd(product.y, w.by_j, cofactor.y),
                      vec3x4_madd(product.z, w.by_j, cofactor.z)};
    return true;
}

LANES_INLINE void set_hessian(isotropic_hessian *hessian, const signed_svd4 *svd, const principal_response *response,
                              eigenvalue_filter filter)
{
    const double4 *s = svd->values, *stress = response->stress;
    const symmetric4 *stiffness = &response->stiffness;
    for (uint32_t k = 0; k < 3; k++) {
        const uint32_t p = (k + 1) % 3, q = (k + 2) % 3;
        const mask4 equal = double4_abs(s[p] - s[q]) < EQUAL_STRETCHES;
        const double4 quotient = (stress[p] - stress[q]) / double4_select(equal, double4_all(1), s[p] - s[q]);
        const double4 limit = 0.5 * (stiffness->diagonal[p] + stiffness->diagonal[q]) - stiffness->off[k];
        hessian->flip[k] = filter_eigenvalue(double4_select(equal, limit, quotient), filter);
        hessian->twist[k] =
            filter_eigenvalue((stress[p] + stress[q]) / double4_max(s[p] + s[q], double4_all(MIN_STRETCH_SUM)), filter);
    }
    hessian->u = svd->u;
    hessian->v = svd->v;
    hessian->scaling = *stiffness;
    filter_eigenvalues(&hessian->scaling, filter);
}

void isotropic_respond(const isotropic_material *material, const mat3x4 *deformation, eigenvalue_filter filter,
                       mat3x4 *piola, isotropic_hessian *hessian)
{
    if (!hessian && piola_from_invariants(material, deformation, piola))
        return;
    signed_svd4 svd;
    signed_svd(deformation, &svd);
    const principal_response response = respond(material, svd.values);
    *piola = mat3x4_compose(&svd.u, response.stress, &svd.v);
    if (hessian)
        set_hessian(hessian, &svd, &response, filter);
}

void isotropic_cauchy(const isotropic_material *material, const mat3x4 *deformation, mat3x4 *cauchy)
{
    signed_svd4 svd;
    signed_svd(deformation, &svd);
    principal_response response = respond(material, svd.values);
    for (uint32_t k = 0; k < 3; k++)
        response.stress[k] /= levelled(svd.values[(k + 1) % 3]) * levelled(svd.values[(k + 2) % 3]);
    *cauchy = mat3x4_compose(&svd.u, response.stress, &svd.u);
}
