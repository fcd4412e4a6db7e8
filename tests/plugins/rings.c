#include "rings.h"

ring random_ring(size_t count, double size, double dents)
{
    ring made = {count};
    const double squash = uniform(0.3, 1);
    for (size_t k = 0; k < count; k++) {
        const double angle = 2 * ABUT_PI * ((double)k + uniform(0, 0.45)) / (double)count;
        made.at[k] = abut_scale(size * (1 - uniform(0, dents)), abut_vec(cos(angle), squash * sin(angle), 0));
    }
    return made;
}

const char *polygon_text(const ring *shape, bool backwards)
{
    const char *points = "";
    for (size_t k = 0; k < shape->count; k++) {
        const abut_vec3 p = shape->at[backwards ? shape->count - 1 - k : k];
        points = text("%s %.17g %.17g", points, p.x, p.y);
    }
    return text("<PolygonCollisionModel points='%s'/>", points);
}

ring put(abut_state *state, const ring *shape, abut_vec3 at, double angle)
{
    ring world = {shape->count};
    state->x[0] = at;
    state->q[0] = abut_quat_from_rotvec(abut_vec(0, 0, angle));
    for (size_t k = 0; k < shape->count; k++)
        world.at[k] = abut_add(at, abut_rotate(state->q[0], shape->at[k]));
    return world;
}

abut_vec3 next_of(const ring *shape, size_t k)
{
    return shape->at[(k + 1) % shape->count];
}

double left_of(abut_vec3 a, abut_vec3 b, abut_vec3 p)
{
    return abut_cross(abut_sub(b, a), abut_sub(p, a)).z;
}

double signed_distance(const ring *shape, abut_vec3 p)
{
    double least = INFINITY, winding = 0;
    for (size_t k = 0; k < shape->count; k++) {
        const abut_vec3 a = shape->at[k], b = next_of(shape, k);
        least = abut_min(least, abut_distance(p, abut_lerp(a, b, abut_segment_parameter(a, b, p))));
        winding += atan2(left_of(p, a, b), abut_dot(abut_sub(a, p), abut_sub(b, p)));
    }
    return winding > ABUT_PI ? -least : least;
}

abut_vec3 random_place(double size)
{
    return abut_vec(uniform(-size, size), uniform(-size, size), 0);
}
