/* TransformEngine: scales, rotates and translates a list of points or frames at load, for others to link to. */
#include "mechanics.h"

typedef struct engine {
    abut_reals input, output, quaternion;
    abut_vec3 translation, rotation, scaling;
    bool inverse;
} engine;

static bool read_rotation(const abut_component *component, abut_quat *rot)
{
    const engine *self = component->self;
    const double *q = self->quaternion.at;
    *rot = abut_quat_euler(abut_scale(ABUT_PI / 180, self->rotation));
    if (self->quaternion.count == 0)
        return true;
    if (self->quaternion.count != 4 || abut_quat_length((abut_quat){q[0], q[1], q[2], q[3]}) == 0)
        return abut_error(component, "quaternion",
                          "quaternion must be four numbers that are not all 0, such as 0 0 0 1");
    *rot = abut_quat_mul(abut_quat_unit((abut_quat){q[0], q[1], q[2], q[3]}), *rot);
    return true;
}

static bool init(abut_component *component)
{
    engine *self = component->self;
    abut_layout layout;
    size_t count = 0;
    abut_quat rot;
    if (!read_template(component, &layout) || !count_poses(component, "input_position", layout, &count) ||
        !read_rotation(component, &rot))
        return false;
    const abut_vec3 s = self->scaling;
    if (self->inverse && s.x * s.y * s.z == 0)
        return abut_error(component, "scale", "a scale of 0 has no inverse; correct it");
    abut_vec3 *x = ABUT_SCRATCH(abut_vec3, count);
    abut_quat *q = layout.rigid ? ABUT_SCRATCH(abut_quat, count) : NULL;
    if (!read_poses(component, "input_position", layout, x, q))
        return false;
    for (size_t i = 0; i < count; i++) {
        x[i] = self->inverse ? abut_times(abut_vec(1 / s.x, 1 / s.y, 1 / s.z),
                                          abut_unrotate(rot, abut_sub(x[i], self->translation)))
                             : abut_add(abut_rotate(rot, abut_times(s, x[i])), self->translation);
        if (q)
            q[i] = abut_quat_mul(self->inverse ? abut_quat_inverse(rot) : rot, q[i]);
    }
    abut_poses_write(layout, x, q, count, &self->output);
    return true;
}

static const abut_attribute attributes[] = {
    {"input_position", ABUT_FIELD(engine, input), NULL, "m", "Points, or with template=\"Rigid3d\" frames"},
    {"scale", ABUT_FIELD(engine, scaling), "1 1 1", NULL, "Scales them, first"},
    {"rotation", ABUT_FIELD(engine, rotation), "0 0 0", "degrees", "Then turns them about x, y and z"},
    {"quaternion", ABUT_FIELD(engine, quaternion), NULL, NULL, "Then turns them by this"},
    {"translation", ABUT_FIELD(engine, translation), "0 0 0", "m", "Then moves them"},
    {"inverse", ABUT_FIELD(engine, inverse), "0", NULL, "Undo all that instead"},
    {"output_position", ABUT_FIELD(engine, output), NULL, "m", "The result", .flags = ABUT_RESULT},
    {0},
};

const abut_component_type transform_engine_type = {
    .name = "TransformEngine",
    .help = "Scales, turns and moves a list of points or frames, once, for other components to link to",
    .self_size = sizeof(engine),
    .attributes = attributes,
    .init = init,
};
