/* Penetration of two surfaces. A feature behind the other surface has either sunk into it, or belongs to the far side
 * of its own body, or has come round a rim (a boundary or a sharp convex edge). The bodies' thickness and the distance
 * to the nearest rim tell which; neither depends on the reach. A sheet is an open shell. */
#include "meshes.h"

enum { MAX_STEPS = 200 };

/* A fraction of the thickness. Shallower overlaps are left to the ordinary vertex and edge tests. */
#define SHALLOW 0.01
/* The cosine by which the surface at a buried vertex must face the one that it has sunk into. */
#define OPPOSED 0.3
/* The search radius about a buried vertex, as a multiple of its depth. It is enough to get round a right angle. */
#define AROUND 1.5

/* The least thickness of the triangles at a vertex; 0 for a container, whose wall has no far side. */
static double thickness_at(part at)
{
    double min = INFINITY;
    for (const uint32_t *end = NULL, *corner = fan_of(at, &end); corner < end; corner++)
        if (at.mesh->thickness[*corner / 3] > 0)
            min = abut_min(min, at.mesh->thickness[*corner / 3]);
    return at.is_container || min == HUGE_VAL ? 0 : min;
}

static double thickness_of(part face)
{
    return face.is_container ? 0 : face.mesh->thickness[face.corner / 3];
}

static abut_vec3 interior_of(part at)
{
    return shell_interior(at.mesh, at.mesh->shell_of[at.corner / 3]);
}

/* The corner at the neighbour of a vertex that lies furthest along a direction, or its own if none lies further. */
static part furthest_neighbour(part at, abut_vec3 direction)
{
    part best = at;
    for (const uint32_t *end = NULL, *corner = fan_of(at, &end); corner < end; corner++) {
        const part both[] = {part_at(at, corner_after(*corner)), part_at(at, corner_before(*corner))};
        for (uint32_t k = 0; k < 2; k++)
            best = abut_dot(abut_sub(point_of(both[k]), point_of(best)), direction) > 0 ? both[k] : best;
    }
    return best;
}

/* Hill-climbs from a vertex along a direction, until it has gained `enough` or can gain no more. */
static part climb(part at, abut_vec3 direction, double enough)
{
    const abut_vec3 start = point_of(at);
    for (uint32_t step = 0; step < MAX_STEPS && abut_dot(abut_sub(point_of(at), start), direction) < enough; step++) {
        const part next = furthest_neighbour(at, direction);
        if (next.corner == at.corner)
            break;
        at = next;
    }
    return at;
}

/* How far the surface at a vertex goes on along a direction, while it stays behind a plane that is `depth` above the
 * vertex along `up`. The search ends once it has gone as far as `enough`. */
static double extent_behind(part at, abut_vec3 direction, abut_vec3 up, double depth, double enough)
{
    const abut_vec3 start = point_of(at);
    double extent = 0;
    for (uint32_t step = 0, last = ABUT_NONE; step < MAX_STEPS && extent < enough && at.corner != last; step++) {
        const part from = at;
        const abut_vec3 gone = abut_sub(point_of(from), start);
        const double remaining = abut_max(0, depth - abut_dot(gone, up));
        last = from.corner;
        for (const uint32_t *end = NULL, *corner = fan_of(from, &end); corner < end; corner++) {
            const part both[] = {part_at(from, corner_after(*corner)), part_at(from, corner_before(*corner))};
            for (uint32_t k = 0; k < 2; k++) {
                const abut_vec3 edge = abut_sub(point_of(both[k]), point_of(from));
                const double rise = abut_dot(edge, up), behind = rise > remaining ? remaining / rise : 1;
                const double reached = abut_dot(abut_madd(gone, behind, edge), direction);
                if (reached > extent) {
                    extent = reached;
                    at = behind == 1 ? both[k] : from;
                }
            }
        }
    }
    return extent;
}

/* The unit vector in a triangle's plane that points inwards from one of its sides. */
static abut_vec3 wing_of(part side)
{
    return abut_unit(abut_across(abut_sub(corner_point(side.mesh, corner_before(side.corner)), point_of(side)),
                                 abut_unit(edge_of(side))));
}

/* Whether the surface ends at the side, or falls away from it. */
static bool is_rim(part side, abut_vec3 up)
{
    const uint32_t twin = side.mesh->twins[side.corner];
    return twin == ABUT_NONE || (side_bends(side, GENTLE) && abut_dot(wing_of(part_at(side, twin)), up) < 0);
}

/* Whether a shorter move than its depth takes the vertex out over a rim, together with its neighbours. The corner of a
 * cube that is stacked flush on another is at a rim too, but its neighbours are far from there. */
