/* A context's place among the ranks. */
#ifndef CORE_TEAM_TEAM_H
#define CORE_TEAM_TEAM_H

#include <abut/context.h>
#include <abut/team.h>

enum { MOST_REMEMBERED = 1024, HELD_BYTES = 1 << 16 };

/* What a rank has come to a roll call for. */
typedef enum errand { TO_FOLD, TO_POST = TO_FOLD + 3, TO_RECEIVE, TO_CUT, TO_LEAVE, ERRANDS } errand;

typedef struct team {
    const abut_context *context;
    const abut_team *functions;
    void *self;
    uint32_t rank, ranks;
    bool broken, left; /* a roll call has failed; it has left */
    bool erred;        /* it has had an error of its own */
    double waited;     /* s: in roll calls */

    /* The leader remembers what it has said, and the others hold what they have to say. */
    uint64_t said[MOST_REMEMBERED];
    size_t said_count, held_size;
    char held[HELD_BYTES];
} team;

/* roll.c: every exchange starts with a roll call, which also folds ABUT_ROLL_CALL - 3 values by their greatest and
 * ABUT_ROLL_CALL by their sums. False if a rank has failed or is on another errand, and ever after. */
bool team_call_roll(team *self, uint64_t purpose, bool failed, double values[2 * ABUT_ROLL_CALL]);

/* membership.c */
/* Sets the context's team, unless it fails, and returns the number of ranks on this machine. */
uint32_t team_join(abut_context *context);
/* Whether a message is for the log hook now. */
bool team_lets_pass(team *self, const abut_message *message);

/* rows.c */
typedef struct row_merge {
    abut_row_writer *write;
    const void *data;
    void (*take)(void *taker, const char *bytes, size_t size); /* on the leader */
    void *taker;
} row_merge;

/* As abut_team_write. */
void team_merge(const abut_scene *scene, abut_keyed *rows, size_t count, const row_merge *how);
/* Those that this rank keeps, by their numbers. In scratch memory. */
abut_keyed *team_kept_points(const abut_state *state, size_t *count);

/* states.c */
/* Once the scene is read: all ranks must have read the same. */
void team_compare_scenes(const abut_scene *scene);
/* Once all is finished: refuses what cannot work in a team, and prepares the states. */
void team_admit(abut_scene *scene);

/* twin.c: a whole copy of a scene on the leader, for recorders that know nothing of teams. */
/* Loads it on first use. NULL on the other ranks, or after a failure. */
abut_scene *twin_of(abut_scene *scene);
/* Brings its states up to date, or else what the last step has found. [together] */
void twin_update(const abut_scene *scene, bool states);

#endif
