/* A context's MPI state: its rank, the handshake that starts each collective, and its buffered log messages. */
#pragma once

#include <abut/communicator.h>
#include <abut/context.h>

enum { MAX_REMEMBERED = 1024, HELD_BYTES = 1 << 16 };

/* The collective that a rank is entering. OP_REDUCE has one value for each abut_reduction. */
typedef enum collective {
    OP_REDUCE,
    OP_ANNOUNCE = OP_REDUCE + 3,
    OP_DELIVER,
    OP_PARTITION,
    OP_LEAVE,
    OP_COUNT
} collective;

/* Indices in a handshake's values. The operation is also sent negated, so that a max reduction gives its min too. */
enum { FAILED_AT, OPERATION_AT, NEGATED_AT, MAX_AT };

typedef struct team {
    const abut_context *context;
    const abut_communicator *functions;
    void *self;
    uint32_t rank, ranks;
    bool broken, left; /* a handshake has failed; the rank has left the communicator */
    bool erred;        /* this rank has logged an error */
    double waited;     /* s: spent in handshakes */

    /* Rank 0 remembers the hashes of the messages that it has logged; the other ranks buffer theirs. */
    uint64_t logged[MAX_REMEMBERED];
    size_t logged_count, held_size;
    char held[HELD_BYTES];
} team;

/* The all-reduce that starts every collective. It also reduces ABUT_SYNC_VALUES - 3 values by max, and ABUT_SYNC_VALUES
 * by sum. False, now and ever after, if a rank has failed or is in another operation. */
bool team_handshake(team *self, uint64_t operation, bool failed, double values[2 * ABUT_SYNC_VALUES]);

/* Whether a message goes to the log hook now. Rank 0 drops repeats, and the other ranks buffer every message. */
bool team_filter_message(team *self, const abut_message *message);