static bool escapes_sideways(part at, part face, abut_vec3 foot, abut_vec3 up, double depth)
{
    const abut_indices patch = abut_mesh_patch(face.mesh->model, face.corner / 3, foot, foot, depth);
    bool escapes = false;
    for (size_t k = 0; k < 3 * patch.count && !escapes; k++) {
        const part side = part_at(face, 3 * patch.at[k / 3] + (uint32_t)(k % 3));
        const abut_vec3 start = point_of(side);
        const double distance = abut_distance(foot, abut_segment_nearest(start, abut_add(start, edge_of(side)), foot));
        if (distance >= depth || face.mesh->copies[side.corner / 3] || !is_rim(side, up) ||
            fabs(abut_dot(surface_normal(face.mesh, side.corner / 3), up)) < GENTLE)
            continue;
        const double way_out = distance + extent_behind(at, wing_of(side), up, depth, depth);
        /* A sheet may continue in another that shares no points with it, so there the exit must be far shorter. */
        escapes = way_out < (side.mesh->twins[side.corner] == ABUT_NONE && way_out > distance ? FLUSH * depth : depth);
    }
    abut_free(patch.at);
    return escapes;
}

bool vertex_has_sunk(part at, part face, abut_vec3 foot, abut_vec3 up)
{
    const double depth = abut_dot(abut_sub(foot, point_of(at)), up);
    double thickness = abut_max(thickness_at(at), thickness_of(face));
    if (facing_of(at) == 0 || facing_of(face) == 0)
        thickness /= 2; /* a sheet has two sides, so halfway through a solid it could claim either face */
    if (2 * depth <= thickness)
        return !escapes_sideways(at, face, foot, up, depth);
    if (facing_of(at) == 0 && thickness_of(face) > 0)
        return false; /* collide_buried finds the nearest face */
    /* Otherwise more must stand above the surface than the vertex is deep, and the surface must lie between the two. */
    const abut_vec3 middle = abut_lerp(point_of(at), point_of(climb(at, up, 4 * depth)), 0.5);
    return abut_dot(abut_sub(middle, foot), up) > 0 &&
           abut_mesh_buries(face.mesh->model, face.corner / 3, point_of(at),
                            facing_of(at) != 0 && !at.is_container ? interior_of(at) : middle);
}

/* Whether a side that crosses another at `param` can get free by a shorter move than the depth: down one of the other's
 * faces, past its own end. `out` is the other's normal. */
static bool slips_off(part side, double param, part other, abut_vec3 out, double depth)
{
    const uint32_t twin = other.mesh->twins[other.corner];
    const abut_vec3 wings[] = {wing_of(other), wing_of(twin == ABUT_NONE ? other : part_at(other, twin))};
    const abut_vec3 crossing = abut_madd(point_of(side), param, edge_of(side));
    abut_vec3 across = abut_unit(abut_cross(edge_of(other), out));
    across = abut_dot(across, edge_of(side)) > 0 ? abut_neg(across) : across;
    for (uint32_t end = 0; end < 2; end++, across = abut_neg(across)) {
        const part tip = end ? part_at(side, corner_after(side.corner)) : side;
        const abut_vec3 to_tip = abut_sub(point_of(tip), crossing);
        const double overhang = abut_dot(to_tip, across) + extent_behind(tip, across, out, depth, depth);
        const double level = abut_clamp(-abut_min(abut_dot(wings[0], across), abut_dot(wings[1], across)), 0, 1);
        if (overhang * sqrt(1 - level * level) < depth * (1 - level - FLAT))
            return true;
    }
    return false;
}

static double thickness_beside(part side)
{
    const uint32_t twin = side.mesh->twins[side.corner];
    return twin == ABUT_NONE ? 0 : abut_min(thickness_of(side), thickness_of(part_at(side, twin)));
}

/* How far a side's two triangles extend along `back`. This stands in for the thickness at a crease of a sheet. */
static double height_of_wings(part side, abut_vec3 back)
{
    const uint32_t twin = side.mesh->twins[side.corner];
    const abut_vec3 first = abut_sub(corner_point(side.mesh, corner_before(side.corner)), point_of(side));
    const abut_vec3 other =
        twin == ABUT_NONE ? first : abut_sub(corner_point(side.mesh, corner_before(twin)), point_of(side));
    return abut_max(abut_dot(first, back), abut_dot(other, back));
}

