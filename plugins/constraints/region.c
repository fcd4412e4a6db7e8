/* Boxes that a scene gives, and whether a point is in one. */
#include "constraints.h"

enum { BOX_VALUES = 6, ORIENTED_VALUES = 10 };

const abut_attribute region_attributes[] = {
    {"box", ABUT_FIELD(region, boxes), NULL, NULL,
     "Two opposite corners for each box, in m; their faces count as inside. By default the unit cube",
     .width = BOX_VALUES},
    {"orientedBox", ABUT_FIELD(region, oriented), NULL, "m",
     "For each, three corners in a row of its middle section, and its whole depth", .width = ORIENTED_VALUES},
    {0},
};

static bool is_between(double value, double a, double b)
{
    return value >= abut_min(a, b) && value <= abut_max(a, b);
}

/* Whether a point is between the planes through a and b with this normal. */
static bool is_in_slab(abut_vec3 point, abut_vec3 normal, abut_vec3 a, abut_vec3 b)
{
    return is_between(abut_dot(point, normal), abut_dot(a, normal), abut_dot(b, normal));
}

/* The box's cross-section is a parallelogram. */
static bool in_oriented_box(const double *box, abut_vec3 point)
{
    const abut_vec3 first = abut_vec(box[0], box[1], box[2]), second = abut_vec(box[3], box[4], box[5]),
                    third = abut_vec(box[6], box[7], box[8]);
    const abut_vec3 normal = abut_triangle_normal(first, second, third);
    return abut_square(abut_cross(abut_sub(second, first), abut_sub(third, first))) > 0 &&
           is_in_slab(point, abut_cross(normal, abut_sub(second, first)), second, third) &&
           is_in_slab(point, abut_cross(normal, abut_sub(third, second)), first, second) &&
           fabs(abut_dot(abut_sub(point, first), normal)) <= fabs(box[9]) / 2;
}

void region_start(region *self, const abut_component *component)
{
    if (abut_is_set(component, "box") || abut_is_set(component, "orientedBox"))
        return;
    for (int k = 0; k < BOX_VALUES; k++)
        ABUT_PUSH(self->boxes, k < 3 ? 0.0 : 1.0);
}

bool region_holds(const region *self, abut_vec3 point)
{
    for (size_t k = 0; k < self->boxes.count; k += BOX_VALUES) {
        const double *box = self->boxes.at + k;
        if (is_between(point.x, box[0], box[3]) && is_between(point.y, box[1], box[4]) &&
            is_between(point.z, box[2], box[5]))
            return true;
    }
    for (size_t k = 0; k < self->oriented.count; k += ORIENTED_VALUES)
        if (in_oriented_box(self->oriented.at + k, point))
            return true;
    return false;
}
