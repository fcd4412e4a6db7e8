/* LocalMinDistance's filter. A vertex or an edge is a local minimum of the distance only in the directions that no
 * neighbouring edge or face leans towards: its normal cone, which the method's settings widen. */
#include "methods.h"

/* Whether `towards` leaves the cone on a neighbour's side. The unit vector `away` points from that neighbour. */
static bool is_past(const method *options, abut_vec3 away, abut_vec3 mean_normal, abut_vec3 towards)
{
    const double slack = options->angle_cone + abut_max(0, options->cone_factor * abut_dot(mean_normal, away));
    return abut_dot(away, towards) < -slack;
}

static inline abut_vec3 face_normal(const abut_model *model, const uint32_t *corners)
{
    const abut_vec3 *x = model->state->x;
    return abut_unit(abut_cross(abut_sub(x[corners[1]], x[corners[0]]), abut_sub(x[corners[2]], x[corners[0]])));
}

static inline abut_vec3 away_from_neighbour(const abut_model *model, uint32_t edge, uint32_t point)
{
    const abut_vec3 *x = model->state->x;
    return abut_unit(abut_sub(x[point], x[abut_topology_across(model->topology, edge, point)]));
}

static bool point_admits(const method *options, const abut_model *model, uint32_t point, abut_vec3 towards)
{
    const abut_topology *topology = model->topology;
    if (!topology || !(model->meshes_here & 1U << 2U))
        return true;
    const abut_buckets *faces = &topology->around[ABUT_TRIANGLE], *edges = &topology->around[ABUT_EDGE];
    abut_vec3 sum = abut_zero();
    for (uint32_t k = faces->start[point]; k < faces->start[point + 1]; k++)
        sum = abut_add(sum, face_normal(model, abut_topology_element(topology, ABUT_TRIANGLE, faces->members[k])));
    for (uint32_t k = edges->start[point];
         k < edges->start[point + 1] && faces->start[point] == faces->start[point + 1]; k++)
        sum = abut_add(sum, away_from_neighbour(model, edges->members[k], point));

    const bool has_side = abut_square(sum) > 1e-20;
    const abut_vec3 mean = has_side ? abut_unit(sum) : sum;
    if (has_side && !model->both_sides && abut_dot(mean, towards) < -options->angle_cone)
        return false;
    for (uint32_t k = edges->start[point]; k < edges->start[point + 1]; k++)
        if (is_past(options, away_from_neighbour(model, edges->members[k], point), mean, towards))
            return false;
    return true;
}

static bool line_admits(const method *options, const abut_model *model, uint32_t line, abut_vec3 towards)
{
    const abut_vec3 *x = model->state->x, from = abut_model_point(model, line, 0);
    const abut_vec3 edge = abut_sub(abut_model_point(model, line, 1), from), along = abut_unit(edge);
    const uint32_t *wings = model->wings + 2 * (size_t)line;
    if (wings[0] == ABUT_NONE)
        return fabs(abut_dot(along, towards)) <= options->angle_cone + 1e-4;

    const abut_vec3 left = abut_unit(abut_cross(edge, abut_sub(x[wings[0]], from)));
    const abut_vec3 right = abut_unit(abut_cross(abut_sub(x[wings[1]], from), edge));
    const abut_vec3 mean = abut_unit(abut_add(left, right));
    const bool past_left = is_past(options, abut_cross(along, left), mean, towards),
               past_right = is_past(options, abut_cross(right, along), mean, towards);
    return (model->both_sides | (abut_dot(mean, towards) >= 0)) & !past_left & !past_right;
}

bool cone_admits(const method *options, const abut_model *model, uint32_t element, abut_vec3 towards)
{
    if (model->arity == 3)
        return model->both_sides || abut_dot(face_normal(model, model->vertices + 3 * (size_t)element), towards) >= 0;
    if (model->arity == 2)
        return line_admits(options, model, element, towards);
    return model->radius || point_admits(options, model, element, towards);
}
