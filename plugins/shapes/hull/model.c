/* The convex hull of some points, on each frame. */
#include "hull.h"

#include "simd/geometry.h"

/* A hull with more vertices than this is climbed edge by edge, from the best vertex for a direction nearby. Those
 * directions go through a grid of cells on each side of a cube. */
enum { FEW_VERTICES = 4 * MOST_FOURS };

typedef struct hull {
    abut_model model;
    abut_points points;
    const char *file;
    double scale;

    abut_polyhedron solid;
    vec3x4 fours[MOST_FOURS]; /* the vertices if they are few, and then the first again */
    uint32_t cells;           /* along a side of the cube */
    uint32_t *starts;         /* for each cell; NULL if there are few vertices */
    const outline *outlines;
    abut_points corners;
    abut_bulk bulk;
} hull;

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
        const uint32_t row = cell / cells, side = row / cells, axis = side / 2;
        double d[3];
        d[axis] = side % 2 ? 1 : -1;
        d[(axis + 1) % 3] = (2.0 * (row % cells) + 1) / cells - 1;
        d[(axis + 2) % 3] = (2.0 * (cell % cells) + 1) / cells - 1;
        self->starts[cell] = last = abut_polyhedron_climb(&self->solid, last, abut_vec(d[0], d[1], d[2]));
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
    (void)element;
    const hull *self = (const hull *)model;
    return self->solid.vertices[furthest(self, direction)];
}

/* The better face of the most level edge at the furthest vertex, or that edge alone if it is a sharp ridge. */
static uint32_t face(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners)
{
    (void)element;
    const hull *self = (const hull *)model;
    const abut_polyhedron *solid = &self->solid;
    const uint32_t top = furthest(self, direction);
    const abut_side *edge = &solid->sides[solid->leaving[top]];
    double most = abut_dot(edge->direction, direction);
    for (const abut_side *side = edge + 1; side < &solid->sides[solid->leaving[top + 1]]; side++) {
        const double rise = abut_dot(side->direction, direction);
        edge = rise > most ? side : edge;
        most = abut_max(rise, most);
    }
    const uint32_t left = edge->face, right = solid->sides[edge->twin].face;
    const double by_left = abut_dot(solid->normals[left], direction),
                 by_right = abut_dot(solid->normals[right], direction);
    if (2 * abut_max(by_left, by_right) < abut_length(direction)) {
        corners[edge->from > edge->to] = solid->vertices[edge->from];
        corners[edge->from < edge->to] = solid->vertices[edge->to];
        return 2;
    }
    const outline own = self->outlines[by_left >= by_right ? left : right];
    memcpy(corners, self->corners.at + own.first, own.count * sizeof *corners);
    return own.count;
}

static void surface(const abut_model *model, uint32_t element, abut_surface *made)
{
    (void)element;
    const abut_polyhedron *solid = &((const hull *)model)->solid;
    for (uint32_t v = 0; v < solid->vertex_count; v++)
        ABUT_PUSH(made->points, solid->vertices[v]);
    for (uint32_t f = 0; f < solid->face_count; f++) {
        const abut_side *first = &solid->sides[solid->first_side[f]];
        for (const abut_side *side = &solid->sides[first->next]; side->to != first->from;
             side = &solid->sides[side->next]) {
            ABUT_PUSH(made->triangles, first->from);
            ABUT_PUSH(made->triangles, side->from);
            ABUT_PUSH(made->triangles, side->to);
        }
    }
}

static abut_bulk bulk(const abut_model *model, uint32_t element)
{
    (void)element;
    return ((const hull *)model)->bulk;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the interface's */
static const abut_polyhedron *polyhedron(const abut_model *model, uint32_t element, abut_vec3 *stretch)
{
    (void)element;
    (void)stretch;
    return &((const hull *)model)->solid;
}

static bool finish(abut_component *component)
{
    hull *self = component->self;
    abut_topology mesh = {0};
    if (!abut_model_start(component, true))
        return false;
    if (*self->file && self->points.count > 0)
        return abut_error(component, "filename", "it has both points and a filename; keep one of them");
    if (!*self->file && self->points.count == 0)
        return abut_error(component, NULL, "it has no points; add points=\"X Y Z ...\" or filename=\"MESH\"");
    if (*self->file && !abut_mesh_read(component, "filename", &mesh))
        return false;
    const abut_points *given = *self->file ? &mesh.points : &self->points;
    const abut_points cloud = {ABUT_SCRATCH(abut_vec3, given->count), given->count};
    for (size_t i = 0; i < cloud.count; i++)
        cloud.at[i] = abut_scale(self->scale, given->at[i]);
    const char *fault = hull_make(&cloud, &self->solid);
    if (fault)
        return abut_error(component, *self->file ? "filename" : "points", "%s", fault);

    if (self->solid.vertex_count > FEW_VERTICES)
        find_starts(self);
    for (uint32_t v = 0; v < FEW_VERTICES; v++)
        vec3x4_set_lane(&self->fours[v / 4], v % 4, self->solid.vertices[v < self->solid.vertex_count ? v : 0]);
    self->outlines = outlines_make(&self->solid, &self->corners);
    abut_surface skin = {0};
    surface(&self->model, 0, &skin);
    self->bulk = abut_bulk_within(skin.points.at, skin.triangles.at, skin.triangles.count / 3);
    abut_free(skin.points.at);
    abut_free(skin.triangles.at);
    return true;
}

static const abut_attribute attributes[] = {
    {"points", ABUT_FIELD(hull, points), NULL, "m", "In the frame's own axes; at least four, not in one plane"},
    {"filename", ABUT_FIELD(hull, file), NULL, NULL, "Instead, a mesh whose points are taken"},
    {"scale", ABUT_FIELD(hull, scale), "1", NULL, "Multiplies the points", .flags = ABUT_POSITIVE},
    ABUT_INCLUDE(abut_model_attributes, hull, model),
    {0},
};

static const abut_shape shape = {sizeof(abut_shape), "Convex",     .support = support,      .face = face,
                                 .surface = surface, .bulk = bulk, .polyhedron = polyhedron};

static const abut_component_type hull_type = {
    .name = "ConvexCollisionModel",
    .help = "The convex hull of some points, on each frame",
    .interface_id = ABUT_SHAPE_ID,
    .functions = &shape,
    .self_size = sizeof(hull),
    .attributes = attributes,
    .finish = finish,
};

ABUT_PLUGIN("hull", ABUT_COMPONENTS(&hull_type));
