/* Chooses which states are stored, and how finely. A quantisation step is a fraction of the size of a state's
 * drawables, so neither the size of the world nor a stray body costs precision. */
#include "replay.h"

/* A run with more poses than this in all its frames is stored coarsely. */
#define MANY_POSES 5e5

enum { MIN_PER_FRAME = 64 };

bool is_carried(const abut_state *state)
{
    bool carried = abut_is_mapped(state) && state->root->rigid && !state->rigid;
    for (size_t i = 0; i < state->count && carried; i++)
        carried = state->mapping.map.start[i + 1] == i + 1 && state->mapping.map.weight[i] == 1;
    return carried;
}

const track *track_of(const replay *self, const abut_state *state)
{
    return &self->tracks.at[abut_hash_map_get(&self->track_of, (uintptr_t)state)];
}

const abut_vec3 *velocities_of(abut_state *state)
{
    abut_vec3 *velocities = ABUT_SCRATCH(abut_vec3, state->count);
    abut_drawables_velocities(&(abut_drawables){.states = {&state, 1, 1}}, velocities);
    return velocities;
}

static void assign_poses(replay *self)
{
    uint32_t *pose = self->pose_of = ABUT_NEW(uint32_t, self->drawables.point_count);
    for (size_t s = 0; s < self->drawables.states.count; s++) {
        abut_state *state = self->drawables.states.at[s], *stored = is_carried(state) ? state->root : state;
        const uint32_t index = abut_hash_map_add(&self->track_of, (uintptr_t)stored, (uint32_t)self->tracks.count);
        abut_hash_map_add(&self->track_of, (uintptr_t)state, index);
        if (index == self->tracks.count) {
            ABUT_PUSH(self->tracks, (track){stored, self->pose_count});
            self->pose_count += stored->count;
        }
        for (uint32_t i = 0; i < state->count; i++)
            *pose++ = (uint32_t)self->tracks.at[index].first_pose + (stored == state ? i : state->mapping.map.index[i]);
    }
}

/* The radius of a solid, half an edge, or half the usual distance between dots; 0 if it is unknown. */
static double item_size(const abut_drawable *src, size_t item)
{
    const abut_vec3 *x = src->state->x;
    const uint32_t *points = src->points.at;
    const uint32_t other = src->arity > 1 ? points[item * src->arity + 1] : points[item / 2];
    if (src->kind != ABUT_SOLIDS &&
        (abut_state_is_absent(src->state, points[item * src->arity]) || abut_state_is_absent(src->state, other)))
        return 0;
    if (src->kind == ABUT_SOLIDS || src->kind == ABUT_RODS)
        return abut_max_coordinate(abut_drawable_place(src, item).scale);
    if (src->kind == ABUT_DOTS)
        return abut_distance(x[points[item]], x[other]) / 2 / cbrt((double)src->count);
    return abut_distance(x[points[item * src->arity]], x[other]) / 2;
}

typedef struct extent {
    double log_sizes, items;
    double reach; /* the longest lever arm of anything that rotates with a frame */
} extent;

static void measure(const abut_drawable *src, extent *sum)
{
    const bool carried = is_carried(src->state);
    for (size_t item = 0; item < src->count; item++) {
        const double size = item_size(src, item);
        sum->log_sizes += size > 0 ? log(size) : 0;
        sum->items += size > 0;
        const abut_vec3 arm = carried ? src->state->mapping.map.local[src->points.at[item * src->arity]] : abut_zero();
        sum->reach = abut_max(sum->reach, size + abut_length(arm));
    }
}

void tracks_plan(replay *self, uint64_t frames)
{
    assign_poses(self);
    const bool coarse = (double)self->pose_count * (double)frames > MANY_POSES;
    const double fineness = coarse ? 1 : 64;
    const uint64_t budget = coarse ? 100000 : 400000; /* contacts, and also boxes, in the whole run */
    self->per_octave = 8 * fineness;
    frames = frames > 0 ? frames : 1;
    self->budget = budget / (frames + 1) > MIN_PER_FRAME ? budget / frames : MIN_PER_FRAME;

    extent *extents = ABUT_NEW(extent, self->tracks.count);
    for (size_t f = 0; f < self->drawables.list.count; f++) {
        const abut_drawable *src = &self->drawables.list.at[f];
        measure(src, &extents[track_of(self, src->state) - self->tracks.at]);
    }
    for (size_t t = 0; t < self->tracks.count; t++) {
        const double size = extents[t].items > 0 ? exp(extents[t].log_sizes / extents[t].items) : 1e-3;
        track *stored = &self->tracks.at[t];
        stored->step = exp2(round(log2(size / 256 / fineness)));
        stored->rotation_step = stored->step / (4 * abut_max(size, extents[t].reach));
    }
    abut_free(extents);
}
