/* Verlet lists: they hold every pair within the skin, and are valid until something has moved by half of it. */
#include "shapes.h"

#include <malloc.h>

enum { LISTS_FOR_A_SORT = 16, TASK_POINTS = 4096, MANY_BODIES = 200000 };

/* Where the points of a state were when the lists were made. */
typedef struct snapshot {
    const abut_state *state;
    abut_vec3 *x;
    abut_quat *q;
    double lever; /* m: how far its models reach from their frames */
    /* For a state that is still: how far it lies from these poses, in m, and its `still` when that was found. */
    double strayed;
    uint32_t compared_at;
    uint64_t absences; /* which of an obstacle's points were absent */
} snapshot;

/* Snapshots of everything that can move, except the balls. */
struct snapshots {
    ABUT_ARRAY(snapshot) states;
    uint32_t *of_model; /* the index of each model's snapshot, or ABUT_NONE */
};

void neighbours_start(grains *dem)
{
    snapshots *saved = dem->snapshots = ABUT_NEW(snapshots, 1);
    saved->of_model = ABUT_NEW(uint32_t, dem->model_count);
    abut_hash_map known = {0};
    for (size_t m = 0; m < dem->model_count; m++) {
        const abut_state *state = dem->models[m]->state;
        const bool watched =
            dem->models[m]->proxy_count > 0 && dem->models[m]->moving && !is_balls(dem, dem->models[m]);
        saved->of_model[m] =
            watched ? abut_hash_map_add(&known, (uintptr_t)state, (uint32_t)saved->states.count) : ABUT_NONE;
        if (saved->of_model[m] == saved->states.count)
            ABUT_PUSH(saved->states, (snapshot){state, ABUT_NEW(abut_vec3, state->count),
                                                state->rigid ? ABUT_NEW(abut_quat, state->count) : NULL});
    }
    abut_hash_map_free(&known);
    balls_start(dem);
    shapes_start(dem);
}

void neighbours_release(const grains *dem)
{
    for (size_t k = 0; k < dem->snapshots->states.count; k++)
        FREE_ALL(dem->snapshots->states.at[k].x, dem->snapshots->states.at[k].q);
    FREE_ALL(dem->snapshots->states.at, dem->snapshots->of_model, dem->snapshots);
}

/* Of a plane, only the part that the bodies can reach counts. */
static double lever_of(const grains *dem, const abut_model *model)
{
    double square = 0;
    for (uint32_t e = 0; e < model->count && model->outwards; e++)
        square =
            abut_max(square, pow(stiffness_furthest_body(dem, abut_model_point(model, e, 0)) + dem->grain_size, 2));
    for (uint32_t e = 0; e < model->count && !model->outwards; e++)
        if (!abut_model_is_absent(model, e))
            square = abut_max(square, square_to_corner(model, &model->boxes[e], abut_model_point(model, e, 0)));
    return sqrt(square);
}

static bool is_compared(const snapshot *snap)
{
    return snap->compared_at != 0 && snap->compared_at == snap->state->root->still;
}

static bool is_current(const snapshot *snap)
{
    return is_compared(snap) && snap->strayed == 0;
}

/* A digest of that. The loop knows itself when its own bodies come and go. */
static uint64_t absences_of(const abut_state *root)
{
    return root->absent && !root->mass && !root->ranks.owners ? abut_hash(1, root->absent, root->count) : 0;
}

static void take_snapshots(const grains *dem)
{
    const snapshots *saved = dem->snapshots;
    double *levers = ABUT_SCRATCH_ZEROED(double, saved->states.count);
    for (size_t m = 0; m < dem->model_count; m++) {
        const uint32_t s = saved->of_model[m];
        if (s == ABUT_NONE || !dem->models[m]->state->rigid)
            continue;
        const snapshot *snap = &saved->states.at[s];
        levers[s] = abut_max(levers[s], is_current(snap) && !dem->models[m]->outwards ? snap->lever
                                                                                      : lever_of(dem, dem->models[m]));
    }
    abut_reduce(dem->scene, ABUT_MAX, levers, saved->states.count);
    for (snapshot *snap = saved->states.at; snap < saved->states.at + saved->states.count; snap++) {
        snap->lever = *levers++;
        if (is_current(snap))
            continue;
        memcpy(snap->x, snap->state->x, snap->state->count * sizeof *snap->x);
        if (snap->q)
            memcpy(snap->q, snap->state->q, snap->state->count * sizeof *snap->q);
        snap->strayed = 0;
        snap->compared_at = snap->state->root->still;
        snap->absences = absences_of(snap->state->root);
    }
}

/* How far the models at a point have moved. A rotation moves a unit arm by at most twice its quaternion's change. */
static inline double stray_of(const snapshot *snap, size_t i)
{
    const double4 dq = snap->q ? double4_load(&snap->state->q[i].x) - double4_load(&snap->q[i].x) : double4_all(0),
                  squares = dq * dq;
    return abut_distance(snap->state->x[i], snap->x[i]) + 2 * snap->lever * sqrt(double4_sum3(squares) + squares[3]);
}

typedef struct stray_task {
    const snapshot *snap;
    double allowed;
} stray_task;

/* Counts the points that have moved too far. */
static double count_strays(void *data, size_t begin, size_t end)
{
    const stray_task *task = data;
    uint32_t strays = 0;
    for (size_t i = begin; i < end; i++)
        strays += stray_of(task->snap, i) > task->allowed;
    return strays;
}

