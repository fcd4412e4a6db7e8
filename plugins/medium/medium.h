/* The components that make, change and save a granular medium. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type fill_type, placement_type, spare_type, source_type, sink_type, writer_type, clump_type,
    contacts_type;

/* The root states that hold grains in and below a node, in document order. */
abut_states grain_roots(const abut_scene *scene, const abut_node *top);
/* The state of the component's own node, which must hold grains. NULL after an error. */
abut_state *node_grains(const abut_component *component);
/* Whether any point of the state is absent, on any rank. [together] */
bool has_spares(const abut_state *root);

/* placement.c */
bool has_fixed_planes(const abut_node *node);

/* contacts.c: writes the GrainContacts of a root, which is saved with all in and below `top`. [together] */
void contacts_write(FILE *file, abut_state *root, const abut_node *top);

/* The range of grains that a rank makes, and the number of points that its state has capacity for. */
typedef struct share {
    size_t from, to, points;
} share;

/* share.c: distributes the fill's state over the ranks if it can. `capacity` is the attribute `room`, and `size_ratio`
 * the greatest bounding radius over the median radius. */
share share_choose(const abut_component *fill, size_t total, double capacity, double size_ratio);
