/* Points that each follow the same point of the input. */
#include "mapping.h"

#include <string.h>

static bool init(abut_component *component)
{
    const mapping *self = component->self;
    if (!mapping_start(component))
        return false;
    if (!self->output)
        return true;
    const abut_map map = mapping_one_each(self->input->count);
    memcpy(map.index, map.start, self->input->count * sizeof *map.index);
    return mapping_drive(component, self->input->count, map);
}

const abut_component_type identity_mapping_type = {
    .name = "IdentityMapping",
    .help = "Makes each point of the output follow the same point of the input",
    .self_size = sizeof(mapping),
    .attributes = mapping_attributes,
    .quiet = MAPPING_QUIET,
    .init = init,
};
