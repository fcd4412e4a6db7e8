/* A convex solid against one triangle of a surface. Alone, the triangle would meet the solid at its sides in any
 * direction. Where its neighbours hide that direction it meets the solid along its own normal instead, and so measures
 * the depth of what has sunk through the surface, however small the triangle is. */
#include "manifold.h"

/* An edge or a face of a solid lies against a triangle when its slope to that is below this. */
#define LYING 0.01
/* The sine of a seam that is no rim. */
#define GENTLE 0.7
/* Parts of the solid's height above the triangle: a length that is only rounding, and how deep a loose point or line
 * may sink while its frame still tells its side. */
#define ROUNDING 1e-11
#define LOOSE_DEPTH 0.5
/* A part of a depth. */
#define JUST_ABOVE 0.01

/* The solid as the triangle's plane sees it. Points are on its true surface. */
typedef struct view {
    abut_vec3 corner;          /* of the triangle */
    abut_vec3 up;              /* the normal, on the side where most of the solid is */
    abut_vec3 lowest, highest; /* the second is known only if the first is behind the plane */
    bool by_frame;             /* the solid is a loose part, and `highest` the centre of the frame that carries it */
} view;

static double height_of(const view *seen, abut_vec3 point)
{
    return abut_dot(abut_sub(point, seen->corner), seen->up);
}

static abut_vec3 furthest(const abut_convex *solid, abut_vec3 direction)
{
    return abut_madd(abut_convex_support(solid, direction), solid->radius, direction);
}

/* A point or a line has no thickness, and may be wholly behind the plane. It belongs on the side of its frame. */
static void look_from_frame(const meeting *pair, view *seen)
{
    const abut_model *loose = pair->b.model;
    const uint32_t frame = loose->shape->mesh ? abut_model_frame(loose, pair->b.element) : ABUT_NONE;
    if (frame == ABUT_NONE)
        return;
    view own = {.corner = seen->corner, .up = seen->up, .by_frame = true};
    own.highest = abut_sub(loose->state->root->x[frame], pair->origin);
    own.up = height_of(&own, own.highest) < 0 ? abut_neg(own.up) : own.up;
    own.lowest = furthest(&pair->b, abut_neg(own.up));
    if (-height_of(&own, own.lowest) < LOOSE_DEPTH * height_of(&own, own.highest))
        *seen = own;
}

static view look_from_face(const meeting *pair)
{
    view seen = {.corner = abut_sub(abut_model_point(pair->a.model, pair->a.element, 0), pair->origin),
                 .up = face_normal(pair->a.model, pair->a.element)};
    seen.up = height_of(&seen, pair->b.inside) < 0 ? abut_neg(seen.up) : seen.up;
    seen.lowest = seen.highest = furthest(&pair->b, abut_neg(seen.up));
    if (height_of(&seen, seen.lowest) < 0) {
        seen.highest = furthest(&pair->b, seen.up);
        if (height_of(&seen, seen.lowest) + height_of(&seen, seen.highest) < 0)
            seen = (view){seen.corner, abut_neg(seen.up), seen.highest, seen.lowest};
    }
    look_from_frame(pair, &seen);
    return seen;
}

/* A point of the world that is well inside the solid. Unless the solid has sunk by half, it is on the free side of the
 * surface, even where a slope's plane has it behind. */
static abut_vec3 middle_of(const meeting *pair, const view *seen)
{
    if (seen->by_frame)
        return abut_add(pair->origin, seen->highest);
    const abut_vec3 axes[] = {pair->b.axes.x, pair->b.axes.y, pair->b.axes.z};
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 0; k < 6; k++)
        sum = abut_add(
            sum, abut_convex_support(&pair->b,
                                     abut_scale(k < 3 ? 1 : -1, abut_madd(axes[k % 3], 1e-3, ABUT_GENERIC_DIRECTION))));
    /* The mean of a lopsided solid's extremes may lie behind the plane though most of its height is in front. */
    const abut_vec3 mean = abut_scale(1.0 / 6, sum);
    const double height = height_of(seen, mean), top = height_of(seen, seen->highest),
                 clear = (height_of(seen, seen->lowest) + top) / 4;
    if (height >= clear || height >= top)
        return abut_add(pair->origin, mean);
    return abut_add(pair->origin, abut_lerp(mean, seen->highest, (clear - height) / (top - height)));
}

static bool has_sunk(const meeting *pair, const view *seen, abut_vec3 point)
{
    return height_of(seen, point) < 0 &&
           abut_mesh_buries(pair->a.model, pair->a.element, abut_add(pair->origin, point), middle_of(pair, seen));
}

