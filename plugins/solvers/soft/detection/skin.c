/* The vertices and edges of a deforming mesh against a solid's signed distance.
 *
 * An intersector reports only where a surface is nearest to the solid, which suffices for a rigid one. A soft surface
 * gives way there, and its neighbours would sink in turn, one round after another. So each vertex and each edge within
 * reach gets a hit of its own. */
#include "detection.h"

enum { MAX_PROBES = 8 };

/* How precisely an edge's minimum distance is found, as a fraction of the resting gap. */
#define PRECISION 0.02
/* An edge's nearest point is left to its vertex within AT_END of the edge's length, or if it is nearer by less than
 * NO_NEARER of the resting gap. */
#define AT_END 1e-3
#define NO_NEARER 0.05

/* The solid's distance at a point of an edge, and its slope along that edge. */
typedef struct probe {
    double at, distance, slope;
    abut_vec3 normal;
} probe;

typedef struct skin_query {
    const detection *self;
    abut_pair pair;
    bool mesh_is_a;
    abut_convex solid;
    abut_vec3 origin; /* of the solid's points */
    double reach, time, resting_gap;
} skin_query;

static probe probe_at(const skin_query *query, abut_vec3 point)
{
    probe found = {0};
    const abut_model *solid = query->solid.model;
    if (solid->outwards) {
        found.normal = abut_plane_normal(solid, query->solid.element);
        found.distance =
            abut_dot(abut_add(point, abut_sub(query->origin, solid->state->x[query->solid.element])), found.normal);
    } else {
        found.distance = abut_convex_distance(&query->solid, point, &found.normal) - query->solid.radius;
    }
    return found;
}

static void add_point(const skin_query *query, abut_vec3 point, double gap, abut_vec3 outwards, uint32_t feature)
{
    if (gap > query->reach)
        return;
    const abut_vec3 on_mesh = abut_add(query->origin, point), on_solid = abut_madd(on_mesh, -gap, outwards);
    const abut_hit found = query->mesh_is_a ? (abut_hit){on_mesh, on_solid, abut_neg(outwards), feature}
                                            : (abut_hit){on_solid, on_mesh, outwards, feature};
    intersection_add(query->self, &query->pair, &found, query->time, false);
}

/* The distance is convex along the edge, so the tangents at two points that bracket its minimum meet below it. At a
 * kink, as across an edge of a box, the normal is the blend of both sides' that is square to the edge. */
static void test_edge(const skin_query *query, abut_vec3 from, abut_vec3 along, probe low, probe high, uint32_t feature)
{
    const double nearest_end = abut_min(low.distance, high.distance);
    low.slope = abut_dot(low.normal, along);
    high.slope = abut_dot(high.normal, along);
    high.at = 1;
    for (uint32_t k = 0; low.slope < 0 && high.slope > 0; k++) {
        const double span = high.at - low.at, part = low.slope / (low.slope - high.slope);
        const double meeting =
            abut_clamp((high.distance - low.distance - high.slope * span) / (low.slope - high.slope), 0, span);
        const double bound = low.distance + low.slope * meeting;
        if (bound > abut_min(query->reach, nearest_end - NO_NEARER * query->resting_gap))
            return;
        if (abut_min(low.distance, high.distance) - bound > PRECISION * query->resting_gap && k < MAX_PROBES) {
            const double at = low.at + (k % 2 ? meeting : abut_clamp(part, 0.05, 0.95) * span);
            probe next = probe_at(query, abut_madd(from, at, along));
            next.at = at;
            next.slope = abut_dot(next.normal, along);
            *(next.slope < 0 ? &low : &high) = next;
            high.slope = abut_max(high.slope, 1e-300);
            continue;
        }
        const probe *best = low.distance < high.distance ? &low : &high;
        const abut_vec3 blend = abut_lerp(low.normal, high.normal, part);
        const double length = abut_length(blend), at = best->at;
        if (at > AT_END && at < 1 - AT_END && length > 0.1)
            add_point(query, abut_madd(from, at, along), bound / length, abut_scale(1 / length, blend), feature);
        return;
    }
}

/* A smooth solid is nearest to the triangle's plane at its support point. */
static void test_face(const skin_query *query, const abut_vec3 corners[3])
{
    const abut_convex *solid = &query->solid;
    abut_vec3 outwards = abut_triangle_normal(corners[0], corners[1], corners[2]);
    const abut_vec3 far = abut_convex_support(solid, abut_neg(outwards)), near = abut_convex_support(solid, outwards);
    const bool flipped = abut_dot(abut_add(far, near), outwards) > 0;
    outwards = flipped ? abut_neg(outwards) : outwards;
    const double height = -abut_dot(flipped ? far : near, outwards);
    const abut_vec3 foot = abut_madd(flipped ? far : near, height, outwards);
    abut_parameters at;
    if (height - solid->radius <= query->reach &&
        abut_plane_parameters(corners[0], corners[1], corners[2], foot, &at) && at.s > AT_END && at.t > AT_END &&
        at.s + at.t < 1 - AT_END && (height >= 0 || probe_at(query, foot).distance < 0))
        add_point(query, foot, height - solid->radius, outwards, 6);
}

bool skin_applies(const collider *mesh, const collider *solid)
{
    const abut_model *model = solid->model;
    return mesh->thin &&
           (model->outwards || (mesh->deforms && !solid->thin && model->shape->support && !model->shape->planar));
}

bool skin_collide(const detection *self, const candidate *pair, double reach, double time)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b], *mesh = a->thin ? a : b,
                   *solid = a->thin ? b : a;
    const uint32_t element = a->thin ? pair->i : pair->j, other = a->thin ? pair->j : pair->i,
                   arity = mesh->model->arity, owns = mesh->owns[element];
    const abut_pair elements = {a->model, b->model, pair->i, pair->j};
    const abut_vec3 origin = abut_model_point(mesh->model, element, 0);
    skin_query query = {self, elements, a->thin, {solid->model, other}, origin, reach, time, resting_gap(self, a, b)};
    const bool plane = solid->model->outwards != NULL;
    if (!plane)
        query.solid = abut_convex_make(solid->model, other, query.origin);
    abut_vec3 corners[3];
    probe probes[3];
    for (uint32_t k = 0; k < arity; k++) {
        corners[k] = abut_sub(abut_model_point(mesh->model, element, k), query.origin);
        probes[k] = probe_at(&query, corners[k]);
        if (owns & ABUT_OWNS_CORNER(k))
            add_point(&query, corners[k], probes[k].distance, probes[k].normal, k);
    }
    for (uint32_t k = 0; k < arity && !plane; k++) {
        const uint32_t next = (k + 1) % arity;
        if (owns & ABUT_OWNS_SIDE(k))
            test_edge(&query, corners[k], abut_sub(corners[next], corners[k]), probes[k], probes[next], 3 + k);
    }
    if (plane || arity < 3)
        return false;
    if (!solid->model->shape->face) {
        test_face(&query, corners);
        return false;
    }
    /* The distance is convex, so its tangent plane at any corner bounds it from below on the face. */
    for (uint32_t k = 0; k < 3; k++) {
        const abut_vec3 one = abut_sub(corners[(k + 1) % 3], corners[k]),
                        another = abut_sub(corners[(k + 2) % 3], corners[k]);
        if (probes[k].distance +
                abut_min(0, abut_min(abut_dot(probes[k].normal, one), abut_dot(probes[k].normal, another))) >
            abut_min(reach, abut_min(probes[0].distance, abut_min(probes[1].distance, probes[2].distance)) -
                                NO_NEARER * query.resting_gap))
            return false;
    }
    return true;
}
