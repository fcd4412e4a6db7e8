/* Tests the candidate pairs that are due, and puts their hits in an order that no thread or broad phase affects. */
#include "detection.h"

enum { TASK_PAIRS = 256, TASK_POINTS = 512 };

/* The relative error allowed for rounding a length to single precision. */
#define ROUNDING 1e-4
/* Hits of one key whose points are nearer than this fraction of the resting gap are the same. */
#define SAME_POINT 0.1

/* Two thin elements have something to test if one owns a vertex, or both own an edge. */
static bool have_features(const collider *a, uint32_t i, const collider *b, uint32_t j)
{
    const uint32_t corners = ABUT_OWNS_SIDE(0) - 1;
    return ((a->owns[i] | b->owns[j]) & corners) != 0 || (a->owns[i] != 0 && b->owns[j] != 0);
}

/* Returns the pair's clearance. */
static double test_pair(const detection *self, const candidate *pair, double reach)
{
    const collider *a = &self->colliders[pair->a], *b = &self->colliders[pair->b];
    const double time = self->at_start ? 0 : 1;
    if (a->thin && b->thin && !is_foreign(self, a, b))
        return have_features(a, pair->i, b, pair->j) ? features_collide(self, pair, reach, true) : HUGE_VAL;
    if (a->thin && b->thin) {
        intersect(self, pair, reach, time, false);
        features_collide(self, pair, reach, false);
        return -INFINITY;
    }
    const double clearance = solids_clearance(self, pair);
    if (clearance <= reach && !self->at_start && solids_may_tunnel(self, pair, clearance))
        ABUT_PUSH(my_lists(self)->fast, *pair);
    else if (clearance <= reach)
        intersect(self, pair, reach, time, false);
    return clearance;
}

/* A pair's `slack` is its clearance plus its drift at its last test, so slack less drift bounds its distance now. */
static void test_pairs(void *data, size_t begin, size_t end)
{
    const detection *self = data;
    for (candidate *pair = self->candidates.at + begin; pair < self->candidates.at + end; pair++) {
        if (pair->slack == INFINITY)
            continue;
        const float drift = self->colliders[pair->a].drift[pair->i] + self->colliders[pair->b].drift[pair->j];
        const double reach = candidate_reach(self, pair);
        if ((double)(pair->slack - drift) > reach)
            continue;
        const double clearance = test_pair(self, pair, reach);
        if (!self->at_start)
            pair->slack = (float)(clearance * (1 - ROUNDING) + (double)drift * (1 - ROUNDING));
    }
}

typedef struct fan_search {
    detection *self;
    const collider *col;
} fan_search;

static void test_fan_pair(void *self, const candidate *pair)
{
    features_collide(self, pair, candidate_reach(self, pair), true);
}

static void test_fans(void *data, size_t begin, size_t end)
{
    const fan_search *job = data;
    for (uint32_t point = (uint32_t)begin; point < end; point++)
        fan_visit(job->col, point, test_fan_pair, job->self);
}

static void end_fast_pairs(void *data, size_t begin, size_t end)
{
    const detection *self = data;
    for (const candidate *pair = self->workers[0].fast.at + begin; pair < self->workers[0].fast.at + end; pair++)
        intersect(self, pair, candidate_reach(self, pair), 1, false);
}

static void follow_fast_pairs(detection *self)
{
    candidate_list *fast = &self->workers[0].fast;
    for (uint32_t worker = 1; worker < abut_workers(); worker++)
        for (candidate_list *list = &self->workers[worker].fast; list->count > 0; list->count--)
            ABUT_PUSH(*fast, list->at[list->count - 1]);
    solids_follow(self, fast);
    abut_parallel_for(fast->count, TASK_PAIRS / 8, end_fast_pairs, self);
    fast->count = 0;
}

/* Orders hits of one key: by time, so impacts come first, then by position and by elements. */
static bool comes_before(const hit *one, const hit *other)
{
    const double places[2] = {abut_dot(one->on_a, ABUT_GENERIC_DIRECTION),
                              abut_dot(other->on_a, ABUT_GENERIC_DIRECTION)};
    if (one->time != other->time)
        return one->time < other->time;
    if (places[0] != places[1])
        return places[0] < places[1];
    if (one->i != other->i || one->j != other->j)
        return one->i != other->i ? one->i < other->i : one->j < other->j;
    return one->feature != other->feature ? one->feature < other->feature : one->gap < other->gap;
}

