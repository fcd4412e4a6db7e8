/* Collision groups: systems that are advanced as one while their bodies touch. [in a call] */
#pragma once

#include <abut/tree.h>

/* The interface of group managers, which merge the systems of touching bodies for one step. */
#define ABUT_GROUP_MANAGER_ID "abut.group_manager/1"

/* The collision group that a system belongs to. */
typedef struct abut_group {
    uint32_t leader;                            /* the lowest system in the group */
    abut_component *integrator, *linear_solver; /* the leader's entry names those of the whole group */
} abut_group;

/* The functions of a group manager. */
typedef struct abut_group_manager {
    size_t size;
    /* groups[s] starts as system s alone, with its own solvers. Each link names two systems that touch. */
    void (*group)(void *self, abut_group *groups, size_t count, const abut_overlap *links, size_t link_count);
} abut_group_manager;
