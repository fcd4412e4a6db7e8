/* The nodes of one side against the distance of the other. */
#include "meeting.h"

enum { MOST_RANKED = 256, MOST_SLIDES = 24, MOST_SOUNDINGS = 4, MOST_FATHOMS = 30 };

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
    abut_footing at;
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
    double sunk; /* m: how deep a wall reaches behind a triangle */
    uint32_t soundings;
    sample *samples;
    size_t count;
} search;

static abut_vec3 place(const side *own, abut_vec3 point)
{
    return abut_madd(own->frame.offset, own->scale, abut_apply(own->frame.axes, point));
}

static touch touch_of(const search *work, const abut_footing *at)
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

static bool is_over_triangle(const search *work, const abut_footing *at, double within)
{
    abut_vec3 normal;
    return abut_convex_distance(&work->other.frame,
                                abut_madd(at->point, -at->value - work->other.frame.radius, at->rise),
                                &normal) <= within;
}

/* So its foot must be on the triangle. And a point that is behind it must have come through, not be on the far side of
 * the solid: then more of the solid lies in front. */
static bool is_real(const search *work, const abut_footing *at)
{
    const double near = OVER_THE_BORDER * work->own->spacing;
    abut_vec3 normal;
    return !work->on_triangle ||
           (is_over_triangle(work, at, near) &&
            (at->value > -near || side_distance(work->own, abut_madd(at->point, -2 * at->value, at->rise), &normal) <
                                      near - 0.3 * at->value));
}

/* A wall that passes through a triangle may have a face deep behind it. This follows the wall, a little inside, both
 * ways until one of them ends. */
static void sound_wall(search *work, const abut_footing *at)
{
    const double spacing = work->own->spacing;
    if (work->soundings == MOST_SOUNDINGS || fabs(at->value) > spacing || !is_over_triangle(work, at, spacing))
        return;
    const abut_vec3 start = abut_madd(abut_madd(at->point, -at->value, at->rise), -0.1 * spacing, at->normal);
    abut_vec3 normal;
    double depth = 0;
    for (uint32_t k = 0;
         k < MOST_FATHOMS && side_distance(work->own, abut_madd(start, depth + 0.5 * spacing, at->rise), &normal) < 0 &&
         side_distance(work->own, abut_madd(start, -depth - 0.5 * spacing, at->rise), &normal) < 0;
         k++)
        depth += abut_max(spacing, 0.3 * depth);
    if (abut_convex_distance(&work->other.frame, start, &normal) <= 1e-3 * spacing)
        meeting_see(work->met, (touch){abut_madd(start, -depth, at->rise), abut_neg(at->rise), -depth});
    work->soundings++;
    work->sunk = abut_max(work->sunk, depth);
}

static bool is_in_cone(const sample *own)
{
    return -abut_dot(own->at.normal, own->at.rise) >=
           own->cone * sqrt(1 - LYING * LYING) - LYING * sqrt(abut_max(0, 1 - own->cone * own->cone));
}

static void test_node(search *work, uint32_t node)
{
    const abut_surface *nodes = &work->own->nodes->nest.of;
    const double cone = abut_length(nodes->normals.at[node]);
    if (work->sharp_only && cone > FACING)
        return;
    sample made = {{place(work->own, nodes->points.at[node])}, cone, node};
    const bool screened = !work->rough && (work->on_triangle || work->other.frame.model->shape->clearance);
    if (screened && side_clearance(&work->other, made.at.point) > work->limit)
        return;
    made.at.normal = abut_scale(1 / cone, abut_apply(work->own->frame.axes, nodes->normals.at[node]));
    face_triangle(work, made.at.normal);
    made.at.value = (work->rough ? side_estimate : side_distance)(&work->other, made.at.point, &made.at.rise);
    if (made.at.value > (work->rough ? 1.2 : 1) * work->limit)
        return;
    if (!work->on_triangle && !work->rough)
        meeting_see(work->met, touch_of(work, &made.at));
    if (-abut_dot(made.at.normal, made.at.rise) > (work->on_triangle ? 0.5 * cone : cone - 1.2) ||
        (work->rough && made.at.value < 0))
        work->samples[work->count++] = made;
    else if (work->on_triangle)
        sound_wall(work, &made.at);
}

static void gather(search *work)
{
    const abut_nest *nest = &work->own->nodes->nest;
    for (uint32_t at = 0; at < nest->cells.count;) {
        const abut_nest_cell *cell = &nest->cells.at[at];
        const bool near = side_clearance(&work->other, place(work->own, cell->centre)) <=
                          work->limit + work->own->scale * cell->radius;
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
    if (own.distance > 1e-3 * work->own->spacing)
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
    abut_footing at = from->at;
    face_triangle(work, at.normal);
    const sample sharp = along_edge(work, from);
    const bool holds = !work->own->nodes->smooth && is_in_cone(&sharp) && is_real(work, &sharp.at);

    if (!holds || from->cone > FACING)
        abut_slide((abut_level){work->own->frame.model->shape->estimate ? side_estimate : side_distance, work->own},
                   (abut_level){side_distance, &work->other}, work->own->spacing, &at);
    if (!work->of_b && met->lead_count < MOST_HITS)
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
    for (size_t k = 0, slides = 0; k < work->count && k < MOST_RANKED && slides < MOST_SLIDES; k++) {
        const sample *own = &work->samples[order[k].first];
        bool outdone = false;
        for (size_t n = 0; n < k && !outdone; n++) {
            const abut_footing *rival = &work->samples[order[n].first].at;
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
    work.samples = ABUT_SCRATCH(sample, own->nodes->nest.of.points.count);
    gather(&work);
    if (work.sunk > 0) {
        work.limit += work.sunk;
        work.count = 0;
        gather(&work);
    }
    met->far = !work.any_near;
    refine_nearest(&work);
    const bool has_flats =
        other->nodes ? !other->nodes->smooth : model->outwards || (model->shape->face && (other->frame.radius == 0));
    for (const sample *at = work.samples; at < work.samples + work.count && has_flats && !own->nodes->smooth; at++)
        if (at->at.value <= met->reach && is_in_cone(at) && is_real(&work, &at->at))
            meeting_add(met, touch_of(&work, &at->at), true);
}
