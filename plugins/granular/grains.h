/* The discrete element method. The loop keeps the bodies in an order of its own, with velocities half a step behind
 * their positions, and two lists of neighbours: pairs of balls, which it meets itself, and all other pairs, which go to
 * their intersectors. */
#ifndef PLUGINS_GRANULAR_GRAINS_H
#define PLUGINS_GRANULAR_GRAINS_H

#include "law.h"

#include <abut/checkpoint.h>
#include <abut/neighbours.h>
#include <abut/team.h>

/* One point of a root, in two cache lines. Kernels read it in rows of four numbers. */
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

/* A force and a torque, or the changes of velocity and spin that they make. The last lanes are zero. */
typedef struct wrench {
    double4 linear, angular;
} wrench;

/* What a published velocity has gained on the body's own. */
typedef struct lead {
    float linear[3], angular[3];
} lead;

/* A root that the loop advances. */
typedef struct owner {
    abut_state *state;
    const abut_model *balls; /* its first model of spheres or circles, if the loop can meet those itself */
    uint32_t first;          /* the number of its first point among those of all owners */
    bool plain;              /* only weight, loads and contacts act on it, and its frames turn alike about all axes */
    bool eager;              /* its state is published after every step */
    bool loose;              /* its points are grains, which the domain wraps and loses */
    lead *leads;             /* for each point; NULL until it is first published */
    double4 gravity;
} owner;

/* Which copy of the periodic box the second of a pair lies in: a digit of base 3 for each axis, for 0, +1 and -1. */
enum { IMAGES = 27 };

static inline uint32_t image_opposite(uint32_t image)
{
    return 2 * (image % 3) % 3 + 2 * (image / 3 % 3) % 3 * 3 + 2 * (image / 9) % 3 * 9;
}

typedef struct domain domain;
typedef struct ball_list ball_list;
typedef struct shape_list shape_list;
typedef struct watch watch;
typedef struct spread spread;

/* GranularSolver. */
typedef struct solver {
    bool implicit;
    double drag, tolerance;
    int32_t iterations;
    const abut_component *component;
    abut_system *system;     /* once the loop has started, only the roots that are not plain */
    abut_vec3 *acceleration; /* their slots: from all but the bodies' contacts */
} solver;

/* Where two kinds meet, the later one sets the stiffness that Abut chooses. A held body has a mass, but also a
 * constraint or a mesh that deforms. */
typedef enum body_kind { WALL, HELD_BODY, FREE_BODY } body_kind;

/* The measures of one model. An element's size is its radius, or its least half width. */
typedef struct model_scale {
    body_kind kind;
    bool round;          /* all its elements are balls */
    const double *sizes; /* m, for each element; NULL for planes and for meshes that deform */
    double *own_sizes;   /* the same, unless they are the model's radii */
    double reach;        /* m: the longest arm at which a frame's spin moves its outline */
    /* Over the elements that have a mass. */
    double least_size, least_mass, most_mass;
    double by_square, by_cube; /* the greatest mass over these powers of the size */
    double area_by_mass;       /* the greatest mean of the half sides' products, over the mass */
} model_scale;

/* A root that carries models which may move. */
typedef struct collider {
    abut_state *root;
    const owner *own; /* NULL if the loop does not advance it */
    double reach;     /* the greatest of its models */
} collider;

/* What the length of a step depends on. Steps are in seconds. */
typedef struct stepping {
    double whole_step;     /* the scene's dt */
    double usual_step;     /* for a scene with no dt, and for the parts of one that is too long */
    double tolerated_step; /* the longest dt that is not split */
    double contact_step;   /* the usual one, if only contacts counted */
    double taken;          /* of it, by the parts so far */
    double spring_step;    /* the longest that is stable under the force fields and springs alone */
    bool hardens, curved;  /* some law does; some law is Hertz's */
    /* The rest is carried from step to step. */
    double foreseen_speed; /* m/s: sets the chosen stiffness; 0 in a run from a checkpoint that is older than that */
    double last_step;
    double depth, coming_depth; /* as in a tally, but of all ranks */
    double acceleration;        /* m/s^2: the greatest that force fields and springs give; kept if some law hardens */
} stepping;

