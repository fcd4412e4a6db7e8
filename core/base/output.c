#include "base/words.h"

#include <abut/containers.h>
#include <abut/context.h>
#include <abut/output.h>

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGESTED = 4096, MOST_LINKS = 40 };

struct abut_output {
    const abut_context *context;
    FILE *stream;
    bool direct; /* written in place */
    bool continues;
    bool failed; /* and that has been reported */
    char path[PATH_MAX];
    char target[PATH_MAX]; /* where the path's symbolic links lead */
    char partial[PATH_MAX + sizeof ".partial"];
};

static abut_status report(const abut_context *context, const char *path, int cause)
{
    abut_log(context, ABUT_ERROR, path, 0, "cannot write this file: %s; %s", strerror(cause),
             cause == EPIPE ? "check the program that reads it"
                            : "check that its folder exists, can be written and has room");
    return ABUT_ERR_OUTPUT;
}

/* 0 if the file is shorter. */
static uint64_t digest_of(const char *path, uint64_t length)
{
    char tail[DIGESTED];
    const size_t size = length < DIGESTED ? (size_t)length : DIGESTED;
    FILE *file = fopen(path, "rbe");
    const bool read = file && length <= INT64_MAX && fseeko(file, (off_t)(length - size), SEEK_SET) == 0 &&
                      fread(tail, 1, size, file) == size;
    if (file)
        fclose(file);
    return read ? lasting_hash(0, tail, size) | 1U : 0;
}

static bool copy_start(const char *path, uint64_t length, FILE *to)
{
    char bytes[1 << 16];
    FILE *from = fopen(path, "rbe");
    for (size_t size = 1; from && length > 0 && size > 0; length -= size)
        size = fwrite(bytes, 1, fread(bytes, 1, length < sizeof bytes ? (size_t)length : sizeof bytes, from), to);
    if (from)
        fclose(from);
    return length == 0;
}

/* False unless the links end at an ordinary file, or at none. Those of /proc, to which /dev/stdout leads, stand for
 * files that are already open, and cannot be replaced. */
static bool follow_links(char path[PATH_MAX])
{
    struct stat kind, proc;
    const bool has_proc = lstat("/proc/self", &proc) == 0;
    for (uint32_t links = 0; lstat(path, &kind) == 0; links++) {
        if (!S_ISLNK(kind.st_mode) || (has_proc && kind.st_dev == proc.st_dev) || links == MOST_LINKS)
            return S_ISREG(kind.st_mode);
        char next[PATH_MAX] = {0};
        const ssize_t length = readlink(path, next, sizeof next - 1);
        const char *slash = strrchr(path, '/');
        const size_t folder = slash && *next != '/' ? (size_t)(slash - path) + 1 : 0;
        if (length <= 0 || folder + (size_t)length >= PATH_MAX)
            return false;
        memcpy(path + folder, next, (size_t)length + 1);
    }
    return true;
}

static void open_stream(abut_output *output, abut_bookmark mark)
{
    const bool marked = mark.length > 0 && mark.digest != 0 && !output->direct;
    if (marked && digest_of(output->partial, mark.length) == mark.digest &&
        truncate(output->partial, (off_t)mark.length) == 0) {
        output->stream = fopen(output->partial, "abe");
        output->continues = true;
        return;
    }
    output->continues = marked && digest_of(output->path, mark.length) == mark.digest;
    /* Appending spares what a log on standard output already holds. */
    output->stream = output->direct ? fopen(output->path, "abe") : fopen(output->partial, "wbe");
    if (output->stream && output->continues && !copy_start(output->path, mark.length, output->stream)) {
        const int cause = errno;
        fclose(output->stream);
        output->stream = NULL;
        errno = cause;
    }
}

