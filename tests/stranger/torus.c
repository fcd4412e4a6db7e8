/* A plugin as a stranger would write one: a concave shape, and an intersector for it against spheres. */
#include <abut/abut.h>

typedef struct torus {
    abut_model model;
    double ring, tube;
} torus;

static const abut_attribute attributes[] = {
    {"ring", ABUT_FIELD(torus, ring), "1", "m", "From the centre to the middle of the tube", .flags = ABUT_POSITIVE},
    {"tube", ABUT_FIELD(torus, tube), "0.25", "m", "The radius of the tube", .flags = ABUT_POSITIVE},
    ABUT_INCLUDE(abut_model_attributes, torus, model),
    {0},
};

static bool finish(abut_component *component)
{
    return abut_model_start(component, true);
}

static void bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    const torus *self = (const torus *)model;
    for (size_t i = begin; i < end; i++)
        boxes[i] = abut_box_make(model->state->x[i], model->state->x[i], margin + self->ring + self->tube);
}

/* The torus lies around its frame's z axis. */
static void torus_sphere(const abut_pair *pair, abut_hits *hits)
{
    const torus *self = (const torus *)pair->a;
    const abut_vec3 centre = abut_model_point(pair->a, pair->i, 0), ball = abut_model_point(pair->b, pair->j, 0);
    const abut_quat turn = pair->a->state->q[pair->i];
    const abut_vec3 local = abut_unrotate(turn, abut_sub(ball, centre));
    const abut_vec3 outwards = abut_rotate(turn, abut_unit_or(abut_vec(local.x, local.y, 0), abut_vec(1, 0, 0)));
    const abut_vec3 middle = abut_madd(centre, self->ring, outwards);
    const abut_vec3 normal = abut_unit_or(abut_sub(ball, middle), outwards);
    const double radius = abut_model_radius(pair->b, pair->j);

    /* The cache lasts from step to step; here it counts them. */
    uint32_t *visits = abut_hits_cache(hits, pair);
    if (abut_distance(ball, middle) - self->tube - radius < abut_reach(hits, pair) && ++*visits <= 3)
        abut_hits_add(
            hits, pair,
            (abut_hit){abut_madd(middle, self->tube, normal), abut_madd(ball, -radius, normal), .normal = normal});
}

static void surface(const abut_model *model, uint32_t element, abut_surface *made)
{
    enum { SIDES = 32 };
    const torus *self = (const torus *)model;
    (void)element;
    for (uint32_t i = 0; i < SIDES; i++)
        for (uint32_t j = 0; j < SIDES; j++) {
            const double u = 2 * ABUT_PI * i / SIDES, v = 2 * ABUT_PI * j / SIDES,
                         out = self->ring + self->tube * cos(v);
            const uint32_t here = i * SIDES, next = (i + 1) % SIDES * SIDES, k = (j + 1) % SIDES;
            const uint32_t corners[] = {here + j, next + j, next + k, here + j, next + k, here + k};
            ABUT_PUSH(made->points, abut_vec(out * cos(u), out * sin(u), self->tube * sin(v)));
            for (size_t c = 0; c < ABUT_COUNT(corners); c++)
                ABUT_PUSH(made->triangles, corners[c]);
        }
}

static ABUT_COLLIDE_EACH(collide, torus_sphere)

static const abut_component_type type = {
    .name = "TorusCollisionModel",
    .help = "A torus on each frame",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &(const abut_shape){sizeof(abut_shape), "Torus", .bounds = bounds, .surface = surface},
    .self_size = sizeof(torus),
    .attributes = attributes,
    .finish = finish,
};

static const abut_intersector intersectors[] = {
    {"Torus", "Sphere", collide, "nearest point", .cache_size = sizeof(uint32_t)},
    {0},
};

ABUT_PLUGIN("torus", ABUT_COMPONENTS(&type), .intersectors = intersectors);
