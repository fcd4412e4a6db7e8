/* Builds a nest, and searches it for nearest points and along rays. */
#include <abut/bvh.h>
#include <abut/closest.h>

/* Cells are halved in space, and from this depth on by count, so that no nest is deeper than DEEPEST. */
enum { LEAF_POINTS = 8, LEAF_TRIANGLES = 3, BY_COUNT = 30, DEEPEST = BY_COUNT + 34 };

static uint32_t arity_of(const abut_bvh *nest)
{
    return nest->of.triangles.count > 0 ? 3 : 1;
}

static abut_vec3 corner_of(const abut_bvh *nest, uint32_t item, uint32_t corner)
{
    return arity_of(nest) == 3 ? abut_surface_corner(&nest->of, item, corner) : nest->of.points.at[item];
}

static abut_bvh_node cell_around(const abut_bvh *nest, uint32_t first, uint32_t count)
{
    const uint32_t arity = arity_of(nest), *items = nest->order + first;
    abut_vec3 low = corner_of(nest, items[0], 0), high = low;
    for (size_t k = 0; k < (size_t)arity * count; k++) {
        const abut_vec3 p = corner_of(nest, items[k / arity], (uint32_t)(k % arity));
        low = abut_vec_min(low, p);
        high = abut_vec_max(high, p);
    }
    const abut_vec3 centre = abut_lerp(low, high, 0.5);
    double square = 0;
    for (size_t k = 0; k < (size_t)arity * count; k++)
        square =
            abut_max(square, abut_square(abut_sub(corner_of(nest, items[k / arity], (uint32_t)(k % arity)), centre)));
    return (abut_bvh_node){centre, abut_vec_max(abut_sub(high, centre), abut_sub(centre, low)), sqrt(square), first,
                           count};
}

