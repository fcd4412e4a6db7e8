/* Clips the faces of two boxes against each other. Projected along the normal they are a rectangle and a parallelogram,
 * and each corner of the overlap is where a side of one enters the other (Liang and Barsky, 1984). A lane holds a side
 * of each, with the same winding. The lane gives the corner's feature id, which is thus the same whichever box's side
 * it belongs to, and whichever box gave the normal. */
#include "exact.h"

/* Sides that meet at a smaller sine make no corner worth a contact. */
#define STRAIGHT 0.02
/* The slope at which the parallelogram's sides change lanes. Scenes seldom rest there, as they do at 45 degrees. */
#define TWIST 0.83
/* A side shorter than this multiple of ROUNDING counts as a corner. */
#define SHORT 64

/* A vector projected along the normal onto the first box's face, and its height above that face. */
typedef struct flat {
    double x, y, height;
} flat;

/* The axis of the largest coordinate, biased so that rounding does not decide near-ties, as at 45 degrees. */
LANES_INLINE uint32_t greatest_axis(const double v[3])
{
    const double x = fabs(v[0]), y = 0.99 * fabs(v[1]), z = 0.98 * fabs(v[2]);
    const uint32_t of_two = y > x, is_z = z > abut_max(x, y);
    return 2 * is_z + (of_two & ~is_z);
}

/* The sides of a parallelogram, clipped to a rectangle centred at the origin. */
typedef struct sides4 {
    double4 x, y;   /* where each enters */
    double4 length; /* of the part within; negative if there is none */
} sides4;

/* The parallelogram is centre + s p + t q, with |s| <= span[0] and |t| <= span[1]. */
LANES_INLINE sides4 clip_sides(flat centre, flat p, flat q, const double span[2], const double bounds[2])
{
    const double4 along_p = {1, 0, -1, 0}, along_q = {0, 1, 0, -1};
    const double4 s = along_q * span[0], t = -along_p * span[1], half = {span[0], span[1], span[0], span[1]};
    const double4 x = centre.x + s * p.x + t * q.x, y = centre.y + s * p.y + t * q.y;
    const double4 dx = along_p * p.x + along_q * q.x, dy = along_p * p.y + along_q * q.y;
    double4 enters[2], leaves[2];
    slab_span(x, dx, double4_all(bounds[0]), &enters[0], &leaves[0]);
    slab_span(y, dy, double4_all(bounds[1]), &enters[1], &leaves[1]);
    const double4 from = double4_max(double4_max(enters[0], enters[1]), -half),
                  to = double4_min(double4_min(leaves[0], leaves[1]), half), start = double4_min(from, half);
    return (sides4){x + start * dx, y + start * dy, to - from};
}

LANES_INLINE double min_of(const double4 gaps[2], const mask4 among[2])
{
    const double4 none = double4_all(INFINITY);
    const double4 min = double4_min(double4_select(among[0], gaps[0], none), double4_select(among[1], gaps[1], none));
    return abut_min(abut_min(min[0], min[1]), abut_min(min[2], min[3]));
}

/* Where both sides of a lane are present, one leads into the other. If they do so in nearly a straight line, the
 * corner between them is left out unless it is the deepest. So boxes stacked flush have four points at any jitter. */
LANES_INLINE void choose_corners(const sides4 sides[2], flat p, flat q, double size, polygon *found)
{
    const double4 along_x = {1, 0, -1, 0}, along_y = {0, 1, 0, -1}, sine = {p.y, q.x, p.y, q.x};
    const mask4 present[2] = {sides[0].length > SHORT * ROUNDING * size, sides[1].length > SHORT * ROUNDING * size};
    const mask4 both = present[0] & present[1], straight = double4_abs(sine) < STRAIGHT;
    const mask4 first_leads = along_x * (sides[1].x - sides[0].x) + along_y * (sides[1].y - sides[0].y) > 0;
    const mask4 later[2] = {both & ~first_leads, both & first_leads};
    mask4 kept[2] = {present[0] & ~(later[0] & straight), present[1] & ~(later[1] & straight)};
    const double deeper = min_of(found->gap, kept) - EQUAL / 2 * size;
    for (uint32_t set = 0; set < 2; set++)
        kept[set] |= present[set] & (found->gap[set] < deeper);
    found->present = mask4_bits(kept[0]) | mask4_bits(kept[1]) << 4U;
    found->later = mask4_bits(later[0]) | mask4_bits(later[1]) << 4U;
    found->min_gap = min_of(found->gap, kept);
}

