/* From the scene's contacts to manifolds between bodies. */
#include "rigid.h"

/* Normals within about a tenth of a degree are one. */
#define ALIGNED (1 - 2e-6)
/* An overlap opens by at most this part of the smaller model in a step. What is left of that speed throws bodies. */
#define OPENING 0.007

static uint32_t body_of(const solver *self, const abut_model *model, uint32_t element)
{
    const uint32_t first = self->first_body[model->index], vertex = abut_model_vertex(model, element, 0);
    return first == 0 ? 0 : first + (uint32_t)abut_state_driver(model->state, vertex);
}

/* Of an element, or of a whole mesh. */
static double size_of(const abut_model *model)
{
    double size = model->typical_size;
    for (uint32_t k = 0; k < 3 && model->shape->mesh; k++)
        size = abut_max(size, (double)model->bounds.high[k] - (double)model->bounds.low[k]);
    return size > 0 ? size : ABUT_FARTHEST;
}

static void add_touch(step *work, const abut_touch *touch)
{
    const float fastest = (float)(OPENING * abut_min(size_of(touch->a), size_of(touch->b)) / work->whole);
    manifold *last = NULL;
    for (size_t k = 0; k < touch->count; k++) {
        abut_contact *contact = &touch->contacts[k];
        const uint32_t a = body_of(work->self, touch->a, contact->i), b = body_of(work->self, touch->b, contact->j);
        const bool joins = last && last->body[0] == a && last->body[1] == b &&
                           abut_dot(last->contacts->normal, contact->normal) > ALIGNED;
        if (a == b || touch->shares[k] == 0) {
            last = NULL;
        } else if (joins && last->count < MOST_POINTS) {
            last->count++;
        } else {
            if (joins)
                last->piece = true;
            last = &work->manifolds[work->manifold_count++];
            *last = (manifold){
                contact, touch, {a, b}, fastest, 1, joins, {touch->a->state->one_way, touch->b->state->one_way}};
        }
    }
}

bool manifolds_find(step *work)
{
    size_t contact_count = 0, count = 0;
    bool bounces = false;
    abut_scene_contacts(work->self->scene, &contact_count);
    const abut_touch *touches = abut_scene_touches(work->self->scene, &count);
    work->manifolds = ABUT_SCRATCH(manifold, contact_count);
    for (const abut_touch *touch = touches; touch < touches + count; touch++)
        if (((const abut_response *)touch->response->type->functions)->kind == ABUT_BY_MULTIPLIER) {
            add_touch(work, touch);
            bounces |= touch->restitution > 0;
        }
    return bounces;
}
