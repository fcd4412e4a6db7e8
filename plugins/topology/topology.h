/* The meshes and grids, and what they share. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type mesh_topology_type, point_set_type, edge_set_type, triangle_set_type, quad_set_type;
extern const abut_component_type tetrahedron_set_type, hexahedron_set_type, modifier_type;
extern const abut_component_type regular_grid_type, sparse_grid_type, ramified_grid_type;
extern const abut_component_type tetra_to_triangle_type, hexa_to_quad_type, hexa_to_tetra_type, quad_to_triangle_type;

/* A component that fills a topology of its node from another. */
#define TOPOLOGICAL_MAPPING_ID "abut.topological_mapping/1"

#define TOPOLOGY_QUIET \
    "uv texcoords computeAllBuffers createTexCoords checkTopology checkConnexity nbPoints createTriangleArray " \
    "createQuadArray"

/* meshes.c: derives the lists of edges and faces that are empty. */
void derive_lists(abut_topology *mesh);

/* embed.c: SOFA's searches for the element that holds a point, in a MeshTopology and in a container. */
bool embed_in_mesh(const void *self, const abut_vec3 *x, const abut_vec3 *points, size_t count, abut_map *map);
bool embed_in_container(const void *self, const abut_vec3 *x, const abut_vec3 *points, size_t count, abut_map *map);
/* A map with capacity for eight terms per point, which `interpolate` fills in order of the points. */
abut_map empty_map(size_t n);
/* Sets a point's shape-function weights from its coordinates along the element's edges from corner 0. */
void interpolate(abut_map *map, size_t point, abut_element kind, const uint32_t *corners, abut_vec3 at);
