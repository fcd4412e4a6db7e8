/* abut new: copies of the starting points that come with the library. */
#include "cli.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 40 };

typedef struct creation {
    const abut_context *context;
    const char *name, *kind;
    int result;
} creation;

/* A word of a starting point, and what takes its place. A list of them ends with {0}. */
typedef struct filling {
    const char *word, *text;
} filling;

static void copy_lines(FILE *from, FILE *to, const filling *fillings)
{
    for (char line[512]; fgets(line, sizeof line, from);)
        for (const char *at = line; *at;) {
            const filling *match = fillings;
            while (match->word && strncmp(at, match->word, strlen(match->word)) != 0)
                match++;
            fwrite(match->word ? match->text : at, 1, match->word ? strlen(match->text) : 1, to);
            at += match->word ? strlen(match->word) : 1;
        }
}

/* Returns the exit status. */
static int cannot_make(const char *path, int reason)
{
    complain("cannot make %s: %s; choose another name", path, strerror(reason));
    return reason == EEXIST ? EXIT_BAD_INPUT : EXIT_RUN_FAILED;
}

/* Likewise. */
static int copy_to_new(const char *source, const char *path, const filling *fillings)
{
    FILE *from = fopen(source, "re");
    if (!from) {
        complain("cannot read %s: %s; install Abut again", source, strerror(errno));
        return EXIT_RUN_FAILED;
    }
    FILE *to = fopen(path, "wxe");
    const int reason = errno;
    if (to)
        copy_lines(from, to, fillings);
    fclose(from);
    if (!to)
        return cannot_make(path, reason);
    if (fclose(to) == 0)
        return EXIT_DONE;
    complain("cannot write %s: %s", path, strerror(errno));
    remove(path);
    return EXIT_RUN_FAILED;
}

static void new_scene(void *data)
{
    creation *job = data;
    const char *dot = strrchr(job->name, '.');
    const char *path = abut_format("%s%s", job->name, dot && strcmp(dot, ".scn") == 0 ? "" : ".scn");
    job->result = copy_to_new(abut_stock_file(job->context, "start.scn"), path, &(filling){0});
    if (job->result == EXIT_DONE)
        printf("Wrote %s. Try: abut run %s --time 2 --html replay.html\n", path, path);
}

/* "flat_cone" becomes "FlatCone", for the names of its components. */
static char *in_capitals(const char *name)
{
    char *capitals = abut_format("%s", name), *end = capitals;
    for (const char *at = name; *at; at++)
        if (isalnum((unsigned char)*at))
            *end++ = (char)(at == name || !isalnum((unsigned char)at[-1]) ? toupper((unsigned char)*at) : *at);
    *end = '\0';
    return capitals;
}

/* A plugin hides any other of its name, and so does a component. */
static bool check_name(const creation *job, const char *name)
{
    bool plain = isalpha((unsigned char)*name) && strlen(name) <= LONGEST_NAME;
    for (const char *at = name; *at; at++)
        plain &= isalnum((unsigned char)*at) || *at == '_' || *at == '-';
    if (!plain)
        return complain("'%s' cannot name a plugin; start with a letter, and use up to %d letters, digits, _ and -",
                        name, LONGEST_NAME);
    static const filling endings[] = {{"shape", "CollisionModel"},
                                      {"broad", "BroadPhase"},
                                      {"method", "Intersection"},
                                      {"response", "Response"},
                                      {"force", "ForceField"},
                                      {"probe", "Probe"},
                                      {"law", "Law"},
                                      {"vectorlaw", "Law"},
                                      {"groups", "GroupManager"}};
    const char *ending = NULL; /* of the name of the starting point's component */
    for (size_t k = 0; k < ABUT_COUNT(endings); k++)
        ending = strcmp(job->kind, endings[k].word) == 0 ? endings[k].text : ending;
    if (abut_plugin_find(job->context, name) ||
        (ending && abut_type_find(job->context, abut_format("%s%s", in_capitals(name), ending))))
        return complain(
            "there is already a plugin or a component named after '%s', which this would hide; choose another name",
            name);
    return true;
}

static void new_plugin(void *data)
{
    creation *job = data;
    char *folder = abut_format("%s", job->name);
    for (size_t end = strlen(folder); end > 1 && folder[end - 1] == '/';)
        folder[--end] = '\0';
    const char *slash = strrchr(folder, '/'), *name = slash ? slash + 1 : folder;
    job->result = !check_name(job, name)     ? EXIT_BAD_INPUT
                  : mkdir(folder, 0777) != 0 ? cannot_make(folder, errno)
                                             : EXIT_DONE;

    const filling fillings[] = {{"starter", name},
                                {"Starter", in_capitals(name)},
                                {"@PKGCONFIG@", abut_format("%s/pkgconfig", abut_library_folder(job->context))},
                                {0}};
    const char *const files[][2] = {{abut_format("%s.c", job->kind), abut_format("%s.c", name)},
                                    {abut_format("%s.scn", job->kind), abut_format("%s.scn", name)},
                                    {"Makefile.kit", "Makefile"},
                                    {"test.sh", "test.sh"}};
    for (size_t k = 0; k < ABUT_COUNT(files) && job->result == EXIT_DONE; k++)
        job->result = copy_to_new(abut_stock_file(job->context, abut_format("kit/%s", files[k][0])),
                                  abut_format("%s/%s", folder, files[k][1]), fillings);
    if (job->result == EXIT_DONE)
        printf("Wrote %s/%s.c, with a Makefile, a scene and a test. Try: make -C %s check\n", folder, name, folder);
}

int command_new(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)scene;
    const bool plugin = strcmp(given->argument, "plugin") == 0;
    creation job = {context, given->second, given->kind ? given->kind : "intersector", EXIT_BAD_INPUT};
    if ((!plugin && strcmp(given->argument, "scene") != 0) || !*given->second)
        complain("cannot make a %s named '%s'; `abut help new` says what can be made", given->argument, given->second);
    else if (!plugin && given->kind)
        complain("--kind is for a plugin; remove it");
    else if (abut_call(context, plugin ? new_plugin : new_scene, &job) != ABUT_OK)
        job.result = EXIT_RUN_FAILED;
    return job.result;
}
