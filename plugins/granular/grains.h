/* The discrete element method (DEM). The loop keeps its own copy of the bodies, sorted in space; a body's index there
 * is its "place". Velocities lag positions by half a step. There are two neighbour lists: pairs of balls (spheres or
 * circles), which have a built-in kernel, and all other pairs, which go to their intersectors. */
#pragma once

#include "law.h"

/* One point of a root state, in two cache lines. Kernels read it in rows of four numbers. */
typedef struct body {
    abut_vec3 x;
    double radius; /* of its ball */
    abut_vec3 v;
    double inverse_mass;
    abut_vec3 spin;
    double inverse_inertia; /* if it is the same about all axes */
    abut_quat q;
} body;

typedef struct origin {
    uint32_t owner, index;
} origin;

/* A force and a torque, or a linear and an angular velocity or acceleration. The last lanes are zero. */
typedef struct wrench {
    double4 linear, angular;
} wrench;

/* The half kick by which the velocity published in a state is ahead of the body's leapfrog velocity. */
typedef struct lead {
    float linear[3], angular[3];
} lead;

/* A root state whose points are bodies of the loop. */
typedef struct body_owner {
    abut_state *state;
    const abut_model *balls; /* its first model of spheres or circles, if the ball kernel can handle it */
    uint32_t first;          /* the index of its first point among those of all owners */
    bool plain;              /* only gravity, loads and contacts act on it, and its inertia is isotropic */
    bool eager;              /* its state is published after every step */
    bool loose;              /* its points are free grains, which the domain wraps or removes */
    bool jointed;            /* a joint holds one of its points */
    lead *leads;             /* for each point; NULL until it is first published */
    double4 gravity;
} body_owner;

/* A periodic image says which copy of the box a pair's second body is in: a base-3 digit per axis, for 0, +1 and -1. */
enum { IMAGES = 27 };

static inline uint32_t image_opposite(uint32_t image)
{
    return 2 * (image % 3) % 3 + 2 * (image / 3 % 3) % 3 * 3 + 2 * (image / 9) % 3 * 9;
}

typedef struct ball_list ball_list;
typedef struct shape_list shape_list;
typedef struct snapshots snapshots;
typedef struct decomp decomp;
typedef struct joints joints;

/* GrainDomain. */
typedef struct domain {
    abut_reals corners;
    const char *axes;
    double pressure, strain_rate;

    const abut_component *component;
    double4 low, high;
    double4 periodic; /* 1 or 0 for each axis */
    uint32_t dimensions;
    double widest;      /* m: the width of the widest grain */
    size_t next_report; /* the count of lost grains at which to warn again */
} domain;

/* GranularSolver. */
typedef struct solver {
    bool implicit;
    double drag, tolerance;
    int32_t iterations;
    const abut_component *component;
    abut_system *system;     /* once the loop has started, only the roots that are not plain */
    abut_vec3 *acceleration; /* for each slot of `system`: from everything but contacts */
} solver;

/* In a contact between two kinds, the later one sets the automatic stiffness. A constrained body has a mass, but also a
 * constraint, a joint or a deformable mesh. */
typedef enum body_kind { WALL, CONSTRAINED_BODY, FREE_BODY } body_kind;

/* The sizes and masses of one model. An element's size is its radius, or its least half width. */
typedef struct model_scale {
    body_kind kind;
    bool round;          /* all its elements are balls */
    const double *sizes; /* m, for each element; NULL for planes and for meshes that deform */
    double *own_sizes;   /* the storage of `sizes`; NULL if those are the model's radii */
    double reach;        /* m: the longest lever arm from a frame to its surface */
    /* Over the elements that have a mass. */
    double min_size, min_mass, max_mass;
    double by_square, by_cube; /* the greatest mass / size^2 and mass / size^3 */
    double area_by_mass;       /* the greatest mean product of two half sides, over the mass */
} model_scale;

/* A root state that carries models which may move, or the anchor of a joint. */
typedef struct collider {
    abut_state *root;
    const body_owner *owner; /* NULL if the loop does not advance it */
    double reach;            /* m: the greatest `reach` of its models */
} collider;

/* The state of time step control. Steps are in seconds. */
typedef struct stepping {
    double whole_step;     /* the scene's dt */
    double usual_step;     /* for a scene with no dt, and for the sub-steps of one that is too long */
    double tolerated_step; /* the longest dt that is not split */
    double contact_step;   /* `usual_step`, if only contacts counted */
    double taken;          /* how much of `whole_step` the sub-steps have covered so far */
    double spring_step;    /* the longest that is stable under the force fields and springs alone */
    bool hardens, curved;  /* some law hardens; some law is Hertzian */
    /* The rest is carried from step to step. */
    double impact_speed; /* m/s: sets the automatic stiffness; 0 after a checkpoint that predates that */
    double last_step;
    double depth, next_depth; /* as in contact_sums, but over all ranks */
    double acceleration;      /* m/s^2: the greatest that force fields and springs give; kept if some law hardens */
} stepping;

