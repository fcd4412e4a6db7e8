/* Contact manifolds. The face that lies flattest against the normal is the reference. As seen along the normal, the
 * manifold has the other shape's corners that lie over it, the points where that shape's edges cross its outline (Liang
 * and Barsky), and its own corners that lie under the other's face. */
#include <abut/closest.h>
#include <abut/convex.h>

#include <abut/simd/geometry.h>

/* Cosines against the normal: a reference face is within 60 degrees of lying flat, and an edge within 30. */
#define FLAT_FACE 0.5
#define STEEP_EDGE 0.5
/* Two edges count as parallel when the sine of their angle is below this. */
#define PARALLEL_SINE 0.1
/* The clipping tolerance, as a fraction of the faces' size. */
#define ROUNDING 1e-12
/* Two crossings that are within this fraction of an edge count as one. */
#define GRAZING 1e-9

/* Feature ids: the incident corners first, then two for each side of the reference, then the reference's corners. */
enum { FOURS = ABUT_FACE_CORNERS / 4, FIRST_CROSSING = 2 * ABUT_FACE_CORNERS, FIRST_REFERENCE = 4 * ABUT_FACE_CORNERS };

/* The face, edge or vertex that one shape presents to the other. Lanes beyond the last corner repeat the first. */
typedef struct outline {
    const abut_convex *convex;
    abut_vec3 outwards;
    abut_vec3 area;  /* its normal, of any length; zero with fewer than three corners */
    double flatness; /* the squared cosine between `area` and `outwards` */
    double size;     /* the square of a length like that of its corners */
    uint32_t count;
    vec3x4 corners[FOURS], edges[FOURS]; /* an edge runs to the next corner */
} outline;

LANES_INLINE abut_vec3 corner_of(const outline *side, uint32_t k)
{
    return vec3x4s_at(side->corners, k);
}

LANES_INLINE abut_vec3 edge_of(const outline *side, uint32_t k)
{
    return vec3x4s_at(side->edges, k);
}

/* Writes an outline's corners in the shape's own axes, and returns their number. */
LANES_INLINE uint32_t find_corners(const abut_convex *convex, abut_vec3 outwards, abut_vec3 *corners)
{
    const abut_model *model = convex->model;
    const abut_vec3 direction = abut_apply_transposed(convex->axes, outwards);
    const uint32_t count = convex->shape->face ? convex->shape->face(model, convex->element, direction, corners) : 0;
    if (count == 2) {
        const abut_vec3 edge = abut_sub(corners[1], corners[0]);
        const double rise = abut_dot(edge, direction);
        if (rise * rise <= STEEP_EDGE * STEEP_EDGE * abut_square(edge))
            return 2;
    } else if (count > 0) {
        return count;
    }
    corners[0] = convex->shape->support(model, convex->element, direction);
    return 1;
}

LANES_INLINE void make_outline(outline *side, const abut_convex *convex, abut_vec3 outwards)
{
    abut_vec3 local[ABUT_FACE_CORNERS];
    const uint32_t count = side->count = find_corners(convex, outwards, local);
    const mat3x4 axes = mat3x4_all(&convex->axes);
    const vec3x4 first = vec3x4_all(abut_add(convex->offset, abut_apply(convex->axes, local[0])));
    vec3x4 area = vec3x4_all(abut_zero());
    double4 spread = {0}, size = {0};
    for (uint32_t k = 0; k < count; k += 4) {
        const abut_vec3 *at[5];
        for (uint32_t lane = 0; lane < 5; lane++)
            at[lane] = &local[k + lane < count ? k + lane : 0];
        const vec3x4 from = vec3x4_of(*at[0], *at[1], *at[2], *at[3]), to = vec3x4_of(*at[1], *at[2], *at[3], *at[4]);
        const vec3x4 spoke = mat3x4_apply(&axes, vec3x4_sub(from, vec3x4_all(local[0]))),
                     edge = mat3x4_apply(&axes, vec3x4_sub(to, from)), corners = vec3x4_add(first, spoke);
        side->corners[k / 4] = corners;
        side->edges[k / 4] = edge;
        area = vec3x4_add(area, vec3x4_cross(spoke, edge));
        spread += vec3x4_dot(spoke, spoke) * vec3x4_dot(edge, edge);
        size = double4_max(vec3x4_dot(corners, corners), size);
    }
    side->convex = convex;
    side->outwards = outwards;
    side->size = double4_sum(size) / 4;
    side->area = abut_vec(double4_sum(area.x), double4_sum(area.y), double4_sum(area.z));
    const double facing = abut_dot(side->area, outwards), square = abut_square(side->area);
    side->flatness = square > ABUT_PARALLEL * double4_sum(spread) ? facing * facing / square : 0;
}

