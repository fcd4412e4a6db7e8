/* Minimises a function on an implicit surface, by BFGS (Broyden, Fletcher, Goldfarb and Shanno). */
#include <abut/implicit.h>

enum { MAX_STEPS = 40, MAX_BACKTRACKS = 4, MAX_PROJECTIONS = 4 };

/* In strides: the initial radius of curvature, the least decrease that is worth a step, and how near a point must be to
 * a surface for one more projection to land on it. */
#define FIRST_RADIUS 3.0
#define MIN_DECREASE 1e-8
#define NEAR 1e-3

static abut_surface_point project(abut_level_set surface, abut_level_set cost, abut_vec3 point, double stride)
{
    abut_surface_point foot = {point};
    double height = INFINITY;
    for (uint32_t k = 0; k < MAX_PROJECTIONS && fabs(height) > NEAR * stride; k++) {
        height = surface.at(surface.data, foot.point, &foot.normal);
        foot.point = abut_madd(foot.point, -height, foot.normal);
    }
    foot.value = fabs(height) > 10 * NEAR * stride ? HUGE_VAL : cost.at(cost.data, foot.point, &foot.rise);
    return foot;
}

static abut_mat3 bfgs_update(abut_mat3 inverse, abut_vec3 step, abut_vec3 change)
{
    const double curvature = abut_dot(step, change);
    if (!(curvature > 1e-6 * abut_length(step) * abut_length(change)))
        return abut_mat_scale(2, inverse);
    const abut_mat3 factor = abut_mat_madd(abut_mat_uniform(1), -1 / curvature, abut_mat_outer(step, change));
    return abut_mat_madd(abut_mat_rotated(factor, inverse), 1 / curvature, abut_mat_outer(step, step));
}

void abut_level_set_descend(abut_level_set surface, abut_level_set cost, double stride, abut_surface_point *at)
{
    abut_mat3 inverse = abut_mat_uniform(FIRST_RADIUS * stride);
    double longest = stride;
    for (uint32_t k = 0; k < MAX_STEPS; k++) {
        const abut_vec3 gradient = abut_across(at->rise, at->normal);
        abut_vec3 step = abut_across(abut_neg(abut_apply(inverse, gradient)), at->normal);
        if (!(-abut_dot(step, gradient) > MIN_DECREASE * stride))
            return;
        step = abut_scale(abut_min(1, longest / abut_length(step)), step);
        abut_surface_point next = project(surface, cost, abut_add(at->point, step), stride);
        for (uint32_t backtracks = 0; !(next.value < at->value); backtracks++) {
            if (backtracks == MAX_BACKTRACKS)
                return;
            step = abut_scale(0.25, step);
            next = project(surface, cost, abut_add(at->point, step), stride);
        }
        longest = abut_max(stride, 2 * abut_length(step));
        inverse = bfgs_update(inverse, abut_across(abut_sub(next.point, at->point), next.normal),
                              abut_sub(abut_across(next.rise, next.normal), abut_across(gradient, next.normal)));
        *at = next;
    }
}

static double distance_from(const void *data, abut_vec3 point, abut_vec3 *normal)
{
    const abut_vec3 away = abut_sub(point, *(const abut_vec3 *)data);
    *normal = abut_unit_or(away, abut_vec(1, 0, 0));
    return abut_length(away);
}

double abut_nodes_distance(const abut_nodes *nodes, abut_level_set surface, abut_vec3 point, abut_vec3 *normal)
{
    const abut_level_set away = {distance_from, &point};
    const double height = surface.at(surface.data, point, normal);
    if (fabs(height) <= NEAR * nodes->spacing)
        return height;
    abut_surface_point at = {.value = INFINITY};
    if (fabs(height) < nodes->spacing)
        at = project(surface, away, abut_madd(point, -height, *normal), nodes->spacing);
    uint32_t node = 0;
    if (!(at.value < nodes->spacing))
        at = project(surface, away, abut_bvh_nearest(&nodes->bvh, point, &node), nodes->spacing);
    abut_level_set_descend(surface, away, nodes->spacing, &at);
    *normal = at.normal;
    return copysign(abut_distance(point, at.point), height);
}
