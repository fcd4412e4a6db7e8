/* Mixes the materials of two models into the constants of their contacts. */
#include "cohesion.h"

/* With a stiffness that the loop chooses, cohesion alone presses a grain in by at most this fraction of its radius. */
#define COHESIVE_DEPTH 0.01
/* The range of a law is this many times the gap at which its contacts part. */
#define RANGE_MARGIN 1.01

_Static_assert(sizeof(constants) <= ABUT_MATERIAL_WIDTH * sizeof(double), "the constants must fit in a material");

static double radians(double degrees)
{
    return degrees * ABUT_PI / 180;
}

/* Two springs in series, each given as the stiffness between two bodies of its material. */
static double in_series(double a, double b)
{
    return a == b ? a : 2 * a * b / (a + b);
}

/* The least E / (1 - poisson^2) at which JKR's ball rests on a plane at COHESIVE_DEPTH. */
static double modulus_for_adhesion(double adhesion, double radius)
{
    return 9 * ABUT_PI * adhesion / (radius * pow(3 * COHESIVE_DEPTH, 1.5));
}

/* The loop's choice of kn, or of E / (1 - poisson^2), raised to what the cohesion needs. */
static double chosen_stiffness(const abut_law_pair *pair, const constants *mixed)
{
    const double pull = mixed->bridge_volume > 0 ? 4 * ABUT_PI * mixed->wetting : 0; /* over the radius */
    if (!mixed->hertz)
        return abut_max(pair->stiffness, pull / COHESIVE_DEPTH);
    return abut_max(pair->modulus, abut_max(modulus_for_adhesion(mixed->adhesion, pair->size),
                                            1.5 * pull / (pair->size * pow(COHESIVE_DEPTH, 1.5))));
}

/* Gives a stiffness to each side that has none. A wall is as stiff as the body that meets it. Returns whether the
 * contact hardens, which it does unless the softer side's stiffness is the scene's. */
static bool fill_stiffness(const abut_law_pair *pair, material sides[2], const constants *mixed)
{
    if (pair->stiffness == 0 || (sides[0].has_stiffness && sides[1].has_stiffness))
        return false;
    const double chosen = chosen_stiffness(pair, mixed);
    bool hardens = true;
    for (uint32_t k = 0; k < 2; k++) {
        material *mat = &sides[k];
        const material *other = &sides[1 - k];
        if (mat->has_stiffness)
            continue;
        const bool copies = other->has_stiffness && pair->is_wall[k];
        mat->kn = copies ? other->kn : chosen;
        mat->young = copies ? other->young : chosen * (1 - mat->poisson * mat->poisson);
        if (!mat->has_kt)
            mat->kt = copies ? other->kt : USUAL_SHEAR * chosen;
        if (other->has_stiffness)
            hardens = mixed->hertz ? mat->young < other->young : mat->kn < other->kn;
    }
    return hardens;
}

static void mix_surfaces(const response *self, const material *p, const material *q, constants *mixed)
{
    const double zeta = abut_max(p->zeta, q->zeta), angle = radians(p->contact_angle + q->contact_angle) / 2;
    mixed->cn = zeta < 0 ? self->cn : 0;
    mixed->ct = zeta < 0 || self->cn == 0 ? self->ct : 0;
    mixed->gn = zeta < 0 ? self->gn : 0;
    mixed->gt = zeta < 0 || self->gn == 0 ? self->gt : 0;
    mixed->zeta = abut_max(zeta, 0);
    mixed->mu = sqrt(p->mu * q->mu);
    mixed->rolling = sqrt(p->rolling * q->rolling);
    mixed->min_push = self->tension ? -HUGE_VAL : 0;
    mixed->adhesion = self->hertz ? sqrt(p->adhesion * q->adhesion) : 0;
    mixed->bridge_volume = (p->bridge_volume + q->bridge_volume) / 2;
    if (mixed->bridge_volume == 0)
        return;
    mixed->wetting = (p->bridge_volume * p->surface_tension + q->bridge_volume * q->surface_tension) /
                     (2 * mixed->bridge_volume) * cos(angle);
    mixed->rupture = bridge_rupture(mixed->bridge_volume, angle);
}

