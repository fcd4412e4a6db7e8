/* Tells whether a checkpoint belongs to a scene. The identity has a line for each thing that the author wrote: its
 * name, a tab, and a digest. The contents of stock pipelines are left out, so that a later release may change them. So
 * are things that change no motion, and a file counts by its bytes and not by its name. */
#include "host/checkpoint/archive.h"

#include <ctype.h>

static void add_line(abut_bytes *text, const char *subject, const char *detail, uint64_t digest)
{
    char *line = abut_format("%s%s\t%016llx\n", subject, detail, (unsigned long long)digest);
    abut_bytes_put(text, line, strlen(line));
    abut_free(line);
}

/* The fingerprint does not depend on the order of the lines. The lines themselves are needed only for checkpoints. */
static void add_entry(abut_scene *scene, const char *subject, const char *detail, uint64_t digest)
{
    scene->host->fingerprint += stable_hash(stable_hash(digest, subject, strlen(subject)), detail, strlen(detail));
    if (scene->context->checkpoints)
        add_line(&scene->host->identity, subject, detail, digest);
}

/* Hashes the words of a value, ignoring the amount of white space. */
static uint64_t digest_of(const char *value)
{
    uint64_t digest = 0;
    while (*value) {
        size_t length = 0;
        while (value[length] && !isspace((unsigned char)value[length]))
            length++;
        digest = length > 0 ? stable_hash(digest, value, length) : digest;
        value += length > 0 ? length : 1;
    }
    return digest;
}

static bool is_stock(const abut_scene *scene, const char *file)
{
    static const char folder[] = "pipelines/";
    const char *slash = strrchr(file, '/');
    return slash && (size_t)(slash + 1 - file) >= strlen(folder) && starts_with(slash + 1 - strlen(folder), folder) &&
           strcmp(file, host_file(scene)) != 0;
}

static void describe(abut_scene *scene, const component_record *record)
{
    const abut_component *component = &record->component;
    const char *path = component->type == &node_type ? abut_node_path(component->node) : abut_path(component);
    if (!is_stock(scene, record->source->where.file) || abut_implements(component, ABUT_LOOP_ID " " ABUT_INTEGRATOR_ID))
        add_entry(scene, path, "", digest_of(component->type->name));
    uint64_t revised = 0;
    for (size_t k = 0; k < record->source->revisions.count; k++) {
        const abut_topology_change *change = &record->source->revisions.at[k].change;
        revised = stable_hash(revised + change->point_count, (const char *)change->removed,
                              change->removed_count * sizeof(uint32_t));
        revised = stable_hash(revised, (const char *)change->added,
                              change->added_count * abut_corners(change->kind) * sizeof(uint32_t));
    }
    if (revised != 0)
        add_entry(scene, path, "'s mesh", revised);
    if (record->files != 0)
        add_entry(scene, path, "'s file", record->files);
    for (const setting *given = record->source->settings.at;
         given < record->source->settings.at + record->source->settings.count; given++) {
        const uint32_t index = attribute_find(record->info, abut_word_of(given->name));
        const char *name = index == ABUT_NONE ? given->name : record->info->attributes[index].name;
        const bool counts = index != ABUT_NONE ? !abut_word_among(abut_word_of(name), "filename room dt")
                                               : abut_word_among(abut_word_of(name), "template src");
        if (!counts || is_stock(scene, given->where.file))
            continue;
        char *detail = abut_format(".%s", name);
        add_entry(scene, path, detail, digest_of(given->value));
        abut_free(detail);
    }
}

void identity_update(abut_scene *scene)
{
    scene->host->identity.count = scene->host->fingerprint = 0;
    scene->host->identity_is_stale = false;
    for (size_t p = 0; p < scene->parts.count; p++)
        if (!(scene->parts.at[p]->component.type->flags & ABUT_DISPLAY))
            describe(scene, scene->parts.at[p]);
    abut_bytes_put(&scene->host->identity, "", 1);
}

