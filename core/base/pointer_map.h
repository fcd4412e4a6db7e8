/* A hash map whose values are pointers, and from which keys can be removed. All zero is an empty one. */
#pragma once

#include <abut/containers.h>

typedef struct pointer_map {
    abut_hash_map slots;
} pointer_map;

/* Makes sure that `more` keys can be added without an allocation. */
void hash_map_reserve(abut_hash_map *table, size_t more);

/* NULL if the key has no value. */
void *pointer_map_get(const pointer_map *map, uint64_t key);

/* Replaces any value that the key has. */
void pointer_map_set(pointer_map *map, uint64_t key, void *value);
/* Does nothing unless the key has this value. */
void pointer_map_remove(pointer_map *map, uint64_t key, const void *value);
