/* TrackProbe: the motion of chosen points. */
#include "probes.h"

/* A point's state at one time. Acceleration is the change of velocity between two samples. */
typedef struct sample {
    abut_vec3 x, v;
    double time, present; /* `present` is 1 or 0 */
} sample;

typedef struct tracks {
    abut_probe probe;
    abut_indices indices;
    abut_component *link;
    abut_state *state;
    sample *previous; /* per index, the previous sample */
    uint32_t dimension;
} tracks;

static bool finish(abut_component *component)
{
    tracks *self = component->self;
    abut_component *link = self->link;
    if (!link && !abut_find(component->node, ABUT_STATE_ID, ABUT_UP))
        link = abut_find(component->node, ABUT_STATE_ID, ABUT_DOWN);
    self->state = abut_state_need(component, link);
    if (self->indices.count == 0)
        return abut_error(component, "indices", "it follows nothing; list some points in `indices`");
    if (!self->state)
        return false;
    self->state->mapping.wants_velocity = true;
    return abut_state_check(self->state, component, "indices");
}

/* The current sample of each tracked point, gathered from all ranks, in scratch memory. */
static const sample *sample_points(const tracks *self)
{
    const abut_scene *scene = self->probe.component->scene;
    const abut_state *state = self->state;
    sample *now = ABUT_SCRATCH_ZEROED(sample, self->indices.count);
    abut_hash_map points = state->root->ranks.global_index ? abut_state_local_indices(state) : (abut_hash_map){0};
    for (size_t k = 0; k < self->indices.count; k++) {
        const uint32_t i =
            state->root->ranks.global_index ? abut_hash_map_get(&points, self->indices.at[k]) : self->indices.at[k];
        if (i != ABUT_NONE && abut_state_owns(state, i))
            now[k] = (sample){state->x[i], state->v[i], abut_scene_time(scene), !abut_state_is_absent(state, i)};
    }
    abut_hash_map_free(&points);
    abut_reduce(scene, ABUT_SUM, (double *)now, self->indices.count * (sizeof(sample) / sizeof(double)));
    return now;
}

/* Restarts the history of a point that is absent, or has just entered the scene. */
static void watch(void *data, bool moved)
{
    const tracks *self = data;
    (void)moved;
    const sample *now = sample_points(self);
    for (size_t k = 0; k < self->indices.count; k++)
        if (self->previous[k].present == 0 || now[k].present == 0)
            self->previous[k] = now[k];
}

static void start(void *data)
{
    tracks *self = data;
    self->dimension = self->state->root->planar ? 2 : 3;
    self->previous = ABUT_NEW(sample, self->indices.count);
    watch(self, true);
    for (size_t k = 0; k < self->indices.count; k++) {
        add_vector(&self->probe, abut_format("%u.", self->indices.at[k]), "m", self->dimension);
        add_vector(&self->probe, abut_format("%u.v", self->indices.at[k]), "m/s", self->dimension);
        add_vector(&self->probe, abut_format("%u.a", self->indices.at[k]), "m/s^2", self->dimension);
    }
}

static void measure(void *data)
{
    const tracks *self = data;
    const abut_vec3 none = abut_vec(NO_VALUE, NO_VALUE, NO_VALUE);
    double *to = self->probe.values;
    const sample *all = sample_points(self);
    for (size_t k = 0; k < self->indices.count; k++) {
        const sample before = self->previous[k], now = all[k];
        to = put_vector(to, now.present > 0 ? now.x : none, self->dimension);
        to = put_vector(to, now.present > 0 ? now.v : none, self->dimension);
        to = put_vector(to, abut_scale(ratio(1, now.time - before.time), abut_sub(now.v, before.v)), self->dimension);
        self->previous[k] = now;
    }
}

static void keep(abut_component *component, abut_archive *archive)
{
    const tracks *self = component->self;
    abut_keep(archive, "since", (double *)self->previous, self->indices.count * (sizeof(sample) / sizeof(double)));
}

static const abut_attribute attributes[] = {
    {"indices", ABUT_FIELD(tracks, indices), "0", NULL, "The points or frames to follow"},
    {"mstate", ABUT_FIELD(tracks, link), NULL, NULL,
     "Their state; by default the nearest in or above its node, or else the first below", .choices = ABUT_STATE_ID},
    ABUT_INCLUDE(abut_probe_attributes, tracks, probe),
    {0},
};

const abut_component_type track_type = {
    .name = "TrackProbe",
    .help = "Measures the position, the velocity and the acceleration of chosen grains",
    PROBE(tracks, start, measure, watch),
    .flags = ABUT_TEAMWORK | ABUT_LAST,
    .finish = finish,
    .keep = keep,
};
