/* Linear springs with dashpots. Every component that makes springs shares this one kernel. */
#ifndef PLUGINS_FORCES_SPRINGS_H
#define PLUGINS_FORCES_SPRINGS_H

#include <abut/abut.h>

typedef struct spring {
    uint32_t a, b;
    double stiffness, damping, length; /* N/m, N s/m, m */
    bool slack;                        /* it pulls but never pushes */
    uint32_t blocks[4];                /* aa, bb, ab and ba in the stiffness matrix */
} spring;

/* A component's struct starts with this. */
typedef struct spring_set {
    abut_component *state_link;
    abut_state *state;
    ABUT_ARRAY(spring) springs;
    abut_table joined;
    bool placed; /* `blocks` are set */
} spring_set;

extern const abut_attribute spring_set_attributes[];
extern const abut_force spring_functions;
extern const abut_component_type mesh_springs_type;

/* Finds the state, and makes the component one of its forces. */
bool springs_start(abut_component *component);
void springs_add(spring_set *set, spring added);
/* The same, unless an earlier call has joined the two points. */
void springs_add_once(spring_set *set, spring added);

#endif
