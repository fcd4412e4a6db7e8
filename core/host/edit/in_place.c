/* Edits that load and drop only the bodies which they concern.
 *
 * A unit is a node whose subtree shares no state with the rest of the scene. Each edit adds units, removes one, or has
 * the smallest one around its target made again. The new nodes are loaded beside the old ones, and only when all has
 * succeeded do they take their places, by steps that cannot fail. */
#include "host/edit/edit.h"

#include <abut/changes.h>

enum { MAX_IDLE_RECORDS = 4096 };

typedef struct unit {
    node_record *parent;
    node_record *old, *made;  /* either may be NULL */
    const xml_element *added; /* what a node that is only added is made from */
    bool remade;
    ABUT_ARRAY(change) changes; /* within one that is remade */
} unit;

typedef struct attempt {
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
    size_t spawned; /* how many components the scene had outside its graph */
    bool committed;
} attempt;

static bool is_unit(const abut_node *node)
{
    const node_record *own = node_record_of(node);
    return !own->used_from_outside && !own->uses_outside && !node_record_of(node->parent)->has_namesakes;
}

static size_t depth_of(const abut_node *node)
{
    size_t depth = 0;
    for (; node->parent; node = node->parent)
        depth++;
    return depth;
}

static const char *scene_file(const abut_scene *scene)
{
    return scene->root->self->source->where.file;
}

/* The smallest unit that is this node or holds it. */
static unit *unit_around(attempt *work, const abut_node *node)
{
    while (node->parent && !is_unit(node))
        node = node->parent;
    if (!node->parent)
        edit_decline(work->scene);
    const uint32_t index = abut_hash_map_add(&work->unit_of, (uintptr_t)node, (uint32_t)work->units.count);
    if (index == work->units.count)
        ABUT_PUSH(work->units, (unit){node_record_of(node->parent), node_record_of(node), .remade = true});
    return &work->units.at[index];
}

/* Adds a unit for each new node, unless the edit brings components, or its node is part of a body. */
static bool plan_additions(attempt *work, const change *each)
{
    const abut_node *node = each->target->component.node;
    if (node->parent && abut_find(node, ABUT_STATE_ID " " ABUT_TOPOLOGY_ID, ABUT_UP))
        return false;
    const xml_element *added = tree_of_edit(work->scene, scene_file(work->scene), each->edit, depth_of(node));
    for (size_t k = 0; added && k < added->children.count; k++)
        if (strcmp(added->children.at[k]->tag, node_type.name) != 0)
            return false;
    for (size_t k = 0; added && k < added->children.count; k++)
        ABUT_PUSH(work->units, (unit){node_record_of(node), .added = added->children.at[k]});
    return true;
}

