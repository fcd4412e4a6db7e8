/* Points or frames that are fixed in a rigid frame. */
#include "mechanics.h"

typedef struct rigid_mapping {
    abut_mapping common;
    abut_reals points;
    int32_t index;
    abut_indices frame_of, counts;
    bool from_end, in_world, from_rest;
} rigid_mapping;

/* Expands `repartition` (the number of points on each frame, or one number for all) into rigidIndexPerPoint. */
static void expand_counts(rigid_mapping *self, size_t points)
{
    const size_t frames = self->counts.count == 1 ? self->common.input->count : self->counts.count;
    for (uint32_t frame = 0; frame < frames; frame++)
        for (uint32_t k = 0; k < self->counts.at[self->counts.count == 1 ? 0 : frame] && self->frame_of.count <= points;
             k++)
            ABUT_PUSH(self->frame_of, frame);
}

static bool choose_frames(const abut_component *component, size_t count, uint32_t *frames)
{
    rigid_mapping *self = component->self;
    const abut_state *input = self->common.input;
    if (self->frame_of.count == 0 && self->counts.count > 0)
        expand_counts(self, count);
    if (self->frame_of.count > 0) {
        if (self->frame_of.count != count)
            return abut_error(component, "rigidIndexPerPoint",
                              "it gives frames for %zu points, but there are %zu; give one for each",
                              self->frame_of.count, count);
        memcpy(frames, self->frame_of.at, count * sizeof *frames);
        return abut_state_check(input, component, "rigidIndexPerPoint");
    }
    if ((size_t)self->index >= input->count)
        return abut_error(component, "index", "index is %d, but the input has %zu frames; count them from 0",
                          self->index, input->count);
    for (size_t i = 0; i < count; i++)
        frames[i] = self->from_end ? (uint32_t)input->count - 1 - (uint32_t)self->index : (uint32_t)self->index;
    return true;
}

static bool build(abut_component *component, abut_map *out, size_t *points)
{
    const rigid_mapping *self = component->self;
    const abut_state *input = self->common.input, *output = self->common.output;
    if (!input->rigid)
        return abut_error(component, "input", "its input %s holds particles; give that template=\"Rigid%dd\"",
                          abut_path(input->component), input->planar ? 2 : 3);

    const bool listed = self->points.count > 0;
    size_t count = output->count;
    if (listed && !count_poses(component, "initialPoints", abut_layout_of(output), &count))
        return false;
    abut_map map = abut_map_make(count, 1);
    map.local = listed ? ABUT_NEW(abut_vec3, count)
                       : abut_copy(self->from_rest ? output->rest_x : output->x, count, sizeof(abut_vec3));
    if (output->rigid)
        map.rotation = listed ? ABUT_NEW(abut_quat, count)
                              : abut_copy(self->from_rest ? output->rest_q : output->q, count, sizeof(abut_quat));
    if ((listed && !read_poses(component, "initialPoints", abut_layout_of(output), map.local, map.rotation)) ||
        !choose_frames(component, count, map.index))
        return false;

    for (size_t i = 0; i < count && self->in_world && !listed; i++) {
        const abut_quat inverse = abut_quat_inverse(input->q[map.index[i]]);
        map.local[i] = abut_rotate(inverse, abut_sub(map.local[i], input->x[map.index[i]]));
        if (map.rotation)
            map.rotation[i] = abut_quat_mul(inverse, map.rotation[i]);
    }
    *out = map;
    *points = count;
    return true;
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(abut_mapping_attributes, rigid_mapping, common),
    {"initialPoints", ABUT_FIELD(rigid_mapping, points), NULL, "m",
     "In the frame's own axes; by default the output's positions"},
    {"globalToLocalCoords", ABUT_FIELD(rigid_mapping, in_world), "0", NULL,
     "The output's positions are in the world, not in the frame"},
    {"useX0", ABUT_FIELD(rigid_mapping, from_rest), "0", NULL, "Take the output's rest positions instead"},
    {"index", ABUT_FIELD(rigid_mapping, index), "0", NULL, "The frame that carries all points",
     .flags = ABUT_NOT_NEGATIVE},
    {"indexFromEnd", ABUT_FIELD(rigid_mapping, from_end), "0", NULL, "Count that from the last frame"},
    {"rigidIndexPerPoint", ABUT_FIELD(rigid_mapping, frame_of), NULL, NULL, "Instead, the frame of each point"},
    {"repartition", ABUT_FIELD(rigid_mapping, counts), NULL, NULL, "Instead, the number of points on each frame"},
    ABUT_LACKING("geometricStiffness", "None 0", "remove it"),
    ABUT_LACKING("filename", "", "load the points with a loader"),
    ABUT_LACKING("fileRigidMapping", "", "load the points with a loader"),
    {0},
};

const abut_component_type rigid_mapping_type = {
    .name = "RigidMapping",
    .help = "Carries the output's points or frames on a rigid frame of the input",
    .old_names = "RigidRigidMapping",
    .self_size = sizeof(rigid_mapping),
    .attributes = attributes,
    .quiet = MAPPING_QUIET " axisLength",
    MAPPING(build),
};
