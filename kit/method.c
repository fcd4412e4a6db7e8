/* An intersection method chooses the intersector for each pair of shapes. This one builds on ExactIntersection, and has
 * one cell of its own: two spheres meet only if they are nearer than an attribute says. */
#include <abut/abut.h>

typedef struct method {
    abut_method common; /* first, so that hits->method points to this struct */
    double sphere_reach;
} method;

static const abut_attribute attributes[] = {
    {"sphereReach", ABUT_FIELD(method, sphere_reach), "1e18", "m", "Spheres with a greater gap make no contact",
     .flags = ABUT_NOT_NEGATIVE},
    ABUT_INCLUDE(abut_method_attributes, method, common),
    {0},
};

static void sphere_sphere(const abut_pair *pair, abut_hits *hits)
{
    const method *self = (const method *)hits->method;
    const abut_vec3 a = abut_model_point(pair->a, pair->i, 0), b = abut_model_point(pair->b, pair->j, 0);
    const abut_vec3 normal = abut_unit_or(abut_sub(b, a), abut_vec(1, 0, 0));
    const abut_hit hit = {.on_a = abut_madd(a, abut_model_radius(pair->a, pair->i), normal),
                          .on_b = abut_madd(b, -abut_model_radius(pair->b, pair->j), normal),
                          .normal = normal};
    if (abut_hit_gap(&hit) < abut_min(abut_reach(hits, pair), self->sphere_reach))
        abut_hits_add(hits, pair, hit);
}

static ABUT_COLLIDE_EACH(collide, sphere_sphere)

/* `methods` keeps the cell from other methods, whose structs have no sphere_reach. */
static const abut_intersector intersectors[] = {
    {"Sphere", "Sphere", collide, "within sphereReach", .methods = "StarterIntersection"},
    {0},
};

static const abut_component_type type = {
    .name = "StarterIntersection",
    .help = "ExactIntersection, with a reach of its own for spheres",
    .interface_id = ABUT_METHOD_ID,
    .functions = &(const abut_method_base){.size = sizeof(abut_method_base), .name = "ExactIntersection"},
    .self_size = sizeof(method),
    .attributes = attributes,
    .flags = ABUT_TRUE_GAPS,
    .init = abut_method_init,
    .changed = abut_accept_changes, /* it keeps nothing for particular bodies */
};

ABUT_PLUGIN("starter", ABUT_COMPONENTS(&type), .intersectors = intersectors);
