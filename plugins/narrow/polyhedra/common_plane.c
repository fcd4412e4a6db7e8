/* The common plane of Cundall (1988): of all planes, the one with the greatest gap between two polyhedra. As Nezami,
 * Hashash, Zhao and Ghaboussi (2004) showed, it is perpendicular to the line between the two vertices nearest to it, or
 * parallel to one or two of their edges. So the search takes the best such plane, moves to the vertices that then are
 * nearest, and repeats. Where the polyhedra overlap, a plane may be only a local optimum, so all that are parallel to
 * two edges are compared. */
#include "features.h"

/* An edge lies in a plane when its slope is below this. */
#define LEVEL 1e-12
/* As a fraction of the pair's size: two points that are no further apart along the plane face each other. */
#define FACING 1e-11

enum { MAX_ITERATIONS = 256 };

typedef struct plane {
    abut_vec3 normal;   /* unit, from the first body to the second */
    uint32_t vertex[2]; /* the support vertex of each body towards the other */
    double gap;
} plane;

/* The last plane, with its normal in the first body's axes. */
typedef struct warm_start {
    abut_vec3 normal;
    uint32_t vertex[2];
} warm_start;

/* Limits a plane on two vertices: no edge of the first may rise along its normal, and none of the second fall. */
typedef struct hinge {
    abut_vec3 span; /* between the vertices */
    abut_vec3 *edges;
    size_t count;
} hinge;

static abut_vec3 span_of(const posed pair[2], const uint32_t vertex[2])
{
    return abut_sub(vertex_of(&pair[1], vertex[1]), vertex_of(&pair[0], vertex[0]));
}

static void try_normal(const hinge *on, abut_vec3 normal, plane *best)
{
    const double length = abut_length(normal);
    if (!(abut_dot(normal, on->span) > best->gap * length) || length < 1e-100)
        return;
    for (size_t k = 0; k < on->count; k++)
        if (abut_dot(normal, on->edges[k]) > LEVEL / 2 * length)
            return;
    best->normal = abut_scale(1 / length, normal);
    best->gap = abut_dot(best->normal, on->span);
}

/* Rotates the plane about its two vertices to maximise the gap. */
static void rotate_plane(const posed pair[2], plane *best)
{
    const size_t mark = abut_scratch_mark();
    const uint32_t *first = &pair[0].solid->leaving[best->vertex[0]],
                   *second = &pair[1].solid->leaving[best->vertex[1]];
    hinge on = {span_of(pair, best->vertex), ABUT_SCRATCH(abut_vec3, first[1] - first[0] + second[1] - second[0])};
    for (uint32_t side = first[0]; side < first[1]; side++)
        on.edges[on.count++] = direction_of(&pair[0], side);
    const size_t of_first = on.count;
    for (uint32_t side = second[0]; side < second[1]; side++)
        on.edges[on.count++] = abut_neg(direction_of(&pair[1], side));

    try_normal(&on, on.span, best);
    for (size_t k = 0; k < on.count; k++)
        if (abut_dot(on.span, on.edges[k]) > 0)
            try_normal(&on, abut_cross(abut_cross(on.edges[k], on.span), on.edges[k]), best);
    for (uint32_t side = first[0]; side < first[1]; side++)
        try_normal(&on, normal_of(&pair[0], pair[0].solid->sides[side].face), best);
    for (uint32_t side = second[0]; side < second[1]; side++)
        try_normal(&on, abut_neg(normal_of(&pair[1], pair[1].solid->sides[side].face)), best);
    for (size_t i = 0; i < of_first; i++)
        for (size_t j = of_first; j < on.count; j++) {
            const abut_vec3 across = abut_cross(on.edges[i], on.edges[j]);
            try_normal(&on, abut_dot(across, on.edges[i > 0 ? 0 : 1]) > 0 ? abut_neg(across) : across, best);
        }
    abut_scratch_release(mark);
}

/* The largest feature at a vertex that lies in the plane. */
static feature level_feature(const posed *body, uint32_t vertex, abut_vec3 outwards)
{
    const abut_polyhedron *solid = body->solid;
    const abut_vec3 local = abut_apply_transposed(body->axes, outwards);
    feature found = {VERTEX, vertex};
    for (uint32_t side = solid->leaving[vertex]; side < solid->leaving[vertex + 1]; side++) {
        const abut_half_edge *back = &solid->sides[solid->sides[side].twin];
        if (abut_dot(back->direction, local) > LEVEL)
            continue;
        if (abut_dot(solid->sides[back->next].direction, local) >= -LEVEL)
            return (feature){FACE, back->face};
        found = (feature){EDGE, side};
    }
    return found;
}

/* Returns whether the features in the plane face each other, so that no rotation can widen the gap, and if so sets the
 * contact point on the first body. If not, moves the plane's vertices to where the features are nearest. */
static bool find_contact(const posed pair[2], plane *best, double size, abut_vec3 *on_first)
{
    posed moved[2] = {pair[0], pair[1]};
    moved[1].offset = abut_madd(pair[1].offset, -best->gap, best->normal);
    const feature level[2] = {level_feature(&moved[0], best->vertex[0], best->normal),
                              level_feature(&moved[1], best->vertex[1], abut_neg(best->normal))};
    for (uint32_t k = 0; k < 2; k++) {
        *on_first = vertex_of(&moved[k], best->vertex[k]);
        if (level[1 - k].kind == FACE && side_beyond(&moved[1 - k], level[1 - k].index, *on_first, 0) == ABUT_NONE)
            return true;
    }
    const closest_pair near = nearest_borders(&moved[0], level[0], &moved[1], level[1]);
    *on_first = near.at[0];
    for (uint32_t k = 0; k < 2; k++) {
        const abut_half_edge *side = &pair[k].solid->sides[near.side[k]];
        best->vertex[k] = level[k].kind != VERTEX && near.along[k] > 0.5 ? side->to : side->from;
    }
    return abut_distance(near.at[0], near.at[1]) <= FACING * size;
}

