/* Brings a state's absent grains into the scene at a steady rate, where there is room for them. */
#include "crowd.h"
#include "medium.h"

#include <abut/drawable.h>

#include <stdlib.h>

enum {
    IMAGES = 27,
    TRIES = 100,   /* for one grain in one look */
    PATIENCE = 100 /* looks in a row that may end without room, before it warns */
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
    abut_states roots;   /* all with grains, which new ones keep clear of */
    double **reaches;    /* for each of their grains, the radius of the ball about it that holds it */
    const double *reach; /* those of its own state */
    double most_reach;
    double owed;   /* grains or kg */
    double time;   /* s: of the last look */
    size_t cursor; /* grains take turns, so the large ones are not passed over */
    size_t crowded;
    abut_vec3 shifts[IMAGES];
    size_t images;
    dice luck;
} source;

/* An absent grain, as its rank tells the others of it. All ranks then choose the same places. */
typedef struct candidate {
    double turn; /* how far its number lies beyond the cursor */
    double reach, mass, rank, point;
} candidate;

static double surface_reach(const abut_surface *surface, abut_vec3 scale)
{
    double square = 0;
    for (size_t k = 0; k < surface->points.count; k++)
        square = abut_max(square, abut_square(abut_times(scale, surface->points.at[k])));
    return sqrt(square);
}

static double *measure_reaches(const abut_drawables *figures, const abut_state *root)
{
    double *reach = ABUT_NEW(double, root->count);
    for (const abut_drawable *figure = figures->list.at; figure < figures->list.at + figures->list.count; figure++) {
        if (figure->kind != ABUT_SOLIDS || figure->state->root != root || !figure->model ||
            !abut_model_holds_grains(figure->model))
            continue;
        for (size_t item = 0; item < figure->count; item++) {
            const abut_placement place = abut_drawable_place(figure, item);
            const uint32_t i = abut_model_grain(figure->model, figure->elements.at[item]);
            reach[i] = abut_max(reach[i], abut_distance(place.x, root->x[i]) +
                                              surface_reach(&figures->surfaces.at[figure->surface], place.scale));
        }
    }
    return reach;
}

/* Whether any grain is absent, or can become so. */
static bool has_supply(const source *self)
{
    const abut_components takers = abut_find_all(self->component->scene, ABUT_OBSERVER_ID " " ABUT_DOMAIN_ID);
    bool supplied = has_spares(self->state);
    for (size_t k = 0; k < takers.count; k++)
        supplied |= takers.at[k]->type == &sink_type
                        ? abut_node_is_within(self->component->node, takers.at[k]->node)
                        : takers.at[k]->type != &source_type && takers.at[k]->type != &writer_type;
    abut_free((void *)takers.at);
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
    self->state = own_grains(self->component);
    if (!self->state || !region_start(&self->space, self->component, self->state->planar))
        return;
    check_grains(self);
    abut_drawables figures = abut_scene_drawables(scene);
    self->roots = grain_roots(scene, abut_scene_root(scene));
    self->reaches = ABUT_NEW(double *, self->roots.count);
    for (size_t s = 0; s < self->roots.count; s++) {
        self->reaches[s] = measure_reaches(&figures, self->roots.at[s]);
        if (self->roots.at[s] == self->state)
            self->reach = self->reaches[s];
        if (self->roots.at[s]->ranks.global_index)
            abut_state_carry(self->roots.at[s], self->reaches[s], sizeof(double));
    }
    abut_drawables_free(&figures);
    for (size_t i = 0; i < self->state->count; i++)
        self->most_reach = abut_max(self->most_reach, self->reach[i]);
    self->most_reach = abut_reduce_value(scene, ABUT_MAX, self->most_reach);
    self->time = abut_scene_time(scene);
    abut_vec3 at;
    if (!region_draw(&self->space, &self->luck, self->most_reach, &at))
        abut_error(self->component, self->space.attribute,
                   "the region is too small for its grains: the largest is %g across; enlarge the %s",
                   2 * self->most_reach, self->space.attribute);
    if (self->state->planar && self->velocity.z != 0)
        abut_error(self->component, "velocity", "its grains are planar, so they cannot move along z; make that 0");
}

/* The shifts to a grain and to its periodic images. */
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
static void add_images(const source *self, crowd *present, abut_vec3 at, double reach)
{
    for (size_t k = 0; k < self->images; k++) {
        const ball image = {region_from_world(&self->space, abut_add(at, self->shifts[k])), reach};
        if (abut_distance(abut_vec_min(abut_vec_max(image.at, self->space.low), self->space.high), image.at) < reach)
            crowd_add(present, image);
    }
}

