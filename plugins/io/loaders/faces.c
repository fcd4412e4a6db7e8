/* Converts a file's faces to elements. Concave faces are triangulated by ear clipping (Meisters 1975). */
#include "loader.h"

/* Ear clipping takes quadratic time in the corners. */
enum { MAX_CONCAVE_CORNERS = 20000 };

typedef struct face {
    const abut_vec3 *points;
    const uint32_t *corners;
    abut_vec3 normal; /* of any length */
    double epsilon;   /* an orientation below this is rounding error */
} face;

static face face_of(const abut_topology *mesh, const uint32_t *corners, size_t count)
{
    const abut_vec3 *x = mesh->points.at, first = x[corners[0]];
    abut_vec3 normal = abut_zero();
    for (size_t k = 2; k < count; k++)
        normal = abut_add(normal, abut_cross(abut_sub(x[corners[k - 1]], first), abut_sub(x[corners[k]], first)));
    return (face){x, corners, normal, 1e-12 * abut_square(normal)};
}

/* Positive if three corners wind the same way as the face. */
static double orient(const face *self, size_t a, size_t b, size_t c)
{
    const abut_vec3 origin = self->points[self->corners[a]];
    return abut_dot(self->normal, abut_cross(abut_sub(self->points[self->corners[b]], origin),
                                             abut_sub(self->points[self->corners[c]], origin)));
}

static bool is_covered_by_fan(const face *self, size_t count)
{
    for (size_t k = 2; k < count; k++)
        if (orient(self, 0, k - 1, k) < -self->epsilon)
            return false;
    return true;
}

static void add_triangle(abut_topology *mesh, const face *self, size_t a, size_t b, size_t c)
{
    loader_add_element(mesh, ABUT_TRIANGLE, (const uint32_t[]){self->corners[a], self->corners[b], self->corners[c]});
}

static bool coincide(const face *self, size_t a, size_t b)
{
    return abut_distance(self->points[self->corners[a]], self->points[self->corners[b]]) == 0;
}

/* Whether the corner after `a` is convex, with no other corner in its triangle. A face that runs round a hole passes
 * some points twice, and those do not count. */
static bool is_ear(const face *self, const uint32_t *next, size_t a)
{
    const size_t b = next[a], c = next[b];
    if (orient(self, a, b, c) <= self->epsilon)
        return false;
    for (size_t k = next[c]; k != a; k = next[k])
        if (orient(self, c, a, k) >= -self->epsilon && orient(self, a, b, k) >= -self->epsilon &&
            orient(self, b, c, k) >= -self->epsilon && !coincide(self, k, a) && !coincide(self, k, b) &&
            !coincide(self, k, c))
            return false;
    return true;
}

/* A face that crosses itself runs out of ears. What is left of it becomes a fan. */
static void clip_ears(abut_topology *mesh, const face *self, size_t count)
{
    uint32_t *next = ABUT_NEW(uint32_t, count);
    for (size_t k = 0; k < count; k++)
        next[k] = (uint32_t)((k + 1) % count);
    size_t a = 0;
    for (size_t misses = 0; count > 3 && misses < count; a = next[a]) {
        misses++;
        if (!is_ear(self, next, a))
            continue;
        add_triangle(mesh, self, a, next[a], next[next[a]]);
        next[a] = next[next[a]];
        count--;
        misses = 0;
    }
    for (size_t b = next[a]; next[b] != a; b = next[b])
        add_triangle(mesh, self, a, b, next[b]);
    abut_free(next);
}

void loader_add_element(abut_topology *mesh, abut_element kind, const uint32_t *corners)
{
    for (uint32_t k = 0; k < abut_corners(kind); k++)
        ABUT_PUSH(mesh->elements[kind], corners[k]);
}

bool loader_add_triangles(const abut_text *text, abut_topology *mesh, const uint32_t *corners, size_t count)
{
    const face polygon = count > 3 ? face_of(mesh, corners, count) : (face){.corners = corners};
    if (count <= 3 || is_covered_by_fan(&polygon, count)) {
        for (size_t k = 2; k < count; k++)
            add_triangle(mesh, &polygon, 0, k - 1, k);
        return true;
    }
    if (count > MAX_CONCAVE_CORNERS)
        return abut_text_error(text,
                               "a concave face has %zu corners, and the limit is %d; export the mesh as triangles",
                               count, MAX_CONCAVE_CORNERS);
    clip_ears(mesh, &polygon, count);
    return true;
}

bool loader_add_face(const abut_text *text, abut_topology *mesh, const uint32_t *at, size_t count)
{
    if (count == 2)
        loader_add_element(mesh, ABUT_EDGE, at[0] <= at[1] ? at : (const uint32_t[]){at[1], at[0]});
    if (count == 4)
        loader_add_element(mesh, ABUT_QUAD, at);
    return count == 4 || loader_add_triangles(text, mesh, at, count);
}

void loader_add_strip(abut_topology *mesh, const uint32_t *at, size_t count)
{
    for (size_t k = 2; k < count; k++)
        if (at[k - 2] != at[k - 1] && at[k - 1] != at[k] && at[k] != at[k - 2])
            loader_add_element(mesh, ABUT_TRIANGLE, (const uint32_t[]){at[k - 2 + k % 2], at[k - 1 - k % 2], at[k]});
}

void loader_orient_quads(abut_topology *mesh)
{
    for (size_t q = 0; q < abut_topology_count(mesh, ABUT_QUAD); q++) {
        uint32_t *corners = mesh->elements[ABUT_QUAD].at + 4 * q;
        const face quad = face_of(mesh, corners, 4);
        if (!is_covered_by_fan(&quad, 4))
            memcpy(corners, (const uint32_t[]){corners[1], corners[2], corners[3], corners[0]}, 4 * sizeof *corners);
    }
}
