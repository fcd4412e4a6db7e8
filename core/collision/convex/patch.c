/* Queries on a local patch of a triangle mesh. A triangle has two sides and no inside, so only the surface around it
 * can tell whether a point behind it has sunk through, or has merely come round a rim. */
#include "seams.h"

/* An edge counts as a rim if the neighbour falls away by more than this sine. */
#define STEEP 0.7
/* A triangle is pierced up to this fraction of its size beyond its edges, so that nothing slips between two. */
#define ROUNDING 1e-9
/* Intersections within this fraction of a segment count as one. */
#define SAME_PLACE 1e-6

static bool has_vertex(const abut_model *mesh, uint32_t triangle, uint32_t vertex)
{
    const uint32_t *corners = mesh->vertices + 3 * (size_t)triangle;
    return corners[0] == vertex || corners[1] == vertex || corners[2] == vertex;
}

/* The model has the topology's triangles first, and then two for each quad. */
abut_indices triangles_with(const abut_model *mesh, uint32_t first, uint32_t second)
{
    const abut_buckets *triangles = &mesh->topology->around[ABUT_TRIANGLE], *quads = &mesh->topology->around[ABUT_QUAD];
    const uint32_t first_half = (uint32_t)abut_topology_count(mesh->topology, ABUT_TRIANGLE);
    const size_t capacity = triangles->start[first + 1] - triangles->start[first] +
                            2 * (size_t)(quads->start[first + 1] - quads->start[first]);
    abut_indices found = {ABUT_SCRATCH(uint32_t, capacity), 0, capacity};
    for (uint32_t k = triangles->start[first]; k < triangles->start[first + 1]; k++)
        if (has_vertex(mesh, triangles->members[k], second))
            found.at[found.count++] = triangles->members[k];
    for (uint32_t k = 2 * quads->start[first]; k < 2 * quads->start[first + 1]; k++) {
        const uint32_t half = first_half + 2 * quads->members[k / 2] + k % 2;
        if (has_vertex(mesh, half, first) && has_vertex(mesh, half, second))
            found.at[found.count++] = half;
    }
    return found;
}

static double distance_to_side(const abut_model *mesh, uint32_t triangle, uint32_t side, abut_vec3 from, abut_vec3 to)
{
    const abut_vec3 start = abut_model_point(mesh, triangle, side),
                    end = abut_model_point(mesh, triangle, (side + 1) % 3);
    const abut_parameters at = abut_segments_closest(start, end, from, to);
    return abut_distance(abut_lerp(start, end, at.s), abut_lerp(from, to, at.t));
}

abut_indices abut_mesh_patch(const abut_model *mesh, uint32_t triangle, abut_vec3 from, abut_vec3 to, double radius)
{
    abut_indices patch = {0};
    abut_hash_map seen = {0};
    ABUT_PUSH(patch, triangle);
    for (size_t next = 0; next < 3 * patch.count && is_surface(mesh); next++) {
        const uint32_t current = patch.at[next / 3], side = (uint32_t)(next % 3);
        if (distance_to_side(mesh, current, side, from, to) > radius)
            continue;
        const size_t mark = abut_scratch_mark();
        const abut_indices beyond = triangles_with(mesh, abut_model_vertex(mesh, current, side),
                                                   abut_model_vertex(mesh, current, (side + 1) % 3));
        for (size_t k = 0; k < beyond.count; k++)
            if (beyond.at[k] != triangle &&
                abut_hash_map_add(&seen, beyond.at[k], (uint32_t)patch.count) == patch.count)
                ABUT_PUSH(patch, beyond.at[k]);
        abut_scratch_release(mark);
    }
    abut_hash_map_free(&seen);
    return patch;
}

/* The unit vector in the triangle's plane that points inwards, at right angles to the edge from `start` to `end`. */
static abut_vec3 wing_of(const abut_model *mesh, uint32_t triangle, uint32_t start, uint32_t end)
{
    const uint32_t *corners = mesh->vertices + 3 * (size_t)triangle;
    const abut_vec3 *x = mesh->state->x, third = x[corners[0] ^ corners[1] ^ corners[2] ^ start ^ end];
    return abut_unit(abut_across(abut_sub(third, x[start]), abut_unit(abut_sub(x[end], x[start]))));
}

