/* What the sphere, capsule and box kernels share. Each SIMD lane holds one pair of the same two models. */
#pragma once

#include <abut/abut.h>

#include <abut/simd/geometry.h>

/* As fractions of a pair's size: rounding error, the difference below which two gaps are equal, and a distance too
 * short to give a direction. */
#define ROUNDING 1e-13
#define EQUAL 1e-11
#define TOUCHING 1e-9
/* As such a fraction: the error of a gap along a cross product of unit vectors, before division by their sine. */
#define AXIS_ERROR 2e-15
/* Added to a divisor that may be zero. */
#define TINY 1e-150

/* round.c */
abut_collide sphere_sphere, capsule_sphere, capsule_capsule;
/* box_round.c */
abut_collide box_sphere, box_capsule;
/* boxes.c */
abut_collide box_box;

/* A batch of up to four pairs. Unused lanes repeat the last pair. */
typedef struct pairs4 {
    const abut_pair *at;
    abut_hits *hits;
    uint32_t used; /* a bit for each lane */
    uint32_t i[4], j[4];
    double4 reach;
} pairs4;

LANES_INLINE void in_batches(const abut_pair *pairs, size_t count, abut_hits *hits, void (*kernel)(const pairs4 *batch))
{
    for (size_t first = 0, taken = 0; first < count; first += taken) {
        const abut_pair *at = &pairs[first];
        taken = count - first < 4 ? count - first : 4;
        while (at[taken - 1].a != at->a || at[taken - 1].b != at->b)
            taken--;
        pairs4 batch;
        double reaches[4];
        batch.at = at;
        batch.hits = hits;
        batch.used = (1U << taken) - 1;
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) {
            batch.i[k] = at[k < taken ? k : taken - 1].i;
            batch.j[k] = at[k < taken ? k : taken - 1].j;
            reaches[k] = abut_reach(hits, &at[k < taken ? k : taken - 1]);
        }
        batch.reach = (double4){reaches[0], reaches[1], reaches[2], reaches[3]};
        kernel(&batch);
    }
}

/* Defines `name`, an abut_collide, from a kernel. */
#define COLLIDE_IN_BATCHES(name, kernel) \
    void name(const abut_pair *pairs, size_t count, abut_hits *hits) \
    { \
        in_batches(pairs, count, hits, kernel); \
    }

/* The lanes whose gap makes a contact. */
LANES_INLINE uint32_t within_reach(const pairs4 *batch, double4 gap, double4 size)
{
    return batch->used & double4_at_most(gap, batch->reach + ROUNDING * size);
}

LANES_INLINE uint32_t lowest_lane(uint32_t bits)
{
    return (uint32_t)__builtin_ctz(bits);
}

/* A sphere, or a capsule whose core runs from centre - half to centre + half. */
typedef struct capsules4 {
    vec3x4 centre, half;
    double4 radius;
} capsules4;

LANES_INLINE capsules4 spheres_at(const abut_model *model, const uint32_t elements[4])
{
    return (capsules4){vec3x4_at(model->state->x, elements), .radius = double4_at(model->radius, elements)};
}

LANES_INLINE capsules4 capsules_at(const abut_model *model, const uint32_t elements[4])
{
    const abut_state *state = model->state;
    const double4 radius = double4_at(model->radius, elements);
    if (model->half)
        return (capsules4){vec3x4_at(state->x, elements),
                           vec3x4_scale(vec3x4_at(model->half, elements).y, mat3x4_rotation_at(state->q, elements).y),
                           radius};
    uint32_t ends[2][4];
    for (uint32_t k = 0; k < 8; k++)
        ends[k / 4][k % 4] = abut_model_vertex(model, elements[k % 4], k / 4);
    const vec3x4 start = vec3x4_at(state->x, ends[0]);
    const vec3x4 half = vec3x4_scale(double4_all(0.5), vec3x4_sub(vec3x4_at(state->x, ends[1]), start));
    return (capsules4){vec3x4_add(start, half), half, radius};
}

/* Clamps a parameter to a capsule's core, on which it runs from -1 to 1. */
LANES_INLINE double4 on_core(double4 param)
{
    return double4_clamp(param, double4_all(1));
}

/* How far a ray from a point of the core runs inside the capsule. A tilted ray runs further than the radius. */
LANES_INLINE double4 capsule_exit(const capsules4 *capsule, double4 param, vec3x4 direction)
{
    const double4 length = vec3x4_length(capsule->half), radius = capsule->radius;
    const double4 lean = vec3x4_dot(capsule->half, direction) / (length + TINY), slope = double4_abs(lean);
    const double4 to_end = length * (1 - double4_flip(param, lean));
    const double4 level = double4_sqrt(double4_max(1 - slope * slope, double4_all(TINY))), aside = to_end * level;
    const double4 by_cap = to_end * slope + double4_sqrt(double4_max(radius * radius - aside * aside, double4_all(0)));
    return double4_select(aside > radius * slope, radius / level, by_cap);
}

typedef struct boxes4 {
    vec3x4 centre, half;
    mat3x4 axes;
} boxes4;

LANES_INLINE boxes4 boxes_at(const abut_model *model, const uint32_t elements[4])
{
    return (boxes4){vec3x4_at(model->state->x, elements), vec3x4_at(model->half, elements),
                    mat3x4_rotation_at(model->state->q, elements)};
}

/* The vector from the nearest point of a box centred at the origin to a point. */
LANES_INLINE vec3x4 beyond_box(vec3x4 point, vec3x4 half)
{
    return (vec3x4){point.x - double4_clamp(point.x, half.x), point.y - double4_clamp(point.y, half.y),
                    point.z - double4_clamp(point.z, half.z)};
}

