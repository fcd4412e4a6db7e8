/* Takes grains out of the scene. */
#include "medium.h"
#include "region.h"

typedef struct sink {
    abut_schedule schedule;
    region space;
    double removed, removed_mass;
    const abut_component *component;
    abut_states roots;
} sink;

static void start(void *data)
{
    sink *self = data;
    self->roots = grain_roots(self->component->scene, self->component->node);
    if (self->roots.count == 0)
        abut_error(self->component, NULL, "no grains are in or below its node; move it to theirs, or to the root");
    else
        region_start(&self->space, self->component, self->roots.at[0]->planar);
}

static bool look(void *data)
{
    sink *self = data;
    double taken[2] = {0}; /* grains and mass */
    for (size_t s = 0; s < self->roots.count; s++) {
        abut_state *root = self->roots.at[s];
        for (size_t i = 0; i < root->count; i++) {
            if (abut_state_lacks(root, i) ||
                !region_holds(&self->space, region_from_world(&self->space, root->x[i]), 0))
                continue;
            abut_state_set_absent(root, i, true);
            taken[0] += abut_state_keeps(root, i);
            taken[1] += abut_state_keeps(root, i) * root->mass[i];
        }
    }
    abut_team_fold(self->component->scene, ABUT_SUM, taken, ABUT_COUNT(taken));
    self->removed += taken[0];
    self->removed_mass += taken[1];
    return taken[0] > 0;
}

static bool init(abut_component *component)
{
    sink *self = component->self;
    self->component = component;
    self->removed = self->removed_mass = 0;
    return true;
}

static void keep(abut_component *component, abut_archive *archive)
{
    sink *self = component->self;
    abut_keep(archive, "removed", &self->removed, 1);
    abut_keep(archive, "removed_mass", &self->removed_mass, 1);
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(region_attributes, sink, space),
    ABUT_INCLUDE(abut_schedule_attributes, sink, schedule),
    {"removed", ABUT_FIELD(sink, removed), NULL, NULL, "The grains that it has taken", .flags = ABUT_RESULT},
    {"removedMass", ABUT_FIELD(sink, removed_mass), NULL, "kg", "Their mass", .flags = ABUT_RESULT},
    {0},
};

const abut_component_type sink_type = {
    .name = "GrainSink",
    .help = "Removes the grains in and below its node whose centres are in a region. A GrainSource can use them again",
    .interface_id = ABUT_OBSERVER_ID,
    .functions = &(const abut_observer){sizeof(abut_observer), .start = start, .look = look},
    .self_size = sizeof(sink),
    .attributes = attributes,
    .init = init,
    .flags = ABUT_TEAMWORK,
    .keep = keep,
};
