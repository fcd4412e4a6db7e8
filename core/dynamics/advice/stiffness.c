/* Finds contacts that act explicitly, and are too stiff for the step. A spring k on a mass m is stable only while
 * h sqrt(k / m) stays below 2. */
#include "dynamics/mechanics.h"
#include "dynamics/system/forces.h"

enum { MAX_BONDS = 4096, TRIES_FOR_A_BOND = 12 };

static void check_bond(abut_scene *scene, const abut_bond *bond)
{
    const abut_touch *touch = bond->touch;
    const abut_system *host = respond_host(scene->pipeline, touch);
    watch *kind = &scene->mechanics->adviser.stiffness;
    kind->tries++;
    if ((host && abut_integrator_of(host->integrator)->implicit) || !watch_wants(kind, cause_of(touch->a, touch->b)))
        return;
    const int32_t *substeps = host ? abut_field(host->integrator, "substeps", ABUT_INTEGER) : NULL;
    if (substeps && *substeps == 0) /* the integrator chooses enough sub-steps itself */
        return;
    kind->tries += TRIES_FOR_A_BOND;
    const double stiffness = bond_stiffness(bond), inverse = bond_inverse_mass(bond);
    const double parts = substeps ? *substeps : 1, h = scene->dt / parts;
    if (!(h * h * stiffness * inverse > 4))
        return;
    abut_warn((touch->a->simulated ? touch->a : touch->b)->component, "contactStiffness",
              "in step %llu, the contact of %s and %s is too stiff for the step: %.3g N/m acts explicitly on %.3g kg, "
              "which is stable only below dt = %.3g; try dt=\"%.2g\", a stiffness %.2g times lower, or one implicit "
              "integrator for both%s",
              (unsigned long long)scene->stats.steps + 1, abut_path(touch->a->component),
              abut_path(touch->b->component), stiffness, 1 / inverse, 2 * parts / sqrt(stiffness * inverse),
              0.5 * parts / sqrt(stiffness * inverse), 4 * h * h * stiffness * inverse,
              watch_note(kind, cause_of(touch->a, touch->b)));
}

void stiffness_check(abut_scene *scene)
{
    const size_t count = scene->pipeline->bonds[ABUT_BY_FORCE].count, stride = 1 + count / MAX_BONDS;
    for (size_t k = 0; k < count; k += stride)
        check_bond(scene, &scene->pipeline->bonds[ABUT_BY_FORCE].at[k]);
}
