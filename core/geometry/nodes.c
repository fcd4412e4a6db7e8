/* Samples nodes over a surface, for implicit shapes. */
#include <abut/implicit.h>

/* A node whose normal is shorter than this is on an edge or a corner. */
#define SHARP 0.96

typedef struct sampler {
    const abut_surface *surface;
    double spacing;
    abut_surface nodes;
    abut_hash_map taken;
    abut_points edges;
} sampler;

/* Angle-weighted vertex normals, each scaled by its least cosine with the faces at that vertex. */
static abut_vec3 *normals_of(const abut_surface *surface)
{
    abut_vec3 *normals = ABUT_SCRATCH_ZEROED(abut_vec3, surface->points.count);
    double *cosines = ABUT_SCRATCH(double, surface->points.count);
    for (size_t side = 0; side < surface->triangles.count; side++) {
        const uint32_t point = surface->triangles.at[side], k = (uint32_t)(side % 3);
        const abut_vec3 at = surface->points.at[point], area = abut_surface_area(surface, side / 3);
        const double along = abut_dot(abut_sub(abut_surface_corner(surface, side / 3, (k + 1) % 3), at),
                                      abut_sub(abut_surface_corner(surface, side / 3, (k + 2) % 3), at));
        normals[point] = abut_madd(normals[point], atan2(abut_length(area), along), abut_unit(area));
    }
    for (size_t point = 0; point < surface->points.count; point++) {
        normals[point] = abut_unit(normals[point]);
        cosines[point] = 1;
    }
    for (size_t side = 0; side < surface->triangles.count; side++) {
        const uint32_t point = surface->triangles.at[side];
        const abut_vec3 face = abut_unit_or(abut_surface_area(surface, side / 3), normals[point]);
        cosines[point] = abut_min(cosines[point], abut_dot(face, normals[point]));
    }
    for (size_t point = 0; point < surface->points.count; point++)
        normals[point] = abut_scale(abut_max(cosines[point], 0.01), normals[point]);
    return normals;
}

/* Adds a node unless its grid cell has one. A cell keeps one for each of six directions, so that a thin wall has nodes
 * on both sides, and sharp nodes are counted apart. */
static void add_node(sampler *s, abut_vec3 point, abut_vec3 normal, abut_vec3 edge)
{
    if (abut_square(normal) == 0)
        return;
    const abut_vec3 at = abut_madd(ABUT_GENERIC_DIRECTION, 1 / s->spacing, abut_sub(point, s->surface->points.at[0]));
    const uint32_t axis = abut_max_axis(abut_vec_abs(normal));
    const int64_t cell[] = {(int64_t)floor(at.x), (int64_t)floor(at.y), (int64_t)floor(at.z),
                            2 * axis + (abut_along(normal, axis) > 0), abut_length(normal) < SHARP};
    const uint32_t count = (uint32_t)s->nodes.points.count;
    if (abut_hash_map_add(&s->taken, abut_hash(0, cell, sizeof cell), count) < count)
        return;
    ABUT_PUSH(s->nodes.points, point);
    ABUT_PUSH(s->nodes.normals, normal);
    ABUT_PUSH(s->edges, edge);
}

/* Samples the line between two points, which are left out. */
static void sample_line(sampler *s, abut_vec3 from, abut_vec3 to, abut_vec3 normal)
{
    const uint32_t steps = 2 + (uint32_t)(1.5 * abut_distance(from, to) / s->spacing);
    for (uint32_t k = 1; k < steps; k++)
        add_node(s, abut_lerp(from, to, (double)k / steps), normal,
                 abut_length(normal) < SHARP ? abut_unit(abut_sub(to, from)) : abut_zero());
}

typedef struct crease {
    uint32_t ends[2];
    abut_vec3 normal;
} crease;

