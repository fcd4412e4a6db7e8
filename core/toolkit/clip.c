/* Contact manifolds. The face that lies flattest against the normal is the reference; the other shape's face, edge or
 * point is cut to its outline (Sutherland and Hodgman), as seen along the normal. */
#include <abut/closest.h>
#include <abut/convex.h>

/* Cosines against the normal: a reference face is within 60 degrees of lying flat, and an edge within 30. */
#define FLAT_FACE 0.5
#define STEEP_EDGE 0.5
/* Two edges lie along each other when the sine of their angle is below this. */
#define ALONGSIDE 0.1
/* A fraction of the faces' size. */
#define ROUNDING 1e-12

enum { MOST_CORNERS = ABUT_MANIFOLD_POINTS - 1, FIRST_CUT = 2 * ABUT_FACE_CORNERS };

/* What one shape shows to the other. */
typedef struct outline {
    const abut_convex *convex;
    abut_vec3 outwards;
    abut_vec3 area;  /* at right angles to it, of any length; zero with fewer than three corners */
    double flatness; /* the cosine between `area` and `outwards`, without its sign */
    uint32_t count;
    abut_vec3 corners[ABUT_FACE_CORNERS];
} outline;

typedef struct polygon {
    uint32_t count;
    abut_vec3 at[MOST_CORNERS];
    uint32_t feature[MOST_CORNERS];
} polygon;

static void make_outline(outline *side, const abut_convex *convex, abut_vec3 outwards)
{
    const abut_shape *shape = convex->model->shape;
    side->convex = convex;
    side->outwards = outwards;
    side->count = shape->face ? shape->face(convex->model, convex->element,
                                            abut_apply_transposed(convex->axes, outwards), side->corners)
                              : 0;
    for (uint32_t k = 0; k < side->count; k++)
        side->corners[k] = abut_add(convex->offset, abut_apply(convex->axes, side->corners[k]));
    if (side->count == 0 || (side->count == 2 && fabs(abut_dot(abut_unit(abut_sub(side->corners[1], side->corners[0])),
                                                               outwards)) > STEEP_EDGE)) {
        side->corners[0] = abut_convex_support(convex, outwards);
        side->count = 1;
    }
    side->area = abut_zero();
    double spread = 0;
    for (uint32_t k = 2; k < side->count; k++) {
        const abut_vec3 u = abut_sub(side->corners[k - 1], side->corners[0]),
                        v = abut_sub(side->corners[k], side->corners[0]);
        side->area = abut_add(side->area, abut_cross(u, v));
        spread += abut_square(u) * abut_square(v);
    }
    side->flatness =
        abut_square(side->area) > ABUT_PARALLEL * spread ? fabs(abut_dot(abut_unit(side->area), outwards)) : 0;
}

/* Where a ray from a point of the core leaves the rounded shape. On a tilted capsule that is beyond the radius. */
static abut_vec3 surface_point(const outline *side, abut_vec3 from, abut_vec3 direction)
{
    const double radius = side->convex->radius;
    if (radius == 0 || side->count != 2)
        return abut_madd(from, radius, direction);
    const abut_vec3 axis = abut_unit(abut_sub(side->corners[1], side->corners[0]));
    const double slope = abut_dot(axis, direction), level = 1 - slope * slope;
    const double room = fabs(abut_dot(abut_sub(side->corners[slope > 0], from), axis));
    if (room * sqrt(level) >= radius * fabs(slope))
        return abut_madd(from, radius / sqrt(level), direction);
    return abut_madd(from, room * fabs(slope) + sqrt(radius * radius - room * room * level), direction);
}

/* Keeps the part that is not beyond the plane through `point`, whose normal is the unit vector `beyond`. */
static void cut(const polygon *from, polygon *to, abut_vec3 point, abut_vec3 beyond, double tolerance, uint32_t plane)
{
    to->count = 0;
    for (uint32_t k = 0; k < from->count && to->count + 2 <= MOST_CORNERS; k++) {
        const uint32_t next = k + 1 < from->count ? k + 1 : 0;
        const double here = abut_dot(abut_sub(from->at[k], point), beyond),
                     there = abut_dot(abut_sub(from->at[next], point), beyond);
        if (here <= tolerance) {
            to->at[to->count] = from->at[k];
            to->feature[to->count++] = from->feature[k];
        }
        const bool crosses = (here > tolerance && there < -tolerance) || (here < -tolerance && there > tolerance);
        if (crosses && (from->count > 2 || k == 0)) {
            to->at[to->count] = abut_lerp(from->at[k], from->at[next], here / (here - there));
            to->feature[to->count++] = FIRST_CUT + 2 * plane + (here > 0);
        }
    }
}

