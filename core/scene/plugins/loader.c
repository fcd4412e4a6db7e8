/* Opens modules with libltdl. A folder may hold faster builds of its modules in a subfolder named for a processor. */
#include "scene/plugins/registry.h"

#include <dirent.h>
#include <dlfcn.h>
#include <ltdl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* libltdl keeps its list of modules, and its last error, in globals. */
static pthread_mutex_t ltdl_lock = PTHREAD_MUTEX_INITIALIZER;

static void close_module(void *handle)
{
    pthread_mutex_lock(&ltdl_lock);
    lt_dlclose(handle);
    lt_dlexit();
    pthread_mutex_unlock(&ltdl_lock);
}

static const char *faster_subfolder(void)
{
#ifdef __x86_64__
    const char *wanted = getenv("ABUT_CPU");
    if (!(wanted && strcmp(wanted, "baseline") == 0) && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
        return "avx2";
#endif
    return NULL;
}

/* libltdl binds symbols only at their first call, and says "file not found" whatever went wrong. So the system's loader
 * tries the module first. A `resident` one is never unloaded. NULL after an error. */
static lt_dlhandle open_module(abut_context *context, const char *path, bool resident, const abut_plugin **plugin)
{
    void *bound = dlopen(path, RTLD_NOW | (resident ? RTLD_NODELETE : 0));
    lt_dlhandle handle = NULL;
    if (bound) {
        pthread_mutex_lock(&ltdl_lock);
        const bool started = lt_dlinit() == 0;
        handle = started ? lt_dlopen(path) : NULL;
        *plugin = handle ? lt_dlsym(handle, "abut_plugin_entry") : NULL;
        if (started && !handle)
            lt_dlexit();
        pthread_mutex_unlock(&ltdl_lock);
        dlclose(bound);
    }
    if (!handle)
        abut_log(context, ABUT_ERROR, path, 0,
                 "cannot load this plugin (%s); rebuild it, or move it out of the plugin folder",
                 bound ? "libltdl failed" : dlerror());
    context->failed |= !handle;
    return handle;
}

static void load_module(abut_context *context, const char *path, const char *stem, bool resident)
{
    const abut_plugin *plugin = NULL;
    lt_dlhandle handle = open_module(context, path, resident, &plugin);
    if (!handle)
        return;
    abut_defer(close_module, handle);
    if (!plugin) {
        abut_log(context, ABUT_WARNING, path, 0,
                 "this is no plugin, since it lacks ABUT_PLUGIN(...); add that, or move it out of the plugin folder");
    } else if (plugin->abi_version != ABUT_ABI_VERSION) {
        abut_log(context, ABUT_ERROR, path, 0,
                 "the plugin '%s' was built for ABI version %u, but this Abut has version %u; rebuild it against this "
                 "Abut, or move it out of the plugin folder",
                 plugin->name ? plugin->name : stem, plugin->abi_version, ABUT_ABI_VERSION);
        context->failed = true;
    } else {
        registry_add(context, plugin, stem, path);
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

/* Adds the names of a folder's modules to a sorted list. */
static void list_modules(const char *path, strings *names)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    abut_defer(close_folder, folder);
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        const char *dot = strrchr(entry->d_name, '.');
        if (dot && entry->d_name[0] != '.' && strcmp(dot, ".so") == 0)
            ABUT_PUSH(*names, abut_format("%s", entry->d_name));
    }
    if (names->count > 0)
        qsort((void *)names->at, names->count, sizeof names->at[0], by_name);
}

void modules_load(abut_context *context)
{
    const char *subfolder = faster_subfolder();
    abut_hash_map seen = {0};
    uint32_t count = 0;
    for (size_t f = 0; f < context->plugin_folders.count; f++) {
        const char *folder = context->plugin_folders.at[f];
        strings names = {0};
        list_modules(folder, &names);
        list_modules(abut_format("%s/avx2", folder), &names);
        if (is_file(folder)) {
            ABUT_PUSH(names, strrchr(folder, '/') ? strrchr(folder, '/') + 1 : folder);
            folder = folder_of(folder);
        }
        for (size_t i = 0; i < names.count; i++, count++) {
            const char *name = names.at[i], *start = name + (starts_with(name, "lib") ? strlen("lib") : 0);
            if (abut_hash_map_add(&seen, abut_hash(0, name, strlen(name)), count) != count)
                continue; /* an earlier folder has a module of this name */
            const char *faster = subfolder ? abut_format("%s/%s/%s", folder, subfolder, name) : NULL;
            const char *path = faster && access(faster, F_OK) == 0 ? faster : abut_format("%s/%s", folder, name);
            const char *dot = strrchr(start, '.');
            if (access(path, F_OK) != 0 && is_file(abut_format("%s/avx2/%s", folder, name))) {
                abut_log(context, ABUT_ERROR, path, 0,
                         "this plugin is built only for AVX2; run `make` in its build folder for the other build");
                context->failed = true;
                return;
            }
            load_module(context, path, word_copy((abut_word){start, dot ? (size_t)(dot - start) : strlen(start)}),
                        false);
        }
    }
    abut_hash_map_free(&seen);
}

bool modules_load_named(abut_context *context, const char *name)
{
    for (size_t f = 0; f < context->plugin_folders.count; f++) {
        const char *path = abut_format("%s/%s", context->plugin_folders.at[f], name);
        if (access(path, F_OK) == 0) {
            load_module(context, path, name, true);
            return true;
        }
    }
    return false;
}

const abut_plugin *abut_plugin_find(const abut_context *context, const char *name)
{
    for (size_t i = 0; i < context->registry->modules.count; i++) {
        const module *loaded = &context->registry->modules.at[i];
        if (strcmp(loaded->plugin->name, name) == 0 || strcmp(loaded->stem, name) == 0 ||
            (starts_with(name, "lib") && strcmp(loaded->stem, name + strlen("lib")) == 0))
            return loaded->plugin;
    }
    return NULL;
}
