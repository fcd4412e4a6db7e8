/* Places two polyhedra, and measures between their features. */
#include "features.h"

double place_pair(const abut_convex *a, const abut_convex *b, posed pair[2])
{
    double size = abut_distance(a->offset, b->offset);
    for (uint32_t k = 0; k < 2; k++) {
        const abut_convex *convex = k ? b : a;
        const abut_shape *shape = convex->model->shape;
        pair[k] = (posed){NULL, convex->axes, convex->offset, {1, 1, 1}};
        pair[k].solid = shape->polyhedron ? shape->polyhedron(convex->model, convex->element, &pair[k].stretch) : NULL;
        if (!pair[k].solid || convex->radius > 0)
            return 0;
        size += convex->model->typical_size / 2;
    }
    return size;
}

uint32_t furthest_vertex(const posed *body, uint32_t from, abut_vec3 direction)
{
    return abut_polyhedron_climb(body->solid, from,
                                 abut_times(body->stretch, abut_apply_transposed(body->axes, direction)));
}

uint32_t side_beyond(const posed *body, uint32_t face, abut_vec3 point, double slack)
{
    const abut_polyhedron *solid = body->solid;
    const abut_vec3 local = abut_apply_transposed(body->axes, abut_sub(point, body->offset));
    uint32_t worst = ABUT_NONE, side = solid->first_side[face];
    do {
        const abut_half_edge *edge = &solid->sides[side];
        const double beyond = abut_dot(abut_sub(local, abut_times(body->stretch, solid->vertices[edge->from])),
                                       abut_cross(edge->direction, solid->normals[face]));
        worst = beyond > slack ? side : worst;
        slack = abut_max(beyond, slack);
        side = edge->next;
    } while (side != solid->first_side[face]);
    return worst;
}

static void ends_of(const posed *body, feature part, uint32_t side, abut_vec3 ends[2])
{
    ends[0] = vertex_of(body, body->solid->sides[side].from);
    ends[1] = part.kind == VERTEX ? ends[0] : vertex_of(body, body->solid->sides[side].to);
}

closest_pair nearest_borders(const posed *a, feature of_a, const posed *b, feature of_b)
{
    const uint32_t first_a = side_of(a, of_a), first_b = side_of(b, of_b);
    closest_pair best = {.side = {first_a, first_b}};
    double min = HUGE_VAL;
    uint32_t i = first_a, j = first_b;
    do {
        abut_vec3 p[2], q[2];
        ends_of(a, of_a, i, p);
        do {
            ends_of(b, of_b, j, q);
            const abut_parameters at = abut_segments_closest(p[0], p[1], q[0], q[1]);
            const closest_pair trial = {
                {abut_lerp(p[0], p[1], at.s), abut_lerp(q[0], q[1], at.t)}, {i, j}, {at.s, at.t}};
            const double square = abut_square(abut_sub(trial.at[1], trial.at[0]));
            best = square < min ? trial : best;
            min = abut_min(square, min);
            j = of_b.kind == FACE ? b->solid->sides[j].next : j;
        } while (j != first_b);
        i = of_a.kind == FACE ? a->solid->sides[i].next : i;
    } while (i != first_a);
    return best;
}