static size_t clip_to_face(const outline *reference, const outline *incident, bool reference_is_a, abut_hit *hits)
{
    polygon buffers[2] = {{0}}, *kept = &buffers[0];
    double size = 0;
    kept->count = incident->count;
    for (uint32_t k = 0; k < incident->count; k++) {
        kept->at[k] = incident->corners[k];
        kept->feature[k] = k;
        size = abut_max(size, abut_square(incident->corners[k]));
    }
    const abut_vec3 up = reference->outwards;
    const double facing = abut_dot(reference->area, up);
    const double tolerance = ROUNDING * sqrt(abut_max(size, abut_square(reference->corners[0])));
    for (uint32_t k = 0; k < reference->count && kept->count > 0; k++) {
        const abut_vec3 edge =
            abut_sub(reference->corners[k + 1 < reference->count ? k + 1 : 0], reference->corners[k]);
        polygon *next = k % 2 ? &buffers[0] : &buffers[1];
        cut(kept, next, reference->corners[k], abut_unit(abut_scale(facing > 0 ? 1 : -1, abut_cross(edge, up))),
            tolerance, k);
        kept = next;
    }
    for (uint32_t k = 0; k < kept->count; k++) {
        const double height = abut_dot(abut_sub(kept->at[k], reference->corners[0]), reference->area) / facing;
        const abut_vec3 below = surface_point(reference, abut_madd(kept->at[k], -height, up), up);
        const abut_vec3 above = surface_point(incident, kept->at[k], incident->outwards);
        hits[k] = reference_is_a ? (abut_hit){below, above, up, 4 + 2 * kept->feature[k], 0}
                                 : (abut_hit){above, below, incident->outwards, 5 + 2 * kept->feature[k], 0};
    }
    return kept->count;
}

/* The two ends of the stretch along which two edges lie side by side. */
static size_t clip_edges(const outline *a, const outline *b, abut_hit *hits)
{
    const abut_vec3 *p = a->corners, *q = b->corners;
    const double ends[2] = {abut_segment_parameter(p[0], p[1], q[0]), abut_segment_parameter(p[0], p[1], q[1])};
    if (abut_length(abut_cross(abut_unit(abut_sub(p[1], p[0])), abut_unit(abut_sub(q[1], q[0])))) > ALONGSIDE ||
        fabs(ends[1] - ends[0]) < 1e-6)
        return 0;
    for (uint32_t k = 0; k < 2; k++) {
        const abut_vec3 on_b =
            abut_lerp(q[0], q[1], abut_segment_parameter(q[0], q[1], abut_lerp(p[0], p[1], ends[k])));
        const abut_vec3 on_a = abut_lerp(p[0], p[1], abut_segment_parameter(p[0], p[1], on_b));
        const abut_vec3 own = abut_unit(abut_sub(on_b, on_a));
        const bool rounded = a->convex->radius + b->convex->radius > 0 && abut_dot(own, a->outwards) > FLAT_FACE;
        const abut_vec3 normal = rounded ? own : a->outwards;
        hits[k] =
            (abut_hit){surface_point(a, on_a, normal), surface_point(b, on_b, abut_neg(normal)), normal, 2 + k, 0};
    }
    return 2;
}

size_t abut_convex_clip(const abut_convex *a, const abut_convex *b, abut_vec3 normal,
                        abut_hit hits[ABUT_MANIFOLD_POINTS])
{
    outline first = {0}, second = {0};
    make_outline(&first, a, normal);
    make_outline(&second, b, abut_neg(normal));
    /* The bias keeps the choice, and so the features, steady while both faces lie flat. */
    if (second.flatness >= FLAT_FACE && second.flatness > first.flatness + 1e-3)
        return clip_to_face(&second, &first, false, hits);
    if (first.flatness >= FLAT_FACE)
        return clip_to_face(&first, &second, true, hits);
    return first.count == 2 && second.count == 2 ? clip_edges(&first, &second, hits) : 0;
}
