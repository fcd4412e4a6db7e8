/* GrainWriter: writes a node's grains and walls as a scene fragment, for other scenes to include. */
#include "clump.h"
#include "markup.h"
#include "medium.h"

#include <unistd.h>

typedef struct writer {
    abut_schedule schedule;
    const char *filename;
    const abut_component *component;
} writer;

static void put_pose(const void *data, FILE *file, uint32_t point)
{
    const abut_state *state = data;
    double numbers[ABUT_MAX_POSE_WIDTH];
    abut_pose_write(abut_layout_of(state), state->x, state->q, point, numbers);
    fputc('\n', file);
    put_reals(file, numbers, abut_pose_width(abut_layout_of(state)), 0);
}

static void put_rate(const void *data, FILE *file, uint32_t point)
{
    const abut_state *state = data;
    double numbers[ABUT_MAX_POSE_WIDTH];
    abut_rate_write(abut_layout_of(state), state->v, state->count, point, numbers);
    fputc('\n', file);
    put_reals(file, numbers, abut_rate_width(abut_layout_of(state)), 0);
}

static void put_if_absent(const void *data, FILE *file, uint32_t point)
{
    if (abut_state_is_absent(data, point))
        fprintf(file, "\n%u", abut_state_global_index(data, point));
}

static void begin_state(FILE *file, const abut_state *state)
{
    fputs("    <MechanicalObject name=\"", file);
    abut_write_xml(file, state->component->name, strlen(state->component->name));
    fprintf(file, "\" template=\"%s%dd\" position=\"", state->rigid ? "Rigid" : "Vec", state->planar ? 2 : 3);
}

/* Nothing would stop a wall without a mass once its path is left out. */
static bool rides_a_path(const abut_state *root)
{
    bool any = false;
    for (size_t k = 0; k < root->solver.constraints.count; k++)
        any |= (root->solver.constraints.at[k]->type->flags & ABUT_TIMED) != 0;
    return any && !root->mass;
}

static void put_root(FILE *file, const abut_state *root)
{
    begin_state(file, root);
    abut_state_write(root, file, put_pose, abut_state_authored(root));
    if (!rides_a_path(root)) {
        fputs("\" velocity=\"", file);
        abut_state_write(root, file, put_rate, abut_state_authored(root));
    }
    fputs("\"/>\n", file);
    if (has_spares(root)) {
        fprintf(file, "    <%s indices=\"", spare_type.name);
        abut_state_write(root, file, put_if_absent, root);
        fputs("\"/>\n", file);
    }
}

/* Writes a state that frames carry, in the axes that the scene gave those, with a mapping straight from them. */
static void put_carried(FILE *file, const abut_state *state)
{
    const abut_state *root = state->root;
    const abut_map *map = &state->mapping.map;
    begin_state(file, state);
    for (size_t i = 0; i < state->count; i++) {
        double numbers[ABUT_MAX_POSE_WIDTH];
        const abut_vec3 local =
            abut_sub(map->local[i], root->authored ? root->authored->mapping.map.local[map->index[i]] : abut_zero());
        const abut_quat rotation = map->rotation ? map->rotation[i] : abut_quat_identity();
        abut_pose_write(abut_layout_of(state), &local, &rotation, 0, numbers);
        fputc('\n', file);
        put_reals(file, numbers, abut_pose_width(abut_layout_of(state)), 0);
    }
    fprintf(file, "\"/>\n    <RigidMapping%s input=\"@", state->mapping.one_way ? " mapForces=\"0\"" : "");
    for (const abut_node *node = state->component->node; node != root->component->node; node = node->parent)
        fputs("../", file);
    abut_write_xml(file, root->component->name, strlen(root->component->name));
    fputs("\" rigidIndexPerPoint=\"", file);
    put_indices(file, map->index, state->count, 0);
    fputs("\"/>\n", file);
}

static abut_state *state_in(const abut_node *node)
{
    const abut_component *found = abut_find(node, ABUT_STATE_ID, ABUT_HERE);
    return found ? found->self : NULL;
}

static bool is_saved(const abut_node *node)
{
    return node->active && abut_find(node, ABUT_SHAPE_ID, ABUT_DOWN) && !clump_made(node);
}

