/* Puts another type in the place of a scene's stage. */
#include "scene/scene.h"

static void replace(component_record *own, const abut_type_info *offer)
{
    xml_element *source = ABUT_NEW(xml_element, 1);
    *source = (xml_element){.tag = offer->type->name, .where = own->source->where};
    for (size_t i = 0; i < own->offer->attribute_count; i++) {
        const char *name = own->offer->attributes[i].name;
        if (own->given[i] && attribute_find(offer, abut_word_of(name)) != ABUT_NONE)
            element_set(source, (setting){name, own->given[i]->value, own->given[i]->where});
    }
    component_record *made = record_make(own->component.scene, own->component.node, offer, source);
    made->component.name = own->component.name;
    made->position = own->position;
    *own = *made;
    abut_free(made);
    attributes_match(own);
}

static const component_record *add_to(abut_scene *scene, abut_node *node, const abut_type_info *offer, location where)
{
    xml_element *source = ABUT_NEW(xml_element, 1);
    *source = (xml_element){.tag = offer->type->name, .where = where};
    component_record *made = record_make(scene, node, offer, source);
    made->position = node->components.count;
    ABUT_PUSH(node->components, &made->component);
    ABUT_PUSH(scene->parts, made);
    return made;
}

void swap_stage(abut_scene *scene, const char *name)
{
    const abut_type_info *offer = abut_type_find(scene->context, name);
    const location top = scene->root->self->source->where;
    if (!offer || !offer->type->interface_id) {
        report_error(scene, top, "'%s' is no stage; `abut components` lists those there are", name);
        return;
    }
    bool found = false;
    const component_record *owner = NULL;
    for (size_t i = 0; i < scene->parts.count; i++) {
        component_record *own = scene->parts.at[i];
        owner = !owner && own->component.type == &pipeline_type ? own : owner;
        if (abut_implements(&own->component, offer->type->interface_id)) {
            replace(own, offer);
            found = true;
        }
    }
    if (!owner)
        owner = add_to(scene, &scene->root->node, abut_type_find(scene->context, pipeline_type.name), top);
    if (!found)
        add_to(scene, owner->component.node, offer, owner->source->where);
}
