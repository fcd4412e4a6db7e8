/* Messages to the host's log hook. */
#include "base/context.h"

#include <stdio.h>

enum { LONGEST_MESSAGE = 4096 };

const char *abut_version(void)
{
    return PACKAGE_VERSION;
}

uint32_t abut_context_threads(const abut_context *context)
{
    return context->threads;
}

void abut_log(const abut_context *context, abut_severity severity, const char *file, size_t line, const char *format,
              ...)
{
    char text[LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const abut_message message = {severity, file, line, text};
    if ((!context->team || team_filter_message(context->team, &message)) && context->log)
        context->log(context->user, &message);
}

void abut_print_message(void *user, const abut_message *message)
{
    static const char *const words[] = {[ABUT_NOTE] = "note", [ABUT_WARNING] = "warning", [ABUT_ERROR] = "error"};
    FILE *file = user ? user : stderr;
    if (message->file && message->line > 0)
        fprintf(file, "%s:%zu: %s: %s\n", message->file, message->line, words[message->severity], message->text);
    else
        fprintf(file, "%s: %s: %s\n", message->file ? message->file : "abut", words[message->severity], message->text);
}
