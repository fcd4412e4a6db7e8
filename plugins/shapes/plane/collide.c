/* A half-space against any shape that has a support function. Every gap is a height, so it is true at any depth. */
#include "plane.h"

/* A corner ties with the lowest point to within this fraction of that point's distance from the element's origin. */
#define ROUNDING 1e-12

/* Adds the point at `arm` from `origin`, if it is within reach. */
static inline void add_point(const abut_pair *pair, abut_hits *hits, abut_vec3 origin, abut_vec3 arm, uint32_t feature,
                             uint64_t site)
{
    const abut_vec3 normal = abut_plane_normal(pair->a, pair->i);
    const double gap = abut_dot(abut_add(abut_sub(origin, abut_model_point(pair->a, pair->i, 0)), arm), normal);
    if (gap > abut_reach(hits, pair))
        return;
    const abut_vec3 on_b = abut_add(origin, arm);
    abut_hits_add(hits, pair, (abut_hit){abut_madd(on_b, -gap, normal), on_b, normal, feature, site});
}

/* Adds a point with a radius. Each pair of a point and a plane has its own site. */
static inline void add_ball(const abut_pair *pair, abut_hits *hits, uint32_t point, double radius, uint32_t feature)
{
    add_point(pair, hits, pair->b->state->x[point], abut_scale(-radius, abut_plane_normal(pair->a, pair->i)), feature,
              1 + (uint64_t)pair->i * pair->b->state->count + point);
}

void plane_spheres(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++)
        add_ball(pair, hits, pair->j, pair->b->radius[pair->j], 0);
}

/* Whether the plane also collides with a lower-arity model of the same mesh, which then supplies the mesh's points. */
static bool has_simpler(const abut_model *plane, const abut_model *mesh)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(mesh->component->scene, &count);
    size_t m = mesh->index;
    while (m > 0 && models[m - 1]->component->node == mesh->component->node)
        m--;
    for (; m < count && models[m]->component->node == mesh->component->node; m++) {
        const abut_model *other = models[m];
        if (other->shape->mesh && other->arity < mesh->arity && other->proxy_count > 0 &&
            (other->arity == 1 || other->topology == mesh->topology) && abut_models_collide(plane, other))
            return true;
    }
    return false;
}

/* Tests the points of a mesh element. A shared point is tested only by the first element that has it. */
static void collide_mesh(const abut_pair *pair, abut_hits *hits)
{
    const abut_model *mesh = pair->b;
    const abut_buckets *lines = mesh->arity == 2 && mesh->topology ? &mesh->topology->around[ABUT_EDGE] : NULL;
    for (uint32_t k = 0; k < mesh->arity; k++) {
        const uint32_t point = abut_model_vertex(mesh, pair->j, k);
        if (mesh->owns ? mesh->owns[pair->j] & ABUT_OWNS_CORNER(k)
                       : !lines || lines->members[lines->start[point]] == pair->j)
            add_ball(pair, hits, point, abut_model_radius(mesh, pair->j), k);
    }
}

/* The distance from a corner of the core down to the surface. At the upper end of a tilted capsule it exceeds the
 * radius; it is negative if the ray would leave through the lower cap. */
static double drop_from(const abut_vec3 *corners, uint32_t count, uint32_t k, abut_vec3 down, double radius)
{
    const abut_vec3 along = count == 2 ? abut_sub(corners[1 - k], corners[k]) : abut_zero();
    const double slope = abut_dot(abut_unit(along), down), level = sqrt(abut_max(0, 1 - slope * slope));
    if (radius == 0 || slope <= 0)
        return radius;
    return abut_length(along) * level > radius * slope ? radius / level : -1;
}

static void collide_solid(const abut_pair *pair, abut_hits *hits)
{
    const abut_model *model = pair->b;
    const abut_vec3 origin = abut_model_point(model, pair->j, 0), normal = abut_plane_normal(pair->a, pair->i);
    const abut_convex solid = abut_convex_make(model, pair->j, origin);
    const abut_vec3 down = abut_apply_transposed(solid.axes, abut_neg(normal));
    const abut_vec3 lowest = model->shape->support(model, pair->j, down);
    const abut_vec3 arm = abut_madd(abut_add(solid.offset, abut_apply(solid.axes, lowest)), -solid.radius, normal);
    if (abut_dot(abut_add(abut_sub(origin, abut_model_point(pair->a, pair->i, 0)), arm), normal) >
        abut_reach(hits, pair))
        return;
    abut_vec3 corners[ABUT_FACE_CORNERS];
    const uint32_t count = model->shape->face ? model->shape->face(model, pair->j, down, corners) : 0;
    bool has_lowest = false;
    for (uint32_t k = 0; k < count; k++)
        has_lowest |= abut_dot(abut_sub(lowest, corners[k]), down) <= ROUNDING * abut_length(arm);
    if (!has_lowest)
        add_point(pair, hits, origin, arm, 0, 0);
    for (uint32_t k = 0; k < count; k++) {
        const double drop = solid.radius > 0 ? drop_from(corners, count, k, down, solid.radius) : 0;
        if (drop >= 0)
            add_point(pair, hits, origin,
                      abut_add(solid.offset, abut_apply(solid.axes, abut_madd(corners[k], drop, down))), 1 + k, 0);
    }
}

void plane_convex(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    bool skip = false;
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        const bool of_points = pair->b->shape->mesh && !pair->b->state->rigid;
        if (pair == pairs || pair->a != pair[-1].a || pair->b != pair[-1].b)
            skip = of_points && has_simpler(pair->a, pair->b);
        if (!skip)
            (of_points ? collide_mesh : collide_solid)(pair, hits);
    }
}
