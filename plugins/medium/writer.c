/* GrainWriter: writes a node's grains as a scene fragment, for other scenes to include. */
#include "medium.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct writer {
    abut_schedule schedule;
    const char *filename;
    const abut_component *component;
    const abut_state *state;
} writer;

/* Continues a list of which `before` numbers have been written, wrapping its lines. */
static void put_reals(FILE *file, const double *values, size_t count, size_t before)
{
    char text[ABUT_NUMBER_SIZE];
    for (size_t k = before; k < before + count; k++)
        fprintf(file, "%s%s", k == 0 ? "" : k % 12 ? " " : "\n", abut_number(values[k - before], text));
}

static void put_indices(FILE *file, const uint32_t *values, size_t count, size_t before)
{
    for (size_t k = before; k < before + count; k++)
        fprintf(file, "%s%u", k == 0 ? "" : k % 24 ? " " : "\n", values[k - before]);
}

typedef struct list {
    const abut_state *state;
    const double *reals; /* NULL for a list of indices */
    const uint32_t *indices;
    size_t width; /* numbers per entry */
} list;

static void put_entry(const void *data, FILE *file, uint32_t point)
{
    const list *from = data;
    const size_t before = abut_state_global_index(from->state, point) * from->width;
    if (from->reals)
        put_reals(file, from->reals + point * from->width, from->width, before);
    else
        put_indices(file, from->indices + point * from->width, from->width, before);
}

/* Writes a list, passed as a single entry. A per-point list of a distributed state is gathered from all ranks. */
static void put_list(FILE *file, const abut_attribute *row, list whole)
{
    if (row->flags & ABUT_EACH && whole.state->ranks.global_index) {
        whole.width /= whole.state->count;
        abut_state_write(whole.state, file, put_entry, &whole);
    } else if (whole.reals) {
        put_reals(file, whole.reals, whole.width, 0);
    } else {
        put_indices(file, whole.indices, whole.width, 0);
    }
}

static void put_value(FILE *file, const abut_state *state, const abut_attribute *row, const void *value)
{
    if (row->value == ABUT_BOOL) {
        fprintf(file, "%d", *(const bool *)value);
    } else if (row->value == ABUT_INTEGER) {
        fprintf(file, "%d", *(const int32_t *)value);
    } else if (row->value == ABUT_CHOICE) {
        const char *word = row->choices;
        for (uint32_t k = 0; k < *(const uint32_t *)value; k++)
            word = strchr(word, ' ') + 1;
        abut_write_xml(file, word, strcspn(word, " "));
    } else if (row->value == ABUT_TEXT) {
        abut_write_xml(file, *(const char *const *)value, strlen(*(const char *const *)value));
    } else if (row->value == ABUT_REALS) {
        put_list(file, row, (list){state, ((const abut_reals *)value)->at, NULL, ((const abut_reals *)value)->count});
    } else if (row->value == ABUT_POINTS) {
        const abut_points *points = value;
        put_list(file, row, (list){state, (const double *)points->at, NULL, 3 * points->count});
    } else if (row->value == ABUT_INDICES) {
        put_list(file, row,
                 (list){state, NULL, ((const abut_indices *)value)->at, ((const abut_indices *)value)->count});
    } else {
        put_reals(file, value, row->value == ABUT_VECTOR ? 3 : 1, 0);
    }
}

/* Writes the path of a file relative to a folder. Both are absolute, and contain no symbolic links. */
static void put_relative(FILE *file, const char *folder, const char *path)
{
    const char *from = abut_format("%s/", strcmp(folder, "/") == 0 ? "" : folder);
    size_t shared = 0;
    for (size_t k = 0; from[k] && from[k] == path[k]; k++)
        shared = from[k] == '/' ? k + 1 : shared;
    fputs(from[shared] ? "" : "./", file);
    for (const char *at = from + shared; (at = strchr(at, '/')); at++)
        fputs("../", file);
    abut_write_xml(file, path + shared, strlen(path + shared));
}

static const char *folder_of(const char *filename)
{
    const char *slash = strrchr(filename, '/');
    return slash ? abut_format("%.*s", (int)(slash - filename) + 1, filename) : ".";
}

