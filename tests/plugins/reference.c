#include "reference.h"

body simplex_body(body_kind kind, double radius, size_t count, const abut_vec3 *corners)
{
    body made = {.kind = kind, .count = count, .radius = radius};
    memcpy(made.corners, corners, count * sizeof *corners);
    return made;
}

body framed_body(body_kind kind, abut_vec3 centre, abut_quat turn, abut_vec3 half, double radius)
{
    body made = {
        kind,        kind == BOX ? 8 : kind == RIGID_CAPSULE ? 2 : 1, .radius = radius, .centre = centre, .half = half,
        .turn = turn};
    for (size_t k = 0; k < made.count; k++)
        made.corners[k] = abut_add(
            centre, abut_rotate(turn, abut_times(half, abut_vec(k & 2 ? 1 : -1, k & 1 ? 1 : -1, k & 4 ? 1 : -1))));
    return made;
}

body random_body(body_kind kind, abut_vec3 centre, double size)
{
    const double radius = kind >= SPHERE && kind != BOX ? size * uniform(0.1, 0.6) : 0;
    const abut_vec3 half = abut_add(abut_vec(0.6 * size, 0.6 * size, 0.6 * size), random_vector(0.4 * size));
    if (kind == RIGID_SPHERE || kind == RIGID_CAPSULE || kind == BOX)
        return framed_body(kind, centre, random_turn(),
                           kind == BOX ? half : abut_vec(0, kind == RIGID_SPHERE ? 0 : half.y, 0), radius);
    abut_vec3 corners[3];
    for (size_t k = 0; k < 3; k++)
        corners[k] = abut_add(centre, random_vector(size));
    return simplex_body(kind, radius, kind == TRIANGLE ? 3 : kind == LINE || kind == CAPSULE ? 2 : 1, corners);
}

const char *body_node(const body *shape, const char *name, const char *attributes, const char *more)
{
    const char *const models[BODY_KINDS] = {
        "<PointCollisionModel",
        "<MeshTopology edges='0 1'/><LineCollisionModel",
        "<MeshTopology triangles='0 1 2'/><TriangleCollisionModel",
        text("<SphereCollisionModel radius='%.17g'", shape->radius),
        text("<SphereCollisionModel radius='%.17g'", shape->radius),
        text("<MeshTopology edges='0 1'/><CapsuleCollisionModel defaultRadius='%.17g'", shape->radius),
        text("<CapsuleCollisionModel radii='%.17g' heights='%.17g'", shape->radius, 2 * shape->half.y),
        text("<OBBCollisionModel extents='%s'", vector_text(shape->half)),
    };
    const char *inside = text("%s %s/>%s", models[shape->kind], attributes, more), *positions = "";
    if (shape->kind == RIGID_SPHERE || shape->kind == RIGID_CAPSULE || shape->kind == BOX)
        return frame(name, shape->centre, shape->turn, inside);
    for (size_t k = 0; k < shape->count; k++)
        positions = text("%s%s", positions, vector_text(shape->corners[k]));
    return particles(name, positions, inside);
}

/* The nearest points of two affine hulls with at most two directions between them, by the normal equations. Infinite
 * if either lies outside its corners, or they are not unique. */
static double affine_distance(const body *a, uint32_t in_a, const body *b, uint32_t in_b)
{
    abut_vec3 first[2], along[2] = {{0}};
    size_t owner[2] = {0, 0}, count = 0;
    for (size_t side = 0; side < 2; side++) {
        const body *own = side ? b : a;
        uint32_t bits = side ? in_b : in_a;
        first[side] = own->corners[__builtin_ctz(bits)];
        while ((bits &= bits - 1)) {
            owner[count] = side;
            along[count++] = abut_scale(side ? -1 : 1, abut_sub(own->corners[__builtin_ctz(bits)], first[side]));
        }
    }
    const abut_vec3 w = abut_sub(first[1], first[0]);
    const double uu = count > 0 ? abut_square(along[0]) : 1, vv = count > 1 ? abut_square(along[1]) : 1;
    const double uv = abut_dot(along[0], along[1]), uw = abut_dot(along[0], w), vw = abut_dot(along[1], w);
    const double determinant = uu * vv - uv * uv;
    if (determinant <= 1e-12 * uu * vv)
        return INFINITY;
    const double s = (uw * vv - vw * uv) / determinant, t = (vw * uu - uw * uv) / determinant;
    if (s < 0 || t < 0 || (owner[0] == owner[1] ? s + t : fmax(s, t)) > 1)
        return INFINITY;
    return abut_distance(abut_madd(abut_scale(s, along[0]), t, along[1]), w);
}

