/* Mechanical state: particles or rigid frames, their mappings, and the anchors at which contacts act on them. A root is
 * a state that no mapping drives. Velocities and forces are arrays of slots, each a 3-vector. A state of n particles
 * has n slots. A state of n frames has 2n: the linear parts and then the angular ones, all in world axes. [any worker,
 * one for each root and what it drives] */
#pragma once

#include <abut/component.h>

/* How each point of one state follows from another state. Point i is the sum, over terms start[i] up to start[i + 1],
 * of weight times a particle, or weight times the point `local` of a frame. */
typedef struct abut_map {
    uint32_t *start, *index;
    double *weight;
    abut_vec3 *local;    /* only from frames; NULL stands for their centres */
    abut_quat *rotation; /* only from frames to frames, which have one term each; NULL for none */
} abut_map;

/* Two slots of one state that a force or a mass couples; a is the lower. */
typedef struct abut_edge {
    uint32_t a, b;
    double mass; /* the mass matrix's entry between them. It is taken from both their lumped masses */
} abut_edge;

/* K = df/dx for the forces of one state: the force on slot a changes by diagonal[a] dx_a, and for each edge to a slot b
 * by K_ab (dx_b - dx_a). So forces within a body give only the blocks between its points. */
typedef struct abut_stiffness {
    abut_mat3 *edge;     /* K_ab for each edge; K_ba is its transpose */
    abut_mat3 *diagonal; /* for each slot; NULL unless a force asked for it */
} abut_stiffness;

/* A projective constraint on one slot: a change of the slot's velocity is multiplied by `projector`. */
typedef struct abut_projection {
    uint32_t slot;
    abut_mat3 projector;
} abut_projection;

/* A per-point array that migrates between MPI ranks, with `size` bytes for each point. */
typedef struct abut_column {
    char *at;
    size_t size;
} abut_column;

/* In abut_state_ranks.owners: the point belongs to this rank. */
#define ABUT_OWNED (ABUT_NONE - 1)

/* The interface of mechanical states. Such a component's struct starts with an abut_state. It has no functions. */
#define ABUT_STATE_ID "abut.state/1"

/* The interface of visual models, which a mapping may drive to no effect. It has no struct and no functions. */
#define ABUT_VISUAL_MODEL_ID "abut.picture/1"

/* The limit on any length or coordinate, in a scene or during a run. */
#define ABUT_MAX_LENGTH 1e18
/* The limit on the points of a state, and on the elements of a model. */
#define ABUT_MAX_ELEMENTS 200000000U

/* How a mapped state follows its root. Chains of mappings are flattened, so `map` leads straight from the root. */
typedef struct abut_state_mapping {
    abut_map map;
    struct abut_mapping *source; /* the mapping that drives the state; NULL for a root and for `authored` frames */
    size_t max_terms;            /* of any one point; 1 for a root */
    bool one_way;                /* forces on the state do not reach the root */
    bool wants_velocity;         /* the state's v is kept up to date only if this is set */
    bool is_input;               /* another state is mapped from this one */
} abut_state_mapping;

/* What integrators and solvers need of a state. */
typedef struct abut_state_solver {
    abut_components forces, constraints; /* its force fields, and its projective constraints */
    abut_component *correction;          /* its constraint correction, or NULL */
    bool dynamic;                        /* it has a mass or a force, so a contact may move it */
    /* The animation loop advances its own copy of the points. Absent points then need no projections, and a host's push
     * arrives as an impulse on v, since such a loop may keep its velocities between steps. */
    bool mirrored;
    bool lagging;  /* that copy holds newer positions and velocities; see abut_scene_step_for */
    bool confined; /* it is planar, and needs projections to stay in the plane */
    /* NULL, or for each point of a root the first of the joints that keep it from colliding with another body. */
    struct abut_rigid_joint **joints;

    double *mapped_mass;   /* kg: what the masses of mapped states add to each point of a root; NULL for none */
    double *round_inertia; /* kg m^2: replaces `inertia` after abut_state_shrink */
    bool true_inertia;     /* inertia rotates with each frame. SOFA's equations leave it in the axes of the world */
    abut_vec3 *moment;     /* each frame's mass times its centre, in its axes, or NULL. Once loaded, only of pivots */

    ABUT_ARRAY(abut_edge) edges; /* the off-diagonal blocks of its matrices */
    abut_hash_map edge_of;       /* finds an edge by its slots, while loading */
    bool grounded;               /* set by a force field that needs the stiffness's `diagonal` blocks */
    bool coupled_mass;           /* some edge has a mass */
    abut_stiffness stiffness;
    struct abut_slices *slices; /* the stiffness, laid out for fast products */

    ABUT_ARRAY(abut_projection) projections; /* of this step */
    uint32_t *projection_of;                 /* for each slot, its index in that list or ABUT_NONE; may be NULL */
    abut_vec3 *free_x;                       /* the pose after free motion; set by abut_state_predict */
    abut_quat *free_q;

    /* For a root under an integrator; otherwise NULL. */
    abut_system *home;   /* the system of its integrator */
    abut_system *system; /* this step's collision group, in whose vectors the state starts at `slot` */
    size_t slot;
    size_t scene_slot; /* where it starts among the slots of all roots */
} abut_state_solver;

