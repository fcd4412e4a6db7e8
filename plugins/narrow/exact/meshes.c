/* Two surfaces. A triangle has no inside, so the contacts are those of vertices with the other surface and of edges
 * with edges, and their signs come from the surfaces around them. What lies within a plane makes none of its own. */
#include "meshes.h"

/* The sine below which two edges do not cross. */
#define ALONGSIDE 0.02

bool side_bends(part side, double sine)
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

bool vertex_bends(part at, double sine)
{
    for (const uint32_t *end = NULL, *corner = fan_of(at, &end); corner < end; corner++)
        if (side_bends(part_at(at, *corner), sine))
            return true;
    return false;
}

static bool rises(abut_vec3 away, abut_vec3 direction, double sine)
{
    return abut_dot(away, direction) > sine * abut_length(away);
}

bool vertex_faces(part at, abut_vec3 direction, double sine)
{
    bool faces = facing_of(at) == 0;
    for (const uint32_t *end = NULL, *corner = fan_of(at, &end); corner < end; corner++) {
        if (rises(edge_of(part_at(at, *corner)), direction, sine) ||
            rises(abut_neg(edge_of(part_at(at, corner_before(*corner)))), direction, sine))
            return false;
        faces = faces ||
                facing_of(part_at(at, *corner)) * abut_dot(surface_normal(at.mesh, *corner / 3), direction) > LYING;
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
        outwards += facing_of(part_at(side, both[k])) * abut_dot(surface_normal(side.mesh, both[k] / 3), direction);
    }
    return outwards >= 0;
}

/* Of the pairs of triangles that hold two features, the first that the pipeline offers reports them. */
static bool reports_vertex(part at, part face)
{
    for (const uint32_t *end = NULL, *corner = fan_of(at, &end); *corner != at.corner; corner++)
        if (is_offered(part_at(at, *corner), face))
            return false;
    return true;
}

static bool reports_sides(part one, part other)
{
    const part twins[2] = {part_at(one, one.mesh->twins[one.corner]), part_at(other, other.mesh->twins[other.corner])};
    const bool has_earlier = twins[0].corner < one.corner;
    return !(twins[1].corner < other.corner && is_offered(one, twins[1])) &&
           !(has_earlier && is_offered(twins[0], other)) &&
           !(has_earlier && twins[1].corner != ABUT_NONE && is_offered(twins[0], twins[1]));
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
    return nearest < ABUT_SIDE ? vertex_faces(part_at(face, face.corner + nearest), direction, FLAT)
                               : side_faces(part_at(face, face.corner + nearest - ABUT_SIDE), direction, FLAT);
}

void add_vertex_hit(const meeting *met, part at, abut_vec3 foot, abut_vec3 up, bool is_of_a)
{
    add_hit(met, is_of_a ? point_of(at) : foot, is_of_a ? abut_neg(up) : up, abut_dot(abut_sub(point_of(at), foot), up),
            2 * (uint64_t)vertex_of(at) + is_of_a);
}

/* Whether a vertex that is beside a triangle has sunk under a valley: it points away from the side or corner that is
 * nearest to it, and no neighbour of that is nearer. */
static bool is_under_valley(part at, part face, uint32_t nearest, abut_vec3 away)
{
    if (face.mesh->twins[face.corner + nearest % 3] == ABUT_NONE || !vertex_faces(at, away, LYING))
        return false;
    face.is_container = !face.is_container; /* seen from behind, the valley is a ridge */
    return border_faces(face, nearest, away);
}

bool vertex_meets(const meeting *met, part at, part face, bool is_of_a, abut_vec3 *foot, abut_vec3 *up)
{
    uint32_t nearest = 0;
    *foot = nearest_on(face, point_of(at), &nearest);
    const abut_vec3 apart = abut_sub(point_of(at), *foot), area = surface_area(face.mesh, face.corner / 3);
    const double lift = abut_dot(apart, area), square = abut_square(apart);
    const bool may_be_behind =
        facing_of(face) * lift <= 0 && lift * lift >= GENTLE * GENTLE * square * abut_square(area);
    if (!may_be_behind &&
        square > (1 + FLAT) * met->reach * met->reach + ROUNDING * ROUNDING * abut_square(edge_of(face)))
        return false;
    const abut_vec3 normal = surface_normal(face.mesh, face.corner / 3);
    const double height = abut_dot(apart, normal), rounding = ROUNDING * abut_length(edge_of(face));
    const bool is_over = nearest == ABUT_FACE || abut_distance(apart, abut_scale(height, normal)) <= rounding;
    const bool is_owned = nearest == ABUT_FACE || face.mesh->model->owns[face.corner / 3] & 1U << nearest;
    *up = abut_unit(apart);
    if (is_over) {
        *up = abut_scale(facing_of(face) != 0 ? facing_of(face) : copysign(1, height), normal);
        if (facing_of(face) == 0 && !vertex_faces(at, abut_neg(*up), LYING))
            *up = abut_neg(*up);
        if (!vertex_faces(at, abut_neg(*up), LYING) ||
            (!is_owned && nearest >= ABUT_SIDE && !side_bends(part_at(face, face.corner + nearest - ABUT_SIDE), FLAT)))
            return false;
    } else if (may_be_behind && is_under_valley(at, face, nearest, *up)) {
        *up = abut_scale(-copysign(1, height), normal);
    } else if (!is_owned || !(is_of_a || nearest >= ABUT_SIDE) || abut_dot(apart, *up) > met->reach + rounding ||
               !vertex_faces(at, abut_neg(*up), FLAT) || !border_faces(face, nearest, *up)) {
        return false;
    }
    const double gap = abut_dot(apart, *up);
    return gap <= met->reach + rounding && vertex_bends(at, FLAT) &&
           (gap >= -rounding || vertex_has_sunk(at, face, *foot, *up));
}

