/* Points that each follow one point of the input, chosen by index or by position. */
#include "mechanics.h"

typedef struct subset {
    abut_mapping common;
    abut_indices indices;
    int32_t first, last;
    double radius;
    bool ignore_missing;
} subset;

typedef struct nearest {
    const abut_vec3 *candidates;
    abut_vec3 point;
    uint32_t index;
    double distance;
} nearest;

static void keep_nearest(void *data, const abut_overlap *overlaps, size_t count)
{
    nearest *best = data;
    for (const abut_overlap *found = overlaps; found < overlaps + count; found++) {
        const double distance = abut_distance(best->candidates[found->b], best->point);
        if (distance < best->distance || (distance == best->distance && found->b < best->index)) {
            best->distance = distance;
            best->index = found->b;
        }
    }
}

static bool match_by_position(const abut_component *component)
{
    subset *self = component->self;
    const abut_state *input = self->common.input, *output = self->common.output;
    abut_box *boxes = ABUT_SCRATCH(abut_box, input->count);
    abut_tree tree = {0};
    for (size_t i = 0; i < input->count; i++)
        boxes[i] = abut_box_make(input->x[i], input->x[i], 0);
    abut_tree_update(&tree, boxes, input->count);
    for (size_t i = 0; i < output->count; i++) {
        nearest best = {input->x, output->x[i], ABUT_NONE, self->radius};
        const abut_box box = abut_box_make(best.point, best.point, self->radius);
        abut_tree_query(&tree, &box, 0, keep_nearest, &best);
        if (best.index == ABUT_NONE && !self->ignore_missing)
            return abut_error(
                component, "radius",
                "no point of the input is within %g of point %zu, at %g %g %g; move it, raise radius, or give indices",
                self->radius, i, best.point.x, best.point.y, best.point.z);
        ABUT_PUSH(self->indices, best.index == ABUT_NONE ? 0 : best.index);
    }
    abut_tree_free(&tree);
    return true;
}

static bool build(abut_component *component, abut_map *out, size_t *points)
{
    subset *self = component->self;
    if (self->indices.count == 0 && self->first >= 0) {
        const size_t count = self->common.input->count,
                     end = self->last >= 0 && (size_t)self->last < count ? (size_t)self->last + 1 : count;
        if ((size_t)self->first >= end)
            return abut_error(component, "first", "first is %d; it must lie below %zu", self->first, end);
        for (uint32_t i = (uint32_t)self->first; i < end; i++)
            ABUT_PUSH(self->indices, i);
    }
    if ((self->indices.count == 0 && !match_by_position(component)) ||
        !abut_state_check(self->common.input, component, "indices"))
        return false;
    *out = abut_map_make(self->indices.count, 1);
    for (size_t k = 0; k < self->indices.count; k++)
        out->index[k] = self->indices.at[k];
    *points = self->indices.count;
    return true;
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(abut_mapping_attributes, subset, common),
    {"indices", ABUT_FIELD(subset, indices), NULL, NULL, "For each point of the output, that of the input"},
    {"first", ABUT_FIELD(subset, first), "-1", NULL, "Instead, the input's points from this one"},
    {"last", ABUT_FIELD(subset, last), "-1", NULL, "to this one, or to the end"},
    {"radius", ABUT_FIELD(subset, radius), "1e-5", "m", "Otherwise each takes the nearest that is this close",
     .flags = ABUT_NOT_NEGATIVE},
    {"ignoreNotFound", ABUT_FIELD(subset, ignore_missing), "0", NULL, "One that finds none takes point 0"},
    {0},
};

const abut_component_type subset_mapping_type = {
    .name = "SubsetMapping",
    .help = "Makes each point of the output follow one point of the input",
    .old_names = "SurfaceIdentityMapping",
    .self_size = sizeof(subset),
    .attributes = attributes,
    .quiet = MAPPING_QUIET " topology handleTopologyChange resizeToModel",
    MAPPING(build),
};
