/* One scene run by several processes, called ranks. Each loads it and takes every step. The loop spreads the grains
 * over them, and all else is the same on each. Rank 0, the leader, writes the results.
 *
 * A function marked [together] must be called by all ranks, in the same order, within a call and outside parallel
 * loops. If one rank has failed, it abandons the call on the others, as running out of memory does. A scene with no
 * team has one rank, and these functions then cost next to nothing. */
#ifndef ABUT_TEAM_H
#define ABUT_TEAM_H

#include <abut/communicator.h>
#include <abut/scene.h>

#include <stdio.h>
#include <string.h>

/* This one's number from 0, and how many there are. [any worker] */
ABUT_API uint32_t abut_rank(const abut_scene *scene);
ABUT_API uint32_t abut_ranks(const abut_scene *scene);

/* Where this rank's even share of so many things begins (end = false) or ends. */
static inline size_t abut_rank_share(const abut_scene *scene, size_t count, bool end)
{
    return (size_t)((uint64_t)count * (abut_rank(scene) + end) / abut_ranks(scene));
}

/* For a file that only the leader writes: the path there, and elsewhere a device that takes anything. */
static inline const char *abut_rank0_path(const abut_scene *scene, const char *path)
{
    return abut_rank(scene) == 0 ? path : "/dev/null";
}

/* Combines each value over the ranks. All get the same bits. [together] */
ABUT_API void abut_reduce(const abut_scene *scene, abut_reduction how, double *values, size_t count);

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
/* Quicker, for ranks that know each other's letters. It only fills in->bytes, and does not notice a failure, so
 * nothing that can fail may come between it and a fold. [together; only in a team] */
ABUT_API void abut_exchange_known(const abut_scene *scene, const abut_rank_messages *out, const abut_rank_messages *in);

/* Cuts space into a region for each rank, with equal weights of all the ranks' points. [together; only in a team] */
ABUT_API void abut_partition(const abut_scene *scene, const abut_weighted *points, size_t count);
/* Whose region holds a point, by the last cut. */
ABUT_API uint32_t abut_rank_at(const abut_scene *scene, abut_vec3 point);

typedef void abut_row_writer(const void *data, FILE *file, uint32_t item);

/* Writes the rows of all ranks to the leader's file in the order of their keys, a few at a time. A row's `first` is its
 * item. [together] */
ABUT_API void abut_gather_rows(const abut_scene *scene, FILE *file, abut_keyed *rows, size_t count,
                               abut_row_writer *write, const void *data);
/* The same with a row for each point of a state, absent or not, in the order of their numbers. [together] */
ABUT_API void abut_state_write(const abut_state *state, FILE *file, abut_row_writer *write, const void *data);

/* Lets a root hold only some of its `total` points: at first `kept` of them, numbered from `first`, and after those
 * vacant ones up to `room`. Each component in its node must have ABUT_TEAMWORK. [before the state's init] */
ABUT_API void abut_state_distribute(abut_component *holder, size_t first, size_t kept, size_t room, size_t total);
/* Makes an array with `size` bytes for each point of a root travel with those points. A model's `radius` and `half`,
 * and lists with ABUT_EACH, already do. [while loading] */
ABUT_API void abut_state_carry(abut_state *state, const void *array, size_t size);
/* From the number of each point that this rank keeps to that point. The caller frees it. */
ABUT_API abut_hash_map abut_state_local_indices(const abut_state *state);

/* An element's place in its whole model, by which results name it. */
static inline uint32_t abut_model_global_index(const abut_model *model, uint32_t element)
{
    return abut_state_global_index(model->state, element);
}

/* A contact across a border is known on both sides, and counts on one. That is the same for all contacts of two grains.
 */
ABUT_API bool abut_contact_is_owned(const abut_contact *contact);

#endif
