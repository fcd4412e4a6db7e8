/* Contacts of two triangle meshes. A triangle has no inside, so the contacts are vertex-surface and edge-edge, and the
 * surrounding surfaces give their signs. A vertex or edge within a flat region makes no contact. */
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
                facing_of(part_at(at, *corner)) * abut_dot(surface_normal(at.mesh, *corner / 3), direction) > FLUSH;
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

/* Of the triangle pairs that contain two given features, the first that is a candidate pair reports their contact. */
static bool reports_vertex(part at, part face)
{
    for (const uint32_t *end = NULL, *corner = fan_of(at, &end); *corner != at.corner; corner++)
        if (is_candidate(part_at(at, *corner), face))
            return false;
    return true;
}

static bool reports_sides(part one, part other)
{
    const part twins[2] = {part_at(one, one.mesh->twins[one.corner]), part_at(other, other.mesh->twins[other.corner])};
    const bool has_earlier = twins[0].corner < one.corner;
    return !(twins[1].corner < other.corner && is_candidate(one, twins[1])) &&
           !(has_earlier && is_candidate(twins[0], other)) &&
           !(has_earlier && twins[1].corner != ABUT_NONE && is_candidate(twins[0], twins[1]));
}

/* `id` identifies the two features of the surfaces, whichever triangles report them. */
static void add_hit(const mesh_pair *query, abut_vec3 on_a, abut_vec3 normal, double gap, uint64_t id)
{
    const uint32_t feature = (uint32_t)(id ^ id >> 32U) | ABUT_ROAMING;
    abut_hits_add(query->hits, query->pair, (abut_hit){on_a, abut_madd(on_a, gap, normal), normal, feature, id + 1});
}

/* For a vertex beside a triangle: whether the direction is in the normal cone of the nearest side or corner. */
static bool border_faces(part face, uint32_t nearest, abut_vec3 direction)
{
    return nearest < ABUT_SIDE ? vertex_faces(part_at(face, face.corner + nearest), direction, FLAT)
                               : side_faces(part_at(face, face.corner + nearest - ABUT_SIDE), direction, FLAT);
}

void add_vertex_hit(const mesh_pair *query, part at, abut_vec3 foot, abut_vec3 up, bool is_of_a)
{
    add_hit(query, is_of_a ? point_of(at) : foot, is_of_a ? abut_neg(up) : up,
            abut_dot(abut_sub(point_of(at), foot), up), 2 * (uint64_t)vertex_of(at) + is_of_a);
}

/* Whether a vertex beside a triangle has sunk under a concave edge or corner (a valley): it points away from the
 * nearest side or corner, and no neighbour of that is nearer. */
static bool is_under_valley(part at, part face, uint32_t nearest, abut_vec3 away)
{
    if (face.mesh->twins[face.corner + nearest % 3] == ABUT_NONE || !vertex_faces(at, away, FLUSH))
        return false;
    face.is_container = !face.is_container; /* seen from behind, the valley is a ridge */
    return border_faces(face, nearest, away);
}

bool vertex_touches(const mesh_pair *query, part at, part face, bool is_of_a, abut_vec3 *foot, abut_vec3 *up)
{
    uint32_t nearest = 0;
    *foot = nearest_on(face, point_of(at), &nearest);
    const abut_vec3 apart = abut_sub(point_of(at), *foot), area = surface_area(face.mesh, face.corner / 3);
    const double lift = abut_dot(apart, area), square = abut_square(apart);
    const bool maybe_under = facing_of(face) * lift <= 0 && lift * lift >= GENTLE * GENTLE * square * abut_square(area);
    if (!maybe_under &&
        square > (1 + FLAT) * query->reach * query->reach + ROUNDING * ROUNDING * abut_square(edge_of(face)))
        return false;
    const abut_vec3 normal = surface_normal(face.mesh, face.corner / 3);
    const double height = abut_dot(apart, normal), rounding = ROUNDING * abut_length(edge_of(face));
    const bool is_over = nearest == ABUT_FACE || abut_distance(apart, abut_scale(height, normal)) <= rounding;
    const bool is_owned = nearest == ABUT_FACE || face.mesh->model->owns[face.corner / 3] & 1U << nearest;
    *up = abut_unit(apart);
    if (is_over) {
        *up = abut_scale(facing_of(face) != 0 ? facing_of(face) : copysign(1, height), normal);
        if (facing_of(face) == 0 && !vertex_faces(at, abut_neg(*up), FLUSH))
            *up = abut_neg(*up);
        if (!vertex_faces(at, abut_neg(*up), FLUSH) ||
            (!is_owned && nearest >= ABUT_SIDE && !side_bends(part_at(face, face.corner + nearest - ABUT_SIDE), FLAT)))
            return false;
    } else if (maybe_under && is_under_valley(at, face, nearest, *up)) {
        *up = abut_scale(-copysign(1, height), normal);
    } else if (!is_owned || !(is_of_a || nearest >= ABUT_SIDE) || abut_dot(apart, *up) > query->reach + rounding ||
               !vertex_faces(at, abut_neg(*up), FLAT) || !border_faces(face, nearest, *up)) {
        return false;
    }
    const double gap = abut_dot(apart, *up);
    return gap <= query->reach + rounding && vertex_bends(at, FLAT) &&
           (gap >= -rounding || vertex_has_sunk(at, face, *foot, *up));
}

