/* The nodes of one side against the distance of the other. */
#include "meeting.h"

enum { MAX_RANKED = 256, MAX_SLIDES = 24, MAX_CLIMBS = 16 };

/* In spacings: how much nearer a surface may come between its nodes, how far a node outdoes others, and how far a foot
 * may lie beyond its triangle. */
#define SMOOTH_SLACK 0.3
#define SHARP_SLACK 0.75
#define NEIGHBOURHOOD 1.8
#define OVER_THE_BORDER 0.01
/* In spacings: an estimate serves this far out. */
#define ESTIMATED 2.5
/* The cosine at which two surfaces face each other once a point has slid. */
#define FACING 0.95

typedef struct sample {
    abut_surface_point at;
    double cone; /* the least cosine between its normal and the faces there */
    uint32_t node;
} sample;

typedef struct search {
    meeting *met;
    const side *own;
    side other;
    bool of_b, on_triangle, sharp_only;
    bool rough; /* nodes are ranked by the other's estimate */
    bool any_near;
    double limit;
    double sunk; /* m: the most by which the solid may have sunk through the plane of a triangle */
    sample *samples;
    size_t count;
} search;

static abut_vec3 place(const side *own, abut_vec3 point)
{
    return abut_madd(own->frame.offset, own->scale, abut_apply(own->frame.axes, point));
}

static touch touch_of(const search *work, const abut_surface_point *at)
{
    return work->of_b ? (touch){abut_madd(at->point, -at->value, at->rise), at->rise, at->value}
                      : (touch){at->point, abut_neg(at->rise), at->value};
}

/* A triangle has no inside. It counts as a half-space that faces the node. */
static void face_triangle(search *work, abut_vec3 normal)
{
    if (work->on_triangle && abut_dot(work->other.plane, normal) > 0)
        work->other.plane = abut_neg(work->other.plane);
}

/* From the triangle to the point's foot on its plane. */
static double distance_aside(const search *work, abut_vec3 point)
{
    abut_vec3 normal;
    const abut_vec3 foot =
        abut_madd(point, -abut_dot(abut_sub(point, work->other.frame.inside), work->other.plane), work->other.plane);
    return abut_convex_distance(&work->other.frame, foot, &normal);
}

/* Climbs within the solid from a point behind a triangle, until it is as far in front. Returns false if the solid ends
 * before that: then the point is on its far side, and has not come through. */
static bool climb_out(const search *work, const abut_surface_point *at, abut_vec3 *reached)
{
    const double depth = -at->value;
    double gained = 0;
    *reached = at->point;
    for (uint32_t k = 0; k < MAX_CLIMBS && gained < 2 * depth; k++) {
        const probe next = side_probe(work->own, abut_madd(*reached, 0.51 * depth, at->rise));
        *reached = abut_madd(next.point, -abut_max(next.distance, 0), next.normal);
        const double height = abut_dot(abut_sub(*reached, at->point), at->rise);
        if (height < gained + 0.01 * depth)
            return false;
        gained = height;
    }
    return gained > depth;
}

/* Under a valley a point is over no triangle. It belongs to those that have no nearer neighbour. */
static bool is_under_valley(const search *work, const abut_surface_point *at, double aside)
{
    const abut_convex *triangle = &work->other.frame;
    abut_vec3 away;
    const double distance = abut_convex_distance(triangle, at->point, &away);
    return aside < -2 * at->value &&
           !abut_mesh_hides(triangle->model, triangle->element,
                            abut_add(work->met->origin, abut_madd(at->point, -distance, away)), away);
}

/* So its foot must be on the triangle. And a point that is behind it must have come through the surface. */
static bool is_real(const search *work, const abut_surface_point *at)
{
    if (!work->on_triangle)
        return true;
    const double near = OVER_THE_BORDER * work->own->spacing, aside = distance_aside(work, at->point);
    if (at->value > -near)
        return aside <= near;
    const abut_vec3 origin = work->met->origin;
    abut_vec3 in_front;
    if (!(aside <= near || is_under_valley(work, at, aside)) || !climb_out(work, at, &in_front))
        return false;
    abut_vec3 normal;
    if (aside <= near &&
        (-at->value < work->own->spacing ||
         side_distance(work->own, abut_madd(at->point, -at->value, at->rise), &normal) < at->value / 2))
        return true; /* the triangle itself is about that deep, so no rim can offer a much shorter way out */
    return abut_mesh_buries(work->other.frame.model, work->other.frame.element, abut_add(origin, at->point),
                            abut_add(origin, in_front));
}

