/* Joints between points of two states, which the constraint solver of free motion enforces. */
#include "constraints.h"

typedef struct bilateral {
    abut_component *first_link, *second_link;
    abut_indices first, second;
    abut_points offsets;
    double load;
    bool active, keep_rotation;
    abut_state *a, *b;
    abut_quat *rotations; /* between frames: for each pair, the second's orientation in the first */
    abut_vec3 *impulses;  /* between particles: for each pair, the last step's, as a warm start */
} bilateral;

/* Frames line up, or keep the poses that they start with. */
static void join_frames(bilateral *self)
{
    self->rotations = ABUT_NEW(abut_quat, self->first.count);
    for (size_t k = 0; k < self->first.count; k++) {
        const uint32_t i = self->first.at[k], j = self->second.at[k];
        self->rotations[k] = abut_quat_identity();
        if (!self->keep_rotation)
            continue;
        self->rotations[k] = abut_quat_mul(abut_quat_inverse(self->a->q[i]), self->b->q[j]);
        self->offsets.at[2 * k] = abut_sub(self->b->x[j], self->a->x[i]);
        self->offsets.at[2 * k + 1] = abut_zero();
    }
}

/* Three rows, along the axes of the world, that remove an error of position or of orientation. */
static void add_block(const bilateral *self, size_t pair, abut_vec3 error, bool angular, abut_rows *rows)
{
    for (uint32_t axis = 0; axis < 3; axis++) {
        const abut_vec3 along = abut_vec_from(axis, !angular, 0, 0), about = abut_vec_from(axis, angular, 0, 0);
        const abut_row_side sides[] = {
            {abut_anchor_at(self->a, self->first.at[pair]), abut_neg(along), abut_neg(about)},
            {abut_anchor_at(self->b, self->second.at[pair]), along, about}};
        abut_row row = abut_row_make(abut_along(error, axis));
        row.coupled = axis > 0;
        if (self->impulses) {
            row.impulse = (double *)&self->impulses[pair] + axis;
            row.relaxation = self->load;
        }
        abut_rows_add(rows, row, sides, ABUT_COUNT(sides));
    }
}

static void write_rows(void *data, abut_rows *rows)
{
    const bilateral *self = data;
    for (size_t k = 0; k < self->first.count && self->active; k++) {
        const uint32_t i = self->first.at[k], j = self->second.at[k];
        const abut_vec3 *offsets = &self->offsets.at[self->rotations ? 2 * k : k];
        add_block(self, k, abut_sub(abut_sub(self->b->x[j], self->a->x[i]), offsets[0]), false, rows);
        if (!self->rotations)
            continue;
        const abut_quat wanted = abut_quat_mul(self->a->q[i], self->rotations[k]);
        add_block(self, k,
                  abut_sub(abut_quat_to_rotvec(abut_quat_mul(self->b->q[j], abut_quat_inverse(wanted))), offsets[1]),
                  true, rows);
    }
}

static bool finish(abut_component *component)
{
    bilateral *self = component->self;
    abut_state *a = abut_state_need(component, self->first_link), *b = abut_state_need(component, self->second_link);
    if (!a || !b || !abut_state_check(a, component, "first_point") || !abut_state_check(b, component, "second_point"))
        return false;
    if (a->rigid != b->rigid)
        return abut_error(
            component, "object2",
            "it joins a frame to a particle; carry a particle on the frame with a RigidMapping, and join that");
    if ((a->planar || b->planar) && self->offsets.count > 0)
        return abut_error(
            component, "rest_vector",
            "rest_vector is for states in space; carry a point at that offset with a mapping, and join that");
    const size_t count = self->first.count;
    if (count != self->second.count)
        return abut_error(component, "second_point",
                          "it has %zu first points and %zu second ones; give one of each for every joint", count,
                          self->second.count);
    if (count == 0)
        abut_warn(component, NULL, "it joins nothing; add first_point and second_point");
    if (a->rigid && self->keep_rotation && self->offsets.count > 0)
        abut_warn(component, "rest_vector", "rest_vector has no effect beside keepOrientationDifference; remove one");
    if (a->rigid && self->load != 1)
        abut_warn(component, "load", "load has no effect on frames; remove it");

    while (self->offsets.count < (a->rigid ? 2 : 1) * count)
        ABUT_PUSH(self->offsets, abut_zero());
    self->a = a;
    self->b = b;
    if (a->rigid)
        join_frames(self);
    else
        self->impulses = ABUT_NEW(abut_vec3, count);
    return true;
}

/* The impulses are only a warm start, so a checkpoint need not have them. */
static void keep(abut_component *component, abut_archive *archive)
{
    const bilateral *self = component->self;
    if (self->impulses && (!abut_archive_reads(archive) || abut_kept_width(archive, "impulses") > 0))
        abut_keep(archive, "impulses", (double *)self->impulses, 3 * self->first.count);
}

static const abut_attribute attributes[] = {
    {"object1", ABUT_FIELD(bilateral, first_link), NULL, NULL, "The first state; by default the nearest",
     .choices = ABUT_STATE_ID},
    {"object2", ABUT_FIELD(bilateral, second_link), NULL, NULL, "The second state; by default the nearest",
     .choices = ABUT_STATE_ID},
    {"first_point", ABUT_FIELD(bilateral, first), NULL, NULL, "For each joint, a point of the first state"},
    {"second_point", ABUT_FIELD(bilateral, second), NULL, NULL, "And one of the second"},
    {"rest_vector", ABUT_FIELD(bilateral, offsets), NULL, "m",
     "For each joint, where the second stays relative to the first; for frames, then three angles in radians"},
    {"keepOrientationDifference", ABUT_FIELD(bilateral, keep_rotation), "0", NULL,
     "Frames keep the turn and the offset that they start with, instead of lining up"},
    {"activate", ABUT_FIELD(bilateral, active), "1", NULL, "0 leaves the points free"},
    {"load", ABUT_FIELD(bilateral, load), "1", NULL, "The part of a point's correction that each sweep makes",
     .flags = ABUT_NOT_NEGATIVE, .max = 1},
    ABUT_LACKING("endTime", "-1", "remove it, since a joint holds throughout"),
    {0},
};

const abut_component_type bilateral_type = {
    .name = "BilateralLagrangianConstraint",
    .help = "Holds pairs of points, or of frames, together; needs FreeMotionAnimationLoop",
    .aliases = "BilateralInteractionConstraint",
    .interface_id = ABUT_JOINT_ID,
    .functions = &(const abut_joint){.size = sizeof(abut_joint), .write_rows = write_rows},
    .self_size = sizeof(bilateral),
    .attributes = attributes,
    .quiet = "group topology1 topology2 constraintIndex",
    .flags = ABUT_LAST,
    .finish = finish,
    .keep = keep,
};