double hull_distance(const body *a, const body *b, size_t blended[2])
{
    double least = INFINITY;
    for (uint32_t in_a = 1; in_a < 1U << a->count; in_a++)
        for (uint32_t in_b = 1; in_b < 1U << b->count && __builtin_popcount(in_a) <= 3; in_b++) {
            const size_t from_a = (size_t)__builtin_popcount(in_a), from_b = (size_t)__builtin_popcount(in_b);
            const double distance = from_a + from_b <= 4 ? affine_distance(a, in_a, b, in_b) : HUGE_VAL;
            if (distance < least) {
                least = distance;
                blended[0] = from_a;
                blended[1] = from_b;
            }
        }
    return least;
}

static size_t add_edges(const body *shape, abut_vec3 *edges)
{
    size_t count = 0;
    for (size_t k = 0; k < 3 && shape->count > 1; k++)
        edges[count++] =
            shape->kind == BOX
                ? abut_rotate(shape->turn, abut_vec(k == 0, k == 1, k == 2))
                : abut_unit(abut_sub(shape->corners[(k + 1) % shape->count], shape->corners[k % shape->count]));
    return count;
}

static double gap_along(const body *a, const body *b, abut_vec3 direction)
{
    double top = -HUGE_VAL, bottom = HUGE_VAL;
    for (size_t k = 0; k < a->count; k++)
        top = fmax(top, abut_dot(abut_sub(a->corners[k], a->corners[0]), direction));
    for (size_t k = 0; k < b->count; k++)
        bottom = fmin(bottom, abut_dot(abut_sub(b->corners[k], a->corners[0]), direction));
    return bottom - top;
}

double signed_gap(const body *a, const body *b)
{
    abut_vec3 edges[6];
    size_t count = add_edges(a, edges), blended[2];
    count += add_edges(b, edges + count);
    double best = -HUGE_VAL;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < count; j++) {
            const abut_vec3 axis = abut_cross(edges[i], edges[j]);
            best = abut_length(axis) > 1e-7 ? fmax(best, gap_along(a, b, abut_unit(axis))) : best;
        }
    const double size =
        abut_distance(a->corners[0], a->corners[a->count - 1]) + abut_distance(b->corners[0], b->corners[b->count - 1]);
    return (best < -1e-12 * size && best > -HUGE_VAL ? best : hull_distance(a, b, blended)) - a->radius - b->radius;
}

double height_above(const body *shape, abut_vec3 point)
{
    const body probe = simplex_body(POINT, 0, 1, &point);
    return signed_gap(shape, &probe);
}

double check_contacts(const abut_contact *contacts, size_t count, const body *a, const body *b, double tolerance)
{
    double least = INFINITY;
    for (const abut_contact *c = contacts; c < contacts + count; c++) {
        const bool in_order = c->a->component->node->name[0] == 'A';
        expect_near(abut_length(c->normal), 1, 1e-12);
        expect_vector(c->on_b, abut_madd(c->on_a, c->gap, c->normal), 100 * tolerance);
        const double heights[2] = {height_above(in_order ? a : b, c->on_a), height_above(in_order ? b : a, c->on_b)};
        expect_near(heights[0], 0, tolerance);
        expect_near(heights[1], 0, tolerance);
        least = fmin(least, c->gap);
    }
    return least;
}

static abut_vec3 lattice_point(double reach)
{
    const abut_vec3 v = random_vector(reach + 0.5);
    return abut_vec(round(v.x) / 2, round(v.y) / 2, round(v.z) / 2);
}

body awkward_body(body_kind kind)
{
    const body like = random_body(kind, abut_zero(), 1);
    const abut_vec3 corners[3] = {lattice_point(1), lattice_point(1), lattice_point(1)}, size = lattice_point(2);
    const abut_quat turn = abut_quat_from_rotvec(abut_scale(ABUT_PI / 4 * floor(uniform(0, 4)), abut_vec(0, 0, 1)));
    const double radius = like.radius > 0 ? 0.25 : 0;
    if (kind == BOX)
        return framed_body(kind, corners[0], turn, abut_vec(fabs(size.x) + 0.5, fabs(size.y) + 0.5, fabs(size.z) + 0.5),
                           0);
    if (kind == RIGID_SPHERE || kind == RIGID_CAPSULE)
        return framed_body(kind, corners[0], turn, abut_vec(0, kind == RIGID_SPHERE ? 0 : fabs(size.y), 0), radius);
    return simplex_body(kind, radius, like.count, corners);
}
