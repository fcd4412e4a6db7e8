/* The commands that simulate. */
#include "cli.h"

#include <unistd.h>

enum { DEFAULT_STEPS = 100 };

/* Any may be NULL. */
typedef struct recording {
    abut_output *states, *contacts, *stats;
} recording;

static abut_status open_if_named(const abut_context *context, const char *path, abut_output **output)
{
    return path ? abut_output_open(context, path, output) : ABUT_OK;
}

static abut_status open_recording(const abut_context *context, const options *given, recording *files)
{
    abut_status status = open_if_named(context, given->states, &files->states);
    if (status == ABUT_OK)
        status = open_if_named(context, given->contacts, &files->contacts);
    if (status == ABUT_OK)
        status = open_if_named(context, given->stats, &files->stats);
    if (status == ABUT_OK && files->states)
        write_states_header(abut_output_stream(files->states));
    if (status == ABUT_OK && files->contacts)
        write_contacts_header(abut_output_stream(files->contacts));
    return status;
}

static abut_status close_recording(const recording *files, abut_status status)
{
    abut_output *const all[] = {files->states, files->contacts, files->stats};
    for (size_t i = 0; i < ABUT_COUNT(all); i++) {
        const abut_status closed = abut_output_close(all[i], status == ABUT_OK);
        status = status == ABUT_OK ? closed : status;
    }
    return status;
}

static abut_status simulate(abut_scene *scene, uint64_t steps, uint64_t every, const recording *files)
{
    abut_status status = ABUT_OK;
    for (uint64_t step = 0; status == ABUT_OK; step++) {
        const bool due = step == 0 || (every > 0 && step % every == 0);
        if (files->states && (due || step == steps)) {
            write_states(abut_output_stream(files->states), scene);
            status = abut_output_check(files->states);
        }
        if (step == steps || status != ABUT_OK)
            break;
        status = abut_scene_step(scene);
        if (status == ABUT_OK && files->contacts && (due || step + 1 == steps)) {
            write_contacts(abut_output_stream(files->contacts), scene, step, true);
            status = abut_output_check(files->contacts);
        }
    }
    return status;
}

static void print_summary(const abut_scene *scene)
{
    const abut_stats *stats = abut_scene_stats(scene);
    fprintf(stderr, "%llu steps to t = %.6g s, %.3g ms each; %zu contacts in the last, at most %zu\n",
            (unsigned long long)stats->steps, abut_scene_time(scene),
            stats->steps > 0 ? 1e3 * stats->step_seconds / (double)stats->steps : 0, stats->contacts,
            stats->max_contacts);
}

int command_run(const abut_context *context, abut_scene *scene, const options *given)
{
    /* A time that is a whole number of steps, up to rounding, takes no further one. */
    const double by_time = ceil(given->time / abut_scene_dt(scene) * (1 - 1e-12));
    if (by_time > (double)MOST_STEPS) {
        complain("--time %g would take %.3g steps; give a shorter time or a longer step", given->time, by_time);
        return EXIT_BAD_INPUT;
    }
    const uint64_t steps = given->has_steps ? given->steps : given->time > 0 ? (uint64_t)by_time : DEFAULT_STEPS;
    recording files = {0};
    abut_status status = open_recording(context, given, &files);
    if (status == ABUT_OK)
        status = simulate(scene, steps, given->every, &files);
    if (status == ABUT_OK && files.stats)
        write_stats(abut_output_stream(files.stats), scene);
    if (close_recording(&files, status) != ABUT_OK)
        return EXIT_RUN_FAILED;
    if (isatty(STDERR_FILENO) || !(given->states || given->contacts || given->stats))
        print_summary(scene);
    return EXIT_DONE;
}

int command_contacts(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)context, (void)given;
    if (abut_scene_detect(scene) != ABUT_OK)
        return EXIT_RUN_FAILED;
    write_contacts_header(stdout);
    write_contacts(stdout, scene, 0, false);
    return EXIT_DONE;
}
