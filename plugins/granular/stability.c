/* The longest stable step. The contacts' highest frequency and damping rate are bounded for the lightest
 * element of each model in a dense packing of its like, and for a large, light one among the finest grains. */
#include "grains.h"

/* In a scene of very many models, each is tried against a sample of the others. */
enum { MAX_PAIRS = 1000000 };

/* The effective number of springs and dashpots on a ball in a close packing, by Gershgorin's bound. */
#define SPRINGS 12.0
#define DASHPOTS 8.0
/* A law is sampled at this fraction of the radius, unless a lesser depth can be foreseen, or a greater one is met. */
#define USUAL_STRAIN 0.02
#define MIN_STRAIN 1e-7
/* A law stiffens with depth if doubling that raises its stiffness by this factor. */
#define STIFFENING 1.1
/* A ball's tangential inverse effective mass, over its normal one. */
#define SIDEWAYS 3.5
/* A large body has one packed ball's springs for each patch of its surface of this many finest-grain areas. */
#define CROWDED_AREA 3.0

/* How many times a packed ball's springs and dashpots an element has. */
typedef struct crowding {
    double springs, dashpots;
} crowding;

/* These are fitted to the steps at which settled beds begin to shake. Corners lie further out and come in pairs, which
 * share their dashpots. A smooth grain or a clump is pushed off its centre. A surface is pressed from one side. */
static const crowding of_balls = {1, 1}, of_corners = {3, 2}, of_lumps = {2, 1.5}, of_surfaces = {0.3, 0.3};

static stability both_of(stability a, stability b)
{
    return (stability){abut_min(a.step, b.step), abut_min(a.undamped_step, b.undamped_step), a.hardens || b.hardens,
                       a.curved || b.curved};
}

static const stability unlimited = {HUGE_VAL, HUGE_VAL};

/* The least of the limits for four bodies. */
static stability limit_of(rates4 by, double4 mass, double4 radius, crowding crowd)
{
    const double4 turning = 2.5 * by.rolling / (radius * radius),
                  square = crowd.springs * SPRINGS * double4_max(by.kn, SIDEWAYS * by.kt + turning) / mass,
                  damping = crowd.dashpots * DASHPOTS * double4_max(by.cn, SIDEWAYS / 2 * by.ct) / mass;
    stability min = unlimited;
    for (uint32_t k = 0; k < 4; k++)
        min = both_of(min, (stability){leapfrog_limit(square[k], damping[k]), leapfrog_limit(square[k], 0)});
    return min;
}

/* A law between two models. */
typedef struct partner {
    law by;
    const abut_model *a, *b;
} partner;

static rates4 rates_of(const grains *dem, const partner *with, double4 mass, double4 radius)
{
    if (!with->by.batched)
        return other_law_sample(dem, &with->by, with->a, with->b);
    return law_sample(dem, &with->by, mass, radius, with->by.hardens ? USUAL_STRAIN : dem->stepping.strain);
}

/* The limit for a body covered by the finest grains. All terms scale with `crowd` / mass, so it counts as one of those
 * grains with more contacts. */
static stability covered_limit(const grains *dem, const abut_model *model)
{
    partner with = {.a = model, .b = dem->finest};
    if (!with.b || with.b->shape->mesh || !abut_models_collide(model, with.b) ||
        !law_between(dem, model, with.b, &with.by))
        return unlimited;
    const model_scale *large = &dem->scales[model->index], *grain = &dem->scales[with.b->index];
    const double size = grain->min_size, area = CROWDED_AREA * (model->state->planar ? size : size * size);
    const double crowd =
        grain->min_mass * abut_min(large->area_by_mass / area,
                                   (double)abut_state_global_count(with.b->state) / SPRINGS / large->min_mass);
    const double4 mass = double4_all(grain->min_mass), radius = double4_all(size);
    return crowd > 1 ? limit_of(rates_of(dem, &with, mass, radius), mass, radius, (crowding){crowd, crowd}) : unlimited;
}

static bool is_surface(const abut_model *model)
{
    return model->shape->mesh && !model->state->root->rigid;
}

/* The radius of the ball that stands for an element. */
static double radius_of(const grains *dem, const abut_model *model, uint32_t element)
{
    const double radius = abut_model_radius(model, element);
    return radius > 0                                        ? radius
           : is_surface(model) || !(model->typical_size > 0) ? dem->grain_size / 2
                                                             : model->typical_size / 2;
}

static crowding crowding_of(const abut_model *model, bool rounded)
{
    if (is_surface(model))
        return of_surfaces;
    if (rounded)
        return model->state->root->rigid && model->count > model->state->root->count ? of_lumps : of_balls;
    return model->shape->support && !model->shape->face ? of_lumps : of_corners;
}