static const crease *find_creases(const abut_surface *surface, size_t *count)
{
    crease *found = ABUT_SCRATCH(crease, surface->triangles.count);
    abut_hash_map first_on = {0};
    for (uint32_t side = 0; side < surface->triangles.count; side++) {
        const uint32_t from = surface->triangles.at[side],
                       to = surface->triangles.at[side % 3 == 2 ? side - 2 : side + 1];
        const abut_vec3 face = abut_unit(abut_surface_area(surface, side / 3)),
                        other = abut_unit(abut_surface_area(
                            surface, abut_hash_map_add(&first_on, abut_unordered(from, to), side / 3)));
        const abut_vec3 normal = abut_lerp(face, other, 0.5);
        if (abut_length(normal) < SHARP && abut_square(face) * abut_square(other) * abut_square(normal) > 0)
            found[(*count)++] = (crease){{from, to}, normal};
    }
    abut_hash_map_free(&first_on);
    return found;
}

/* Samples the vertices, the sharpest first, and then points along the creases. */
static void sample_features(sampler *s, const abut_vec3 *normals)
{
    const size_t count = s->surface->points.count;
    const abut_vec3 *x = s->surface->points.at;
    size_t crease_count = 0;
    const crease *creases = find_creases(s->surface, &crease_count);
    uint32_t *meeting = ABUT_SCRATCH_ZEROED(uint32_t, count);
    abut_vec3 *edges = ABUT_SCRATCH_ZEROED(abut_vec3, count);
    for (size_t k = 0; k < 2 * crease_count; k++) {
        const uint32_t *ends = creases[k / 2].ends, at = ends[k % 2];
        edges[at] = ++meeting[at] > 2 ? abut_zero() : abut_unit(abut_sub(x[ends[1]], x[ends[0]]));
    }
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, count);
    for (uint32_t k = 0; k < count; k++)
        order[k] = (abut_keyed){abut_float_key((float)abut_length(normals[k])), k};
    abut_sort(order, count);
    for (size_t k = 0; k < count; k++)
        add_node(s, x[order[k].first], normals[order[k].first], edges[order[k].first]);
    for (const crease *line = creases; line < creases + crease_count; line++)
        sample_line(s, x[line->ends[0]], x[line->ends[1]], line->normal);
}

/* Samples a triangle, in rows along its longest side. */
static void sample_face(sampler *s, size_t triangle)
{
    abut_vec3 ring[5];
    for (uint32_t k = 0; k < 5; k++)
        ring[k] = abut_surface_corner(s->surface, triangle, k % 3);
    const abut_vec3 sides = {abut_distance(ring[1], ring[2]), abut_distance(ring[2], ring[0]),
                             abut_distance(ring[0], ring[1])};
    const abut_vec3 *from = &ring[abut_max_axis(sides)], area = abut_surface_area(s->surface, triangle);
    if (abut_square(abut_unit(area)) == 0)
        return;
    const uint32_t rows = 1 + (uint32_t)(1.5 * abut_length(area) / abut_distance(from[1], from[2]) / s->spacing);
    for (uint32_t row = 0; row < rows; row++)
        sample_line(s, abut_lerp(from[1], from[0], (row + 0.5) / rows), abut_lerp(from[2], from[0], (row + 0.5) / rows),
                    abut_unit(area));
}

abut_nodes abut_nodes_make(const abut_surface *surface, double spacing)
{
    const size_t mark = abut_scratch_mark();
    const abut_vec3 *normals = normals_of(surface);
    sampler s = {surface, spacing};
    if (spacing > 0) {
        sample_features(&s, normals);
        for (size_t t = 0; t < surface->triangles.count / 3; t++)
            sample_face(&s, t);
        abut_hash_map_free(&s.taken);
    }
    for (size_t k = 0; k < surface->points.count && spacing == 0; k++) {
        ABUT_PUSH(s.nodes.points, surface->points.at[k]);
        ABUT_PUSH(s.nodes.normals, abut_unit(normals[k]));
    }
    for (size_t t = 0; t < surface->triangles.count / 3 && spacing == 0; t++)
        s.spacing = abut_max(s.spacing, sqrt(abut_length(abut_surface_area(surface, t))));
    abut_scratch_release(mark);
    return (abut_nodes){abut_bvh_make(&s.nodes), s.spacing, s.edges.at, spacing == 0};
}
