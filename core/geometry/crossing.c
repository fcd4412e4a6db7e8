/* Exact intersection tests for triangles and segments, by the signs of orientations alone. */
#include <abut/exact.h>

/* The 2D orientation of three points, projected along an axis. */
static int32_t orient_along(uint32_t axis, abut_vec3 a, abut_vec3 b, abut_vec3 c)
{
    const uint32_t x = (axis + 1) % 3, y = (axis + 2) % 3;
    return abut_orient2d(abut_along(a, x), abut_along(a, y), abut_along(b, x), abut_along(b, y), abut_along(c, x),
                         abut_along(c, y));
}

static bool same_sign(int32_t a, int32_t b, int32_t c)
{
    return (a >= 0 && b >= 0 && c >= 0) || (a <= 0 && b <= 0 && c <= 0);
}

/* Coplanar segments meet if their projections along all three axes do, since one of those is not degenerate. */
static bool segments_meet(abut_vec3 p, abut_vec3 q, abut_vec3 r, abut_vec3 s)
{
    const abut_vec3 low = abut_vec_max(abut_vec_min(p, q), abut_vec_min(r, s)),
                    high = abut_vec_min(abut_vec_max(p, q), abut_vec_max(r, s));
    if (low.x > high.x || low.y > high.y || low.z > high.z)
        return false;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (orient_along(axis, p, q, r) * orient_along(axis, p, q, s) > 0 ||
            orient_along(axis, r, s, p) * orient_along(axis, r, s, q) > 0)
            return false;
    return abut_orient3d(p, q, r, s) == 0;
}

/* side_p and side_q are the orientations of the ends against the triangle's plane; both 0 if that is degenerate. */
static bool meets_from(abut_vec3 p, abut_vec3 q, int32_t side_p, int32_t side_q, const abut_vec3 t[3])
{
    if (side_p != 0 || side_q != 0)
        return side_p != side_q && same_sign(abut_orient3d(p, q, t[0], t[1]), abut_orient3d(p, q, t[1], t[2]),
                                             abut_orient3d(p, q, t[2], t[0]));
    for (uint32_t k = 0; k < 3; k++)
        if (segments_meet(p, q, t[k], t[(k + 1) % 3]))
            return true;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (orient_along(axis, t[0], t[1], t[2]) != 0)
            return same_sign(orient_along(axis, t[0], t[1], p), orient_along(axis, t[1], t[2], p),
                             orient_along(axis, t[2], t[0], p));
    return false;
}

bool abut_segment_meets_triangle(abut_vec3 from, abut_vec3 to, const abut_vec3 triangle[3])
{
    return meets_from(from, to, abut_orient3d(triangle[0], triangle[1], triangle[2], from),
                      abut_orient3d(triangle[0], triangle[1], triangle[2], to), triangle);
}

/* If two triangles meet, a side of one of them meets the other. */
bool abut_triangles_meet(const abut_vec3 a[3], const abut_vec3 b[3])
{
    const abut_vec3 *const both[] = {a, b};
    int32_t sides[2][3];
    for (uint32_t which = 0; which < 2; which++) {
        const abut_vec3 *other = both[1 - which];
        for (uint32_t k = 0; k < 3; k++)
            sides[which][k] = abut_orient3d(other[0], other[1], other[2], both[which][k]);
        if (sides[which][0] != 0 && sides[which][0] == sides[which][1] && sides[which][0] == sides[which][2])
            return false;
    }
    for (uint32_t n = 0; n < 6; n++) {
        const uint32_t which = n / 3, k = n % 3, next = (k + 1) % 3;
        if (meets_from(both[which][k], both[which][next], sides[which][k], sides[which][next], both[1 - which]))
            return true;
    }
    return false;
}
