/* The manifold of a convex solid and one triangle of a surface. An isolated triangle could give any normal at its
 * edges. Where its neighbours hide that normal, the face normal is used instead, which measures the depth of whatever
 * has sunk through the surface, however small the triangle is. */
#include "manifold.h"

/* The slope below which an edge or face of a solid lies flat on a triangle. */
#define LYING 0.01
/* The sine of the largest bend at which a seam does not count as a rim. */
#define GENTLE 0.7
/* Fractions of the solid's height above the triangle: a length that is only rounding, and how deep a loose point or
 * line may sink while its rigid frame still decides which side it is on. */
#define ROUNDING 1e-11
#define LOOSE_DEPTH 0.5
/* How far above the surface the side test starts, as a fraction of the depth. */
#define JUST_ABOVE 0.01

/* The solid's extent along the triangle's normal. Points are on the solid's rounded surface. */
typedef struct profile {
    abut_vec3 corner;          /* of the triangle */
    abut_vec3 up;              /* the normal, on the side where most of the solid is */
    abut_vec3 lowest, highest; /* the second is known only if the first is behind the plane */
    bool by_frame;             /* the solid is a loose point or line, and `highest` the centre of its rigid frame */
} profile;

static double height_of(const profile *span, abut_vec3 point)
{
    return abut_dot(abut_sub(point, span->corner), span->up);
}

static abut_vec3 furthest(const abut_convex *solid, abut_vec3 direction)
{
    return abut_madd(abut_convex_support(solid, direction), solid->radius, direction);
}

/* A point or a line has no thickness, and may be wholly behind the plane. It belongs on the side of its frame. */
static void orient_by_frame(const convex_pair *pair, profile *span)
{
    const abut_model *loose = pair->b.model;
    const uint32_t frame = loose->shape->mesh ? abut_model_frame(loose, pair->b.element) : ABUT_NONE;
    if (frame == ABUT_NONE)
        return;
    profile framed = {.corner = span->corner, .up = span->up, .by_frame = true};
    framed.highest = abut_sub(loose->state->root->x[frame], pair->origin);
    framed.up = height_of(&framed, framed.highest) < 0 ? abut_neg(framed.up) : framed.up;
    framed.lowest = furthest(&pair->b, abut_neg(framed.up));
    if (-height_of(&framed, framed.lowest) < LOOSE_DEPTH * height_of(&framed, framed.highest))
        *span = framed;
}

static profile profile_of(const convex_pair *pair)
{
    profile span = {.corner = abut_sub(abut_model_point(pair->a.model, pair->a.element, 0), pair->origin),
                    .up = face_normal(pair->a.model, pair->a.element)};
    span.up = height_of(&span, pair->b.inside) < 0 ? abut_neg(span.up) : span.up;
    span.lowest = span.highest = furthest(&pair->b, abut_neg(span.up));
    if (height_of(&span, span.lowest) < 0) {
        span.highest = furthest(&pair->b, span.up);
        if (height_of(&span, span.lowest) + height_of(&span, span.highest) < 0)
            span = (profile){span.corner, abut_neg(span.up), span.highest, span.lowest};
    }
    orient_by_frame(pair, &span);
    return span;
}

/* A point well inside the solid, in world coordinates. Unless the solid has sunk by half, it is on the free side of the
 * surface, even where it is behind the plane of a sloping triangle. */
static abut_vec3 middle_of(const convex_pair *pair, const profile *span)
{
    if (span->by_frame)
        return abut_add(pair->origin, span->highest);
    const abut_vec3 axes[] = {pair->b.axes.x, pair->b.axes.y, pair->b.axes.z};
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 0; k < 6; k++)
        sum = abut_add(
            sum, abut_convex_support(&pair->b,
                                     abut_scale(k < 3 ? 1 : -1, abut_madd(axes[k % 3], 1e-3, ABUT_GENERIC_DIRECTION))));
    /* The mean of a lopsided solid's extremes may lie behind the plane though most of its height is in front. */
    const abut_vec3 mean = abut_scale(1.0 / 6, sum);
    const double height = height_of(span, mean), top = height_of(span, span->highest),
                 clear = (height_of(span, span->lowest) + top) / 4;
    if (height >= clear || height >= top)
        return abut_add(pair->origin, mean);
    return abut_add(pair->origin, abut_lerp(mean, span->highest, (clear - height) / (top - height)));
}

