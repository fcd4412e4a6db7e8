/* Copies the elements of a scene or of a body, and changes them as edits ask. */
#include "host/edit/edit.h"

#include <string.h>

typedef struct copy {
    xml_element *own, *parent;
    size_t depth;
} copy;

typedef struct copying {
    const char *file; /* replaces those of the elements unless it is NULL */
    size_t elements;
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
    if (work->file)
        return (location){work->file, where.line};
    const uint32_t index = abut_hash_map_add(&work->file_of, (uintptr_t)where.file, (uint32_t)work->files.count);
    if (index == work->files.count)
        ABUT_PUSH(work->files, copy_text(where.file));
    return (location){work->files.at[index], where.line};
}

static void add_revision(xml_element *to, mesh_revision revision)
{
    abut_topology_change *own = &revision.change;
    own->points = abut_copy(own->points, own->point_count, sizeof *own->points);
    own->removed = abut_copy(own->removed, own->removed_count, sizeof *own->removed);
    own->added = abut_copy(own->added, own->added_count, abut_corners(own->kind) * sizeof *own->added);
    ABUT_PUSH(to->revisions, revision);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static xml_element *copy_element(copying *work, const xml_element *from, xml_element *parent, size_t depth)
{
    xml_element *made = ABUT_NEW(xml_element, 1);
    *made = (xml_element){.tag = copy_text(from->tag), .where = copy_place(work, from->where), .serial = from->serial};
    work->elements++;
    for (size_t k = 0; k < from->revisions.count; k++)
        add_revision(made, from->revisions.at[k]);
    for (size_t k = 0; k < from->settings.count; k++) {
        const setting *own = &from->settings.at[k];
        ABUT_PUSH(made->settings, (setting){copy_text(own->name), copy_text(own->value), copy_place(work, own->where)});
    }
    for (size_t k = 0; k < from->children.count; k++)
        if (!from->children.at[k]->removed) {
            xml_element *child = copy_element(work, from->children.at[k], made, depth + 1);
            ABUT_PUSH(made->children, child);
        }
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

xml_element *tree_copy(const xml_element *from, const char *file)
{
    return copy_element(&(copying){.file = file}, from, NULL, 0);
}

/* Their files are sought beside the scene's. */
xml_element *tree_of_edit(abut_scene *scene, const char *scene_file, const abut_edit *edit, size_t depth)
{
    const char *file = abut_format("%s (added)", scene_file);
    xml_element *added = NULL;
    if (edit->draft) {
        xml_element top = *draft_elements(edit->draft);
        top.tag = node_type.name;
        added = tree_copy(&top, file);
    } else {
        added = xml_read(scene, file, abut_format("<Node>%s</Node>", edit->text), depth);
    }
    if (added)
        includes_expand(scene, added, depth);
    return added;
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
            report_error(scene, name->where, NAME_IS_TAKEN, name->value);
    }
    abut_hash_map_free(&names);
}

static void make_change(abut_scene *scene, const char *scene_file, const change *each, const copy *target)
{
    const abut_edit *edit = each->edit;
    if (edit->kind == ABUT_ADD) {
        const xml_element *added = tree_of_edit(scene, scene_file, edit, target->depth);
        for (size_t k = 0; added && k < added->children.count; k++)
            ABUT_PUSH(target->own->children, added->children.at[k]);
    } else if (edit->kind == ABUT_REMOVE) {
        remove_child(target->parent, target->own);
    } else if (edit->kind == ABUT_SET) {
        element_set(target->own, (setting){word_copy(each->attribute), copy_text(edit->text), {SOURCE_OF_VALUES, 0}});
    } else {
        add_revision(target->own, (mesh_revision){*edit->change, each->points});
    }
}

xml_element *tree_remake(abut_scene *scene, const char *scene_file, const xml_element *top, size_t depth,
                         const change *changes, size_t count)
{
    copying work = {.copies = ABUT_SCRATCH(copy, count)};
    for (uint32_t k = 0; k < count; k++)
        abut_hash_map_add(&work.copy_of, changes[k].serial, k);
    xml_element *root = copy_element(&work, top, NULL, depth);
    scene->loader->xml_elements += work.elements;
    bool *grown = ABUT_SCRATCH_ZEROED(bool, count);
    for (size_t k = 0; k < count; k++) {
        const uint32_t index = abut_hash_map_get(&work.copy_of, changes[k].serial);
        grown[index] |= changes[k].edit->kind == ABUT_ADD;
        make_change(scene, scene_file, &changes[k], &work.copies[index]);
    }
    for (size_t k = 0; k < count; k++)
        if (grown[k])
            check_names(scene, work.copies[k].own);
    abut_hash_map_free(&work.file_of);
    abut_hash_map_free(&work.copy_of);
    return root;
}