static const hit *hit_at(const detection *self, const abut_keyed *place)
{
    return &self->workers[place->first].hits.at[place->second];
}

/* Adds a run of hits with one key, less duplicates: neighbouring triangles each report a contact on the vertex or edge
 * that they share. Those that are kept get consecutive keys. */
static void take_run(detection *self, abut_keyed *run, size_t count)
{
    for (size_t k = 1; k < count; k++)
        for (size_t at = k; at > 0 && comes_before(hit_at(self, &run[at]), hit_at(self, &run[at - 1])); at--) {
            const abut_keyed later = run[at - 1];
            run[at - 1] = run[at];
            run[at] = later;
        }
    const size_t first = self->hits.count;
    for (size_t k = 0; k < count; k++) {
        const hit *next = hit_at(self, &run[k]);
        bool known = false;
        for (const hit *taken = self->hits.at + first; k > 0 && taken < self->hits.at + self->hits.count; taken++)
            known |= abut_distance(taken->on_a, next->on_a) < SAME_POINT * next->resting_gap;
        if (known)
            continue;
        ABUT_PUSH(self->hits, *next);
        self->hits.at[self->hits.count - 1].key += self->hits.count - 1 - first;
    }
}

static void gather_hits(detection *self)
{
    size_t count = 0;
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        count += self->workers[worker].hits.count;
    const size_t mark = abut_scratch_mark();
    abut_keyed *places = ABUT_SCRATCH(abut_keyed, count), *next = places;
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        for (uint32_t k = 0; k < self->workers[worker].hits.count; k++)
            *next++ = (abut_keyed){self->workers[worker].hits.at[k].key, worker, k};
    abut_sort(places, count);
    self->hits.count = 0;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && places[end].key == places[begin].key)
            end++;
        take_run(self, places + begin, end - begin);
    }
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        self->workers[worker].hits.count = 0;
    abut_scratch_release(mark);
}

static void detect(detection *self)
{
    for (uint32_t worker = 0; worker < abut_workers(); worker++)
        self->workers[worker].grazes.count = 0;
    abut_parallel_for(self->candidates.count, TASK_PAIRS, test_pairs, self);
    for (size_t k = 0; k < self->live.count; k++) {
        const collider *col = live_collider(self, k);
        if (col->self_collides)
            abut_parallel_for(col->model->state->count, TASK_POINTS, test_fans, &(fan_search){self, col});
    }
    follow_fast_pairs(self);
    gather_hits(self);
}

static void count_time(const detection *self, double start, double searching)
{
    abut_stats *stats = abut_scene_mutable_stats(self->scene);
    const double seconds = abut_clock() - start - (stats->broad_seconds - searching);
    stats->narrow_seconds += seconds;
    stats->collision_seconds += seconds;
}

/* Reuses the last step's hits, except impacts and those that only the look-ahead found. */
static void reuse_hits(detection *self)
{
    size_t kept = 0;
    for (hit *found = self->hits.at; found < self->hits.at + self->hits.count; found++) {
        found->time = 0;
        if (!found->impact && found->gap < abut_max(REACH_IN_GAPS * found->resting_gap, self->method->alarm))
            self->hits.at[kept++] = *found;
    }
    self->hits.count = kept;
}

void detect_at_start(detection *self)
{
    const double start = abut_clock(), searching = abut_scene_mutable_stats(self->scene)->broad_seconds;
    self->touching = self->revised = self->undecided = false;
    abut_hash_map_free(&self->tangles);
    if (self->untangled) {
        reuse_hits(self);
        return;
    }
    self->at_start = true;
    candidates_update(self, true);
    touching_lift(self);
    tangles_find(self);
    detect(self);
    self->at_start = false;
    count_time(self, start, searching);
}

void detect_along_paths(detection *self)
{
    const double start = abut_clock(), searching = abut_scene_mutable_stats(self->scene)->broad_seconds;
    candidates_update(self, false);
    detect(self);
    self->revised = true;
    count_time(self, start, searching);
}
