/* Where plugins and data files are sought. */
#include "scene/plugins/registry.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_folder(const char *path)
{
    struct stat kind;
    return stat(path, &kind) == 0 && S_ISDIR(kind.st_mode);
}

bool is_file(const char *path)
{
    struct stat kind;
    return stat(path, &kind) == 0 && S_ISREG(kind.st_mode);
}

char *folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? word_copy((abut_word){path, slash == path ? 1 : (size_t)(slash - path)}) : abut_format(".");
}

/* The folder of the core library, found at run time so that a build tree works and an install can be moved. */
static const char *library_folder(void)
{
    Dl_info library;
    char path[PATH_MAX];
    return dladdr(&core_plugin, &library) && realpath(library.dli_fname, path) ? folder_of(path) : ABUT_LIBDIR;
}

static void add_named(const abut_context *context, strings *folders, abut_word name, const char *purpose)
{
    const char *folder = word_copy(name);
    if (access(folder, F_OK) != 0)
        abut_log(context, ABUT_WARNING, folder, 0, "this %s folder does not exist; check its name", purpose);
    ABUT_PUSH(*folders, folder);
}

static void add_users(const abut_context *context, strings *folders, const char *const *given, const char *variable,
                      const char *purpose)
{
    for (; given && *given; given++)
        add_named(context, folders, abut_word_of(*given), purpose);
    for (const char *list = getenv(variable); list && *list;) {
        const size_t length = strcspn(list, ":");
        if (length > 0)
            add_named(context, folders, (abut_word){list, length}, purpose);
        list += length + (list[length] == ':');
    }
}

void folders_gather(abut_context *context, const abut_settings *settings)
{
    const char *library = context->library_folder = library_folder();
    add_users(context, &context->plugin_folders, settings->plugin_folders, "ABUT_PLUGIN_PATH", "plugin");
    ABUT_PUSH(context->plugin_folders, abut_format("%s/abut-%u", library, ABUT_ABI_VERSION));

    add_users(context, &context->data_folders, settings->data_folders, "ABUT_DATA_PATH", "data");
    const char *beside = abut_format("%s/share/abut", folder_of(library));
    ABUT_PUSH(context->data_folders, is_folder(beside) ? beside : ABUT_DATADIR);

    add_users(context, &context->write_folders, settings->write_folders, "ABUT_WRITE_PATH", "output");
}

const char *abut_library_folder(const abut_context *context)
{
    return context->library_folder;
}

const char *abut_stock_file(const abut_context *context, const char *name)
{
    return abut_format("%s/%s", context->data_folders.at[context->data_folders.count - 1], name);
}

static char *file_in(const char *folder, const char *name)
{
    char *path =
        name[0] == '/' || strcmp(folder, ".") == 0 ? abut_format("%s", name) : abut_format("%s/%s", folder, name);
    if (is_file(path))
        return path;
    abut_free(path);
    return NULL;
}

char *folders_find(const abut_context *context, const char *from, const char *name, const char **tried)
{
    char *portable = abut_format("%s", name);
    for (char *at = portable; (at = strchr(at, '\\'));)
        *at = '/';

    strings folders = {0};
    ABUT_PUSH(folders, folder_of(portable[0] == '/' ? portable : from));
    if (portable[0] != '/' && !starts_with(portable, "./") && !starts_with(portable, "../"))
        for (size_t i = 0; i < context->data_folders.count; i++)
            ABUT_PUSH(folders, context->data_folders.at[i]);

    char *path = NULL;
    for (size_t i = 0; i < folders.count && !path; i++)
        path = file_in(folders.at[i], portable);
    if (!path)
        *tried = strings_join(&folders, ", ");
    abut_free(folders.at);
    abut_free(portable);
    return path;
}