/* GranularLoop. */
typedef struct grains {
    double cfl;
    double given_skin, skin, stable_step;
    const abut_component *component, *manager;
    abut_scene *scene;
    abut_method *method;
    solver *solver;
    domain *domain; /* may be NULL */

    ABUT_ARRAY(owner) owners;
    abut_states followers;      /* mapped from them */
    uint32_t *owner_of;         /* for each model, or ABUT_NONE */
    uint32_t count, present;    /* bodies; the absent ones come last */
    uint32_t seen;              /* those that are present, and after them the ghosts */
    body *bodies;               /* and after them one that is still, and stands for any other side */
    origin *origins;            /* of each body */
    uint32_t *places;           /* of each point among the bodies */
    wrench *impulses;           /* for each point: the implicit solver's last answer */
    double4 shifts[IMAGES];     /* to each image */
    double listed_gap;          /* m: the skin of the lists that are being made */
    double grain_size;          /* m: of the finest model that moves */
    bool listed, sorted, begun; /* the lists hold; no body has come or gone; a step has been taken */
    uint32_t lists_since_sort;
    double travel; /* m: no ball has moved further since the lists were made */
    double pace;   /* m/s: of the fastest body in the last step */

    model_scale *scales;      /* for each model */
    const abut_model *finest; /* of the last kind of body that the scene has; NULL if it has only walls */
    ABUT_ARRAY(collider) colliders;
    abut_vec3 gravity;       /* the strongest on any body */
    double escape_potential; /* -gravity . x below which no obstacle is left to meet */
    stepping stepping;

    ball_list *balls;
    shape_list *shapes;
    watch *watch;
    spread *spread; /* NULL without a team */
} grains;

/* One step's work. */
typedef struct step {
    grains *all;
    double h;
    tempo when;
    bool reports;     /* contacts are wanted */
    wrench *wrenches; /* of the contacts, on each body */
} step;

/* What some contacts add up to. */
typedef struct tally {
    size_t contacts;
    double virial;  /* J: force times the span between centres */
    double foreign; /* how many of the contacts other ranks count; the virial is without them */
    /* The greatest depth of a hardening contact as a part of its size: now, and as foreseen for the next steps. */
    double depth, coming_depth;
} tally;

static inline tally tally_join(tally a, tally b)
{
    return (tally){a.contacts + b.contacts, a.virial + b.virial, a.foreign + b.foreign, abut_max(a.depth, b.depth),
                   abut_max(a.coming_depth, b.coming_depth)};
}

/* Of the step that is being taken, from 1. */
static inline uint64_t step_number(const grains *all)
{
    return abut_scene_stats(all->scene)->steps + (all->stepping.taken == 0);
}

/* The leapfrog is stable while (w h)^2 / 4 + g h < 1, for the highest frequency w and rate of damping g. */
static inline double leapfrog_limit(double square_frequency, double damping)
{
    return 2 / (damping + sqrt(damping * damping + square_frequency));
}

static inline const owner *owner_of(const grains *all, const abut_model *model)
{
    return all->owner_of[model->index] == ABUT_NONE ? NULL : &all->owners.at[all->owner_of[model->index]];
}

static inline const owner *owner_at(const grains *all, uint32_t place)
{
    return &all->owners.at[all->origins[place].owner];
}

static inline abut_state *state_at(const grains *all, origin at)
{
    return all->owners.at[at.owner].state;
}

/* Its number among the points of all owners. */
static inline uint32_t point_at(const grains *all, origin at)
{
    return all->owners.at[at.owner].first + at.index;
}

static inline bool is_balls(const grains *all, const abut_model *model)
{
    return owner_of(all, model) && owner_of(all, model)->balls == model;
}

static inline bool is_ghost(const abut_state *root, size_t point)
{
    return root->ranks.owners && root->ranks.owners[point] < ABUT_OWNED;
}

static inline bool is_ghost_at(const grains *all, uint32_t place)
{
    return place >= all->present && place < all->seen;
}

/* The square of the distance from a point to the furthest corner of a box about one of the model's elements. */
static inline double square_to_corner(const abut_model *model, const abut_box *box, abut_vec3 point)
{
    const double4 x = double4_of(point), far = double4_max(double4_widen(float4_load(box->high)) - x,
                                                           x - double4_widen(float4_load(box->low)));
    return far[0] * far[0] + far[1] * far[1] + (model->shape->planar ? 0 : far[2] * far[2]);
}

