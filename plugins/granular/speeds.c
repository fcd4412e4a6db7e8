/* How fast anything that can touch is moving. */
#include "grains.h"

enum { TASK_POINTS = 2048 };

void speeds_start(grains *all)
{
    size_t count = 0;
    abut_model *const *models = abut_scene_models(all->scene, &count);
    abut_hash_map known = {0};
    for (size_t m = 0; m < count; m++) {
        abut_state *root = models[m]->state->root;
        if (models[m]->proxy_count == 0 || !models[m]->moving)
            continue;
        const uint32_t k = abut_hash_map_add(&known, (uintptr_t)root, (uint32_t)all->colliders.count);
        if (k == all->colliders.count)
            ABUT_PUSH(all->colliders, (collider){root, owner_of(all, models[m])});
        all->colliders.at[k].reach = abut_max(all->colliders.at[k].reach, all->scales[m].reach);
    }
    abut_hash_map_free(&known);
}

typedef struct survey {
    const grains *all;
    const collider *of;
    double *fastest; /* for each task */
} survey;

/* A body that has fallen below every obstacle can meet only others that have gained as much on the way. So that gain
 * does not count, and a grain that is lost does not slow the run. */
static double speed_of(const grains *all, const collider *of, abut_vec3 x, abut_vec3 v, abut_vec3 spin)
{
    const double gain = of->root->mass ? 2 * abut_max(all->escape_potential + abut_dot(all->gravity, x), 0) : 0;
    return sqrt(abut_max(abut_square(v) - gain, 0)) + (of->reach > 0 ? of->reach * abut_length(spin) : 0);
}

static void survey_points(void *data, size_t begin, size_t end)
{
    const survey *work = data;
    const grains *all = work->all;
    const abut_state *root = work->of->root;
    double fastest = 0;
    for (size_t i = begin; i < end; i++) {
        if (abut_state_is_absent(root, i))
            continue;
        const body *at = work->of->own ? &all->bodies[all->places[work->of->own->first + i]] : NULL;
        fastest = abut_max(fastest, at ? speed_of(all, work->of, at->x, at->v, at->spin)
                                       : speed_of(all, work->of, root->x[i], root->v[i],
                                                  root->rigid ? root->v[root->count + i] : abut_zero()));
    }
    work->fastest[begin / TASK_POINTS] = fastest;
}

double speeds_greatest(grains *all, double negligible)
{
    double fastest = 0;
    bool read = false;
    for (const collider *of = all->colliders.at; of < all->colliders.at + all->colliders.count; of++) {
        /* Nothing can have changed a state that lags since the last step found its pace. */
        if (of->root->solver.lagging && of->reach == 0 && all->pace < 0.99 * negligible)
            continue;
        if (of->own && !of->root->solver.lagging && !read) {
            bodies_read(all);
            read = true;
        }
        const size_t mark = abut_scratch_mark(), tasks = (of->root->count + TASK_POINTS - 1) / TASK_POINTS;
        survey work = {all, of, ABUT_SCRATCH_ZEROED(double, tasks)};
        abut_parallel_for(of->root->count, TASK_POINTS, survey_points, &work);
        for (size_t k = 0; k < tasks; k++)
            fastest = abut_max(fastest, work.fastest[k]);
        abut_scratch_release(mark);
    }
    fastest = abut_reduce_value(all->scene, ABUT_MAX, fastest);
    return fastest > negligible ? fastest : 0;
}

double speeds_acceleration(const grains *all)
{
    double greatest = 0;
    for (const collider *of = all->colliders.at; of < all->colliders.at + all->colliders.count; of++)
        for (size_t i = 0; i < of->root->count && of->own && !of->own->plain; i++) {
            const abut_vec3 *slot = all->solver->acceleration + of->root->solver.slot + i;
            const double turning = of->root->rigid ? of->reach * abut_length(slot[of->root->count]) : 0;
            greatest = abut_state_is_absent(of->root, i) ? greatest : abut_max(greatest, abut_length(*slot) + turning);
        }
    return greatest;
}
