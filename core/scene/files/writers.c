/* Restricts where a scene writes: never to a file that it reads or that another component writes, and only in folders
 * that its user would expect. */
#include "base/paths.h"
#include "scene/scene.h"

#include <abut/observer.h>

void inputs_enrol(abut_scene *scene, const char *path)
{
    const uint64_t key = abut_file_key(path);
    if (scene->editing && abut_hash_map_get(&scene->loader->writer_of, key) != ABUT_NONE)
        edit_decline(scene);
    if (key != 0)
        abut_hash_map_add(&scene->loader->inputs, key, 0);
}

bool abut_scene_reads(const abut_scene *scene, const char *path)
{
    if (!path)
        return false;
    char partial[PATH_MAX + sizeof PARTIAL_SUFFIX];
    snprintf(partial, sizeof partial, "%s" PARTIAL_SUFFIX, path);
    return abut_hash_map_get(&scene->loader->inputs, abut_file_key(path)) != ABUT_NONE ||
           abut_hash_map_get(&scene->loader->inputs, abut_file_key(partial)) != ABUT_NONE;
}

const abut_component *abut_scene_writer(const abut_scene *scene, const char *path)
{
    const uint32_t index = abut_hash_map_get(&scene->loader->writer_of, abut_file_key(path));
    return index == ABUT_NONE ? NULL : scene->loader->writers.at[index];
}

static bool may_write(const abut_scene *scene, const char *path)
{
    const strings *allowed = &scene->context->write_folders;
    for (size_t k = 0; k < allowed->count; k++)
        if (path_is_within(path, allowed->at[k]))
            return true;
    return path_is_stream(path) || path_is_within(path, ".") ||
           path_is_within(path, folder_of(scene->root->self->source->where.file));
}

static void enrol(abut_component *component, const setting *given, const char *attribute, const char *path)
{
    abut_scene *scene = component->scene;
    const uint64_t key = abut_file_key(path);
    if (!(given && is_override(given)) && !may_write(scene, path))
        abut_error(
            component, attribute,
            "%s is outside the scene's folder and the working one; name a file in those, or allow its folder with "
            "--allow-write",
            path);
    else if (abut_scene_reads(scene, path))
        abut_error(component, attribute, "it would replace %s, which the scene reads; name another file", path);
    else if (abut_scene_writer(scene, path))
        abut_error(component, attribute, "%s writes %s too; give each a file of its own",
                   abut_path(abut_scene_writer(scene, path)), path);
    else if (key != 0 && abut_hash_map_add(&scene->loader->writer_of, key, (uint32_t)scene->loader->writers.count) ==
                             scene->loader->writers.count)
        ABUT_PUSH(scene->loader->writers, component);
}

void inputs_enrol_unread(abut_scene *scene, const record_list *records)
{
    static const char *const names[] = {"filename", "fileMesh", "texturename"};
    for (size_t k = 0; k < records->count; k++) {
        const component_record *record = records->at[k];
        const bool unread =
            record->component.type->flags & ABUT_DISPLAY ||
            (!record->component.node->active && abut_implements(&record->component, ABUT_MESH_FORMAT_ID));
        for (size_t n = 0; n < ABUT_COUNT(names) && unread; n++) {
            const setting *named = element_setting(record->source, names[n]);
            const char *tried = NULL;
            if (named && *named->value)
                inputs_enrol(scene, folders_find(scene->context, named->where.file, named->value, &tried));
        }
    }
}

void writers_enrol(abut_component *component)
{
    const component_record *record = record_of(component);
    for (size_t k = 0; record->phase == READY && k < record->info->attribute_count; k++) {
        const abut_attribute *attr = &record->info->attributes[k];
        const char *const *path = attr->flags & ABUT_WRITES ? abut_field(component, attr->name, ABUT_TEXT) : NULL;
        if (path && **path)
            enrol(component, record->given[k], attr->name, *path);
    }
}