/* GranularLoop. */
typedef struct grains {
    double cfl;
    double given_skin, skin, stable_step;
    const abut_component *component, *manager;
    abut_scene *scene;
    abut_model *const *models; /* the scene's, as of the last start */
    size_t model_count;
    abut_method *method;
    solver *solver;
    domain *domain; /* may be NULL */

    ABUT_ARRAY(body_owner) owners;
    abut_states mapped;         /* states mapped from the owners */
    uint32_t *owner_of;         /* for each model, or ABUT_NONE */
    uint32_t count, present;    /* all bodies; those present on this rank, which come first */
    uint32_t seen;              /* the present bodies and the ghosts, which follow them; the rest are absent */
    body *bodies;               /* and one more, static, which stands for any side that is not a body */
    origin *origins;            /* of each body */
    uint32_t *places;           /* the place of each point */
    wrench *impulses;           /* for each point: the implicit solver's warm start */
    double4 shifts[IMAGES];     /* m: the offset of each periodic image */
    double listed_gap;          /* m: the skin of the lists being built */
    double grain_size;          /* m: of the finest model that moves */
    bool listed, sorted, begun; /* the lists are valid; no body has come or gone; a step has been taken */
    uint32_t lists_since_sort;
    double travel;    /* m: no ball has moved further since the lists were built */
    double max_speed; /* m/s: of the fastest body in the last step */

    model_scale *scales;      /* for each model */
    const abut_model *finest; /* the model with the smallest elements of the highest body_kind; NULL if all are walls */
    ABUT_ARRAY(collider) colliders;
    abut_vec3 gravity;       /* the strongest on any body */
    double escape_potential; /* -gravity . x below which no obstacle is left to meet */
    stepping stepping;

    ball_list *balls;
    shape_list *shapes;
    snapshots *snapshots;
    decomp *decomp; /* NULL on a single rank */
    joints *joints; /* NULL if the scene has none */
} grains;

/* The inputs and contact forces of the current sub-step. */
typedef struct step {
    grains *dem;
    double h;
    timing when;
    bool reports;     /* contacts are to be reported */
    wrench *wrenches; /* of the contacts, on each body */
} step;

/* Totals over a set of contacts. */
typedef struct contact_sums {
    size_t contacts;
    double virial;  /* J: the sum of force . branch vector */
    double foreign; /* how many of the contacts other ranks count; the virial is without them */
    /* The greatest depth of a hardening contact as a fraction of its size: now, and as predicted for the next steps. */
    double depth, next_depth;
} contact_sums;

static inline contact_sums sums_join(contact_sums a, contact_sums b)
{
    return (contact_sums){a.contacts + b.contacts, a.virial + b.virial, a.foreign + b.foreign,
                          abut_max(a.depth, b.depth), abut_max(a.next_depth, b.next_depth)};
}

/* The number of the current step, counted from 1. */
static inline uint64_t step_number(const grains *dem)
{
    return abut_scene_stats(dem->scene)->steps + (dem->stepping.taken == 0);
}

/* The leapfrog is stable while (w h)^2 / 4 + g h < 1, for the highest frequency w and rate of damping g. */
static inline double leapfrog_limit(double square_frequency, double damping)
{
    return 2 / (damping + sqrt(damping * damping + square_frequency));
}

static inline const body_owner *owner_of(const grains *dem, const abut_model *model)
{
    return dem->owner_of[model->index] == ABUT_NONE ? NULL : &dem->owners.at[dem->owner_of[model->index]];
}

static inline const body_owner *owner_at(const grains *dem, uint32_t place)
{
    return &dem->owners.at[dem->origins[place].owner];
}

static inline abut_state *state_at(const grains *dem, origin at)
{
    return dem->owners.at[at.owner].state;
}

/* A point's index among the points of all owners. */
static inline uint32_t point_at(const grains *dem, origin at)
{
    return dem->owners.at[at.owner].first + at.index;
}

static inline bool is_grains(const grains *dem, const abut_model *model)
{
    return model->proxy_count > 0 && owner_of(dem, model) && owner_of(dem, model)->loose && model->arity == 1;
}

static inline bool is_balls(const grains *dem, const abut_model *model)
{
    return owner_of(dem, model) && owner_of(dem, model)->balls == model;
}

static inline bool is_ghost(const abut_state *root, size_t point)
{
    return root->ranks.owners && root->ranks.owners[point] < ABUT_OWNED;
}

static inline bool is_ghost_at(const grains *dem, uint32_t place)
{
    return place >= dem->present && place < dem->seen;
}

