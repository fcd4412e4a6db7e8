/* The space that a fill, a source or a sink works in. */
#pragma once

#include "portable.h"

typedef struct region {
    abut_reals box, cylinder, polygon; /* as the scene writes them */
    const char *attribute;             /* which of the three the scene gives */
    bool planar;
    /* The region's frame, in which a cylinder stands on the origin along z. The members below are in that frame. */
    abut_vec3 origin;
    abut_mat3 axes;
    abut_vec3 low, high;
    double measure; /* its volume, or in the plane its area */
    /* If `sliced`, region_centre_bounds and region_sample keep centres between `floor` and `ceiling`. */
    bool sliced;
    abut_vec3 floor, ceiling;
} region;

extern const abut_attribute region_attributes[];

static inline bool region_is_given(const region *self)
{
    return self->box.count + self->cylinder.count + self->polygon.count > 0;
}

bool region_start(region *self, const abut_component *owner, bool planar);
/* Whether a ball in the region's frame is wholly inside. */
bool region_contains(const region *self, abut_vec3 at, double radius);
/* Whether the segment between two world points intersects the region. */
bool region_meets(const region *self, abut_vec3 from, abut_vec3 to);
/* The box in which the centre of a ball inside the region must lie. Returns false if the ball is too large. */
bool region_centre_bounds(const region *self, double radius, abut_vec3 *low, abut_vec3 *high);
/* Finds a random centre for a ball inside the region, by rejection. Returns false if many tries find none. */
bool region_sample(const region *self, rng *random, double radius, abut_vec3 *at);

static inline abut_vec3 region_to_world(const region *self, abut_vec3 at)
{
    return abut_add(self->origin, abut_apply(self->axes, at));
}

static inline abut_vec3 region_from_world(const region *self, abut_vec3 at)
{
    return abut_apply_transposed(self->axes, abut_sub(at, self->origin));
}
