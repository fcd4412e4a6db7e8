/* Lets each pair of models' response choose which hits act, and with what friction. */
#include "soft.h"

abut_contact contact_of(const hit *found)
{
    return (abut_contact){.a = found->a,
                          .b = found->b,
                          .i = found->i,
                          .j = found->j,
                          .pair = (uint64_t)abut_model_proxy(found->a, found->i) << 32U |
                                  abut_model_proxy(found->b, found->j),
                          .gap = found->gap,
                          .feature = found->feature,
                          .on_a = found->on_a,
                          .on_b = abut_madd(found->on_a, found->gap, found->normal),
                          .normal = found->normal};
}

/* Runs the response on two models' hits, given by index. A hit that is not to act gets a friction below 0. A response
 * that keeps the two apart at all cannot leave out an impact, since they would cross there. */
static void select_touch(const detection *detector, const abut_keyed *places, size_t count, material *laws)
{
    const size_t mark = abut_scratch_mark();
    abut_contact *contacts = ABUT_SCRATCH(abut_contact, count);
    double *shares = ABUT_SCRATCH_ZEROED(double, count);
    for (size_t k = 0; k < count; k++)
        contacts[k] = contact_of(&detector->hits.at[places[k].first]);
    const abut_model *a = contacts->a, *b = contacts->b;
    const abut_component *manager = detector->manager,
                         *response =
                             ((const abut_contact_manager *)manager->type->functions)->choose(manager->self, a, b);
    const double distance = detector->hits.at[places->first].resting_gap;
    abut_touch touch = {a, b, contacts, count, .response = response, .distance = distance, .shares = shares};
    abut_touch_select(&touch, shares);
    bool any = false;
    for (size_t k = 0; k < count; k++)
        any |= shares[k] > 0;
    for (size_t k = 0; k < count; k++) {
        const bool acts = shares[k] > 0 || (any && detector->hits.at[places[k].first].impact);
        laws[places[k].first] = (material){acts ? touch.friction : -1, touch.restitution};
    }
    abut_scratch_release(mark);
}

const material *responses_select(solver *self)
{
    hit_list *hits = &self->detector.hits;
    material *laws = ABUT_SCRATCH(material, hits->count);
    abut_keyed *places = ABUT_SCRATCH(abut_keyed, hits->count);
    for (uint32_t k = 0; k < hits->count; k++)
        places[k] = (abut_keyed){models_key(hits->at[k].a, hits->at[k].b), k};
    abut_sort(places, hits->count);
    for (size_t begin = 0, end = 0; begin < hits->count; begin = end) {
        while (end < hits->count && places[end].key == places[begin].key)
            end++;
        select_touch(&self->detector, places + begin, end - begin, laws);
    }
    size_t kept = 0;
    for (size_t k = 0; k < hits->count; k++)
        if (laws[k].friction >= 0 && kept++ != k) {
            hits->at[kept - 1] = hits->at[k];
            laws[kept - 1] = laws[k];
        }
    hits->count = kept;
    return laws;
}

bool responses_need_pipeline(const detection *detector)
{
    for (size_t p = 0; p < detector->count; p++)
        for (size_t q = 0; q <= p; q++) {
            const abut_model *a = detector->colliders[p].model, *b = detector->colliders[q].model;
            if (a->proxy_count > 0 && b->proxy_count > 0 && !is_solved_here(detector, a, b) &&
                abut_models_collide(a, b))
                return true;
        }
    return false;
}
