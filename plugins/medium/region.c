/* Reads a box, a cylinder or a polygon, and tests balls and segments against it. */
#include "region.h"

/* Shrinks a radius, so that a ball that just fits is not rejected because of rounding. */
#define SHRINK (1 - 1e-12)

enum { MAX_DRAWS = 10000 };

const abut_attribute region_attributes[] = {
    {"box", ABUT_FIELD(region, box), NULL, "m", "A region: two opposite corners, each x y z or in the plane x y"},
    {"cylinder", ABUT_FIELD(region, cylinder), NULL, "m",
     "A region: the centres of both ends and the radius; or, upright, the centre of the base, the radius and the "
     "height; or in the plane x y radius"},
    {"polygon", ABUT_FIELD(region, polygon), NULL, "m", "A region in the plane: x y of each corner, in order",
     .width = 2},
    {0},
};

static bool start_box(region *self, const abut_component *owner)
{
    const size_t count = self->box.count;
    if (count != 6 && !(self->planar && count == 4))
        return abut_error(owner, "box", "box has %zu numbers; write two opposite corners, as %s", count,
                          self->planar ? "x y x y" : "x y z x y z");
    const abut_layout layout = {.planar = self->planar};
    const abut_vec3 a = abut_layout_linear(layout, self->box.at),
                    b = abut_layout_linear(layout, self->box.at + count / 2);
    self->low = abut_vec_min(a, b);
    self->high = abut_vec_max(a, b);
    const abut_vec3 side = abut_sub(self->high, self->low);
    self->measure = side.x * side.y * (self->planar ? 1 : side.z);
    return true;
}

static bool start_cylinder(region *self, const abut_component *owner)
{
    const double *given = self->cylinder.at;
    const size_t count = self->cylinder.count;
    if (self->planar ? count != 3 : count != 5 && count != 7)
        return abut_error(owner, "cylinder", "cylinder has %zu numbers; write %s", count,
                          self->planar ? "x y radius" : "x y z radius height, or x y z x y z radius");
    self->origin = abut_layout_linear((abut_layout){.planar = self->planar}, given);
    const double radius = abut_max(0, given[count == 5 ? 3 : count - 1]);
    double length = 0;
    if (!self->planar) {
        const abut_vec3 up = abut_unit_or(abut_neg(owner->node->gravity), abut_vec(0, 1, 0));
        const abut_vec3 span =
            count == 5 ? abut_scale(given[4], up) : abut_sub(abut_vec(given[3], given[4], given[5]), self->origin);
        const abut_vec3 axis = abut_unit_or(span, up), across = abut_unit(abut_perpendicular(axis));
        self->axes = abut_mat_columns(across, abut_cross(axis, across), axis);
        length = abut_length(span);
    }
    self->low = abut_vec(-radius, -radius, 0);
    self->high = abut_vec(radius, radius, length);
    self->measure = ABUT_PI * radius * radius * (self->planar ? 1 : length);
    return true;
}

static abut_vec3 corner(const region *self, size_t k)
{
    const double *at = self->polygon.at + (2 * k < self->polygon.count ? 2 * k : 0);
    return abut_vec(at[0], at[1], 0);
}

/* Whether the ends of side j lie on opposite sides of the line through side k. */
static bool straddles(const region *self, size_t j, size_t k)
{
    const abut_vec3 from = corner(self, k), along = abut_sub(corner(self, k + 1), from);
    const double first = abut_cross(along, abut_sub(corner(self, j), from)).z;
    return first * abut_cross(along, abut_sub(corner(self, j + 1), from)).z < 0;
}

static bool start_polygon(region *self, const abut_component *owner)
{
    if (!self->planar)
        return abut_error(owner, "polygon",
                          "a polygon lies in the plane, but the grains are in space; use box or cylinder, or "
                          "template=\"Rigid2d\"");
    self->low = self->high = corner(self, 0);
    double twice = 0;
    for (size_t k = 0; 2 * k < self->polygon.count; k++) {
        const abut_vec3 at = corner(self, k);
        self->low = abut_vec_min(self->low, at);
        self->high = abut_vec_max(self->high, at);
        twice += abut_cross(abut_sub(at, corner(self, 0)), abut_sub(corner(self, k + 1), at)).z;
        for (size_t j = 0; j < k; j++)
            if (straddles(self, j, k) && straddles(self, k, j))
                return abut_error(owner, "polygon",
                                  "sides %zu and %zu of the polygon cross; list its corners in order around it", j, k);
    }
    self->measure = fabs(twice) / 2;
    return true;
}

