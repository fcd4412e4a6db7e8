/* Tests the surface nodes of one collider against the signed distance of the other. */
#include "pair_query.h"

enum { MAX_RANKED = 256, MAX_SLIDES = 24, MAX_CLIMBS = 16 };

/* In node spacings: how much nearer a surface may come between its nodes, the radius in which a node suppresses others,
 * and how far a point's projection may lie outside its triangle. */
#define SMOOTH_SLACK 0.3
#define SHARP_SLACK 0.75
#define NEIGHBOURHOOD 1.8
#define BORDER_SLACK 0.01
/* In node spacings: the range in which a shape's `estimate` is valid. */
#define ESTIMATE_RANGE 2.5
/* The least cosine at which two surfaces count as facing each other after the descent. */
#define FACING 0.95

typedef struct sample {
    abut_surface_point at;
    double cone; /* the least cosine between its normal and the faces there */
    uint32_t node;
} sample;

typedef struct search {
    pair_query *query;
    const collider *solid;
    collider other;
    bool of_b, on_triangle, sharp_only;
    bool approx; /* nodes are ranked by the other's estimated distance */
    bool any_near;
    double limit;
    double sunk; /* m: the furthest that the solid may have sunk through the plane of a triangle */
    sample *samples;
    size_t count;
} search;

static abut_vec3 transform(const collider *solid, abut_vec3 point)
{
    return abut_madd(solid->frame.offset, solid->scale, abut_apply(solid->frame.axes, point));
}

static candidate candidate_of(const search *scan, const abut_surface_point *at)
{
    return scan->of_b ? (candidate){abut_madd(at->point, -at->value, at->rise), at->rise, at->value}
                      : (candidate){at->point, abut_neg(at->rise), at->value};
}

/* A triangle has no inside. It counts as a half-space that faces the node. */
static void face_triangle(search *scan, abut_vec3 normal)
{
    if (scan->on_triangle && abut_dot(scan->other.plane, normal) > 0)
        scan->other.plane = abut_neg(scan->other.plane);
}

/* The distance from the triangle to the point's projection on its plane. */
static double lateral_distance(const search *scan, abut_vec3 point)
{
    abut_vec3 normal;
    const abut_vec3 foot =
        abut_madd(point, -abut_dot(abut_sub(point, scan->other.frame.inside), scan->other.plane), scan->other.plane);
    return abut_convex_distance(&scan->other.frame, foot, &normal);
}

/* Climbs within the solid from a point behind a triangle, until it is as far in front. Returns false if the solid ends
 * before that: then the point is on its far side, and has not come through. */
static bool climb_out(const search *scan, const abut_surface_point *at, abut_vec3 *reached)
{
    const double depth = -at->value;
    double gained = 0;
    *reached = at->point;
    for (uint32_t k = 0; k < MAX_CLIMBS && gained < 2 * depth; k++) {
        const probe next = probe_at(scan->solid, abut_madd(*reached, 0.51 * depth, at->rise));
        *reached = abut_madd(next.point, -abut_max(next.distance, 0), next.normal);
        const double height = abut_dot(abut_sub(*reached, at->point), at->rise);
        if (height < gained + 0.01 * depth)
            return false;
        gained = height;
    }
    return gained > depth;
}

/* Under a concave edge a point projects onto no triangle. It belongs to those that have no nearer neighbour. */
static bool is_under_valley(const search *scan, const abut_surface_point *at, double aside)
{
    const abut_convex *triangle = &scan->other.frame;
    abut_vec3 away;
    const double distance = abut_convex_distance(triangle, at->point, &away);
    return aside < -2 * at->value &&
           !abut_mesh_hides(triangle->model, triangle->element,
                            abut_add(scan->query->origin, abut_madd(at->point, -distance, away)), away);
}

/* Against a triangle, a point must project onto it, and a point behind it must have come through the surface. */
static bool is_valid(const search *scan, const abut_surface_point *at)
{
    if (!scan->on_triangle)
        return true;
    const double near = BORDER_SLACK * scan->solid->spacing, aside = lateral_distance(scan, at->point);
    if (at->value > -near)
        return aside <= near;
    const abut_vec3 origin = scan->query->origin;
    abut_vec3 in_front;
    if (!(aside <= near || is_under_valley(scan, at, aside)) || !climb_out(scan, at, &in_front))
        return false;
    abut_vec3 normal;
    if (aside <= near &&
        (-at->value < scan->solid->spacing ||
         collider_distance(scan->solid, abut_madd(at->point, -at->value, at->rise), &normal) < at->value / 2))
        return true; /* the triangle is about that deep, so no boundary edge offers a much shorter way out */
    return abut_mesh_buries(scan->other.frame.model, scan->other.frame.element, abut_add(origin, at->point),
                            abut_add(origin, in_front));
}

