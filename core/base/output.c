/* Result files: written to a locked PATH.partial, renamed when complete, and continued by a run that resumes. */
#include "base/paths.h"
#include "base/words.h"

#include <abut/context.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DIGESTED = 4096 };

#define NOT_CONTINUED "the resumed run cannot add to this file"

struct abut_output {
    const abut_context *context;
    FILE *stream;
    bool direct; /* written in place */
    bool continues;
    bool locked;
    bool failed; /* a write has failed, and that has been reported */
    char path[PATH_MAX];
    char target[PATH_MAX]; /* where the path's symbolic links lead */
    char partial[PATH_MAX + sizeof PARTIAL_SUFFIX];
};

static abut_status report(const abut_context *context, const char *path, int cause)
{
    if (cause == EWOULDBLOCK)
        abut_log(context, ABUT_ERROR, path, 0, "another run is writing this file; wait for it, or name another");
    else
        abut_log(context, ABUT_ERROR, path, 0, "cannot write this file: %s; %s", strerror(cause),
                 cause == EPIPE ? "check the program that reads it"
                                : "check that its folder exists, can be written and has room");
    return ABUT_ERR_OUTPUT;
}

/* A hash of the last bytes before offset `length`; 0 if the file is shorter. */
static uint64_t digest_of(const char *path, uint64_t length)
{
    char tail[DIGESTED];
    const size_t size = length < DIGESTED ? (size_t)length : DIGESTED;
    FILE *file = fopen(path, "rbe");
    const bool read = file && length <= INT64_MAX && fseeko(file, (off_t)(length - size), SEEK_SET) == 0 &&
                      fread(tail, 1, size, file) == size;
    if (file)
        fclose(file);
    return read ? stable_hash(0, tail, size) | 1U : 0;
}

static bool copy_prefix(const char *path, uint64_t length, FILE *to)
{
    char bytes[1 << 16];
    FILE *from = fopen(path, "rbe");
    for (size_t size = 1; from && length > 0 && size > 0; length -= size)
        size = fwrite(bytes, 1, fread(bytes, 1, length < sizeof bytes ? (size_t)length : sizeof bytes, from), to);
    if (from)
        fclose(from);
    return length == 0;
}

/* Locks or unlocks an open file. This is an OFD lock and not flock, which HDF5 may use on the same file. */
static bool set_lock(int descriptor, short kind)
{
    return fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = kind, .l_whence = SEEK_SET}) == 0;
}

/* False if another writer holds the lock. Some clusters' file systems have no locks, and are written without. */
static bool try_lock(int descriptor)
{
    return set_lock(descriptor, F_WRLCK) || errno != EWOULDBLOCK;
}

/* Opens and locks the partial file, without truncating it. If the previous writer renames it meanwhile, it is opened
 * again. In an edit the lock comes later, when the scene's predecessor has released it. */
static bool open_partial(abut_output *output, bool edited)
{
    for (;;) {
        const int descriptor = open(output->partial, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (descriptor < 0)
            return false;
        struct stat opened, named;
        output->locked = try_lock(descriptor);
        const bool allowed = (output->locked || edited) && fstat(descriptor, &opened) == 0;
        const bool renamed = allowed && (stat(output->partial, &named) != 0 || named.st_ino != opened.st_ino);
        output->stream = allowed && !renamed ? fdopen(descriptor, "wb") : NULL;
        if (output->stream)
            return true;
        const int cause = errno;
        close(descriptor);
        errno = cause;
        if (!renamed)
            return false;
    }
}

static bool truncate_to(const abut_output *output, uint64_t length)
{
    return ftruncate(fileno(output->stream), (off_t)length) == 0 && fseeko(output->stream, 0, SEEK_END) == 0;
}

static bool start_file(abut_output *output, abut_bookmark mark)
{
    if (!open_partial(output, mark.edited))
        return false;
    const bool marked = mark.length > 0 && mark.digest != 0;
    output->continues = marked && digest_of(output->partial, mark.length) == mark.digest;
    if (output->continues)
        return truncate_to(output, mark.length);

    if (mark.resumed && lseek(fileno(output->stream), 0, SEEK_END) > 0) {
        if (!path_set_aside(output->context, output->partial, output->target, NOT_CONTINUED))
            return false;
        fclose(output->stream);
        output->stream = NULL;
        if (!open_partial(output, false))
            return false;
    }
    output->continues = marked && digest_of(output->target, mark.length) == mark.digest;
    if (output->continues)
        return truncate_to(output, 0) && copy_prefix(output->target, mark.length, output->stream);
    return truncate_to(output, 0) &&
           (!mark.resumed || path_set_aside(output->context, output->target, output->target, NOT_CONTINUED));
}

/* Opens a device, a pipe or standard output. Appending preserves what a log there already holds. */
static bool start_stream(abut_output *output)
{
    if (strcmp(output->path, "-") != 0) {
        output->stream = fopen(output->path, "abe");
        return output->stream != NULL;
    }
    const int descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    output->stream = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (!output->stream && descriptor >= 0)
        close(descriptor);
    return output->stream != NULL;
}

abut_status abut_file_set_aside(const abut_context *context, const char *path, const char *reason)
{
    char target[PATH_MAX];
    snprintf(target, sizeof target, "%s", path);
    return !path_follow_links(target) || path_set_aside(context, target, target, reason) ? ABUT_OK
                                                                                         : report(context, path, errno);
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
    abut_output *out = calloc(1, sizeof *out);
    if (!out)
        return report(context, path, ENOMEM);

    out->context = context;
    snprintf(out->path, sizeof out->path, "%s", path);
    snprintf(out->target, sizeof out->target, "%s", path);
    out->direct = strcmp(path, "-") == 0 || !path_follow_links(out->target);
    snprintf(out->partial, sizeof out->partial, "%s" PARTIAL_SUFFIX, out->target);
    if (!(out->direct ? start_stream(out) : start_file(out, mark))) {
        const int cause = errno;
        if (out->stream)
            fclose(out->stream);
        free(out);
        return report(context, path, cause);
    }
    *output = out;
    return ABUT_OK;
}

abut_bookmark abut_output_bookmark(abut_output *output)
{
    const off_t length = fflush(output->stream) == 0 && !output->direct ? ftello(output->stream) : 0;
    return length > 0 ? (abut_bookmark){(uint64_t)length, digest_of(output->partial, (uint64_t)length)}
                      : (abut_bookmark){0};
}

const char *output_partial_path(const abut_output *output)
{
    return output->partial;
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
    output->locked = output->locked || output->direct || try_lock(fileno(output->stream));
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
    const int lock = output->direct ? -1 : fcntl(fileno(output->stream), F_DUPFD_CLOEXEC, 0); /* until it is renamed */
    if (fclose(output->stream) != 0)
        note_failure(output);
    if (!output->direct && complete && !output->failed && rename(output->partial, output->target) != 0)
        note_failure(output);
    if (!output->direct && (output->failed || (empty && !complete)))
        remove(output->partial);
    if (lock >= 0) {
        set_lock(lock, F_UNLCK); /* a forked child would otherwise keep it */
        close(lock);
    }
    const abut_status status = output->failed ? ABUT_ERR_OUTPUT : ABUT_OK;
    free(output);
    return status;
}
