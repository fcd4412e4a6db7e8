/* Cutting a piece in two, and wrapping each half in its hull. */
#include "piece.h"

static bool is_in_cell(const decomposition *acd, const piece *chunk, abut_vec3 point)
{
    for (size_t k = 0; k < chunk->cuts.count; k++)
        if (height_over(chunk->cuts.at[k], point) > acd->rounding)
            return false;
    return true;
}

/* Every vertex of a piece is on the mesh, but for those where three cuts meet within the solid. */
static void add_inner_corners(const decomposition *acd, const piece *chunk, abut_points *points)
{
    const plane *cuts = chunk->cuts.at;
    abut_vec3 middle = abut_zero();
    for (size_t k = 0; k < chunk->corners.count; k++)
        middle = abut_madd(middle, 1 / (double)chunk->corners.count, chunk->corners.at[k]);
    for (size_t i = 2; i < chunk->cuts.count; i++)
        for (size_t j = 1; j < i; j++)
            for (size_t k = 0; k < j; k++) {
                const abut_mat3 normals = abut_mat_columns(cuts[i].normal, cuts[j].normal, cuts[k].normal);
                if (fabs(abut_mat_determinant(normals)) < 1e-7)
                    continue;
                const abut_vec3 corner = abut_apply_transposed(abut_mat_inverse(normals),
                                                               abut_vec(cuts[i].level, cuts[j].level, cuts[k].level));
                if (is_in_cell(acd, chunk, corner) && abut_bvh_contains(&acd->mesh, abut_lerp(corner, middle, 1e-5)))
                    ABUT_PUSH(*points, corner);
            }
}

bool piece_wrap(const decomposition *acd, piece *chunk)
{
    const size_t mark = abut_scratch_mark();
    abut_points points = {0};
    abut_hash_map known = {0};
    for (const abut_vec3 *p = chunk->corners.at; p < chunk->corners.at + chunk->corners.count; p++) {
        const abut_vec3 at = abut_scale(0.01 / acd->rounding, abut_sub(*p, chunk->corners.at[0]));
        const int64_t cell[] = {llround(at.x), llround(at.y), llround(at.z)};
        if (abut_hash_map_add(&known, abut_hash(0, cell, sizeof cell), (uint32_t)points.count) == points.count)
            ABUT_PUSH(points, *p);
    }
    add_inner_corners(acd, chunk, &points);
    const bool solid = chunk->corners.count > 0 && !hull_make(&points, &chunk->solid);
    abut_hash_map_free(&known);
    abut_free(points.at);
    abut_scratch_release(mark);
    if (!solid)
        return false;
    for (uint32_t f = 0; f < chunk->solid.face_count; f++)
        ABUT_PUSH(chunk->faces,
                  (plane){chunk->solid.normals[f], abut_dot(chunk->solid.normals[f], face_corner(&chunk->solid, f))});
    chunk->volume = hull_bulk(&chunk->solid).volume;
    hull_extent(&chunk->solid, &chunk->low, &chunk->high);
    return true;
}

static double snapped_height(const decomposition *acd, plane cut, abut_vec3 point)
{
    const double height = height_over(cut, point);
    return fabs(height) > 100 * acd->rounding ? height : 0;
}

/* Adds the part of a polygon below the cut to a half. A polygon in the plane goes with the solid behind it. */
static void keep_below(const decomposition *acd, const abut_vec3 *corners, size_t count, plane cut, piece *half)
{
    bool below = false, above = false;
    const abut_vec3 area = polygon_area(corners, count);
    for (size_t k = 0; k < count; k++) {
        below |= snapped_height(acd, cut, corners[k]) < 0;
        above |= snapped_height(acd, cut, corners[k]) > 0;
    }
    if (!below && (above || abut_dot(area, cut.normal) <= 0.5 * abut_length(area)))
        return;
    for (size_t k = 0; k < count; k++) {
        const abut_vec3 from = corners[k], to = corners[(k + 1) % count];
        const double heights[] = {snapped_height(acd, cut, from), snapped_height(acd, cut, to)};
        if (heights[0] <= 0)
            ABUT_PUSH(half->corners, from);
        if (heights[0] * heights[1] < 0)
            ABUT_PUSH(half->corners, abut_lerp(from, to, heights[0] / (heights[0] - heights[1])));
    }
    ABUT_PUSH(half->ends, (uint32_t)half->corners.count);
}

static bool take_half(const decomposition *acd, const piece *chunk, plane cut, piece *half)
{
    for (size_t k = 0; k <= chunk->cuts.count; k++)
        ABUT_PUSH(half->cuts, k < chunk->cuts.count ? chunk->cuts.at[k] : cut);
    for (size_t k = 0, begin = 0; k < chunk->ends.count; begin = chunk->ends.at[k++])
        keep_below(acd, chunk->corners.at + begin, chunk->ends.at[k] - begin, cut, half);
    for (const uint32_t *node = chunk->nodes.at; node < chunk->nodes.at + chunk->nodes.count; node++)
        if (height_over(
                cut, abut_madd(acd->nodes.points.at[*node], -1000 * acd->rounding, acd->nodes.normals.at[*node])) < 0)
            ABUT_PUSH(half->nodes, *node);
    return piece_wrap(acd, half);
}

bool piece_cut(const decomposition *acd, const piece *chunk, plane cut, piece halves[2])
{
    halves[0] = halves[1] = (piece){0};
    if (take_half(acd, chunk, cut, &halves[0]) &&
        take_half(acd, chunk, (plane){abut_neg(cut.normal), -cut.level}, &halves[1]))
        return true;
    piece_free(&halves[0]);
    piece_free(&halves[1]);
    return false;
}

void piece_free(piece *chunk)
{
    void *const blocks[] = {chunk->cuts.at, chunk->corners.at, chunk->ends.at, chunk->nodes.at, chunk->faces.at};
    for (size_t k = 0; k < ABUT_COUNT(blocks); k++)
        abut_free(blocks[k]);
    hull_free(&chunk->solid);
}