/* Where a ray from a point of the core leaves the rounded shape. On a tilted capsule that is beyond the radius. */
LANES_INLINE abut_vec3 surface_point(const outline *side, abut_vec3 from, abut_vec3 direction)
{
    const double radius = side->convex->radius;
    if (radius == 0 || side->count != 2)
        return abut_madd(from, radius, direction);
    const abut_vec3 axis = abut_unit(edge_of(side, 0));
    const double slope = abut_dot(axis, direction), level = 1 - slope * slope;
    const double to_end = fabs(abut_dot(abut_sub(corner_of(side, slope > 0), from), axis));
    if (to_end * sqrt(level) >= radius * fabs(slope))
        return abut_madd(from, radius / sqrt(level), direction);
    return abut_madd(from, to_end * fabs(slope) + sqrt(radius * radius - to_end * to_end * level), direction);
}

/* The clipping planes through an outline's edges, parallel to the view direction. Their normals point outwards. */
typedef struct side_planes {
    uint32_t count;
    vec3x4 normals[FOURS];
    double4 offsets[FOURS], tolerances[FOURS];
} side_planes;

LANES_INLINE void make_planes(side_planes *planes, const outline *side, abut_vec3 seen_along, double tolerance)
{
    const vec3x4 up = vec3x4_all(abut_scale(copysign(1, abut_dot(side->area, seen_along)), seen_along));
    planes->count = side->count;
    for (uint32_t k = 0; 4 * k < side->count; k++) {
        const vec3x4 normals = planes->normals[k] = vec3x4_cross(side->edges[k], up);
        planes->offsets[k] = vec3x4_dot(normals, side->corners[k]);
        planes->tolerances[k] = tolerance * vec3x4_sum(vec3x4_abs(side->edges[k]));
    }
}

/* The points of a manifold, on the incident shape's core. */
typedef struct manifold {
    uint32_t count;
    double4 at[5 * ABUT_FACE_CORNERS]; /* x, y, z and the feature */
} manifold;

/* Adds the lanes whose bits are set. All are written, since a branch for each would be hard to predict. */
LANES_INLINE void add_points(manifold *found, vec3x4 points, double4 features, uint32_t bits)
{
    double4 lanes[4] = {points.x, points.y, points.z, features};
    double4_transpose(lanes);
    uint32_t count = found->count;
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < 4; lane++) {
        found->at[count] = lanes[lane];
        count += bits >> lane & 1U;
    }
    found->count = count;
}

/* A bit for each of the four from `first` on that is below `count`. */
LANES_INLINE uint32_t lanes_below(uint32_t first, uint32_t count)
{
    return ((1U << count) - 1) >> first;
}

/* Clips four edges to the planes, and adds their first corners if inside, and where they enter and leave. */
LANES_INLINE void clip_four(const side_planes *planes, const outline *incident, uint32_t first, manifold *found)
{
    const vec3x4 from = incident->corners[first / 4], edge = incident->edges[first / 4];
    double4 enters = double4_all(-1), leaves = double4_all(2), entered_by = {0}, left_by = {0};
    double4 feature = double4_all(FIRST_CROSSING);
    mask4 starts_out = {0}, stays_out = {0};
    for (uint32_t k = 0; k < planes->count; k++) {
        const vec3x4 normal = vec3x4_all(vec3x4s_at(planes->normals, k));
        const double tolerance = planes->tolerances[k / 4][k % 4];
        const double4 here = vec3x4_dot(normal, from) - planes->offsets[k / 4][k % 4], rise = vec3x4_dot(normal, edge);
        const double4 there = here + rise, crossing = here / (double4_flip(double4_all(-1e-290), rise) - rise);
        const mask4 later = (here > tolerance) & (crossing > enters),
                    sooner = (there > tolerance) & (crossing < leaves);
        starts_out |= here > tolerance;
        stays_out |= (double4_max(here, there) > tolerance) & (double4_min(here, there) >= -tolerance);
        enters = double4_select(later, crossing, enters);
        entered_by = double4_select(later, feature + 1, entered_by);
        leaves = double4_select(sooner, crossing, leaves);
        left_by = double4_select(sooner, feature, left_by);
        feature += 2;
    }
    const uint32_t edges = lanes_below(first, incident->count - (incident->count == 2)) & ~mask4_bits(stays_out);
    add_points(found, from, first + (double4){0, 1, 2, 3},
               lanes_below(first, incident->count) & ~mask4_bits(starts_out));
    add_points(found, vec3x4_madd(from, enters, edge), entered_by,
               edges & mask4_bits(starts_out & (enters <= leaves + GRAZING)));
    add_points(found, vec3x4_madd(from, leaves, edge), left_by,
               edges & mask4_bits((leaves < 2) & (leaves > enters + GRAZING)));
}