static bool has_sunk(const convex_pair *pair, const profile *span, abut_vec3 point)
{
    return height_of(span, point) < 0 &&
           abut_mesh_buries(pair->a.model, pair->a.element, abut_add(pair->origin, point), middle_of(pair, span));
}

/* Whether this triangle reports the solid's lowest point. It does if the point lies over the face; or if the point has
 * sunk under a concave edge, where it lies over no face, and no neighbour is nearer to it. */
static bool owns_lowest(const convex_pair *pair, const profile *span)
{
    const abut_model *mesh = pair->a.model;
    const abut_vec3 core = abut_madd(span->lowest, pair->b.radius, span->up);
    abut_vec3 corners[3];
    for (uint32_t k = 0; k < 3; k++)
        corners[k] = abut_sub(abut_sub(abut_model_point(mesh, pair->a.element, k), pair->origin), core);
    uint32_t part = 0;
    const abut_vec3 offset = abut_triangle_nearest(corners[0], corners[1], corners[2], abut_zero(), &part);
    const double aside = abut_length(abut_across(offset, span->up)), depth = abut_dot(offset, span->up);
    if (part == ABUT_FACE || aside <= ROUNDING * abut_distance(core, pair->b.inside))
        return true;
    return aside < 2 * depth && !abut_mesh_hides(mesh, pair->a.element, abut_add(pair->origin, abut_add(core, offset)),
                                                 abut_unit(abut_neg(offset)));
}

static abut_hit lowest_hit(const profile *span)
{
    return (abut_hit){abut_madd(span->lowest, -height_of(span, span->lowest), span->up), span->lowest, span->up, 0, 0};
}

/* Whether a corner of the solid's face is as low as its lowest point, and so stands for that. */
static bool face_has_lowest(const convex_pair *pair, const profile *span)
{
    const abut_convex *solid = &pair->b;
    const abut_shape *shape = solid->model->shape;
    abut_vec3 corners[ABUT_FACE_CORNERS];
    const abut_vec3 down = abut_apply_transposed(solid->axes, abut_neg(span->up));
    const uint32_t count = shape->face ? shape->face(solid->model, solid->element, down, corners) : 0;
    const abut_vec3 lowest = shape->support(solid->model, solid->element, down);
    bool has = false;
    for (uint32_t k = 0; k < count; k++) {
        const abut_vec3 apart = abut_sub(lowest, corners[k]);
        has |= abut_square(apart) > 0 && abut_dot(apart, down) <= ROUNDING * abut_length(apart);
    }
    return has;
}

static bool is_lying(const convex_pair *pair, const profile *span, const abut_hit *hit)
{
    const abut_vec3 rise = abut_sub(hit->on_b, span->lowest);
    return abut_dot(rise, span->up) <= LYING * abut_length(rise) + pair->apart.tolerance;
}

static double min_gap(const abut_hit *hits, size_t count)
{
    double gap = INFINITY;
    for (size_t k = 0; k < count; k++)
        gap = abut_min(gap, abut_hit_gap(&hits[k]));
    return gap;
}

/* Clips the solid against the face. Points deeper than the triangle's own gap count only if they have sunk through the
 * surface. If `hidden`, the triangle's edges touch only what lies flat on them. */
static size_t clip_face(const convex_pair *pair, const profile *span, bool hidden, abut_hit found[ABUT_MANIFOLD_POINTS])
{
    const double tolerance = pair->apart.tolerance, sure = abut_min(pair_gap(pair), 0) - tolerance,
                 reach = pair->reach + tolerance / 1024;
    const size_t clipped = abut_convex_clip(&pair->a, &pair->b, span->up, found);
    size_t count = 0;
    for (size_t k = 0; k < clipped; k++) {
        const abut_hit *hit = &found[k];
        if (abut_hit_gap(hit) > reach)
            continue;
        const bool is_real = clip_is_corner_of_b(hit->feature) ||
                             ((!hidden || is_lying(pair, span, hit)) && !is_on_flat_seam(pair, hit));
        if (is_real && (abut_hit_gap(hit) >= sure || has_sunk(pair, span, hit->on_b)))
            found[count++] = *hit;
    }
    const double height = height_of(span, span->lowest),
                 rounding = ROUNDING * abut_distance(span->lowest, pair->b.inside);
    if (height <= reach && min_gap(found, count) > height + rounding && owns_lowest(pair, span) &&
        (height < sure ? has_sunk(pair, span, span->lowest) : !face_has_lowest(pair, span)))
        return manifold_add_deepest(pair, lowest_hit(span), found, count);
    return count;
}