static void meet_vertex(const meeting *met, part at, part face, bool is_of_a)
{
    abut_vec3 foot, up;
    if (reports_vertex(at, face) && vertex_meets(met, at, face, is_of_a, &foot, &up))
        add_vertex_hit(met, at, foot, up, is_of_a);
}

static uint64_t name_of(part side)
{
    const uint32_t twin = side.mesh->twins[side.corner];
    return twin < side.corner ? twin : side.corner;
}

static void meet_sides(const meeting *met, part a, part b)
{
    const abut_vec3 u = edge_of(a), v = edge_of(b), apart = abut_sub(point_of(b), point_of(a));
    abut_parameters at;
    if (!abut_span_parameters(u, abut_neg(v), apart, &at) || !(at.s > 0 && at.s < 1 && at.t > 0 && at.t < 1))
        return;
    const double lengths[2] = {abut_length(u), abut_length(v)}, shorter = abut_min(lengths[0], lengths[1]);
    const abut_vec3 across = abut_cross(u, v);
    const double room = abut_min(abut_min(at.s, 1 - at.s) * lengths[0], abut_min(at.t, 1 - at.t) * lengths[1]);
    if (abut_length(across) <= ALONGSIDE * lengths[0] * lengths[1] || room <= ROUNDING * shorter ||
        !side_bends(a, FLAT) || !side_bends(b, FLAT) || !reports_sides(a, b))
        return;
    abut_vec3 normal = abut_unit(abut_scale(copysign(1, abut_dot(across, apart)), across));
    for (uint32_t tries = 0; tries < 2; tries++, normal = abut_neg(normal)) {
        if (!side_faces(a, normal, LYING) || !side_faces(b, abut_neg(normal), LYING))
            continue;
        const abut_vec3 on_a = abut_madd(point_of(a), at.s, u);
        const double gap = abut_dot(apart, normal);
        if (gap <= met->reach + ROUNDING * shorter &&
            (gap >= -ROUNDING * shorter || sides_have_sunk(a, b, at, normal, -gap)))
            add_hit(met, on_a, normal, gap, (name_of(a) + 2) << 32U | (uint32_t)(name_of(b) * 0x9e3779b1U));
        return;
    }
}

static void meet_triangles(const meeting *met, part a, part b)
{
    for (uint32_t k = 0; k < 3; k++) {
        meet_vertex(met, part_at(a, a.corner + k), b, true);
        meet_vertex(met, part_at(b, b.corner + k), a, false);
    }
    for (uint32_t k = 0; k < 9; k++)
        meet_sides(met, part_at(a, a.corner + k / 3), part_at(b, b.corner + k % 3));
    meet_buried(met, a, b, true);
    meet_buried(met, b, a, false);
}

static bool is_in_shell(part own, const surface *mesh, uint32_t triangle)
{
    return own.mesh == mesh && mesh->shell_of[own.corner / 3] == mesh->shell_of[triangle];
}

void triangle_triangle(const abut_pair *pairs, size_t count, abut_hits *hits)
{
    part a = {0}, b = {0};
    for (const abut_pair *pair = pairs; pair < pairs + count; pair++) {
        if (pair->a->count == 1 || pair->b->count == 1) { /* a lone triangle is a convex shape like any other */
            abut_convex_collide(pair, hits);
            continue;
        }
        const surface *one = surface_of(hits, pair->a), *other = surface_of(hits, pair->b);
        if (one->copies[pair->i] || other->copies[pair->j])
            continue;
        if (!is_in_shell(a, one, pair->i) || !is_in_shell(b, other, pair->j)) {
            const uint32_t shells[] = {one->shell_of[pair->i], other->shell_of[pair->j]};
            a = (part){one, .is_container = shell_contains(one, shells[0], other, shells[1])};
            b = (part){other, .is_container = shell_contains(other, shells[1], one, shells[0])};
        }
        a.corner = 3 * pair->i;
        b.corner = 3 * pair->j;
        meet_triangles(&(meeting){pair, hits, abut_reach(hits, pair)}, a, b);
    }
}
