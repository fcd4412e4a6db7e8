/* The polygons on which a hull rests. Points that were written with few digits break a flat side into several faces, so
 * those are merged here, while the polyhedron itself stays exact. */
#include "hull.h"

/* How far a corner may be from the plane of a face and count as coplanar, as a fraction of the hull's size. */
#define LEVEL 1e-5

typedef struct face_patch {
    const abut_polyhedron *solid;
    double level; /* m */
    bool *taken;  /* for each face */
    uint32_t *faces;
    abut_vec3 *points;
    size_t face_count, point_count; /* of the present patch */
} face_patch;

/* Writes the corners of a face, and returns their number. */
static size_t list_corners(const abut_polyhedron *solid, uint32_t face, abut_vec3 *corners)
{
    size_t count = 0;
    uint32_t side = solid->first_side[face];
    do {
        corners[count++] = solid->vertices[solid->sides[side].from];
        side = solid->sides[side].next;
    } while (side != solid->first_side[face]);
    return count;
}

abut_vec3 polygon_area(const abut_vec3 *corners, size_t count)
{
    abut_vec3 area = abut_zero();
    for (size_t k = 2; k < count; k++)
        area = abut_add(area, abut_cross(abut_sub(corners[k - 1], corners[0]), abut_sub(corners[k], corners[0])));
    return area;
}

static void take_if_level(face_patch *patch, uint32_t seed, uint32_t face)
{
    const abut_polyhedron *solid = patch->solid;
    if (patch->taken[face] || abut_dot(solid->normals[face], solid->normals[seed]) < 0.9)
        return;
    abut_vec3 *corners = patch->points + patch->point_count;
    const size_t count = list_corners(solid, face, corners);
    for (size_t k = 0; k < count && face != seed; k++)
        if (abut_dot(abut_sub(face_corner(solid, seed), corners[k]), solid->normals[seed]) > patch->level)
            return;
    patch->taken[face] = true;
    patch->faces[patch->face_count++] = face;
    patch->point_count += count;
}

static void gather_patch(face_patch *patch, uint32_t seed)
{
    const abut_polyhedron *solid = patch->solid;
    patch->face_count = patch->point_count = 0;
    take_if_level(patch, seed, seed);
    for (size_t k = 0; k < patch->face_count; k++) {
        uint32_t side = solid->first_side[patch->faces[k]];
        do {
            take_if_level(patch, seed, solid->sides[solid->sides[side].twin].face);
            side = solid->sides[side].next;
        } while (side != solid->first_side[patch->faces[k]]);
    }
}

static abut_vec3 furthest_from(const face_patch *patch, abut_vec3 from)
{
    abut_vec3 best = from;
    for (const abut_vec3 *point = patch->points; point < patch->points + patch->point_count; point++)
        best = abut_square(abut_sub(*point, from)) > abut_square(abut_sub(best, from)) ? *point : best;
    return best;
}

/* Starts from a diagonal, and keeps adding the point that adds most area. Returns the number of corners. */
static uint32_t widest_polygon(const face_patch *patch, abut_vec3 normal, abut_vec3 corners[ABUT_FACE_CORNERS])
{
    corners[0] = furthest_from(patch, patch->points[0]);
    corners[1] = furthest_from(patch, corners[0]);
    uint32_t count = 2;
    for (; count < ABUT_FACE_CORNERS; count++) {
        double max = count > 2 ? LEVEL * abut_length(polygon_area(corners, count)) : 0;
        const abut_vec3 *best = NULL;
        uint32_t slot = 0;
        for (uint32_t k = 0; k < count; k++) {
            const abut_vec3 beyond = abut_cross(abut_sub(corners[(k + 1) % count], corners[k]), normal);
            for (const abut_vec3 *point = patch->points; point < patch->points + patch->point_count; point++) {
                const double gain = abut_dot(abut_sub(*point, corners[k]), beyond);
                best = gain > max ? point : best;
                slot = gain > max ? k + 1 : slot;
                max = abut_max(gain, max);
            }
        }
        if (!best)
            break;
        memmove(corners + slot + 1, corners + slot, (count - slot) * sizeof *corners);
        corners[slot] = *best;
    }
    return count;
}

/* The lowest corner comes first, so that the plane through it lies within the hull and shows no false overlap. */
static outline add_outline(const face_patch *patch, abut_vec3 normal, abut_points *list)
{
    abut_vec3 corners[ABUT_FACE_CORNERS];
    const outline polygon = {(uint32_t)list->count, widest_polygon(patch, normal, corners)};
    const abut_vec3 area = polygon_area(corners, polygon.count);
    uint32_t lowest = 0;
    for (uint32_t k = 1; k < polygon.count; k++)
        lowest = abut_dot(abut_sub(corners[k], corners[lowest]), area) < 0 ? k : lowest;
    for (uint32_t k = 0; k < polygon.count; k++)
        ABUT_PUSH(*list, corners[(lowest + k) % polygon.count]);
    return polygon;
}

outline *outlines_make(const abut_polyhedron *solid, abut_points *corners)
{
    const uint32_t count = solid->face_count;
    face_patch patch = {solid, 0, ABUT_SCRATCH_ZEROED(bool, count), ABUT_SCRATCH(uint32_t, count),
                        ABUT_SCRATCH(abut_vec3, solid->leaving[solid->vertex_count])};
    for (uint32_t v = 0; v < solid->vertex_count; v++)
        patch.level = abut_max(patch.level, LEVEL * abut_distance(solid->vertices[v], solid->vertices[0]));
    abut_keyed *by_area = ABUT_SCRATCH(abut_keyed, count);
    for (uint32_t face = 0; face < count; face++) {
        const double area = abut_length(polygon_area(patch.points, list_corners(solid, face, patch.points)));
        by_area[face].first = face;
        memcpy(&by_area[face].key, &area, sizeof area); /* the bits of positive numbers rise with them */
    }
    abut_sort(by_area, count);
    outline *outlines = ABUT_NEW(outline, count);
    for (uint32_t k = count; k-- > 0;) {
        if (patch.taken[by_area[k].first])
            continue;
        gather_patch(&patch, by_area[k].first);
        const outline polygon = add_outline(&patch, solid->normals[by_area[k].first], corners);
        for (size_t f = 0; f < patch.face_count; f++)
            outlines[patch.faces[f]] = polygon;
    }
    return outlines;
}
