/* Finds the files that a URDF file names by package:// and file://. */
#include "urdf.h"

#include <stdlib.h>
#include <unistd.h>

enum { MAX_ASCENT = 16 };

/* What follows the scheme, or NULL if the URI has another. */
static const char *after(const char *uri, const char *scheme)
{
    return strncmp(uri, scheme, strlen(scheme)) == 0 ? uri + strlen(scheme) : NULL;
}

static char *if_present(char *path)
{
    if (access(path, F_OK) == 0)
        return path;
    abut_free(path);
    return NULL;
}

/* Seeks a path in the URDF file's folder and those above it. The result is relative to that folder. */
static char *find_above(const char *urdf_path, const char *path)
{
    const char *slash = strrchr(urdf_path, '/');
    const int length = slash ? (int)(slash + 1 - urdf_path) : 0;
    char ascent[3 * MAX_ASCENT + 1] = "";
    for (size_t k = 0; k < MAX_ASCENT; memcpy(ascent + 3 * k++, "../", 4)) {
        char *found = if_present(abut_format("%.*s%s%s", length, urdf_path, ascent, path));
        if (found)
            return memmove(found, found + length, strlen(found + length) + 1);
    }
    return NULL;
}

/* Seeks a path in the folders that an environment variable lists. */
static char *find_listed(const char *variable, const char *inner, const char *path)
{
    char *found = NULL;
    for (const char *at = getenv(variable); at && *at && !found; at += *at == ':') {
        const size_t length = strcspn(at, ":");
        found = *at == '/' ? if_present(abut_format("%.*s%s/%s", (int)length, at, inner, path)) : NULL;
        at += length;
    }
    return found;
}

char *mesh_path(const char *urdf_path, const char *uri)
{
    const char *file = after(uri, "file://"), *path = after(uri, "package://");
    path = path ? path : after(uri, "model://");
    if (!path)
        return abut_format("%s", file ? file : uri);
    char *found = find_above(urdf_path, path);
    found = found ? found : find_listed("ROS_PACKAGE_PATH", "", path);
    found = found ? found : find_listed("AMENT_PREFIX_PATH", "/share", path);
    if (!found && strchr(path, '/')) /* the package's folder may have another name, as a download's often has */
        found = find_above(urdf_path, strchr(path, '/') + 1);
    return found ? found : abut_format("%s", path); /* which the scene seeks in its data folders */
}
