/* Self-collision within a fan: the elements around one point of a mesh. */
#include "detection.h"

/* The cosine within which the normals of a fan must stay of their mean. */
#define FLAT_FAN 0.2

/* Whether a fan's triangles all face one way throughout the step. A closed fan then cannot overlap itself. */
static bool fan_stays_flat(const collider *col, uint32_t point)
{
    enum { MAX_FAN = 16 };
    const uint32_t first = col->fans.start[point], count = col->fans.start[point + 1] - first;
    if (count < 2 || !col->closed_fan[point] || count > MAX_FAN)
        return count < 2;
    /* A triangle's area vector is quadratic in time, and so lies in the hull of its three Bernstein coefficients. */
    const abut_vec3 *start = col->start_x, *end = col->model->state->x;
    abut_vec3 areas[3 * MAX_FAN], mean = abut_zero();
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t *corners =
            col->model->vertices + (col->fans.members[first + k] - col->fans.members[first + k] % 3);
        const abut_vec3 u0 = abut_sub(start[corners[1]], start[corners[0]]),
                        v0 = abut_sub(start[corners[2]], start[corners[0]]),
                        u1 = abut_sub(end[corners[1]], end[corners[0]]),
                        v1 = abut_sub(end[corners[2]], end[corners[0]]);
        abut_vec3 *coeffs = areas + (size_t)3 * k;
        coeffs[0] = abut_cross(u0, v0);
        coeffs[1] = abut_add(abut_cross(u0, v1), abut_cross(u1, v0));
        coeffs[2] = abut_cross(u1, v1);
        mean = abut_add(mean, coeffs[1]);
    }
    const double threshold = FLAT_FAN * FLAT_FAN * abut_square(mean);
    bool flat = true;
    for (uint32_t k = 0; k < 3 * count; k++) {
        const double along = abut_dot(areas[k], mean);
        flat &= along * fabs(along) > threshold * abut_square(areas[k]);
    }
    return flat;
}

/* Whether two elements at a point have no lower point in common. */
static bool is_lowest_shared(const abut_model *model, uint32_t i, uint32_t j, uint32_t point)
{
    bool lowest = true;
    for (uint32_t p = 0; p < model->arity; p++)
        for (uint32_t q = 0; q < model->arity; q++)
            lowest &= abut_model_vertex(model, i, p) != abut_model_vertex(model, j, q) ||
                      abut_model_vertex(model, i, p) >= point;
    return lowest;
}

void fan_visit(const collider *col, uint32_t point, pair_visitor *visit, void *data)
{
    const abut_model *model = col->model;
    if (fan_stays_flat(col, point))
        return;
    for (uint32_t p = col->fans.start[point]; p < col->fans.start[point + 1]; p++)
        for (uint32_t q = p + 1; q < col->fans.start[point + 1]; q++) {
            const candidate pair = {model->index, model->index, col->fans.members[p] / model->arity,
                                    col->fans.members[q] / model->arity};
            if (is_lowest_shared(model, pair.i, pair.j, point) && !abut_model_is_absent(model, pair.i) &&
                !abut_model_is_absent(model, pair.j))
                visit(data, &pair);
        }
}
