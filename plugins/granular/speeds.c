/* Bounds the speed and acceleration of everything that can collide. */
#include "joints.h"

enum { TASK_POINTS = 2048 };

void speeds_start(grains *dem)
{
    abut_hash_map known = {0};
    for (size_t m = 0; m < dem->model_count; m++) {
        abut_state *root = dem->models[m]->state->root;
        if (dem->models[m]->proxy_count == 0 || !dem->models[m]->moving)
            continue;
        const uint32_t k = abut_hash_map_add(&known, (uintptr_t)root, (uint32_t)dem->colliders.count);
        if (k == dem->colliders.count)
            ABUT_PUSH(dem->colliders, (collider){root, owner_of(dem, dem->models[m])});
        dem->colliders.at[k].reach = abut_max(dem->colliders.at[k].reach, dem->scales[m].reach);
    }
    for (size_t b = 0; dem->joints && b < dem->joints->linkage->bodies.count; b++) { /* an anchor may have no shape */
        abut_state *root = dem->joints->linkage->bodies.at[b].root;
        if (!root->solver.home &&
            abut_hash_map_add(&known, (uintptr_t)root, (uint32_t)dem->colliders.count) == dem->colliders.count)
            ABUT_PUSH(dem->colliders, (collider){root});
    }
    abut_hash_map_free(&known);
}

typedef struct speed_task {
    const grains *dem;
    const collider *coll;
    double *fastest; /* for each task */
} speed_task;

/* A body that has fallen below every obstacle can meet only others that have gained as much speed. So that gain is
 * subtracted, and a lost grain does not shorten the step. */
static double speed_of(const grains *dem, const collider *coll, abut_vec3 x, abut_vec3 v, abut_vec3 spin)
{
    const bool falls = coll->root->mass && !(coll->owner && coll->owner->jointed);
    const double gain = falls ? 2 * abut_max(dem->escape_potential + abut_dot(dem->gravity, x), 0) : 0;
    return sqrt(abut_max(abut_square(v) - gain, 0)) + (coll->reach > 0 ? coll->reach * abut_length(spin) : 0);
}

static void find_fastest(void *data, size_t begin, size_t end)
{
    const speed_task *task = data;
    const grains *dem = task->dem;
    const abut_state *root = task->coll->root;
    double fastest = 0;
    for (size_t i = begin; i < end; i++) {
        if (abut_state_is_absent(root, i))
            continue;
        const body *at = task->coll->owner ? &dem->bodies[dem->places[task->coll->owner->first + i]] : NULL;
        fastest = abut_max(fastest, at ? speed_of(dem, task->coll, at->x, at->v, at->spin)
                                       : speed_of(dem, task->coll, root->x[i], root->v[i],
                                                  root->rigid ? root->v[root->count + i] : abut_zero()));
    }
    task->fastest[begin / TASK_POINTS] = fastest;
}

double speeds_max(grains *dem, double negligible)
{
    double fastest = 0;
    bool read = false;
    for (const collider *coll = dem->colliders.at; coll < dem->colliders.at + dem->colliders.count; coll++) {
        if (coll->root->still)
            continue;
        /* An unpublished state cannot have been changed since the last step found `max_speed`. */
        if (coll->root->solver.lagging && coll->reach == 0 && dem->max_speed < 0.99 * negligible)
            continue;
        if (coll->owner && !coll->root->solver.lagging && !read) {
            bodies_read(dem);
            read = true;
        }
        const size_t mark = abut_scratch_mark(), tasks = (coll->root->count + TASK_POINTS - 1) / TASK_POINTS;
        speed_task task = {dem, coll, ABUT_SCRATCH_ZEROED(double, tasks)};
        abut_parallel_for(coll->root->count, TASK_POINTS, find_fastest, &task);
        for (size_t k = 0; k < tasks; k++)
            fastest = abut_max(fastest, task.fastest[k]);
        abut_scratch_release(mark);
    }
    fastest = abut_reduce_value(dem->scene, ABUT_MAX, fastest);
    return fastest > negligible ? fastest : 0;
}

double speeds_acceleration(const grains *dem)
{
    double max = 0;
    for (const collider *coll = dem->colliders.at; coll < dem->colliders.at + dem->colliders.count; coll++)
        for (size_t i = 0; i < coll->root->count && coll->owner && !coll->owner->plain; i++) {
            const abut_vec3 *slot = dem->solver->acceleration + coll->root->solver.slot + i;
            const double turning = coll->root->rigid ? coll->reach * abut_length(slot[coll->root->count]) : 0;
            max = abut_state_is_absent(coll->root, i) ? max : abut_max(max, abut_length(*slot) + turning);
        }
    return max;
}
