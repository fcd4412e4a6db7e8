/* Converts poses and rates to and from lists of numbers. */
#include <abut/layout.h>
#include <abut/text.h>

bool abut_layout_written(const abut_component *component, abut_layout *layout)
{
    static const char *const names[] = {"Vec3d Vec3 Vec3f", "Rigid3d Rigid3 Rigid3f Rigid", "Vec2d Vec2 Vec2f",
                                        "Rigid2d Rigid2 Rigid2f"};
    const char *name = abut_written(component, "template");
    *layout = (abut_layout){0};
    for (size_t k = 0; k < ABUT_COUNT(names) && name && *name; k++)
        if (abut_word_among(abut_word_of(name), names[k])) {
            *layout = (abut_layout){k % 2 == 1, k >= 2};
            return true;
        }
    return !name || !*name;
}

abut_quat abut_layout_rotation(abut_layout layout, const double *numbers)
{
    return layout.planar ? (abut_quat){0, 0, sin(numbers[2] / 2), cos(numbers[2] / 2)}
                         : (abut_quat){numbers[3], numbers[4], numbers[5], numbers[6]};
}

void abut_pose_write(abut_layout layout, const abut_vec3 *x, const abut_quat *q, size_t index, double *numbers)
{
    memcpy(numbers, &x[index], (layout.planar ? 2 : 3) * sizeof(double));
    if (layout.rigid && layout.planar)
        numbers[2] = 2 * atan2(q[index].z, q[index].w);
    else if (layout.rigid)
        memcpy(numbers + 3, &q[index], sizeof *q);
}

void abut_rate_write(abut_layout layout, const abut_vec3 *slots, size_t count, size_t index, double *numbers)
{
    memcpy(numbers, &slots[index], (layout.planar ? 2 : 3) * sizeof(double));
    if (layout.rigid && layout.planar)
        numbers[2] = slots[count + index].z;
    else if (layout.rigid)
        memcpy(numbers + 3, &slots[count + index], sizeof *slots);
}

abut_mat3 abut_layout_axes(abut_layout layout, const double *flags, size_t part, bool wanted)
{
    const abut_vec3 given = part ? abut_layout_angular(layout, flags) : abut_layout_linear(layout, flags);
    return abut_mat_columns(abut_vec((given.x != 0) == wanted, 0, 0), abut_vec(0, (given.y != 0) == wanted, 0),
                            abut_vec(0, 0, (given.z != 0) == wanted));
}

void abut_poses_write(abut_layout layout, const abut_vec3 *x, const abut_quat *q, size_t count, abut_reals *list)
{
    ABUT_RESIZE(*list, abut_pose_width(layout) * count);
    for (size_t i = 0; i < count; i++)
        abut_pose_write(layout, x, q, i, list->at + abut_pose_width(layout) * i);
}
