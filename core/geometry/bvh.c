/* Builds a static BVH, and searches it for nearest points and along rays. */
#include <abut/bvh.h>
#include <abut/closest.h>

/* Nodes are split at their midpoint, and from depth BY_COUNT on by count, so that no BVH is deeper than MAX_DEPTH. */
enum { LEAF_POINTS = 8, LEAF_TRIANGLES = 3, BY_COUNT = 30, MAX_DEPTH = BY_COUNT + 34 };

static uint32_t arity_of(const abut_bvh *bvh)
{
    return bvh->of.triangles.count > 0 ? 3 : 1;
}

static abut_vec3 corner_of(const abut_bvh *bvh, uint32_t item, uint32_t corner)
{
    return arity_of(bvh) == 3 ? abut_surface_corner(&bvh->of, item, corner) : bvh->of.points.at[item];
}

static abut_bvh_node node_around(const abut_bvh *bvh, uint32_t first, uint32_t count)
{
    const uint32_t arity = arity_of(bvh), *items = bvh->order + first;
    abut_vec3 low = corner_of(bvh, items[0], 0), high = low;
    for (size_t k = 0; k < (size_t)arity * count; k++) {
        const abut_vec3 p = corner_of(bvh, items[k / arity], (uint32_t)(k % arity));
        low = abut_vec_min(low, p);
        high = abut_vec_max(high, p);
    }
    const abut_vec3 centre = abut_lerp(low, high, 0.5);
    double square = 0;
    for (size_t k = 0; k < (size_t)arity * count; k++)
        square =
            abut_max(square, abut_square(abut_sub(corner_of(bvh, items[k / arity], (uint32_t)(k % arity)), centre)));
    return (abut_bvh_node){centre, abut_vec_max(abut_sub(high, centre), abut_sub(centre, low)), sqrt(square), first,
                           count};
}

