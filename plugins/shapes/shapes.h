/* The basic shapes, and what they share. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type sphere_type, rigid_sphere_type, capsule_type, box_type, cylinder_type;
extern const abut_component_type point_type, line_type, triangle_type, height_field_type;

/* SOFA's attributes that only steer its drawing or its own bookkeeping. */
#define MODEL_QUIET "numberOfContacts previous next computeNormals"

/* The members that the solids' component types share. The file defines `shape`, `attributes` and `finish`. */
#define SOLID_MODEL(type) \
    .interface_id = ABUT_SHAPE_ID, .functions = &shape, .self_size = sizeof(type), .attributes = attributes, \
    .quiet = MODEL_QUIET, .finish = finish, .flags = ABUT_TEAMWORK

/* box.c: shape functions for any element whose core is a box with the model's `half` sizes. */
double box_distance(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal);
void box_bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes);

/* cylinder/pairs.c: a cylinder against a box or a cylinder. */
abut_collide cylinder_collide;
/* cylinder/model.c: the mass properties of a cylinder about a unit axis. */
abut_bulk cylinder_bulk(abut_vec3 axis, double radius, double height);
/* sphere.c: the mass properties of a ball. */
abut_bulk ball_bulk(abut_vec3 centre, double radius);

/* mesh.c: the shape of a mesh's triangles. */
extern const abut_shape triangle_shape;
/* mesh.c: makes the triangles and quads of the model's topology its elements. */
void triangles_from_topology(abut_model *model);

/* simplex.c: the functions of a shape whose element is the hull of its vertices, grown by its radius. */
abut_vec3 simplex_support(const abut_model *model, uint32_t element, abut_vec3 direction);
uint32_t simplex_face(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 *corners);
double simplex_distance(const abut_model *model, uint32_t element, abut_vec3 point, abut_vec3 *normal);
void simplex_bounds(const abut_model *model, size_t begin, size_t end, double margin, abut_box *boxes);
/* Finds the model's topology, and builds its adjacency. */
bool simplex_use_topology(abut_model *model, abut_component *link);
/* As simplex_use_topology, and makes the topology's edges the model's elements. */
bool simplex_use_edges(abut_model *model, abut_component *link);
