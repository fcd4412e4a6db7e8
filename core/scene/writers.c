/* Sees to it that no two components write one file. */
#include "scene/scene.h"

#include <abut/observer.h>
#include <abut/output.h>

const abut_component *abut_scene_writer(const abut_scene *scene, const char *path)
{
    const uint32_t index = abut_table_get(&scene->writer_of, abut_file_key(path));
    return index == ABUT_NONE ? NULL : scene->writers.at[index];
}

void writers_enrol(abut_component *component)
{
    abut_scene *scene = component->scene;
    const part *own = part_of(component);
    for (size_t k = 0; own->phase == READY && k < own->offer->attribute_count; k++) {
        const abut_attribute *attribute = &own->offer->attributes[k];
        const char *const *path =
            attribute->flags & ABUT_WRITES ? abut_field(component, attribute->name, ABUT_TEXT) : NULL;
        const uint64_t key = path ? abut_file_key(*path) : 0;
        if (key == 0)
            continue;
        const uint32_t first = abut_table_add(&scene->writer_of, key, (uint32_t)scene->writers.count);
        if (first == scene->writers.count)
            ABUT_PUSH(scene->writers, component);
        else
            abut_error(component, attribute->name, "%s writes %s too; give each a file of its own",
                       abut_path(scene->writers.at[first]), *path);
    }
}
