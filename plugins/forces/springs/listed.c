/* Springs that a scene lists, within one state or between two. */
#include "springs.h"

enum { SPRING_VALUES = 5 };

typedef struct listed {
    spring_set set;
    abut_component *second_link;
    abut_reals values, stiffness, damping, lengths, slack, enabled;
    abut_indices first, second;
    const char *file;
    abut_state *second_state;
} listed;

/* A short list repeats its last value. */
static double value_at(const abut_reals *list, size_t k, double otherwise)
{
    return list->count == 0 ? otherwise : list->at[k < list->count ? k : list->count - 1];
}

static bool read_values(const abut_component *component, const char *attribute, const abut_reals *values)
{
    listed *self = component->self;
    for (size_t k = 0; k < values->count; k += SPRING_VALUES) {
        const double *at = values->at + k;
        for (uint32_t end = 0; end < 2; end++) {
            const abut_state *state = end ? self->second_state : self->set.state;
            if (at[end] != floor(at[end]) || at[end] >= (double)state->count)
                return abut_error(component, attribute, "spring %zu names point %g, but %s has %zu; count them from 0",
                                  k / SPRING_VALUES, at[end], abut_path(state->component), state->count);
        }
        ABUT_PUSH(self->set.springs, (spring){(uint32_t)at[0], (uint32_t)at[1], at[2], at[3], .length = at[4]});
    }
    return true;
}

static bool read_lists(const abut_component *component)
{
    listed *self = component->self;
    if (self->first.count != self->second.count)
        return abut_error(component, "indices2",
                          "it has %zu first points and %zu second ones; give one of each for every spring",
                          self->first.count, self->second.count);
    for (size_t k = 0; k < self->first.count; k++)
        if (value_at(&self->enabled, k, 1) != 0)
            ABUT_PUSH(self->set.springs,
                      (spring){self->first.at[k], self->second.at[k], value_at(&self->stiffness, k, 0),
                               value_at(&self->damping, k, 0), value_at(&self->lengths, k, 0),
                               .slack = value_at(&self->slack, k, 0) != 0});
    return abut_state_check(self->set.state, component, "indices1") &&
           abut_state_check(self->second_state, component, "indices2");
}

static bool read_springs(const abut_component *component)
{
    const listed *self = component->self;
    if (!*self->file)
        return self->values.count > 0 ? read_values(component, "spring", &self->values) : read_lists(component);
    const abut_component *loader =
        abut_spawn(component, "filename", ABUT_MESH_FORMAT_ID, abut_format("MeshXspLoader?filename=%s", self->file));
    return loader && read_values(component, "filename", abut_field(loader, "spring", ABUT_REALS));
}

static bool finish(abut_component *component)
{
    listed *self = component->self;
    spring_set *set = &self->set;
    set->state = abut_state_need(component, set->state_link);
    self->second_state = abut_state_need(component, self->second_link);
    if (!set->state || !self->second_state || !read_springs(component))
        return false;

    const size_t count = set->springs.count;
    self->first.count = self->second.count = 0;
    if (set->state == self->second_state) {
        abut_state_take_force(component, set->state->component);
        set->springs.count = 0;
    }
    for (size_t k = 0; k < count; k++)
        if (set->state == self->second_state) {
            springs_add(set, set->springs.at[k]);
        } else {
            ABUT_PUSH(self->first, set->springs.at[k].a);
            ABUT_PUSH(self->second, set->springs.at[k].b);
        }
    return springs_done(component, "add spring=\"A B STIFFNESS DAMPING LENGTH ...\"");
}

static abut_point_pairs pairs(const void *data)
{
    const listed *self = data;
    return (abut_point_pairs){self->set.state, self->second_state, self->first.count, self->first.at, self->second.at};
}

static abut_spring_force pull(const void *data, size_t k, abut_vec3 span, abut_vec3 rate)
{
    const listed *self = data;
    if (abut_state_is_absent(self->set.state, self->first.at[k]) ||
        abut_state_is_absent(self->second_state, self->second.at[k]))
        return (abut_spring_force){0};
    const spring *s = &self->set.springs.at[k];
    const bool newton = abut_state_newton_step(self->set.state) > 0 || abut_state_newton_step(self->second_state) > 0;
    return spring_force(s, (abut_damper){s->damping, 0}, span, rate, newton);
}

static const abut_attribute attributes[] = {
    {"spring", ABUT_FIELD(listed, values), NULL, NULL,
     "For each: its two points, stiffness (N/m), damping (N s/m) and rest length", .flags = ABUT_NOT_NEGATIVE,
     .width = SPRING_VALUES},
    {"indices1", ABUT_FIELD(listed, first), NULL, NULL, "Instead of that, each spring's point in the first state",
     .aliases = "springsIndices1"},
    {"indices2", ABUT_FIELD(listed, second), NULL, NULL, "And in the second", .aliases = "springsIndices2"},
    {"stiffness", ABUT_FIELD(listed, stiffness), "100", "N/m", "For those; a short list repeats its last value",
     .flags = ABUT_NOT_NEGATIVE},
    {"damping", ABUT_FIELD(listed, damping), "5", "N s/m", "Likewise", .flags = ABUT_NOT_NEGATIVE},
    {"lengths", ABUT_FIELD(listed, lengths), "0", "m", "Likewise, at rest", .flags = ABUT_NOT_NEGATIVE,
     .aliases = "length"},
    {"elongationOnly", ABUT_FIELD(listed, slack), "0", NULL, "Likewise, 1 for a spring that never pushes",
     .flags = ABUT_BOOLEANS},
    {"enabled", ABUT_FIELD(listed, enabled), "1", NULL, "Likewise, 0 to leave a spring out", .flags = ABUT_BOOLEANS},
    {"filename", ABUT_FIELD(listed, file), NULL, NULL, "Instead of those, an .xs3 file", .aliases = "fileSprings"},
    {"object2", ABUT_FIELD(listed, second_link), NULL, NULL, "The second state; by default the nearest",
     .choices = ABUT_STATE_ID},
    ABUT_INCLUDE(spring_set_attributes, listed, set),
    {0},
};

const abut_component_type listed_springs_type = {
    .name = "SpringForceField",
    .help = "Springs between listed points, of one state or of two",
    .aliases = "StiffSpringForceField ParallelSpringForceField ParallelStiffSpringForceField",
    .interface_id = ABUT_INTERACTION_ID,
    .example = "spring=0 6 100 0 1.7",
    .functions = &(const abut_interaction){{sizeof(abut_interaction), .add = springs_add_forces}, pairs, pull},
    .self_size = sizeof(listed),
    .attributes = attributes,
    .quiet = "nbThreads taskSchedulerType",
    .flags = ABUT_LAST,
    .finish = finish,
};
