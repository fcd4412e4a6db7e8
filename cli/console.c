/* Standard error: messages, and a progress line that is erased before each. */
#include "cli.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define REDRAW_SECONDS 0.1

static struct {
    bool hushed, mute;
    char error[400];
    size_t errors;     /* how many have been printed */
    const char *label; /* NULL unless progress is to be shown */
    uint64_t first, steps;
    double start, drawn;
    int width; /* of the line that is showing */
} console;

void progress_clear(void)
{
    if (console.width > 0)
        fprintf(stderr, "\r%*s\r", console.width, "");
    console.width = 0;
}

void progress_begin(const char *label, uint64_t first, uint64_t steps)
{
    console.label = isatty(STDERR_FILENO) && !console.mute ? label : NULL;
    console.first = first;
    console.steps = steps;
    console.start = abut_clock();
    console.drawn = -REDRAW_SECONDS;
}

void progress_show(const abut_scene *scene)
{
    const double elapsed = console.label ? abut_clock() - console.start : 0;
    if (!console.label || elapsed < console.drawn + REDRAW_SECONDS)
        return;
    const uint64_t done = abut_scene_stats(scene)->steps;
    const double rate = (double)(done - console.first) / abut_max(elapsed, 1e-9),
                 remaining = ceil((double)(console.steps - done) / rate);
    char line[200];
    snprintf(line, sizeof line, "%sstep %llu of %llu, t = %.4g s, %.*f steps/s, %.0f:%02.0f left", console.label,
             (unsigned long long)done, (unsigned long long)console.steps, abut_scene_time(scene), rate < 10 ? 2 : 0,
             rate, floor(remaining / 60), fmod(remaining, 60));
    /* A line that wrapped could not be erased. */
    struct winsize window = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 && window.ws_col <= strlen(line))
        line[window.ws_col - 1] = '\0';
    fprintf(stderr, "\r%-*s", console.width, line);
    console.width = (int)strlen(line);
    console.drawn = elapsed;
}

void console_hush(bool hushed)
{
    console.hushed = hushed;
    if (hushed)
        console.error[0] = '\0';
}

void console_mute(void)
{
    console.hushed = console.mute = true;
}

const char *console_kept_error(void)
{
    return console.error;
}

void console_log(void *user, const abut_message *message)
{
    (void)user;
    if (console.hushed) {
        if (message->severity == ABUT_ERROR && !console.error[0])
            snprintf(console.error, sizeof console.error, "%s", message->text);
        return;
    }
    progress_clear();
    console.errors += message->severity == ABUT_ERROR;
    abut_print_message(stderr, message);
}

size_t console_errors(void)
{
    return console.errors;
}

bool complain(const char *format, ...)
{
    if (console.mute)
        return false;
    va_list arguments;
    va_start(arguments, format);
    progress_clear();
    fputs("abut: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}
