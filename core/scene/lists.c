/* Brings the scene's lists up to date after edits in place. An edit only marks what it removes and notes what it adds,
 * so that its cost does not depend on the size of the scene. The lists stay in document order. */
#include "dynamics/system/slices.h"
#include "scene/scene.h"

#include <stdlib.h>

/* How to order the items of one of the scene's lists of pointers. */
typedef struct list_kind {
    const abut_component *(*component_of)(const void *item);
    bool components_first; /* a node's own items come before those of its children, wherever they are written */
} list_kind;

typedef ABUT_ARRAY(void *) pointers;

static const abut_component *of_record(const void *item)
{
    return item;
}

static const abut_component *of_state(const void *item)
{
    return ((const abut_state *)item)->component;
}

static const abut_component *of_model(const void *item)
{
    return ((const abut_model *)item)->component;
}

static const abut_component *of_system(const void *item)
{
    return ((const abut_system *)item)->integrator;
}

static const component_record *parent_of(const component_record *record)
{
    const abut_node *node = is_node(record) ? record->component.node->parent : record->component.node;
    return node ? node_record_of(node)->self : NULL;
}

static int depth_of(const component_record *record)
{
    int depth = 0;
    while ((record = parent_of(record)))
        depth++;
    return depth;
}

/* Compares two items in document order. Siblings go by their serial numbers. */
static int compare(const list_kind *kind, const void *one, const void *other)
{
    const component_record *a = record_of(kind->component_of(one)), *b = record_of(kind->component_of(other));
    const int deeper = depth_of(a) - depth_of(b);
    for (int k = 0; k < deeper; k++)
        a = parent_of(a);
    for (int k = 0; k < -deeper; k++)
        b = parent_of(b);
    if (a == b)
        return deeper;
    while (parent_of(a) != parent_of(b)) {
        a = parent_of(a);
        b = parent_of(b);
    }
    if (kind->components_first && is_node(a) != is_node(b))
        return is_node(a) ? 1 : -1;
    return a->source->serial < b->source->serial ? -1 : 1;
}