/* Whether anything within a radius of a point may be near the other collider, or have sunk behind its triangle. */
static bool may_be_near(const search *scan, abut_vec3 point, double radius)
{
    if (collider_clearance(&scan->other, point) <= scan->limit + radius)
        return true;
    return scan->sunk > 0 &&
           fabs(abut_dot(abut_sub(point, scan->other.frame.inside), scan->other.plane)) <=
               scan->sunk + scan->limit + radius &&
           lateral_distance(scan, point) <= scan->solid->spacing + radius;
}

/* How far the nodes reach beyond the plane of a triangle, along a direction. */
static double reach_beyond(const search *scan, abut_vec3 direction)
{
    const abut_convex *frame = &scan->solid->frame;
    const abut_vec3 node = furthest_node(scan->solid, abut_apply_transposed(frame->axes, direction));
    return abut_dot(abut_sub(abut_add(frame->offset, abut_apply(frame->axes, node)), scan->other.frame.inside),
                    direction);
}

/* The depth of the thinner part into which the triangle's plane cuts the solid. Zero if that is slight. */
static double measure_sinking(const search *scan)
{
    const abut_vec3 normal = scan->other.plane;
    const abut_vec3 towards =
        abut_dot(abut_sub(scan->solid->frame.offset, scan->other.frame.inside), normal) < 0 ? abut_neg(normal) : normal;
    const double behind = reach_beyond(scan, abut_neg(towards));
    return behind > 0.1 * scan->solid->spacing ? abut_clamp(reach_beyond(scan, towards), 0, behind) : 0;
}

static bool is_in_cone(const sample *node)
{
    return -abut_dot(node->at.normal, node->at.rise) >=
           node->cone * sqrt(1 - FLUSH_SINE * FLUSH_SINE) - FLUSH_SINE * sqrt(abut_max(0, 1 - node->cone * node->cone));
}

static void test_node(search *scan, uint32_t node)
{
    const abut_surface *nodes = &scan->solid->nodes->bvh.of;
    const double cone = abut_length(nodes->normals.at[node]);
    if (scan->sharp_only && cone > FACING)
        return;
    sample trial = {{transform(scan->solid, nodes->points.at[node])}, cone, node};
    const bool screened = !scan->approx && (scan->on_triangle || scan->other.frame.model->shape->clearance);
    if (screened && !may_be_near(scan, trial.at.point, 0))
        return;
    trial.at.normal = abut_scale(1 / cone, abut_apply(scan->solid->frame.axes, nodes->normals.at[node]));
    face_triangle(scan, trial.at.normal);
    trial.at.value =
        (scan->approx ? collider_estimate : collider_distance)(&scan->other, trial.at.point, &trial.at.rise);
    if (trial.at.value > (scan->approx ? 1.2 : 1) * scan->limit ||
        (scan->on_triangle && trial.at.value < -scan->sunk - scan->solid->spacing))
        return;
    if (scan->on_triangle &&
        lateral_distance(scan, trial.at.point) > NEIGHBOURHOOD * scan->solid->spacing - abut_min(trial.at.value, 0))
        return; /* the node belongs to another triangle */
    if (!scan->on_triangle && !scan->approx)
        track_deepest(scan->query, candidate_of(scan, &trial.at));
    if (-abut_dot(trial.at.normal, trial.at.rise) > (scan->on_triangle ? 0.5 * cone : cone - 1.2) ||
        (scan->approx && trial.at.value < 0))
        scan->samples[scan->count++] = trial;
}

static void gather(search *scan)
{
    const abut_bvh *tree = &scan->solid->nodes->bvh;
    for (uint32_t at = 0; at < tree->nodes.count;) {
        const abut_bvh_node *cell = &tree->nodes.at[at];
        const bool near = may_be_near(scan, transform(scan->solid, cell->centre), scan->solid->scale * cell->radius);
        for (uint32_t k = 0; near && k < cell->count; k++)
            test_node(scan, tree->order[cell->first + k]);
        scan->any_near |= near && cell->count > 0;
        at = near ? at + 1 : cell->after;
    }
}

static abut_vec3 edge_at(const search *scan, const sample *node)
{
    const abut_nodes *nodes = scan->solid->nodes;
    return nodes->smooth ? abut_zero() : abut_apply(scan->solid->frame.axes, nodes->edges[node->node]);
}

/* An edge that crosses an edge of the other solid separates at right angles to both, unless it ends there: then it
 * exits sooner through a face. */
static bool goes_across(const search *scan, const probe *crossing, abut_vec3 along)
{
    const double detour = probe_at(&scan->other, crossing->point).distance - crossing->distance;
    if (detour <= BORDER_SLACK * scan->solid->spacing)
        return true;
    return probe_at(scan->solid, abut_madd(crossing->point, detour, along)).distance < detour / 2 &&
           probe_at(scan->solid, abut_madd(crossing->point, -detour, along)).distance < detour / 2;
}

