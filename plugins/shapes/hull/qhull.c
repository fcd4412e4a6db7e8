/* The convex hull of a point cloud, by Qhull, which merges faces that are coplanar but for rounding. */
#include "hull.h"

#include <libqhull_r/libqhull_r.h>
#include <libqhull_r/poly_r.h>

#include <stdlib.h>

/* A hull that is thinner than this fraction of its length is flat. */
#define THINNEST 1e-9

/* Qhull's state, and the stream that keeps its messages. */
typedef struct session {
    qhT *qh;
    FILE *stream;
    char *messages;
    size_t length;
} session;

/* The corners of each face, anticlockwise, as indices of the given points. */
typedef struct face_list {
    abut_indices corners, start;
    abut_points normals;
} face_list;

static void end_session(void *data)
{
    session *run = data;
    if (run->qh) {
        int pieces = 0, bytes = 0;
        qh_freeqhull(run->qh, !qh_ALL);
        qh_memfreeshort(run->qh, &pieces, &bytes);
    }
    if (run->stream)
        fclose(run->stream);
    free(run->qh);
    free(run->messages);
    *run = (session){0};
}

/* The offset of the point that is furthest from the span of the unit `axes` through the first point. */
static abut_vec3 furthest(const abut_points *points, const abut_vec3 *axes, uint32_t count)
{
    abut_vec3 best = abut_zero();
    for (size_t i = 1; i < points->count; i++) {
        abut_vec3 away = abut_sub(points->at[i], points->at[0]);
        for (uint32_t k = 0; k < count; k++)
            away = abut_across(away, axes[k]);
        best = abut_square(away) > abut_square(best) ? away : best;
    }
    return best;
}

/* Sets the cloud's length, and returns its number of dimensions. */
static uint32_t measure(const abut_points *points, double *length)
{
    abut_vec3 axes[3];
    *length = abut_length(furthest(points, NULL, 0));
    uint32_t count = 0;
    for (; count < 3; count++) {
        const abut_vec3 away = furthest(points, axes, count);
        if (!(abut_length(away) > THINNEST * *length))
            break;
        axes[count] = abut_unit(away);
    }
    return count;
}

static void add_face(qhT *qh, facetT *facet, face_list *faces)
{
    setT *vertices = qh_facet3vertex(qh, facet);
    for (int k = qh_setsize(qh, vertices); k-- > 0;) /* Qhull lists them clockwise */
        ABUT_PUSH(faces->corners, (uint32_t)qh_pointid(qh, ((vertexT *)vertices->e[k].p)->point));
    qh_settempfree(qh, &vertices);
    ABUT_PUSH(faces->start, (uint32_t)faces->corners.count);
    ABUT_PUSH(faces->normals, abut_vec(facet->normal[0], facet->normal[1], facet->normal[2]));
}

/* Runs Qhull at unit size. Its merge tolerance grows with the distance from the origin, as rounding error does. */
static bool find_faces(const abut_points *points, double length, face_list *faces)
{
    coordT *scaled = ABUT_SCRATCH(coordT, 3 * points->count);
    for (size_t k = 0; k < 3 * points->count; k++)
        scaled[k] = abut_along(abut_sub(points->at[k / 3], points->at[0]), (uint32_t)(k % 3)) / length;
    char options[64];
    snprintf(options, sizeof options, "qhull C-%.0fe-14", ceil(1 + abut_length(points->at[0]) / length));

    session *run = ABUT_NEW(session, 1);
    abut_defer(end_session, run);
    run->stream = open_memstream(&run->messages, &run->length);
    run->qh = run->stream ? malloc(sizeof(qhT)) : NULL;
    if (!run->qh)
        abut_out_of_memory();
    qh_zero(run->qh, run->stream);
    const int fault = qh_new_qhull(run->qh, 3, (int)points->count, scaled, False, options, NULL, run->stream);
    if (fault == qh_ERRmem)
        abut_out_of_memory();
    ABUT_PUSH(faces->start, 0);
    for (facetT *facet = run->qh->facet_list; !fault && facet && facet->next; facet = facet->next)
        add_face(run->qh, facet, faces);
    end_session(run);
    return !fault;
}

