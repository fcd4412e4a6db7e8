/* Copies the XML elements of a scene or of a body, and applies edits to the copy. */
#include "host/edit/edit.h"

typedef struct copy {
    xml_element *element, *parent;
    size_t depth;
} copy;

typedef struct copier {
    const char *file; /* replaces the elements' file names, unless it is NULL */
    size_t elements;
    abut_hash_map file_of, copy_of; /* by the address of a file name; by the serial of an edited element */
    strings files;
    copy *copies;
} copier;

static const char *copy_text(const char *text)
{
    return word_copy(abut_word_of(text));
}

static location copy_location(copier *ctx, location where)
{
    if (ctx->file)
        return (location){ctx->file, where.line};
    const uint32_t index = abut_hash_map_add(&ctx->file_of, (uintptr_t)where.file, (uint32_t)ctx->files.count);
    if (index == ctx->files.count)
        ABUT_PUSH(ctx->files, copy_text(where.file));
    return (location){ctx->files.at[index], where.line};
}

static void add_revision(xml_element *to, mesh_revision revision)
{
    abut_topology_change *mesh = &revision.change;
    mesh->points = abut_copy(mesh->points, mesh->point_count, sizeof *mesh->points);
    mesh->removed = abut_copy(mesh->removed, mesh->removed_count, sizeof *mesh->removed);
    mesh->added = abut_copy(mesh->added, mesh->added_count, abut_corners(mesh->kind) * sizeof *mesh->added);
    ABUT_PUSH(to->revisions, revision);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static xml_element *copy_element(copier *ctx, const xml_element *from, xml_element *parent, size_t depth)
{
    xml_element *to = ABUT_NEW(xml_element, 1);
    *to = (xml_element){.tag = copy_text(from->tag), .where = copy_location(ctx, from->where), .serial = from->serial};
    to->maker = from->maker;
    to->expanded = from->expanded;
    ctx->elements++;
    for (size_t k = 0; k < from->revisions.count; k++)
        add_revision(to, from->revisions.at[k]);
    for (size_t k = 0; k < from->settings.count; k++) {
        const setting *given = &from->settings.at[k];
        ABUT_PUSH(to->settings,
                  (setting){copy_text(given->name), copy_text(given->value), copy_location(ctx, given->where)});
    }
    for (size_t k = 0; k < from->children.count; k++)
        if (!from->children.at[k]->removed) {
            xml_element *child = copy_element(ctx, from->children.at[k], to, depth + 1);
            ABUT_PUSH(to->children, child);
        }
    const uint32_t index = abut_hash_map_get(&ctx->copy_of, from->serial);
    if (index != ABUT_NONE)
        ctx->copies[index] = (copy){to, parent, depth};
    return to;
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
    return copy_element(&(copier){.file = file}, from, NULL, 0);
}

/* Files that the new elements name are found relative to the scene's file. */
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

/* Rejects an added child with a duplicate name: a path finds only the first, so a host could never reach it. */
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

static void apply_change(abut_scene *scene, const char *scene_file, const change *item, const copy *target)
{
    const abut_edit *edit = item->edit;
    if (target->element->expanded)
        expansion_undo(target->parent, target->element);
    if (edit->kind == ABUT_ADD) {
        const xml_element *added = tree_of_edit(scene, scene_file, edit, target->depth);
        for (size_t k = 0; added && k < added->children.count; k++)
            ABUT_PUSH(target->element->children, added->children.at[k]);
    } else if (edit->kind == ABUT_REMOVE) {
        remove_child(target->parent, target->element);
    } else if (edit->kind == ABUT_SET) {
        element_set(target->element,
                    (setting){word_copy(item->attribute), copy_text(edit->text), {SOURCE_OF_VALUES, 0}});
    } else {
        add_revision(target->element, (mesh_revision){*edit->change, item->points});
    }
}

xml_element *tree_remake(abut_scene *scene, const char *scene_file, const xml_element *top, size_t depth,
                         const change *changes, size_t count)
{
    copier ctx = {.copies = ABUT_SCRATCH(copy, count)};
    for (uint32_t k = 0; k < count; k++)
        abut_hash_map_add(&ctx.copy_of, changes[k].serial, k);
    xml_element *root = copy_element(&ctx, top, NULL, depth);
    scene->loader->xml_elements += ctx.elements;
    bool *grown = ABUT_SCRATCH_ZEROED(bool, count);
    for (size_t k = 0; k < count; k++) {
        const uint32_t index = abut_hash_map_get(&ctx.copy_of, changes[k].serial);
        grown[index] |= changes[k].edit->kind == ABUT_ADD;
        apply_change(scene, scene_file, &changes[k], &ctx.copies[index]);
    }
    for (size_t k = 0; k < count; k++)
        if (grown[k])
            check_names(scene, ctx.copies[k].element);
    abut_hash_map_free(&ctx.file_of);
    abut_hash_map_free(&ctx.copy_of);
    return root;
}
