/* FlowProbe: counts the grains that cross an outlet. Positions are sampled before any grain can move much further than
 * its size, so a longer move is a jump, such as a periodic wrap, and crosses nothing. */
#include "probes.h"

typedef struct sample {
    abut_vec3 x;
    float speed;
    bool present;
} sample;

typedef struct flow {
    abut_probe probe;
    abut_vec3 point, normal;
    double radius;
    grains grains;
    double stride;  /* m: half the size of the smallest kind of grain */
    double gravity; /* m/s^2: the greatest */
    sample *seen;   /* per grain, the last sample */
    double seen_at;
    double net[2], reported[2]; /* grains and mass; `net` is this rank's part */
} flow;

/* +1 for a move through the outlet along its normal, -1 for one against it, and otherwise 0. */
static double crossing(const flow *self, const sample *before, const sample *now, double span)
{
    const double from = abut_dot(abut_sub(before->x, self->point), self->normal),
                 to = abut_dot(abut_sub(now->x, self->point), self->normal);
    const double reach = self->stride + span * ((double)fmaxf(before->speed, now->speed) + self->gravity * span / 2);
    if ((from > 0) == (to > 0) || fabs(to - from) > reach)
        return 0;
    /* The grain may have jumped sideways on its way through. */
    const abut_vec3 at =
        abut_distance(before->x, now->x) > reach ? now->x : abut_lerp(before->x, now->x, from / (from - to));
    const double aside = abut_length(abut_cross(abut_sub(at, self->point), self->normal));
    return self->radius > 0 && aside > self->radius ? 0 : copysign(1, to - from);
}

static void watch(void *data, bool moved)
{
    flow *self = data;
    const grains *all = &self->grains;
    const double time = abut_scene_time(all->scene);
    double fastest = 0;
    for (const batch *from = all->batches.at; from < all->batches.at + all->batches.count; from++)
        for (size_t i = 0; i < from->root->count; i++) {
            if (!abut_state_owns(from->root, i))
                continue;
            const double speed = abut_length(from->root->v[i]);
            const sample now = {from->root->x[i], (float)speed, is_present(all, from, i)};
            sample *before = &self->seen[from->first + i];
            const double sign = before->present && !moved ? crossing(self, before, &now, time - self->seen_at) : 0;
            self->net[0] += sign;
            self->net[1] += sign * from->root->mass[i];
            fastest = abut_max(fastest, speed);
            *before = now;
        }
    fastest = abut_reduce_value(all->scene, ABUT_MAX, fastest);
    const double max_speed = (fastest + sqrt(fastest * fastest + 2 * self->gravity * self->stride)) / 2;
    self->seen_at = time;
    self->probe.watch_by = max_speed > 0 ? time + self->stride / max_speed : HUGE_VAL;
}

static void start(void *data)
{
    flow *self = data;
    const abut_component *component = self->probe.component;
    if (!grains_find(&self->grains, component))
        return;
    if (self->grains.dimension == 2)
        self->normal.z = self->point.z = 0;
    if (!isnormal(abut_square(self->normal))) {
        abut_error(component, "normal", "its outlet has no direction; give `normal` the way that the grains flow");
        return;
    }
    self->normal = abut_unit(self->normal);
    self->stride = HUGE_VAL;
    for (size_t m = 0; m < self->grains.models.count; m++) {
        const abut_model *model = self->grains.models.at[m];
        self->stride = abut_min(self->stride, model->count > 0 ? model->typical_size / 2 : HUGE_VAL);
        self->gravity = abut_max(self->gravity, abut_length(model->state->root->component->node->gravity));
    }
    self->seen = ABUT_NEW(sample, self->grains.count);
    for (size_t b = 0; b < self->grains.batches.count; b++)
        abut_state_carry(self->grains.batches.at[b].root, self->seen + self->grains.batches.at[b].first,
                         sizeof(sample));
    watch(self, true);
    add_quantity(&self->probe, "grains", "");
    add_quantity(&self->probe, "mass", "kg");
    add_quantity(&self->probe, "grain_rate", "1/s");
    add_quantity(&self->probe, "mass_rate", "kg/s");
}

static void measure(void *data)
{
    flow *self = data;
    double *net = self->probe.values;
    memcpy(net, self->net, sizeof self->net);
    abut_reduce(self->grains.scene, ABUT_SUM, net, ABUT_COUNT(self->net));
    for (size_t k = 0; k < 2; k++) {
        net[2 + k] = ratio(net[k] - self->reported[k], self->seen_at - self->probe.time);
        self->reported[k] = net[k];
    }
}

static void keep_sample(void *data, size_t point, abut_cursor *row)
{
    sample *last = (sample *)data + point;
    abut_pass_vector(row, &last->x);
    last->speed = abut_pass_float(row, last->speed);
    last->present = abut_pass_index(row, last->present, 2);
}

static void keep(abut_component *component, abut_archive *archive)
{
    flow *self = component->self;
    double net[] = {self->net[0], self->net[1]};
    abut_reduce(component->scene, ABUT_SUM, net, ABUT_COUNT(net));
    abut_keep(archive, "net", net, ABUT_COUNT(net));
    if (abut_archive_reads(archive) && abut_rank(component->scene) == 0)
        memcpy(self->net, net, sizeof net);
    abut_keep(archive, "reported", self->reported, ABUT_COUNT(self->reported));
    abut_keep(archive, "seen_at", &self->seen_at, 1);
    for (size_t b = 0; b < self->grains.batches.count; b++) {
        char name[32];
        snprintf(name, sizeof name, "seen/%zu", b);
        abut_keep_points(archive, name, 5, self->grains.batches.at[b].root, keep_sample,
                         self->seen + self->grains.batches.at[b].first);
    }
}

static const abut_attribute attributes[] = {
    {"point", ABUT_FIELD(flow, point), "0 0 0", "m", "The middle of the outlet"},
    {"normal", ABUT_FIELD(flow, normal), "0 0 0", NULL, "The way through it that counts as positive; of any length"},
    {"radius", ABUT_FIELD(flow, radius), "0", "m", "Of the outlet; 0 for its whole plane", .flags = ABUT_NOT_NEGATIVE},
    ABUT_INCLUDE(abut_probe_attributes, flow, probe),
    {0},
};

const abut_component_type flow_type = {
    .name = "FlowProbe",
    .help = "Counts and weighs the grains whose centres pass through an outlet",
    PROBE(flow, start, measure, watch),
    .flags = ABUT_TEAMWORK,
    .keep = keep,
};
