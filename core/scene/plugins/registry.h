/* Finding and loading plugins, and the component types that they register. */
#pragma once

#include "world/world.h"

typedef struct module {
    const abut_plugin *plugin;
    const char *stem; /* its file's name, without "lib" and the extension */
} module;

struct registry {
    ABUT_ARRAY(module) modules;
    ABUT_ARRAY(abut_type_info) types;
    abut_hash_map type_by_name;
};

/* folders.c */
bool is_file(const char *path);
char *folder_of(const char *path);
/* Fills the lists of folders. */
void folders_gather(abut_context *context, const abut_settings *settings);
/* Resolves a file name written in the scene file `from`. NULL if not found; then *tried lists the folders searched. */
char *folders_find(const abut_context *context, const char *from, const char *name, const char **tried);

/* loader.c: loads and registers every module in the plugin folders. */
void modules_load(abut_context *context);
/* Loads a module by name, from the first folder that has it. False if none has. It is never unloaded, since libraries
 * such as MPI and HDF5 keep state for the whole process. */
bool modules_load_named(abut_context *context, const char *name);

/* optional.c: why a stock component that no plugin offers is missing, and the remedy. NULL if no build lacks it. */
const char *optional_missing(const char *component);

/* registry.c. `file` is for messages. */
void registry_add(abut_context *context, const abut_plugin *plugin, const char *stem, const char *file);
/* The first registered type with this interface and all these flags, or NULL. */
const abut_type_info *registry_first(const abut_context *context, const char *interface_id, uint32_t flags);

/* The components that the core itself provides. */
extern const abut_plugin core_plugin;
