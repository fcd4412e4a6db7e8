/* Two surfaces. A triangle has no inside, so the contacts are those of vertices with the other surface and of edges
 * with edges, and their signs come from the surfaces around them. What lies within a plane makes none of its own. */
#include "surface.h"

/* Sines: faces that lie in one plane, a crease that is no rim, a neighbour that still lets a feature touch, and edges
 * that do not cross. */
#define FLAT 1e-7
#define GENTLE 0.7
#define LYING 0.1
#define ALONGSIDE 0.02
/* Crossed edges may be this part of their length deep, or else as deep as the reach. */
#define EDGE_DEPTH 0.05
#define ROUNDING 1e-10

/* One side of a pair: a surface, and one of its corners or sides. */
typedef struct part {
    const surface *mesh;
    uint32_t corner;
} part;

typedef struct meeting {
    const abut_pair *pair;
    abut_hits *hits;
    double reach;
} meeting;

static uint32_t vertex_of(part at)
{
    return at.mesh->model->vertices[at.corner];
}

static abut_vec3 point_of(part at)
{
    return corner_point(at.mesh, at.corner);
}

static abut_vec3 edge_of(part side)
{
    return abut_sub(corner_point(side.mesh, corner_after(side.corner)), point_of(side));
}

/* The corners at the same vertex. */
static const uint32_t *fan_of(part at, const uint32_t **end)
{
    *end = at.mesh->corners.members + at.mesh->corners.start[vertex_of(at) + 1];
    return at.mesh->corners.members + at.mesh->corners.start[vertex_of(at)];
}

/* Whether the surface ends at the side, or bends there by a greater sine. */
static bool side_bends(part side, double sine)
{
    const uint32_t twin = side.mesh->twins[side.corner];
    if (twin == ABUT_NONE)
        return true;
    const abut_vec3 edge = edge_of(side), start = point_of(side);
    const abut_vec3 one = abut_cross(edge, abut_sub(corner_point(side.mesh, corner_before(side.corner)), start)),
                    other = abut_cross(edge, abut_sub(corner_point(side.mesh, corner_before(twin)), start));
    return abut_dot(one, other) > 0 ||
           abut_square(abut_cross(one, other)) > sine * sine * abut_square(one) * abut_square(other);
}

static bool vertex_bends(part at, double sine)
{
    for (const uint32_t *end = NULL, *corner = fan_of(at, &end); corner < end; corner++)
        if (side_bends((part){at.mesh, *corner}, sine))
            return true;
    return false;
}

static bool rises(abut_vec3 away, abut_vec3 direction, double sine)
{
    return abut_dot(away, direction) > sine * abut_length(away);
}

/* Whether the vertex stands out in a direction: no neighbour rises from it, and a closed surface faces that way. */
static bool vertex_faces(part at, abut_vec3 direction, double sine)
{
    bool faces = at.mesh->outwards == 0;
    for (const uint32_t *end = NULL, *corner = fan_of(at, &end); corner < end; corner++) {
        if (rises(edge_of((part){at.mesh, *corner}), direction, sine) ||
            rises(abut_neg(edge_of((part){at.mesh, corner_before(*corner)})), direction, sine))
            return false;
        faces = faces || at.mesh->outwards * abut_dot(surface_normal(at.mesh, *corner / 3), direction) > LYING;
    }
    return faces;
}

static bool side_faces(part side, abut_vec3 direction, double sine)
{
    const uint32_t both[2] = {side.corner, side.mesh->twins[side.corner]};
    const abut_vec3 along = abut_unit(edge_of(side));
    double outwards = 0;
    for (uint32_t k = 0; k < 2 && both[k] != ABUT_NONE; k++) {
        const abut_vec3 wing = abut_sub(corner_point(side.mesh, corner_before(both[k])), point_of(side));
        if (rises(abut_across(wing, along), direction, sine))
            return false;
        outwards += side.mesh->outwards * abut_dot(surface_normal(side.mesh, both[k] / 3), direction);
    }
    return outwards >= 0;
}

/* Whether the pipeline offers the two triangles as a pair. Of those that hold two features, the first reports them. */
static bool is_offered(part one, part other)
{
    const abut_model *a = one.mesh->model, *b = other.mesh->model;
    const uint32_t i = one.corner / 3, j = other.corner / 3;
    return abut_box_overlaps(&a->boxes[i], &b->boxes[j]) && !abut_model_shares(a, i, b, j);
}

