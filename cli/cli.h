/* The abut command. It is a host like any other, and uses only the public headers. */
#pragma once

#include <abut/abut.h>

enum { EXIT_DONE = 0, EXIT_RUN_FAILED = 1, EXIT_BAD_INPUT = 2 };

#define MAX_STEPS 1000000000000LL
#define MAX_PIXELS 4096

/* The results that recorders write. */
typedef enum view { VIEW_HTML, VIEW_PNG, VIEW_VTK, VIEW_COUNT } view;

typedef struct options {
    const char *argument; /* the scene or the name that follows the command; may be NULL */
    const char *second;   /* the argument after that one, for a command that takes two */
    const char *stage, *markdown, *output, *kind;
    double within, tolerance; /* m; infinite and 0 when not given */
    uint64_t steps, every;
    bool has_steps;
    double time, dt; /* 0 when not given */
    uint32_t threads;
    abut_dialect dialect;
    const char **data, **plugins, **overrides, **writable; /* each ends with NULL */
    const char *states, *contacts, *stats;
    bool masses; /* the states have radii and masses too */
    const char *checkpoint, *resume;
    double checkpoint_every; /* s; 0 when not given */
    const char *views[VIEW_COUNT];
    int64_t size[2];  /* of the picture; 0 when not given */
    double angles[2]; /* the direction of view */
    bool has_angles;
    bool help;
} options;

/* Which options a command takes, besides --plugins and --help. */
enum {
    LOADING_OPTIONS = 1,
    STEPPING_OPTIONS = 2,
    SCENE_OPTIONS = LOADING_OPTIONS | STEPPING_OPTIONS,
    PICTURE_OPTIONS = 4,
    RESULT_OPTIONS = 8,
    RECORD_OPTIONS = PICTURE_OPTIONS | RESULT_OPTIONS,
    COMPARE_OPTIONS = 16,
    LIST_OPTIONS = 32,
    DISTANCE_OPTIONS = 64,
    DECOMPOSE_OPTIONS = 128,
    NEW_OPTIONS = 256
};

typedef struct option_row {
    const char *name, *value;
    uint32_t needs;
    const char *help;
} option_row;

typedef struct command {
    const char *name;
    const char *argument; /* as the usage shows it; optional in brackets */
    uint32_t takes;
    const char *summary;
    /* Returns the exit status. `scene` is loaded if the command takes all SCENE_OPTIONS. */
    int (*run)(const abut_context *context, abut_scene *scene, const options *given);
    const char *details;
    const char *examples; /* each line is what follows "abut " */
} command;

/* commands.c: the table of commands, which ends with {0}. */
extern const command commands[];
/* Finds a command. Returns NULL, after a message, if there is none. */
const command *command_named(const char *name);

/* help.c */
void print_usage(FILE *file);
void print_help(const command *chosen);
void print_manual_page(void);

/* console.c: everything that goes to standard error. */
void console_log(void *user, const abut_message *message);
/* Prints a usage error, and returns false. */
bool complain(const char *format, ...) ABUT_PRINTF(1, 2);
/* While hushed, the log prints nothing and remembers its first error. */
void console_hush(bool hushed);
const char *console_kept_error(void);
/* The number of the library's errors that have been printed. */
size_t console_errors(void);
/* Silences the console for good. */
void console_mute(void);
/* A progress line for a run from step `first` to `steps`, shown if standard error is a terminal. */
void progress_begin(const char *label, uint64_t first, uint64_t steps);
void progress_show(const abut_scene *scene);
void progress_clear(void);

/* launch.c */
typedef struct launch {
    uint32_t processes; /* how many the MPI launcher has started; 0 without one */
    bool follower;      /* this process is not rank 0 */
} launch;

launch launch_find(void);

/* options.c */
/* Reads the words after the command's name. False after a message. options_free is needed either way. */
bool options_parse(const command *chosen, int count, char **words, options *given);
/* Whether two paths, which may be NULL, lead to one file. */
bool same_file(const char *a, const char *b);
void options_free(options *given);
const option_row *options_table(size_t *count);
abut_load_options options_for_loading(const options *given);

/* loading.c */
int status_of_loading(abut_status status);
/* Loads a scene of one node, in which one component reads a file: `before`, the file's name, and `after`. */
abut_status load_around(const abut_context *context, const char *path, const char *before, const char *after,
                        const abut_load_options *loading, abut_scene **scene);

/* Each of these is in the file or folder of the command's name. */
int command_decompose(const abut_context *context, abut_scene *scene, const options *given);
int command_distance(const abut_context *context, abut_scene *scene, const options *given);
int command_compare(const abut_context *context, abut_scene *scene, const options *given);
int command_new(const abut_context *context, abut_scene *scene, const options *given);
int command_verify(const abut_context *context, abut_scene *scene, const options *given);
int command_schema(const abut_context *context, abut_scene *scene, const options *given);

/* reference.c: writes components.md and components/PLUGIN.md in the folder, and returns the exit status. */
int write_reference(const abut_context *context, const char *folder);

/* saving.c: when a run writes its checkpoint. */
typedef enum save_action { NO_SAVE, SAVE_AND_CONTINUE, SAVE_AND_STOP } save_action;

/* From now on, signals and a timer request checkpoints. */
void saving_begin(const options *given);
/* Whether to save, and to stop, after the next step. All ranks get the same answer. */
abut_status saving_poll(abut_scene *scene, save_action *answer);
/* Restarts the timer after a checkpoint. */
void saving_done(void);

/* run.c */
/* The number of steps that the options ask for. Returns false after a message. */
bool steps_wanted(const abut_scene *scene, const options *given, uint64_t *steps);
/* The recorder's type and parameters for a view; `more` is added to those of a picture. */
enum { RECORDER_SIZE = 128 };
const char *recorder_for(view which, const options *given, const char *more, char text[RECORDER_SIZE]);
int command_run(const abut_context *context, abut_scene *scene, const options *given);
int command_contacts(const abut_context *context, abut_scene *scene, const options *given);

/* inspect.c */
bool implements(const abut_type_info *info, const char *interface_id);
/* Writes an attribute's type, unit, limits, defaults and aliases. */
void write_attribute_facts(FILE *file, const abut_attribute *attribute);
int command_check(const abut_context *context, abut_scene *scene, const options *given);
int command_components(const abut_context *context, abut_scene *scene, const options *given);
int command_describe(const abut_context *context, abut_scene *scene, const options *given);
int command_pairs(const abut_context *context, abut_scene *scene, const options *given);

/* records.c: the result files. All ranks call these together, and only rank 0's files are real. */
void write_states_header(FILE *file);
void write_sized_states_header(FILE *file);
/* `with_sizes` adds the columns of the second header. */
abut_status write_states(FILE *file, abut_scene *scene, bool with_sizes);
void write_contacts_header(FILE *file);
abut_status write_contacts(FILE *file, abut_scene *scene, uint64_t step, bool with_forces);
/* `names` has a line for each pair of a table of pairs, or is NULL. */
void write_distances(FILE *file, const abut_scene *scene, const char *names);
/* `file` may be NULL. Either way the call fails if any rank has failed. */
abut_status write_stats(FILE *file, abut_scene *scene);

/* radii.c: for each point of a root, in scratch memory; 0 if it has no solid. [in a call] */
const double *radii_of(const abut_state *root);