/* Hertz's kn: twice the contact's modulus E*. */
static double hertz_rate(const material *p, const material *q)
{
    return 2 / ((1 - p->poisson * p->poisson) / p->young + (1 - q->poisson * q->poisson) / q->young);
}

bool laws_mix(const void *data, const abut_law_pair *pair, double *mixed)
{
    const response *self = data;
    material sides[] = {self->of_model[pair->models[0]->index], self->of_model[pair->models[1]->index]};
    const material *p = &sides[0], *q = &sides[1];
    constants found;
    memset(&found, 0, sizeof found); /* its padding too, since loops compare materials by their bytes */
    found.hertz = self->hertz;
    mix_surfaces(self, p, q, &found);
    found.hardens = fill_stiffness(pair, sides, &found);
    found.kn = self->hertz ? hertz_rate(p, q) : in_series(p->kn, q->kn);
    found.kt =
        self->hertz
            ? 4 / ((2 - p->poisson) * (1 + p->poisson) / p->young + (2 - q->poisson) * (1 + q->poisson) / q->young)
            : in_series(p->kt, q->kt);
    memcpy(mixed, &found, sizeof found);
    return found.hardens;
}

/* A bound on the reduced radius of any contact: the greatest half width of an element that has a mass. */
static double greatest_radius(abut_model *const *models, size_t count)
{
    double max = 0;
    for (size_t m = 0; m < count; m++) {
        if (!models[m]->state->root->mass || models[m]->outwards)
            continue;
        const size_t mark = abut_scratch_mark();
        abut_box *boxes = ABUT_SCRATCH(abut_box, models[m]->count);
        abut_model_bounds(models[m], boxes);
        for (const abut_box *box = boxes; box < boxes + models[m]->count; box++)
            for (uint32_t axis = 0; axis < 3; axis++)
                max = abut_max(max, (double)(box->high[axis] - box->low[axis]) / 2);
        abut_scratch_release(mark);
    }
    return max;
}

/* No neck is longer than that of the largest grain, with the strongest adhesion and the softest material. */
static double longest_neck(const response *self, abut_model *const *models, size_t count, double adhesion)
{
    const double radius = greatest_radius(models, count);
    double softest = HUGE_VAL;
    for (const material *mat = self->of_model; mat < self->of_model + count && radius > 0; mat++)
        softest = abut_min(softest, mat->has_stiffness ? hertz_rate(mat, mat) : modulus_for_adhesion(adhesion, radius));
    return neck_rupture(neck_constant(adhesion, softest), radius);
}

abut_law_needs laws_needs(const void *data)
{
    const response *self = data;
    size_t count = 0;
    abut_model *const *models = abut_scene_models(self->scene, &count);
    double rolling = 0, adhesion = 0, volume = 0, angle = 0;
    for (const material *mat = self->of_model; mat < self->of_model + count; mat++) {
        rolling = abut_max(rolling, mat->rolling);
        adhesion = abut_max(adhesion, self->hertz ? mat->adhesion : 0);
        volume = abut_max(volume, mat->bridge_volume);
        angle = abut_max(angle, mat->contact_angle);
    }
    const double neck = adhesion > 0 ? longest_neck(self, models, count, adhesion) : 0;
    abut_law_needs needs = {.vectors = 1 + (rolling > 0 ? TWIST : SHEAR),
                            .scalars = 1 + (adhesion > 0 ? NECK : CLOSING),
                            .range = RANGE_MARGIN * abut_max(neck, bridge_rupture(volume, radians(angle))),
                            .torque = rolling > 0};
    if (volume > 0)
        needs.scalars = 1 + WET;
    return needs;
}
