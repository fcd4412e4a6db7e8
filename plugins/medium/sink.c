/* GrainSink: removes grains. It tests each grain's path between samples, so none can cross the region unnoticed. */
#include "medium.h"
#include "region.h"

typedef enum status { UNSEEN, OUTSIDE, CAUGHT, STATUSES } status;

typedef struct sample {
    abut_vec3 x;
    uint32_t status;
} sample;

typedef struct sink {
    abut_schedule schedule;
    region space;
    double removed, removed_mass;
    const abut_component *component;
    abut_states roots;
    sample **seen; /* per root and point, the last sample */
    double stride; /* m: how far a grain may move between two samples, so that its path is nearly straight */
} sink;

/* Whether a path meets the region. One that wraps round a periodic boundary is tested as two segments. */
static bool path_meets(const sink *self, abut_vec3 from, abut_vec3 to, abut_vec3 period)
{
    const abut_vec3 apart = abut_sub(to, from);
    const abut_vec3 step =
        abut_vec(remainder(apart.x, period.x), remainder(apart.y, period.y), remainder(apart.z, period.z));
    return region_meets(&self->space, from, abut_add(from, step)) ||
           (abut_distance(step, apart) > 0 && region_meets(&self->space, abut_sub(to, step), to));
}

/* The length of the domain along each periodic axis, and infinity along the others. */
static abut_vec3 periods_of(const abut_scene *scene)
{
    double lengths[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        double low = 0, high = HUGE_VAL;
        abut_scene_periodic(scene, axis, &low, &high);
        lengths[axis] = high - low;
    }
    return abut_vec(lengths[0], lengths[1], lengths[2]);
}

/* Marks the grains whose paths have met the region, and schedules an update before any can move by `stride`. */
static void watch(void *data, bool moved)
{
    sink *self = data;
    const abut_scene *scene = self->component->scene;
    const abut_vec3 period = periods_of(scene);
    double fastest = 0;
    for (size_t s = 0; s < self->roots.count; s++) {
        const abut_state *root = self->roots.at[s];
        for (size_t i = 0; i < root->count; i++) {
            sample *last = &self->seen[s][i];
            if (abut_state_is_absent(root, i) || !abut_state_owns(root, i)) {
                last->status = UNSEEN;
                continue;
            }
            const bool caught = last->status == CAUGHT ||
                                (last->status == OUTSIDE && !moved && path_meets(self, last->x, root->x[i], period));
            *last = (sample){root->x[i], caught ? CAUGHT : OUTSIDE};
            fastest = abut_max(fastest, abut_square(root->v[i]));
        }
    }
    fastest = sqrt(abut_reduce_value(scene, ABUT_MAX, fastest));
    const double gravity = abut_length(self->component->node->gravity);
    const double max_speed = (fastest + sqrt(fastest * fastest + 2 * gravity * self->stride)) / 2;
    if (max_speed > 0)
        self->schedule.sooner = abut_min(self->schedule.sooner, abut_scene_time(scene) + self->stride / max_speed);
}

/* The stride: half the region's smallest width, but no less than the smallest kind of grain. */
static double stride_for(const sink *self)
{
    const abut_vec3 sides = abut_sub(self->space.high, self->space.low);
    size_t count = 0;
    abut_model *const *models = abut_scene_models(self->component->scene, &count);
    double grain = HUGE_VAL;
    for (size_t m = 0; m < count; m++)
        if (models[m]->state->root->mass && models[m]->typical_size > 0)
            grain = abut_min(grain, models[m]->typical_size);
    grain = abut_reduce_value(self->component->scene, ABUT_MIN, grain);
    return abut_max(grain < HUGE_VAL ? grain : 0,
                    (self->space.planar ? abut_min(sides.x, sides.y) : abut_min_coordinate(sides)) / 2);
}