/* Takes the elements four at a time, those with a radius apart from those without. */
static stability elements_limit(const grains *dem, const partner *with, bool rounded)
{
    const abut_model *model = with->a;
    const crowding crowd = crowding_of(model, rounded);
    const rates4 constant = with->by.batched ? (rates4){0} : rates_of(dem, with, double4_all(0), double4_all(0));
    double4 mass = {0}, radius = {0};
    stability min = unlimited;
    for (uint32_t e = 0, lanes = 0; e < model->count; e++) {
        const double own = sizes_mass(model, e);
        if (own < HUGE_VAL && (abut_model_radius(model, e) > 0) == rounded) {
            for (uint32_t k = lanes++; k < 4; k++) {
                mass[k] = own;
                radius[k] = radius_of(dem, model, e);
            }
        }
        if (lanes == 4 || (lanes > 0 && e + 1 == model->count)) {
            min = both_of(
                min, limit_of(with->by.batched ? rates_of(dem, with, mass, radius) : constant, mass, radius, crowd));
            lanes = 0;
        }
    }
    return min;
}

static bool stiffens(const grains *dem, const partner *with)
{
    const double4 mass = double4_all(1), radius = double4_all(radius_of(dem, with->a, 0));
    return with->by.batched && law_sample(dem, &with->by, mass, radius, USUAL_STRAIN).kn[0] >
                                   STIFFENING * law_sample(dem, &with->by, mass, radius, USUAL_STRAIN / 2).kn[0];
}

static stability model_limit(const grains *dem, const abut_model *model)
{
    stability found = covered_limit(dem, model);
    abut_hash_map tried = {0};
    const size_t stride = 1 + dem->model_count * dem->model_count / MAX_PAIRS;
    for (size_t m = model->index % stride; m < dem->model_count && !model->outwards; m += stride) {
        partner with = {.a = model, .b = dem->models[m]};
        if (with.b->proxy_count == 0 || !abut_models_collide(model, with.b) ||
            !law_between(dem, model, with.b, &with.by))
            continue;
        if (with.by.batched && abut_hash_map_add(&tried, abut_hash(0, &with.by, sizeof with.by), (uint32_t)m) != m)
            continue;
        found = both_of(found, elements_limit(dem, &with, false));
        if (model->radius)
            found = both_of(found, elements_limit(dem, &with, true));
        found.hardens |= with.by.hardens;
        found.curved = found.curved || stiffens(dem, &with);
    }
    abut_hash_map_free(&tried);
    return found;
}

static bool has_absent_bodies(const grains *dem)
{
    bool any = false;
    for (uint32_t place = 0; place < dem->count; place++) {
        const abut_state *state = owner_at(dem, place)->state;
        any |=
            abut_state_is_absent(state, dem->origins[place].index) && abut_state_owns(state, dem->origins[place].index);
    }
    return abut_reduce_value(dem->scene, ABUT_MAX, any) > 0;
}

/* Hertz's spring holds the energy 4/15 k d^2 at a depth d, where its stiffness is k, and that goes with d^2.5. Nothing
 * foresees how fast the grains of a source will be. */
double foreseen_strain(const grains *dem)
{
    double max = 0;
    for (size_t m = 0; m < dem->model_count && dem->manager; m++) {
        const model_scale *scale = &dem->scales[m];
        law by;
        if (scale->kind == WALL || !law_between(dem, dem->models[m], dem->models[m], &by))
            continue;
        if (!by.batched || !scale->round)
            return USUAL_STRAIN;
        const double radius = scale->min_size, mass = scale->by_cube * radius * radius * radius,
                     depth = USUAL_STRAIN * radius;
        const double held =
            4.0 / 15 * depth * depth * law_sample(dem, &by, double4_all(mass), double4_all(radius), USUAL_STRAIN).kn[0];
        max = abut_max(max, USUAL_STRAIN * pow(mass * pow(dem->stepping.impact_speed, 2) / (2 * held + 1e-280), 0.4));
    }
    return has_absent_bodies(dem) ? USUAL_STRAIN : abut_clamp(max, MIN_STRAIN, USUAL_STRAIN);
}

stability contacts_stability(const grains *dem)
{
    stability found = unlimited;
    for (size_t m = 0; m < dem->model_count && dem->manager; m++) {
        const abut_state *root = dem->models[m]->state->root;
        if (dem->models[m]->proxy_count == 0 || !root->mass || !root->solver.home)
            continue;
        found = both_of(found, model_limit(dem, dem->models[m]));
    }
    found.step = abut_reduce_value(dem->scene, ABUT_MIN, found.step);
    found.undamped_step = abut_reduce_value(dem->scene, ABUT_MIN, found.undamped_step);
    return found;
}

double springs_stable_step(const grains *dem)
{
    const abut_rates rates = abut_system_rates(dem->solver->system, dem->grain_size, 0);
    solver_step(dem->solver, dem->solver->system, 0);
    const double square = rates.square_frequency, damping = rates.damping;
    return abut_reduce_value(dem->scene, ABUT_MIN, square + damping > 0 ? leapfrog_limit(square, damping) : HUGE_VAL);
}
