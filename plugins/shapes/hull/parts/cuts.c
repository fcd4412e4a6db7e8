/* Where to cut. Two points of a surface that each lie in front of the other cannot be on one convex part. The best
 * plane parts most such pairs, each weighed by how far they are in front. */
#include "piece.h"

enum { SAMPLES = 160, TRIALS = 240, STRIDE = 7919, FLUSH = 10 };

typedef struct sample {
    abut_vec3 point, normal;
} sample;

typedef struct rivals {
    uint32_t first, second;
    double weight;
} rivals;

typedef struct survey {
    sample samples[SAMPLES];
    uint32_t sample_count;
    rivals *pairs;
    size_t pair_count;
    double whole; /* weight */
} survey;

static sample sample_of(const splitting *work, uint32_t node)
{
    const abut_vec3 normal = work->nodes.normals.at[node];
    return (sample){abut_madd(work->nodes.points.at[node], -1000 * work->rounding, normal), normal};
}

/* Scattered over the nodes that lie at least this deep in the hull; for infinity, over those that are at fault. */
static void draw_samples(const splitting *work, const piece *own, double depth, survey *seen)
{
    const size_t count = own->nodes.count, stride = count % STRIDE ? STRIDE : 1;
    seen->sample_count = 0;
    for (size_t k = 0; k < count && seen->sample_count < SAMPLES; k++) {
        const uint32_t node = own->nodes.at[k * stride % count];
        if (depth == HUGE_VAL ? !work->shown[node] : piece_depth(own, work->nodes.points.at[node], depth) >= depth)
            seen->samples[seen->sample_count++] = sample_of(work, node);
    }
}

/* A hollow may be too small to hold any node. Then the middles of the polygons that lie within the hull serve. */
static void draw_polygons(const splitting *work, const piece *own, survey *seen)
{
    const size_t count = own->ends.count, stride = count % STRIDE ? STRIDE : 1;
    seen->sample_count = 0;
    for (size_t k = 0; k < count && seen->sample_count < SAMPLES; k++) {
        const size_t polygon = k * stride % count, begin = polygon > 0 ? own->ends.at[polygon - 1] : 0,
                     sides = own->ends.at[polygon] - begin;
        const abut_vec3 *corners = own->corners.at + begin, normal = abut_unit(polygon_area(corners, sides));
        abut_vec3 middle = abut_zero();
        for (size_t c = 0; c < sides; c++)
            middle = abut_madd(middle, 1 / (double)sides, corners[c]);
        if (piece_depth(own, middle, 1000 * work->rounding) >= 1000 * work->rounding && abut_square(normal) > 0)
            seen->samples[seen->sample_count++] = (sample){abut_madd(middle, -1000 * work->rounding, normal), normal};
    }
}

static void find_rivals(const splitting *work, survey *seen)
{
    seen->pair_count = 0;
    seen->whole = 0;
    for (uint32_t i = 0; i < seen->sample_count; i++)
        for (uint32_t j = 0; j < i; j++) {
            const abut_vec3 way = abut_sub(seen->samples[j].point, seen->samples[i].point);
            const double weight =
                abut_min(abut_dot(way, seen->samples[i].normal), -abut_dot(way, seen->samples[j].normal));
            if (weight > 4000 * work->rounding) {
                seen->pairs[seen->pair_count++] = (rivals){i, j, weight};
                seen->whole += weight;
            }
        }
}

/* The share of the pairs that it parts. Sets that of the samples which lie in it. */
static double score(const splitting *work, const survey *seen, plane cut, double *flush)
{
    bool above[SAMPLES];
    double parted = 0;
    for (uint32_t k = 0; k < seen->sample_count; k++) {
        const double height = height_over(cut, seen->samples[k].point);
        above[k] = height > 0;
        *flush += fabs(height) < 2000 * work->rounding ? 1.0 / seen->sample_count : 0;
    }
    for (const rivals *pair = seen->pairs; pair < seen->pairs + seen->pair_count; pair++)
        parted += above[pair->first] != above[pair->second] ? pair->weight : 0;
    return parted / seen->whole;
}

static plane plane_through(abut_vec3 point, abut_vec3 normal)
{
    return (plane){normal, abut_dot(normal, point)};
}

/* A pair offers the plane of either face, which is right for a crease; the plane halfway between them; and one of an
 * axis. */
static plane trial(const splitting *work, const survey *seen, uint32_t k)
{
    const rivals *pair = &seen->pairs[(size_t)k * STRIDE % seen->pair_count];
    const sample *a = &seen->samples[pair->first], *b = &seen->samples[pair->second];
    const abut_vec3 way = abut_sub(b->point, a->point), middle = abut_lerp(a->point, b->point, 0.5);
    if (k % 4 == 0)
        return plane_through(abut_madd(a->point, 1000 * work->rounding, a->normal), a->normal);
    return plane_through(middle,
                         k % 4 == 1 ? abut_vec_from(abut_max_axis(abut_vec_abs(way)), 1, 0, 0) : abut_unit(way));
}

/* The last resorts halve the piece's box. One that is convex already gets none. */
size_t cuts_propose(const splitting *work, const piece *own, plane cuts[MAX_CUTS])
{
    const size_t mark = abut_scratch_mark();
    survey seen = {.pairs = ABUT_SCRATCH(rivals, SAMPLES * SAMPLES / 2)};
    const double depths[] = {INFINITY, 0.25 * work->tolerance, 0.002 * work->tolerance};
    for (size_t k = !own->checked; k < ABUT_COUNT(depths) && seen.pair_count < 8; k++) {
        draw_samples(work, own, depths[k], &seen);
        find_rivals(work, &seen);
    }
    if (seen.pair_count < 8) {
        draw_polygons(work, own, &seen);
        find_rivals(work, &seen);
    }
    /* A plane that holds a flat face also ends that face's part in any further cut. So two rankings take turns. */
    abut_keyed order[2][TRIALS];
    size_t count = 0;
    for (uint32_t k = 0; k < TRIALS && seen.pair_count > 0; k++) {
        double flush = 0;
        const double merit = score(work, &seen, trial(work, &seen, k), &flush) * (k % 4 == 1 ? 1.05 : 1);
        order[0][k] = (abut_keyed){abut_float_key((float)(-merit * (1 + FLUSH * flush))), k};
        order[1][k] = (abut_keyed){abut_float_key((float)-merit), k};
    }
    for (size_t k = 0; k < 2 && seen.pair_count > 0; k++)
        abut_sort(order[k], TRIALS);
    for (; count < MAX_CUTS - 3 && seen.pair_count > 0; count++)
        cuts[count] = trial(work, &seen, order[count % 2][count / 2 * (count / 2)].first);
    const uint32_t longest = abut_max_axis(abut_sub(own->high, own->low));
    for (uint32_t k = 0; k < 3 && (!own->checked || seen.pair_count > 0); k++)
        cuts[count++] = plane_through(abut_lerp(own->low, own->high, 0.5), abut_vec_from((longest + k) % 3, 1, 0, 0));
    abut_scratch_release(mark);
    return count;
}
