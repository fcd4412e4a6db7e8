/* Resolves the paths of result files. */
#pragma once

#include <abut/output.h>

#include <limits.h>

#define PARTIAL_SUFFIX ".partial"

/* Replaces a path by where its symbolic links lead. False unless that is an ordinary file, or none. */
bool path_follow_links(char path[PATH_MAX]);
/* Whether a path is standard output or error, a terminal, a pipe or the like, where writing replaces nothing. */
bool path_is_stream(const char *path);
/* Whether the file that a path leads to is, or would be, in or below a folder. */
bool path_is_within(const char *path, const char *folder);
/* Backs up `file`, unless it is empty, as `name` with the first free number before its extension. If `file` is `name`
 * itself, it also stays there until it is replaced. Logs a note with the reason. False, with errno set, on failure. */
bool path_set_aside(const abut_context *context, const char *file, const char *name, const char *reason);

/* output.c: the file that an output's bytes are in until it is complete. */
const char *output_partial_path(const abut_output *output);
