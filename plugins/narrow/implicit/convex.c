/* Tests a convex solid against the signed distance of an implicit one. This finds what nodes would miss: its corners,
 * its edges, and the whole of a small solid. */
#include "pair_query.h"

enum { MAX_SAMPLES = 64, MAX_DESCENTS = 6 };

/* The sine by which a sampled normal may miss that of a flat surface. */
#define SAMPLING_ERROR 3e-3

/* Snaps a normal to the triangle's if they nearly agree, which matters at the seams of a mesh. */
static abut_vec3 snap_normal(const pair_query *query, const probe *at)
{
    const abut_convex *b = &query->b.frame;
    const abut_vec3 plane = query->b.plane, lean = abut_across(at->normal, plane);
    if (!b->model->shape->mesh || abut_square(plane) == 0 || abut_square(lean) > SAMPLING_ERROR * SAMPLING_ERROR)
        return at->normal;
    return abut_dot(plane, at->normal) < 0 ? abut_neg(plane) : plane;
}

/* Adds a probe as a candidate, unless another part of the convex solid reaches further against its normal. */
static void add_probe(pair_query *query, const probe *at, bool flush)
{
    const abut_convex *b = &query->b.frame;
    const abut_vec3 normal = snap_normal(query, at);
    const candidate found = {abut_madd(at->point, -at->distance, normal), normal, at->distance - b->radius};
    if (found.gap > query->reach)
        return;
    track_deepest(query, found);
    const abut_vec3 further = abut_sub(at->point, abut_convex_support(b, abut_neg(at->normal)));
    if (abut_dot(further, at->normal) <= FLUSH_SINE * abut_length(further) &&
        !(b->model->shape->mesh &&
          abut_mesh_hides(b->model, b->element, abut_add(query->origin, at->point), abut_neg(at->normal))))
        add_candidate(query, found, flush);
}

/* Samples an edge about once per node spacing, and skips the parts that are out of reach. */
static void walk_edge(pair_query *query, abut_vec3 from, abut_vec3 to)
{
    const double length = abut_distance(from, to), reach = query->reach + query->b.frame.radius;
    const double stride = abut_max(
        query->a.spacing, abut_min(length, 2 * query->a.scale * query->a.nodes->bvh.nodes.at[0].radius) / MAX_SAMPLES);
    const abut_vec3 along = abut_unit(abut_sub(to, from));
    probe before = {.distance = INFINITY};
    double ahead = 0;
    while (ahead < HUGE_VAL) {
        const double gone = abut_min(ahead, length);
        const abut_vec3 point = abut_madd(from, gone, along);
        const double spare = collider_clearance(&query->a, point) - reach;
        ahead = gone < length ? gone + abut_max(stride, spare - stride) : HUGE_VAL;
        if (spare > 2 * stride) {
            before.distance = INFINITY;
            continue;
        }
        const probe here = probe_at(&query->a, point);
        probe lowest;
        if (before.distance < HUGE_VAL && lowest_between(&query->a, before, here, &lowest))
            add_probe(query, &lowest, false);
        const bool is_end = gone == 0 || gone == length;
        if (is_end || !query->a.nodes->smooth)
            add_probe(query, &here, !is_end);
        before = here;
    }
}

/* Moves repeatedly to b's support point against a's normal, for as long as the distance falls. */
static probe descend_support(const pair_query *query, abut_vec3 normal)
{
    probe best = {.distance = INFINITY};
    for (uint32_t k = 0; k < MAX_DESCENTS; k++) {
        const abut_vec3 point = abut_convex_support(&query->b.frame, abut_neg(normal));
        if (k > 0 && abut_square(abut_sub(point, best.point)) == 0)
            break;
        const probe next = probe_at(&query->a, point);
        if (!(next.distance < best.distance))
            break;
        best = next;
        normal = next.normal;
    }
    return best;
}

void probe_convex(pair_query *query)
{
    const abut_convex *b = &query->b.frame;
    const abut_shape *shape = b->model->shape;
    const bool buried = collider_clearance(&query->a, b->inside) <= 0;
    if (query->far && !buried)
        return;
    if (query->seed_count == 0 || (buried && query->seed_count < MAX_HITS))
        query->seeds[query->seed_count++] = probe_at(&query->a, b->inside).normal;
    const abut_vec3 *seeds = query->seeds;
    abut_vec3 walked[MAX_HITS];
    size_t walks = 0;
    for (size_t k = 0; k < query->seed_count; k++) {
        const probe furthest = descend_support(query, seeds[k]);
        add_probe(query, &furthest, false);
        abut_vec3 corners[ABUT_FACE_CORNERS], sum = abut_zero();
        const uint32_t count =
            shape->face ? shape->face(b->model, b->element, abut_apply_transposed(b->axes, abut_neg(seeds[k])), corners)
                        : 0;
        for (uint32_t c = 0; c < count; c++) {
            corners[c] = abut_add(b->offset, abut_apply(b->axes, corners[c]));
            sum = abut_add(sum, corners[c]);
        }
        bool known = false;
        for (size_t w = 0; w < walks; w++)
            known |= abut_distance(walked[w], sum) < 0.1 * query->merge;
        walked[walks++] = sum;
        for (uint32_t c = 0; c < (count > 2 ? count : count / 2) && !known; c++)
            if (!b->model->owns || !b->model->topology || b->model->owns[b->element] & ABUT_OWNS_SIDE(c))
                walk_edge(query, corners[c], corners[(c + 1) % count]);
    }
}