static bool is_within(snapshot *snap, double allowed)
{
    if (!is_compared(snap) && snap->absences != absences_of(snap->state->root))
        return false;
    if (!snap->state->root->still)
        return abut_parallel_sum(snap->state->count, TASK_POINTS, count_strays, &(stray_task){snap, allowed}) == 0;
    if (!is_compared(snap)) {
        snap->strayed = 0;
        for (size_t i = 0; i < snap->state->count; i++)
            snap->strayed = abut_max(snap->strayed, stray_of(snap, i));
        snap->compared_at = snap->state->root->still;
    }
    return snap->strayed <= allowed;
}

static bool lists_hold(const grains *dem, double reach)
{
    const double allowed = (dem->skin - reach) / 2;
    bool hold = dem->listed && dem->sorted && dem->travel <= allowed && !skin_is_wasteful(dem);
    for (size_t s = 0; s < dem->snapshots->states.count && hold; s++)
        hold = is_within(&dem->snapshots->states.at[s], allowed);
    return hold;
}

static void offer(void *data, const abut_pair *pairs, size_t count)
{
    const grains *dem = data;
    const size_t mark = abut_scratch_mark();
    for (size_t begin = 0, end = 1; begin < count; begin = end++) {
        const abut_model *a = pairs[begin].a, *b = pairs[begin].b;
        while (end < count && pairs[end].a == a && pairs[end].b == b)
            end++;
        abut_pair *ours = dem->decomp ? ABUT_SCRATCH(abut_pair, end - begin) : NULL;
        const size_t kept = ours ? ghosts_filter(dem, pairs + begin, end - begin, ours) : end - begin;
        if (kept > 0)
            (balls_take(dem, a, b) ? balls_offer : shapes_offer)(dem, ours ? ours : pairs + begin, kept);
    }
    abut_scratch_release(mark);
}

/* The number of pairs in the intersectors' list whose sides are both bodies that move. The boxes of other things keep
 * the widest skin so far, so their pairs depend on the run's past. */
static double count_mobile_pairs(const grains *dem)
{
    const pair_table *list = &dem->shapes->now;
    double count = 0;
    for (const abut_pair *pair = list->pairs.at; pair < list->pairs.at + list->pairs.count; pair++)
        count += owner_of(dem, pair->a) && owner_of(dem, pair->b) && !abut_model_is_still(pair->a) &&
                 !abut_model_is_still(pair->b) &&
                 !(dem->decomp && is_ghost_at(dem, bodies_find(dem, pair->a, pair->i)));
    return count;
}

/* The lists are many small blocks, whose holes in the heap would otherwise stay with the process. */
static void return_free_pages(const grains *dem)
{
#ifdef __GLIBC__
    if (dem->seen >= MANY_BODIES)
        malloc_trim(0);
#else
    (void)dem;
#endif
}

void neighbours_list(grains *dem, double skin, bool resumes)
{
    const size_t mark = abut_scratch_mark();
    dem->listed_gap = skin + dem->range;
    if (dem->decomp)
        ghosts_show(dem, true);
    if (dem->manager)
        abut_scene_neighbours(dem->scene, skin, offer, dem);
    abut_scratch_release(mark);
    if (dem->manager && dem->domain)
        images_neighbours(dem, offer, dem);
    double pairs[3] = {(double)shapes_relist(dem)};
    abut_scratch_release(mark);
    pairs[1] = balls_relist(dem, &dem->shapes->exposed, resumes);
    pairs[2] = count_mobile_pairs(dem);
    abut_reduce(dem->scene, ABUT_SUM, pairs, ABUT_COUNT(pairs));
    abut_scene_mutable_stats(dem->scene)->pairs = (size_t)(pairs[0] + pairs[1]);
    if (!resumes)
        skin_note_lists(dem, pairs[1], pairs[2]);
    take_snapshots(dem);
    if (dem->decomp)
        ghosts_show(dem, false);
    cement_relist(dem);
    return_free_pages(dem);
    dem->listed = dem->sorted = true;
    dem->travel = 0;
    abut_scratch_release(mark);
}

void neighbours_update(grains *dem, double reach)
{
    if (dem->decomp ? ghosts_refresh(dem, lists_hold(dem, reach)) : lists_hold(dem, reach))
        return;
    skin_adapt(dem);
    balls_shed(dem);
    return_free_pages(dem);
    if (dem->domain)
        domain_confine(dem);
    if (dem->decomp) {
        decomp_renew(dem);
    } else if (!dem->sorted || ++dem->lists_since_sort >= LISTS_FOR_A_SORT) {
        order_bodies(dem);
        dem->lists_since_sort = 0;
    }
    bodies_show(dem);
    neighbours_list(dem, dem->skin, false);
}

void neighbours_keep(const grains *dem, abut_archive *archive)
{
    for (size_t s = 0; s < dem->snapshots->states.count; s++) {
        snapshot *snap = &dem->snapshots->states.at[s];
        char name[48];
        snprintf(name, sizeof name, "listed/%zu/x", s);
        abut_keep(archive, name, (double *)snap->x, 3 * snap->state->count);
        snprintf(name, sizeof name, "listed/%zu/q", s);
        abut_keep(archive, name, (double *)snap->q, snap->q ? 4 * snap->state->count : 0);
        snprintf(name, sizeof name, "listed/%zu/lever", s);
        abut_keep(archive, name, &snap->lever, 1);
        snap->compared_at = abut_archive_reads(archive) ? 0 : snap->compared_at;
    }
}