LANES_INLINE flat project(const double v[3], const uint32_t axes[3], const double normal[3], double slant)
{
    const double height = slant * v[axes[0]];
    return (flat){v[axes[1]] - height * normal[axes[1]], v[axes[2]] - height * normal[axes[2]], height};
}

LANES_INLINE flat flat_scale(double s, flat v)
{
    return (flat){s * v.x, s * v.y, s * v.height};
}

void overlap_faces(const box_pair *boxes, const double normal[3], polygon *found)
{
    static const uint32_t cycle[5] = {0, 1, 2, 0, 1};
    double in_b[3], middle[3];
    for (uint32_t k = 0; k < 3; k++)
        in_b[k] = boxes->axes[k][0] * normal[0] + boxes->axes[k][1] * normal[1] + boxes->axes[k][2] * normal[2];
    const uint32_t *of_a = cycle + greatest_axis(normal), *of_b = cycle + greatest_axis(in_b);
    const double slant = 1 / normal[of_a[0]], level = copysign(boxes->half[0][of_a[0]], slant);
    for (uint32_t k = 0; k < 3; k++)
        middle[k] = boxes->centre[k] - copysign(boxes->half[1][of_b[0]], in_b[of_b[0]]) * boxes->axes[of_b[0]][k];
    middle[of_a[0]] -= level;

    const flat centre = project(middle, of_a, normal, slant);
    const flat edges[2] = {project(boxes->axes[of_b[1]], of_a, normal, slant),
                           project(boxes->axes[of_b[2]], of_a, normal, slant)};
    const uint32_t first = fabs(edges[0].x) < TWIST * fabs(edges[1].x);
    const flat p = flat_scale(copysign(1, edges[first].x), edges[first]), other = edges[1 - first];
    const double area = p.x * other.y - p.y * other.x, per_area = 1 / fabs(area);
    const flat q = flat_scale(copysign(1, area), other);
    const double margin = ROUNDING * boxes->size;
    const double half_a[2] = {boxes->half[0][of_a[1]] + margin, boxes->half[0][of_a[2]] + margin},
                 half_b[2] = {boxes->half[1][of_b[1 + first]], boxes->half[1][of_b[2 - first]]};

    /* The first box's sides are clipped in the coordinates of the second's face. */
    const flat x = {per_area * q.y, -per_area * p.y}, y = {-per_area * q.x, per_area * p.x};
    const flat origin = {-centre.x * x.x - centre.y * y.x, -centre.x * x.y - centre.y * y.y};
    const sides4 in_face = clip_sides(origin, x, y, half_a, half_b);
    const sides4 sides[2] = {
        {centre.x + in_face.x * p.x + in_face.y * q.x, centre.y + in_face.x * p.y + in_face.y * q.y, in_face.length},
        clip_sides(centre, p, q, half_b, half_a)};
    const double rise_x = x.x * p.height + x.y * q.height, rise_y = y.x * p.height + y.y * q.height;
    for (uint32_t set = 0; set < 2; set++) {
        found->at[set][of_a[0]] = double4_all(level);
        found->at[set][of_a[1]] = sides[set].x;
        found->at[set][of_a[2]] = sides[set].y;
        found->gap[set] = centre.height + rise_x * (sides[set].x - centre.x) + rise_y * (sides[set].y - centre.y);
    }
    choose_corners(sides, p, q, boxes->size, found);
}
