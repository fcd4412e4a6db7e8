/* Contacts, and the responses that make them act. A response knows no shapes, and a shape no responses. [in a call] */
#pragma once

#include <abut/intersector.h>

/* One contact point between element i of model a and element j of model b. */
typedef struct abut_contact {
    const abut_model *a, *b;
    uint32_t i, j; /* the elements */
    uint64_t pair; /* the same for all contacts of one pair of proxies, in every step */
    uint64_t site; /* as in abut_hit */
    double gap;    /* m: (on_b - on_a) . normal; negative where the shapes overlap */
    uint32_t feature;
    uint32_t age;                 /* the number of steps before this one in which it was found without a break */
    abut_vec3 on_a, on_b, normal; /* m, in the world; the unit normal points from a towards b */
    abut_vec3 force;              /* N: the mean force on b during the step */
    abut_vec3 history; /* contact history or warm start, for the solver: carried between steps, and zero at first */
} abut_contact;

/* A contact pair: all the contacts of two models in one step. */
typedef struct abut_touch {
    const abut_model *a, *b;
    abut_contact *contacts;
    size_t count;
    const abut_component *response;
    double distance;       /* m: the contact distance and both skins */
    double friction;       /* set by the response's `select` */
    double restitution;    /* set by `select` */
    double tolerance;      /* set by `select`; 0 leaves it to the solver */
    const double *shares;  /* each contact's weight, as `select` has set it */
    bool default_friction; /* set by `select` if the scene gives no friction here, so that a solver's own may count */
} abut_touch;

/* The most that a law on vectors may keep for one contact; see law.h. */
enum { ABUT_HISTORY_VECTORS = 4, ABUT_HISTORY_SCALARS = 8 };

/* The history of one contact under such a law. */
typedef struct abut_history {
    abut_vec3 vectors[ABUT_HISTORY_VECTORS];
    double scalars[ABUT_HISTORY_SCALARS];
} abut_history;

/* A contact constraint. It keeps (b - a) . normal, between its anchors, from falling below `distance`. */
typedef struct abut_bond {
    abut_contact *contact;
    const abut_touch *touch;
    double share;    /* its weight, as a fraction of one contact's strength */
    double distance; /* m: the contact pair's, plus the radius of each side that is anchored at its core */
    abut_anchor a, b;
    /* Set only if the response has a `law`, or is `batched`. */
    double mass;                 /* kg: the reduced mass of the two sides along the normal; 0 if neither can move */
    double radius;               /* m: their reduced radius of curvature */
    abut_vec3 transient, torque; /* kept by the core: those of the law's last result */
    /* Kept by the core, for a `batched` law. */
    abut_history *history; /* as the step began, and then as it was last evaluated; NULL for none */
    double range;          /* m: the gap up to which the law acts */
    bool linearised;       /* an implicit integrator has taken it */
} abut_bond;

/* A contact constraint's violation in the present state, in m; negative while it is slack. */
static inline double abut_bond_depth(const abut_bond *bond)
{
    const abut_vec3 apart = abut_sub(abut_anchor_position(&bond->b), abut_anchor_position(&bond->a));
    return bond->distance - abut_dot(apart, bond->contact->normal);
}

/* What enforces a response's contact constraints. */
typedef enum abut_response_kind {
    ABUT_BY_FORCE,      /* integrators, through a contact law: `push`, `law` or `batched` */
    ABUT_BY_MULTIPLIER, /* a constraint solver, after free motion */
    ABUT_BY_PROJECTION, /* a constraint solver, on velocities and then on positions */

    ABUT_BY_NOBODY, /* nobody: the contacts are only reported */
    ABUT_RESPONSE_KINDS
} abut_response_kind;