/* Whether the surface ends at a side, or falls away from it, as seen from above. */
static bool is_rim(const abut_model *mesh, uint32_t triangle, uint32_t side, abut_vec3 up)
{
    if (!is_surface(mesh))
        return true;
    const uint32_t start = abut_model_vertex(mesh, triangle, side),
                   end = abut_model_vertex(mesh, triangle, (side + 1) % 3);
    if (start == end)
        return false;
    const abut_vec3 inwards = wing_of(mesh, triangle, start, end);
    const size_t mark = abut_scratch_mark();
    const abut_indices beyond = triangles_with(mesh, start, end);
    bool goes_on = false;
    for (size_t k = 0; k < beyond.count; k++) {
        const abut_vec3 wing = wing_of(mesh, beyond.at[k], start, end);
        const double rise = abut_dot(wing, up);
        goes_on |= beyond.at[k] != triangle && rise > -STEEP && (abut_dot(wing, inwards) <= 0 || rise > STEEP);
    }
    abut_scratch_release(mark);
    return !goes_on;
}

/* The parameter in [0, 1] at which a segment intersects a triangle, or -1. */
static double piercing(const abut_model *mesh, uint32_t triangle, abut_vec3 from, abut_vec3 to)
{
    const abut_vec3 a = abut_model_point(mesh, triangle, 0), b = abut_model_point(mesh, triangle, 1),
                    c = abut_model_point(mesh, triangle, 2), normal = abut_cross(abut_sub(b, a), abut_sub(c, a));
    const double start = abut_dot(abut_sub(from, a), normal), end = abut_dot(abut_sub(to, a), normal);
    abut_parameters at;
    if (start * end > 0 || start == end ||
        !abut_plane_parameters(a, b, c, abut_lerp(from, to, start / (start - end)), &at))
        return -1;
    return abut_min(abut_min(at.s, at.t), 1 - at.s - at.t) >= -ROUNDING ? start / (start - end) : -1;
}

/* An intersection at an edge or vertex is found in each triangle there, and counts once. */
bool mesh_lies_between(const abut_model *mesh, uint32_t triangle, abut_vec3 from, abut_vec3 to)
{
    const double radius = abut_distance(face_nearest(mesh, triangle, from), from) + abut_distance(from, to) / 2;
    const abut_indices patch = abut_mesh_patch(mesh, triangle, from, to, radius);
    const size_t mark = abut_scratch_mark();
    double *places = ABUT_SCRATCH(double, patch.count);
    size_t count = 0;
    for (size_t k = 0; k < patch.count; k++) {
        places[count] = piercing(mesh, patch.at[k], from, to);
        bool fresh = places[count] >= 0;
        for (size_t known = 0; known < count; known++)
            fresh &= fabs(places[known] - places[count]) > SAME_PLACE;
        count += fresh;
    }
    abut_scratch_release(mark);
    abut_free(patch.at);
    return count % 2 == 1;
}

static bool has_nearer_rim(const abut_model *mesh, uint32_t triangle, abut_vec3 point)
{
    const abut_vec3 foot = face_nearest(mesh, triangle, point), normal = face_normal(mesh, triangle);
    const abut_vec3 up = abut_dot(abut_sub(foot, point), normal) < 0 ? abut_neg(normal) : normal;
    const double depth = abut_distance(foot, point);
    const abut_indices patch = abut_mesh_patch(mesh, triangle, foot, foot, depth);
    bool found = false;
    for (size_t k = 0; k < 3 * patch.count && !found; k++) {
        const uint32_t face = patch.at[k / 3], side = (uint32_t)(k % 3);
        found = distance_to_side(mesh, face, side, foot, foot) < depth && is_rim(mesh, face, side, up);
    }
    abut_free(patch.at);
    return found;
}

bool abut_mesh_buries(const abut_model *mesh, uint32_t triangle, abut_vec3 behind, abut_vec3 in_front)
{
    return !has_nearer_rim(mesh, triangle, behind) && mesh_lies_between(mesh, triangle, behind, in_front);
}