/* Keeps the points that are corners, and renumbers the corners by them. */
static abut_points keep_vertices(const abut_points *points, abut_indices *corners)
{
    abut_points vertices = {0};
    ABUT_RESERVE(vertices, 4);
    uint32_t *number = ABUT_SCRATCH_ZEROED(uint32_t, points->count);
    for (uint32_t *corner = corners->at; corner < corners->at + corners->count; corner++) {
        if (number[*corner] == 0) {
            ABUT_PUSH(vertices, points->at[*corner]);
            number[*corner] = (uint32_t)vertices.count;
        }
        *corner = number[*corner] - 1;
    }
    return vertices;
}

/* Builds the half-edges. False if one has no twin. */
static bool join_sides(const face_list *faces, const abut_points *vertices, abut_polyhedron *solid)
{
    const size_t count = faces->corners.count, face_count = faces->normals.count;
    const uint32_t *corners = faces->corners.at, *start = faces->start.at;
    const abut_buckets leaving = abut_buckets_make(corners, count, vertices->count);
    uint32_t *slot = ABUT_SCRATCH(uint32_t, count), *first_side = ABUT_NEW(uint32_t, face_count);
    for (uint32_t k = 0; k < count; k++)
        slot[leaving.members[k]] = k;
    abut_half_edge *sides = ABUT_NEW(abut_half_edge, count);
    abut_hash_map seen = {0};
    for (uint32_t face = 0; face < face_count; face++)
        for (uint32_t k = start[face]; k < start[face + 1]; k++) {
            const uint32_t next = k + 1 < start[face + 1] ? k + 1 : start[face], from = corners[k], to = corners[next];
            const uint32_t twin = abut_hash_map_add(&seen, abut_unordered(from, to), slot[k]);
            sides[slot[k]] = (abut_half_edge){
                from, to, face, twin, slot[next], abut_unit(abut_sub(vertices->at[to], vertices->at[from]))};
            sides[twin].twin = first_side[face] = slot[k];
        }
    abut_hash_map_free(&seen);
    *solid = (abut_polyhedron){(uint32_t)vertices->count,
                               (uint32_t)face_count,
                               vertices->at,
                               abut_copy(leaving.start, vertices->count + 1, sizeof(uint32_t)),
                               sides,
                               faces->normals.at,
                               first_side};
    bool joined = true;
    for (uint32_t k = 0; k < count; k++)
        joined &= sides[sides[k].twin].from == sides[k].to && sides[sides[k].twin].twin == k;
    return joined;
}

const char *hull_make(const abut_points *points, abut_polyhedron *solid)
{
    static const char *const too_flat[] = {
        "the points are all in one place, so their hull has no volume; give at least four, not in one plane",
        "the points lie on one line, so their hull has no volume; add some off it, or use a CapsuleCollisionModel",
        "the points lie in one plane, so their hull has no volume; add one off it, or use a TriangleCollisionModel"};
    double length = 0;
    const uint32_t dimensions = measure(points, &length);
    if (dimensions < 3)
        return too_flat[dimensions];
    face_list faces = {0};
    bool done = points->count <= ABUT_MAX_ELEMENTS && find_faces(points, length, &faces);
    if (done) {
        const abut_points vertices = keep_vertices(points, &faces.corners);
        done = join_sides(&faces, &vertices, solid);
    }
    abut_free(faces.corners.at);
    abut_free(faces.start.at);
    return done ? NULL : "rounding leaves the hull of the points in doubt; remove those that all but coincide";
}

void hull_free(abut_polyhedron *solid)
{
    const void *const blocks[] = {solid->vertices, solid->leaving, solid->sides, solid->normals, solid->first_side};
    for (size_t k = 0; k < ABUT_COUNT(blocks); k++)
        abut_free((void *)(uintptr_t)blocks[k]); /* NOLINT(performance-no-int-to-ptr): they were made here, not const */
    *solid = (abut_polyhedron){0};
}
