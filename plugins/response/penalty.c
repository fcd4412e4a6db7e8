/* Penalty responses: a spring that pushes two shapes apart while they are nearer than the contact distance. */
#include "response.h"

/* A solid makes one manifold with another solid, and one with a whole mesh. */
static bool same_manifold(const abut_contact *a, const abut_contact *b)
{
    const bool both_meshes = a->a->shape->mesh && a->b->shape->mesh;
    return b->site == 0 && a->pair == b->pair && (!both_meshes || (a->i == b->i && a->j == b->j));
}

/* A manifold's points together push as its deepest would alone, each in proportion to its depth. So the force neither
 * depends on their number nor jumps when one joins. */
static void share_out(const abut_touch *touch, size_t begin, size_t end, double *shares)
{
    double deepest = 0, total = 0;
    for (size_t k = begin; k < end; k++) {
        const double depth = abut_max(0, touch->distance - touch->contacts[k].gap);
        deepest = abut_max(deepest, depth);
        total += depth;
    }
    for (size_t k = begin; k < end; k++)
        shares[k] = total > 0 ? deepest / total : 1 / (double)(end - begin);
}

static void select_contacts(const void *self, abut_touch *touch, double *shares)
{
    (void)self;
    if (!select_deepest(touch, shares))
        return;
    for (size_t begin = 0, end = 1; begin < touch->count; begin = end++) {
        if (touch->contacts[begin].site != 0)
            continue;
        while (end < touch->count && same_manifold(&touch->contacts[begin], &touch->contacts[end]))
            end++;
        share_out(touch, begin, end, shares);
    }
}

static double push(const void *self, const abut_bond *bond, double depth, double *stiffness)
{
    (void)self;
    const double product = bond->share * bond->touch->a->stiffness * bond->touch->b->stiffness;
    *stiffness = depth <= 0 ? 0 : bond->distance > 0 ? product / bond->distance : product;
    return depth > 0 ? *stiffness * depth : 0;
}

static const abut_attribute penalty_attributes[] = {
    ABUT_LACKING("mu", "0", "use the response PenaltyWithFriction, or remove mu"),
    {0},
};

const abut_component_type penalty_type = {
    .name = "PenalityContactForceField",
    .help = "A spring along the normal, with no friction; its stiffness comes from the models' contactStiffness",
    .aliases = "PenalityContact BarycentricPenalityContact",
    .old_names = "default",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){sizeof(abut_response), ABUT_BY_FORCE, select_contacts, push},
    .attributes = penalty_attributes,
    .quiet = "tol",
};

typedef struct penalty_friction {
    double mu;
} penalty_friction;

/* Cundall and Strack's tangential spring, as stiff as the normal one, which slides at Coulomb's limit. While it slides
 * its secant stands for its stiffness, so that an implicit step cannot overshoot. */
static abut_contact_force push_with_friction(const void *data, const abut_bond *bond, abut_contact_motion motion)
{
    const penalty_friction *self = data;
    const abut_vec3 normal = bond->contact->normal, before = bond->contact->history;
    abut_contact_force out = {.normal_stiffness = 0};
    const double pushing = push(self, bond, motion.depth, &out.normal_stiffness);
    if (pushing <= 0)
        return out;
    /* An implicit step delivers far less than the spring's initial force, so the last step's force sets the limit. */
    const double load = motion.implicit && bond->contact->age > 0 ? abut_max(0, abut_dot(before, normal)) : pushing;
    const abut_vec3 slip = abut_scale(motion.step, abut_across(motion.velocity, normal)),
                    trial = abut_madd(abut_across(before, normal), -out.normal_stiffness, slip);
    const double scale = self->mu * load > 0 ? abut_coulomb_scale(abut_square(trial), self->mu * load) : 0;
    out.tangent_stiffness = scale * out.normal_stiffness;
    out.force = abut_madd(abut_scale(pushing, normal), scale, trial);
    return out;
}

static const abut_attribute friction_attributes[] = {
    {"mu", ABUT_FIELD(penalty_friction, mu), "0.3", NULL, "The coefficient of friction", .flags = ABUT_NOT_NEGATIVE},
    {0},
};

const abut_component_type penalty_friction_type = {
    .name = "PenaltyWithFriction",
    .help = "PenalityContactForceField, and a spring across the normal that sticks and slides",
    .interface_id = ABUT_RESPONSE_ID,
    .functions =
        &(const abut_response){sizeof(abut_response), ABUT_BY_FORCE, select_contacts, .law = push_with_friction},
    .self_size = sizeof(penalty_friction),
    .attributes = friction_attributes,
};
