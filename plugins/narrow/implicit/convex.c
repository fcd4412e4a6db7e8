/* A convex solid against the distance of an implicit one. This finds what nodes would miss: its corners, its edges,
 * and the whole of a small one. */
#include "meeting.h"

enum { MAX_STOPS = 64, MAX_CHASES = 6 };

/* The sine by which a sampled normal may miss that of a flat surface. */
#define SAMPLING_ERROR 3e-3

/* At a seam of a mesh, a normal that is all but the triangle's is that. */
static abut_vec3 straighten(const meeting *met, const probe *at)
{
    const abut_convex *b = &met->b.frame;
    const abut_vec3 plane = met->b.plane, lean = abut_across(at->normal, plane);
    if (!b->model->shape->mesh || abut_square(plane) == 0 || abut_square(lean) > SAMPLING_ERROR * SAMPLING_ERROR)
        return at->normal;
    return abut_dot(plane, at->normal) < 0 ? abut_neg(plane) : plane;
}

/* It counts only if no other part of the solid reaches further that way. */
static void offer(meeting *met, const probe *at, bool lying)
{
    const abut_convex *b = &met->b.frame;
    const abut_vec3 normal = straighten(met, at);
    const touch found = {abut_madd(at->point, -at->distance, normal), normal, at->distance - b->radius};
    if (found.gap > met->reach)
        return;
    meeting_see(met, found);
    const abut_vec3 further = abut_sub(at->point, abut_convex_support(b, abut_neg(at->normal)));
    if (abut_dot(further, at->normal) <= LYING * abut_length(further) &&
        !(b->model->shape->mesh &&
          abut_mesh_hides(b->model, b->element, abut_add(met->origin, at->point), abut_neg(at->normal))))
        meeting_add(met, found, lying);
}

/* Stops about once in each spacing, and strides over what is out of reach. */
static void walk_edge(meeting *met, abut_vec3 from, abut_vec3 to)
{
    const double length = abut_distance(from, to), reach = met->reach + met->b.frame.radius;
    const double stride =
        abut_max(met->a.spacing, abut_min(length, 2 * met->a.scale * met->a.nodes->bvh.nodes.at[0].radius) / MAX_STOPS);
    const abut_vec3 along = abut_unit(abut_sub(to, from));
    probe before = {.distance = INFINITY};
    double ahead = 0;
    while (ahead < HUGE_VAL) {
        const double gone = abut_min(ahead, length);
        const abut_vec3 point = abut_madd(from, gone, along);
        const double spare = side_clearance(&met->a, point) - reach;
        ahead = gone < length ? gone + abut_max(stride, spare - stride) : HUGE_VAL;
        if (spare > 2 * stride) {
            before.distance = INFINITY;
            continue;
        }
        const probe here = side_probe(&met->a, point);
        probe lowest;
        if (before.distance < HUGE_VAL && side_lowest_between(&met->a, before, here, &lowest))
            offer(met, &lowest, false);
        const bool is_end = gone == 0 || gone == length;
        if (is_end || !met->a.nodes->smooth)
            offer(met, &here, !is_end);
        before = here;
    }
}

/* Takes the furthest point against the normal there, for as long as that is nearer. */
static probe chase(const meeting *met, abut_vec3 normal)
{
    probe best = {.distance = INFINITY};
    for (uint32_t k = 0; k < MAX_CHASES; k++) {
        const abut_vec3 point = abut_convex_support(&met->b.frame, abut_neg(normal));
        if (k > 0 && abut_square(abut_sub(point, best.point)) == 0)
            break;
        const probe next = side_probe(&met->a, point);
        if (!(next.distance < best.distance))
            break;
        best = next;
        normal = next.normal;
    }
    return best;
}

void probe_convex(meeting *met)
{
    const abut_convex *b = &met->b.frame;
    const abut_shape *shape = b->model->shape;
    const bool buried = side_clearance(&met->a, b->inside) <= 0;
    if (met->far && !buried)
        return;
    if (met->lead_count == 0 || (buried && met->lead_count < MAX_HITS))
        met->leads[met->lead_count++] = side_probe(&met->a, b->inside).normal;
    const abut_vec3 *leads = met->leads;
    abut_vec3 walked[MAX_HITS];
    size_t walks = 0;
    for (size_t k = 0; k < met->lead_count; k++) {
        const probe furthest = chase(met, leads[k]);
        offer(met, &furthest, false);
        abut_vec3 corners[ABUT_FACE_CORNERS], sum = abut_zero();
        const uint32_t count =
            shape->face ? shape->face(b->model, b->element, abut_apply_transposed(b->axes, abut_neg(leads[k])), corners)
                        : 0;
        for (uint32_t c = 0; c < count; c++) {
            corners[c] = abut_add(b->offset, abut_apply(b->axes, corners[c]));
            sum = abut_add(sum, corners[c]);
        }
        bool known = false;
        for (size_t w = 0; w < walks; w++)
            known |= abut_distance(walked[w], sum) < 0.1 * met->grain;
        walked[walks++] = sum;
        for (uint32_t c = 0; c < (count > 2 ? count : count / 2) && !known; c++)
            if (!b->model->owns || !b->model->topology || b->model->owns[b->element] & ABUT_OWNS_SIDE(c))
                walk_edge(met, corners[c], corners[(c + 1) % count]);
    }
}
