/* The components that sort or divide space. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type direct_sap_type, sap_narrow_type, aabb_tree_type, uniform_grid_type, linked_cell_type,
    hierarchical_grid_type, octree_type, kd_tree_type;

#define BROAD_PHASE(find) \
    .interface_id = ABUT_BROAD_PHASE_ID, .changed = abut_accept_changes, .functions = &(const abut_broad_phase) \
    { \
        sizeof(abut_broad_phase), find \
    }
