/* A response makes contacts act, and knows no shapes. This one is a spring that stiffens as it is pressed. */
#include <abut/abut.h>

typedef struct spring {
    double stiffness;
} spring;

/* A scene gives these in responseParams. */
static const abut_attribute attributes[] = {
    {"stiffness", ABUT_FIELD(spring, stiffness), "1e4", "N/m^1.5", "The force at a depth of 1 m",
     .flags = ABUT_POSITIVE},
    {0},
};

/* The touch has all the contacts of two models. Those that get a share above 0 will act. */
static void select_all(const void *self, abut_touch *touch, double *shares)
{
    (void)self;
    for (size_t k = 0; k < touch->count; k++)
        shares[k] = 1;
}

/* The force along the normal. An implicit integrator needs its derivative by the depth too. */
static double push(const void *data, const abut_bond *bond, double depth, double *derivative)
{
    const spring *self = data;
    const double secant = depth > 0 ? bond->share * self->stiffness * sqrt(depth) : 0;
    *derivative = 1.5 * secant;
    return secant * depth;
}

static const abut_component_type type = {
    .name = "StarterResponse",
    .help = "A spring whose force grows as the depth to the power 1.5",
    .interface_id = ABUT_RESPONSE_ID,
    .functions = &(
        const abut_response){.size = sizeof(abut_response), .kind = ABUT_BY_FORCE, .select = select_all, .push = push},
    .self_size = sizeof(spring),
    .attributes = attributes,
};

ABUT_PLUGIN("starter", ABUT_COMPONENTS(&type));
