/* SOFA's four intersection methods. They differ in which part of an element may be touched, and share their kernels. */
#pragma once

#include <abut/abut.h>

typedef enum method_kind { DISCRETE, MIN_PROXIMITY, NEW_PROXIMITY, LOCAL_MIN_DISTANCE } method_kind;

typedef struct method {
    abut_method common;
    method_kind kind;
    bool sphere_mesh, point_point, line_point, line_line; /* which pairs MinProximity tests */
    bool face_normals;
    bool edges_of_triangles; /* NewProximity also tests the sides of triangles */
    bool filter, other_filter;
    bool cones; /* LocalMinDistance's filter is on */
    double angle_cone, cone_factor;
} method;

static inline const method *method_of(const abut_hits *hits)
{
    return abut_method_root(hits->method);
}

/* proximity.c. A ball is a sphere or a point. */
abut_collide ball_ball, line_ball, line_line, triangle_ball;
/* triangles.c */
abut_collide triangle_line, triangle_triangle, triangle_pierced, triangle_crossed;

/* cones.c. Whether an element is a local minimum of the distance in the unit direction `towards`. */
bool cone_admits(const method *options, const abut_model *model, uint32_t element, abut_vec3 towards);