/* Slab test: the t at which from + t along enters [-half, half], and the t at which it leaves. */
LANES_INLINE void slab_span(double4 from, double4 along, double4 half, double4 *enters, double4 *leaves)
{
    const double4 per_step = 1 / (double4_abs(along) + TINY), ahead = double4_flip(from, along);
    *enters = (-half - ahead) * per_step;
    *leaves = (half - ahead) * per_step;
}

/* The best separating axis so far: the one with the greatest gap. */
typedef struct axis4 {
    vec3x4 normal;
    double4 gap;
} axis4;

LANES_INLINE void try_axis(axis4 *best, vec3x4 normal, double4 gap)
{
    best->normal = vec3x4_select(gap > best->gap, normal, best->normal);
    best->gap = double4_max(gap, best->gap);
}

/* The best of the three coordinate axes, given the gap along each. */
LANES_INLINE axis4 best_of_three(vec3x4 gaps)
{
    const double4 zero = {0}, one = double4_all(1);
    axis4 best = {{one, zero, zero}, gaps.x};
    try_axis(&best, (vec3x4){zero, one, zero}, gaps.y);
    try_axis(&best, (vec3x4){zero, zero, one}, gaps.z);
    return best;
}

/* Tries the cross products of an edge with the axes of a box at the origin. The other shape is centred at `apart`, with
 * extent others[k] along axis k x edge. Subtracting `error` rules out products too short to have a direction. */
LANES_INLINE void try_edge(axis4 *best, vec3x4 edge, vec3x4 half, vec3x4 apart, vec3x4 others, double4 error)
{
    const vec3x4 size = vec3x4_abs(edge), offset = vec3x4_abs(vec3x4_cross(edge, apart));
    const double4 zero = {0}, xx = edge.x * edge.x, yy = edge.y * edge.y, zz = edge.z * edge.z + TINY;
    const double4 x = 1 / double4_sqrt(yy + zz), y = 1 / double4_sqrt(xx + zz), z = 1 / double4_sqrt(xx + yy + TINY);
    try_axis(best, (vec3x4){zero, -x * edge.z, x * edge.y},
             x * (offset.x - half.y * size.z - half.z * size.y - others.x - error));
    try_axis(best, (vec3x4){y * edge.z, zero, -y * edge.x},
             y * (offset.y - half.z * size.x - half.x * size.z - others.y - error));
    try_axis(best, (vec3x4){-z * edge.y, z * edge.x, zero},
             z * (offset.z - half.x * size.y - half.y * size.x - others.z - error));
}

/* The normal or its opposite, whichever points towards `apart`. */
LANES_INLINE vec3x4 towards(vec3x4 normal, vec3x4 apart)
{
    return vec3x4_flip(normal, vec3x4_dot(normal, apart));
}

/* A hit for each lane, in the world. */
typedef struct hits4 {
    vec3x4 on_a, normal;
    double4 gap;
} hits4;

LANES_INLINE void add_hit(const abut_pair *pair, abut_hits *hits, abut_vec3 on_a, abut_vec3 normal, double gap,
                          uint32_t feature)
{
    ABUT_RESERVE(hits->found, hits->found.count + 1);
    abut_found *to = &hits->found.at[hits->found.count++]; /* filled in place, since a copy would stall */
    to->hit.on_a = on_a;
    to->hit.on_b = abut_madd(on_a, gap, normal);
    to->hit.normal = normal;
    to->hit.feature = feature;
    to->hit.site = 0;
    to->entry = pair->entry;
    to->i = pair->i;
    to->j = pair->j;
}

LANES_INLINE void add_lane(const pairs4 *batch, uint32_t lane, const hits4 *found, uint32_t feature)
{
    add_hit(&batch->at[lane], batch->hits, vec3x4_lane(found->on_a, lane), vec3x4_lane(found->normal, lane),
            found->gap[lane], feature);
}

/* A capsule's contacts: its nearest point, and both ends of the interval along which it lies on the other shape. */
typedef struct line4 {
    hits4 nearest, ends[2];
    double4 param;       /* the core parameter of the nearest point */
    uint32_t has_end[2]; /* a bit for each lane */
} line4;

/* Adds one lane's contacts. The ends have feature ids 1 and 2. The nearest point takes the id of its cap, if it is on
 * one and that id is free, and otherwise 0. */
LANES_INLINE void add_line(const pairs4 *batch, uint32_t lane, const line4 *line, double size)
{
    uint32_t taken = 0;
    bool has_nearest = false;
    for (uint32_t end = 0; end < 2; end++)
        if (line->has_end[end] >> lane & 1U) {
            add_lane(batch, lane, &line->ends[end], 1 + end);
            has_nearest |= line->ends[end].gap[lane] <= line->nearest.gap[lane] + EQUAL * size;
            taken |= 1 + end;
        }
    const uint32_t cap = (line->param[lane] < TOUCHING - 1) + 2U * (line->param[lane] > 1 - TOUCHING);
    if (!has_nearest)
        add_lane(batch, lane, &line->nearest, cap & ~taken);
}

/* Two boxes, in the frame of the first. */
typedef struct box_pair {
    double half[2][3];
    double axes[3][3]; /* of the second box, as is the centre */
    double centre[3];
    double size;
} box_pair;

/* A contact polygon on the first box: up to eight corners, in two sets of four. */
typedef struct polygon {
    double4 at[2][3], gap[2];
    uint32_t present; /* a bit for each */
    uint32_t later;   /* the corners whose feature id is 4 + their lane, rather than their lane */
    double min_gap;
} polygon;

/* faces.c. Clips against each other the two faces that best oppose along a unit normal, projected along it. */
void overlap_faces(const box_pair *boxes, const double normal[3], polygon *found);
