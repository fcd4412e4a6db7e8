/* The penetration depth of two meshes: the shortest translation of the second after which they no longer cross. Moves
 * of growing length are tried in many directions until some are free. The best of those then slide towards the origin
 * along the planes that the closest triangles give. The result always parts the meshes, but may be only a local
 * minimum. */
#include "geometry/mesh_pair.h"

#include <abut/closest.h>
#include <abut/exact.h>

enum {
    MAX_CROSSINGS = 128, /* that are listed */
    SAMPLES = 12,        /* of those, whose normals are tried as directions */
    MAX_RAYS = 28 + 4 * SAMPLES,
    DESCENTS = 4,
    BISECTIONS = 5,
    MAX_PLANES = 12,
    MAX_SLIDES = 24,
    MAX_SWEEPS = 500,
};

/* A free move keeps this fraction of the smaller mesh's size between the two, so that their normal is well defined. */
#define MARGIN 1e-7
/* A ray is of interest if it is free within this multiple of the shortest one's length. */
#define PROMISING 1.5
/* A descent ends when a slide gains less than this fraction, or would need this many like it to become the best. */
#define CONVERGED 1e-5
#define PATIENCE 4
/* The cosines above which two rays are the same, and above which they would descend to the same minimum. */
#define SAME 0.9999
#define ALIKE 0.9

typedef struct ray {
    abut_vec3 direction;
    double length; /* at which it is free; infinite if none is known */
} ray;

typedef struct depth_search {
    const mesh_pair *pair;
    double margin;
    ray rays[MAX_RAYS];
    size_t ray_count;
    item_pair samples[SAMPLES]; /* they cross at the start, and so after most short moves too */
    size_t sample_count;
} depth_search;

/* The moves x with normal . x >= level, all of which part two triangles. */
typedef struct half_space {
    abut_vec3 normal;
    double level;
} half_space;

static mesh_pair moved_by(const depth_search *search, abut_vec3 move)
{
    mesh_pair moved = *search->pair;
    moved.b_in_a.origin = abut_add(moved.b_in_a.origin, move);
    return moved;
}

/* If the move is not free, sets two triangles that cross after it. */
static bool is_free(const depth_search *search, abut_vec3 move, item_pair *crossing)
{
    const mesh_pair moved = moved_by(search, move);
    for (size_t k = 0; k < search->sample_count; k++) {
        abut_vec3 a[3], b[3];
        mesh_pair_corners(&moved, &search->samples[k], a, b);
        if (abut_triangles_meet(a, b)) {
            *crossing = search->samples[k];
            return false;
        }
    }
    return mesh_pair_crossings(&moved, crossing, 1) == 0;
}

/* Brings a free move nearer to a blocked one. *crossing follows the nearest move that is found blocked. */
static abut_vec3 bisect(const depth_search *search, abut_vec3 clear, abut_vec3 blocked, item_pair *crossing)
{
    for (uint32_t k = 0; k < BISECTIONS; k++) {
        const abut_vec3 middle = abut_lerp(clear, blocked, 0.5);
        *(is_free(search, middle, crossing) ? &clear : &blocked) = middle;
    }
    return clear;
}

static void add_rays(depth_search *search, abut_vec3 along)
{
    const abut_vec3 direction = abut_unit_or(along, abut_vec(1, 0, 0));
    for (size_t k = 0; k < search->ray_count; k++)
        if (fabs(abut_dot(search->rays[k].direction, direction)) > SAME)
            return;
    search->rays[search->ray_count++] = (ray){direction, HUGE_VAL};
    search->rays[search->ray_count++] = (ray){abut_neg(direction), HUGE_VAL};
}

/* Adds the rays along a triangle's normal, and returns how far another triangle reaches through its plane. */
static double add_normal(depth_search *search, const abut_vec3 face[3], const abut_vec3 other[3])
{
    const abut_vec3 normal = abut_triangle_normal(face[0], face[1], face[2]),
                    heights = heights_of(other, face[0], normal);
    add_rays(search, normal);
    return abut_min(abut_max_coordinate(heights), -abut_min_coordinate(heights));
}

/* The move that puts the centres of the two meshes together. */
static abut_vec3 centring(const mesh_pair *pair)
{
    return abut_sub(pair->a->nodes.at[0].box.frame.origin,
                    transform_apply(&pair->b_in_a, pair->b->nodes.at[0].box.frame.origin));
}

/* Aims along the line of centres, the normals of crossing triangles, and the 26 directions of a cubic lattice. Returns
 * a length to start with, which is short beside the depth of those triangles. */
static double aim_rays(depth_search *search)
{
    item_pair crossings[MAX_CROSSINGS];
    const size_t count = mesh_pair_crossings(search->pair, crossings, MAX_CROSSINGS);
    double length = search->margin;
    add_rays(search, centring(search->pair));
    for (size_t k = 0; k < count; k += (count + SAMPLES - 1) / SAMPLES) {
        abut_vec3 a[3], b[3];
        mesh_pair_corners(search->pair, &crossings[k], a, b);
        search->samples[search->sample_count++] = crossings[k];
        const double through_a = add_normal(search, a, b), through_b = add_normal(search, b, a);
        length = abut_max(length, abut_min(through_a, through_b) / 4);
    }
    for (int32_t k = 14; k < 27; k++) {
        const int32_t x = k % 3 - 1, y = k / 3 % 3 - 1, z = k / 9 - 1;
        add_rays(search, abut_vec(x, y, z));
    }
    return length;
}

