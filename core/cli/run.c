/* The commands that simulate. */
#include "cli.h"

#include <unistd.h>

/* Unless --every says otherwise, a view gets up to this many frames after its first. */
enum { DEFAULT_STEPS = 100, DEFAULT_FRAMES = 200 };

/* Any file may be NULL. */
typedef struct recording {
    uint64_t steps;
    uint64_t every, view_every; /* 0 for only the first and the last */
    abut_output *states, *contacts, *stats;
    abut_recording *views[VIEW_COUNT];
} recording;

static abut_status open_if_named(const abut_scene *scene, const char *path, abut_output **output)
{
    return path ? abut_output_open(abut_scene_context(scene), abut_team_path(scene, path), output) : ABUT_OK;
}

const char *recorder_for(view which, const options *given, const char *more, char text[RECORDER_SIZE])
{
    if (which != VIEW_PNG)
        return which == VIEW_HTML ? "HtmlReplay" : "VtkSeries";
    int length = snprintf(text, RECORDER_SIZE, "PngPicture?%sview=", more);
    if (given->has_angles)
        length +=
            snprintf(text + length, RECORDER_SIZE - (size_t)length, "%.9g %.9g", given->angles[0], given->angles[1]);
    if (given->size[0] > 0)
        snprintf(text + length, RECORDER_SIZE - (size_t)length, "&width=%d&height=%d", (int)given->size[0],
                 (int)given->size[1]);
    return text;
}

static abut_status open_recording(abut_scene *scene, const options *given, recording *files)
{
    char text[RECORDER_SIZE];
    files->every = given->every;
    files->view_every = given->every > 0 ? given->every : (files->steps + DEFAULT_FRAMES - 1) / DEFAULT_FRAMES;
    const uint64_t frames = 1 + (files->steps > 0 ? (files->steps - 1) / files->view_every + 1 : 0);
    abut_status status = ABUT_OK;
    for (size_t k = 0; k < VIEW_COUNT && status == ABUT_OK; k++)
        if (given->views[k])
            status = abut_recording_open(scene, recorder_for((view)k, given, "", text), given->views[k], frames,
                                         &files->views[k]);
    if (status == ABUT_OK)
        status = open_if_named(scene, given->states, &files->states);
    if (status == ABUT_OK)
        status = open_if_named(scene, given->contacts, &files->contacts);
    if (status == ABUT_OK)
        status = open_if_named(scene, given->stats, &files->stats);
    if (status == ABUT_OK && files->states)
        write_states_header(abut_output_stream(files->states));
    if (status == ABUT_OK && files->contacts)
        write_contacts_header(abut_output_stream(files->contacts));
    return status;
}

/* A view that cannot be written does not cost the other results their place. */
static abut_status close_recording(const recording *files, abut_status status)
{
    abut_output *const all[] = {files->states, files->contacts, files->stats};
    for (size_t i = 0; i < ABUT_COUNT(all); i++) {
        const abut_status closed = abut_output_close(all[i], status == ABUT_OK);
        status = status == ABUT_OK ? closed : status;
    }
    const bool complete = status == ABUT_OK;
    for (size_t k = 0; k < VIEW_COUNT; k++) {
        const abut_status closed = abut_recording_close(files->views[k], complete);
        status = status == ABUT_OK ? closed : status;
    }
    return status;
}

static bool is_due(uint64_t step, uint64_t every, uint64_t last)
{
    return step == 0 || step == last || (every > 0 && step % every == 0);
}

static abut_status record_state(const recording *files, abut_scene *scene, uint64_t step)
{
    abut_status status = ABUT_OK;
    if (files->states && is_due(step, files->every, files->steps)) {
        status = write_states(abut_output_stream(files->states), scene);
        status = status == ABUT_OK ? abut_output_check(files->states) : status;
    }
    for (size_t k = 0; k < VIEW_COUNT && status == ABUT_OK; k++)
        if (files->views[k] && is_due(step, files->view_every, files->steps))
            status = abut_recording_state(files->views[k]);
    return status;
}

static abut_status record_step(const recording *files, abut_scene *scene, uint64_t step)
{
    abut_status status = ABUT_OK;
    if (files->contacts && is_due(step, files->every, files->steps - 1)) {
        status = write_contacts(abut_output_stream(files->contacts), scene, step, true);
        status = status == ABUT_OK ? abut_output_check(files->contacts) : status;
    }
    for (size_t k = 0; k < VIEW_COUNT && status == ABUT_OK; k++)
        if (files->views[k])
            status = abut_recording_step(files->views[k], is_due(step, files->view_every, files->steps - 1));
    return status;
}