/* Whether anything within a radius of a point may be near the other side, or may have sunk behind its triangle. */
static bool may_be_near(const search *work, abut_vec3 point, double radius)
{
    if (side_clearance(&work->other, point) <= work->limit + radius)
        return true;
    return work->sunk > 0 &&
           fabs(abut_dot(abut_sub(point, work->other.frame.inside), work->other.plane)) <=
               work->sunk + work->limit + radius &&
           distance_aside(work, point) <= work->own->spacing + radius;
}

/* How far the nodes reach beyond the plane of a triangle, along a direction. */
static double reach_beyond(const search *work, abut_vec3 direction)
{
    const abut_convex *frame = &work->own->frame;
    const abut_vec3 node = side_furthest_node(work->own, abut_apply_transposed(frame->axes, direction));
    return abut_dot(abut_sub(abut_add(frame->offset, abut_apply(frame->axes, node)), work->other.frame.inside),
                    direction);
}

/* The lesser of the two parts into which the triangle's plane cuts the solid. Zero if that is slight. */
static double measure_sinking(const search *work)
{
    const abut_vec3 normal = work->other.plane;
    const abut_vec3 towards =
        abut_dot(abut_sub(work->own->frame.offset, work->other.frame.inside), normal) < 0 ? abut_neg(normal) : normal;
    const double behind = reach_beyond(work, abut_neg(towards));
    return behind > 0.1 * work->own->spacing ? abut_clamp(reach_beyond(work, towards), 0, behind) : 0;
}

static bool is_in_cone(const sample *own)
{
    return -abut_dot(own->at.normal, own->at.rise) >=
           own->cone * sqrt(1 - LYING * LYING) - LYING * sqrt(abut_max(0, 1 - own->cone * own->cone));
}

static void test_node(search *work, uint32_t node)
{
    const abut_surface *nodes = &work->own->nodes->bvh.of;
    const double cone = abut_length(nodes->normals.at[node]);
    if (work->sharp_only && cone > FACING)
        return;
    sample made = {{place(work->own, nodes->points.at[node])}, cone, node};
    const bool screened = !work->rough && (work->on_triangle || work->other.frame.model->shape->clearance);
    if (screened && !may_be_near(work, made.at.point, 0))
        return;
    made.at.normal = abut_scale(1 / cone, abut_apply(work->own->frame.axes, nodes->normals.at[node]));
    face_triangle(work, made.at.normal);
    made.at.value = (work->rough ? side_estimate : side_distance)(&work->other, made.at.point, &made.at.rise);
    if (made.at.value > (work->rough ? 1.2 : 1) * work->limit ||
        (work->on_triangle && made.at.value < -work->sunk - work->own->spacing))
        return;
    if (work->on_triangle &&
        distance_aside(work, made.at.point) > NEIGHBOURHOOD * work->own->spacing - abut_min(made.at.value, 0))
        return; /* its place is another triangle's */
    if (!work->on_triangle && !work->rough)
        meeting_see(work->met, touch_of(work, &made.at));
    if (-abut_dot(made.at.normal, made.at.rise) > (work->on_triangle ? 0.5 * cone : cone - 1.2) ||
        (work->rough && made.at.value < 0))
        work->samples[work->count++] = made;
}

static void gather(search *work)
{
    const abut_bvh *nest = &work->own->nodes->bvh;
    for (uint32_t at = 0; at < nest->nodes.count;) {
        const abut_bvh_node *cell = &nest->nodes.at[at];
        const bool near = may_be_near(work, place(work->own, cell->centre), work->own->scale * cell->radius);
        for (uint32_t k = 0; near && k < cell->count; k++)
            test_node(work, nest->order[cell->first + k]);
        work->any_near |= near && cell->count > 0;
        at = near ? at + 1 : cell->after;
    }
}

static abut_vec3 edge_at(const search *work, const sample *own)
{
    const abut_nodes *nodes = work->own->nodes;
    return nodes->smooth ? abut_zero() : abut_apply(work->own->frame.axes, nodes->edges[own->node]);
}

/* An edge that crosses one of the other solid leaves it across both. But if it ends there, it leaves sooner by a face.
 */
static bool goes_across(const search *work, const probe *crossing, abut_vec3 along)
{
    const double detour = side_probe(&work->other, crossing->point).distance - crossing->distance;
    if (detour <= OVER_THE_BORDER * work->own->spacing)
        return true;
    return side_probe(work->own, abut_madd(crossing->point, detour, along)).distance < detour / 2 &&
           side_probe(work->own, abut_madd(crossing->point, -detour, along)).distance < detour / 2;
}