static bool reports_vertex(part at, part face)
{
    for (const uint32_t *end = NULL, *corner = fan_of(at, &end); *corner != at.corner; corner++)
        if (is_offered((part){at.mesh, *corner}, face))
            return false;
    return true;
}

static bool reports_sides(part one, part other)
{
    const part twins[2] = {{one.mesh, one.mesh->twins[one.corner]}, {other.mesh, other.mesh->twins[other.corner]}};
    const bool has_earlier = twins[0].corner < one.corner;
    return !(twins[1].corner < other.corner && is_offered(one, twins[1])) &&
           !(has_earlier && is_offered(twins[0], other)) &&
           !(has_earlier && twins[1].corner != ABUT_NONE && is_offered(twins[0], twins[1]));
}

/* The distance from a point of a triangle to those of its sides and corners that are on a rim. */
static double clearance(part face, abut_vec3 point)
{
    double least = INFINITY;
    for (part side = face; side.corner < face.corner + 3; side.corner++) {
        const abut_vec3 start = point_of(side), end = abut_add(start, edge_of(side));
        if (side_bends(side, GENTLE))
            least = abut_min(least, abut_distance(point, abut_segment_nearest(start, end, point)));
        else if (vertex_bends(side, GENTLE))
            least = abut_min(least, abut_distance(point, start));
    }
    return least;
}

/* Whether `own` may have sunk so deep past a point of `other`, whose normal is `up`. An open surface has two sides, so
 * there, and wherever the depth exceeds the reach, the middle of `own` must still be above. */
static bool may_sink(const meeting *met, const surface *own, const surface *other, abut_vec3 point, abut_vec3 up,
                     double depth, double room)
{
    if (other->outwards != 0 && depth <= met->reach)
        return true;
    const float *low = own->model->bounds.low, *high = own->model->bounds.high;
    const abut_vec3 middle =
        abut_vec((double)(low[0] + high[0]) / 2, (double)(low[1] + high[1]) / 2, (double)(low[2] + high[2]) / 2);
    return (own->outwards != 0 || other->outwards != 0) && depth <= abut_max(room, met->reach) &&
           abut_dot(abut_sub(middle, point), up) > 0;
}

/* `name` stands for features of the surfaces, whichever triangles report them. */
static void add_hit(const meeting *met, abut_vec3 on_a, abut_vec3 normal, double gap, uint64_t name)
{
    const uint32_t feature = (uint32_t)(name ^ name >> 32U) | ABUT_ROAMING;
    abut_hits_add(met->hits, met->pair, (abut_hit){on_a, abut_madd(on_a, gap, normal), normal, feature, name + 1});
}

/* For a vertex that is beside a triangle: whether the side or corner nearest to it can be touched from there. */
static bool border_faces(part face, uint32_t nearest, abut_vec3 direction)
{
    return nearest < ABUT_SIDE ? vertex_faces((part){face.mesh, face.corner + nearest}, direction, FLAT)
                               : side_faces((part){face.mesh, face.corner + nearest - ABUT_SIDE}, direction, FLAT);
}

static void meet_vertex(const meeting *met, part at, part face, bool is_of_a)
{
    const abut_vec3 point = point_of(at), a = point_of(face), b = corner_point(face.mesh, face.corner + 1),
                    c = corner_point(face.mesh, face.corner + 2);
    uint32_t nearest = 0;
    const abut_vec3 foot = abut_triangle_nearest(a, b, c, point, &nearest);
    const abut_vec3 apart = abut_sub(point, foot), normal = abut_triangle_normal(a, b, c);
    const double height = abut_dot(apart, normal), rounding = ROUNDING * abut_distance(a, b);
    const bool is_over = nearest == ABUT_FACE || abut_distance(apart, abut_scale(height, normal)) <= rounding;
    abut_vec3 up = abut_unit(apart);
    if (is_over) {
        up = abut_scale(face.mesh->outwards != 0 ? face.mesh->outwards : copysign(1, height), normal);
        if (face.mesh->outwards == 0 && !vertex_faces(at, abut_neg(up), LYING))
            up = abut_neg(up);
    }
    const double gap = abut_dot(apart, up);
    const bool is_owned = nearest == ABUT_FACE || face.mesh->model->owns[face.corner / 3] & 1U << nearest;
    if (gap > met->reach + rounding || !reports_vertex(at, face) || !vertex_bends(at, FLAT) ||
        !vertex_faces(at, abut_neg(up), is_over ? LYING : FLAT))
        return;
    if (!is_over && !(is_owned && (is_of_a || nearest >= ABUT_SIDE) && border_faces(face, nearest, up)))
        return;
    if (!is_owned && nearest >= ABUT_SIDE && !side_bends((part){face.mesh, face.corner + nearest - ABUT_SIDE}, FLAT))
        return;
    if (gap < -rounding && !may_sink(met, at.mesh, face.mesh, foot, up, -gap, clearance(face, foot)))
        return;
    add_hit(met, is_of_a ? point : foot, is_of_a ? abut_neg(up) : up, gap, 2 * (uint64_t)vertex_of(at) + is_of_a);
}

