/* The constraints, and what they share. */
#ifndef PLUGINS_CONSTRAINTS_CONSTRAINTS_H
#define PLUGINS_CONSTRAINTS_CONSTRAINTS_H

#include <abut/abut.h>

extern const abut_component_type fixed_type, box_constraint_type, partial_fixed_type, fixed_plane_type,
    linear_movement_type;
extern const abut_component_type bilateral_type, vibration_type, box_roi_type;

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
/* Holds every slot of the points. */
void projective_hold(const projective *self, abut_mat3 linear, abut_mat3 angular);

/* Boxes along the axes, six numbers each, and turned ones, ten each. */
typedef struct region {
    abut_reals boxes, turned;
} region;

/* region.c */
extern const abut_attribute region_attributes[];
/* Takes the unit cube if the component names no box. */
void region_start(region *self, const abut_component *component);
bool region_holds(const region *self, abut_vec3 point);

#endif