uint64_t abut_file_key(const char *path)
{
    if (!path || !*path || strncmp(path, "/dev/", strlen("/dev/")) == 0)
        return 0;
    struct stat found;
    const char *name = "";
    if (stat(path, &found) != 0) {
        const char *slash = strrchr(path, '/');
        char folder[PATH_MAX];
        name = slash ? slash + 1 : path;
        snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
        if (stat(folder, &found) != 0)
            return 0;
    }
    const uint64_t place[] = {found.st_dev, found.st_ino};
    return S_ISREG(found.st_mode) || S_ISDIR(found.st_mode)
               ? abut_hash(abut_hash(0, place, sizeof place), name, strlen(name)) | 1U
               : 0;
}

abut_status abut_output_open(const abut_context *context, const char *path, abut_output **output)
{
    return abut_output_resume(context, path, (abut_bookmark){0}, output);
}

abut_status abut_output_resume(const abut_context *context, const char *path, abut_bookmark mark, abut_output **output)
{
    *output = NULL;
    if (strlen(path) >= PATH_MAX)
        return report(context, path, ENAMETOOLONG);
    abut_output *made = calloc(1, sizeof *made);
    if (!made)
        return report(context, path, ENOMEM);

    made->context = context;
    snprintf(made->path, sizeof made->path, "%s", path);
    snprintf(made->target, sizeof made->target, "%s", path);
    made->direct = !follow_links(made->target);
    snprintf(made->partial, sizeof made->partial, "%s.partial", made->target);
    open_stream(made, mark);
    if (!made->stream) {
        const int cause = errno;
        free(made);
        return report(context, path, cause);
    }
    *output = made;
    return ABUT_OK;
}

abut_bookmark abut_output_bookmark(abut_output *output)
{
    const off_t length = fflush(output->stream) == 0 && !output->direct ? ftello(output->stream) : 0;
    return length > 0 ? (abut_bookmark){(uint64_t)length, digest_of(output->partial, (uint64_t)length)}
                      : (abut_bookmark){0};
}

bool abut_output_continues(const abut_output *output)
{
    return output->continues;
}

FILE *abut_output_stream(const abut_output *output)
{
    return output->stream;
}

static void note_failure(abut_output *output)
{
    if (!output->failed)
        report(output->context, output->path, errno);
    output->failed = true;
}

abut_status abut_output_check(abut_output *output)
{
    if (ferror(output->stream))
        note_failure(output);
    return output->failed ? ABUT_ERR_OUTPUT : ABUT_OK;
}

abut_status abut_output_close(abut_output *output, bool complete)
{
    if (!output)
        return ABUT_OK;
    abut_output_check(output);
    const bool empty = ftell(output->stream) == 0;
    if (fclose(output->stream) != 0)
        note_failure(output);
    if (!output->direct && complete && !output->failed && rename(output->partial, output->target) != 0)
        note_failure(output);
    if (!output->direct && (output->failed || (empty && !complete)))
        remove(output->partial);
    const abut_status status = output->failed ? ABUT_ERR_OUTPUT : ABUT_OK;
    free(output);
    return status;
}

void abut_write_cell(FILE *file, const char *text, size_t length)
{
    const bool quoted = strcspn(text, ",;\t\"\r\n") < length;
    const size_t blanks = strspn(text, " \t\r\n");
    fputs(quoted ? "\"" : "", file);
    if (blanks < length && strchr("=+-@", text[blanks]))
        fputc('\'', file);
    for (const char *end = text + length; text < end; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputs(quoted ? "\"" : "", file);
}

const char *abut_number(double value, char text[ABUT_NUMBER_SIZE])
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), hosts = uselocale(plain);
    /* Adding zero turns -0 into 0. */
    snprintf(text, ABUT_NUMBER_SIZE, "%.15g", value + 0.0);
    if (strtod(text, NULL) != value)
        snprintf(text, ABUT_NUMBER_SIZE, "%.17g", value);
    uselocale(hosts);
    if (plain)
        freelocale(plain);
    return text;
}

/* A reader would turn a bare tab or line break in an attribute into a space. */
void abut_write_xml(FILE *file, const char *text, size_t length)
{
    for (size_t k = 0; k < length; k++)
        if (strchr("<>&'\"\t\n\r", text[k]))
            fprintf(file, "&#%d;", text[k]);
        else
            fputc(text[k], file);
}
