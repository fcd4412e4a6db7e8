/* A context's place among the ranks. */
#ifndef CORE_BASE_COMMUNICATOR_H
#define CORE_BASE_COMMUNICATOR_H

#include <abut/communicator.h>
#include <abut/context.h>

enum { MAX_REMEMBERED = 1024, HELD_BYTES = 1 << 16 };

/* What a rank has come to a roll call for. */
typedef enum errand { TO_FOLD, TO_POST = TO_FOLD + 3, TO_RECEIVE, TO_CUT, TO_LEAVE, ERRANDS } errand;

/* The places of a roll call's own values. */
enum { FAILED_AT, PURPOSE_AT, OPPOSITE_AT, MAX_AT };

typedef struct team {
    const abut_context *context;
    const abut_communicator *functions;
    void *self;
    uint32_t rank, ranks;
    bool broken, left; /* a roll call has failed; it has left */
    bool erred;        /* it has had an error of its own */
    double waited;     /* s: in roll calls */

    /* The leader remembers what it has said, and the others hold what they have to say. */
    uint64_t said[MAX_REMEMBERED];
    size_t said_count, held_size;
    char held[HELD_BYTES];
} team;

/* roll.c: every exchange starts with a roll call, which also folds ABUT_SYNC_VALUES - 3 values by their greatest and
 * ABUT_SYNC_VALUES by their sums. False if a rank has failed or is on another errand, and ever after. */
bool team_call_roll(team *self, uint64_t purpose, bool failed, double values[2 * ABUT_SYNC_VALUES]);

/* Whether a message is for the log hook now. */
bool team_lets_pass(team *self, const abut_message *message);

#endif
