/* A contact law gives the force of one contact from its depth and motion, under every loop that uses forces. This one
 * is a spring and a dashpot along the normal, and across it a spring that sticks until Coulomb's limit. */
#include <abut/abut.h>

typedef struct material {
    double stiffness, damping, mu;
} material;

/* A scene gives these in responseParams. */
static const abut_attribute attributes[] = {
    {"stiffness", ABUT_FIELD(material, stiffness), "1e4", "N/m", "Of both springs", .flags = ABUT_POSITIVE},
    {"damping", ABUT_FIELD(material, damping), "50", "N s/m", "Of the dashpot", .flags = ABUT_NOT_NEGATIVE},
    {"mu", ABUT_FIELD(material, mu), "0.5", NULL, "The coefficient of friction", .flags = ABUT_NOT_NEGATIVE},
    {0},
};

/* The force on the second body, and its derivatives, from which solvers take their step and their matrices. */
static abut_contact_force law(const void *data, const abut_bond *bond, abut_contact_motion motion)
{
    const material *self = data;
    const abut_vec3 normal = bond->contact->normal;
    const double stiffness = bond->share * self->stiffness, damping = bond->share * self->damping;
    const double push = stiffness * motion.depth - damping * abut_dot(motion.velocity, normal);
    if (motion.depth <= 0 || push <= 0)
        return (abut_contact_force){0};

    /* The contact's history is its force in the last step, so its part across the normal is the friction spring's. */
    const abut_vec3 stuck =
        abut_across(abut_madd(bond->contact->history, -stiffness * motion.step, motion.velocity), normal);
    const double scale = abut_coulomb_scale(abut_square(stuck), self->mu * push);
    return (abut_contact_force){.force = abut_madd(abut_scale(scale, stuck), push, normal),
                                .normal_stiffness = stiffness,
                                .normal_damping = damping,
                                .tangent_stiffness = scale * stiffness};
}

static const abut_component_type type = {
    .name = "StarterLaw",
    .help = "A damped spring with Coulomb friction",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){.size = sizeof(abut_response), .kind = ABUT_BY_FORCE, .law = law},
    .self_size = sizeof(material),
    .attributes = attributes,
    .changed = abut_accept_changes, /* it keeps nothing for particular bodies */
};

ABUT_PLUGIN("starter", ABUT_COMPONENTS(&type));
