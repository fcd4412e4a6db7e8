/* Finds a mapping's two states, and makes the output follow the input. */
#include "scene/scene.h"

#include <abut/layout.h>

#define STATE_OR_VISUAL ABUT_STATE_ID " " ABUT_VISUAL_MODEL_ID

const abut_attribute abut_mapping_attributes[] = {
    {"input", ABUT_FIELD(abut_mapping, input_link), NULL, NULL,
     "The state that drives; by default the nearest above this node", .choices = STATE_OR_VISUAL,
     .flags = ABUT_ONLY_2015, .old_names = "object1"},
    {"output", ABUT_FIELD(abut_mapping, output_link), NULL, NULL, "The state that follows; by default this node's",
     .choices = STATE_OR_VISUAL, .flags = ABUT_ONLY_2015 | ABUT_FILLS, .old_names = "object2"},
    {"isMechanical", ABUT_FIELD(abut_mapping, mechanical), "1", NULL,
     "0 keeps the output's forces, masses and contacts from reaching the input"},
    {"mapForces", ABUT_FIELD(abut_mapping, forces), "1", NULL, "As isMechanical"},
    {"mapConstraints", ABUT_FIELD(abut_mapping, constraints), "1", NULL,
     "Where it matters, it can be 0 only together with mapForces"},
    {"mapMasses", ABUT_FIELD(abut_mapping, masses), "1", NULL,
     "Where it matters, it can be 0 only together with mapForces"},
    {"applyRestPosition", ABUT_FIELD(abut_mapping, map_rest), "0", NULL, "Also map the rest positions"},
    {0},
};

/* The nearest state or visual model. A node that has both gives its state. */
static abut_component *end_in(const abut_node *node, abut_search search)
{
    abut_component *nearest = node ? abut_find(node, STATE_OR_VISUAL, search) : NULL;
    abut_component *state = nearest ? abut_find(nearest->node, ABUT_STATE_ID, ABUT_HERE) : NULL;
    return state ? state : nearest;
}

/* If the output is only a visual model, this succeeds and leaves both states NULL. */
static bool find_states(abut_component *component)
{
    abut_mapping *self = component->self;
    abut_component *input = self->input_link ? self->input_link : end_in(component->node->parent, ABUT_UP);
    abut_component *output = self->output_link ? self->output_link : end_in(component->node, ABUT_HERE);
    if (output && abut_implements(output, ABUT_VISUAL_MODEL_ID))
        return true;
    if (!input || !abut_implements(input, ABUT_STATE_ID))
        return abut_error(
            component, "input",
            "it has no input; put a MechanicalObject in the parent node, or link one with input=\"@...\"");
    if (!output)
        return abut_error(component, NULL,
                          "it has no output; put a MechanicalObject in this node, or link one with output=\"@...\"");
    self->input = abut_state_need(component, input);
    self->output = abut_state_need(component, output);
    return self->input && self->output;
}

abut_map abut_map_make(size_t count, uint32_t terms)
{
    if ((double)count * terms >= ABUT_NONE)
        abut_out_of_memory();
    const abut_map map = {ABUT_NEW(uint32_t, count + 1), ABUT_NEW(uint32_t, count * terms),
                          ABUT_NEW(double, count *terms)};
    for (uint32_t i = 0; i < count; i++)
        map.start[i + 1] = (i + 1) * terms;
    for (size_t t = 0; t < count * terms; t++)
        map.weight[t] = 1;
    return map;
}

static void swap_with_rest(abut_state *state)
{
    const abut_state was = *state;
    state->x = was.rest_x;
    state->rest_x = was.x;
    state->q = was.rest_q;
    state->rest_q = was.q;
}

static bool has_mass(const abut_node *node)
{
    for (size_t k = 0; k < node->components.count; k++)
        if (abut_field(node->components.at[k], "totalMass", ABUT_REAL))
            return true;
    return false;
}

/* Constraint forces and masses pass whenever forces do, so a scene that has some cannot switch off those alone. */
static bool check_passed_on(const abut_component *component)
{
    const abut_mapping *self = component->self;
    const char *attribute = NULL;
    if (!self->constraints && abut_find(self->input->root->component->node, ABUT_CORRECTION_ID, ABUT_UP))
        attribute = "mapConstraints";
    if (!self->masses && has_mass(self->output->component->node))
        attribute = "mapMasses";
    return !attribute ||
           abut_error(component, attribute,
                      "%s cannot be 0 while forces are passed on; remove it, or use isMechanical=\"0\" to pass nothing",
                      attribute);
}

static bool check_states(const abut_component *component, const abut_state *input, const abut_state *output)
{
    const char *name = abut_path(output->component);
    if (output == input)
        return abut_error(component, NULL, "it maps %s to itself; put the output's state in a child node", name);
    if (abut_is_mapped(output))
        return abut_error(component, NULL, "another mapping already drives %s; remove one of them", name);
    if (output->mapping.is_input)
        return abut_error(component, NULL, "its output %s is the input of an earlier mapping; put this one first",
                          name);
    if (output->rigid && !input->rigid)
        return abut_error(component, NULL, "particles cannot drive the frames of %s; make that a Vec3d state", name);
    if (output->planar && !input->planar)
        return abut_error(component, NULL, "a state in space cannot drive the planar %s; make both planar, or neither",
                          name);
    return true;
}

bool abut_mapping_init(abut_component *component)
{
    abut_mapping *self = component->self;
    self->component = component;
    if (!find_states(component))
        return false;
    if (!self->output)
        return true;
    size_t count = self->output->count;
    const bool one_way = !self->mechanical || !self->forces;
    if (!((const abut_mapping_functions *)component->type->functions)->build(component, &self->map, &count) ||
        (!one_way && !check_passed_on(component)) || !check_states(component, self->input, self->output) ||
        !mapping_check(component, count))
        return false;
    abut_state_resize(self->output, count);
    self->input->mapping.is_input = true;
    self->output->root = self->input->root;
    self->output->mapping.source = self;
    self->output->mapping.one_way = one_way || self->input->mapping.one_way;
    mapping_flatten(self);
    abut_state_map_velocity(self->output, self->output->root->v, self->output->v);
    for (uint32_t pass = 0; pass < 2 && self->map_rest; pass++) {
        swap_with_rest(self->output->root);
        swap_with_rest(self->output);
        abut_state_update_mapped(self->output);
    }
    abut_reals *position = abut_field(self->output->component, "position", ABUT_REALS); /* others may link to it */
    if (position)
        abut_poses_write(abut_layout_of(self->output), self->output->x, self->output->q, count, position);
    return true;
}
