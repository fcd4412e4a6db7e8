/* The longest stable step. The contacts' highest frequency and damping rate are bounded for the lightest
 * element of each model in a dense packing of its like, and for a large, light one among the finest grains. */
#include "grains.h"

/* In a scene of very many models, each is tried against a sample of the others. */
enum { MAX_PAIRS = 1000000 };

/* The effective number of springs and dashpots on a ball in a close packing, by Gershgorin's bound. The factors are for
 * corners, which lie further out and come in pairs, and for a surface's points, which are pressed from one side. */
#define SPRINGS 12.0
#define DASHPOTS 8.0
#define FOR_CORNERS 3.0
#define FOR_SURFACES 0.3
/* Hertz's stiffness is taken at a depth of this part of the radius. */
#define DEEPEST 0.02
/* A ball's tangential inverse effective mass, over its normal one. */
#define SIDEWAYS 3.5
/* A large body has one packed ball's springs for each patch of its surface of this many finest-grain areas. */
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

/* Takes the maximum of each stiffness and damping. */
static void stiffen(law *max, const law *by)
{
    max->kn = abut_max(max->kn, by->kn);
    max->kt = abut_max(max->kt, by->kt);
    max->cn = abut_max(max->cn, by->cn);
    max->ct = abut_max(max->ct, by->ct);
    max->gn = abut_max(max->gn, by->gn);
    max->gt = abut_max(max->gt, by->gt);
    max->zeta = abut_max(max->zeta, by->zeta);
    max->rolling = abut_max(max->rolling, by->rolling);
    max->curved = by->curved;
    max->hardens = abut_max(max->hardens, by->hardens);
}

/* The limit for a body covered by the finest grains. All terms scale with `crowd` / mass, so it counts as one of those
 * grains with more contacts. */
static double covered_limit(const grains *dem, const abut_model *model)
{
    const abut_model *fine = dem->finest;
    law by;
    if (!fine || fine->shape->mesh || !abut_models_collide(model, fine) || !law_between(dem, model, fine, &by))
        return HUGE_VAL;
    const model_scale *large = &dem->scales[model->index], *grain = &dem->scales[fine->index];
    const double size = grain->min_size, area = CROWDED_AREA * (model->state->planar ? size : size * size);
    const double crowd =
        grain->min_mass *
        abut_min(large->area_by_mass / area, (double)abut_state_global_count(fine->state) / SPRINGS / large->min_mass);
    return crowd > 1 ? limit_of(&by, grain->min_mass, size, crowd) : HUGE_VAL;
}

static stability model_limit(const grains *dem, const abut_model *model)
{
    law worst[2] = {{0}}; /* linear, and curved */
    const size_t stride = 1 + dem->model_count * dem->model_count / MAX_PAIRS;
    for (size_t m = model->index % stride; m < dem->model_count; m += stride) {
        const abut_model *other = dem->models[m];
        law by;
        if (other->proxy_count > 0 && abut_models_collide(model, other) && law_between(dem, model, other, &by))
            stiffen(&worst[by.curved > 0], &by);
    }
    const bool surface = model->shape->mesh && !model->state->root->rigid;
    double min = covered_limit(dem, model);
    for (uint32_t e = 0; e < model->count; e++) {
        const double mass = sizes_mass(model, e), radius = abut_model_radius(model, e);
        const double size = radius > 0 ? radius : surface ? dem->grain_size / 2 : model->typical_size / 2;
        for (uint32_t kind = 0; kind < 2 && mass < HUGE_VAL; kind++)
            if (worst[kind].kn > 0)
                min = abut_min(min, limit_of(&worst[kind], mass, size,
                                             surface      ? FOR_SURFACES
                                             : radius > 0 ? 1
                                                          : FOR_CORNERS));
    }
    return (stability){min, worst[0].hardens + worst[1].hardens > 0, worst[1].kn > 0};
}

stability contacts_stability(const grains *dem)
{
    stability found = {HUGE_VAL};
    for (size_t m = 0; m < dem->model_count && dem->manager; m++) {
        const abut_state *root = dem->models[m]->state->root;
        if (dem->models[m]->proxy_count == 0 || !root->mass || !root->solver.home)
            continue;
        const stability one = model_limit(dem, dem->models[m]);
        found = (stability){abut_min(found.step, one.step), found.hardens || one.hardens, found.curved || one.curved};
    }
    found.step = abut_reduce_value(dem->scene, ABUT_MIN, found.step);
    return found;
}

double springs_stable_step(const grains *dem)
{
    const abut_rates rates = abut_system_rates(dem->solver->system, dem->grain_size, 0);
    solver_step(dem->solver, dem->solver->system, 0);
    const double square = rates.square_frequency, damping = rates.damping;
    return abut_reduce_value(dem->scene, ABUT_MIN, square + damping > 0 ? leapfrog_limit(square, damping) : HUGE_VAL);
}
