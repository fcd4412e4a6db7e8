/* A contact law on vectors takes four contacts at a time, and keeps a history for each. It works under every loop that
 * uses forces, and among grains it is as fast as the stock laws. This one is a linear spring and dashpot, and across
 * the normal another pair that sticks until Coulomb's limit. A double4 holds one number of each contact. */
#include <abut/abut.h>
#include <abut/law.h>

typedef struct material {
    double kn, kt, gn, mu;
} material;

/* A scene gives these in responseParams. */
static const abut_attribute attributes[] = {
    {"kn", ABUT_FIELD(material, kn), "1e4", "N/m", "The spring along the normal", .flags = ABUT_POSITIVE},
    {"kt", ABUT_FIELD(material, kt), "3e3", "N/m", "The spring across it", .flags = ABUT_NOT_NEGATIVE},
    {"gn", ABUT_FIELD(material, gn), "100", "1/s", "The dashpot over the reduced mass; across the normal, half of it",
     .flags = ABUT_NOT_NEGATIVE},
    {"mu", ABUT_FIELD(material, mu), "0.5", NULL, "The coefficient of friction", .flags = ABUT_NOT_NEGATIVE},
    {0},
};

/* The history is one vector, the force in the friction spring, and one number, the last closing speed. */
static abut_law_needs needs(const void *self)
{
    (void)self;
    return (abut_law_needs){.vectors = 1, .scalars = 1};
}

/* The force on the second body, and its derivatives, from which solvers take their step and their matrices. */
LANES_INLINE abut_force4 four_contacts(const abut_law_call *call, const abut_contact4 *at, abut_history4 history)
{
    const material *self = call->self;
    const double4 zero = double4_all(0), depth = double4_max(at->depth, zero);
    const double4 kn = self->kn * at->share, kt = self->kt * at->share, cn = self->gn * at->mass;
    const double4 opening = vec3x4_dot(at->velocity, at->normal);

    /* Only the part of an approach that was in contact counts. The velocities lag, so the speed is extrapolated. */
    const double4 closing = double4_select(depth > 0, double4_min(-opening, depth * call->rate), zero);
    const double4 sum = kn * depth + cn * (closing + call->lag * (closing - history.scalars[0]));
    const mask4 pushes = (depth > 0) & (sum > 0);
    const double4 push = double4_select(pushes, sum, zero);
    history.scalars[0] = closing;

    /* The spring turns with the contact's plane, and is stretched by the slip. */
    vec3x4 *spring = &history.vectors[0];
    *spring = vec3x4_madd(*spring, -vec3x4_dot(*spring, at->normal), at->normal);
    double4 scale;
    const vec3x4 friction = abut_law_slider(spring, vec3x4_madd(at->velocity, -opening, at->normal), kt * call->step,
                                            cn / 2, self->mu * push, &scale);
    return (abut_force4){.force = vec3x4_madd(friction, push, at->normal),
                         .normal_stiffness = double4_select(pushes, kn, zero),
                         .normal_damping = double4_select(pushes, cn, zero),
                         .tangent_stiffness = scale * kt,
                         .tangent_damping = scale * cn / 2};
}

ABUT_LAW_EACH(evaluate, four_contacts)

static const abut_component_type type = {
    .name = "StarterLaw",
    .help = "A damped spring with Coulomb friction",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){.size = sizeof(abut_response),
                                        .kind = ABUT_BY_FORCE,
                                        .batched = &(const abut_law){needs, evaluate}},
    .self_size = sizeof(material),
    .attributes = attributes,
    .flags = ABUT_TEAMWORK,
    .changed = abut_accept_changes, /* it keeps nothing for particular bodies */
};

ABUT_PLUGIN("starter", ABUT_COMPONENTS(&type));