/* The relative motion at a contact: the input of a contact law. */
typedef struct abut_contact_motion {
    double depth;       /* m: by how much the gap is below the bond's `distance`; negative while they are apart */
    abut_vec3 velocity; /* m/s: of b's surface relative to a's */
    double step;    /* s: the time over which friction has slipped since the contact's `history` was set; may be 0 */
    bool implicit;  /* the force will be linearised, so the step will deliver less than a stiff spring pushes now */
    abut_vec3 spin; /* rad/s: b's less a's */
} abut_contact_motion;

/* The result of a contact law. Solvers take their stable step and their matrices from the three derivatives. */
typedef struct abut_contact_force {
    abut_vec3 force;         /* N, on b. The opposite acts on a */
    double normal_stiffness; /* N/m: how the force along the normal rises with the depth */
    double normal_damping;   /* N s/m: how it rises with the speed of approach */
    /* N/m: how the force across the normal opposes more slip, which is velocity times step. For friction -c v, c / step
     * sticks without chatter. The true derivative, 0 while sliding, is exact in sliding but may chatter near rest. */
    double tangent_stiffness;
    /* N: a part of the force to leave out of the contact's history, such as a dashpot's. The rest comes back in the
     * next step as bond->contact->history, which is how a friction spring remembers its stretch. */
    abut_vec3 transient;
    abut_vec3 torque; /* N m: a couple on b, such as rolling resistance. Every solver takes it as explicit */
} abut_contact_force;

/* The interface of contact responses. A scene names one in `response`, and its attributes in `responseParams`. */
#define ABUT_RESPONSE_ID "abut.response/1"

/* The functions of a contact response. */
typedef struct abut_response {
    size_t size;
    abut_response_kind kind;
    /* Optional. Chooses the contacts that act, by setting their shares, which start as zeros. Without it each gets 1. A
     * response of hard contacts also sets the touch's friction here. [any worker] */
    void (*select)(const void *self, abut_touch *touch, double *shares);
    /* A response of kind ABUT_BY_FORCE is a contact law, and gives `push`, `law` or `batched`. This is the short form,
     * for an elastic law without friction: it returns the force in N along the normal, and sets its derivative by the
     * depth. [any worker] */
    double (*push)(const void *self, const abut_bond *bond, double depth, double *stiffness);
    bool by_material; /* it reads the models' contactFriction */
    bool bounces;     /* it reads their contactRestitution */
    /* The full form, with damping and friction. It may be called several times in a step, and must change nothing. It
     * should scale its force by the bond's `share`. [any worker] */
    abut_contact_force (*law)(const void *self, const abut_bond *bond, abut_contact_motion motion);
    /* The form for grains, which runs on vectors and has a history of its own; see law.h. */
    const struct abut_law *batched;
} abut_response;

/* Whether a response is a contact law that reads the motion, and not only the depth. */
static inline bool abut_response_rubs(const abut_response *response)
{
    return response->law || response->batched;
}

/* The interface whose functions are an abut_contact_manager. */
#define ABUT_CONTACT_MANAGER_ID "abut.contact_manager/1"

/* The functions of a contact manager, which assigns responses to pairs of models. */
typedef struct abut_contact_manager {
    size_t size;
    /* The response for two models, from among those that it spawned while loading. [any worker] */
    const abut_component *(*choose)(const void *self, const abut_model *a, const abut_model *b);
} abut_contact_manager;

/* The functions of a contact pair's response. */
static inline const abut_response *abut_response_of(const abut_touch *touch)
{
    return (const abut_response *)touch->response->type->functions;
}

/* For solvers: has a contact pair's response choose the contacts that act. `shares` starts as zeros. [any worker] */
static inline void abut_touch_select(abut_touch *touch, double *shares)
{
    const abut_response *response = abut_response_of(touch);
    if (response->select)
        response->select(touch->response->self, touch, shares);
    for (size_t k = 0; k < touch->count && !response->select && response->kind != ABUT_BY_NOBODY; k++)
        shares[k] = 1;
}

