/* Edits that load and drop only the bodies which they concern.
 *
 * A unit is a node whose subtree shares no state with the rest of the scene. Each edit adds units, removes one, or has
 * the smallest one around its target made again. The new nodes are loaded beside the old ones, and only when all has
 * succeeded do they take their places, by steps that cannot fail. */
#include "host/edit/edit.h"

enum { MAX_IDLE_RECORDS = 4096 };

typedef struct unit {
    node_record *parent;
    node_record *old, *fresh; /* either may be NULL */
    const xml_element *added; /* the source of a node that is only added */
    bool remade;
    ABUT_ARRAY(change) changes; /* those within a unit that is remade */
} unit;

typedef struct transaction {
    abut_scene *scene;
    const change *changes;
    size_t count;
    arena *temporary; /* holds all the lists here */
    ABUT_ARRAY(unit) units;
    abut_hash_map unit_of; /* by its old node */
    record_list dropped;   /* the records of the old nodes */
    subgraph scope;
    record_list records;
    model_list models;
    abut_states states;
    system_list systems;
    size_t spawned; /* how many components the scene had outside its graph before the edit */
    bool committed;
} transaction;

static bool is_unit(const abut_node *node)
{
    const node_record *record = node_record_of(node);
    return !record->used_from_outside && !record->uses_outside && !node_record_of(node->parent)->has_namesakes;
}

static size_t depth_of(const abut_node *node)
{
    size_t depth = 0;
    for (; node->parent; node = node->parent)
        depth++;
    return depth;
}

/* The smallest unit that is this node or holds it. */
static unit *unit_around(transaction *tx, const abut_node *node)
{
    while (node->parent && !is_unit(node))
        node = node->parent;
    if (!node->parent)
        edit_decline(tx->scene);
    const uint32_t index = abut_hash_map_add(&tx->unit_of, (uintptr_t)node, (uint32_t)tx->units.count);
    if (index == tx->units.count)
        ABUT_PUSH(tx->units, (unit){node_record_of(node->parent), node_record_of(node), .remade = true});
    return &tx->units.at[index];
}

/* Adds a unit for each new node, unless the edit brings components, or its node is part of a body. */
static bool plan_additions(transaction *tx, const change *item)
{
    const abut_node *node = item->target->component.node;
    if (node->parent && abut_find(node, ABUT_STATE_ID " " ABUT_TOPOLOGY_ID, ABUT_UP))
        return false;
    const xml_element *added = tree_of_edit(tx->scene, host_file(tx->scene), item->edit, depth_of(node));
    for (size_t k = 0; added && k < added->children.count; k++)
        if (strcmp(added->children.at[k]->tag, node_type.name) != 0)
            return false;
    for (size_t k = 0; added && k < added->children.count; k++)
        ABUT_PUSH(tx->units, (unit){node_record_of(node), .added = added->children.at[k]});
    return true;
}