/* How a root is distributed over MPI ranks; see team.h. A point that this rank does not own is absent. */
typedef struct abut_state_ranks {
    uint32_t *owners;       /* NULL, or for each point: ABUT_OWNED, the rank whose ghost it is, or ABUT_NONE */
    uint32_t *global_index; /* NULL if this rank stores all points; otherwise each one's index in the whole state */
    size_t global_count;    /* of the whole state, in that case */
    bool replica;           /* the state is the same on all ranks, and this is not rank 0 */
    ABUT_ARRAY(abut_column) columns; /* the arrays that migrate with a point */
} abut_state_ranks;

/* The positions, velocities and masses of a set of particles or rigid frames: SOFA's MechanicalObject. */
struct abut_state {
    abut_component *component;
    size_t count;
    bool rigid;            /* its points are frames, and not particles */
    bool planar;           /* its points keep z = 0, and its frames rotate only about z */
    abut_vec3 *x, *rest_x; /* m. A frame of a root is at its centre of mass; see `authored` */
    abut_quat *q, *rest_q; /* NULL for particles */
    abut_vec3 *v;          /* slots: m/s and rad/s */
    double *mass;          /* kg; NULL without a mass component */
    abut_mat3 *inertia;    /* kg m^2, in each frame's own axes */
    abut_vec3 *load;       /* slots: external forces in N and torques in N m, for the coming step only */
    bool loaded;           /* `load` counts only while this is set */
    abut_vec3 *force;      /* slots: the total as last evaluated; NULL unless a component allocates it while loading */
    bool scripted;         /* set while loading if something other than an integrator or a constraint moves it */
    uint8_t restless;      /* kept by the core: the steps until a root that a host has moved may be `still` again */
    /* Kept by the core: not 0 while a root is an obstacle that is at rest, and was so throughout the last step. What
     * was derived from it, or from the states that it drives, holds for as long as this keeps its value. */
    uint32_t still;
    bool *absent; /* NULL, or for each point of a root whether it is out of the scene */

    abut_state *root; /* the unmapped state that drives this one; the state itself if it is not mapped */
    /* NULL unless loading has moved a root's frames to their centres of mass. Otherwise a mapped state that holds the
     * frames as the scene gives them. */
    abut_state *authored;
    abut_state_mapping mapping;
    abut_state_solver solver;
    abut_state_ranks ranks;
};

/* The number of slots in a state's arrays of velocities and forces. */
static inline size_t abut_slots(const abut_state *state)
{
    return state->rigid ? 2 * state->count : state->count;
}

/* Whether a mapping drives the state, so that it is not a root. */
static inline bool abut_is_mapped(const abut_state *state)
{
    return state->root != state;
}

/* The state whose frames are as the scene wrote them, not moved to their centres of mass. Results give these. */
static inline const abut_state *abut_state_authored(const abut_state *state)
{
    return state->authored ? state->authored : state;
}

/* The root's point that drives a point: the first of its terms, or the point itself in a root. */
static inline size_t abut_state_driver(const abut_state *state, size_t point)
{
    return abut_is_mapped(state) ? state->mapping.map.index[state->mapping.map.start[point]] : point;
}