bool sides_have_sunk(part a, part b, abut_parameters at, abut_vec3 normal, double depth)
{
    double thickness = abut_max(thickness_beside(a), thickness_beside(b));
    if (thickness == 0)
        thickness = abut_max(height_of_wings(a, abut_neg(normal)), height_of_wings(b, normal));
    return 2 * depth <= thickness && !slips_off(a, at.s, b, abut_neg(normal), depth) &&
           !slips_off(b, at.t, a, normal, depth);
}

/* A vertex, and its projection: the nearest point of the other surface. */
typedef struct projection {
    part at, face;
    uint32_t where; /* the part of the triangle that the foot is on */
    abut_vec3 foot;
    abut_vec3 up;  /* the normal of the face, on its free side */
    double square; /* of the distance to the foot */
    double depth;  /* negative in front of the surface */
} projection;

/* Updates the projection if this triangle is nearer to the vertex. */
static void try_face(projection *best, uint32_t triangle, abut_vec3 up)
{
    const part face = part_at(best->face, 3 * triangle);
    const abut_vec3 point = point_of(best->at);
    uint32_t where = 0;
    const abut_vec3 foot = nearest_on(face, point, &where);
    if (abut_square(abut_sub(foot, point)) >= (1 - ROUNDING) * best->square)
        return;
    const abut_vec3 normal = surface_normal(face.mesh, triangle);
    up = abut_scale(facing_of(face) != 0 ? facing_of(face) : copysign(1, abut_dot(normal, up)), normal);
    *best = (projection){
        best->at, face, where, foot, up, abut_square(abut_sub(foot, point)), abut_dot(abut_sub(foot, point), up)};
    /* The vertex may be beside a rim and not under a valley, or have passed the middle of a solid. */
    if (best->depth < GENTLE * sqrt(best->square) || (thickness_of(face) > 0 && 2 * best->depth > thickness_of(face)))
        best->depth = abut_min(best->depth, 0);
}

/* Projects a vertex by walking from the triangle of an earlier projection, for as long as a neighbour is nearer. */
static projection project(projection from, part at)
{
    projection best = {at, from.face, .square = INFINITY};
    try_face(&best, from.face.corner / 3, from.up);
    for (uint32_t step = 0, last = ABUT_NONE; step < MAX_STEPS && best.where != ABUT_FACE && last != best.face.corner;
         step++) {
        last = best.face.corner;
        const abut_vec3 up = best.up;
        for (const uint32_t *end = NULL, *corner = fan_of(part_at(from.face, last + best.where % 3), &end);
             corner < end; corner++)
            try_face(&best, *corner / 3, up);
    }
    return best;
}

/* Inside a solid the walk ends on the first face that the vertex is behind, so this looks nearby for a nearer one. */
static projection search_nearby(projection best)
{
    if (!(best.depth > 0))
        return best;
    const abut_vec3 point = point_of(best.at), up = best.up;
    const abut_indices patch =
        abut_mesh_patch(best.face.mesh->model, best.face.corner / 3, point, point, AROUND * best.depth);
    for (size_t k = 1; k < patch.count; k++)
        if (!best.face.mesh->copies[patch.at[k]])
            try_face(&best, patch.at[k], up);
    abut_free(patch.at);
    return best;
}

/* Walks to ever deeper neighbouring vertices. Once on a crease it keeps to creases, since a flat face is deepest at its
 * outline or where the other surface has a vertex. */
static projection descend(projection from)
{
    for (uint32_t step = 0; step < MAX_STEPS; step++) {
        const bool on_crease = vertex_bends(from.at, FLAT);
        projection best = from;
        for (const uint32_t *end = NULL, *corner = fan_of(from.at, &end); corner < end; corner++) {
            const projection next = project(from, part_at(from.at, corner_after(*corner)));
            if (next.depth > (1 + ROUNDING) * best.depth && (!on_crease || vertex_bends(next.at, FLAT)))
                best = next;
        }
        if (best.at.corner == from.at.corner)
            break;
        best = search_nearby(best);
        if (!(best.depth > from.depth))
            break;
        from = best;
    }
    return from;
}

/* Whether collide_vertex finds the same contact. */
static bool is_reported(const mesh_pair *query, const projection *vertex, bool is_of_a)
{
    bool candidate = false;
    for (const uint32_t *end = NULL, *corner = fan_of(vertex->at, &end); corner < end; corner++)
        candidate = candidate || is_candidate(part_at(vertex->at, *corner), vertex->face);
    abut_vec3 foot, up;
    return candidate && vertex_touches(query, vertex->at, vertex->face, is_of_a, &foot, &up);
}

