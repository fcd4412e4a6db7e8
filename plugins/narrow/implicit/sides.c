/* The signed distance of any element. */
#include "meeting.h"

side side_make(const abut_model *model, uint32_t element, abut_vec3 origin)
{
    side made = {abut_convex_make(model, element, origin), NULL, 1};
    if (model->outwards) {
        made.plane = model->outwards[element];
    } else if (model->shape->mesh && model->arity == 3) {
        made.plane = abut_triangle_normal(abut_model_point(model, element, 0), abut_model_point(model, element, 1),
                                          abut_model_point(model, element, 2));
    } else if (!model->shape->support) {
        made.nodes = model->shape->nodes(model, element, &made.scale);
        made.spacing = made.scale * made.nodes->spacing;
    }
    return made;
}

double side_distance(const void *data, abut_vec3 point, abut_vec3 *normal)
{
    const side *own = data;
    if (abut_square(own->plane) == 0)
        return abut_convex_distance(&own->frame, point, normal) - own->frame.radius;
    *normal = own->plane;
    return abut_dot(abut_sub(point, own->frame.inside), own->plane) - own->frame.radius;
}

double side_clearance(const side *own, abut_vec3 point)
{
    const abut_convex *frame = &own->frame;
    const abut_shape *shape = frame->model->shape;
    abut_vec3 normal;
    if (frame->model->outwards)
        return side_distance(own, point, &normal);
    if (!shape->clearance)
        return abut_convex_distance(frame, point, &normal) - frame->radius;
    return shape->clearance(frame->model, frame->element,
                            abut_apply_transposed(frame->axes, abut_sub(point, frame->offset))) -
           frame->radius;
}
