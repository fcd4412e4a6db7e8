/* The scene's states, gathered into systems by their integrators and into groups by their contacts. */
#pragma once

#include "collision/pipeline.h"
#include "dynamics/advice/adviser.h"

#include <abut/dynamics.h>
#include <abut/mapping.h>

/* A force and a torque on one point of a root, for the whole of the coming step. */
typedef struct external_load {
    abut_state *root;
    uint32_t index;
    abut_vec3 force, torque;
} external_load;

/* The bookkeeping of abut_state.still; see stillness.c. */
typedef struct stillness {
    abut_states waiting; /* the roots that only a host can move, and that are not still */
    uint64_t revision;   /* of the proxies, when that list was made */
    bool stale;          /* a root has ceased to be still since */
    uint32_t stamp;      /* the last value that `still` was given */
    /* For `cfl`: the shortest edge of all models that are still, in m, and the `live_revision` when it was found. */
    double shortest_edge;
    uint64_t measured_at;
} stillness;

typedef struct mechanics {
    abut_states states, roots;
    abut_states moving;    /* the roots that an integrator or a constraint may move */
    abut_states following; /* the states mapped from those */
    abut_states outside;   /* the states that are under no integrator */
    size_t slots, moving_work, following_work;
    system_list systems; /* one for each integrator that counts */
    system_list groups;  /* this step's: systems, and merged ones */
    system_list spare;   /* a pool of merged systems, of which `merged` are in use */
    size_t merged;
    bool has_spatial, has_planar; /* it has had states of these kinds */
    abut_components interactions, listeners;
    abut_components changing_mappings; /* those that have an `update` */
    abut_components preparing_forces;  /* the forces that have a begin_step */
    bool solves_contacts;              /* the scene's only integrator solves the contacts itself */
    bool on_time;                      /* constraints are imposed at the time when a step ends */
    ABUT_ARRAY(external_load) loads;
    stillness stillness;
    adviser adviser;
} mechanics;

/* groups.c */
/* Rebuilds all the other lists from `states` and `systems`, and numbers the slots. */
void mechanics_index(mechanics *all);
/* The system whose integrator holds this node, or NULL. */
abut_system *mechanics_home(const abut_node *node);
/* Whether a root stays still unless a host moves it. */
bool mechanics_is_obstacle(const abut_state *root);
/* Makes this step's groups, from one entry for each system. */
void mechanics_regroup(mechanics *all, const abut_group *groups);
/* The group that a system is in this step; NULL for NULL. */
abut_system *mechanics_group_of(const abut_system *system);

/* centre.c: moves frames to their centres of mass, once every mass and model has finished without a fault. */
void states_centre(abut_scene *scene, const record_list *records, const model_list *models);

/* mappings.c */
void map_free(const abut_map *map);
/* Validates a mapping's map of `count` points. Reports an error and returns false if it is unusable. */
bool mapping_check(const abut_component *component, size_t count);
/* Composes a mapping's map with that of its input, and updates the output state. */
void mapping_flatten(const abut_mapping *self);
/* Before a step: lets mappings change their weights. */
void mappings_update(const mechanics *all);

/* motion.c */
/* Collects this step's projections from the state's constraints. */
void state_gather_projections(abut_state *state);
/* Updates the states that are mapped from moving roots. */
void mechanics_follow(const mechanics *all);
/* Updates every mapped state, including those of static roots. */
void mechanics_follow_all(const mechanics *all);
void mechanics_begin_step(abut_scene *scene);
/* Imposes the constraints of the roots among some states. False if one is out of bounds. */
bool roots_settle(const abut_states *states);
/* After loading and each step: imposes constraints and updates mapped states. Fails the scene if a state diverged. */
void scene_settle(abut_scene *scene);

/* pivots.c */
/* Lets the frames swing that have a first moment, in kg m and their own axes. The state takes that array. */
void pivots_start(abut_state *state, abut_vec3 *moments);
/* Drops the projections that leave such a frame all its turns, so that integrators give it gyroscopic motion. */
void pivots_free_spins(abut_state *state);

/* planar.c. The first decides which states are confined to the plane; the second adds the projections for one. */
void planar_compile(mechanics *all, const abut_states *states, const model_list *models);
void planar_project(abut_state *state);

/* springs.c: evaluates the ends of each interaction's springs, and gives them to its group. With `loads`, an
 * interaction that has no group adds its forces to the states' loads. */
void springs_place(abut_scene *scene, bool loads);

/* bonds.c */
/* The group whose integrator takes the contact forces of two models into its equations, as in SOFA; or NULL. */
abut_system *respond_host(const pipeline *stages, const abut_touch *touch);

/* histories.c */
/* Gives a constraint of a `batched` law its contact's history, in the two entries of `pair`. [any worker] */
void histories_load(const pipeline *stages, abut_bond *bond, abut_history pair[2]);
/* After a step: gives each contact that a law acts on its history for the next. */
void histories_store(pipeline *stages);

/* Detects the contacts for the next h seconds. */
void mechanics_detect(abut_scene *scene, double h);

/* stillness.c */
/* Once a scene has loaded: builds the narrow phase's hierarchies of the obstacles. */
void stillness_start(const abut_scene *scene);
/* Call when a host has changed a root's pose, velocity or presence. */
void stillness_disturb(abut_state *root);
/* Call before a step or a detection: catches up with edits and disturbances. */
void stillness_update(const abut_scene *scene);
/* Call before a step and after it. Obstacles that have been at rest throughout become still. */
void stillness_begin_step(const abut_scene *scene);
void stillness_end_step(const abut_scene *scene);

/* step.c */
/* Advances by the scene's dt, in as many sub-steps as the loop needs. */
void mechanics_step(abut_scene *scene);
