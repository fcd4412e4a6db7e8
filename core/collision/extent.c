/* The inner and outer radius of a solid, which limit how far it may move between two tests. */
#include <abut/travel.h>

/* A tessellation only samples a curved shape, which may reach further by this factor. */
#define BEYOND_SAMPLES 1.02

/* A slab's volume over its area is half its thickness, and that of any other solid is less. An outline in the plane is
 * drawn as a prism, whose sides alone count. */
static abut_extent extent_by_surface(const abut_model *model, uint32_t element)
{
    abut_surface surface = {0};
    abut_extent extent = {0, 0};
    model->shape->surface(model, element, &surface);
    double area = 0;
    for (size_t t = 0; t < surface.triangles.count / 3; t++) {
        const abut_vec3 twice = abut_surface_area(&surface, t);
        area += (model->shape->planar ? hypot(twice.x, twice.y) : abut_length(twice)) / 2;
    }
    for (size_t k = 0; k < surface.points.count; k++)
        extent.outer = abut_max(extent.outer, BEYOND_SAMPLES * abut_length(surface.points.at[k]));
    extent.inner = area > 0 ? fabs(abut_surface_bulk(&surface).volume) / area : 0;
    abut_surface_free(&surface);
    return extent;
}

/* Measures the widths along the frame's axes, and along the face normals of a polyhedron, which may be oblique. */
static abut_extent extent_by_support(const abut_model *model, uint32_t element)
{
    const abut_shape *shape = model->shape;
    double width = INFINITY, square = 0;
    for (uint32_t k = 0; k < (shape->planar ? 2U : 3U); k++) {
        const double high = abut_along(shape->support(model, element, abut_vec_from(k, 1, 0, 0)), k),
                     low = abut_along(shape->support(model, element, abut_vec_from(k, -1, 0, 0)), k);
        width = abut_min(width, high - low);
        square += abut_max(high * high, low * low);
    }
    abut_vec3 stretch = {1, 1, 1};
    const abut_polyhedron *solid =
        shape->polyhedron && !model->half ? shape->polyhedron(model, element, &stretch) : NULL;
    if (solid) {
        const uint32_t stride = 1 + solid->face_count / 64;
        for (uint32_t f = 0; f < solid->face_count; f += stride) {
            const abut_vec3 normal = solid->normals[f];
            width = abut_min(width, abut_dot(normal, abut_sub(shape->support(model, element, normal),
                                                              shape->support(model, element, abut_neg(normal)))));
        }
        square = 0;
        for (uint32_t k = 0; k < solid->vertex_count; k++)
            square = abut_max(square, abut_square(abut_times(stretch, solid->vertices[k])));
    }
    return (abut_extent){width / 2 + abut_model_radius(model, element), sqrt(square)};
}

abut_extent abut_model_extent(const abut_model *model, uint32_t element)
{
    if (model->outwards || !model->state->rigid)
        return (abut_extent){abut_model_radius(model, element), 0};
    if (model->shape->support)
        return extent_by_support(model, element);
    if (model->shape->surface)
        return extent_by_surface(model, element);
    return (abut_extent){0.02 * model->typical_size, 2 * model->typical_size};
}
