/* Replaces a stage of a scene's pipeline by a component of another type. */
#include "scene/scene.h"

static void replace(component_record *record, const abut_type_info *info)
{
    xml_element *source = ABUT_NEW(xml_element, 1);
    *source = (xml_element){.tag = info->type->name, .where = record->source->where};
    for (size_t i = 0; i < record->info->attribute_count; i++) {
        const char *name = record->info->attributes[i].name;
        if (record->given[i] && attribute_find(info, abut_word_of(name)) != ABUT_NONE)
            element_set(source, (setting){name, record->given[i]->value, record->given[i]->where});
    }
    component_record *fresh = record_make(record->component.scene, record->component.node, info, source);
    fresh->component.name = record->component.name;
    fresh->position = record->position;
    *record = *fresh;
    abut_free(fresh);
    attributes_match(record);
}

static const component_record *add_to(abut_scene *scene, abut_node *node, const abut_type_info *info, location where)
{
    xml_element *source = ABUT_NEW(xml_element, 1);
    *source = (xml_element){.tag = info->type->name, .where = where};
    component_record *fresh = record_make(scene, node, info, source);
    fresh->position = node->components.count;
    ABUT_PUSH(node->components, &fresh->component);
    ABUT_PUSH(scene->parts, fresh);
    return fresh;
}

void swap_stage(abut_scene *scene, const char *name)
{
    const abut_type_info *info = abut_type_find(scene->context, name);
    const location top = scene->root->self->source->where;
    if (!info || !info->type->interface_id) {
        report_error(scene, top, "'%s' is no stage; `abut components` lists those there are", name);
        return;
    }
    bool found = false;
    const component_record *owner = NULL;
    for (size_t i = 0; i < scene->parts.count; i++) {
        component_record *record = scene->parts.at[i];
        owner = !owner && record->component.type == &pipeline_type ? record : owner;
        if (abut_implements(&record->component, info->type->interface_id)) {
            replace(record, info);
            found = true;
        }
    }
    if (!owner)
        owner = add_to(scene, &scene->root->node, abut_type_find(scene->context, pipeline_type.name), top);
    if (!found)
        add_to(scene, owner->component.node, info, owner->source->where);
}