static void plan(transaction *tx)
{
    for (const change *item = tx->changes; item < tx->changes + tx->count; item++) {
        const abut_node *node = item->target->component.node;
        if (item->edit->kind == ABUT_ADD && plan_additions(tx, item))
            continue;
        unit *part = unit_around(tx, node);
        if (item->edit->kind == ABUT_REMOVE && item->target == part->old->self)
            part->remade = false;
        else
            ABUT_PUSH(part->changes, *item);
    }
    for (size_t k = 0; k < tx->units.count; k++)
        for (const abut_node *above = &tx->units.at[k].parent->node; above; above = above->parent)
            if (abut_hash_map_get(&tx->unit_of, (uintptr_t)above) != ABUT_NONE)
                edit_decline(tx->scene);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static void list_subtree(record_list *records, const abut_node *node)
{
    ABUT_PUSH(*records, node_record_of(node)->self);
    for (size_t k = 0; k < node->components.count; k++)
        ABUT_PUSH(*records, record_of(node->components.at[k]));
    for (size_t k = 0; k < node->children.count; k++)
        if (!node_record_of(node->children.at[k])->self->removed)
            list_subtree(records, node->children.at[k]);
}

static void build(transaction *tx, unit *part)
{
    abut_scene *scene = tx->scene;
    const setting *name = part->added ? element_setting(part->added, "name") : NULL;
    const component_record *existing =
        name && *name->value ? graph_named(scene, &part->parent->node, abut_word_of(name->value)) : NULL;
    if (existing && is_node(existing)) {
        report_error(scene, name->where, NAME_IS_TAKEN, name->value);
        return;
    }
    ABUT_RESERVE(tx->scope.memories, tx->scope.memories.count + 1);
    node_memory *memory = tx->scope.memories.at[tx->scope.memories.count] = node_memory_make();
    tx->scope.memories.count++;
    arena_enter(memory->arena);
    xml_element *source = tree_remake(scene, host_file(scene), part->added ? part->added : part->old->self->source,
                                      depth_of(&part->parent->node) + 1, part->changes.at, part->changes.count);
    arena_enter(tx->temporary);
    abut_node *node = graph_build(scene, &part->parent->node, source, memory, part->old ? part->old->node.name : NULL);
    part->fresh = node_record_of(node);
    ABUT_PUSH(tx->scope.tops, node);
}

static void propose(const transaction *tx)
{
    abut_scene *scene = tx->scene;
    const abut_changes changes = {ABUT_PROPOSED, tx->states.at, tx->models.at, tx->states.count, tx->models.count};
    for (size_t k = 0; k < scene->followers.count && scene->status == ABUT_OK; k++) {
        abut_component *follower = scene->followers.at[k];
        scene->loading = record_of(follower);
        const bool accepted = follower->type->changed(follower, &changes);
        scene->loading = NULL;
        if (!accepted && scene->status == ABUT_OK)
            edit_decline(scene);
    }
}

/* Gives the new bodies the motion of the old, and the saved state of their components. */
static void carry(transaction *tx)
{
    abut_scene *scene = tx->scene;
    if (!roots_settle(&tx->states))
        edit_decline(scene);
    for (size_t k = 0; k < tx->states.count; k++) {
        const abut_state *state = tx->states.at[k];
        const component_record *record = record_of(state->component);
        arena *before = node_enter(state->component->node);
        if (!abut_is_mapped(state))
            carry_family(record->family, pointer_map_get(&scene->host->families, record->source->serial),
                         scene->stats.steps > 0);
        arena_enter(before);
    }
    for (size_t k = 0; k < tx->states.count; k++)
        if (abut_is_mapped(tx->states.at[k]))
            abut_state_update_mapped(tx->states.at[k]);
    if (tx->dropped.count == 0 || tx->records.count == 0)
        return;
    memory_store kept = {0};
    abut_archive archive = carry_archive(scene, &kept, false);
    records_keep(&archive, &tx->dropped, &(abut_components){0});
    carry_forget_set(&kept, tx->changes, tx->count);
    archive.reads = true;
    arena_enter(NULL); /* a `keep` may allocate for its component */
    records_keep(&archive, &tx->records, &(abut_components){0});
    arena_enter(tx->temporary);
}

static void reserve(transaction *tx)
{
    abut_scene *scene = tx->scene;
    pending_edits *pending = &scene->loader->pending;
    arena_enter(NULL);
    ABUT_RESERVE(pending->added, pending->added.count + tx->records.count);
    ABUT_RESERVE(pending->removed, pending->removed.count + tx->dropped.count);
    ABUT_RESERVE(pending->parents, pending->parents.count + tx->units.count);
    hash_map_reserve(&scene->host->families.slots, tx->records.count);
    for (size_t k = 0; k < tx->units.count; k++) {
        node_record *parent = tx->units.at[k].parent;
        node_enter(&parent->node);
        if (tx->units.at[k].added) {
            ABUT_RESERVE(parent->node.children, parent->node.children.count + tx->units.count);
            ABUT_RESERVE(parent->self->source->children, parent->self->source->children.count + tx->units.count);
        }
    }
    arena_enter(tx->temporary);
}

/* Finds a child by binary search, since children are sorted by serial number. */
static xml_element **find_child(const xml_element *parent, uint32_t serial)
{
    size_t low = 0, high = parent->children.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(parent->children.at[middle]->serial <= serial ? &low : &high) = middle;
    }
    assert(parent->children.at[low]->serial == serial);
    return &parent->children.at[low];
}

static void attach(pending_edits *pending, const unit *part)
{
    abut_node *parent = &part->parent->node;
    xml_element *holder = part->parent->self->source;
    if (!part->old) {
        part->fresh->position = (uint32_t)parent->children.count;
        parent->children.at[parent->children.count++] = &part->fresh->node;
        holder->children.at[holder->children.count++] = part->fresh->self->source;
    } else if (part->fresh) {
        part->fresh->position = part->old->position;
        parent->children.at[part->fresh->position] = &part->fresh->node;
        *find_child(holder, part->old->self->source->serial) = part->fresh->self->source;
    } else {
        part->old->node.active = false;
        part->old->self->source->removed = true;
        if (!part->parent->has_gaps)
            pending->parents.at[pending->parents.count++] = part->parent;
        part->parent->has_gaps = true;
    }
}

