/* Force fields: forces within one state, and springs between two. Forces are in N. [in a call] */
#pragma once

#include <abut/stress.h>
#include <abut/system.h>

/* The interface of force fields, each of which calls abut_state_take_force. [any worker, one for each state] */
#define ABUT_FORCE_ID "abut.force/1"

/* The functions of a force field within one state. */
typedef struct abut_force {
    size_t size;
    /* Adds the force of the present x and v to the state's slots. When stiffness is not NULL, also adds df/dx to it. */
    void (*add)(void *self, abut_vec3 *force, const abut_stiffness *stiffness);
    /* Optional. Called before each step, when no state is moving, so that it may read others. [one thread] */
    void (*begin_step)(void *self);
    /* Optional, for a force that acts only at times. The greatest stiffness that it can have at a point, in N/m. */
    double (*stiffest)(const void *self);
    /* Optional, for finite elements. Returns them and, unless `cauchy` is NULL, sets the mean Cauchy stress of each at
     * the present x: in Pa, in the axes of the world, with tension positive. It keeps no history. [in a call] */
    abut_cells (*stress)(const void *self, abut_mat3 *cauchy);
} abut_force;

/* Pairs of points: point i[k] of a with point j[k] of b, for each k below count. */
typedef struct abut_point_pairs {
    abut_state *a, *b;
    size_t count;
    const uint32_t *i, *j;
} abut_point_pairs;

/* The force on the first of two points, and its derivative by their separation: `along` the unit axis, and `across`. */
typedef struct abut_spring_force {
    abut_vec3 force, axis;
    double along, across;
    double damping; /* N s/m: of a damper along the axis that is in `force` and not in `along` */
} abut_spring_force;

/* The interface of interaction force fields, between points that may be of two states. */
#define ABUT_INTERACTION_ID "abut.interaction/1"

/* The functions of an interaction force field. */
typedef struct abut_interaction {
    abut_force within; /* for the points that it leaves out of `pairs`, if it has taken their state */
    abut_point_pairs (*pairs)(const void *self);
    /* The force of pair k, given the second point's position and velocity less the first's. [any worker] */
    abut_spring_force (*evaluate)(const void *self, size_t k, abut_vec3 span, abut_vec3 rate);
} abut_interaction;
