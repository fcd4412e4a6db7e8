/* The abut command. It is a host like any other, and uses only the public headers. */
#ifndef CORE_CLI_CLI_H
#define CORE_CLI_CLI_H

#include <abut/abut.h>

enum { EXIT_DONE = 0, EXIT_RUN_FAILED = 1, EXIT_BAD_INPUT = 2 };

#define MOST_STEPS 1000000000000LL
#define MOST_PIXELS 4096

/* The results that recorders write. */
typedef enum view { VIEW_HTML, VIEW_PNG, VIEW_VTK, VIEW_COUNT } view;

typedef struct options {
    const char *argument; /* the scene or the name that follows the command; may be NULL */
    uint64_t steps, every;
    bool has_steps;
    double time, dt; /* 0 when not given */
    uint32_t threads;
    abut_dialect dialect;
    const char **data, **plugins, **overrides; /* each ends with NULL */
    const char *states, *contacts, *stats;
    const char *views[VIEW_COUNT];
    int64_t size[2];  /* of the picture; 0 when not given */
    double angles[2]; /* whence it is seen */
    bool has_angles;
    bool help;
} options;

/* Which options a command takes, besides --plugins and --help. */
enum { SCENE_OPTIONS = 1, RECORD_OPTIONS = 2 };

typedef struct command {
    const char *name;
    const char *argument; /* as the usage shows it; optional in brackets */
    uint32_t takes;
    const char *summary;
    /* Returns the exit status. scene is loaded if the command takes SCENE_OPTIONS. */
    int (*run)(const abut_context *context, abut_scene *scene, const options *given);
} command;

/* options.c */
/* Reads the words after the command's name. False after a message. options_free is needed either way. */
bool options_parse(const command *chosen, int count, char **words, options *given);
void options_free(options *given);
void options_print(const command *chosen);
/* Prints a fault in the use of the command, and returns false. */
bool complain(const char *format, ...) ABUT_PRINTF(1, 2);

/* run.c */
int command_run(const abut_context *context, abut_scene *scene, const options *given);
int command_contacts(const abut_context *context, abut_scene *scene, const options *given);

/* inspect.c */
int command_check(const abut_context *context, abut_scene *scene, const options *given);
int command_components(const abut_context *context, abut_scene *scene, const options *given);
int command_describe(const abut_context *context, abut_scene *scene, const options *given);
int command_pairs(const abut_context *context, abut_scene *scene, const options *given);

/* records.c: the result files. */
void write_states_header(FILE *file);
void write_states(FILE *file, const abut_scene *scene);
void write_contacts_header(FILE *file);
void write_contacts(FILE *file, const abut_scene *scene, uint64_t step, bool with_forces);
void write_stats(FILE *file, const abut_scene *scene);

#endif
