/* The constraint components, and their common base structs. */
#pragma once

#include <abut/abut.h>

extern const abut_component_type fixed_type, box_constraint_type, partial_fixed_type, fixed_plane_type,
    linear_movement_type;
extern const abut_component_type bilateral_type, vibration_type, timed_movement_type, box_roi_type;

/* A projective constraint's struct starts with this. */
typedef struct projective {
    abut_component *link;
    abut_indices indices;
    double end_time;
    abut_state *state;
    const abut_scene *scene;
} projective;

#define PROJECTIVE_QUIET "topology group"

/* projective.c */
extern const abut_attribute projective_attributes[];
/* Finds the state, checks the indices, and makes the component one of the state's constraints. */
bool projective_start(abut_component *component);
bool projective_acts(const projective *self);
/* Projects the linear and angular velocity changes of all the points by these matrices. */
void projective_hold(const projective *self, abut_mat3 linear, abut_mat3 angular);

typedef struct path path;

/* The pose and velocity of a point, or of a frame's authored origin. The time may lie a step beyond the path's end. */
typedef abut_motion path_motion(const path *self, uint32_t point, double time);

/* The struct of a projective constraint that moves its points starts with this. */
struct path {
    projective common;
    double begin, end; /* s; `endTime` may end it sooner */
    path_motion *motion_at;
    bool turns;   /* it sets the orientations of frames too; otherwise they keep their spins */
    bool driving; /* in the present step */
};

/* path.c */
/* The time at which the path ends, by its own end or by `endTime`. */
double path_end(const path *self);
/* Gives a point this pose and velocity. */
void path_place(const path *self, uint32_t point, abut_motion motion);
/* For a path that runs from the start, and by default has all points: its setup, and its `hold` and `impose`. */
void path_start_endless(path *self, const abut_component *component, path_motion *motion_at);
void path_hold(void *data);
void path_follow(void *data);
/* The rest are only for solvers that evaluate paths at the end of the step; see abut_state_is_on_time. */
bool path_has_begun(const path *self, double time);
/* Whether the coming step overlaps the path's time span. */
bool path_drives_step(const path *self);
/* If the path drives the step, fixes the points, with the mean velocities that reach their poses at its end. */
void path_begin_step(path *self);
/* Sets the points' poses and velocities for the present time. */
void path_impose(const path *self);

/* Axis-aligned boxes, of six numbers each, and oriented ones, of ten. */
typedef struct region {
    abut_reals boxes, oriented;
} region;

/* region.c */
extern const abut_attribute region_attributes[];
/* Takes the unit cube if the component names no box. */
void region_start(region *self, const abut_component *component);
bool region_holds(const region *self, abut_vec3 point);
