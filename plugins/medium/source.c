/* GrainSource: brings a state's absent grains into the scene at a steady rate, at positions free of overlap. */
#include "grid.h"
#include "medium.h"

#include <stdlib.h>

enum {
    IMAGES = 27,
    TRIES = 100,      /* positions tried for one grain in one update */
    MAX_CROWDED = 100 /* consecutive updates that may run out of space before a warning */
};

typedef struct source {
    abut_schedule schedule;
    region space;
    double rate, mass_rate, begin, end;
    abut_vec3 velocity;
    int32_t seed;
    double added, added_mass;

    const abut_component *component;
    abut_state *state;
    abut_states roots;   /* all states with grains, which new grains must not overlap */
    double **reaches;    /* per root and grain, the bounding radius */
    const double *reach; /* the entry of `reaches` for `state` */
    double max_reach;
    double due;    /* grains or kg that are due but not yet added */
    double time;   /* s: of the last update */
    size_t cursor; /* grains are taken round-robin from here, so that large ones are not passed over */
    size_t crowded;
    abut_vec3 shifts[IMAGES];
    size_t images;
    rng random;
} source;

/* An absent grain, as it is sent to all ranks, so that they all choose the same positions. */
typedef struct candidate {
    double offset; /* how far its global index lies beyond the cursor */
    double reach, mass, rank, point;
} candidate;

static double surface_reach(const abut_surface *surface, abut_vec3 scale)
{
    double square = 0;
    for (size_t k = 0; k < surface->points.count; k++)
        square = abut_max(square, abut_square(abut_times(scale, surface->points.at[k])));
    return sqrt(square);
}

static double *measure_reaches(const abut_drawables *drawables, const abut_state *root)
{
    double *reach = ABUT_NEW(double, root->count);
    for (const abut_drawable *drawable = drawables->list.at; drawable < drawables->list.at + drawables->list.count;
         drawable++) {
        if (drawable->kind != ABUT_SOLIDS || drawable->state->root != root || !drawable->model ||
            !abut_model_holds_grains(drawable->model))
            continue;
        for (size_t item = 0; item < drawable->count; item++) {
            const abut_placement place = abut_drawable_place(drawable, item);
            const uint32_t i = abut_model_grain(drawable->model, drawable->elements.at[item]);
            reach[i] = abut_max(reach[i], abut_distance(place.x, root->x[i]) +
                                              surface_reach(&drawables->surfaces.at[drawable->surface], place.scale));
        }
    }
    return reach;
}

/* Whether any grain is absent, or can become so. */
static bool has_supply(const source *self)
{
    const abut_components sinks = abut_find_all(self->component->scene, ABUT_OBSERVER_ID " " ABUT_DOMAIN_ID);
    bool supplied = has_spares(self->state);
    for (size_t k = 0; k < sinks.count; k++)
        supplied |= sinks.at[k]->type == &sink_type
                        ? abut_node_is_within(self->component->node, sinks.at[k]->node)
                        : sinks.at[k]->type != &source_type && sinks.at[k]->type != &writer_type;
    abut_free((void *)sinks.at);
    return supplied;
}

static void check_grains(const source *self)
{
    if (!has_supply(self))
        abut_error(self->component, NULL,
                   "it has no grains to give; add spare=\"1000\" to the GrainFill, or a GrainSink");
    for (size_t i = 0; i < self->state->count; i++)
        if (!(self->state->mass[i] > 0)) {
            abut_error(self->component, NULL, "grain %zu has no mass; give every point of the state one", i);
            return;
        }
}

static void start(void *data)
{
    source *self = data;
    const abut_scene *scene = self->component->scene;
    self->state = node_grains(self->component);
    if (!self->state || !region_start(&self->space, self->component, self->state->planar))
        return;
    check_grains(self);
    abut_drawables drawables = abut_scene_drawables(scene);
    self->roots = grain_roots(scene, abut_scene_root(scene));
    self->reaches = ABUT_NEW(double *, self->roots.count);
    for (size_t s = 0; s < self->roots.count; s++) {
        self->reaches[s] = measure_reaches(&drawables, self->roots.at[s]);
        if (self->roots.at[s] == self->state)
            self->reach = self->reaches[s];
        if (self->roots.at[s]->ranks.global_index)
            abut_state_carry(self->roots.at[s], self->reaches[s], sizeof(double));
    }
    abut_drawables_free(&drawables);
    for (size_t i = 0; i < self->state->count; i++)
        self->max_reach = abut_max(self->max_reach, self->reach[i]);
    self->max_reach = abut_reduce_value(scene, ABUT_MAX, self->max_reach);
    self->time = abut_scene_time(scene);
    abut_vec3 at;
    if (!region_sample(&self->space, &self->random, self->max_reach, &at))
        abut_error(self->component, self->space.attribute,
                   "the region is too small for its grains: the largest is %g across; enlarge the %s",
                   2 * self->max_reach, self->space.attribute);
    if (self->state->planar && self->velocity.z != 0)
        abut_error(self->component, "velocity", "its grains are planar, so they cannot move along z; make that 0");
}

