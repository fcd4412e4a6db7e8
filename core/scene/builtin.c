/* The components that belong to the core: they describe the graph, and hold no algorithm. */
#include "scene/scene.h"

static const abut_attribute node_attributes[] = {
    {"dt", ABUT_FIELD(node_settings, dt), "0.01", "s", "The time step; only the root's counts", .flags = ABUT_POSITIVE},
    {"gravity", ABUT_FIELD(node_settings, gravity), "0 -9.81 0", "m/s^2", "Only the root's counts"},
    {"time", ABUT_FIELD(node_settings, time), "0", "s", "The time at the start; only the root's counts"},
    {"activated", ABUT_FIELD(node_settings, activated), "1", NULL, "0 leaves the subtree out of the simulation"},
    ABUT_LACKING("sleeping", "0", "remove it, or use activated=\"0\""),
    {0},
};

const abut_component_type node_type = {
    .name = "Node",
    .help = "Holds components and other nodes",
    .self_size = sizeof(node_settings),
    .attributes = node_attributes,
    .quiet = "animate depend multiThreadSimulation canChangeSleepingState",
};

typedef struct requirement {
    const char *names;
} requirement;

static bool is_part_of_abut(const char *name)
{
    return starts_with(name, "Sofa") || starts_with(name, "CollisionOBBCapsule") || starts_with(name, "MultiThreading");
}

static bool requirement_init(abut_component *component)
{
    const requirement *self = component->self;
    const abut_context *context = component->scene->context;
    if (!*self->names && !abut_written(component, "name"))
        return abut_error(component, NULL, "it names no plugin; add name=\"NAME\"");

    char *names = abut_format("%s", *self->names ? self->names : component->name);
    for (char *at = names; *at; at++)
        if (*at == '[' || *at == ']' || *at == ',' || *at == '"' || *at == '\'')
            *at = ' ';
    bool found = true;
    const char *cursor = names;
    for (abut_word word; abut_word_next(&cursor, &word);) {
        const char *name = word_copy(word);
        if (!is_part_of_abut(name) && !abut_plugin_find(context, name))
            found = abut_error(component, "pluginName",
                               "there is no plugin '%s' in %s; name its folder with --plugins or ABUT_PLUGIN_PATH",
                               name, strings_join(&context->plugin_folders, ", "));
    }
    return found;
}

static const abut_attribute requirement_attributes[] = {
    {"pluginName", ABUT_FIELD(requirement, names), NULL, NULL, "The plugins; by default, the one that `name` gives"},
    {0},
};

static const abut_component_type requirement_type = {
    .name = "RequiredPlugin",
    .help = "Stops the scene from loading without a third party's plugin",
    .self_size = sizeof(requirement),
    .attributes = requirement_attributes,
    .quiet = "requireAll requireOne stopAfterFirstNameFound stopAfterFirstSuffixFound suffixMap loadedPlugins",
    .init = requirement_init,
};

static const abut_attribute pipeline_attributes[] = {
    {"continuous", ABUT_FIELD(abut_pipeline, continuous), "0", NULL,
     "Follow every body through each step, so that nothing passes through anything"},
    {"depth", ABUT_FIELD(abut_pipeline, depth), "6", NULL, "Changes no result: hierarchies choose their own depth"},
    {0},
};

const abut_component_type pipeline_type = {
    .name = "CollisionPipeline",
    .help = "Turns collisions on, with the first of each stage that is in or below its node",
    .old_names = "DefaultPipeline",
    .interface_id = ABUT_PIPELINE_ID,
    .self_size = sizeof(abut_pipeline),
    .attributes = pipeline_attributes,
};

const abut_plugin core_plugin = {ABUT_ABI_VERSION, "core",
                                 ABUT_COMPONENTS(&node_type, &requirement_type, &pipeline_type)};
