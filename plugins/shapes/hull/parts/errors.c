/* The distance from the hulls to the solid, and from the mesh to the outside of the hulls. */
#include "piece.h"

enum { MAX_DEPTH = 96 };

/* The smallest patch of a hull that is examined, as a fraction of the tolerance; and the ratio by which a bound must
 * exceed the best value to be worth a search. */
#define FINEST 0.04
#define NEGLIGIBLE 1.02
/* Walls that face each other at this cosine have a hole between them. It must stay open unless it is narrower than this
 * fraction of the tolerance. */
#define OPPOSITE 0.95
#define NARROWEST 0.05

double piece_depth(const piece *chunk, abut_vec3 point, double enough)
{
    double depth = INFINITY;
    for (size_t f = 0; f < chunk->faces.count && depth >= enough; f++)
        depth = abut_min(depth, -height_over(chunk->faces.at[f], point));
    return depth;
}

typedef struct patch {
    abut_vec3 corners[3];
} patch;

/* Returns an upper bound on how far the patch stands out from the solid, and raises *found to the value at its
 * centroid. The distance from one triangle is convex, so it is greatest at a corner. */
static double bound_patch(const decomposition *acd, const patch *tri, double radius, uint32_t *triangle, double *found)
{
    const abut_vec3 middle = abut_scale(1.0 / 3, abut_add(tri->corners[0], abut_add(tri->corners[1], tri->corners[2])));
    const double distance = abut_distance(middle, abut_bvh_nearest(&acd->mesh, middle, triangle));
    const abut_vec3 a = abut_surface_corner(&acd->mesh.of, *triangle, 0),
                    b = abut_surface_corner(&acd->mesh.of, *triangle, 1),
                    c = abut_surface_corner(&acd->mesh.of, *triangle, 2);
    double bound = 0;
    for (uint32_t k = 0, where = 0; k < 3; k++)
        bound =
            abut_max(bound, abut_distance(tri->corners[k], abut_triangle_nearest(a, b, c, tri->corners[k], &where)));
    if (distance > 1000 * acd->rounding && bound > *found && abut_bvh_contains(&acd->mesh, middle))
        return abut_min(bound, radius - distance);
    *found = bound > *found ? abut_max(*found, distance) : *found;
    return bound;
}

/* By branch and bound, halving the longest side of each patch. */
double piece_excess(const decomposition *acd, const piece *chunk, double floor, double ceiling)
{
    abut_surface skin = {0};
    hull_surface(&chunk->solid, &skin);
    const double finest = abut_max(FINEST * acd->tolerance, 2e-4 * acd->mesh.nodes.at[0].radius);
    double found = 0;
    uint32_t triangle = 0;
    for (size_t t = 0; t < skin.triangles.count / 3 && found <= ceiling; t++) {
        patch stack[MAX_DEPTH];
        stack[0] = (patch){
            {abut_surface_corner(&skin, t, 0), abut_surface_corner(&skin, t, 1), abut_surface_corner(&skin, t, 2)}};
        for (size_t count = 1; count > 0 && found <= ceiling;) {
            const patch top = stack[--count];
            const abut_vec3 ring[] = {top.corners[0], top.corners[1], top.corners[2], top.corners[0], top.corners[1]};
            const abut_vec3 sides = {abut_distance(ring[1], ring[2]), abut_distance(ring[2], ring[0]),
                                     abut_distance(ring[0], ring[1])};
            const abut_vec3 *from = &ring[abut_max_axis(sides)];
            const double radius = 2.0 / 3 * abut_distance(from[1], from[2]);
            const double bound = bound_patch(acd, &top, radius, &triangle, &found);
            if (bound <= abut_max(floor, NEGLIGIBLE * found) || radius < finest || count + 2 > MAX_DEPTH)
                continue;
            stack[count++] = (patch){{from[0], from[1], abut_lerp(from[1], from[2], 0.5)}};
            stack[count++] = (patch){{from[0], abut_lerp(from[1], from[2], 0.5), from[2]}};
        }
    }
    abut_surface_free(&skin);
    return found;
}

/* The first piece whose hull, grown by a margin, holds the point; or ABUT_NONE. */
static uint32_t holder_of(const decomposition *acd, abut_vec3 point, double margin)
{
    for (uint32_t k = 0; k < acd->pieces.count; k++) {
        const piece *chunk = &acd->pieces.at[k];
        const abut_vec3 beyond = abut_vec_max(abut_sub(chunk->low, point), abut_sub(point, chunk->high));
        if (abut_max_coordinate(beyond) <= margin && piece_depth(chunk, point, -margin) >= -margin)
            return k;
    }
    return ABUT_NONE;
}

/* How far a ray runs from hull to hull until it is outside them all, up to `max`. */
static double escape(const decomposition *acd, const piece *first, abut_vec3 from, abut_vec3 direction, double max)
{
    const double step = 1e-3 * acd->tolerance + 1000 * acd->rounding;
    double gone = 0;
    for (const piece *chunk = first; chunk && gone < max;) {
        double leaves = INFINITY;
        for (const plane *face = chunk->faces.at; face < chunk->faces.at + chunk->faces.count; face++) {
            const double rate = abut_dot(face->normal, direction);
            leaves = rate > 1e-6 ? abut_min(leaves, -height_over(*face, from) / rate) : leaves;
        }
        gone = abut_max(leaves, chunk == first && gone == 0 ? 0 : gone + step);
        const abut_vec3 beyond = abut_madd(from, gone + step, direction);
        const uint32_t next = holder_of(acd, beyond, 200 * acd->rounding);
        chunk = next == ABUT_NONE ? NULL : &acd->pieces.at[next];
        gone = chunk ? abut_max(gone, step) : gone;
    }
    return abut_min(gone, max);
}

/* Casts rays along the normal, and straight through each face that is nearer than the best exit so far. */
double node_cover(const decomposition *acd, const piece *chunk, uint32_t node, double enough)
{
    const abut_vec3 point = acd->nodes.points.at[node];
    double min = escape(acd, chunk, point, acd->nodes.normals.at[node], INFINITY);
    for (const plane *face = chunk->faces.at; face < chunk->faces.at + chunk->faces.count && min > enough; face++)
        if (-height_over(*face, point) < 0.98 * min)
            min = escape(acd, chunk, point, face->normal, min);
    return min;
}

uint32_t node_blame(const decomposition *acd, const piece *chunk, uint32_t node, double limit)
{
    const abut_vec3 normal = acd->nodes.normals.at[node],
                    point = abut_madd(acd->nodes.points.at[node], 1000 * acd->rounding, normal);
    uint32_t triangle = 0;
    const double width = abut_bvh_ray_hit(&acd->mesh, point, normal, &triangle);
    if (node_cover(acd, chunk, node, limit) > limit)
        return holder_of(acd, abut_madd(point, abut_min(width, limit) / 2, normal), 200 * acd->rounding);
    const bool across = width < HUGE_VAL && width > NARROWEST * acd->tolerance &&
                        abut_dot(abut_unit(abut_surface_area(&acd->mesh.of, triangle)), normal) < -OPPOSITE;
    if (!across)
        return ABUT_NONE;
    /* A ray that runs close along a third wall has no clearance anyway. */
    const abut_vec3 middle = abut_madd(point, width / 2, normal);
    const double clearance = abut_distance(middle, abut_bvh_nearest(&acd->mesh, middle, &triangle));
    return clearance > 0.4 * width || clearance > 2 * acd->tolerance
               ? holder_of(acd, middle, abut_min(clearance / 2, acd->tolerance / 3))
               : ABUT_NONE;
}
