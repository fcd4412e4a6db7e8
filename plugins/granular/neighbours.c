/* Verlet's lists: they hold every pair that is within the skin, and serve until something has moved by half of it. */
#include "grains.h"

#include <string.h>

enum { LISTS_FOR_A_SORT = 16, TASK_POINTS = 4096 };

/* Where the points of a state were when the lists were made. */
typedef struct snapshot {
    const abut_state *state;
    abut_vec3 *x;
    abut_quat *q;
    double lever; /* m: how far its models reach from their frames */
} snapshot;

/* Of all that can move, but for the balls. */
struct watch {
    ABUT_ARRAY(snapshot) states;
    uint32_t *of_model; /* its snapshot, or ABUT_NONE */
};

void neighbours_start(grains *all)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    watch *made = all->watch = ABUT_NEW(watch, 1);
    made->of_model = ABUT_NEW(uint32_t, count);
    abut_hash_map known = {0};
    for (size_t m = 0; m < count; m++) {
        const abut_state *state = models[m]->state;
        const bool watched = models[m]->proxy_count > 0 && models[m]->moving && !is_balls(all, models[m]);
        made->of_model[m] =
            watched ? abut_hash_map_add(&known, (uintptr_t)state, (uint32_t)made->states.count) : ABUT_NONE;
        if (made->of_model[m] == made->states.count)
            ABUT_PUSH(made->states, (snapshot){state, ABUT_NEW(abut_vec3, state->count),
                                               state->rigid ? ABUT_NEW(abut_quat, state->count) : NULL});
    }
    abut_hash_map_free(&known);
    balls_start(all);
    shapes_start(all);
}

void neighbours_release(const grains *all)
{
    for (size_t k = 0; k < all->watch->states.count; k++) {
        abut_free(all->watch->states.at[k].x);
        abut_free(all->watch->states.at[k].q);
    }
    abut_free(all->watch->states.at);
    abut_free(all->watch->of_model);
    abut_free(all->watch);
}

static double lever_of(const abut_model *model)
{
    double square = 0;
    for (uint32_t e = 0; e < model->count; e++)
        if (!abut_model_is_absent(model, e))
            square = abut_max(square, square_to_corner(model, &model->boxes[e], abut_model_point(model, e, 0)));
    return sqrt(square);
}

static void take_snapshots(const grains *all)
{
    const watch *own = all->watch;
    for (snapshot *each = own->states.at; each < own->states.at + own->states.count; each++) {
        memcpy(each->x, each->state->x, each->state->count * sizeof *each->x);
        if (each->q)
            memcpy(each->q, each->state->q, each->state->count * sizeof *each->q);
    }
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    double *levers = ABUT_SCRATCH_ZEROED(double, own->states.count);
    for (size_t m = 0; m < count; m++)
        if (own->of_model[m] != ABUT_NONE && models[m]->state->rigid)
            levers[own->of_model[m]] = abut_max(levers[own->of_model[m]], lever_of(models[m]));
    abut_reduce(all->scene, ABUT_MAX, levers, own->states.count);
    for (snapshot *each = own->states.at; each < own->states.at + own->states.count; each++)
        each->lever = *levers++;
}

typedef struct inspection {
    const snapshot *of;
    double allowed;
} inspection;

/* Returns how many points have gone too far. A turn moves a unit arm by at most twice the change of its quaternion. */
static double count_strays(void *data, size_t begin, size_t end)
{
    const inspection *work = data;
    const snapshot *of = work->of;
    uint32_t strays = 0;
    for (size_t i = begin; i < end; i++) {
        const double4 turn = of->q ? double4_load(&of->state->q[i].x) - double4_load(&of->q[i].x) : double4_all(0),
                      squares = turn * turn;
        strays += abut_distance(of->state->x[i], of->x[i]) + 2 * of->lever * sqrt(double4_sum3(squares) + squares[3]) >
                  work->allowed;
    }
    return strays;
}

static bool lists_hold(const grains *all, double reach)
{
    const double allowed = (all->skin - reach) / 2;
    bool hold = all->listed && all->sorted && all->travel <= allowed;
    for (size_t s = 0; s < all->watch->states.count && hold; s++) {
        const snapshot *of = &all->watch->states.at[s];
        hold = abut_parallel_sum(of->state->count, TASK_POINTS, count_strays, &(inspection){of, allowed}) == 0;
    }
    return hold;
}

static void offer(void *data, const abut_pair *pairs, size_t count)
{
    const grains *all = data;
    const size_t mark = abut_scratch_mark();
    for (size_t begin = 0, end = 1; begin < count; begin = end++) {
        const abut_model *a = pairs[begin].a, *b = pairs[begin].b;
        while (end < count && pairs[end].a == a && pairs[end].b == b)
            end++;
        abut_pair *ours = all->spread ? ABUT_SCRATCH(abut_pair, end - begin) : NULL;
        const size_t kept = ours ? ghosts_sift(all, pairs + begin, end - begin, ours) : end - begin;
        if (kept > 0)
            (is_balls(all, a) && is_balls(all, b) && is_own_law(response_between(all, a, b))
                 ? balls_offer
                 : shapes_offer)(all, ours ? ours : pairs + begin, kept);
    }
    abut_scratch_release(mark);
}

void neighbours_list(grains *all, double skin)
{
    const size_t mark = abut_scratch_mark();
    all->listed_gap = skin;
    if (all->spread)
        ghosts_show(all, true);
    if (all->manager)
        abut_scene_neighbours(all->scene, skin, offer, all);
    abut_scratch_release(mark);
    if (all->manager && all->domain)
        images_neighbours(all, offer, all);
    const size_t pairs = balls_relist(all) + shapes_relist(all);
    abut_scene_mutable_stats(all->scene)->pairs = (size_t)abut_reduce_value(all->scene, ABUT_SUM, (double)pairs);
    take_snapshots(all);
    if (all->spread)
        ghosts_show(all, false);
    all->listed = all->sorted = true;
    all->travel = 0;
    abut_scratch_release(mark);
}

void neighbours_update(grains *all, double reach)
{
    if (all->spread ? ghosts_refresh(all, lists_hold(all, reach)) : lists_hold(all, reach))
        return;
    if (all->domain)
        domain_confine(all);
    if (all->spread) {
        spread_renew(all);
    } else if (!all->sorted || ++all->lists_since_sort >= LISTS_FOR_A_SORT) {
        order_bodies(all);
        all->lists_since_sort = 0;
    }
    bodies_show(all);
    neighbours_list(all, all->skin);
}

void neighbours_keep(const grains *all, abut_archive *archive)
{
    for (size_t s = 0; s < all->watch->states.count; s++) {
        snapshot *of = &all->watch->states.at[s];
        char name[48];
        snprintf(name, sizeof name, "listed/%zu/x", s);
        abut_keep(archive, name, (double *)of->x, 3 * of->state->count);
        snprintf(name, sizeof name, "listed/%zu/q", s);
        abut_keep(archive, name, (double *)of->q, of->q ? 4 * of->state->count : 0);
        snprintf(name, sizeof name, "listed/%zu/lever", s);
        abut_keep(archive, name, &of->lever, 1);
    }
}
