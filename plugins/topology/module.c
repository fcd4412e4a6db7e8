/* The module of meshes, grids and the mappings between meshes. */
#include "topology.h"

ABUT_PLUGIN("topology",
            ABUT_COMPONENTS(&mesh_topology_type, &point_set_type, &edge_set_type, &triangle_set_type, &quad_set_type,
                            &tetrahedron_set_type, &hexahedron_set_type, &modifier_type, &regular_grid_type,
                            &sparse_grid_type, &ramified_grid_type, &tetra_to_triangle_type, &hexa_to_quad_type,
                            &hexa_to_tetra_type, &quad_to_triangle_type));