bool region_start(region *self, const abut_component *owner, bool planar)
{
    const bool box = self->box.count > 0, cylinder = self->cylinder.count > 0;
    if (box + cylinder + (self->polygon.count > 0) != 1)
        return abut_error(owner, NULL, "it needs one region; give just one of box, cylinder and polygon");
    self->planar = planar;
    self->attribute = box ? "box" : cylinder ? "cylinder" : "polygon";
    self->axes = abut_mat_uniform(1);
    return (box        ? start_box
            : cylinder ? start_cylinder
                       : start_polygon)(self, owner) &&
           (self->measure > 0 || abut_error(owner, self->attribute, "the %s has no %s; widen it", self->attribute,
                                            planar ? "area" : "volume"));
}

static bool polygon_contains(const region *self, abut_vec3 at, double radius)
{
    bool inside = false;
    for (size_t k = 0; 2 * k < self->polygon.count; k++) {
        const abut_vec3 a = corner(self, k), b = corner(self, k + 1), side = abut_sub(b, a), arm = abut_sub(at, a);
        if (abut_square(abut_madd(arm, -abut_segment_parameter(a, b, at), side)) < radius * radius)
            return false;
        inside ^= (a.y > at.y) != (b.y > at.y) && (abut_cross(side, arm).z > 0) == (side.y > 0);
    }
    return inside;
}

bool region_contains(const region *self, abut_vec3 at, double radius)
{
    const double margin = SHRINK * radius;
    const abut_vec3 clearance = abut_vec_min(abut_sub(at, self->low), abut_sub(self->high, at));
    if (clearance.x < margin || clearance.y < margin || (!self->planar && clearance.z < margin))
        return false;
    if (self->cylinder.count > 0)
        return self->high.x - sqrt(at.x * at.x + at.y * at.y) >= margin;
    return self->polygon.count == 0 || polygon_contains(self, at, margin);
}

static bool polygon_meets(const region *self, abut_vec3 from, abut_vec3 to)
{
    const abut_vec3 along = abut_sub(to, from);
    for (size_t k = 0; 2 * k < self->polygon.count; k++) {
        const abut_vec3 a = corner(self, k), b = corner(self, k + 1), side = abut_sub(b, a);
        if ((abut_cross(along, abut_sub(a, from)).z > 0) != (abut_cross(along, abut_sub(b, from)).z > 0) &&
            (abut_cross(side, abut_sub(from, a)).z > 0) != (abut_cross(side, abut_sub(to, a)).z > 0))
            return true;
    }
    return polygon_contains(self, to, 0);
}

/* Clips the segment to the region's bounding box first. */
bool region_meets(const region *self, abut_vec3 from, abut_vec3 to)
{
    from = region_from_world(self, from);
    to = region_from_world(self, to);
    double enters = 0, leaves = 1;
    for (uint32_t axis = 0; axis < (self->planar ? 2U : 3U); axis++) {
        const double a = abut_along(from, axis), b = abut_along(to, axis), low = abut_along(self->low, axis),
                     high = abut_along(self->high, axis);
        if (abut_max(a, b) < low || abut_min(a, b) > high)
            return false;
        if (a == b)
            continue;
        enters = abut_max(enters, ((a < b ? low : high) - a) / (b - a));
        leaves = abut_min(leaves, ((a < b ? high : low) - a) / (b - a));
    }
    if (enters > leaves)
        return false;
    if (self->cylinder.count == 0)
        return self->polygon.count == 0 || polygon_meets(self, from, to);
    abut_vec3 first = abut_lerp(from, to, enters), last = abut_lerp(from, to, leaves);
    first.z = last.z = 0;
    return abut_length(abut_lerp(first, last, abut_segment_parameter(first, last, abut_zero()))) <= self->high.x;
}

bool region_centre_bounds(const region *self, double radius, abut_vec3 *low, abut_vec3 *high)
{
    const abut_vec3 margin = abut_vec(radius, radius, self->planar ? 0 : radius);
    const abut_vec3 middle = abut_lerp(self->low, self->high, 0.5);
    const abut_vec3 slack = abut_madd(abut_sub(self->high, self->low), -2 * SHRINK, margin);
    *low = abut_vec_min(abut_add(self->low, margin), middle);
    *high = abut_vec_max(abut_sub(self->high, margin), middle);
    *low = self->sliced ? abut_vec_max(*low, self->floor) : *low;
    *high = self->sliced ? abut_vec_min(*high, self->ceiling) : *high;
    return slack.x >= 0 && slack.y >= 0 && slack.z >= 0;
}

bool region_sample(const region *self, rng *random, double radius, abut_vec3 *at)
{
    abut_vec3 low, high;
    if (!region_centre_bounds(self, radius, &low, &high))
        return false;
    for (uint32_t k = 0; k < MAX_DRAWS; k++) {
        *at = rng_in_box(random, low, high);
        if (region_contains(self, *at, radius))
            return true;
    }
    return false;
}