/* The square of the distance from a point to the furthest corner of a box about one of the model's elements. */
static inline double square_to_corner(const abut_model *model, const abut_box *box, abut_vec3 point)
{
    const double4 x = double4_of(point), far = double4_max(double4_widen(float4_load(box->high)) - x,
                                                           x - double4_widen(float4_load(box->low)));
    return far[0] * far[0] + far[1] * far[1] + (model->shape->planar ? 0 : far[2] * far[2]);
}

/* Writes one body's position to its state, for collision detection. */
static inline void body_show(const grains *dem, size_t place)
{
    state_at(dem, dem->origins[place])->x[dem->origins[place].index] = dem->bodies[place].x;
}

static inline void free_all(void *const *blocks, size_t count)
{
    for (size_t k = 0; k < count; k++)
        abut_free(blocks[k]);
}

#define FREE_ALL(...) free_all((void *const[]){__VA_ARGS__}, sizeof((void *const[]){__VA_ARGS__}) / sizeof(void *))

/* bodies.c */
bool bodies_start(grains *dem);
/* Takes over changes made to the states since they were last published. */
void bodies_read(grains *dem);
/* Writes every position to its state, for collision detection. */
void bodies_show(grains *dem);
void bodies_publish(const grains *dem, uint32_t place, const wrench *gain);
/* The acceleration that a wrench gives a body: its inverse mass and inertia, with constraints projected out. */
wrench bodies_accel(const grains *dem, uint32_t place, const wrench *by);

/* The place of the body that carries an element, or else that of the static body. */
uint32_t bodies_find(const grains *dem, const abut_model *model, uint32_t element);

/* order.c: sorts the bodies in space. */
void order_bodies(grains *dem);
/* Moves the bodies to the given places instead. Overwrites `new_places`. */
void order_bodies_as(const grains *dem, uint32_t *new_places);

/* motion.c */
/* A body's acceleration from everything but contacts. */
wrench motion_free(const grains *dem, uint32_t place);
/* The time over which a sub-step's forces act, in s. */
double motion_kick(const step *now);
/* Turns a frame that is not plain through h seconds. */
void motion_rotate(const abut_state *state, uint32_t index, body *at, double h);
void motion_add_loads(const step *now);
void motion_advance(const step *now, double strain);

/* neighbours.c */
void neighbours_start(grains *dem);
void neighbours_release(const grains *dem);
/* Rebuilds the lists if a pair that they lack could be within `reach`. */
void neighbours_update(grains *dem, double reach);
/* Builds the lists for the current states and order of bodies. */
void neighbours_list(grains *dem, double skin);
/* Saves or restores the poses at the last rebuild. */
void neighbours_keep(const grains *dem, abut_archive *archive);

/* checkpoint/bodies.c */
void checkpoint_keep(abut_component *loop, abut_archive *archive);

/* checkpoint/contacts.c. On reading, the first restores the contact history of this rank's grains, for the next lists.
 * The second restores the intersectors' caches, and needs those lists. */
void checkpoint_keep_contacts(const grains *dem, abut_archive *archive);
void checkpoint_keep_caches(const grains *dem, abut_archive *archive);

/* release.c */
void grains_release(grains *dem);

/* loop.c */
extern const abut_component_type loop_type;

/* solver.c */
extern const abut_component_type solver_type;
/* Computes the accelerations from everything but contacts. */
void solver_step(void *data, abut_system *system, double h);

/* domain.c. All but the first two functions need a domain. */
extern const abut_component_type domain_type;
bool domain_start(grains *dem);
/* Whether there is a domain and it controls pressure, which needs the virial. */
bool domain_needs_virial(const domain *self);
void domain_set_shifts(grains *dem);
/* Wraps the grains that have crossed a periodic side, and removes those that have crossed another. */
void domain_confine(grains *dem);
/* Resizes the box towards its target pressure for one step, and returns the strain. */
double domain_barostat(grains *dem, double virial, double h);

/* images.c: gives `sink` the pairs that meet across periodic sides, with the image as `entry`. Needs a domain. */
void images_neighbours(const grains *dem, abut_pair_sink *sink, void *data);

/* ball_list.c */
void balls_start(grains *dem);
/* Follows a new order of the bodies, given the new place for each old one. */
void balls_reorder(const grains *dem, const uint32_t *new_places);
/* Adds candidate pairs, all of the same two ball models, for the next list. [any worker] */
void balls_offer(const grains *dem, const abut_pair *pairs, size_t count);
/* Builds the list from the candidates, and returns the number of pairs. */
size_t balls_relist(grains *dem);

/* balls.c. The first overwrites the wrench of each present body and ghost. */
contact_sums balls_forces(const step *now);
/* Finds the hardening pair that is deepest for its size. */
void balls_deepest(const grains *dem, abut_pair *pair);
/* Writes the contacts, and returns their end. */
abut_contact *balls_report(const grains *dem, abut_contact *contacts);

