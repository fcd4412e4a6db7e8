/* Groups the scene's contacts into manifolds between bodies. */
#include "rigid.h"

/* Normals within about a tenth of a degree count as equal. */
#define ALIGNED (1 - 2e-6)
/* An overlap opens by at most this fraction of the smaller radius in a step, as leftover speed throws bodies. */
#define OPENING 0.014
/* The gap that an open mesh keeps, over its length, and that a lone point keeps, over the size of what it meets. */
#define SHELL_GAP 0.004
#define POINT_GAP 1e-6

static uint32_t body_of(const solver *self, const abut_model *model, uint32_t element)
{
    const uint32_t first = self->first_body[model->index], vertex = abut_model_vertex(model, element, 0);
    return first == 0 ? 0 : first + (uint32_t)abut_state_driver(model->state, vertex);
}

/* The contact distance. Two meshes with no inside keep a slight gap, which tells their sides apart. */
static double distance_of(const solver *self, const abut_touch *touch)
{
    const proxy *a = &self->proxies[touch->a->first_proxy], *b = &self->proxies[touch->b->first_proxy];
    const bool a_is_thin = a->shell && a->mover != 0 && b->model->shape->mesh,
               b_is_thin = b->shell && b->mover != 0 && a->model->shape->mesh;
    if (!a_is_thin && !b_is_thin)
        return touch->distance;
    const double length = (double)fminf(a->size.length, b->size.length);
    return abut_max(touch->distance, length < HUGE_VAL
                                         ? SHELL_GAP * length
                                         : POINT_GAP * abut_max(a->model->typical_size, b->model->typical_size));
}

static void add_touch(event *ev, const abut_touch *touch)
{
    const solver *self = ev->self;
    const float opening = (float)(OPENING / self->dt);
    const manifold common = {.friction = (float)touch->friction,
                             .restitution = (float)touch->restitution,
                             .distance = (float)distance_of(self, touch),
                             .count = 1,
                             .one_way = {touch->a->state->mapping.one_way, touch->b->state->mapping.one_way}};
    manifold *last = NULL;
    for (size_t k = 0; k < touch->count; k++) {
        abut_contact *contact = &touch->contacts[k];
        const bool same = last && contact[-1].i == contact->i && contact[-1].j == contact->j;
        const uint32_t a = same ? last->body[0] : body_of(self, touch->a, contact->i),
                       b = same ? last->body[1] : body_of(self, touch->b, contact->j);
        const bool joins = last && last->body[0] == a && last->body[1] == b &&
                           abut_dot(last->contacts->normal, contact->normal) > ALIGNED;
        if (joins && touch->shares[k] != 0 && last->count < MAX_POINTS) {
            last->count++;
            continue;
        }
        if (a == b || touch->shares[k] == 0 || !(self->bodies.at[a].moves || self->bodies.at[b].moves)) {
            last = NULL;
            continue;
        }
        if (joins)
            last->piece = true;
        const uint32_t first = abut_model_proxy(touch->a, contact->i), second = abut_model_proxy(touch->b, contact->j);
        const float radii[2] = {self->proxies[first].size.radius, self->proxies[second].size.radius},
                    radius = radii[0] < radii[1] ? radii[0] : radii[1];
        last = &ev->manifolds[ev->manifold_count++];
        *last = common;
        last->contacts = contact;
        last->body[0] = a;
        last->body[1] = b;
        last->proxy[0] = first;
        last->proxy[1] = second;
        last->max_speed = opening * (radius < INFINITY ? radius : (float)ABUT_MAX_LENGTH);
        last->piece = joins;
    }
}

void manifolds_find(event *ev, const abut_touch *touches, size_t count)
{
    size_t contact_count = 0;
    for (size_t t = 0; t < count; t++)
        contact_count += touches[t].count;
    ev->manifolds = ABUT_SCRATCH(manifold, contact_count);
    ev->manifold_count = 0;
    for (const abut_touch *touch = touches; touch < touches + count; touch++)
        if (abut_response_of(touch)->kind == ABUT_BY_MULTIPLIER)
            add_touch(ev, touch);
}
