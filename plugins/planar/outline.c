/* Validates and indexes the boundary of a polygon, and answers spatial queries on it. */
#include "outline.h"

/* Lengths below this fraction of the polygon's size count as zero. */
#define NEGLIGIBLE 1e-12

static rect side_bounds(const outline *shape, uint32_t k)
{
    return rect_between(shape->corners[k].at, shape->corners[after(shape, k)].at);
}

static rect corner_bounds(const outline *shape, pose frame)
{
    vec2 low = rotate(frame.rot, shape->corners[0].at), high = low;
    for (uint32_t k = 1; k < shape->count; k++) {
        const vec2 at = rotate(frame.rot, shape->corners[k].at);
        low = vec2_min(low, at);
        high = vec2_max(high, at);
    }
    return rect_between(frame.at + low, frame.at + high);
}

/* The corners give a tighter box, but past a few dozen they cost more than it saves. */
rect outline_bounds(const outline *shape, pose frame)
{
    return shape->tree ? rect_intersection(rect_to_world(frame, shape->bounds, 0), square_around(frame.at, shape->size))
                       : corner_bounds(shape, frame);
}

static void measure(outline *shape)
{
    shape->size = 0;
    for (uint32_t k = 0; k < shape->count; k++) {
        corner *c = &shape->corners[k];
        const vec2 side = shape->corners[after(shape, k)].at - c->at;
        c->length = norm(side);
        c->normal = c->length > 0 ? -left_of(side) / c->length : (vec2){0, 1};
        shape->size = abut_max(shape->size, norm(c->at));
    }
    shape->bounds = corner_bounds(shape, (pose){.rot = {1, 0}});
}

outline outline_of_segment(vec2 end, corner *corners)
{
    outline shape = {corners, 2, true};
    corners[0] = (corner){.convex = true};
    corners[1] = (corner){end, .convex = true};
    measure(&shape);
    return shape;
}

/* Whether corner b is redundant between a and c: it repeats one of them, or lies on the segment between them. */
static bool is_redundant(vec2 a, vec2 b, vec2 c, double epsilon)
{
    return norm(b - a) <= epsilon || norm(c - b) <= epsilon ||
           (dot(b - a, c - b) > 0 && fabs(cross(b - a, c - a)) <= epsilon * norm(c - a));
}

static void drop_redundant_corners(outline *shape)
{
    const double epsilon = NEGLIGIBLE * shape->size;
    corner *at = shape->corners;
    uint32_t kept = 0;
    for (uint32_t k = 0; k < shape->count; k++) {
        while (kept >= 2 && is_redundant(at[kept - 2].at, at[kept - 1].at, at[k].at, epsilon))
            kept--;
        at[kept++] = at[k];
    }
    for (; kept >= 3; kept--)
        if (is_redundant(at[kept - 2].at, at[kept - 1].at, at[0].at, epsilon))
            continue;
        else if (is_redundant(at[kept - 1].at, at[0].at, at[1].at, epsilon))
            at++;
        else
            break;
    shape->corners = at;
    shape->count = kept;
}

static double signed_area(const outline *shape)
{
    double twice = 0;
    for (uint32_t k = 1; k + 1 < shape->count; k++)
        twice += cross(shape->corners[k].at - shape->corners[0].at, shape->corners[k + 1].at - shape->corners[0].at);
    return twice / 2;
}

static void index_sides(outline *shape)
{
    abut_box *boxes = ABUT_SCRATCH(abut_box, shape->count);
    for (uint32_t k = 0; k < shape->count; k++)
        boxes[k] = box_of(side_bounds(shape, k), NEGLIGIBLE * shape->size);
    shape->tree = ABUT_NEW(abut_tree, 1);
    abut_tree_update(shape->tree, boxes, shape->count);
}

/* Whether side j crosses side i, or its first corner touches that. */
static bool sides_intersect(const outline *shape, uint32_t i, uint32_t j)
{
    const corner *a = &shape->corners[i], *b = &shape->corners[j];
    const vec2 a_end = shape->corners[after(shape, i)].at, b_end = shape->corners[after(shape, j)].at;
    if (j == i || j == after(shape, i))
        return false;
    return norm(nearest_on(a, b->at) - b->at) <= NEGLIGIBLE * shape->size ||
           (i != after(shape, j) &&
            abut_min(fabs(height(a, b->at)), fabs(height(a, b_end))) > NEGLIGIBLE * shape->size &&
            height(a, b->at) * height(a, b_end) < 0 && height(b, a->at) * height(b, a_end) < 0);
}