static plane plane_along(const posed pair[2], abut_vec3 normal, const uint32_t from[2])
{
    plane result = {normal,
                    {furthest_vertex(&pair[0], from[0], normal), furthest_vertex(&pair[1], from[1], abut_neg(normal))}};
    result.gap = abut_dot(span_of(pair, result.vertex), normal);
    return result;
}

/* Rolls a plane over one edge of the first body, from its face to the other. On the way it meets each edge of the
 * second that can touch that one. `vertex` is the second's nearest at the start. */
static void roll_over_edge(const posed pair[2], uint32_t side, uint32_t vertex, plane *best)
{
    const abut_half_edge *edge = &pair[0].solid->sides[side];
    const abut_polyhedron *other = pair[1].solid;
    const abut_vec3 start = normal_of(&pair[0], edge->face),
                    change = abut_sub(normal_of(&pair[0], pair[0].solid->sides[edge->twin].face), start);
    const abut_vec3 local_start = abut_apply_transposed(pair[1].axes, start),
                    local_change = abut_apply_transposed(pair[1].axes, change);
    for (uint32_t step = 0; step < other->vertex_count; step++) {
        double soonest = 1;
        const uint32_t from = vertex;
        for (uint32_t k = other->leaving[from]; k < other->leaving[from + 1]; k++) {
            const double rise = abut_max(0, abut_dot(other->sides[k].direction, local_start)),
                         fall = -abut_dot(other->sides[k].direction, local_change);
            if (fall > LEVEL / 100 && rise < soonest * fall) {
                soonest = rise / fall;
                vertex = other->sides[k].to;
            }
        }
        if (vertex == from)
            return;
        const uint32_t ends[] = {edge->from, vertex};
        const abut_vec3 normal = abut_unit(abut_madd(start, soonest, change));
        if (abut_dot(span_of(pair, ends), normal) > best->gap) {
            const plane found = plane_along(pair, normal, ends);
            *best = found.gap > best->gap ? found : *best;
        }
    }
}

/* Compares the planes on every face, and on every two edges that can touch. */
static void compare_all(const posed pair[2], plane *best)
{
    plane last = *best;
    for (uint32_t k = 0; k < 2; k++) {
        const abut_polyhedron *solid = pair[k].solid;
        for (uint32_t face = 0; face < solid->face_count; face++) {
            uint32_t side = solid->first_side[face];
            const abut_vec3 outwards = normal_of(&pair[k], face);
            last.vertex[k] = solid->sides[side].from;
            last.vertex[1 - k] = furthest_vertex(&pair[1 - k], last.vertex[1 - k], abut_neg(outwards));
            last.normal = k ? abut_neg(outwards) : outwards;
            last.gap = abut_dot(span_of(pair, last.vertex), last.normal);
            *best = last.gap > best->gap ? last : *best;
            do {
                if (k == 0 && side < solid->sides[side].twin)
                    roll_over_edge(pair, side, last.vertex[1], best);
                side = solid->sides[side].next;
            } while (side != solid->first_side[face]);
        }
    }
}

/* Rotates the plane to a local optimum, or until its gap exceeds the limit. False if it stalls. */
static bool optimise(const posed pair[2], plane *best, double size, double limit, abut_vec3 *on_first)
{
    for (uint32_t iteration = 0, idle = 0; iteration < MAX_ITERATIONS && idle < 2; iteration++) {
        if (best->gap > limit || find_contact(pair, best, size, on_first))
            return true;
        const double before = best->gap;
        rotate_plane(pair, best);
        idle = best->gap > before ? 0 : idle + 1;
    }
    return false;
}

static bool separate(const abut_convex *a, const abut_convex *b, double limit, void *cache, abut_separation *found)
{
    posed pair[2];
    const double size = place_pair(a, b, pair);
    if (size == 0)
        return abut_convex_separate(a, b, limit, found);
    warm_start cold = {0}, *warm = cache ? cache : &cold;
    if (!abut_is_unit(warm->normal) || warm->vertex[0] >= pair[0].solid->vertex_count ||
        warm->vertex[1] >= pair[1].solid->vertex_count)
        *warm = (warm_start){0};
    const abut_vec3 between = abut_unit_or(abut_sub(b->inside, a->inside), abut_vec(1, 0, 0));
    plane best = plane_along(pair, abut_unit_or(abut_apply(a->axes, warm->normal), between), warm->vertex);
    const double beyond = limit + TOUCHING * size;
    bool converged = optimise(pair, &best, size, beyond, &found->on_a);
    if (best.gap < (converged ? -LEVEL : LEVEL) * size) {
        compare_all(pair, &best);
        converged = optimise(pair, &best, size, beyond, &found->on_a);
    }
    *warm = (warm_start){abut_apply_transposed(a->axes, best.normal), {best.vertex[0], best.vertex[1]}};
    if (best.gap > beyond)
        return false;
    if (!converged) /* rounding hides which way to rotate */
        return abut_convex_separate(a, b, limit, found);
    *found = (abut_separation){found->on_a, abut_madd(found->on_a, best.gap, best.normal), best.normal, best.gap,
                               TOUCHING * size};
    return true;
}

POLYHEDRA_PLUGIN("common_plane", "CommonPlaneIntersection",
                 "True signed gaps and whole manifolds; between hulls and boxes, by turning their common plane",
                 "common plane", separate, warm_start);
