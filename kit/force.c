/* A force field adds forces to the points of one state. This one puts a spring along each edge of the body's mesh. */
#include <abut/abut.h>

typedef struct springs {
    double stiffness;
    abut_state *state;
    const abut_topology *mesh;
    uint32_t *blocks; /* for each edge, its block of the stiffness matrix */
} springs;

static const abut_attribute attributes[] = {
    {"stiffness", ABUT_FIELD(springs, stiffness), "100", "N/m", "Of each spring", .flags = ABUT_POSITIVE},
    {0},
};

/* Runs once all states have their sizes. A force field says here which points it couples. */
static bool finish(abut_component *component)
{
    springs *self = component->self;
    self->state = abut_state_take_force(component, NULL);
    self->mesh = self->state ? abut_topology_need(component, NULL, self->state) : NULL;
    if (!self->mesh)
        return false;
    self->blocks = ABUT_NEW(uint32_t, abut_topology_count(self->mesh, ABUT_EDGE));
    for (size_t e = 0; e < abut_topology_count(self->mesh, ABUT_EDGE); e++) {
        const uint32_t *ends = abut_topology_element(self->mesh, ABUT_EDGE, e);
        self->blocks[e] = abut_state_couple(self->state, ends[0], ends[1]);
    }
    return true;
}

/* An implicit integrator also asks for the stiffness: how the force on one end changes as the other moves. */
static void add(void *data, abut_vec3 *force, const abut_stiffness *stiffness)
{
    const springs *self = data;
    const abut_state *state = self->state;
    for (size_t e = 0; e < abut_topology_count(self->mesh, ABUT_EDGE); e++) {
        const uint32_t *ends = abut_topology_element(self->mesh, ABUT_EDGE, e), a = ends[0], b = ends[1];
        const abut_vec3 span = abut_sub(state->x[b], state->x[a]), axis = abut_unit(span);
        const double stretch = abut_length(span) - abut_distance(state->rest_x[a], state->rest_x[b]);
        force[a] = abut_madd(force[a], self->stiffness * stretch, axis);
        force[b] = abut_madd(force[b], -self->stiffness * stretch, axis);
        if (stiffness) /* the small term across the axis is left out */
            stiffness->edge[self->blocks[e]] =
                abut_mat_madd(stiffness->edge[self->blocks[e]], self->stiffness, abut_mat_outer(axis, axis));
    }
}

static const abut_component_type type = {
    .name = "StarterForceField",
    .help = "A spring along each edge",
    .interface_id = ABUT_FORCE_ID,
    .functions = &(const abut_force){.size = sizeof(abut_force), .add = add},
    .self_size = sizeof(springs),
    .attributes = attributes,
    .finish = finish,
};

ABUT_PLUGIN("starter", ABUT_COMPONENTS(&type));
