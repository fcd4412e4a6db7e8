/* A frame's contacts and bounding hierarchies, each within its budget. */
#include "replay.h"

#include <float.h>

#define NORMAL_STEP 0x1p-12

/* A sort key that puts the strongest contacts first. Ties are broken by a hash that is the same in every frame. */
static uint64_t sort_key(const abut_contact *contact)
{
    const float force = (float)fmin(abut_length(contact->force), (double)FLT_MAX);
    uint32_t bits = 0;
    memcpy(&bits, &force, sizeof bits);
    return (uint64_t)~bits << 32U | (uint32_t)abut_hash(0, &contact->pair, sizeof contact->pair);
}

static void put_steps(packet *to, abut_vec3 value, double step)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        put_signed(to, quantise(abut_along(value, axis), step));
}

void put_contacts(replay *self, const abut_contact *contacts, size_t count)
{
    packet *to = &self->packet;
    const size_t mark = abut_scratch_mark(), kept = count < self->budget ? count : self->budget;
    abut_keyed *order = ABUT_SCRATCH(abut_keyed, count);
    for (uint32_t k = 0; k < count; k++)
        order[k] = (abut_keyed){sort_key(&contacts[k]), k};
    abut_sort(order, count);
    put_count(to, count);
    put_count(to, kept);
    for (size_t k = 0; k < kept; k++) {
        const abut_contact *contact = &contacts[order[k].first];
        put_count(to, contact->a->index);
        put_count(to, contact->i);
        put_count(to, contact->b->index);
        put_count(to, contact->j);
        put_steps(to, contact->on_b,
                  abut_min(track_of(self, contact->a->state)->step, track_of(self, contact->b->state)->step));
        put_steps(to, contact->normal, NORMAL_STEP);
        put_float24(to, contact->gap);
        put_vector24(to, contact->force);
    }
    abut_scratch_release(mark);
}

static void put_level(packet *to, const abut_tree *tree, uint32_t depth, double step)
{
    int64_t before[3] = {0};
    for (size_t k = 0; k < abut_tree_width(tree, depth); k++) {
        const abut_box box = abut_tree_box(tree, depth, k);
        for (uint32_t axis = 0; axis < 3; axis++) {
            const int64_t low = quantise((double)box.low[axis], step);
            put_signed(to, low - before[axis]);
            put_signed(to, quantise((double)box.high[axis], step) - low);
            before[axis] = low;
        }
    }
}

/* False if none of the model's elements is present. */
static bool fit_tree(abut_tree *tree, const abut_model *model)
{
    if (!model->state->root->absent) {
        abut_tree_update(tree, model->boxes, model->count);
        return true;
    }
    abut_box *boxes = ABUT_SCRATCH(abut_box, model->count);
    size_t count = 0;
    for (uint32_t i = 0; i < model->count; i++)
        if (!abut_model_is_absent(model, i))
            boxes[count++] = model->boxes[i];
    if (count > 0)
        abut_tree_update(tree, boxes, count);
    return count > 0;
}

void put_hierarchies(replay *self, bool moving, size_t budget)
{
    const size_t mark = abut_scratch_mark();
    size_t model_count = 0, count = 0;
    abut_model *const *models = abut_scene_models(self->scene, &model_count);
    uint32_t *chosen = ABUT_SCRATCH(uint32_t, model_count), depths = 0, kept = 0;
    for (uint32_t m = 0; m < model_count; m++)
        if (models[m]->boxes && models[m]->moving == moving && fit_tree(&self->trees[m], models[m])) {
            depths = self->trees[m].levels + 1 > depths ? self->trees[m].levels + 1 : depths;
            chosen[count++] = m;
        }
    for (size_t boxes = 0; kept < depths; kept++) {
        for (size_t k = 0; k < count; k++)
            boxes += abut_tree_width(&self->trees[chosen[k]], kept);
        if (boxes > budget)
            break;
    }
    put_count(&self->packet, depths);
    put_count(&self->packet, kept);
    for (uint32_t depth = 0; depth < kept; depth++) {
        put_count(&self->packet, count);
        for (size_t k = 0; k < count; k++) {
            const abut_tree *tree = &self->trees[chosen[k]];
            put_count(&self->packet, chosen[k]);
            put_count(&self->packet, abut_tree_width(tree, depth));
            put_level(&self->packet, tree, depth, track_of(self, models[chosen[k]]->state)->step);
        }
    }
    abut_scratch_release(mark);
}