static void commit(transaction *tx)
{
    abut_scene *scene = tx->scene;
    pending_edits *pending = &scene->loader->pending;
    abut_hash_map by_serial = {0};
    for (uint32_t k = 0; k < tx->records.count && tx->dropped.count > 0; k++)
        abut_hash_map_add(&by_serial, tx->records.at[k]->source->serial, k);
    reserve(tx);

    tx->committed = true;
    for (size_t k = 0; k < tx->units.count; k++)
        attach(pending, &tx->units.at[k]);
    for (size_t k = 0; k < tx->dropped.count; k++) {
        component_record *old = tx->dropped.at[k];
        const uint32_t index = abut_hash_map_get(&by_serial, old->source->serial);
        old->successor = index == ABUT_NONE ? NULL : tx->records.at[index];
        pending->removed.at[pending->removed.count++] = old;
    }
    for (size_t k = 0; k < tx->records.count; k++)
        pending->added.at[pending->added.count++] = tx->records.at[k];
    families_register(scene->host, &tx->records);
    scene->host->identity_is_stale = true;
}

static void try_edits(void *data)
{
    transaction *tx = data;
    abut_scene *scene = tx->scene;
    arena_enter(tx->temporary = arena_make());
    ABUT_RESERVE(tx->records, 1);
    ABUT_RESERVE(tx->scope.memories, 1);
    plan(tx);
    for (size_t k = 0; k < tx->units.count; k++)
        if (tx->units.at[k].old)
            list_subtree(&tx->dropped, &tx->units.at[k].old->node);
    for (size_t k = 0; k < tx->dropped.count; k++)
        tx->dropped.at[k]->removed = true;
    for (uint32_t adding = 0; adding < 2; adding++) /* remade nodes first, so that they have their names back */
        for (size_t k = 0; k < tx->units.count && scene->status == ABUT_OK; k++)
            if (adding ? tx->units.at[k].added != NULL : tx->units.at[k].remade)
                build(tx, &tx->units.at[k]);
    if (tx->records.count > 0)
        load_subgraph(scene);
    if (scene->status != ABUT_OK)
        return;
    families_make(scene);
    propose(tx);
    if (scene->status != ABUT_OK)
        return;
    carry(tx);
    commit(tx);
}

/* Undoes a failed transaction. Allocates nothing, since memory may have run out. */
static void roll_back(const transaction *tx)
{
    abut_scene *scene = tx->scene;
    for (size_t k = 0; k < tx->records.count; k++)
        graph_unregister(tx->records.at[k]);
    for (size_t k = 0; k < tx->dropped.count; k++)
        tx->dropped.at[k]->removed = false;
    for (size_t k = 0; k < tx->units.count; k++)
        if (tx->units.at[k].old)
            graph_register(tx->units.at[k].old->self);
    scene->spawned.count = tx->spawned;
    limits_release(scene, &tx->records);
    node_memories_release(scene, tx->scope.memories.at, tx->scope.memories.count);
}

bool edit_in_place(abut_scene *scene, const change *changes, size_t count, abut_status *status)
{
    loader *load = scene->loader;
    if (scene->must_reload || load->options.stage)
        return false;
    transaction tx = {scene, changes, count, .spawned = scene->spawned.count};
    tx.scope = (subgraph){.records = &tx.records, .models = &tx.models, .states = &tx.states, .systems = &tx.systems};
    load->scope = &tx.scope;
    load->xml_elements = scene->parts.count;
    load->includes = 0;
    scene->editing = true;
    scene->declined = false;
    *status = errors_forget(scene, heap_call(&scene->heap, try_edits, &tx));
    scene->editing = load->has_unknown_types = false;
    scene->loading = NULL;
    load->scope = NULL;
    load->starting.count = 0;
    if (!tx.committed)
        roll_back(&tx);
    arenas_release(&scene->heap, &tx.temporary, tx.temporary != NULL);

    /* A host that never steps must not pile up removed bodies. */
    if (tx.committed && load->pending.removed.count > scene->parts.count + MAX_IDLE_RECORDS)
        edits_apply_now(scene);
    return !scene->declined || *status == ABUT_ERR_INPUT;
}
