/* A spring that pushes two shapes apart while they are nearer than the contact distance. */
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

typedef struct gripping {
    double mu;
} gripping;

/* Cundall and Strack's spring across the normal, as stiff as the one along it, which slides at Coulomb's limit. While
 * it slides its secant stands for its stiffness, so that an implicit step cannot overshoot. */
static abut_vec3 grip(const void *data, const abut_bond *bond, double pushing, abut_vec3 slip, double *stiffness)
{
    const gripping *self = data;
    const abut_vec3 normal = bond->contact->normal, before = bond->contact->history;
    const abut_vec3 trial = abut_madd(abut_across(before, normal), -*stiffness, slip);
    const double size = abut_length(trial), limit = self->mu * pushing;
    const double kept = size < limit ? 1 : size > 0 ? limit / size : 0;
    *stiffness *= kept;
    return abut_scale(kept, trial);
}

static bool gripping_finish(abut_component *component)
{
    abut_scene_keep_contact_history(component->scene);
    return true;
}

static const abut_attribute gripping_attributes[] = {
    {"mu", ABUT_FIELD(gripping, mu), "0.3", NULL, "The coefficient of friction", .flags = ABUT_NOT_NEGATIVE},
    {0},
};

const abut_component_type gripping_type = {
    .name = "PenaltyWithFriction",
    .help = "PenalityContactForceField, and a spring across the normal that sticks and slides",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(const abut_response){sizeof(abut_response), ABUT_BY_FORCE, select_contacts, push, .grip = grip},
    .self_size = sizeof(gripping),
    .attributes = gripping_attributes,
    .finish = gripping_finish,
};