static const char *find_crossing(const outline *shape)
{
    uint32_t *sides = ABUT_SCRATCH(uint32_t, shape->count);
    for (uint32_t i = 0; i < shape->count; i++)
        for (uint32_t k = outline_sides_in(shape, side_bounds(shape, i), sides); k-- > 0;)
            if (sides_intersect(shape, i, sides[k])) {
                const vec2 a = shape->corners[i].at, b = shape->corners[after(shape, i)].at;
                return abut_format("crosses or touches itself between (%g, %g) and (%g, %g); list the "
                                   "corners in their order round the polygon, or split it into several models",
                                   a[0], a[1], b[0], b[1]);
            }
    return NULL;
}

const char *outline_make(const double *points, size_t count, outline *shape)
{
    if (count < 3 || count > MAX_CORNERS)
        return abut_format("has %zu corners; write from 3 to %d, as x y pairs", count, MAX_CORNERS);
    *shape = (outline){ABUT_NEW(corner, count), (uint32_t)count, true};
    for (size_t k = 0; k < count; k++)
        shape->corners[k].at = (vec2){points[2 * k], points[2 * k + 1]};
    const bool clockwise = signed_area(shape) < 0;
    for (size_t k = 0; k < count && clockwise; k++)
        shape->corners[count - 1 - k].at = (vec2){points[2 * k], points[2 * k + 1]};
    measure(shape);
    drop_redundant_corners(shape);
    if (shape->count < 3)
        return "has no area; move its corners off their line, or use a LineCollisionModel";
    measure(shape);
    if (shape->count > FEW_SIDES)
        index_sides(shape);
    for (uint32_t k = 0; k < shape->count; k++) {
        shape->corners[k].convex = cross(shape->corners[before(shape, k)].normal, shape->corners[k].normal) > 0;
        shape->convex &= shape->corners[k].convex;
    }
    return find_crossing(shape);
}

static void collect(void *data, const abut_overlap *overlaps, size_t count)
{
    uint32_t **next = data;
    for (size_t k = 0; k < count; k++)
        *(*next)++ = overlaps[k].b;
}

uint32_t outline_sides_in(const outline *shape, rect region, uint32_t *sides)
{
    uint32_t *next = sides;
    region.half += NEGLIGIBLE * shape->size;
    if (shape->tree) {
        const abut_box box = box_of(region, 0);
        abut_tree_query(shape->tree, &box, 0, collect, (void *)&next);
    } else {
        for (uint32_t k = 0; k < shape->count; k++) {
            *next = k;
            next += rects_overlap(side_bounds(shape, k), region);
        }
    }
    return (uint32_t)(next - sides);
}

/* Counts the sides that a ray along x crosses. */
bool outline_contains(const outline *shape, vec2 point, uint32_t *sides)
{
    if (!rects_overlap(shape->bounds, square_around(point, 0)))
        return false;
    const vec2 far = {shape->bounds.centre[0] + shape->bounds.half[0], point[1]};
    bool inside = false;
    for (uint32_t k = outline_sides_in(shape, rect_between(point, far), sides); k-- > 0;) {
        const corner *side = &shape->corners[sides[k]];
        const bool a_above = side->at[1] > point[1], b_above = shape->corners[after(shape, sides[k])].at[1] > point[1];
        inside ^= a_above != b_above && (height(side, point) < 0) == b_above;
    }
    return inside;
}

uint32_t outline_nearest(const outline *shape, vec2 point, bool (*accept)(const void *data, vec2 normal),
                         const void *data, uint32_t *sides)
{
    const double max_radius = shape->size + norm(point);
    uint32_t best = ABUT_NONE;
    double best_square = INFINITY, searched = 0;
    while (best_square > searched * searched && searched < max_radius) {
        searched = !shape->tree ? max_radius : searched > 0 ? 4 * searched : norm(shape->bounds.half) / shape->count;
        for (uint32_t k = outline_sides_in(shape, square_around(point, searched), sides); k-- > 0;) {
            const corner *side = &shape->corners[sides[k]];
            const vec2 away = point - nearest_on(side, point);
            if (dot(away, away) < best_square && (!accept || accept(data, side->normal))) {
                best_square = dot(away, away);
                best = sides[k];
            }
        }
    }
    return best;
}
