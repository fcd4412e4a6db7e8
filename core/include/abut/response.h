/* Contacts, and the responses that make them act. A response knows no shapes, and a shape no responses. [in a call] */
#ifndef ABUT_RESPONSE_H
#define ABUT_RESPONSE_H

#include <abut/intersector.h>

typedef struct abut_contact {
    const abut_model *a, *b;
    uint32_t i, j; /* the elements */
    uint64_t pair; /* the same for all contacts of one pair of proxies, in every step */
    uint64_t site; /* as in abut_hit */
    double gap;    /* m: (on_b - on_a) . normal; negative where the shapes overlap */
    uint32_t feature;
    uint32_t age;                 /* the number of steps before this one in which it was found without a break */
    abut_vec3 on_a, on_b, normal; /* as in abut_hit */
    abut_vec3 force;              /* N: the mean force on b during the step */
    abut_vec3 history;            /* for its solver: carried from step to step, and zero at first */
} abut_contact;

/* All the contacts of two models in one step. */
typedef struct abut_touch {
    const abut_model *a, *b;
    abut_contact *contacts;
    size_t count;
    const abut_component *response;
    double distance;       /* m: the contact distance and both skins */
    double friction;       /* set by the response's `select` */
    double restitution;    /* likewise */
    double tolerance;      /* likewise; 0 leaves it to the solver */
    const double *shares;  /* for each contact, as `select` has left them */
    bool default_friction; /* set by `select` if the scene gives no friction here, so that a solver's own may count */
} abut_touch;

/* A contact that acts. It keeps (b - a) . normal, between its anchors, from falling below `distance`. */
typedef struct abut_bond {
    abut_contact *contact;
    const abut_touch *touch;
    double share;    /* of one contact's strength */
    double distance; /* m: the touch's, and the radius of each side that is held at its core */
    abut_anchor a, b;
} abut_bond;

/* The distance by which a bond is broken in the present state; negative while it is slack. */
static inline double abut_bond_depth(const abut_bond *bond)
{
    const abut_vec3 apart = abut_sub(abut_anchor_position(&bond->b), abut_anchor_position(&bond->a));
    return bond->distance - abut_dot(apart, bond->contact->normal);
}

/* Who enforces a response's bonds. */
typedef enum abut_response_kind {
    ABUT_BY_FORCE,      /* integrators, through `push` */
    ABUT_BY_MULTIPLIER, /* a constraint solver, after free motion */
    ABUT_BY_PROJECTION, /* a constraint solver, on velocities and then on positions */
    ABUT_BY_LOOP,       /* a loop that knows the response, with no bonds */
    ABUT_BY_NOBODY,
    ABUT_RESPONSE_KINDS
} abut_response_kind;

/* A scene names a component with this interface in `response`, and its attributes in `responseParams`. */
#define ABUT_RESPONSE_ID "abut.response/1"

typedef struct abut_response {
    size_t size;
    abut_response_kind kind;
    /* Chooses the contacts that act, by setting their shares, which start as zeros. [any worker] */
    void (*select)(const void *self, abut_touch *touch, double *shares);
    /* For ABUT_BY_FORCE: the force along the normal at this depth, and its derivative. [any worker] */
    double (*push)(const void *self, const abut_bond *bond, double depth, double *stiffness);
    bool by_material; /* it reads the models' contactFriction */
    bool bounces;     /* and their contactRestitution */
    /* Optional, for ABUT_BY_FORCE: the force on b across the normal, given what `push` gave and how far b slips across
     * a in this step. It replaces *stiffness by the rate at which that force falls with the slip. The contact's memory
     * is its force in the last step. [any worker] */
    abut_vec3 (*grip)(const void *self, const abut_bond *bond, double push, abut_vec3 slip, double *stiffness);
} abut_response;

#define ABUT_CONTACT_MANAGER_ID "abut.contact_manager/1"

typedef struct abut_contact_manager {
    size_t size;
    /* The response for two models, from among those that it spawned while loading. [any worker] */
    const abut_component *(*choose)(const void *self, const abut_model *a, const abut_model *b);
} abut_contact_manager;

/* What a bond that acts by force does at one instant. */
typedef struct abut_bond_force {
    abut_vec3 force;      /* N, on b */
    abut_vec3 slip;       /* m: of b across a in a step at the present velocities; zero without a grip */
    double along, across; /* N/m: the stiffness along the normal, and across it */
} abut_bond_force;

/* `velocity` is b's less a's, and counts only if the response has a grip. An implicit step delivers far less than a
 * stiff spring pushes at its start, so there the grip is given the last step's push. [any worker] */
ABUT_TOOLKIT abut_bond_force abut_bond_evaluate(const abut_bond *bond, double depth, abut_vec3 velocity, bool implicit);

/* The gap that responses keep between two models. Under continuous detection, two that have no thickness keep some. */
ABUT_API double abut_models_distance(const abut_model *a, const abut_model *b);

/* Asks that contacts carry their age and memory from step to step. Until someone does, both are always zero. */
ABUT_API void abut_scene_keep_contact_history(abut_scene *scene);

/* This step's touches, once their responses are chosen. Valid until the next detection. */
ABUT_API const abut_touch *abut_scene_touches(const abut_scene *scene, size_t *count);

/* This step's bonds of one kind, in the order of their contacts. Valid until the next detection. */
ABUT_API abut_bond *abut_scene_bonds(const abut_scene *scene, abut_response_kind kind, size_t *count);

#endif
