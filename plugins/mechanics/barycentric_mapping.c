/* BarycentricMapping: interpolates each output point from the corners of the input element that contains it. */
#include "mechanics.h"

typedef struct barycentric {
    abut_mapping common;
    abut_component *topology;
    bool at_rest;
} barycentric;

static bool build(abut_component *component, abut_map *out, size_t *points)
{
    const barycentric *self = component->self;
    const abut_state *input = self->common.input, *output = self->common.output;
    const abut_node *node = input->component->node;
    abut_component *topology = self->topology ? self->topology : abut_find(node, ABUT_TOPOLOGY_ID, ABUT_UP);
    if (!topology)
        return abut_error(component, "input",
                          "its input has no topology; add one to %s, or link one with input_topology",
                          abut_node_path(node));
    if (input->rigid)
        return abut_error(component, "input", "its input holds frames; use a RigidMapping");
    if (!abut_topology_need(component, topology, input))
        return false;

    const abut_embedder *embedder = topology->type->functions;
    const abut_topology *mesh = topology->self;
    *out = (abut_map){0};
    if (!embedder || (mesh->grid[0] > 0 && mesh->points.count > input->count) ||
        !embedder->embed(mesh, self->at_rest ? input->rest_x : input->x, self->at_rest ? output->rest_x : output->x,
                         output->count, out))
        return abut_error(component, "input",
                          "%s has no element that could hold a point; give it cells, faces or edges",
                          abut_path(topology));
    *points = output->count;
    return true;
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(abut_mapping_attributes, barycentric, common),
    {"input_topology", ABUT_FIELD(barycentric, topology), NULL, NULL,
     "The input's topology; by default the nearest to it", .choices = ABUT_TOPOLOGY_ID},
    {"useRestPosition", ABUT_FIELD(barycentric, at_rest), "0", NULL,
     "Find the elements by the rest positions of both states"},
    {0},
};

const abut_component_type barycentric_mapping_type = {
    .name = "BarycentricMapping",
    .help = "Carries each point of the output in the input's element that holds it, or in the nearest",
    .self_size = sizeof(barycentric),
    .attributes = attributes,
    .quiet = MAPPING_QUIET " output_topology",
    MAPPING(build),
};