static crowd present_crowd(source *self)
{
    crowd own = {0}, present = {0};
    find_shifts(self);
    crowd_start(&own, &self->space, self->most_reach, 1);
    for (size_t s = 0; s < self->roots.count; s++)
        for (size_t i = 0; i < self->roots.at[s]->count; i++)
            if (!abut_state_is_absent(self->roots.at[s], i) && abut_state_owns(self->roots.at[s], i))
                add_images(self, &own, self->roots.at[s]->x[i], self->reaches[s][i]);
    size_t count = own.balls.count * (sizeof(ball) / sizeof(double));
    const ball *all = (const ball *)abut_all_gather(self->component->scene, (const double *)own.balls.at, &count);
    crowd_start(&present, &self->space, self->most_reach, self->state->count);
    for (size_t k = 0; k < count / (sizeof(ball) / sizeof(double)); k++)
        crowd_add(&present, all[k]);
    crowd_free(&own);
    return present;
}

static double cost_of(const source *self, const candidate *grain)
{
    return self->rate > 0 ? 1 : grain->mass;
}

static int by_turn(const void *a, const void *b)
{
    const double first = ((const candidate *)a)->turn, second = ((const candidate *)b)->turn;
    return (first > second) - (first < second);
}

/* The absent grains whose turn is next: from each rank enough for what is owed, and one more. In scratch memory. */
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
    candidate *own = ABUT_SCRATCH(candidate, found);
    double cost = 0;
    for (; taken < found && cost <= self->owed * (1 + 1e-6); taken++) {
        const uint32_t i = spares[taken].first;
        own[taken] = (candidate){(double)spares[taken].key, self->reach[i], state->mass[i], abut_rank(scene), i};
        cost += cost_of(self, &own[taken]);
    }
    size_t numbers = taken * width;
    const double *pool = abut_all_gather(scene, (const double *)own, &numbers);
    *count = numbers / width;
    candidate *all = memcpy(ABUT_SCRATCH(candidate, *count), pool, *count * sizeof *all);
    qsort(all, *count, sizeof *all, by_turn);
    return all;
}

static bool add_grain(source *self, crowd *present, const candidate *grain)
{
    ball next = {.radius = grain->reach};
    for (uint32_t k = 0; k < TRIES; k++) {
        if (!region_draw(&self->space, &self->luck, next.radius, &next.at) || !crowd_has_room(present, next))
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
        self->owed -= cost_of(self, grain);
        self->added++;
        self->added_mass += grain->mass;
        return true;
    }
    return false;
}

static bool is_due(const source *self, const candidate *grain)
{
    return self->owed >= cost_of(self, grain) * (1 - 1e-9);
}

static bool look(void *data)
{
    source *self = data;
    const double now = abut_scene_time(self->component->scene), before = self->added;
    const double open = abut_min(now, self->end) - abut_max(self->time, self->begin);
    self->time = now;
    self->owed += abut_max(open, 0) * (self->rate + self->mass_rate);
    if (open <= 0)
        return false;
    size_t count = 0, next = 0;
    const candidate *grains = find_candidates(self, &count);
    if (count == 0 || !is_due(self, grains)) {
        self->owed = count == 0 ? 0 : self->owed;
        return false;
    }
    crowd present = present_crowd(self);
    bool room = true;
    while (room && next < count && is_due(self, &grains[next])) {
        room = add_grain(self, &present, &grains[next]);
        next += room;
    }
    crowd_free(&present);
    self->cursor += (size_t)grains[next < count ? next : count - 1].turn;
    self->cursor -= self->cursor < abut_state_global_count(self->state) ? 0 : abut_state_global_count(self->state);
    self->owed = next < count ? self->owed : 0;
    self->crowded = room && self->crowded < PATIENCE ? 0 : self->crowded + 1;
    if (self->crowded == PATIENCE || (!room && now >= self->end && self->crowded < PATIENCE))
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
    self->luck = dice_make((uint64_t)self->seed, 2);
    if ((self->rate > 0) == (self->mass_rate > 0))
        return abut_error(component, NULL, "it needs one rate; give just one of rate and massRate");
    return self->end > self->begin || abut_error(component, "end", "it ends before it begins; raise end");
}

static void keep(abut_component *component, abut_archive *archive)
{
    source *self = component->self;
    abut_keep(archive, "added", &self->added, 1);
    abut_keep(archive, "added_mass", &self->added_mass, 1);
    abut_keep(archive, "owed", &self->owed, 1);
    abut_keep(archive, "time", &self->time, 1);
    abut_keep_index(archive, "cursor", &self->cursor, abut_state_global_count(self->state));
    abut_keep_index(archive, "crowded", &self->crowded, SIZE_MAX);
    abut_keep_integer(archive, "luck", &self->luck.state);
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
