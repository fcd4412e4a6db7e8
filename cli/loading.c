/* Scenes that the command makes for itself. */
#include "cli.h"

#include <stdlib.h>

int status_of_loading(abut_status status)
{
    return status == ABUT_ERR_INPUT ? EXIT_BAD_INPUT : EXIT_RUN_FAILED;
}

/* The scene is given the file's own path, so that the file is found beside it and messages name the file. */
abut_status load_around(const abut_context *context, const char *path, const char *before, const char *after,
                        const abut_load_options *loading, abut_scene **scene)
{
    char *xml = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&xml, &size);
    abut_status status = ABUT_ERR_MEMORY;
    if (out) {
        const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
        fprintf(out, "<Node>%s filename='%s", before, *name == '@' ? "./" : "");
        abut_write_xml(out, name, strlen(name));
        fprintf(out, "'%s</Node>", after);
    }
    if (out && fclose(out) == 0)
        status = abut_scene_parse(context, path, xml, loading, scene);
    else
        complain("out of memory");
    free(xml);
    return status;
}
