/* The fraction of a piece's volume that lies in a box. */
#include "probes.h"

/* A triangle gains at most one corner from each of five clipping planes. */
enum { MAX_CORNERS = 8 };

/* The fraction of a ball or a disc that lies below an axis-aligned plane, minus one half. */
static double ball_fraction(const piece *elem, uint32_t axis, double level)
{
    const double low = elem->bounds.low[axis], high = elem->bounds.high[axis];
    const double t = abut_clamp((2 * level - low - high) / (high - low), -1, 1);
    return elem->dimension == 2 ? (asin(t) + t * sqrt(1 - t * t)) / ABUT_PI : t * (3 - t * t) / 4;
}

typedef struct polygon {
    abut_vec3 at[MAX_CORNERS];
    size_t count;
} polygon;

/* Clips the face at coordinate `level`, keeping the side that `sign` points to. */
static void clip(polygon *face, uint32_t axis, double level, double sign)
{
    const polygon whole = *face;
    face->count =
        abut_polygon_cut(whole.at, whole.count, abut_vec_from(axis, sign, 0, 0), sign * level, face->at, MAX_CORNERS);
}

/* The signed volume between a face and the plane x = level, where the face lies beyond that. */
static double column_over(polygon face, double level)
{
    clip(&face, 0, level, 1);
    double volume = 0;
    for (size_t k = 2; k < face.count; k++) {
        const abut_vec3 a = face.at[0], b = face.at[k - 1], c = face.at[k];
        volume += abut_cross(abut_sub(b, a), abut_sub(c, a)).x * (a.x + b.x + c.x - 3 * level) / 6;
    }
    return volume;
}

/* The fraction of a mesh in the box, by the divergence theorem on its faces clipped to the box along y and z. */
static double mesh_fraction(const piece *elem, const region *box)
{
    const abut_indices *triangles = &elem->surface->triangles;
    const double from = abut_max(box->low[0], elem->bounds.low[0]);
    double volume = 0;
    for (const uint32_t *t = triangles->at; t < triangles->at + triangles->count; t += 3) {
        polygon face = {.count = 3};
        for (uint32_t k = 0; k < 3; k++)
            face.at[k] = abut_add(elem->corners[t[k]], abut_vec(elem->shift[0], elem->shift[1], elem->shift[2]));
        for (uint32_t axis = 1; axis < elem->dimension; axis++) {
            if (box->low[axis] > elem->bounds.low[axis])
                clip(&face, axis, box->low[axis], 1);
            if (box->high[axis] < elem->bounds.high[axis])
                clip(&face, axis, box->high[axis], -1);
        }
        if (face.count > 2)
            volume += column_over(face, from) - column_over(face, box->high[0]);
    }
    return elem->enclosed > 0 ? abut_min(1, fabs(volume) / elem->enclosed) : 0;
}

static double fraction_within(const piece *elem, const region *box)
{
    double share = 1;
    bool straddles = false;
    for (uint32_t axis = 0; axis < elem->dimension && axis < 3; axis++) {
        if (elem->bounds.high[axis] <= box->low[axis] || elem->bounds.low[axis] >= box->high[axis])
            return 0;
        if (elem->bounds.low[axis] >= box->low[axis] && elem->bounds.high[axis] <= box->high[axis])
            continue;
        straddles = true;
        if (!elem->surface)
            share *= ball_fraction(elem, axis, box->high[axis]) - ball_fraction(elem, axis, box->low[axis]);
    }
    return straddles && elem->surface ? mesh_fraction(elem, box) : share;
}

double piece_fraction(const piece *elem, const region *box)
{
    region common;
    for (uint32_t axis = 0; axis < 3; axis++) {
        common.low[axis] = abut_max(box->low[axis], elem->cell->low[axis]);
        common.high[axis] = abut_min(box->high[axis], elem->cell->high[axis]);
    }
    return region_volume(&common, elem->dimension) > 0 ? fraction_within(elem, &common) : 0;
}
