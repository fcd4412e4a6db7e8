/* The command line. One table gives the parser and the help. */
#include "cli.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef enum option_id {
    STEPS,
    TIME,
    DT,
    THREADS,
    DATA,
    ALLOW_WRITE,
    SET,
    DIALECT,
    EVERY,
    STATES,
    MASSES,
    CONTACTS,
    STATS,
    CHECKPOINT,
    CHECKPOINT_EVERY,
    RESUME,
    HTML,
    PNG,
    VTK,
    SIZE,
    VIEW,
    STAGE,
    MARKDOWN,
    WITHIN,
    TOLERANCE,
    OUTPUT,
    KIND,
    PLUGINS,
    HELP,
    OPTION_COUNT
} option_id;

/* What getopt_long returns for option 0, clear of every character. */
enum { FIRST_CODE = 256 };

static const option_row table[OPTION_COUNT] = {
    [STEPS] = {"steps", "N", SCENE_OPTIONS, "Run this many steps (default 100)"},
    [TIME] = {"time", "T", SCENE_OPTIONS, "Run this many simulated seconds instead"},
    [DT] = {"dt", "H", SCENE_OPTIONS, "The time step, in place of the scene's"},
    [THREADS] = {"threads", "N", LOADING_OPTIONS,
                 "Default: OMP_NUM_THREADS, or the cores that it may use. Results do not depend on it"},
    [DATA] = {"data", "DIR", LOADING_OPTIONS,
              "Seek files here after the scene's folder; repeatable; also ABUT_DATA_PATH"},
    [ALLOW_WRITE] = {"allow-write", "DIR", LOADING_OPTIONS,
                     "Let the scene's probes and writers write here too; repeatable; also ABUT_WRITE_PATH"},
    [SET] = {"set", "PATH.ATTRIBUTE=VALUE", LOADING_OPTIONS,
             "Override an attribute, as in /Box/mass.totalMass=2; repeatable"},
    [DIALECT] = {"dialect", "YEAR", LOADING_OPTIONS,
                 "Take SOFA's defaults of 2015 or 2025, whatever names the scene uses"},
    [EVERY] = {"every", "K", RECORD_OPTIONS, "Record every K steps, besides the first and the last"},
    [STATES] = {"states", "FILE", RECORD_OPTIONS, "Write positions and velocities, as CSV"},
    [MASSES] = {"masses", NULL, RECORD_OPTIONS, "Add each body's radius and mass to those"},
    [CONTACTS] = {"contacts", "FILE", RECORD_OPTIONS, "Write contacts and their forces, as CSV"},
    [STATS] = {"stats", "FILE", RECORD_OPTIONS, "Write counts and times, as JSON"},
    [CHECKPOINT] = {"checkpoint", "FILE", RECORD_OPTIONS,
                    "Save the run at its end, at intervals and when it is interrupted"},
    [CHECKPOINT_EVERY] = {"checkpoint-every", "SECONDS", RECORD_OPTIONS,
                          "That interval, by the wall clock (default 600)"},
    [RESUME] = {"resume", "FILE", RECORD_OPTIONS,
                "Go on from a checkpoint; --steps and --time still count from the start"},
    [HTML] = {"html", "FILE", PICTURE_OPTIONS, "Write a replay, as one page for a browser"},
    [PNG] = {"png", "FILE", PICTURE_OPTIONS, "Draw the last state"},
    [VTK] = {"vtk", "DIR", RECORD_OPTIONS, "Write bodies, contacts and stress as a series for ParaView"},
    [SIZE] = {"size", "WxH", PICTURE_OPTIONS, "Of the picture, in pixels (default 1200x800)"},
    [VIEW] = {"view", "AZIMUTH,ELEVATION", PICTURE_OPTIONS, "Whence the picture is seen, in degrees (default 30,22)"},
    [STAGE] = {"stage", "broad|intersection", COMPARE_OPTIONS, "The stage to vary (default broad)"},
    [MARKDOWN] = {"markdown", "DIR", LIST_OPTIONS, "Write them and their attributes as pages of a manual instead"},
    [WITHIN] = {"within", "D", DISTANCE_OPTIONS, "Leave out the pairs that are further apart than this"},
    [TOLERANCE] = {"tolerance", "D", DECOMPOSE_OPTIONS, "In the mesh's units (default 2% of its longest side)"},
    [OUTPUT] = {"output", "FILE", DECOMPOSE_OPTIONS, "Write the parts here, and not to standard output"},
    [KIND] =
        {"kind", "KIND", NEW_OPTIONS,
         "Of a plugin: intersector (default), shape, method, broad, response, law, vectorlaw, force, probe or groups"},
    [PLUGINS] = {"plugins", "DIR", 0, "Load the plugins here first; repeatable; also ABUT_PLUGIN_PATH"},
    [HELP] = {"help", NULL, 0, "Show this"},
};

