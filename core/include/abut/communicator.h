/* The interface of the plugin that carries messages between MPI ranks. Other plugins use team.h. [in a call] */
#pragma once

#include <abut/containers.h>

/* How a reduction combines the ranks' values. */
typedef enum abut_reduction { ABUT_SUM, ABUT_MAX, ABUT_MIN } abut_reduction;

/* The header of one message between ranks. */
typedef struct abut_rank_message {
    size_t rank, size; /* the destination or source; the length in bytes */
} abut_rank_message;

/* A set of messages in the order of their ranks, with their bytes concatenated. */
typedef struct abut_rank_messages {
    ABUT_ARRAY(abut_rank_message) list;
    abut_bytes bytes;
} abut_rank_messages;

/* A point with a weight, for load balancing. */
typedef struct abut_weighted {
    abut_vec3 x;
    double weight;
} abut_weighted;

/* The interface of the communicator. Its module is team/mpi.so in a plugin folder, and is loaded only for a context
 * that sets `team`. */
#define ABUT_COMMUNICATOR_ID "abut.team/1"

enum { ABUT_SYNC_VALUES = 8 }; /* how many values `synchronise` reduces by each of max and sum */

/* The functions of a communicator. All but rank_at are collective. `self` starts as a zeroed struct. */
typedef struct abut_communicator {
    size_t size;
    /* Sets this rank, the number of ranks (0 if it can no longer join), and how many share this machine. */
    void (*join)(void *self, uint32_t *rank, uint32_t *ranks, uint32_t *beside);
    void (*leave)(void *self);
    /* In one exchange, reduces the first ABUT_SYNC_VALUES values by max, and as many more by sum. */
    void (*synchronise)(void *self, double *values);
    void (*reduce)(void *self, abut_reduction how, double *values, size_t count);
    /* Tells each rank what messages are coming, and returns their number. `in` can hold one from each rank. */
    size_t (*announce)(void *self, const abut_rank_messages *out, abut_rank_message *in);
    /* `deliver` transfers the bytes of announced messages; `exchange` those whose sizes both sides know. */
    void (*deliver)(void *self, const abut_rank_messages *out, const abut_rank_messages *in);
    void (*exchange)(void *self, const abut_rank_messages *out, const abut_rank_messages *in);
    void (*partition)(void *self, const abut_weighted *points, size_t count);
    uint32_t (*rank_at)(const void *self, abut_vec3 point);
} abut_communicator;