static void plan(attempt *work)
{
    for (const change *each = work->changes; each < work->changes + work->count; each++) {
        const abut_node *node = each->target->component.node;
        if (each->edit->kind == ABUT_ADD && plan_additions(work, each))
            continue;
        unit *own = unit_around(work, node);
        if (each->edit->kind == ABUT_REMOVE && each->target == own->old->self)
            own->remade = false;
        else
            ABUT_PUSH(own->changes, *each);
    }
    for (size_t k = 0; k < work->units.count; k++)
        for (const abut_node *above = &work->units.at[k].parent->node; above; above = above->parent)
            if (abut_hash_map_get(&work->unit_of, (uintptr_t)above) != ABUT_NONE)
                edit_decline(work->scene);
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

static void build(attempt *work, unit *own)
{
    abut_scene *scene = work->scene;
    const setting *name = own->added ? element_setting(own->added, "name") : NULL;
    const component_record *namesake =
        name && *name->value ? graph_named(scene, &own->parent->node, abut_word_of(name->value)) : NULL;
    if (namesake && is_node(namesake)) {
        report_error(scene, name->where, NAME_IS_TAKEN, name->value);
        return;
    }
    ABUT_RESERVE(work->scope.memories, work->scope.memories.count + 1);
    node_memory *memory = work->scope.memories.at[work->scope.memories.count] = node_memory_make();
    work->scope.memories.count++;
    arena_enter(memory->arena);
    xml_element *source = tree_remake(scene, scene_file(scene), own->added ? own->added : own->old->self->source,
                                      depth_of(&own->parent->node) + 1, own->changes.at, own->changes.count);
    arena_enter(work->temporary);
    abut_node *made = graph_build(scene, &own->parent->node, source, memory, own->old ? own->old->node.name : NULL);
    own->made = node_record_of(made);
    ABUT_PUSH(work->scope.tops, made);
}

static void propose(const attempt *work)
{
    abut_scene *scene = work->scene;
    const abut_changes changes = {ABUT_PROPOSED, work->states.at, work->models.at, work->states.count,
                                  work->models.count};
    for (size_t k = 0; k < scene->followers.count && scene->status == ABUT_OK; k++) {
        abut_component *follower = scene->followers.at[k];
        scene->loading = record_of(follower);
        const bool accepted = follower->type->changed(follower, &changes);
        scene->loading = NULL;
        if (!accepted && scene->status == ABUT_OK)
            edit_decline(scene);
    }
}

/* Gives the new bodies the motion of the old, and what their components keep. */
static void carry(attempt *work)
{
    abut_scene *scene = work->scene;
    if (!roots_settle(&work->states))
        edit_decline(scene);
    for (size_t k = 0; k < work->states.count; k++) {
        const abut_state *state = work->states.at[k];
        const component_record *record = record_of(state->component);
        arena *before = node_enter(state->component->node);
        if (!abut_is_mapped(state))
            carry_family(record->family, pointer_map_get(&scene->host->families, record->source->serial),
                         scene->stats.steps > 0);
        arena_enter(before);
    }
    for (size_t k = 0; k < work->states.count; k++)
        if (abut_is_mapped(work->states.at[k]))
            abut_state_update_mapped(work->states.at[k]);
    if (work->dropped.count == 0 || work->records.count == 0)
        return;
    shelves kept = {0};
    abut_archive archive = carry_archive(scene, &kept, false);
    records_keep(&archive, &work->dropped, &(abut_components){0});
    carry_forget_set(&kept, work->changes, work->count);
    archive.reads = true;
    arena_enter(NULL); /* a `keep` may allocate for its component */
    records_keep(&archive, &work->records, &(abut_components){0});
    arena_enter(work->temporary);
}

static void reserve(attempt *work)
{
    abut_scene *scene = work->scene;
    pending_edits *pending = &scene->loader->pending;
    arena_enter(NULL);
    ABUT_RESERVE(pending->added, pending->added.count + work->records.count);
    ABUT_RESERVE(pending->removed, pending->removed.count + work->dropped.count);
    ABUT_RESERVE(pending->parents, pending->parents.count + work->units.count);
    hash_map_reserve(&scene->host->families.slots, work->records.count);
    for (size_t k = 0; k < work->units.count; k++) {
        node_record *parent = work->units.at[k].parent;
        node_enter(&parent->node);
        if (work->units.at[k].added) {
            ABUT_RESERVE(parent->node.children, parent->node.children.count + work->units.count);
            ABUT_RESERVE(parent->self->source->children, parent->self->source->children.count + work->units.count);
        }
    }
    arena_enter(work->temporary);
}

/* Children are in the order of their serial numbers. */
static xml_element **place_of_child(const xml_element *parent, uint32_t serial)
{
    size_t low = 0, high = parent->children.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(parent->children.at[middle]->serial <= serial ? &low : &high) = middle;
    }
    assert(parent->children.at[low]->serial == serial);
    return &parent->children.at[low];
}

static void attach(pending_edits *pending, const unit *own)
{
    abut_node *parent = &own->parent->node;
    xml_element *holder = own->parent->self->source;
    if (!own->old) {
        own->made->position = (uint32_t)parent->children.count;
        parent->children.at[parent->children.count++] = &own->made->node;
        holder->children.at[holder->children.count++] = own->made->self->source;
    } else if (own->made) {
        own->made->position = own->old->position;
        parent->children.at[own->made->position] = &own->made->node;
        *place_of_child(holder, own->old->self->source->serial) = own->made->self->source;
    } else {
        own->old->node.active = false;
        own->old->self->source->removed = true;
        if (!own->parent->has_gaps)
            pending->parents.at[pending->parents.count++] = own->parent;
        own->parent->has_gaps = true;
    }
}

