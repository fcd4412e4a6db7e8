#include "world/element.h"

#include <assert.h>

setting *element_setting(const xml_element *holder, const char *name)
{
    for (size_t i = 0; i < holder->settings.count; i++)
        if (strcmp(holder->settings.at[i].name, name) == 0)
            return &holder->settings.at[i];
    return NULL;
}

void element_set(xml_element *holder, setting value)
{
    setting *old = element_setting(holder, value.name);
    value.sole = false;
    if (old)
        *old = value;
    else
        ABUT_PUSH(holder->settings, value);
}

void builder_begin(tree_builder *tree, const char *tag, location where)
{
    assert(tree->depth < MAX_DEPTH);
    xml_element *made = ABUT_NEW(xml_element, 1), *parent = tree->depth > 0 ? tree->open[tree->depth - 1] : &tree->top;
    *made = (xml_element){.tag = tag, .where = where};
    ABUT_PUSH(parent->children, made);
    tree->open[tree->depth++] = made;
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