/* Writes one position to its state, for the pipeline to see. */
static inline void body_show(const grains *all, size_t place)
{
    state_at(all, all->origins[place])->x[all->origins[place].index] = all->bodies[place].x;
}

/* bodies.c */
bool bodies_enrol(grains *all);
/* Takes over what has been changed in the states since they were published. */
void bodies_read(grains *all);
/* Writes every position, for the pipeline to see. */
void bodies_show(grains *all);
void bodies_publish(const grains *all, uint32_t place, const wrench *gain);
/* The changes of a body's velocities for each second of a wrench. */
wrench bodies_yield(const grains *all, uint32_t place, const wrench *by);

/* The body that carries an element, or else the still one. */
uint32_t bodies_find(const grains *all, const abut_model *model, uint32_t element);

/* order.c: sorts the bodies in space. */
void order_bodies(grains *all);
/* Gives them these places instead, and spoils that list. */
void order_bodies_as(const grains *all, uint32_t *new_places);

/* motion.c */
/* What acts on a body besides contacts, as accelerations. */
wrench motion_free(const grains *all, uint32_t place);
void motion_add_loads(const step *now);
void motion_advance(const step *now, double strain);

/* neighbours.c */
void neighbours_start(grains *all);
void neighbours_release(const grains *all);
/* Makes the lists anew if a pair that they lack could be within `reach`. */
void neighbours_update(grains *all, double reach);
/* Makes them for the states and the order as they are. */
void neighbours_list(grains *all, double skin);
/* Where things were when the lists were made. */
void neighbours_keep(const grains *all, abut_archive *archive);

/* checkpoint/bodies.c */
void checkpoint_keep(abut_component *loop, abut_archive *archive);

/* checkpoint/contacts.c. On reading, the first takes the memories of the grains that are here, for the next lists. The
 * second needs those lists. */
void checkpoint_keep_contacts(const grains *all, abut_archive *archive);
void checkpoint_keep_caches(const grains *all, abut_archive *archive);

/* release.c: `model_count` is that of the scene which it was started for. */
void grains_release(grains *all, size_t model_count);

/* loop.c */
extern const abut_component_type loop_type;

/* solver.c */
extern const abut_component_type solver_type;
/* Finds the accelerations from all but the bodies' contacts. */
void solver_step(void *data, abut_system *system, double h);

/* domain.c. All but the first two functions need a domain. */
extern const abut_component_type domain_type;
bool domain_start(grains *all);
/* Whether there is one, and it needs the virial. */
bool domain_weighs(const domain *self);
void domain_set_shifts(grains *all);
/* Wraps the grains that have crossed a periodic side, and removes those that have crossed another. */
void domain_confine(grains *all);
/* Lets the box follow its pressure for a step, and returns the part by which it has grown. */
double domain_squeeze(grains *all, double virial, double h);
/* For a growth of 1, a point moves by *axes times its offset from *middle. */
void domain_axes(const domain *self, double4 *middle, double4 *axes);

/* images.c: passes on the pairs that meet across periodic sides, with the image as their entry. Needs a domain. */
void images_neighbours(const grains *all, abut_pair_sink *sink, void *data);

/* ball_list.c */
void balls_start(grains *all);
/* Follows a new order of the bodies, given the new place for each old one. */
void balls_reorder(const grains *all, const uint32_t *new_places);
/* Takes pairs of two models of balls for the next list. [any worker] */
void balls_offer(const grains *all, const abut_pair *pairs, size_t count);
/* Returns the number of pairs. */
size_t balls_relist(grains *all);

/* balls.c. The first sets the wrench of each body that is seen. */
tally balls_press(const step *now);
/* The hardening pair that is deepest for its size. */
void balls_deepest(const grains *all, abut_pair *pair);
/* Returns the end of what it wrote. */
abut_contact *balls_report(const grains *all, abut_contact *contacts);

/* shape_list.c: the same for all other pairs. */
void shapes_start(grains *all);
void shapes_offer(const grains *all, const abut_pair *pairs, size_t count);
size_t shapes_relist(const grains *all);

