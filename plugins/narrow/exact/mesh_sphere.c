/* A triangle and a sphere. The closest point is found directly; the toolkit then handles the seams of the mesh. */
#include "surface.h"

/* Rounding error, as a fraction of the triangle's size. A centre within 1000 times this gives no normal. */
#define TOUCHING 1e-9

/* The vector from the sphere's centre to the triangle's nearest point. */
static abut_vec3 offset_to(const abut_model *mesh, uint32_t triangle, abut_vec3 centre, double *size)
{
    const abut_vec3 a = abut_sub(abut_model_point(mesh, triangle, 0), centre),
                    b = abut_sub(abut_model_point(mesh, triangle, 1), centre),
                    c = abut_sub(abut_model_point(mesh, triangle, 2), centre);
    uint32_t part = 0;
    *size = sqrt(abut_max(abut_square(a), abut_max(abut_square(b), abut_square(c))));
    return abut_triangle_nearest(a, b, c, abut_zero(), &part);
}

static bool separate(const abut_convex *a, const abut_convex *b, double limit, void *cache, abut_separation *found)
{
    (void)cache;
    double size = 0;
    const abut_vec3 offset = offset_to(a->model, a->element, abut_model_point(b->model, b->element, 0), &size);
    const double distance = abut_length(offset);
    if (distance <= 1000 * TOUCHING * size)
        return abut_convex_separate(a, b, limit, found);
    const abut_vec3 centre = abut_convex_support(b, offset);
    *found = (abut_separation){abut_add(centre, offset), centre, abut_scale(-1 / distance, offset), distance,
                               TOUCHING * size};
    return true;
}

/* Drops pairs that are out of reach before the toolkit sets them up. The rest compute their nearest point again. */
void triangle_sphere(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        double size = 0;
        const abut_vec3 offset = offset_to(pair->a, pair->i, abut_model_point(pair->b, pair->j, 0), &size);
        const double reach = abut_reach(hits, pair) + abut_model_radius(pair->a, pair->i) +
                             abut_model_radius(pair->b, pair->j) + TOUCHING * size;
        if (abut_square(offset) <= reach * reach)
            abut_convex_collide_by(pair, hits, separate);
    }
}
