/* How much of a piece lies in a box. */
#include "probes.h"

#include <abut/closest.h>

/* A triangle gains at most one corner from each of five cuts. */
enum { MAX_CORNERS = 8 };

/* The share of a ball or a disc that lies below a plane, less a half. */
static double round_share(const piece *one, uint32_t axis, double level)
{
    const double low = one->bounds.low[axis], high = one->bounds.high[axis];
    const double t = abut_clamp((2 * level - low - high) / (high - low), -1, 1);
    return one->dimension == 2 ? (asin(t) + t * sqrt(1 - t * t)) / ABUT_PI : t * (3 - t * t) / 4;
}

typedef struct polygon {
    abut_vec3 at[MAX_CORNERS];
    size_t count;
} polygon;

/* Keeps the part on the side of the level that `sign` points to. */
static void cut(polygon *face, uint32_t axis, double level, double sign)
{
    const polygon whole = *face;
    face->count =
        abut_polygon_cut(whole.at, whole.count, abut_vec_from(axis, sign, 0, 0), sign * level, face->at, MAX_CORNERS);
}

/* The signed volume between a face and the plane x = level, where the face lies beyond that. */
static double column_over(polygon face, double level)
{
    cut(&face, 0, level, 1);
    double volume = 0;
    for (size_t k = 2; k < face.count; k++) {
        const abut_vec3 a = face.at[0], b = face.at[k - 1], c = face.at[k];
        volume += abut_cross(abut_sub(b, a), abut_sub(c, a)).x * (a.x + b.x + c.x - 3 * level) / 6;
    }
    return volume;
}

/* By the divergence theorem, on the faces that are left within the box's extent along y and z. */
static double solid_share(const piece *one, const region *box)
{
    const abut_indices *triangles = &one->surface->triangles;
    const double from = abut_max(box->low[0], one->bounds.low[0]);
    double volume = 0;
    for (const uint32_t *t = triangles->at; t < triangles->at + triangles->count; t += 3) {
        polygon face = {.count = 3};
        for (uint32_t k = 0; k < 3; k++)
            face.at[k] = abut_add(one->corners[t[k]], abut_vec(one->shift[0], one->shift[1], one->shift[2]));
        for (uint32_t axis = 1; axis < one->dimension; axis++) {
            if (box->low[axis] > one->bounds.low[axis])
                cut(&face, axis, box->low[axis], 1);
            if (box->high[axis] < one->bounds.high[axis])
                cut(&face, axis, box->high[axis], -1);
        }
        if (face.count > 2)
            volume += column_over(face, from) - column_over(face, box->high[0]);
    }
    return one->enclosed > 0 ? abut_min(1, fabs(volume) / one->enclosed) : 0;
}

static double share_within(const piece *one, const region *box)
{
    double share = 1;
    bool straddles = false;
    for (uint32_t axis = 0; axis < one->dimension && axis < 3; axis++) {
        if (one->bounds.high[axis] <= box->low[axis] || one->bounds.low[axis] >= box->high[axis])
            return 0;
        if (one->bounds.low[axis] >= box->low[axis] && one->bounds.high[axis] <= box->high[axis])
            continue;
        straddles = true;
        if (!one->surface)
            share *= round_share(one, axis, box->high[axis]) - round_share(one, axis, box->low[axis]);
    }
    return straddles && one->surface ? solid_share(one, box) : share;
}

double piece_share(const piece *one, const region *box)
{
    region common;
    for (uint32_t axis = 0; axis < 3; axis++) {
        common.low[axis] = abut_max(box->low[axis], one->cell->low[axis]);
        common.high[axis] = abut_min(box->high[axis], one->cell->high[axis]);
    }
    return region_volume(&common, one->dimension) > 0 ? share_within(one, &common) : 0;
}
