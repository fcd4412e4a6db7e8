/* The entry point: parses the command line, and runs a command. */
#include "cli.h"

#include <errno.h>
#include <signal.h>

static int execute(const command *chosen, const options *given)
{
    abut_context *context = NULL;
    abut_scene *scene = NULL;
    const bool team = launch_find().processes > 1 && chosen->run == command_run;
    abut_status status = abut_context_create(
        &(abut_settings){given->plugins, given->data, given->threads, .log = console_log, .team = team,
                         .checkpoints = given->checkpoint || given->resume, .write_folders = given->writable},
        &context);
    const abut_load_options loading = options_for_loading(given);
    if (status == ABUT_OK && (chosen->takes & SCENE_OPTIONS) == SCENE_OPTIONS)
        status = abut_scene_load(context, given->argument, &loading, &scene);
    if (status == ABUT_OK && team && abut_ranks(scene) != launch_find().processes) {
        complain(
            "the launcher has started %u processes, but Abut's MPI finds %u, so each would run the whole scene; use "
            "the launcher of the MPI that Abut was built with, or set ABUT_MPI=0",
            launch_find().processes, abut_ranks(scene));
        status = ABUT_ERR_INPUT;
    }
    int result = status == ABUT_OK ? chosen->run(context, scene, given) : status_of_loading(status);
    const size_t errors = console_errors();
    abut_scene_free(scene); /* which closes some files */
    result = result == EXIT_DONE && console_errors() > errors ? EXIT_RUN_FAILED : result;
    result = context ? abut_context_leave(context, result) : result;
    abut_context_free(context);
    return result;
}

static int help(const char *topic)
{
    if (!topic || strcmp(topic, "help") == 0) {
        print_usage(stdout);
    } else if (strcmp(topic, "manual") == 0) {
        print_manual_page();
    } else {
        const command *chosen = command_named(topic);
        if (!chosen)
            return EXIT_BAD_INPUT;
        print_help(chosen);
    }
    return EXIT_DONE;
}

static int dispatch(int count, char **words)
{
    if (count < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    if (abut_word_among(abut_word_of(words[1]), "--help -h help"))
        return help(words[2]);
    if (strcmp(words[1], "--version") == 0) {
        printf("abut %s\n", abut_version());
        return EXIT_DONE;
    }
    const command *chosen = command_named(words[1]);
    if (!chosen)
        return EXIT_BAD_INPUT;
    options given;
    int result = options_parse(chosen, count - 1, words + 1, &given) ? EXIT_DONE : EXIT_BAD_INPUT;
    if (result == EXIT_DONE && given.help)
        print_help(chosen);
    else if (result == EXIT_DONE)
        result = execute(chosen, &given);
    options_free(&given);
    return result;
}

/* The entry point of ranks above 0. They only help to run a scene; rank 0 prints, and gives the exit status. */
static int follow(int count, char **words)
{
    if (count < 2 || strcmp(words[1], "run") != 0)
        return EXIT_DONE;
    console_mute();
    options given;
    if (options_parse(command_named("run"), count - 1, words + 1, &given) && !given.help)
        execute(command_named("run"), &given);
    options_free(&given);
    return EXIT_DONE;
}

int main(int count, char **words)
{
    /* A closed pipe or an overlong file is then a failed write, which is reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const int result = (launch_find().follower ? follow : dispatch)(count, words);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return result;
    complain("cannot write to standard output: %s", strerror(errno));
    return EXIT_RUN_FAILED;
}
