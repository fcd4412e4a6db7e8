/* Chooses cutting planes. Two points of a surface that each lie in front of the other cannot be on one convex part. The
 * best plane separates most such conflicts, each weighted by how far its points are in front. */
#include "piece.h"

enum { SAMPLES = 160, TRIALS = 240, STRIDE = 7919, FLUSH = 10 };

typedef struct sample {
    abut_vec3 point, normal;
} sample;

typedef struct conflict {
    uint32_t first, second;
    double weight;
} conflict;

typedef struct survey {
    sample samples[SAMPLES];
    uint32_t sample_count;
    conflict *pairs;
    size_t pair_count;
    double total; /* the sum of their weights */
} survey;

static sample sample_of(const decomposition *acd, uint32_t node)
{
    const abut_vec3 normal = acd->nodes.normals.at[node];
    return (sample){abut_madd(acd->nodes.points.at[node], -1000 * acd->rounding, normal), normal};
}

/* Samples the nodes that lie at least this deep in the hull; for infinity, those that are not exposed. */
static void draw_samples(const decomposition *acd, const piece *chunk, double depth, survey *seen)
{
    const size_t count = chunk->nodes.count, stride = count % STRIDE ? STRIDE : 1;
    seen->sample_count = 0;
    for (size_t k = 0; k < count && seen->sample_count < SAMPLES; k++) {
        const uint32_t node = chunk->nodes.at[k * stride % count];
        if (depth == HUGE_VAL ? !acd->exposed[node] : piece_depth(chunk, acd->nodes.points.at[node], depth) >= depth)
            seen->samples[seen->sample_count++] = sample_of(acd, node);
    }
}

/* Samples the centroids of the polygons that lie inside the hull, for a concavity too small to hold any node. */
static void draw_polygons(const decomposition *acd, const piece *chunk, survey *seen)
{
    const size_t count = chunk->ends.count, stride = count % STRIDE ? STRIDE : 1;
    seen->sample_count = 0;
    for (size_t k = 0; k < count && seen->sample_count < SAMPLES; k++) {
        const size_t polygon = k * stride % count, begin = polygon > 0 ? chunk->ends.at[polygon - 1] : 0,
                     sides = chunk->ends.at[polygon] - begin;
        const abut_vec3 *corners = chunk->corners.at + begin, normal = abut_unit(polygon_area(corners, sides));
        abut_vec3 middle = abut_zero();
        for (size_t c = 0; c < sides; c++)
            middle = abut_madd(middle, 1 / (double)sides, corners[c]);
        if (piece_depth(chunk, middle, 1000 * acd->rounding) >= 1000 * acd->rounding && abut_square(normal) > 0)
            seen->samples[seen->sample_count++] = (sample){abut_madd(middle, -1000 * acd->rounding, normal), normal};
    }
}

static void find_conflicts(const decomposition *acd, survey *seen)
{
    seen->pair_count = 0;
    seen->total = 0;
    for (uint32_t i = 0; i < seen->sample_count; i++)
        for (uint32_t j = 0; j < i; j++) {
            const abut_vec3 span = abut_sub(seen->samples[j].point, seen->samples[i].point);
            const double weight =
                abut_min(abut_dot(span, seen->samples[i].normal), -abut_dot(span, seen->samples[j].normal));
            if (weight > 4000 * acd->rounding) {
                seen->pairs[seen->pair_count++] = (conflict){i, j, weight};
                seen->total += weight;
            }
        }
}

/* The fraction of the conflicts' weight that a plane separates. Adds to *flush the fraction of samples in it. */
static double score(const decomposition *acd, const survey *seen, plane cut, double *flush)
{
    bool above[SAMPLES];
    double separated = 0;
    for (uint32_t k = 0; k < seen->sample_count; k++) {
        const double height = height_over(cut, seen->samples[k].point);
        above[k] = height > 0;
        *flush += fabs(height) < 2000 * acd->rounding ? 1.0 / seen->sample_count : 0;
    }
    for (const conflict *pair = seen->pairs; pair < seen->pairs + seen->pair_count; pair++)
        separated += above[pair->first] != above[pair->second] ? pair->weight : 0;
    return separated / seen->total;
}

static plane plane_through(abut_vec3 point, abut_vec3 normal)
{
    return (plane){normal, abut_dot(normal, point)};
}

/* Trial plane k, from one conflict: the plane of a face, which is right for a crease; the plane halfway between the
 * points; or an axis-aligned plane there. */
static plane trial(const decomposition *acd, const survey *seen, uint32_t k)
{
    const conflict *pair = &seen->pairs[(size_t)k * STRIDE % seen->pair_count];
    const sample *a = &seen->samples[pair->first], *b = &seen->samples[pair->second];
    const abut_vec3 span = abut_sub(b->point, a->point), middle = abut_lerp(a->point, b->point, 0.5);
    if (k % 4 == 0)
        return plane_through(abut_madd(a->point, 1000 * acd->rounding, a->normal), a->normal);
    return plane_through(middle,
                         k % 4 == 1 ? abut_vec_from(abut_max_axis(abut_vec_abs(span)), 1, 0, 0) : abut_unit(span));
}

/* The last three cuts are fallbacks that halve the piece's box. A piece that is convex already gets none. */
size_t cuts_propose(const decomposition *acd, const piece *chunk, plane cuts[MAX_CUTS])
{
    const size_t mark = abut_scratch_mark();
    survey seen = {.pairs = ABUT_SCRATCH(conflict, SAMPLES * SAMPLES / 2)};
    const double depths[] = {INFINITY, 0.25 * acd->tolerance, 0.002 * acd->tolerance};
    for (size_t k = !chunk->checked; k < ABUT_COUNT(depths) && seen.pair_count < 8; k++) {
        draw_samples(acd, chunk, depths[k], &seen);
        find_conflicts(acd, &seen);
    }
    if (seen.pair_count < 8) {
        draw_polygons(acd, chunk, &seen);
        find_conflicts(acd, &seen);
    }
    /* A plane that contains a flat face also takes that face out of all further cuts. So two rankings alternate, one of
     * which favours such planes. */
    abut_keyed order[2][TRIALS];
    size_t count = 0;
    for (uint32_t k = 0; k < TRIALS && seen.pair_count > 0; k++) {
        double flush = 0;
        const double merit = score(acd, &seen, trial(acd, &seen, k), &flush) * (k % 4 == 1 ? 1.05 : 1);
        order[0][k] = (abut_keyed){abut_float_key((float)(-merit * (1 + FLUSH * flush))), k};
        order[1][k] = (abut_keyed){abut_float_key((float)-merit), k};
    }
    for (size_t k = 0; k < 2 && seen.pair_count > 0; k++)
        abut_sort(order[k], TRIALS);
    for (; count < MAX_CUTS - 3 && seen.pair_count > 0; count++)
        cuts[count] = trial(acd, &seen, order[count % 2][count / 2 * (count / 2)].first);
    const uint32_t longest = abut_max_axis(abut_sub(chunk->high, chunk->low));
    for (uint32_t k = 0; k < 3 && (!chunk->checked || seen.pair_count > 0); k++)
        cuts[count++] =
            plane_through(abut_lerp(chunk->low, chunk->high, 0.5), abut_vec_from((longest + k) % 3, 1, 0, 0));
    abut_scratch_release(mark);
    return count;
}