static bool read_count(option_id id, const char *text, int64_t least, int64_t most, uint64_t *count)
{
    int64_t value = 0;
    if (!abut_word_integer(abut_word_of(text), &value) || value < least || value > most)
        return complain("--%s is '%s'; give a whole number from %lld to %lld", table[id].name, text, (long long)least,
                        (long long)most);
    *count = (uint64_t)value;
    return true;
}

static bool read_seconds(option_id id, const char *text, double *seconds)
{
    return (abut_word_real(abut_word_of(text), seconds) && *seconds > 0) ||
           complain("--%s is '%s'; give a number of seconds above 0, such as 0.01", table[id].name, text);
}

static bool read_length(option_id id, const char *text, double *length)
{
    return (abut_word_real(abut_word_of(text), length) && (*length > 0 || (*length == 0 && id == WITHIN))) ||
           complain("--%s is '%s'; give a length %s, such as 0.01", table[id].name, text,
                    id == WITHIN ? "of 0 or more" : "above 0");
}

static bool read_size(const char *text, int64_t size[2])
{
    const size_t split = strcspn(text, "x");
    return (text[split] && abut_word_integer((abut_word){text, split}, &size[0]) &&
            abut_word_integer(abut_word_of(text + split + 1), &size[1]) && size[0] > 0 && size[1] > 0 &&
            size[0] <= MAX_PIXELS && size[1] <= MAX_PIXELS) ||
           complain("--size is '%s'; give a width and a height from 1 to %d, such as 800x600", text, MAX_PIXELS);
}

static bool read_view(const char *text, double angles[2])
{
    const size_t split = strcspn(text, ",");
    return (text[split] && abut_word_real((abut_word){text, split}, &angles[0]) &&
            abut_word_real(abut_word_of(text + split + 1), &angles[1]) && fabs(angles[1]) <= 90) ||
           complain("--view is '%s'; give an azimuth and an elevation from -90 to 90, in degrees, such as 30,20", text);
}

static void append(const char **list, const char *text)
{
    while (*list)
        list++;
    *list = text;
}

static bool take(option_id id, const char *text, options *given)
{
    uint64_t threads = 0;
    switch (id) {
    case STEPS:
        given->has_steps = true;
        return read_count(id, text, 0, MAX_STEPS, &given->steps);
    case EVERY:
        return read_count(id, text, 1, MAX_STEPS, &given->every);
    case TIME:
    case DT:
        return read_seconds(id, text, id == TIME ? &given->time : &given->dt);
    case CHECKPOINT_EVERY:
        return read_seconds(id, text, &given->checkpoint_every);
    case WITHIN:
    case TOLERANCE:
        return read_length(id, text, id == WITHIN ? &given->within : &given->tolerance);
    case THREADS:
        given->threads = read_count(id, text, 1, ABUT_MAX_THREADS, &threads) ? (uint32_t)threads : 0;
        return given->threads > 0;
    case DIALECT:
        given->dialect = strcmp(text, "2015") == 0 ? ABUT_DIALECT_2015 : ABUT_DIALECT_2025;
        return abut_word_among(abut_word_of(text), "2015 2025") ||
               complain("--dialect is '%s'; give 2015 or 2025", text);
    case STAGE:
        given->stage = text;
        return abut_word_among(abut_word_of(text), "broad intersection") ||
               complain("--stage is '%s'; give broad or intersection", text);
    case KIND:
        given->kind = text;
        return abut_word_among(abut_word_of(text),
                               "intersector shape method broad response law vectorlaw force probe groups") ||
               complain("--kind is '%s'; give intersector, shape, method, broad, response, law, vectorlaw, force, "
                        "probe or groups",
                        text);
    case MARKDOWN:
        given->markdown = text;
        return *text || complain("--markdown needs the name of a folder");
    case MASSES:
        given->masses = true;
        return true;
    case ALLOW_WRITE:
        append(given->writable, text);
        return true;
    case DATA:
    case SET:
    case PLUGINS:
        append(id == DATA ? given->data : id == SET ? given->overrides : given->plugins, text);
        return true;
    case STATES:
    case CONTACTS:
    case STATS:
    case CHECKPOINT:
    case RESUME:
    case OUTPUT:
        *(const char **const[]){
            [STATES] = &given->states,         [CONTACTS] = &given->contacts, [STATS] = &given->stats,
            [CHECKPOINT] = &given->checkpoint, [RESUME] = &given->resume,     [OUTPUT] = &given->output}[id] = text;
        return *text || complain("--%s needs the name of a file", table[id].name);
    case SIZE:
        return read_size(text, given->size);
    case VIEW:
        given->has_angles = true;
        return read_view(text, given->angles);
    case HTML:
    case PNG:
    case VTK:
        given->views[id - HTML] = text;
        return *text || complain("--%s needs a name to write to", table[id].name);
    default:
        given->help = true;
        return true;
    }
}