/* Writes a `filename` relative to the output's folder, so both can move together. False if the attribute is no path. */
static bool put_path(FILE *file, const writer *self, const abut_component *component, const abut_attribute *row)
{
    abut_text named;
    char path[PATH_MAX], folder[PATH_MAX];
    if (row->value != ABUT_TEXT || strcmp(row->name, "filename") != 0 ||
        !abut_text_open(&named, component, row->name) || !realpath(named.path, path) ||
        !realpath(folder_of(self->filename), folder))
        return false;
    put_relative(file, folder, path);
    return true;
}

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

static void put_state(FILE *file, const abut_state *root)
{
    fprintf(file, "    <MechanicalObject template=\"%s%dd\" position=\"", root->rigid ? "Rigid" : "Vec",
            root->planar ? 2 : 3);
    abut_state_write(root, file, put_pose, abut_state_authored(root));
    fputs("\" velocity=\"", file);
    abut_state_write(root, file, put_rate, abut_state_authored(root));
    fputs("\"/>\n", file);
    fprintf(file, "    <%s translation=\"0 0 0\" rotation=\"0 0 0\"/>\n", placement_type.name);
    if (has_spares(root)) {
        fprintf(file, "    <%s indices=\"", spare_type.name);
        abut_state_write(root, file, put_if_absent, root);
        fputs("\"/>\n", file);
    }
}

/* Whether to write a component. Those that make, feed, measure or integrate the medium are left out. */
static bool describes_grains(const abut_component *component)
{
    const abut_component_type *type = component->type;
    return type != &fill_type && type != &spare_type && type != &placement_type && !(type->flags & ABUT_DISPLAY) &&
           !abut_implements(component, ABUT_STATE_ID " " ABUT_OBSERVER_ID " " ABUT_PROBE_ID " " ABUT_LISTENER_ID
                                                     " " ABUT_INTEGRATOR_ID " " ABUT_LINEAR_SOLVER_ID);
}

static void put_component(FILE *file, const writer *self, const abut_component *component)
{
    const abut_type_info *info = abut_type_find(abut_scene_context(component->scene), component->type->name);
    fprintf(file, "    <%s", component->type->name);
    for (const abut_attribute *row = info->attributes; row < info->attributes + info->attribute_count; row++) {
        if (row->value >= ABUT_LINK || row->flags & ABUT_RESULT || !abut_is_set(component, row->name))
            continue;
        fprintf(file, " %s=\"", row->name);
        if (!put_path(file, self, component, row))
            put_value(file, self->state, row, abut_field(component, row->name, row->value));
        fputc('"', file);
    }
    fputs("/>\n", file);
}

static void put_node(FILE *file, const writer *self)
{
    const abut_node *node = self->component->node;
    fprintf(file,
            "<!-- A granular medium after %g s. An include can give it a name, a translation and a rotation. -->\n",
            abut_scene_time(self->component->scene));
    fputs("<Node name=\"", file);
    abut_write_xml(file, node->name, strlen(node->name));
    fputs("\">\n", file);
    put_state(file, self->state);
    for (size_t k = 0; k < node->components.count; k++)
        if (describes_grains(node->components.at[k]))
            put_component(file, self, node->components.at[k]);
    const abut_component *material = abut_find(node, ABUT_MATERIAL_ID, ABUT_UP);
    if (material && material->node != node)
        put_component(file, self, material);
    fputs("</Node>\n", file);
}

static void save(void *data)
{
    const writer *self = data;
    const abut_scene *scene = self->component->scene;
    abut_output *output = NULL;
    if (self->state->solver.lagging) {
        abut_error(self->component, NULL, "the last step left the states behind; take it with abut_scene_step");
        return;
    }
    if (abut_output_open(abut_scene_context(scene), abut_rank0_path(scene, self->filename), &output) == ABUT_OK)
        put_node(abut_output_stream(output), self);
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

static void start(void *data)
{
    writer *self = data;
    self->state = node_grains(self->component);
    check_file(self);
    const abut_node *node = self->component->node;
    if (node->children.count > 0 || !node->parent)
        abut_error(self->component, NULL, "it writes one node without children; give the grains a node of their own");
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
    .help = "At the end of a run, writes its node's grains with their shapes and material, for other scenes to include",
    .interface_id = ABUT_OBSERVER_ID,
    .functions = &(const abut_observer){sizeof(abut_observer), .start = start, .look = look, .end = save},
    .self_size = sizeof(writer),
    .attributes = attributes,
    .init = init,
    .flags = ABUT_TEAMWORK,
};