/* Whether a point is absent: it touches nothing and appears in no result. */
static inline bool abut_state_is_absent(const abut_state *state, size_t point)
{
    return state->root->absent && state->root->absent[abut_state_driver(state, point)];
}

/* Whether this MPI rank owns a point, absent or not. Exactly one rank does. */
static inline bool abut_state_owns(const abut_state *state, size_t point)
{
    const abut_state *root = state->root;
    return root->ranks.owners ? root->ranks.owners[abut_state_driver(state, point)] == ABUT_OWNED
                              : !root->ranks.replica;
}

/* A point's index in the whole state, over all MPI ranks. Scenes and results use this index. */
static inline uint32_t abut_state_global_index(const abut_state *state, size_t point)
{
    return state->root->ranks.global_index ? state->root->ranks.global_index[point] : (uint32_t)point;
}

/* The number of points in the whole state, over all MPI ranks. */
static inline size_t abut_state_global_count(const abut_state *state)
{
    return state->root && state->root->ranks.global_index ? state->root->ranks.global_count : state->count;
}

/* Whether a mapped state adds mass or force to its root. */
static inline bool abut_state_contributes(const abut_state *state)
{
    return !state->mapping.one_way && (state->mass || state->solver.forces.count > 0 || state->loaded);
}

/* The state that a component works on: `link`, or the nearest. NULL after an error. [while loading] */
ABUT_TOOLKIT abut_state *abut_state_need(const abut_component *asker, abut_component *link);
/* As abut_state_need, and registers `correction` as that state's constraint correction. [in finish] */
ABUT_TOOLKIT abut_state *abut_state_take_correction(abut_component *correction, abut_component *link);
/* Checks a list attribute of point indices. Reports the first that is out of range, and then returns false. */
ABUT_TOOLKIT bool abut_state_check(const abut_state *state, const abut_component *asker, const char *attribute);
/* Sets the number of points. New points are at rest at the origin. [in init] */
ABUT_TOOLKIT void abut_state_resize(abut_state *state, size_t count);
/* As abut_state_need, and adds the force field to that state's `solver.forces`. [in finish] */
ABUT_TOOLKIT abut_state *abut_state_take_force(abut_component *field, abut_component *link);
/* Adds to a point's mass, and for a frame to its inertia. [in finish] */
ABUT_TOOLKIT void abut_state_add_mass(abut_state *state, size_t index, double mass, abut_mat3 inertia);
/* Adds to a root's frame a mass at `centre`, in the frame's axes, with its inertia about there. [in finish] */
ABUT_API void abut_state_add_mass_at(abut_state *state, size_t index, double mass, abut_vec3 centre, abut_mat3 inertia);
/* A frame's inertia in the axes of the world, as the state's integrator sees it. */
ABUT_TOOLKIT abut_mat3 abut_state_inertia(const abut_state *state, size_t index);

/* Takes a point of a root out of the scene and stops it, or puts it back. [in finish, or between steps] */
ABUT_TOOLKIT void abut_state_set_absent(abut_state *state, size_t index, bool absent);
/* Saves memory for a root with no forces, constraints or mappings, and isotropic inertias: frees the rest pose, and
 * keeps one number of each inertia. [in an integrator's start] */
ABUT_TOOLKIT void abut_state_shrink(abut_state *state);
/* Brings a mapped state up to date with its root. [any worker, one for each state] */
ABUT_TOOLKIT void abut_state_update_mapped(abut_state *state);
/* Sets mapped = J root, for the Jacobian J of a mapped state and two arrays of slots. */
ABUT_TOOLKIT void abut_state_map_velocity(const abut_state *state, const abut_vec3 *root, abut_vec3 *mapped);
/* Adds J^T mapped to root, for the Jacobian J of a mapped state and two arrays of slots. */
ABUT_TOOLKIT void abut_state_map_force(const abut_state *state, const abut_vec3 *mapped, abut_vec3 *root);

/* Lets the state's projective constraints set its positions and velocities. */
ABUT_TOOLKIT void abut_state_impose(abut_state *state);
/* Projects the state's positions and velocities onto the plane z = 0. */
ABUT_TOOLKIT void abut_state_flatten(abut_state *state);
/* Moves each point by h times its slots of `rate`. */
ABUT_TOOLKIT void abut_state_advance(abut_state *state, double h, const abut_vec3 *rate);
/* Sets free_x and free_q to where h seconds at the present velocity would lead. */
ABUT_TOOLKIT void abut_state_predict(abut_state *state, double h);

