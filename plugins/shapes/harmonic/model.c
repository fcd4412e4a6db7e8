/* A spherical-harmonic grain on each frame. */
#include "harmonic.h"

enum { DEFAULT_DEGREE = 12, MAX_DRAWS = 50 };

/* The least ratio of a grain's smallest radius to its greatest: for any grain, and for a random one to be kept. */
#define MIN_WAIST 1e-3
#define DRAW_WAIST 0.2

typedef struct harmonic_model {
    abut_model model;
    const char *file;
    abut_reals spectrum, radii;
    int32_t degree, kinds, seed;
    double scale, error;

    ABUT_ARRAY(const grain *) grains; /* element i is of kind i modulo their number */
    double *scales;
} harmonic_model;

static double scale_of(const abut_model *model, uint32_t element)
{
    return ((const harmonic_model *)model)->scales[element];
}

static const grain *grain_of(const abut_model *model, uint32_t element)
{
    const harmonic_model *self = (const harmonic_model *)model;
    return self->grains.at[abut_model_global_index(model, element) % self->grains.count];
}

static double distance(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal)
{
    const double scale = scale_of(model, element);
    return scale * grain_distance(grain_of(model, element), abut_scale(1 / scale, point), normal);
}

static double estimate(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal)
{
    const double scale = scale_of(model, element);
    return scale * grain_height(grain_of(model, element), abut_scale(1 / scale, point), normal);
}

static double clearance(const abut_model *model, uint32_t element, abut_vec3 point)
{
    const double scale = scale_of(model, element);
    return scale * grain_clearance(grain_of(model, element), abut_scale(1 / scale, point));
}

static const abut_nodes *nodes(const abut_model *model, uint32_t element, double *scale)
{
    *scale = scale_of(model, element);
    return &grain_of(model, element)->nodes;
}

static void surface(const abut_model *model, uint32_t element, abut_surface *mesh)
{
    abut_surface_append(mesh, &grain_of(model, element)->surface, scale_of(model, element));
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    return abut_bulk_scaled(grain_of(model, element)->bulk, scale_of(model, element));
}

/* Adds a grain, and frees the series. False if its least radius is below `waist` times its greatest. */
static bool add_grain(harmonic_model *self, series from, double waist)
{
    const uint64_t key = abut_hash(abut_hash(0, &from.centre, sizeof from.centre), from.terms,
                                   sizeof(term) * (from.degree + 1) * (from.degree + 1));
    const void **shared = abut_model_shared(&self->model, key);
    *shared = *shared ? *shared : grain_make(&from, waist);
    abut_free(from.terms);
    if (*shared)
        ABUT_PUSH(self->grains, *shared);
    return *shared != NULL;
}

static bool make_grains(abut_component *component)
{
    harmonic_model *self = component->self;
    const bool cut = abut_is_set(component, "degree");
    if ((*self->file != '\0') == (self->spectrum.count > 0))
        return abut_error(component, NULL, "it needs either a filename or a spectrum; give one of them");
    series terms = {0};
    self->error = 0;
    if (*self->file)
        return (abut_mesh_format_for(component, self->file)
                    ? series_fit(component, cut ? (uint32_t)self->degree : DEFAULT_DEGREE, &terms, &self->error)
                    : series_read(component, cut ? (uint32_t)self->degree : ABUT_NONE, &terms)) &&
               (add_grain(self, terms, MIN_WAIST) ||
                abut_error(component, "filename",
                           "the grain's radius falls to zero in some direction; check the coefficients' convention, or "
                           "use a DistanceFieldCollisionModel"));
    if (cut && self->spectrum.count + 1 > (size_t)self->degree)
        self->spectrum.count = self->degree > 0 ? (size_t)self->degree - 1 : 0;
    if (self->spectrum.count >= MAX_DEGREE)
        return abut_error(component, "spectrum", "spectrum goes beyond degree %d; give at most %d amplitudes",
                          MAX_DEGREE, MAX_DEGREE - 1);
    const size_t kinds = (size_t)abut_clamp((double)self->model.count, 1, self->kinds);
    for (uint64_t draw = 0; self->grains.count < kinds; draw++) {
        if (draw > MAX_DRAWS * (self->grains.count + 1))
            return abut_error(component, "spectrum", "the grains' radii fall almost to zero; lower the amplitudes");
        add_grain(self, series_draw(&self->spectrum, abut_hash((uint64_t)self->seed, &draw, sizeof draw)), DRAW_WAIST);
    }
    return true;
}

static bool finish(abut_component *component)
{
    harmonic_model *self = component->self;
    if (!abut_model_start(component, true) || !make_grains(component))
        return false;
    const double *radii = self->radii.count > 0 ? abut_model_each(&self->model, "listRadius", 1) : NULL;
    if (self->radii.count > 0 && !radii)
        return false;
    self->scales = ABUT_NEW(double, self->model.count);
    for (uint32_t i = 0; i < self->model.count; i++)
        self->scales[i] = self->scale * (radii ? radii[i] / grain_of(&self->model, i)->reach : 1);
    if (self->model.state->ranks.global_index)
        abut_state_carry(self->model.state, self->scales, sizeof *self->scales);
    self->error *= self->model.count > 0 ? self->scales[0] : 1;
    return true;
}

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(harmonic_model, file), NULL, NULL,
     "Rows of n m real imaginary, for orthonormal harmonics with the Condon-Shortley phase; or a closed mesh to fit"},
    {"spectrum", ABUT_FIELD(harmonic_model, spectrum), NULL, NULL,
     "Instead, random grains of mean radius 1: the root mean square of the radius in degrees 2, 3 and so on",
     .flags = ABUT_NOT_NEGATIVE, .max = 1},
    {"degree", ABUT_FIELD(harmonic_model, degree), NULL, NULL,
     "The highest that is kept; by default all, or 12 for a mesh", .flags = ABUT_NOT_NEGATIVE, .max = MAX_DEGREE},
    {"kinds", ABUT_FIELD(harmonic_model, kinds), "16", NULL, "How many different random grains there are",
     .flags = ABUT_POSITIVE, .max = 10000},
    {"seed", ABUT_FIELD(harmonic_model, seed), "1", NULL, "Each gives other random grains"},
    {"scale", ABUT_FIELD(harmonic_model, scale), "1", NULL, "Multiplies the radius", .flags = ABUT_POSITIVE,
     .max = 1e15},
    {"listRadius", ABUT_FIELD(harmonic_model, radii), NULL, "m",
     "Before that, sizes each grain to fit in a ball of this radius: once for all, or for each frame",
     .flags = ABUT_EACH | ABUT_POSITIVE, .max = 1e15},
    {"error", ABUT_FIELD(harmonic_model, error), NULL, "m", "How far the radius departs from that of a fitted mesh",
     .flags = ABUT_RESULT},
    ABUT_INCLUDE(abut_model_attributes, harmonic_model, model),
    {0},
};

static const abut_shape shape = {sizeof(abut_shape),   "Harmonic",           .surface = surface,
                                 .bulk = bulk,         .distance = distance, .clearance = clearance,
                                 .estimate = estimate, .nodes = nodes};

static const abut_component_type harmonic_type = {
    .name = "SphericalHarmonicCollisionModel",
    .help = "On each frame, a star-shaped grain whose radius is a sum of spherical harmonics",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &shape,
    .self_size = sizeof(harmonic_model),
    .attributes = attributes,
    .finish = finish,
    .flags = ABUT_TEAMWORK,
    .example = "spectrum=0.1 0.08&kinds=1",
};

ABUT_PLUGIN("harmonic", ABUT_COMPONENTS(&harmonic_type));