static uint64_t name_of(part side)
{
    const uint32_t twin = side.mesh->twins[side.corner];
    return twin < side.corner ? twin : side.corner;
}

static void meet_sides(const meeting *met, part a, part b)
{
    const abut_vec3 u = edge_of(a), v = edge_of(b), apart = abut_sub(point_of(b), point_of(a));
    const double lengths[2] = {abut_length(u), abut_length(v)}, shorter = abut_min(lengths[0], lengths[1]);
    const abut_vec3 across = abut_cross(u, v);
    abut_parameters at;
    if (abut_length(across) <= ALONGSIDE * lengths[0] * lengths[1] || !abut_span_parameters(u, abut_neg(v), apart, &at))
        return;
    const double room = abut_min(abut_min(at.s, 1 - at.s) * lengths[0], abut_min(at.t, 1 - at.t) * lengths[1]);
    if (room <= ROUNDING * shorter || !reports_sides(a, b))
        return;
    abut_vec3 normal = abut_unit(abut_scale(copysign(1, abut_dot(across, apart)), across));
    for (uint32_t tries = 0; tries < 2; tries++, normal = abut_neg(normal)) {
        if (!side_faces(a, normal, LYING) || !side_faces(b, abut_neg(normal), LYING))
            continue;
        const abut_vec3 on_a = abut_madd(point_of(a), at.s, u);
        const double gap = abut_dot(apart, normal), most = abut_min(room, EDGE_DEPTH * shorter);
        if (gap <= met->reach + ROUNDING * shorter &&
            (gap >= -ROUNDING * shorter || may_sink(met, b.mesh, a.mesh, on_a, normal, -gap, most) ||
             may_sink(met, a.mesh, b.mesh, on_a, abut_neg(normal), -gap, most)))
            add_hit(met, on_a, normal, gap, (name_of(a) + 2) << 32U | (uint32_t)(name_of(b) * 0x9e3779b1U));
        return;
    }
}

static void meet_triangles(const abut_pair *pair, abut_hits *hits)
{
    if (pair->a->count == 1 || pair->b->count == 1) { /* a lone triangle is a convex shape like any other */
        abut_convex_collide(pair, hits);
        return;
    }
    const meeting met = {pair, hits, abut_reach(hits, pair)};
    const part a = {surface_of(hits, pair->a), 3 * pair->i}, b = {surface_of(hits, pair->b), 3 * pair->j};
    if (a.mesh->copies[pair->i] || b.mesh->copies[pair->j])
        return;
    bool bends[2][3];
    for (uint32_t k = 0; k < 3; k++) {
        meet_vertex(&met, (part){a.mesh, a.corner + k}, b, true);
        meet_vertex(&met, (part){b.mesh, b.corner + k}, a, false);
        bends[0][k] = side_bends((part){a.mesh, a.corner + k}, FLAT);
        bends[1][k] = side_bends((part){b.mesh, b.corner + k}, FLAT);
    }
    for (uint32_t k = 0; k < 9; k++)
        if (bends[0][k / 3] && bends[1][k % 3])
            meet_sides(&met, (part){a.mesh, a.corner + k / 3}, (part){b.mesh, b.corner + k % 3});
}

ABUT_COLLIDE_EACH(triangle_triangle, meet_triangles)