/* The index of the first item that comes after `item`. */
static size_t upper_bound(const list_kind *kind, void *const *items, size_t count, const void *item)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = (low + count) / 2;
        if (compare(kind, items[middle], item) <= 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Two states of one component, a root and its authored frames, keep the root first. */
static int by_document(const void *a, const void *b, void *kind)
{
    const void *one = *(void *const *)a, *other = *(void *const *)b;
    const int order = compare(kind, one, other);
    const bool same_state = order == 0 && ((const list_kind *)kind)->component_of == of_state;
    return same_state ? abut_is_mapped(one) - abut_is_mapped(other) : order;
}

/* Removes and inserts items in a sorted list, which must have the capacity. Sorts `added`. Returns the new length. */
static size_t merge(list_kind kind, void **items, size_t count, pointers removed, pointers added)
{
    size_t *places = ABUT_SCRATCH(size_t, removed.count), kept = 0;
    for (size_t k = 0; k < removed.count; k++) {
        places[k] = upper_bound(&kind, items, count, removed.at[k]) - 1;
        places[k] -= items[places[k]] != removed.at[k];
        assert(items[places[k]] == removed.at[k]);
    }
    for (size_t k = 0; k < removed.count; k++)
        items[places[k]] = NULL;
    for (size_t k = 0; k < count; k++)
        if (items[k])
            items[kept++] = items[k];

    if (added.count > 1)
        qsort_r((void *)added.at, added.count, sizeof *added.at, by_document, &kind);
    for (size_t k = added.count, end = kept; k-- > 0;) {
        const size_t place = upper_bound(&kind, items, end, added.at[k]);
        memmove((void *)(items + place + k + 1), (void *)(items + place), (end - place) * sizeof *items);
        items[place + k] = added.at[k];
        end = place;
    }
    return kept + added.count;
}

#define MERGE(list, kind, removed, added) \
    (ABUT_RESERVE(list, (list).count + (added).count), \
     (list).count = merge(kind, (void **)(list).at, (list).count, removed, added))

/* The items that some records contribute to each of the scene's lists. */
typedef struct items {
    pointers records, states, models, systems;
} items;

/* Collects the items of the records that are new and not removed if `added`, or else removed and not new. */
static items items_of(const record_list *records, bool added)
{
    items found = {0};
    for (size_t k = 0; k < records->count; k++) {
        component_record *record = records->at[k];
        const abut_component *component = &record->component;
        if (added ? record->removed : record->is_new)
            continue;
        ABUT_PUSH(found.records, record);
        if (record->phase != READY || is_node(record))
            continue;
        if (abut_implements(component, ABUT_STATE_ID)) {
            abut_state *state = component->self;
            ABUT_PUSH(found.states, state);
            if (state->authored)
                ABUT_PUSH(found.states, state->authored);
        }
        if (abut_implements(component, ABUT_SHAPE_ID))
            ABUT_PUSH(found.models, component->self);
        if (record->system)
            ABUT_PUSH(found.systems, record->system);
    }
    return found;
}

static void close_gaps(node_record *parent)
{
    abut_node *node = &parent->node;
    xml_element *source = parent->self->source;
    size_t kept = 0;
    for (size_t k = 0; k < node->children.count; k++)
        if (!node_record_of(node->children.at[k])->self->removed) {
            node_record_of(node->children.at[k])->position = (uint32_t)kept;
            node->children.at[kept++] = node->children.at[k];
        }
    node->children.count = kept;
    kept = 0;
    for (size_t k = 0; k < source->children.count; k++)
        if (!source->children.at[k]->removed)
            source->children.at[kept++] = source->children.at[k];
    source->children.count = kept;
    parent->has_gaps = false;
}

static void drop_spawned(abut_components *spawned)
{
    size_t kept = 0;
    for (size_t k = 0; k < spawned->count; k++) {
        record_of(spawned->at[k])->is_new = false;
        if (!node_record_of(spawned->at[k]->node)->self->removed)
            spawned->at[kept++] = spawned->at[k];
    }
    spawned->count = kept;
}

void lists_update(abut_scene *scene, abut_states *added_states, model_list *added_models)
{
    pending_edits *pending = &scene->loader->pending;
    const items removed = items_of(&pending->removed, false), added = items_of(&pending->added, true);
    MERGE(scene->parts, ((list_kind){of_record, false}), removed.records, added.records);
    MERGE(scene->mechanics->states, ((list_kind){of_state, false}), removed.states, added.states);
    MERGE(scene->pipeline->models, ((list_kind){of_model, true}), removed.models, added.models);
    MERGE(scene->mechanics->systems, ((list_kind){of_system, true}), removed.systems, added.systems);

    for (size_t k = 0; k < removed.states.count; k++)
        ((abut_state *)removed.states.at[k])->solver.system = NULL;
    for (size_t k = 0; k < removed.models.count; k++)
        ((abut_model *)removed.models.at[k])->index = ABUT_NONE;
    for (size_t m = 0; m < scene->pipeline->models.count; m++)
        scene->pipeline->models.at[m]->index = (uint32_t)m;
    for (size_t k = 0; k < pending->added.count; k++)
        pending->added.at[k]->is_new = false;
    for (size_t k = 0; k < pending->parents.count; k++)
        close_gaps(pending->parents.at[k]);
    drop_spawned(&scene->spawned);
    pending->added.count = pending->parents.count = 0;

    *added_states = (abut_states){(abut_state **)added.states.at, added.states.count};
    *added_models = (model_list){(abut_model **)added.models.at, added.models.count};
    void **const unused[] = {removed.records.at, removed.states.at, removed.models.at,
                             removed.systems.at, added.records.at,  added.systems.at};
    for (size_t k = 0; k < ABUT_COUNT(unused); k++)
        abut_free((void *)unused[k]);
}

/* Frees what stepping has allocated for a state outside its node's memory. */
static void free_state(abut_state *state)
{
    abut_state_solver *solver = &state->solver;
    void *const arrays[] = {solver->projections.at, solver->projection_of, solver->free_x,
                            solver->free_q,         solver->round_inertia, state->absent};
    for (size_t k = 0; k < ABUT_COUNT(arrays); k++)
        abut_free(arrays[k]);
    slices_free(state);
    if (state->mapping.source)
        map_free(&state->mapping.map);
}

void lists_release_removed(abut_scene *scene)
{
    record_list *removed = &scene->loader->pending.removed;
    node_memory **memories = ABUT_SCRATCH(node_memory *, removed->count);
    size_t count = 0;
    for (size_t k = 0; k < removed->count; k++) {
        component_record *record = removed->at[k];
        const abut_component *component = &record->component;
        graph_unregister(record);
        if (is_node(record))
            memories[count++] = node_record_of(component->node)->memory;
        else if (record->phase == READY && abut_implements(component, ABUT_STATE_ID))
            free_state(component->self);
        else if (record->phase == READY && abut_implements(component, ABUT_SHAPE_ID) &&
                 ((const abut_shape *)component->type->functions)->mesh)
            abut_free(((abut_model *)component->self)->boxes);
    }
    limits_release(scene, removed);
    node_memories_release(scene, memories, count);
    removed->count = 0;
}