static void commit(attempt *work)
{
    abut_scene *scene = work->scene;
    pending_edits *pending = &scene->loader->pending;
    abut_hash_map by_serial = {0};
    for (uint32_t k = 0; k < work->records.count && work->dropped.count > 0; k++)
        abut_hash_map_add(&by_serial, work->records.at[k]->source->serial, k);
    reserve(work);

    work->committed = true;
    for (size_t k = 0; k < work->units.count; k++)
        attach(pending, &work->units.at[k]);
    for (size_t k = 0; k < work->dropped.count; k++) {
        component_record *old = work->dropped.at[k];
        const uint32_t index = abut_hash_map_get(&by_serial, old->source->serial);
        old->successor = index == ABUT_NONE ? NULL : work->records.at[index];
        pending->removed.at[pending->removed.count++] = old;
    }
    for (size_t k = 0; k < work->records.count; k++)
        pending->added.at[pending->added.count++] = work->records.at[k];
    families_register(scene->host, &work->records);
    scene->host->identity_is_stale = true;
}

static void try_edits(void *data)
{
    attempt *work = data;
    abut_scene *scene = work->scene;
    arena_enter(work->temporary = arena_make());
    ABUT_RESERVE(work->records, 1);
    ABUT_RESERVE(work->scope.memories, 1);
    plan(work);
    for (size_t k = 0; k < work->units.count; k++)
        if (work->units.at[k].old)
            list_subtree(&work->dropped, &work->units.at[k].old->node);
    for (size_t k = 0; k < work->dropped.count; k++)
        work->dropped.at[k]->removed = true;
    for (size_t k = 0; k < work->units.count && scene->status == ABUT_OK; k++)
        if (work->units.at[k].added || work->units.at[k].remade)
            build(work, &work->units.at[k]);
    if (work->records.count > 0)
        load_subgraph(scene);
    if (scene->status != ABUT_OK)
        return;
    families_make(scene);
    propose(work);
    if (scene->status != ABUT_OK)
        return;
    carry(work);
    commit(work);
}

/* It allocates nothing, since memory may have run out. */
static void roll_back(const attempt *work)
{
    abut_scene *scene = work->scene;
    for (size_t k = 0; k < work->records.count; k++)
        graph_unregister(work->records.at[k]);
    for (size_t k = 0; k < work->dropped.count; k++)
        work->dropped.at[k]->removed = false;
    for (size_t k = 0; k < work->units.count; k++)
        if (work->units.at[k].old)
            graph_register(work->units.at[k].old->self);
    scene->spawned.count = work->spawned;
    limits_give_back(scene, &work->records);
    node_memories_release(scene, work->scope.memories.at, work->scope.memories.count);
}

bool edit_in_place(abut_scene *scene, const change *changes, size_t count, abut_status *status)
{
    loader *shared = scene->loader;
    if (scene->must_reload || shared->options.stage)
        return false;
    attempt work = {scene, changes, count, .spawned = scene->spawned.count};
    work.scope =
        (subgraph){.records = &work.records, .models = &work.models, .states = &work.states, .systems = &work.systems};
    shared->scope = &work.scope;
    shared->xml_elements = scene->parts.count;
    shared->includes = 0;
    scene->editing = true;
    scene->declined = false;
    *status = errors_forget(scene, heap_call(&scene->heap, try_edits, &work));
    scene->editing = shared->has_strangers = false;
    scene->loading = NULL;
    shared->scope = NULL;
    shared->starting.count = 0;
    if (!work.committed)
        roll_back(&work);
    arenas_release(&scene->heap, &work.temporary, work.temporary != NULL);

    /* A host that never steps must not pile up removed bodies. */
    if (work.committed && shared->pending.removed.count > scene->parts.count + MAX_IDLE_RECORDS)
        edits_apply_now(scene);
    return !scene->declined || *status == ABUT_ERR_INPUT;
}
