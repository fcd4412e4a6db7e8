/* Expands <include>, <Object> and <Attribute> into plain elements. */
#include "scene/scene.h"

#include <sys/stat.h>

/* The files that are being included, innermost first. */
typedef struct chain {
    const struct chain *outer;
    struct stat file;
} chain;

/* NOLINTBEGIN(misc-no-recursion): the tree is at most MAX_DEPTH deep */

static const char *value_of(const xml_element *element, const char *name)
{
    const setting *found = element_setting(element, name);
    return found ? found->value : "";
}

static void remove_setting(xml_element *element, setting *gone)
{
    memmove(gone, gone + 1, (size_t)(element->settings.at + --element->settings.count - gone) * sizeof *gone);
}

/* Replaces a setting wherever a component spells it out, and returns how often. */
static size_t override_in(xml_element *element, const setting *change, abut_word only)
{
    size_t count = 0;
    setting *found = strcmp(element->tag, node_type.name) != 0 ? element_setting(element, change->name) : NULL;
    if (found && (only.length == 0 || abut_word_is(only, value_of(element, "name")))) {
        *found = *change;
        count++;
    }
    for (size_t i = 0; i < element->children.count; i++)
        count += override_in(element->children.at[i], change, only);
    return count;
}

/* Adds a setting to each `responseParams` whose response has such an attribute, and returns how often. */
static size_t override_parameter(const abut_scene *scene, xml_element *element, const setting *change, abut_word only)
{
    size_t count = 0;
    setting *params = element_setting(element, "responseParams");
    const abut_type_info *response = params ? abut_type_find(scene->context, value_of(element, "response")) : NULL;
    if (response && attribute_find(response, abut_word_of(change->name)) != ABUT_NONE &&
        (only.length == 0 || abut_word_is(only, value_of(element, "name")))) {
        *params =
            (setting){params->name, abut_format("%s&%s=%s", params->value, change->name, change->value), change->where};
        count++;
    }
    for (size_t i = 0; i < element->children.count; i++)
        count += override_parameter(scene, element->children.at[i], change, only);
    return count;
}

/* Splits "part__attribute". */
static setting change_of(const setting *written, abut_word *only)
{
    const char *split = strstr(written->name, "__");
    *only = (abut_word){written->name, split ? (size_t)(split - written->name) : 0};
    return (setting){split ? split + 2 : written->name, written->value, written->where, written->sole};
}

/* A setting that only tunes a solver may be dropped. Any other would change the physics. */
static void report_dropped(abut_scene *scene, const setting *written, const char *name, const char *file)
{
    if (abut_word_among(abut_word_of(name), "iterations tolerance threshold rotateInertia"))
        report_warning(scene, written->where, "'%s' has no effect, since no component in %s spells it out; remove it",
                       written->name, file);
    else if (!is_for_display(name))
        report_error(scene, written->where, "no component in %s spells out '%s'; write it there, or remove it", file,
                     written->name);
}

/* Parameters come second, since the include may also replace the response or all its parameters. */
static void apply_overrides(abut_scene *scene, const xml_element *include, xml_element *root)
{
    bool *used = ABUT_NEW(bool, include->settings.count);
    abut_word only;
    for (size_t i = 0; i < include->settings.count; i++) {
        const setting *written = &include->settings.at[i], change = change_of(written, &only);
        used[i] =
            abut_word_among(abut_word_of(written->name), "href name type") || override_in(root, &change, only) > 0;
    }
    for (size_t i = 0; i < include->settings.count; i++) {
        const setting *written = &include->settings.at[i], change = change_of(written, &only);
        if (!used[i] && override_parameter(scene, root, &change, only) == 0)
            report_dropped(scene, written, change.name, root->where.file);
    }
    abut_free(used);
}

static uint64_t key_of(const xml_element *child)
{
    const char *name = value_of(child, "name");
    return abut_hash(abut_hash(0, child->tag, strlen(child->tag)), name, strlen(name));
}

static void merge(xml_element *into, const xml_element *from)
{
    for (size_t i = 0; i < from->settings.count; i++)
        if (strcmp(from->settings.at[i].name, "name") != 0)
            element_set(into, from->settings.at[i]);
    abut_hash_map earlier = {0};
    for (uint32_t k = 0; k < into->children.count && from->children.count > 0; k++)
        abut_hash_map_add(&earlier, key_of(into->children.at[k]), k);
    for (size_t i = 0; i < from->children.count; i++) {
        xml_element *child = from->children.at[i];
        const uint32_t twin = *value_of(child, "name") ? abut_hash_map_get(&earlier, key_of(child)) : ABUT_NONE;
        if (twin != ABUT_NONE)
            merge(into->children.at[twin], child);
        else
            ABUT_PUSH(into->children, child);
    }
    abut_hash_map_free(&earlier);
}

