/* abut new: copies of the starting points that come with the library. */
#include "cli.h"

#include <errno.h>
#include <string.h>

typedef struct creation {
    const abut_context *context;
    const char *name;
    int result;
} creation;

/* Returns the exit status. */
static int copy_to_new(const char *source, const char *path)
{
    FILE *from = fopen(source, "re"), *to = from ? fopen(path, "wxe") : NULL;
    const int reason = errno;
    for (int byte = 0; to && (byte = getc(from)) != EOF;)
        putc(byte, to);
    if (from)
        fclose(from);
    if (!to) {
        complain("cannot make %s from %s: %s; choose another name", path, source, strerror(reason));
        return reason == EEXIST ? EXIT_BAD_INPUT : EXIT_RUN_FAILED;
    }
    if (fclose(to) == 0)
        return EXIT_DONE;
    complain("cannot write %s: %s", path, strerror(errno));
    remove(path);
    return EXIT_RUN_FAILED;
}

static void new_scene(void *data)
{
    creation *work = data;
    const char *dot = strrchr(work->name, '.');
    const char *path = abut_format("%s%s", work->name, dot && strcmp(dot, ".scn") == 0 ? "" : ".scn");
    const char *source = abut_stock_file(work->context, "start.scn");
    work->result = copy_to_new(source, path);
    if (work->result == EXIT_DONE)
        printf("Wrote %s. Try: abut run %s --time 2 --html replay.html\n", path, path);
}

int command_new(const abut_context *context, abut_scene *scene, const options *given)
{
    static const struct {
        const char *kind;
        void (*make)(void *data);
    } kinds[] = {{"scene", new_scene}};
    (void)scene;
    creation work = {context, given->second, EXIT_RUN_FAILED};
    for (size_t i = 0; i < ABUT_COUNT(kinds) && *given->second; i++)
        if (strcmp(given->argument, kinds[i].kind) == 0)
            return abut_call(context, kinds[i].make, &work) == ABUT_OK ? work.result : EXIT_RUN_FAILED;
    complain("cannot make a %s named '%s'; `abut help new` says what can be made", given->argument, given->second);
    return EXIT_BAD_INPUT;
}