/* The index in `solver.edges` of the edge between two different slots, which is added if need be. [in finish] */
ABUT_TOOLKIT uint32_t abut_state_couple(abut_state *state, uint32_t a, uint32_t b);

/* Constrains a slot for this step, on top of its earlier projections. [in a constraint's `project`] */
ABUT_TOOLKIT void abut_state_add_projection(abut_state *state, uint32_t slot, abut_mat3 projector);

/* Whether a constraint restricts a slot in this step. */
static inline bool abut_state_is_projected(const abut_state *state, size_t slot)
{
    return state->solver.projection_of && state->solver.projection_of[slot] != ABUT_NONE;
}

/* Whether the constraints leave a slot no freedom at all. */
static inline bool abut_state_is_locked(const abut_state *state, size_t slot)
{
    if (!abut_state_is_projected(state, slot))
        return false;
    const abut_mat3 *freedom = &state->solver.projections.at[state->solver.projection_of[slot]].projector;
    return abut_square(freedom->x) + abut_square(freedom->y) + abut_square(freedom->z) == 0;
}

/* The part of a change of one slot that the constraints allow. */
static inline abut_vec3 abut_state_project(const abut_state *state, size_t slot, abut_vec3 change)
{
    const bool held = state->solver.projection_of && state->solver.projection_of[slot] != ABUT_NONE;
    return held ? abut_apply(state->solver.projections.at[state->solver.projection_of[slot]].projector, change)
                : change;
}

/* Attributes to ABUT_INCLUDE at an abut_component *: `mstate`, and those of SOFA's masses and forces that Abut lacks.
 */
ABUT_TOOLKIT const abut_attribute abut_state_link_attributes[];

/* A point that moves with a body: a blend of up to four particles, or the point `local` of one frame. */
struct abut_anchor {
    abut_state *state;
    uint32_t count;
    uint32_t index[4];
    double weight[4];
    abut_vec3 local;
};

/* An anchor on one particle, or at the centre of one frame. */
static inline abut_anchor abut_anchor_at(abut_state *state, uint32_t index)
{
    const abut_anchor anchor = {state, 1, {index, 0, 0, 0}, {1, 0, 0, 0}, {0, 0, 0}};
    return anchor;
}

/* An anchor's position in the world, in m. */
static inline abut_vec3 abut_anchor_position(const abut_anchor *anchor)
{
    const abut_state *state = anchor->state;
    if (state->rigid)
        return abut_add(state->x[anchor->index[0]], abut_rotate(state->q[anchor->index[0]], anchor->local));
    abut_vec3 sum = abut_zero();
    for (uint32_t k = 0; k < anchor->count; k++)
        sum = abut_madd(sum, anchor->weight[k], state->x[anchor->index[k]]);
    return sum;
}

/* What one point of the root adds to an anchor's velocity: weight v, and for a frame also w x arm. */
typedef struct abut_term {
    uint32_t index;
    double weight;
    abut_vec3 arm;
} abut_term;

/* An upper bound on the number of terms that abut_anchor_terms writes. */
static inline size_t abut_anchor_width(const abut_anchor *anchor)
{
    return anchor->count * anchor->state->mapping.max_terms;
}

/* Writes the anchor in terms of its root's points, each of them once, and returns how many there are. */
ABUT_TOOLKIT size_t abut_anchor_terms(const abut_anchor *anchor, abut_term *terms);
/* Adds a force in N at the anchor to its root's `load`, unless the mapping is one way. */
ABUT_TOOLKIT void abut_anchor_load(const abut_anchor *anchor, abut_vec3 force);
/* An anchor's velocity, in m/s. */
ABUT_TOOLKIT abut_vec3 abut_anchor_velocity(const abut_anchor *anchor);
/* An anchor's inverse effective mass along a unit vector, in 1/kg; 0 where nothing can move it. */
ABUT_TOOLKIT double abut_anchor_inverse_mass(const abut_anchor *anchor, abut_vec3 normal);
