/* Tells whether a checkpoint belongs to a scene. It holds a line for each thing that the author wrote: its name, a tab,
 * and a digest. What a ready pipeline says is left out, so that a later release may change that. So are things that
 * change no motion, and a file counts by its bytes and not by its name. */
#include "host/checkpoint/archive.h"

#include <abut/dynamics.h>

#include <ctype.h>

static void add_line(abut_bytes *text, const char *subject, const char *detail, uint64_t digest)
{
    char *line = abut_format("%s%s\t%016llx\n", subject, detail, (unsigned long long)digest);
    abut_bytes_put(text, line, strlen(line));
    abut_free(line);
}

/* The fingerprint does not depend on the order of the lines. The lines themselves are needed only for checkpoints. */
static void note(abut_scene *scene, const char *subject, const char *detail, uint64_t digest)
{
    scene->host->fingerprint += lasting_hash(lasting_hash(digest, subject, strlen(subject)), detail, strlen(detail));
    if (scene->context->checkpoints)
        add_line(&scene->host->identity, subject, detail, digest);
}

/* Blanks count only for parting words. */
static uint64_t digest_of(const char *value)
{
    uint64_t digest = 0;
    while (*value) {
        size_t length = 0;
        while (value[length] && !isspace((unsigned char)value[length]))
            length++;
        digest = length > 0 ? lasting_hash(digest, value, length) : digest;
        value += length > 0 ? length : 1;
    }
    return digest;
}

static bool is_ready_made(const abut_scene *scene, const char *file)
{
    static const char folder[] = "pipelines/";
    const char *slash = strrchr(file, '/');
    return slash && (size_t)(slash + 1 - file) >= strlen(folder) && starts_with(slash + 1 - strlen(folder), folder) &&
           strcmp(file, scene->root->self->source->where.file) != 0;
}

static void describe(abut_scene *scene, const component_record *each)
{
    const abut_component *component = &each->component;
    const char *path = component->type == &node_type ? abut_node_path(component->node) : abut_path(component);
    if (!is_ready_made(scene, each->source->where.file) ||
        abut_implements(component, ABUT_LOOP_ID " " ABUT_INTEGRATOR_ID))
        note(scene, path, "", digest_of(component->type->name));
    uint64_t revised = 0;
    for (size_t k = 0; k < each->source->revisions.count; k++) {
        const abut_topology_change *change = &each->source->revisions.at[k].change;
        revised = lasting_hash(revised + change->point_count, (const char *)change->removed,
                               change->removed_count * sizeof(uint32_t));
        revised = lasting_hash(revised, (const char *)change->added,
                               change->added_count * abut_corners(change->kind) * sizeof(uint32_t));
    }
    if (revised != 0)
        note(scene, path, "'s mesh", revised);
    if (each->files != 0)
        note(scene, path, "'s file", each->files);
    for (const setting *given = each->source->settings.at;
         given < each->source->settings.at + each->source->settings.count; given++) {
        const uint32_t index = attribute_find(each->offer, abut_word_of(given->name));
        const char *name = index == ABUT_NONE ? given->name : each->offer->attributes[index].name;
        const bool counts = index != ABUT_NONE ? !abut_word_among(abut_word_of(name), "filename room dt")
                                               : abut_word_among(abut_word_of(name), "template src");
        if (!counts || is_ready_made(scene, given->where.file))
            continue;
        char *detail = abut_format(".%s", name);
        note(scene, path, detail, digest_of(given->value));
        abut_free(detail);
    }
}

void identity_note(abut_scene *scene)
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
static const char *first_stranger(const char *one, const char *other)
{
    abut_hash_map known = {0};
    for (; *other; other += line_size(other))
        abut_hash_map_add(&known, abut_hash(0, other, line_size(other)), 0);
    while (*one && abut_hash_map_get(&known, abut_hash(0, one, line_size(one))) != ABUT_NONE)
        one += line_size(one);
    abut_hash_map_free(&known);
    return *one ? one : NULL;
}

/* Format 1 was written while soft.xml had these components, and each has an heir there now. The attributes that are not
 * listed have no effect any more. */
static const struct {
    const char *former, *heir, *attributes;
} heirs[] = {
    {"EulerImplicitSolver", "SoftBodySolver", "rayleighMass rayleighStiffness vdamping"},
    {"CGLinearSolver", "SoftBodySolver", "tolerance"},
    {"MinProximityIntersection", "ExactIntersection", "alarmDistance contactDistance"},
};

/* Adds a stored line as the scene would have it today. `node` is the path that the components' names follow. */
static void migrate_line(abut_bytes *text, const char *line, abut_word node)
{
    const char *name = strncmp(line, node.at, node.length) == 0 ? line + node.length : "";
    for (size_t k = 0; k < ABUT_COUNT(heirs); k++) {
        const size_t length = strlen(heirs[k].former);
        if (strncmp(name, heirs[k].former, length) != 0 ||
            !(starts_with(name + length, "1.") || starts_with(name + length, "1\t")))
            continue;
        const char *detail = name + length + 1;
        char *subject = abut_format("%.*s%s1", (int)node.length, node.at, heirs[k].heir);
        if (*detail == '\t') {
            add_line(text, subject, "", digest_of(heirs[k].heir));
        } else if (abut_word_among((abut_word){detail + 1, strcspn(detail + 1, "\t")}, heirs[k].attributes)) {
            abut_bytes_put(text, subject, strlen(subject));
            abut_bytes_put(text, detail, line_size(detail));
        }
        abut_free(subject);
        return;
    }
    abut_bytes_put(text, line, line_size(line));
}

/* A stored identity, with the heirs in it if the scene includes soft.xml. */
static const char *migrate(const abut_scene *scene, const char *stored)
{
    const abut_component *solver = scene->pipeline->detector;
    if (!solver || !is_ready_made(scene, record_of(solver)->source->where.file))
        return stored;
    const char *path = abut_path(solver);
    abut_bytes text = {0};
    for (const char *line = stored; *line; line += line_size(line))
        migrate_line(&text, line, (abut_word){path, strlen(path) - strlen(solver->name)});
    abut_bytes_put(&text, "", 1);
    return text.at;
}

/* The order of the settings does not count. That of the states does, and `contents` checks it. */
void identity_keep(abut_archive *archive)
{
    if (archive->scene->host->identity_is_stale)
        identity_note(archive->scene);
    const char *own = archive->scene->host->identity.at, *stored = archive_text(archive, "scene", own);
    stored = archive->reads ? migrate(archive->scene, stored) : stored;
    const char *added = archive->reads ? first_stranger(own, stored) : NULL,
               *gone = archive->reads ? first_stranger(stored, own) : NULL;
    if (added || gone)
        archive_refuse(archive,
                       "this checkpoint is of another scene: %.*s %s; give the scene, the files and the options that "
                       "it was made with",
                       (int)strcspn(added ? added : gone, "\t\n"), added ? added : gone,
                       added ? "is new or has changed" : "is gone");
}

static void note_again(void *data)
{
    edits_apply(data);
    identity_note(data);
}

uint64_t abut_scene_fingerprint(const abut_scene *scene)
{
    abut_scene *own = scene->root->self->component.scene;
    if (scene->host->identity_is_stale)
        heap_call(&own->heap, note_again, own);
    return scene->host->fingerprint;
}
