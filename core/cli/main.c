#include "cli.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static const command commands[] = {
    {"run", "SCENE", SCENE_OPTIONS | RECORD_OPTIONS, "Simulate a scene", command_run},
    {"check", "SCENE", SCENE_OPTIONS, "Load and validate a scene, and print the pipeline that would run",
     command_check},
    {"contacts", "SCENE", SCENE_OPTIONS, "Print the contacts of a scene's first state, as CSV", command_contacts},
    {"components", "", 0, "List the components that the plugins offer", command_components},
    {"describe", "NAME", 0, "Show a component's attributes, with their units and defaults", command_describe},
    {"pairs", "[METHOD]", 0, "Show which intersector serves each pair of shapes", command_pairs},
};

static void print_message(void *user, const abut_message *message)
{
    static const char *const words[] = {[ABUT_NOTE] = "note", [ABUT_WARNING] = "warning", [ABUT_ERROR] = "error"};
    (void)user;
    if (message->file && message->line > 0)
        fprintf(stderr, "%s:%zu: %s: %s\n", message->file, message->line, words[message->severity], message->text);
    else
        fprintf(stderr, "%s: %s: %s\n", message->file ? message->file : "abut", words[message->severity],
                message->text);
}

static void print_usage(FILE *file)
{
    fputs(
        "usage: abut COMMAND [ARGUMENT] [OPTION]...\n\nAbut simulates colliding bodies from scenes in SOFA's XML.\n\n",
        file);
    for (size_t i = 0; i < ABUT_COUNT(commands); i++)
        fprintf(file, "  %s %-*s%s\n", commands[i].name, 18 - (int)strlen(commands[i].name), commands[i].argument,
                commands[i].summary);
    fputs("\n`abut COMMAND --help` lists a command's options, and `abut --version` gives the release.\n", file);
}

static int status_of_loading(abut_status status)
{
    return status == ABUT_ERR_INPUT ? EXIT_BAD_INPUT : EXIT_RUN_FAILED;
}

static int execute(const command *chosen, const options *given)
{
    abut_context *context = NULL;
    abut_scene *scene = NULL;
    abut_status status = abut_context_create(
        &(abut_settings){given->plugins, given->data, given->threads, .log = print_message}, &context);
    if (status == ABUT_OK && chosen->takes & SCENE_OPTIONS)
        status = abut_scene_load(context, given->argument,
                                 &(abut_load_options){given->overrides, given->dt, given->dialect}, &scene);
    const int result = status == ABUT_OK ? chosen->run(context, scene, given) : status_of_loading(status);
    abut_scene_free(scene);
    abut_context_free(context);
    return result;
}

static int dispatch(int count, char **words)
{
    if (count < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    if (abut_word_among(abut_word_of(words[1]), "--help -h help")) {
        print_usage(stdout);
        return EXIT_DONE;
    }
    if (strcmp(words[1], "--version") == 0) {
        printf("abut %s\n", abut_version());
        return EXIT_DONE;
    }
    for (const command *chosen = commands; chosen < commands + ABUT_COUNT(commands); chosen++) {
        if (strcmp(words[1], chosen->name) != 0)
            continue;
        options given;
        int result = options_parse(chosen, count - 1, words + 1, &given) ? EXIT_DONE : EXIT_BAD_INPUT;
        if (result == EXIT_DONE && given.help)
            options_print(chosen);
        else if (result == EXIT_DONE)
            result = execute(chosen, &given);
        options_free(&given);
        return result;
    }
    complain("there is no command '%s'; `abut --help` lists them", words[1]);
    return EXIT_BAD_INPUT;
}

int main(int count, char **words)
{
    /* A closed pipe or an overlong file is then a failed write, which is reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    const int result = dispatch(count, words);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return result;
    complain("cannot write to standard output: %s", strerror(errno));
    return EXIT_RUN_FAILED;
}