static bool is_opposed(const projection *vertex)
{
    bool opposed = false;
    for (const uint32_t *end = NULL, *corner = fan_of(vertex->at, &end); corner < end; corner++) {
        const double facing = facing_of(part_at(vertex->at, *corner)),
                     cosine = abut_dot(surface_normal(vertex->at.mesh, *corner / 3), vertex->up);
        opposed |= (facing != 0 ? -facing * cosine : fabs(cosine)) > OPPOSED;
    }
    return opposed;
}

static double shallow_depth(part side, part face)
{
    const double thickness = abut_max(thickness_of(side), thickness_of(face));
    return SHALLOW * abut_min(abut_length(edge_of(side)), thickness > 0 ? thickness : HUGE_VAL);
}

/* Whether a side pierces a triangle. One that ends just behind it does not count. */
static bool pierces(part side, part face, abut_vec3 area)
{
    const abut_vec3 start = point_of(side), a = point_of(face);
    const double height = abut_dot(abut_sub(start, a), area), rise = abut_dot(edge_of(side), area);
    abut_parameters at;
    return height * (height + rise) < 0 &&
           abut_plane_parameters(a, corner_point(face.mesh, face.corner + 1), corner_point(face.mesh, face.corner + 2),
                                 abut_madd(start, -height / rise, edge_of(side)), &at) &&
           abut_min(abut_min(at.s, at.t), 1 - at.s - at.t) >= -ROUNDING &&
           abut_min(fabs(height), fabs(height + rise)) > shallow_depth(side, face) * abut_length(area);
}

/* The triangle's normal, turned to its free side. For a sheet that is the side of a solid's interior point, or the side
 * that has more of another sheet. */
static abut_vec3 free_side(part side, part face, abut_vec3 normal)
{
    if (facing_of(face) != 0)
        return abut_scale(facing_of(face), normal);
    const bool rising = abut_dot(edge_of(side), normal) > 0;
    const part ends[] = {side, part_at(side, corner_after(side.corner))};
    if (thickness_of(side) > 0)
        return abut_mesh_buries(face.mesh->model, face.corner / 3, point_of(ends[rising]), interior_of(side))
                   ? abut_neg(normal)
                   : normal;
    const double below =
        abut_dot(abut_sub(point_of(face), point_of(climb(ends[!rising], abut_neg(normal), INFINITY))), normal);
    const double above = abut_dot(abut_sub(point_of(climb(ends[rising], normal, below)), point_of(face)), normal);
    return above >= below ? normal : abut_neg(normal);
}

/* Whether the vertex already has this contact with the surface, from another side that pierces the same triangle. */
static bool is_repeated(const mesh_pair *query, abut_vec3 point, bool is_of_a)
{
    const abut_pair *pair = query->pair;
    for (size_t k = query->hits->found.count; k-- > 0;) {
        const abut_found *other = &query->hits->found.at[k];
        if (other->entry != pair->entry || other->i != pair->i || other->j != pair->j)
            break;
        if (abut_distance(is_of_a ? other->hit.on_a : other->hit.on_b, point) <= FLAT * fabs(abut_hit_gap(&other->hit)))
            return true;
    }
    return false;
}

/* A fine mesh may sink deeper than the size of its triangles. No candidate pair then contains the deepest vertex, or
 * that vertex fails the normal cone test. Several sides may lead to one vertex; their hits share a site. */
void collide_buried(const mesh_pair *query, part triangle, part face, bool is_of_a)
{
    const abut_vec3 area = surface_area(face.mesh, face.corner / 3);
    for (uint32_t corner = triangle.corner; corner < triangle.corner + 3; corner++) {
        const part side = part_at(triangle, corner);
        if (triangle.mesh->twins[corner] < corner || !pierces(side, face, area))
            continue;
        const abut_vec3 up = free_side(side, face, abut_unit(area));
        const part sunk_end = abut_dot(edge_of(side), up) > 0 ? side : part_at(triangle, corner_after(corner));
        const projection first = project((projection){.face = face, .up = up}, sunk_end);
        if (!(first.depth > 0))
            continue;
        const projection deepest = descend(search_nearby(first));
        const abut_vec3 point = point_of(deepest.at);
        if (deepest.depth > shallow_depth(side, face) && vertex_bends(deepest.at, FLAT) &&
            (is_opposed(&deepest) || vertex_faces(deepest.at, abut_neg(deepest.up), FLUSH)) &&
            !is_reported(query, &deepest, is_of_a) && !is_repeated(query, point, is_of_a) &&
            (thickness_of(deepest.face) > 0 || vertex_has_sunk(deepest.at, deepest.face, deepest.foot, deepest.up)))
            add_vertex_hit(query, deepest.at, abut_madd(point, deepest.depth, deepest.up), deepest.up, is_of_a);
    }
}