/* The descent cannot follow a sharp edge, so a line search does. The edge may end or bend before the line does. */
static sample along_edge(const search *scan, const sample *from)
{
    const abut_vec3 reach = abut_scale(scan->solid->spacing, edge_at(scan, from));
    const bool onwards = abut_dot(reach, from->at.rise) < 0;
    probe lowest;
    if (abut_square(reach) == 0 || scan->on_triangle ||
        !lowest_between(&scan->other, (probe){from->at.point, from->at.rise, from->at.value},
                        probe_at(&scan->other, abut_madd(from->at.point, onwards ? 1 : -1, reach)), &lowest))
        return *from;
    const probe surface = probe_at(scan->solid, lowest.point);
    if (surface.distance > 1e-3 * scan->solid->spacing || !goes_across(scan, &lowest, abut_unit(reach)))
        lowest = probe_at(&scan->other, abut_madd(lowest.point, -surface.distance, surface.normal));
    return lowest.distance < from->at.value
               ? (sample){{lowest.point, from->at.normal, lowest.distance, lowest.normal}, from->cone}
               : *from;
}

static void refine(search *scan, sample start)
{
    pair_query *query = scan->query;
    if (scan->approx)
        start.at.value = collider_distance(&scan->other, start.at.point, &start.at.rise);
    if (start.at.value > scan->limit)
        return;
    abut_surface_point at = start.at;
    face_triangle(scan, at.normal);
    const sample sharp = along_edge(scan, &start);
    const bool holds = !scan->solid->nodes->smooth && is_in_cone(&sharp) && is_valid(scan, &sharp.at);

    if (!holds || start.cone > FACING)
        abut_level_set_descend(
            (abut_level_set){scan->solid->frame.model->shape->estimate ? collider_estimate : collider_distance,
                             scan->solid},
            (abut_level_set){collider_distance, &scan->other}, scan->solid->spacing, &at);
    if (!scan->of_b && query->seed_count < MAX_HITS)
        query->seeds[query->seed_count++] = holds ? abut_neg(sharp.at.rise) : at.normal;
    if (!scan->on_triangle)
        track_deepest(query, candidate_of(scan, at.value < sharp.at.value ? &at : &sharp.at));
    const bool slid = abut_square(abut_sub(at.point, start.at.point)) > 0 || scan->solid->nodes->smooth;
    if (slid &&
        -abut_dot(at.normal, at.rise) > (scan->solid->nodes->smooth ? FACING : sqrt(1 - 4 * FLUSH_SINE * FLUSH_SINE)) &&
        is_valid(scan, &at))
        add_candidate(query, candidate_of(scan, &at), false);
    else if (holds && (start.cone <= FACING || !query->round))
        add_candidate(query, candidate_of(scan, &sharp.at), false);
}

/* Refines the samples that have no nearer neighbour. */
static void refine_nearest(search *scan)
{
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, scan->count);
    for (uint32_t k = 0; k < scan->count; k++)
        order[k] = (abut_keyed){abut_float_key((float)scan->samples[k].at.value), k};
    abut_sort(order, scan->count);
    const double near = NEIGHBOURHOOD * scan->solid->spacing;
    for (size_t k = 0, slides = 0; k < scan->count && k < MAX_RANKED && slides < MAX_SLIDES; k++) {
        const sample *node = &scan->samples[order[k].first];
        bool suppressed = false;
        for (size_t n = 0; n < k && !suppressed; n++) {
            const abut_surface_point *rival = &scan->samples[order[n].first].at;
            suppressed = abut_square(abut_sub(rival->point, node->at.point)) < near * near &&
                         abut_dot(rival->normal, node->at.normal) > (abut_square(edge_at(scan, node)) > 0 ? 0.9 : 0.3);
        }
        slides += !suppressed;
        if (!suppressed)
            refine(scan, *node);
    }
}

void search_nodes(pair_query *query, bool of_b, bool sharp_only)
{
    const collider *solid = of_b ? &query->b : &query->a, *other = of_b ? &query->a : &query->b;
    const abut_model *model = other->frame.model;
    search scan = {query, solid, *other, of_b, model->shape->mesh && model->arity == 3, sharp_only};
    scan.limit = query->reach + (solid->nodes->smooth ? SMOOTH_SLACK : SHARP_SLACK) * solid->spacing;
    scan.approx =
        model->shape->estimate && other->nodes && other->nodes->smooth && scan.limit < ESTIMATE_RANGE * other->spacing;
    scan.samples = ABUT_SCRATCH(sample, solid->nodes->bvh.of.points.count);
    scan.sunk = scan.on_triangle ? measure_sinking(&scan) : 0;
    gather(&scan);
    query->far = !scan.any_near;
    refine_nearest(&scan);
    const bool has_flats =
        other->nodes ? !other->nodes->smooth : model->outwards || (model->shape->face && (other->frame.radius == 0));
    for (const sample *at = scan.samples; at < scan.samples + scan.count && has_flats && !solid->nodes->smooth; at++)
        if (at->at.value <= query->reach && is_in_cone(at) && is_valid(&scan, &at->at))
            add_candidate(query, candidate_of(&scan, &at->at), true);
}
