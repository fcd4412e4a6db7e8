/* Resolves the paths of result files, and renames earlier files so that they are not overwritten. */
#include "base/paths.h"

#include "base/words.h"

#include <abut/context.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* The length of a path's folder part, with its slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* The links of /proc, to which /dev/stdout leads, stand for files that are already open, and cannot be replaced. */
bool path_follow_links(char path[PATH_MAX])
{
    struct stat kind, proc;
    const bool has_proc = lstat("/proc/self", &proc) == 0;
    for (uint32_t links = 0; lstat(path, &kind) == 0; links++) {
        if (!S_ISLNK(kind.st_mode) || (has_proc && kind.st_dev == proc.st_dev) || links == MAX_LINKS)
            return S_ISREG(kind.st_mode);
        char next[PATH_MAX] = {0};
        const ssize_t length = readlink(path, next, sizeof next - 1);
        const size_t folder = *next != '/' ? (size_t)folder_length(path) : 0;
        if (length <= 0 || folder + (size_t)length >= PATH_MAX)
            return false;
        memcpy(path + folder, next, (size_t)length + 1);
    }
    return true;
}

static bool is_open_already(const char *path)
{
    int64_t descriptor = 0;
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
           (starts_with(path, "/dev/fd/") && abut_word_integer(abut_word_of(path + strlen("/dev/fd/")), &descriptor));
}

bool path_is_stream(const char *path)
{
    struct stat kind;
    return strcmp(path, "-") == 0 || is_open_already(path) ||
           (stat(path, &kind) == 0 && (S_ISCHR(kind.st_mode) || S_ISFIFO(kind.st_mode)));
}

/* Folders that do not exist yet are left off the end. One of them named ".." could lead anywhere. */
bool path_is_within(const char *path, const char *folder)
{
    char target[PATH_MAX + 1] = {0}, real[PATH_MAX], top[PATH_MAX];
    snprintf(target, PATH_MAX, "%s", path);
    if (!realpath(folder, top) || (!path_follow_links(target) && !realpath(path, target)))
        return false;
    target[folder_length(target)] = '\0';
    while (!realpath(*target ? target : ".", real)) {
        if (!*target)
            return false;
        target[strlen(target) - 1] = '\0';
        if (strcmp(target + folder_length(target), "..") == 0)
            return false;
        target[folder_length(target)] = '\0';
    }
    const size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    return strncmp(real, top, length) == 0 && (real[length] == '/' || real[length] == '\0');
}

uint64_t abut_file_key(const char *path)
{
    if (path && strcmp(path, "-") == 0)
        return 1;
    if (!path || !*path || is_open_already(path))
        return 0;
    struct stat found;
    char target[PATH_MAX], folder[PATH_MAX];
    const char *name = "";
    if (stat(path, &found) != 0) {
        snprintf(target, sizeof target, "%s", path);
        path_follow_links(target);
        name = target + folder_length(target);
        snprintf(folder, sizeof folder, "%.*s.", folder_length(target), target);
        if (stat(folder, &found) != 0)
            return 0;
    }
    const uint64_t place[] = {found.st_dev, found.st_ino};
    return S_ISREG(found.st_mode) || S_ISDIR(found.st_mode)
               ? abut_hash(abut_hash(0, place, sizeof place), name, strlen(name)) | 1U
               : 0;
}

/* Gives a file a second name, unless that is taken. Where the file system has no hard links, the first name goes. */
static bool add_name(const char *file, const char *name)
{
    return link(file, name) == 0 || (errno != EEXIST && access(name, F_OK) != 0 && rename(file, name) == 0);
}

bool path_set_aside(const abut_context *context, const char *file, const char *name, const char *reason)
{
    struct stat kind;
    if (stat(file, &kind) != 0 || !S_ISREG(kind.st_mode) || kind.st_size == 0)
        return true;
    const char *base = name + folder_length(name), *dot = strrchr(base, '.');
    dot = dot && dot > base ? dot : base + strlen(base);
    char aside[PATH_MAX + 32];
    struct stat taken;
    uint32_t number = 0;
    for (bool is_free = false; !is_free;) {
        const int length =
            snprintf(aside, sizeof aside, "%.*s.%u%s" PARTIAL_SUFFIX, (int)(dot - name), name, ++number, dot);
        const bool is_being_written = lstat(aside, &taken) == 0;
        aside[(size_t)length - strlen(PARTIAL_SUFFIX)] = '\0';
        is_free = !is_being_written &&
                  (lstat(aside, &taken) != 0 || (taken.st_ino == kind.st_ino && taken.st_dev == kind.st_dev));
    }
    if (lstat(aside, &taken) != 0 && !add_name(file, aside))
        return false;
    if (strcmp(file, name) != 0)
        unlink(file);
    abut_log(context, ABUT_NOTE, file, 0, "%s, so it is kept as %s", reason, aside);
    return true;
}
