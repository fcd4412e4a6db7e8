/* The commands that simulate. */
#include "cli.h"

#include <limits.h>
#include <unistd.h>

#define LOCK_SUFFIX ".lock"

/* Unless --every says otherwise, a view gets up to this many frames after its first. */
enum { DEFAULT_STEPS = 100, DEFAULT_FRAMES = 200 };

/* A CSV file that grows with the run. */
typedef struct table {
    abut_output *output; /* may be NULL */
    abut_bookmark mark;  /* the position after the last rows that a longer run would have too */
    abut_bookmark end;   /* the position after all rows */
} table;

/* The output files of a run. Any of them may be NULL. */
typedef struct recording {
    uint64_t first, steps;      /* the step at which this run begins, and that at which it ends */
    uint64_t every, view_every; /* 0 for only the first and the last */
    table states, contacts;
    abut_output *stats;
    abut_recording *views[VIEW_COUNT];
    const char *checkpoint;
    abut_output *lock;       /* an empty file, whose lock reserves the checkpoint's path between saves */
    bool resumes_checkpoint; /* the run began from that file */
    bool masses;             /* the states have radii and masses too */
    bool continues;          /* the file of states already held the earlier rows at the start */
} recording;

static abut_status open_if_named(const abut_scene *scene, const char *path, abut_bookmark mark, abut_output **output)
{
    return path ? abut_output_resume(abut_scene_context(scene), abut_rank0_path(scene, path), mark, output) : ABUT_OK;
}

static abut_status open_table(const abut_scene *scene, const char *path, abut_bookmark from, table *csv,
                              void (*write_header)(FILE *file))
{
    const abut_status status = open_if_named(scene, path, from, &csv->output);
    if (csv->output && !abut_output_continues(csv->output))
        write_header(abut_output_stream(csv->output));
    return status;
}

