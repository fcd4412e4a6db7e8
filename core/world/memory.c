/* Reference-counted arenas of nodes, and the data that models of different nodes share. */
#include "world/world.h"

typedef struct shared_data {
    const void *value;
    uint64_t key;
    node_memory *lender; /* NULL if it lasts as long as the scene */
} shared_data;

node_memory *node_memory_make(void)
{
    arena *fresh = arena_make(), *before = arena_enter(fresh);
    node_memory *memory = abut_copy(&(node_memory){.arena = fresh, .users = 1}, 1, sizeof *memory);
    arena_enter(before);
    return memory;
}

arena *node_enter(const abut_node *node)
{
    const node_memory *memory = node_record_of(node)->memory;
    return arena_enter(memory ? memory->arena : NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): a node borrows only from those that were loaded before it */
static void drop_user(abut_scene *scene, node_memory *memory, arena **unused, size_t *count, size_t capacity)
{
    assert(memory->users > 0);
    if (--memory->users > 0)
        return;
    for (size_t k = 0; k < memory->lent.count; k++)
        pointer_map_remove(&scene->shared, memory->lent.at[k]->key, memory->lent.at[k]);
    for (size_t k = 0; k < memory->borrowed.count; k++)
        drop_user(scene, memory->borrowed.at[k], unused, count, capacity);
    if (*count == capacity) {
        arenas_release(&scene->heap, unused, *count);
        *count = 0;
    }
    unused[(*count)++] = memory->arena;
}

void node_memories_release(abut_scene *scene, node_memory *const *list, size_t count)
{
    arena *unused[256];
    size_t waiting = 0;
    for (size_t k = 0; k < count; k++)
        drop_user(scene, list[k], unused, &waiting, ABUT_COUNT(unused));
    arenas_release(&scene->heap, unused, waiting);
}

const void **abut_model_shared(const abut_model *model, uint64_t key)
{
    abut_scene *scene = model->component->scene;
    node_memory *memory = node_record_of(model->component->node)->memory;
    key = abut_hash(key, model->shape->name, strlen(model->shape->name));
    shared_data *data = pointer_map_get(&scene->shared, key);
    if (data && data->value) {
        if (memory && data->lender && data->lender != memory) {
            ABUT_PUSH(memory->borrowed, data->lender);
            data->lender->users++;
        }
        return &data->value;
    }
    data = abut_copy(&(shared_data){NULL, key, memory}, 1, sizeof *data);
    if (memory)
        ABUT_PUSH(memory->lent, data);
    pointer_map_set(&scene->shared, key, data);
    return &data->value;
}
