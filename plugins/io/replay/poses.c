/* Quantises the channels of a frame, and encodes them as residuals from a prediction. */
#include "replay.h"

#include <stdlib.h>

/* Each run of values has its own predictor. A key frame depends only on the first frame, so the page can seek to it. */
enum { RUN = 256, KEY_EVERY = 32 };
typedef enum prediction { AS_FIRST, FROM_FIRST, FROM_LAST, FROM_TREND } prediction;

/* Smaller speeds and loads are stored as zero. */
#define MIN_MAGNITUDE 0x1p-24

static int64_t *channel(const replay *self, size_t which)
{
    return self->values + which * self->pose_count;
}

static int64_t on_log_scale(const replay *self, double magnitude)
{
    return magnitude > MIN_MAGNITUDE ? quantise(log2(magnitude / MIN_MAGNITUDE), 1 / self->per_octave) : 0;
}

static void set_vector(const replay *self, size_t which, size_t pose, abut_vec3 value, double step)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        channel(self, which + axis)[pose] = quantise(abut_along(value, axis), step);
}

void poses_take_state(replay *self)
{
    for (const track *stored = self->tracks.at; stored < self->tracks.at + self->tracks.count; stored++) {
        const size_t mark = abut_scratch_mark();
        const abut_state *state = stored->state;
        const abut_vec3 *velocities = velocities_of(stored->state);
        for (size_t i = 0, pose = stored->first_pose; i < state->count; i++, pose++) {
            /* An absent point keeps its last pose, which costs least. */
            channel(self, ABSENT)[pose] = abut_state_is_absent(state, i);
            if (abut_state_is_absent(state, i))
                continue;
            set_vector(self, POSITION, pose, state->x[i], stored->step);
            channel(self, SPEED)[pose] = on_log_scale(self, abut_length(velocities[i]));
            if (state->rigid) {
                const abut_quat q = state->q[i];
                set_vector(self, ROTATION, pose, abut_scale(1 / (q.w + copysign(1, q.w)), abut_vec(q.x, q.y, q.z)),
                           stored->rotation_step);
            }
        }
        abut_scratch_release(mark);
    }
}

void poses_take_step(replay *self)
{
    const size_t mark = abut_scratch_mark();
    double *on_points = ABUT_SCRATCH(double, self->drawables.point_count);
    double *on_poses = ABUT_SCRATCH_ZEROED(double, self->pose_count);
    abut_drawables_loads(self->scene, &self->drawables, on_points);
    for (size_t i = 0; i < self->drawables.point_count; i++)
        on_poses[self->pose_of[i]] += on_points[i];

    /* A group is identified by its first track, so it keeps its colour while others come and go. */
    abut_hash_map group_of = {0};
    for (uint32_t t = 0; t < self->tracks.count; t++) {
        const track *stored = &self->tracks.at[t];
        const abut_system *system = stored->state->root->solver.system;
        const uint32_t group = system ? abut_hash_map_add(&group_of, (uintptr_t)system, t + 1) : 0;
        for (size_t pose = stored->first_pose; pose < stored->first_pose + stored->state->count; pose++) {
            channel(self, LOAD)[pose] = on_log_scale(self, on_poses[pose]);
            channel(self, GROUP)[pose] = group;
        }
    }
    abut_hash_map_free(&group_of);
    abut_scratch_release(mark);
}

static int64_t residual(const replay *self, prediction mode, size_t k)
{
    const int64_t trend = 2 * self->last[k] - self->before_last[k];
    return self->values[k] - (mode == FROM_TREND ? trend : mode == FROM_LAST ? self->last[k] : self->first[k]);
}

static prediction cheapest(const replay *self, size_t begin, size_t end)
{
    const uint64_t since_key = self->frames_written % KEY_EVERY;
    prediction best = FROM_FIRST;
    uint64_t best_bits = UINT64_MAX;
    for (prediction mode = FROM_FIRST; mode <= FROM_TREND && mode <= FROM_FIRST + since_key; mode++) {
        uint64_t bits = 0;
        for (size_t k = begin; k < end; k++)
            bits += (uint64_t)(63 - __builtin_clzll(2 * (uint64_t)llabs(residual(self, mode, k)) + 1));
        if (mode == FROM_FIRST && bits == 0)
            return AS_FIRST;
        best = bits < best_bits ? mode : best;
        best_bits = bits < best_bits ? bits : best_bits;
    }
    return best;
}

void put_poses(replay *self)
{
    const size_t count = CHANNELS * self->pose_count;
    for (size_t begin = 0; begin < count; begin += RUN) {
        const size_t end = count - begin > RUN ? begin + RUN : count;
        const prediction mode = cheapest(self, begin, end);
        put_count(&self->packet, mode);
        for (size_t k = begin; k < end && mode != AS_FIRST; k++)
            put_signed(&self->packet, residual(self, mode, k));
    }
    if (self->frames_written == 0)
        memcpy(self->first, self->values, count * sizeof *self->values);
    memcpy(self->before_last, self->last, count * sizeof *self->values);
    memcpy(self->last, self->values, count * sizeof *self->values);
}
