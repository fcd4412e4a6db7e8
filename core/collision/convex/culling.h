/* A quick test of many triangles against one polyhedron. */
#pragma once

#include <abut/closest.h>
#include <abut/model.h>
#include <abut/simd/geometry.h>
#include <abut/simd/wide.h>

enum { MAX_EIGHTS = 8 };

/* The vertices of an element in the world, relative to one of them. */
typedef struct placed_vertices {
    const abut_model *model;
    uint32_t element;
    uint32_t count; /* of `eights`; 0 unless the element is a polyhedron with sharp edges and few enough vertices */
    abut_vec3 origin;
    double size;
    vec3x8 eights[MAX_EIGHTS];
} placed_vertices;

void vertices_place(placed_vertices *placed, const abut_model *model, uint32_t element);
/* True only if the triangle can have no contact with the polyhedron. */
bool triangle_is_beyond(const placed_vertices *solid, const abut_model *mesh, uint32_t triangle, double reach);
