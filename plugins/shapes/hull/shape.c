/* The shape whose elements are convex hulls. */
#include "hull.h"

static const hull *hull_of(const abut_model *model, uint32_t element)
{
    const hull_model *self = (const hull_model *)model;
    return self->kinds ? self->kinds[self->kind_of[element]] : self->body;
}

static uint32_t cell_of(uint32_t cells, abut_vec3 direction)
{
    const double d[] = {direction.x, direction.y, direction.z, direction.x, direction.y};
    const uint32_t axis = fabs(d[0]) >= abut_max(fabs(d[1]), fabs(d[2])) ? 0 : fabs(d[1]) >= fabs(d[2]) ? 1 : 2;
    const double half = 0.499 * cells, u = d[axis + 1] / fabs(d[axis]), v = d[axis + 2] / fabs(d[axis]);
    if (!(fabs(u) + fabs(v) <= 2))
        return 0;
    return ((2 * axis + (d[axis] > 0)) * cells + (uint32_t)(half * (1 + u))) * cells + (uint32_t)(half * (1 + v));
}

static void find_starts(hull *self)
{
    const uint32_t cells = self->cells = 2 + (uint32_t)sqrt(self->solid.vertex_count / 2.0);
    self->starts = ABUT_NEW(uint32_t, (size_t)6 * cells * cells);
    for (uint32_t cell = 0, last = 0; cell < 6 * cells * cells; cell++) {
        const uint32_t row = cell / cells, side = row / cells;
        const double u = (2.0 * (row % cells) + 1) / cells - 1, v = (2.0 * (cell % cells) + 1) / cells - 1;
        const abut_vec3 direction = abut_vec_from(side / 2, side % 2 ? 1 : -1, u, v);
        self->starts[cell] = last = abut_polyhedron_climb(&self->solid, last, direction);
    }
}

LANES_INLINE uint32_t furthest(const hull *self, abut_vec3 direction)
{
    if (self->starts)
        return abut_polyhedron_climb(&self->solid, self->starts[cell_of(self->cells, direction)], direction);
    const uint32_t best = vec3x4s_furthest(self->fours, (self->solid.vertex_count + 3) / 4, direction);
    return best < self->solid.vertex_count ? best : 0;
}

static abut_vec3 support(const abut_model *model, uint32_t element, abut_vec3 direction)
{
    const hull *self = hull_of(model, element);
    return self->solid.vertices[furthest(self, direction)];
}

/* At the support vertex, takes the edge most nearly perpendicular to the direction. Gives the better of its two faces,
 * or the edge alone if it is a sharp ridge. */
static uint32_t face(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners)
{
    const hull *self = hull_of(model, element);
    const abut_polyhedron *solid = &self->solid;
    const uint32_t top = furthest(self, direction);
    const abut_half_edge *edge = &solid->sides[solid->leaving[top]];
    double max = abut_dot(edge->direction, direction);
    for (const abut_half_edge *side = edge + 1; side < &solid->sides[solid->leaving[top + 1]]; side++) {
        const double rise = abut_dot(side->direction, direction);
        edge = rise > max ? side : edge;
        max = abut_max(rise, max);
    }
    const uint32_t left = edge->face, right = solid->sides[edge->twin].face;
    const double by_left = abut_dot(solid->normals[left], direction),
                 by_right = abut_dot(solid->normals[right], direction);
    if (2 * abut_max(by_left, by_right) < abut_length(direction)) {
        corners[edge->from > edge->to] = solid->vertices[edge->from];
        corners[edge->from < edge->to] = solid->vertices[edge->to];
        return 2;
    }
    const outline polygon = self->outlines[by_left >= by_right ? left : right];
    memcpy(corners, self->corners.at + polygon.first, polygon.count * sizeof *corners);
    return polygon.count;
}

/* The least and the greatest height of the vertices along a direction. */
LANES_INLINE void find_extremes(const hull *self, abut_vec3 axis, double *low, double *high)
{
    if (self->starts) {
        *low = abut_dot(axis, self->solid.vertices[furthest(self, abut_neg(axis))]);
        *high = abut_dot(axis, self->solid.vertices[furthest(self, axis)]);
        return;
    }
    double4 least = double4_all(INFINITY), most = -least;
    for (uint32_t k = 0; 4 * k < self->solid.vertex_count; k++) {
        const double4 heights = vec3x4_dot(self->fours[k], vec3x4_all(axis));
        least = double4_min(least, heights);
        most = double4_max(most, heights);
    }
    *low = double4_min_of(least)[0];
    *high = -double4_min_of(-most)[0];
}

static void bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes)
{
    for (uint32_t i = (uint32_t)begin; i < end; i++) {
        const uint32_t frame = abut_model_vertex(model, i, 0);
        const abut_mat3 rows = abut_mat_rotation(abut_quat_inverse(model->state->q[frame]));
        abut_vec3 low, high;
        find_extremes(hull_of(model, i), rows.x, &low.x, &high.x);
        find_extremes(hull_of(model, i), rows.y, &low.y, &high.y);
        find_extremes(hull_of(model, i), rows.z, &low.z, &high.z);
        boxes[i] = abut_box_make(abut_add(model->state->x[frame], low), abut_add(model->state->x[frame], high), margin);
    }
}

static void surface(const abut_model *model, uint32_t element, abut_surface *mesh)
{
    hull_surface(&hull_of(model, element)->solid, mesh);
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    return hull_of(model, element)->bulk;
}

/* The greatest height over a face. */
static double clearance(const abut_model *model, uint32_t element, abut_vec3 point)
{
    const abut_polyhedron *solid = &hull_of(model, element)->solid;
    double max = -INFINITY;
    for (uint32_t f = 0; f < solid->face_count; f++)
        max = abut_max(abut_dot(abut_sub(point, face_corner(solid, f)), solid->normals[f]), max);
    return max;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): abut_shape fixes the signature */
static const abut_polyhedron *polyhedron(const abut_model *model, uint32_t element, abut_vec3 *stretch)
{
    (void)stretch;
    return &hull_of(model, element)->solid;
}

const hull *hull_complete(const abut_polyhedron *solid)
{
    hull *self = ABUT_NEW(hull, 1);
    self->solid = *solid;
    if (solid->vertex_count > FEW_VERTICES)
        find_starts(self);
    for (uint32_t v = 0; v < FEW_VERTICES; v++)
        vec3x4_set_lane(&self->fours[v / 4], v % 4, solid->vertices[v < solid->vertex_count ? v : 0]);
    self->outlines = outlines_make(solid, &self->corners);
    self->bulk = hull_bulk(solid);
    return self;
}

const abut_shape hull_shape = {sizeof(abut_shape),     "Convex",
                               .support = support,     .face = face,
                               .bounds = bounds,       .surface = surface,
                               .bulk = bulk,           .polyhedron = polyhedron,
                               .clearance = clearance, .proportions = hull_proportions};
