/* Circles and polygons against the line along which a half-space cuts the plane. */
#include "planar.h"

/* False if the half-space is parallel to the plane. */
static bool find_wall(const abut_pair *pair, corner *wall)
{
    const abut_vec3 outwards = abut_plane_normal(pair->a, pair->i), point = abut_model_point(pair->a, pair->i, 0);
    const double tilt = norm(vec2_of(outwards));
    if (tilt < 1e-9)
        return false;
    wall->normal = vec2_of(outwards) / tilt;
    wall->at = vec2_of(point) + outwards.z * point.z / tilt * wall->normal;
    return true;
}

static void add_point(const abut_pair *pair, abut_hits *hits, const corner *wall, vec2 point, uint32_t id)
{
    const double gap = height(wall, point);
    if (gap < abut_reach(hits, pair))
        add_hit(hits, pair, point - gap * wall->normal, wall->normal, gap, id);
}

static void one_plane_circle(const abut_pair *pair, abut_hits *hits)
{
    corner wall;
    if (find_wall(pair, &wall))
        add_point(pair, hits, &wall, vec2_of(pair->b->state->x[pair->j]) - pair->b->radius[pair->j] * wall.normal, 0);
}

/* As find_wall, but also false if the polygon is out of the wall's reach. */
static bool find_wall_near(const abut_pair *pair, const abut_hits *hits, corner *wall)
{
    return find_wall(pair, wall) &&
           height(wall, vec2_of(pair->b->state->x[pair->j])) - outline_of(pair->b, pair->j)->size <
               abut_reach(hits, pair);
}

/* The side of corner k that lies flatter on the wall, if neither falls from it; otherwise ABUT_NONE. */
static uint32_t resting_side(const outline *shape, uint32_t k, vec2 up)
{
    const vec2 in = shape->corners[before(shape, k)].normal, out = shape->corners[k].normal;
    if (!shape->corners[k].convex || cross(in, up) >= 0 || cross(out, up) < 0)
        return ABUT_NONE;
    return dot(in - out, up) < 0 ? before(shape, k) : k;
}

/* Makes a contact at each corner that is lower than its neighbours, and at the other end of its flatter side. */
static void one_plane_polygon(const abut_pair *pair, abut_hits *hits)
{
    const outline *shape = outline_of(pair->b, pair->j);
    const pose frame = pose_of(pair->b->state, pair->j);
    corner wall;
    if (!find_wall_near(pair, hits, &wall))
        return;
    const vec2 up = unrotate(frame.rot, wall.normal);
    uint32_t last = resting_side(shape, shape->count - 1, up), current = resting_side(shape, 0, up);
    for (uint32_t k = 0; k < shape->count; k++) {
        const uint32_t next = resting_side(shape, after(shape, k), up);
        if (current != ABUT_NONE || (shape->corners[k].convex && (last == before(shape, k) || next == k)))
            add_point(pair, hits, &wall, to_world(frame, shape->corners[k].at), k);
        last = current;
        current = next;
    }
}

/* Tests every corner, so that no contact first appears already penetrating. */
static void one_zone_plane_polygon(const abut_pair *pair, abut_hits *hits)
{
    const outline *shape = outline_of(pair->b, pair->j);
    const pose frame = pose_of(pair->b->state, pair->j);
    corner wall;
    if (find_wall_near(pair, hits, &wall))
        for (uint32_t k = 0; k < shape->count; k++)
            add_point(pair, hits, &wall, to_world(frame, shape->corners[k].at), k);
}

ABUT_COLLIDE_EACH(zone_plane_polygon, one_zone_plane_polygon)
ABUT_COLLIDE_EACH(plane_circle, one_plane_circle)
ABUT_COLLIDE_EACH(plane_polygon, one_plane_polygon)
