/* The module of the methods that sort or divide space. */
#include "spatial.h"

ABUT_PLUGIN("spatial", ABUT_COMPONENTS(&direct_sap_type, &sap_narrow_type, &aabb_tree_type, &uniform_grid_type,
                                       &linked_cell_type, &hierarchical_grid_type, &octree_type, &kd_tree_type));
