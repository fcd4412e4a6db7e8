/* A probe measures a scene at intervals, and the core writes its readings to a CSV file. This one gives the mass and
 * the centre of mass of all bodies. */
#include <abut/abut.h>

/* Runs once, when all else is loaded, and names the columns. */
static void start(void *self)
{
    abut_probe *probe = self;
    static const abut_quantity quantities[] = {{"mass", "kg"}, {"x", "m"}, {"y", "m"}, {"z", "m"}};
    probe->kind = ABUT_SERIES;
    for (size_t k = 0; k < ABUT_COUNT(quantities); k++)
        ABUT_PUSH(probe->quantities, quantities[k]);
}

/* Fills one value for each column. NaN, as from 0 / 0, stands for no value. */
static void measure(void *self)
{
    const abut_probe *probe = self;
    size_t count = 0;
    abut_state *const *states = abut_scene_states(probe->component->scene, &count);
    abut_vec3 moment = abut_zero();
    double mass = 0;
    for (size_t s = 0; s < count; s++)
        for (size_t i = 0; i < states[s]->count && states[s]->mass; i++)
            if (!abut_state_is_absent(states[s], i)) {
                mass += states[s]->mass[i];
                moment = abut_madd(moment, states[s]->mass[i], states[s]->x[i]);
            }
    const double values[] = {mass, moment.x / mass, moment.y / mass, moment.z / mass};
    memcpy(probe->values, values, sizeof values);
}

static const abut_component_type type = {
    .name = "StarterProbe",
    .help = "The mass and the centre of mass of all bodies",
    .interface_id = ABUT_PROBE_ID,
    .functions = &(const abut_gauge){.size = sizeof(abut_gauge), .start = start, .measure = measure},
    .self_size = sizeof(abut_probe), /* or a struct that starts with one */
    .attributes = abut_probe_attributes,
    .changed = abut_accept_changes, /* it keeps nothing for particular bodies */
};

ABUT_PLUGIN("starter", ABUT_COMPONENTS(&type));