/* Finds the translations from a grain to itself and to its periodic images. */
static void find_shifts(source *self)
{
    abut_vec3 *shifts = self->shifts;
    size_t count = 1;
    shifts[0] = abut_zero();
    for (uint32_t axis = 0; axis < (self->state->planar ? 2 : 3); axis++) {
        double low = 0, high = 0;
        if (!abut_scene_periodic(self->component->scene, axis, &low, &high))
            continue;
        for (size_t k = 0; k < 2 * count; k++)
            shifts[count + k] = abut_madd(shifts[k / 2], k % 2 ? high - low : low - high, abut_vec_from(axis, 1, 0, 0));
        count *= 3;
    }
    self->images = count;
}

/* Adds those of a grain's images that reach into the region's box. */
static void add_images(const source *self, ball_grid *present, abut_vec3 at, double reach)
{
    for (size_t k = 0; k < self->images; k++) {
        const ball image = {region_from_world(&self->space, abut_add(at, self->shifts[k])), reach};
        if (abut_distance(abut_vec_min(abut_vec_max(image.at, self->space.low), self->space.high), image.at) < reach)
            grid_add(present, image);
    }
}

static ball_grid present_balls(source *self)
{
    ball_grid local = {0}, present = {0};
    find_shifts(self);
    grid_rebuild(&local, &self->space, self->max_reach, 1);
    for (size_t s = 0; s < self->roots.count; s++)
        for (size_t i = 0; i < self->roots.at[s]->count; i++)
            if (!abut_state_is_absent(self->roots.at[s], i) && abut_state_owns(self->roots.at[s], i))
                add_images(self, &local, self->roots.at[s]->x[i], self->reaches[s][i]);
    size_t count = local.balls.count * (sizeof(ball) / sizeof(double));
    const ball *all = (const ball *)abut_all_gather(self->component->scene, (const double *)local.balls.at, &count);
    grid_rebuild(&present, &self->space, self->max_reach, self->state->count);
    for (size_t k = 0; k < count / (sizeof(ball) / sizeof(double)); k++)
        grid_add(&present, all[k]);
    grid_free(&local);
    return present;
}

static double cost_of(const source *self, const candidate *grain)
{
    return self->rate > 0 ? 1 : grain->mass;
}

static int compare_offsets(const void *a, const void *b)
{
    const double first = ((const candidate *)a)->offset, second = ((const candidate *)b)->offset;
    return (first > second) - (first < second);
}

/* The next absent grains after the cursor: from each rank enough for what is due, and one more. In scratch memory. */
static const candidate *find_candidates(const source *self, size_t *count)
{
    const abut_state *state = self->state;
    const abut_scene *scene = self->component->scene;
    const size_t total = abut_state_global_count(state), width = sizeof(candidate) / sizeof(double);
    abut_keyed *spares = ABUT_SCRATCH(abut_keyed, state->count);
    size_t found = 0, taken = 0;
    for (uint32_t i = 0; i < state->count; i++)
        if (abut_state_is_absent(state, i) && abut_state_owns(state, i) && self->reach[i] > 0)
            spares[found++] = (abut_keyed){(abut_state_global_index(state, i) + total - self->cursor) % total, i};
    abut_sort(spares, found);
    candidate *local = ABUT_SCRATCH(candidate, found);
    double cost = 0;
    for (; taken < found && cost <= self->due * (1 + 1e-6); taken++) {
        const uint32_t i = spares[taken].first;
        local[taken] = (candidate){(double)spares[taken].key, self->reach[i], state->mass[i], abut_rank(scene), i};
        cost += cost_of(self, &local[taken]);
    }
    size_t numbers = taken * width;
    const double *pool = abut_all_gather(scene, (const double *)local, &numbers);
    *count = numbers / width;
    candidate *all = memcpy(ABUT_SCRATCH(candidate, *count), pool, *count * sizeof *all);
    qsort(all, *count, sizeof *all, compare_offsets);
    return all;
}

