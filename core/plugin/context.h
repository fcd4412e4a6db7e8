/* The inside of a context: where it looks for things, and what its modules offer. */
#ifndef CORE_PLUGIN_CONTEXT_H
#define CORE_PLUGIN_CONTEXT_H

#include "base/heap.h"
#include "base/words.h"
#include "team/team.h"

#include <abut/context.h>
#include <abut/plugin.h>

typedef struct module {
    const abut_plugin *plugin;
    const char *stem; /* its file's name, without "lib" and the extension */
} module;

struct abut_context {
    heap heap;
    void (*log)(void *user, const abut_message *message);
    bool (*may_allocate)(void *user, size_t bytes);
    void *user;
    uint32_t threads;
    bool failed, checkpoints;
    team *team; /* NULL unless it has joined one */
    const char *library_folder;
    strings plugin_folders, data_folders, write_folders;
    ABUT_ARRAY(module) modules;
    ABUT_ARRAY(abut_offer) offers;
    abut_table offer_by_name;
};

/* folders.c */
bool is_file(const char *path);
char *folder_of(const char *path);
/* Fills the lists of folders. */
void folders_gather(abut_context *context, const abut_settings *settings);
/* The path of a file that the scene file `from` names, or NULL; then *tried lists the folders. */
char *folders_find(const abut_context *context, const char *from, const char *name, const char **tried);

/* loader.c: loads and registers every module in the plugin folders. */
void modules_load(abut_context *context);
/* Loads one more, from the first folder that has it. False if none has. It is never unloaded, since libraries such as
 * MPI and HDF5 keep state for the whole process. */
bool modules_load_named(abut_context *context, const char *name);

/* optional.c: why a stock component that no plugin offers is missing, and the remedy. NULL if no build lacks it. */
const char *optional_lack(const char *component);

/* registry.c. `file` is for messages. */
void registry_add(abut_context *context, const abut_plugin *plugin, const char *stem, const char *file);
/* The first offer with this interface and all these flags; NULL if there is none. */
const abut_offer *registry_first(const abut_context *context, const char *interface_id, uint32_t flags);
bool type_implements(const abut_component_type *type, const char *interface_id);

/* The components that the core itself provides. */
extern const abut_plugin core_plugin;

#endif
