/* Detects a scene's SOFA dialect, and records the translations that it needs. SOFA accepted most of its old names until
 * 2020 or later, long after its defaults had changed, so only a few of them date a scene. */
#include "scene/scene.h"

/* The templates of 2015 that SOFA 25.12 refuses. */
#define OLD_TEMPLATES "ExtVec3f ExtVec3d ExtVec3 ExtVec2f"

static void note(abut_scene *scene, location where, const char *written, const char *meaning)
{
    const uint64_t key = abut_hash(abut_hash(0, written, strlen(written)), meaning, strlen(meaning));
    const uint32_t index =
        abut_hash_map_add(&scene->loader->translation_of, key, (uint32_t)scene->loader->translations.count);
    if (index == scene->loader->translations.count)
        ABUT_PUSH(scene->loader->translations, (abut_translation){where.file, where.line, written, meaning, 0});
    scene->loader->translations.at[index].count++;
}

static void scan_name(abut_scene *scene, location where, const char *name, const abut_component_type *type)
{
    if (abut_word_among(abut_word_of(name), type->old_names))
        note(scene, where, name, type->name);
    else if (type->flags & ABUT_RETIRED && strcmp(name, type->name) == 0)
        note(scene, where, name, "itself, which SOFA has dropped");
}

/* Each word of the text may be a type's name, with parameters after a question mark. */
static void scan_names(abut_scene *scene, const abut_attribute *attribute, const setting *given)
{
    const char *cursor = given->value;
    for (abut_word word; abut_word_next(&cursor, &word);) {
        const char *mark = memchr(word.at, '?', word.length);
        const char *name = word_copy((abut_word){word.at, mark ? (size_t)(mark - word.at) : word.length});
        const abut_type_info *info = abut_type_find(scene->context, name);
        if (info && type_implements(info->type, attribute->choices))
            scan_name(scene, given->where, name, info->type);
    }
}

static void scan_template(abut_scene *scene, const setting *given)
{
    for (const char *at = given->value; *at; at += *at == ',') {
        const abut_word name = {at, strcspn(at, ",")};
        if (abut_word_among(name, OLD_TEMPLATES))
            note(scene, given->where, abut_format("template %.*s", ABUT_WORD(name)), "Vec3d");
        at += name.length;
    }
}

/* Records a component's old names. Returns the first of its settings that dates the scene, or NULL. */
static const setting *scan_component(const component_record *record)
{
    const setting *dating = NULL;
    abut_scene *scene = record->component.scene;
    const setting *pattern = element_setting(record->source, "template");
    scan_name(scene, record->source->where, record->source->tag, record->info->type);
    if (pattern)
        scan_template(scene, pattern);
    for (size_t i = 0; i < record->info->attribute_count; i++) {
        const abut_attribute *attribute = &record->info->attributes[i];
        const setting *given = record->given[i];
        if (given && abut_word_among(abut_word_of(given->name), attribute->old_names)) {
            note(scene, given->where, abut_format("%s.%s", record->info->type->name, given->name), attribute->name);
            dating = !dating && attribute->flags & ABUT_ONLY_2015 ? given : dating;
        }
        if (given && attribute->flags & ABUT_NAMES)
            scan_names(scene, attribute, given);
    }
    return dating;
}

/* Outside the dialect of 2015, a component that is written by an old name keeps the defaults that it had under that
 * name. And a scene of several old names need not give what has since lost its default. */
bool dialect_takes_old_default(const component_record *record, const abut_attribute *attribute)
{
    const abut_scene *scene = record->component.scene;
    if (!attribute->old_initial || scene->loader->old_dialect)
        return attribute->old_initial != NULL;
    if (scene->loader->options.dialect != ABUT_DIALECT_BY_NAMES)
        return false;
    return (scene->loader->old_names > 1 && !attribute->initial) ||
           (!(attribute->flags & ABUT_ONLY_2015) &&
            abut_word_among(abut_word_of(record->source->tag), record->info->type->old_names));
}

static void note_defaults(const component_record *record)
{
    for (size_t i = 0; i < record->info->attribute_count; i++) {
        const abut_attribute *attribute = &record->info->attributes[i];
        if (!record->given[i] && dialect_takes_old_default(record, attribute))
            note(record->component.scene, record->source->where,
                 abut_format("%s with no %s", record->info->type->name, attribute->name), attribute->old_initial);
    }
}

void dialect_choose(abut_scene *scene, abut_dialect wanted)
{
    const setting *dating = NULL;
    for (size_t i = 0; i < scene->parts.count; i++) {
        const setting *found = scan_component(scene->parts.at[i]);
        dating = dating ? dating : found;
    }
    scene->loader->old_names = scene->loader->translations.count;
    scene->loader->old_dialect = wanted == ABUT_DIALECT_2015;
    if (wanted == ABUT_DIALECT_BY_NAMES && dating && scene->loader->old_names > 1) {
        scene->loader->old_dialect = true;
        abut_log(scene->context, ABUT_NOTE, dating->where.file, dating->where.line,
                 "'%s' and other old names date this scene to 2015, so it gets that year's defaults, such as Rayleigh "
                 "damping of 0.1; --dialect 2025 gives today's, and --dialect 2015 silences this",
                 dating->name);
    }
    for (size_t i = 0; i < scene->parts.count; i++)
        note_defaults(scene->parts.at[i]);
    abut_hash_map_free(&scene->loader->translation_of);
}

bool abut_is_old_dialect(const abut_scene *scene)
{
    return scene->loader->old_dialect;
}

const abut_translation *abut_scene_translations(const abut_scene *scene, size_t *count)
{
    *count = scene->loader->translations.count;
    return scene->loader->translations.at;
}
