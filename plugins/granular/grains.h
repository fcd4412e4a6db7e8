/* The discrete element method (DEM). The loop keeps its own copy of the bodies, sorted in space; a body's index there
 * is its "place". Velocities lag positions by half a step. There are two neighbour lists: balls (spheres or circles)
 * with each other and with planes, whose geometry is built in, and all other pairs, which go to their intersectors. */
#pragma once

#include "law.h"

/* One point of a root state, which keeps its orientation. Kernels read it in rows of four numbers. */
typedef struct body {
    abut_vec3 x;
    double radius; /* of its ball */
    abut_vec3 v;
    double inverse_mass;
    abut_vec3 spin;
    double inverse_inertia; /* if it is the same about all axes */
} body;

typedef struct origin {
    uint32_t owner, index;
} origin;

/* A force and a torque, or a linear and an angular velocity or acceleration. The last lanes are zero. */
typedef struct wrench {
    double4 linear, angular;
} wrench;

static inline void wrench_add(wrench *to, wrench more)
{
    to->linear += more.linear;
    to->angular += more.angular;
}

/* The half kick by which the velocity published in a state is ahead of the body's leapfrog velocity. */
typedef struct lead {
    float linear[3], angular[3];
} lead;

typedef struct servo servo;
typedef struct cement cement;

/* A root state whose points are bodies of the loop. */
typedef struct body_owner {
    abut_state *state;
    const abut_model *balls; /* its first model of spheres or circles, if the ball kernel can handle it */
    uint32_t first;          /* the index of its first point among those of all owners */
    bool plain;              /* only gravity, loads and contacts act on it, and its inertia is isotropic */
    bool eager;              /* its state is published after every step */
    bool loose;              /* its points are free grains, which the domain wraps or removes */
    bool jointed;            /* a joint holds one of its points */
    bool dragged;            /* the solver's drag slows its points, since they are grains */
    bool *displaced;         /* NULL unless cement joins its points. For each: it has been put elsewhere */
    servo *driver;           /* NULL unless it is a wall that a servo moves */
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
    double cement_step;    /* the same for the bonds of cement */
    bool hardens, curved;  /* some law hardens; some law stiffens with depth, as Hertz's does */
    bool chose_dt;         /* the scene has none of its own */
    /* The rest is carried from step to step. */
    double impact_speed; /* m/s: sets the automatic stiffness; 0 after a checkpoint that predates that */
    double strain;       /* the depth, over the radius, at which such a law's stiffness sets the stable step */
    double last_step;
    double depth, next_depth; /* as in contact_sums, but over all ranks */
    double acceleration;      /* m/s^2: the greatest that force fields and springs give; kept if some law hardens */
} stepping;

/* What a law needs, on all ranks. */
typedef struct known_response {
    const abut_component *component;
    bool torque;
    double range;
} known_response;

/* What the skin is adapted by: reckoned costs, in ns over all ranks. */
typedef struct list_costs {
    double rebuild;  /* of the present lists */
    double widening; /* of a step: how it would grow with the logarithm of the skin */
    double steps;    /* taken since they were built */
} list_costs;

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
    ABUT_ARRAY(known_response) responses;
    history_layout history;
    double range; /* m: the greatest of any law */

    ABUT_ARRAY(body_owner) owners;
    abut_states mapped;      /* states mapped from the owners */
    uint32_t *owner_of;      /* for each model, or ABUT_NONE */
    uint32_t count, present; /* all bodies; those present on this rank, which come first */
    uint32_t seen;           /* the present bodies and the ghosts, which follow them; the rest are absent */
    body *bodies;            /* and one more, static, which stands for any side that is not a body */
    origin *origins;         /* of each body */
    uint32_t *places;        /* the place of each point */
    /* For each place, its index among a step's wrenches; ABUT_NONE for a ball that its block advances. Without balls
     * each slot equals its place. */
    uint32_t *slots, slot_count;
    abut_indices waiting;       /* the present bodies that have a slot, in their order */
    wrench *impulses;           /* for each point: the implicit solver's warm start */
    double4 shifts[IMAGES];     /* m: the offset of each periodic image */
    double listed_gap;          /* m: the gap up to which the lists being built reach */
    double grain_size;          /* m: of the finest model that moves */
    bool listed, sorted, begun; /* the lists are valid; no body has come or gone; a step has been taken */
    uint32_t lists_since_sort;
    list_costs costs;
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
    ABUT_ARRAY(servo *) servos;
    ABUT_ARRAY(cement *) cements;
} grains;

/* The inputs and contact forces of the current sub-step. */
typedef struct step {
    grains *dem;
    double h; /* s; 0 if the forces are only looked at */
    timing when;
    bool reports;     /* contacts are to be reported */
    wrench *wrenches; /* of the contacts, by slot */

    /* For motion.c. */
    bool publishes, grows;  /* some state is to be published; the domain is changing its size */
    double4 middle, growth; /* the domain's centre, and its strain along each axis */
    double fastest;         /* the greatest squared speed so far */
} step;

