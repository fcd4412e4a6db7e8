/* The distance from the hulls to the solid, and from the mesh to the outside of the hulls. */
#include "piece.h"

enum { DEEPEST = 96 };

/* As parts of the tolerance: the smallest patch of a hull that is looked at. And a gain that is not worth a search. */
#define FINEST 0.04
#define NEGLIGIBLE 1.02
/* Walls that face each other at this cosine have a hole between them. It must stay open unless it is narrower than this
 * part of the tolerance. */
#define OPPOSITE 0.95
#define NARROWEST 0.05

double piece_depth(const piece *own, abut_vec3 point, double enough)
{
    double depth = INFINITY;
    for (size_t f = 0; f < own->faces.count && depth >= enough; f++)
        depth = abut_min(depth, -height_over(own->faces.at[f], point));
    return depth;
}

typedef struct patch {
    abut_vec3 corners[3];
} patch;

/* Returns the most that any point of it may stand out, and raises *found by its middle. The distance from one triangle
 * is convex, so it is greatest at a corner. */
static double bound_patch(const splitting *work, const patch *own, double radius, uint32_t *triangle, double *found)
{
    const abut_vec3 middle = abut_scale(1.0 / 3, abut_add(own->corners[0], abut_add(own->corners[1], own->corners[2])));
    const double distance = abut_distance(middle, abut_bvh_nearest(&work->mesh, middle, triangle));
    const abut_vec3 a = abut_surface_corner(&work->mesh.of, *triangle, 0),
                    b = abut_surface_corner(&work->mesh.of, *triangle, 1),
                    c = abut_surface_corner(&work->mesh.of, *triangle, 2);
    double bound = 0;
    for (uint32_t k = 0, where = 0; k < 3; k++)
        bound =
            abut_max(bound, abut_distance(own->corners[k], abut_triangle_nearest(a, b, c, own->corners[k], &where)));
    if (distance > 1000 * work->rounding && bound > *found && abut_bvh_contains(&work->mesh, middle))
        return abut_min(bound, radius - distance);
    *found = bound > *found ? abut_max(*found, distance) : *found;
    return bound;
}

/* By branch and bound, halving the longest side of each patch. */
double piece_excess(const splitting *work, const piece *own, double floor, double ceiling)
{
    abut_surface skin = {0};
    hull_surface(&own->solid, &skin);
    const double finest = abut_max(FINEST * work->tolerance, 2e-4 * work->mesh.nodes.at[0].radius);
    double found = 0;
    uint32_t triangle = 0;
    for (size_t t = 0; t < skin.triangles.count / 3 && found <= ceiling; t++) {
        patch stack[DEEPEST];
        stack[0] = (patch){
            {abut_surface_corner(&skin, t, 0), abut_surface_corner(&skin, t, 1), abut_surface_corner(&skin, t, 2)}};
        for (size_t count = 1; count > 0 && found <= ceiling;) {
            const patch top = stack[--count];
            const abut_vec3 ring[] = {top.corners[0], top.corners[1], top.corners[2], top.corners[0], top.corners[1]};
            const abut_vec3 sides = {abut_distance(ring[1], ring[2]), abut_distance(ring[2], ring[0]),
                                     abut_distance(ring[0], ring[1])};
            const abut_vec3 *from = &ring[abut_max_axis(sides)];
            const double radius = 2.0 / 3 * abut_distance(from[1], from[2]);
            const double bound = bound_patch(work, &top, radius, &triangle, &found);
            if (bound <= abut_max(floor, NEGLIGIBLE * found) || radius < finest || count + 2 > DEEPEST)
                continue;
            stack[count++] = (patch){{from[0], from[1], abut_lerp(from[1], from[2], 0.5)}};
            stack[count++] = (patch){{from[0], abut_lerp(from[1], from[2], 0.5), from[2]}};
        }
    }
    abut_surface_free(&skin);
    return found;
}

/* The first piece whose hull, grown by a margin, holds the point; or ABUT_NONE. */
static uint32_t holder_of(const splitting *work, abut_vec3 point, double margin)
{
    for (uint32_t k = 0; k < work->pieces.count; k++) {
        const piece *own = &work->pieces.at[k];
        const abut_vec3 beyond = abut_vec_max(abut_sub(own->low, point), abut_sub(point, own->high));
        if (abut_max_coordinate(beyond) <= margin && piece_depth(own, point, -margin) >= -margin)
            return k;
    }
    return ABUT_NONE;
}

/* How far a ray runs from hull to hull, until it is outside them all, or has run `most`. */
static double escape(const splitting *work, const piece *first, abut_vec3 from, abut_vec3 direction, double most)
{
    const double step = 1e-3 * work->tolerance + 1000 * work->rounding;
    double gone = 0;
    for (const piece *own = first; own && gone < most;) {
        double leaves = INFINITY;
        for (const plane *face = own->faces.at; face < own->faces.at + own->faces.count; face++) {
            const double rate = abut_dot(face->normal, direction);
            leaves = rate > 1e-6 ? abut_min(leaves, -height_over(*face, from) / rate) : leaves;
        }
        gone = abut_max(leaves, own == first && gone == 0 ? 0 : gone + step);
        const abut_vec3 beyond = abut_madd(from, gone + step, direction);
        const uint32_t next = holder_of(work, beyond, 200 * work->rounding);
        own = next == ABUT_NONE ? NULL : &work->pieces.at[next];
        gone = own ? abut_max(gone, step) : gone;
    }
    return abut_min(gone, most);
}

/* Along the normal, and straight through each face that is nearer than the best way so far. */
double node_cover(const splitting *work, const piece *own, uint32_t node, double enough)
{
    const abut_vec3 point = work->nodes.points.at[node];
    double least = escape(work, own, point, work->nodes.normals.at[node], INFINITY);
    for (const plane *face = own->faces.at; face < own->faces.at + own->faces.count && least > enough; face++)
        if (-height_over(*face, point) < 0.98 * least)
            least = escape(work, own, point, face->normal, least);
    return least;
}

uint32_t node_blame(const splitting *work, const piece *own, uint32_t node, double limit)
{
    const abut_vec3 normal = work->nodes.normals.at[node],
                    point = abut_madd(work->nodes.points.at[node], 1000 * work->rounding, normal);
    uint32_t triangle = 0;
    const double width = abut_bvh_ray_hit(&work->mesh, point, normal, &triangle);
    if (node_cover(work, own, node, limit) > limit)
        return holder_of(work, abut_madd(point, abut_min(width, limit) / 2, normal), 200 * work->rounding);
    const bool across = width < HUGE_VAL && width > NARROWEST * work->tolerance &&
                        abut_dot(abut_unit(abut_surface_area(&work->mesh.of, triangle)), normal) < -OPPOSITE;
    if (!across)
        return ABUT_NONE;
    /* A ray that runs close along a third wall has no room about it anyway. */
    const abut_vec3 middle = abut_madd(point, width / 2, normal);
    const double room = abut_distance(middle, abut_bvh_nearest(&work->mesh, middle, &triangle));
    return room > 0.4 * width || room > 2 * work->tolerance
               ? holder_of(work, middle, abut_min(room / 2, work->tolerance / 3))
               : ABUT_NONE;
}
