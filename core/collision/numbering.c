/* Numbers the proxies, at loading and again after edits. Edits keep the order of the shapes and of the models that
 * stay, so pair keys keep their order too, and nothing has to be sorted again. */
#include "collision/pipeline.h"

static size_t proxies_of(const abut_model *model)
{
    return !model->active || model->count == 0 ? 0 : model->shape->mesh ? 1 : model->count;
}

void proxies_number(pipeline *stages)
{
    uint32_t *shape_of = ABUT_SCRATCH(uint32_t, stages->models.count);
    for (size_t m = 0; m < stages->models.count; m++)
        shape_of[m] = proxies_of(stages->models.at[m]) > 0 ? stages->models.at[m]->shape_id : ABUT_NONE;
    const abut_buckets by_shape = abut_buckets_make(shape_of, stages->models.count, stages->shapes.count);
    stages->active.count = stages->proxy_count = 0;
    for (uint32_t id = 0; id < stages->shapes.count; id++) {
        shape_block *block = &stages->shapes.at[id];
        block->first_proxy = stages->proxy_count;
        for (uint32_t k = by_shape.start[id]; k < by_shape.start[id + 1]; k++) {
            abut_model *model = stages->models.at[by_shape.members[k]];
            model->first_proxy = (uint32_t)stages->proxy_count;
            model->proxy_count = (uint32_t)proxies_of(model);
            stages->proxy_count += model->proxy_count;
            ABUT_PUSH(stages->active, model);
        }
        block->proxy_count = stages->proxy_count - block->first_proxy;
    }
    if (stages->proxy_count >= ABUT_NONE)
        abut_out_of_memory();
}

const abut_model *model_successor(const abut_model *model)
{
    if (model->index != ABUT_NONE)
        return model;
    const component_record *record = record_of(model->component);
    while (record && record->removed)
        record = record->successor;
    const abut_model *next = record && record->component.node->active ? record->component.self : NULL;
    return next && next->count >= model->count && next->proxy_count > 0 ? next : NULL;
}

/* The pair table's entries as models and elements, in scratch memory. `a` is NULL for an entry to drop. */
static const abut_pair *list_cached_pairs(const pipeline *stages)
{
    abut_pair *pairs = ABUT_SCRATCH_ZEROED(abut_pair, stages->table.entries.count);
    for (size_t e = 0; e < stages->table.entries.count; e++) {
        const abut_keyed *entry = &stages->table.entries.at[e];
        const abut_model *a = stages->proxy_model[entry->first], *b = stages->proxy_model[entry->second];
        if (entry->first != entry->second && a->index != ABUT_NONE && b->index != ABUT_NONE)
            pairs[e] = (abut_pair){a, b, entry->first - a->first_proxy, entry->second - b->first_proxy};
    }
    return pairs;
}

static void carry_caches(pipeline *stages, const abut_pair *pairs)
{
    pair_table *table = &stages->table;
    size_t kept = 0;
    for (size_t e = 0; e < table->entries.count; e++) {
        const abut_pair *pair = &pairs[e];
        if (!pair->a)
            continue;
        memmove(table->caches.at + kept * stages->cache_size, table->caches.at + e * stages->cache_size,
                stages->cache_size);
        table->entries.at[kept++] =
            (abut_keyed){pairs_key(stages, pair), pair->a->first_proxy + pair->i, pair->b->first_proxy + pair->j};
    }
    table->entries.count = kept;
}

static void carry_contacts(pipeline *stages)
{
    contact_list *list = contacts_with_history(stages);
    size_t kept = 0;
    for (size_t k = 0; k < list->count && stages->keeps_history && stages->made_by != FILLING; k++) {
        const abut_model *a = model_successor(list->at[k].a), *b = model_successor(list->at[k].b);
        if (!a || !b)
            continue;
        abut_contact *contact = &list->at[kept++];
        if (contact != &list->at[k])
            *contact = list->at[k];
        contact->a = a;
        contact->b = b;
        contact->pair = pairs_key(stages, &(abut_pair){a, b, contact->i, contact->j});
        assert(contact == list->at || contact[-1].pair <= contact->pair || stages->made_by == REMEMBERING);
    }
    list->count = kept;
    SWAP(*list, stages->contacts);
    stages->previous_contacts.count = stages->restored.count = 0;
    stages->made_by = REMEMBERING;
}

void pipeline_renumber(pipeline *stages)
{
    if (stages->cache_size == 0)
        stages->table.entries.count = 0;
    const abut_pair *cached = list_cached_pairs(stages);
    proxies_number(stages);
    if (!stages->cells)
        return;
    bounds_compile(stages);
    carry_caches(stages, cached);
    carry_contacts(stages);
    impulses_forget(&stages->impulses);
    pipeline_drop_responses(stages);
    stages->inexact_pair.a = NULL;
}