static void collide_vertex(const mesh_pair *query, part at, part face, bool is_of_a)
{
    abut_vec3 foot, up;
    if (reports_vertex(at, face) && vertex_touches(query, at, face, is_of_a, &foot, &up))
        add_vertex_hit(query, at, foot, up, is_of_a);
}

static uint64_t edge_id(part side)
{
    const uint32_t twin = side.mesh->twins[side.corner];
    return twin < side.corner ? twin : side.corner;
}

static void collide_sides(const mesh_pair *query, part a, part b)
{
    const abut_vec3 u = edge_of(a), v = edge_of(b), apart = abut_sub(point_of(b), point_of(a));
    abut_parameters at;
    if (!abut_span_parameters(u, abut_neg(v), apart, &at) || !(at.s > 0 && at.s < 1 && at.t > 0 && at.t < 1))
        return;
    const double lengths[2] = {abut_length(u), abut_length(v)}, shorter = abut_min(lengths[0], lengths[1]);
    const abut_vec3 across = abut_cross(u, v);
    const double to_end = abut_min(abut_min(at.s, 1 - at.s) * lengths[0], abut_min(at.t, 1 - at.t) * lengths[1]);
    if (abut_length(across) <= ALONGSIDE * lengths[0] * lengths[1] || to_end <= ROUNDING * shorter ||
        !side_bends(a, FLAT) || !side_bends(b, FLAT) || !reports_sides(a, b))
        return;
    abut_vec3 normal = abut_unit(abut_scale(copysign(1, abut_dot(across, apart)), across));
    for (uint32_t tries = 0; tries < 2; tries++, normal = abut_neg(normal)) {
        if (!side_faces(a, normal, FLUSH) || !side_faces(b, abut_neg(normal), FLUSH))
            continue;
        const abut_vec3 on_a = abut_madd(point_of(a), at.s, u);
        const double gap = abut_dot(apart, normal);
        if (gap <= query->reach + ROUNDING * shorter &&
            (gap >= -ROUNDING * shorter || sides_have_sunk(a, b, at, normal, -gap)))
            add_hit(query, on_a, normal, gap, (edge_id(a) + 2) << 32U | (uint32_t)(edge_id(b) * 0x9e3779b1U));
        return;
    }
}

static void collide_triangles(const mesh_pair *query, part a, part b)
{
    for (uint32_t k = 0; k < 3; k++) {
        collide_vertex(query, part_at(a, a.corner + k), b, true);
        collide_vertex(query, part_at(b, b.corner + k), a, false);
    }
    for (uint32_t k = 0; k < 9; k++)
        collide_sides(query, part_at(a, a.corner + k / 3), part_at(b, b.corner + k % 3));
    collide_buried(query, a, b, true);
    collide_buried(query, b, a, false);
}

static bool is_in_shell(part face, const surface *mesh, uint32_t triangle)
{
    return face.mesh == mesh && mesh->shell_of[face.corner / 3] == mesh->shell_of[triangle];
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
        collide_triangles(&(mesh_pair){pair, hits, abut_reach(hits, pair)}, a, b);
    }
}
