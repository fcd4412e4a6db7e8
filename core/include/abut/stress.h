/* The stress in finite elements: what a force field tells of it, and how a host reads it. */
#pragma once

#include <abut/topology.h>

/* The elements of one force field, which stay the same once the scene is loaded. */
typedef struct abut_cells {
    abut_element kind;
    size_t count;
    const uint32_t *corners; /* abut_corners(kind) points of the field's state for each, in the order of topology.h */
} abut_cells;

/* The von Mises equivalent of a symmetric stress tensor, in its unit. [any thread] */
static inline double abut_von_mises(abut_mat3 stress)
{
    const double mean = (stress.x.x + stress.y.y + stress.z.z) / 3;
    const abut_mat3 deviator = abut_mat_madd(stress, -1, abut_mat_uniform(mean));
    return sqrt(1.5 * (abut_square(deviator.x) + abut_square(deviator.y) + abut_square(deviator.z)));
}

/* The stress of one force field, with an entry for each cell. */
typedef struct abut_stress_field {
    const abut_component *component;
    const abut_state *state;
    abut_cells cells;
    abut_mat3 *cauchy; /* Pa, in the axes of the world; tension is positive */
    double *von_mises; /* Pa */
} abut_stress_field;

/* Evaluates the stress at the present positions, for each force field that has one, in the order of their states. It
 * does not change the course of the run. The fields are the scene's, until the next such call, edit or reset. After a
 * refusal there are none. [the scene's thread] */
ABUT_API abut_status abut_scene_stresses(abut_scene *scene, const abut_stress_field **fields, size_t *count);
