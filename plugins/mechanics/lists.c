/* Reads poses and velocities from the lists of numbers in a scene's attributes. */
#include "mechanics.h"

static bool count_tuples(const abut_component *component, const char *attribute, size_t width, const char *form,
                         size_t *n)
{
    const abut_reals *list = abut_field(component, attribute, ABUT_REALS);
    *n = list->count / width;
    return list->count % width == 0 ||
           abut_error(component, attribute,
                      "%s has %zu numbers, but each point takes %zu (%s); complete the last, or check the template",
                      attribute, list->count, width, form);
}

bool count_poses(const abut_component *component, const char *attribute, abut_layout layout, size_t *count)
{
    static const char *const names[2][2] = {{"x y z", "x y z qx qy qz qw"}, {"x y", "x y angle"}};
    return count_tuples(component, attribute, abut_pose_width(layout), names[layout.planar][layout.rigid], count);
}

bool read_poses(const abut_component *component, const char *attribute, abut_layout layout, abut_vec3 *x, abut_quat *q)
{
    const abut_reals *list = abut_field(component, attribute, ABUT_REALS);
    const size_t width = abut_pose_width(layout);
    bool warned = false;
    for (size_t i = 0; i < list->count / width; i++) {
        const double *at = list->at + i * width;
        x[i] = abut_layout_linear(layout, at);
        if (!q)
            continue;
        const abut_quat given = abut_layout_rotation(layout, at);
        const double length = abut_quat_length(given);
        if (length < 1e-9)
            return abut_error(component, attribute,
                              "the quaternion of frame %zu is zero; write 0 0 0 1 for no rotation", i);
        if (fabs(length - 1) > 0.05 && !warned)
            abut_warn(component, attribute,
                      "the quaternion of frame %zu has length %g, and is scaled to 1; check that "
                      "it is written as qx qy qz qw",
                      i, length);
        warned |= fabs(length - 1) > 0.05;
        q[i] = abut_quat_unit(given);
    }
    return true;
}

/* Zeros at the end change nothing, so there may be too few or too many of them. */
bool count_rates(const abut_component *component, const char *attribute, abut_layout layout, size_t *count)
{
    static const char *const names[2][2] = {{"x y z", "three linear, three angular"},
                                            {"x y", "two linear, one angular"}};
    abut_reals *list = abut_field(component, attribute, ABUT_REALS);
    while (list->count % abut_rate_width(layout) != 0 && list->at[list->count - 1] == 0)
        list->count--;
    return count_tuples(component, attribute, abut_rate_width(layout), names[layout.planar][layout.rigid], count);
}

void read_rates(const abut_state *state, const abut_reals *list, bool repeat, abut_vec3 *slots)
{
    const abut_layout layout = abut_layout_of(state);
    const size_t width = abut_rate_width(layout), given = list->count / width;
    for (size_t i = 0; i < state->count && given > 0 && (repeat || i < given); i++) {
        const double *at = list->at + (repeat ? 0 : i) * width;
        slots[i] = abut_layout_linear(layout, at);
        if (state->rigid)
            slots[state->count + i] = abut_layout_angular(layout, at);
    }
}

bool read_template(const abut_component *component, abut_layout *layout)
{
    return abut_layout_written(component, layout) || abut_error(component, NULL,
                                                                "there is no template '%s'; use Vec3d for particles or "
                                                                "Rigid3d for frames, or in the plane Vec2d or Rigid2d",
                                                                abut_written(component, "template"));
}