static void start(void *data)
{
    sink *self = data;
    self->roots = grain_roots(self->component->scene, self->component->node);
    self->seen = ABUT_NEW(sample *, self->roots.count);
    for (size_t s = 0; s < self->roots.count; s++) {
        self->seen[s] = ABUT_NEW(sample, self->roots.at[s]->count);
        abut_state_carry(self->roots.at[s], self->seen[s], sizeof(sample));
    }
    if (self->roots.count == 0) {
        abut_error(self->component, NULL, "no grains are in or below its node; move it to theirs, or to the root");
    } else if (region_start(&self->space, self->component, self->roots.at[0]->planar)) {
        self->stride = stride_for(self);
        self->schedule.sooner = ABUT_MAX_LENGTH;
        watch(self, true);
    }
}

/* Removes a grain inside the region at the next multiple of the period, and one that has passed through at once. */
static bool look(void *data)
{
    sink *self = data;
    const abut_scene *scene = self->component->scene;
    const bool periodic = abut_scene_time(scene) + abut_scene_dt(scene) / 2 >= self->schedule.next;
    double taken[2] = {0}; /* grains and mass */
    for (size_t s = 0; s < self->roots.count; s++) {
        abut_state *root = self->roots.at[s];
        for (size_t i = 0; i < root->count; i++) {
            if (abut_state_is_absent(root, i))
                continue;
            const bool inside = region_contains(&self->space, region_from_world(&self->space, root->x[i]), 0);
            if (inside ? !periodic : self->seen[s][i].status != CAUGHT)
                continue;
            abut_state_set_absent(root, i, true);
            taken[0] += abut_state_owns(root, i);
            taken[1] += abut_state_owns(root, i) * root->mass[i];
        }
    }
    abut_reduce(self->component->scene, ABUT_SUM, taken, ABUT_COUNT(taken));
    self->removed += taken[0];
    self->removed_mass += taken[1];
    self->schedule.sooner = ABUT_MAX_LENGTH;
    watch(self, true);
    return taken[0] > 0;
}

static bool init(abut_component *component)
{
    sink *self = component->self;
    self->component = component;
    self->removed = self->removed_mass = 0;
    return true;
}

static void keep_sample(void *data, size_t point, abut_cursor *row)
{
    sample *last = (sample *)data + point;
    abut_pass_vector(row, &last->x);
    last->status = abut_pass_index(row, last->status, STATUSES);
}

static void keep(abut_component *component, abut_archive *archive)
{
    sink *self = component->self;
    abut_keep(archive, "removed", &self->removed, 1);
    abut_keep(archive, "removed_mass", &self->removed_mass, 1);
    if (abut_archive_reads(archive) && abut_kept_width(archive, "sooner") == 0) { /* the checkpoint has no samples */
        watch(self, true);
        return;
    }
    abut_keep(archive, "sooner", &self->schedule.sooner, 1);
    for (size_t s = 0; s < self->roots.count; s++) {
        char name[32];
        snprintf(name, sizeof name, "seen/%zu", s);
        abut_keep_points(archive, name, 4, self->roots.at[s], keep_sample, self->seen[s]);
    }
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(region_attributes, sink, space),
    ABUT_INCLUDE(abut_schedule_attributes, sink, schedule),
    {"removed", ABUT_FIELD(sink, removed), NULL, NULL, "The grains that it has taken", .flags = ABUT_RESULT},
    {"removedMass", ABUT_FIELD(sink, removed_mass), NULL, "kg", "Their mass", .flags = ABUT_RESULT},
    {0},
};

const abut_component_type sink_type = {
    .name = "GrainSink",
    .help = "Removes the grains in and below its node whose centres enter a region. A GrainSource can use them again",
    .interface_id = ABUT_OBSERVER_ID,
    .functions = &(const abut_observer){sizeof(abut_observer), .start = start, .look = look, .watch = watch},
    .self_size = sizeof(sink),
    .attributes = attributes,
    .init = init,
    .flags = ABUT_TEAMWORK,
    .keep = keep,
};
