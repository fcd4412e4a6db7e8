/* An intersector finds the contacts of two shapes. This one takes the place of the stock test between two spheres:
 * `abut pairs --plugins .` shows the names of all shapes, and who serves each pair. */
#include <abut/abut.h>

/* The pair is element i of model a and element j of model b, whose boxes overlap. Many calls run at once. */
static void sphere_sphere(const abut_pair *pair, abut_hits *hits)
{
    const abut_vec3 a = abut_model_point(pair->a, pair->i, 0), b = abut_model_point(pair->b, pair->j, 0);
    const double radius_a = abut_model_radius(pair->a, pair->i), radius_b = abut_model_radius(pair->b, pair->j);
    if (abut_distance(a, b) - radius_a - radius_b >= abut_reach(hits, pair))
        return;

    /* A hit has a point on each surface, and the unit normal from a towards b. */
    const abut_vec3 normal = abut_unit_or(abut_sub(b, a), abut_vec(1, 0, 0));
    abut_hits_add(
        hits, pair,
        (abut_hit){.on_a = abut_madd(a, radius_a, normal), .on_b = abut_madd(b, -radius_b, normal), .normal = normal});
}

static ABUT_COLLIDE_EACH(collide, sphere_sphere)

static const abut_intersector intersectors[] = {
    {.shape_a = "Sphere", .shape_b = "Sphere", .collide = collide, .help = "my own test"},
    {0},
};

ABUT_PLUGIN("starter", .intersectors = intersectors);