/* How far four points lie above the plane of a face, along `up`. */
LANES_INLINE double4 heights_above(const outline *face, vec3x4 points, abut_vec3 up)
{
    return vec3x4_dot(vec3x4_sub(points, vec3x4_all(corner_of(face, 0))), vec3x4_all(face->area)) /
           abut_dot(face->area, up);
}

static void add_corners_under(const outline *reference, const outline *incident, double tolerance, manifold *found)
{
    const abut_vec3 up = reference->outwards;
    side_planes planes;
    make_planes(&planes, incident, up, tolerance);
    for (uint32_t first = 0; first < reference->count; first += 4) {
        const vec3x4 corners = reference->corners[first / 4];
        mask4 outside = {0};
        for (uint32_t k = 0; k < planes.count; k++)
            outside |= vec3x4_dot(vec3x4_all(vec3x4s_at(planes.normals, k)), corners) >
                       planes.offsets[k / 4][k % 4] - planes.tolerances[k / 4][k % 4];
        add_points(found, vec3x4_madd(corners, -heights_above(incident, corners, up), vec3x4_all(up)),
                   FIRST_REFERENCE + first + (double4){0, 1, 2, 3},
                   lanes_below(first, reference->count) & ~mask4_bits(outside));
    }
}

static size_t clip_to_face(const outline *reference, const outline *incident, bool reference_is_a, abut_hit *hits)
{
    const abut_vec3 up = reference->outwards;
    const double tolerance = ROUNDING * sqrt(abut_max(reference->size, incident->size));
    side_planes planes;
    manifold found;
    const abut_vec3 slope = abut_scale(1 / abut_dot(reference->area, up), reference->area);
    found.count = 0;
    make_planes(&planes, reference, up, tolerance);
    for (uint32_t first = 0; first < incident->count; first += 4)
        clip_four(&planes, incident, first, &found);
    if (incident->flatness > 0)
        add_corners_under(reference, incident, tolerance, &found);

    const uint32_t count = found.count < ABUT_MANIFOLD_POINTS ? found.count : ABUT_MANIFOLD_POINTS - 1;
    for (uint32_t k = 0; k < count; k++) {
        const abut_vec3 at = double4_vec(found.at[k]);
        const uint32_t feature = 4 + 2 * (uint32_t)found.at[k][3];
        const double height = abut_dot(abut_sub(at, corner_of(reference, 0)), slope);
        const abut_vec3 below = abut_madd(at, reference->convex->radius - height, up);
        const abut_vec3 above = surface_point(incident, at, incident->outwards);
        hits[k] = reference_is_a ? (abut_hit){below, above, up, feature, 0}
                                 : (abut_hit){above, below, incident->outwards, feature + 1, 0};
    }
    return count;
}

/* The two ends of the stretch along which two edges lie side by side. */
static size_t clip_edges(const outline *a, const outline *b, abut_hit *hits)
{
    const abut_vec3 p[2] = {corner_of(a, 0), corner_of(a, 1)}, q[2] = {corner_of(b, 0), corner_of(b, 1)};
    const double ends[2] = {abut_segment_parameter(p[0], p[1], q[0]), abut_segment_parameter(p[0], p[1], q[1])};
    if (abut_length(abut_cross(abut_unit(abut_sub(p[1], p[0])), abut_unit(abut_sub(q[1], q[0])))) > PARALLEL_SINE ||
        fabs(ends[1] - ends[0]) < 1e-6)
        return 0;
    for (uint32_t k = 0; k < 2; k++) {
        const abut_vec3 on_b = abut_segment_nearest(q[0], q[1], abut_lerp(p[0], p[1], ends[k]));
        const abut_vec3 on_a = abut_segment_nearest(p[0], p[1], on_b);
        const abut_vec3 direction = abut_unit(abut_sub(on_b, on_a));
        const bool rounded = a->convex->radius + b->convex->radius > 0 && abut_dot(direction, a->outwards) > FLAT_FACE;
        const abut_vec3 normal = rounded ? direction : a->outwards;
        hits[k] =
            (abut_hit){surface_point(a, on_a, normal), surface_point(b, on_b, abut_neg(normal)), normal, 2 + k, 0};
    }
    return 2;
}

size_t abut_convex_clip(const abut_convex *a, const abut_convex *b, abut_vec3 normal,
                        abut_hit hits[ABUT_MANIFOLD_POINTS])
{
    outline first, second;
    make_outline(&first, a, normal);
    make_outline(&second, b, abut_neg(normal));
    /* The bias keeps the choice, and so the features, steady while both faces lie flat. */
    const bool by_first = second.flatness < FLAT_FACE * FLAT_FACE || second.flatness <= first.flatness + 2e-3;
    if (!by_first || first.flatness >= FLAT_FACE * FLAT_FACE)
        return clip_to_face(by_first ? &first : &second, by_first ? &second : &first, by_first, hits);
    return first.count == 2 && second.count == 2 ? clip_edges(&first, &second, hits) : 0;
}