/* shape_list.c: as ball_list.c, for all other pairs. */
void shapes_start(grains *dem);
void shapes_offer(const grains *dem, const abut_pair *pairs, size_t count);
size_t shapes_relist(const grains *dem);

/* contact_points.c: finds the contacts within `reach`, and with `forces` also computes their forces. */
void shapes_collide(const step *now, double reach, bool forces);

/* shapes.c */
/* Adds the contact forces to the wrenches. With `loads`, sides that are not bodies get them as state loads. */
contact_sums shapes_apply(const grains *dem, wrench *wrenches, bool loads);
/* Finds the deepest hardening pair. Returns its depth as a fraction of its size, or 0 if there is none. */
double shapes_deepest(const grains *dem, abut_pair *pair);
/* A grain and a wall that are about to tunnel despite the last forces, or NULL. */
const abut_pair *shapes_tunnelling(const grains *dem);
abut_contact *shapes_report(const grains *dem, abut_contact *contacts);

/* decomp/start.c: chooses which roots are distributed over the ranks. */
bool decomp_start(grains *dem);

/* decomp/migration.c: sends each grain to the rank whose region it is in, renews the ghosts, and sorts the bodies. */
void decomp_renew(grains *dem);

/* decomp/ghosts.c */
/* Whether the lists are valid on all ranks. If they are, it also updates the ghosts. */
bool ghosts_refresh(grains *dem, bool lists_hold);
/* Ghosts are marked absent except during the neighbour search, which this brackets. */
void ghosts_show(const grains *dem, bool shown);
/* Copies the pairs that this rank computes, with sides in the same order on all ranks, and returns their number. */
size_t ghosts_filter(const grains *dem, const abut_pair *pairs, size_t count, abut_pair *kept);

/* decomp/sums.c */
/* Call before the contacts add to the loads. */
void sums_begin(const grains *dem);
/* Sums the forces on replicated bodies over all ranks. The virial, and `contacts` - `foreign`, become global. */
void sums_gather(const step *now, contact_sums *sums);

/* implicit.c: adds the contact wrenches at the end of the step, by backward Euler. */
contact_sums implicit_solve(const step *now);

/* laws.c */
extern const abut_component_type linear_law_type, hertz_law_type, material_type;
/* These three: [any worker] */
const abut_component *response_between(const grains *dem, const abut_model *a, const abut_model *b);
/* Whether a response is one of the two laws that the loop's kernels have built in. */
bool is_own_law(const abut_component *chosen);
/* False if the two models' response is no contact law. */
bool law_between(const grains *dem, const abut_model *a, const abut_model *b, law *found);

/* other_laws.c: a linear law with the stiffness and damping of another plugin's law, to bound the step. */
law other_law_bounds(const grains *dem, const abut_component *response, const abut_model *a, const abut_model *b);

/* sizes.c */
/* Needs the owners. */
void sizes_start(grains *dem);
/* The mass of the element's lightest point; infinity if none has a mass. The root must have masses. */
double sizes_mass(const abut_model *model, uint32_t element);

/* speeds.c */
void speeds_start(grains *dem);
/* The greatest speed of any surface point on any rank; 0 if it is no more than `negligible`. */
double speeds_max(grains *dem, double negligible);
/* The greatest acceleration of a surface point that the solver last found on this rank. Plain bodies are left out. */
double speeds_acceleration(const grains *dem);

/* kinematic.c */
void kinematic_advance(const grains *dem, double h);

/* stiffness.c */
void stiffness_start(grains *dem);
/* Predicts the speed of the hardest impact to come. It reads the positions in the states. */
double stiffness_impact_speed(const grains *dem, double present_speed);
/* The `kn` that stops an impact of two models at the predicted speed. [any worker] */
double stiffness_between(const grains *dem, const abut_model *a, const abut_model *b, bool curved);

/* stability.c */
typedef struct stability {
    double step;          /* s: the longest stable explicit step in a dense packing; infinity if there is no law */
    bool hardens, curved; /* as in `stepping` */
} stability;

stability contacts_stability(const grains *dem);

/* The same for springs and force fields; infinity if there are none. It also updates the solver's accelerations. */
double springs_stable_step(const grains *dem);

/* stepping.c */
void stepping_start(grains *dem);
double stepping_longest(void *data, const abut_scene *scene);
/* Call after each sub-step. */
void stepping_note(grains *dem, double h);
void stepping_keep(grains *dem, abut_archive *archive);

/* overlap.c */
/* Records the depths of a step's contacts, and reports an error for those that are too deep. */
void overlap_check(grains *dem, const contact_sums *sums);
/* Runs that check on the current states, before the first step. */
void overlap_check_start(grains *dem);
