/* What all trials share: a process of their own, seeded numbers, and the scene that shows a failure. */
#include "verify.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_FOR_A_CASE = 60, MAX_FILES = 1000 };

double draw_between(trial *run, double low, double high)
{
    run->draws++;
    return low + (high - low) * ldexp((double)abut_hash(abut_hash(run->draws, NULL, 0), NULL, 0), -64);
}

abut_vec3 draw_point(trial *run, double size, bool planar)
{
    const double x = draw_between(run, -size, size), y = draw_between(run, -size, size);
    return abut_vec(x, y, planar ? 0 : draw_between(run, -size, size));
}

abut_quat draw_turn(trial *run, bool planar)
{
    const abut_vec3 angles = draw_point(run, ABUT_PI, false);
    return abut_quat_from_rotvec(planar ? abut_vec(0, 0, angles.z) : angles);
}

bool trial_fail(const trial *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run->found->fault, sizeof run->found->fault, format, arguments);
    va_end(arguments);
    return false;
}

bool trial_skip(const trial *run)
{
    snprintf(run->found->skipped, sizeof run->found->skipped, "its type needs an `example` with which it loads: %s",
             console_kept_error());
    return false;
}

abut_draft *trial_start(const trial *run)
{
    abut_draft *draft = abut_draft_create();
    abut_draft_node(draft, "root");
    abut_draft_text(draft, "gravity", "0 0 0");
    abut_draft_add(draft, "RequiredPlugin");
    abut_draft_text(draft, "name", run->plugin);
    return draft;
}

abut_draft *trial_draft(const trial *run, const char *broad_phase, const char *method, double alarm,
                        const abut_component_type *response)
{
    abut_draft *draft = trial_start(run);
    abut_draft_add(draft, "CollisionPipeline");
    abut_draft_add(draft, broad_phase);
    abut_draft_add(draft, method);
    abut_draft_numbers(draft, "alarmDistance", &alarm, 1);
    abut_draft_text(draft, "contactDistance", "0");
    abut_draft_add(draft, "CollisionResponse");
    abut_draft_text(draft, "response", response ? response->name : "PenalityContactForceField");
    if (response && response->example)
        abut_draft_text(draft, "responseParams", response->example);
    return draft;
}

void trial_show(const trial *run, abut_draft *draft)
{
    const char *xml = abut_draft_xml(draft);
    snprintf(run->found->scene, sizeof run->found->scene, "%s", xml ? xml : "");
    abut_draft_free(draft);
    alarm(SECONDS_FOR_A_CASE);
}

abut_scene *trial_load(const trial *run, abut_draft *draft)
{
    abut_scene *scene = NULL;
    trial_show(run, draft);
    console_hush(true);
    abut_scene_parse(run->context, "trial.scn", run->found->scene, &(abut_load_options){.unmoving = true}, &scene);
    return scene;
}

bool trial_detect(const trial *run, abut_scene *scene, const abut_contact **contacts, size_t *count)
{
    if (abut_scene_detect(scene) != ABUT_OK)
        return trial_fail(run, "the detection fails: %s", console_kept_error());
    *contacts = abut_scene_contacts(scene, count);
    return true;
}

/* It never replaces a file. Sets the name that it has taken. */
static bool write_scene(const trial *run, const char *title, char *name, size_t size)
{
    FILE *file = NULL;
    errno = EEXIST;
    for (uint32_t k = 1; !file && errno == EEXIST && k < MAX_FILES; k++) {
        snprintf(name, size, "failure-%u.scn", k);
        file = fopen(name, "wxe");
    }
    if (file)
        fprintf(file, "<!-- %s: %s -->\n%s", title, run->found->fault, run->found->scene);
    return file && fclose(file) == 0;
}

static void report(const trial *run, const char *title, int status)
{
    char name[32];
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        trial_fail(run, "it has not ended after %d s", SECONDS_FOR_A_CASE);
    else if (WIFSIGNALED(status))
        trial_fail(run, "it crashes (%s)", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0)
        trial_fail(run, "it crashes, or ends the process");
    printf("FAILED  %s\n", title);
    fflush(stdout);
    if (write_scene(run, title, name, sizeof name))
        abut_log(run->context, ABUT_ERROR, name, 1, "%s: %s; this scene shows it, with --plugins", title,
                 run->found->fault);
    else
        complain("%s: %s; and %s, which would show it, cannot be written: %s", title, run->found->fault, name,
                 strerror(errno));
}

outcome trial_run(trial run, const char *title, void (*body)(trial *run, const void *subject), const void *subject)
{
    run.found = mmap(NULL, sizeof(verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (run.found == MAP_FAILED) {
        complain("out of memory");
        return FAILED;
    }
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        body(&run, subject);
        exit(EXIT_DONE);
    }
    int status = 0;
    const bool ran = child > 0 && waitpid(child, &status, 0) == child,
               passed = ran && status == 0 && !*run.found->fault;
    if (!ran)
        complain("cannot start a process: %s", strerror(errno));
    else if (!passed)
        report(&run, title, status);
    else if (run.found->cases > 0)
        printf("passed  %s: %zu case%s\n", title, run.found->cases, run.found->cases == 1 ? "" : "s");
    else if (*run.found->skipped)
        printf("not tried  %s: %s\n", title, run.found->skipped);
    const bool tried = run.found->cases > 0;
    munmap(run.found, sizeof(verdict));
    if (!passed)
        return FAILED;
    return tried ? PASSED : NOT_TRIED;
}