/* touches.c: finds the contacts within `reach`. With `press` it also works out their forces. */
void shapes_touch(const step *now, double reach, bool press);

/* shapes.c */
/* Adds the contacts' forces to the wrenches, and with `loads` those on other sides to their states. */
tally shapes_apply(const grains *all, wrench *wrenches, bool loads);
/* Returns that pair's depth as a part of its size, or 0 if there is none. */
double shapes_deepest(const grains *all, abut_pair *pair);
/* A pair of a grain and a wall that the last forces have failed to stop, or NULL. */
const abut_pair *shapes_passing(const grains *all);
abut_contact *shapes_report(const grains *all, abut_contact *contacts);

/* spread/start.c: in a team, chooses which roots are spread. */
bool spread_start(grains *all);

/* spread/migration.c: sends each grain to the rank whose region it is in, renews the ghosts, and sorts the bodies. */
void spread_renew(grains *all);

/* spread/ghosts.c */
/* Whether the lists hold on all ranks. If they do, it also brings the ghosts up to date. */
bool ghosts_refresh(grains *all, bool lists_hold);
/* Ghosts are absent for all but the search for neighbours. */
void ghosts_show(const grains *all, bool shown);
/* Copies the pairs that this rank works out, in the order that all ranks give them, and returns their number. */
size_t ghosts_sift(const grains *all, const abut_pair *pairs, size_t count, abut_pair *kept);

/* spread/sums.c */
/* Before the contacts add to the loads. */
void sums_begin(const grains *all);
/* Adds up what acts on the bodies that all ranks have. The virial becomes that of all ranks, and so do the contacts
 * less the foreign ones. */
void sums_gather(const step *now, tally *sums);

/* implicit.c: sets the wrenches to those that hold at the end of the step. */
tally implicit_solve(const step *now);

/* laws.c */
extern const abut_component_type linear_law_type, hertz_law_type, material_type;
/* These three: [any worker] */
const abut_component *response_between(const grains *all, const abut_model *a, const abut_model *b);
/* Whether a response is one of the two laws that the loop's kernels have built in. */
bool is_own_law(const abut_component *chosen);
/* False if the two models' response is no contact law. */
bool law_between(const grains *all, const abut_model *a, const abut_model *b, law *found);

/* other_laws.c: a linear law that is as stiff and as damped as another plugin's is between two models. */
law other_law_bounds(const grains *all, const abut_component *response, const abut_model *a, const abut_model *b);

/* sizes.c */
void sizes_start(grains *all);
/* The lightest point that carries part of the element; infinity if none has a mass. The root must have masses. */
double sizes_mass(const abut_model *model, uint32_t element);

/* speeds.c */
void speeds_start(grains *all);
/* Of any point of an outline, on any rank; 0 if it is no more than `negligible`. */
double speeds_greatest(grains *all, double negligible);
/* The greatest that the solver last found for such a point, on this rank. Plain bodies are left out. */
double speeds_acceleration(const grains *all);

/* tools.c */
void tools_advance(const grains *all, double h);

/* stiffness.c */
void stiffness_start(grains *all);
/* The speed of the hardest impact to come. It reads the positions in the states. */
double stiffness_foresee(const grains *all, double present_speed);
/* The `kn` of a law that holds an impact of two models at the foreseen speed. [any worker] */
double stiffness_between(const grains *all, const abut_model *a, const abut_model *b, bool curved);

/* stability.c */
typedef struct stability {
    double step;          /* the longest explicit one that a dense packing survives; infinity if there is no law */
    bool hardens, curved; /* as in `stepping` */
} stability;

stability contacts_stability(const grains *all);

/* springs.c: infinity if there are none. It also leaves the solver with the present accelerations. */
double springs_stable_step(const grains *all);

/* stepping.c */
void stepping_start(grains *all);
double stepping_longest(void *data, const abut_scene *scene);
/* After each step, or part of one. */
void stepping_note(grains *all, double h);
void stepping_keep(grains *all, abut_archive *archive);

/* sinking.c */
/* Notes the depths of a step's contacts, and reports those that cannot be held. */
void sinking_check(grains *all, const tally *sums);
/* The same for the states as they are, before a first step. */
void sinking_look(grains *all);

#endif
