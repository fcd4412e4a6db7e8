/* Writes the attributes of any component, from its table. */
#include "markup.h"

#include <limits.h>
#include <stdlib.h>

void put_reals(FILE *file, const double *values, size_t count, size_t before)
{
    char text[ABUT_NUMBER_SIZE];
    for (size_t k = before; k < before + count; k++)
        fprintf(file, "%s%s", k == 0 ? "" : k % 12 ? " " : "\n", abut_number(values[k - before], text));
}

void put_indices(FILE *file, const uint32_t *values, size_t count, size_t before)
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
    if (row->flags & ABUT_EACH && whole.state && whole.state->ranks.global_index) {
        whole.width /= whole.state->count;
        abut_state_write(whole.state, file, put_entry, &whole);
    } else if (whole.reals) {
        put_reals(file, whole.reals, whole.width, 0);
    } else if (whole.indices) {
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

const char *folder_of(const char *filename)
{
    const char *slash = strrchr(filename, '/');
    return slash ? abut_format("%.*s", (int)(slash - filename) + 1, filename) : ".";
}

/* Writes a `filename` relative to the output's folder, so both can move together. False if the attribute is no path. */
static bool put_path(FILE *file, const char *target, const abut_component *component, const abut_attribute *row)
{
    abut_text named;
    char path[PATH_MAX], folder[PATH_MAX];
    if (row->value != ABUT_TEXT || strcmp(row->name, "filename") != 0 ||
        !abut_text_open(&named, component, row->name) || !realpath(named.path, path) ||
        !realpath(folder_of(target), folder))
        return false;
    put_relative(file, folder, path);
    return true;
}

void put_component(FILE *file, const abut_component *component, const abut_state *state, const char *target)
{
    const abut_type_info *info = abut_type_find(abut_scene_context(component->scene), component->type->name);
    fprintf(file, "    <%s", component->type->name);
    if (abut_written(component, "name")) {
        fputs(" name=\"", file);
        abut_write_xml(file, component->name, strlen(component->name));
        fputc('"', file);
    }
    for (const abut_attribute *row = info->attributes; row < info->attributes + info->attribute_count; row++) {
        if (row->value >= ABUT_LINK || row->flags & ABUT_RESULT ||
            !(row->flags & ABUT_SAVED || abut_is_set(component, row->name)))
            continue;
        fprintf(file, " %s=\"", row->name);
        if (row->value == ABUT_REAL && strcmp(row->name, "timeOffset") == 0) /* the next scene's clock starts at 0 */
            put_reals(file,
                      &(double){*(const double *)abut_field(component, row->name, ABUT_REAL) +
                                abut_scene_time(component->scene)},
                      1, 0);
        else if (!put_path(file, target, component, row))
            put_value(file, state, row, abut_field(component, row->name, row->value));
        fputc('"', file);
    }
    fputs("/>\n", file);
}