/* Whether to write a component. Those that make, feed, drive, measure or integrate the medium are left out. */
static bool describes_medium(const abut_component *component)
{
    const abut_component_type *type = component->type;
    if (!abut_find(component->node, ABUT_STATE_ID " " ABUT_SHAPE_ID, ABUT_HERE))
        return abut_implements(component, ABUT_MATERIAL_ID " " ABUT_DOMAIN_ID);
    return type != &fill_type && type != &spare_type && type != &placement_type && type != &contacts_type &&
           !(type->flags & (ABUT_DISPLAY | ABUT_TIMED)) &&
           !abut_implements(component,
                            ABUT_STATE_ID " " ABUT_OBSERVER_ID " " ABUT_PROBE_ID " " ABUT_LISTENER_ID
                                          " " ABUT_INTEGRATOR_ID " " ABUT_LINEAR_SOLVER_ID " " ABUT_MAPPING_ID);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the graph */
static void put_node(FILE *file, const writer *self, const abut_node *node)
{
    abut_state *state = state_in(node);
    const bool is_root = state && !abut_is_mapped(state);
    fputs("<Node name=\"", file);
    abut_write_xml(file, node->name, strlen(node->name));
    fputs("\">\n", file);
    if (state)
        (is_root ? put_root : put_carried)(file, state);
    if (is_root || has_fixed_planes(node))
        fprintf(file, "    <%s translation=\"0 0 0\" rotation=\"0 0 0\"/>\n", placement_type.name);
    for (size_t k = 0; k < node->components.count; k++)
        if (describes_medium(node->components.at[k]))
            put_component(file, node->components.at[k], state, self->filename);
    const abut_component *material = abut_find(node, ABUT_MATERIAL_ID, ABUT_UP);
    if (node == self->component->node && material && material->node != node)
        put_component(file, material, state, self->filename);
    if (is_root)
        contacts_write(file, state, self->component->node);
    for (size_t k = 0; k < node->children.count; k++)
        if (is_saved(node->children.at[k]))
            put_node(file, self, node->children.at[k]);
    fputs("</Node>\n", file);
}

static bool any_lags(const abut_scene *scene)
{
    size_t count = 0, slots = 0;
    abut_state *const *roots = abut_scene_roots(scene, &count, &slots);
    bool lags = false;
    for (size_t k = 0; k < count; k++)
        lags |= roots[k]->solver.lagging;
    return lags;
}

static void save(void *data)
{
    const writer *self = data;
    const abut_scene *scene = self->component->scene;
    abut_output *output = NULL;
    if (any_lags(scene)) {
        abut_error(self->component, NULL, "the last step left the states behind; take it with abut_scene_step");
        return;
    }
    if (abut_output_open(abut_scene_context(scene), abut_rank0_path(scene, self->filename), &output) == ABUT_OK) {
        fprintf(abut_output_stream(output),
                "<!-- A granular medium after %g s. An include can give it a name, a translation and a rotation. -->\n",
                abut_scene_time(scene));
        put_node(abut_output_stream(output), self, self->component->node);
    }
    if (!output || abut_output_close(output, true) != ABUT_OK)
        abut_error(self->component, "filename", "%s cannot be written; name another file", self->filename);
}

static bool look(void *data)
{
    save(data);
    return false;
}

/* Reports an unwritable file at the start, rather than after a long run. */
static void check_file(const writer *self)
{
    const char *folder = folder_of(self->filename);
    if (access(folder, W_OK) != 0 && access(self->filename, W_OK) != 0)
        abut_error(self->component, "filename", "nothing can be written in %s; make it, or name another file", folder);
}

/* Why a component could not be loaded again from what is written of it, or NULL. */
static const char *obstacle_in(const abut_component *component, const abut_node *top)
{
    const abut_state *state = abut_implements(component, ABUT_STATE_ID) ? component->self : NULL;
    if (state && abut_is_mapped(state))
        return state->root->rigid && state->mapping.max_terms == 1 && state->root->component->node != component->node &&
                       abut_node_is_within(component->node, state->root->component->node) &&
                       abut_node_is_within(state->root->component->node, top)
                   ? NULL
                   : "is not carried by a rigid frame above it in that node";
    if (state && !state->rigid && state->mass && state->solver.edges.count > 0 && component->node != top)
        return "deforms";
    if (abut_implements(component, ABUT_JOINT_KIND_ID " " ABUT_JOINT_ID " " ABUT_INTERACTION_ID) ||
        (component->type->expand && component->type != &clump_type))
        return "joins bodies as they were at the start";
    const abut_type_info *info = abut_type_find(abut_scene_context(component->scene), component->type->name);
    for (size_t k = 0; k < info->attribute_count && describes_medium(component); k++) {
        abut_component *const *link = abut_field(component, info->attributes[k].name, ABUT_LINK);
        if (link && *link && abut_is_set(component, info->attributes[k].name) &&
            !abut_node_is_within(component->node, (*link)->node))
            return "links to another node";
    }
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the graph */
static void check_node(const writer *self, const abut_node *node)
{
    for (size_t k = 0; k < node->components.count; k++) {
        const char *why = obstacle_in(node->components.at[k], self->component->node);
        if (why)
            abut_error(self->component, NULL, "it cannot save %s, which %s; move that out of the writer's node",
                       abut_path(node->components.at[k]), why);
    }
    for (size_t k = 0; k < node->children.count; k++)
        if (is_saved(node->children.at[k]))
            check_node(self, node->children.at[k]);
}

static void start(void *data)
{
    const writer *self = data;
    const abut_states roots = grain_roots(self->component->scene, self->component->node);
    if (roots.count == 0)
        node_grains(self->component); /* which reports that */
    abut_free((void *)roots.at);
    check_file(self);
    check_node(self, self->component->node);
}

static bool init(abut_component *component)
{
    writer *self = component->self;
    self->component = component;
    return *self->filename || abut_error(component, NULL, "it needs a file; add filename=\"medium.xml\"");
}

static const abut_attribute attributes[] = {
    {"filename", ABUT_FIELD(writer, filename), "", NULL, "The file", .flags = ABUT_WRITES},
    {"period", ABUT_FIELD(writer, schedule.period), "1e18", "s", "It is also written at each multiple of this",
     .flags = ABUT_POSITIVE},
    {0},
};

const abut_component_type writer_type = {
    .name = "GrainWriter",
    .help = "At the end of a run, writes the grains and walls in and below its node, with their contacts and cement, "
            "for other scenes to include",
    .interface_id = ABUT_OBSERVER_ID,
    .functions = &(const abut_observer){sizeof(abut_observer), .start = start, .look = look, .end = save},
    .self_size = sizeof(writer),
    .attributes = attributes,
    .init = init,
    .flags = ABUT_TEAMWORK,
};
