/* Copies a scene's elements into the one that replaces it, and changes them. */
#include "host/edit/edit.h"

#include <string.h>

#define SOURCE_OF_VALUES "abut_scene_edit"

typedef struct copy {
    xml_element *own, *parent;
    size_t depth;
} copy;

typedef struct copying {
    abut_scene *scene;
    abut_hash_map file_of, copy_of; /* by address; by serial, for the elements that are changed */
    strings files;
    copy *copies;
} copying;

static const char *copy_text(const char *text)
{
    return word_copy(abut_word_of(text));
}

static location copy_place(copying *work, location where)
{
    const uint32_t index = abut_hash_map_add(&work->file_of, (uintptr_t)where.file, (uint32_t)work->files.count);
    if (index == work->files.count)
        ABUT_PUSH(work->files, copy_text(where.file));
    return (location){work->files.at[index], where.line};
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static xml_element *copy_element(copying *work, const xml_element *from, xml_element *parent, size_t depth)
{
    xml_element *made = ABUT_NEW(xml_element, 1);
    *made = (xml_element){.tag = copy_text(from->tag), .where = copy_place(work, from->where), .serial = from->serial};
    work->scene->loader->xml_elements++;
    for (size_t k = 0; k < from->settings.count; k++) {
        const setting *own = &from->settings.at[k];
        ABUT_PUSH(made->settings, (setting){copy_text(own->name), copy_text(own->value), copy_place(work, own->where)});
    }
    for (size_t k = 0; k < from->children.count; k++)
        ABUT_PUSH(made->children, copy_element(work, from->children.at[k], made, depth + 1));
    const uint32_t index = abut_hash_map_get(&work->copy_of, from->serial);
    if (index != ABUT_NONE)
        work->copies[index] = (copy){made, parent, depth};
    return made;
}

static void remove_child(xml_element *parent, const xml_element *child)
{
    size_t kept = 0;
    for (size_t k = 0; k < parent->children.count; k++)
        if (parent->children.at[k] != child)
            parent->children.at[kept++] = parent->children.at[k];
    parent->children.count = kept;
}

/* Its files are sought beside the scene's. */
static void add_children(abut_scene *scene, const copy *to, const char *scene_file, const char *text)
{
    xml_element *added =
        xml_read(scene, abut_format("%s (added)", scene_file), abut_format("<Node>%s</Node>", text), to->depth);
    if (added)
        includes_expand(scene, added, to->depth);
    for (size_t k = 0; added && k < added->children.count; k++)
        ABUT_PUSH(to->own->children, added->children.at[k]);
}

/* A path finds the first of a name, so a host could never reach a second. */
static void check_names(abut_scene *scene, const xml_element *node)
{
    abut_hash_map names = {0};
    for (uint32_t k = 0; k < node->children.count; k++) {
        const xml_element *child = node->children.at[k];
        const setting *name = element_setting(child, "name");
        const bool is_node = strcmp(child->tag, node_type.name) == 0;
        if (name && *name->value &&
            abut_hash_map_add(&names, abut_hash(is_node, name->value, strlen(name->value)), k) != k &&
            child->serial == 0)
            report_error(scene, name->where, "the node already holds something named '%s'; choose another name",
                         name->value);
    }
    abut_hash_map_free(&names);
}

xml_element *tree_remake(const remaking *work)
{
    copying copies = {work->scene, .copies = ABUT_SCRATCH(copy, work->count)};
    for (uint32_t k = 0; k < work->count; k++)
        abut_hash_map_add(&copies.copy_of, work->changes[k].serial, k);
    xml_element *root = copy_element(&copies, work->old->root->self->source, NULL, 0);
    bool *grown = ABUT_SCRATCH_ZEROED(bool, work->count);
    for (const change *each = work->changes; each < work->changes + work->count; each++) {
        const uint32_t index = abut_hash_map_get(&copies.copy_of, each->serial);
        const copy *target = &copies.copies[index];
        grown[index] |= each->edit->kind == ABUT_ADD;
        if (each->edit->kind == ABUT_ADD)
            add_children(work->scene, target, root->where.file, each->edit->text);
        else if (each->edit->kind == ABUT_REMOVE)
            remove_child(target->parent, target->own);
        else
            element_set(target->own,
                        (setting){word_copy(each->attribute), copy_text(each->edit->text), {SOURCE_OF_VALUES, 0}});
    }
    for (size_t k = 0; k < work->count; k++)
        if (grown[k])
            check_names(work->scene, copies.copies[k].own);
    abut_hash_map_free(&copies.file_of);
    abut_hash_map_free(&copies.copy_of);
    return root;
}