static uint32_t wanted_of(const recording *files, uint64_t step)
{
    bool viewed = false;
    for (size_t k = 0; k < VIEW_COUNT; k++)
        viewed |= files->views[k] != NULL;
    /* A view shows a state with the contacts of the step before it, or of the step after. */
    const bool contacts = (files->contacts && is_due(step, files->every, files->steps - 1)) ||
                          (viewed && (is_due(step, files->view_every, files->steps - 1) ||
                                      is_due(step + 1, files->view_every, files->steps)));
    const bool states = is_due(step + 1, files->states ? files->every : 0, files->steps) || (viewed && contacts);
    return (states ? ABUT_WANT_STATES : 0U) | (contacts ? ABUT_WANT_CONTACTS : 0U);
}

static abut_status simulate(abut_scene *scene, const recording *files)
{
    abut_status status = record_state(files, scene, 0);
    if (status == ABUT_OK)
        status = abut_scene_give_advice(scene);
    progress_begin("", files->steps);
    for (uint64_t step = 0; step < files->steps && status == ABUT_OK; step++) {
        status = abut_scene_step_for(scene, wanted_of(files, step));
        if (status == ABUT_OK)
            status = record_step(files, scene, step);
        if (status == ABUT_OK)
            status = record_state(files, scene, step + 1);
        if (status == ABUT_OK)
            progress_show(scene);
    }
    progress_clear();
    return status;
}

static void print_summary(const abut_scene *scene)
{
    const abut_stats *stats = abut_scene_stats(scene);
    fprintf(stderr, "%llu steps to t = %.6g s, %.3g ms each; %zu contacts in the last, at most %zu\n",
            (unsigned long long)stats->steps, abut_scene_time(scene),
            stats->steps > 0 ? 1e3 * stats->step_seconds / (double)stats->steps : 0, stats->contacts,
            stats->max_contacts);
    if (stats->substeps > stats->steps)
        fprintf(stderr, "the CFL limit made them %llu sub-steps\n", (unsigned long long)stats->substeps);
    if (stats->impacts > 0)
        fprintf(stderr, "continuous detection caught %llu impacts\n", (unsigned long long)stats->impacts);
    if (stats->lost > 0)
        fprintf(stderr, "%zu grains left the domain\n", stats->lost);
    if (abut_ranks(scene) > 1)
        fprintf(stderr,
                "on %u ranks, with %zu ghosts at the end; the busiest had at most %.1f%% more work than the mean\n",
                abut_ranks(scene), stats->ghosts, 100 * stats->imbalance);
    const double percent = stats->step_seconds > 0 ? 100 / stats->step_seconds : 0;
    if (stats->steps > 0)
        fprintf(stderr, "%.3g s in steps: broad phase %.0f%%, narrow phase %.0f%%, response %.0f%%, solvers %.0f%%\n",
                stats->step_seconds, percent * stats->broad_seconds, percent * stats->narrow_seconds,
                percent * stats->response_seconds, percent * stats->solve_seconds);
}

bool steps_wanted(const abut_scene *scene, const options *given, uint64_t *steps)
{
    /* A time that is a whole number of steps, up to rounding, takes no further one. */
    const double by_time = ceil(given->time / abut_scene_dt(scene) * (1 - 1e-12));
    if (by_time > (double)MOST_STEPS)
        return complain("--time %g would take %.3g steps; give a shorter time or a longer step", given->time, by_time);
    *steps = given->has_steps ? given->steps : given->time > 0 ? (uint64_t)by_time : DEFAULT_STEPS;
    return true;
}

int command_run(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)context;
    recording files = {0};
    if (!steps_wanted(scene, given, &files.steps))
        return EXIT_BAD_INPUT;
    abut_status status = open_recording(scene, given, &files);
    if (status == ABUT_OK)
        status = simulate(scene, &files);
    if (status == ABUT_OK)
        status = write_stats(files.stats ? abut_output_stream(files.stats) : NULL, scene);
    const abut_status probed = abut_scene_conclude(scene, status == ABUT_OK);
    if (close_recording(&files, status) != ABUT_OK || probed != ABUT_OK)
        return EXIT_RUN_FAILED;
    if (abut_rank(scene) == 0 && (isatty(STDERR_FILENO) || !(given->states || given->contacts || given->stats)))
        print_summary(scene);
    return EXIT_DONE;
}

int command_contacts(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)context, (void)given;
    if (abut_scene_detect(scene) != ABUT_OK)
        return EXIT_RUN_FAILED;
    write_contacts_header(stdout);
    return write_contacts(stdout, scene, 0, false) == ABUT_OK ? EXIT_DONE : EXIT_RUN_FAILED;
}
