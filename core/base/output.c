#include <abut/context.h>
#include <abut/output.h>

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct abut_output {
    const abut_context *context;
    FILE *stream;
    bool direct; /* written in place */
    bool failed; /* and that has been reported */
    char path[PATH_MAX], partial[PATH_MAX + sizeof ".partial"];
};

static abut_status report(const abut_context *context, const char *path, int cause)
{
    abut_log(context, ABUT_ERROR, path, 0,
             "cannot write this file: %s; check that its folder exists, can be written and has room", strerror(cause));
    return ABUT_ERR_OUTPUT;
}

abut_status abut_output_open(const abut_context *context, const char *path, abut_output **output)
{
    *output = NULL;
    if (strlen(path) >= PATH_MAX)
        return report(context, path, ENAMETOOLONG);
    abut_output *made = calloc(1, sizeof *made);
    if (!made)
        return report(context, path, ENOMEM);

    /* A link is written through, as /dev/stdout must be. */
    struct stat kind;
    made->context = context;
    made->direct = lstat(path, &kind) == 0 && !S_ISREG(kind.st_mode);
    snprintf(made->path, sizeof made->path, "%s", path);
    snprintf(made->partial, sizeof made->partial, "%s.partial", path);
    made->stream = fopen(made->direct ? made->path : made->partial, "wbe");
    if (!made->stream) {
        const int cause = errno;
        free(made);
        return report(context, path, cause);
    }
    *output = made;
    return ABUT_OK;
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
    if (!output->direct && complete && !output->failed && rename(output->partial, output->path) != 0)
        note_failure(output);
    if (!output->direct && (output->failed || (empty && !complete)))
        remove(output->partial);
    const abut_status status = output->failed ? ABUT_ERR_OUTPUT : ABUT_OK;
    free(output);
    return status;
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