/* Whether the solid's lowest point is this triangle's to report. It is if it lies over the face; or if it has sunk
 * under a valley, where it lies over no face, and no neighbour is nearer to it. */
static bool owns_lowest(const meeting *pair, const view *seen)
{
    const abut_model *mesh = pair->a.model;
    const abut_vec3 core = abut_madd(seen->lowest, pair->b.radius, seen->up);
    abut_vec3 corners[3];
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = abut_sub(abut_sub(abut_model_point(mesh, pair->a.element, k), pair->origin), core);
    uint32_t part = 0;
    const abut_vec3 way = abut_triangle_nearest(corners[0], corners[1], corners[2], abut_zero(), &part);
    const double aside = abut_length(abut_across(way, seen->up)), depth = abut_dot(way, seen->up);
    if (part == ABUT_FACE || aside <= ROUNDING * abut_distance(core, pair->b.inside))
        return true;
    return aside < 2 * depth && !abut_mesh_hides(mesh, pair->a.element, abut_add(pair->origin, abut_add(core, way)),
                                                 abut_unit(abut_neg(way)));
}

static abut_hit lowest_hit(const view *seen)
{
    return (abut_hit){abut_madd(seen->lowest, -height_of(seen, seen->lowest), seen->up), seen->lowest, seen->up, 0, 0};
}

/* Whether a corner of the solid's face is as low as its lowest point, and so stands for that. */
static bool face_has_lowest(const meeting *pair, const view *seen)
{
    const abut_convex *solid = &pair->b;
    const abut_shape *shape = solid->model->shape;
    abut_vec3 corners[ABUT_FACE_CORNERS];
    const abut_vec3 down = abut_apply_transposed(solid->axes, abut_neg(seen->up));
    const uint32_t count = shape->face ? shape->face(solid->model, solid->element, down, corners) : 0;
    const abut_vec3 lowest = shape->support(solid->model, solid->element, down);
    bool has = false;
    for (uint32_t k = 0; k < count; k++) {
        const abut_vec3 apart = abut_sub(lowest, corners[k]);
        has |= abut_square(apart) > 0 && abut_dot(apart, down) <= ROUNDING * abut_length(apart);
    }
    return has;
}

static bool is_lying(const meeting *pair, const view *seen, const abut_hit *hit)
{
    const abut_vec3 rise = abut_sub(hit->on_b, seen->lowest);
    return abut_dot(rise, seen->up) <= LYING * abut_length(rise) + pair->apart.tolerance;
}

static double least_gap(const abut_hit *hits, size_t count)
{
    double least = INFINITY;
    for (size_t k = 0; k < count; k++)
        least = abut_min(least, abut_hit_gap(&hits[k]));
    return least;
}

/* The solid's points over the face. Those that are deeper than the triangle's own gap must have sunk through the
 * surface. Where `hidden`, the triangle's sides touch only what lies flat on them. */
static size_t meet_face(const meeting *pair, const view *seen, bool hidden, abut_hit found[ABUT_MANIFOLD_POINTS])
{
    const double tolerance = pair->apart.tolerance, sure = abut_min(meeting_gap(pair), 0) - tolerance,
                 reach = pair->reach + tolerance / 1024;
    const size_t clipped = abut_convex_clip(&pair->a, &pair->b, seen->up, found);
    size_t count = 0;
    for (size_t k = 0; k < clipped; k++) {
        const abut_hit *hit = &found[k];
        const bool is_real = clip_is_corner_of_b(hit->feature) ||
                             ((!hidden || is_lying(pair, seen, hit)) && !is_on_flat_seam(pair, hit));
        if (abut_hit_gap(hit) <= reach && is_real && (abut_hit_gap(hit) >= sure || has_sunk(pair, seen, hit->on_b)))
            found[count++] = *hit;
    }
    const double height = height_of(seen, seen->lowest),
                 rounding = ROUNDING * abut_distance(seen->lowest, pair->b.inside);
    if (height <= reach && least_gap(found, count) > height + rounding && owns_lowest(pair, seen) &&
        (height < sure ? has_sunk(pair, seen, seen->lowest) : !face_has_lowest(pair, seen)))
        return manifold_add_deepest(pair, lowest_hit(seen), found, count);
    return count;
}

