/* Least values along an implicit surface, by the quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno. */
#include <abut/implicit.h>

enum { MAX_STEPS = 40, MAX_RETREATS = 4, MAX_LANDINGS = 4 };

/* In strides: a radius of curvature to start with, the gain that is worth a step, and how near a point must be to a
 * surface for one more step to land on it. */
#define FIRST_RADIUS 3.0
#define WORTHWHILE 1e-8
#define LANDED 1e-3

static abut_surface_point land(abut_level_set surface, abut_level_set cost, abut_vec3 point, double stride)
{
    abut_surface_point made = {point};
    double height = INFINITY;
    for (uint32_t k = 0; k < MAX_LANDINGS && fabs(height) > LANDED * stride; k++) {
        height = surface.at(surface.data, made.point, &made.normal);
        made.point = abut_madd(made.point, -height, made.normal);
    }
    made.value = fabs(height) > 10 * LANDED * stride ? HUGE_VAL : cost.at(cost.data, made.point, &made.rise);
    return made;
}

static abut_mat3 learn(abut_mat3 inverse, abut_vec3 step, abut_vec3 change)
{
    const double curving = abut_dot(step, change);
    if (!(curving > 1e-6 * abut_length(step) * abut_length(change)))
        return abut_mat_scale(2, inverse);
    const abut_mat3 left = abut_mat_madd(abut_mat_uniform(1), -1 / curving, abut_mat_outer(step, change));
    return abut_mat_madd(abut_mat_rotated(left, inverse), 1 / curving, abut_mat_outer(step, step));
}

void abut_level_set_descend(abut_level_set surface, abut_level_set cost, double stride, abut_surface_point *at)
{
    abut_mat3 inverse = abut_mat_uniform(FIRST_RADIUS * stride);
    double longest = stride;
    for (uint32_t k = 0; k < MAX_STEPS; k++) {
        const abut_vec3 slope = abut_across(at->rise, at->normal);
        abut_vec3 step = abut_across(abut_neg(abut_apply(inverse, slope)), at->normal);
        if (!(-abut_dot(step, slope) > WORTHWHILE * stride))
            return;
        step = abut_scale(abut_min(1, longest / abut_length(step)), step);
        abut_surface_point next = land(surface, cost, abut_add(at->point, step), stride);
        for (uint32_t retreats = 0; !(next.value < at->value); retreats++) {
            if (retreats == MAX_RETREATS)
                return;
            step = abut_scale(0.25, step);
            next = land(surface, cost, abut_add(at->point, step), stride);
        }
        longest = abut_max(stride, 2 * abut_length(step));
        inverse = learn(inverse, abut_across(abut_sub(next.point, at->point), next.normal),
                        abut_sub(abut_across(next.rise, next.normal), abut_across(slope, next.normal)));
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
    if (fabs(height) <= LANDED * nodes->spacing)
        return height;
    abut_surface_point at = {.value = INFINITY};
    if (fabs(height) < nodes->spacing)
        at = land(surface, away, abut_madd(point, -height, *normal), nodes->spacing);
    uint32_t node = 0;
    if (!(at.value < nodes->spacing))
        at = land(surface, away, abut_bvh_nearest(&nodes->bvh, point, &node), nodes->spacing);
    abut_level_set_descend(surface, away, nodes->spacing, &at);
    *normal = at.normal;
    return copysign(abut_distance(point, at.point), height);
}
