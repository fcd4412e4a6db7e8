/* Indexes the sensitivity zones of an outline. */
#include "zones.h"

enum { CELLS_PER_SIDE = 16, MAX_CELLS = 65536 };

/* Cells are inflated by this factor, against rounding. */
#define INFLATION 1.001

uint32_t zones_search(const zones *index, vec2 point)
{
    const size_t mark = abut_scratch_mark();
    const uint32_t side = outline_nearest(index->shape, point, NULL, NULL, ABUT_SCRATCH(uint32_t, index->shape->count));
    abut_scratch_release(mark);
    return side == ABUT_NONE ? 0 : side;
}

/* Whether the side is further than a rival side from all of a square cell. Distance to a side is convex, so this side's
 * lies above its tangent plane, and the rival's lies below that plane if it does at the cell's corners. `rival` holds
 * the rival's distances there. */
static bool is_dominated(const corner *side, vec2 centre, const vec2 offsets[4], const double rival[4])
{
    const vec2 away = centre - nearest_on(side, centre);
    const double distance = norm(away);
    bool dominated = true;
    for (uint32_t k = 0; k < 4; k++)
        dominated &= rival[k] * distance < dot(away, away + offsets[k]);
    return dominated;
}

/* Lists the zones that reach into a cell, and returns the gap at its centre. Zones are as deep as `band`: a cell that
 * is further from the outline lists none, and gives infinity. */
static double list_zones(const outline *shape, vec2 centre, double half, double band, uint32_t *near, abut_indices *out)
{
    const uint32_t count = outline_sides_in(shape, square_around(centre, band + 3 * half), near);
    uint32_t nearest = ABUT_NONE;
    double best = band * band;
    for (uint32_t k = 0; k < count; k++) {
        const double square = square_distance(&shape->corners[near[k]], centre);
        nearest = square < best ? near[k] : nearest;
        best = abut_min(square, best);
    }
    if (nearest == ABUT_NONE)
        return INFINITY;
    const vec2 offsets[4] = {{-half, -half}, {half, -half}, {half, half}, {-half, half}};
    double rival[4];
    for (uint32_t k = 0; k < 4; k++)
        rival[k] = sqrt(square_distance(&shape->corners[nearest], centre + offsets[k]));
    for (uint32_t k = 0; k < count; k++)
        if (near[k] == nearest || !is_dominated(&shape->corners[near[k]], centre, offsets, rival))
            ABUT_PUSH(*out, near[k]);
    return side_distance(shape, nearest, centre).gap;
}

static void make_grid(const outline *shape, zones *index, uint32_t *near)
{
    const vec2 extent = 2 * shape->bounds.half;
    const double wanted = abut_min((double)CELLS_PER_SIDE * shape->count, MAX_CELLS);
    const double width = abut_max(sqrt(extent[0] * extent[1] / wanted), abut_max(extent[0], extent[1]) / wanted),
                 half = INFLATION * width / 2, diagonal = sqrt(2) * half, band = 2 * width;
    index->columns = (uint32_t)(extent[0] / width + 1.5);
    index->rows = (uint32_t)(extent[1] / width + 1.5);
    index->margin = width / 4 / INFLATION;
    index->per_cell = 1 / width;
    index->low = index->centre - width / 2 * (vec2){index->columns, index->rows};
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

static void make_hull(const outline *shape, zones *index)
{
    for (uint32_t k = 0; k < LANES; k++) {
        const double angle = 2 * ABUT_PI * k / LANES;
        const vec2 normal = shape->convex && shape->count <= LANES && k < shape->count ? shape->corners[k].normal
                                                                                       : (vec2){cos(angle), sin(angle)};
        double offset = -INFINITY;
        for (uint32_t c = 0; c < shape->count; c++)
            offset = abut_max(offset, dot(normal, shape->corners[c].at - index->centre));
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
        const corner *vertex = &shape->corners[k];
        eight->x[k % LANES] = (float)(vertex->at[0] - index->centre[0]);
        eight->y[k % LANES] = (float)(vertex->at[1] - index->centre[1]);
        eight->cut[k % LANES] =
            is_sharp(shape, k) ? (float)(CUT * abut_max(vertex->length, shape->corners[before(shape, k)].length)) : 0;
    }
}

/* The point halfway along corner k's bisector to the far side. The search length is capped, for speed. */
static vec2 root_of(const zones *index, uint32_t k, uint32_t *near)
{
    const outline *shape = index->shape;
    const corner *vertex = &shape->corners[k], *prev = &shape->corners[before(shape, k)];
    const vec2 sum = left_of(vertex->normal - prev->normal) - vertex->normal - prev->normal, dir = sum / norm(sum);
    double length = 4 * (vertex->length + prev->length) + index->radius / 8;
    for (uint32_t n = outline_sides_in(shape, rect_between(vertex->at, vertex->at + length * dir), near); n-- > 0;) {
        const corner *side = &shape->corners[near[n]];
        const double rate = dot(side->normal, dir), depth = -height(side, vertex->at);
        if (side != vertex && side != prev && rate > 0 && depth > 0 &&
            cross(dir, side->at - vertex->at) * cross(dir, shape->corners[after(shape, near[n])].at - vertex->at) <= 0)
            length = abut_min(length, depth / rate);
    }
    return vertex->at + length / 2 * dir;
}

void zones_make(const outline *shape, zones *index)
{
    const size_t mark = abut_scratch_mark();
    uint32_t *near = ABUT_SCRATCH(uint32_t, shape->count);
    *index =
        (zones){shape->bounds.centre, .count = shape->count, .shape = shape, .roots = ABUT_NEW(vec2, shape->count)};
    for (uint32_t k = 0; k < shape->count; k++)
        index->radius = abut_max(index->radius, norm(shape->corners[k].at - index->centre));
    for (uint32_t k = 0; k < shape->count; k++)
        if (shape->corners[k].convex)
            index->roots[k] = root_of(index, k, near);
    make_grid(shape, index, near);
    make_hull(shape, index);
    make_tips(shape, index);
    abut_scratch_release(mark);
}
