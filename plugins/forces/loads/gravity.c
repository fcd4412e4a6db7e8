/* Gravity, for a node and those below it. */
#include "loads.h"

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the scene, which is limited */
static void set_gravity(abut_node *node, abut_vec3 gravity)
{
    node->gravity = gravity;
    for (size_t i = 0; i < node->children.count; i++)
        set_gravity(node->children.at[i], gravity);
}

typedef struct gravity {
    abut_vec3 acceleration;
} gravity;

/* Runs in `finish`, so that an outer node's Gravity is always applied before an inner node's. */
static bool gravity_finish(abut_component *component)
{
    const abut_components *siblings = &component->node->components;
    for (size_t k = siblings->count - 1; siblings->at[k] != component; k--)
        if (siblings->at[k]->type == component->type) {
            abut_warn(component, NULL, "it has no effect, since %s follows it; keep one", abut_path(siblings->at[k]));
            break;
        }
    set_gravity(component->node, ((const gravity *)component->self)->acceleration);
    return true;
}

static const abut_attribute gravity_attributes[] = {
    {"gravity", ABUT_FIELD(gravity, acceleration), "0 0 0", "m/s^2", .help = "The acceleration"},
    {0},
};

const abut_component_type gravity_type = {
    .name = "Gravity",
    .help = "Replaces gravity in its node's subtree",
    .self_size = sizeof(gravity),
    .attributes = gravity_attributes,
    .finish = gravity_finish,
};