static void expand(abut_scene *scene, xml_element *element, size_t depth, const chain *files);

static xml_element *read_included(abut_scene *scene, location where, const char *path, size_t depth, const chain *files)
{
    chain inner = {.outer = files};
    stat(path, &inner.file);
    for (; files; files = files->outer)
        if (files->file.st_dev == inner.file.st_dev && files->file.st_ino == inner.file.st_ino) {
            report_error(scene, where, "%s ends up including itself; remove one of the includes", path);
            return NULL;
        }
    if (++scene->loader->includes > MAX_INCLUDES) {
        if (scene->loader->includes == MAX_INCLUDES + 1)
            report_error(scene, where, "there are more than %d includes; put many bodies in one node", MAX_INCLUDES);
        return NULL;
    }
    xml_element *root = xml_read(scene, path, NULL, depth);
    if (root)
        expand(scene, root, depth + 1, &inner);
    return root;
}

static void insert(xml_element *element, const xml_element *include, xml_element *root)
{
    const setting *name = element_setting(include, "name");
    const abut_word inner = abut_word_of(value_of(root, "name")), given = abut_word_of(value_of(include, "name"));
    if (abut_word_is(inner, "_Merge_") || abut_word_is(given, "_Merge_")) {
        merge(element, root);
    } else if (abut_word_among(inner, "Group _Group_") || abut_word_among(given, "Group _Group_")) {
        for (size_t i = 0; i < root->children.count; i++)
            ABUT_PUSH(element->children, root->children.at[i]);
    } else {
        if (name)
            element_set(root, *name);
        ABUT_PUSH(element->children, root);
    }
}

/* The file that an element stands for, or NULL. An unknown tag X may stand for Objects/X.xml. */
static const char *included_file(abut_scene *scene, const xml_element *child)
{
    const char *tried = NULL;
    if (strcmp(child->tag, "include") != 0)
        return abut_type_find(scene->context, child->tag)
                   ? NULL
                   : folders_find(scene->context, child->where.file, abut_format("Objects/%s.xml", child->tag), &tried);
    const setting *href = element_setting(child, "href");
    const char *path = href ? folders_find(scene->context, href->where.file, href->value, &tried) : NULL;
    if (!href)
        report_error(scene, child->where, "this include names no file; add href=\"FILE\"");
    else if (!path)
        report_error(scene, href->where, "cannot find '%s' in %s; correct the name, or add its folder with --data",
                     href->value, tried);
    if (child->children.count > 0)
        report_error(scene, child->where, "an include cannot hold elements; move them beside it");
    return path;
}

/* <Attribute type="a"><Data value="v"/></Attribute> sets a="v" on its parent. */
static void take_attribute(abut_scene *scene, xml_element *element, const xml_element *attribute)
{
    const setting *name = element_setting(attribute, "type");
    const setting *value = attribute->children.count == 1 ? element_setting(attribute->children.at[0], "value") : NULL;
    if (name && value)
        element_set(element, (setting){name->value, value->value, value->where});
    else
        report_error(scene, attribute->where, "write this as <Attribute type=\"NAME\"><Data value=\"V\"/></Attribute>");
}

static void expand(abut_scene *scene, xml_element *element, size_t depth, const chain *files)
{
    xml_element **written = element->children.at;
    const size_t count = element->children.count;
    memset(&element->children, 0, sizeof element->children);
    for (size_t i = 0; i < count; i++) {
        xml_element *child = written[i];
        setting *type = strcmp(child->tag, "Object") == 0 ? element_setting(child, "type") : NULL;
        if (type) {
            child->tag = type->value;
            remove_setting(child, type);
        }
        if (strcmp(child->tag, "Attribute") == 0) {
            take_attribute(scene, element, child);
            continue;
        }
        const char *path = included_file(scene, child);
        xml_element *root = path ? read_included(scene, child->where, path, depth, files) : NULL;
        if (root) {
            apply_overrides(scene, child, root);
            insert(element, child, root);
        } else if (!path && strcmp(child->tag, "include") != 0) {
            expand(scene, child, depth + 1, files);
            ABUT_PUSH(element->children, child);
        }
    }
    abut_free((void *)written);
}

/* NOLINTEND(misc-no-recursion) */

void includes_expand(abut_scene *scene, xml_element *root, size_t depth)
{
    chain outermost = {0};
    stat(root->where.file, &outermost.file);
    expand(scene, root, depth + 1, &outermost);
}
