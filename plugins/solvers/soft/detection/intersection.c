/* Turns what an intersector finds into hits. */
#include "detection.h"

/* A barycentric weight below this is rounding. */
#define MIN_WEIGHT 1e-6

/* Sets a point's weights or arm in an element. Returns an id of the mesh vertex or edge that it lies on, or 0. */
static uint64_t find_side(const abut_model *model, uint32_t element, abut_vec3 point, hit_side *side)
{
    const abut_state *state = model->state;
    if (state->rigid) {
        side->weight[0] = 1;
        side->arm = abut_sub(point, state->root->x[abut_state_driver(state, abut_model_vertex(model, element, 0))]);
        return 0;
    }
    const abut_vec3 first = abut_model_point(model, element, 0);
    abut_parameters at = {0, 0};
    uint32_t part = 0;
    if (model->arity == 2)
        at.s = abut_segment_parameter(first, abut_model_point(model, element, 1), point);
    else if (model->arity > 2)
        at = abut_triangle_closest(first, abut_model_point(model, element, 1), abut_model_point(model, element, 2),
                                   point, &part);
    const double weights[3] = {1 - at.s - at.t, at.s, at.t};
    double sum = 0;
    uint64_t name = 0;
    uint32_t count = 0;
    for (uint32_t k = 0; k < 3; k++)
        if (weights[k] > MIN_WEIGHT) {
            sum += weights[k];
            name += mix_key(0, abut_model_vertex(model, element, k));
            count++;
        }
    for (uint32_t k = 0; k < 3; k++)
        side->weight[k] = weights[k] > MIN_WEIGHT ? weights[k] / sum : 0;
    return model->shape->mesh && count < model->arity ? name : 0;
}

static uint32_t heaviest_point(const abut_model *model, uint32_t element, const hit_side *side)
{
    return abut_model_vertex(model, element,
                             abut_max_axis(abut_vec(side->weight[0], side->weight[1], side->weight[2])));
}

/* As they slide, a contact goes with the vertices of a fine mesh, and with the features of a solid on a coarse one. */
static uint64_t roaming_key(const hit *found)
{
    const abut_model *a = found->a, *b = found->b;
    const bool with_b = a->outwards || (!b->outwards && b->typical_size < a->typical_size);
    const abut_model *model = with_b ? b : a;
    const uint32_t element = with_b ? found->j : found->i;
    const uint64_t key = mix_key(models_key(a, b), with_b);
    if (model->shape->mesh)
        return mix_key(key, heaviest_point(model, element, &found->sides[with_b]));
    return mix_key(mix_key(key, element), found->feature);
}

void intersection_add(const detection *self, const abut_pair *pair, const abut_hit *found, double time, bool impact)
{
    hit h = {.a = pair->a,
             .b = pair->b,
             .i = pair->i,
             .j = pair->j,
             .feature = found->feature,
             .impact = impact,
             .time = time,
             .gap = abut_hit_gap(found),
             .resting_gap = resting_gap(self, collider_of(self, pair->a), collider_of(self, pair->b)),
             .on_a = found->on_a,
             .normal = found->normal};
    const uint64_t on_a = find_side(pair->a, pair->i, found->on_a, &h.sides[0]),
                   on_b = find_side(pair->b, pair->j, found->on_b, &h.sides[1]);
    h.key = mix_key(mix_key(models_key(pair->a, pair->b), on_a ? on_a : pair->i), on_b ? on_b : pair->j);
    h.key = on_a || on_b ? h.key : mix_key(h.key, found->feature);
    h.roaming = roaming_key(&h);
    ABUT_PUSH(my_lists(self)->hits, h);
}

/* The hits are in the worker's buffer until the next call. */
static const abut_hits *call_intersector(const detection *self, const candidate *cand, double reach, abut_pair *pair)
{
    const abut_model *a = self->colliders[cand->a].model, *b = self->colliders[cand->b].model;
    *pair = (abut_pair){a, b, cand->i, cand->j, 0, (float)abut_max(0, reach - self->method->alarm - a->skin - b->skin)};
    abut_hits *hits = &my_lists(self)->intersected;
    bool swapped = false;
    hits->found.count = 0;
    abut_models_intersector(a, b, &swapped)->collide(pair, 1, hits);
    return hits;
}

double intersector_gap(const detection *self, const candidate *pair, double reach)
{
    abut_pair asked;
    const abut_hits *hits = call_intersector(self, pair, reach, &asked);
    double min_gap = reach;
    for (size_t k = 0; k < hits->found.count; k++)
        min_gap = abut_min(min_gap, abut_hit_gap(&hits->found.at[k].hit));
    return min_gap;
}

size_t intersect(const detection *self, const candidate *pair, double reach, double time, bool impact)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    const bool by_skin = !impact && (skin_applies(a, b) || skin_applies(b, a)) && !is_foreign(self, a, b);
    if (by_skin && !skin_collide(self, pair, reach, time))
        return 0;
    abut_pair asked;
    const abut_hits *hits = call_intersector(self, pair, reach, &asked);
    hit_list *list = &my_lists(self)->hits;
    for (size_t k = 0; k < hits->found.count; k++) {
        intersection_add(self, &asked, &hits->found.at[k].hit, time, impact);
        const double *weight = list->at[list->count - 1].sides[b->thin].weight;
        list->count -=
            by_skin && !(weight[0] > 0 && weight[1] > 0 && weight[2] > 0); /* skin_collide has the border's hits */
    }
    return hits->found.count;
}
