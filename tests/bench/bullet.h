/* Bullet's dynamic tree, for C. A box is eight floats: the low corner, a spare, the high corner and a spare. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bullet_tree bullet_tree;

/* With `deferred` it collides tree with tree once a frame, and otherwise each box as it moves, which is its default. */
bullet_tree *bullet_make(const float *boxes, size_t count, bool deferred);
void bullet_update(bullet_tree *tree, const float *boxes);
/* The pairs in its cache whose boxes overlap. It also keeps some that are only near. */
size_t bullet_pairs(bullet_tree *tree);
void bullet_free(bullet_tree *tree);

#ifdef __cplusplus
}
#endif