/* Gives the promising rays their lengths, and returns the shortest. */
static double cast_rays(depth_search *search, double length)
{
    double shortest = HUGE_VAL;
    item_pair crossing;
    while (shortest == HUGE_VAL && length < HUGE_VAL) {
        for (size_t k = 0; k < search->ray_count && shortest == HUGE_VAL; k++)
            if (is_free(search, abut_scale(length, search->rays[k].direction), &crossing))
                shortest = search->rays[k].length = length;
        length *= 2;
    }
    for (ray *next = search->rays; next < search->rays + search->ray_count; next++) {
        const double reach = abut_min(next->length, PROMISING * shortest);
        const abut_vec3 end = abut_scale(reach, next->direction);
        next->length =
            is_free(search, end, &crossing) ? abut_length(bisect(search, end, abut_zero(), &crossing)) : HUGE_VAL;
        shortest = abut_min(shortest, next->length);
    }
    return shortest;
}

/* The shortest move that lies `margin` within every half-space, by Hildreth's method. */
static abut_vec3 project_origin(const half_space *spaces, size_t count, double margin, double tolerance)
{
    double multipliers[MAX_PLANES] = {0}, change = HUGE_VAL;
    abut_vec3 move = abut_zero();
    for (uint32_t sweep = 0; sweep < MAX_SWEEPS && change > tolerance; sweep++) {
        change = 0;
        for (size_t k = 0; k < count; k++) {
            const double step = abut_max(spaces[k].level + margin - abut_dot(spaces[k].normal, move), -multipliers[k]);
            multipliers[k] += step;
            move = abut_madd(move, step, spaces[k].normal);
            change = abut_max(change, fabs(step));
        }
    }
    return move;
}

static half_space space_beyond(const closest_points *points, abut_vec3 move)
{
    return (half_space){points->normal, abut_dot(points->normal, move) - points->gap};
}

/* Shortens a free move as far as the plane of its closest points allows, and the planes of whatever is in the way.
 * Returns by how much the result is longer than one that leaves no margin. */
static double slide(const depth_search *search, const closest_points *nearest, abut_vec3 *move)
{
    const double tolerance = 1e-6 * search->margin;
    half_space spaces[MAX_PLANES] = {space_beyond(nearest, *move)};
    for (size_t count = 1;; count++) {
        const abut_vec3 target = project_origin(spaces, count, search->margin, tolerance);
        item_pair crossing;
        if (is_free(search, target, &crossing)) {
            *move = target;
            return abut_length(target) - abut_length(project_origin(spaces, count, 0, tolerance));
        }
        *move = bisect(search, *move, target, &crossing);
        if (count == MAX_PLANES)
            return 0;
        const mesh_pair moved = moved_by(search, *move);
        abut_vec3 a[3], b[3];
        closest_points points;
        mesh_pair_corners(&moved, &crossing, a, b);
        triangles_closest(a, b, HUGE_VAL, &points);
        spaces[count] = space_beyond(&points, *move);
    }
}

/* Slides a free move until it gets no shorter, or too slowly to beat a rival's length. Returns its contact. */
static mesh_contact descend(const depth_search *search, abut_vec3 move, double rival)
{
    mesh_contact found = {0};
    double excess = 0, before = HUGE_VAL;
    for (uint32_t k = 0;; k++) {
        const mesh_pair moved = moved_by(search, move);
        const double length = abut_length(move);
        mesh_pair_nearest(&moved, HUGE_VAL, &found);
        if (k == MAX_SLIDES || before - length <= abut_max(CONVERGED * length, (length - rival) / PATIENCE))
            break;
        before = length;
        excess = slide(search, &found.points, &move);
    }
    closest_points *points = &found.points;
    points->normal = abut_unit_or(move, points->normal);
    points->gap = excess - abut_length(move);
    points->on_b = abut_madd(points->on_a, points->gap, points->normal);
    return found;
}

/* Takes the shortest ray, and drops those that are like it. */
static ray take_shortest(depth_search *search)
{
    ray shortest = search->rays[0];
    for (size_t k = 1; k < search->ray_count; k++)
        if (search->rays[k].length < shortest.length)
            shortest = search->rays[k];
    for (size_t k = 0; k < search->ray_count; k++)
        if (abut_dot(search->rays[k].direction, shortest.direction) > ALIKE)
            search->rays[k].length = HUGE_VAL;
    return shortest;
}

mesh_contact mesh_pair_depth(const mesh_pair *pair)
{
    const double margin =
        MARGIN * abut_min(pair->a->size, pair->b->size) + 16 * (pair->a->rounding + pair->b->rounding);
    depth_search search = {.pair = pair, .margin = abut_max(margin, 1e-100)};
    const double shortest = cast_rays(&search, aim_rays(&search));
    mesh_contact best = {.points.gap = -HUGE_VAL};
    /* A mesh that only just fits inside the other is free in too small a region for the rays to find. */
    item_pair crossing;
    if (abut_length(centring(pair)) < 2 * shortest && is_free(&search, centring(pair), &crossing))
        best = descend(&search, centring(pair), HUGE_VAL);
    for (uint32_t k = 0; k < DESCENTS && best.points.gap < -search.margin; k++) {
        const ray start = take_shortest(&search);
        if (start.length > PROMISING * shortest)
            break;
        const mesh_contact found = descend(&search, abut_scale(start.length, start.direction), -best.points.gap);
        if (found.points.gap > best.points.gap)
            best = found;
    }
    return best;
}