/* Whether the solid overlaps another of the triangles at the point of contact more deeply than this one. */
static bool has_deeper_neighbour(const meeting *pair, abut_vec3 at)
{
    const size_t mark = abut_scratch_mark();
    const abut_indices around = seam_triangles(pair->a.model, pair->a.element, at);
    bool deeper = false;
    for (size_t k = 0; k < around.count && !deeper; k++) {
        const abut_convex other = abut_convex_make(pair->a.model, around.at[k], pair->origin);
        abut_separation apart;
        deeper = around.at[k] != pair->a.element && abut_convex_separate(&other, &pair->b, 0, &apart) &&
                 apart.distance < pair->apart.distance - pair->apart.tolerance;
    }
    abut_scratch_release(mark);
    return deeper;
}

/* Whether the surface goes on flat as far as the solid's lowest point, so that the triangle there reports that. */
static bool is_reported_elsewhere(const meeting *pair, const view *seen, abut_vec3 at)
{
    const abut_model *mesh = pair->a.model;
    const abut_vec3 foot = abut_add(pair->origin, lowest_hit(seen).on_a);
    const abut_indices way = abut_mesh_patch(mesh, pair->a.element, at, foot, pair->apart.tolerance);
    bool reported = false;
    for (size_t k = 0; k < way.count && !reported; k++)
        reported = abut_distance(face_nearest(mesh, way.at[k], foot), foot) <= pair->apart.tolerance &&
                   abut_mesh_buries(mesh, way.at[k], abut_add(pair->origin, seen->lowest), middle_of(pair, seen));
    abut_free(way.at);
    return reported;
}

/* Triangles that cut the solid may all hide each other. Then the deepest of them reports its own depth, which is no
 * more than the true one. So no overlap is lost, whatever the surface is like. */
static size_t keep_overlap(const meeting *pair, const view *seen, abut_vec3 at, abut_hit *found, size_t count)
{
    if (pair->apart.distance >= -pair->apart.tolerance || least_gap(found, count) <= meeting_gap(pair) / 2 ||
        has_deeper_neighbour(pair, at) || is_reported_elsewhere(pair, seen, at))
        return count;
    abut_hit hit = meeting_nearest(pair);
    if (seam_is_smooth(pair->a.model, pair->a.element, at, GENTLE)) {
        const abut_vec3 above = abut_madd(at, -JUST_ABOVE * meeting_gap(pair), seen->up);
        const bool wrong_side = mesh_lies_between(pair->a.model, pair->a.element, above, middle_of(pair, seen));
        const abut_vec3 up = wrong_side ? abut_neg(seen->up) : seen->up;
        hit = (abut_hit){hit.on_a, abut_madd(hit.on_a, meeting_gap(pair), up), up, 0, 0};
    }
    return manifold_add_deepest(pair, hit, found, count);
}

size_t facet_manifold(meeting *pair, abut_hit found[ABUT_MANIFOLD_POINTS])
{
    const abut_model *mesh = pair->a.model;
    const uint32_t triangle = pair->a.element;
    const view seen = look_from_face(pair);
    const double height = height_of(&seen, seen.lowest);
    if (height > pair->reach + ROUNDING * (abut_length(seen.corner) + abut_length(seen.lowest)))
        return 0;
    if (!meeting_separate(pair)) { /* a tip may have gone through further away, and lie deep behind this triangle */
        found[0] = lowest_hit(&seen);
        return height < 0 && owns_lowest(pair, &seen) && has_sunk(pair, &seen, seen.lowest);
    }

    const abut_separation *apart = &pair->apart;
    const abut_vec3 at = abut_add(pair->origin, apart->on_a);
    const bool from_behind = abut_dot(apart->normal, seen.up) <= 0;
    if (seen.by_frame && from_behind &&
        (fabs(apart->distance) <= apart->tolerance || has_sunk(pair, &seen, apart->on_b)))
        return meet_face(pair, &seen, true, found);
    const bool is_square = abut_square(abut_across(apart->normal, seen.up)) <= SEAM_FLAT * SEAM_FLAT;
    if (!is_square && abut_mesh_hides(mesh, triangle, at, apart->normal))
        return keep_overlap(pair, &seen, at, found, meet_face(pair, &seen, true, found));
    if (from_behind || !(is_square || seam_is_far(mesh, triangle, at) || seam_is_smooth(mesh, triangle, at, SEAM_FLAT)))
        return manifold_along_separation(pair, found);

    const size_t count = meet_face(pair, &seen, false, found);
    if (least_gap(found, count) <= meeting_gap(pair) + apart->tolerance || seam_is_far(mesh, triangle, at) ||
        seam_is_smooth(mesh, triangle, at, SEAM_FLAT))
        return count;
    return manifold_add_deepest(pair, meeting_nearest(pair), found, count); /* it is just beyond a ridge or a rim */
}