static size_t line_size(const char *line)
{
    const size_t length = strcspn(line, "\n");
    return length + (line[length] != '\0');
}

/* The first line of one text that the other lacks, or NULL. */
static const char *first_missing(const char *one, const char *other)
{
    abut_hash_map known = {0};
    for (; *other; other += line_size(other))
        abut_hash_map_add(&known, abut_hash(0, other, line_size(other)), 0);
    while (*one && abut_hash_map_get(&known, abut_hash(0, one, line_size(one))) != ABUT_NONE)
        one += line_size(one);
    abut_hash_map_free(&known);
    return *one ? one : NULL;
}

/* Format 1 was written while soft.xml had these components, and each has a successor there now. The attributes that are
 * not listed have no effect any more. */
static const struct {
    const char *former, *successor, *attributes;
} renames[] = {
    {"EulerImplicitSolver", "SoftBodySolver", "rayleighMass rayleighStiffness vdamping"},
    {"CGLinearSolver", "SoftBodySolver", "tolerance"},
    {"MinProximityIntersection", "ExactIntersection", "alarmDistance contactDistance"},
};

/* Adds a stored line as the scene would have it today. `node` is the path that the components' names follow. */
static void migrate_line(abut_bytes *text, const char *line, abut_word node)
{
    const char *name = strncmp(line, node.at, node.length) == 0 ? line + node.length : "";
    for (size_t k = 0; k < ABUT_COUNT(renames); k++) {
        const size_t length = strlen(renames[k].former);
        if (strncmp(name, renames[k].former, length) != 0 ||
            !(starts_with(name + length, "1.") || starts_with(name + length, "1\t")))
            continue;
        const char *detail = name + length + 1;
        char *subject = abut_format("%.*s%s1", (int)node.length, node.at, renames[k].successor);
        if (*detail == '\t') {
            add_line(text, subject, "", digest_of(renames[k].successor));
        } else if (abut_word_among((abut_word){detail + 1, strcspn(detail + 1, "\t")}, renames[k].attributes)) {
            abut_bytes_put(text, subject, strlen(subject));
            abut_bytes_put(text, detail, line_size(detail));
        }
        abut_free(subject);
        return;
    }
    abut_bytes_put(text, line, line_size(line));
}

/* A stored identity, with the successors' names in it if the scene includes soft.xml. */
static const char *migrate(const abut_scene *scene, const char *stored)
{
    const abut_component *solver = scene->pipeline->detector;
    if (!solver || !is_stock(scene, record_of(solver)->source->where.file))
        return stored;
    const char *path = abut_path(solver);
    abut_bytes text = {0};
    for (const char *line = stored; *line; line += line_size(line))
        migrate_line(&text, line, (abut_word){path, strlen(path) - strlen(solver->name)});
    abut_bytes_put(&text, "", 1);
    return text.at;
}

/* The order of the settings does not matter. That of the states does, and contents.c checks it. */
void identity_keep(abut_archive *archive)
{
    if (archive->scene->host->identity_is_stale)
        identity_update(archive->scene);
    const char *current = archive->scene->host->identity.at, *stored = archive_text(archive, "scene", current);
    if (!archive->reads)
        return;
    stored = migrate(archive->scene, stored);
    const char *added = first_missing(current, stored), *gone = first_missing(stored, current);
    if (added || gone)
        archive_refuse(archive,
                       "this checkpoint is of another scene: %.*s %s; give the scene, the files and the options that "
                       "it was made with",
                       (int)strcspn(added ? added : gone, "\t\n"), added ? added : gone,
                       added ? "is new or has changed" : "is gone");
}

static void refresh(void *data)
{
    edits_apply(data);
    identity_update(data);
}

uint64_t abut_scene_fingerprint(const abut_scene *scene)
{
    abut_scene *writable = scene->root->self->component.scene;
    if (scene->host->identity_is_stale)
        heap_call(&writable->heap, refresh, writable);
    return scene->host->fingerprint;
}