/* No point slides along a sharp edge, so that is searched as a line. It may end or bend before the line does. */
static sample along_edge(const search *work, const sample *from)
{
    const abut_vec3 reach = abut_scale(work->own->spacing, edge_at(work, from));
    const bool onwards = abut_dot(reach, from->at.rise) < 0;
    probe lowest;
    if (abut_square(reach) == 0 || work->on_triangle ||
        !side_lowest_between(&work->other, (probe){from->at.point, from->at.rise, from->at.value},
                             side_probe(&work->other, abut_madd(from->at.point, onwards ? 1 : -1, reach)), &lowest))
        return *from;
    const probe own = side_probe(work->own, lowest.point);
    if (own.distance > 1e-3 * work->own->spacing || !goes_across(work, &lowest, abut_unit(reach)))
        lowest = side_probe(&work->other, abut_madd(lowest.point, -own.distance, own.normal));
    return lowest.distance < from->at.value
               ? (sample){{lowest.point, from->at.normal, lowest.distance, lowest.normal}, from->cone}
               : *from;
}

static void refine(search *work, sample start)
{
    meeting *met = work->met;
    const sample *from = &start;
    if (work->rough)
        start.at.value = side_distance(&work->other, start.at.point, &start.at.rise);
    if (start.at.value > work->limit)
        return;
    abut_surface_point at = from->at;
    face_triangle(work, at.normal);
    const sample sharp = along_edge(work, from);
    const bool holds = !work->own->nodes->smooth && is_in_cone(&sharp) && is_real(work, &sharp.at);

    if (!holds || from->cone > FACING)
        abut_level_set_descend(
            (abut_level_set){work->own->frame.model->shape->estimate ? side_estimate : side_distance, work->own},
            (abut_level_set){side_distance, &work->other}, work->own->spacing, &at);
    if (!work->of_b && met->lead_count < MAX_HITS)
        met->leads[met->lead_count++] = holds ? abut_neg(sharp.at.rise) : at.normal;
    if (!work->on_triangle)
        meeting_see(met, touch_of(work, at.value < sharp.at.value ? &at : &sharp.at));
    const bool slid = abut_square(abut_sub(at.point, from->at.point)) > 0 || work->own->nodes->smooth;
    if (slid && -abut_dot(at.normal, at.rise) > (work->own->nodes->smooth ? FACING : sqrt(1 - 4 * LYING * LYING)) &&
        is_real(work, &at))
        meeting_add(met, touch_of(work, &at), false);
    else if (holds && (from->cone <= FACING || !met->round))
        meeting_add(met, touch_of(work, &sharp.at), false);
}

/* Those with no nearer neighbour. */
static void refine_nearest(search *work)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, work->count);
    for (uint32_t k = 0; k < work->count; k++)
        order[k] = (abut_keyed){abut_float_key((float)work->samples[k].at.value), k};
    abut_sort(order, work->count);
    const double near = NEIGHBOURHOOD * work->own->spacing;
    for (size_t k = 0, slides = 0; k < work->count && k < MAX_RANKED && slides < MAX_SLIDES; k++) {
        const sample *own = &work->samples[order[k].first];
        bool outdone = false;
        for (size_t n = 0; n < k && !outdone; n++) {
            const abut_surface_point *rival = &work->samples[order[n].first].at;
            outdone = abut_square(abut_sub(rival->point, own->at.point)) < near * near &&
                      abut_dot(rival->normal, own->at.normal) > (abut_square(edge_at(work, own)) > 0 ? 0.9 : 0.3);
        }
        slides += !outdone;
        if (!outdone)
            refine(work, *own);
    }
}

void search_nodes(meeting *met, bool of_b, bool sharp_only)
{
    const side *own = of_b ? &met->b : &met->a, *other = of_b ? &met->a : &met->b;
    const abut_model *model = other->frame.model;
    search work = {met, own, *other, of_b, model->shape->mesh && model->arity == 3, sharp_only};
    work.limit = met->reach + (own->nodes->smooth ? SMOOTH_SLACK : SHARP_SLACK) * own->spacing;
    work.rough =
        model->shape->estimate && other->nodes && other->nodes->smooth && work.limit < ESTIMATED * other->spacing;
    work.samples = ABUT_SCRATCH(sample, own->nodes->bvh.of.points.count);
    work.sunk = work.on_triangle ? measure_sinking(&work) : 0;
    gather(&work);
    met->far = !work.any_near;
    refine_nearest(&work);
    const bool has_flats =
        other->nodes ? !other->nodes->smooth : model->outwards || (model->shape->face && (other->frame.radius == 0));
    for (const sample *at = work.samples; at < work.samples + work.count && has_flats && !own->nodes->smooth; at++)
        if (at->at.value <= met->reach && is_in_cone(at) && is_real(&work, &at->at))
            meeting_add(met, touch_of(&work, &at->at), true);
}
