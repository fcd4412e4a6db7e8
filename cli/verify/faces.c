/* Checks a convex shape's `face` against its support function. A wrong face gives a wrong manifold, on which a body
 * rocks for ever although every gap is right. */
#include "verify.h"

/* As fractions of the shape's size: how far a corner may be off. */
#define TOLERANCE 1e-6
/* As a fraction of a face's width: how much of it the corners may leave out, as when they stand for a disc. */
#define ROUNDING 0.3

typedef struct face {
    abut_vec3 direction, corners[4 * ABUT_FACE_CORNERS]; /* spare room, in case the shape gives too many */
    uint32_t count;
    abut_vec3 normal; /* unit, on the side of `direction`; only with three corners or more */
    double winding;   /* 1 or -1 */
} face;

static face face_along(const abut_model *model, abut_vec3 direction)
{
    face found = {direction};
    found.count = model->shape->face(model, 0, direction, found.corners);
    abut_vec3 area = abut_zero();
    for (uint32_t k = 2; k < found.count && found.count <= ABUT_FACE_CORNERS; k++)
        area = abut_add(area, abut_cross(abut_sub(found.corners[k - 1], found.corners[0]),
                                         abut_sub(found.corners[k], found.corners[0])));
    found.winding = abut_dot(area, direction) < 0 ? -1 : 1;
    found.normal = abut_unit(abut_scale(found.winding, area));
    return found;
}

static bool is_on_core(const sampling *shape, abut_vec3 point)
{
    const abut_convex convex = abut_convex_make(shape->model, 0, abut_zero());
    const abut_vec3 in_world = abut_add(convex.offset, abut_apply(convex.axes, point));
    return fabs(reference_distance(shape, in_world) + convex.radius) <= 100 * TOLERANCE * shape->size;
}

static const char *fault_of_polygon(const sampling *shape, const face *given)
{
    const abut_model *model = shape->model;
    const double slack = 100 * TOLERANCE * shape->size;
    const abut_vec3 top = model->shape->support(model, 0, given->normal);
    double width = 0;
    for (uint32_t k = 0; k < given->count; k++) {
        if (abut_square(given->normal) > 0 && fabs(abut_dot(abut_sub(top, given->corners[k]), given->normal)) > slack)
            return "is not a flat face on that side of the shape";
        width = abut_max(width, abut_distance(given->corners[k], given->corners[0]));
    }
    for (uint32_t k = 0; k < given->count; k++) {
        const abut_vec3 from = given->corners[k], side = abut_sub(given->corners[(k + 1) % given->count], from);
        const abut_vec3 outwards = abut_unit(abut_scale(given->winding, abut_cross(side, given->normal)));
        for (uint32_t n = 0; n < given->count; n++)
            if (abut_square(outwards) == 0 || abut_dot(abut_sub(given->corners[n], from), outwards) > slack)
                return "has corners that are out of order, or repeated";
        const abut_vec3 rim = model->shape->support(model, 0, abut_madd(given->normal, 1e-4, outwards));
        if (abut_dot(abut_sub(rim, from), outwards) > ROUNDING * width)
            return "leaves out a corner of the real face";
    }
    return NULL;
}

static const char *fault_of(const sampling *shape, const face *given)
{
    if (given->count > ABUT_FACE_CORNERS)
        return "has more corners than ABUT_FACE_CORNERS";
    for (uint32_t k = 0; k < given->count; k++)
        if (!is_on_core(shape, given->corners[k]) ||
            !is_on_core(shape, abut_lerp(given->corners[k], given->corners[(k + 1) % given->count], 0.5)))
            return "has a corner or a side that is not on the surface of the core";
    if (given->count < 3)
        return NULL;
    const char *fault = fault_of_polygon(shape, given);
    if (fault)
        return fault;
    const face again = face_along(shape->model, given->normal);
    return again.count < 3 || abut_dot(again.normal, given->normal) < 0.999
               ? "is not the face that the shape gives along that face's own normal"
               : NULL;
}

bool faces_check(const trial *run, const sampling *shape)
{
    const abut_shape *functions = shape->model->shape;
    for (uint32_t k = 0; k < DIRECTIONS && functions->face && functions->support; k++) {
        abut_vec3 direction = reference_direction(k);
        direction.z = functions->planar ? 0 : direction.z;
        const face given = face_along(shape->model, direction);
        const char *fault = abut_square(direction) > 0 ? fault_of(shape, &given) : NULL;
        if (fault)
            return trial_fail(run, "the `face` of %s along (%.3g, %.3g, %.3g) %s", functions->name, direction.x,
                              direction.y, direction.z, fault);
    }
    return true;
}