/* Partitions items at the midpoint of their centroids' longest axis, and returns how many are below it. */
static uint32_t partition(uint32_t *items, uint32_t count, const abut_vec3 *centroids)
{
    abut_vec3 low = centroids[items[0]], high = low;
    for (uint32_t k = 1; k < count; k++) {
        low = abut_vec_min(low, centroids[items[k]]);
        high = abut_vec_max(high, centroids[items[k]]);
    }
    const uint32_t axis = abut_max_axis(abut_sub(high, low));
    const double level = abut_along(abut_lerp(low, high, 0.5), axis);
    uint32_t below = 0;
    for (uint32_t k = 0; k < count; k++)
        if (abut_along(centroids[items[k]], axis) < level) {
            const uint32_t item = items[k];
            items[k] = items[below];
            items[below++] = item;
        }
    return below;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static void build(abut_bvh *bvh, const abut_vec3 *centroids, uint32_t first, uint32_t count, uint32_t depth)
{
    const size_t index = bvh->nodes.count;
    ABUT_PUSH(bvh->nodes, node_around(bvh, first, count));
    if (count > (arity_of(bvh) == 3 ? LEAF_TRIANGLES : LEAF_POINTS)) {
        uint32_t below = partition(bvh->order + first, count, centroids);
        below = below == 0 || below == count || depth >= BY_COUNT ? count / 2 : below;
        bvh->nodes.at[index].count = 0;
        build(bvh, centroids, first, below, depth + 1);
        build(bvh, centroids, first + below, count - below, depth + 1);
    }
    bvh->nodes.at[index].after = (uint32_t)bvh->nodes.count;
}

abut_bvh abut_bvh_make(const abut_surface *of)
{
    abut_bvh bvh = {*of};
    const uint32_t arity = arity_of(&bvh), count = (uint32_t)(arity == 3 ? of->triangles.count / 3 : of->points.count);
    const size_t mark = abut_scratch_mark();
    abut_vec3 *centroids = ABUT_SCRATCH_ZEROED(abut_vec3, count);
    bvh.order = ABUT_NEW(uint32_t, count);
    for (uint32_t item = 0; item < count; item++) {
        bvh.order[item] = item;
        for (uint32_t k = 0; k < arity; k++)
            centroids[item] = abut_add(centroids[item], corner_of(&bvh, item, k));
    }
    build(&bvh, centroids, 0, count, 0);
    abut_scratch_release(mark);
    return bvh;
}

void abut_bvh_free(abut_bvh *bvh)
{
    abut_free(bvh->nodes.at);
    abut_free(bvh->order);
    *bvh = (abut_bvh){0};
}

static abut_vec3 offset_to_item(const abut_bvh *bvh, uint32_t item, abut_vec3 point)
{
    const abut_vec3 a = abut_sub(corner_of(bvh, item, 0), point);
    if (arity_of(bvh) == 1)
        return a;
    const abut_vec3 b = abut_sub(corner_of(bvh, item, 1), point), c = abut_sub(corner_of(bvh, item, 2), point);
    uint32_t part = 0;
    return abut_triangle_nearest(a, b, c, abut_zero(), &part);
}

static double square_to_node(const abut_bvh_node *node, abut_vec3 point)
{
    return abut_square(abut_vec_max(abut_sub(abut_vec_abs(abut_sub(point, node->centre)), node->half), abut_zero()));
}

abut_vec3 abut_bvh_nearest(const abut_bvh *bvh, abut_vec3 point, uint32_t *item)
{
    struct {
        uint32_t node;
        double square;
    } stack[MAX_DEPTH + 2];
    const abut_bvh_node *nodes = bvh->nodes.at;
    abut_vec3 best = offset_to_item(bvh, *item, point);
    stack[0].node = 0;
    stack[0].square = 0;
    for (size_t count = 1; count-- > 0;) {
        const uint32_t at = stack[count].node;
        if (stack[count].square >= abut_square(best))
            continue;
        for (uint32_t k = nodes[at].first; k < nodes[at].first + nodes[at].count; k++) {
            const abut_vec3 offset = offset_to_item(bvh, bvh->order[k], point);
            *item = abut_square(offset) < abut_square(best) ? bvh->order[k] : *item;
            best = abut_square(offset) < abut_square(best) ? offset : best;
        }
        if (nodes[at].count > 0)
            continue;
        const uint32_t children[] = {at + 1, nodes[at + 1].after};
        const double squares[] = {square_to_node(&nodes[children[0]], point),
                                  square_to_node(&nodes[children[1]], point)};
        for (uint32_t k = 0, child = squares[0] < squares[1]; k < 2; k++, child = 1 - child) {
            stack[count].node = children[child];
            stack[count++].square = squares[child];
        }
    }
    return abut_add(point, best);
}

static bool ray_hits_box(const abut_bvh_node *node, abut_vec3 from, abut_vec3 inverse)
{
    const abut_vec3 middle = abut_times(abut_sub(node->centre, from), inverse),
                    reach = abut_times(abut_madd(node->half, 1e-9 * node->radius, abut_vec(1, 1, 1)),
                                       abut_vec_abs(inverse));
    const abut_vec3 enters = abut_sub(middle, reach), leaves = abut_add(middle, reach);
    return abut_max(abut_max(enters.x, 0), abut_max(enters.y, enters.z)) <= abut_min_coordinate(leaves);
}

/* On which side of an edge the ray passes. The edge's two triangles get opposite answers, so the test is watertight. */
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

static crossings cast(const abut_bvh *bvh, abut_vec3 from, abut_vec3 direction)
{
    const abut_vec3 sizes = abut_vec_max(abut_vec_abs(direction), abut_vec(1e-30, 1e-30, 1e-30)),
                    inverse = {copysign(1 / sizes.x, direction.x), copysign(1 / sizes.y, direction.y),
                               copysign(1 / sizes.z, direction.z)};
    crossings found = {.first = INFINITY};
    for (uint32_t at = 0; at < bvh->nodes.count;) {
        const abut_bvh_node *node = &bvh->nodes.at[at];
        const bool met = ray_hits_box(node, from, inverse);
        at = met ? at + 1 : node->after;
        for (uint32_t k = node->first; met && k < node->first + node->count; k++) {
            const uint32_t *corners = &bvh->of.triangles.at[3 * (size_t)bvh->order[k]];
            const bool leaves = passes_left(&bvh->of, corners[0], corners[1], from, direction);
            if (passes_left(&bvh->of, corners[1], corners[2], from, direction) != leaves ||
                passes_left(&bvh->of, corners[2], corners[0], from, direction) != leaves)
                continue;
            const abut_vec3 area = abut_surface_area(&bvh->of, bvh->order[k]);
            const double rate = abut_dot(area, direction),
                         height = abut_dot(area, abut_sub(bvh->of.points.at[corners[0]], from));
            if (rate * height > 0) {
                found = (crossings){found.winding + (leaves ? 1 : -1), abut_min(found.first, height / rate),
                                    abut_max(found.last, height / rate),
                                    height / rate < found.first ? bvh->order[k] : found.nearest};
            }
        }
    }
    return found;
}

int32_t abut_bvh_winding(const abut_bvh *bvh, abut_vec3 from, abut_vec3 direction, double *last)
{
    const crossings found = cast(bvh, from, direction);
    if (last)
        *last = found.last;
    return found.winding;
}

double abut_bvh_ray_hit(const abut_bvh *bvh, abut_vec3 from, abut_vec3 direction, uint32_t *triangle)
{
    const crossings found = cast(bvh, from, direction);
    *triangle = found.nearest;
    return found.first;
}

int32_t abut_bvh_winding_beside(const abut_bvh *bvh, size_t triangle, double side)
{
    const abut_surface *mesh = &bvh->of;
    const abut_vec3 middle =
        abut_lerp(abut_lerp(abut_surface_corner(mesh, triangle, 0), abut_surface_corner(mesh, triangle, 1), 0.5),
                  abut_surface_corner(mesh, triangle, 2), 0.3);
    return abut_bvh_winding(
        bvh, abut_madd(middle, side * 1e-6 * bvh->nodes.at[0].radius, abut_unit(abut_surface_area(mesh, triangle))),
        ABUT_GENERIC_DIRECTION, NULL);
}
