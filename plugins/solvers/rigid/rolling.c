/* Advances the contacts of rolling bodies. A smooth body that rocks is a pendulum, whose lever arm runs from its centre
 * to its contact. An arm from the start of a span lags, and feeds the rocking; one from the middle does not. */
#include "rigid.h"

/* In radians: a body that turns further is tumbling, and will soon touch elsewhere. */
#define SMALL_ANGLE 0.2

/* How far an element's support point in a direction moves as the element rotates. */
static abut_vec3 shift_of(const abut_model *model, uint32_t element, abut_vec3 direction, abut_vec3 angle)
{
    const abut_quat before = model->state->q[abut_model_vertex(model, element, 0)],
                    after = abut_quat_advance(before, angle);
    return abut_sub(abut_rotate(after, model->shape->support(model, element, abut_unrotate(after, direction))),
                    abut_rotate(before, model->shape->support(model, element, abut_unrotate(before, direction))));
}

/* The other side is taken as flat. Where it is round the contact moves less, and the difference damps the rocking. */
void rolling_advance(const span *sp)
{
    for (const manifold *mf = sp->manifolds; mf < sp->manifolds + sp->manifold_count; mf++) {
        const proxy *a = &sp->self->proxies[mf->proxy[0]], *b = &sp->self->proxies[mf->proxy[1]];
        const uint32_t side = b->mover != 0 && (a->mover == 0 || b->size.length < a->size.length);
        if (!(side ? b : a)->smooth || mf->count > 1)
            continue;
        abut_contact *contact = mf->contacts;
        const abut_vec3 angle =
            abut_scale((sp->length - sp->h) / 2,
                       abut_sub(body_spin(&sp->bodies[mf->body[side]]), body_spin(&sp->bodies[mf->body[1 - side]])));
        if (abut_square(angle) > SMALL_ANGLE * SMALL_ANGLE)
            continue;
        const abut_vec3 shift = abut_across(side ? shift_of(contact->b, contact->j, abut_neg(contact->normal), angle)
                                                 : shift_of(contact->a, contact->i, contact->normal, angle),
                                            contact->normal);
        contact->on_a = abut_add(contact->on_a, shift);
        contact->on_b = abut_add(contact->on_b, shift);
    }
}
