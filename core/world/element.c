/* Builds the tree of elements that describes a scene. */
#include "world/element.h"

#include <assert.h>

setting *element_setting(const xml_element *element, const char *name)
{
    for (size_t i = 0; i < element->settings.count; i++)
        if (strcmp(element->settings.at[i].name, name) == 0)
            return &element->settings.at[i];
    return NULL;
}

void element_set(xml_element *element, setting value)
{
    setting *old = element_setting(element, value.name);
    value.sole = false;
    if (old)
        *old = value;
    else
        ABUT_PUSH(element->settings, value);
}

void builder_begin(tree_builder *tree, const char *tag, location where)
{
    assert(tree->depth < MAX_DEPTH);
    xml_element *child = ABUT_NEW(xml_element, 1), *parent = tree->depth > 0 ? tree->open[tree->depth - 1] : &tree->top;
    *child = (xml_element){.tag = tag, .where = where};
    ABUT_PUSH(parent->children, child);
    tree->open[tree->depth++] = child;
}

void builder_set(tree_builder *tree, setting value)
{
    assert(tree->depth > 0);
    ABUT_PUSH(tree->open[tree->depth - 1]->settings, value);
}

void builder_end(tree_builder *tree)
{
    assert(tree->depth > 0);
    tree->depth--;
}
