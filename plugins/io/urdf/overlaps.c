/* Finds the shapes of a robot that start in each other. Joints hold them there, so their contact could never be met. */
#include "urdf.h"

typedef struct placed {
    abut_model *model;
    abut_convex convex;
} placed;

typedef ABUT_ARRAY(placed) placed_list;

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the graph */
static void list_shapes(const abut_node *node, placed_list *shapes)
{
    for (size_t k = 0; k < node->components.count; k++) {
        abut_component *component = node->components.at[k];
        abut_model *model = component->self;
        if (!abut_implements(component, ABUT_SHAPE_ID) || !abut_ready(component) || model->count != 1 ||
            !model->shape->support || !model->state->rigid)
            continue;
        const abut_vec3 x = model->state->x[0];
        ABUT_PUSH(*shapes, (placed){model,
                                    {model, 0, abut_mat_rotation(model->state->q[0]), x, x, abut_model_radius(model, 0),
                                     model->shape}});
    }
    for (size_t k = 0; k < node->children.count; k++)
        if (node->children.at[k]->active)
            list_shapes(node->children.at[k], shapes);
}

static bool overlap(const abut_convex *a, const abut_convex *b)
{
    abut_separation found;
    return abut_convex_separate(a, b, a->radius + b->radius, &found) && found.distance <= a->radius + b->radius;
}

void overlaps_exclude(const abut_component *component)
{
    placed_list shapes = {0};
    uint64_t pairs = 0;
    list_shapes(component->node, &shapes);
    for (const placed *a = shapes.at; a < shapes.at + shapes.count; a++)
        for (const placed *b = shapes.at; b < a; b++)
            if (a->model->state->root != b->model->state->root && overlap(&a->convex, &b->convex)) {
                const uint32_t group = robot_group(component->node, ++pairs);
                ABUT_PUSH(a->model->groups, group);
                ABUT_PUSH(b->model->groups, group);
            }
    abut_free(shapes.at);
}
