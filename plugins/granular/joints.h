/* The joints of a granular scene. All functions but the first two need a scene that has some. */
#pragma once

#include "grains.h"

struct joints {
    abut_linkage *linkage;
    uint32_t *points;     /* for each of its bodies: the index among the points of all owners, or ABUT_NONE */
    wrench *leads;        /* for each of its bodies: the lead of its published velocity */
    size_t listed_broken; /* how many joints had broken when the neighbour lists were last checked */
    double shaking;       /* rad/s: the frequency that the last forces give the lightest link, if that matters */
    double drive_step;    /* s: the longest that the drives and the weights allow in this whole step */
};

/* joints.c */
/* Sets `dem->joints` if the scene has any, and marks their owners. The map gives each root's index among the owners. */
void joints_start(grains *dem, const abut_hash_map *owner_numbers);
void joints_release(const grains *dem);
/* Outdates the neighbour lists if a joint has broken, since its bodies now collide. */
void joints_check_lists(grains *dem);
/* Writes the rows for a sub-step. */
void joints_linearise(const step *now);
/* Adds the joints' forces to the step's wrenches, which must be complete, and records them. */
void joints_add_forces(const step *now);
/* Publishes the jointed bodies again after they have moved, with velocities that agree with the joints. */
void joints_publish(const grains *dem);
void joints_keep(const grains *dem, abut_archive *archive);

/* These serve an implicit step, and take an array with an entry for each body. */
/* Sets the velocities that the jointed bodies would get without contacts. */
void joints_free_velocities(const step *now, wrench *velocities);
/* Takes out of some accelerations what the joints prevent. */
void joints_project(const grains *dem, wrench *rates);
/* Gives all jointed bodies the least of their factors, so that scaling commutes with joints_project. */
void joints_level(const grains *dem, double *factors);
/* Revises which rows are saturated and which joints hold under these contact wrenches. Returns whether any changed. */
bool joints_pivot(const step *now, const wrench *contacts, uint32_t attempt);

/* joint_steps.c */
/* The greatest speed that motors are foreseen to give a surface. */
double joints_top_speed(const grains *dem);
/* The longest sub-step that the joints allow, if no surface may move by more than `travel`. */
double joints_longest_step(const grains *dem, double travel);
/* Sets `shaking`, after a solve. */
void joints_note_shaking(const step *now);
