/* Linear springs with dashpots. Every component that makes springs shares this one kernel. */
#pragma once

#include <abut/abut.h>

typedef struct spring {
    uint32_t a, b;
    double stiffness, damping, length; /* N/m, N s/m, m */
    bool slack;                        /* it pulls but never pushes */

    uint32_t edge;
} spring;

/* The first member of each spring component's struct. */
typedef struct spring_set {
    abut_component *state_link, *topology_link;
    abut_reals range;
    abut_state *state;
    ABUT_ARRAY(spring) springs;
    abut_hash_map joined;
} spring_set;

extern const abut_attribute spring_set_attributes[], spring_range_attributes[];
extern const abut_component_type listed_springs_type, mesh_springs_type, grid_springs_type;
extern const abut_component_type triangle_bending_type, triangular_bending_type, quad_bending_type;

/* A spring that is shorter than this fraction of its rest length has no direction. */
#define COLLAPSED 1e-9

/* Unless `clamp`, the stiffness across the spring is negative in compression, as in SOFA. */
static inline abut_spring_force spring_force(const spring *s, abut_damper d, abut_vec3 span, abut_vec3 rate, bool clamp)
{
    const double length = abut_length(span);
    if (length <= COLLAPSED * s->length || length < 1e-100 || (s->slack && length <= s->length))
        return (abut_spring_force){.axis = {1, 0, 0}};
    const abut_vec3 axis = abut_scale(1 / length, span);
    const double tension = s->stiffness * (length - s->length) + d.damping * abut_dot(axis, rate);
    return (abut_spring_force){abut_scale(tension, axis), axis, s->stiffness + d.stiffness,
                               clamp ? abut_max(0, tension / length) : tension / length, d.damping};
}

void springs_add_forces(void *data, abut_vec3 *force, const abut_stiffness *stiffness);

/* Attaches the component to its state and returns the topology; NULL after an error. */
abut_topology *springs_start(abut_component *component);
void springs_add(spring_set *set, spring added);
/* Adds a spring unless an earlier call of this function has joined its two points. */
void springs_add_once(spring_set *set, spring added);
/* Whether point `lo` is not before the start of localRange, and point `hi` is not after its end. */
bool springs_in_range(const spring_set *set, uint32_t lo, uint32_t hi);
/* Ends setup. Warns, with this remedy, if there are no springs. Returns true. */
bool springs_done(const abut_component *component, const char *remedy);

#define SPRINGS(type, table, start) \
    .interface_id = ABUT_FORCE_ID, .functions = &(const abut_force){sizeof(abut_force), .add = springs_add_forces}, \
    .self_size = sizeof(type), .attributes = (table), .quiet = "object2 edgeInfo nbThreads taskSchedulerType", \
    .finish = (start)
