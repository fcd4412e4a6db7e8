/* The part of the file that is the same for every run: the page, and three.js from the system. */
#include "replay.h"

#include <errno.h>
#include <stdlib.h>

bool page_write(const abut_context *context, FILE *stream)
{
    const char *named = getenv("ABUT_THREE");
    const char *path = abut_format("%s/three.min.js", named && *named ? named : replay_three_folder);
    FILE *three = fopen(path, "rbe");
    char buffer[BUFSIZ];
    size_t size = three ? fread(buffer, 1, sizeof buffer, three) : 0;
    const bool found = size > 0;
    if (found) {
        fprintf(stream, "%s<script>", (const char *)replay_page);
        for (; size > 0; size = fread(buffer, 1, sizeof buffer, three))
            fwrite(buffer, 1, size, stream);
        fputs("\n</script>\n", stream);
    } else {
        abut_log(
            context, ABUT_ERROR, path, 0,
            "a replay needs three.js, which cannot be read: %s; install the package libjs-three, or set ABUT_THREE "
            "to the folder that holds three.min.js",
            three && !ferror(three) ? "the file is empty" : strerror(errno));
    }
    if (three)
        fclose(three);
    return found;
}
