/* The method that gives true gaps and whole manifolds, and its cells of the IntersectionMap. */
#include <abut/abut.h>

static const abut_component_type exact = {
    .name = "ExactIntersection",
    .help = "Finds true signed gaps and whole manifolds for every pair of shapes; suits rigid bodies",
    .interface_id = ABUT_METHOD_ID,
    .self_size = sizeof(abut_method),
    .attributes = abut_method_attributes,
    .init = abut_method_init,
};

ABUT_PLUGIN("exact", ABUT_COMPONENTS(&exact));
