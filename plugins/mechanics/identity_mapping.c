/* Points that each follow the same point of the input. */
#include "mechanics.h"

static bool build(abut_component *component, abut_map *out, size_t *points)
{
    const abut_mapping *self = component->self;
    *out = abut_map_make(self->input->count, 1);
    memcpy(out->index, out->start, self->input->count * sizeof *out->index);
    *points = self->input->count;
    return true;
}

const abut_component_type identity_mapping_type = {
    .name = "IdentityMapping",
    .help = "Makes each point of the output follow the same point of the input",
    .self_size = sizeof(abut_mapping),
    .attributes = abut_mapping_attributes,
    .quiet = MAPPING_QUIET,
    MAPPING(build),
};