/* For solvers: evaluates a constraint's `batched` law. Unless `after` is NULL, it gets the new history. [any worker] */
ABUT_TOOLKIT abut_contact_force abut_bond_evaluate_batched(const abut_bond *bond, abut_contact_motion motion,
                                                           abut_history *after);

/* For solvers: evaluates a constraint's contact law, in whichever form the response gives it. [any worker] */
static inline abut_contact_force abut_bond_evaluate(const abut_bond *bond, abut_contact_motion motion)
{
    const abut_response *response = abut_response_of(bond->touch);
    if (response->batched)
        return abut_bond_evaluate_batched(bond, motion, NULL);
    if (response->law)
        return response->law(bond->touch->response->self, bond, motion);
    abut_contact_force made = {{0, 0, 0}, 0, 0, 0, {0, 0, 0}, {0, 0, 0}};
    made.force = abut_scale(response->push(bond->touch->response->self, bond, motion.depth, &made.normal_stiffness),
                            bond->contact->normal);
    return made;
}

/* What the models' surfaceVelocity adds to the velocity of b relative to a at a contact with this normal, in m/s. */
static inline abut_vec3 abut_surface_slip(const abut_model *a, uint32_t i, const abut_model *b, uint32_t j,
                                          abut_vec3 normal)
{
    if (!abut_model_conveys(a) && !abut_model_conveys(b))
        return abut_zero();
    return abut_across(abut_sub(abut_surface_velocity(b, j), abut_surface_velocity(a, i)), normal);
}

/* As abut_surface_slip, of a contact. */
static inline abut_vec3 abut_contact_slip(const abut_contact *contact)
{
    return abut_surface_slip(contact->a, contact->i, contact->b, contact->j, contact->normal);
}

/* Coulomb's law: the factor, at most 1, that brings a friction force of this squared length within its limit. */
static inline double abut_coulomb_scale(double squared_force, double limit)
{
    return squared_force > limit * limit ? limit / sqrt(squared_force) : 1;
}

/* The reduced radius of curvature of two elements, in m; 0 if both are flat. An element that has no radius counts as a
 * ball of its model's size, unless it is a mesh, an obstacle, or a face that meets a ball. [any worker] */
ABUT_TOOLKIT double abut_pair_radius(const abut_pair *pair);

/* What identifies a contact among those of the same two bodies. */
typedef struct abut_contact_id {
    uint32_t i, j, feature;
    abut_vec3 normal;
} abut_contact_id;

#define ABUT_SAME_CONTACT 2.0 /* the best score of abut_history_match */

/* How well a contact continues one of the last step, whose history it would take over. That is ABUT_SAME_CONTACT if
 * their elements and features are equal. It is the cosine between their normals if they have the same ABUT_ROAMING
 * feature on other elements, or if each is the `only` contact of its two bodies. Otherwise it is -1. */
static inline double abut_history_match(abut_contact_id now, abut_contact_id before, bool only)
{
    if (now.feature == before.feature && now.i == before.i && now.j == before.j)
        return ABUT_SAME_CONTACT;
    return only || (now.feature == before.feature && now.feature & ABUT_ROAMING) ? abut_dot(now.normal, before.normal)
                                                                                 : -1;
}

/* The gap that responses keep between two models. Under continuous detection, two that have no thickness keep some. */
ABUT_API double abut_models_distance(const abut_model *a, const abut_model *b);

/* Makes contacts carry their `age` and `history` from step to step. Until this is called, both are always zero. */
ABUT_API void abut_scene_keep_contact_history(abut_scene *scene);

/* This step's contact pairs, once their responses are chosen. Valid until the next detection. */
ABUT_API const abut_touch *abut_scene_touches(const abut_scene *scene, size_t *count);

/* This step's contact constraints of one kind, in the order of their contacts. Valid until the next detection. */
ABUT_API abut_bond *abut_scene_bonds(const abut_scene *scene, abut_response_kind kind, size_t *count);
