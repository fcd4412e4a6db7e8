/* A smooth body that rocks is a pendulum, whose lever is the way from its centre to its contact. A lever that is kept
 * from the start of a span lags, and feeds the rocking; one from the middle does not. */
#include "rigid.h"

/* In radians: a body that turns further is tumbling, and will soon touch elsewhere. */
#define SLIGHT_TURN 0.2

/* How far an element's furthest point in a direction moves as the element turns. */
static abut_vec3 shift_of(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 turn)
{
    const abut_quat before = model->state->q[abut_model_vertex(model, element, 0)],
                    after = abut_quat_advance(before, turn);
    return abut_sub(abut_rotate(after, model->shape->support(model, element, abut_unrotate(after, direction))),
                    abut_rotate(before, model->shape->support(model, element, abut_unrotate(before, direction))));
}

/* The other side is taken to be flat. Where it is round the contact moves less, and the difference damps the rocking.
 */
void rolling_advance(const span *work)
{
    for (const manifold *own = work->manifolds; own < work->manifolds + work->manifold_count; own++) {
        const proxy *a = &work->self->proxies[own->proxy[0]], *b = &work->self->proxies[own->proxy[1]];
        const uint32_t side = b->mover != 0 && (a->mover == 0 || b->size.length < a->size.length);
        if (!(side ? b : a)->smooth || own->count > 1)
            continue;
        abut_contact *contact = own->contacts;
        const abut_vec3 turn =
            abut_scale((work->length - work->h) / 2, abut_sub(body_spin(&work->bodies[own->body[side]]),
                                                              body_spin(&work->bodies[own->body[1 - side]])));
        if (abut_square(turn) > SLIGHT_TURN * SLIGHT_TURN)
            continue;
        const abut_vec3 shift = abut_across(side ? shift_of(contact->b, contact->j, abut_neg(contact->normal), turn)
                                                 : shift_of(contact->a, contact->i, contact->normal, turn),
                                            contact->normal);
        contact->on_a = abut_add(contact->on_a, shift);
        contact->on_b = abut_add(contact->on_b, shift);
    }
}
