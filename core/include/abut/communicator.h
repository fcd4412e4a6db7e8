/* The interface of the plugin that carries messages between MPI ranks. team.h has what other plugins call. [in a call]
 */
#ifndef ABUT_COMMUNICATOR_H
#define ABUT_COMMUNICATOR_H

#include <abut/containers.h>

typedef enum abut_reduction { ABUT_SUM, ABUT_MAX, ABUT_MIN } abut_reduction;

typedef struct abut_rank_message {
    size_t rank, size; /* whither or whence; bytes */
} abut_rank_message;

/* Letters in the order of their ranks, and their bytes end to end. */
typedef struct abut_rank_messages {
    ABUT_ARRAY(abut_rank_message) list;
    abut_bytes bytes;
} abut_rank_messages;

typedef struct abut_weighted {
    abut_vec3 x;
    double weight;
} abut_weighted;

/* What connects the ranks. Its module is team/mpi.so in a plugin folder, and is loaded only for a context that asks.
 * The functions are together, but for rank_at, and take a zeroed struct of the type's size. */
#define ABUT_COMMUNICATOR_ID "abut.team/1"

enum { ABUT_SYNC_VALUES = 8 };

typedef struct abut_communicator {
    size_t size;
    /* Sets this rank, their number, and how many of them share this machine. The number is 0 if it can no longer join.
     */
    void (*join)(void *self, uint32_t *rank, uint32_t *ranks, uint32_t *beside);
    void (*leave)(void *self);
    /* In one exchange, the greatest of each of the first ABUT_SYNC_VALUES values, and the sums of as many more. */
    void (*synchronise)(void *self, double *values);
    void (*reduce)(void *self, abut_reduction how, double *values, size_t count);
    /* Tells each rank what letters are coming, and returns their number. `in` has room for one from each rank. */
    size_t (*announce)(void *self, const abut_rank_messages *out, abut_rank_message *in);
    /* Brings their bytes. */
    void (*deliver)(void *self, const abut_rank_messages *out, const abut_rank_messages *in);
    void (*exchange)(void *self, const abut_rank_messages *out, const abut_rank_messages *in);
    void (*partition)(void *self, const abut_weighted *points, size_t count);
    uint32_t (*rank_at)(const void *self, abut_vec3 point);
} abut_communicator;

#endif