static void keep_tables(void *data, abut_archive *archive)
{
    recording *files = data;
    abut_keep_bookmark(archive, "states", &files->states.mark);
    abut_keep_bookmark(archive, "contacts", &files->contacts.mark);
    if (!abut_archive_reads(archive) || abut_kept_width(archive, "last_contacts_length") > 0)
        abut_keep_bookmark(archive, "last_contacts", &files->contacts.end);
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

static bool is_due(uint64_t step, uint64_t every, uint64_t last)
{
    return step == 0 || step == last || (every > 0 && step % every == 0);
}

/* Whether a view records this step. A VTK series continues as if the run had not been interrupted; a replay starts
 * anew, with this run's first step. */
static bool is_viewed(const recording *files, view which, uint64_t step, uint64_t last)
{
    return (step == files->first && which != VIEW_VTK) || is_due(step, files->view_every, last);
}

static abut_status open_view(abut_scene *scene, const options *given, recording *files, view which)
{
    char text[RECORDER_SIZE];
    const uint64_t frames =
        1 + (files->steps > files->first ? (files->steps - 1) / files->view_every - files->first / files->view_every + 1
                                         : 0);
    const bool last_is_extra = files->first > 0 && !is_due(files->first - 1, files->view_every, files->steps - 1);
    const char *recorder =
        which == VIEW_VTK && last_is_extra ? "VtkSeries?dropLastContacts=1" : recorder_for(which, given, "", text);
    return abut_recording_open(scene, recorder, given->views[which], frames, &files->views[which]);
}

static abut_status open_recording(abut_scene *scene, const options *given, recording *files)
{
    files->every = given->every;
    files->masses = given->masses;
    files->view_every = given->every > 0 ? given->every : (files->steps + DEFAULT_FRAMES - 1) / DEFAULT_FRAMES;
    abut_status status = open_table(scene, given->states, files->states.mark, &files->states,
                                    given->masses ? write_sized_states_header : write_states_header);
    const bool ends_here = files->first == files->steps && files->contacts.end.resumed;
    if (status == ABUT_OK)
        status = open_table(scene, given->contacts, ends_here ? files->contacts.end : files->contacts.mark,
                            &files->contacts, write_contacts_header);
    if (status == ABUT_OK)
        status = open_if_named(scene, given->stats, (abut_bookmark){0}, &files->stats);
    for (size_t k = 0; k < VIEW_COUNT && status == ABUT_OK; k++)
        if (given->views[k])
            status = open_view(scene, given, files, (view)k);
    return status;
}

/* Closes the files. The views come last, so that one that fails does not cause the other results to be discarded. */
static abut_status close_recording(const recording *files, abut_status status)
{
    abut_output *const all[] = {files->states.output, files->contacts.output, files->stats};
    for (size_t i = 0; i < ABUT_COUNT(all); i++) {
        const abut_status closed = abut_output_close(all[i], status == ABUT_OK);
        status = status == ABUT_OK ? closed : status;
    }
    abut_output_close(files->lock, false);
    const bool complete = status == ABUT_OK;
    for (size_t k = 0; k < VIEW_COUNT; k++) {
        const abut_status closed = abut_recording_close(files->views[k], complete);
        status = status == ABUT_OK ? closed : status;
    }
    return status;
}

static abut_status check_rows(const recording *files, table *csv, uint64_t step)
{
    if (files->checkpoint)
        csv->end = abut_output_bookmark(csv->output);
    if (is_due(step, files->every, 0))
        csv->mark = csv->end;
    return abut_output_check(csv->output);
}

/* A file that continues from a checkpoint already has the rows of its first step, if they are regular ones. */
static bool wants_states(const recording *files, uint64_t step)
{
    if (step > files->first)
        return is_due(step, files->every, files->steps);
    return !files->continues || (step == files->steps && !is_due(step, files->every, 0));
}

static abut_status record_state(recording *files, abut_scene *scene, uint64_t step)
{
    abut_status status = ABUT_OK;
    if (files->states.output && wants_states(files, step)) {
        status = write_states(abut_output_stream(files->states.output), scene, files->masses);
        status = status == ABUT_OK ? check_rows(files, &files->states, step) : status;
    }
    for (size_t k = 0; k < VIEW_COUNT && status == ABUT_OK; k++)
        if (files->views[k] && is_viewed(files, (view)k, step, files->steps))
            status = abut_recording_state(files->views[k]);
    return status;
}

static abut_status record_step(recording *files, abut_scene *scene, uint64_t step)
{
    abut_status status = ABUT_OK;
    if (files->contacts.output && is_due(step, files->every, files->steps - 1)) {
        status = write_contacts(abut_output_stream(files->contacts.output), scene, step, true);
        status = status == ABUT_OK ? check_rows(files, &files->contacts, step) : status;
    }
    for (size_t k = 0; k < VIEW_COUNT && status == ABUT_OK; k++)
        if (files->views[k])
            status = abut_recording_step(files->views[k], is_viewed(files, (view)k, step, files->steps - 1));
    return status;
}

static uint32_t wanted_of(const recording *files, uint64_t step)
{
    bool viewed = false;
    for (size_t k = 0; k < VIEW_COUNT; k++)
        viewed |= files->views[k] != NULL;
    /* A view shows a state with the contacts of the step before it, or of the step after. */
    const bool contacts = (files->contacts.output && is_due(step, files->every, files->steps - 1)) ||
                          (viewed && (is_viewed(files, VIEW_HTML, step, files->steps - 1) ||
                                      is_viewed(files, VIEW_HTML, step + 1, files->steps)));
    const bool states = (files->states.output && is_due(step + 1, files->every, files->steps)) ||
                        (viewed && contacts) || (step + 1 == files->steps && (viewed || files->checkpoint));
    return (states ? ABUT_WANT_STATES : 0U) | (contacts ? ABUT_WANT_CONTACTS : 0U) |
           (step + 1 == files->steps ? ABUT_WANT_CONCLUSION : 0U);
}

static abut_status save(abut_scene *scene, recording *files)
{
    const abut_status status = abut_scene_save(scene, files->checkpoint, &(abut_keeper){keep_tables, files});
    saving_done();
    return status;
}

static abut_status take_step(abut_scene *scene, recording *files, uint64_t step)
{
    save_action action = NO_SAVE;
    abut_status status = files->checkpoint ? saving_poll(scene, &action) : ABUT_OK;
    if (status == ABUT_OK)
        status = abut_scene_step_for(scene, wanted_of(files, step) | (action != NO_SAVE ? ABUT_WANT_STATES : 0U));
    if (status == ABUT_OK)
        status = record_step(files, scene, step);
    if (status == ABUT_OK)
        status = record_state(files, scene, step + 1);
    if (status != ABUT_OK || action == NO_SAVE || step + 1 == files->steps)
        return status;
    status = save(scene, files);
    if (status != ABUT_OK || action != SAVE_AND_STOP)
        return status;
    abut_log(abut_scene_context(scene), ABUT_ERROR, NULL, 0,
             "the run was interrupted after step %llu; to go on, add --resume %s", (unsigned long long)step + 1,
             files->checkpoint);
    return ABUT_ERR_RUN;
}

static abut_status simulate(abut_scene *scene, recording *files)
{
    abut_status status = record_state(files, scene, files->first);
    if (status == ABUT_OK)
        status = abut_scene_give_advice(scene);
    if (status == ABUT_OK && files->checkpoint && !files->resumes_checkpoint)
        status = save(scene, files);
    progress_begin("", files->first, files->steps);
    for (uint64_t step = files->first; step < files->steps && status == ABUT_OK; step++) {
        status = take_step(scene, files, step);
        if (status == ABUT_OK)
            progress_show(scene);
    }
    progress_clear();
    return status == ABUT_OK && files->checkpoint ? save(scene, files) : status;
}

static void print_summary(const abut_scene *scene)
{
    const abut_stats *stats = abut_scene_stats(scene);
    fprintf(stderr, "%llu steps to t = %.6g s, %.3g ms each; %zu contacts in the last, at most %zu\n",
            (unsigned long long)stats->steps, abut_scene_time(scene),
            stats->steps > 0 ? 1e3 * stats->step_seconds / (double)stats->steps : 0, stats->contacts,
            stats->max_contacts);
    if (stats->substeps > stats->steps)
        fprintf(stderr, "they were split into %llu sub-steps\n", (unsigned long long)stats->substeps);
    if (stats->impacts > 0)
        fprintf(stderr, "continuous detection caught %llu impacts\n", (unsigned long long)stats->impacts);
    if (stats->bonds + stats->broken_bonds > 0)
        fprintf(stderr, "%zu bonds of cement hold, and %zu have broken\n", stats->bonds, stats->broken_bonds);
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
    if (by_time > (double)MAX_STEPS)
        return complain("--time %g would take %.3g steps; give a shorter time or a longer step", given->time, by_time);
    *steps = given->has_steps ? given->steps : given->time > 0 ? (uint64_t)by_time : DEFAULT_STEPS;
    return true;
}

typedef struct broadcast {
    const abut_scene *scene;
    recording *files;
} broadcast;

/* Tells all ranks whether rank 0 continues an earlier file of states. */
static void sync_files(void *data)
{
    const broadcast *args = data;
    recording *files = args->files;
    files->continues = abut_reduce_value(args->scene, ABUT_MAX,
                                         files->states.output && abut_output_continues(files->states.output)) > 0;
}

/* Checks and locks the checkpoint's path, and sets aside a file there that this run has not resumed from. */
static abut_status prepare_checkpoint(const abut_scene *scene, recording *files)
{
    const abut_context *context = abut_scene_context(scene);
    abut_output *trial = NULL;
    if (!files->checkpoint || abut_rank(scene) > 0)
        return ABUT_OK;
    char lock[PATH_MAX + sizeof LOCK_SUFFIX];
    snprintf(lock, sizeof lock, "%s" LOCK_SUFFIX, files->checkpoint);
    abut_status status = abut_output_open(context, files->checkpoint, &trial);
    if (status == ABUT_OK && abut_file_key(files->checkpoint) != 0)
        status = abut_output_open(context, lock, &files->lock);
    if (status == ABUT_OK && !files->resumes_checkpoint)
        status = abut_file_set_aside(context, files->checkpoint, "this run does not resume from this file");
    abut_output_close(trial, false);
    return status;
}

static bool check_overwrites(const abut_scene *scene, const options *given)
{
    const char *const paths[] = {given->argument,         given->states,          given->contacts,   given->stats,
                                 given->views[VIEW_HTML], given->views[VIEW_PNG], given->checkpoint, given->resume};
    for (size_t k = 0; k < ABUT_COUNT(paths); k++)
        if (paths[k] != given->argument && abut_scene_reads(scene, paths[k]))
            return complain("the scene reads %s, so no result may replace it; name another file", paths[k]);
        else if (abut_scene_writer(scene, paths[k]))
            return complain("%s would overwrite %s; give each result a file of its own",
                            abut_path(abut_scene_writer(scene, paths[k])), paths[k]);
    return true;
}

/* Returns the exit status. */
static int prepare(abut_scene *scene, const options *given, recording *files)
{
    if (!check_overwrites(scene, given))
        return EXIT_BAD_INPUT;
    if (given->checkpoint)
        saving_begin(given);
    const abut_status status =
        given->resume ? abut_scene_resume(scene, given->resume, &(abut_keeper){keep_tables, files}) : ABUT_OK;
    if (status != ABUT_OK)
        return status_of_loading(status);
    files->first = abut_scene_stats(scene)->steps;
    if (!steps_wanted(scene, given, &files->steps))
        return EXIT_BAD_INPUT;
    if (files->steps >= files->first)
        return EXIT_DONE;
    complain("%s is at step %llu, beyond the %llu that are asked for; --steps and --time count from the start, so "
             "raise that",
             given->resume, (unsigned long long)files->first, (unsigned long long)files->steps);
    return EXIT_BAD_INPUT;
}

int command_run(const abut_context *context, abut_scene *scene, const options *given)
{
    (void)context;
    recording files = {.checkpoint = given->checkpoint,
                       .resumes_checkpoint = same_file(given->checkpoint, given->resume)};
    const int prepared = prepare(scene, given, &files);
    if (prepared != EXIT_DONE)
        return prepared;
    abut_status opened = open_recording(scene, given, &files);
    if (opened == ABUT_OK)
        opened = prepare_checkpoint(scene, &files);
    abut_status status = opened == ABUT_OK ? abut_scene_call(scene, sync_files, &(broadcast){scene, &files}) : opened;
    if (status == ABUT_OK)
        status = simulate(scene, &files);
    if (status == ABUT_OK)
        status = write_stats(files.stats ? abut_output_stream(files.stats) : NULL, scene);
    const abut_status probed = abut_scene_conclude(scene, status == ABUT_OK);
    if (close_recording(&files, status) != ABUT_OK || probed != ABUT_OK)
        return opened != ABUT_OK ? status_of_loading(opened) : EXIT_RUN_FAILED;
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