static bool add_grain(source *self, ball_grid *present, const candidate *grain)
{
    ball next = {.radius = grain->reach};
    for (uint32_t k = 0; k < TRIES; k++) {
        if (!region_sample(&self->space, &self->random, next.radius, &next.at) || !grid_is_clear(present, next))
            continue;
        const abut_vec3 at = region_to_world(&self->space, next.at);
        add_images(self, present, at, next.radius);
        if (!self->state->ranks.owners || grain->rank == abut_rank(self->component->scene)) {
            const size_t point = (size_t)grain->point;
            abut_state_set_absent(self->state, point, true); /* which stops any spin */
            abut_state_set_absent(self->state, point, false);
            self->state->x[point] = at;
            self->state->v[point] = self->velocity;
        }
        self->due -= cost_of(self, grain);
        self->added++;
        self->added_mass += grain->mass;
        return true;
    }
    return false;
}

static bool is_due(const source *self, const candidate *grain)
{
    return self->due >= cost_of(self, grain) * (1 - 1e-9);
}

static bool look(void *data)
{
    source *self = data;
    const double now = abut_scene_time(self->component->scene), before = self->added;
    const double open = abut_min(now, self->end) - abut_max(self->time, self->begin);
    self->time = now;
    self->due += abut_max(open, 0) * (self->rate + self->mass_rate);
    if (open <= 0)
        return false;
    size_t count = 0, next = 0;
    const candidate *grains = find_candidates(self, &count);
    if (count == 0 || !is_due(self, grains)) {
        self->due = count == 0 ? 0 : self->due;
        return false;
    }
    ball_grid present = present_balls(self);
    bool fits = true;
    while (fits && next < count && is_due(self, &grains[next])) {
        fits = add_grain(self, &present, &grains[next]);
        next += fits;
    }
    grid_free(&present);
    self->cursor += (size_t)grains[next < count ? next : count - 1].offset;
    self->cursor -= self->cursor < abut_state_global_count(self->state) ? 0 : abut_state_global_count(self->state);
    self->due = next < count ? self->due : 0;
    self->crowded = fits && self->crowded < MAX_CROWDED ? 0 : self->crowded + 1;
    if (self->crowded == MAX_CROWDED || (!fits && now >= self->end && self->crowded < MAX_CROWDED))
        abut_warn(self->component, self->space.attribute,
                  "at %g s its region is too crowded to keep up the rate; enlarge it, or give the grains a velocity",
                  now);
    return self->added > before;
}

static bool init(abut_component *component)
{
    source *self = component->self;
    self->component = component;
    self->added = self->added_mass = 0;
    self->random = rng_make((uint64_t)self->seed, 2);
    if ((self->rate > 0) == (self->mass_rate > 0))
        return abut_error(component, NULL, "it needs one rate; give just one of rate and massRate");
    return self->end > self->begin || abut_error(component, "end", "it ends before it begins; raise end");
}

static void keep(abut_component *component, abut_archive *archive)
{
    source *self = component->self;
    abut_keep(archive, "added", &self->added, 1);
    abut_keep(archive, "added_mass", &self->added_mass, 1);
    abut_keep(archive, "owed", &self->due, 1);
    abut_keep(archive, "time", &self->time, 1);
    abut_keep_index(archive, "cursor", &self->cursor, abut_state_global_count(self->state));
    abut_keep_index(archive, "crowded", &self->crowded, SIZE_MAX);
    abut_keep_integer(archive, "luck", &self->random.state);
}

static const abut_attribute attributes[] = {
    ABUT_INCLUDE(region_attributes, source, space),
    {"rate", ABUT_FIELD(source, rate), "0", "1/s", "Grains in a second", .flags = ABUT_NOT_NEGATIVE},
    {"massRate", ABUT_FIELD(source, mass_rate), "0", "kg/s", "In place of rate", .flags = ABUT_NOT_NEGATIVE},
    {"velocity", ABUT_FIELD(source, velocity), "0 0 0", "m/s", "That of each new grain"},
    {"begin", ABUT_FIELD(source, begin), "0", "s", "When it opens", .flags = ABUT_NOT_NEGATIVE},
    {"end", ABUT_FIELD(source, end), "1e18", "s", "When it closes", .flags = ABUT_NOT_NEGATIVE},
    {"seed", ABUT_FIELD(source, seed), "1", NULL, "Each gives other places"},
    ABUT_INCLUDE(abut_schedule_attributes, source, schedule),
    {"added", ABUT_FIELD(source, added), NULL, NULL, "The grains that it has given", .flags = ABUT_RESULT},
    {"addedMass", ABUT_FIELD(source, added_mass), NULL, "kg", "Their mass", .flags = ABUT_RESULT},
    {0},
};

const abut_component_type source_type = {
    .name = "GrainSource",
    .help = "Puts the absent grains of its node into a region, clear of all other grains, for as long as any are left",
    .interface_id = ABUT_OBSERVER_ID,
    .functions = &(const abut_observer){sizeof(abut_observer), .start = start, .look = look},
    .self_size = sizeof(source),
    .attributes = attributes,
    .init = init,
    .flags = ABUT_TEAMWORK,
    .keep = keep,
};