static inline wrench *wrench_at(const step *now, uint32_t place)
{
    return &now->wrenches[now->dem->slots[place]];
}

/* Totals over a set of contacts. */
typedef struct contact_sums {
    size_t contacts;
    double virial;                    /* J: the sum of force . branch vector */
    double foreign;                   /* how many of the contacts other ranks count; the virial is without them */
    double depth, next_depth, strain; /* as in depths4 */
} contact_sums;

static inline contact_sums sums_join(contact_sums a, contact_sums b)
{
    return (contact_sums){a.contacts + b.contacts,
                          a.virial + b.virial,
                          a.foreign + b.foreign,
                          abut_max(a.depth, b.depth),
                          abut_max(a.next_depth, b.next_depth),
                          abut_max(a.strain, b.strain)};
}

LANES_INLINE contact_sums sums_of_depths(depths4 max)
{
    return (contact_sums){.depth = -double4_min_of(-max.depth)[0],
                          .next_depth = -double4_min_of(-max.next_depth)[0],
                          .strain = -double4_min_of(-max.strain)[0]};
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
void motion_rotate(const abut_state *state, uint32_t index, abut_quat *q, abut_vec3 *spin, double h);
/* Decides which states the step publishes. Call it before any body moves. */
void motion_begin(step *now);
/* Advances the balls of a block that have no slot, and adds the others' wrenches to theirs. `wrenches` starts at the
 * place `begin`. Returns the greatest squared speed. [any worker] */
double motion_advance_block(const step *now, uint32_t begin, uint32_t end, const wrench *wrenches);
/* Advances the bodies that have a slot. The domain grows by `strain`. */
void motion_advance(step *now, double strain);

/* neighbours.c */
void neighbours_start(grains *dem);
void neighbours_release(const grains *dem);
/* Rebuilds the lists if a pair that they lack could be within `reach`. */
void neighbours_update(grains *dem, double reach);
/* Builds the lists for the current states and order of bodies. If it `resumes` a run, contacts keep their order. */
void neighbours_list(grains *dem, double skin, bool resumes);
/* Saves or restores the poses at the last rebuild. */
void neighbours_keep(const grains *dem, abut_archive *archive);

/* skin.c */
void skin_start(grains *dem);
/* Reckons the costs of new lists with this many pairs on all ranks. */
void skin_note_lists(grains *dem, double ball_pairs, double other_pairs);
/* Whether the lists are so much wider than the flow needs that they should be built again. */
bool skin_is_wasteful(const grains *dem);
/* Sets the skin for the next lists, from how long the last have held. */
void skin_adapt(grains *dem);
void skin_keep(grains *dem, abut_archive *archive);

/* held.c */
/* The loop's `list_held`. */
double held_list(void *data, abut_held_sink *sink, void *sink_data);
/* Gives a contact's history to whichever list will take its pair. The points of one pair must come together. */
void held_inherit(const grains *dem, const abut_held_contact *contact);

/* saved.c */
/* The speed for which the stiffness of the scene's saved media was chosen; 0 if it has none. */
double saved_impact_speed(const grains *dem);
/* Before the first step, gives the contacts the history that saved media have brought along. */
void saved_restore(grains *dem);

/* servo.c */
#define SERVO_ID "abut.wall_servo/1"
extern const abut_component_type servo_type;
/* Finds the servos, and marks their owners. */
void servos_start(grains *dem);
/* The greatest stress that a servo will apply; 0 if there is none. */
double servos_pressure(const grains *dem);
/* Records a force on a body, in case a servo moves it, with its impedances in N s/m along a normal and across it. */
void servos_note(const grains *dem, uint32_t place, abut_vec3 force, abut_vec3 normal, double along, double across);
/* False after an error for a servo that lacks an area. Needs the domain. */
bool servos_check(const grains *dem);
/* Call before the contacts of a step. */
void servos_clear(const grains *dem);
/* Sets the walls' velocities from the forces that have been noted since then. */
void servos_drive(const step *now);

/* cement/ */
extern const abut_component_type cement_type;
/* Finds the scene's cement, and makes its bonds. Call it while every rank still has all grains. */
bool cement_start(grains *dem);
/* How far beyond touching a bond of this owner may hold its partner, in m. */
double cement_reach(const grains *dem, const body_owner *owner);
/* The longest stable step under the bonds alone; infinity if there are none. */
double cement_stable_step(const grains *dem);
/* Follows new neighbour lists. */
void cement_relist(grains *dem);
/* Finds the bonds' forces at the present poses, and breaks those that are overloaded. */
void cement_evaluate(const step *now);
/* Adds those forces to the wrenches. */
contact_sums cement_apply(const step *now);
abut_contact *cement_report(const grains *dem, abut_contact *contacts);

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

/* The shortest of the periodic images of a vector between two grains. */
abut_vec3 domain_shortest(const domain *self, abut_vec3 span);

/* images.c: gives `sink` the pairs that meet across periodic sides, with the image as `entry`. Needs a domain. */
void images_neighbours(const grains *dem, abut_pair_sink *sink, void *data);

/* balls/offers.c */
void balls_start(grains *dem);
void balls_release(const grains *dem);
/* Whether the pairs of two models go to the balls' list. They do only if their intersector allows it. [any worker] */
bool balls_take(const grains *dem, const abut_model *a, const abut_model *b);
/* Adds candidate pairs, all of two such models, for the next list. [any worker] */
void balls_offer(const grains *dem, const abut_pair *pairs, size_t count);

/* balls/list.c: builds the list from the candidates, and returns the number of pairs. It also assigns the slots, for
 * which it needs the places of the balls that are in other pairs. */
double balls_relist(grains *dem, const abut_indices *exposed, bool keeps_order);

/* balls/records.c */
/* Gives up the pairs that have no history, to make room for the next list. The second drops all. */
void balls_shed(const grains *dem);
void balls_forget(const grains *dem);
/* Follows a new order of the bodies, given the new place for each old one. */
void balls_reorder(const grains *dem, const uint32_t *new_places);
/* Adds the history of a pair that the list takes, for the next one. */
void balls_inherit(const grains *dem, const abut_pair *pair, const double *numbers);

/* balls/forces.c: overwrites the wrench of each present body and ghost that has a slot, and advances the others. */
contact_sums balls_forces(step *now);

/* balls/report.c */
/* Finds the hardening pair that is deepest for its size. */
void balls_deepest(const grains *dem, abut_pair *pair);
/* Writes the contacts, and returns their end. */
abut_contact *balls_report(const grains *dem, abut_contact *contacts);
/* Passes on each contact that has a history, in the list's order. */
void balls_list_held(const grains *dem, abut_held_sink *sink, void *data);

/* shape_list.c: as for the balls, for all other pairs. */
void shapes_start(grains *dem);
void shapes_offer(const grains *dem, const abut_pair *pairs, size_t count);
size_t shapes_relist(const grains *dem);
void shapes_forget(const grains *dem);

/* contact_points.c: finds the contacts within `reach`, and with `forces` also computes their forces. */
void shapes_collide(const step *now, double reach, bool forces);

/* shapes.c */
/* Adds the contact forces to the wrenches, which are by slot. With `loads`, sides that are not bodies get them as state
 * loads. */
contact_sums shapes_apply(const grains *dem, wrench *wrenches, bool loads);
/* As balls_list_held. */
void shapes_list_held(const grains *dem, abut_held_sink *sink, void *data);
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
/* Finds what the scene's laws need. */
void laws_start(grains *dem);
/* These three: [any worker] */
const abut_component *response_between(const grains *dem, const abut_model *a, const abut_model *b);
/* False if the two models' response is no contact law. */
bool law_between(const grains *dem, const abut_model *a, const abut_model *b, law *found);
/* The derivatives of a batched law between two like balls, at rest at this fraction of their radius. */
rates4 law_sample(const grains *dem, const law *by, double4 mass, double4 radius, double depth);

/* other_laws.c: the derivatives of a law that takes its contacts one by one, between two models. */
rates4 other_law_sample(const grains *dem, const law *by, const abut_model *a, const abut_model *b);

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
/* Fills in the loop's choices for two models, which stop an impact at the predicted speed. [any worker] */
void stiffness_choose(const grains *dem, abut_law_pair *pair);
/* The distance from a point to the furthest corner of a box about all bodies that have a mass. [together] */
double stiffness_furthest_body(const grains *dem, abut_vec3 point);

/* stability.c */
typedef struct stability {
    double step;          /* s: the longest stable explicit step in a dense packing; infinity if there is no law */
    double undamped_step; /* s: the same without the dashpots */
    bool hardens, curved; /* as in `stepping` */
} stability;

stability contacts_stability(const grains *dem);
/* The first value of `stepping.strain`. */
double foreseen_strain(const grains *dem);

/* The same for springs and force fields; infinity if there are none. It also updates the solver's accelerations. */
double springs_stable_step(const grains *dem);

/* stepping.c */
void stepping_start(grains *dem);
double stepping_longest(void *data, const abut_scene *scene);
/* Call after each sub-step, with the greatest `strain` of its contacts. */
void stepping_note(grains *dem, double h, double strain);
void stepping_keep(grains *dem, abut_archive *archive);

/* overlap.c */
/* Records the depths of a step's contacts, and reports an error for those that are too deep. */
void overlap_check(grains *dem, const contact_sums *sums);
/* Finds the contacts of the current states, before the first step, and moves nothing. */
contact_sums overlap_measure_start(grains *dem);
