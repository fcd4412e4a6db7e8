/* The leapfrog with its dashpots is stable while (w h)^2 / 4 + g h < 1, for the highest frequency w and rate of damping
 * g. Those are bounded here for the lightest element of each model, hemmed in by its like. */
#include "grains.h"

/* In a scene of very many models, each is tried against a sample of the others. */
enum { MOST_PAIRS = 1000000 };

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

/* The lightest point that carries part of the element; infinity if none has a mass. */
static double mass_of(const abut_model *model, uint32_t element)
{
    const abut_state *state = model->state;
    double least = HUGE_VAL;
    for (uint32_t k = 0; k < model->arity; k++) {
        const uint32_t point = abut_model_vertex(model, element, k);
        const double mass = state->root->mass[abut_state_driver(state, point)];
        least = mass > 0 ? abut_min(least, mass) : least;
    }
    return least;
}

static double limit_of(const law *by, double mass, double radius, double crowd)
{
    const double size = by->curved > 0 ? radius * sqrt(DEEPEST / 2) : 1, kn = by->kn * size;
    const double turning = 2.5 * ROLLING_RATE * by->rolling * by->rolling * kn / 4;
    const double square = crowd * SPRINGS * abut_max(kn, SIDEWAYS * by->kt * size + turning) / mass;
    const double viscous = by->zeta * sqrt(kn * mass / 2);
    const double damping =
        crowd * DASHPOTS / mass *
        abut_max(by->cn + by->gn * mass / 2 + 2 * viscous, SIDEWAYS / 2 * (by->ct + by->gt * mass / 2 + viscous));
    return 2 / (damping + sqrt(damping * damping + square));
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
}

static double model_limit(const grains *all, const abut_model *model, abut_model *const *models, size_t count)
{
    law worst[2] = {{0}}; /* linear, and curved */
    const size_t stride = 1 + count * count / MOST_PAIRS;
    for (size_t m = model->index % stride; m < count; m += stride) {
        law by;
        if (models[m]->proxy_count > 0 && abut_models_meet(model, models[m]) &&
            law_between(all->manager, model, models[m], &by))
            stiffen(&worst[by.curved > 0], &by);
    }
    const bool surface = model->shape->mesh && !model->state->root->rigid;
    double least = HUGE_VAL;
    for (uint32_t e = 0; e < model->count; e++) {
        const double mass = mass_of(model, e), radius = abut_model_radius(model, e);
        const double size = radius > 0 ? radius : surface ? all->grain_size / 2 : model->typical_size / 2;
        for (uint32_t kind = 0; kind < 2 && mass < HUGE_VAL; kind++)
            if (worst[kind].kn > 0)
                least = abut_min(least, limit_of(&worst[kind], mass, size,
                                                 surface      ? FOR_SURFACES
                                                 : radius > 0 ? 1
                                                              : FOR_CORNERS));
    }
    return least;
}

double stable_step(const grains *all, const abut_model **limiting)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    double least = HUGE_VAL;
    for (size_t m = 0; m < count && all->manager; m++) {
        const abut_state *root = models[m]->state->root;
        if (models[m]->proxy_count == 0 || !root->mass || !root->home)
            continue;
        const double own = model_limit(all, models[m], models, count);
        *limiting = own < least ? models[m] : *limiting;
        least = abut_min(least, own);
    }
    return least;
}
