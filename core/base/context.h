/* The private definition of a context: the settings that its scenes share. */
#pragma once

#include "base/communicator.h"
#include "base/heap.h"
#include "base/words.h"

struct abut_context {
    heap heap;
    void (*log)(void *user, const abut_message *message);
    bool (*may_allocate)(void *user, size_t bytes);
    void *user;
    uint32_t threads;
    bool failed, checkpoints;
    team *team; /* NULL unless the context runs under MPI */
    const char *library_folder;
    strings plugin_folders, data_folders, write_folders;
    struct registry *registry; /* of the scene layer: the loaded plugins */
};
