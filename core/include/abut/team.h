/* Running one scene on several MPI ranks. Each loads it and takes every step. The loop distributes the grains over
 * them, and all else is replicated. Rank 0 writes the results. A function marked [together] is collective: all ranks
 * must call it, in the same order, within a call and outside parallel loops. If one rank has failed, it abandons the
 * call on the others, as running out of memory does. Without MPI a scene has one rank, and these functions cost next to
 * nothing. */
#pragma once

#include <abut/communicator.h>
#include <abut/scene.h>

#include <stdio.h>
#include <string.h>

/* This process's rank, from 0. [any worker] */
ABUT_API uint32_t abut_rank(const abut_scene *scene);
/* The number of ranks. [any worker] */
ABUT_API uint32_t abut_ranks(const abut_scene *scene);

/* Where this rank's even share of `count` items begins (end = false) or ends. */
static inline size_t abut_rank_share(const abut_scene *scene, size_t count, bool end)
{
    return (size_t)((uint64_t)count * (abut_rank(scene) + end) / abut_ranks(scene));
}

/* For a file that only rank 0 writes: the path on that rank, and /dev/null on the others. */
static inline const char *abut_rank0_path(const abut_scene *scene, const char *path)
{
    return abut_rank(scene) == 0 ? path : "/dev/null";
}

/* All-reduce: combines each value over the ranks, in place. All get the same bits. [together] */
ABUT_API void abut_reduce(const abut_scene *scene, abut_reduction how, double *values, size_t count);

/* As abut_reduce, for one value, which it returns. [together] */
static inline double abut_reduce_value(const abut_scene *scene, abut_reduction how, double value)
{
    abut_reduce(scene, how, &value, 1);
    return value;
}

/* The values of all ranks, one after another, in scratch memory. *count becomes their number. [together] */
ABUT_API const double *abut_all_gather(const abut_scene *scene, const double *values, size_t *count);

/* Sends each rank its outbox, of which there is one for each, and empties them. The result is in scratch memory.
 * [together] */
ABUT_API abut_rank_messages abut_exchange(const abut_scene *scene, abut_bytes *outboxes);
/* A faster abut_exchange, for ranks that know the sizes of their messages. It only fills in->bytes, and notices no
 * failure, so nothing that can fail may come between it and a reduction. [together; only under MPI] */
ABUT_API void abut_exchange_known(const abut_scene *scene, const abut_rank_messages *out, const abut_rank_messages *in);

/* Partitions space into a region for each rank, balancing the weights of all points. [together; only under MPI] */
ABUT_API void abut_partition(const abut_scene *scene, const abut_weighted *points, size_t count);
/* The rank whose region holds a point, by the last abut_partition. */
ABUT_API uint32_t abut_rank_at(const abut_scene *scene, abut_vec3 point);

/* A callback that writes the row of one item to a file. */
typedef void abut_row_writer(const void *data, FILE *file, uint32_t item);

/* Writes the rows of all ranks to rank 0's file in the order of their keys, in batches. A row's `first` is its item.
 * [together] */
ABUT_API void abut_gather_rows(const abut_scene *scene, FILE *file, abut_keyed *rows, size_t count,
                               abut_row_writer *write, const void *data);
/* As abut_gather_rows, with a row for each point of a state, absent or not, by global index. [together] */
ABUT_API void abut_state_write(const abut_state *state, FILE *file, abut_row_writer *write, const void *data);

/* Lets a root store only some of its `total` points: initially `owned` of them, with global indices from `first`, and
 * then vacant ones up to `capacity`. Each component in its node must have ABUT_TEAMWORK. [before the state's init] */
ABUT_API void abut_state_distribute(abut_component *component, size_t first, size_t owned, size_t capacity,
                                    size_t total);
/* Makes an array with `size` bytes for each point of a root migrate with those points. A model's `radius` and `half`,
 * and lists with ABUT_EACH, already do. [while loading] */
ABUT_API void abut_state_carry(abut_state *state, const void *array, size_t size);
/* A map from the global index of each point that this rank owns to its local index. The caller frees it. */
ABUT_API abut_hash_map abut_state_local_indices(const abut_state *state);

/* An element's index in its whole model, over all ranks. Results use this index. */
static inline uint32_t abut_model_global_index(const abut_model *model, uint32_t element)
{
    return abut_state_global_index(model->state, element);
}

/* Whether this rank counts a contact. One across a border is known on two ranks and owned by one, which is the same for
 * all contacts of two grains. */
ABUT_API bool abut_contact_is_owned(const abut_contact *contact);
