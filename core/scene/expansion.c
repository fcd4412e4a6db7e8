/* Lets a component describe further elements of its node. They join the scene's description, as those of an include do,
 * so edits, resets and checkpoints treat them like any others. */
#include "scene/scene.h"

#include <abut/words.h>

static void free_draft(void *data)
{
    abut_draft **draft = data;
    abut_draft_free(*draft);
    *draft = NULL;
}

static location source_of(const xml_element *drafted, location outer)
{
    const setting *file = element_setting(drafted, ABUT_SOURCE_FILE),
                  *line = element_setting(drafted, ABUT_SOURCE_LINE);
    int64_t number = 0;
    if (file && strcmp(file->value, outer.file) != 0)
        outer.file = abut_format("%s", file->value);
    if (line && abut_word_integer(abut_word_of(line->value), &number) && number > 0)
        outer.line = (size_t)number;
    return outer;
}

/* Copies the children of a drafted element into the scene's memory. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static bool adopt(const abut_component *maker, const xml_element *from, xml_element *to, size_t depth)
{
    for (size_t k = 0; k < from->children.count; k++) {
        const xml_element *drafted = from->children.at[k];
        if (depth >= MAX_DEPTH || ++maker->scene->loader->xml_elements > MAX_XML_ELEMENTS)
            return abut_error(maker, NULL,
                              "with what it makes, the scene is over %d deep or has over %d elements; "
                              "use a smaller model",
                              MAX_DEPTH, MAX_XML_ELEMENTS);
        xml_element *child = ABUT_NEW(xml_element, 1);
        *child = (xml_element){.tag = abut_format("%s", drafted->tag), .where = source_of(drafted, to->where)};
        for (size_t n = 0; n < drafted->settings.count; n++) {
            const setting *given = &drafted->settings.at[n];
            if (!abut_word_among(abut_word_of(given->name), ABUT_SOURCE_FILE " " ABUT_SOURCE_LINE))
                ABUT_PUSH(child->settings,
                          (setting){abut_format("%s", given->name), abut_format("%s", given->value), child->where});
        }
        ABUT_PUSH(to->children, child);
        if (!adopt(maker, drafted, child, depth + 1))
            return false;
    }
    return true;
}

/* The other components' attributes are parsed only once the graph is complete, so a link has nothing to read yet. */
static bool parse_early(component_record *record)
{
    attributes_match(record);
    attributes_parse(record);
    for (size_t k = 0; k < record->info->attribute_count; k++) {
        const abut_attribute *attribute = &record->info->attributes[k];
        if (record->given[k] && is_link(attribute, record->given[k]))
            return abut_error(&record->component, attribute->name, "'%s' cannot be a link; write its value out",
                              attribute->name);
    }
    return record->phase != FAILED;
}

static bool describe(component_record *record, xml_element *made, size_t depth)
{
    abut_component *component = &record->component;
    abut_draft **draft = ABUT_NEW(abut_draft *, 1);
    abut_defer(free_draft, (void *)draft);
    *draft = abut_draft_create();
    if (!*draft)
        abut_out_of_memory();
    const size_t mark = abut_scratch_mark();
    bool done = component->type->expand(component, *draft) && draft_elements(*draft) &&
                adopt(component, draft_elements(*draft), made, depth);
    abut_scratch_release(mark);
    free_draft((void *)draft);
    if (!done && component->scene->status == ABUT_OK)
        abut_error(component, NULL,
                   "it could not make its elements, and its plugin gave no reason; check its attributes");
    return done;
}

void expansion_make(component_record *record)
{
    abut_scene *scene = record->component.scene;
    xml_element *source = record->source, *parent = node_record_of(record->component.node)->self->source;
    size_t depth = 0;
    for (const abut_node *node = record->component.node; node; node = node->parent)
        depth++;
    if (source->expanded)
        return;
    for (const char *const *assignment = scene->loader->options.overrides; *assignment && !scene->editing; assignment++)
        attributes_override(scene, *assignment, record);

    /* The record itself is parsed later, with all the others, so this works on a copy. */
    component_record *early = record_make(scene, record->component.node, record->info, source);
    early->phase = PARSED;
    early->component.name = record->component.name;
    xml_element made = {.where = source->where};
    if (!parse_early(early) || !describe(early, &made, depth)) {
        scene->loader->has_unknown_types = true; /* links to the missing elements would only add errors */
        return;
    }
    includes_expand(scene, &made, depth);
    source->expanded = true;
    for (size_t k = 0; k < made.children.count; k++) {
        made.children.at[k]->maker = source->serial;
        ABUT_PUSH(parent->children, made.children.at[k]);
    }
    abut_free((void *)made.children.at);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each component that a component has made */
void expansion_undo(xml_element *parent, xml_element *maker)
{
    maker->expanded = false;
    for (size_t k = 0; k < parent->children.count; k++)
        if (parent->children.at[k]->maker == maker->serial && parent->children.at[k]->expanded)
            expansion_undo(parent, parent->children.at[k]); /* which removes only later elements */
    size_t kept = 0;
    for (size_t k = 0; k < parent->children.count; k++)
        if (parent->children.at[k]->maker != maker->serial)
            parent->children.at[kept++] = parent->children.at[k];
    parent->children.count = kept;
}
