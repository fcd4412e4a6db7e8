/* Indexes the sensitivity zones of an outline. */
#include "zones.h"

enum { CELLS_A_SIDE = 16, MAX_CELLS = 65536 };

/* A cell counts as larger by this factor, against rounding. */
#define GROWN 1.001

uint32_t zones_search(const zones *index, vec2 point)
{
    const size_t mark = abut_scratch_mark();
    const uint32_t nearest =
        outline_nearest(index->shape, point, NULL, NULL, ABUT_SCRATCH(uint32_t, index->shape->count));
    abut_scratch_release(mark);
    return nearest == ABUT_NONE ? 0 : nearest;
}

/* Whether the side is further than its rival from all of a square cell. Distances from sides are convex, so the side's
 * is above its tangent plane, and the rival's is below that plane if it is at the cell's corners, where it is `theirs`.
 */
static bool is_outdone(const corner *side, vec2 centre, const vec2 offsets[4], const double theirs[4])
{
    const vec2 away = centre - nearest_on(side, centre);
    const double distance = norm(away);
    bool outdone = true;
    for (uint32_t k = 0; k < 4; k++)
        outdone &= theirs[k] * distance < dot(away, away + offsets[k]);
    return outdone;
}

/* Lists the zones that reach into a cell, and returns the gap at its centre. Zones are as deep as `band`: a cell that
 * is further from the outline lists none, and gives infinity. */
static double list_zones(const outline *shape, vec2 centre, double half, double band, uint32_t *near,
                         abut_indices *listed)
{
    const uint32_t count = outline_sides_in(shape, square_around(centre, band + 3 * half), near);
    uint32_t nearest = ABUT_NONE;
    double least = band * band;
    for (uint32_t k = 0; k < count; k++) {
        const double square = square_from(&shape->corners[near[k]], centre);
        nearest = square < least ? near[k] : nearest;
        least = abut_min(square, least);
    }
    if (nearest == ABUT_NONE)
        return INFINITY;
    const vec2 offsets[4] = {{-half, -half}, {half, -half}, {half, half}, {-half, half}};
    double theirs[4];
    for (uint32_t k = 0; k < 4; k++)
        theirs[k] = sqrt(square_from(&shape->corners[nearest], centre + offsets[k]));
    for (uint32_t k = 0; k < count; k++)
        if (near[k] == nearest || !is_outdone(&shape->corners[near[k]], centre, offsets, theirs))
            ABUT_PUSH(*listed, near[k]);
    return sense_side(shape, nearest, centre).gap;
}

static void make_grid(const outline *shape, zones *index, uint32_t *near)
{
    const vec2 extent = 2 * shape->bounds.half;
    const double wanted = abut_min((double)CELLS_A_SIDE * shape->count, MAX_CELLS);
    const double width = abut_max(sqrt(extent[0] * extent[1] / wanted), abut_max(extent[0], extent[1]) / wanted),
                 half = GROWN * width / 2, diagonal = sqrt(2) * half, band = 2 * width;
    index->columns = (uint32_t)(extent[0] / width + 1.5);
    index->rows = (uint32_t)(extent[1] / width + 1.5);
    index->margin = width / 4 / GROWN;
    index->per_cell = 1 / width;
    index->low = index->middle - width / 2 * (vec2){index->columns, index->rows};
    zone_cell *cell = index->cells = ABUT_NEW(zone_cell, (size_t)index->columns * index->rows + 1);
    abut_indices listed = {0};
    for (uint32_t row = 0; row < index->rows; row++) {
        bool inside = false; /* a cell that is far from the outline is on the same side of it as the one before */
        for (uint32_t column = 0; column < index->columns; column++, cell++) {
            const vec2 centre = index->low + width * (vec2){column + 0.5, row + 0.5};
            const double gap = list_zones(shape, centre, half, band, near, &listed);
            inside = isfinite(gap) ? gap < 0 : column > 0 ? inside : outline_contains(shape, centre, near);
            cell->clearance = (float)(inside ? -index->radius - diagonal : abut_min(gap, band) - diagonal);
            cell[1].first = (uint32_t)listed.count;
        }
    }
    index->sides = ABUT_NEW(uint16_t, listed.count);
    for (size_t k = 0; k < listed.count; k++)
        index->sides[k] = (uint16_t)listed.at[k];
    abut_free(listed.at);
}

static void make_fence(const outline *shape, zones *index)
{
    for (uint32_t k = 0; k < LANES; k++) {
        const double angle = 2 * ABUT_PI * k / LANES;
        const vec2 normal = shape->convex && shape->count <= LANES && k < shape->count ? shape->corners[k].normal
                                                                                       : (vec2){cos(angle), sin(angle)};
        double offset = -INFINITY;
        for (uint32_t c = 0; c < shape->count; c++)
            offset = abut_max(offset, dot(normal, shape->corners[c].at - index->middle));
        index->around.x[k] = (float)normal[0];
        index->around.y[k] = (float)normal[1];
        index->around.offset[k] = (float)offset;
    }
}

static void make_tips(const outline *shape, zones *index)
{
    for (uint32_t k = 0; k < FEW_SIDES; k++) {
        tips *eight = &index->tips[k / LANES];
        eight->cut[k % LANES] = -INFINITY;
        if (k >= shape->count || !shape->corners[k].convex)
            continue;
        const corner *own = &shape->corners[k];
        eight->x[k % LANES] = (float)(own->at[0] - index->middle[0]);
        eight->y[k % LANES] = (float)(own->at[1] - index->middle[1]);
        eight->cut[k % LANES] =
            is_sharp(shape, k) ? (float)(CUT * abut_max(own->length, shape->corners[before(shape, k)].length)) : 0;
    }
}

/* Half way along the bisector to the far side, which is sought no further than is quick. */
static vec2 root_of(const zones *index, uint32_t k, uint32_t *near)
{
    const outline *shape = index->shape;
    const corner *own = &shape->corners[k], *earlier = &shape->corners[before(shape, k)];
    const vec2 sum = left_of(own->normal - earlier->normal) - own->normal - earlier->normal, way = sum / norm(sum);
    double length = 4 * (own->length + earlier->length) + index->radius / 8;
    for (uint32_t n = outline_sides_in(shape, rectangle_between(own->at, own->at + length * way), near); n-- > 0;) {
        const corner *side = &shape->corners[near[n]];
        const double rate = dot(side->normal, way), depth = -height(side, own->at);
        if (side != own && side != earlier && rate > 0 && depth > 0 &&
            cross(way, side->at - own->at) * cross(way, shape->corners[after(shape, near[n])].at - own->at) <= 0)
            length = abut_min(length, depth / rate);
    }
    return own->at + length / 2 * way;
}

void zones_make(const outline *shape, zones *index)
{
    const size_t mark = abut_scratch_mark();
    uint32_t *near = ABUT_SCRATCH(uint32_t, shape->count);
    *index =
        (zones){shape->bounds.middle, .count = shape->count, .shape = shape, .roots = ABUT_NEW(vec2, shape->count)};
    for (uint32_t k = 0; k < shape->count; k++)
        index->radius = abut_max(index->radius, norm(shape->corners[k].at - index->middle));
    for (uint32_t k = 0; k < shape->count; k++)
        if (shape->corners[k].convex)
            index->roots[k] = root_of(index, k, near);
    make_grid(shape, index, near);
    make_fence(shape, index);
    make_tips(shape, index);
    abut_scratch_release(mark);
}
