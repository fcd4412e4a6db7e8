/* One scene run by several processes, called ranks. Each loads it and takes every step. The loop spreads the grains
 * over them, and all else is the same on each. Rank 0, the leader, writes the results.
 *
 * A function marked [together] must be called by all ranks, in the same order, within a call and outside parallel
 * loops. If one rank has failed, it abandons the call on the others, as running out of memory does. A scene with no
 * team has one rank, and these functions then cost next to nothing. */
#ifndef ABUT_TEAM_H
#define ABUT_TEAM_H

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
static inline const char *abut_team_path(const abut_scene *scene, const char *path)
{
    return abut_rank(scene) == 0 ? path : "/dev/null";
}

typedef enum abut_fold { ABUT_SUM, ABUT_MOST, ABUT_LEAST } abut_fold;

/* Combines each value over the ranks. All get the same bits. [together] */
ABUT_API void abut_team_fold(const abut_scene *scene, abut_fold how, double *values, size_t count);

static inline double abut_team_value(const abut_scene *scene, abut_fold how, double value)
{
    abut_team_fold(scene, how, &value, 1);
    return value;
}

/* The values of all ranks, one after another, in scratch memory. *count becomes their number. [together] */
ABUT_API const double *abut_team_pool(const abut_scene *scene, const double *values, size_t *count);

typedef ABUT_ARRAY(char) abut_bytes;

static inline void abut_bytes_put(abut_bytes *to, const void *from, size_t size)
{
    ABUT_RESERVE(*to, to->count + size);
    if (size > 0)
        memcpy(to->at + to->count, from, size);
    to->count += size;
}

/* Moves the cursor past what it has copied. */
static inline void abut_bytes_take(const char **cursor, void *to, size_t size)
{
    if (size > 0)
        memcpy(to, *cursor, size);
    *cursor += size;
}

typedef struct abut_letter {
    size_t rank, size; /* whither or whence; bytes */
} abut_letter;

/* Letters in the order of their ranks, and their bytes end to end. */
typedef struct abut_mail {
    ABUT_ARRAY(abut_letter) letters;
    abut_bytes bytes;
} abut_mail;

/* Sends each rank its outbox, of which there is one for each, and empties them. The result is in scratch memory.
 * [together] */
ABUT_API abut_mail abut_team_post(const abut_scene *scene, abut_bytes *outboxes);
/* Quicker, for ranks that know each other's letters. It only fills in->bytes, and does not notice a failure, so
 * nothing that can fail may come between it and a fold. [together; only in a team] */
ABUT_API void abut_team_swap(const abut_scene *scene, const abut_mail *out, const abut_mail *in);

typedef struct abut_weighted {
    abut_vec3 x;
    double weight;
} abut_weighted;

/* Cuts space into a region for each rank, with equal weights of all the ranks' points. [together; only in a team] */
ABUT_API void abut_team_cut(const abut_scene *scene, const abut_weighted *points, size_t count);
/* Whose region holds a point, by the last cut. */
ABUT_API uint32_t abut_team_rank_at(const abut_scene *scene, abut_vec3 point);

typedef void abut_row_writer(const void *data, FILE *file, uint32_t item);

/* Writes the rows of all ranks to the leader's file in the order of their keys, a few at a time. A row's `first` is its
 * item. [together] */
ABUT_API void abut_team_write(const abut_scene *scene, FILE *file, abut_keyed *rows, size_t count,
                              abut_row_writer *write, const void *data);
/* The same with a row for each point of a state, absent or not, in the order of their numbers. [together] */
ABUT_API void abut_state_write(const abut_state *state, FILE *file, abut_row_writer *write, const void *data);

/* Lets a root hold only some of its `total` points: at first `kept` of them, numbered from `first`, and after those
 * vacant ones up to `room`. Each component in its node must have ABUT_TEAMWORK. [before the state's init] */
ABUT_API void abut_state_narrow(abut_component *holder, size_t first, size_t kept, size_t room, size_t total);
/* Makes an array with `size` bytes for each point of a root travel with those points. A model's `radius` and `half`,
 * and lists with ABUT_EACH, already do. [while loading] */
ABUT_API void abut_state_carry(abut_state *state, const void *array, size_t size);
/* From the number of each point that this rank keeps to that point. The caller frees it. */
ABUT_API abut_table abut_state_index(const abut_state *state);

/* An element's place in its whole model, by which results name it. */
static inline uint32_t abut_model_number(const abut_model *model, uint32_t element)
{
    return abut_state_number(model->state, element);
}

/* A contact across a border is known on both sides, and counts on one. That is the same for all contacts of two grains.
 */
ABUT_API bool abut_contact_counts(const abut_contact *contact);

/* What connects the ranks. Its module is team/mpi.so in a plugin folder, and is loaded only for a context that asks.
 * The functions are together, but for rank_at, and take a zeroed struct of the type's size. */
#define ABUT_TEAM_ID "abut.team/1"

enum { ABUT_ROLL_CALL = 8 };

typedef struct abut_team {
    size_t size;
    /* Sets this rank, their number, and how many of them share this machine. The number is 0 if it can no longer join.
     */
    void (*join)(void *self, uint32_t *rank, uint32_t *ranks, uint32_t *beside);
    void (*leave)(void *self);
    /* In one exchange, the greatest of each of the first ABUT_ROLL_CALL values, and the sums of as many more. */
    void (*meet)(void *self, double *values);
    void (*fold)(void *self, abut_fold how, double *values, size_t count);
    /* Tells each rank what letters are coming, and returns their number. `in` has room for one from each rank. */
    size_t (*announce)(void *self, const abut_mail *out, abut_letter *in);
    /* Brings their bytes. */
    void (*deliver)(void *self, const abut_mail *out, const abut_mail *in);
    void (*swap)(void *self, const abut_mail *out, const abut_mail *in);
    void (*cut)(void *self, const abut_weighted *points, size_t count);
    uint32_t (*rank_at)(const void *self, abut_vec3 point);
} abut_team;

#endif
