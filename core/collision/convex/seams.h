/* Classifies a point on a mesh element by the element's neighbours. A seam is an internal edge or vertex. */
#pragma once

#include <abut/closest.h>
#include <abut/manifold.h>

/* Whether the point is on an edge or vertex that is surrounded by faces, which bend by at most this sine. */
bool seam_is_smooth(const abut_model *model, uint32_t element, abut_vec3 at, double sine);
/* Whether the point is where a wire with no faces turns sharply. */
bool seam_is_kink(const abut_model *model, uint32_t element, abut_vec3 at);
/* Whether the point is on none of the triangle's edges. */
bool is_face_interior(const abut_model *model, uint32_t triangle, abut_vec3 at);
/* The triangles that contain the point, including this one, in scratch memory. */
abut_indices seam_triangles(const abut_model *model, uint32_t triangle, abut_vec3 at);

/* patch.c. The triangles that have both vertices, which may be equal, in scratch memory. */
abut_indices triangles_with(const abut_model *mesh, uint32_t first, uint32_t second);
/* Whether the segment from a point near the triangle to another point pierces the surface an odd number of times. */
bool mesh_lies_between(const abut_model *mesh, uint32_t triangle, abut_vec3 from, abut_vec3 to);

/* Whether the model is a surface of several triangles that know their neighbours. */
static inline bool is_surface(const abut_model *model)
{
    return model->owns && model->topology && model->count > 1;
}

static inline abut_vec3 face_normal(const abut_model *mesh, uint32_t triangle)
{
    return abut_triangle_normal(abut_model_point(mesh, triangle, 0), abut_model_point(mesh, triangle, 1),
                                abut_model_point(mesh, triangle, 2));
}

/* The triangle's closest point to a point in world coordinates. */
static inline abut_vec3 face_nearest(const abut_model *mesh, uint32_t triangle, abut_vec3 point)
{
    uint32_t part = 0;
    return abut_triangle_nearest(abut_model_point(mesh, triangle, 0), abut_model_point(mesh, triangle, 1),
                                 abut_model_point(mesh, triangle, 2), point, &part);
}