bool same_file(const char *a, const char *b)
{
    return abut_file_key(a) != 0 && abut_file_key(a) == abut_file_key(b);
}

static bool check_whole(const command *chosen, const options *given)
{
    const char *const files[] = {
        given->argument,         given->states,
        given->contacts,         given->stats,
        given->views[VIEW_HTML], given->views[VIEW_PNG],
        given->views[VIEW_VTK],  given->output,
        given->checkpoint,       same_file(given->resume, given->checkpoint) ? NULL : given->resume};
    if (given->help)
        return true;
    if (!given->argument && chosen->argument[0] && chosen->argument[0] != '[')
        return complain("%s needs a %s: abut %s %s", chosen->name, chosen->argument, chosen->name, chosen->argument);
    if ((given->size[0] > 0 || given->has_angles) && !given->views[VIEW_PNG])
        return complain("--size and --view describe a picture; add --png FILE");
    if (!given->second && strchr(chosen->argument, ' '))
        return complain("%s needs two arguments: abut %s %s", chosen->name, chosen->name, chosen->argument);
    if (given->checkpoint_every > 0 && !given->checkpoint)
        return complain("--checkpoint-every needs a file to write; add --checkpoint FILE");
    if (given->masses && !given->states)
        return complain("--masses adds columns to the states; add --states FILE");
    if (given->has_steps && given->time > 0)
        return complain("--steps and --time both say how far to run; give one of them");
    if (same_file(given->checkpoint, "-") || same_file(given->resume, "-") || same_file(given->views[VIEW_VTK], "-"))
        return complain("a checkpoint or a series cannot be on standard output; name a file or a folder");
    for (size_t i = 0; i < ABUT_COUNT(files); i++)
        for (size_t k = 0; k < i; k++)
            if (same_file(files[i], files[k]))
                return complain("%s is named twice, and would be overwritten; give each result a file of its own",
                                files[i]);
    return true;
}

static bool take_argument(const command *chosen, const char *text, options *given)
{
    if (!given->argument && chosen->argument[0])
        given->argument = text;
    else if (!given->second && strchr(chosen->argument, ' '))
        given->second = text;
    else
        return complain("'%s' is one argument too many: abut %s %s", text, chosen->name, chosen->argument);
    return true;
}

bool options_parse(const command *chosen, int count, char **words, options *given)
{
    const size_t room = (size_t)count + 2;
    const char **lists = calloc(4 * room, sizeof *lists);
    *given = (options){.within = INFINITY, .data = lists};
    if (!lists)
        return complain("out of memory");
    given->plugins = lists + room;
    given->overrides = lists + 2 * room;
    given->writable = lists + 3 * room;

    struct option known[OPTION_COUNT + 1] = {{0}};
    for (int id = 0; id < OPTION_COUNT; id++)
        known[id] =
            (struct option){table[id].name, table[id].value ? required_argument : no_argument, NULL, FIRST_CODE + id};
    opterr = 0;
    for (int code = 0; (code = getopt_long(count, words, "-:h", known, NULL)) != -1;) {
        const option_id id = code >= FIRST_CODE ? (option_id)(code - FIRST_CODE) : HELP;
        if (code == ':')
            return complain("%s needs a value", words[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_CODE)
            return complain("%s has no option -%c; `abut %s --help` lists them", chosen->name, optopt, chosen->name);
        if (code == '?' || (table[id].needs & ~chosen->takes))
            return complain("%s has no option %s%s; `abut %s --help` lists them", chosen->name, code == '?' ? "" : "--",
                            code == '?' ? words[optind - 1] : table[id].name, chosen->name);
        if (!(code == 1 ? take_argument(chosen, optarg, given) : take(id, optarg, given)))
            return false;
    }
    while (optind < count) /* after "--" */
        if (!take_argument(chosen, words[optind++], given))
            return false;
    if (chosen->run == command_verify && given->argument) { /* it goes before all others */
        memmove((void *)(given->plugins + 1), (const void *)given->plugins, (room - 1) * sizeof *lists);
        given->plugins[0] = given->argument;
    }
    return check_whole(chosen, given);
}

void options_free(options *given)
{
    free((void *)given->data);
}

const option_row *options_table(size_t *count)
{
    *count = OPTION_COUNT;
    return table;
}

abut_load_options options_for_loading(const options *given)
{
    return (abut_load_options){given->overrides, given->dt, given->dialect, .fixed = true};
}