/* Puts first the items whose middles are on the low side of their span's, and returns their number. */
static uint32_t divide(uint32_t *items, uint32_t count, const abut_vec3 *middles)
{
    abut_vec3 low = middles[items[0]], high = low;
    for (uint32_t k = 1; k < count; k++) {
        low = abut_vec_min(low, middles[items[k]]);
        high = abut_vec_max(high, middles[items[k]]);
    }
    const uint32_t axis = abut_max_axis(abut_sub(high, low));
    const double level = abut_along(abut_lerp(low, high, 0.5), axis);
    uint32_t below = 0;
    for (uint32_t k = 0; k < count; k++)
        if (abut_along(middles[items[k]], axis) < level) {
            const uint32_t item = items[k];
            items[k] = items[below];
            items[below++] = item;
        }
    return below;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST deep */
static void build(abut_bvh *nest, const abut_vec3 *middles, uint32_t first, uint32_t count, uint32_t depth)
{
    const size_t own = nest->nodes.count;
    ABUT_PUSH(nest->nodes, cell_around(nest, first, count));
    if (count > (arity_of(nest) == 3 ? LEAF_TRIANGLES : LEAF_POINTS)) {
        uint32_t below = divide(nest->order + first, count, middles);
        below = below == 0 || below == count || depth >= BY_COUNT ? count / 2 : below;
        nest->nodes.at[own].count = 0;
        build(nest, middles, first, below, depth + 1);
        build(nest, middles, first + below, count - below, depth + 1);
    }
    nest->nodes.at[own].after = (uint32_t)nest->nodes.count;
}

abut_bvh abut_bvh_make(const abut_surface *of)
{
    abut_bvh nest = {*of};
    const uint32_t arity = arity_of(&nest), count = (uint32_t)(arity == 3 ? of->triangles.count / 3 : of->points.count);
    const size_t mark = abut_scratch_mark();
    abut_vec3 *middles = ABUT_SCRATCH_ZEROED(abut_vec3, count);
    nest.order = ABUT_NEW(uint32_t, count);
    for (uint32_t item = 0; item < count; item++) {
        nest.order[item] = item;
        for (uint32_t k = 0; k < arity; k++)
            middles[item] = abut_add(middles[item], corner_of(&nest, item, k));
    }
    build(&nest, middles, 0, count, 0);
    abut_scratch_release(mark);
    return nest;
}

void abut_bvh_free(abut_bvh *nest)
{
    abut_free(nest->nodes.at);
    abut_free(nest->order);
    *nest = (abut_bvh){0};
}

static abut_vec3 way_to_item(const abut_bvh *nest, uint32_t item, abut_vec3 point)
{
    const abut_vec3 a = abut_sub(corner_of(nest, item, 0), point);
    if (arity_of(nest) == 1)
        return a;
    const abut_vec3 b = abut_sub(corner_of(nest, item, 1), point), c = abut_sub(corner_of(nest, item, 2), point);
    uint32_t part = 0;
    return abut_triangle_nearest(a, b, c, abut_zero(), &part);
}

static double square_to_cell(const abut_bvh_node *cell, abut_vec3 point)
{
    return abut_square(abut_vec_max(abut_sub(abut_vec_abs(abut_sub(point, cell->centre)), cell->half), abut_zero()));
}

abut_vec3 abut_bvh_nearest(const abut_bvh *nest, abut_vec3 point, uint32_t *item)
{
    struct {
        uint32_t cell;
        double square;
    } stack[DEEPEST + 2];
    const abut_bvh_node *cells = nest->nodes.at;
    abut_vec3 best = way_to_item(nest, *item, point);
    stack[0].cell = 0;
    stack[0].square = 0;
    for (size_t count = 1; count-- > 0;) {
        const uint32_t at = stack[count].cell;
        if (stack[count].square >= abut_square(best))
            continue;
        for (uint32_t k = cells[at].first; k < cells[at].first + cells[at].count; k++) {
            const abut_vec3 way = way_to_item(nest, nest->order[k], point);
            *item = abut_square(way) < abut_square(best) ? nest->order[k] : *item;
            best = abut_square(way) < abut_square(best) ? way : best;
        }
        if (cells[at].count > 0)
            continue;
        const uint32_t children[] = {at + 1, cells[at + 1].after};
        const double squares[] = {square_to_cell(&cells[children[0]], point),
                                  square_to_cell(&cells[children[1]], point)};
        for (uint32_t k = 0, child = squares[0] < squares[1]; k < 2; k++, child = 1 - child) {
            stack[count].cell = children[child];
            stack[count++].square = squares[child];
        }
    }
    return abut_add(point, best);
}

static bool ray_meets(const abut_bvh_node *cell, abut_vec3 from, abut_vec3 inverse)
{
    const abut_vec3 middle = abut_times(abut_sub(cell->centre, from), inverse),
                    reach = abut_times(abut_madd(cell->half, 1e-9 * cell->radius, abut_vec(1, 1, 1)),
                                       abut_vec_abs(inverse));
    const abut_vec3 enters = abut_sub(middle, reach), leaves = abut_add(middle, reach);
    return abut_max(abut_max(enters.x, 0), abut_max(enters.y, enters.z)) <= abut_min_coordinate(leaves);
}

/* On which side of an edge the ray passes. Its two triangles get opposite answers, even where it is met exactly. */
static bool passes_left(const abut_surface *mesh, uint32_t from, uint32_t to, abut_vec3 origin, abut_vec3 direction)
{
    const abut_vec3 low = abut_sub(mesh->points.at[from < to ? from : to], origin),
                    high = abut_sub(mesh->points.at[from < to ? to : from], origin);
    return (abut_dot(abut_cross(low, high), direction) >= 0) == (from < to);
}

typedef struct crossings {
    int32_t winding;
    double first, last;
    uint32_t nearest;
} crossings;

static crossings cast(const abut_bvh *nest, abut_vec3 from, abut_vec3 direction)
{
    const abut_vec3 sizes = abut_vec_max(abut_vec_abs(direction), abut_vec(1e-30, 1e-30, 1e-30)),
                    inverse = {copysign(1 / sizes.x, direction.x), copysign(1 / sizes.y, direction.y),
                               copysign(1 / sizes.z, direction.z)};
    crossings found = {.first = INFINITY};
    for (uint32_t at = 0; at < nest->nodes.count;) {
        const abut_bvh_node *cell = &nest->nodes.at[at];
        const bool met = ray_meets(cell, from, inverse);
        at = met ? at + 1 : cell->after;
        for (uint32_t k = cell->first; met && k < cell->first + cell->count; k++) {
            const uint32_t *corners = &nest->of.triangles.at[3 * (size_t)nest->order[k]];
            const bool leaves = passes_left(&nest->of, corners[0], corners[1], from, direction);
            if (passes_left(&nest->of, corners[1], corners[2], from, direction) != leaves ||
                passes_left(&nest->of, corners[2], corners[0], from, direction) != leaves)
                continue;
            const abut_vec3 area = abut_surface_area(&nest->of, nest->order[k]);
            const double rate = abut_dot(area, direction),
                         height = abut_dot(area, abut_sub(nest->of.points.at[corners[0]], from));
            if (rate * height > 0) {
                found = (crossings){found.winding + (leaves ? 1 : -1), abut_min(found.first, height / rate),
                                    abut_max(found.last, height / rate),
                                    height / rate < found.first ? nest->order[k] : found.nearest};
            }
        }
    }
    return found;
}

int32_t abut_bvh_winding(const abut_bvh *nest, abut_vec3 from, abut_vec3 direction, double *last)
{
    const crossings found = cast(nest, from, direction);
    if (last)
        *last = found.last;
    return found.winding;
}

double abut_bvh_ray_hit(const abut_bvh *nest, abut_vec3 from, abut_vec3 direction, uint32_t *triangle)
{
    const crossings found = cast(nest, from, direction);
    *triangle = found.nearest;
    return found.first;
}

int32_t abut_bvh_winding_beside(const abut_bvh *nest, size_t triangle, double side)
{
    const abut_surface *mesh = &nest->of;
    const abut_vec3 middle =
        abut_lerp(abut_lerp(abut_surface_corner(mesh, triangle, 0), abut_surface_corner(mesh, triangle, 1), 0.5),
                  abut_surface_corner(mesh, triangle, 2), 0.3);
    return abut_bvh_winding(
        nest, abut_madd(middle, side * 1e-6 * nest->nodes.at[0].radius, abut_unit(abut_surface_area(mesh, triangle))),
        ABUT_GENERIC_DIRECTION, NULL);
}
