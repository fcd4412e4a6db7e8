#include "springs.h"

/* A spring that is shorter than this fraction of its rest length has no direction. */
#define COLLAPSED 1e-9

const abut_attribute spring_set_attributes[] = {
    {"object1", ABUT_FIELD(spring_set, state_link), NULL, NULL, "The state; by default the nearest",
     .choices = ABUT_STATE_ID, .aliases = "mstate"},
    ABUT_LACKING("rayleighStiffness", "0", "set it on the integrator"),
    {0},
};

bool springs_start(abut_component *component)
{
    spring_set *set = component->self;
    set->state = abut_state_need(component, set->state_link);
    if (set->state)
        ABUT_PUSH(set->state->forces, component);
    return set->state != NULL;
}

void springs_add(spring_set *set, spring added)
{
    ABUT_PUSH(set->springs, added);
    abut_state_couple(set->state, added.a, added.b);
}

void springs_add_once(spring_set *set, spring added)
{
    const uint32_t index = (uint32_t)set->springs.count;
    if (added.a != added.b && abut_table_add(&set->joined, abut_unordered(added.a, added.b), index) == index)
        springs_add(set, added);
}

static void place(spring_set *set, const abut_matrix *matrix)
{
    for (spring *s = set->springs.at; s < set->springs.at + set->springs.count; s++) {
        s->blocks[0] = abut_matrix_find(matrix, s->a, s->a);
        s->blocks[1] = abut_matrix_find(matrix, s->b, s->b);
        s->blocks[2] = abut_matrix_find(matrix, s->a, s->b);
        s->blocks[3] = abut_matrix_find(matrix, s->b, s->a);
    }
    abut_table_free(&set->joined);
    set->placed = true;
}

/* The dashpot is explicit, and the stiffness across the spring is not clamped in compression, both as in SOFA. */
static void add_forces(void *data, abut_vec3 *force, abut_matrix *stiffness)
{
    spring_set *set = data;
    const abut_vec3 *x = set->state->x, *v = set->state->v;
    if (stiffness && !set->placed)
        place(set, stiffness);
    for (size_t i = 0; i < set->springs.count; i++) {
        const spring *s = &set->springs.at[i];
        const abut_vec3 span = abut_sub(x[s->b], x[s->a]);
        const double length = abut_length(span);
        if (length <= COLLAPSED * s->length || length < 1e-100 || (s->slack && length <= s->length))
            continue;
        const abut_vec3 along = abut_scale(1 / length, span);
        const double tension =
            s->stiffness * (length - s->length) + s->damping * abut_dot(along, abut_sub(v[s->b], v[s->a]));
        force[s->a] = abut_madd(force[s->a], tension, along);
        force[s->b] = abut_madd(force[s->b], -tension, along);
        if (!stiffness)
            continue;
        const double across = tension / length;
        const abut_mat3 block =
            abut_mat_madd(abut_mat_uniform(across), s->stiffness - across, abut_mat_outer(along, along));
        for (uint32_t k = 0; k < 4; k++)
            stiffness->block[s->blocks[k]] = abut_mat_madd(stiffness->block[s->blocks[k]], k < 2 ? -1 : 1, block);
    }
}

const abut_force spring_functions = {sizeof(abut_force), add_forces};
