/* From the scene's contacts to manifolds between bodies. */
#include "rigid.h"

/* Normals within about a tenth of a degree are one. */
#define ALIGNED (1 - 2e-6)
/* An overlap opens by at most this part of the smaller radius in a step. What is left of that speed throws bodies. */
#define OPENING 0.014

static uint32_t body_of(const solver *self, const abut_model *model, uint32_t element)
{
    const uint32_t first = self->first_body[model->index], vertex = abut_model_vertex(model, element, 0);
    return first == 0 ? 0 : first + (uint32_t)abut_state_driver(model->state, vertex);
}

static manifold start_manifold(const solver *self, const abut_touch *touch, abut_contact *contact, uint32_t a,
                               uint32_t b)
{
    const uint32_t proxies[2] = {abut_model_proxy(touch->a, contact->i), abut_model_proxy(touch->b, contact->j)};
    const double radius =
        abut_min((double)self->proxies[proxies[0]].size.radius, (double)self->proxies[proxies[1]].size.radius);
    return (manifold){.contacts = contact,
                      .body = {a, b},
                      .proxy = {proxies[0], proxies[1]},
                      .friction = (float)touch->friction,
                      .restitution = (float)touch->restitution,
                      .distance = (float)touch->distance,
                      .fastest = (float)(OPENING * abut_min(radius, ABUT_FARTHEST) / self->dt),
                      .count = 1,
                      .held = {touch->a->state->one_way, touch->b->state->one_way}};
}

static void add_touch(event *at, const abut_touch *touch)
{
    const solver *self = at->self;
    manifold *last = NULL;
    for (size_t k = 0; k < touch->count; k++) {
        abut_contact *contact = &touch->contacts[k];
        const uint32_t a = body_of(self, touch->a, contact->i), b = body_of(self, touch->b, contact->j);
        const bool joins = last && last->body[0] == a && last->body[1] == b &&
                           abut_dot(last->contacts->normal, contact->normal) > ALIGNED;
        if (a == b || touch->shares[k] == 0) {
            last = NULL;
        } else if (joins && last->count < MOST_POINTS) {
            last->count++;
        } else if (self->bodies.at[a].moves || self->bodies.at[b].moves) {
            if (joins)
                last->piece = true;
            last = &at->manifolds[at->manifold_count++];
            *last = start_manifold(self, touch, contact, a, b);
            last->piece = joins;
        } else {
            last = NULL;
        }
    }
}

void manifolds_find(event *at, const abut_touch *touches, size_t count)
{
    size_t contact_count = 0;
    for (size_t t = 0; t < count; t++)
        contact_count += touches[t].count;
    at->manifolds = ABUT_SCRATCH(manifold, contact_count);
    at->manifold_count = 0;
    for (const abut_touch *touch = touches; touch < touches + count; touch++)
        if (((const abut_response *)touch->response->type->functions)->kind == ABUT_BY_MULTIPLIER)
            add_touch(at, touch);
}
