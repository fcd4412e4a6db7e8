/* The longest stable step for the contacts. Their highest frequency and rate of damping are bounded for the lightest
 * element of each model, hemmed in by its like, and for a large, light one among the finest grains. */
#include "grains.h"

/* In a scene of very many models, each is tried against a sample of the others. */
enum { MAX_PAIRS = 1000000 };

/* How many springs and dashpots' worth act on a ball in a close packing, by Gershgorin's bound. Corners lie further
 * from the centre and come in pairs, and a point of a surface is pressed from one side. */
#define SPRINGS 12.0
#define DASHPOTS 8.0
#define FOR_CORNERS 3.0
#define FOR_SURFACES 0.3
/* Hertz's stiffness is taken at a depth of this part of the radius. */
#define DEEPEST 0.02
/* A ball gives way across the normal this many times as easily as along it. */
#define SIDEWAYS 3.5
/* A large body has the springs of a ball in a packing for each so many times the finest grains' area that it has. */
#define CROWDED_AREA 3.0

static double limit_of(const law *by, double mass, double radius, double crowd)
{
    const double size = by->curved > 0 ? radius * sqrt(DEEPEST / 2) : 1, kn = by->kn * size;
    const double turning = 2.5 * ROLLING_RATE * by->rolling * by->rolling * kn / 4;
    const double square = crowd * SPRINGS * abut_max(kn, SIDEWAYS * by->kt * size + turning) / mass;
    const double viscous = by->zeta * sqrt(kn * mass / 2);
    const double damping =
        crowd * DASHPOTS / mass *
        abut_max(by->cn + by->gn * mass / 2 + 2 * viscous, SIDEWAYS / 2 * (by->ct + by->gt * mass / 2 + viscous));
    return leapfrog_limit(square, damping);
}

/* Keeps the stiffest and most damped of each value. */
static void stiffen(law *most, const law *by)
{
    most->kn = abut_max(most->kn, by->kn);
    most->kt = abut_max(most->kt, by->kt);
    most->cn = abut_max(most->cn, by->cn);
    most->ct = abut_max(most->ct, by->ct);
    most->gn = abut_max(most->gn, by->gn);
    most->gt = abut_max(most->gt, by->gt);
    most->zeta = abut_max(most->zeta, by->zeta);
    most->rolling = abut_max(most->rolling, by->rolling);
    most->curved = by->curved;
    most->hardens = abut_max(most->hardens, by->hardens);
}

/* All terms of a limit go with the crowd over the mass, so a body that the finest grains cover counts as one of those
 * in a denser crowd. */
static double covered_limit(const grains *all, const abut_model *model)
{
    const abut_model *fine = all->finest;
    law by;
    if (!fine || fine->shape->mesh || !abut_models_collide(model, fine) || !law_between(all, model, fine, &by))
        return HUGE_VAL;
    const model_scale *own = &all->scales[model->index], *grain = &all->scales[fine->index];
    const double size = grain->least_size, area = CROWDED_AREA * (model->state->planar ? size : size * size);
    const double crowd =
        grain->least_mass *
        abut_min(own->area_by_mass / area, (double)abut_state_global_count(fine->state) / SPRINGS / own->least_mass);
    return crowd > 1 ? limit_of(&by, grain->least_mass, size, crowd) : HUGE_VAL;
}

static stability model_limit(const grains *all, const abut_model *model, abut_model *const *models, size_t count)
{
    law worst[2] = {{0}}; /* linear, and curved */
    const size_t stride = 1 + count * count / MAX_PAIRS;
    for (size_t m = model->index % stride; m < count; m += stride) {
        law by;
        if (models[m]->proxy_count > 0 && abut_models_collide(model, models[m]) &&
            law_between(all, model, models[m], &by))
            stiffen(&worst[by.curved > 0], &by);
    }
    const bool surface = model->shape->mesh && !model->state->root->rigid;
    double least = covered_limit(all, model);
    for (uint32_t e = 0; e < model->count; e++) {
        const double mass = sizes_mass(model, e), radius = abut_model_radius(model, e);
        const double size = radius > 0 ? radius : surface ? all->grain_size / 2 : model->typical_size / 2;
        for (uint32_t kind = 0; kind < 2 && mass < HUGE_VAL; kind++)
            if (worst[kind].kn > 0)
                least = abut_min(least, limit_of(&worst[kind], mass, size,
                                                 surface      ? FOR_SURFACES
                                                 : radius > 0 ? 1
                                                              : FOR_CORNERS));
    }
    return (stability){least, worst[0].hardens + worst[1].hardens > 0, worst[1].kn > 0};
}

stability contacts_stability(const grains *all)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    stability found = {HUGE_VAL};
    for (size_t m = 0; m < count && all->manager; m++) {
        const abut_state *root = models[m]->state->root;
        if (models[m]->proxy_count == 0 || !root->mass || !root->solver.home)
            continue;
        const stability own = model_limit(all, models[m], models, count);
        found = (stability){abut_min(found.step, own.step), found.hardens || own.hardens, found.curved || own.curved};
    }
    found.step = abut_reduce_value(all->scene, ABUT_MIN, found.step);
    return found;
}