/* Whether the solid overlaps another of the triangles at the point of contact more deeply than this one. */
static bool has_deeper_neighbour(const convex_pair *pair, abut_vec3 at)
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
static bool is_reported_elsewhere(const convex_pair *pair, const profile *span, abut_vec3 at)
{
    const abut_model *mesh = pair->a.model;
    const abut_vec3 foot = abut_add(pair->origin, lowest_hit(span).on_a);
    const abut_indices patch = abut_mesh_patch(mesh, pair->a.element, at, foot, pair->apart.tolerance);
    bool reported = false;
    for (size_t k = 0; k < patch.count && !reported; k++)
        reported = abut_distance(face_nearest(mesh, patch.at[k], foot), foot) <= pair->apart.tolerance &&
                   abut_mesh_buries(mesh, patch.at[k], abut_add(pair->origin, span->lowest), middle_of(pair, span));
    abut_free(patch.at);
    return reported;
}

/* The triangles that cut the solid may all hide each other. Then the deepest reports its own depth, which is at most
 * the true one, so that no overlap is lost on any surface. */
static size_t keep_overlap(const convex_pair *pair, const profile *span, abut_vec3 at, abut_hit *found, size_t count)
{
    if (pair->apart.distance >= -pair->apart.tolerance || min_gap(found, count) <= pair_gap(pair) / 2 ||
        has_deeper_neighbour(pair, at) || is_reported_elsewhere(pair, span, at))
        return count;
    abut_hit hit = closest_hit(pair);
    if (seam_is_smooth(pair->a.model, pair->a.element, at, GENTLE)) {
        const abut_vec3 above = abut_madd(at, -JUST_ABOVE * pair_gap(pair), span->up);
        const bool wrong_side = mesh_lies_between(pair->a.model, pair->a.element, above, middle_of(pair, span));
        const abut_vec3 up = wrong_side ? abut_neg(span->up) : span->up;
        hit = (abut_hit){hit.on_a, abut_madd(hit.on_a, pair_gap(pair), up), up, 0, 0};
    }
    return manifold_add_deepest(pair, hit, found, count);
}

size_t facet_manifold(convex_pair *pair, abut_hit found[ABUT_MANIFOLD_POINTS])
{
    const abut_model *mesh = pair->a.model;
    const uint32_t triangle = pair->a.element;
    const profile span = profile_of(pair);
    const double height = height_of(&span, span.lowest);
    if (height > pair->reach + ROUNDING * (abut_length(span.corner) + abut_length(span.lowest)))
        return 0;
    if (!pair_separate(pair)) { /* a tip may have gone through further away, and lie deep behind this triangle */
        found[0] = lowest_hit(&span);
        return height < 0 && owns_lowest(pair, &span) && has_sunk(pair, &span, span.lowest);
    }

    const abut_separation *apart = &pair->apart;
    const abut_vec3 at = abut_add(pair->origin, apart->on_a);
    const bool from_behind = abut_dot(apart->normal, span.up) <= 0;
    if (span.by_frame && from_behind &&
        (fabs(apart->distance) <= apart->tolerance || has_sunk(pair, &span, apart->on_b)))
        return clip_face(pair, &span, true, found);
    const bool along_normal = abut_square(abut_across(apart->normal, span.up)) <= SEAM_FLAT * SEAM_FLAT;
    if (!along_normal && abut_mesh_hides(mesh, triangle, at, apart->normal))
        return keep_overlap(pair, &span, at, found, clip_face(pair, &span, true, found));
    if (from_behind ||
        !(along_normal || is_face_interior(mesh, triangle, at) || seam_is_smooth(mesh, triangle, at, SEAM_FLAT)))
        return manifold_along_separation(pair, found);

    const size_t count = clip_face(pair, &span, false, found);
    if (min_gap(found, count) <= pair_gap(pair) + apart->tolerance || is_face_interior(mesh, triangle, at) ||
        seam_is_smooth(mesh, triangle, at, SEAM_FLAT))
        return count;
    return manifold_add_deepest(pair, closest_hit(pair), found, count); /* it is just beyond a ridge or a rim */
}
